"""The table of contents of an audio recording, from its class cues and levels."""

from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.analysis.audio.sections import build_sections
from mp7gen.model import Cue
from tests.audio_recordings import make_span


def build_from_parts(parts, floor_db=-80):
    """Build the sections of consecutive (class, seconds) `parts`. A "pause" is quiet, and has no cue."""
    ranges = pairwise(accumulate((seconds for _, seconds in parts), initial=0))
    spans = [make_span(f"{start:.1f}", f"{end:.1f}") for start, end in ranges]
    cues = [Cue("", span, name) for span, (name, _) in zip(spans, parts, strict=True) if name != "pause"]
    levels = [floor_db if name in ("pause", "silence") else -20 for name, _ in parts]
    levels_db = np.repeat(levels, [int(span.duration * 10) for span in spans]).astype(float)
    return build_sections(make_span(0, spans[-1].end_exclusive), cues, levels_db)


def get_starts(segments):
    return [float(segment.span.start) for segment in segments]


def test_programme_is_divided_at_class_changes_but_not_at_a_jingle():
    parts = [("tone", 10), ("silence", 20), ("speech", 200), ("music", 6), ("speech", 200), ("music", 180)]
    sections = build_from_parts([*parts, ("silence", 2), ("music", 180)])
    assert get_starts(sections) == [0, 10, 30, 436, 617.7]
    assert get_starts(sections[2].children) == [30, 230, 236]


@pytest.mark.parametrize("floor_db", [-80, -34])
def test_long_pause_starts_a_section_and_a_breath_does_not(floor_db):
    answer = [("speech", 4.4), ("pause", 0.6)] * 40
    assert get_starts(build_from_parts([*answer, ("pause", 4), *answer], floor_db)) == [0, 203.7]


@pytest.mark.parametrize("pause_seconds", [0.5, 4])
def test_hour_of_one_speaker_has_neither_one_section_nor_one_per_pause(pause_seconds):
    sections = build_from_parts([("speech", 10 - pause_seconds), ("pause", pause_seconds)] * 360)
    assert 8 <= len(sections) <= 30
    assert all(120 <= section.span.duration <= 480 for section in sections)


PART_NAMES = st.sampled_from(["speech", "music", "silence", "tone", "pause"])


@given(st.lists(st.tuples(PART_NAMES, st.integers(1, 900).map(lambda tenths: tenths / 10)), min_size=1, max_size=12))
def test_passages_cover_the_recording_and_nest_in_sections(parts):
    sections = build_from_parts(parts)
    spans = [passage.span for section in sections for passage in section.children]
    assert (spans[0].start, spans[-1].end_exclusive) == (0, pytest.approx(sum(seconds for _, seconds in parts)))
    assert all(first.end_exclusive == second.start for first, second in pairwise(spans))
    assert all(span.duration > 0 for span in spans)
    assert all(section.span.start == section.children[0].span.start for section in sections)
