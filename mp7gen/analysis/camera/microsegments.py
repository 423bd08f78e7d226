"""Llach and Salembier's micro-segments (section 3): runs of equal motion, merged while the shot stays homogeneous."""

import heapq
import itertools

import numpy as np

from mp7gen.analysis.camera.camera_motion import MOTIONS, MOTIONS_BY_AXIS
from mp7gen.common.arrays import Array, compute_prefix_sums
from mp7gen.model import CameraMove

# Motions on two axes never start in exactly the same frame, so runs shorter than any camera move are always merged.
MIN_SEGMENT_SECONDS = 0.4
# Homogeneity is a mean over the shot, so a very long shot could absorb whole camera moves. With this cap and the
# default threshold, a merge mislabels at most half a second.
MAX_AVERAGING_SECONDS = 10.0


def compute_inhomogeneity(motion_seconds: Array, duration: float) -> float:
    """Return equation 2 weighted by `duration`, given the seconds that each motion lasts within a segment."""
    return float(np.minimum(motion_seconds, duration - motion_seconds).sum())


def partition_shot(motion_flags: Array, durations: Array, threshold: float) -> list[tuple[int, int]]:
    """Return the (first, end) frames of a shot's micro-segments, given `motion_flags` of shape (frames, motions)."""
    edge_seconds = compute_prefix_sums(durations)
    cumulative_motion_seconds = compute_prefix_sums(motion_flags * durations[:, None])
    edges = [0, *(np.flatnonzero((motion_flags[1:] != motion_flags[:-1]).any(axis=1)) + 1).tolist(), len(motion_flags)]
    next_edge, previous_edge = dict(itertools.pairwise(edges)), dict(zip(edges[1:], edges, strict=False))

    def compute_cost(first: int, end: int) -> float:
        motion_seconds = cumulative_motion_seconds[end] - cumulative_motion_seconds[first]
        return compute_inhomogeneity(motion_seconds, edge_seconds[end] - edge_seconds[first])

    def build_merge_entry(edge: int) -> tuple[bool, float, int, int, int]:
        """Return the heap entry for merging the segments on both sides of `edge`. Mandatory merges sort first."""
        first, end = previous_edge[edge], next_edge[edge]
        shorter_seconds = min(edge_seconds[edge] - edge_seconds[first], edge_seconds[end] - edge_seconds[edge])
        is_too_short = shorter_seconds < MIN_SEGMENT_SECONDS
        cost = compute_cost(first, end)
        distance = cost if is_too_short else cost / (edge_seconds[end] - edge_seconds[first])
        return not is_too_short, distance, first, edge, end

    merge_heap = sorted(build_merge_entry(edge) for edge in edges[1:-1])
    cost_budget = threshold * min(edge_seconds[-1], MAX_AVERAGING_SECONDS) if threshold < 1 else np.inf
    while merge_heap:
        is_optional, _, first, edge, end = heapq.heappop(merge_heap)
        if previous_edge.get(edge) != first or next_edge.get(edge) != end:
            continue
        if is_optional:
            cost_budget = cost_budget - compute_cost(first, end) + compute_cost(first, edge) + compute_cost(edge, end)
            if cost_budget < 0:
                break
        del previous_edge[edge], next_edge[edge]
        next_edge[first], previous_edge[end] = end, first
        for neighbour in (first, end):
            if 0 < neighbour < len(motion_flags):
                heapq.heappush(merge_heap, build_merge_entry(neighbour))
    return sorted(next_edge.items())


def compute_camera_moves(motion_flags: Array, speeds: Array, durations: Array) -> tuple[CameraMove, ...]:
    """Return the motion histogram (equation 1) of one micro-segment, with the mean speed of each motion."""
    motion_seconds = durations @ motion_flags
    camera_moves = []
    for column in np.flatnonzero(motion_seconds):
        motion = MOTIONS[column]
        axis = next((axis for axis, pair in enumerate(MOTIONS_BY_AXIS) if motion in pair), None)
        distance = 0.0 if axis is None else abs((durations * motion_flags[:, column]) @ speeds[:, axis])
        speed = distance / motion_seconds[column]
        if presence := int(127 * motion_seconds[column] / durations.sum() + 1e-6):
            camera_moves.append(CameraMove(motion, presence, int(2047 * min(speed, 1))))
    return tuple(camera_moves)
