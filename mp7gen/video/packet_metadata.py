"""Parse the timecode and recording date in a video packet: DV (IEC 61834), MPEG-1/2, or a scanned frame."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from mp7gen.video.sources.frame_headers import parse_frame_header

_DV_SEQUENCE_BYTES, _DV_BLOCK_BYTES = 12000, 80
# The offsets of a DIF sequence's five-byte packs: in two subcode blocks and three auxiliary data blocks.
_DV_PACK_OFFSETS = (
    *(_DV_BLOCK_BYTES * block + 6 + 8 * pack for block in (1, 2) for pack in range(6)),
    *(_DV_BLOCK_BYTES * block + 3 + 5 * pack for block in (3, 4, 5) for pack in range(15)),
)
_DV_TIMECODE, _DV_DATE, _DV_TIME = 0x13, 0x62, 0x63
_DV_PROBED_SEQUENCES = 0, 1, 6, 7  # Each half of a frame repeats its packs, and a dropout destroys only some copies.
_MIN_DV_YEAR = 1990  # A camera clock that was never set gives an earlier year.
# Captures a GOP header's timecode, and the display index within the GOP of its first coded frame.
_MPEG_GOP_PATTERN = re.compile(rb"\x00\x00\x01\xb8(.{4}).*?\x00\x00\x01\x00(..)", re.DOTALL)
_MPEG_HEADER_SEARCH_BYTES = 4096


class PacketTimecode(NamedTuple):
    """An SMPTE timecode that was read from a packet."""

    seconds: int  # Timecode seconds since midnight.
    frames: int
    is_drop_frame: bool = False
    lead_frames: int = 0  # The timecode applies to the frame this many frames before the packet's.


class PacketMetadata(NamedTuple):
    """A packet's timecode and recording date. `has_time` is whether `date` includes the time of day."""

    timecode: PacketTimecode | None = None
    date: datetime | None = None
    has_time: bool = False


def _decode_bcd(byte: int, mask: int) -> int:
    """Return the two binary-coded decimal digits of `byte & mask`, or 999 if the low digit is invalid."""
    return (byte & mask) // 16 * 10 + byte % 16 if byte % 16 < 10 else 999


def _build_timecode(
    hours: int, minutes: int, seconds: int, frames: int, is_drop_frame: bool, lead_frames: int = 0
) -> PacketTimecode | None:
    """Return the timecode, or None if a field is out of range."""
    if hours > 23 or minutes > 59 or seconds > 59 or frames > 59:
        return None
    return PacketTimecode(hours * 3600 + minutes * 60 + seconds, frames, is_drop_frame, lead_frames)


def _parse_smpte_timecode(packed: bytes | memoryview) -> PacketTimecode | None:
    frames, seconds, minutes, hours = packed
    digits = _decode_bcd(hours, 0x3F), _decode_bcd(minutes, 0x7F), _decode_bcd(seconds, 0x7F), _decode_bcd(frames, 0x3F)
    return _build_timecode(*digits, bool(frames & 0x40))


def _parse_dv_packet(frame: memoryview) -> PacketMetadata:
    timecode, date, time = None, None, None
    for sequence_index in _DV_PROBED_SEQUENCES:
        start = sequence_index * _DV_SEQUENCE_BYTES
        if start + _DV_SEQUENCE_BYTES > len(frame):
            break
        data = bytes(frame[start : start + 6 * _DV_BLOCK_BYTES])
        for offset in _DV_PACK_OFFSETS:
            if (pack_type := data[offset]) == _DV_TIMECODE and timecode is None:
                timecode = _parse_smpte_timecode(data[offset + 1 : offset + 5])
            elif pack_type == _DV_DATE and date is None:
                date = _parse_dv_date(*data[offset + 2 : offset + 5])
            elif pack_type == _DV_TIME and time is None:
                time = _parse_smpte_timecode(b"\0" + data[offset + 2 : offset + 5])
        if timecode and date and time:
            break
    if date and time:
        date = date.replace(hour=time.seconds // 3600, minute=time.seconds // 60 % 60, second=time.seconds % 60)
    return PacketMetadata(timecode, date, time is not None)


def _parse_dv_date(day: int, month: int, year: int) -> datetime | None:
    year = _decode_bcd(year, 0xFF) if year < 0xA0 else 999
    year += 2000 if year < 70 else 1900
    try:
        return datetime(year, _decode_bcd(month, 0x1F), _decode_bcd(day, 0x3F)) if _MIN_DV_YEAR <= year < 2070 else None
    except ValueError:
        return None


def _parse_mpeg_packet(packet: memoryview) -> PacketMetadata:
    if not (gop_match := _MPEG_GOP_PATTERN.search(packet[:_MPEG_HEADER_SEARCH_BYTES])):
        return PacketMetadata()
    bits, lead_frames = int.from_bytes(gop_match[1]), int.from_bytes(gop_match[2]) >> 6
    hours, minutes, seconds, frames = bits >> 26 & 31, bits >> 20 & 63, bits >> 13 & 63, bits >> 7 & 63
    return PacketMetadata(_build_timecode(hours, minutes, seconds, frames, bool(bits >> 31), lead_frames))


def _parse_image_packet(frame: memoryview) -> PacketMetadata:
    timecode = parse_frame_header(frame).timecode
    return PacketMetadata(None if timecode is None else _parse_smpte_timecode(timecode.to_bytes(4, "little")))


def get_packet_parser(codec: str) -> Callable[[Any], PacketMetadata] | None:
    """Return the function that parses the bytes of a key frame packet of `codec`, or None if there is none."""
    match codec:
        case "dvvideo":
            return _parse_dv_packet
        case "mpeg1video" | "mpeg2video":
            return _parse_mpeg_packet
        case "dpx" | "exr" | "tiff":
            return _parse_image_packet
    return None
