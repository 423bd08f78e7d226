"""Fit a query window's time offset and speed in a source, from the gain of each frame against each stored sample.

A gain is a weighted similarity minus a neutral level: positive values support an alignment, and negative values
contradict it.
"""

from dataclasses import dataclass, replace

import numpy as np

from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.common.arrays import AnyFloats, Booleans
from mp7gen.fingerprint.binary_format import SAMPLE_RATE
from mp7gen.fingerprint.index_keys import BLANK_DENSITY

# Tuned on the queries of benchmarks/yardstick, seed 1.
NEUTRAL_SIMILARITY = 0.5  # a lower similarity counts against an alignment
_FULL_WEIGHT_DENSITY = 5 * BLANK_DENSITY  # a sketch with fewer non-zero cells has less weight
_BLANK_GAIN = 0.03  # for two blank sketches, so that an alignment continues through black
_MIN_RETIMED_SECONDS = 0.5  # the speed of a shorter run cannot be measured
_NEAR_MINIMUM_FRACTION = 0.15  # errors within this fraction of their range count as minimal
# A speed other than 1 must reduce the error by a fixed fraction, plus a term that is larger in a short run, plus a term
# that grows with its distance from 1.
_SPEED_PENALTY, _SPEED_PENALTY_SECONDS, _SPEED_PENALTY_SLOPE = 0.02, 0.25, 0.1

_FORWARD_SPEEDS = sorted(2 ** (np.arange(-18, 19) / 18), key=lambda speed: abs(np.log(speed)))
CANDIDATE_SPEEDS = np.r_[_FORWARD_SPEEDS, -1, -0.8, -1.25, -0.63, -1.6, -0.5, -2]
# 0, -1, 1, -2, 2, ...
SEARCH_STEPS = np.array(sorted(range(-8, 9), key=abs))


@dataclass(frozen=True, slots=True)
class LinearTimeMap:
    """A linear map from query time to source time.

    `query_seconds` maps to `source_seconds`, and the source advances `speed` times as fast: backwards if `speed` is
    negative.
    """

    query_seconds: float
    source_seconds: float
    speed: float = 1.0

    def __call__(self, seconds: float) -> float:
        return self.source_seconds + self.speed * (seconds - self.query_seconds)


