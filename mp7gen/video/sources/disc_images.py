"""List the files in a disc image, from its ISO 9660 (ECMA-119) or UDF (ECMA-167) file system."""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from mp7gen.video.sources.media_source import Extent, FileEntry, slice_extents

SECTOR_BYTES = 2048
_MAX_DEPTH, _MAX_DIRECTORY_BYTES, _MAX_FILES = 8, 4 << 20, 200_000


class _DirectoryItem(NamedTuple):
    """A file or subdirectory in a disc image's directory."""

    entry: FileEntry
    is_directory: bool


DirectoryLister = Callable[[FileEntry], Iterator[_DirectoryItem]]


def list_files_by_directory(image: FileEntry) -> dict[PurePosixPath, list[FileEntry]]:
    """Return the files of each readable directory in `image`.

    Their extents may run past the end of a truncated image.
    """
    listings = []
    for file_system in (_UdfVolume, _Iso9660Volume):
        files_by_directory: dict[PurePosixPath, list[FileEntry]] = defaultdict(list)
        with suppress(struct.error, LookupError):
            volume = file_system(image)
            items = _walk_directory(volume.read_root(), PurePosixPath(), volume.iter_directory, set())
            for path, item in islice(items, _MAX_FILES):
                files_by_directory[path] += [] if item.is_directory else [item.entry]
        listings.append(files_by_directory)
    # Corruption may have affected only one of the two file systems.
    return max(listings, key=lambda files_by_directory: sum(map(len, files_by_directory.values())))


def _walk_directory(
    directory: FileEntry, path: PurePosixPath, list_directory: DirectoryLister, visited: set[object]
) -> Iterator[tuple[PurePosixPath, _DirectoryItem]]:
    if directory.extents[:1] not in visited and len(path.parts) <= _MAX_DEPTH:
        visited.add(directory.extents[:1])
        for entry, is_directory in list_directory(directory):
            entry = entry._replace(name=re.sub(r"[/\\\0]", "_", entry.name).strip(".") or "_")
            yield path, _DirectoryItem(entry, is_directory)
            if is_directory:
                yield from _walk_directory(entry, path / entry.name, list_directory, visited)


class _Iso9660Volume:
    """An ISO 9660 file system. The constructor raises `LookupError` if `image` has none."""

    def __init__(self, image: FileEntry) -> None:
        self._file = image.extents[0].file
        self._descriptor = image.read_range(16 * SECTOR_BYTES, SECTOR_BYTES)
        if not self._descriptor.startswith(b"\1CD001"):
            raise LookupError

    def _parse_extent(self, record: bytes) -> Extent:
        sector, length = struct.unpack_from("<2xI4xI", record)
        return Extent(self._file, sector * SECTOR_BYTES, length)

    def read_root(self) -> FileEntry:
        return FileEntry("", (self._parse_extent(self._descriptor[156:]),))

    def iter_directory(self, directory: FileEntry) -> Iterator[_DirectoryItem]:
        data, offset = directory.read_range(0, _MAX_DIRECTORY_BYTES), 0
        extents: list[Extent] = []
        while offset < len(data):
            record = data[offset : offset + data[offset]]
            offset += len(record) or SECTOR_BYTES - offset % SECTOR_BYTES  # A record never crosses a sector boundary.
            if not record or (name := record[33 : 33 + record[32]]) in (b"\0", b"\1"):
                continue
            extents.append(self._parse_extent(record))
            if not record[25] & 0x80:  # With this flag set, the file continues in the next record.
                entry = FileEntry(name.decode("latin-1").partition(";")[0], tuple(extents))
                yield _DirectoryItem(entry, is_directory=bool(record[25] & 2))
                extents = []


