"""Test frame times and frame rates in files with irregular timestamps."""

from fractions import Fraction
from itertools import accumulate, pairwise

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mp7gen
from mp7gen.model import Span, StretchKind
from mp7gen.video.frame_timeline import Timeline
from tests import synthetic_video

FRAMES = synthetic_video.make_three_shots()


def list_break_times(description):
    return [stretch.span.start for stretch in description.stretches if stretch.kind is StretchKind.BREAK]


def test_ntsc_times_are_exact(tmp_path):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, rate=Fraction(30000, 1001))
    assert synthetic_video.get_cut_times(description) == [Fraction(1001, 1000), Fraction(2002, 1000)]
    assert description.span == Span(0, Fraction(3003, 1000))
    assert description.media.frame_rate == Fraction(30000, 1001)


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv"])
def test_variable_frame_rate(tmp_path, name):
    timestamps = list(accumulate([40] * 30 + [100, 20] * 15 + [900] + [50] * 28, initial=0))
    description = synthetic_video.describe_frames(
        tmp_path, FRAMES, name, timestamps=timestamps, time_base=Fraction(1, 1000)
    )
    assert synthetic_video.get_cut_times(description) == [Fraction("1.2"), Fraction(3)]
    assert not description.stretches


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv", "film.ts"])
def test_times_are_relative_to_the_playback_origin(tmp_path, name):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, name, timestamps=range(250, 340))
    assert synthetic_video.get_cut_times(description) == [Fraction("1.2"), Fraction("2.4")]
    assert not description.stretches


def test_an_edit_list_hides_the_first_frames(tmp_path):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, timestamps=range(-10, 80))
    assert synthetic_video.get_cut_times(description) == [Fraction("0.8"), Fraction(2)]
    assert not description.stretches


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_avi_with_b_frames(tmp_path, codec):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, "film.avi", codec=codec, options={"bf": "2"})
    assert [cut - description.span.start for cut in synthetic_video.get_cut_times(description)] == [
        Fraction("1.2"),
        Fraction("2.4"),
    ]
    assert description.span.duration == Fraction("3.6")
    assert not description.stretches


def test_a_stream_with_no_timestamps(tmp_path):
    description = synthetic_video.describe_frames(tmp_path, FRAMES, "film.h264", rate=30)
    assert synthetic_video.get_cut_times(description) == [1, 2]
    assert description.span == Span(0, 3)


@pytest.mark.parametrize("declared_frame_count", [0, 5, 100_000])
def test_the_headers_frame_count_is_not_trusted(tmp_path, declared_frame_count):
    path = synthetic_video.write_video(tmp_path / "film.avi", FRAMES, codec="mpeg4")
    data = bytearray(path.read_bytes())
    for offset in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[offset : offset + 4] = declared_frame_count.to_bytes(4, "little")
    path.write_bytes(data)
    description = mp7gen.describe(path)
    assert (synthetic_video.get_cut_frames(description), description.span.duration) == ([30, 60], Fraction("3.6"))
    assert not description.lost


def test_a_frame_rate_of_zero(tmp_path):
    path = synthetic_video.write_video(tmp_path / "film.avi", FRAMES, codec="mpeg4")
    data = bytearray(path.read_bytes())
    offset = data.index(b"strh") + 32
    data[offset : offset + 4] = bytes(4)
    path.write_bytes(data)
    assert synthetic_video.get_cut_times(mp7gen.describe(path)) == [Fraction("1.2"), Fraction("2.4")]


@pytest.mark.parametrize("second_start", [0, 90_000])
def test_clock_discontinuity_becomes_a_break(tmp_path, second_start):
    first_path = synthetic_video.write_video(tmp_path / "a.ts", FRAMES[:60], timestamps=range(100, 160))
    second_path = synthetic_video.write_video(
        tmp_path / "b.ts", FRAMES[60:], timestamps=range(second_start, second_start + 30)
    )
    first_path.write_bytes(first_path.read_bytes() + second_path.read_bytes())
    description = mp7gen.describe(first_path)
    assert synthetic_video.get_cut_times(description) == [Fraction("1.2"), Fraction("2.4")]
    assert description.span == Span(0, Fraction("3.6"))
    assert list_break_times(description) == [Fraction("2.4")]
    assert not description.lost


