"""Parse free-form archival dates, such as `1956`, `c. 1921`, `1950s` or `1956-XX`, into ranges of days."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from mp7gen.common.edtf import parse_edtf_date

# Added on each side of a "circa" date. Cataloguing rules allow 2 to 10 years; the minimum keeps decades distinct.
CIRCA_MARGIN_YEARS = 2

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME_OF_DAY_PATTERN = r"(?:[t ]\s*\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:z|[ap]m|[-+]\d\d:?\d\d)?)?"
_YEAR_FIRST_PATTERN = re.compile(
    rf"(\d{{4}})(?:[-/.](\d\d?)(?:[-/.](\d\d?){_TIME_OF_DAY_PATTERN})?)?|(\d{{4}})(\d\d)(\d\d)", re.ASCII
)
_YEAR_LAST_PATTERN = re.compile(
    rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}){_TIME_OF_DAY_PATTERN}", re.ASCII | re.IGNORECASE
)
_SHORT_RANGE_PATTERN = re.compile(r"(\d{4}) ?([-/]) ?(\d\d)", re.ASCII)
_CIRCA_PATTERN = re.compile(
    r"(?:(?:circa|ca?\.?|about|around|approx\.?|approximately|~) ?(?=[\da-z]))(.*\d.*)|(.+?) ?(?:~|ca?\.?)"
)
_DECADE_OR_CENTURY_PATTERN = re.compile(
    r"(?:(early|mid|late)[- ])?(?:(\d{3})(?:0'?s|[-?xu])|(\d\d?)(?:st|nd|rd|th) century)"
)
_RANGE_SEPARATOR_PATTERN = re.compile(r" ?[-/] ?|\.\.| (?:to|and|or|until) ")
# EDTF's intervals with an open or unknown end. The words are those of its 2012 draft.
_OPEN_START_PATTERN = re.compile(r"(?:(?:\.\.|unknown|open)?/|\.\.)(.+)")
_OPEN_END_PATTERN = re.compile(r"(.+?)(?:/(?:\.\.|unknown|open)?|\.\.)")
_PERIOD_FRACTIONS = {"early": (0, 0.4), "mid": (0.3, 0.7), "late": (0.6, 1), None: (0, 1)}
_MAX_DATE_LENGTH = 100  # in characters; longer text is not parsed as a date


class DateSpan(NamedTuple):
    """An inclusive range of days. An unbounded end is `date.min` or `date.max`."""

    earliest: date
    latest: date

    @property
    def is_open(self) -> bool:
        return self.earliest == date.min or self.latest == date.max

    def format_bounds(self) -> tuple[str, str]:
        """Return both bounds in ISO 8601, shortened to years or months if the range consists of whole ones."""
        first_day, last_day = self
        is_whole_months = first_day.day == 1 and last_day.day == monthrange(last_day.year, last_day.month)[1]
        is_whole_years = is_whole_months and (first_day.month, last_day.month) == (1, 12)
        prefix_length = len("YYYY" if is_whole_years else "YYYY-MM" if is_whole_months else "YYYY-MM-DD")
        return first_day.isoformat()[:prefix_length], last_day.isoformat()[:prefix_length]

    def to_iso(self) -> str:
        """Return an ISO 8601 date such as `1956-07`, or an interval such as `1953/1961`."""
        return "/".join(dict.fromkeys(self.format_bounds()))


def detect_day_first(text: str) -> bool | None:
    """Return True for a date such as 13/02/1956, False for 02/13/1956, and None if `text` does not show the order."""
    date_match = _YEAR_LAST_PATTERN.fullmatch(text)
    return int(date_match[1]) > 12 if date_match and (int(date_match[1]) > 12) != (int(date_match[3]) > 12) else None


def has_ambiguous_order(text: str) -> bool:
    """Return whether `text`, like 01/02/1956, gives different dates when read day first and month first."""
    return parse_exact_date(text, day_first=True) != parse_exact_date(text, day_first=False)


def is_ambiguous_year_range(text: str) -> bool:
    """Return whether `text`, like 1911-12, can be both an ISO month and a range of two consecutive years."""
    date_match = _SHORT_RANGE_PATTERN.fullmatch(text)
    return bool(date_match and date_match[2] == "-" and int(date_match[3]) == int(date_match[1]) % 100 + 1 <= 12)


def parse_exact_date(text: str, *, day_first: bool = True) -> str | None:
    """Convert a single year, month or day in any common notation to YYYY, YYYY-MM or YYYY-MM-DD; else return None."""
    text = text.strip().lower()
    if (
        (date_match := _SHORT_RANGE_PATTERN.fullmatch(text))
        and date_match[2] == "/"
        and int(date_match[3]) > int(date_match[1]) % 100
    ):
        return None  # 1911/12 is a range of two years
    if date_match := _YEAR_FIRST_PATTERN.fullmatch(text):
        components = [int(component) for component in date_match.groups() if component]
    elif date_match := _YEAR_LAST_PATTERN.fullmatch(text):
        first_number, second_number, year = int(date_match[1]), int(date_match[3]), int(date_match[4])
        if first_number > 12 or second_number > 12 or date_match[2] == ".":  # dotted dates put the day first
            day_first = second_number <= 12
        components = [year, second_number, first_number] if day_first else [year, first_number, second_number]
    else:
        components = _parse_month_date(text)
    while len(components) > 1 and not components[-1]:  # archives write an unknown month or day as zero: 1956-00-00
        components.pop()
    with suppress(ValueError):
        return date(*[*components, 1, 1][:3]).isoformat()[: 1 + 3 * len(components)] if components else None
    return None


def _parse_month_date(text: str) -> list[int]:
    """Parse a date with a month name, or a numeric month and year, into [year, month] or [year, month, day].

    A missing day may be 0. Return an empty list if `text` does not match.
    """
    normalized_text = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[-,./]", " ", text).split())
    if date_match := re.fullmatch(r"(\d\d?) (\d{4})", normalized_text, re.ASCII):
        return [int(date_match[2]), int(date_match[1])]
    date_match = re.fullmatch(r"(?:(\d\d?) )?([a-z]{3,9}) (?(1)|(?:(\d\d?) )?)(\d{4})", normalized_text, re.ASCII)
    if date_match:
        for month_number, month_name in enumerate(_MONTHS, 1):
            if month_name.startswith(date_match[2]):
                return [int(date_match[4]), month_number, int(date_match[1] or date_match[3] or 0)]
    return []


def span_of(text: str | None) -> DateSpan | None:
    """Return the range of days that `text` can mean, or None if it cannot be parsed, as with "wartime"."""
    if not text or len(text) > _MAX_DATE_LENGTH:
        return None
    normalized_text = re.sub("[\u2010-\u2015\u2212]", "-", re.sub(r"[][(){}]", "", text.lower().replace("\u2019", "'")))
    with suppress(ValueError, OverflowError):
        normalized_text = " ".join(normalized_text.split())
        return _parse_range(normalized_text) or _parse_date_set(normalized_text)
    return None


def _parse_date_set(text: str) -> DateSpan | None:
    """Parse an EDTF set without its brackets, such as `1956,1958..1960`, into the range that covers its members."""
    members = [member.strip() for member in text.split(",")]
    spans = [span for member in members if re.match(r"\d\d[\dxu]{2}|\.\.", member) and (span := _parse_range(member))]
    if len(spans) < len(members):
        return None
    return DateSpan(min(span.earliest for span in spans), max(span.latest for span in spans))


def _make_year_span(first_year: int, last_year: int) -> DateSpan:
    return DateSpan(date(first_year, 1, 1), date(last_year, 12, 31))


def _parse_range(text: str) -> DateSpan | None:
    """Parse a single period, an open range ("before 1956") or a range between two periods ("1953-61")."""
    if span := _parse_period(text):
        return span
    if date_match := re.fullmatch(r"(before|pre|by|not after|after|post|since|from|not before)[- ](.+)", text):
        qualifier, bound = date_match[1], _parse_period(date_match[2])
        if bound:
            match qualifier:
                case "before" | "pre":
                    return DateSpan(date.min, date.fromordinal(bound.earliest.toordinal() - 1))
                case "by" | "not after":
                    return DateSpan(date.min, bound.latest)
                case "after" | "post":
                    return DateSpan(date.fromordinal(bound.latest.toordinal() + 1), date.max)
                case _:
                    return DateSpan(bound.earliest, date.max)
    if (date_match := _OPEN_START_PATTERN.fullmatch(text)) and (bound := _parse_period(date_match[1])):
        return DateSpan(date.min, bound.latest)
    if (date_match := _OPEN_END_PATTERN.fullmatch(text)) and (bound := _parse_period(date_match[1])):
        return DateSpan(bound.earliest, date.max)
    text = re.sub("^(between|from) ", "", text)
    for separator in _RANGE_SEPARATOR_PATTERN.finditer(text):
        left, right = text[: separator.start()], text[separator.end() :]
        if re.fullmatch(r"\d\d?(s|'s)?", right, re.ASCII) and (year_match := re.search(r"(?<!\d)\d{4}(?='?s?$)", left)):
            digit_count = len(right.rstrip("'s"))
            right = "2000" if (year_match[0], right) == ("1999", "00") else year_match[0][:-digit_count] + right
        start, end = _parse_period(left), _parse_period(right)
        if end and not start and end.earliest.year == end.latest.year:  # as in "June-July 1956" or "14-16 July 1956"
            start = _parse_period(f"{left} {right.partition(' ')[2]}")
        if start and end and start.earliest <= end.latest:
            return DateSpan(start.earliest, end.latest)
    return None


def _parse_period(text: str) -> DateSpan | None:
    """Parse one day, month, year, decade or century, which may be marked as approximate or uncertain."""
    text = text.strip()
    if iso_date := parse_exact_date(text):
        year, month, day = (*map(int, iso_date.split("-")), 0, 0)[:3]
        if has_ambiguous_order(text):
            return None
        last_day = date(year, month or 12, day or monthrange(year, month or 12)[1])
        return DateSpan(date(year, month or 1, day or 1), last_day)
    if date_match := _DECADE_OR_CENTURY_PATTERN.fullmatch(text):
        if date_match[2]:
            first_year, year_count = int(date_match[2]) * 10, 10
        else:
            first_year, year_count = int(date_match[3]) * 100 - 100, 100
        start_fraction, end_fraction = _PERIOD_FRACTIONS[date_match[1]]
        return _make_year_span(
            first_year + round(start_fraction * year_count), first_year + round(end_fraction * year_count) - 1
        )
    if date_match := re.fullmatch(r"(\d\d)[-?xu]{2}", text, re.ASCII):
        return _make_year_span(int(date_match[1]) * 100, int(date_match[1]) * 100 + 99)
    if date_match := re.fullmatch(r"(?:spring|summer|autumn|fall|winter|early|mid|late|probably|©)[- ]?(\d{4})", text):
        return _make_year_span(int(date_match[1]), int(date_match[1]))
    if text.endswith("?") or text.startswith("?"):
        return _parse_period(text.strip("? "))
    if (date_match := _CIRCA_PATTERN.fullmatch(text)) and (span := _parse_period(date_match[1] or date_match[2])):
        return _add_circa_margin(span)
    if bounds := parse_edtf_date(text):
        if re.search(r"^[~%]|[~%](?!\w)", text):  # A qualifier after a component also applies to those before it.
            return _add_circa_margin(DateSpan(*bounds))
        return _add_circa_margin(DateSpan(*bounds), 0) if re.search("[~%]", text) else DateSpan(*bounds)
    return None


def _add_circa_margin(span: DateSpan, margin_years: int = CIRCA_MARGIN_YEARS) -> DateSpan:
    return _make_year_span(span.earliest.year - margin_years, span.latest.year + margin_years)
