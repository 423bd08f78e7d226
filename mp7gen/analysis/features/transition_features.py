"""Inputs of the transition network: per-frame features that distinguish cuts, dissolves, fades and wipes from motion.

A feature is computed from a frame and earlier frames, but may describe a frame between them. Its delay is the number of
frames back to the one that it describes. The small constants in this module are noise floors for logarithms and ratios.
They are not thresholds: the network is trained on whatever values result. Its weights also fix the order of the
features, so train it again after adding, removing or reordering one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import cv2
import numpy as np

from mp7gen.analysis.features.image_stacks import ImagePyramid, compute_block_means, compute_row_dots
from mp7gen.analysis.features.motion_estimation import Complexes, GlobalMotion, PointTracks
from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import FRAME_WIDTH, Bytes, split_channels, stack_vertically
from mp7gen.model import HISTOGRAM_TOTAL

HISTORY_FRAMES, SLOW_HISTORY_FRAMES = 32, 128  # The look-back of most features, and of those for slow dissolves.
RESIDUAL_HISTORY_FRAMES = 4
PAIR_LAGS = (1, 2, 3, 4, 8, 16, 32)
BLEND_LAGS, SLOW_BLEND_LAGS = (1, 2, 4, 8, 16), (32, 64)
MDFD_CHROMA_WEIGHT = 3  # The paper's weight for U and V, relative to Y.
MDFD_MASKED_FRACTION = 0.25  # About the area that a moving subject covers.
DEFAULT_INTERVAL_SECONDS = 0.04

DelayedFeature = tuple[int, Array]  # The delay in frames, and values of shape (frames,) or (frames, columns).


@dataclass(frozen=True)
class CellDifferences:
    """Differences between each frame and the motion-compensated previous frame. Each has shape (frames, cells)."""

    displaced_difference: Floats  # The weighted mean absolute difference of Y, U and V.
    dissimilarity: Floats  # 0 if a cell's detail is unchanged and 1 if it is unrelated, ignoring brightness.
    decorrelation: Floats  # The same, also ignoring contrast.
    contrast: Floats
    tracking_error: Floats  # Relative to `contrast`.

    def to_array(self) -> Floats:
        """Return the fields in order, shape (frames, 5, cells)."""
        return np.stack(
            [self.displaced_difference, self.dissimilarity, self.decorrelation, self.contrast, self.tracking_error],
            axis=1,
        )


def compute_cell_differences(
    pyramid: ImagePyramid, compensated: Bytes, tracks: PointTracks
) -> tuple[CellDifferences, Array]:
    """Return the per-cell differences and the per-pixel luma residuals of `pyramid` against `compensated`.

    `compensated` holds the `half_yuv` of each previous frame, after motion compensation.
    """
    shape = pyramid.half_luma.shape
    y, u, v = cv2.split(cv2.absdiff(stack_vertically(pyramid.half_yuv), stack_vertically(compensated)))
    weighted_difference = cv2.addWeighted(y, 1 / 2, cv2.add(u, v), MDFD_CHROMA_WEIGHT / 2, 0)
    current = pyramid.half_luma.astype(np.float32)
    previous = cv2.extractChannel(stack_vertically(compensated), 0).reshape(shape).astype(np.float32)
    current_mean, previous_mean = compute_block_means(current, 8), compute_block_means(previous, 8)
    current_variance = _compute_cell_variances(current, current_mean)
    previous_variance = _compute_cell_variances(previous, previous_mean)
    variance = current_variance + previous_variance
    residuals = np.subtract(current, previous, out=current)
    residual_variance = _compute_cell_variances(residuals, current_mean - previous_mean)
    covariance = (variance - residual_variance) / 2
    contrast = np.sqrt(variance / 2)
    differences = CellDifferences(
        displaced_difference=2 * compute_block_means(weighted_difference.reshape(shape).astype(np.float32), 8),
        dissimilarity=residual_variance / (variance + 6),
        decorrelation=1 - (covariance + 2) / (np.sqrt(current_variance * previous_variance) + 2),
        contrast=contrast,
        tracking_error=tracks.error / (contrast + 3),
    )
    return differences, residuals


def _compute_cell_variances(images: Floats, cell_means: Floats) -> Floats:
    variances: Floats = np.maximum(compute_block_means(images * images, 8) - cell_means**2, 0)
    return variances


def compute_mdfd(cells: CellDifferences) -> Floats:
    """Return Llach and Salembier's mean displaced frame difference (mDFD) for each frame.

    A confidence mask excludes the worst compensated MDFD_MASKED_FRACTION of the cells.
    """
    unmasked_cell_count = round(cells.displaced_difference.shape[1] * (1 - MDFD_MASKED_FRACTION))
    curve: Floats = np.sort(cells.displaced_difference, axis=1)[:, :unmasked_cell_count].mean(axis=1)
    return curve


def _compute_row_quantiles(values: Array, *quantiles: float) -> Array:
    return np.sort(values, axis=1)[:, [round(quantile * (values.shape[1] - 1)) for quantile in quantiles]]


def _get_lagged_rows(values: Array, lag: int, history_frames: int = HISTORY_FRAMES) -> Array:
    """Return, for each frame after the first `history_frames`, the row of `values` that is `lag` frames earlier."""
    return values[history_frames - lag : len(values) - lag]


def _compute_log(values: Array, floor: float) -> Array:
    """Return the logarithm of `floor` plus `values`, with negative values clipped to 0."""
    logarithm: Array = np.log(np.maximum(values, 0) + np.float32(floor))
    return logarithm


def _normalise_rows(stack: Array, noise_floor: float) -> tuple[Floats, Floats]:
    """Return the rows centred and scaled to about unit length, and their standard deviations."""
    rows = stack.astype(np.float32)
    rows -= (rows @ np.ones(rows.shape[1], np.float32) / rows.shape[1])[:, None]
    variance = compute_row_dots(rows, rows) / rows.shape[1]
    rows *= 1 / np.sqrt((variance[:, None] + np.float32(noise_floor**2)) * rows.shape[1])
    return rows, np.sqrt(variance)


def _compute_mean_distance(first: Bytes, second: Bytes) -> Floats:
    return _compute_row_means(cv2.absdiff(first, second))


def _clip_levels(levels: Array, max_level: int) -> Array:
    return cv2.threshold(levels, max_level, 0, cv2.THRESH_TRUNC)[1]


def _compute_row_means(rows: Array) -> Floats:
    means: Floats = cv2.reduce(rows, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0].astype(np.float32) / rows.shape[1]
    return means


def iter_motion_features(
    tracks: PointTracks, global_motion: GlobalMotion, previous_flow: Complexes
) -> Iterator[DelayedFeature]:
    """Yield features of the motion vectors. `previous_flow` is the flow of the frame before the first in `tracks`."""
    yield 0, np.stack([tracks.is_tracked.mean(axis=1), global_motion.inlier_fraction], axis=1)
    magnitudes = [abs(global_motion.translation), abs(global_motion.scale_rotation) / 3, global_motion.residual_scale]
    yield 0, _compute_log(np.stack(magnitudes, axis=1) * FRAME_WIDTH, 0.05)
    yield 0, _compute_log(_compute_row_quantiles(abs(tracks.flow), 0.5, 0.9) * FRAME_WIDTH, 0.05)
    # Even fast motion changes little between frames, whereas vectors across a cut are random.
    lagged_flow = np.concatenate([previous_flow[None], tracks.flow[:-1]])
    flow_change = abs(tracks.flow - lagged_flow) / (abs(tracks.flow) + abs(lagged_flow) + np.float32(0.2 / FRAME_WIDTH))
    yield 0, _compute_row_quantiles(flow_change, 0.3, 0.7)


def iter_cell_features(cells: Floats) -> Iterator[DelayedFeature]:
    """Yield features of `cells`, a `CellDifferences.to_array()` whose first HISTORY_FRAMES rows are history."""
    displaced_difference, dissimilarity, decorrelation, contrast, error = cells.swapaxes(0, 1)
    yield 0, _compute_log(_compute_row_quantiles(_get_lagged_rows(displaced_difference, 0), 0.1, 0.5, 0.8, 1), 0.3)
    yield 0, _compute_log(_compute_row_quantiles(_get_lagged_rows(dissimilarity, 0), 0.1, 0.3, 0.55, 0.8, 0.97), 0.003)
    yield 0, _compute_log(_compute_row_quantiles(_get_lagged_rows(decorrelation, 0), 0.15, 0.4, 0.7), 0.01)
    yield 0, _compute_log(_compute_row_quantiles(_get_lagged_rows(error, 0), 0.5, 0.75, 0.95), 0.02)
    detail_weights = np.minimum(_get_lagged_rows(contrast, 0), 10) + np.float32(0.01)
    weighted_dissimilarity = compute_row_dots(_get_lagged_rows(dissimilarity, 0), detail_weights)
    yield 0, _compute_log(weighted_dissimilarity / detail_weights.sum(axis=1), 0.003)
    # A jump cut changes only a few cells, but simultaneously, so compare each cell with its adjacent frames.
    for values, floor in ((displaced_difference, 1.0), (dissimilarity, 0.01), (error, 0.04)):
        neighbour_max = np.maximum.reduce([_get_lagged_rows(values, lag) for lag in (0, 1, 3, 4)])
        log_ratios = _compute_log(_get_lagged_rows(values, 2), floor) - _compute_log(neighbour_max, floor)
        yield 2, _compute_row_quantiles(log_ratios, 0.2, 0.5, 0.75, 0.92)
    # In a wipe, every cell changes sharply once, each at a different time.
    window_max, window_sum, window_length = displaced_difference, displaced_difference, 1
    while window_length < HISTORY_FRAMES:
        doubled_max = np.maximum(window_max[window_length:], window_max[:-window_length])
        doubled_sum = window_sum[window_length:] + window_sum[:-window_length]
        window_max = np.concatenate([window_max[:window_length], doubled_max])
        window_sum = np.concatenate([window_sum[:window_length], doubled_sum])
        window_length *= 2
        if window_length in (8, 32):
            peaks = _get_lagged_rows(window_max, 0)
            peak_ratios = peaks / (_get_lagged_rows(window_sum, 0) / window_length + 1)
            yield window_length // 2, _compute_log(_compute_row_quantiles(peaks, 0.15), 0.5)
            yield window_length // 2, _compute_log(_compute_row_quantiles(peak_ratios, 0.2, 0.6), 0.1)


def iter_residual_features(residuals: Floats) -> Iterator[DelayedFeature]:
    """Yield features of the motion-compensated luma `residuals`, shape (frames, rows, columns).

    The first RESIDUAL_HISTORY_FRAMES frames are history.
    """
    frame_count, row_count, column_count = len(residuals) - RESIDUAL_HISTORY_FRAMES, *residuals.shape[1:]
    # A dissolve adds the same fine pattern in every frame. Motion does not.
    gradients = (residuals[:, ::2, 1:] - residuals[:, ::2, :-1]).reshape(len(residuals), -1)
    norms = np.sqrt(compute_row_dots(gradients, gradients) + 0.5 * gradients.shape[1])
    for lag in (1, 2, 4):
        current, earlier = slice(RESIDUAL_HISTORY_FRAMES, None), slice(RESIDUAL_HISTORY_FRAMES - lag, -lag)
        correlation = compute_row_dots(gradients[current], gradients[earlier]) / (norms[current] * norms[earlier])
        yield lag // 2, np.arcsinh(5 * correlation)
    # A wipe or a jump cut changes a pixel once. A moving object changes it repeatedly.
    magnitudes = np.asarray(cv2.convertScaleAbs(stack_vertically(residuals))).reshape(len(residuals), -1)
    neighbour_max = cv2.max(magnitudes[:-4], magnitudes[4:])
    isolated_changes = _clip_levels(cv2.subtract(magnitudes[2:-2], cv2.add(neighbour_max, neighbour_max)), 40)
    mean_changes = [_compute_row_means(isolated_changes), _compute_row_means(_clip_levels(magnitudes[2:-2], 40))]
    yield 2, _compute_log(np.stack(mean_changes, axis=1), 0.03)
    # The edge of a wipe is a vertical, horizontal or diagonal line across the whole frame.
    padded = np.zeros((frame_count, row_count, column_count + row_count), np.uint8)
    padded[..., :column_count] = _clip_levels(isolated_changes, 12).reshape(frame_count, row_count, column_count)
    flat, width = padded.reshape(frame_count, -1), column_count + row_count - 1
    flipped = padded[:, ::-1].reshape(frame_count, -1)
    sheared_images = [
        padded[..., :column_count],
        *(view[:, : row_count * width].reshape(frame_count, row_count, -1) for view in (flat, flipped)),
    ]
    profiles = [image.sum(axis=1, dtype=np.uint16) / np.float32(row_count) for image in sheared_images]
    profiles.append(_compute_row_means(stack_vertically(padded[..., :column_count])).reshape(frame_count, row_count))
    peaks = np.stack([profile.max(axis=1) for profile in profiles], axis=1)
    yield 2, _compute_log(_compute_row_quantiles(peaks, 0, 0.67, 1), 0.3)
    peak_direction = peaks.argmax(axis=1)
    peak_widths = [(profile > profile.max(axis=1, keepdims=True) / 3).mean(axis=1) for profile in profiles]
    yield 2, _compute_log(np.stack(peak_widths, axis=1)[np.arange(frame_count), peak_direction], 0.02)


@dataclass(frozen=True)
class ReducedFrames:
    """The reduced forms of each frame that the appearance features compare. Each array has one row per frame."""

    quarter_luma: Bytes
    laplacian: Array  # Of the half-size luma.
    normalised_luma: Floats  # `quarter_luma` with zero mean and unit length.
    normalised_laplacian: Floats  # `laplacian` with zero mean and unit length.
    log_levels: Floats  # The logarithms of contrast, sharpness and brightness.
    chroma: Bytes  # U, then V, at one eighth of the size.

    @classmethod
    def from_pyramid(cls, pyramid: ImagePyramid) -> Self:
        luma, frame_count = pyramid.half_luma, len(pyramid.half_luma)
        quarter_luma = pyramid.quarter_luma.reshape(frame_count, -1)
        full_laplacian = cv2.Laplacian(stack_vertically(luma), cv2.CV_16S).reshape(luma.shape)
        laplacian = full_laplacian[:, 1:-1:2].reshape(frame_count, -1)
        normalised_luma, contrast = _normalise_rows(quarter_luma, 1.5)
        normalised_laplacian, sharpness = _normalise_rows(laplacian, 2)
        log_levels = (
            _compute_log(contrast, 0.5),
            _compute_log(sharpness, 0.5),
            _compute_log(_compute_row_means(quarter_luma) - 16, 4),
        )
        chroma = np.stack(split_channels(pyramid.thumbnails)[1:], axis=1).reshape(frame_count, -1)
        return cls(quarter_luma, laplacian, normalised_luma, normalised_laplacian, np.stack(log_levels, axis=1), chroma)


def _iter_blend_features(
    rows: Floats, pair_lags: tuple[int, ...], blend_lags: tuple[int, ...], history_frames: int
) -> Iterator[DelayedFeature]:
    """Yield the distance between frames at each of `pair_lags`, then a blend residual for each of `blend_lags`.

    The residual is that of the least-squares fit of a frame by the two frames one lag before and after it.
    """
    get_lagged = partial(_get_lagged_rows, history_frames=history_frames)
    squared_norms = compute_row_dots(rows, rows)
    lags = {*pair_lags, *blend_lags, *(2 * lag for lag in blend_lags)}
    dots_by_lag = {
        lag: np.concatenate([squared_norms[:lag], compute_row_dots(rows[lag:], rows[:-lag])]) for lag in lags
    }
    for lag in pair_lags:
        mean_square = (get_lagged(squared_norms, 0) + get_lagged(squared_norms, lag)) / 2
        yield lag // 2, _compute_log(mean_square - get_lagged(dots_by_lag[lag], 0), 0.002)
    for lag in blend_lags:
        old_dot, new_dot = get_lagged(dots_by_lag[lag], lag), get_lagged(dots_by_lag[lag], 0)
        cross_dot = get_lagged(dots_by_lag[2 * lag], 0)
        old_square, new_square = get_lagged(squared_norms, 2 * lag) + 1e-3, get_lagged(squared_norms, 0) + 1e-3
        numerator = old_dot**2 * new_square + new_dot**2 * old_square - 2 * old_dot * new_dot * cross_dot
        explained_square = numerator / (old_square * new_square - cross_dot**2)
        yield lag, _compute_log(get_lagged(squared_norms, lag) - explained_square, 0.002)


def _iter_curvature_features(
    log_levels: Floats, lags: tuple[int, ...], history_frames: int
) -> Iterator[DelayedFeature]:
    """Yield the second difference of `log_levels` at each of `lags`.

    The edges of two images do not add up, so contrast and sharpness dip in mid-dissolve, regardless of motion.
    """
    get_lagged = partial(_get_lagged_rows, log_levels, history_frames=history_frames)
    for lag in lags:
        yield lag, np.arcsinh(10 * (2 * get_lagged(lag) - get_lagged(0) - get_lagged(2 * lag)))


def iter_slow_dissolve_features(normalised_luma: Floats, log_levels: Floats) -> Iterator[DelayedFeature]:
    """Yield features for dissolves of several seconds.

    The arguments are fields of `ReducedFrames`, whose first SLOW_HISTORY_FRAMES rows are history.
    """
    pair_lags = SLOW_HISTORY_FRAMES // 2, SLOW_HISTORY_FRAMES
    yield from _iter_blend_features(normalised_luma, pair_lags, SLOW_BLEND_LAGS, SLOW_HISTORY_FRAMES)
    yield from _iter_curvature_features(log_levels[:, :2], SLOW_BLEND_LAGS, SLOW_HISTORY_FRAMES)


def iter_appearance_features(reduced: ReducedFrames, histograms: Floats) -> Iterator[DelayedFeature]:
    """Yield features of luma, edges and colour. The first HISTORY_FRAMES rows of both arguments are history."""
    log_levels, laplacian = reduced.log_levels, reduced.laplacian
    yield from _iter_blend_features(reduced.normalised_luma, PAIR_LAGS, BLEND_LAGS, HISTORY_FRAMES)
    yield from _iter_blend_features(reduced.normalised_laplacian, PAIR_LAGS, BLEND_LAGS, HISTORY_FRAMES)
    yield 0, _get_lagged_rows(log_levels, 0)
    # Slides and titles are mostly flat.
    yield 0, 3 * _compute_row_means((abs(_get_lagged_rows(laplacian, 0)) < 3).view(np.uint8))
    yield 0, np.arcsinh(30 * (_get_lagged_rows(log_levels, 0) - _get_lagged_rows(log_levels, 1)))
    yield from _iter_curvature_features(log_levels, (4, 12), HISTORY_FRAMES)
    # In a dissolve, every edge steadily grows or fades. Clipping limits the influence of a moving subject.
    for lag in (3, 12):
        edge_changes = laplacian[HISTORY_FRAMES - lag :] - laplacian[HISTORY_FRAMES - 2 * lag : -lag]
        edge_changes = np.clip(edge_changes, -8, 8).astype(np.float32)
        norms = np.sqrt(compute_row_dots(edge_changes, edge_changes) + 2 * edge_changes.shape[1])
        yield lag, 3 * compute_row_dots(edge_changes[lag:], edge_changes[:-lag]) / (norms[lag:] * norms[:-lag])
    yield from _iter_colour_features(reduced.chroma, histograms)
    # In a wipe, each pixel equals that of the earlier or the later frame, and is never a blend.
    for lag in (2, 6, 16):
        old, middle, new = (_get_lagged_rows(reduced.quarter_luma, step * lag) for step in (2, 1, 0))
        min_distance = _compute_row_means(cv2.min(cv2.absdiff(middle, old), cv2.absdiff(middle, new)))
        yield lag, _compute_log(np.stack([min_distance, _compute_mean_distance(old, new)], axis=1), 0.3)


def _iter_colour_features(chroma: Bytes, histograms: Floats) -> Iterator[DelayedFeature]:
    """Yield the distances between the colours of frames at several lags."""
    # Sorted values ignore motion, as histograms do, but still resolve the faint colours of dark frames.
    sorted_planes = cv2.sort(chroma.reshape(2 * len(chroma), -1), cv2.SORT_EVERY_ROW)
    sorted_chroma = np.asarray(sorted_planes, np.uint8).reshape(len(chroma), -1)
    for lag in (1, 5):
        distance = _compute_mean_distance(_get_lagged_rows(sorted_chroma, 0), _get_lagged_rows(sorted_chroma, lag))
        yield lag // 2, _compute_log(distance, 0.05)
    luma_cdf = np.cumsum(histograms[:, 0], axis=1) / HISTOGRAM_TOTAL
    for lag in (1, 3, 8, 24):
        bin_differences = abs(_get_lagged_rows(histograms, 0) - _get_lagged_rows(histograms, lag))
        y_distance, u_distance, v_distance = (bin_differences.sum(axis=2) / HISTOGRAM_TOTAL).T
        yield lag // 2, _compute_log(np.stack([y_distance, u_distance + v_distance], axis=1), 0.02)
        cdf_distance = abs(_get_lagged_rows(luma_cdf, 0) - _get_lagged_rows(luma_cdf, lag)).sum(axis=1)
        yield lag // 2, _compute_log(cdf_distance, 0.03)
        chroma_distance = _compute_mean_distance(_get_lagged_rows(chroma, 0), _get_lagged_rows(chroma, lag))
        yield lag // 2, _compute_log(chroma_distance, 0.2)


def iter_interval_features(intervals: Array) -> Iterator[DelayedFeature]:
    """Yield the log of the relative frame interval: over longer `intervals`, motion explains more change."""
    yield 0, np.log(np.clip(intervals / DEFAULT_INTERVAL_SECONDS, 1, 64))


def concatenate_features(features: list[DelayedFeature]) -> tuple[Floats, Array]:
    """Return `features` as one array of shape (frames, columns), and the delay of each column."""
    columns = [values.reshape(len(values), -1) for _, values in features]
    delays = np.repeat([delay for delay, _ in features], [values.shape[1] for values in columns])
    return np.concatenate(columns, axis=1, dtype=np.float32), delays
