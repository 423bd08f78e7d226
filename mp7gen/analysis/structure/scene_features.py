"""Measure the visual and audio evidence for a scene boundary at the start of each shot.

Each feature but `measure_source_change` is relative to the surrounding shots, so that it has the same scale in colour
and in greyscale footage, and at any audio level. It is 0 where there is no evidence either way.
"""

from collections.abc import Callable

import numpy as np

from mp7gen.common.arrays import Array, compute_prefix_sums

CROSSING_RADIUS = 4  # Shots on either side of a boundary that are compared with each other.
# Shots on either side over which a feature is centred. A local mean finds the peak among neighbouring cuts, and a wide
# one lets a long scene have no peak.
LOCAL_RADIUS, WIDE_RADIUS = 5, 32
LEVEL_RADIUS, MAX_LEVEL_DROP_DB = 8, 20
MIN_AUDIO_CHANGE = 0.2  # The negligible spectral change, in standard deviations.
# The setup distances over which shots become unrelated. Nine in ten cuts within the scenes of three films are below
# 1.5, and most cuts between the clips of compilations are above 1.65.
UNRELATED_DISTANCE_RANGE = 1.45, 1.65
GREYSCALE_DISTANCE_OFFSET = 0.3  # What chroma adds to the setup distance of unrelated clips, measured on compilations.
COMPILATION_UNRELATED_FRACTION = 0.25  # Of the nearby cuts. Films have under 0.1, and reels of short clips over 0.3.
PRIOR_RELATED_CUT_COUNT = 8  # Assumed in addition to the nearby cuts, so that a few cuts do not make a compilation.

PairDistanceFunction = Callable[[Array, Array], Array]  # Takes two equally long arrays of shot positions.


def compute_moving_mean(values: Array, radius: int) -> Array:
    """Return the mean of the `values` within `radius` of each. NaN is ignored, and a window without values gives 0."""
    is_known, indices = ~np.isnan(values), np.arange(len(values))
    totals, counts = compute_prefix_sums(np.where(is_known, values, 0)), compute_prefix_sums(is_known)
    first, end = np.maximum(indices - radius, 0), np.minimum(indices + radius + 1, len(values))
    window_totals: Array = totals.take(end) - totals.take(first)
    window_counts: Array = counts.take(end) - counts.take(first)
    means: Array = window_totals / window_counts.clip(1)
    return means


def subtract_moving_mean(values: Array, radius: int) -> Array:
    """Return `values` minus their moving mean, with 0 in place of NaN."""
    differences: Array = values - compute_moving_mean(values, radius)
    return np.nan_to_num(differences)


def compute_crossing_distances(shot_count: int, compute_distances: PairDistanceFunction) -> Array:
    """Return the distances between the shots before and after each shot's start.

    Element (a, b, i) is the distance between shots i - 1 - a and i + b. It is infinite if either does not exist.
    """
    positions = np.arange(shot_count)
    crossing = np.full((CROSSING_RADIUS, CROSSING_RADIUS, shot_count), np.inf)
    for lag in range(1, min(2 * CROSSING_RADIUS, shot_count)):
        distances = compute_distances(positions[:-lag], positions[lag:])
        for before in range(max(lag - CROSSING_RADIUS, 0), min(lag, CROSSING_RADIUS)):
            crossing[before, lag - 1 - before, before + 1 : before + 1 + len(distances)] = distances
    return crossing


def compute_row_crossing_distances(rows: Array) -> Array:
    """Return `compute_crossing_distances` for the Euclidean distance between `rows`, of which each shot has one."""
    return compute_crossing_distances(len(rows), lambda a, b: np.linalg.norm(rows[a] - rows[b], axis=1))


def measure_discontinuity(crossing_distances: Array, distance_floor: float) -> Array:
    """Return the log distance of the most similar pair of shots across each boundary, relative to the video's."""
    nearest = crossing_distances.min(axis=(0, 1))
    return subtract_moving_mean(np.where(np.isfinite(nearest), np.log(nearest + distance_floor), np.nan), WIDE_RADIUS)


def measure_source_change(setup_distances: Array, *, is_greyscale: bool) -> Array:
    """Return how unrelated the shots across each boundary are, from 0 to 1, reduced where unrelated cuts are rare.

    In a compilation, many cuts join unrelated footage, so none is an outlier for the relative features. In a film, such
    cuts are rare and the relative features already detect them.
    """
    nearest = setup_distances.min(axis=(0, 1)) + GREYSCALE_DISTANCE_OFFSET * is_greyscale
    unrelatedness = np.where(np.isfinite(nearest), np.interp(nearest, UNRELATED_DISTANCE_RANGE, (0, 1)), 0)
    window_size = min(len(nearest), 2 * WIDE_RADIUS + 1)
    other_unrelated_counts = window_size * compute_moving_mean(unrelatedness, WIDE_RADIUS) - unrelatedness
    unrelated_fractions = other_unrelated_counts / (window_size + PRIOR_RELATED_CUT_COUNT)
    source_change: Array = unrelatedness * np.minimum(unrelated_fractions / COMPILATION_UNRELATED_FRACTION, 1)
    return source_change


def measure_dissimilarity(crossing_distances: Array, distance_floor: float) -> Array:
    """Return the log mean distance from each nearby shot to its best match across the boundary, relative to nearby."""
    mean_distances = np.zeros(crossing_distances.shape[-1])
    for axis in (0, 1):
        nearest = crossing_distances.min(axis=axis)
        exists = np.isfinite(nearest)
        mean_distances += nearest.sum(axis=0, where=exists) / np.maximum(exists.sum(axis=0), 1) / 2
    mean_distances[0] = np.nan
    return subtract_moving_mean(np.log(mean_distances + distance_floor), LOCAL_RADIUS)


def discount_repeated_events(events: Array) -> Array:
    """Return each shot's value in `events`, reduced where nearby shots have events too, as in a montage."""
    window = np.ones(2 * CROSSING_RADIUS + 1)
    nearby_events = np.convolve(events, window)[CROSSING_RADIUS:-CROSSING_RADIUS] - events
    discounted: Array = events / (1 + nearby_events) ** 2
    return discounted


def measure_audio_break(levels_db: Array, spectral_changes: Array) -> Array:
    """Return the mean of how quiet the audio is at each cut, in tens of dB, and of how much it changes there."""
    level_drops_db = -subtract_moving_mean(levels_db, LEVEL_RADIUS).clip(-MAX_LEVEL_DROP_DB, MAX_LEVEL_DROP_DB)
    relative_changes = subtract_moving_mean(np.log(spectral_changes + MIN_AUDIO_CHANGE), WIDE_RADIUS)
    audio_break: Array = (level_drops_db / 10 + 2 * relative_changes) / 2
    return audio_break
