"""Align a query window with a stored video: fit its time offset and speed, and how its image was cropped."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mp7gen.alignment.tracing.alignment import Alignment, SourceTransform
from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.alignment.tracing.time_fitting import (
    CANDIDATE_SPEEDS,
    NEUTRAL_SIMILARITY,
    SEARCH_STEPS,
    LinearTimeMap,
    compute_gains,
    find_best_run,
    refine_time_map,
)
from mp7gen.alignment.tracing.view_fitting import fit_view_corners, mask_occlusions
from mp7gen.alignment.tracing.view_geometry import (
    FRAME_BOX,
    compute_visible_mask,
    get_box_corners,
    get_box_inside_bars,
    map_unit_points,
    normalize_points,
)
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import (
    BLANK_DENSITY,
    compute_cosine_similarity,
    compute_density,
    compute_informative_mask,
    normalize_vectors,
)
from mp7gen.fingerprint.sketch import CELL_COUNT

# Tuned on the queries of benchmarks/yardstick, seed 1. Similarities are cosines between sketches.
_MIN_SEED_SIMILARITY, _MIN_CORNER_SIMILARITY = 0.56, 0.25
_MIN_VISIBLE_FRACTION, _MIN_VISIBLE_FRACTION_PORTRAIT = 0.33, 0.15  # of the source's image
_SEARCH_RADIUS_SECONDS = 45  # the source is searched this far on each side of a seed
_SEED_RADIUS_SECONDS = 0.4  # the view is first fitted this far on each side of a seed
# An alignment may have this much less gain than the video's other alignments, and still be tried.
_COMPETING_GAIN_MARGIN = 0.03
# A seed tries at most this many source samples, whose gains are within this margin of the best.
_MAX_CANDIDATE_SAMPLES, _CANDIDATE_GAIN_MARGIN = 48, 0.25
_CONVERGENCE_SECONDS = 0.08  # A fit stops once an iteration changes the time map by less than this.


class Aligner:
    """Fit one query window to the part of one stored video around an initial transform."""

    def __init__(
        self,
        window: QueryWindow,
        video_id: int,
        fingerprint: Fingerprint,
        initial_transform: SourceTransform,
        competing_gains: AnyFloats,
    ) -> None:
        """`competing_gains` is the best gain of the video's other alignments at each frame of `window`."""
        self._competing_gains = np.maximum(competing_gains - _COMPETING_GAIN_MARGIN, 0).astype(np.float32)
        centre_sample = int(
            (initial_transform.time_map((window.start + window.end) / 2) - fingerprint.start) * SAMPLE_RATE
        )
        self._first_sample = max(0, centre_sample - _SEARCH_RADIUS_SECONDS * SAMPLE_RATE)
        self._source = fingerprint[self._first_sample : max(0, centre_sample + _SEARCH_RADIUS_SECONDS * SAMPLE_RATE)]
        self._window, self._video_id, self._transform = window, video_id, initial_transform
        self._source_sketches, self._source_bars = self._source.unpack_sketches(), self._source.unpack_bars()
        self._speeds, self._is_narrow = CANDIDATE_SPEEDS, initial_transform.view.is_narrow
        self._min_visible_fraction = _MIN_VISIBLE_FRACTION_PORTRAIT if self._is_narrow else _MIN_VISIBLE_FRACTION

    def iter_seed_alignments(self, *, is_strong_seed: bool) -> Iterator[Alignment]:
        """Yield the best alignment through the seed's query frame, then a fallback at speed 1 if its speed differs.

        Yields nothing if the sketches are dissimilar. With `is_strong_seed`, a fit of the seed's own sample is
        sufficient.
        """
        initial_transform = self._transform
        if not self._fit_seed(_SEED_RADIUS_SECONDS):
            # The neighbouring samples do not fit if the copy runs backwards or its crop moves.
            self._transform = initial_transform
            if not (is_strong_seed and self._fit_seed(0.5 / SAMPLE_RATE)):
                return
        fitted_transform = self._transform
        if best_alignment := self._find_best_alignment(initial_transform):
            yield best_alignment
        # A speed other than 1 may only be a compromise between the two sides of a jump cut.
        if best_alignment and best_alignment.transform.time_map.speed != 1:
            self._transform, self._speeds = fitted_transform, CANDIDATE_SPEEDS[:1]
            yield from filter(None, [self._find_best_alignment(initial_transform)])

    def _find_best_alignment(self, initial_transform: SourceTransform) -> Alignment | None:
        """`PanningAligner` overrides this, and restarts from `initial_transform` to try a moving crop."""
        return self._fit_until_converged()

    def extend_alignment(self, pivot_frame: int) -> Alignment | None:
        """Continue an adjacent window's transform through `pivot_frame`, correcting only for small drift."""
        alignment = self._fit_continuation(pivot_frame) if len(self._source) else None
        return replace(alignment, is_continuation=True) if alignment else None

    def _fit_continuation(self, pivot_frame: int) -> Alignment | None:
        self._fit_time(pivot_frame, search_globally=False)
        return self._build_alignment()

    def _fit_seed(self, radius_seconds: float) -> bool:
        """Fit the view to the samples within `radius_seconds` of the seed, and return whether they are similar."""
        time_map = self._transform.time_map
        sample_indices, frame_indices = self._pair_samples_with_frames(time_map)
        is_near_seed = np.abs(self._window.times[frame_indices] - time_map.query_seconds) < radius_seconds
        return self._fit_view(
            sample_indices[is_near_seed],
            frame_indices[is_near_seed],
            max_iterations=4,
            parameter_count=4,
            min_similarity=_MIN_SEED_SIMILARITY,
        )

    def _fit_until_converged(self) -> Alignment | None:
        """Fit the time map and the view alternately, until the time map converges. Return None on a poor fit."""
        seed_frame = int(self._window.get_frame_indices(np.array(self._transform.time_map.query_seconds)))
        run_mask = self._fit_time(seed_frame, search_globally=True)
        for _ in range(4):
            sample_indices, frame_indices = self._pair_samples_with_frames(self._transform.time_map)
            is_in_run = run_mask[frame_indices]
            sample_indices, frame_indices = sample_indices[is_in_run], frame_indices[is_in_run]
            if not self._fit_view(
                sample_indices,
                frame_indices,
                max_iterations=3,
                parameter_count=4 if self._is_narrow else 8,
                min_similarity=NEUTRAL_SIMILARITY,
            ):
                return None
            self._mask_occlusions(sample_indices, frame_indices)
            previous_time_map = self._transform.time_map
            run_mask = self._fit_time(int(np.median(np.flatnonzero(run_mask))), search_globally=True)
            time_shifts = [
                self._transform.time_map(time) - previous_time_map(time)
                for time in self._window.times[run_mask][[0, -1]]
            ]
            if np.abs(time_shifts).max() < _CONVERGENCE_SECONDS:
                break
        return self._build_alignment() if len(self._window) > 1 else self._align_still_image()

    def _build_alignment(self, pan_columns: AnyFloats | None = None) -> Alignment | None:
        """Return the alignment for the current transform, or None if no source sample falls in the window.

        `pan_columns` shifts the view at each of the samples that `_pair_samples_with_frames` returns.
        """
        time_map, unoccluded_mask = self._transform.time_map, self._transform.view.unoccluded_mask
        sample_indices, frame_indices = self._pair_samples_with_frames(time_map)
        if not len(sample_indices):
            return None
        pan_columns = np.zeros(len(sample_indices)) if pan_columns is None else pan_columns
        query_sketches = np.empty((len(sample_indices), CELL_COUNT), np.float32)
        visible_masks = np.empty((len(sample_indices), CELL_COUNT), bool)
        unmasked_similarity = np.empty(len(sample_indices))
        for group_mask, corners, visible_mask in self._group_samples_by_view(sample_indices, pan_columns):
            visible_masks[group_mask] = visible_mask & unoccluded_mask
            query_sketches[group_mask] = unmasked_sketches = self._window.compute_sketches_at_one_scale(
                corners[None], visible_mask & unoccluded_mask, frame_indices[group_mask]
            )[0]
            if not unoccluded_mask.all():
                unmasked_sketches = self._window.compute_sketches_at_one_scale(
                    corners[None], visible_mask, frame_indices[group_mask]
                )[0]
            unmasked_similarity[group_mask] = compute_cosine_similarity(
                unmasked_sketches, self._source_sketches[sample_indices[group_mask]] * visible_mask
            )
        source_sketches = self._source_sketches[sample_indices] * visible_masks
        gains = compute_gains(
            compute_cosine_similarity(query_sketches, source_sketches),
            compute_density(query_sketches),
            compute_density(source_sketches),
            visible_masks.mean(axis=1),
        )
        source_times = time_map.source_seconds + time_map.speed * (self._window.times - time_map.query_seconds)
        sample_positions = (source_times - self._source.start) * SAMPLE_RATE
        frame_gains = gains[np.clip(np.floor(sample_positions).astype(int) - sample_indices[0], 0, len(gains) - 1)]
        frame_gains[(sample_positions < -0.5) | (sample_positions > len(self._source) + 0.5)] = -NEUTRAL_SIMILARITY
        flatness = self._source.unpack_flatness()[sample_indices]
        informative_mask = compute_informative_mask(self._source_sketches[sample_indices])
        query_times = self._window.times[frame_indices]
        return Alignment(
            video_id=self._video_id,
            transform=self._transform,
            query_times=query_times,
            sample_indices=sample_indices + self._first_sample,
            pan_columns=pan_columns,
            query_sketches=query_sketches,
            source_sketches=source_sketches,
            visible_masks=visible_masks,
            unmasked_similarity=unmasked_similarity,
            flatness=flatness,
            informative_mask=informative_mask,
            frame_gains=frame_gains,
        )

    def _pair_samples_with_frames(self, time_map: LinearTimeMap) -> tuple[Integers, Integers]:
        """Return the indices of the source samples that `time_map` puts in the window, and the frame index of each."""
        source_times = self._source.start + (np.arange(len(self._source)) + 0.5) / SAMPLE_RATE
        query_times = time_map.query_seconds + (source_times - time_map.source_seconds) / time_map.speed
        # Widen a very short window, so that a still image is paired with one sample.
        tolerance = max(0.0, 0.13 / abs(time_map.speed) - (self._window.end - self._window.start) / 2)
        (sample_indices,) = np.nonzero(
            (query_times >= self._window.start - tolerance) & (query_times < self._window.end + tolerance)
        )
        return sample_indices, self._window.get_frame_indices(query_times[sample_indices])

    def _group_samples_by_view(
        self, sample_indices: Integers, pan_columns: AnyFloats | float = 0
    ) -> list[tuple[Booleans, AnyFloats, Booleans]]:
        """Return (sample mask, corners, visible cell mask) for each distinct pan and bar size in `sample_indices`."""
        view = self._transform.view
        # A view that is entirely inside its region does not show where the query's image ends, so use the whole frame.
        region = FRAME_BOX if compute_visible_mask(view.corners, view.region).all() else view.region
        group_keys = np.c_[self._source_bars[sample_indices], np.broadcast_to(pan_columns, len(sample_indices))]
        groups = []
        for *bars, pan in sorted(set(map(tuple, group_keys.tolist()))):
            relative_corners = normalize_points(
                get_box_corners(get_box_inside_bars(bars)), get_box_inside_bars(self._transform.bars)
            )
            corners = map_unit_points(view.shift_horizontally(pan).corners if pan else view.corners, relative_corners)
            groups.append(((group_keys == (*bars, pan)).all(axis=1), corners, compute_visible_mask(corners, region)))
        return groups

    def _fit_view(
        self,
        sample_indices: Integers,
        frame_indices: Integers,
        *,
        max_iterations: int,
        parameter_count: int,
        min_similarity: float = 0,
    ) -> bool:
        """Fit the view to at most eight of the paired samples, with `fit_view_corners`.

        Returns whether the sketches then reach `min_similarity` and their corner responses `_MIN_CORNER_SIMILARITY`.
        """
        is_usable = (self._source_bars[sample_indices] == self._transform.bars).all(axis=1) & (
            compute_density(self._source_sketches[sample_indices]) > BLANK_DENSITY
        )
        if not is_usable.any():
            return False
        selected_indices = np.flatnonzero(is_usable)[:: -(-is_usable.sum() // 8)]
        fit = fit_view_corners(
            self._transform.view,
            self._window,
            frame_indices[selected_indices],
            self._source_sketches[sample_indices[selected_indices]],
            max_iterations=max_iterations,
            parameter_count=parameter_count,
            min_visible_fraction=self._min_visible_fraction,
        )
        self._transform = replace(self._transform, view=fit.view)
        return fit.similarity >= min_similarity and fit.corner_similarity >= _MIN_CORNER_SIMILARITY

    def _mask_occlusions(self, sample_indices: Integers, frame_indices: Integers) -> None:
        has_same_bars = (self._source_bars[sample_indices] == self._transform.bars).all(axis=1)
        source_sketches = self._source_sketches[sample_indices[has_same_bars]]
        view = mask_occlusions(self._transform.view, self._window, frame_indices[has_same_bars], source_sketches)
        self._transform = replace(self._transform, view=view)

    def _align_still_image(self) -> Alignment | None:
        """Return the best alignment of a still image among the nearby samples.

        The view is refitted for each sample, because a pan is indistinguishable from a shifted crop.
        """
        initial_transform, alignments = self._transform, []
        for shift in SEARCH_STEPS[:5] / SAMPLE_RATE:
            source_seconds = initial_transform.time_map.source_seconds + float(shift)
            time_map = replace(initial_transform.time_map, source_seconds=source_seconds)
            self._transform = replace(initial_transform, time_map=time_map)
            self._fit_view(*self._pair_samples_with_frames(time_map), max_iterations=3, parameter_count=8)
            alignments.append(self._build_alignment())
        return max(filter(None, alignments), key=lambda alignment: alignment.unmasked_similarity.max(), default=None)

    def _fit_time(self, pivot_frame: int, *, search_globally: bool, gains: AnyFloats | None = None) -> Booleans:
        """Fit the time map that gives the best contiguous run through `pivot_frame`, and return the run's frame mask.

        Without `search_globally`, only refine the current offset and speed.
        """
        window, time_map = self._window, self._transform.time_map
        gains = self._compute_gain_table(time_map) if gains is None else gains
        source_times = np.array([time_map(float(window.times[pivot_frame])) - self._source.start])
        speeds = np.array([time_map.speed])
        if search_globally:
            pivot_gains = gains[max(0, pivot_frame - 2) : pivot_frame + 3, 1:-1].max(axis=0)
            candidate_samples = np.argsort(-pivot_gains, kind="stable")[:_MAX_CANDIDATE_SAMPLES]
            source_times = (
                candidate_samples[pivot_gains[candidate_samples] >= pivot_gains.max() - _CANDIDATE_GAIN_MARGIN] + 0.5
            ) / SAMPLE_RATE
            source_times, speeds = np.r_[source_times, source_times + 0.5 / SAMPLE_RATE], self._speeds
        source_time, speed, run_mask = find_best_run(
            gains - self._competing_gains[:, None], window, pivot_frame, source_times, speeds
        )
        time_map = refine_time_map(
            gains, window, run_mask, LinearTimeMap(float(window.times[pivot_frame]), source_time, speed)
        )
        time_map = replace(time_map, source_seconds=self._source.start + time_map.source_seconds)
        self._transform = replace(self._transform, time_map=time_map)
        return run_mask

    def _compute_gain_table(self, time_map: LinearTimeMap) -> AnyFloats:
        """Return the (frames, samples + 2) gains of each window frame against each source sample.

        The first and last columns stand for times outside the source.
        """
        table = np.full((len(self._window), len(self._source) + 2), -NEUTRAL_SIMILARITY, np.float32)
        groups = self._group_samples_by_view(np.arange(len(self._source)))
        paired_samples = self._pair_samples_with_frames(time_map)[0]
        groups.sort(key=lambda group: (-group[0][paired_samples].sum(), -group[0].sum()))
        for group_mask, corners, visible_mask in groups[:4]:
            query_sketches = self._window.compute_sketches_at_one_scale(
                corners[None], visible_mask & self._transform.view.unoccluded_mask, np.arange(len(self._window))
            )[0]
            source_sketches = self._source_sketches[group_mask] * (visible_mask & self._transform.view.unoccluded_mask)
            similarity = normalize_vectors(query_sketches) @ normalize_vectors(source_sketches).T
            table[:, 1:-1][:, group_mask] = compute_gains(
                similarity,
                compute_density(query_sketches)[:, None],
                compute_density(source_sketches),
                visible_mask.mean(),
            )
        return table