def test_pts_wraparound_does_not_shift_cuts(tmp_path):
    start = 2**33 // 3600 - 45
    description = synthetic_video.describe_frames(tmp_path, FRAMES, "film.ts", timestamps=range(start, start + 90))
    assert synthetic_video.get_cut_times(description) == [Fraction("1.2"), Fraction("2.4")]


def test_a_change_of_size_is_a_break_but_no_cut(tmp_path):
    first_path = synthetic_video.write_video(tmp_path / "a.ts", FRAMES[:45], timestamps=range(10, 55))
    larger_frames = [frame.repeat(2, axis=0).repeat(2, axis=1) for frame in FRAMES[45:]]
    first_path.write_bytes(
        first_path.read_bytes()
        + synthetic_video.write_video(tmp_path / "b.ts", larger_frames, timestamps=range(55, 100)).read_bytes()
    )
    description = mp7gen.describe(first_path)
    assert (synthetic_video.get_cut_frames(description), list_break_times(description)) == ([30, 60], [Fraction("1.8")])


def test_start_timecode_and_reel(tmp_path):
    def set_tags(stream):
        stream.metadata.update(timecode="10:00:00;02", reel_name="A001")

    media = synthetic_video.describe_frames(
        tmp_path, FRAMES[:5], "film.mov", rate=Fraction(30000, 1001), prepare=set_tags
    ).media
    assert (media.start_timecode, media.reel) == ("10:00:00;02", "A001")


def test_real_files_end_at_their_declared_duration(shared_directory):
    for path in sorted((shared_directory / "footage/formats").iterdir()):
        if "audio" not in path.name:
            description = mp7gen.describe(path)
            with path.open("rb") as file, av.open(file) as container:
                declared_seconds = container.duration / av.time_base
            assert bool(description.lost) == (path.name == "starts-mid-gop.ts"), path.name
            assert (
                list_break_times(description)
                or abs(description.span.end_exclusive - declared_seconds) < 0.15 + declared_seconds / 30
            ), path.name


@given(st.lists(st.tuples(st.none() | st.integers(-(10**7), 10**7), st.integers(0, 5000)), min_size=1), st.booleans())
def test_timeline_is_strictly_increasing(frames, allow_discontinuities):
    timeline = Timeline(
        time_base=Fraction(1, 90000),
        origin=Fraction(1, 7),
        rate=Fraction(25),
        allow_discontinuities=allow_discontinuities,
    )
    for timestamp, duration in frames:
        timeline.add_frame(timestamp, duration)
    times = [timeline.get_frame_time(index) for index in range(len(frames) + 1)]
    assert times[0] >= 0
    assert all(earlier < later for earlier, later in pairwise(times))


def test_a_repeated_timestamp_shifts_nothing_after_it():
    timeline = Timeline(time_base=Fraction(1, 25), origin=Fraction(0), rate=Fraction(25))
    for timestamp in (0, 1, 1, 2, 3):
        timeline.add_frame(timestamp, 1)
    assert (timeline.get_frame_time(4), timeline.break_indices) == (Fraction(3, 25), [])


def test_irregular_frames_get_the_rate_of_their_median_interval():
    timeline = Timeline(time_base=Fraction(1, 1000), origin=Fraction(0), rate=Fraction(120))
    for timestamp in accumulate([100, 33, 67, 100, 400, 133, 100, 67, 300] * 9):
        timeline.add_frame(timestamp)
    assert timeline.estimate_frame_rate(Fraction(120)) == 10
