"""Filters on the results of video analysis: camera motion, duration, transitions, activity, colours and stretches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.errors import OptionError
from mp7gen.model import Motion, StretchKind, TransitionKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.store import colour_names
from mp7gen.store.record_builder import ACTIVITY_SHIFT, PALETTE_COLOUR_COUNT, TRANSITION_SHIFT, encode_flags
from mp7gen.store.search.filters.filter_values import parse_bound, parse_enum_members, parse_range, split_values
from mp7gen.store.search.filters.search_filter import FilterParameter, SearchFilter
from mp7gen.store.segment_columns import Mask, SegmentColumns

_MOTION_GROUPS = {
    axis: [motion for motion in Motion if motion.startswith(axis)] for axis in ("pan", "tilt", "zoom", "roll")
}
_TRANSITION_GROUPS: dict[str, list[TransitionKind]] = {
    "gradual": [kind for kind in TransitionKind if kind is not TransitionKind.CUT]
}


@dataclass(frozen=True)
class MotionFilter(SearchFilter):
    """Select camera moves by motion and speed. A speed without a motion selects any motion except `fixed`."""

    parameters = (
        FilterParameter("motion", list, "A camera motion, such as `pan-right`, or `pan` for either direction."),
        FilterParameter("min_speed", float, "The minimum speed of the motion; for a pan, in frame widths per second."),
        FilterParameter("max_speed", float, "The maximum speed of the motion."),
    )
    default_level = SegmentLevel.MOVE
    relative_cost = 1

    motion_flags: int
    speed_range: tuple[float, float] | None

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        motions = parse_enum_members(values, "motion", Motion, _MOTION_GROUPS)
        speed_range = parse_range(values, "min_speed", "max_speed")
        if speed_range and not motions:
            motions = [motion for motion in Motion if motion is not Motion.FIXED]
        return cls(encode_flags(motions), speed_range) if motions else None

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        return columns.project_mask(self._compute_move_mask(columns), SegmentLevel.MOVE, level)

    def _compute_move_mask(self, columns: SegmentColumns) -> Mask:
        if not self.speed_range:
            return columns.match_flags(SegmentLevel.MOVE, self.motion_flags)
        amounts = columns.get_array("speeds", "<u2").reshape(len(Motion), -1)
        # Rounded in the same way as the stored amounts.
        min_amount, max_amount = (round(min(speed, 2) * 2047) for speed in self.speed_range)
        is_in_range = (amounts >= min_amount) & (amounts <= max_amount)
        flag_by_motion = 1 << np.arange(len(Motion), dtype=np.uint16)
        in_range_flags = (is_in_range * flag_by_motion[:, None]).sum(axis=0, dtype=np.uint16)
        move_flags = columns.get_segments(SegmentLevel.MOVE)["flags"]
        return np.asarray(in_range_flags & move_flags & self.motion_flags, bool)


@dataclass(frozen=True)
class DurationFilter(SearchFilter):
    """Select segments by their own duration, at whichever level the search returns."""

    parameters = (
        FilterParameter("min_duration", float, "The minimum duration of a hit, in seconds."),
        FilterParameter("max_duration", float, "The maximum duration of a hit, in seconds."),
    )

    min_seconds: float
    max_seconds: float

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        duration_range = parse_range(values, "min_duration", "max_duration")
        return cls(*duration_range) if duration_range else None

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        durations = columns.get_segments(level)["duration"]
        mask: Mask = (durations >= np.float32(self.min_seconds)) & (durations <= np.float32(self.max_seconds))
        return mask


@dataclass(frozen=True)
class _ShotFlagFilter(SearchFilter):
    """Select the shots that have any of `flags`."""

    default_level = SegmentLevel.SHOT

    flags: int

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        return columns.project_mask(columns.match_flags(SegmentLevel.SHOT, self.flags), SegmentLevel.SHOT, level)


class TransitionFilter(_ShotFlagFilter):
    """Select shots by the transition at their start."""

    parameters = (FilterParameter("transition", list, "The transition at a shot's start; `gradual` is any but `cut`."),)

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        kinds = parse_enum_members(values, "transition", TransitionKind, _TRANSITION_GROUPS)
        return cls(encode_flags(kinds) << TRANSITION_SHIFT) if kinds else None


class ActivityFilter(_ShotFlagFilter):
    """Select shots by the intensity of their MPEG-7 motion activity."""

    parameters = (FilterParameter("activity", list, "A shot's motion activity, from 1 (very low) to 5 (very high)."),)

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        activity, flags = values.get("activity"), 0
        for token in split_values(() if activity is None else activity):
            if token not in ("1", "2", "3", "4", "5"):
                raise OptionError(f"activity must be an integer from 1 (very low) to 5 (very high), got {token!r}")
            flags |= 1 << int(token) - 1
        return cls(flags << ACTIVITY_SHIFT) if flags else None


@dataclass(frozen=True)
class ColourFilter(SearchFilter):
    """Select keyframes by a dominant colour, given as a name or a hex value."""

    parameters = (FilterParameter("colour", list, "A dominant colour of a keyframe, such as `blue` or `#1e90ff`."),)
    default_level = SegmentLevel.SHOT
    relative_cost = 2

    name_flags: int
    hex_memberships: Floats | None  # By colour code. None if no hex value was given.

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        tokens = split_values(values.get("colour") or ())
        return cls(*colour_names.parse_colour_filter(tokens)) if tokens else None

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        keyframe_mask = columns.match_flags(SegmentLevel.KEYFRAME, self.name_flags)
        if self.hex_memberships is not None:
            palettes = columns.get_array("palettes", "<u4").reshape(PALETTE_COLOUR_COUNT, -1)
            keyframe_mask |= colour_names.is_colour_dominant(self.hex_memberships, palettes)
        return columns.project_mask(keyframe_mask, SegmentLevel.KEYFRAME, level)


@dataclass(frozen=True)
class StretchKindFilter(SearchFilter):
    """Select stretches of a kind, such as black frames or colour bars, or the shots that they cover."""

    parameters = (FilterParameter("kind", list, f"The kind of a stretch: {', '.join(StretchKind)}."),)
    default_level = SegmentLevel.STRETCH

    flags: int

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        kinds = parse_enum_members(values, "kind", StretchKind)
        return cls(encode_flags(kinds)) if kinds else None

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        # A stretch may be too short to flag its shot, but it still counts for the whole video.
        tests_stretches = level in (SegmentLevel.STRETCH, SegmentLevel.VIDEO)
        tested_level = SegmentLevel.STRETCH if tests_stretches else SegmentLevel.SHOT
        return columns.project_mask(columns.match_flags(tested_level, self.flags), tested_level, level)


@dataclass(frozen=True)
class ConfidenceFilter(SearchFilter):
    """Select the shots whose starting boundary was detected with low confidence."""

    parameters = (FilterParameter("max_confidence", float, "The maximum confidence (0 to 1) of a shot's start."),)
    default_level = SegmentLevel.SHOT

    max_confidence: float

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        max_confidence = parse_bound(values, "max_confidence")
        return None if max_confidence is None else cls(max_confidence)

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        shot_mask = columns.get_shot_confidences() <= np.float32(self.max_confidence)
        return columns.project_mask(shot_mask, SegmentLevel.SHOT, level)
