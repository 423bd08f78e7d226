"""Convert the characters that a caption decoder displays into cues in which each word occurs once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from math import inf

type Position = tuple[int, int]  # (row, column)

REPLACEMENT_CHARACTER = "\ufffd"
ATTRIBUTE_SPACE = "\x00"  # A cell that a colour or style code occupies. It is a space, except before punctuation.
DISPLAY_TIMEOUT_SECONDS = 16  # Receivers erase a caption after this long without data.
MIN_CUE_SECONDS = 0.2  # Rows that are written faster than anyone types belong to one caption.
MAX_ROW_LENGTH = 64  # The widest CEA-708 window. A longer row continues in a new cue.
_PAUSE_SECONDS = 2  # After this pause, text at a new position starts a new cue.


@dataclass(slots=True)
class Caption:
    """A text and its display interval in seconds. `end` is infinite while it is displayed."""

    start: float
    end: float
    text: str


def render_cells(cells: Mapping[Position, str]) -> str:
    """Return the non-empty rows of `cells` as lines, with single spaces between words."""
    lines = []
    for row, positions in groupby(sorted(cells), key=lambda position: position[0]):
        text = "".join(("" if (row, column - 1) in cells else " ") + cells[row, column] for _, column in positions)
        lines.append(" ".join(re.sub(r"\x00+(?=[.,!?:;)\]])", "", text).replace(ATTRIBUTE_SPACE, " ").split()))
    return "\n".join(filter(None, lines))


class CueWriter:
    """Collects the `captions` of one display area.

    It holds only the cells that are in no caption yet, so a row that scrolls up is not repeated.
    """

    def __init__(self) -> None:
        self.captions: list[Caption] = []
        self._cells: dict[Position, str] = {}
        self._run: list[Position] = []  # The adjacent cells that were written last.
        self._start: float | None = None
        self._last_write_seconds = 0.0
        self._deadline = inf  # The latest end of the last caption.

    def show_text(self, seconds: float, text: str) -> None:
        """Replace the display with the complete caption `text`."""
        self.clear_display(seconds)
        last = self.captions[-1] if self.captions else None
        if last and last.text == text and seconds - last.end < MIN_CUE_SECONDS / 2:
            last.end = inf
        elif text:
            self.captions.append(Caption(seconds, inf, text))
        self._last_write_seconds = seconds

    def write_character(self, seconds: float, position: Position, character: str) -> None:
        """Write `character` directly to the display, as roll-up and paint-on captions do."""
        if self._run and self._run[-1] != (position[0], position[1] - 1):
            self._run = []
            if seconds - self._last_write_seconds > _PAUSE_SECONDS:
                self.end_cue()
        if self._cells.get(position, character).strip(" \x00") not in ("", character):
            # A new caption overwrites the previous one. They may start with the same characters.
            run_cells = {key: self._cells[key] for key in self._run}
            self.end_cue()
            self._cells, self._run = run_cells, list(run_cells)
            self._start = seconds if run_cells else None
        elif character == " " and (
            len(self._run) >= MAX_ROW_LENGTH or seconds - self._last_write_seconds > DISPLAY_TIMEOUT_SECONDS
        ):
            self.end_cue()
        self._cells[position] = character
        self._run.append(position)
        if character.strip(" \x00"):
            self._start = seconds if self._start is None else self._start
            self._last_write_seconds = seconds

    def delete_character(self, position: Position) -> None:
        self._cells.pop(position, None)
        if self._run[-1:] == [position]:
            self._run.pop()
        else:
            self._run = []

    def delete_to_end_of_row(self, position: Position) -> None:
        """End the cue if the deletion removes any of its text, which has been displayed and is therefore kept."""
        if any(row == position[0] and column >= position[1] for row, column in self._cells):
            self.end_cue()

    def end_cue(self) -> None:
        """Make a caption of the written cells. It is displayed until the next one starts or the display is cleared."""
        if self._start is not None and (text := render_cells(self._cells)):
            last = self.captions[-1] if self.captions else None
            if last and last.end == inf and self._start - last.start < MIN_CUE_SECONDS:
                last.text += f"\n{text}"
            else:
                self._close_last_caption(self._start)
                self.captions.append(Caption(self._start, inf, text))
            self._deadline = self._last_write_seconds + DISPLAY_TIMEOUT_SECONDS
        self._cells, self._run, self._start = {}, [], None

    def clear_display(self, seconds: float) -> None:
        self.end_cue()
        self._close_last_caption(seconds)

    def close(self, end_seconds: float) -> list[Caption]:
        """Return the captions of a stream that ends at `end_seconds`."""
        self.clear_display(min(end_seconds, self._last_write_seconds + DISPLAY_TIMEOUT_SECONDS))
        return self.captions

    def _close_last_caption(self, seconds: float) -> None:
        if self.captions and self.captions[-1].end == inf:
            self.captions[-1].end = min(seconds, self._deadline)
        self._deadline = inf
