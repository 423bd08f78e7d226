"""Llach and Salembier's segmentation of the mDFD curve (section 2.2), by one-dimensional morphology.

The mDFD is the mean displaced frame difference: the change from the previous frame after motion compensation.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.arrays import Array, find_true_runs

# Each pair of parameters is (closing length in frames, contrast). The paper's (10, 10) would lose short shots and
# dissolves.
CANDIDATE_PARAMETERS = 2, 2.5  # In grey levels: below the faintest real jump cut, and above a cut in an inset.
# For the watershed method alone, on log(mDFD + MDFD_NOISE_FLOOR): the best F1 on the real films and edited clips. No
# single closing suits both cuts and dissolves, so the method runs twice.
NARROW_PEAK_PARAMETERS, WIDE_PEAK_PARAMETERS, MDFD_NOISE_FLOOR = (1, 0.65), (5, 0.9), 8.0
WIDE_PEAK_CONFIDENCE_FACTOR = 0.5  # About half of the wide peaks in that footage are only motion.
# Of the contrast. The positive filter leaves only deep valleys, so any small fraction works.
MARKER_DEPTH_FRACTION = 0.1
MAX_CUT_PEAK_WIDTH = 3  # In frames, at half the peak's height. Blended fields and a jolt after a cut widen the peak.


def apply_closing(curve: Array, length: int) -> Array:
    """Fill the valleys of `curve` that are narrower than `length`."""
    dilated = sliding_window_view(np.pad(curve, length - 1, mode="edge"), length).max(axis=1)
    closed: Array = sliding_window_view(dilated, length).min(axis=1)
    return closed


def apply_opening(curve: Array, length: int) -> Array:
    """Remove the peaks of `curve` that are narrower than `length`."""
    return -apply_closing(-curve, length)


def _compute_reconstruction(seed: Array, mask: Array) -> Array:
    """Return the morphological reconstruction of `seed` under `mask`. In one dimension, one pass each way suffices."""
    values, limits = seed.tolist(), mask.tolist()
    for indices in (range(len(values)), range(len(values) - 1, -1, -1)):
        level = -np.inf
        for index in indices:
            if level > limits[index]:
                level = limits[index]
            if level > values[index]:
                values[index] = level
            else:
                level = values[index]
    return np.array(values, mask.dtype)


def apply_positive_contrast_filter(curve: Array, contrast: float) -> Array:
    """Remove the peaks that rise less than `contrast` above their surroundings, and lower the others by `contrast`."""
    return _compute_reconstruction(curve - contrast, curve)


def find_markers(curve: Array, contrast: float) -> list[tuple[int, int]]:
    """Apply the negative contrast filter: return the (first, end) of each valley floor at least `contrast` deep."""
    flooded = -_compute_reconstruction(-curve - contrast, -curve)
    plateau_starts = np.flatnonzero(np.diff(flooded, prepend=np.nan))
    levels = np.r_[np.inf, flooded[plateau_starts], np.inf]
    is_minimum = (levels[1:-1] < levels[:-2]) & (levels[1:-1] < levels[2:])
    return find_true_runs(np.repeat(is_minimum, np.diff(plateau_starts, append=len(curve))))


def find_watershed_points(curve: Array, markers: list[tuple[int, int]]) -> list[int]:
    """Return the index of the maximum of `curve` between each pair of adjacent `markers`."""
    return [end + int(np.argmax(curve[end:first])) for (_, end), (first, _) in itertools.pairwise(markers)]


def _segment_curve(curve: Array, closing_length: int, contrast: float) -> tuple[list[int], list[tuple[int, int]]]:
    """Apply the paper's four steps, and return the frames where regions meet and the marker of each region."""
    filtered = apply_positive_contrast_filter(apply_closing(curve.astype(np.float64), closing_length), contrast)
    markers = find_markers(filtered, contrast * MARKER_DEPTH_FRACTION)
    return find_watershed_points(curve, markers), markers


def find_candidates(mdfd: Array) -> list[int]:
    """Return the frames that may start a shot, with high recall and low precision."""
    return _segment_curve(mdfd, *CANDIDATE_PARAMETERS)[0]


def _to_log_scale(mdfd: Array) -> Array:
    """Return log(`mdfd` + MDFD_NOISE_FLOOR), on which one contrast suits any brightness and amount of motion."""
    curve: Array = np.log(mdfd + MDFD_NOISE_FLOOR)
    return curve


def _compute_confidence(log_height: float) -> float:
    """Return the fraction of a peak that rises above its surroundings, given its height on the logarithmic scale."""
    return float(1 - np.exp(-log_height))


def find_narrow_peaks(mdfd: Array) -> Iterator[tuple[int, float]]:
    """Yield (frame, confidence) for each peak of `mdfd` that is one frame wide, and so is a cut."""
    closed = apply_closing(_to_log_scale(mdfd), 2)
    spikes = closed - apply_opening(closed, 2)
    return ((peak, _compute_confidence(spikes[peak])) for peak in _segment_curve(spikes, *NARROW_PEAK_PARAMETERS)[0])


def find_wide_peaks(mdfd: Array) -> Iterator[tuple[int, int, float]]:
    """Yield (first frame, end frame, confidence) for each wider peak of `mdfd`. The frames are equal for a cut."""
    curve = _to_log_scale(mdfd)
    opened = apply_opening(curve, 2)
    peaks, markers = _segment_curve(opened, *WIDE_PEAK_PARAMETERS)
    for peak, (previous_marker, next_marker) in zip(peaks, itertools.pairwise(markers), strict=True):
        floor_level = max(np.median(opened[slice(*marker)]) for marker in (previous_marker, next_marker))
        height = max(opened[peak] - floor_level, 0)
        offset = previous_marker[1]
        half_height_runs = find_true_runs(opened[offset : next_marker[0]] >= opened[peak] - height / 2)
        first, end = next((offset + start, offset + stop) for start, stop in half_height_runs if offset + stop > peak)
        confidence = WIDE_PEAK_CONFIDENCE_FACTOR * _compute_confidence(height)
        if end - first > MAX_CUT_PEAK_WIDTH:
            yield first, end - 1, confidence
        else:
            cut_frame = first + int(np.argmax(curve[first:end]))
            yield cut_frame, cut_frame, confidence
