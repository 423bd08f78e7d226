"""Parse the wrappers that carry captions outside the video: SMPTE ST 436 frames, ST 334 packets and OP-47."""

import struct
from collections.abc import Iterator

from mp7gen.video.captions.teletext import PACKET_BYTES
from mp7gen.video.captions.video_user_data import FIELD_MARKERS

_ST436_PACKET_HEADER = struct.Struct(">HBBHII")  # line, wrapping, sample coding, sample count, array length, item size
_TEN_BIT_CODINGS = 7, 8, 9
_OP47_HEADER_BYTES, _OP47_LINE_BYTES = 12, 45


def iter_st436_packets(frame: bytes) -> Iterator[bytes]:
    """Yield the ancillary packets of an MXF ST 436 `frame`, each as its two identifiers, its length and its data."""
    offset = 2
    for _ in range(int.from_bytes(frame[:2])):
        if offset + _ST436_PACKET_HEADER.size > len(frame):
            return
        _, _, coding, sample_count, array_length, _ = _ST436_PACKET_HEADER.unpack_from(frame, offset)
        offset += _ST436_PACKET_HEADER.size
        samples = frame[offset : offset + array_length]
        if coding in _TEN_BIT_CODINGS:  # Three samples fill the upper 30 bits of a word. Their top bits are parity.
            words = (int.from_bytes(samples[start : start + 4]) for start in range(0, len(samples), 4))
            samples = bytes(word >> shift & 0xFF for word in words for shift in (22, 12, 2))
        yield samples[:sample_count]
        offset += array_length


def parse_cdp(cdp: bytes) -> tuple[bytes, dict[int, str]]:
    """Return the `cc_data` of a caption distribution packet, and its ISO 639 codes by service number (0 is CC1)."""
    if not cdp.startswith(b"\x96\x69"):
        return b"", {}
    offset, cc_data, languages = 12 if cdp[7:8] == b"\x71" else 7, b"", {}
    if cdp[offset : offset + 1] == b"\x72" and offset + 1 < len(cdp):
        end = offset + 2 + 3 * (cdp[offset + 1] & 0x1F)
        cc_data, offset = cdp[offset + 2 : end], end
    if cdp[offset : offset + 1] == b"\x73" and offset + 1 < len(cdp):
        for start in range(offset + 2, min(offset + 2 + 7 * (cdp[offset + 1] & 0x0F), len(cdp) - 6), 7):
            number = cdp[start] & (0x1F if cdp[start] & 0x40 else 0x3F)
            languages[number] = cdp[start + 1 : start + 4].decode("latin-1")
    return cc_data[: len(cc_data) // 3 * 3], languages


def parse_caption_packet(packet: bytes) -> tuple[bytes, dict[int, str]]:
    """Return what `parse_cdp` does for an ancillary `packet`, or empty values if it has no CEA captions."""
    if packet.startswith(b"\x61\x02") and len(packet) >= 6:
        return FIELD_MARKERS[packet[3] < 0x80] + packet[4:6], {}
    return parse_cdp(packet[3:]) if packet.startswith(b"\x61\x01") else (b"", {})


def iter_op47_packets(packet: bytes) -> Iterator[bytes]:
    """Yield the teletext packets in an ancillary `packet`, if it is an OP-47 subtitle distribution packet."""
    if packet.startswith(b"\x43\x02") and packet[3:5] == b"\x51\x15":
        for start in range(_OP47_HEADER_BYTES, len(packet) - _OP47_LINE_BYTES + 1, _OP47_LINE_BYTES):
            yield packet[start + _OP47_LINE_BYTES - PACKET_BYTES : start + _OP47_LINE_BYTES]
