"""Decode the byte pairs of CEA-608 (line 21) captions. FFmpeg's decoder reads one channel and repeats roll-up rows."""

from enum import Enum, auto

from mp7gen.video.captions.cue_writer import (
    ATTRIBUTE_SPACE,
    REPLACEMENT_CHARACTER,
    CueWriter,
    Position,
    render_cells,
)

_BASIC_CHARACTERS = dict(zip(b"*\\^_`{|}~\x7f", "áéíóúç÷Ññ█", strict=True))
_SPECIAL_CHARACTERS = "®°½¿™¢£♪à èâêîôû"
_EXTENDED_CHARACTERS = {
    0x12: "ÁÉÓÚÜü‘¡*'—©℠•“”ÀÂÇÈÊËëÎÏïÔÙùÛ«»",  # noqa: RUF001
    0x13: "ÃãÍÌìÒòÕõ{}\\^_|~ÄäÖöß¥¤¦ÅåØø┌┐└┘",
}
# A preamble address code's row, by the low three bits of its first byte and bit 5 of its second.
_PREAMBLE_ROWS = 11, 11, 1, 2, 3, 4, 12, 13, 14, 15, 5, 6, 7, 8, 9, 10
_MAX_REPEAT_SECONDS = 0.2  # A control code is sent twice, in consecutive frames. Padding may come between them.

_RESUME_LOADING, _BACKSPACE, _DELETE_TO_END, _RESUME_DIRECT = 0x20, 0x21, 0x24, 0x29
_ROLL_UP_CODES, _TEXT_MODE_CODES = (0x25, 0x26, 0x27), (0x2A, 0x2B)
_ERASE_DISPLAYED, _CARRIAGE_RETURN, _ERASE_HIDDEN, _END_OF_CAPTION = 0x2C, 0x2D, 0x2E, 0x2F


class _Mode(Enum):
    UNKNOWN = auto()  # The recording started after the command that selects the mode.
    POP_ON = auto()
    ROLL_UP = auto()
    PAINT_ON = auto()


