"""Refine the endpoints of passages, to the exact frame where there is a cut.

One passage often begins where the previous one ends: in B if footage was removed between them, and in A if footage was
added. Such endpoints are linked, and shift together to the time that the sketches and cuts support best. An imprecise
endpoint in a static shot therefore leaves no short gap that would be reported as a change.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.cut_snapping import CUT_TOLERANCE_SECONDS, OFFSET_CUT_COUNT, SNAP_SECONDS
from mp7gen.alignment.versions.offset_gains import compute_offset_gains
from mp7gen.alignment.versions.passages import Passage
from mp7gen.alignment.versions.time_ranges import MIN_CHANGE_SECONDS, Correspondence, TimeRange, find_gaps
from mp7gen.alignment.versions.version_pair import PreparedVersion, VersionPair
from mp7gen.common.arrays import AnyFloats, compute_prefix_sums
from mp7gen.fingerprint.binary_format import SAMPLE_RATE

_A, _B = 0, 1
_SHIFT_SECONDS = np.arange(-600, 601) / 60  # the candidate shifts of an endpoint, in B's time
_SMALL_SHIFT_MASK = np.abs(_SHIFT_SECONDS) <= 0.4  # An unlinked endpoint stays close to where the samples put it.
_IMPOSSIBLE_SCORE = -1e6
# Tuned on benchmarks/compare_versions.py, seed 1. Bonuses and costs are in units of gain.
_CUT_BONUS = 0.4  # for an endpoint at a cut, in each version
_SPLICE_BONUS = 1.0, 3.0  # replaces _CUT_BONUS for a cut that only A has, or only B
_LINK_BONUS = 2.0
# Per second by which an endpoint leaves the video, or passes the other endpoint of its passage.
_OUT_OF_RANGE_COST = 100
_MISMATCH_GAIN_LOSS = 1.5  # the accumulated loss that marks clearly different footage
_SHIFT_COST = 0.02  # per second; it only breaks ties
_MAX_OVERLAP_SECONDS = 2.0  # two passages may overlap this much in A until their endpoints are refined


@dataclass(eq=False)
class _Endpoint:
    """The start or end of a passage or of a video. `scores` holds its fit at each of `_SHIFT_SECONDS`."""

    times: AnyFloats  # in A and in B
    shift_rates: AnyFloats  # how far each of `times` moves per second of shift
    scores: AnyFloats
    total_shift: float = 0  # in seconds, since `scores` was computed
    linked_endpoints: list[_Endpoint] = field(default_factory=list)  # they shift together; includes itself
    junctions: list[_Junction] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.linked_endpoints.append(self)

    def shift_by(self, seconds: float) -> None:
        """Shift this endpoint and all that are linked to it by `seconds` of B."""
        for endpoint in self.linked_endpoints:
            endpoint.times = endpoint.times + seconds * endpoint.shift_rates
            endpoint.total_shift = endpoint.total_shift + seconds

    def shift_to_best_score(self) -> None:
        scores = self.compute_joint_scores()
        if len(self.linked_endpoints) == 1:
            scores = np.where(_SMALL_SHIFT_MASK, scores, -np.inf)
        self.shift_by(_SHIFT_SECONDS[scores.argmax()])

    def compute_joint_scores(self, initial_shift: float = 0) -> AnyFloats:
        """Return the linked endpoints' total score after shifting by `initial_shift` plus each of `_SHIFT_SECONDS`."""
        endpoint_scores = (
            np.interp(
                _SHIFT_SECONDS + endpoint.total_shift + initial_shift,
                _SHIFT_SECONDS,
                endpoint.scores,
                left=_IMPOSSIBLE_SCORE,
                right=_IMPOSSIBLE_SCORE,
            )
            for endpoint in self.linked_endpoints
        )
        return np.asarray(sum(endpoint_scores))


class _Junction(NamedTuple):
    """An end, and the start that follows it in one version."""

    version_index: int
    earlier: _Endpoint
    later: _Endpoint

    @property
    def gap_seconds(self) -> float:
        """The time from `earlier` to `later`, in seconds of B. It is negative if they overlap."""
        return float(
            (self.later.times - self.earlier.times)[self.version_index] / self.later.shift_rates[self.version_index]
        )

    def compute_link_cost(self) -> float:
        """Return the gain that linking the two endpoints would lose.

        Overlapping endpoints must be linked, so their cost is the negative gap, which sorts the largest overlap first.
        """
        if self.later.linked_endpoints is self.earlier.linked_endpoints or self._has_link_conflict():
            return np.inf
        earlier_scores, later_scores = self.earlier.compute_joint_scores(), self.later.compute_joint_scores()
        cost = float(
            earlier_scores[_SMALL_SHIFT_MASK].max()
            + later_scores[_SMALL_SHIFT_MASK].max()
            - (earlier_scores + self.later.compute_joint_scores(-self.gap_seconds)).max()
        )
        return self.gap_seconds if self.gap_seconds < 0 and cost < -_IMPOSSIBLE_SCORE / 2 else cost

    def _has_link_conflict(self) -> bool:
        """Return whether closing this gap would make the same two groups of endpoints overlap at another junction."""
        return any(
            other.gap_seconds - self.gap_seconds * (1 if other.later is endpoint else -1) < -SNAP_SECONDS
            for endpoint in self.later.linked_endpoints
            for other in endpoint.junctions
            if self.earlier.linked_endpoints is other.earlier.linked_endpoints
            or self.earlier.linked_endpoints is other.later.linked_endpoints
        )

    def link_endpoints(self) -> None:
        self.later.shift_by(-self.gap_seconds)
        linked_endpoints = self.earlier.linked_endpoints + self.later.linked_endpoints
        for endpoint in linked_endpoints:
            endpoint.linked_endpoints = linked_endpoints
        self.earlier.shift_to_best_score()


