"""Compute, compare and render the ColorLayout descriptor: the DCT of an image downscaled to 8x8."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.frames import Bytes, split_channels
from mp7gen.descriptors.iso_tables import ZIGZAG
from mp7gen.model import ColorLayout

# More than ISO's default of 6 and 3, since reports render placeholder thumbnails from them. ISO allows 3, 6, 10, 15,
# 21, 28 or 64.
LUMA_COEFFICIENTS = 28
CHROMA_COEFFICIENTS = 10
ZERO_AC_CODE = 16
MAX_SAME_IMAGE_DISTANCE = 16.0  # One pair of unrelated keyframes in 1,000 is closer than this.

_COEFFICIENT_COUNTS = LUMA_COEFFICIENTS, CHROMA_COEFFICIENTS, CHROMA_COEFFICIENTS
_LEADING_WEIGHTS = (2, 2, 2), (2, 1, 1), (4, 2, 2)
_CHROMA_GAINS = 224 * 0.564, 224 * 0.713

# The quantisers are piecewise linear through these (values, codes), and finest where values are most common.
_LUMA_DC = (0, 64, 96, 160, 192, 256), (0, 8, 16, 48, 56, 64)
_CHROMA_DC = (64, 96, 112, 144, 160, 192), (0, 8, 16, 48, 56, 64)
_AC_MAGNITUDE = (0, 64, 128, 512), (0, 64, 96, 192)


@lru_cache(64)
def _build_dct_basis(sample_count: int) -> NDArray[np.float64]:
    """Return the orthonormal 8-point DCT basis at `sample_count` positions, shape (8, sample_count)."""
    angles = np.outer(np.arange(8), np.arange(sample_count) + 0.5) * np.pi / sample_count
    basis: NDArray[np.float64] = np.cos(angles) / 2
    basis[0] /= np.sqrt(2)
    return basis


# The reference software's cosines have seven digits, which affects rounding in rare ties.
_DCT_BASIS = np.array([[float(f"{value:.7g}") for value in row] for row in _build_dct_basis(8)])


def compute_color_layouts(
    rgb: Bytes, *, luma_count: int = LUMA_COEFFICIENTS, chroma_count: int = CHROMA_COEFFICIENTS
) -> list[ColorLayout]:
    """Describe each image in `rgb` with `luma_count` coefficients for Y, and `chroma_count` each for Cb and Cr."""
    spectra = np.floor(_DCT_BASIS @ _compute_cell_means(rgb) @ _DCT_BASIS.T + 0.499999).reshape(3, -1, 64)[..., ZIGZAG]
    means = spectra[..., 0] // 8
    spectra[0] = np.trunc(spectra[0] / 2)
    spectra = spectra.clip(-256, 239)
    codes = (np.sign(spectra) * np.floor(np.interp(np.abs(spectra), *_AC_MAGNITUDE)) + 132) // 8
    codes[0, :, 0] = np.interp(means[0], *_LUMA_DC)
    codes[1:, :, 0] = np.interp(means[1:], *_CHROMA_DC).clip(max=63)
    return [
        ColorLayout(tuple(y[:luma_count]), tuple(cb[:chroma_count]), tuple(cr[:chroma_count]))
        for y, cb, cr in zip(*codes.astype(np.int64).tolist(), strict=True)
    ]


def _compute_cell_means(rgb: Bytes) -> NDArray[np.float64]:
    """Return the mean Y, Cb and Cr of each cell of an 8x8 grid, shape (3, images, 8, 8)."""
    for axis in (1, 2):
        if rgb.shape[axis] < 8:
            rgb = rgb.repeat(8, axis)
    red, green, blue = (plane * (1 / 256) for plane in split_channels(rgb))
    luminance = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = (
        219 * luminance + 16.5,
        _CHROMA_GAINS[0] * (blue - luminance) + 128.5,
        _CHROMA_GAINS[1] * (red - luminance) + 128.5,
    )
    rows, columns = (np.eye(8)[8 * np.arange(side) // side] for side in luminance.shape[1:])
    sums: NDArray[np.float64] = np.array([rows.T @ np.floor(plane, out=plane) @ columns for plane in planes])
    sums //= np.outer(rows.sum(axis=0), columns.sum(axis=0))
    return sums


def _pad_codes(descriptors: Sequence[ColorLayout], counts: Sequence[int]) -> NDArray[np.float64]:
    """Return a row for each of `descriptors`: `counts` codes for Y, Cb and Cr, padded with neutral codes."""
    neutral_codes = (32, *[ZERO_AC_CODE] * 63)
    rows = [
        (*codes[:count], *neutral_codes[len(codes) : count])
        for descriptor in descriptors
        for codes, count in zip((descriptor.y, descriptor.cb, descriptor.cr), counts, strict=True)
    ]
    flat_codes = np.fromiter(chain.from_iterable(rows), np.float64)
    return flat_codes.reshape(-1, sum(counts)).clip(0, 63)


def _build_dequantisation_table() -> NDArray[np.float64]:
    """Return the DCT coefficient that each code stands for, shape (plane, position in zigzag order, code)."""
    codes = np.arange(64)
    steps = 8 * (codes - ZERO_AC_CODE)
    table: NDArray[np.float64] = np.tile(np.sign(steps) * np.interp(np.abs(steps), *_AC_MAGNITUDE[::-1]), (3, 64, 1))
    table[0] *= 2
    table[0, 0] = 8 * np.interp(codes + 0.25, *_LUMA_DC[::-1])
    table[1:, 0] = 8 * np.interp(codes, *_CHROMA_DC[::-1])
    return table


_COEFFICIENT_BY_CODE = _build_dequantisation_table().reshape(3 * 64, 64)
_RASTER_ORDER = np.argsort(ZIGZAG)


@lru_cache(1)  # A placeholder and its colour bands are rendered one after the other.
def _decode_spectra(descriptor: ColorLayout) -> NDArray[np.float64]:
    """Return the DCT coefficients of Y, Cb and Cr, shape (3, 8, 8)."""
    codes = _pad_codes([descriptor], (64, 64, 64))[0].astype(np.intp)
    coefficients = _COEFFICIENT_BY_CODE[np.arange(3 * 64), codes].reshape(3, 64)
    return coefficients[:, _RASTER_ORDER].reshape(3, 8, 8)


def to_image(descriptor: ColorLayout, width: int, height: int) -> NDArray[np.uint8]:
    """Reconstruct a blurred RGB image of `width` by `height` pixels from `descriptor`."""
    y, cb, cr = _build_dct_basis(height).T @ _decode_spectra(descriptor) @ _build_dct_basis(width)
    luminance = (y - 16) / 219
    blue, red = luminance + (cb - 128) / _CHROMA_GAINS[0], luminance + (cr - 128) / _CHROMA_GAINS[1]
    green = (luminance - 0.299 * red - 0.114 * blue) / 0.587
    image: NDArray[np.uint8] = (256 * np.dstack([red, green, blue]) + 0.5).clip(0, 255).astype(np.uint8)
    return image


def to_vector(descriptor: ColorLayout) -> NDArray[np.uint8]:
    """Return `descriptor`, which may be from another tool, as shape (48,): 28 codes for Y, 10 for Cb and 10 for Cr."""
    return to_vectors([descriptor]).ravel()


def to_vectors(descriptors: Sequence[ColorLayout]) -> NDArray[np.uint8]:
    """Return `to_vector` of each of `descriptors`, shape (n, 48)."""
    return _pad_codes(descriptors, _COEFFICIENT_COUNTS).astype(np.uint8)


# Shape (48, 3): the weight of each element of a `to_vector` result, in the column of its plane.
DISTANCE_WEIGHTS = np.array(
    [
        np.eye(3)[plane] * (_LEADING_WEIGHTS[plane][index] if index < 3 else 1)
        for plane, count in enumerate(_COEFFICIENT_COUNTS)
        for index in range(count)
    ],
    np.float32,
)


def compute_distances(query: NDArray[np.number[Any]], rows: NDArray[np.number[Any]]) -> NDArray[np.float32]:
    """Return the distance from `query` to each of `rows`, shape (n, 48): the sum of weighted L2 distances per plane."""
    squares_by_plane = np.subtract(rows, query, dtype=np.float32) ** 2 @ DISTANCE_WEIGHTS
    distances: NDArray[np.float32] = np.sqrt(squares_by_plane).sum(axis=-1)
    return distances
