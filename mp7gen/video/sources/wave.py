"""Read what FFmpeg omits from a WAV, RF64 or Broadcast Wave file: its declared size, and its iXML timecode fields."""

import re
from collections.abc import Iterator
from fractions import Fraction
from html import unescape
from typing import NamedTuple

from mp7gen.video.sources.hashed_file import HashedFile

_SIGNATURES = b"RIFF", b"RF64", b"BW64"
_MAX_CHUNK_COUNT = 256
_MAX_IXML_BYTES = 1 << 20
_UNKNOWN_SIZE = 0xFFFFFFFF  # In RF64, and in a file that was written to a pipe.
_CHUNK_NAME_PATTERN = re.compile(rb"[ -~]{4}")
_MAX_TRAILER_BYTES = 1 << 12  # Padding or an ID3v1 tag.


class _Chunk(NamedTuple):
    name: bytes
    offset: int  # Of its content.
    size: int


class RecorderMetadata(NamedTuple):
    """The fields of a file's iXML chunk that mp7gen uses."""

    timecode_rate: Fraction | None = None
    is_drop_frame: bool = False
    tape_name: str | None = None


def _iter_chunks(file: HashedFile) -> Iterator[_Chunk]:
    """Yield the chunks of `file`, or none if it is not a WAV file. A `data` chunk of unknown size is omitted."""
    if file.head[:4] not in _SIGNATURES or file.head[8:12] != b"WAVE":
        return
    offset = 12
    for _ in range(_MAX_CHUNK_COUNT):
        header = file.read_at(offset, 8)
        if len(header) < 8 or not _CHUNK_NAME_PATTERN.match(header):
            return
        name, size = header[:4], int.from_bytes(header[4:], "little")
        if name == b"data" and size == _UNKNOWN_SIZE:
            if file.head[12:16] != b"ds64":
                return
            size = int.from_bytes(file.head[28:36], "little")
        yield _Chunk(name, offset + 8, size)
        offset += 8 + size + size % 2


def get_present_fraction(file: HashedFile) -> float:
    """Return the fraction of the declared samples that `file` contains. It is 1 unless it is a truncated WAV file."""
    for chunk in _iter_chunks(file):
        # Some programs that write to a pipe declare nearly 2 GiB or 4 GiB.
        is_placeholder = chunk.size % 2**31 >= 0x7FFF0000
        if chunk.name == b"data" and chunk.offset + chunk.size > file.size and not is_placeholder:
            return (file.size - chunk.offset) / chunk.size
    return 1.0


def has_undeclared_samples(file: HashedFile) -> bool:
    """Return whether samples follow the declared end of a WAV file's data.

    A recorder that lost power leaves an outdated size, and the size of a file above 4 GiB may have overflowed.
    """
    data_chunk = next((chunk for chunk in _iter_chunks(file) if chunk.name == b"data"), None)
    if not data_chunk or (end := data_chunk.offset + data_chunk.size) > file.size - _MAX_TRAILER_BYTES:
        return False
    for offset in (end, end + 1):  # Some writers omit the padding byte after a chunk of odd size.
        header = file.read_at(offset, 8)
        is_chunk = _CHUNK_NAME_PATTERN.match(header) and int.from_bytes(header[4:], "little") <= file.size - offset
        if is_chunk or header.startswith((b"ID3", b"APETAGEX")):
            return False
    return True


def read_recorder_metadata(file: HashedFile) -> RecorderMetadata:
    chunk = next((chunk for chunk in _iter_chunks(file) if chunk.name == b"iXML"), None)
    if not chunk:
        return RecorderMetadata()
    # Recorders pad the chunk and omit escapes, so an XML parser would reject many files.
    text = file.read_at(chunk.offset, min(chunk.size, _MAX_IXML_BYTES)).decode(errors="replace")

    def find_field(tag: str) -> str:
        field_match = re.search(f"<{tag}>([^<]{{0,200}})</{tag}>", text)
        return unescape(field_match[1]).strip() if field_match else ""

    rate_match = re.fullmatch(r"[0-9]{1,6}(/[1-9][0-9]{0,5}|\.[0-9]{1,6})?", find_field("TIMECODE_RATE"))
    rate = Fraction(rate_match[0]) if rate_match else 0
    return RecorderMetadata(
        timecode_rate=Fraction(rate) if 1 <= rate <= 1000 else None,
        is_drop_frame=find_field("TIMECODE_FLAG").upper() == "DF",
        tape_name="".join(filter(str.isprintable, find_field("TAPE"))) or None,
    )
