"""Read what PyAV does not expose of a transport stream: its caption descriptors, and discarded timestamps."""

from collections.abc import Iterator

from mp7gen.common.languages import parse_content_language

SEARCH_BYTES = 8 * 2**20  # FFmpeg probes 5 MB, so the table of every stream that it lists at first is within this.
_PACKET_BYTES, _SYNC_BYTE, _PROGRAM_MAP_TABLE_ID = 188, b"\x47", 2
_TELETEXT_TAGS, _CAPTION_SERVICE_TAG = (0x46, 0x56), 0x86
_SUBTITLE_PAGE_TYPES = 2, 5  # The second is for the hard of hearing.

type Descriptors = list[tuple[int, bytes]]  # (tag, body)


def _iter_sections(data: bytes) -> Iterator[bytes]:
    """Yield the program map sections in `data`. Packets may have a prefix or a suffix, as on Blu-ray discs."""
    partial_sections: dict[int, bytes] = {}
    offset = data.find(_SYNC_BYTE)
    while 0 <= offset <= len(data) - _PACKET_BYTES:
        pid, is_start = int.from_bytes(data[offset + 1 : offset + 3]) & 0x1FFF, data[offset + 1] & 0x40
        if is_start or pid in partial_sections:
            payload_offset = offset + (5 + data[offset + 4] if data[offset + 3] & 0x20 else 4)
            payload, section = data[payload_offset : offset + _PACKET_BYTES], partial_sections.pop(pid, b"")
            section = payload[1 + payload[0] :] if is_start and payload else section + payload
            if len(section) >= 3 and section[0] == _PROGRAM_MAP_TABLE_ID:
                if len(section) >= (length := 3 + (int.from_bytes(section[1:3]) & 0xFFF)):
                    yield section[:length]
                else:
                    partial_sections[pid] = section
        offset = data.find(_SYNC_BYTE, offset + _PACKET_BYTES)


def find_descriptors(data: bytes, pid: int) -> Descriptors:
    """Return the descriptors of the elementary stream `pid` in `data`, the start of a transport stream."""
    for section in _iter_sections(data):
        offset = 12 + (int.from_bytes(section[10:12]) & 0xFFF)
        while offset + 9 <= len(section):  # An entry has five bytes, and the section ends with a checksum of four.
            end = offset + 5 + (int.from_bytes(section[offset + 3 : offset + 5]) & 0xFFF)
            if int.from_bytes(section[offset + 1 : offset + 3]) & 0x1FFF == pid:
                descriptors, remainder = [], section[offset + 5 : end]
                while len(remainder) >= 2:
                    descriptors.append((remainder[0], remainder[2 : 2 + remainder[1]]))
                    remainder = remainder[2 + remainder[1] :]
                return descriptors
            offset = end
    return []


def parse_pes_seconds(packet: bytes) -> float | None:
    """Return the presentation time of the private PES packet that starts in the transport `packet`, if it has one."""
    header = packet.partition(b"\0\0\1\xbd")[2]
    if len(header) < 10 or not header[3] & 0x80:
        return None
    bits = int.from_bytes(header[5:10])  # Marker bits divide the 33 bits into three groups.
    return ((bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF) / 90000


def _parse_language(code: bytes) -> str | None:
    return parse_content_language(code.decode()) if code.isalpha() else None


def list_subtitle_pages(descriptors: Descriptors) -> dict[int, str | None]:
    """Return the language of each teletext subtitle page, by page number, such as 0x888."""
    return {
        (body[offset + 3] & 7 or 8) << 8 | body[offset + 4]: _parse_language(body[offset : offset + 3])
        for tag, body in descriptors
        if tag in _TELETEXT_TAGS
        for offset in range(0, len(body) - 4, 5)
        if body[offset + 3] >> 3 in _SUBTITLE_PAGE_TYPES
    }


def list_service_languages(descriptors: Descriptors) -> dict[str, str]:
    """Return the languages in ATSC's caption service descriptor, by service name."""
    return {
        f"service {flags & 0x3F}" if (flags := body[offset + 3]) & 0x80 else f"CC{1 + 2 * (flags & 1)}": language
        for tag, body in descriptors
        if tag == _CAPTION_SERVICE_TAG
        for offset in range(1, len(body) - 5, 6)
        if (language := _parse_language(body[offset : offset + 3]))
    }
