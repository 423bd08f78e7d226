"""Convert text from the order in which it is displayed to the order in which it is read and stored."""

import re
import unicodedata
from collections.abc import Sequence

_MIRRORED_BRACKETS = str.maketrans("()[]{}<>«»", ")(][}{><»«")
# One letter per character: R for right to left, L for left to right, D for a digit, S for a separator within a number.
_CLASS_BY_BIDI_TYPE = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S", "ES": "S"}
_LEFT_TO_RIGHT_RUN = re.compile(r"L[^R]*[LD]|L|D(?:S?D)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"R[^L]*R|R")


def _classify_characters(text: str) -> str:
    return "".join(_CLASS_BY_BIDI_TYPE.get(unicodedata.bidirectional(character), "N") for character in text)


def is_right_to_left(text: str) -> bool:
    """Return whether right-to-left letters are at least a third of the letters. Such scripts omit most vowels."""
    classes = _classify_characters(text)
    return "R" in classes and 2 * classes.count("R") >= classes.count("L")


def _reverse_keeping_left_to_right_runs(visual_text: str) -> str:
    pieces: list[str] = []
    end = 0
    for run in _LEFT_TO_RIGHT_RUN.finditer(_classify_characters(visual_text)):
        pieces += visual_text[end : run.start()][::-1].translate(_MIRRORED_BRACKETS), visual_text[slice(*run.span())]
        end = run.end()
    return "".join(reversed([*pieces, visual_text[end:][::-1].translate(_MIRRORED_BRACKETS)]))


def convert_to_logical_order(visual_text: str) -> str:
    """Reorder a line whose characters are listed from left to right. Numbers and Latin words keep their order."""
    if is_right_to_left(visual_text):
        return _reverse_keeping_left_to_right_runs(visual_text)
    text = visual_text
    for run in _RIGHT_TO_LEFT_RUN.finditer(_classify_characters(visual_text)):
        start, end = run.span()
        text = text[:start] + _reverse_keeping_left_to_right_runs(text[start:end]) + text[end:]
    return text


def join_row(texts: Sequence[str]) -> str:
    """Join the `texts` of one row's boxes, which are listed from left to right and are each in logical order."""
    is_row_reversed = is_right_to_left("".join(texts))
    runs: list[list[str]] = []  # of neighbouring boxes whose direction is opposite to the row's
    was_opposite = False
    for text in texts:
        is_opposite = any(map(str.isalpha, text)) and is_right_to_left(text) != is_row_reversed
        if not (is_opposite and was_opposite):
            runs.append([])
        runs[-1].append(text)
        was_opposite = is_opposite
    ordered_runs = runs[::-1] if is_row_reversed else [run[::-1] for run in runs]
    return " ".join(text for run in ordered_runs for text in run)
