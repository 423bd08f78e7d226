"""Parse the dates of the Extended Date/Time Format (EDTF, ISO 8601-2) that denote more than one day."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import product

# The 2012 draft, which catalogues still have, marks an unspecified digit with `u` instead of `x`.
_DATE_PATTERN = re.compile(r"(\d[\dxu]{3})(?:-([\dxu]{2})(?:-([\dxu]{2}))?|s([1-4]))?", re.ASCII)
_QUALIFIER_PATTERN = re.compile(r"(?:^|(?<=-))[?~%]|[?~%]{1,2}(?=-|$)")
# Seasons (21 to 32) depend on the hemisphere and cross the new year, so each stands for its whole year.
_MONTHS_BY_GROUPING = {
    **{str(code): range(1, 13) for code in range(21, 33)},
    **{str(33 + index): range(1 + 3 * index, 4 + 3 * index) for index in range(4)},
    **{str(37 + index): range(1 + 4 * index, 5 + 4 * index) for index in range(3)},
    **{str(40 + index): range(1 + 6 * index, 7 + 6 * index) for index in range(2)},
}


def parse_edtf_date(text: str) -> tuple[date, date] | None:
    """Return the first and last day that the lower-case `text` can mean, such as `1956-xx`, or None if it is invalid.

    The qualifiers `?`, `~` and `%` are accepted, and do not widen the range.
    """
    if not (date_match := _DATE_PATTERN.fullmatch(_QUALIFIER_PATTERN.sub("", text))):
        return None
    year, month, day, significant_digits = date_match.groups()
    if significant_digits:
        year = year[: int(significant_digits)].ljust(4, "x")
    months: Sequence[int] = _expand_digits(month or "xx")
    # Catalogues also write a range of years as 1911-21, which takes precedence over the spring of 1911.
    if month in _MONTHS_BY_GROUPING and not day and not (year.isdigit() and year[2:] < month):
        months = _MONTHS_BY_GROUPING[month]
    components = (
        _expand_digits(year),
        [number for number in months if 1 <= number <= 12],
        [number for number in _expand_digits(day or "xx") if 1 <= number <= 31],
    )
    first_day = _find_first_valid_date(*components)
    last_day = _find_first_valid_date(*(values[::-1] for values in components))
    return (first_day, last_day) if first_day and last_day else None


def _expand_digits(mask: str) -> list[int]:
    """Return the numbers that `mask` matches, in ascending order: `1x` gives 10 to 19."""
    choices = (digit if digit.isdigit() else "0123456789" for digit in mask)
    return [int("".join(digits)) for digits in product(*choices)]


def _find_first_valid_date(*components: list[int]) -> date | None:
    for year, month, day in product(*components):
        with suppress(ValueError):
            return date(year, month, day)
    return None
