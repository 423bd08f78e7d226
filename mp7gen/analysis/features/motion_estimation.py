"""Estimate motion: track a grid of points, and fit the similarity transform that most of them follow.

Positions and displacements are complex numbers x + iy, with y downwards, in frame widths from the frame's centre. The
background moves by `translation + scale_rotation * position`, where the real part of `scale_rotation` is a change of
scale and its imaginary part a rotation.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mp7gen.analysis.features.image_stacks import ImagePyramid
from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, Bytes, downsample_by_two, stack_vertically

Complexes = NDArray[np.complex64]

CELL_SIZE = 16
GRID_ROWS, GRID_COLUMNS = FRAME_HEIGHT // CELL_SIZE, FRAME_WIDTH // CELL_SIZE
_POINT_ROW, _POINT_COLUMN = np.divmod(np.arange(GRID_ROWS * GRID_COLUMNS), GRID_COLUMNS)
GRID_POINTS = (np.stack([_POINT_COLUMN, _POINT_ROW], axis=1) * CELL_SIZE + (CELL_SIZE - 1) / 2).astype(np.float32)
# Subjects are usually in the middle and captions at the bottom, so points there weigh less. Set by judgement.
MIDDLE_WEIGHT, BOTTOM_WEIGHT = 0.6, 0.7
_IN_MIDDLE, _AT_BOTTOM = (abs(_POINT_COLUMN - 3.5) < 2) & (_POINT_ROW > 0), _POINT_ROW == GRID_ROWS - 1
_PRIOR_WEIGHTS = np.where(_IN_MIDDLE, MIDDLE_WEIGHT, 1) * np.where(_AT_BOTTOM, BOTTOM_WEIGHT, 1)
# Each point is paired with a distant one, and each pair gives a candidate transform.
_PARTNER_ROW = (_POINT_ROW + 1 + _POINT_COLUMN % 3) % GRID_ROWS
_PARTNER_COLUMN = (_POINT_COLUMN + 3 + _POINT_ROW % 3) % GRID_COLUMNS
_PARTNER_INDEX = _PARTNER_ROW * GRID_COLUMNS + _PARTNER_COLUMN
# These points are tracked first, at a quarter of the size, where their windows cover the frame. Each grid point then
# starts from the flow of the nearest one, which takes just over half the time of a pyramid per point.
_COARSE_POINTS = np.array([(x - 0.5, y - 0.5) for y in (16, 40, 64) for x in (16, 48, 80, 112)], np.float32)
_NEAREST_COARSE_POINT = np.square(GRID_POINTS[:, None] - _COARSE_POINTS).sum(axis=2).argmin(axis=1)
# Shape (grid points, coarse points).
_COARSE_POINT_MASK = _NEAREST_COARSE_POINT[:, None] == np.arange(len(_COARSE_POINTS))
_CHUNK_FRAMES = 64  # Keeps the gradients in the CPU cache: a sixth faster than 360 frames.

# The transition network's inputs depend on these constants, so train it again if one changes.
MIN_EIGENVALUE = 1e-4  # Per pixel. OpenCV's default.
MIN_CHANGE_TO_GRADIENT_RATIO = 0.25  # For a cell. Chosen on real images that were shifted behind a fast subject.
CONVERGENCE_PIXELS = 0.1  # The error that remains after the last iteration is far smaller than its step.
BLACK_LUMA, MIN_GAIN_CHANGE = 16, 0.005  # A smaller change of gain alters no grey level by more than one.
TRACKING_NOISE = 0.05 / FRAME_WIDTH  # A twentieth of a pixel.
# A point is an inlier if it is within a third of a pixel, or about a third of its own flow, of the global motion.
INLIER_TOLERANCE, SQUARED_RELATIVE_INLIER_TOLERANCE = 0.3 / FRAME_WIDTH, 0.1
RESIDUAL_SCALE_QUANTILE = 0.4  # Of the tracked points. A subject may cover the rest.
OUTLIER_RATIO = 8  # A point has no weight once its squared residual is this multiple of that scale.
SCALE_ROTATION_REGULARISATION = 0.01  # Damps scale and rotation that only a small patch of points supports.
MIN_COMPENSATED_INLIER_FRACTION = 0.1  # Four points, since any two fit some transform exactly.


@dataclass(frozen=True)
class PixelGeometry:
    """The displayed size of one analysed pixel, in widths of the frame without its black bars."""

    pixel_width: float
    pixel_height: float

    def to_complex(self, pixels: Floats) -> Complexes:
        """Convert (x, y) pairs in pixels to complex numbers in frame widths."""
        scaled = pixels * np.array([self.pixel_width, self.pixel_height], np.float32)
        return scaled.view(np.complex64)[..., 0]

    @property
    def point_positions(self) -> Complexes:
        return self.to_complex(GRID_POINTS - np.array([FRAME_WIDTH - 1, FRAME_HEIGHT - 1], np.float32) / 2)


@dataclass(frozen=True)
class PointTracks:
    """The motion of each grid point from the previous frame. Each array has shape (frames, points)."""

    flow: Complexes
    is_tracked: NDArray[np.bool_]
    error: Floats  # The difference in grey levels that remains after compensating the point's own motion.


@dataclass(frozen=True)
class GlobalMotion:
    """The similarity transform of the background in each frame."""

    translation: Complexes
    scale_rotation: Complexes
    is_inlier: NDArray[np.bool_]  # Shape (frames, points).
    residual_scale: Floats  # The typical residual of the inliers.

    @property
    def inlier_fraction(self) -> Floats:
        """The fraction of the grid points that follow the transform."""
        fractions: Floats = self.is_inlier.mean(axis=1, dtype=np.float32)
        return fractions


def _estimate_gains(patches: Bytes) -> Array:
    """Return each frame's brightness relative to the previous frame, as tracking would mistake flicker for motion."""
    levels = np.maximum(patches.reshape(len(patches), -1).astype(np.float32) - BLACK_LUMA, 4)
    return np.sort(levels[1:] / levels[:-1], axis=1)[:, levels.shape[1] // 2]


def _detect_fast_cells(quarter_luma: Bytes) -> Array:
    """Flag the cells that change more than a shift of one or two pixels explains, shape (frames - 1, points)."""
    current = stack_vertically(quarter_luma[1:])
    gradient_x, gradient_y = (
        cv2.absdiff(current, stack_vertically(np.roll(quarter_luma[1:], 1, axis))) for axis in (2, 1)
    )
    change = downsample_by_two(cv2.absdiff(current, stack_vertically(quarter_luma[:-1]))[None], 2)
    gradients = downsample_by_two(cv2.add(gradient_x, gradient_y)[None], 2)
    flags: Array = (change > MIN_CHANGE_TO_GRADIENT_RATIO * gradients).reshape(len(quarter_luma) - 1, -1)
    return flags


def _track_points(
    luma: Bytes,
    gains: Array,
    points: Floats,
    initial_flow: Floats | float,
    max_pyramid_level: int,
    mask: Array | bool = True,
) -> tuple[Floats, Array, Floats]:
    """Track `points` between successive frames by Lucas-Kanade, only where `mask` (frames - 1, points) is true.

    Return each point's flow in pixels, whether it was tracked, and its error.
    """
    previous_luma = luma[:-1].copy()
    for frame in np.flatnonzero(abs(gains - 1) > MIN_GAIN_CHANGE).tolist():
        gain = float(gains[frame])
        cv2.convertScaleAbs(luma[frame], previous_luma[frame], gain, BLACK_LUMA * (1 - gain))
    # The frames are stacked into one image, so each frame's points are offset by the height of those above it.
    frame_step = np.array([0, luma.shape[1]], np.float32)
    starts = points + np.arange(len(previous_luma), dtype=np.float32)[:, None, None] * frame_step
    ends = starts + initial_flow
    is_tracked = np.zeros(starts.shape[:2], bool)
    error = np.zeros(starts.shape[:2], np.float32)
    if len(selected_indices := np.flatnonzero(np.broadcast_to(mask, is_tracked.shape))):
        selected_ends, selected_flags, selected_errors = cv2.calcOpticalFlowPyrLK(
            stack_vertically(previous_luma),
            stack_vertically(luma[1:]),
            starts.reshape(-1, 2).take(selected_indices, axis=0),
            ends.reshape(-1, 2).take(selected_indices, axis=0),
            winSize=(8, 8),
            maxLevel=max_pyramid_level,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, CONVERGENCE_PIXELS),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=MIN_EIGENVALUE,
        )
        ends.reshape(-1, 2)[selected_indices] = selected_ends
        is_tracked.reshape(-1, 1)[selected_indices] = selected_flags
        error.reshape(-1, 1)[selected_indices] = selected_errors
    return np.where(is_tracked[..., None], ends - starts, 0), is_tracked, np.where(is_tracked, error, 0)


