"""Align version B with version A, and divide it into the passages that it shares with A.

Index hits propose candidate offsets, `offset_gains` scores each sample at them, and `offset_path` chooses among them.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mp7gen.alignment.versions.offset_gains import MIN_FLATNESS, compute_offset_gains
from mp7gen.alignment.versions.offset_path import (
    BLOCK_SAMPLES,
    EDIT_COST_AT_CUT,
    STEPS_PER_SAMPLE,
    UNMATCHED_OFFSET,
    compute_end_offsets,
    find_best_path,
)
from mp7gen.alignment.versions.time_ranges import MIN_CHANGE_SECONDS, TimeRange
from mp7gen.alignment.versions.version_pair import VersionPair
from mp7gen.common.arrays import AnyFloats, Booleans, Integers, find_true_runs
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, iter_batches
from mp7gen.fingerprint.index_keys import (
    compute_corner_response,
    compute_cosine_similarity,
    compute_density,
    compute_informative_mask,
)

# Tuned on benchmarks/compare_versions.py, seed 1.
_MAX_PROPOSALS = 4  # offsets that each block proposes
_NEIGHBOUR_PASSAGES = 4  # the second pass tries the offsets of this many passages on each side
# The smallest speed error that is corrected, and the RMS offset error that it must cause.
_MIN_DRIFT, _MIN_DRIFT_SAMPLES = 0.004, 0.2
# For a passage, and for one that has only flat samples.
_MIN_CORNER_SIMILARITY, _MIN_FLAT_CORNER_SIMILARITY = 0.3, 0.55
# The shortest shot whose motion is compared, and the interval over which motion is measured.
_MIN_TAKE_SAMPLES, _MOTION_LAG_SAMPLES = 10, 3
_MOVING_CELL_FRACTION = 0.1  # the fraction of cells that change in a moving shot
_SAME_TAKE_SIMILARITY = 0.1  # The minimum motion similarity. None of 1,631 true pairs of shots had less than 0.2.
_MAX_UNCERTAIN_SPEED_SAMPLES = 300 * SAMPLE_RATE  # bounds the time; wrong speeds were seen only below a minute
_ADJACENT_SECONDS = 1.5  # passages this close in A are adjacent


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    """Consecutive samples of B that are also in A, each with its offset in samples."""

    b_samples: Integers
    offsets: AnyFloats

    def compute_time_ranges(self, pair: VersionPair) -> tuple[TimeRange, TimeRange]:
        """Return the approximate (start, end) seconds in A and in B."""
        start = pair.compute_times(self.b_samples[0], self.offsets[0])
        end = pair.compute_times(self.b_samples[-1] + 1, self.offsets[-1])
        return (start[0], end[0]), (start[1], end[1])


def find_passages(pair: VersionPair) -> list[Passage]:
    """Return the passages in B's order.

    Also corrects `pair.speed` if the offsets drift, and sets `pair.other_take_mask`.
    """
    if not len(pair.a.sketches) or not len(pair.b.sketches):
        return []
    passages = _align_versions(pair)
    for _ in range(3):
        if not (drift := _estimate_drift(passages, pair)):
            break
        previous_speed, total_gain = pair.speed, _compute_total_gain(passages, pair)
        pair.speed += drift
        if _compute_total_gain(refitted_passages := _align_versions(pair), pair) <= total_gain:
            pair.speed = previous_speed
            break
        passages = refitted_passages
    passages = _try_common_speeds(passages, pair)
    for passage in passages:
        _mark_other_takes(passage, pair)
    return [remainder for passage in passages for remainder in _remove_samples(passage, pair.other_take_mask)]


def _try_common_speeds(passages: list[Passage], pair: VersionPair) -> list[Passage]:
    """Return `passages`, or those at a common speed if they fit as well, which then becomes `pair.speed`.

    A version usually has the original speed, or the original frames at its own rate. A short video has too few index
    hits to tell these apart.
    """
    a_rate, b_rate = pair.a.frame_rate, pair.b.frame_rate
    common_speeds = {1.0, float(b_rate / a_rate) if a_rate and b_rate and 0.5 <= b_rate / a_rate <= 2 else 1.0}
    is_common = pair.speed in common_speeds
    if is_common and len(pair.b.sketches) > _MAX_UNCERTAIN_SPEED_SAMPLES:
        return passages
    best_speed = pair.speed
    best_gain = _compute_total_gain(passages, pair) - (0 if is_common else EDIT_COST_AT_CUT)
    for speed in sorted(common_speeds - {best_speed}):
        pair.speed = speed
        if (gain := _compute_total_gain(refitted_passages := _align_versions(pair), pair)) > best_gain:
            best_speed, best_gain, passages = speed, gain, refitted_passages
    pair.speed = best_speed
    return passages


def _mark_other_takes(passage: Passage, pair: VersionPair) -> None:
    """Set `pair.other_take_mask` for the shots of `passage` that resemble A's but have different motion."""
    cut_indices = np.rint(pair.b.to_sample_positions(pair.b.cut_times)).astype(int) - passage.b_samples[0]
    for shot_indices in np.split(
        np.arange(len(passage.b_samples)), cut_indices[(cut_indices > 0) & (cut_indices < len(passage.b_samples))]
    ):
        if len(shot_indices) >= _MIN_TAKE_SAMPLES:
            b_samples, offsets = passage.b_samples[shot_indices[1:-1]], passage.offsets[shot_indices[1:-1]]
            sketch_pair = pair.b.sketches[b_samples], pair.interpolate_a_sketches(b_samples, offsets)
            b_motion, a_motion = (
                sketches[_MOTION_LAG_SAMPLES:] - sketches[:-_MOTION_LAG_SAMPLES] for sketches in sketch_pair
            )
            has_motion = min(compute_density(b_motion).mean(), compute_density(a_motion).mean()) > _MOVING_CELL_FRACTION
            pair.other_take_mask[passage.b_samples[shot_indices]] = (
                has_motion and compute_cosine_similarity(b_motion.ravel(), a_motion.ravel()) < _SAME_TAKE_SIMILARITY
            )


