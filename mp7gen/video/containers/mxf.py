"""Read an MXF (SMPTE 377) file's picture descriptor and timecode rate, and detect whether its writer finished."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from mp7gen.video.containers.container_metadata import ContainerMetadata, Crop
from mp7gen.video.sources.hashed_file import HashedFile

# Followed by one byte for the partition's kind and one for its status.
_PARTITION = bytes.fromhex("060e2b34020501010d01020101")
_HEADER, _FOOTER, _CLOSED_AND_COMPLETE = b"\2", b"\4", 4
_SET, _ESSENCE = bytes.fromhex("060e2b340253"), bytes.fromhex("060e2b340102")
_MAX_RUN_IN_BYTES = 1 << 16  # The run-in is arbitrary data before the header partition.
_MAX_SET_BYTES = 1 << 16
_MAX_ITEMS = 5000
_FOOTER_SEARCH_BYTES = 1 << 24
# Local tags.
_STORED_HEIGHT, _STORED_WIDTH, _SAMPLED_X, _SAMPLED_Y = 0x3202, 0x3203, 0x3206, 0x3207
_DISPLAY_HEIGHT, _DISPLAY_WIDTH, _DISPLAY_X, _DISPLAY_Y = 0x3208, 0x3209, 0x320A, 0x320B
_LAYOUT, _ASPECT, _TIMECODE_BASE = 0x320C, 0x320E, 0x1502
_FIELD_LAYOUTS = 1, 4  # In these frame layouts, heights are per field.


def _find_header_offset(file: HashedFile) -> int:
    return max(file.read_at(0, _MAX_RUN_IN_BYTES).find(_PARTITION + _HEADER), 0)


def _iter_klv_items(file: HashedFile) -> Iterator[tuple[bytes, int, int]]:
    """Yield (key, value offset, value length) for each KLV item before the first essence."""
    offset = _find_header_offset(file)
    while (
        len(header := file.read_at(offset, 25)) == 25
        and header.startswith(_SET[:4])
        and not header.startswith(_ESSENCE)
    ):
        length_byte_count = header[16] & 0x7F if header[16] & 0x80 else 0
        length = int.from_bytes(header[17 : 17 + length_byte_count]) if length_byte_count else header[16]
        yield header[:16], offset + 17 + length_byte_count, length
        offset += 17 + length_byte_count + length


def _parse_local_tags(data: bytes) -> dict[int, int]:
    values_by_tag, offset = {}, 0
    while offset + 4 <= len(data):
        end = offset + 4 + int.from_bytes(data[offset + 2 : offset + 4])
        values_by_tag[int.from_bytes(data[offset : offset + 2])] = int.from_bytes(data[offset + 4 : end][:8])
        offset = end
    return values_by_tag


def read_metadata(file: HashedFile, width: int) -> ContainerMetadata:
    """Return the metadata of the first video stream of `width`, which a writer may have rounded up to whole blocks."""
    items = islice(_iter_klv_items(file), _MAX_ITEMS)
    sets = [
        _parse_local_tags(file.read_at(start, min(length, _MAX_SET_BYTES)))
        for key, start, length in items
        if key.startswith(_SET)
    ]
    metadata = ContainerMetadata(
        timecode_rate=next((tags[_TIMECODE_BASE] for tags in sets if tags.get(_TIMECODE_BASE)), None)
    )
    descriptor = next(
        (tags for tags in sets if abs(tags.get(_STORED_WIDTH, 0) - width) < 16 and _STORED_HEIGHT in tags), None
    )
    if descriptor is None:
        return metadata
    width, height = descriptor[_STORED_WIDTH], descriptor[_STORED_HEIGHT]
    field_count = 2 if descriptor.get(_LAYOUT) in _FIELD_LAYOUTS else 1
    left = descriptor.get(_SAMPLED_X, 0) + descriptor.get(_DISPLAY_X, 0)
    top = descriptor.get(_SAMPLED_Y, 0) + descriptor.get(_DISPLAY_Y, 0)
    crop = Crop(
        left,
        field_count * top,
        descriptor.get(_DISPLAY_WIDTH, width),
        field_count * descriptor.get(_DISPLAY_HEIGHT, height),
    )
    numerator, denominator = divmod(descriptor.get(_ASPECT, 0), 1 << 32)
    return metadata._replace(
        stored_size=(width, field_count * height),
        crop=crop,
        aspect=Fraction(numerator, denominator) if denominator else None,
    )


def is_unfinished(file: HashedFile, last_packet_end: int) -> bool:
    """Return whether the header partition is incomplete, and no footer follows the offset `last_packet_end`."""
    if file.read_at(_find_header_offset(file) + len(_PARTITION) + 1, 1) == bytes([_CLOSED_AND_COMPLETE]):
        return False
    search_start = max(last_packet_end, file.size - _FOOTER_SEARCH_BYTES)
    return _PARTITION + _FOOTER not in file.read_at(search_start, _FOOTER_SEARCH_BYTES)
