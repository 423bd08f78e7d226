"""Build an audio recording's table of contents from its audio classes and its pauses.

The model's scenes are the recording's sections, and its shots are the shorter passages within them. Both are found by
one algorithm with different limits: merge short runs of a class into their neighbours, then split each run at its
longest pauses. Times here are indices of envelope frames.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from mp7gen.analysis.audio.envelope import FRAMES_PER_SECOND
from mp7gen.common.arrays import Array
from mp7gen.model import AudioClass, Cue, Group, Shot, Span

# Where classes overlap, the later one wins, so that speech over a music bed is speech.
_LABELS = (None, AudioClass.SILENCE, AudioClass.MUSIC, AudioClass.SPEECH, AudioClass.TONE)
_UNCLASSIFIED, _SILENCE, _MUSIC, _SPEECH, _TONE = range(len(_LABELS))

# A pause is measured against the surrounding level, because tape hiss and room tone are far above digital silence.
PAUSE_DEPTH_DB = 18.0
CONTEXT_FRAMES = 30 * FRAMES_PER_SECOND
LEAD_IN_FRAMES = 3  # A boundary in a pause is this long before the sound resumes, so that no onset is cut.
MIN_TONE_SECONDS = 3.0  # Line-up tone is never part of a programme. A shorter tone may be a beep in one.


class _Limits(NamedTuple):
    """The parameters of one level of the table of contents, in seconds."""

    min_run: float  # A shorter run of one class joins a neighbour.
    min_silence: float  # A shorter silence is a pause, and not a segment of its own.
    long_pause: float  # A pause of this length splits speech.
    long_music_pause: float  # The gap between two pieces of music.
    min_length: float  # A pause makes no shorter segment.
    max_length: float  # A longer segment of speech is split at its best pause, however short that is.


# Editorial limits: a jingle or a breath makes no section, and an hour of one speaker still gets at least eight.
_SECTION_LIMITS = _Limits(min_run=20, min_silence=15, long_pause=3, long_music_pause=1, min_length=120, max_length=480)
_PASSAGE_LIMITS = _Limits(min_run=4, min_silence=5, long_pause=1.5, long_music_pause=1, min_length=12, max_length=90)
# In a short recording, a section's `min_run` and `min_length` are at most these fractions of the duration.
MAX_MIN_RUN_FRACTION, MAX_MIN_LENGTH_FRACTION = 1 / 30, 1 / 12


class _Run(NamedTuple):
    start: int
    end: int
    label: int


def build_sections(span: Span, class_cues: Iterable[Cue], levels_db: Array) -> tuple[Group, ...]:
    """Return the sections of a recording, which cover `span`.

    `class_cues` are the cues of its audio track. `levels_db` has a level for each envelope frame from time 0.
    """
    labels = _label_frames(class_cues, len(levels_db))
    pauses = _find_pauses(levels_db, labels)
    pause_starts, pause_ends = pauses.T.tolist()
    duration_seconds, floor_seconds = float(span.duration), _PASSAGE_LIMITS.min_run
    section_limits = _SECTION_LIMITS._replace(
        min_run=max(min(_SECTION_LIMITS.min_run, duration_seconds * MAX_MIN_RUN_FRACTION), floor_seconds),
        min_length=max(min(_SECTION_LIMITS.min_length, duration_seconds * MAX_MIN_LENGTH_FRACTION), floor_seconds),
    )

    def find_boundaries(start: int, end: int, limits: _Limits) -> list[int]:
        boundaries = []
        for run in _merge_short_runs(_find_runs(labels[start:end], start), limits):
            inner_pauses = pauses[bisect_right(pause_starts, run.start) : bisect_left(pause_ends, run.end)]
            boundaries += [run.start, *_split_at_pauses(run, inner_pauses, limits)]
        return [*sorted(boundaries), end]

    first_frame, end_frame = int(span.start * FRAMES_PER_SECOND), len(levels_db)

    def get_span(start: int, end: int) -> Span:
        start_time, end_time = Fraction(start, FRAMES_PER_SECOND), Fraction(end, FRAMES_PER_SECOND)
        return Span(max(start_time, span.start), min(end_time, span.end_exclusive))

    sections, shot_numbers = [], count(1)
    for number, (start, end) in enumerate(pairwise(find_boundaries(first_frame, end_frame, section_limits)), 1):
        passage_ranges = pairwise(find_boundaries(start, end, _PASSAGE_LIMITS))
        passages = tuple(Shot(f"shot-{next(shot_numbers)}", get_span(*frames)) for frames in passage_ranges)
        sections.append(Group(f"scene-{number}", get_span(start, end), passages))
    return tuple(sections)


def _label_frames(class_cues: Iterable[Cue], frame_count: int) -> Array:
    labels = np.zeros(frame_count, np.int8)
    for cue in class_cues:
        frames = labels[round(cue.span.start * FRAMES_PER_SECOND) : round(cue.span.end_exclusive * FRAMES_PER_SECOND)]
        np.maximum(frames, _LABELS.index(AudioClass(cue.text)), out=frames)
    return labels


def _find_runs(values: Array, first_frame: int = 0) -> list[_Run]:
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [_Run(first_frame + start, first_frame + end, int(values[start])) for start, end in pairwise(edges)]


def _find_pauses(levels_db: Array, labels: Array) -> Array:
    """Return the start and the end of each pause, shape (n, 2)."""
    is_quiet = labels == _SILENCE
    for start in range(0, len(levels_db), CONTEXT_FRAMES):
        context = levels_db[max(start - CONTEXT_FRAMES, 0) : start + 2 * CONTEXT_FRAMES]
        floor_db, loud_db = np.percentile(context, (2, 90))
        # On a noisy tape, a pause cannot be PAUSE_DEPTH_DB deep. Steady sound, with no range of levels, has no pauses.
        threshold_db = min(max(loud_db - PAUSE_DEPTH_DB, floor_db + 3), loud_db - 8)
        is_quiet[start : start + CONTEXT_FRAMES] |= levels_db[start : start + CONTEXT_FRAMES] < threshold_db
    return np.array([(run.start, run.end) for run in _find_runs(is_quiet) if run.label], int).reshape(-1, 2)


def _get_min_frames(label: int, limits: _Limits) -> float:
    seconds_by_label = {
        _TONE: MIN_TONE_SECONDS,
        _SILENCE: limits.min_silence,
        _UNCLASSIFIED: max(limits.min_run, limits.min_silence),
    }
    return seconds_by_label.get(label, limits.min_run) * FRAMES_PER_SECOND


def _merge_short_runs(runs: Sequence[_Run], limits: _Limits) -> list[_Run]:
    """Merge each run that is too short into a neighbour: pauses first, and then the shortest first."""
    run_by_start, run_by_end = {run.start: run for run in runs}, {run.end: run for run in runs}

    def get_priority(run: _Run) -> tuple[bool, int, _Run]:
        return run.label > _SILENCE, run.end - run.start, run

    heap = sorted(map(get_priority, runs))
    while heap:
        _, length, run = heapq.heappop(heap)
        if run_by_start.get(run.start) != run or length >= _get_min_frames(run.label, limits):
            continue
        previous_run, next_run = run_by_end.get(run.start), run_by_start.get(run.end)
        if not (neighbours := [neighbour for neighbour in (previous_run, next_run) if neighbour]):
            break
        # A pause ends the previous run. A short sound joins a neighbour that is programme sound, the longer one first.
        host = neighbours[0]
        if run.label > _SILENCE:
            host = max(neighbours, key=lambda other: (other.label in (_MUSIC, _SPEECH), other.end - other.start))
        parts = [run, *(neighbour for neighbour in neighbours if neighbour.label == host.label)]
        for part in parts:
            del run_by_start[part.start], run_by_end[part.end]
        merged_run = _Run(min(part.start for part in parts), max(part.end for part in parts), host.label)
        run_by_start[merged_run.start] = run_by_end[merged_run.end] = merged_run
        heapq.heappush(heap, get_priority(merged_run))
    return sorted(run_by_start.values())


def _split_at_pauses(run: _Run, pauses: Array, limits: _Limits) -> Iterator[int]:
    """Yield the boundaries at which `pauses` split `run`, in no particular order."""
    if run.label in (_SILENCE, _TONE):
        return
    lengths = pauses[:, 1] - pauses[:, 0]
    positions = pauses[:, 1] - np.minimum(LEAD_IN_FRAMES, lengths // 2)
    min_frames = limits.min_length * FRAMES_PER_SECOND
    long_pause_frames = (limits.long_music_pause if run.label == _MUSIC else limits.long_pause) * FRAMES_PER_SECOND
    pending_ranges = [(run.start, run.end)]
    while pending_ranges:
        start, end = pending_ranges.pop()
        candidates = slice(*positions.searchsorted([start + min_frames, end - min_frames + 1]))
        if not len(candidate_lengths := lengths[candidates]):
            continue
        # Of similar pauses, prefer the one nearest to the middle, so that the parts are of similar length.
        fractions = (positions[candidates] - start) / (end - start)
        scores = candidate_lengths * (1 + 4 * fractions * (1 - fractions))
        if candidate_lengths.max() >= long_pause_frames:
            scores[candidate_lengths < long_pause_frames] = 0
        elif run.label == _MUSIC or end - start <= limits.max_length * FRAMES_PER_SECOND:
            continue
        boundary = int(positions[candidates][scores.argmax()])
        yield boundary
        pending_ranges += [(start, boundary), (boundary, end)]
