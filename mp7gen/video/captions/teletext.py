"""Decode the subtitle pages of a teletext stream (ETSI EN 300 706). PyAV's FFmpeg has no teletext decoder."""

import re
from collections.abc import Iterator, Mapping
from math import inf

from mp7gen.video.captions import teletext_characters as characters
from mp7gen.video.captions.caption_services import CaptionService
from mp7gen.video.captions.cue_writer import DISPLAY_TIMEOUT_SECONDS, REPLACEMENT_CHARACTER, Caption
from mp7gen.video.captions.teletext_characters import HAMMING_VALUES, decode_triplet

PACKET_BYTES = 42
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_END_BOX, _START_BOX, _DOUBLE_HEIGHT, _ESCAPE = 0x0A, 0x0B, 0x0D, 0x1B
_MAX_UPDATE_GAP_SECONDS = 0.1  # An encoder may erase the page for a frame or two before it sends an update.


def iter_dvb_packets(payload: bytes) -> Iterator[bytes]:
    """Yield the teletext packets in the payload of a DVB PES packet (ETSI EN 300 472)."""
    offset, reversed_payload = 1, payload.translate(_REVERSED_BITS)
    while offset + 4 + PACKET_BYTES <= len(payload):
        if payload[offset] in (2, 3) and payload[offset + 1] == PACKET_BYTES + 2:
            yield reversed_payload[offset + 4 : offset + 4 + PACKET_BYTES]
        offset += 2 + payload[offset + 1]


class _SubtitleHistory:
    """Converts the successive contents of a page to `captions`.

    Live subtitles send the page again for each word, and scroll its rows. Only the new words are added.
    """

    def __init__(self) -> None:
        self.captions: list[Caption] = []
        self._lines: list[str] = []

    def update_lines(self, seconds: float, lines: list[str]) -> None:
        last = self.captions[-1] if self.captions else None
        if last and last.end == inf:
            last.end = seconds
        if not lines:
            return
        new_lines = lines
        if last and seconds - last.end <= _MAX_UPDATE_GAP_SECONDS:
            if repaired_text := _combine_copies("\n".join(self._lines), "\n".join(lines)):
                last.text, last.end = repaired_text[-len(last.text) :], inf
                self._lines = repaired_text.split("\n")
                return
            if count := self._count_retained_lines(lines):
                last.text += lines[count - 1].removeprefix(self._lines[-1])
                if not (new_lines := lines[count:]):
                    last.end = inf
        if new_lines:
            self.captions.append(Caption(seconds, inf, "\n".join(new_lines)))
        self._lines = lines

    def _count_retained_lines(self, lines: list[str]) -> int:
        """Return how many of the first `lines` were the page's last lines. The last of them may have grown."""
        for count in range(min(len(lines), len(self._lines)), 0, -1):
            if lines[: count - 1] == self._lines[-count:-1] and re.match(
                rf"{re.escape(self._lines[-1])}(?!\w)", lines[count - 1]
            ):
                return count
        return 0


def _combine_copies(first: str, second: str) -> str | None:
    """Return the intact characters of two transmissions of one text, or None if they are different texts."""
    if len(first) != len(second):
        return None
    pairs = list(zip(first, second, strict=True))
    if any(old != new and REPLACEMENT_CHARACTER not in (old, new) for old, new in pairs):
        return None
    return "".join(new if old == REPLACEMENT_CHARACTER else old for old, new in pairs)


