"""Reconstruct query windows from a description's fingerprint, so that a query needs no video file."""

from functools import cache

import numpy as np

from mp7gen.alignment.tracing.query_window import MIN_TAIL_SECONDS, OVERLAP_SECONDS, WINDOW_SECONDS, QueryWindow
from mp7gen.common.arrays import AnyFloats
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH, SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.sketch import (
    CELL_COUNT,
    GRID_COLUMNS,
    GRID_ROWS,
    SURROUND_SIGMA,
    build_blur_matrix,
    compute_cell_centres,
    compute_cell_sigma,
    compute_gaussian_weights,
)
from mp7gen.model import Description, Media


def parse_fingerprint(description: Description, name: str) -> Fingerprint:
    """Return the parsed fingerprint of `description`.

    Raises `DescriptionError`, with `name` in the message, if it is missing or unreadable.
    """
    if description.fingerprint is None:
        raise DescriptionError(f"{format_path(name)}: the description has no fingerprint; use its video instead")
    try:
        return Fingerprint.from_bytes(description.fingerprint)
    except DescriptionError as error:
        raise DescriptionError(f"{format_path(name)}: {error}") from error


def get_display_aspect(media: Media) -> float:
    """Return the display width divided by the height, or 16/9 if `media` does not give it."""
    return float(media.aspect or (media.width / media.height if media.width and media.height else 16 / 9))


def get_window_starts(fingerprint: Fingerprint) -> range:
    """Return the index of the first sample of each of the fingerprint's windows."""
    max_start = max(len(fingerprint) - (OVERLAP_SECONDS + MIN_TAIL_SECONDS) * SAMPLE_RATE, 0)
    return range(0, max_start + 1 if len(fingerprint) else 0, (WINDOW_SECONDS - OVERLAP_SECONDS) * SAMPLE_RATE)


def reconstruct_window(fingerprint: Fingerprint, first_sample: int, aspect: float) -> QueryWindow:
    """Return the window that starts at `first_sample`, with frames synthesized to have the fingerprint's sketches."""
    is_last_window = first_sample == get_window_starts(fingerprint)[-1]
    end_sample = None if is_last_window else first_sample + WINDOW_SECONDS * SAMPLE_RATE
    excerpt = fingerprint[first_sample:end_sample]
    cell_levels = (excerpt.unpack_sketches() @ _build_inverse_high_pass()).reshape(-1, GRID_ROWS, GRID_COLUMNS)
    sample_frames, bars = np.zeros((len(excerpt), FRAME_HEIGHT, FRAME_WIDTH), np.float32), excerpt.unpack_bars()
    for bar_width, bar_height in set(map(tuple, bars.tolist())):
        has_bars = (bars == (bar_width, bar_height)).all(axis=1)
        sample_frames[has_bars] = (
            _compute_upsampling_weights(FRAME_HEIGHT, bar_height, GRID_ROWS)
            @ cell_levels[has_bars]
            @ _compute_upsampling_weights(FRAME_WIDTH, bar_width, GRID_COLUMNS).T
        )
    # One frame at each sample and one between each two, because the source's samples may fall between the query's.
    repeated_frames = np.pad(sample_frames.repeat(2, axis=0), ((1, 1), (0, 0), (0, 0)), mode="edge")
    frames = 128 + (repeated_frames[:-1] + repeated_frames[1:]) / 2
    return QueryWindow(excerpt.start - 0.25 / SAMPLE_RATE, 2 * SAMPLE_RATE, frames, aspect, excerpt)


@cache
def _build_inverse_high_pass() -> AnyFloats:
    """Return the matrix from sketches to grey levels: the regularised inverse of subtracting the local mean."""
    high_pass = np.eye(CELL_COUNT) - build_blur_matrix(SURROUND_SIGMA, np.dtype(float))
    return np.asarray(
        20 * np.linalg.solve(high_pass.T @ high_pass + 0.003 * np.eye(CELL_COUNT), high_pass.T), np.float32
    )


@cache
def _compute_upsampling_weights(pixel_count: int, bar_pixels: int, cell_count: int) -> AnyFloats:
    """Return (pixel_count, cell_count) weights that render a row of cells as pixels that average to the same cells."""
    content_pixels = pixel_count - 2 * bar_pixels
    downsampling = compute_gaussian_weights(
        bar_pixels + compute_cell_centres(cell_count) * content_pixels,
        compute_cell_sigma(content_pixels, cell_count),
        pixel_count,
    )
    interpolation = downsampling.T / downsampling.T.sum(axis=1, keepdims=True)
    weights: AnyFloats = interpolation @ np.linalg.inv(downsampling @ interpolation)
    return np.where(np.abs(weights) < 1e-6, 0, weights).astype(np.float32)
