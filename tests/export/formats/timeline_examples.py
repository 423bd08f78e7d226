"""Clips and descriptions that the timeline tests and their OpenTimelineIO oracle share."""

from fractions import Fraction

import pytest

from mp7gen.export.formats.timeline_events import Clip, Marker
from mp7gen.model import Media, Span
from tests.mpeg7.examples import NTSC_RATE, make_description_with_cuts, make_span

parametrize_start_timecodes = pytest.mark.parametrize(
    ("rate", "start_timecode", "start_frame"),
    [
        (Fraction(25), "10:00:00:00", 900_000),
        (Fraction(24000, 1001), "10:00:00:00", 864_000),
        (NTSC_RATE, "10:00:00;00", 1_078_920),
        (NTSC_RATE, "10:00:00:00", 1_080_000),
        (2 * NTSC_RATE, "10:00:00;00", 2_157_840),
        (Fraction(50), None, 0),
    ],
)


def make_three_hour_description(rate, start_timecode):
    """Return a description with 130 shots of equal length, and that length in frames."""
    shot_frame_count = round(3 * 3600 * rate / 130)
    boundary_frames = range(7, 131 * shot_frame_count, shot_frame_count)  # The first frame is not at time zero.
    description = make_description_with_cuts(boundary_frames, rate, start_timecode=start_timecode, reel="A 1")
    return description, shot_frame_count


def make_mixed_clips():
    """Return clips of a file with audio, an image sequence and unknown media. They use every schema that is written."""
    tape = Media("a.mov", frame_rate=NTSC_RATE, start_timecode="10:00:00;00", reel="Été 1", has_audio=True)
    scan = Media("file:///scans/r1%20086400.dpx", frame_rate=Fraction(24), container="image2")
    marker = Marker("dissolve", make_span(40, 50), "slow")
    return [
        Clip('港 "a\\b"', make_span(30, 90), tape, make_span(0, 900), note="two\nlines", markers=(marker,)),
        Clip("scan", Span(Fraction(4), Fraction(6)), scan, Span(Fraction(0), Fraction(9))),
        Clip("point", make_span(0, 0), Media(), make_span(0, 0)),
    ]
