"""Write the keyframes of a description as image files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2

from mp7gen.common.frames import Bytes
from mp7gen.errors import DescriptionError, OptionError, VideoError
from mp7gen.export.export_items import get_media_file_name
from mp7gen.export.output_directory import create_output_directory
from mp7gen.export.waveform_images import find_passage_spans, render_waveform
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description, Shot
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.timecode import format_clock_time, format_source_timecode
from mp7gen.video.verified_video import find_verified_video

_ENCODER_OPTIONS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 92], "png": []}
_WAVEFORM_WIDTH_PIXELS = 960
_FILE_TYPES = {"jpg": output_guard.JPEG_OUTPUT, "png": output_guard.PNG_OUTPUT}


@dataclass(frozen=True, slots=True)
class SavedKeyframe:
    """The result for one keyframe: its shot, its time in the video and its image file."""

    shot_id: str
    seconds: float
    path: Path | None  # None if the video has no frame at that time


class _KeyframeFile(NamedTuple):
    shot_id: str
    seconds: float
    path: Path


def get_keyframe_times(shot: Shot) -> list[Fraction]:
    """Return the sorted keyframe times of `shot`, or its midpoint if another tool gave it no keyframes."""
    return sorted(keyframe.span.start for keyframe in shot.keyframes) or [shot.span.start + shot.span.duration / 2]


def get_middle_keyframe_time(shot: Shot) -> Fraction:
    times = get_keyframe_times(shot)
    return times[len(times) // 2]


def save_image(path: Path, rgb: Bytes, format: str, *, overwrite: bool) -> Path:
    _, data = cv2.imencode(f".{format}", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _ENCODER_OPTIONS[format])
    output_guard.write_output(path, data.tobytes(), _FILE_TYPES[format], overwrite=overwrite)
    return path


def extract_images[Result](
    description: Description,
    xml_path: StrPath | None,
    video: StrPath | None,
    seconds: Sequence[float],
    save: Callable[[int, Bytes], Result],
    longest_side: int | None,
) -> Sequence[Result | None]:
    """Return `save(index, rgb)` for the image at each time, or None for a time past the end.

    The image of an audio recording is the waveform of the passage at that time, which needs no media file.
    """
    if not description.media.is_audio_only:
        return find_verified_video(description, xml_path, video).extract_stills(
            seconds, save, longest_side=longest_side
        )
    if not (waveform := description.waveform):
        raise VideoError(f"{format_path(xml_path or 'the description')}: no waveform; describe the audio file again")
    width = min(longest_side or _WAVEFORM_WIDTH_PIXELS, _WAVEFORM_WIDTH_PIXELS)
    spans = find_passage_spans(description, seconds)
    return [save(index, render_waveform(waveform, span, width)) for index, span in enumerate(spans)]


def write_keyframes(
    source: StrPath | Description,
    folder: StrPath,
    *,
    video: StrPath | None = None,
    format: str = "jpg",
    longest_side: int | None = None,
    overwrite: bool = False,
) -> list[SavedKeyframe]:
    """Write each keyframe to the directory `folder` as a "jpg" or "png" file, upright and with square pixels.

    Images have the video's size unless `longest_side` limits it. Frames are read from `video`, or else from the
    description's media URI. With `overwrite`, files that mp7gen did not write or that were changed are replaced too.
    """
    if format not in _ENCODER_OPTIONS:
        raise OptionError(f"format must be jpg or png, got {format!r}")
    if longest_side is not None and longest_side < 1:
        raise OptionError(f"longest_side must be at least 1, got {longest_side}")
    description, xml_path = (source, None) if isinstance(source, Description) else (read(source), source)
    if not description.shots:
        raise DescriptionError(
            f"{format_path(xml_path or 'the description')}: there are no shots to take keyframes from"
        )

    # Use the description's file name: it is unique in a store, whereas video file names often are not.
    stem = Path(xml_path or video or get_media_file_name(description.media) or "video").stem
    keyframes = list(_plan_keyframe_files(description, Path(folder), stem, format))

    def save_keyframe(index: int, rgb: Bytes) -> Path:
        create_output_directory(folder)  # Only now, so that an offline video leaves no empty directory.
        return save_image(keyframes[index].path, rgb, format, overwrite=overwrite)

    times = [keyframe.seconds for keyframe in keyframes]
    paths = extract_images(description, xml_path, video, times, save_keyframe, longest_side)
    return [
        SavedKeyframe(keyframe.shot_id, keyframe.seconds, path) for keyframe, path in zip(keyframes, paths, strict=True)
    ]


def _plan_keyframe_files(
    description: Description, output_directory: Path, stem: str, format: str
) -> Iterator[_KeyframeFile]:
    """Yield a file such as `STEM_shot-001_key-2_10-00-02-07.jpg` for each keyframe. The names sort in time order."""
    shot_digit_count = max(3, len(str(len(description.shots))))
    for shot_number, shot in enumerate(description.shots, 1):
        times = get_keyframe_times(shot)
        keyframe_digit_count = len(str(len(times)))
        for keyframe_number, time in enumerate(times, 1):
            timecode = format_source_timecode(description.media, time, description.span.start)
            time_text = (timecode or format_clock_time(time)).replace(":", "-").replace(";", "-")
            name = f"{stem}_shot-{shot_number:0{shot_digit_count}}_key-{keyframe_number:0{keyframe_digit_count}}"
            yield _KeyframeFile(shot.id, float(time), output_directory / f"{name}_{time_text}.{format}")