class Cea608Channel:
    """The state of one of the four caption channels."""

    def __init__(self) -> None:
        self.writer = CueWriter()
        self.error_count = 0
        self._mode = _Mode.UNKNOWN
        self._is_text_mode = False  # The data belongs to a text service, which is not a caption.
        self._hidden_cells: dict[Position, str] = {}
        self._displayed_cells: dict[Position, str] = {}
        self._row, self._column = 15, 0
        self._first_write_seconds: float | None = None

    def write_character(self, seconds: float, character: str) -> None:
        if self._is_text_mode:
            return
        if self._mode is _Mode.UNKNOWN and self._first_write_seconds is None:
            self._first_write_seconds = seconds
        self.error_count += character == REPLACEMENT_CHARACTER and self._mode is not _Mode.UNKNOWN
        if self._mode in (_Mode.POP_ON, _Mode.UNKNOWN):
            self._hidden_cells[self._row, self._column] = character
        else:
            self.writer.write_character(seconds, self._get_direct_position(), character)
        self._column += 1

    def apply_control_code(self, seconds: float, first: int, second: int) -> None:
        """Apply a control code. `first` is without the channel bit."""
        if first in (0x14, 0x15) and second < 0x30:
            self._apply_command(seconds, second)
        elif self._is_text_mode:
            return
        elif second >= 0x40:
            self._row = _PREAMBLE_ROWS[(first & 7) << 1 | second >> 5 & 1]
            self._column = (second & 0x0E) * 2 if second & 0x10 else 0
        elif first == 0x11:
            self.write_character(seconds, _SPECIAL_CHARACTERS[second - 0x30] if second >= 0x30 else ATTRIBUTE_SPACE)
        elif first in _EXTENDED_CHARACTERS:
            self._delete_previous_character()  # It is the substitute for decoders without extended characters.
            self.write_character(seconds, _EXTENDED_CHARACTERS[first][second - 0x20])
        elif first == 0x17 and 0x21 <= second <= 0x23:
            self._column += second - 0x20

    def _apply_command(self, seconds: float, command: int) -> None:
        if command == _RESUME_LOADING:
            self._set_mode(seconds, _Mode.POP_ON)
        elif command == _RESUME_DIRECT:
            self._set_mode(seconds, _Mode.PAINT_ON)
        elif command in _ROLL_UP_CODES:
            self._set_mode(seconds, _Mode.ROLL_UP)
        elif command in _TEXT_MODE_CODES:
            self._is_text_mode = True
        elif command == _ERASE_DISPLAYED:
            self._displayed_cells = {}
            self.writer.clear_display(seconds)
        elif command == _ERASE_HIDDEN:
            self._hidden_cells = {}
        elif command == _END_OF_CAPTION:
            self._set_mode(seconds, _Mode.POP_ON)
            self._displayed_cells, self._hidden_cells = self._hidden_cells, self._displayed_cells
            self.writer.show_text(seconds, render_cells(self._displayed_cells))
        elif not self._is_text_mode:
            self._apply_editing_command(seconds, command)

    def _apply_editing_command(self, seconds: float, command: int) -> None:
        if command == _BACKSPACE:
            self._delete_previous_character()
        elif command == _DELETE_TO_END and self._mode in (_Mode.POP_ON, _Mode.UNKNOWN):
            for position in [key for key in self._hidden_cells if key[0] == self._row and key[1] >= self._column]:
                del self._hidden_cells[position]
        elif command == _DELETE_TO_END:
            self.writer.delete_to_end_of_row(self._get_direct_position())
        elif command == _CARRIAGE_RETURN and self._mode is not _Mode.POP_ON:
            if self._mode is _Mode.UNKNOWN:
                self._set_mode(seconds, _Mode.ROLL_UP)
            self.writer.end_cue()
            self._column = 0

    def _set_mode(self, seconds: float, mode: _Mode) -> None:
        self._is_text_mode = False
        if mode is self._mode:
            return
        self.writer.end_cue()
        if self._mode is _Mode.UNKNOWN and mode is not _Mode.POP_ON and self._first_write_seconds is not None:
            self.writer.show_text(self._first_write_seconds, render_cells(self._hidden_cells))
            self._hidden_cells, self._column = {}, 0
        elif mode is _Mode.ROLL_UP:
            self.writer.clear_display(seconds)
            self._hidden_cells, self._displayed_cells, self._column = {}, {}, 0
        self._mode = mode

    def _get_direct_position(self) -> Position:
        """Return the cursor. Roll-up text moves with its base row, so that row's number is irrelevant."""
        return 0 if self._mode is _Mode.ROLL_UP else self._row, self._column

    def _delete_previous_character(self) -> None:
        self._column = max(self._column - 1, 0)
        if self._mode in (_Mode.POP_ON, _Mode.UNKNOWN):
            self._hidden_cells.pop((self._row, self._column), None)
        else:
            self.writer.delete_character(self._get_direct_position())


class Cea608Field:
    """Decodes the byte pairs of one video field into its two `channels`."""

    def __init__(self, *, check_parity: bool = True) -> None:
        self.channels = Cea608Channel(), Cea608Channel()
        self._check_parity = check_parity
        self._channel: Cea608Channel | None = None
        self._last_code: tuple[int, int] | None = None
        self._last_code_seconds = 0.0

    def add_pair(self, seconds: float, first_byte: int, second_byte: int) -> None:
        first, second = first_byte & 0x7F, second_byte & 0x7F
        if not (first or second):
            return
        last_code, self._last_code = self._last_code, None
        if 0x10 <= first < 0x20:
            is_repeat = (first, second) == last_code and seconds - self._last_code_seconds <= _MAX_REPEAT_SECONDS
            if not is_repeat and second >= 0x20 and self._is_intact(first_byte) and self._is_intact(second_byte):
                self._last_code, self._last_code_seconds = (first, second), seconds
                self._channel = self.channels[first >> 3 & 1]
                self._channel.apply_control_code(seconds, first & 0x17, second)
        elif 0 < first < 0x10:
            if self._is_intact(first_byte):  # Extended data services follow, until the next control code.
                self._channel = None
        elif self._channel and (self._is_intact(first_byte) or not last_code or second != last_code[1]):
            for byte in (first_byte, second_byte):
                if (code := byte & 0x7F) >= 0x20:
                    character = _BASIC_CHARACTERS.get(code) or chr(code)
                    self._channel.write_character(
                        seconds, character if self._is_intact(byte) else REPLACEMENT_CHARACTER
                    )

    def _is_intact(self, byte: int) -> bool:
        return byte.bit_count() % 2 == 1 or not self._check_parity
