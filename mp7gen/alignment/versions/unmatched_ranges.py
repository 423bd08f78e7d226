"""Re-examine the ranges that only one version seems to have: they may be moved, reframed, retimed or mirrored."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

import numpy as np

from mp7gen.alignment.tracing.fingerprint_windows import get_window_starts, reconstruct_window
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.query_tracing import trace_query
from mp7gen.alignment.versions.offset_gains import compute_offset_gains
from mp7gen.alignment.versions.passages import Passage
from mp7gen.alignment.versions.time_ranges import MIN_CHANGE_SECONDS, Correspondence, TimeRange, find_gaps
from mp7gen.alignment.versions.version_pair import PreparedVersion, VersionPair
from mp7gen.common.arrays import AnyFloats
from mp7gen.fingerprint.binary_format import SAMPLE_RATE
from mp7gen.fingerprint.index_keys import BLANK_DENSITY, compute_cosine_similarity, compute_density

# Tuned on benchmarks/compare_versions.py, seed 1.
_MAX_AMBIGUOUS_SECONDS = 30  # a longer passage keeps its offset
_GAP_BONUS = 1.0  # in units of gain, for closing a gap
_MOVED_SIMILARITY = 0.5  # at this similarity, gaps of equal duration in A and B are one passage
_PARTIAL_GAP_SIMILARITY = 0.7  # The same for one end of a longer gap, whose duration is no evidence. Tuned on seed 8.
_MAX_PAIRED_SECONDS = 2  # a longer gap that is not blank would have matched as a passage
_MIN_GAIN_IMPROVEMENT = 1.0  # a passage must beat the correspondence at its time by this much
_MIN_TRACED_SECONDS = 1.0  # a shorter gap is not traced
_TRACE_TOLERANCE_SECONDS = 0.6  # how far a traced endpoint may be from the end of its gap
# On seed 8, skies that a grade had overexposed had a flatness of 0.85 and a similarity of at least 0.36. The similarity
# of black is 0.
_WASHED_OUT_FLATNESS, _WASHED_OUT_SIMILARITY, _WASHED_OUT_DURATION_RATIO = 0.75, 0.3, 0.8


def match_similar_gaps(correspondences: list[Correspondence], pair: VersionPair) -> list[Correspondence]:
    """Return `correspondences` plus each gap in B that resembles an equal gap in A, or one end of a longer gap."""
    correspondences = _extend_into_gaps([*correspondences, *_match_washed_out_gaps(correspondences, pair)], pair)
    a_gaps = find_gaps((correspondence.a_range for correspondence in correspondences), pair.a.start, pair.a.end)
    for b_gap in find_gaps((correspondence.b_range for correspondence in correspondences), pair.b.start, pair.b.end):
        similarity, a_gap = max(
            ((_compute_gap_similarity(a_gap, b_gap, pair), a_gap) for a_gap in a_gaps), default=(0, b_gap)
        )
        if similarity >= _MOVED_SIMILARITY:
            correspondences.append(Correspondence(a_gap, b_gap, pair.speed, *pair.orientation))
            a_gaps.remove(a_gap)
            continue
        scored_ranges = (
            (_compute_gap_similarity(a_range, b_gap, pair), a_range)
            for a_gap in a_gaps
            for a_range in _get_gap_ends(a_gap, b_gap, pair)
        )
        similarity, a_range = max(scored_ranges, default=(0, b_gap))
        if similarity >= _PARTIAL_GAP_SIMILARITY:
            correspondences.append(Correspondence(a_range, b_gap, pair.speed, *pair.orientation))
            a_gaps = _subtract_range(a_gaps, a_range)
    return correspondences


def _match_washed_out_gaps(correspondences: list[Correspondence], pair: VersionPair) -> Iterator[Correspondence]:
    """Yield the gaps at the same position in both versions where one version's grade has left almost no detail."""
    a_gaps = find_gaps((correspondence.a_range for correspondence in correspondences), pair.a.start, pair.a.end)
    for previous, following in pairwise(correspondences):
        a_range, b_range = (previous.a_range[1], following.a_range[0]), (previous.b_range[1], following.b_range[0])
        durations = sorted(((a_range[1] - a_range[0]) / pair.speed, b_range[1] - b_range[0]))
        if a_range in a_gaps and durations[0] >= max(_MIN_TRACED_SECONDS, _WASHED_OUT_DURATION_RATIO * durations[1]):
            version_ranges = (pair.a, a_range), (pair.b, b_range)
            flatness = max(
                version.flatness[version.get_weighted_samples(time_range)[0]].mean()
                for version, time_range in version_ranges
            )
            if (
                flatness >= _WASHED_OUT_FLATNESS
                and compute_cosine_similarity(*_iter_mean_sketches(a_range, b_range, pair)) >= _WASHED_OUT_SIMILARITY
            ):
                yield previous._replace(
                    a_range=(a_range[0], a_range[0] + durations[0] * pair.speed),
                    b_range=(b_range[0], b_range[0] + durations[0]),
                )


