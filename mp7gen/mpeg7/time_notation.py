"""Format and parse MPEG-7 time points and durations, as exact fractions of a second."""

import re
from datetime import date
from fractions import Fraction

_DIGITS = r"\d{1,30}"
_TIME_POINT_PATTERN = re.compile(
    rf"(?:(\d{{1,4}})(?:-(\d\d?)(?:-(\d\d?))?)?(?=T))?T?({_DIGITS})(?::({_DIGITS})(?::({_DIGITS})"
    rf"(?:([:,.])({_DIGITS}))?)?)?(?:F({_DIGITS}))?(?:Z|[-+]\d\d:\d\d)?",
    re.ASCII,
)
_DURATION_PATTERN = re.compile(
    rf"(-)?P(?:({_DIGITS})D)?T?(?:({_DIGITS})H)?(?:({_DIGITS})M)?(?:({_DIGITS})(?:[.,]({_DIGITS}))?S)?"
    rf"(?:({_DIGITS})N)?(?:({_DIGITS})F)?",
    re.ASCII,
)
_MAX_WHOLE_SECONDS = 100 * 3600 - 1  # ISO's pattern allows only two digits for the hours


def format_time_point(time: Fraction, fractions_per_second: int = 1) -> str:
    """Format `time` as in `T00:01:02:12F25`, in units of 1/`fractions_per_second` if that is exact."""
    whole_seconds, fraction_count, fractions_per_second = _split_seconds(time, fractions_per_second)
    if whole_seconds > _MAX_WHOLE_SECONDS:
        fraction_count += (whole_seconds - _MAX_WHOLE_SECONDS) * fractions_per_second
        whole_seconds = _MAX_WHOLE_SECONDS
    return (
        f"T{whole_seconds // 3600:02}:{whole_seconds // 60 % 60:02}:{whole_seconds % 60:02}"
        f":{fraction_count}F{fractions_per_second}"
    )


def format_duration(time: Fraction, fractions_per_second: int = 1) -> str:
    """Format `time` as in `PT1M2S12N25F`, in units of 1/`fractions_per_second` if that is exact."""
    whole_seconds, fraction_count, fractions_per_second = _split_seconds(time, fractions_per_second)
    hours = f"{whole_seconds // 3600}H" if whole_seconds >= 3600 else ""
    minutes = f"{whole_seconds // 60 % 60}M" if whole_seconds >= 60 else ""
    return f"PT{hours}{minutes}{whole_seconds % 60}S{fraction_count}N{fractions_per_second}F"


def _split_seconds(time: Fraction, fractions_per_second: int) -> tuple[int, int, int]:
    """Return (whole seconds, fraction count, fractions per second) for `time`.

    If `fractions_per_second` cannot represent `time` exactly, the denominator of `time` replaces it.
    """
    numerator, denominator = time.as_integer_ratio()
    if numerator < 0:
        raise ValueError(f"the time {float(time):g} s is negative")
    if fractions_per_second % denominator:
        fractions_per_second = denominator
    return *divmod(numerator * (fractions_per_second // denominator), fractions_per_second), fractions_per_second


def parse_time_point(text: str, fraction_seconds: Fraction | None = None) -> tuple[int | None, Fraction]:
    """Return the date's ordinal, or None if `text` has no valid date, and the seconds since midnight.

    `fraction_seconds` is the length of one fraction. It is used if `text` has a fraction count but no `F` denominator.
    """
    time_match = _TIME_POINT_PATTERN.fullmatch(text.strip())
    if not time_match or (time_match[5] is None and "T" not in text):
        raise ValueError(f"{text.strip()[:60]!r} is not a time point such as T00:01:02:12F25")
    year, month, day, hours, minutes, seconds, separator, fraction_count, fractions_per_second = time_match.groups()
    whole_seconds = int(hours) * 3600 + int(minutes or 0) * 60 + int(seconds or 0)
    if fractions_per_second is None and separator in (",", "."):
        fractions_per_second = "1" + "0" * len(fraction_count)
    day_ordinal = _parse_date_ordinal(year, month, day) if year else None
    return day_ordinal, _add_fractions(text, whole_seconds, fraction_count, fractions_per_second, fraction_seconds)


def _parse_date_ordinal(year: str, month: str | None, day: str | None) -> int | None:
    try:
        return date(int(year), int(month or 1), int(day or 1)).toordinal()
    except ValueError:  # Opencast writes 1970-00-00
        return None


def parse_duration(text: str, fraction_seconds: Fraction | None = None) -> Fraction:
    """Return the duration in `text`, in seconds. See `parse_time_point` for `fraction_seconds`."""
    time_match = _DURATION_PATTERN.fullmatch(text.strip())
    if not time_match:
        raise ValueError(f"{text.strip()[:60]!r} is not a duration such as PT1M2S12N25F")
    minus_sign, days, hours, minutes, seconds, decimals, fraction_count, fractions_per_second = time_match.groups()
    whole_seconds = int(days or 0) * 86400 + int(hours or 0) * 3600 + int(minutes or 0) * 60 + int(seconds or 0)
    time = _add_fractions(text, whole_seconds, fraction_count, fractions_per_second, fraction_seconds)
    if decimals:
        time += Fraction(int(decimals), 10 ** len(decimals))
    return -time if minus_sign else time


def _add_fractions(
    text: str,
    whole_seconds: int,
    fraction_count: str | None,
    fractions_per_second: str | None,
    fraction_seconds: Fraction | None,
) -> Fraction:
    """Return `whole_seconds` plus `fraction_count` fractions. `text` is used only in the error message."""
    count, denominator = int(fraction_count or 0), int(fractions_per_second or 0)
    if not count:
        return Fraction(whole_seconds)
    if denominator:
        return Fraction(whole_seconds * denominator + count, denominator)
    if fractions_per_second or fraction_seconds is None:
        raise ValueError(f"{text.strip()[:60]!r} does not say how many fractions make a second")
    return whole_seconds + count * fraction_seconds