def track_grid(pyramid: ImagePyramid, geometry: PixelGeometry) -> PointTracks:
    """Track the grid points from each frame of `pyramid` to the next."""
    # A coarse point may have followed a fast subject, so its flow initialises only the cells that change fast.
    gains, is_fast = _estimate_gains(pyramid.thumbnails[..., 0]), _detect_fast_cells(pyramid.quarter_luma)
    coarse_flow, _, _ = _track_points(
        pyramid.quarter_luma,
        gains,
        points=(_COARSE_POINTS - 1.5) / 4,
        initial_flow=0,
        max_pyramid_level=1,
        mask=is_fast @ _COARSE_POINT_MASK,
    )
    initial_flow = 4 * coarse_flow[:, _NEAREST_COARSE_POINT] * is_fast[..., None]
    chunks = (slice(first, first + _CHUNK_FRAMES) for first in range(0, len(gains), _CHUNK_FRAMES))
    chunk_results = (
        _track_points(pyramid.luma[chunk.start : chunk.stop + 1], gains[chunk], GRID_POINTS, initial_flow[chunk], 0)
        for chunk in chunks
    )
    flow, is_tracked, error = map(np.concatenate, zip(*chunk_results, strict=True))
    return PointTracks(geometry.to_complex(flow), is_tracked, error)


