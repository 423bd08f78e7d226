"""Turn the scores of candidate scene boundaries into confidences, whose thresholds give nested divisions into scenes.

The model is semi-Markov. A division's log probability is the sum of its boundaries' scores, minus a cost for the length
of each scene. The forward-backward algorithm gives the probability of every possible scene, and from those follows the
probability that two shots are in one scene. Adjacent runs of shots are then merged, the most probable pair first.
"""

import heapq
import math
from itertools import pairwise

import numpy as np

from mp7gen.common.arrays import Array, compute_prefix_sums

# Manually annotated scenes in 40 films and programmes (OVSD, RAI and BBC) typically last 4.4 s times the cube root of
# the video's duration in seconds: 37 s for ten minutes, and 67 s for an hour. A longer recording is treated as several
# programmes.
SCENE_LENGTH_COEFFICIENT, MAX_PROGRAMME_SECONDS = 4.4, 3600
# Of the squared logarithm of a length over the typical length. Within one of those films, that logarithm has a standard
# deviation of about 0.8. Short scenes cost more, so that a transition's two edges do not both start a scene.
LONG_SCENE_WEIGHT, SHORT_SCENE_WEIGHT = 0.7, 1.2
# Of a cut's own probability, in the order of merging. Of several nearby cuts, the most probable then remains.
LOCATION_EXPONENT = 0.5
MAX_CANDIDATES_PER_SCENE = 256  # The limit keeps the run time linear.
MAX_SCORE = 200.0  # Replaces the infinite score of a forced boundary. It exceeds the cost of any two lengths.


def compute_typical_scene_seconds(video_seconds: float) -> float:
    return SCENE_LENGTH_COEFFICIENT * math.cbrt(min(video_seconds, MAX_PROGRAMME_SECONDS))


def compute_length_scores(length_seconds: Array, video_seconds: float) -> Array:
    """Return the unnormalised log prior of scenes of `length_seconds` in a video of `video_seconds`."""
    logarithms = np.log(np.maximum(length_seconds, 0.01) / compute_typical_scene_seconds(video_seconds))
    weights = np.where(logarithms < 0, SHORT_SCENE_WEIGHT, LONG_SCENE_WEIGHT)
    scores: Array = -weights * logarithms**2
    return scores


def compute_scene_probabilities(edge_seconds: Array, scores: Array) -> Array:
    """Return the probability of each possible scene.

    `edge_seconds` has the times of the candidates, the first at the video's start, and then the video's end. `scores`
    has a value for each candidate. Element (i, k) of the result is for the scene from edge i to edge i + k + 1.
    """
    count, width = len(scores), min(len(scores), MAX_CANDIDATES_PER_SCENE)
    end_edges = np.arange(count)[:, None] + np.arange(1, width + 1)
    length_seconds = edge_seconds.take(end_edges, mode="clip") - edge_seconds[:-1, None]
    log_weights = compute_length_scores(length_seconds, edge_seconds[-1] - edge_seconds[0])
    log_weights[1:] += np.minimum(scores[1:, None], MAX_SCORE)
    # The log weight of all divisions before and after each edge. No division passes through the padding.
    forward, backward = np.full((2, count + width + 1), -np.inf)
    forward[0] = backward[count] = 0
    for edge in range(count):
        ends = forward[edge + 1 : edge + width + 1]
        np.logaddexp(ends, forward[edge] + log_weights[edge], out=ends)
    for edge in reversed(range(count)):
        backward[edge] = np.logaddexp.reduce(log_weights[edge] + backward[edge + 1 : edge + width + 1])
    log_weights += forward[:count, None] - backward[0]
    probabilities: Array = np.exp(log_weights + backward[end_edges])
    return probabilities


