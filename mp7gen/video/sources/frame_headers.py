"""Parse the header of a scanned frame: DPX (SMPTE 268), OpenEXR, TIFF with CinemaDNG tags, or JPEG 2000."""

import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from mp7gen.timecode import snap_to_ntsc_rate

BytesLike = bytes | memoryview

# File signatures, by QuickTime codec tag.
_SIGNATURES_BY_CODEC_TAG = {
    b"dpx ": (b"SDPX", b"XPDS"),
    b"exr ": (b"\x76\x2f\x31\x01",),
    b"tiff": (b"II*\0", b"MM\0*"),
    b"mjp2": (b"\xff\x4f\xff\x51", b"\0\0\0\x0c"),
}
_DPX_FULL_HEADER_BYTES = 2048  # Includes the film and television headers, which some writers omit.
_DPX_ORIENTATION_COUNT = 8
_TIFF_BITS, _TIFF_COMPRESSION, _TIFF_TIMECODE, _TIFF_RATE = 258, 259, 51043, 51044
_TIFF_SHORT_TYPE, _TIFF_JPEG, _DNG_VERSION = 3, 7, 50706
_BIGTIFF_SIGNATURES = b"II+\0", b"MM\0+"
_TIFF_COMPRESSION_NAMES = {1: "no", 5: "LZW", 7: "JPEG", 8: "Deflate", 34712: "JPEG 2000", 50000: "Zstandard"}
PLACEHOLDER_RATE = 1  # After Effects writes this rate in every DPX header.


class FrameHeader(NamedTuple):
    """The frame rate, timecode and orientation in an image's header. A field is None if the header lacks it."""

    rate: Fraction | None = None
    timecode: int | None = None  # Packed as in SMPTE 12: BCD digits and flags, with the hours in the highest byte.
    timecode_rate: Fraction | None = None  # Set if it may differ from `rate`.
    # DPX's code. Bit 2 transposes the image, then bit 0 reverses its columns and bit 1 its rows.
    orientation: int | None = None


def detect_codec_tag(frame: BytesLike) -> bytes | None:
    return next((tag for tag, signatures in _SIGNATURES_BY_CODEC_TAG.items() if bytes(frame[:4]) in signatures), None)


def parse_frame_header(frame: BytesLike) -> FrameHeader:
    """Return the header of the image file contents `frame`. It is empty if the header is invalid or unsupported."""
    parsers = {b"dpx ": _parse_dpx_header, b"exr ": _parse_exr_header, b"tiff": _parse_tiff_header}
    parser = parsers.get(detect_codec_tag(frame) or b"")
    with suppress(struct.error, ValueError, ZeroDivisionError):
        return parser(frame) if parser else FrameHeader()
    return FrameHeader()


def _to_frame_rate(value: float) -> Fraction | None:
    if not (math.isfinite(value) and PLACEHOLDER_RATE < value <= 1000):
        return None
    return snap_to_ntsc_rate(Fraction(value).limit_denominator(1001))


def _parse_dpx_header(frame: BytesLike) -> FrameHeader:
    byte_order = ">" if frame[0] == ord("S") else "<"
    image_offset, orientation_code = struct.unpack_from(f"{byte_order}I760xH", frame, 4)
    orientation = orientation_code if orientation_code < _DPX_ORIENTATION_COUNT else None
    if image_offset < _DPX_FULL_HEADER_BYTES:
        return FrameHeader(orientation=orientation)
    film_rate, timecode, television_rate = struct.unpack_from(f"{byte_order}f192xI16xf", frame, 1724)
    timecode_rate = _to_frame_rate(television_rate)
    return FrameHeader(_to_frame_rate(film_rate) or timecode_rate, timecode, timecode_rate, orientation)


def _parse_exr_header(frame: BytesLike) -> FrameHeader:
    data, offset, header = bytes(frame[: 1 << 16]), 8, FrameHeader()
    while offset < len(data) and data[offset]:
        name = data[offset : data.index(0, offset)]
        offset = data.index(0, offset + len(name) + 1) + 5
        if name == b"framesPerSecond":
            numerator, denominator = struct.unpack_from("<iI", data, offset)
            header = header._replace(rate=_to_frame_rate(numerator / denominator))
        elif name == b"timeCode":
            header = header._replace(timecode=struct.unpack_from("<I", data, offset)[0])
        offset += struct.unpack_from("<I", data, offset - 4)[0]
    return header


def _get_tiff_byte_order(frame: BytesLike) -> str:
    return "<" if frame[0] == ord("I") else ">"


def _iter_tiff_entries(frame: BytesLike) -> Iterator[tuple[int, int]]:
    """Yield each tag of the first image with the offset of its value."""
    byte_order = _get_tiff_byte_order(frame)
    directory_offset = struct.unpack_from(f"{byte_order}I", frame, 4)[0]
    for entry_index in range(struct.unpack_from(f"{byte_order}H", frame, directory_offset)[0]):
        entry_offset = directory_offset + 2 + 12 * entry_index
        tag, value_type, count, offset = struct.unpack_from(f"{byte_order}HHII", frame, entry_offset)
        is_inline = value_type == _TIFF_SHORT_TYPE and count <= 2
        yield tag, entry_offset + 8 if is_inline else offset


def _read_tiff_short(frame: BytesLike, tag: int) -> int | None:
    """Return the first 16 bits of the value of `tag`, or None if `frame` is not a TIFF with that tag."""
    if detect_codec_tag(frame) == b"tiff":
        with suppress(struct.error, KeyError):
            offset = dict(_iter_tiff_entries(frame))[tag]
            return int(struct.unpack_from(f"{_get_tiff_byte_order(frame)}H", frame, offset)[0])
    return None


def is_jpeg_tiff(frame: BytesLike) -> bool:
    """Return whether `frame` is a JPEG-compressed TIFF but not a DNG. FFmpeg decodes it wrongly, with no error."""
    return _read_tiff_short(frame, _TIFF_COMPRESSION) == _TIFF_JPEG and _read_tiff_short(frame, _DNG_VERSION) is None


def format_tiff_encoding(frame: BytesLike) -> str | None:
    """Return a TIFF's bit depth and compression for an error message, or None if `frame` is not a valid TIFF."""
    if bytes(frame[:4]) in _BIGTIFF_SIGNATURES:
        return "BigTIFF"
    bit_depth, code = _read_tiff_short(frame, _TIFF_BITS), _read_tiff_short(frame, _TIFF_COMPRESSION)
    if bit_depth is None or code is None:
        return None
    return f"{bit_depth}-bit TIFF with {_TIFF_COMPRESSION_NAMES.get(code, f'type {code}')} compression"


def _parse_tiff_header(frame: BytesLike) -> FrameHeader:
    byte_order, header = _get_tiff_byte_order(frame), FrameHeader()
    for tag, offset in _iter_tiff_entries(frame):
        if tag == _TIFF_RATE:
            numerator, denominator = struct.unpack_from(f"{byte_order}ii", frame, offset)
            header = header._replace(rate=_to_frame_rate(numerator / denominator))
        elif tag == _TIFF_TIMECODE:
            header = header._replace(timecode=struct.unpack_from("<I", frame, offset)[0])
    return header