def find_best_run(
    gains: AnyFloats, window: QueryWindow, pivot_frame: int, source_times: AnyFloats, speeds: AnyFloats
) -> tuple[float, float, Booleans]:
    """Return the source time, speed and frame mask of the contiguous run through `pivot_frame` with the most gain.

    `gains` has the shape (frames, samples + 2). `source_times` are the candidate source times of `pivot_frame`, in
    seconds. The first candidate wins a tie.
    """
    stride = 1 + 2 * (len(window) > 48)
    frame_indices = np.arange(pivot_frame % stride, len(window), stride)
    sample_positions = (
        source_times[:, None, None] + speeds[:, None] * (frame_indices - pivot_frame) / window.rate
    ) * SAMPLE_RATE + 1
    path_gains = gains.take(
        np.clip(sample_positions, 0, gains.shape[1] - 1).astype(int) + frame_indices * gains.shape[1]
    )
    forward_totals = path_gains[..., pivot_frame // stride :].cumsum(axis=-1)
    backward_totals = path_gains[..., pivot_frame // stride :: -1].cumsum(axis=-1)
    totals = forward_totals.max(axis=-1) + backward_totals.max(axis=-1)
    totals -= _compute_speed_penalty(speeds, len(window) / window.rate) * (0.1 * np.abs(totals).max())
    time_index, speed_index = np.argwhere(totals >= totals.max() - 1e-5)[0]
    first_frame = pivot_frame - stride * backward_totals[time_index, speed_index].argmax()
    last_frame = pivot_frame + stride * forward_totals[time_index, speed_index].argmax()
    frame_indices = np.arange(len(window))
    return (
        float(source_times[time_index]),
        float(speeds[speed_index]),
        (frame_indices >= first_frame - 1) & (frame_indices <= last_frame + 1),
    )


def refine_time_map(
    gains: AnyFloats, window: QueryWindow, run_mask: Booleans, time_map: LinearTimeMap
) -> LinearTimeMap:
    """Return the best map near `time_map` for the frames in `run_mask`, to a fraction of a sample."""
    start, end = window.times[run_mask][[0, -1]].tolist()
    middle = (start + end) / 2
    first_sample, last_sample = sorted(int(time_map(seconds) * SAMPLE_RATE) for seconds in (start - 0.5, end + 0.5))
    sample_indices = np.arange(max(first_sample, 0), min(last_sample + 1, gains.shape[1] - 2))
    if end - start < _MIN_RETIMED_SECONDS or not len(sample_indices):
        return replace(time_map, speed=1.0) if end - start < _MIN_RETIMED_SECONDS else time_map
    source_times = time_map(middle) + np.arange(-14, 15) / 64
    nearby_speeds = np.clip(abs(time_map.speed) * (1 + SEARCH_STEPS * min(0.03, 0.04 / (end - start))), 0.5, 2)
    speeds = np.r_[1.0, -1.0, -nearby_speeds] if time_map.speed < 0 else np.r_[1.0, nearby_speeds]
    query_times = middle + ((sample_indices + 0.5) / SAMPLE_RATE - source_times[:, None, None]) / speeds[:, None]
    weights = np.clip(np.minimum(query_times - start, end - query_times) * SAMPLE_RATE, 0, 1)
    frame_positions = np.clip((query_times - window.times[0]) * window.rate, 0, len(window) - 1.001)
    frame_indices = frame_positions.astype(int)
    earlier_gains, later_gains = gains[frame_indices, sample_indices + 1], gains[frame_indices + 1, sample_indices + 1]
    interpolated_gains = earlier_gains + (later_gains - earlier_gains) * (frame_positions - frame_indices)
    total_gains = (weights * interpolated_gains).sum(axis=-1)
    errors = (1 - NEUTRAL_SIMILARITY - total_gains / (weights.sum(axis=-1) + 1e-6)) * (
        1 + _compute_speed_penalty(speeds, end - start)
    )
    speed_index = int(np.argmax(errors.min(axis=0) <= errors.min() + 1e-5))
    # The centroid of the near-minimal errors is more precise than the minimum, which always falls on a frame.
    errors_at_speed = errors[:, speed_index]
    time_weights = np.maximum(
        errors_at_speed.min() + _NEAR_MINIMUM_FRACTION * np.ptp(errors_at_speed) + 1e-4 - errors_at_speed, 0
    )
    return LinearTimeMap(middle, float(np.average(source_times, weights=time_weights)), float(speeds[speed_index]))


def _compute_speed_penalty(speeds: AnyFloats, duration_seconds: float) -> AnyFloats:
    """Return the fraction by which each of `speeds` must reduce the error. Most copies keep speed and direction."""
    change_counts = (np.abs(speeds) != 1) * 1 + (speeds < 0)
    penalty_per_change = _SPEED_PENALTY + _SPEED_PENALTY_SECONDS / max(duration_seconds, _MIN_RETIMED_SECONDS)
    return np.asarray(penalty_per_change * change_counts + _SPEED_PENALTY_SLOPE * np.abs(np.log(np.abs(speeds))))


def compute_density_weight(density: AnyFloats) -> AnyFloats:
    """Return the weight, from 0 to 1, of sketches in which the fraction `density` of the cells is non-zero."""
    return np.asarray(np.minimum(density / _FULL_WEIGHT_DENSITY, 1) ** 2)


def compute_gains(
    similarity: AnyFloats, query_density: AnyFloats, source_density: AnyFloats, visible_fraction: AnyFloats | float = 1
) -> AnyFloats:
    """Return how strongly each pair of sketches supports an alignment, or contradicts it if negative.

    Nearly blank pairs have little weight. `visible_fraction` is the fraction of the cells that the query shows.
    """
    weight = compute_density_weight(np.maximum(query_density, source_density) / (visible_fraction + 1e-6))
    return np.asarray(weight * (similarity - NEUTRAL_SIMILARITY) + (1 - weight) * _BLANK_GAIN)