def _remove_samples(passage: Passage, excluded_mask: Booleans) -> list[Passage]:
    """Split `passage` into the runs of its samples that are not in `excluded_mask`."""
    runs = find_true_runs(~excluded_mask[passage.b_samples])
    return [Passage(passage.b_samples[start:end], passage.offsets[start:end]) for start, end in runs]


def _compute_total_gain(passages: list[Passage], pair: VersionPair) -> float:
    return sum(
        float(compute_offset_gains(pair, passage.b_samples, passage.offsets).sum()) - EDIT_COST_AT_CUT
        for passage in passages
    )


def _estimate_drift(passages: list[Passage], pair: VersionPair) -> float:
    """Return the weighted least-squares slope of the hits' offsets within `passages`, or 0 if it is insignificant."""
    points = [np.empty((3, 0))]
    for passage in passages:
        hits = slice(*np.searchsorted(pair.hit_b_samples, passage.b_samples[[0, -1]]))
        b_samples, offsets, weights = pair.hit_b_samples[hits], pair.compute_hit_offsets(hits), pair.hit_weights[hits]
        weights = weights * (np.abs(offsets - np.interp(b_samples, passage.b_samples, passage.offsets)) < 2)
        if weights.any() and len(passage.b_samples) >= BLOCK_SAMPLES:
            centred = (values - np.average(values, weights=weights) for values in (b_samples, offsets))
            points.append(np.array([*centred, weights]))
    positions, offsets, weights = np.concatenate(points, axis=1)
    if not (sum_of_squares := weights @ positions**2):
        return 0
    slope = float(weights @ (positions * offsets) / sum_of_squares)
    is_significant = (
        abs(slope) > _MIN_DRIFT and abs(slope) * (sum_of_squares / weights.sum()) ** 0.5 > _MIN_DRIFT_SAMPLES
    )
    return slope if is_significant else 0


def _align_versions(pair: VersionPair) -> list[Passage]:
    """Return the verified passages at the current `pair.speed`, from two Viterbi passes."""
    proposals_by_block = [
        _propose_offsets(pair, first_sample) for first_sample in range(0, len(pair.b.sketches), BLOCK_SAMPLES)
    ]
    end_offsets = compute_end_offsets(pair)

    def get_first_pass_offsets(block_index: int) -> Integers:
        return np.concatenate([end_offsets, *proposals_by_block[max(0, block_index - 1) : block_index + 2]])

    path = find_best_path(pair, get_first_pass_offsets, radius_steps=STEPS_PER_SAMPLE)
    # The index locates static footage poorly, so its true offset may first be proposed long after it begins. The second
    # pass therefore tries the offsets of the neighbouring passages.
    initial_passages = _extract_verified_passages(pair, path)
    starts = np.array([passage.b_samples[0] for passage in initial_passages])
    passage_offsets = (
        np.rint([passage.offsets[[0, -1]] * STEPS_PER_SAMPLE for passage in initial_passages])
        .astype(int)
        .reshape(-1, 2)
    )

    def get_second_pass_offsets(block_index: int) -> Integers:
        first_passage, end_passage = np.searchsorted(
            starts, [block_index * BLOCK_SAMPLES, (block_index + 1) * BLOCK_SAMPLES]
        )
        block_path = path[block_index * BLOCK_SAMPLES : (block_index + 1) * BLOCK_SAMPLES]
        nearby_offsets = passage_offsets[
            max(0, first_passage - _NEIGHBOUR_PASSAGES) : end_passage + _NEIGHBOUR_PASSAGES
        ]
        return np.concatenate([end_offsets, nearby_offsets.ravel(), block_path[block_path != UNMATCHED_OFFSET]])

    return _extract_verified_passages(pair, find_best_path(pair, get_second_pass_offsets, radius_steps=1))


