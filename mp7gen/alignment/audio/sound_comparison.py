"""Compare the sound of a passage that two recordings share, and locate the time ranges in which it differs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioOverlap, align_audio
from mp7gen.alignment.audio.peak_agreement import PeakAgreement, drop_attenuated_peaks, measure_agreement
from mp7gen.alignment.tracing.overlaps import Overlap, to_seconds_range
from mp7gen.common.arrays import AnyFloats, find_true_runs
from mp7gen.fingerprint.audio.peak_format import BLOCK_FRAMES, FRAME_SECONDS, AudioFingerprint
from mp7gen.model import Span

MAX_OFFSET_SECONDS = 3.0  # Sound that is further from its pictures belongs to other pictures.
_BLOCK_SECONDS = BLOCK_FRAMES * FRAME_SECONDS
_PROBE_SECONDS = 30.0
_CELL_SECONDS, _WINDOW_CELLS = 0.25, 7
# Chosen on a film's sound track with two voices mixed in, and on copies of it that were filtered, attenuated, noisy,
# re-encoded at 24 kbit/s or sped up. A degraded copy loses peaks in one direction, and another voice in both.
_MAX_MUTUAL_FRACTION, _MAX_ONE_SIDED_FRACTION = 0.75, 0.4
_MIN_MISSING_PEAKS = 9  # In a window, and in a difference.
_MIN_DIFFERENCE_SECONDS, _MAX_BRIDGED_SECONDS = 0.75, 1.5
_MIN_TOTAL_SECONDS = 1.5  # Less other sound in a whole passage is an artefact, such as one of pitch correction.
_MAX_END_ERROR_SECONDS = 1.0  # The pictures are aligned this precisely, and a fingerprint is padded by less.
_MAX_SILENT_PEAK_RATIO = 0.15  # The edges of a silent range include a few peaks.


class DifferingRange(NamedTuple):
    """A time range of the query whose sound differs from the source's. At most one of the two is silent."""

    start: float
    end: float
    is_query_silent: bool
    is_source_silent: bool


class SoundComparison(NamedTuple):
    """The sound of one passage. Durations are in the query, and exclude silence in both recordings."""

    same_seconds: float | None  # None if neither fingerprint has any peaks, as when both streams hold Dolby E.
    different_seconds: float
    differences: list[DifferingRange]
    offset_seconds: float | None  # How much later the query's sound is than the source's; None if none is aligned.


def compare_sound(
    query: AudioFingerprint, source: AudioFingerprint, passage: Overlap, audio_overlaps: Sequence[AudioOverlap]
) -> SoundComparison:
    """Compare the sound of `passage`. `audio_overlaps` are the known alignments of `query` with `source`."""
    start, end = passage.query_start, passage.query_end
    if not len(query.packed_peaks) and not len(source.packed_peaks):
        return SoundComparison(None, 0.0, [], None)
    if end <= start or passage.end <= passage.start:
        return SoundComparison(0.0, 0.0, [], None)
    overlaps = _select_synchronous(passage, audio_overlaps) or _select_synchronous(
        passage, _align_probe(query, source, passage)
    )
    offset_seconds = None
    if overlaps:
        longest = max(overlaps, key=lambda overlap: min(overlap.query_end, end) - max(overlap.query_start, start))
        offset_seconds = _compute_offset(passage, longest)
    else:
        overlaps = [AudioOverlap(0, start, end, passage.start, passage.end, passage.speed, 1.0, 0.0, 0.0)]
    # Each alignment is extended to the next, so that the sound between them is compared too.
    edges = [start, *(overlap.query_start for overlap in overlaps[1:]), end]
    # With an offset, the sound at one end of the passage belongs to the adjacent pictures.
    edges[0] += max(offset_seconds or 0.0, 0.0)
    edges[-1] += min(offset_seconds or 0.0, 0.0)
    parts = [
        measure_agreement(query, source, overlap, *edges[index : index + 2]) for index, overlap in enumerate(overlaps)
    ]
    agreement = drop_attenuated_peaks(PeakAgreement(*map(np.concatenate, zip(*parts, strict=True))))
    return SoundComparison(*_find_differences(agreement, start, end), offset_seconds)


def extend_beyond_pictures(
    passage: Overlap, query: AudioFingerprint, source: AudioFingerprint, query_span: Span, source_span: Span
) -> Overlap:
    """Extend `passage` over the sound that precedes or outlasts a recording's pictures, if it reaches that end."""
    if passage.reversed:
        return passage
    lead_seconds = tail_seconds = 0.0  # In the query's time.
    for fingerprint, span, start, end, speed in (
        (query, query_span, passage.query_start, passage.query_end, 1.0),
        (source, source_span, passage.start, passage.end, passage.speed),
    ):
        pictures_start, pictures_end = to_seconds_range(span)
        sound_end = fingerprint.frame_count * FRAME_SECONDS
        if start - pictures_start < _MAX_END_ERROR_SECONDS < fingerprint.measure_audible_seconds(0, pictures_start):
            lead_seconds = max(lead_seconds, start / speed)
        if pictures_end - end < _MAX_END_ERROR_SECONDS < fingerprint.measure_audible_seconds(pictures_end):
            tail_seconds = max(tail_seconds, (sound_end - end) / speed)
    return passage._replace(
        query_start=passage.query_start - lead_seconds,
        query_end=passage.query_end + tail_seconds,
        start=passage.start - lead_seconds * passage.speed,
        end=passage.end + tail_seconds * passage.speed,
    )


