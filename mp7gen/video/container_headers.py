"""Provide safe options for opening a container, select its video stream, and read its headers."""

import re
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from mp7gen.common.languages import parse_content_language
from mp7gen.errors import LimitError, NotAVideoError, OptionError, VideoError
from mp7gen.model import SoundStream

MAX_FRAME_PIXELS = 100_000_000
MAX_SINGLE_FRAME_VIDEO_SECONDS = 2  # A longer file with audio and one frame is an audio recording.
READ_BUFFER_BYTES = 1 << 18
TIMECODE_PATTERN = re.compile(r"\d\d:[0-5]\d:[0-5]\d[:;.]\d{2,3}")


def to_fraction(ratio: Any) -> Fraction | None:
    """Convert a PyAV rational to a `Fraction`, or return None if it is unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio and ratio.denominator else None


def build_open_options() -> dict[str, Any]:
    """Return `av.open` keywords that allow no protocol, so that a file cannot make FFmpeg open other files or URLs."""
    return {
        "container_options": {"protocol_whitelist": "none"},
        "options": {"max_pixels": str(MAX_FRAME_PIXELS)},
        "buffer_size": READ_BUFFER_BYTES,
    }


def _count_pixels(stream: VideoStream) -> int:
    return stream.cctx.width * stream.cctx.height


def is_audio_only(container: InputContainer) -> bool:
    """Return whether `container` has audio and no moving picture. Cover art may be a video stream of one frame."""
    is_long = (container.duration or 0) > MAX_SINGLE_FRAME_VIDEO_SECONDS * av.time_base
    return bool(container.streams.audio) and all(
        stream.disposition & Disposition.attached_pic or (stream.frames == 1 and is_long)
        for stream in container.streams.video
    )


def select_video_stream(container: InputContainer, display_path: str, stream_index: int | None = None) -> VideoStream:
    """Return the video stream at `stream_index`, or if that is None, the one that a player would show."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        contents = "audio and cover art" if container.streams.video else "audio" if container.streams.audio else "data"
        raise NotAVideoError(f"{display_path}: the file has no video stream, only {contents}")
    if stream_index is not None:
        available_indices = ", ".join(str(stream.index) for stream in streams)
        if not (streams := [stream for stream in streams if stream.index == stream_index]):
            raise OptionError(
                f"{display_path}: stream must be the index of a video stream ({available_indices}), got {stream_index}"
            )
    if not (streams := [stream for stream in streams if stream.cctx is not None]):
        raise VideoError(f"{display_path}: FFmpeg has no decoder for the video codec")
    stream = max(
        streams,
        key=lambda candidate: (
            candidate.frames != 1,
            bool(candidate.disposition & Disposition.default),
            _count_pixels(candidate),
            -candidate.index,
        ),
    )
    if _count_pixels(stream) > MAX_FRAME_PIXELS:
        frame_size = f"{stream.cctx.width}x{stream.cctx.height}"
        raise LimitError(f"{display_path}: frame size {frame_size} exceeds the limit of {MAX_FRAME_PIXELS:,} pixels")
    return stream


def get_playback_origin(container: InputContainer) -> Fraction:
    """Return the time in seconds at which a player starts: the container's start, not rounded to microseconds."""
    rounded_start = Fraction(container.start_time or 0, av.time_base)
    for stream in container.streams:
        if stream.start_time is not None and (time_base := to_fraction(stream.time_base)):
            start = stream.start_time * time_base
            if abs(start - rounded_start) <= Fraction(1, av.time_base):
                return start
    return rounded_start


def get_declared_end(container: InputContainer, stream: Stream) -> float | None:
    """Return the end of `stream` according to the headers, in seconds from the playback origin."""
    time_base = to_fraction(stream.time_base)
    # FFmpeg scales an AVI's duration to the bytes present.
    if time_base and container.format.name == "avi" and stream.frames:
        return float(stream.frames * time_base)
    if time_base and stream.duration:
        return float(((stream.start_time or 0) + stream.duration) * time_base - get_playback_origin(container))
    return container.duration / av.time_base if container.duration else None


def _find_tag(container: InputContainer, stream: Stream, name: str) -> str | None:
    """Return the first non-empty tag `name` of `stream`, of `container` or of a data stream, as valid UTF-8."""
    data_stream_tags = [data_stream.metadata for data_stream in container.streams.data]
    for tags in (stream.metadata, container.metadata, *data_stream_tags):
        for key, value in tags.items():
            if key.lower() == name and value.strip():
                return value.strip().encode(errors="replace").decode()
    return None


def get_start_timecode(container: InputContainer, stream: Stream) -> str | None:
    text = _find_tag(container, stream, "timecode")
    return text.replace(".", ";") if text and TIMECODE_PATTERN.fullmatch(text) else None


def get_time_reference(container: InputContainer, stream: Stream) -> int:
    """Return a Broadcast Wave file's start in samples since midnight, or 0 if it has none."""
    text = _find_tag(container, stream, "time_reference") or ""
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else 0


def get_reel_name(container: InputContainer, stream: Stream) -> str | None:
    return _find_tag(container, stream, "reel_name")


def get_language(stream: Any) -> str | None:
    return parse_content_language(stream.metadata.get("language"))


def describe_audio_streams(container: InputContainer) -> tuple[SoundStream, ...]:
    audio_streams = []
    for stream in container.streams.audio:
        if (codec := stream.cctx) is None:
            audio_streams.append(SoundStream(stream.index, language=get_language(stream)))
            continue
        codec_name = codec.codec.canonical_name
        bit_depth_match = re.match(r"pcm_[suf](\d+)", codec_name)
        audio_streams.append(
            SoundStream(
                stream.index,
                codec_name,
                codec.channels or None,
                codec.sample_rate or None,
                int(bit_depth_match[1]) if bit_depth_match else None,
                get_language(stream),
            )
        )
    return tuple(audio_streams)
