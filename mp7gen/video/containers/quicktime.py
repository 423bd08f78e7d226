"""Read a QuickTime or MP4 file's clean aperture and timecode rate."""

import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from mp7gen.video.containers.container_metadata import ContainerMetadata, Crop
from mp7gen.video.sources.hashed_file import HashedFile

_MAX_CHILD_BOXES = 1000
_VIDEO_ENTRY_HEADER_BYTES = 78  # The bytes before the child boxes of a video sample description.

ByteRange = tuple[int, int]


def _iter_boxes(file: HashedFile, start: int, end: int) -> Iterator[tuple[bytes, ByteRange]]:
    """Yield the type and content range of each box from offset `start` to `end`."""
    while start + 8 <= end:
        header = file.read_at(start, 16).ljust(16, b"\0")
        size, box_type, long_size = struct.unpack(">I4sQ", header)
        content_start, size = (start + 16, long_size) if size == 1 else (start + 8, size or end - start)
        if size < 8:
            return
        yield box_type, (content_start, min(start + size, end))
        start += size


def _find_boxes(file: HashedFile, byte_range: ByteRange, name: bytes) -> Iterator[ByteRange]:
    boxes = islice(_iter_boxes(file, *byte_range), _MAX_CHILD_BOXES)
    return (content_range for box_type, content_range in boxes if box_type == name)


def _find_nested_box(file: HashedFile, byte_range: ByteRange, *path: bytes) -> ByteRange:
    """Return the content range of the first box at `path`, or an empty range if there is none."""
    for name in path:
        byte_range = next(_find_boxes(file, byte_range, name), (0, 0))
    return byte_range


def read_metadata(file: HashedFile, stream_index: int) -> ContainerMetadata:
    """Return the stored size and crop of the track at `stream_index`, and the rate of the first timecode track."""
    metadata = ContainerMetadata()
    for track_index, track in enumerate(_find_boxes(file, _find_nested_box(file, (0, file.size), b"moov"), b"trak")):
        start, end = _find_nested_box(file, track, b"mdia", b"minf", b"stbl", b"stsd")
        box_type, (start, end) = next(_iter_boxes(file, start + 8, end), (b"", (0, 0)))
        entry = file.read_at(start, 28).ljust(28, b"\0")
        if box_type == b"tmcd":
            metadata = metadata._replace(timecode_rate=metadata.timecode_rate or entry[24] or None)
        elif track_index == stream_index:
            size = struct.unpack_from(">HH", entry, 24)
            start, end = _find_nested_box(file, (start + _VIDEO_ENTRY_HEADER_BYTES, end), b"clap")
            metadata = metadata._replace(
                stored_size=size,
                crop=_parse_clean_aperture(file.read_at(start, 32), size) if end - start >= 32 else None,
            )
    return metadata


def _parse_clean_aperture(box: bytes, size: tuple[int, int]) -> Crop | None:
    values = struct.unpack(">IIIIiIiI", box)
    if not all(values[1::2]):
        return None
    width, height, x_offset, y_offset = (Fraction(*values[index : index + 2]) for index in (0, 2, 4, 6))
    return Crop((size[0] - width) / 2 + x_offset, (size[1] - height) / 2 + y_offset, width, height)
