"""Refine a view against paired query frames and source samples: fit its corners, and mask captions and logos."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.alignment.tracing.view_geometry import SourceView, compute_cell_steps, compute_visible_mask, get_box_corners
from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.index_keys import compute_corner_response, compute_cosine_similarity
from mp7gen.fingerprint.sketch import build_blur_matrix

# Tuned on the queries of benchmarks/yardstick, seed 1. Similarities are cosines between sketches.
_CONVERGENCE_SIMILARITY = 0.003  # A fit stops once an iteration improves the similarity by less than this.
_MAX_OCCLUDED_FRACTION = 0.25  # of the visible cells, by captions and logos
# An occluded cell's minimum squared error: absolute, and relative to the typical cell's.
_OCCLUSION_MIN_ERROR, _OCCLUSION_ERROR_RATIO = 0.3, 2.5
# In the query or the source, an occluded cell's variance is below this fraction of its error.
_OCCLUSION_VARIANCE_RATIO = 0.35
_OCCLUSION_MIN_IMPROVEMENT = 0.02  # the similarity that masking the occluded cells must add

# Displacements of a view's corners: shift and scale in x and y, then two shears and two keystones.
_CORNER_X, _CORNER_Y = (get_box_corners((-1, -1, 1, 1))).T
_WARP_BASIS = np.array(
    [np.outer(shape, axis) for shape, axis in [
        (_CORNER_X * _CORNER_X, (1, 0)), (_CORNER_X * _CORNER_X, (0, 1)), (_CORNER_X, (1, 0)), (_CORNER_Y, (0, 1)),
        (_CORNER_Y, (1, 0)), (_CORNER_X, (0, 1)), (_CORNER_X * _CORNER_Y, (1, 0)), (_CORNER_X * _CORNER_Y, (0, 1)),
    ]]
)  # fmt: skip


class ViewFit(NamedTuple):
    """The result of `fit_view_corners`, with the similarity of the sketches and of their corner responses."""

    view: SourceView
    similarity: float
    corner_similarity: float


def fit_view_corners(
    view: SourceView,
    window: QueryWindow,
    frame_indices: Integers,
    source_sketches: AnyFloats,
    *,
    max_iterations: int,
    parameter_count: int,
    min_visible_fraction: float,
) -> ViewFit:
    """Fit the corners of `view` by damped Gauss-Newton steps, using the first `parameter_count` rows of `_WARP_BASIS`.

    `source_sketches` has one row for each of `frame_indices`. The frame times are fitted too; otherwise the view would
    compensate for a small time error during a pan.
    """
    corner_displacements = _WARP_BASIS[:parameter_count] @ (0.21 * compute_cell_steps(view.corners))
    time_basis = np.vander(np.linspace(-1, 1, len(source_sketches)), 2 if len(source_sketches) > 4 else 1).T
    frame_positions = frame_indices.astype(float)
    best_view = view
    best_similarity = corner_similarity = 0.0
    for remaining_iterations in range(max_iterations, -1, -1):
        if compute_visible_mask(view.corners, view.region).mean() < min_visible_fraction:
            break
        visible_mask, target_sketches = view.visible_mask, source_sketches * view.visible_mask
        frame_indices, next_frame_indices = (
            np.rint(frame_positions + frame_offset).clip(0, len(window) - 1).astype(int) for frame_offset in (0, 1)
        )
        sketches = window.compute_sketches_at_one_scale(
            np.r_[view.corners[None], view.corners + corner_displacements], visible_mask, frame_indices
        )
        similarity = float(compute_cosine_similarity(sketches[0], target_sketches).mean())
        if similarity > best_similarity:
            best_view = view
            query_corners = compute_corner_response(sketches[0], visible_mask).ravel()
            source_corners = compute_corner_response(target_sketches, visible_mask).ravel()
            corner_similarity = float(compute_cosine_similarity(query_corners, source_corners))
        best_similarity, improvement = max(similarity, best_similarity), similarity - best_similarity
        if improvement < _CONVERGENCE_SIMILARITY or not remaining_iterations:
            break
        temporal_gradient = (
            window.compute_sketches_at_one_scale(view.corners[None], visible_mask, next_frame_indices)[0] - sketches[0]
        )
        jacobian = np.r_[sketches[1:] - sketches[0], time_basis[..., None] * temporal_gradient].reshape(
            parameter_count + len(time_basis), -1
        )
        normal_matrix = jacobian @ jacobian.T
        damping = np.diag(0.01 * normal_matrix.diagonal() + 0.002 * normal_matrix.trace() / parameter_count + 1e-3)
        # The step is underestimated by about the fraction of the sketches that does not match, so scale it up.
        step = np.linalg.solve(normal_matrix + damping, jacobian @ (target_sketches - similarity * sketches[0]).ravel())
        step = np.clip(step / max(similarity, 0.4) ** 2, -4, 4)
        view = replace(view, corners=view.corners + np.tensordot(step[:parameter_count], corner_displacements, 1))
        frame_positions = frame_indices + step[parameter_count:] @ time_basis
    return ViewFit(best_view, best_similarity, corner_similarity)


def mask_occlusions(
    view: SourceView, window: QueryWindow, frame_indices: Integers, source_sketches: AnyFloats
) -> SourceView:
    """Return `view` with the cells masked that always differ and, like a caption, are static in the query or source.

    `source_sketches` has one row for each of `frame_indices`.
    """
    visible_mask = compute_visible_mask(view.corners, view.region)
    smoothing = build_blur_matrix(0.8, source_sketches.dtype)
    query_sketches = window.compute_sketches_at_one_scale(view.corners[None], visible_mask, frame_indices)[0]
    source_sketches = source_sketches * visible_mask
    errors = ((query_sketches - source_sketches) ** 2).mean(axis=0) @ smoothing
    errors *= (
        np.minimum(query_sketches.var(axis=0) @ smoothing, source_sketches.var(axis=0) @ smoothing)
        < _OCCLUSION_VARIANCE_RATIO * errors
    )
    error_threshold = max(
        _OCCLUSION_MIN_ERROR,
        _OCCLUSION_ERROR_RATIO * np.percentile(errors[visible_mask], 40),
        np.quantile(errors[visible_mask], 1 - _MAX_OCCLUDED_FRACTION),
    )
    unoccluded_mask = errors <= error_threshold
    masked_sketches = window.compute_sketches_at_one_scale(
        view.corners[None], visible_mask & unoccluded_mask, frame_indices
    )[0]
    if (
        compute_cosine_similarity(masked_sketches, source_sketches * unoccluded_mask).mean()
        < compute_cosine_similarity(query_sketches, source_sketches).mean() + _OCCLUSION_MIN_IMPROVEMENT
    ):
        unoccluded_mask[:] = True
    return replace(view, unoccluded_mask=unoccluded_mask)