def _compute_abs_squared(values: Complexes) -> Floats:
    return np.square(values.real) + np.square(values.imag)


def _compute_squared_residuals(
    flow: Complexes, positions: Complexes, translations: Complexes, scale_rotations: Complexes
) -> Floats:
    """Return |flow - translation - scale_rotation * position| squared, shape (frames, candidates, points).

    The square is expanded so that it is a single matrix product.
    """
    ones, position = np.ones(flow.shape, np.float32), np.broadcast_to(positions, flow.shape)
    candidate_terms = -2 * translations, -2 * scale_rotations, 2 * translations * scale_rotations.conj()
    point_terms = flow, flow * positions.conj(), position
    left = np.dstack(
        [
            *(part for z in candidate_terms for part in (z.real, z.imag)),
            ones,
            _compute_abs_squared(translations),
            _compute_abs_squared(scale_rotations),
        ]
    )
    right = np.stack(
        [
            *(part for z in point_terms for part in (z.real, z.imag)),
            _compute_abs_squared(flow),
            ones,
            _compute_abs_squared(position),
        ],
        axis=1,
    )
    squared_residuals: Floats = left @ right
    return np.abs(squared_residuals, out=squared_residuals)


def fit_global_motion(flow: Complexes, is_tracked: NDArray[np.bool_], positions: Complexes) -> GlobalMotion:
    """Fit the background's motion in each frame to `flow`, shape (frames, points), of the points at `positions`.

    Each pair of points gives a candidate transform. The best-fitting one is refined by reweighted least squares.
    """
    weights = (is_tracked * _PRIOR_WEIGHTS).astype(np.float32)
    scale_rotations = (flow - flow[:, _PARTNER_INDEX]) / (positions - positions[_PARTNER_INDEX])
    translations = flow - scale_rotations * positions
    residuals = _compute_squared_residuals(flow, positions, translations, scale_rotations)
    # A logarithmic cost rewards close fits at every scale, so no threshold has to suit both slow and fast motion.
    costs = residuals + np.float32(TRACKING_NOISE**2)
    costs = np.log(costs, out=costs) @ weights[..., None]
    best_candidate = np.argmin(costs[..., 0] + ~(is_tracked & is_tracked[:, _PARTNER_INDEX]) * 1e6, axis=1)
    frame_rows = np.arange(len(flow))
    residual = residuals[frame_rows, best_candidate]
    rank = np.minimum((is_tracked.sum(axis=1) * RESIDUAL_SCALE_QUANTILE).astype(int) + 1, is_tracked.shape[1] - 1)
    sorted_residuals = np.sort(np.where(is_tracked, residual, 1), axis=1)
    squared_scale = sorted_residuals[frame_rows, rank] + np.float32(TRACKING_NOISE**2 / 4)
    for _ in range(2):
        robust_weights = weights * np.square(np.maximum(1 - residual / (OUTLIER_RATIO * squared_scale[:, None]), 0))
        total_weight = robust_weights.sum(axis=1) + np.float32(1e-6)
        centre = robust_weights @ positions / total_weight
        mean_flow = (robust_weights * flow).sum(axis=1) / total_weight
        offsets = positions - centre[:, None]
        covariance = (robust_weights * offsets.conj() * flow).sum(axis=1)
        variance = (robust_weights * _compute_abs_squared(offsets)).sum(axis=1)
        scale_rotation = covariance / (variance + SCALE_ROTATION_REGULARISATION)
        translation = mean_flow - scale_rotation * centre
        residual = _compute_abs_squared(flow - translation[:, None] - scale_rotation[:, None] * positions)
    max_residual = np.float32(INLIER_TOLERANCE**2) + SQUARED_RELATIVE_INLIER_TOLERANCE * _compute_abs_squared(flow)
    is_inlier = is_tracked & (residual < max_residual)
    return GlobalMotion(translation, scale_rotation, is_inlier, np.sqrt(squared_scale))


