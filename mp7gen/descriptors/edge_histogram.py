"""Compute and compare the EdgeHistogram descriptor: the frequency of five edge types in each of 16 regions."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import compute_row_histograms, stack_padded_rows
from mp7gen.common.frames import Bytes, split_channels
from mp7gen.descriptors.iso_tables import EDGE_LEVELS

_TARGET_BLOCK_COUNT = 1100
_MIN_EDGE_STRENGTH = 11
_EDGE_KIND_BY_BIN = np.arange(80) % 5


def compute_edge_histograms(rgb: Bytes) -> list[tuple[int, ...]]:
    """Return 80 codes for each image in `rgb`.

    Each region, in row-major order, has five codes: for vertical, horizontal, 45 degree, 135 degree and non-directional
    edges.
    """
    _, height, width, _ = rgb.shape
    # Each block has four square quadrants, whose mean grey levels determine its edge type.
    quadrant_size = max(1, int(sqrt(width * height / _TARGET_BLOCK_COUNT) / 2))
    block_size = 2 * quadrant_size
    rows, columns = height // block_size, width // block_size
    red, green, blue = split_channels(rgb)
    grey = ((red.astype(np.int16) + green + blue) // 3)[:, : rows * block_size, : columns * block_size]
    pixels = [grey[:, y::quadrant_size, x::quadrant_size] for y in range(quadrant_size) for x in range(quadrant_size)]
    quadrants = np.sum(pixels, axis=0, dtype=float) / quadrant_size**2
    top_left, top_right, bottom_left, bottom_right = (quadrants[:, y::2, x::2].copy() for y in (0, 1) for x in (0, 1))
    strengths = (
        top_left + bottom_left - (top_right + bottom_right),
        top_left + top_right - (bottom_left + bottom_right),
        sqrt(2) * (top_left - bottom_right),
        sqrt(2) * (top_right - bottom_left),
        2 * (top_left - top_right - bottom_left + bottom_right),
    )
    max_strength, kinds = abs(strengths[0]), np.zeros(top_left.shape, np.uint8)
    for kind, strength in enumerate(map(np.abs, strengths[1:]), 1):
        np.maximum(kinds, (strength > max_strength) * np.uint8(kind), out=kinds)
        np.maximum(max_strength, strength, out=max_strength)
    region_rows = 4 * block_size * np.arange(rows) // height
    region_columns = 4 * block_size * np.arange(columns) // width
    regions = np.add.outer(4 * region_rows, region_columns)
    counts = compute_row_histograms(5 * regions + kinds, 80, max_strength >= _MIN_EDGE_STRENGTH)
    fractions = counts / np.bincount(regions.ravel(), minlength=16).clip(min=1).repeat(5)
    errors = EDGE_LEVELS[_EDGE_KIND_BY_BIN] - fractions[..., None]
    codes = np.abs(errors).argmin(axis=2).tolist()
    return [*map(tuple, codes)]


def _build_pooling_matrix() -> NDArray[np.float32]:
    """Return the (80, 150) matrix that pools the regions into groups.

    The groups are each region, the whole image with weight 5, 4 rows, 4 columns, 4 quadrants and the centre.
    """
    grid = np.arange(16).reshape(4, 4)
    squares = [grid[y : y + 2, x : x + 2].ravel() for y, x in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1))]
    regions = np.eye(16)
    groups = [
        *regions,
        np.full(16, 5 / 16),
        *(regions[region_indices].mean(axis=0) for region_indices in (*grid, *grid.T, *squares)),
    ]
    return np.kron(np.array(groups).T, np.eye(5)).astype(np.float32)


_POOLING_MATRIX = _build_pooling_matrix()


def to_vector(descriptor: tuple[int, ...]) -> NDArray[np.uint8]:
    """Return `descriptor`, which may be from another tool, as an array of shape (80,)."""
    return to_vectors([descriptor]).ravel()


def to_vectors(descriptors: Sequence[tuple[int, ...]]) -> NDArray[np.uint8]:
    """Return `to_vector` of each of `descriptors`, shape (n, 80)."""
    return stack_padded_rows(descriptors, 80).clip(0, 7).astype(np.uint8)


def compute_pooled_bins(rows: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
    """Decode `rows` of shape (..., 80) to local, global and semi-global bins, shape (..., 150)."""
    fractions: NDArray[np.float32] = EDGE_LEVELS.astype(np.float32)[_EDGE_KIND_BY_BIN, rows] @ _POOLING_MATRIX
    return fractions


def compute_distances(query: NDArray[np.integer[Any]], rows: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
    """Return the L1 distance between the pooled bins of `query` and those of each of `rows`, shape (n, 80)."""
    distances: NDArray[np.float32] = np.abs(compute_pooled_bins(rows) - compute_pooled_bins(query)).sum(axis=-1)
    return distances
