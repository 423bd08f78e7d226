"""Decode CEA-708 (DTVCC) caption packets into the text of each service. FFmpeg has no decoder for them."""

from collections import defaultdict
from itertools import groupby

from mp7gen.video.captions.cue_writer import REPLACEMENT_CHARACTER, Caption, CueWriter, Position, render_cells

_BACKSPACE, _FORM_FEED, _CARRIAGE_RETURN, _CLEAR_ROW = 0x08, 0x0C, 0x0D, 0x0E
_EXTENSION, _WIDE_CHARACTER = 0x10, 0x18
_CLEAR_WINDOWS, _SHOW_WINDOWS, _HIDE_WINDOWS, _TOGGLE_WINDOWS, _DELETE_WINDOWS = range(0x88, 0x8D)
_DELAY, _CANCEL_DELAY, _RESET, _SET_PEN_LOCATION, _DEFINE_WINDOW = 0x8D, 0x8E, 0x8F, 0x92, 0x98
# The parameter bytes of the C1 codes, 0x80 to 0x9F.
_C1_PARAMETER_COUNTS = (0,) * 8 + (1,) * 6 + (0, 0, 2, 3, 2, 0, 0, 0, 0, 4) + (6,) * 8
_EXTENDED_CHARACTERS = {
    **dict(zip(b" !%*,0123459:<=?vwxyz{|}~\x7f", "  …ŠŒ█‘’“”•™šœ℠Ÿ⅛⅜⅝⅞│┐└─┘┌", strict=True)),  # noqa: RUF001
    0xA0: "[CC]",
}