class _RunSeparation:
    """The probability that a random shot of one run and a random shot of the next are in different scenes."""

    def __init__(self, scene_probabilities: Array, weights: Array) -> None:
        count, self._width = scene_probabilities.shape
        # Shear the rows, so that element (i, j) is the scene from edge i to edge j wherever they are `_width` or less
        # apart, and is 0 for the other pairs that `compute_probability` reads.
        padded = np.zeros((count + 1, 2 * self._width + 1))
        padded[:count, 1 : self._width + 1] = scene_probabilities
        strides = padded.strides[0] - padded.itemsize, padded.itemsize
        self._probabilities = np.lib.stride_tricks.as_strided(padded, (count, count + 1), strides, writeable=False)
        self._weight_sums = compute_prefix_sums(weights)

    def compute_probability(self, first: int, middle: int, end: int) -> float:
        """Return it for the runs from edge `first` to `middle`, and from `middle` to `end`."""
        starts, ends = slice(max(middle - self._width, 0), middle), slice(middle + 1, middle + self._width + 1)
        sums = self._weight_sums
        # The fraction of each run that a scene across `middle` covers.
        before = np.minimum((sums[middle] - sums[starts]) / (sums[middle] - sums[first]), 1)
        after = np.minimum((sums[ends] - sums[middle]) / (sums[end] - sums[middle]), 1)
        return 1 - float(before @ self._probabilities[starts, ends] @ after)


def compute_boundary_confidences(shot_edge_seconds: Array, shot_scores: Array) -> Array:
    """Return the confidence, from 0 to 1 in hundredths, that each shot starts a scene. The first shot's is 1.

    `shot_edge_seconds` has the start of each shot and then the video's end. A score of minus infinity forbids a
    boundary, whose confidence is then 0, and one of infinity forces it.
    """
    is_candidate = shot_scores > -np.inf
    is_candidate[0] = True
    candidates = np.flatnonzero(is_candidate)
    count = len(candidates)
    edge_seconds = shot_edge_seconds[np.append(candidates, len(shot_scores))]
    # The square root is a compromise between counting shots and counting seconds.
    weights = np.add.reduceat(np.sqrt(np.diff(shot_edge_seconds).clip(0.01)), candidates)
    scene_probabilities = compute_scene_probabilities(edge_seconds, shot_scores[candidates])
    separation = _RunSeparation(scene_probabilities, weights)
    priority_factors = scene_probabilities.sum(axis=1) ** LOCATION_EXPONENT
    neighbours = {edge: (edge - 1, edge + 1) for edge in range(1, count)}

    def build_entry(edge: int) -> tuple[float, int, float, tuple[int, int]]:
        first, end = neighbours[edge]
        probability = separation.compute_probability(first, edge, end)
        # Rounding keeps the order of equally probable merges independent of the BLAS library.
        return round(probability * priority_factors[edge], 9), edge, probability, (first, end)

    queue = sorted(map(build_entry, neighbours))
    confidences = np.zeros(len(shot_scores))
    max_inner_confidences = np.zeros(count)  # Of the run that starts at each edge.
    while queue:
        _, edge, probability, run_edges = heapq.heappop(queue)
        if neighbours.get(edge) != run_edges:
            continue
        first, end = neighbours.pop(edge)
        confidences[candidates[edge]] = max_inner_confidences[first] = max(
            probability, max_inner_confidences[first], max_inner_confidences[edge]
        )
        if first > 0:
            neighbours[first] = neighbours[first][0], end
            heapq.heappush(queue, build_entry(first))
        if end < count:
            neighbours[end] = first, neighbours[end][1]
            heapq.heappush(queue, build_entry(end))
    confidences[0] = 1
    return confidences.round(2)


def select_scene_ranges(confidences: Array, detail: float) -> list[tuple[int, int]]:
    """Return the (first, end) shot indices of each scene at `detail`, which is `Settings.scene_detail`."""
    first_shots = np.flatnonzero(confidences >= 1 / (1 + detail)).tolist()
    return list(pairwise([*first_shots, len(confidences)]))