def _iter_mean_sketches(a_range: TimeRange, b_range: TimeRange, pair: VersionPair) -> Iterator[AnyFloats]:
    for version, time_range in ((pair.a, a_range), (pair.b, b_range)):
        sample_indices, weights = version.get_weighted_samples(time_range)
        yield weights @ version.sketches[sample_indices] / (weights.sum() + 1e-9)


def _get_gap_ends(a_range: TimeRange, b_range: TimeRange, pair: VersionPair) -> list[TimeRange]:
    """Return the first and the last part of `a_range` that are as long as `b_range`, if `a_range` is longer.

    Two changes that are close together leave a single gap.
    """
    duration = (b_range[1] - b_range[0]) * pair.speed
    return (
        [(a_range[0], a_range[0] + duration), (a_range[1] - duration, a_range[1])]
        if a_range[1] - a_range[0] > duration + MIN_CHANGE_SECONDS
        else []
    )


def trace_remaining_gaps(correspondences: list[Correspondence], pair: VersionPair) -> list[Correspondence]:
    """Return `correspondences` plus the matches that `trace_query` finds between B's gaps and A's, in B's order."""
    correspondences = list(correspondences)
    for b_gap in find_gaps((correspondence.b_range for correspondence in correspondences), pair.b.start, pair.b.end):
        a_gaps = find_gaps((correspondence.a_range for correspondence in correspondences), pair.a.start, pair.a.end)
        correspondences += _trace_gap(b_gap, a_gaps, pair)
    return sorted(correspondences, key=lambda correspondence: correspondence.b_range)


def is_passage_redundant(passage: Passage, correspondences: list[Correspondence], pair: VersionPair) -> bool:
    """Return whether one of `correspondences` fits the samples of `passage` about as well as its own offsets do."""
    midpoint_seconds = sum(passage.compute_time_ranges(pair)[1]) / 2
    passage_gain = compute_offset_gains(pair, passage.b_samples, passage.offsets).sum()
    return any(
        compute_offset_gains(pair, passage.b_samples, _compute_mean_offset(correspondence, pair)).sum()
        > passage_gain - _MIN_GAIN_IMPROVEMENT
        for correspondence in correspondences
        if correspondence.b_range[0] < midpoint_seconds < correspondence.b_range[1]
    )


def _extend_into_gaps(correspondences: list[Correspondence], pair: VersionPair) -> list[Correspondence]:
    """Give each short correspondence the ranges that close the most adjacent gaps, if the gain allows it.

    Black, or a short static shot, fits at many offsets.
    """
    correspondences = list(correspondences)
    for index, correspondence in enumerate(correspondences):
        if correspondence.b_range[1] - correspondence.b_range[0] > _MAX_AMBIGUOUS_SECONDS:
            continue
        a_candidates = _list_extended_ranges(
            correspondence.a_range, [other.a_range for other in correspondences], pair.a
        )
        b_candidates = _list_extended_ranges(
            correspondence.b_range, [other.b_range for other in correspondences], pair.b
        )
        candidates = [
            correspondence._replace(a_range=a_range, b_range=b_range)
            for a_range, b_range in product(a_candidates, b_candidates)
            if _has_equal_duration(a_range, b_range, pair)
        ]
        correspondences[index] = max([correspondence, *candidates], key=partial(_score_extension, correspondence, pair))
    return correspondences


def _list_extended_ranges(
    time_range: TimeRange, occupied_ranges: list[TimeRange], version: PreparedVersion
) -> list[TimeRange]:
    """Return `time_range` unchanged, and extended over either or both of its adjacent gaps."""
    nearby_gaps = find_gaps(
        occupied_ranges,
        max(version.start, time_range[0] - _MAX_AMBIGUOUS_SECONDS),
        min(version.end, time_range[1] + _MAX_AMBIGUOUS_SECONDS),
    )
    starts = [time_range[0], *(start for start, end in nearby_gaps if end == time_range[0])]
    return list(product(starts, [time_range[1], *(end for start, end in nearby_gaps if start == time_range[1])]))


