"""Open a media source and read the packets of all its streams. `Demuxer` and `AudioDemuxer` build on this."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from typing import Any, Self

import av

from mp7gen.filesystem.paths import StrPath, translate_os_errors
from mp7gen.video.sources.container_opening import open_container, resolve_video_or_still
from mp7gen.video.sources.hashed_file import QUICKTIME_SIGNATURES, HashedFile
from mp7gen.video.sources.image_sequence import open_image_sequence

logger = logging.getLogger(__name__)

MAX_CONSECUTIVE_ERRORS = 100


class PacketReader:
    """Opens any media source as a PyAV `container`: a file, an image sequence, a disc title or a spanned take.

    `rate` is the frame rate for an image sequence whose headers have none. With `compute_hash`, `file` is hashed while
    it is read.
    """

    def __init__(self, path: StrPath, *, rate: Fraction | None = None, compute_hash: bool = False) -> None:
        self.media_source = resolve_video_or_still(path)
        self.image_sequence = open_image_sequence(self.media_source, rate)
        index_bytes = self.image_sequence.build_index() if self.image_sequence else b""
        self.file = HashedFile(self.media_source, prefix=index_bytes, compute_hash=compute_hash)
        with ExitStack() as failure_cleanup:
            failure_cleanup.callback(self.file.close)
            self.container = open_container(self.media_source, self.file)
            failure_cleanup.pop_all()
        self.format: str = self.container.format.name
        # Callbacks by stream index. Each is called with the packets of its stream, on the thread that reads the file.
        self.listeners: dict[int, Callable[[Any], None]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.container.close()
        self.file.close()

    @property
    def container_format(self) -> str:
        """FFmpeg's name for the format of the files on disk, which differs from `format` for joined files."""
        if self.format == "concat":
            return "mov" if self.file.head[4:8] in QUICKTIME_SIGNATURES else "mxf"
        return "image2" if self.image_sequence else self.format.split(",")[0]

    def iter_all_packets(self) -> Iterator[Any | None]:
        """Yield the non-empty packets of every stream, and None for each demuxer error, after which it continues."""
        error_count = 0
        while error_count < MAX_CONSECUTIVE_ERRORS:
            with translate_os_errors(self.file.display_path):
                try:
                    for packet in self.container.demux():
                        if packet.size:
                            error_count = 0
                            yield packet
                    break
                except av.FFmpegError as error:
                    if not error_count:  # Log only the first of consecutive errors.
                        logger.debug(
                            "%s: demuxing continues after an error: %s", self.file.display_path, error.strerror
                        )
                    error_count += 1
            yield None

    def _dispatch_packet(self, packet: Any) -> None:
        if listener := self.listeners.get(packet.stream_index):
            listener(packet)
