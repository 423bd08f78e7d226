"""Align a portrait crop, which may move across its source to follow a subject."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.alignment.tracing.aligner import Aligner
from mp7gen.alignment.tracing.alignment import Alignment, SourceTransform
from mp7gen.alignment.tracing.time_fitting import NEUTRAL_SIMILARITY, compute_gains
from mp7gen.alignment.tracing.view_geometry import SourceView
from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.index_keys import compute_density, normalize_vectors
from mp7gen.fingerprint.sketch import CELL_COUNT, GRID_COLUMNS, GRID_ROWS

_POSITIONS_PER_COLUMN = 4  # crop positions tried per column of cells
# Tuned on portrait crops of the 15 stored videos of benchmarks/yardstick.
_SUFFICIENT_STATIC_GAIN = 0.33  # a moving crop is not tried if a static one has this mean gain
_CHANCE_GAIN = 0.1  # what taking the best of all crop positions adds for unrelated images
# In units of gain: the cost of moving one column between samples, and the maximum cost of any move.
_MOVE_COST, _JUMP_COST = 0.03, 0.6
_MIN_MOVING_IMPROVEMENT = 0.04  # the mean gain that a moving crop must add


class PanningAligner(Aligner):
    """An aligner for narrow views. It tries a static crop, and then one that moves from sample to sample."""

    def _find_best_alignment(self, initial_transform: SourceTransform) -> Alignment | None:
        static_alignment = self._fit_until_converged()
        if len(self._window) == 1 or _compute_mean_gain(static_alignment) > _SUFFICIENT_STATIC_GAIN:
            return static_alignment
        self._transform = initial_transform
        moving_alignment = self._fit_moving_crop(
            int(self._window.get_frame_indices(np.array(initial_transform.time_map.query_seconds))),
            search_globally=True,
        )
        return (
            moving_alignment
            if _compute_mean_gain(moving_alignment) > _compute_mean_gain(static_alignment) + _MIN_MOVING_IMPROVEMENT
            else static_alignment
        )

    def _fit_continuation(self, pivot_frame: int) -> Alignment | None:
        return self._fit_moving_crop(pivot_frame, search_globally=False)

    def _fit_moving_crop(self, pivot_frame: int, *, search_globally: bool) -> Alignment | None:
        pan_columns, gains = self._compute_gains_by_pan(self._transform.view)
        best_gains = np.pad(gains.max(axis=0) - _CHANCE_GAIN, ((0, 0), (1, 1)), constant_values=-NEUTRAL_SIMILARITY)
        self._fit_time(pivot_frame, search_globally=search_globally, gains=best_gains)
        sample_indices, frame_indices = self._pair_samples_with_frames(self._transform.time_map)
        if not len(sample_indices):
            return None
        return self._build_alignment(
            pan_columns[_find_best_pan_path(gains[:, frame_indices, sample_indices].T, pan_columns)]
        )

    def _compute_gains_by_pan(self, view: SourceView) -> tuple[AnyFloats, AnyFloats]:
        """Return the pans, in columns, that keep `view` inside the source, and their (pans, frames, samples) gains."""
        source_grids = self._source_sketches.reshape(-1, GRID_ROWS, GRID_COLUMNS)
        pan_columns, gains = [], []
        # Sample from the centre, so that no cell of the crop falls outside the sketch.
        centre_pan = round(GRID_COLUMNS / 2 - np.mean(np.flatnonzero(view.visible_mask) % GRID_COLUMNS))
        for pan in centre_pan + np.arange(_POSITIONS_PER_COLUMN) / _POSITIONS_PER_COLUMN:
            shifted_view = view.shift_horizontally(pan)
            columns = np.flatnonzero(shifted_view.visible_mask.reshape(GRID_ROWS, GRID_COLUMNS).any(axis=0))
            query_strips = self._window.compute_sketches_at_one_scale(
                shifted_view.corners[None], shifted_view.visible_mask, np.arange(len(self._window))
            )[0]
            query_strips = query_strips.reshape(-1, GRID_ROWS, GRID_COLUMNS)[..., columns].reshape(
                len(query_strips), -1
            )
            column_windows = sliding_window_view(source_grids, len(columns), axis=2).transpose(2, 0, 1, 3)
            source_strips = column_windows.reshape(len(column_windows), len(source_grids), -1)
            similarity = normalize_vectors(query_strips) @ normalize_vectors(source_strips).transpose(0, 2, 1)
            gains.append(
                compute_gains(
                    similarity,
                    compute_density(query_strips)[:, None],
                    compute_density(source_strips)[:, None],
                    query_strips.shape[1] / CELL_COUNT,
                )
            )
            pan_columns.append(pan + np.arange(len(source_strips)) - columns[0])
        return np.concatenate(pan_columns), np.concatenate(gains)


def _compute_mean_gain(alignment: Alignment | None) -> float:
    return float(alignment.frame_gains.clip(min=0).mean()) if alignment else 0.0


def _find_best_pan_path(gains: AnyFloats, pan_columns: AnyFloats) -> Integers:
    """Return the pan index per sample that maximizes (samples, pans) `gains` minus movement costs, by Viterbi."""
    distances = np.abs(pan_columns[:, None] - pan_columns)
    costs = np.minimum(_MOVE_COST * distances * (1 + distances), _JUMP_COST)
    totals, backpointers = gains[0], []
    for sample_gains in gains[1:]:
        transition_totals = totals - costs
        backpointers.append(transition_totals.argmax(axis=1))
        totals = transition_totals.max(axis=1) + sample_gains
    path = [totals.argmax()]
    for backpointer in reversed(backpointers):
        path.append(backpointer[path[-1]])
    return np.array(path[::-1])