def _score_extension(original: Correspondence, pair: VersionPair, extended: Correspondence) -> float:
    sample_indices, weights = pair.b.get_weighted_samples(extended.b_range)
    closed_gap_count = np.count_nonzero(
        np.subtract((extended.a_range, extended.b_range), (original.a_range, original.b_range))
    )
    return float(
        compute_offset_gains(pair, sample_indices, _compute_mean_offset(extended, pair)) @ weights
        + _GAP_BONUS * closed_gap_count
    )


def _has_equal_duration(a_range: TimeRange, b_range: TimeRange, pair: VersionPair) -> bool:
    return abs((a_range[1] - a_range[0]) / pair.speed - (b_range[1] - b_range[0])) < MIN_CHANGE_SECONDS


def _compute_mean_offset(correspondence: Correspondence, pair: VersionPair) -> AnyFloats:
    a_positions = pair.a.to_sample_positions(np.array(correspondence.a_range))
    b_positions = pair.b.to_sample_positions(np.array(correspondence.b_range))
    return np.asarray((a_positions - pair.speed * b_positions).mean())


def _compute_gap_similarity(a_range: TimeRange, b_range: TimeRange, pair: VersionPair) -> float:
    """Return the similarity of the mean sketches of two short gaps of equal duration, or 0 for other gaps.

    Means are compared because the gaps' few samples may be out of phase. Two blank gaps get `_MOVED_SIMILARITY`.
    """
    if not _has_equal_duration(a_range, b_range, pair):
        return 0
    mean_sketches = list(_iter_mean_sketches(a_range, b_range, pair))
    if max(map(compute_density, mean_sketches)) < BLANK_DENSITY:
        return _MOVED_SIMILARITY
    return float(compute_cosine_similarity(*mean_sketches)) if b_range[1] - b_range[0] <= _MAX_PAIRED_SECONDS else 0


def _trace_gap(b_gap: TimeRange, a_gaps: list[TimeRange], pair: VersionPair) -> Iterator[Correspondence]:
    if b_gap[1] - b_gap[0] < _MIN_TRACED_SECONDS or not a_gaps:
        return
    first_sample, end_sample = np.rint(pair.b.to_sample_positions(np.array(b_gap))).astype(int).tolist()
    excerpt = pair.b.fingerprint[max(first_sample, 0) : end_sample]
    windows = (reconstruct_window(excerpt, start, pair.b.aspect) for start in get_window_starts(excerpt))
    b_gaps = [b_gap]
    for overlap in map(Overlap.from_part, trace_query(windows, pair.corpus).parts):
        a_range = _fit_range_to_gap((overlap.start, overlap.end), a_gaps, pair.a)
        b_range = _fit_range_to_gap((overlap.query_start, overlap.query_end), b_gaps, pair.b)
        if a_range and b_range:
            a_gaps, b_gaps = _subtract_range(a_gaps, a_range), _subtract_range(b_gaps, b_range)
            yield Correspondence(a_range, b_range, overlap.speed, overlap.mirrored, overlap.turned, overlap.reversed)


def _fit_range_to_gap(time_range: TimeRange, gaps: list[TimeRange], version: PreparedVersion) -> TimeRange | None:
    """Snap the ends of `time_range` to those of the gap that contains it, or to nearby cuts.

    Returns None if none of `gaps` contains it.
    """
    for gap_start, gap_end in gaps:
        if time_range[0] > gap_start - _TRACE_TOLERANCE_SECONDS and time_range[1] < gap_end + _TRACE_TOLERANCE_SECONDS:
            fitted_start = (
                gap_start
                if time_range[0] < gap_start + _TRACE_TOLERANCE_SECONDS
                else version.snap_time(time_range[0], 1 / SAMPLE_RATE)
            )
            fitted_end = (
                gap_end
                if time_range[1] > gap_end - _TRACE_TOLERANCE_SECONDS
                else version.snap_time(time_range[1], 1 / SAMPLE_RATE)
            )
            if fitted_end - fitted_start >= max(MIN_CHANGE_SECONDS, (time_range[1] - time_range[0]) / 2):
                return fitted_start, fitted_end
    return None


def _subtract_range(gaps: list[TimeRange], occupied_range: TimeRange) -> list[TimeRange]:
    return [remainder for gap in gaps for remainder in find_gaps([occupied_range], *gap)]