def _compute_offset(passage: Overlap, overlap: AudioOverlap) -> float:
    """Return the delay of the query's sound relative to `passage`, in the middle of their common range."""
    seconds = (max(passage.query_start, overlap.query_start) + min(passage.query_end, overlap.query_end)) / 2
    # The ends are more precise than `speed`, which is rounded to a common value.
    passage_time = np.interp(seconds, (passage.query_start, passage.query_end), (passage.start, passage.end))
    sound_time = np.interp(seconds, (overlap.query_start, overlap.query_end), (overlap.start, overlap.end))
    return float(passage_time - sound_time) / passage.speed


def _select_synchronous(passage: Overlap, overlaps: Sequence[AudioOverlap]) -> list[AudioOverlap]:
    """Return the `overlaps` that map part of `passage` to nearly the same source times, in the query's order."""
    selected = (
        overlap
        for overlap in overlaps
        if min(passage.query_end, overlap.query_end) - max(passage.query_start, overlap.query_start)
        > min(_MIN_DIFFERENCE_SECONDS, (passage.query_end - passage.query_start) / 2)
        and not passage.reversed
        and abs(_compute_offset(passage, overlap)) <= MAX_OFFSET_SECONDS
    )
    return sorted(selected, key=lambda overlap: overlap.query_start)


def _align_probe(query: AudioFingerprint, source: AudioFingerprint, passage: Overlap) -> list[AudioOverlap]:
    """Align the middle of `passage` densely. A store's search can miss degraded sound, or prefer a repetition."""
    middle = (passage.query_start + passage.query_end) / 2
    half_seconds = min(_PROBE_SECONDS / 2, middle - passage.query_start)
    source_middle, source_half_seconds = passage.to_source_time(middle), half_seconds + MAX_OFFSET_SECONDS
    query_origin, source_origin = (
        max(seconds // _BLOCK_SECONDS, 0) * _BLOCK_SECONDS
        for seconds in (middle - half_seconds, source_middle - source_half_seconds)
    )
    query_excerpt = query.copy_range(query_origin, middle + half_seconds)
    source_excerpt = source.copy_range(source_origin, source_middle + source_half_seconds)
    if not len(query_excerpt.packed_peaks) or not len(source_excerpt.packed_peaks):
        return []
    return [
        overlap._replace(
            query_start=overlap.query_start + query_origin,
            query_end=overlap.query_end + query_origin,
            start=overlap.start + source_origin,
            end=overlap.end + source_origin,
        )
        for overlap in align_audio(query_excerpt, source_excerpt)
    ]


def _find_differences(agreement: PeakAgreement, start: float, end: float) -> tuple[float, float, list[DifferingRange]]:
    """Return the equal seconds, the differing seconds and the differing ranges."""
    cell_count = int((end - start) / _CELL_SECONDS) + 1
    cells = ((agreement.query_seconds - start) / _CELL_SECONDS).astype(np.int64).clip(0, cell_count - 1)
    sides = ~agreement.is_in_source, agreement.is_in_source
    totals = np.array([np.bincount(cells[side], minlength=cell_count) for side in sides], float)
    missing = np.array([np.bincount(cells[side & ~agreement.is_found], minlength=cell_count) for side in sides], float)
    window_missing = _sum_windows(missing)
    # One extra found peak keeps a side with few peaks from deciding.
    found_fractions = 1 - window_missing / (_sum_windows(totals) + 1)
    is_low = found_fractions.max(axis=0) < _MAX_MUTUAL_FRACTION
    is_low |= found_fractions.min(axis=0) < _MAX_ONE_SIDED_FRACTION
    is_low &= window_missing.sum(axis=0) >= _MIN_MISSING_PEAKS
    # A window is low only well inside a difference, so the adjacent cells are judged by their own peaks.
    is_adjacent = _sum_windows(is_low[None].astype(float))[0] > 0
    is_different = (is_low & missing.any(axis=0)) | (is_adjacent & (2 * missing.sum(axis=0) > totals.sum(axis=0)))
    for gap_start, gap_end in find_true_runs(~is_different):
        if gap_start > 0 and gap_end < cell_count and (gap_end - gap_start) * _CELL_SECONDS < _MAX_BRIDGED_SECONDS:
            is_different[gap_start:gap_end] = True
    differences = []
    for first_cell, end_cell in find_true_runs(is_different):
        is_short = (end_cell - first_cell) * _CELL_SECONDS < _MIN_DIFFERENCE_SECONDS
        if is_short or missing[:, first_cell:end_cell].sum() < _MIN_MISSING_PEAKS:
            is_different[first_cell:end_cell] = False
            continue
        query_count, source_count = totals[:, first_cell:end_cell].sum(axis=1).tolist()
        times = start + int(first_cell) * _CELL_SECONDS, min(start + int(end_cell) * _CELL_SECONDS, end)
        silent_count = _MAX_SILENT_PEAK_RATIO * max(query_count, source_count)
        differences.append(DifferingRange(*times, query_count < silent_count, source_count < silent_count))
    if sum(item.end - item.start for item in differences) < _MIN_TOTAL_SECONDS:
        differences = [item for item in differences if item.is_query_silent or item.is_source_silent]
    is_same = (totals > missing).any(axis=0) & ~is_different
    different_seconds = sum(difference.end - difference.start for difference in differences)
    return float(is_same.sum()) * _CELL_SECONDS, float(different_seconds), differences


def _sum_windows(counts: AnyFloats) -> AnyFloats:
    """Return the sum of the window around each cell, for each row of `counts`."""
    radius = _WINDOW_CELLS // 2
    return np.array([np.convolve(row, np.ones(_WINDOW_CELLS))[radius : radius + len(row)] for row in counts])
