"""Compute a sketch: a grid whose cells say where an image is darker or lighter than its surroundings.

Stored fingerprints hold sketches, so the arithmetic and constants here are part of their format.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import AnyFloats, Booleans

GRID_COLUMNS, GRID_ROWS = 20, 12
CELL_COUNT = GRID_COLUMNS * GRID_ROWS
MARGIN_FRACTION = 0.03  # ignored on each side: overscan, tape noise and the soft edge of bars
CELL_SIGMA = 0.42  # the three sigmas are Gaussian standard deviations, in cells
SURROUND_SIGMA = 1.5
CONTRAST_SIGMA = 2.0
NOISE_FLOOR = 0.6  # grey levels
CONTRAST_THRESHOLD = 0.5  # fraction of the local contrast at which a cell is darker or lighter


def compute_cell_centres(cell_count: int) -> AnyFloats:
    """Return the centres of the cells of a row or a column, from 0 to 1 across the image."""
    return MARGIN_FRACTION + (1 - 2 * MARGIN_FRACTION) * (np.arange(cell_count) + 0.5) / cell_count


def compute_gaussian_weights(positions: AnyFloats, sigma: float, pixel_count: int) -> AnyFloats:
    """Return (positions, pixel_count) normalized Gaussian weights over a row of pixels. Pixel 0 is centred on 0.5."""
    weights = np.exp(-0.5 * np.minimum(((np.arange(pixel_count) + 0.5 - positions[:, None]) / sigma) ** 2, 50))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def compute_cell_sigma(extent_pixels: float, cell_count: int) -> float:
    """Return the Gaussian sigma, in pixels, of each of `cell_count` cells that span `extent_pixels`."""
    return CELL_SIGMA * extent_pixels * (1 - 2 * MARGIN_FRACTION) / cell_count


@cache
def build_blur_matrix(sigma: float, dtype: np.dtype[Any]) -> AnyFloats:
    """Return the (CELL_COUNT, CELL_COUNT) matrix for which `cells @ matrix` is a Gaussian blur of `sigma` cells."""
    vertical_weights, horizontal_weights = (
        compute_gaussian_weights(np.arange(cell_count) + 0.5, sigma, cell_count)
        for cell_count in (GRID_ROWS, GRID_COLUMNS)
    )
    matrix = np.kron(vertical_weights, horizontal_weights).T
    return np.ascontiguousarray(np.where(matrix < 1e-9, 0, matrix), dtype)  # denormal products are very slow


def normalize_contrast(cells: AnyFloats, visible_mask: Booleans | None = None) -> AnyFloats:
    """Return each cell's brightness minus its local mean, divided by the local contrast.

    The result is nearly invariant to regrading. `cells` holds (..., CELL_COUNT) grey levels. Cells outside
    `visible_mask`, which broadcasts against it, are ignored and give 0.
    """
    weight = (np.ones(CELL_COUNT) if visible_mask is None else visible_mask).astype(cells.dtype)

    def compute_local_mean(values: AnyFloats, sigma: float) -> AnyFloats:
        matrix = build_blur_matrix(sigma, cells.dtype)
        mean: AnyFloats = (values.reshape(-1, CELL_COUNT) @ matrix).reshape(values.shape) / (weight @ matrix + 1e-9)
        return mean

    high_pass = (cells - compute_local_mean(cells * weight, SURROUND_SIGMA)) * weight
    magnitude = np.abs(high_pass)
    mean_magnitude = magnitude.sum(axis=-1, keepdims=True) / (weight.sum(axis=-1, keepdims=True) + 1e-9)
    return np.asarray(
        high_pass / (0.75 * compute_local_mean(magnitude, CONTRAST_SIGMA) + (0.25 * mean_magnitude + NOISE_FLOOR))
    )


def compute_sketch(cells: AnyFloats) -> NDArray[np.int8]:
    """Quantize (..., CELL_COUNT) grey levels to -1 where darker than the surroundings, 1 where lighter, else 0."""
    contrast = normalize_contrast(cells)
    return (contrast > CONTRAST_THRESHOLD).view(np.int8) - (contrast < -CONTRAST_THRESHOLD).view(np.int8)


def compute_soft_sketch(cells: AnyFloats, visible_mask: Booleans | None = None) -> AnyFloats:
    """Return a query's sketch, continuous from -1 to 1, so that a cell near the threshold has little weight."""
    contrast = normalize_contrast(cells, visible_mask) / CONTRAST_THRESHOLD
    cubed_contrast = contrast * contrast * contrast
    return np.asarray(cubed_contrast / (1 + np.abs(cubed_contrast)))