class _Page:
    """The memory of one subtitle page."""

    def __init__(self, language: str | None) -> None:
        self.language = language
        self.history = _SubtitleHistory()
        self.rows: dict[int, bytes] = {}
        self.enhancements: dict[int, dict[int, tuple[int, int]]] = {}  # (mode, code), by row and column.
        self.designations: tuple[int, int] | None = None  # The default and the second character set.
        self.has_arabic_text = False
        self._seconds, self._national_option, self._is_boxed = 0.0, 0, True
        self._enhanced_rows: set[int] = set()  # In the current transmission.
        self._active_row = 0

    def start_transmission(self, seconds: float, header: list[int]) -> None:
        """Apply the control bits of `header`, the eight decoded nibbles of packet X/0."""
        if header[3] & 8:
            self.rows, self.enhancements = {}, {}
        self._seconds, self._is_boxed = seconds, bool(header[5] & 0x0C)
        self._national_option = (header[7] & 2) << 1 | (header[7] & 4) >> 1 | header[7] >> 3
        self._enhanced_rows, self._active_row = set(), 0

    def set_row(self, row: int, data: bytes) -> None:
        self.rows[row] = data
        if row not in self._enhanced_rows:
            self.enhancements.pop(row, None)

    def add_enhancements(self, data: bytes) -> None:
        """Read the 13 triplets of packet X/26, which replace characters with accented and supplementary ones."""
        for offset in range(1, 40, 3):
            if (triplet := decode_triplet(data[offset : offset + 3])) is None:
                continue
            address, mode, code = triplet & 0x3F, triplet >> 6 & 0x1F, triplet >> 11
            if address >= 40 and mode == 0x1F:
                break
            if address >= 40 and mode in (0x01, 0x04):
                self._active_row = address - 40 or 24
            elif address < 40 and (mode == 0x09 or mode >= 0x0F):
                if self._active_row not in self._enhanced_rows:
                    self._enhanced_rows.add(self._active_row)
                    self.enhancements[self._active_row] = {}
                self.enhancements[self._active_row][address] = mode, code

    def end_transmission(self, magazine_designations: tuple[int, int] | None) -> None:
        region = characters.REGION_BY_LANGUAGE.get((self.language or "").partition("-")[0], 0)
        signalled = self.designations or magazine_designations
        default, second = signalled or (region, None)
        candidates = [default & ~7 | self._national_option]
        if not signalled and self.language == "sr":  # Serbian is broadcast in both alphabets.
            candidates.insert(0, 24 | self._national_option)
        if signalled and default & 7 and not self._national_option:  # The header may leave the option unset.
            candidates.insert(0, default)
        designation = next(filter(characters.is_known_designation, candidates), self._national_option)
        is_boxed = self._is_boxed or any(_START_BOX in data for data in self.rows.values())
        lines, covered_row = [], None
        for row, data in sorted(self.rows.items()):
            if row != covered_row:
                lines.append(self._render_row(row, (designation, designation if second is None else second), is_boxed))
                covered_row = row + 1 if _DOUBLE_HEIGHT in data and lines[-1] else None
        if designation in characters.ARABIC_DESIGNATIONS and any(lines):
            self.has_arabic_text, lines = True, []
        self.history.update_lines(self._seconds, [line for line in lines if line])

    def _render_row(self, row: int, designations: tuple[int, int], is_boxed: bool) -> str:
        cells, set_index, is_visible, is_mosaic = [], 0, not is_boxed, False
        enhancements = self.enhancements.get(row, {})
        for column, byte in enumerate(self.rows[row]):
            code, character = byte & 0x7F, " "
            if byte.bit_count() % 2 == 0:
                character = REPLACEMENT_CHARACTER
            elif code in (_START_BOX, _END_BOX):
                is_visible = code == _START_BOX
            elif code == _ESCAPE:
                set_index = 1 - set_index
            elif code < 0x20:
                is_mosaic = bool(code & 0x10) if code & 0x0F < 8 else is_mosaic
            elif not (is_mosaic and code & 0x20):
                character = characters.build_primary_set(designations[set_index])[code]
            if column in enhancements:
                character = characters.decode_enhancement(designations[0], *enhancements[column]) or character
            cells.append(character if is_visible else " ")
        # A parity error between spaces is more likely a space or a control code than a one-letter word.
        text = " ".join(word for word in "".join(cells).split() if word.strip(REPLACEMENT_CHARACTER))
        if re.search("[\u05d0-\u05ea]", text):  # Hebrew is transmitted in visual order.
            return re.sub(r"[0-9A-Za-z]+(?:[.,:][0-9]+)*", lambda match: match[0][::-1], text[::-1])
        return text