def refine_endpoints(passages: list[Passage], pair: VersionPair) -> list[Correspondence]:
    """Return the refined time ranges of `passages`, in B's order. No two overlap in A or in B."""
    versions, splice_times = (pair.a, pair.b), _find_splices(passages, pair)
    endpoint_pairs = _resolve_reused_footage(
        [
            (_build_endpoint(passage, -1, pair, splice_times), _build_endpoint(passage, 1, pair, splice_times))
            for passage in passages
        ]
    )
    junctions = [
        junction
        for version_index, version in enumerate(versions)
        for junction in _iter_junctions(endpoint_pairs, version_index, version)
    ]
    for junction in junctions:
        junction.earlier.junctions.append(junction)
        junction.later.junctions.append(junction)
    for start, end in endpoint_pairs:
        start.shift_to_best_score()
        end.shift_to_best_score()
    for _ in range(2):  # one link may bring other endpoints together
        for junction in sorted(
            junctions, key=lambda junction: (junction.version_index == _A, junction.compute_link_cost())
        ):
            if junction.compute_link_cost() <= _LINK_BONUS:
                junction.link_endpoints()
    for junction in junctions:
        times, version_index = (junction.earlier.times, junction.later.times), junction.version_index
        if times[1][version_index] - times[0][version_index] < MIN_CHANGE_SECONDS:
            times[0][version_index] = times[1][version_index] = (times[0][version_index] + times[1][version_index]) / 2
    correspondences = []
    for start, end in endpoint_pairs:
        a_range, b_range = (
            (version.snap_time(start.times[index]), version.snap_time(end.times[index]))
            for index, version in enumerate(versions)
        )
        if a_range[0] < a_range[1] and b_range[0] < b_range[1]:
            correspondences.append(Correspondence(a_range, b_range, pair.speed, *pair.orientation))
    return correspondences


def _build_endpoint(passage: Passage, sign: int, pair: VersionPair, splice_times: list[AnyFloats]) -> _Endpoint:
    """Return the start of `passage` if `sign` is -1, or its end if `sign` is 1, scored at every shift."""
    b_position = int(passage.b_samples[0] if sign < 0 else passage.b_samples[-1] + 1)
    radius_samples = int(_SHIFT_SECONDS[-1] * SAMPLE_RATE)
    offset = _estimate_endpoint_offset(b_position, passage, pair)
    b_samples = np.arange(b_position - radius_samples, b_position + radius_samples).clip(0, len(pair.b.sketches) - 1)
    gains = compute_offset_gains(pair, b_samples, np.array(offset))
    # Samples that match again beyond a clear mismatch belong to another passage.
    outward_gains = gains[::sign][radius_samples:]
    is_past_mismatch = np.cumsum(outward_gains.clip(max=0)) < -_MISMATCH_GAIN_LOSS
    outward_gains[is_past_mismatch] = outward_gains[is_past_mismatch].clip(max=0)
    cumulative_gains = compute_prefix_sums(gains)
    sample_shifts = np.arange(-radius_samples, radius_samples + 1)
    gains_by_shift = np.interp(_SHIFT_SECONDS * SAMPLE_RATE, sample_shifts, cumulative_gains)
    scores = sign * gains_by_shift - _SHIFT_COST * np.abs(_SHIFT_SECONDS)
    times, shift_rates = pair.compute_times(b_position, offset), np.array([pair.speed, 1])
    excess_seconds = -sign * _SHIFT_SECONDS - len(passage.b_samples) / SAMPLE_RATE
    for version_index, version in enumerate((pair.a, pair.b)):
        shifted_times = times[version_index] + shift_rates[version_index] * _SHIFT_SECONDS
        nearest_cuts = version.find_nearest_cut(shifted_times)
        bonus = np.where(np.isin(nearest_cuts, splice_times[version_index]), _SPLICE_BONUS[version_index], _CUT_BONUS)
        scores += bonus * (1 - np.abs(nearest_cuts - shifted_times) / SNAP_SECONDS).clip(0)
        excess_seconds = np.max([excess_seconds, version.start - shifted_times, shifted_times - version.end], axis=0)
    return _Endpoint(times, shift_rates, scores - _OUT_OF_RANGE_COST * (excess_seconds - SNAP_SECONDS).clip(0))


