"""Lay out a track as captions of at most two lines, and give each enough time to be read.

The limits follow common practice in broadcast subtitling. They are not fitted to data.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from mp7gen.export.captions.break_points import (
    CLAUSE_BREAK_COST,
    SENTENCE_BREAK_COST,
    TextUnit,
    count_columns,
    get_max_line_columns,
    split_into_units,
)
from mp7gen.model import Cue, Track, TrackKind
from mp7gen.model.cue_text import get_separator

MAX_COLUMNS_PER_SECOND = 17
MIN_CAPTION_SECONDS = 1.0
MAX_CAPTION_SECONDS = 7.0
_MAX_PAUSE_SECONDS = 1.0  # A longer pause always ends a caption, so that no word appears long before it is spoken.
_CLAUSE_PAUSE_SECONDS = 0.4  # A longer pause counts as a comma.
_MAX_LEAD_SECONDS = 0.5  # how long before its first word a caption may appear, if it needs the time

# Costs, on the scale of `TextUnit.break_cost`
_CAPTION_COST = 8  # favours fewer, fuller captions
_CAPTION_BREAK_WEIGHT = 2  # A bad break between captions disturbs more than one between lines.
_BURIED_SENTENCE_END_COST = 6  # for a sentence that ends in the middle of a line
_IMBALANCE_COST = 10  # for two lines whose widths differ by a whole line
_MISSING_SECOND_COST = 30  # for each second by which a caption is too brief, even with the pause after it


@dataclass(frozen=True, slots=True)
class Caption:
    """One or two lines that are shown together. Times are in seconds."""

    start: float
    end: float
    lines: tuple[str, ...]
    speaker: str | None


def remove_control_characters(text: str) -> str:
    """Return the non-empty lines of `text`, with each control character replaced by a space."""
    lines = (
        "".join(" " if unicodedata.category(character) == "Cc" else character for character in line).strip()
        for line in text.splitlines()
    )
    return "\n".join(filter(None, lines))


def build_captions(track: Track, media_end_seconds: float) -> list[Caption]:
    """Return the captions of `track`, in order of their starts.

    Recognised speech is divided afresh, and timed for reading. The cues of any other track keep their times, and their
    lines if these fit, because a person or the picture chose them.
    """
    cues = [replace(cue, text=remove_control_characters(cue.text)) for cue in track.cues]
    cues = sorted((cue for cue in cues if cue.text), key=lambda cue: cue.span.start)
    if track.kind is TrackKind.SPEECH:
        captions = [caption for run in _iter_cue_runs(cues) for caption in _lay_out_cues(run, MAX_CAPTION_SECONDS)]
        return _extend_for_reading(sorted(captions, key=lambda caption: caption.start), media_end_seconds)
    captions = []
    for cue in cues:
        lines = tuple(cue.text.split("\n"))
        if len(lines) <= 2 and max(map(count_columns, lines)) <= get_max_line_columns(cue.text):
            captions.append(Caption(float(cue.span.start), float(cue.span.end_exclusive), lines, cue.speaker))
        else:
            captions += _lay_out_cues([cue], math.inf)
    return sorted(captions, key=lambda caption: caption.start)


def _iter_cue_runs(cues: Sequence[Cue]) -> Iterator[list[Cue]]:
    """Yield the runs of consecutive cues that may share a caption."""
    run: list[Cue] = []
    for cue in cues:
        if run and not (
            (cue.speaker, cue.language) == (run[-1].speaker, run[-1].language)
            and 0 <= cue.span.start - run[-1].span.end_exclusive <= _MAX_PAUSE_SECONDS
        ):
            yield run
            run = []
        run.append(cue)
    if run:
        yield run


def _lay_out_cues(cues: Sequence[Cue], max_seconds: float) -> list[Caption]:
    max_columns = get_max_line_columns("".join(cue.text for cue in cues))
    units: list[TextUnit] = []
    for cue in cues:
        if units:
            units[-1] = replace(units[-1], separator=get_separator(units[-1].text, cue.text))
        units += split_into_units(cue, max_columns)
    return _RunLayout(units, max_columns, max_seconds).build_captions(cues[0].speaker)


class _RunLayout:
    """Finds the division of a run of units into captions and lines with the least total cost."""

    def __init__(self, units: Sequence[TextUnit], max_columns: int, max_seconds: float) -> None:
        self._units, self._max_columns, self._max_seconds = units, max_columns, max_seconds
        self._pauses = [*(after.start - unit.end for unit, after in pairwise(units)), math.inf]
        self._break_costs = [
            min(unit.break_cost, CLAUSE_BREAK_COST) if pause > _CLAUSE_PAUSE_SECONDS else unit.break_cost
            for unit, pause in zip(units, self._pauses, strict=True)
        ]
        # These are prefix sums, so that the cost of a line takes constant time.
        self._columns = [0, *accumulate(count_columns(unit.text + unit.separator) for unit in units)]
        self._turn_counts = [0, *accumulate(int(unit.starts_turn) for unit in units)]
        self._sentence_counts = [0, *accumulate(int(unit.break_cost == SENTENCE_BREAK_COST) for unit in units)]

    def build_captions(self, speaker: str | None) -> list[Caption]:
        units = self._units
        # Element `end` is (total cost, start of the last caption, start of its second line) for `units[:end]`.
        best = [(0.0, 0, 0)]
        for end in range(1, len(units) + 1):
            best.append(min((best[start][0] + cost, start, middle) for cost, start, middle in self._iter_options(end)))
        captions, end = [], len(units)
        while end:
            _, start, middle = best[end]
            lines = filter(None, (self._format_line(start, middle), self._format_line(middle, end)))
            captions.append(Caption(units[start].start, units[end - 1].end, tuple(lines), speaker))
            end = start
        return captions[::-1]

    def _iter_options(self, end: int) -> Iterator[tuple[float, int, int]]:
        """Yield (cost, start, start of the second line) for each caption that can end before the unit `end`."""
        last_unit = self._units[end - 1]
        second_lines: list[tuple[int, int, int]] = []
        for start in range(end - 1, -1, -1):
            seconds = last_unit.end - self._units[start].start
            is_too_long = seconds > self._max_seconds or self._pauses[start] > _MAX_PAUSE_SECONDS
            if start < end - 1 and (is_too_long or self._get_width(start, end) > 2 * self._max_columns + 1):
                return
            cost: float = _CAPTION_COST + _CAPTION_BREAK_WEIGHT * self._break_costs[end - 1]
            cost += _MISSING_SECOND_COST * max(MIN_CAPTION_SECONDS - seconds - self._pauses[end - 1], 0)
            line_cost = self._compute_line_cost(start, end)
            if line_cost is not None:
                yield cost + line_cost, start, end
            for middle, second_cost, second_width in second_lines:
                if (first_cost := self._compute_line_cost(start, middle)) is not None:
                    imbalance = abs(self._get_width(start, middle) - second_width) / self._max_columns
                    yield cost + first_cost + second_cost + _IMBALANCE_COST * imbalance, start, middle
            if line_cost is not None and start:
                second_lines.append((start, line_cost + self._break_costs[start - 1], self._get_width(start, end)))

    def _get_width(self, start: int, end: int) -> int:
        return self._columns[end] - self._columns[start] - len(self._units[end - 1].separator)

    def _compute_line_cost(self, start: int, end: int) -> int | None:
        """Return the cost of the line `units[start:end]`, or None if it is too wide or has two turns of dialogue."""
        has_inner_turn = self._turn_counts[end] > self._turn_counts[start + 1]
        if has_inner_turn or (end > start + 1 and self._get_width(start, end) > self._max_columns):
            return None
        return _BURIED_SENTENCE_END_COST * (self._sentence_counts[end - 1] - self._sentence_counts[start])

    def _format_line(self, start: int, end: int) -> str:
        return "".join(unit.text + unit.separator for unit in self._units[start:end]).strip()


def _extend_for_reading(captions: Sequence[Caption], media_end_seconds: float) -> list[Caption]:
    """Return `captions`, each extended into the pauses around it until it lasts long enough to be read."""
    extended: list[Caption] = []
    previous_end = 0.0
    for index, caption in enumerate(captions, 1):
        seconds = max(MIN_CAPTION_SECONDS, sum(map(count_columns, caption.lines)) / MAX_COLUMNS_PER_SECOND)
        next_start = captions[index].start if index < len(captions) else media_end_seconds
        end = max(caption.end, min(caption.start + seconds, next_start))
        start = min(caption.start, max(end - seconds, caption.start - _MAX_LEAD_SECONDS, previous_end))
        extended.append(replace(caption, start=start, end=end))
        previous_end = max(previous_end, end)
    return extended
