"""Split a cue's text at every position where a line may break, and rate each such position."""

# ruff: noqa: RUF001 - the punctuation of other scripts is intended

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from mp7gen.model import Cue
from mp7gen.model.cue_text import CJK_CHARACTERS, get_separator
from mp7gen.model.word_times import UNSPACED_CHARACTERS, TextTimeline

MAX_LINE_COLUMNS = 42
MAX_CJK_LINE_COLUMNS = 32  # 16 full-width characters

# The cost of a break, by what it interrupts. Only the order of these values, and their rough ratios, matter.
SENTENCE_BREAK_COST = 0
CLAUSE_BREAK_COST = 3
_CONJUNCTION_BREAK_COST = 6
_WORD_BREAK_COST = 12
_SHORT_WORD_BREAK_COST = 18  # after a word of up to three letters, which is usually an article or a preposition
_CHARACTER_BREAK_COST = 24

_SENTENCE_END_PATTERN = re.compile(r"""[.!?…。！？؟۔।॥։።។။][\s"'”’»」』）)\]]*$""")
_CLAUSE_END_PATTERN = re.compile(r"""[,;:—–、，；：،؛][\s"'”’»」』）)\]]*$""")
_ABBREVIATION_PATTERN = re.compile(r"(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Sra?|Mme|Nr)\.")
_DIALOGUE_PATTERN = re.compile(r"[-‐–—]|>>")
_CJK_PATTERN = re.compile(f"[{CJK_CHARACTERS}]")
_UNSPACED_PATTERN = re.compile(f"[{UNSPACED_CHARACTERS}]")
_NO_BREAK_BEFORE = frozenset("!?,.:;%…»、。，．：；！？・ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョะาำๅๆະາຳ\u200d")
_NO_BREAK_AFTER = frozenset("«¿¡เแโใไເແໂໃໄ\u17d2\u1039\u200d")
# Words that start a clause in English, German, French, Spanish, Italian, Portuguese and Dutch
_CONJUNCTION_PATTERN = re.compile(
    "and|but|or|because|that|which|who|when|where|while|if|although|und|aber|oder|weil|dass|et|mais|ou|que|qui|"
    "parce|y|pero|porque|cuando|e|ma|che|perché|quando|mas|maar|omdat|dat",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class TextUnit:
    """A part of a text that stays on one line. Times are in seconds."""

    text: str
    separator: str  # what follows `text` if the line continues
    start: float
    end: float
    break_cost: int  # of a break after it
    starts_turn: bool = False  # it begins a line of dialogue, which must stay on a line of its own


def count_columns(text: str) -> int:
    """Return the display width of `text`: two columns for a full-width character, and none for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def get_max_line_columns(text: str) -> int:
    return MAX_CJK_LINE_COLUMNS if 2 * len(_CJK_PATTERN.findall(text)) > len(text) else MAX_LINE_COLUMNS


def is_sentence_end(text: str) -> bool:
    """Return whether `text`, a word or a line, ends a sentence."""
    last_word = text[-20:].rpartition(" ")[2]
    return bool(_SENTENCE_END_PATTERN.search(text[-20:])) and not _ABBREVIATION_PATTERN.fullmatch(last_word)


def split_into_units(cue: Cue, max_columns: int) -> list[TextUnit]:
    """Return the units of `cue`, none of which is wider than `max_columns`."""
    text, timeline = cue.text, TextTimeline(cue)
    word_offsets = set(timeline.word_offsets)
    indices = [
        index
        for start, end in pairwise([0, *_iter_break_indices(text), len(text)])
        for index in _iter_forced_indices(text, start, end, max_columns)
    ]
    units: list[TextUnit] = []
    previous_space = ""
    for (start, end), next_end in zip(
        pairwise([*indices, len(text)]), [*indices[2:], len(text), len(text)], strict=False
    ):
        unit_text, next_text = text[start:end].rstrip(), text[end:next_end].rstrip()
        space = text[start + len(unit_text) : end]
        if is_sentence_end(unit_text):
            cost = SENTENCE_BREAK_COST
        elif _CLAUSE_END_PATTERN.search(unit_text) or "\n" in space or (space and _UNSPACED_PATTERN.match(unit_text)):
            cost = CLAUSE_BREAK_COST
        elif not next_text or _CONJUNCTION_PATTERN.fullmatch(next_text):
            cost = _CONJUNCTION_BREAK_COST
        elif space:
            cost = _SHORT_WORD_BREAK_COST if len(unit_text) <= 3 else _WORD_BREAK_COST
        else:
            is_word_end = end in word_offsets or (_is_hiragana(unit_text[-1]) and not _is_hiragana(next_text[0]))
            cost = _WORD_BREAK_COST if is_word_end else _CHARACTER_BREAK_COST
        span = timeline.get_span(start, start + len(unit_text))
        separator = get_separator(unit_text, next_text) if "\n" in space else space and " "
        starts_turn = (not start or "\n" in previous_space) and bool(_DIALOGUE_PATTERN.match(unit_text))
        times = float(span.start), float(span.end_exclusive)
        units.append(TextUnit(" ".join(unit_text.split()), separator, *times, cost, starts_turn))
        previous_space = space
    units[0] = replace(units[0], start=float(cue.span.start))
    units[-1] = replace(units[-1], end=float(cue.span.end_exclusive))
    return units


def _is_hiragana(character: str) -> bool:
    return "\u3041" <= character <= "\u309f"


def _is_attached(character: str) -> bool:
    """Return whether `character` must not start a line."""
    return character in _NO_BREAK_BEFORE or unicodedata.category(character) in ("Mn", "Mc", "Me", "Pe")


def _iter_break_indices(text: str) -> Iterator[int]:
    """Yield the indices in `text` at which a line may start."""
    for match in re.finditer(
        rf"(\S)(?=(\s+)(\S))|(\S)(?=[{UNSPACED_CHARACTERS}])|([{UNSPACED_CHARACTERS}])(?=\S)", text
    ):
        previous, space = match[0], match[2] or ""
        index = match.end() + len(space)
        is_dialogue_dash = previous in "-‐–—" and text[match.start() - 1 : match.start()] in ("", "\n")
        is_opening = previous in _NO_BREAK_AFTER or unicodedata.category(previous) == "Ps" or is_dialogue_dash
        is_closing = _is_attached(text[index]) or (not space and text[index] in "”’")
        if "\n" in space or not (is_opening or is_closing or space in ("\xa0", "\u202f")):
            yield index


def _iter_forced_indices(text: str, start: int, end: int, max_columns: int) -> Iterator[int]:
    """Yield `start`, and each index up to `end` at which a word that is wider than a line must break."""
    yield start
    columns = 0
    for index in range(start, end) if count_columns(text[start:end]) > max_columns else ():
        width = count_columns(text[index])
        if columns + width > max_columns and not text[index].isspace():
            yield index
            columns = 0
        columns += width