class _UdfVolume:
    """A UDF file system. The constructor raises `LookupError` if `image` has none."""

    _ANCHOR, _PARTITION, _VOLUME, _NAME, _FILE, _EXTENDED_FILE = 2, 5, 6, 257, 261, 266  # Descriptor tags.

    def __init__(self, image: FileEntry) -> None:
        self._file = image.extents[0].file
        tag, length, sector = struct.unpack_from("<H14xII", image.read_range(256 * SECTOR_BYTES, 24))
        if tag != self._ANCHOR:
            raise LookupError
        data = image.read_range(sector * SECTOR_BYTES, min(length, 64 * SECTOR_BYTES))
        descriptors_by_tag = {
            int.from_bytes(data[start : start + 2], "little"): data[start:]
            for start in range(0, len(data), SECTOR_BYTES)
        }
        first_sector, sector_count = struct.unpack_from("<II", descriptors_by_tag[self._PARTITION], 188)
        physical_partition = [Extent(self._file, first_sector * SECTOR_BYTES, sector_count * SECTOR_BYTES)]
        self._volume_descriptor = descriptors_by_tag[self._VOLUME]
        self._partitions: list[list[Extent]] = []
        offset = 440
        for partition_index in range(min(self._volume_descriptor[268], 8)):
            self._partitions.append(physical_partition)
            # A Blu-ray stores its directories in a metadata file.
            if b"Metadata Partition" in self._volume_descriptor[offset : offset + 32]:
                block = struct.unpack_from("<I", self._volume_descriptor, offset + 40)[0]
                self._partitions[partition_index] = list(self._read_file_extents(block, partition_index))
            offset += self._volume_descriptor[offset + 1]

    def _resolve_block(self, block: int, partition: int, length: int) -> list[Extent]:
        """Return the extents of `length` bytes that start at logical `block` of `partition`."""
        return slice_extents(self._partitions[partition], block * SECTOR_BYTES, block * SECTOR_BYTES + length)

    def _read_file_extents(self, block: int, partition: int) -> tuple[Extent, ...]:
        """Return the extents of the file whose file entry is at `block` of `partition`."""
        entry_extents = self._resolve_block(block, partition, SECTOR_BYTES)
        data = FileEntry("", tuple(entry_extents)).read_range(0, SECTOR_BYTES)
        tag, flags, size = struct.unpack_from("<H32xH20xQ", data)
        lengths_offset = {self._FILE: 168, self._EXTENDED_FILE: 208}[tag]
        attributes_length, length = struct.unpack_from("<II", data, lengths_offset)
        start = lengths_offset + 8 + attributes_length
        if flags & 7 == 3:  # The content is embedded in the file entry.
            return tuple(slice_extents(entry_extents, start, start + length))
        extents = []
        # Long allocation descriptors name a partition. Short ones use the file entry's.
        descriptors = struct.iter_unpack("<IIH6x" if flags & 7 else "<II", data[start : start + length])
        for extent_length, first_block, *partition_reference in descriptors:
            if not extent_length >> 30:  # If the type bits are set, the extent was never written.
                extent_partition = partition_reference[0] if partition_reference else partition
                extents += self._resolve_block(first_block, extent_partition, extent_length)
        return tuple(slice_extents(extents, 0, size))

    def read_root(self) -> FileEntry:
        block, partition = struct.unpack_from("<IH", self._volume_descriptor, 252)
        descriptor_extents = self._resolve_block(block, partition, SECTOR_BYTES)
        file_set_descriptor = FileEntry("", tuple(descriptor_extents)).read_range(0, SECTOR_BYTES)
        return FileEntry("", self._read_file_extents(*struct.unpack_from("<IH", file_set_descriptor, 404)))

    def iter_directory(self, directory: FileEntry) -> Iterator[_DirectoryItem]:
        data, offset = directory.read_range(0, _MAX_DIRECTORY_BYTES), 0
        while offset + 38 <= len(data):
            tag, flags, name_length, block, partition, implementation_length = struct.unpack_from(
                "<H16xBB4xIH6xH", data, offset
            )
            if tag != self._NAME:
                return
            name = data[offset + 38 + implementation_length :][:name_length]
            offset += (38 + implementation_length + name_length + 3) & ~3
            if name_length and not flags & 0b1100:  # Neither a deleted file nor the parent directory.
                decoded_name = name[1:].decode("utf-16-be" if name[0] == 16 else "latin-1", errors="replace")
                entry = FileEntry(decoded_name, self._read_file_extents(block, partition))
                yield _DirectoryItem(entry, is_directory=bool(flags & 2))
