"""A file object for the demuxer that computes the SHA-256 of a media source while it is read."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from mp7gen.errors import NotAVideoError
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.video.sources.media_source import ConcatenatedFile, MediaSource

READ_BLOCK_BYTES = 1 << 18
QUICKTIME_SIGNATURES = b"ftyp", b"moov", b"mdat", b"wide"
# Short ranges that the demuxer skips are read for the hash. A longer seek goes to an index, and will return.
MAX_HASHED_SKIP_BYTES = 1 << 24
HASH_BATCH_BYTES = 1 << 22
_BORROWED_BLOCK_BYTES = 1 << 20
# The start of a file has its signature, and the end shows whether an MPEG stream is truncated.
_HEAD_BYTES, _TAIL_BYTES = 128, 1 << 16


class _BackgroundHash:
    """Computes SHA-256 on a separate thread.

    For a high-bitrate master, hashing costs as much as the serial read.
    """

    def __init__(self) -> None:
        self._hash, self._executor = hashlib.sha256(), ThreadPoolExecutor(1)
        self._future: Future[None] | None = None
        self._pending_blocks: list[bytes | memoryview] = []
        self._pending_bytes = 0

    def add_block(self, data: bytes | memoryview) -> None:
        self._pending_blocks.append(data)
        self._pending_bytes += len(data)
        if self._pending_bytes >= HASH_BATCH_BYTES:
            self._future = self._executor.submit(self._hash_blocks, self._pop_pending_blocks())

    def add_borrowed_blocks(self, blocks: Iterable[memoryview]) -> None:
        """Hash each of `blocks` while the next is produced. No reference to them is kept after returning."""
        futures = [self._executor.submit(self._hash_blocks, self._pop_pending_blocks())]
        try:
            for block in blocks:
                futures.append(self._executor.submit(self._hash_and_release, block))
        finally:
            for future in futures:
                future.result()

    def _hash_and_release(self, block: memoryview) -> None:
        with block:
            self._hash.update(block)

    def hexdigest(self) -> str:
        self._hash_blocks(self._pop_pending_blocks())
        return self._hash.hexdigest()

    def close(self) -> None:
        self._executor.shutdown()

    def _pop_pending_blocks(self) -> list[bytes | memoryview]:
        """Wait for the previous batch to be hashed, then remove and return the pending blocks."""
        if self._future:
            self._future.result()
        blocks, self._pending_blocks, self._pending_bytes = self._pending_blocks, [], 0
        return blocks

    def _hash_blocks(self, blocks: list[bytes | memoryview]) -> None:
        for block in blocks:
            self._hash.update(block)


class HashedFile:
    """A readable, seekable view of a media source.

    It has no `name`, so FFmpeg detects the format from the content and cannot interpret the name as a URL or a pattern.
    """

    def __init__(self, source: MediaSource, *, prefix: bytes = b"", compute_hash: bool = False) -> None:
        """`prefix` is read before the bytes of `source`, and is excluded from the hash."""
        self.display_path = format_path(source)
        if not source.size:
            raise NotAVideoError(f"{self.display_path}: the file is empty")
        self._file = ConcatenatedFile(source.extents, prefix)
        self.size = self._file.size
        self.head = self.read_at(0, _HEAD_BYTES)
        self._tail = self.read_at(max(self.size - _TAIL_BYTES, 0), _TAIL_BYTES)
        self._hash = _BackgroundHash()
        self._compute_hash = compute_hash
        self._hashed_offset = len(prefix)

    def read_at(self, offset: int, length: int) -> bytes:
        """Return up to `length` bytes from `offset`, without changing the demuxer's file position."""
        saved_offset = self._file.tell()
        with translate_os_errors(self.display_path):
            data = self._file.read(length) if self._file.seek(offset) >= 0 else b""
        self._file.seek(saved_offset)
        return data

    def read(self, size: int) -> bytes:
        start = self._file.tell()
        if self._compute_hash and 0 < start - self._hashed_offset <= MAX_HASHED_SKIP_BYTES:
            self._hash_up_to(start)
        data = self._file.read(size)
        if self._compute_hash and start <= self._hashed_offset < start + len(data):
            self._hash.add_block(memoryview(data)[self._hashed_offset - start :])
            self._hashed_offset = start + len(data)
        return data

    def readinto(self, buffer: memoryview) -> int:
        """Read into the demuxer's `buffer`. PyAV prefers this to `read`, and passes a large packet's own memory."""
        if not self._compute_hash:
            return self._file.readinto(buffer)
        start = self._file.tell()
        if len(buffer) < HASH_BATCH_BYTES or start != self._hashed_offset:
            data = self.read(len(buffer))
            buffer[: len(data)] = data
            return len(data)
        self._hash.add_borrowed_blocks(self._iter_filled_blocks(buffer))
        return self._file.tell() - start

    def _iter_filled_blocks(self, buffer: memoryview) -> Iterator[memoryview]:
        """Read into `buffer` block by block, and yield each block for hashing."""
        offset = 0
        while byte_count := self._file.readinto(buffer[offset : offset + _BORROWED_BLOCK_BYTES]):
            self._hashed_offset += byte_count
            yield buffer[offset : offset + byte_count]
            offset += byte_count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def close(self) -> None:
        self._hash.close()
        self._file.close()

    def compute_sha256(self) -> str:
        with translate_os_errors(self.display_path):
            self._hash_up_to(self.size)
        return self._hash.hexdigest()

    def _hash_up_to(self, end: int) -> None:
        saved_offset = self._file.tell()
        self._file.seek(self._hashed_offset)
        while self._hashed_offset < end and (data := self._file.read(min(READ_BLOCK_BYTES, end - self._hashed_offset))):
            self._hash.add_block(data)
            self._hashed_offset += len(data)
        self._file.seek(saved_offset)

    @property
    def has_video_signature(self) -> bool:
        return (
            self.head[4:8] in QUICKTIME_SIGNATURES
            or self.head[8:12] == b"AVI "
            or self.head[:4] in (b"\x1a\x45\xdf\xa3", b"\x06\x0e\x2b\x34")  # Matroska, MXF
        )

    @property
    def ends_within_transport_packet(self) -> bool:
        return not any(self._tail[-size:].startswith(b"G") for size in (188, 204))

    @property
    def ends_within_programme_packet(self) -> bool:
        header_matches = re.finditer(rb"\x00\x00\x01[\xbd-\xef](..)", self._tail, re.DOTALL)
        packet_ends = [header_match.end() + int.from_bytes(header_match[1]) for header_match in header_matches]
        # Audio data can contain a start code by chance, so any packet that ends with the file proves it complete.
        return (
            bool(packet_ends)
            and packet_ends[-1] > len(self._tail)
            and not any(0 <= len(self._tail) - end <= 4 for end in packet_ends)
        )

    @property
    def declared_avi_size(self) -> int:
        """The minimum file size that an AVI header declares, in bytes, or 0."""
        size = int.from_bytes(self.head[4:8], "little")
        return size if self.head[8:12] == b"AVI " and size != 0xFFFFFFFF else 0
