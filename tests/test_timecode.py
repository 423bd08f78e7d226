"""Tests of SMPTE timecode formatting, parsing and conversion."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.errors import OptionError
from mp7gen.model import Media
from mp7gen.timecode import Timecode, format_clock_time, format_source_timecode, snap_to_ntsc_rate

NTSC_RATE = Fraction(30000, 1001)


@pytest.mark.parametrize(
    ("rate", "drop_frame", "frame", "expected"),
    [
        (NTSC_RATE, True, 1799, "00:00:59;29"),
        (NTSC_RATE, True, 1800, "00:01:00;02"),
        (NTSC_RATE, True, 17982, "00:10:00;00"),
        (NTSC_RATE, True, 107892 * 3, "03:00:00;00"),
        (NTSC_RATE, False, 107892, "00:59:56:12"),
        (2 * NTSC_RATE, True, 3600, "00:01:00;04"),
        (Fraction(24000, 1001), False, 86400, "01:00:00:00"),
        (Fraction(25), False, 25 * 86400 + 1, "00:00:00:01"),
        (Fraction(25, 2), False, 12, "00:00:00:12"),
    ],
)
def test_frame_number_formats_as_the_expected_timecode(rate, drop_frame, frame, expected):
    assert Timecode(rate, drop_frame).format_frame_number(frame) == expected


@pytest.mark.oracle
@given(st.integers(0, 2_500_000), st.sampled_from([NTSC_RATE, 2 * NTSC_RATE]), st.booleans())
def test_timecode_strings_agree_with_opentimelineio_and_round_trip(frame, rate, drop_frame):
    opentime = pytest.importorskip("opentimelineio.opentime")

    timecode_string = Timecode(rate, drop_frame).format_frame_number(frame)
    assert timecode_string == opentime.to_timecode(opentime.RationalTime(frame, float(rate)), float(rate), drop_frame)
    assert Timecode.from_string(timecode_string, rate) == Timecode(rate, drop_frame, frame)


def test_timecode_counts_from_the_first_frame():
    media = Media(frame_rate=Fraction(25), start_timecode="10:00:00:00")
    assert format_source_timecode(media, 3.48, Fraction(2)) == "10:00:01:12"
    assert format_source_timecode(Media(frame_rate=Fraction(25)), 3) is None


def test_times_rounded_to_milliseconds_map_to_their_frames():
    timecode = Timecode(Fraction(24000, 1001))
    for frame in range(258_000, 259_000):
        assert timecode.to_frame_number(round(frame / timecode.rate, 3)) == frame


def test_rate_conversion_preserves_the_clock_time():
    converted = Timecode.from_string("10:00:00:20", Fraction(25)).convert_rate(NTSC_RATE, drop_frame=True)
    assert converted.at(0) == "10:00:00;24"


def test_clock_time_and_rates():
    assert format_clock_time(Fraction(359_999_9996, 10_000)) == "100:00:00.000"
    assert [snap_to_ntsc_rate(Fraction(text)) for text in ("23.98", "29.97", "30", "12.5")] == [
        NTSC_RATE * 4 / 5,
        NTSC_RATE,
        30,
        12.5,
    ]
    with pytest.raises(OptionError, match="not a timecode"):
        Timecode.from_string("10h", NTSC_RATE)


def test_timecode_follows_jumps_and_repeats():
    jumps = (Fraction(2), "00:25:00:00"), (Fraction(4), "00:10:01:00")
    timecode = Timecode.of(Media(frame_rate=Fraction(25), start_timecode="00:10:00:00", timecode_jumps=jumps))
    assert [timecode.at(time) for time in (1.96, 2, 3, 4.2)] == [
        "00:10:01:24",
        "00:25:00:00",
        "00:25:01:00",
        "00:10:01:05",
    ]
    assert timecode.at(2, is_end=True) == "00:10:02:00"
    assert (timecode.to_seconds("00:10:00:10"), timecode.to_seconds("00:10:01:05", near=Fraction(4))) == (
        Fraction("0.4"),
        Fraction("4.2"),
    )
    assert timecode.to_seconds("00:25:01:00", near=Fraction(0)) == 3
    with pytest.raises(OptionError, match="give the time in seconds"):
        timecode.to_seconds("00:10:01:05")
