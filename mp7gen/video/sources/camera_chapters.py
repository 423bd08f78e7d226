"""Detect and open a camera take that is split into chapters, each a complete MP4, QuickTime or MXF file."""

import io
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from mp7gen.errors import Mp7genError, VideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.timecode import Timecode
from mp7gen.video import container_headers as headers
from mp7gen.video.sources.media_source import ConcatenatedFile, Extent, FileEntry, MediaSource

_CHAPTER_FORMATS = "mov", "mxf"  # Neither demuxer follows references to other files by default.
_CLOCK_TOLERANCE_SECONDS = 2.5  # Dates have a resolution of one second, or two on FAT.


class _ChapterInfo(NamedTuple):
    """The header fields that show whether one chapter file continues another."""

    stream_parameters: tuple[object, ...]  # These must be equal for one decoder to continue across files.
    duration_seconds: Fraction
    timecode: Timecode | None
    creation_time: datetime | None


def _read_chapter_info(extent: Extent) -> _ChapterInfo | None:
    try:
        with ConcatenatedFile([extent]) as file, av.open(file, "r", **headers.build_open_options()) as container:
            stream = headers.select_video_stream(container, "")
            time_base, rate = headers.to_fraction(stream.time_base), headers.to_fraction(stream.guessed_rate)
            is_chapter_format = container.format.name.split(",")[0] in _CHAPTER_FORMATS
            if not (is_chapter_format and time_base and rate and stream.duration):
                return None
            codec = stream.cctx
            timecode_text = headers.get_start_timecode(container, stream)
            creation_time = None
            with suppress(ValueError):
                text = container.metadata.get("creation_time") or container.metadata.get("modification_date", "")
                creation_time = datetime.fromisoformat(text).replace(tzinfo=None)
            stream_parameters = (
                stream.index,
                codec.name,
                codec.width,
                codec.height,
                time_base,
                headers.describe_audio_streams(container),
            )
            return _ChapterInfo(
                stream_parameters,
                stream.duration * time_base,
                Timecode.from_string(timecode_text, rate) if timecode_text else None,
                creation_time,
            )
    except av.FFmpegError, Mp7genError, OSError:
        return None


def is_continuation(previous_entry: FileEntry, next_entry: FileEntry, *, is_linked_by_name: bool) -> bool:
    """Return whether `next_entry` starts where `previous_entry` ends, by every clock (timecode, date) that both have.

    With `is_linked_by_name`, the file names show that they are one take, and only their stream parameters must match.
    """
    first, second = _read_chapter_info(previous_entry.extents[0]), _read_chapter_info(next_entry.extents[0])
    if not (first and second) or first.stream_parameters != second.stream_parameters:
        return False
    # `open_chapters` lists the paths one per line.
    if {"\n", "\r"} & set(previous_entry.extents[0].file + next_entry.extents[0].file):
        return False
    clock_matches = []
    if first.timecode and second.timecode:
        end_frame_number = first.timecode.to_frame_number(first.duration_seconds)
        clock_matches.append(abs(end_frame_number - second.timecode.first_frame_number) <= 1)
    if first.creation_time and second.creation_time:
        # Cameras date a file at its start, at its end, or at the start of the take.
        elapsed_seconds = (second.creation_time - first.creation_time).total_seconds()
        expected_intervals = [float(first.duration_seconds), float(second.duration_seconds)]
        if clock_matches:  # Equal dates are evidence only together with timecode.
            expected_intervals.append(0.0)
        clock_matches.append(
            any(abs(elapsed_seconds - interval) <= _CLOCK_TOLERANCE_SECONDS for interval in expected_intervals)
        )
    return is_linked_by_name or (bool(clock_matches) and all(clock_matches))


def open_chapters(source: MediaSource) -> InputContainer:
    """Open the chapters of `source` as one container, with FFmpeg's concat demuxer and a list generated here.

    Only formats that do not open further files are allowed.
    """
    lines = [b"ffconcat version 1.0"]
    for extent in source.extents:
        if (chapter := _read_chapter_info(extent)) is None:
            raise VideoError(f"{format_path(extent.file)}: the container's header or index is damaged or missing")
        quoted_path = extent.file.replace("'", r"'\''").encode(errors="surrogateescape")
        # The next file starts where the video stream ends, although the audio may be slightly longer.
        lines += [b"file 'file:%s'" % quoted_path, b"duration %.6f" % float(chapter.duration_seconds)]
    whitelists = {"protocol_whitelist": "file", "format_whitelist": ",".join(["concat", *_CHAPTER_FORMATS])}
    options: dict[str, Any] = headers.build_open_options() | {
        "container_options": whitelists | {"safe": "0", "auto_convert": "0"}
    }
    container: InputContainer = av.open(io.BytesIO(b"\n".join(lines)), "r", format="concat", **options)
    return container
