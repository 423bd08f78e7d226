"""Find the caption bytes in MPEG-2, H.264 and HEVC packets without decoding them.

Every function returns `cc_data`: triplets of a type byte and two caption bytes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_START_CODE = re.compile(b"\0\0\1")
_MAX_USER_DATA_BYTES = 8192  # Caption data is under 200 bytes, but other messages may precede it in an SEI unit.
_MPEG2_PICTURE, _MPEG2_LAST_SLICE, _MPEG2_USER_DATA = 0x00, 0xAF, 0xB2
_ATSC_HEADER = b"GA94\x03"
_SEI_REGISTERED_USER_DATA = 4
FIELD_MARKERS = b"\xfc", b"\xfd"  # The type bytes of valid CEA-608 pairs of the first and the second field.


class PacketCaptions(NamedTuple):
    """The caption data of one video packet."""

    cc_data: bytes = b""
    gop_cc_data: bytes = b""  # A DVD has the pairs of all the frames of a GOP in its first packet.
    is_b_picture: bool = False  # Set only for MPEG-2.


def _parse_cc_data(data: bytes) -> bytes:
    """Return the triplets of the ATSC A/53 `cc_data` structure at the start of `data`."""
    triplets = data[2 : 2 + 3 * (data[0] & 0x1F)] if data and data[0] & 0x40 else b""
    return triplets[: len(triplets) // 3 * 3]


def _parse_scte20(data: bytes) -> bytes:
    """Convert SCTE 20 user data, after its two header bytes. Each pair takes 26 bits, least significant first."""
    bits, triplets = "".join(f"{byte:08b}" for byte in data[:104]), b""
    for index in range(int(bits[:5] or "0", 2)):
        if len(entry := bits[5 + 26 * index : 31 + 26 * index]) == 26 and entry[2:4] != "00":
            pair = bytes([int(entry[9:17][::-1], 2), int(entry[17:25][::-1], 2)])
            triplets += FIELD_MARKERS[entry[2:4] == "10"] + pair
    return triplets


def _parse_dvd_captions(data: bytes) -> bytes:
    """Convert a DVD's line 21 user data, after its four header bytes."""
    triplets = b""
    for index, offset in enumerate(range(1, len(data) - 2, 3)):
        if data[offset] < 0xFE:
            break
        # The fields alternate. Not every disc distinguishes them by their marker bytes.
        triplets += FIELD_MARKERS[(index + (data[0] < 0x80)) % 2] + data[offset + 1 : offset + 3]
    return triplets


class CaptionExtractor:
    """Extracts the captions from the packets of a stream of `codec_name`: mpeg2video, h264 or hevc.

    Until it finds captions, it stops at a packet's first slice. Afterwards it also looks for those of a second field.
    """

    def __init__(self, codec_name: str, extradata: bytes | None) -> None:
        self.has_captions = False
        self._is_mpeg2, self._is_hevc = codec_name == "mpeg2video", codec_name == "hevc"
        length_offset = 21 if self._is_hevc else 4
        self._length_bytes = 0  # The size of a NAL unit's length prefix, or 0 if units follow start codes.
        if not self._is_mpeg2 and extradata and extradata[0] == 1 and len(extradata) > length_offset:
            self._length_bytes = (extradata[length_offset] & 3) + 1

    def extract_captions(self, packet: memoryview) -> PacketCaptions:
        return self._scan_mpeg2(packet) if self._is_mpeg2 else PacketCaptions(self._scan_nal_units(packet))

    def _scan_mpeg2(self, packet: memoryview) -> PacketCaptions:
        atsc_data, scte_data, dvd_data, picture_type = b"", b"", b"", 0
        for start_code in _START_CODE.finditer(packet, 0, len(packet) - 3):
            offset = start_code.end()
            if (code := packet[offset]) == _MPEG2_PICTURE:
                picture_type = picture_type or packet[offset + 2] >> 3 & 7
            elif code <= _MPEG2_LAST_SLICE and not self.has_captions:
                break
            elif code == _MPEG2_USER_DATA:
                data = _read_unit(packet, offset + 1)
                if data.startswith(_ATSC_HEADER):
                    atsc_data += _parse_cc_data(data[5:])
                elif data.startswith((b"\x03\x01", b"\x03\x81")):
                    scte_data += _parse_scte20(data[2:])
                elif data.startswith(b"CC\x01\xf8"):
                    dvd_data += _parse_dvd_captions(data[4:])
                self.has_captions |= bool(atsc_data or scte_data or dvd_data)
        # Cable streams carry the same pairs in both forms.
        return PacketCaptions(atsc_data or scte_data, dvd_data, picture_type == 3)

    def _scan_nal_units(self, packet: memoryview) -> bytes:
        cc_data = b""
        for offset, end in self._iter_nal_units(packet):
            unit_type = packet[offset] >> 1 & 0x3F if self._is_hevc else packet[offset] & 0x1F
            if unit_type in ((39, 40) if self._is_hevc else (6,)):
                unit = _read_unit(packet[:end], offset + 1 + self._is_hevc)
                if _ATSC_HEADER in unit:
                    cc_data += _parse_sei(unit.replace(b"\0\0\3", b"\0\0"))
                    self.has_captions |= bool(cc_data)
            elif not self.has_captions and unit_type < (32 if self._is_hevc else 6):
                break
        return cc_data

    def _iter_nal_units(self, packet: memoryview) -> Iterator[tuple[int, int]]:
        """Yield the offset of each NAL unit, and an offset at or after its end."""
        if not self._length_bytes:
            for start_code in _START_CODE.finditer(packet, 0, len(packet) - 1):
                yield start_code.end(), len(packet)
            return
        end = 0
        while (offset := end + self._length_bytes) < len(packet):
            end = offset + int.from_bytes(packet[end:offset])
            if end == offset:
                return
            yield offset, end


def _read_unit(packet: memoryview, offset: int) -> bytes:
    """Return the bytes from `offset` to the next start code."""
    start_code = _START_CODE.search(packet, offset, offset + _MAX_USER_DATA_BYTES)
    return bytes(packet[offset : start_code.start() if start_code else offset + _MAX_USER_DATA_BYTES])


_SEI_MESSAGE_HEADER = re.compile(b"(\xff*[^\xff])(\xff*[^\xff])")  # The type and the size are sums of bytes.


def _parse_sei(payload: bytes) -> bytes:
    cc_data, offset = b"", 0
    while header := _SEI_MESSAGE_HEADER.match(payload, offset):
        offset = header.end() + sum(header[2])
        message = payload[header.end() : offset]
        if sum(header[1]) == _SEI_REGISTERED_USER_DATA and message[3:8] == _ATSC_HEADER:
            cc_data += _parse_cc_data(message[8:])
    return cc_data
