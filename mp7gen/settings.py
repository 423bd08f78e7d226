"""User options for describing a video. Durations are in seconds, so they apply at any frame rate."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Self

from mp7gen.errors import OptionError
from mp7gen.model.audio_selection import AudioStreamsOption, normalize_audio_streams


class _StoredSetting(NamedTuple):
    field_name: str  # in `Settings`
    parse_value: Callable[[str], Any]


SCENE_DETAIL_SETTING = "scene-detail"
# The keys are part of the file format, and are written in this order.
_STORED_SETTINGS = {
    "motion-detail": _StoredSetting("motion_detail", float),
    SCENE_DETAIL_SETTING: _StoredSetting("scene_detail", float),
    "scene-gap": _StoredSetting("scene_gap", float),
    "stream": _StoredSetting("stream", int),
    "audio-streams": _StoredSetting("audio_streams", str),
    "rate": _StoredSetting("rate", Fraction),
    "every-frame": _StoredSetting("every_frame", lambda text: text == "true"),
    "shots": _StoredSetting("shots", str),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Options for decoding and for shot, camera and scene analysis.

    - `motion_detail`: how much the camera motion may vary within a shot's micro-segments. 0 keeps every change of
      motion; 1 merges the most.
    - `scene_detail`: a higher value gives more scenes, and keeps every boundary of a lower one. A scene starts where
      the confidence is at least 1 / (1 + `scene_detail`).
    - `scene_gap`: if a camera set-up recurs within this many seconds, the shots in between join one scene.
    - `stream`: the index of the video stream in the container; by default, the stream that a player shows.
    - `audio_streams`: the audio streams or channels to mix, such as "3,4", [3, 4] or "1:7,1:8" for two channels of
      stream 1; by default, those that carry the programme.
    - `rate`: the frame rate of an image sequence whose headers specify none; by default, 24. Other videos ignore it.
    - `every_frame`: decode all frames. If False, frames with little change are skipped, which is faster but misses
      corruption in them.
    - `shots`: "network" verifies the watershed's candidate boundaries; "watershed" is Llach and Salembier's method
      alone.
    """

    motion_detail: float = 0.05
    scene_detail: float = 1.0
    scene_gap: float = 30.0
    stream: int | None = None
    audio_streams: AudioStreamsOption | None = None
    rate: Fraction | float | None = None
    every_frame: bool = True
    shots: Literal["network", "watershed"] = "network"

    def __post_init__(self) -> None:
        if self.shots not in ("network", "watershed"):
            raise OptionError(f"shots must be network or watershed, got {self.shots!r}")
        for name in ("motion_detail", "scene_detail", "scene_gap"):
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise OptionError(f"{name.replace('_', '-')} must be finite and 0 or more, got {value}")
            object.__setattr__(self, name, float(value))
        if self.rate is not None and not 1 <= self.rate <= 1000:
            raise OptionError(f"rate must be from 1 to 1000, got {self.rate}")
        object.__setattr__(self, "rate", self.frame_rate)
        object.__setattr__(self, "audio_streams", self.audio_selection)

    @property
    def audio_selection(self) -> str | None:
        """`audio_streams` as comma-separated text."""
        return normalize_audio_streams(self.audio_streams)

    @property
    def frame_rate(self) -> Fraction | None:
        """`rate` as an exact fraction."""
        return None if self.rate is None else Fraction(self.rate).limit_denominator(1001)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """Parse the (name, value) `pairs` stored in a description. A missing or invalid setting gets its default."""
        values: dict[str, Any] = {}
        for name, text in pairs:
            with suppress(KeyError, ValueError, ZeroDivisionError):
                field_name, parse_value = _STORED_SETTINGS[name]
                value = parse_value(text)
                cls(**{field_name: value})  # raises `OptionError`, a `ValueError`, if the value is out of range
                values[field_name] = value
        return cls(**values)

    def as_pairs(self) -> tuple[tuple[str, str], ...]:
        """Return the (name, value) pairs to store in a description. A setting that is None is omitted."""
        values = ((name, getattr(self, setting.field_name)) for name, setting in _STORED_SETTINGS.items())
        return tuple((name, str(value).lower()) for name, value in values if value is not None)
