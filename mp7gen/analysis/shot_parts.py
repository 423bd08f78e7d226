"""Split each frame window into the parts of its shots, and compute everything that needs pixels or motion vectors.

Splitting carries state from one window to the next. Describing needs only one window, so it runs in parallel.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from mp7gen.analysis import rolling_credits
from mp7gen.analysis.camera import camera_motion, motion_activity
from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.analysis.keyframe_selection import KeyframeSelector
from mp7gen.analysis.structure.shot_models import compute_texture_histograms
from mp7gen.analysis.transitions.boundary_detection import SHOT_OPENING_FRAMES
from mp7gen.analysis.transitions.shot_boundary import ShotBoundary
from mp7gen.common.arrays import Array, Floats
from mp7gen.common.frames import FrameBatch
from mp7gen.descriptors.image_descriptors import KeyframeDescriptors, describe_images
from mp7gen.descriptors.scalable_color import compute_hsv_histograms

# In frames. A shot's colour is the mean of about one frame per second.
COLOUR_SAMPLE_STRIDE, TEXTURE_SAMPLE_STRIDE = 32, 16
_MAX_FRAMES_PER_CALL = 24


@dataclass(frozen=True, slots=True)
class ShotPart:
    """The frames of one shot within one window, as row indices of that window."""

    rows: slice
    non_transition_rows: slice
    motion_rows: slice  # Rows whose change from the previous frame is motion within the shot.
    keyframe_rows: list[int]
    end_boundary: ShotBoundary | None  # None if the shot continues in the next window.


class SplitWindow(NamedTuple):
    """A frame window and its shot parts."""

    features: FrameFeatures
    parts: list[ShotPart]


class PartMotion(NamedTuple):
    """Motion data for a part's `motion_rows`. An unmeasured frame has the motion of the next measured frame."""

    first_frame: int  # Index in the video.
    velocities: Floats
    credits_flags: Array
    activity: Floats


@dataclass(frozen=True, slots=True)
class DescribedPart:
    """A shot part with its motion, the histograms of its sampled frames, and the descriptors of its keyframes."""

    part: ShotPart
    motion: PartMotion | None
    colour_histograms: list[Array]
    texture_histograms: list[Floats]
    keyframe_descriptors: list[KeyframeDescriptors]


class _WindowSplitter:
    """Split successive windows at their boundaries, and select the keyframes of each part."""

    def __init__(self) -> None:
        self._keyframe_selector: KeyframeSelector | None = None  # None until the current shot has a frame.

    def iter_parts(self, features: FrameFeatures, boundaries: list[ShotBoundary]) -> Iterator[ShotPart]:
        first = transition_end = 0
        for boundary in boundaries:
            yield self._build_part(features, slice(first, boundary.frame), transition_end, boundary.first, boundary)
            first, transition_end = boundary.frame, boundary.end
            self._keyframe_selector = None
        yield self._build_part(features, slice(first, len(features)), transition_end, len(features), None)

    def _build_part(
        self, features: FrameFeatures, rows: slice, first: int, end: int, end_boundary: ShotBoundary | None
    ) -> ShotPart:
        """Build the part that covers `rows`, of which those from `first` to `end` are outside any transition."""
        is_shot_start = self._keyframe_selector is None
        if is_shot_start and first >= end and rows.start < rows.stop:
            first = (rows.start + rows.stop) // 2
            end = first + 1
        keyframe_offsets = (
            self._select_keyframes(features.histograms[first:end], features.seconds[first:end]) if first < end else []
        )
        return ShotPart(
            rows=rows,
            non_transition_rows=slice(first, end),
            # Neither the change into a shot's first frame nor the changes in a transition are motion.
            motion_rows=slice(first + is_shot_start, end),
            keyframe_rows=[first + offset for offset in keyframe_offsets],
            end_boundary=end_boundary,
        )

    def _select_keyframes(self, histograms: Floats, seconds: Array) -> list[int]:
        keyframe_offsets, start = [], 0
        if self._keyframe_selector is None:
            # The first keyframe is the opening frame closest to their mean histogram, so it is never a flash.
            opening_histograms = histograms[:SHOT_OPENING_FRAMES]
            offset = int(abs(opening_histograms - opening_histograms.mean(axis=0)).sum(axis=(1, 2)).argmin())
            self._keyframe_selector = KeyframeSelector(histograms[offset].copy(), seconds[offset])
            keyframe_offsets, start = [offset], offset + 1
        later_offsets = self._keyframe_selector.select_keyframes(histograms[start:], seconds[start:])
        return keyframe_offsets + [start + offset for offset in later_offsets]


