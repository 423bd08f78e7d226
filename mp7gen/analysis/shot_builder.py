"""Build each `Shot`, with its keyframes, camera motion and descriptors, from its parts in successive frame windows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mp7gen.analysis import rolling_credits
from mp7gen.analysis.camera import camera_motion, microsegments, motion_activity
from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.analysis.shot_parts import DescribedPart, describe_window, split_windows
from mp7gen.analysis.structure.shot_models import ShotModel, ShotModelBuilder
from mp7gen.analysis.transitions.shot_boundary import ShotBoundary
from mp7gen.common.arrays import Array, Floats
from mp7gen.descriptors.scalable_color import encode_group_colour
from mp7gen.model import Keyframe, MicroSegment, Motion, Shot, Span
from mp7gen.parallel.threads import MapFunction

MIN_CREDITS_KEYFRAME_GAP_SECONDS = 20  # Credits change continuously, but their keyframes are nearly redundant.
MAX_BLANK_LUMA_STD = 2  # In grey levels. A frame with less contrast cannot show camera motion.

SpanFunction = Callable[[int, int], Span]  # Maps the frame range (first, end) to its exact time span.


@dataclass(frozen=True, slots=True)
class DetectedShot:
    """A shot, with the intermediate results that scene detection and the list of transitions need."""

    shot: Shot
    model: ShotModel
    start_boundary: ShotBoundary | None  # Frame indices are relative to the start of the video.
    credits_spans: tuple[Span, ...] = ()


class _ShotBuilder:
    """Accumulate the parts of one shot. Frame indices refer to the video, so they include unmeasured frames."""

    def __init__(
        self, shot_number: int, first_frame: int, start_boundary: ShotBoundary | None, get_span: SpanFunction
    ) -> None:
        self._id = f"shot-{shot_number}"
        self._start_boundary = start_boundary
        self._get_span = get_span
        self._first_frame = first_frame
        self._frame_indices: list[Array] = []
        self._seconds: list[Array] = []
        self._velocities: list[Floats] = []
        self._credits_flags: list[Array] = []
        self._activity: list[Floats] = []
        self._velocity_offset = 0  # Number of frames before the first one that has a velocity.
        self._colour_histograms: list[Array] = []
        self._keyframes: list[Keyframe] = []
        self._model_builder = ShotModelBuilder()

    def add_part(self, features: FrameFeatures, described_part: DescribedPart) -> None:
        """Append the shot's next part. `features` is the frame window that the part's rows refer to."""
        part = described_part.part
        if part_motion := described_part.motion:
            if not self._velocities:
                self._velocity_offset = part_motion.first_frame - self._first_frame
            self._velocities.append(part_motion.velocities)
            self._credits_flags.append(part_motion.credits_flags)
            self._activity.append(part_motion.activity)
        self._frame_indices.append(features.frame_indices[part.rows].copy())
        self._seconds.append(features.seconds[part.rows].copy())
        if len(non_transition_features := features[part.non_transition_rows]):
            self._model_builder.add_frames(non_transition_features, described_part.texture_histograms)
        self._colour_histograms += described_part.colour_histograms
        for row, descriptors in zip(part.keyframe_rows, described_part.keyframe_descriptors, strict=True):
            span = self._get_span(features.frame_indices[row], features.frame_indices[row] + 1)
            self._keyframes.append(Keyframe("", span, *descriptors, features.histograms[row].astype("<u2").tobytes()))

    def build_shot(self, end_frame: int, motion_detail: float) -> DetectedShot:
        """Return the finished shot, which ends before `end_frame`. `motion_detail` is the micro-segment threshold."""
        span, model = self._get_span(self._first_frame, end_frame), self._model_builder.build_model()
        measured_indices = np.concatenate([*self._frame_indices, [end_frame]])
        measured_seconds = np.concatenate([*self._seconds, [float(span.end_exclusive)]])
        durations = np.diff(np.interp(np.arange(self._first_frame, end_frame + 1), measured_indices, measured_seconds))
        if self._velocities:
            velocities, credits_flags = np.concatenate(self._velocities), np.concatenate(self._credits_flags)
        else:  # A single image has no motion vectors. It counts as a fixed camera unless it is blank.
            velocities = np.array([[0, 0, 0, 0, 0, 0, model.image[..., 0].std() > MAX_BLANK_LUMA_STD]], np.float32)
            credits_flags = np.zeros(1, bool)
        velocity_durations = durations[self._velocity_offset : self._velocity_offset + len(velocities)]
        # Extend the first and last velocities through the transitions at either end.
        velocity_rows = np.clip(np.arange(len(durations)) - self._velocity_offset, 0, len(velocities) - 1)
        speeds, is_tracked = camera_motion.smooth_velocities(velocities, velocity_durations)
        motion_flags = camera_motion.classify_motions(speeds, is_tracked, velocity_durations)[velocity_rows]
        speeds = speeds[velocity_rows]
        is_tilting = (
            motion_flags[:, camera_motion.MOTIONS.index(Motion.TILT_UP)]
            | motion_flags[:, camera_motion.MOTIONS.index(Motion.TILT_DOWN)]
        )
        credits_ranges = rolling_credits.find_credits_ranges(credits_flags[velocity_rows], is_tilting, durations)
        for start, stop in credits_ranges:
            motion_flags[start:stop] = [motion is Motion.FIXED for motion in camera_motion.MOTIONS]
        segment_ranges = microsegments.partition_shot(motion_flags, durations, motion_detail)
        micro_segments = tuple(
            MicroSegment(
                f"{self._id}.micro-{index}",
                self._get_relative_span(start, stop),
                microsegments.compute_camera_moves(motion_flags[start:stop], speeds[start:stop], durations[start:stop]),
            )
            for index, (start, stop) in enumerate(segment_ranges, 1)
        )
        credits_spans = tuple(self._get_relative_span(start, stop) for start, stop in credits_ranges)
        shot = Shot(
            self._id,
            span,
            confidence=round(self._start_boundary.confidence, 2) if self._start_boundary else None,
            colour=encode_group_colour(np.stack(self._colour_histograms)),
            activity=motion_activity.compute_shot_activity(self._activity),
            micro_segments=micro_segments,
            keyframes=tuple(
                replace(keyframe, id=f"{self._id}.key-{index}")
                for index, keyframe in enumerate(_reduce_credits_keyframes(self._keyframes, credits_spans), 1)
            ),
        )
        return DetectedShot(shot, model, self._start_boundary, credits_spans)

    def _get_relative_span(self, start: int, stop: int) -> Span:
        """Return the span of frames `start` to `stop`, counted from the shot's first frame."""
        return self._get_span(self._first_frame + start, self._first_frame + stop)


