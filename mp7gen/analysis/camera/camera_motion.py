"""Classify the camera motion of each frame as pan, tilt, zoom, roll or fixed, from the grid's motion vectors."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from mp7gen.analysis.features import motion_estimation
from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.common.arrays import Array, Floats, compute_prefix_sums, find_true_runs
from mp7gen.model import Motion

MOTIONS = tuple(Motion)
# For each axis: the motion when its speed is negative, and when it is positive.
MOTIONS_BY_AXIS = (
    (Motion.PAN_LEFT, Motion.PAN_RIGHT),
    (Motion.TILT_UP, Motion.TILT_DOWN),
    (Motion.ZOOM_OUT, Motion.ZOOM_IN),
    (Motion.ROLL_ANTICLOCKWISE, Motion.ROLL_CLOCKWISE),
)
# The minimum speed per second and the minimum total distance on each axis, in frame widths (pan, tilt), log scale
# (zoom) and radians (roll). Chosen on generated camera moves and the real single shots.
MIN_SPEEDS = np.array([0.015, 0.015, 0.022, 0.022])
MIN_DISTANCES = np.array([0.027, 0.027, 0.04, 0.045])
# A move this many times slower still counts if it covers this many times the distance.
SLOW_MOVE_SPEED_DIVISOR, SLOW_MOVE_DISTANCE_FACTOR = 3, 1.5
SMOOTHING_SECONDS = 0.14  # Removes hand shake, which is at 2 Hz or more.
EDGE_SPEED_FRACTION = 0.35  # A move starts and stops at this fraction of its speed.
MIN_MOVE_SECONDS, MIN_WHIP_DISTANCE = 0.5, 0.12  # A shorter move is shake, unless it covers this distance.
SHORT_SHOT_SECONDS = 1.0  # In a shorter shot, the minimum duration and distance of a move are scaled down.
CROSSTALK_RATIO = 0.18  # Motion on an axis below this fraction of the fastest axis is operator unsteadiness.
ZOOM_ROLL_RADIUS = 0.4  # Frame widths from the centre at which a zoom or a roll is compared with a pan.
MIN_CAMERA_INLIER_FRACTION = 0.25  # With fewer inliers, the fitted motion is more likely that of a subject.
# A zoom or a roll must exceed this weighted sum of the strain and the panning speed. In the real clips, that removes
# most false detections from parallax, and it loses none of the generated or labelled real moves.
PARALLAX_STRAIN_WEIGHT, PARALLAX_PAN_WEIGHT = 1.0, 0.1
# A move continues through an untracked gap of up to this duration, as when a subject passes close to the lens. Set by
# judgement.
MAX_UNTRACKED_GAP_SECONDS = 2.0
POOLED_FRAMES = 4  # Even, so that animation on twos is pooled without bias.
MAX_POOLED_INTERVAL_SECONDS = 0.1  # At lower frame rates, one interval is as long as a pool.


def estimate_velocities(parts: list[FrameFeatures]) -> Iterator[Floats]:
    """Yield an array of shape (frames, 7) for each of `parts`.

    The columns are the pan, tilt, zoom and roll speeds, two strain components, and the inlier fraction.
    """
    # Parts with the same black bars are fitted in one call, to amortise the interpreter overhead.
    for _, matching_parts in groupby(parts, lambda features: _get_point_positions(features).tobytes()):
        group = list(matching_parts)
        strides, *pooled = zip(*map(_pool_flow, group), strict=True)
        flow, is_tracked, intervals = map(np.concatenate, pooled)
        positions = _get_point_positions(group[0])
        global_motion = motion_estimation.fit_global_motion(flow, is_tracked, positions)
        translation, scale_rotation = global_motion.translation / intervals, global_motion.scale_rotation / intervals
        strain = motion_estimation.estimate_strain(flow, global_motion, positions) / intervals
        columns: list[Array] = [
            -translation.real,
            -translation.imag,
            scale_rotation.real,
            -scale_rotation.imag,
            strain.real,
            strain.imag,
        ]
        rows = np.stack([*columns, global_motion.inlier_fraction], axis=1, dtype=np.float32)
        for features, stride in zip(group, strides, strict=True):
            part_rows, rows = np.split(rows, [-(-len(features) // stride)])
            yield part_rows.repeat(stride, axis=0)[: len(features)]


def _get_point_positions(features: FrameFeatures) -> motion_estimation.Complexes:
    positions: motion_estimation.Complexes = features.point_positions[len(features) // 2]
    return positions


def _pool_flow(features: FrameFeatures) -> tuple[int, motion_estimation.Complexes, Array, Array]:
    """Return the stride between pools in frames, and each pool's mean flow, `is_tracked` flags and mean interval.

    A pool is POOLED_FRAMES consecutive frames. The fit needs several, because slow camera motion differs from a static
    caption by only a fraction of a pixel per frame.
    """
    if _compute_median(features.intervals) >= MAX_POOLED_INTERVAL_SECONDS:
        return 1, features.flow, features.is_tracked, features.intervals
    stride = 2  # Adjacent frames share most of their pool.
    pools = np.arange(0, len(features), stride)[:, None] + np.arange(POOLED_FRAMES) + 1 - POOLED_FRAMES // 2
    flow = features.flow.take(pools, axis=0, mode="clip").mean(axis=1)
    intervals = features.intervals.take(pools, axis=0, mode="clip").mean(axis=1)
    return stride, flow, features.is_tracked[::stride], intervals


def _compute_median(durations: Array) -> float:
    return float(np.sort(durations)[len(durations) // 2])


def _smooth_columns(values: Array, sigma: float) -> Array:
    radius = int(3 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.stack([np.convolve(column, kernel)[radius:-radius] for column in values.T], axis=1)


def smooth_velocities(frame_velocities: Floats, durations: Array) -> tuple[Array, Array]:
    """Return the speeds and strains with shake smoothed out, shape (frames, 6), and whether each frame was tracked.

    The speeds of untracked frames are interpolated.
    """
    sigma = max(SMOOTHING_SECONDS / _compute_median(durations), 0.5)
    is_tracked = frame_velocities[:, -1] >= MIN_CAMERA_INLIER_FRACTION
    weights = durations * is_tracked
    sums = _smooth_columns(np.column_stack([frame_velocities[:, :-1] * weights[:, None], weights, durations]), sigma)
    distances, tracked_seconds, total_seconds = sums[:, :-2], sums[:, -2], sums[:, -1]
    speeds = distances / np.maximum(tracked_seconds, 1e-9)[:, None]
    is_mostly_tracked = tracked_seconds > total_seconds / 2
    for first, end in find_true_runs(~is_mostly_tracked):
        if first > 0 and end < len(speeds):
            speeds[first - 1 : end + 1] = np.linspace(speeds[first - 1], speeds[end], end - first + 2)
    return speeds, is_mostly_tracked


def _filter_moves(flags: Array, speed: Array, durations: Array, min_distance: float, parallax_speed: Array) -> Array:
    """Return `flags` with short pauses in a move filled in, and moves that are too short or too small removed.

    The integral of `parallax_speed`, the apparent speed that parallax may cause, is subtracted from a move's distance.
    """
    if not flags.any():
        return flags
    edge_seconds = compute_prefix_sums(durations)
    cumulative_distance = compute_prefix_sums(speed * durations)
    cumulative_parallax = compute_prefix_sums(parallax_speed * durations)
    flags = flags.copy()
    for first, end in find_true_runs(~flags):
        if (
            first > 0
            and end < len(flags)
            and edge_seconds[end] - edge_seconds[first] < MIN_MOVE_SECONDS
            and cumulative_distance[end] >= cumulative_distance[first]
        ):
            flags[first:end] = True
    short_shot_factor = min(1.0, edge_seconds[-1] / SHORT_SHOT_SECONDS)
    for first, end in find_true_runs(flags):
        parallax_distance = cumulative_parallax[end] - cumulative_parallax[first]
        distance = cumulative_distance[end] - cumulative_distance[first] - parallax_distance
        is_long_enough = edge_seconds[end] - edge_seconds[first] >= MIN_MOVE_SECONDS * short_shot_factor
        flags[first:end] = distance > (min_distance * short_shot_factor if is_long_enough else MIN_WHIP_DISTANCE)
    return flags


def _fill_untracked_gaps(flags: Array, is_tracked: Array, durations: Array) -> Array:
    """Return one move's `flags` with each gap filled that is untracked and shorter than its two neighbours together."""
    flags = flags.copy()
    edge_seconds, tracked_seconds = compute_prefix_sums(durations), compute_prefix_sums(durations * is_tracked)
    for (previous_first, first), (end, next_end) in pairwise(find_true_runs(flags)):
        gap_seconds = edge_seconds[end] - edge_seconds[first]
        move_seconds = edge_seconds[next_end] - edge_seconds[previous_first] - gap_seconds
        # The fit is also unreliable in the frames next to untracked ones, so a few of those may lack the move.
        is_untracked = tracked_seconds[end] - tracked_seconds[first] < min(MIN_MOVE_SECONDS, gap_seconds / 2)
        flags[first:end] = is_untracked and gap_seconds <= min(MAX_UNTRACKED_GAP_SECONDS, move_seconds)
    return flags


