"""Test formatting and parsing of MPEG-7 time points and durations."""

import re
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mp7gen.mpeg7.time_notation import format_duration, format_time_point, parse_duration, parse_time_point

# The patterns of ISO/IEC 15938-5's mediaTimePointType and mediaDurationType.
ISO_POINT_PATTERN = r"(-?\d+(-\d{2}(-\d{2})?)?)?(T\d{2}(:\d{2}(:\d{2}(:\d+)?)?)?)?(F\d+)?"
ISO_DURATION_PATTERN = r"-?P(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?(\d+N)?)?(\d+F)?"


@pytest.mark.parametrize(
    ("time", "fractions_per_second", "expected_point", "expected_duration"),
    [
        (Fraction(0), 25, "T00:00:00:0F25", "PT0S0N25F"),
        (Fraction(484 * 1001, 30000), 30000, "T00:00:16:4484F30000", "PT16S4484N30000F"),
        (Fraction(1, 7), 25, "T00:00:00:1F7", "PT0S1N7F"),
        (Fraction(25 * 3600 + 61), 25, "T25:01:01:0F25", "PT25H1M1S0N25F"),
        (Fraction(100 * 3600 + 1), 25, "T99:59:59:50F25", "PT100H0M1S0N25F"),
    ],
)
def test_time_is_formatted_as_a_time_point_and_a_duration(
    time, fractions_per_second, expected_point, expected_duration
):
    assert format_time_point(time, fractions_per_second) == expected_point
    assert format_duration(time, fractions_per_second) == expected_duration


@given(st.fractions(0, 10**6, max_denominator=10**12), st.sampled_from([1, 25, 30000, 90000]))
def test_times_round_trip_exactly_and_match_the_iso_patterns(time, fractions_per_second):
    point, duration = format_time_point(time, fractions_per_second), format_duration(time, fractions_per_second)
    assert parse_time_point(point) == (None, time)
    assert parse_duration(duration) == time
    assert re.fullmatch(ISO_POINT_PATTERN, point)
    assert re.fullmatch(ISO_DURATION_PATTERN, duration)


@pytest.mark.parametrize(
    ("text", "expected_seconds"),
    [
        ("T01", "3600"),
        ("T00:02", "120"),
        ("T01:07:35,0F25", "4055"),
        ("T00:00:01,5F25", "6/5"),
        ("T00:00:01.5", "3/2"),
        (" 00:00:04:818F1000\n", "4.818"),
        ("1970-00-00T00:00:05:89F1000", "5.089"),
        ("T00:00:00:0F0", "0"),
    ],
)
def test_other_tools_time_points_are_parsed(text, expected_seconds):
    assert parse_time_point(text) == (None, Fraction(expected_seconds))


@pytest.mark.parametrize(
    ("text", "expected_seconds"),
    [("P1DT1H", "90000"), ("PT02M24S554N1000F", "144.554"), ("PT1001N30000F", "1001/30000"), ("PT1.25S", "5/4")],
)
def test_other_tools_durations_are_parsed(text, expected_seconds):
    assert parse_duration(text) == Fraction(expected_seconds)


def test_fraction_count_without_denominator_requires_a_unit():
    with pytest.raises(ValueError, match="how many fractions"):
        parse_time_point("T00:00:01:12")
    assert parse_time_point("T00:00:01:12", Fraction(1, 24))[1] == Fraction(3, 2)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"TPFNSMHD:-.,+Z ٣", "0", "00", "25", "9" * 40, "2001-02-30"]), max_size=12).map("".join)
)
def test_any_text_gives_a_time_or_a_value_error(text):
    with suppress(ValueError):
        assert parse_time_point(text)[1] >= 0
    with suppress(ValueError):
        assert isinstance(parse_duration(text), Fraction)
