"""Resolve a path to a media source, and open that as a PyAV container."""

import logging
import os
from pathlib import Path

import av
from av.container import InputContainer

from mp7gen.errors import NotAVideoError, VideoError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.filesystem.suffixes import DISC_IMAGE_SUFFIXES
from mp7gen.video import container_headers as headers
from mp7gen.video.sources import wave
from mp7gen.video.sources.camera_chapters import open_chapters
from mp7gen.video.sources.hashed_file import HashedFile
from mp7gen.video.sources.media_source import MediaSource, MediaSourceKind
from mp7gen.video.sources.sequence_detection import is_video_sequence
from mp7gen.video.sources.source_resolution import build_single_file_source, resolve_media_source

logger = logging.getLogger(__name__)

# FFmpeg renders these text formats as images, or follows these playlists to other files.
REJECTED_FORMATS = {"tty", "bin", "xbin", "adf", "idf", "svg_pipe", "concat", "hls", "dash", "imf", "sdp"}
_AUDIO_SIGNATURES = b"fLaC", b"OggS", b"RF64", b"BW64", b"caff"


def resolve_video_source(path: StrPath) -> MediaSource:
    """Return the whole video that `path` names or is part of. Raise `NotAVideoError` for numbered photographs."""
    source = resolve_media_source(path)
    if source.kind is MediaSourceKind.FRAMES and not is_video_sequence(source):
        image_count = len(source.extents)
        raise NotAVideoError(
            f"{format_path(path)}: these {image_count} numbered images are unrelated stills, not frames of a video"
        )
    return source


def resolve_video_or_still(path: StrPath) -> MediaSource:
    """Return the video or still image at `path`.

    Unlike in `resolve_video_source`, a photograph, or any frame of an image sequence but its first, is a single image.
    """
    if isinstance(path, MediaSource):
        return path
    if os.path.isdir(path):  # noqa: PTH112
        return resolve_video_source(path)
    source = resolve_media_source(path)
    if source.kind is MediaSourceKind.FRAMES and not (source.path == Path(path) and is_video_sequence(source)):
        return build_single_file_source(path)
    return source


def open_container(source: MediaSource, file: HashedFile) -> InputContainer:
    logger.debug("%s: opening (%s, %d extents)", file.display_path, source.kind.name, len(source.extents))
    with translate_os_errors(file.display_path):
        try:
            if source.kind is MediaSourceKind.CHAPTERS:
                return open_chapters(source)
            options = headers.build_open_options()
            if wave.has_undeclared_samples(file):
                options["container_options"]["ignore_length"] = "1"
            container: InputContainer = av.open(file, "r", **options)
        except av.FFmpegError as error:
            if file.has_video_signature or file.head.startswith(_AUDIO_SIGNATURES):
                message = f"{file.display_path}: the container's header or index is damaged or missing"
                raise VideoError(message) from error
            if source.path.suffix.lower() in DISC_IMAGE_SUFFIXES:
                raise NotAVideoError(f"{file.display_path}: the disc image contains no readable video") from error
            raise NotAVideoError(f"{file.display_path}: not a video in any known format") from error
    if container.format.name in REJECTED_FORMATS:
        container.close()
        raise NotAVideoError(f"{file.display_path}: not a video in any known format")
    return container