def split_windows(windows: Iterable[tuple[FrameFeatures, list[ShotBoundary]]]) -> Iterator[SplitWindow]:
    splitter = _WindowSplitter()
    return (SplitWindow(features, list(splitter.iter_parts(features, boundaries))) for features, boundaries in windows)


def _sample_rows(rows: slice, stride: int) -> range:
    """Return every `stride`-th row, starting half a stride in, or in the middle of a shorter range."""
    return range(rows.start + min(max(rows.stop - rows.start, 0), stride) // 2, rows.stop, stride)


def _map_frames_by_part(
    function: Callable[[FrameBatch], Any], batch: FrameBatch, rows_by_part: Sequence[Sequence[int]]
) -> list[Any]:
    """Apply `function` to the frames at `rows_by_part`, and return one list of results per part.

    Rows of several parts share a call, to amortise the interpreter overhead.
    """
    all_rows, results = np.array([row for part_rows in rows_by_part for row in part_rows], np.int64), []
    for chunk_rows in np.array_split(all_rows, -(-len(all_rows) // _MAX_FRAMES_PER_CALL)) if len(all_rows) else ():
        results += list(function(batch[chunk_rows]))
    return [results[first:end] for first, end in pairwise(accumulate(map(len, rows_by_part), initial=0))]


def _iter_part_motions(features: FrameFeatures, parts: list[ShotPart]) -> Iterator[PartMotion | None]:
    features_by_part = [features[part.motion_rows] for part in parts]
    activities = motion_activity.compute_frame_activity(features)
    velocities = camera_motion.estimate_velocities(list(filter(len, features_by_part)))
    for part, part_features in zip(parts, features_by_part, strict=True):
        if not len(part_features):
            yield None
            continue
        yield PartMotion(
            int(part_features.frame_indices[0] - part_features.strides[0]) + 1,
            next(velocities).repeat(part_features.strides, axis=0),
            rolling_credits.detect_rolling_text(part_features).repeat(part_features.strides),
            activities[part.motion_rows],
        )


def _compute_colour_histograms(frames: FrameBatch) -> Array:
    return compute_hsv_histograms(frames.to_rgb()[:, ::2, ::2]).astype(np.int16)


def describe_window(window: SplitWindow) -> tuple[FrameFeatures, list[DescribedPart]]:
    """Return the window's features and a `DescribedPart` for each of its parts."""
    features, parts = window
    batch = features.frame_batch
    colour_rows = [_sample_rows(part.non_transition_rows, COLOUR_SAMPLE_STRIDE) for part in parts]
    texture_rows = [_sample_rows(part.non_transition_rows, TEXTURE_SAMPLE_STRIDE) for part in parts]
    keyframe_rows = [part.keyframe_rows for part in parts]
    colours = _map_frames_by_part(_compute_colour_histograms, batch, colour_rows)
    textures = _map_frames_by_part(lambda frames: compute_texture_histograms(frames.luma), batch, texture_rows)
    descriptors = _map_frames_by_part(lambda frames: describe_images(frames.to_rgb()), batch, keyframe_rows)
    motions = _iter_part_motions(features, parts)
    return features, list(map(DescribedPart, parts, motions, colours, textures, descriptors, strict=True))