class TeletextDecoder:
    """Decodes every page that has the subtitle flag or is in `declared_pages`.

    `declared_pages` has the language of each subtitle page that the container lists, by page number, such as 0x888.
    """

    def __init__(self, declared_pages: Mapping[int, str | None], default_language: str | None = None) -> None:
        self._declared_pages, self._default_language = declared_pages, default_language
        self._pages: dict[int, _Page] = {}
        self._open_pages: dict[int, _Page] = {}  # By magazine.
        self._magazine_designations: dict[int, tuple[int, int] | None] = {}
        self._lost_packet_count = 0

    def add_packet(self, seconds: float, packet: bytes) -> None:
        """Add a packet of `PACKET_BYTES` bytes: two of address and 40 of data."""
        low, high = HAMMING_VALUES[packet[0]], HAMMING_VALUES[packet[1]]
        if low < 0 or high < 0:
            self._lost_packet_count += 1
            return
        magazine, row = low & 7 or 8, low >> 3 | high << 1
        if row == 0:
            self._start_page(seconds, magazine, [HAMMING_VALUES[byte] for byte in packet[2:10]])
        elif row == 29 and HAMMING_VALUES[packet[2]] in (0, 4):
            self._magazine_designations[magazine] = _parse_designations(packet)
        elif page := self._open_pages.get(magazine):
            if row <= 23:
                page.set_row(row, packet[2:])
            elif row == 26:
                page.add_enhancements(packet[2:])
            elif row == 28 and HAMMING_VALUES[packet[2]] in (0, 4):
                page.designations = _parse_designations(packet) or page.designations

    def _start_page(self, seconds: float, magazine: int, header: list[int]) -> None:
        self._end_page(magazine)
        if min(header) < 0:
            self._lost_packet_count += 1
            return
        number = magazine << 8 | header[1] << 4 | header[0]
        has_subtitle_flag = header[5] & 8 and max(header[:2]) <= 9  # Pages with hexadecimal digits are not displayed.
        if number not in self._pages and (has_subtitle_flag or number in self._declared_pages):
            self._pages[number] = _Page(self._declared_pages.get(number, self._default_language))
        if page := self._pages.get(number):
            page.start_transmission(seconds, header)
            self._open_pages[magazine] = page

    def _end_page(self, magazine: int) -> None:
        if page := self._open_pages.pop(magazine, None):
            page.end_transmission(self._magazine_designations.get(magazine))

    def build_services(self, source: str, end_seconds: float) -> list[CaptionService]:
        """Return the pages that have subtitles or problems. Declared pages come first, in their declared order."""
        for magazine in list(self._open_pages):
            self._end_page(magazine)
        services = []
        for number in dict.fromkeys([*filter(self._pages.__contains__, self._declared_pages), *sorted(self._pages)]):
            page, name = self._pages[number], f"page {number:X}"
            if (captions := page.history.captions) and captions[-1].end == inf:
                captions[-1].end = min(end_seconds, captions[-1].start + DISPLAY_TIMEOUT_SECONDS)
            error_count = sum(caption.text.count(REPLACEMENT_CHARACTER) for caption in captions)
            service = CaptionService(source, name, captions, page.language, error_count)
            if page.has_arabic_text:
                service.problem = f"teletext {name} of {source} is in the Arabic character set, which is not read"
            if captions or service.problem:
                services.append(service)
        if self._lost_packet_count:  # Their page is unknown.
            services = services or [CaptionService(source, "teletext", [])]
            services[0].error_count += self._lost_packet_count
        return services


def _parse_designations(packet: bytes) -> tuple[int, int] | None:
    """Return the default and the second character set that packet X/28 or M/29 designates."""
    first, second = decode_triplet(packet[3:6]), decode_triplet(packet[6:9])
    if first is None or second is None or first & 0x0F:  # A page function other than 0 is not a text page.
        return None
    default, alternative = first >> 7 & 0x7F, first >> 14 | (second & 7) << 4
    return default, default if alternative == 0x7F else alternative