def _find_splices(passages: list[Passage], pair: VersionPair) -> list[AnyFloats]:
    """Return, for A and for B, the cuts that the other version lacks at every passage's offset: probable edits."""
    a, b = pair.a, pair.b
    common_cuts: list[list[float]] = [[], []]
    for passage in passages:
        start, end = passage.compute_time_ranges(pair)[_B]
        b_cuts = b.cut_times[(b.cut_times > start - _MAX_OVERLAP_SECONDS) & (b.cut_times < end + _MAX_OVERLAP_SECONDS)]
        predicted_times = _map_b_times_to_a(b_cuts, passage, pair)
        a_cuts = a.find_nearest_cut(predicted_times)
        is_same_cut = np.abs(a_cuts - predicted_times) < CUT_TOLERANCE_SECONDS
        common_cuts[_A] += a_cuts[is_same_cut].tolist()
        common_cuts[_B] += b_cuts[is_same_cut].tolist()
    return [
        np.setdiff1d(version.cut_times, version_common_cuts)
        for version, version_common_cuts in zip((a, b), common_cuts, strict=True)
    ]


def _map_b_times_to_a(b_seconds: AnyFloats, passage: Passage, pair: VersionPair) -> AnyFloats:
    """Return the times in A to which `passage` maps `b_seconds`."""
    b_positions = pair.b.to_sample_positions(b_seconds)
    return np.asarray(pair.compute_times(b_positions, np.interp(b_positions, passage.b_samples, passage.offsets))[_A])


def _estimate_endpoint_offset(b_position: int, passage: Passage, pair: VersionPair) -> float:
    """Return the offset of `passage` at `b_position`, from the nearest cuts that both versions have, if any.

    Cuts give the offset more precisely than sketches do.
    """
    a, b = pair.a, pair.b
    start, end = passage.compute_time_ranges(pair)[_B]
    b_cuts = b.cut_times[(b.cut_times > start + 1 / SAMPLE_RATE) & (b.cut_times < end - 1 / SAMPLE_RATE)]
    predicted_times = _map_b_times_to_a(b_cuts, passage, pair)
    a_cuts = a.find_nearest_cut(predicted_times)
    cut_offsets = a.to_sample_positions(a_cuts) - pair.speed * b.to_sample_positions(b_cuts)
    sample_offset = float(np.interp(b_position, passage.b_samples, passage.offsets))
    (matching_indices,) = np.nonzero(
        np.maximum(np.abs(a_cuts - predicted_times), np.abs(cut_offsets - sample_offset) / SAMPLE_RATE)
        < CUT_TOLERANCE_SECONDS
    )
    nearest_indices = matching_indices[
        np.argsort(np.abs(b.to_sample_positions(b_cuts[matching_indices]) - b_position))[:OFFSET_CUT_COUNT]
    ]
    return float(np.median(cut_offsets[nearest_indices])) if len(nearest_indices) else sample_offset


def _resolve_reused_footage(endpoint_pairs: list[tuple[_Endpoint, _Endpoint]]) -> list[tuple[_Endpoint, _Endpoint]]:
    """Assign footage of A that B uses twice to the longer passage. The other use is then reported as added."""
    retained_pairs: list[tuple[_Endpoint, _Endpoint]] = []
    assigned_ranges: list[TimeRange] = []
    for start, end in sorted(endpoint_pairs, key=lambda endpoints: endpoints[0].times[_B] - endpoints[1].times[_B]):
        if free_ranges := find_gaps(assigned_ranges, start.times[_A], end.times[_A]):
            free_start, free_end = max(free_ranges, key=lambda gap: gap[1] - gap[0])
            start.shift_by(max(0, free_start - start.times[_A] - _MAX_OVERLAP_SECONDS) / start.shift_rates[_A])
            end.shift_by(min(0, free_end - end.times[_A] + _MAX_OVERLAP_SECONDS) / end.shift_rates[_A])
            retained_pairs.append((start, end))
            assigned_ranges.append((free_start, free_end))
    return sorted(retained_pairs, key=lambda endpoints: endpoints[0].times[_B])


def _iter_junctions(
    endpoint_pairs: list[tuple[_Endpoint, _Endpoint]], version_index: int, version: PreparedVersion
) -> Iterator[_Junction]:
    """Return the junctions in one version, from the start of its video to its end."""
    fixed_scores = np.where(np.abs(_SHIFT_SECONDS) < 0.02, 0, _IMPOSSIBLE_SCORE)
    shift_rates = endpoint_pairs[0][0].shift_rates if endpoint_pairs else np.ones(2)
    video_start, video_end = (
        _Endpoint(np.full(2, seconds), shift_rates, fixed_scores) for seconds in (version.start, version.end)
    )
    sorted_pairs = sorted(
        endpoint_pairs, key=lambda endpoints: endpoints[0].times[version_index] + endpoints[1].times[version_index]
    )
    ordered_endpoints = [video_start, *(endpoint for endpoints in sorted_pairs for endpoint in endpoints), video_end]
    return (
        _Junction(version_index, earlier, later)
        for earlier, later in zip(ordered_endpoints[::2], ordered_endpoints[1::2], strict=True)
    )
