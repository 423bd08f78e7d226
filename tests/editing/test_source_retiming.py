"""Test that manual cue edits follow a sidecar whose times are resynchronised."""

from dataclasses import replace
from fractions import Fraction

import pytest

from mp7gen.editing.merge.track_merge import update_tracks
from mp7gen.model import TrackSetting
from tests.cue_examples import build_cue, build_description, build_track

TEXTS = "one", "two", "three", "four", "five", "six", "seven", "eight"


def build_sidecar_track(offset="0", scale="1", texts=TEXTS, **settings):
    def convert_time(seconds):
        return round(seconds * Fraction(scale) + Fraction(offset), 3)

    cues = (
        build_cue(convert_time(10 + 3 * index), convert_time(12 + 3 * index), text) for index, text in enumerate(texts)
    )
    return build_track("subtitles-1", *cues, **{TrackSetting.SOURCE_DIGEST: f"{offset} {scale}"}, **settings)


@pytest.mark.parametrize(("offset", "scale"), [("3", "1"), ("-2.5", "1"), ("0.1", "1"), ("2", "25025/24000")])
def test_edits_move_with_resynchronised_cues(offset, scale):
    old, new = build_sidecar_track(), build_sidecar_track(offset, scale)
    added_cue = replace(build_cue(80, 82, "[applause]"), id="subtitles-1.cue-9")
    cues = [*old.cues, added_cue]
    cues[1], cues[6] = replace(cues[1], text="Two!"), replace(cues[6], speaker="Ann")
    del cues[4]
    description = build_description(replace(old, cues=tuple(cues)))
    for _ in range(2):  # The second merge must change nothing.
        description = update_tracks(description, (new,))
        merged_cues = description.tracks[0].cues
        assert " ".join(cue.text for cue in merged_cues) == "one Two! three four six seven eight [applause]"
        assert [cue.text for cue in merged_cues if cue.speaker] == ["seven"]
        assert abs(merged_cues[1].span.start - new.cues[1].span.start) <= Fraction(1, 500)
        assert merged_cues[-1] == added_cue


def test_manually_retimed_cue_keeps_its_time():
    old = build_sidecar_track()
    retimed_cue = replace(old.cues[-1], span=build_cue(33.5, 35.5, "").span)
    description = build_description(replace(old, cues=(*old.cues[:-1], retimed_cue)))
    [track] = update_tracks(description, (build_sidecar_track("3"),)).tracks
    assert (tuple(cue.text for cue in track.cues), track.cues[-1]) == (TEXTS, retimed_cue)


def test_sidecar_that_always_had_an_unreadable_cue_is_updated():
    settings = {TrackSetting.PROBLEM: "1 subtitles cannot be read"}
    old, new = (build_sidecar_track(texts=texts, **settings) for texts in (("a", "b"), ("a", "c")))
    [track] = update_tracks(build_description(old), (new,)).tracks
    assert [cue.text for cue in track.cues] == ["a", "c"]