def classify_motions(frame_speeds: Array, is_tracked: Array, durations: Array) -> Array:
    """Return flags of shape (frames, len(MOTIONS)) for the motions that occur in each frame of a shot."""
    motion_flags = np.zeros((len(durations), len(MOTIONS)), bool)
    magnitudes = abs(frame_speeds[:, :4])
    parallax_speeds = np.zeros_like(magnitudes)
    strain, pan_speed = np.hypot(*frame_speeds[:, 4:].T), np.hypot(*magnitudes[:, :2].T)
    parallax_speeds[:, 2:] = (PARALLAX_STRAIN_WEIGHT * strain + PARALLAX_PAN_WEIGHT * pan_speed)[:, None]
    # Smoothing spreads a fast move into adjacent frames. Its true edge is where the speed falls well below its peak.
    radius = max(round(2 * SMOOTHING_SECONDS / _compute_median(durations)), 1)
    padded = np.concatenate([magnitudes[:1].repeat(radius, axis=0), magnitudes, magnitudes[-1:].repeat(radius, axis=0)])
    neighbour_max = np.maximum(padded[: -2 * radius], padded[2 * radius :])
    max_speed = (magnitudes * (1, 1, ZOOM_ROLL_RADIUS, ZOOM_ROLL_RADIUS)).max(axis=1, keepdims=True)
    slow_move_threshold = MIN_SPEEDS / SLOW_MOVE_SPEED_DIVISOR
    edge_threshold = EDGE_SPEED_FRACTION * neighbour_max
    crosstalk_threshold = CROSSTALK_RATIO * max_speed
    threshold = np.maximum(np.maximum(slow_move_threshold, edge_threshold), crosstalk_threshold)
    is_moving = (magnitudes > threshold) & is_tracked[:, None]
    for axis in np.flatnonzero(is_moving.any(axis=0)):
        for sign, motion_kind in zip((-1, 1), MOTIONS_BY_AXIS[axis], strict=True):
            speed = sign * frame_speeds[:, axis]
            # Shortcut: most wobbles are too small for a move even when they are summed.
            if np.maximum(speed, 0) @ durations > MIN_DISTANCES[axis] * min(1.0, durations.sum() / SHORT_SHOT_SECONDS):
                flags = is_moving[:, axis] & (speed > 0)
                is_normal_move = _filter_moves(
                    flags & (speed > MIN_SPEEDS[axis]), speed, durations, MIN_DISTANCES[axis], parallax_speeds[:, axis]
                )
                is_slow_move = _filter_moves(
                    flags & ~is_normal_move,
                    speed * ~is_normal_move,
                    durations,
                    SLOW_MOVE_DISTANCE_FACTOR * MIN_DISTANCES[axis],
                    parallax_speeds[:, axis],
                )
                motion_flags[:, MOTIONS.index(motion_kind)] = _fill_untracked_gaps(
                    is_normal_move | is_slow_move, is_tracked, durations
                )
    motion_flags[:, MOTIONS.index(Motion.FIXED)] = is_tracked & ~motion_flags.any(axis=1)
    return motion_flags
