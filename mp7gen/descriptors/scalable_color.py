"""Compute ScalableColor, the Haar transform of an HSV histogram, and GoFGoPColor, the same for a group of frames."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import compute_row_histograms, stack_padded_rows
from mp7gen.common.frames import Bytes, split_channels
from mp7gen.descriptors.iso_tables import HAAR_BITS, HAAR_OFFSETS, HAAR_ORDER, LEVEL_THRESHOLDS
from mp7gen.model import ScalableColor

# The first 64 coefficients cover all 16 hues. The other 192 are mostly 0 or 1.
COEFFICIENT_COUNT = 64

_LEVEL_LOOKUP = np.searchsorted(LEVEL_THRESHOLDS, np.arange(2048), side="right").astype(np.float32)
_COEFFICIENT_LIMITS = 2 ** (HAAR_BITS - 1) - 1
# For each pass of the transform: the distance between the two bins of a pair, and the first bin of each pair.
_HAAR_PASSES = [
    (step, np.array([16 * row + hue for row in rows for hue in range(0, 16, hue_stride)]))
    for step, hue_stride, rows in (
        (1, 2, range(16)),
        (16, 2, range(0, 16, 2)),
        (64, 2, (0, 2, 8, 10)),
        (2, 4, (0, 2, 8, 10)),
        (32, 4, (0, 8)),
        (128, 4, (0,)),
        (4, 8, (0,)),
        (8, 16, (0,)),
    )
]


def compute_hsv_histograms(rgb: Bytes) -> NDArray[np.int64]:
    """Return 11-bit histograms of 4 values by 4 saturations by 16 hues for the images in `rgb`, shape (images, 256)."""
    red, green, blue = (plane.astype(np.int16) for plane in split_channels(rgb))
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    # Hue in sixths of a turn, times the chroma. The reference software puts pure reds in the last bin, not the first.
    hue_sixths = 4 * chroma + red - green
    hue_sixths += (2 * chroma + blue - red - hue_sixths) * (green == value)
    hue_sixths += (green - blue + 6 * chroma * (green <= blue) - hue_sixths) * (red == value)
    # Every product below fits float32's 24 bits, so the integer part of each quotient is exact.
    hue = (hue_sixths * np.float32(255 / 96) / np.clip(chroma, 1, 255)).astype(np.int16)
    saturation = (chroma * np.float32(255 / 64) / np.clip(value, 1, 255)).astype(np.int16)
    counts = compute_row_histograms((value & 0b11000000) + 16 * saturation + hue, 256)
    return np.asarray(2047 * counts / value[0].size + 0.49999, np.int64)


def encode_scalable_colors(
    histograms: NDArray[np.int64], *, coefficient_count: int = COEFFICIENT_COUNT, bitplanes_discarded: int = 0
) -> list[ScalableColor]:
    """Encode each of the 11-bit `histograms`.

    ISO allows a `coefficient_count` of 16, 32, 64, 128 or 256, and a `bitplanes_discarded` of 0 to 4, 6 or 8.
    """
    coefficients = (_LEVEL_LOOKUP[histograms] @ _build_haar_matrix()).astype(np.int64)
    codes = np.clip(coefficients - HAAR_OFFSETS, -_COEFFICIENT_LIMITS, _COEFFICIENT_LIMITS)
    if bitplanes_discarded:
        truncated = np.sign(codes) * (np.abs(codes) >> bitplanes_discarded)
        codes = np.where(HAAR_BITS - bitplanes_discarded >= 2, truncated, codes >= 0)
    return [ScalableColor(tuple(row), bitplanes_discarded) for row in codes[:, :coefficient_count].tolist()]


@cache
def _build_haar_matrix() -> NDArray[np.float32]:
    """Return the Haar transform as a matrix of shape (bins, coefficients)."""
    rows = np.eye(256, dtype=np.float32)
    for step, indices in _HAAR_PASSES:
        first, second = rows[indices], rows[indices + step]
        rows[indices], rows[indices + step] = first + second, second - first
    return rows[HAAR_ORDER].T


def encode_group_colour(histograms: NDArray[np.integer[Any]]) -> ScalableColor:
    """Return the GoFGoPColor descriptor, with average aggregation, of 11-bit `histograms` of shape (frames, 256)."""
    return encode_scalable_colors((histograms.mean(axis=0, keepdims=True) + 0.5).astype(np.int64))[0]


def to_vector(descriptor: ScalableColor) -> NDArray[np.int16]:
    """Return `descriptor`, which may be from another tool, as shape (64,) with all bit planes.

    Omitted coefficients get the typical value, 0.
    """
    return to_vectors([descriptor]).ravel()


def to_vectors(descriptors: Sequence[ScalableColor]) -> NDArray[np.int16]:
    """Return `to_vector` of each of `descriptors`, shape (n, 64)."""
    coefficients = stack_padded_rows([descriptor.coefficients for descriptor in descriptors], COEFFICIENT_COUNT)
    discarded_bits = np.array([min(descriptor.bitplanes_discarded, 8) for descriptor in descriptors], int)[:, None]
    is_stored = (discarded_bits == 0) | (HAAR_BITS[:COEFFICIENT_COUNT] - discarded_bits >= 2)
    limits = _COEFFICIENT_LIMITS[:COEFFICIENT_COUNT]
    rows: NDArray[np.float64] = np.where(is_stored, coefficients * 2**discarded_bits, 0)
    return rows.clip(-limits, limits).astype(np.int16)


def compute_distances(query: NDArray[np.number[Any]], rows: NDArray[np.number[Any]]) -> NDArray[np.float32]:
    """Return the L1 distance from `query` to each of `rows`, shape (n, 64)."""
    distances: NDArray[np.float32] = np.abs(np.subtract(rows, query, dtype=np.float32)).sum(axis=-1)
    return distances