def _propose_offsets(pair: VersionPair, first_sample: int) -> Integers:
    """Return the offsets, in steps, with the most support from the hits in the block that starts at `first_sample`."""
    hits = slice(*np.searchsorted(pair.hit_b_samples, [first_sample, first_sample + BLOCK_SAMPLES]))
    offsets, weights = pair.compute_hit_offsets(hits), pair.hit_weights[hits]
    proposals: list[float] = []
    distances = np.abs(offsets[:, None] - offsets)
    is_near, is_distant = (distances < 0.75).astype(weights.dtype), distances > 1.5
    while np.count_nonzero(weights) and len(proposals) < _MAX_PROPOSALS:
        best_index = (is_near @ weights * (weights > 0)).argmax()
        proposals.append(offsets[best_index])
        weights = weights * is_distant[best_index]
    return np.array([round(offset * STEPS_PER_SAMPLE) for offset in proposals], int)


def _extract_verified_passages(pair: VersionPair, path: Integers) -> list[Passage]:
    """Split `path` into passages at its offset changes, and drop those whose corner responses do not match."""
    edit_indices = np.flatnonzero(np.abs(np.diff(path)) > MIN_CHANGE_SECONDS * SAMPLE_RATE * STEPS_PER_SAMPLE) + 1
    passages = [
        Passage(np.arange(first_sample, end), path[first_sample:end] / STEPS_PER_SAMPLE)
        for first_sample, end in pairwise([0, *edit_indices.tolist(), len(path)])
        if path[first_sample] != UNMATCHED_OFFSET
    ]
    a_ranges = [
        (-np.inf, pair.a.start),
        *(passage.compute_time_ranges(pair)[0] for passage in passages),
        (pair.a.end, np.inf),
    ]
    verified_passages = []
    for passage, previous_range, a_range, next_range in zip(
        passages, a_ranges, a_ranges[1:], a_ranges[2:], strict=False
    ):
        corner_similarity, is_textured = _compare_corners(pair, passage)
        # Black and titles match at many offsets, so they need a higher similarity, or must adjoin a neighbouring
        # passage in A.
        is_adjacent = min(abs(a_range[0] - previous_range[1]), abs(next_range[0] - a_range[1])) < _ADJACENT_SECONDS
        if (
            corner_similarity >= _MIN_CORNER_SIMILARITY
            if is_textured
            else corner_similarity >= _MIN_FLAT_CORNER_SIMILARITY or is_adjacent
        ):
            verified_passages.append(passage)
    return verified_passages


def _compare_corners(pair: VersionPair, passage: Passage) -> tuple[float, bool]:
    """Return the similarity of the corner responses of `passage`, and whether it has textured samples.

    If it has, only those are compared. Otherwise, its informative samples are.
    """
    is_informative = np.concatenate(
        [
            compute_informative_mask(pair.b.sketches[passage.b_samples[batch]])
            for batch in iter_batches(len(passage.b_samples))
        ]
    )
    is_textured = is_informative & (pair.b.flatness[passage.b_samples] < MIN_FLATNESS)
    evaluated_mask = is_textured if is_textured.any() else is_informative
    b_samples, offsets = passage.b_samples[evaluated_mask], passage.offsets[evaluated_mask]
    product, a_energy, b_energy = 0.0, 1e-6, 1e-6
    for batch in iter_batches(len(b_samples)):
        a_sketches = pair.interpolate_a_sketches(b_samples[batch], offsets[batch])
        a_corners = compute_corner_response(a_sketches, pair.visible_mask).ravel()
        b_corners = compute_corner_response(pair.b.sketches[b_samples[batch]], pair.visible_mask).ravel()
        product += float(a_corners @ b_corners)
        a_energy += float(a_corners @ a_corners)
        b_energy += float(b_corners @ b_corners)
    return product / (a_energy * b_energy) ** 0.5, bool(is_textured.any())
