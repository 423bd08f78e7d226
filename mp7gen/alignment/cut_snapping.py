"""Move times to a video's cuts and frames, so that `match`, `duplicates` and `compare` give one cut as one frame."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from mp7gen.alignment.tracing.overlaps import Overlap, to_seconds_range
from mp7gen.common.arrays import AnyFloats
from mp7gen.model import Span

# Tuned on benchmarks/compare_versions.py, seed 1.
SNAP_SECONDS = 0.1  # a passage's end this close to a cut is moved to the cut
# How much the same cut may differ between two videos, and how many cuts determine an offset.
CUT_TOLERANCE_SECONDS, OFFSET_CUT_COUNT = 0.16, 5
# The error of a traced end: one sample lasts 0.25 s, and the sample that spans a cut matches neither shot.
_END_ERROR_SECONDS = 0.4


class CutList:
    """The cuts of one video, in seconds. Its start and its end count as cuts."""

    def __init__(self, span: Span, frame_rate: Fraction | None, cut_times: Iterable[float]) -> None:
        (self.start, self.end), self.frame_rate = to_seconds_range(span), frame_rate
        self.cut_times = np.array([seconds for seconds in cut_times if self.start < seconds < self.end])

    def find_nearest_cut(self, seconds: AnyFloats) -> AnyFloats:
        """Return the time of the cut nearest to each of `seconds`."""
        cut_times = np.r_[self.start, self.cut_times, self.end]
        return np.asarray(cut_times[np.searchsorted((cut_times[1:] + cut_times[:-1]) / 2, seconds)])

    def snap_time(self, seconds: float, tolerance_seconds: float = SNAP_SECONDS) -> float:
        """Return the time of a cut within `tolerance_seconds` of `seconds`, or else that of the nearest frame."""
        cut_time = float(self.find_nearest_cut(np.array(seconds)))
        frame_rate = self.frame_rate
        if abs(cut_time - seconds) <= tolerance_seconds or not self.start < seconds < self.end:
            return cut_time
        return self.start + float(round((seconds - self.start) * frame_rate) / frame_rate) if frame_rate else seconds


def snap_overlap(overlap: Overlap, query_cuts: CutList, source_cuts: CutList) -> Overlap:
    """Return the picture `overlap` with each end at a nearby cut, or else at a frame, in both videos.

    A still image, or an overlap that snapping would leave empty, is returned unchanged.
    """
    if overlap.query_end - overlap.query_start < _END_ERROR_SECONDS:
        return overlap
    (query_start, first_source_time), (query_end, last_source_time) = (
        _snap_end(overlap, query_seconds, query_cuts, source_cuts)
        for query_seconds in (overlap.query_start, overlap.query_end)
    )
    start, end = (last_source_time, first_source_time) if overlap.reversed else (first_source_time, last_source_time)
    if query_start >= query_end or start >= end:
        return overlap
    return overlap._replace(query_start=query_start, query_end=query_end, start=start, end=end)


def _snap_end(overlap: Overlap, query_seconds: float, query_cuts: CutList, source_cuts: CutList) -> tuple[float, float]:
    """Return the query time and the source time of the end of `overlap` at `query_seconds`."""
    rate = -overlap.speed if overlap.reversed else overlap.speed
    source_seconds = overlap.to_source_time(query_seconds)
    source_seconds += _measure_offset_error(overlap, query_seconds, query_cuts, source_cuts)
    query_shift = float(query_cuts.find_nearest_cut(np.array(query_seconds))) - query_seconds
    source_shift = (float(source_cuts.find_nearest_cut(np.array(source_seconds))) - source_seconds) / rate
    # The query's cut comes first, because an edit need not follow the source's cuts.
    shift = next((shift for shift in (query_shift, source_shift) if abs(shift) <= _END_ERROR_SECONDS), 0.0)
    return query_cuts.snap_time(query_seconds + shift), source_cuts.snap_time(source_seconds + shift * rate)


def _measure_offset_error(overlap: Overlap, query_seconds: float, query_cuts: CutList, source_cuts: CutList) -> float:
    """Return the correction to the source time at `query_seconds`, from the nearest cuts that both videos have."""
    cut_times = query_cuts.cut_times
    is_inner = np.minimum(cut_times - overlap.query_start, overlap.query_end - cut_times) > _END_ERROR_SECONDS
    inner_cuts = cut_times[is_inner]
    inner_cuts = inner_cuts[np.argsort(np.abs(inner_cuts - query_seconds))]
    predicted_times = np.array([overlap.to_source_time(seconds) for seconds in inner_cuts.tolist()])
    errors = source_cuts.find_nearest_cut(predicted_times) - predicted_times
    errors = errors[np.abs(errors) < CUT_TOLERANCE_SECONDS][:OFFSET_CUT_COUNT]
    return float(np.median(errors)) if len(errors) else 0.0
