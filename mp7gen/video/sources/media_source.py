"""Represent one video as a sequence of byte ranges in one or more files, and read them as a single file."""

import hashlib
import io
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.filesystem.paths import translate_os_errors


class Extent(NamedTuple):
    """A byte range in a file."""

    file: str  # An absolute path.
    start: int
    length: int


class FileEntry(NamedTuple):
    """A file in a directory or in a disc image."""

    name: str
    extents: tuple[Extent, ...]

    @property
    def size(self) -> int:
        return sum(extent.length for extent in self.extents)

    def read_range(self, start: int, length: int) -> bytes:
        """Return up to `length` bytes from offset `start`, or none on an I/O error, which the decoder reports."""
        try:
            with ConcatenatedFile(self.extents) as file:
                file.seek(max(start, 0))
                return file.read(length)
        except OSError:
            return b""


class MediaSourceKind(Enum):
    """How a media source's extents form a video."""

    # The extents concatenate to one file: an ordinary video, a disc title or a spanned transport stream.
    STREAM = auto()
    FRAMES = auto()  # Each extent is an image.
    CHAPTERS = auto()  # Each extent is a complete container.


@dataclass(frozen=True)
class MediaSource:
    """The byte ranges that form one video.

    It is path-like. `path` is that of its first file, with a suffix such as `#2` for a disc's second title.
    """

    path: Path
    extents: tuple[Extent, ...]
    kind: MediaSourceKind = MediaSourceKind.STREAM
    frame_numbers: tuple[int, ...] = ()  # From the file names of an image sequence.
    is_truncated: bool = False  # A disc's tables declare more data than is present.
    chapter_starts: tuple[Fraction, ...] = ()  # From a disc's tables, in seconds from the title's first frame.

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def size(self) -> int:
        return sum(extent.length for extent in self.extents)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(extent.file for extent in self.extents))

    @property
    def file_count(self) -> int | None:
        """The number of files, or None for a single file, as in `Media.files`."""
        return count if (count := len(self.files)) > 1 else None

    def compute_sha256(self, progress: ProgressCallback | None = None) -> str:
        """Return the SHA-256 of the concatenated extents, in hexadecimal."""
        digest = hashlib.sha256()
        with translate_os_errors(self), ConcatenatedFile(self.extents) as file:
            while block := file.read(1 << 20):
                digest.update(block)
                if progress:
                    progress(file.tell(), file.size)
        return digest.hexdigest()


def concatenate_extents(entries: Iterable[FileEntry]) -> tuple[Extent, ...]:
    return tuple(extent for entry in entries for extent in entry.extents)


def slice_extents(extents: Sequence[Extent], start: int, end: int) -> list[Extent]:
    """Return the extents that hold bytes `start` to `end` of the concatenated `extents`."""
    sliced_extents, position = [], 0
    for file, offset, length in extents:
        slice_start, slice_end = max(start - position, 0), min(end - position, length)
        if slice_start < slice_end:
            sliced_extents.append(Extent(file, offset + slice_start, slice_end - slice_start))
        position += length
    return sliced_extents


class ConcatenatedFile:
    """Reads `prefix` followed by `extents` as one file. At most one underlying file is open at a time."""

    def __init__(self, extents: Sequence[Extent], prefix: bytes = b"") -> None:
        self._extents, self._prefix = extents, prefix
        self._extent_offsets = list(accumulate((extent.length for extent in extents), initial=len(prefix)))
        self.size = self._extent_offsets[-1]
        self._offset = 0
        self._open_file: io.BufferedReader | None = None

    def read(self, size: int = -1) -> bytes:
        end = self.size if size < 0 else min(self._offset + size, self.size)
        blocks = []
        while self._offset < end and (block := self._read_block(end)):
            blocks.append(block)
            self._offset += len(block)
        return b"".join(blocks)

    def readinto(self, buffer: memoryview) -> int:
        """Fill `buffer` without an intermediate copy, and return the byte count. It is lower only at the end."""
        start, end = self._offset, min(self._offset + len(buffer), self.size)
        while self._offset < end:
            file, length = self._seek_block(end)
            if not (byte_count := file.readinto(buffer[self._offset - start :][:length])):
                break
            self._offset += byte_count
        return self._offset - start

    def _read_block(self, end: int) -> bytes:
        file, length = self._seek_block(end)
        return file.read(length)

    def _seek_block(self, end: int) -> tuple[io.BufferedIOBase, int]:
        """Return the extent's file or the prefix, at the current offset, and how much of it lies before `end`."""
        if self._offset < len(self._prefix):
            block = self._prefix[self._offset : end]
            return io.BytesIO(block), len(block)
        extent_index = bisect_right(self._extent_offsets, self._offset) - 1
        extent = self._extents[extent_index]
        if self._open_file is None or self._open_file.name != extent.file:
            if self._open_file:
                self._open_file.close()
            self._open_file = open(extent.file, "rb")  # noqa: PTH123, SIM115
        self._open_file.seek(extent.start + self._offset - self._extent_offsets[extent_index])
        return self._open_file, min(end, self._extent_offsets[extent_index + 1]) - self._offset

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Return the new offset, or -1 if it is out of range, as a corrupt index may request.

        FFmpeg handles the failure.
        """
        new_offset = offset + (0, self._offset, self.size)[whence]
        if not 0 <= new_offset < 2**63:
            return -1
        self._offset = new_offset
        return new_offset

    def tell(self) -> int:
        return self._offset

    def close(self) -> None:
        if self._open_file:
            self._open_file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
