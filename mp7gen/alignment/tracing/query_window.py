"""A window of a few seconds of a query, and its sketches under any view."""

from functools import cache, cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.alignment.tracing.view_geometry import CELL_CENTRE_WEIGHTS, FRAME_BOX, compute_cell_size, get_box_corners
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH, SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.fingerprinter import LumaFrames, compute_flatness
from mp7gen.fingerprint.sketch import (
    CELL_COUNT,
    GRID_COLUMNS,
    GRID_ROWS,
    compute_cell_sigma,
    compute_gaussian_weights,
    compute_soft_sketch,
)

WINDOW_SECONDS, OVERLAP_SECONDS, MIN_TAIL_SECONDS = 12, 2, 3
# At a cut, the frame difference exceeds _CUT_RATIO times the local median plus _CUT_MARGIN_LEVELS grey levels. Tuned on
# the queries of benchmarks/yardstick, seed 1.
_CUT_RATIO, _CUT_MARGIN_LEVELS = 2, 2
FULL_FRAME_CELL_SIZE = compute_cell_size(get_box_corners(FRAME_BOX))


class QueryWindow:
    """A few seconds of a query, as `rate` frames per second.

    Each frame is averaged over a quarter of a second, as stored samples are. `times` holds the frames' centres in
    seconds. `aspect` is the display width divided by the height. `fingerprint` is set if the frames were reconstructed
    from one.
    """

    def __init__(
        self,
        start: float,
        rate: int,
        frames: AnyFloats,
        aspect: float,
        fingerprint: Fingerprint | None = None,
        frame_differences: AnyFloats | None = None,
    ) -> None:
        """`frame_differences` is each frame's mean absolute difference from the previous one, in grey levels."""
        self.start, self.rate, self.frames, self.aspect = start, rate, frames, aspect
        frame_differences = compute_frame_differences(frames) if frame_differences is None else frame_differences
        self.cut_mask = detect_cuts(frame_differences, rate // 2)
        self.fingerprint = fingerprint
        self.times = start + (np.arange(len(frames)) + 0.5) / rate
        self.end = start + len(frames) / rate
        self._blurred_by_scale: dict[tuple[int, int], AnyFloats] = {}

    def __len__(self) -> int:
        return len(self.frames)

    def get_frame_indices(self, seconds: AnyFloats) -> Integers:
        """Return the index of the frame at each of `seconds`, clamped to the window."""
        return np.asarray(np.clip(((seconds - self.start) * self.rate).astype(int), 0, len(self) - 1))

    def blur_frames(self, sigma_x: float, sigma_y: float) -> QueryWindow:
        """Return a copy with a Gaussian blur of `sigma_x` and `sigma_y` pixels, to simulate motion blur."""
        row_weights = compute_gaussian_weights(np.arange(FRAME_HEIGHT) + 0.5, sigma_y, FRAME_HEIGHT)
        column_weights = compute_gaussian_weights(np.arange(FRAME_WIDTH) + 0.5, sigma_x, FRAME_WIDTH)
        return QueryWindow(
            self.start, self.rate, (row_weights @ self.frames @ column_weights.T).astype(np.float32), self.aspect
        )

    def measure_flatness(self, frame_indices: Integers, box: tuple[int, int, int, int]) -> AnyFloats:
        """Return the fraction of `box` that has uniform brightness in each of the frames at `frame_indices`."""
        if self.fingerprint is not None:
            return self.fingerprint.unpack_flatness().take(frame_indices * SAMPLE_RATE // self.rate, mode="clip")
        return compute_flatness(self.frames[frame_indices, box[1] : box[3], box[0] : box[2]].astype(np.uint8))

    def compute_sketches(self, view_corners: AnyFloats, visible_masks: Booleans, frame_indices: Integers) -> AnyFloats:
        """Return (views, frames, CELL_COUNT) soft sketches.

        `view_corners` has the shape (views, 4, 2), and `visible_masks` has the shape (views, CELL_COUNT).
        """
        scales = _compute_cell_scales(view_corners)
        cells = np.empty((len(view_corners), len(frame_indices), CELL_COUNT), np.float32)
        for scale in set(map(tuple, scales.tolist())):
            has_scale = (scales == scale).all(axis=1)
            cells[has_scale] = self._sample_cells(view_corners[has_scale], scale, frame_indices)
        return compute_soft_sketch(cells, visible_masks[:, None])

    def compute_sketches_at_one_scale(
        self, view_corners: AnyFloats, visible_mask: Booleans, frame_indices: Integers
    ) -> AnyFloats:
        """Like `compute_sketches`, for similar views that share the first view's scale and one (CELL_COUNT,) mask."""
        scale_x, scale_y = _compute_cell_scales(view_corners[0]).tolist()
        return compute_soft_sketch(
            np.ascontiguousarray(self._sample_cells(view_corners, (scale_x, scale_y), frame_indices)), visible_mask
        )

    @cached_property
    def _frames_time_last(self) -> AnyFloats:
        return np.ascontiguousarray(self.frames.transpose(1, 2, 0))

    def _sample_cells(self, view_corners: AnyFloats, scale: tuple[int, int], frame_indices: Integers) -> AnyFloats:
        """Return (views, frames, CELL_COUNT) grey levels, interpolated bilinearly from frames blurred for `scale`."""
        if scale not in self._blurred_by_scale:
            horizontal_weights = _compute_downsampling_weights(FRAME_WIDTH, GRID_COLUMNS, scale[0])
            vertical_weights = _compute_downsampling_weights(FRAME_HEIGHT, GRID_ROWS, scale[1])
            self._blurred_by_scale[scale] = horizontal_weights @ (
                vertical_weights @ self._frames_time_last.reshape(FRAME_HEIGHT, -1)
            ).reshape(len(vertical_weights), FRAME_WIDTH, -1)
        row_count, column_count, _ = self._blurred_by_scale[scale].shape
        grid_values = self._blurred_by_scale[scale].reshape(row_count * column_count, -1).take(frame_indices, axis=1)
        max_coordinates = np.array([column_count, row_count]) - 1
        points = np.clip(
            CELL_CENTRE_WEIGHTS @ view_corners * (max_coordinates / (FRAME_WIDTH, FRAME_HEIGHT)),
            0,
            max_coordinates - 1e-3,
        ).reshape(-1, 2)
        integer_points = points.astype(int)
        fraction_x, fraction_y = (points - integer_points).astype(np.float32).T[..., None]
        top_left_indices = integer_points[:, 1] * column_count + integer_points[:, 0]
        top_left, top_right, bottom_left, bottom_right = (
            grid_values.take(top_left_indices + step, axis=0) for step in (0, 1, column_count, column_count + 1)
        )
        top_left += (top_right - top_left) * fraction_x
        bottom_left += (bottom_right - bottom_left) * fraction_x
        top_left += (bottom_left - top_left) * fraction_y
        return np.asarray(top_left.reshape(len(view_corners), CELL_COUNT, -1).transpose(0, 2, 1))


def _compute_cell_scales(view_corners: AnyFloats) -> Integers:
    """Return the width and height of each view's cells, in half octaves relative to those of the full frame."""
    return np.asarray(
        np.rint(2 * np.log2(np.clip(compute_cell_size(view_corners) / FULL_FRAME_CELL_SIZE, 0.2, 4))), int
    )


@cache
def _compute_downsampling_weights(pixel_count: int, cell_count: int, scale: int) -> AnyFloats:
    """Return weights that blur a row of pixels for cells at `scale` half octaves, and subsample it at that blur."""
    sigma = compute_cell_sigma(pixel_count * 2 ** (scale / 2), cell_count)
    positions = np.linspace(0, pixel_count, min(pixel_count, round(pixel_count / sigma)) + 1)
    weights = compute_gaussian_weights(positions, 0.9 * sigma, pixel_count)  # interpolation adds the rest of the blur
    return np.asarray(np.where(weights < 1e-6, 0, weights), np.float32)


def compute_frame_differences(frames: LumaFrames | AnyFloats) -> AnyFloats:
    """Return each frame's mean absolute difference from the previous one, in grey levels."""
    subsampled = frames[:, ::4, ::4].astype(np.float32)
    return np.asarray(np.abs(np.diff(subsampled, axis=0, prepend=subsampled[:1])).mean(axis=(1, 2)))


def detect_cuts(frame_differences: AnyFloats, radius: int) -> Booleans:
    """Return which frames follow a cut: their difference is a peak, far above the median within `radius` frames."""
    neighbourhoods = sliding_window_view(np.pad(frame_differences, radius, mode="edge"), 2 * radius + 1)
    return np.asarray(
        (frame_differences > _CUT_RATIO * np.median(neighbourhoods, axis=1) + _CUT_MARGIN_LEVELS)
        & (frame_differences > np.roll(frame_differences, 1))
        & (frame_differences >= np.roll(frame_differences, -1))
    )
