"""Kim's method: the modified Hausdorff distance between the keyframes of a query and those of a shot or window.

See Sang Hyun Kim, "Content similarity matching for video sequence identification" (2010).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.descriptors.yuv_histograms import compute_cauchy_distance
from mp7gen.identify.results import Candidates, Measure
from mp7gen.model import HISTOGRAM_BINS, HISTOGRAM_TOTAL, HISTOGRAMS_BYTE_COUNT, Description, Shot

_BLANK_PIXEL_FRACTION = 0.9  # a keyframe with this fraction of its pixels in two Y bins is blank


def compute_euclidean_distance(first: AnyFloats, second: AnyFloats) -> AnyFloats:
    """Return the Euclidean distance over the last two axes, with the histograms scaled to sum to 1."""
    return np.asarray(np.sqrt(((first - second) ** 2).sum(axis=(-2, -1))) / HISTOGRAM_TOTAL)


def compute_symmetric_divergence(first: AnyFloats, second: AnyFloats) -> AnyFloats:
    """Return the sum of both directed divergences. One count is added to each bin, to keep the result finite."""
    return np.asarray(((first - second) * (np.log1p(first) - np.log1p(second))).sum(axis=(-2, -1)) / HISTOGRAM_TOTAL)


DISTANCE_FUNCTIONS: dict[Measure, Callable[[AnyFloats, AnyFloats], AnyFloats]] = {
    Measure.CAUCHY: compute_cauchy_distance,
    Measure.EUCLIDEAN: compute_euclidean_distance,
    Measure.DIVERGENCE: compute_symmetric_divergence,
}


@dataclass(frozen=True, slots=True)
class DistanceThresholds:
    """Thresholds for one measure, tuned on altered excerpts and on unstored clips, against 15 real videos."""

    match_distance: float  # unrelated footage is rarely this near
    unrelated_distance: float  # the typical distance of the nearest unrelated footage
    min_ratio: float  # a match beyond `match_distance` must be this many times nearer than the rest


DISTANCE_THRESHOLDS = {
    Measure.CAUCHY: DistanceThresholds(45.0, 150.0, 1.35),
    Measure.EUCLIDEAN: DistanceThresholds(0.12, 0.9, 3.6),
    Measure.DIVERGENCE: DistanceThresholds(0.5, 6.0, 5.5),
}
_MAX_RATIO_TEST_MATCHES = 4


@dataclass(frozen=True, slots=True)
class KeyframeSequence:
    """The keyframes of a query, or of one of its shots: their times and (n, 3, HISTOGRAM_BINS) histograms."""

    start: float
    end: float
    seconds: AnyFloats
    histograms: AnyFloats


@dataclass(frozen=True, slots=True)
class NearestSegment:
    """The time range of a stored video that is nearest to a query, in seconds."""

    distance: float
    start: float
    end: float


def build_keyframe_sequence(
    start: float, end: float, seconds: AnyFloats, histograms: AnyFloats
) -> KeyframeSequence | None:
    """Return a sequence of the keyframes that are not blank, or None if all are blank."""
    is_informative = np.sort(histograms[:, 0], axis=1)[:, -2:].sum(axis=1) < _BLANK_PIXEL_FRACTION * HISTOGRAM_TOTAL
    return (
        KeyframeSequence(start, end, seconds[is_informative], histograms[is_informative])
        if is_informative.any()
        else None
    )


def iter_keyframe_sequences(description: Description, candidates: Candidates) -> Iterator[KeyframeSequence]:
    """Yield one sequence per shot for `Candidates.SHOTS`, or else one for the whole `description`."""
    shot_groups: list[list[Shot]] = [[shot] for shot in description.shots]
    for shots in shot_groups if candidates is Candidates.SHOTS or not shot_groups else [description.shots]:
        keyframes = [
            (float(keyframe.span.start), keyframe.histograms)
            for shot in shots
            for keyframe in shot.keyframes
            if keyframe.histograms and len(keyframe.histograms) == HISTOGRAMS_BYTE_COUNT
        ]
        counts = np.frombuffer(b"".join(data for _, data in keyframes), "<u2").reshape(-1, 3, HISTOGRAM_BINS)
        time_range = float(shots[0].span.start), float(shots[-1].span.end_exclusive)
        if sequence := build_keyframe_sequence(
            *time_range, np.array([time for time, _ in keyframes]), counts.astype(np.float32)
        ):
            yield sequence


def compute_hausdorff_distances(
    query_histograms: AnyFloats,
    stored_histograms: AnyFloats,
    start_indices: Integers,
    end_indices: Integers,
    measure: Measure,
    max_distance: float,
) -> AnyFloats:
    """Return Kim's equation 4 for each candidate `stored_histograms[start:end]`.

    That is the maximum, over the query's keyframes, of the distance to the candidate's nearest keyframe. The
    computation stops once every candidate exceeds `max_distance`, and the results are then lower bounds.
    """
    hausdorff_distances = np.zeros(len(start_indices))
    for histogram in query_histograms:
        distances = np.r_[DISTANCE_FUNCTIONS[measure](stored_histograms, histogram), np.inf]
        hausdorff_distances = np.maximum(
            hausdorff_distances, np.minimum.reduceat(distances, np.c_[start_indices, end_indices].ravel())[::2]
        )
        if hausdorff_distances.min() > max_distance:
            break
    return hausdorff_distances


def count_matches(distances: list[float], measure: Measure) -> int:
    """Return how many of the ascending `distances` are matches.

    A match is within `match_distance`, or among the first few that are `min_ratio` times nearer than the rest.
    """
    thresholds = DISTANCE_THRESHOLDS[measure]
    distance_pairs = pairwise([*distances, thresholds.unrelated_distance][: _MAX_RATIO_TEST_MATCHES + 1])
    ratio_test_count = next(
        (count for count, (near, far) in enumerate(distance_pairs, 1) if far >= thresholds.min_ratio * near), 0
    )
    return max(ratio_test_count, sum(distance <= thresholds.match_distance for distance in distances))


def _find_shot_ranges(keyframes: NDArray[Any]) -> tuple[Integers, Integers]:
    start_indices = np.flatnonzero(np.diff(keyframes["shot"], prepend=-1))
    return start_indices, np.r_[start_indices[1:], len(keyframes)]


def find_nearest_segment(
    query: KeyframeSequence, keyframes: NDArray[Any], measure: Measure, candidates: Candidates
) -> NearestSegment | None:
    """Return the shot or window of a stored video that is nearest to `query`, or None if it is clearly unrelated.

    `keyframes` is the video's structured array from the catalog.
    """
    if not len(keyframes):
        return None
    seconds = keyframes["seconds"]
    stored_histograms = keyframes["histograms"].astype(np.float32)
    duration = query.end - query.start
    if candidates is Candidates.SHOTS:
        start_indices, end_indices = _find_shot_ranges(keyframes)
    else:  # A window may start at any time before the next keyframe, so its end is measured from that keyframe.
        start_indices = np.arange(len(seconds))
        end_indices = np.maximum(
            np.searchsorted(seconds, np.r_[seconds[1:], seconds[-1]] + duration), start_indices + 1
        )
    distances = compute_hausdorff_distances(
        query.histograms,
        stored_histograms,
        start_indices,
        end_indices,
        measure,
        DISTANCE_THRESHOLDS[measure].unrelated_distance,
    )
    best_index = int(distances.argmin())
    if distances[best_index] > DISTANCE_THRESHOLDS[measure].unrelated_distance:
        return None
    if candidates is Candidates.SHOTS:
        shot = keyframes[start_indices[best_index]]
        return NearestSegment(float(distances[best_index]), float(shot["shot_start"]), float(shot["shot_end"]))
    # The distance ignores order, so locate the window by the median offset to each keyframe's nearest neighbour.
    window = slice(start_indices[best_index], end_indices[best_index])
    nearest_indices = [
        DISTANCE_FUNCTIONS[measure](stored_histograms[window], histogram).argmin() for histogram in query.histograms
    ]
    offsets = np.sort(seconds[window][nearest_indices] - query.seconds)
    start = query.start + float(offsets[len(offsets) // 2])
    return NearestSegment(float(distances[best_index]), start, start + duration)