def estimate_strain(flow: Complexes, global_motion: GlobalMotion, positions: Complexes) -> Complexes:
    """Return the shear and anisotropic scaling of the background per frame, in the unit of `scale_rotation`.

    Parallax resembles a rotation or a change of scale, but always has as much strain. A roll or a zoom has none.
    """
    terms = np.stack([np.ones_like(positions), positions, positions.conj()], axis=1)
    weighted = terms.conj().T * global_motion.is_inlier[:, None]
    normal_matrix = weighted @ terms + np.eye(3) * SCALE_ROTATION_REGULARISATION
    coefficients: Complexes = np.linalg.solve(normal_matrix, weighted @ flow[..., None])
    return coefficients[:, 2, 0]


def compensate_motion(images: Bytes, global_motion: GlobalMotion, geometry: PixelGeometry) -> Bytes:
    """Warp each half-size image of a (frames, rows, columns, channels) stack by its `global_motion`."""
    frame_count, row_count, column_count = images.shape[:3]
    pixel_width, pixel_height = geometry.pixel_width * 2, geometry.pixel_height * 2
    is_reliable = global_motion.inlier_fraction > MIN_COMPENSATED_INLIER_FRACTION
    translation, scale_rotation = global_motion.translation * is_reliable, global_motion.scale_rotation * is_reliable
    warps = np.empty((frame_count, 2, 3))
    warps[:, 0, 0] = warps[:, 1, 1] = 1 + scale_rotation.real
    warps[:, 0, 1] = -scale_rotation.imag * pixel_height / pixel_width
    warps[:, 1, 0] = scale_rotation.imag * pixel_width / pixel_height
    centre = np.array([column_count - 1, row_count - 1]) / 2
    shift_pixels = np.stack([translation.real / pixel_width, translation.imag / pixel_height], axis=1)
    warps[:, :, 2] = centre - warps[:, :, :2] @ centre + shift_pixels
    compensated = np.empty_like(images)
    for image, warp, target in zip(images, warps, compensated, strict=True):
        cv2.warpAffine(image, warp, (column_count, row_count), target, borderMode=cv2.BORDER_REPLICATE)
    return compensated
