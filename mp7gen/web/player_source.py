"""The timing, timecodes, format and URL that a page's video player needs for one video."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from mp7gen.model import Description, Media, Span
from mp7gen.model.containers import get_container_format
from mp7gen.timecode import Timecode

DEFAULT_FRAME_RATE = 25
_MAX_TIMESTAMP_ERROR_SECONDS = 0.001  # Matroska rounds timestamps to milliseconds.
_FORMAT_DISPLAY_NAMES = {
    "dnxhd": "DNxHD",
    "dvvideo": "DV",
    "h264": "H.264",
    "jpeg2000": "JPEG 2000",
    "matroska": "Matroska",
    "mjpeg": "Motion JPEG",
    "mpeg1video": "MPEG-1",
    "mpeg2video": "MPEG-2",
    "mpeg4": "MPEG-4",
    "mpegts": "MPEG-TS",
    "opus": "Opus",
    "prores": "ProRes",
    "vorbis": "Vorbis",
    "webm": "WebM",
}


class HasMediaAndSpan(Protocol):
    """Any object with a video's `media` and `span`, such as a `Description` or a catalog row."""

    @property
    def media(self) -> Media: ...

    @property
    def span(self) -> Span: ...


class VideoProperties(NamedTuple):
    """The technical metadata and time span of a video, for use without a `Description`."""

    media: Media
    span: Span


@dataclass(frozen=True, slots=True)
class PlayerSource:
    """One video for a page's player. The field names are JSON keys, in player_source.js and in the HTTP API.

    If both `address` and `pieces` are None, `problem` is the message that the player shows instead of the video.
    """

    name: str
    start: float
    end: float
    rate: float
    timecodes: tuple[tuple[float, int], ...]  # (start in seconds, first frame number) of each continuous timecode run.
    drop_frame: bool
    address: str | None = None  # URL of a video file.
    first_picture: float = 0  # Time of that file's first frame, in seconds.
    format: str = ""  # Codec and container of that file, for display.
    pieces: str | None = None  # URL of the server's viewing copy.
    problem: str | None = None
    audio_only: bool = False
    constant_rate: bool = False  # Frames are known to start at multiples of 1 / `rate` after `start`.

    @classmethod
    def from_video(cls, name: str, video: HasMediaAndSpan) -> Self:
        """Build a source with the timing and format of `video`, and no URL."""
        media, span, timecode_runs = video.media, video.span, []
        if media.start_timecode and media.frame_rate:
            start_timecode = Timecode.of(media, span.start)
            timecode_runs = [
                start_timecode,
                *(start_timecode.get_run_at(jump_seconds) for jump_seconds, _ in start_timecode.jumps),
            ]
        return cls(
            name=name,
            start=float(span.start),
            end=float(span.end_exclusive),
            rate=float(media.frame_rate or DEFAULT_FRAME_RATE),
            timecodes=tuple((float(run.first_frame_time), run.first_frame_number) for run in timecode_runs),
            drop_frame=any(run.drop_frame for run in timecode_runs),
            first_picture=float(span.start),
            format=get_format_name(media),
            audio_only=media.is_audio_only,
            constant_rate=isinstance(video, Description) and _has_constant_rate(video),
        )


def _has_constant_rate(description: Description) -> bool:
    """Return whether every shot and keyframe of `description` starts on a frame of the nominal rate."""
    if description.media.is_audio_only or not description.media.frame_rate:
        return False
    rate, start = float(description.media.frame_rate), float(description.span.start)
    return all(
        abs(math.remainder(float(span.start) - start, 1 / rate)) <= _MAX_TIMESTAMP_ERROR_SECONDS
        for shot in description.shots
        for span in (shot.span, *(keyframe.span for keyframe in shot.keyframes))
    )


def get_format_name(media: Media) -> str:
    """Return the codec and container of `media` for display, such as "ProRes in MOV"."""
    is_mp4 = (container_format := get_container_format(media)) and container_format.name == "MP4"
    codec, container = media.codec, "mp4" if is_mp4 else media.container
    if media.is_audio_only and media.sound:
        codec = (media.sound[0].codec or "").partition("_")[0]  # "pcm_s24le" is shown as PCM.
    names = (
        _FORMAT_DISPLAY_NAMES.get(name, name.upper() if len(name) <= 4 else name) for name in (codec, container) if name
    )
    return " in ".join(dict.fromkeys(names))