def _measure_code(data: bytes, offset: int) -> int:
    """Return the length in bytes of the code at `offset`, with its parameters. It may extend past `data`."""
    code = data[offset]
    if code == _EXTENSION:
        extended_code, length_byte = data[offset + 1 : offset + 3].ljust(2, b"\0")
        if extended_code < 0x20:
            return 2 + extended_code // 8
        if 0x80 <= extended_code < 0x90:
            return 6 + (extended_code >= 0x88)
        return 3 + (length_byte & 0x1F) if 0x90 <= extended_code < 0xA0 else 2
    if code < 0x20:
        return max(code // 8, 1)
    return 1 + _C1_PARAMETER_COUNTS[code - 0x80] if 0x80 <= code < 0xA0 else 1


class _Window:
    """A caption window. Text goes to `writer` while it is visible, and otherwise to `cells`."""

    def __init__(self) -> None:
        self.writer = CueWriter()
        self.cells: dict[Position, str] = {}
        self.is_visible = self.is_defined = False
        self.row = self.column = 0
        self.anchor_by_seconds: dict[float, int] = {}  # The vertical position at each time that it was shown.
        self.vertical_anchor = 0

    def set_visibility(self, seconds: float, is_visible: bool) -> None:
        if is_visible and not self.is_visible:
            self.writer.show_text(seconds, render_cells(self.cells))
            self.anchor_by_seconds[seconds] = self.vertical_anchor
        elif not is_visible:
            self.writer.clear_display(seconds)
        self.is_visible = is_visible

    def clear_text(self, seconds: float) -> None:
        self.cells = {}
        self.writer.clear_display(seconds)

    def write_character(self, seconds: float, character: str) -> None:
        if self.is_visible:
            self.writer.write_character(seconds, (self.row, self.column), character)
        else:
            self.cells[self.row, self.column] = character
        self.column += 1

    def apply_format_code(self, seconds: float, code: int) -> None:
        if code == _BACKSPACE:
            self.column = max(self.column - 1, 0)
            self.cells.pop((self.row, self.column), None)
            self.writer.delete_character((self.row, self.column))
        elif code == _FORM_FEED:
            self.clear_text(seconds)
            self.row = self.column = 0
        elif code == _CARRIAGE_RETURN:
            self.writer.end_cue()
            self.row, self.column = self.row + 1, 0
        elif code == _CLEAR_ROW:
            self.writer.end_cue()
            self.cells = {position: character for position, character in self.cells.items() if position[0] != self.row}
            self.column = 0


class Cea708Service:
    """The state of one caption service. With `is_korean`, 16-bit characters are KS X 1001 and not Unicode."""

    def __init__(self) -> None:
        self.error_count = 0
        self.is_korean = False
        self._windows = [_Window() for _ in range(8)]
        # A recording may start after a window was defined. Its text waits here for the command that shows it.
        self._unidentified_window: _Window | None = _Window()
        self._window = self._unidentified_window
        self._window.is_defined = True
        self._incomplete_code = b""
        self._resume_seconds = 0.0

    def add_block(self, seconds: float, block: bytes) -> None:
        data, offset = self._incomplete_code + block, 0
        while offset < len(data) and (end := offset + _measure_code(data, offset)) <= len(data):
            if data[offset] in (_CANCEL_DELAY, _RESET):
                self._resume_seconds = 0
            self._apply_code(max(seconds, self._resume_seconds), data[offset], data[offset + 1 : end])
            offset = end
        self._incomplete_code = data[offset:]

    def discard_incomplete_code(self) -> None:
        self._incomplete_code = b""

    def close(self, end_seconds: float) -> list[Caption]:
        """Return the captions. Windows that are shown and hidden together make one caption, from top to bottom."""
        entries = sorted(
            (caption.start, caption.end, window.anchor_by_seconds.get(caption.start, 0), index, caption.text)
            for index, window in enumerate(self._windows)
            for caption in window.writer.close(end_seconds)
        )
        return [
            Caption(start, end, "\n".join(entry[-1] for entry in group))
            for (start, end), group in groupby(entries, key=lambda entry: entry[:2])
        ]

    def _apply_code(self, seconds: float, code: int, parameters: bytes) -> None:
        if 0x80 <= code < 0xA0:
            self._apply_command(seconds, code, parameters)
        elif not self._window.is_defined:
            return
        elif character := self._decode_character(code, parameters):
            self._window.write_character(seconds, character)
        else:
            self._window.apply_format_code(seconds, code)

    def _decode_character(self, code: int, parameters: bytes) -> str | None:
        if code == _EXTENSION:
            return _EXTENDED_CHARACTERS.get(parameters[0])
        if code == _WIDE_CHARACTER:
            encoding = "euc_kr" if self.is_korean and min(parameters) > 0xA0 else "utf-16-be"
            character = parameters.decode(encoding, "replace")
            if character < " " or character in "\ufffe\uffff" or REPLACEMENT_CHARACTER in character:
                self.error_count += 1
                return REPLACEMENT_CHARACTER
            return character
        return "♪" if code == 0x7F else chr(code) if code >= 0x20 else None

    def _apply_command(self, seconds: float, code: int, parameters: bytes) -> None:
        if code < _CLEAR_WINDOWS:
            self._window = self._windows[code & 7]
        elif code <= _DELETE_WINDOWS:
            if code in (_SHOW_WINDOWS, _TOGGLE_WINDOWS):
                self._identify_window(parameters[0])
            for index, window in enumerate(self._windows):
                if parameters[0] >> index & 1 and window.is_defined:
                    _apply_window_command(window, seconds, code)
        elif code == _DELAY:
            self._resume_seconds = seconds + parameters[0] / 10
        elif code == _RESET:
            self._apply_command(seconds, _DELETE_WINDOWS, b"\xff")
        elif code == _SET_PEN_LOCATION:
            self._window.row, self._window.column = parameters[0] & 0x0F, parameters[1] & 0x3F
        elif code >= _DEFINE_WINDOW:
            self._window = window = self._windows[code & 7]
            if not window.is_defined:
                window.is_defined, window.row, window.column = True, 0, 0
            window.vertical_anchor = parameters[1] & 0x7F
            window.set_visibility(seconds, bool(parameters[0] & 0x20))

    def _identify_window(self, window_mask: int) -> None:
        """Give the text that preceded every window definition to the first window that is shown without one."""
        window, self._unidentified_window = self._unidentified_window, None
        index = window_mask.bit_length() - 1
        if window and window_mask.bit_count() == 1 and not self._windows[index].is_defined:
            self._windows[index].cells, self._windows[index].is_defined = window.cells, True


def _apply_window_command(window: _Window, seconds: float, code: int) -> None:
    if code in (_CLEAR_WINDOWS, _DELETE_WINDOWS):
        window.clear_text(seconds)
    if code != _CLEAR_WINDOWS:
        window.set_visibility(seconds, code == _SHOW_WINDOWS or (code == _TOGGLE_WINDOWS and not window.is_visible))
    window.is_defined = code != _DELETE_WINDOWS


class Cea708Decoder:
    """Assembles caption channel packets from byte pairs, and passes their blocks to `services`, by service number."""

    def __init__(self) -> None:
        self.services: defaultdict[int, Cea708Service] = defaultdict(Cea708Service)
        self._packet = bytearray()
        self._packet_seconds = 0.0

    def add_pair(self, seconds: float, pair: bytes, *, is_packet_start: bool) -> None:
        if is_packet_start:
            self.flush_packet()
        elif not self._packet:
            return
        self._packet += pair
        self._packet_seconds = seconds
        if len(self._packet) >= 2 * (self._packet[0] & 0x3F or 64):
            self.flush_packet()

    def flush_packet(self) -> None:
        """Decode the buffered packet. Of a truncated block, the complete codes are used."""
        packet, offset = bytes(self._packet), 1
        self._packet.clear()
        while offset < len(packet) and (header := packet[offset]) >> 5:
            service_number, block_size = header >> 5, header & 0x1F
            offset += 1
            if service_number == 7 and block_size and offset < len(packet):
                service_number, offset = packet[offset] & 0x3F, offset + 1
            service, block = self.services[service_number], packet[offset : offset + block_size]
            service.add_block(self._packet_seconds, block)
            if len(block) < block_size:
                service.error_count += 1
                service.discard_incomplete_code()
            offset += block_size
