"""Compute `FrameFeatures` for each frame that `select_frames` keeps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from mp7gen.analysis.features import motion_estimation, transition_features
from mp7gen.analysis.features.frame_subsampling import select_frames
from mp7gen.analysis.features.image_stacks import ImagePyramid, crop_and_resize
from mp7gen.analysis.features.transition_features import HISTORY_FRAMES, SLOW_HISTORY_FRAMES
from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, Bytes, FrameBatch
from mp7gen.descriptors.yuv_histograms import compute_yuv_histograms
from mp7gen.fingerprint.fingerprinter import MAX_BAR_LEVEL, find_bars
from mp7gen.parallel.threads import MapFunction

MAX_FEATURE_DELAY = SLOW_HISTORY_FRAMES // 2
MAX_BLACK_LUMA = 48  # Worn tape raises black well above 16.
BAR_LUMA_TOLERANCE = 10  # Grey levels above the darkest pixel that still count as a black bar.
_MIN_BATCH_FRAMES = 288  # A third as many frames take 10% longer, and more only add latency at the end.


@dataclass(frozen=True)
class FrameFeatures:
    """Arrays with one row per measured frame. Motion and differences are relative to the previous measured frame."""

    frame_indices: Array  # Indices in the video. Skipped and repeated frames leave gaps.
    strides: Array  # Video frames since the previous measured frame.
    seconds: Array
    intervals: Array  # Seconds since the previous measured frame.
    luma: Bytes
    chroma: Bytes
    thumbnails: Bytes  # Shape (frames, 10, 16, 3): YUV, with black bars cropped.
    histograms: Floats
    # Mean displaced frame difference.
    mdfd: Floats
    # Shape (frames, grid points), as are `is_tracked` and `point_positions`.
    flow: motion_estimation.Complexes
    is_tracked: Array
    point_positions: motion_estimation.Complexes
    transition_features: Floats

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, frames: slice) -> Self:
        return type(self)(*(values[frames] for values in vars(self).values()))

    @classmethod
    def concatenate_batches(cls, batches: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))

    @property
    def velocities(self) -> motion_estimation.Complexes:
        """The flow of each grid point, in frame widths per second."""
        return np.asarray(self.flow / self.intervals[:, None].astype(np.float32), np.complex64)

    @property
    def frame_batch(self) -> FrameBatch:
        return FrameBatch(self.frame_indices, self.seconds, self.luma, self.chroma)


def _detect_bar_sizes(max_luma: Bytes, previous_bar_sizes: tuple[int, int]) -> tuple[int, int]:
    """Return the width of the side bars and the height of the top and bottom bars, in pixels.

    `max_luma` is each pixel's maximum over several frames.
    """
    black_threshold = min(max(int(max_luma.min()) + BAR_LUMA_TOLERANCE, MAX_BAR_LEVEL), MAX_BLACK_LUMA)
    bar_width, bar_height = find_bars(max_luma[None], previous_bar_sizes, black_threshold)[0].tolist()
    return bar_width, bar_height


def _crop_bars(
    batch: FrameBatch, bar_sizes: tuple[int, int], aspect_ratio: float
) -> tuple[ImagePyramid, motion_estimation.PixelGeometry]:
    """Return the pyramid of `batch` with its black bars cropped, and the displayed size of the resulting pixels."""
    left, top = (bar and bar + 1 for bar in bar_sizes)  # The line next to a bar is partly black.
    rows, columns = slice(top, FRAME_HEIGHT - top), slice(left, FRAME_WIDTH - left)
    luma = crop_and_resize(batch.luma, rows, columns)
    chroma_slices = [slice((side.start + 1) // 2, side.stop // 2) for side in (rows, columns)]
    u, v = (crop_and_resize(batch.chroma[:, plane], *chroma_slices) for plane in (0, 1))
    width_fraction = (columns.stop - columns.start) / FRAME_WIDTH
    height_fraction = (rows.stop - rows.start) / FRAME_HEIGHT
    pixel_height = height_fraction / width_fraction / aspect_ratio / FRAME_HEIGHT
    return ImagePyramid.from_planes(luma, u, v), motion_estimation.PixelGeometry(1 / FRAME_WIDTH, pixel_height)


class _BatchWithBars(NamedTuple):
    """Consecutive frames that have the same black bars."""

    frames: FrameBatch  # The first HISTORY_FRAMES are history, and are not measured again.
    bar_sizes: tuple[int, int]


def _group_by_bars(batches: Iterable[FrameBatch]) -> Iterator[_BatchWithBars]:
    """Join consecutive `batches` with equal bar sizes. The video is padded by repeating its first and last frames."""
    pending: list[FrameBatch] = []  # The history, followed by the batches to measure.
    bar_sizes = 0, 0

    def iter_padded_batches() -> Iterator[FrameBatch]:
        batch = None
        for batch in batches:
            yield batch
        if batch:
            yield FrameBatch.concatenate_batches([batch[-1:]] * MAX_FEATURE_DELAY)

    for batch in iter_padded_batches():
        pending = pending or [FrameBatch.concatenate_batches([batch[:1]] * HISTORY_FRAMES)]
        recent_frames = pending[-1] if len(pending[-1]) >= HISTORY_FRAMES else FrameBatch.concatenate_batches(pending)
        history = recent_frames[-HISTORY_FRAMES:]
        max_luma = np.maximum(history.luma.max(axis=0), batch.luma.max(axis=0))
        previous_bar_sizes, bar_sizes = bar_sizes, _detect_bar_sizes(max_luma, bar_sizes)
        if bar_sizes != previous_bar_sizes and pending[1:]:
            yield _BatchWithBars(FrameBatch.concatenate_batches(pending), previous_bar_sizes)
            pending = [history]
        pending.append(batch)
        if sum(map(len, pending[1:])) >= _MIN_BATCH_FRAMES:
            yield _BatchWithBars(joined := FrameBatch.concatenate_batches(pending), bar_sizes)
            pending = [joined[-HISTORY_FRAMES:]]
    if pending[1:]:
        yield _BatchWithBars(FrameBatch.concatenate_batches(pending), bar_sizes)


class _FeatureHistory(NamedTuple):
    """Per-frame arrays whose history the transition features need, beyond the frames that a batch includes."""

    flow: Array
    cells: Array
    residuals: Array
    histograms: Array
    normalised_luma: Array
    log_levels: Array


# In frames, for each field of `_FeatureHistory`.
_HISTORY_LENGTHS = (
    1,
    HISTORY_FRAMES,
    transition_features.RESIDUAL_HISTORY_FRAMES,
    HISTORY_FRAMES,
    SLOW_HISTORY_FRAMES,
    SLOW_HISTORY_FRAMES,
)


@dataclass(frozen=True)
class _TrackedBatch:
    """A batch after motion estimation.

    `features` has no transition features yet. `history` holds only this batch's rows until `_prepend_history`.
    """

    features: FrameFeatures
    reduced_frames: transition_features.ReducedFrames
    tracks: motion_estimation.PointTracks
    global_motion: motion_estimation.GlobalMotion
    history: _FeatureHistory


def _track_batch(batch_with_bars: _BatchWithBars, aspect_ratio: float) -> _TrackedBatch:
    frames_with_history, batch = batch_with_bars.frames, batch_with_bars.frames[HISTORY_FRAMES:]
    pyramid, geometry = _crop_bars(frames_with_history, batch_with_bars.bar_sizes, aspect_ratio)
    tracks = motion_estimation.track_grid(pyramid[HISTORY_FRAMES - 1 :], geometry)
    global_motion = motion_estimation.fit_global_motion(tracks.flow, tracks.is_tracked, geometry.point_positions)
    previous_images = pyramid.half_yuv[HISTORY_FRAMES - 1 : -1]
    compensated = motion_estimation.compensate_motion(previous_images, global_motion, geometry)
    differences, residuals = transition_features.compute_cell_differences(pyramid[HISTORY_FRAMES:], compensated, tracks)
    intervals = np.diff(frames_with_history.seconds[HISTORY_FRAMES - 1 :])
    # In the padding before the first frame and after the last.
    intervals[intervals <= 0] = transition_features.DEFAULT_INTERVAL_SECONDS
    features = FrameFeatures(
        frame_indices=batch.frame_indices,
        strides=np.maximum(np.diff(frames_with_history.frame_indices[HISTORY_FRAMES - 1 :]), 1),
        seconds=batch.seconds,
        intervals=intervals,
        luma=batch.luma,
        chroma=batch.chroma,
        thumbnails=pyramid.thumbnails[HISTORY_FRAMES:],
        histograms=compute_yuv_histograms(batch.luma, batch.chroma),
        mdfd=transition_features.compute_mdfd(differences),
        flow=tracks.flow,
        is_tracked=tracks.is_tracked,
        point_positions=np.broadcast_to(geometry.point_positions, tracks.flow.shape),
        transition_features=np.empty((len(batch), 0), np.float32),
    )
    reduced_frames = transition_features.ReducedFrames.from_pyramid(pyramid)
    history = _FeatureHistory(
        flow=tracks.flow,
        cells=differences.to_array(),
        residuals=residuals,
        histograms=features.histograms,
        normalised_luma=reduced_frames.normalised_luma[HISTORY_FRAMES:],
        log_levels=reduced_frames.log_levels[HISTORY_FRAMES:],
    )
    return _TrackedBatch(features, reduced_frames, tracks, global_motion, history)


def _prepend_history(batches: Iterable[_TrackedBatch]) -> Iterator[_TrackedBatch]:
    """Yield each batch with the last rows of the earlier batches prepended to its `history`."""
    history = None
    for batch in batches:
        if history is None:
            initial_history = _FeatureHistory(*(rows[:1].repeat(SLOW_HISTORY_FRAMES, axis=0) for rows in batch.history))
            history = initial_history._replace(
                flow=0 * initial_history.flow, cells=0 * initial_history.cells, residuals=0 * initial_history.residuals
            )
        parts = zip(history, _HISTORY_LENGTHS, batch.history, strict=True)
        history = _FeatureHistory(
            *(np.concatenate([old_rows[-length:], new_rows]) for old_rows, length, new_rows in parts)
        )
        yield replace(batch, history=history)


def _compute_transition_features(batch: _TrackedBatch) -> tuple[FrameFeatures, Array]:
    """Return the batch's features with `transition_features` filled in, and the delay of each of its columns."""
    history = batch.history
    values, delays = transition_features.concatenate_features(
        [
            *transition_features.iter_motion_features(batch.tracks, batch.global_motion, history.flow[0]),
            *transition_features.iter_cell_features(history.cells),
            *transition_features.iter_appearance_features(batch.reduced_frames, history.histograms),
            *transition_features.iter_slow_dissolve_features(history.normalised_luma, history.log_levels),
            *transition_features.iter_residual_features(history.residuals),
            *transition_features.iter_interval_features(batch.features.intervals),
        ]
    )
    return replace(batch.features, transition_features=values), delays


def _align_delayed_features(features: FrameFeatures, delays: Array) -> FrameFeatures:
    """Return all but the last MAX_FEATURE_DELAY frames, with each transition feature shifted back by its delay."""
    aligned = features[:-MAX_FEATURE_DELAY]
    source_rows = np.arange(len(aligned))[:, None] + delays
    aligned.transition_features[:] = np.take_along_axis(features.transition_features, source_rows, axis=0)
    return aligned


def extract_features(
    batches: Iterable[FrameBatch], aspect_ratio: float, map_function: MapFunction = map
) -> Iterator[FrameFeatures]:
    """Yield the features of the selected frames of `batches`. `aspect_ratio` is the displayed width over height."""
    batches_with_bars = _group_by_bars(select_frames(batches))
    tracked_batches = map_function(partial(_track_batch, aspect_ratio=aspect_ratio), batches_with_bars)
    pending: list[FrameFeatures] = []
    for new_features, delays in map_function(_compute_transition_features, _prepend_history(tracked_batches)):
        features = FrameFeatures.concatenate_batches([*pending, new_features])
        if len(features) > MAX_FEATURE_DELAY:
            yield _align_delayed_features(features, delays)
        pending = [features[-MAX_FEATURE_DELAY:]]