def _reduce_credits_keyframes(keyframes: list[Keyframe], credits_spans: tuple[Span, ...]) -> list[Keyframe]:
    """Drop keyframes within `credits_spans` that follow the previous one by under MIN_CREDITS_KEYFRAME_GAP_SECONDS."""
    retained_keyframes = keyframes[:1]
    for keyframe in keyframes[1:]:
        start = keyframe.span.start
        is_in_credits = any(span.start <= start < span.end_exclusive for span in credits_spans)
        if not is_in_credits or start - retained_keyframes[-1].span.start >= MIN_CREDITS_KEYFRAME_GAP_SECONDS:
            retained_keyframes.append(keyframe)
    return retained_keyframes


def build_shots(
    windows: Iterable[tuple[FrameFeatures, list[ShotBoundary]]],
    get_span: SpanFunction,
    motion_detail: float,
    map_function: MapFunction = map,
) -> Iterator[DetectedShot]:
    """Yield each shot in `windows`, the output of `detect_boundaries`.

    A boundary's `first` and `end` are row indices in its window. The frames may start anywhere in the video.
    """
    shot_number, builder = 1, None
    for features, parts in map_function(describe_window, split_windows(windows)):
        frame_indices = [*features.frame_indices.tolist(), int(features.frame_indices[-1]) + 1]
        builder = builder or _ShotBuilder(shot_number, frame_indices[0], None, get_span)
        for described_part in parts:
            builder.add_part(features, described_part)
            if boundary := described_part.part.end_boundary:
                shot_number, first_frame = shot_number + 1, frame_indices[boundary.frame]
                yield builder.build_shot(first_frame, motion_detail)
                start_boundary = replace(boundary, first=frame_indices[boundary.first], end=frame_indices[boundary.end])
                builder = _ShotBuilder(shot_number, first_frame, start_boundary, get_span)
    if builder:
        yield builder.build_shot(frame_indices[-1], motion_detail)
