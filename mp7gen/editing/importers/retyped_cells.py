"""Recognise text that a spreadsheet converted to a number, a date, a time or a Boolean, and saved in another form."""

import math
import re
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta

_MAX_TYPED_LENGTH = 40
_MONTH_PREFIXES = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH_PATTERN = re.compile(
    r"\b(?:january|february|march|april|june|july|august|sept|(?:septem|octo|novem|decem)ber|"
    + "|".join(_MONTH_PREFIXES)
    + r")\b"
)
# The forms `02-janv` and `01. Okt`, in which spreadsheets in other languages write a day and a month.
_LOCALIZED_DATE_PATTERN = re.compile(r"(\d\d?)(?:-|\. ?)[^\W\d]{3,5}\.?")
_DATE_OR_TIME_PATTERN = re.compile(r"\d+(?:[-/.:,t ]+\d+)+\.?(?: ?[ap]m)?|\d+ ?[ap]m")
_NUMBER_PATTERN = re.compile(r"(\(?)([-+]?)[$€£]? ?([\d.,]*\d)[.,]?(?:e([-+]?\d{1,3}))? ?(%?)[$€£]?\)?")
_BOOLEAN_WORDS = (
    {"true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"},
    {"false", "falsch", "faux", "falso", "onwaar"},
)
_SERIAL_DATE_EPOCH = date(1899, 12, 30)
_SECONDS_PER_DAY = 86400


def is_retypable(text: str) -> bool:
    """Return whether a spreadsheet may read `text` as something other than text."""
    text = text.casefold()
    return len(text) <= _MAX_TYPED_LENGTH and bool(
        _NUMBER_PATTERN.fullmatch(text) or _parse_date_parts(text) or any(text in words for words in _BOOLEAN_WORDS)
    )


def is_retyped(original: str, cell: str) -> bool:
    """Return whether a spreadsheet may have saved the text `original` as `cell`, without anyone changing it."""
    original, cell = original.casefold(), cell.casefold()
    if len(cell) > _MAX_TYPED_LENGTH:
        return False
    for words, digit in zip(_BOOLEAN_WORDS, "10", strict=True):
        if original in words:
            return cell in words or cell == digit
    return _is_same_number(original, cell) or _is_same_date(original, cell)


def _parse_numbers(text: str) -> list[float]:
    """Return the values of `text` with a decimal point and with a decimal comma, where each is valid."""
    if not (number_match := _NUMBER_PATTERN.fullmatch(text)):
        return []
    parenthesis, sign, digits, exponent, percent = number_match.groups()
    scale, values = (-1 if parenthesis else 1) * (0.01 if percent else 1), []
    for point, separator in ((".", ","), (",", ".")):
        ungrouped = re.sub(rf"(?<=\d)[{separator}](?=\d{{3}}(?!\d))", "", digits)
        with suppress(ValueError):
            if separator not in ungrouped:
                values.append(float(f"{sign}{ungrouped.replace(point, '.')}e{exponent or 0}") * scale)
    return values


def _is_same_number(original: str, cell: str) -> bool:
    # A spreadsheet keeps 15 digits, shows about 10 of a fraction, and rounds further when it writes an exponent.
    exponent_match = re.fullmatch(r"-?\d(?:[.,](\d+))?e[-+]\d+", cell)
    is_long_integer = original.isdigit() and len(original) > 15
    tolerance = 1e-14 if is_long_integer else 0 if original.isdigit() else 1e-9
    if exponent_match:
        tolerance = 0.5 * 10 ** -len(exponent_match[1] or "")
    return any(
        math.isclose(original_value, cell_value, rel_tol=tolerance)
        for original_value in _parse_numbers(original)
        for cell_value in _parse_numbers(cell)
    )


def _parse_date_parts(text: str) -> list[int]:
    """Return the numbers in a date or a time, with months as numbers. Return an empty list for any other text."""
    text = _MONTH_PATTERN.sub(lambda month: str(_MONTH_PREFIXES.index(month[0][:3]) + 1), text)
    return [*map(int, re.findall(r"\d+", text))] if _DATE_OR_TIME_PATTERN.fullmatch(text) else []


def _is_same_date(original: str, cell: str) -> bool:
    """Return whether `cell` has the parts of the date or time `original`, and only those that a spreadsheet adds."""
    if not (parts := _parse_date_parts(original)):
        return False
    if (localized_match := _LOCALIZED_DATE_PATTERN.fullmatch(cell)) and not _MONTH_PATTERN.search(cell):
        return int(localized_match[1]) in parts
    if len(parts) <= 3 and (":" in original or original.endswith(("am", "pm"))):
        return _is_same_time(original, parts, cell)
    cell_parts = _parse_date_parts(cell)
    if re.fullmatch(r"\d{4,5}", cell):
        serial_date = _SERIAL_DATE_EPOCH + timedelta(int(cell))
        cell_parts = [serial_date.year, serial_date.month, serial_date.day]
    expected, actual = (Counter(part % 100 for part in values if part) for values in (parts, cell_parts))
    if len(parts) == 2 and len(cell_parts) == 2 and not _MONTH_PATTERN.search(cell):
        return parts == cell_parts and "/" in cell  # A date is saved with its year, or with the name of its month.
    if max(parts) > 31:  # It has a year, so only the first day of the month can be added.
        return bool(actual) and not expected - actual and set(actual - expected) <= {1}
    return not expected - actual and (actual - expected).total() <= (len(parts) < 3)


def _is_same_time(original: str, parts: list[int], cell: str) -> bool:
    hours, minutes, seconds = [*parts, 0, 0][:3]
    total_seconds = (hours + 12 * (original.endswith("pm") and hours < 12)) * 3600 + minutes * 60 + seconds
    if any(
        math.isclose(value * scale, total_seconds, abs_tol=0.5)
        for value in _parse_numbers(cell)
        for scale in (1, _SECONDS_PER_DAY)  # A duration in seconds, or a fraction of a day.
    ):
        return True
    if not (":" in cell and (cell_parts := _parse_date_parts(cell))):
        return False
    cell_hours, *cell_rest = [*cell_parts, 0][:3]
    return (cell_hours % 12, *cell_rest) == (hours % 12, minutes, seconds)
