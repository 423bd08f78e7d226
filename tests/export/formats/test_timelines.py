"""Test the EDL and OpenTimelineIO exports against known values. `test_timeline_oracle.py` uses the library."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.formats.edl import render_edl
from mp7gen.export.formats.otio import render_otio
from mp7gen.export.formats.timeline_events import Clip
from mp7gen.model import Media, Metadata, SoundStream, Span
from tests.export.formats import timeline_examples
from tests.mpeg7.examples import NTSC_RATE, make_description_with_cuts, make_full_description, make_span


def parse_otio_tracks(data):
    """Return the clips and gaps of each track. The first track is the video track."""
    return [track["children"] for track in json.loads(data)["tracks"]["children"]]


def get_frame_range(time_range):
    return time_range["start_time"]["value"], time_range["duration"]["value"]


def list_source_ranges(otio_data):
    """Return (start frame, frame count) for each item of the video track."""
    return [get_frame_range(item["source_range"]) for item in parse_otio_tracks(otio_data)[0]]


def parse_edl_events(data):
    return [line.split() for line in data.decode().splitlines() if line[:1].isdigit()]


def test_otio_has_the_bytes_that_opentimelineio_writes():
    expected_text = Path(__file__).with_name("mixed_clips.otio").read_text("utf-8")  # written by OpenTimelineIO 0.18.1
    assert render_otio(timeline_examples.make_mixed_clips(), name="hits").decode() == expected_text


@timeline_examples.parametrize_start_timecodes
def test_three_hour_timeline_is_frame_accurate(rate, start_timecode, start_frame):
    description, frame_count = timeline_examples.make_three_hour_description(rate, start_timecode)
    otio_data = mp7gen.export_as(description, "otio")
    assert list_source_ranges(otio_data) == [(start_frame + index * frame_count, frame_count) for index in range(130)]
    assert json.loads(otio_data)["global_start_time"]["value"] == start_frame

    edl_data = mp7gen.export_as(description, "edl")
    events = parse_edl_events(edl_data)
    assert (events[0][1], events[0][4]) == ("A_1", start_timecode or "00:00:00:00")
    assert [int(event[0]) for event in events] == list(range(1, 131))
    assert all(event[4:6] == event[6:8] for event in events)
    assert (b"FCM: DROP FRAME" in edl_data) == (";" in (start_timecode or ""))


def test_transitions_and_scenes_are_markers():
    clips = parse_otio_tracks(mp7gen.export_as(make_full_description(), "otio"))[0]
    assert [clip["name"] for clip in clips] == ["Quay", "shot-2", "shot-3", "shot-4", "shot-5"]
    (marker,) = clips[3]["markers"]
    assert (marker["name"], get_frame_range(marker["marked_range"])) == ("dissolve", (1_079_110, 20))
    assert [marker["name"] for marker in clips[0]["markers"]] == ["Harbour", "black", "lost"]


def test_time_between_shots_is_an_otio_gap():
    description = make_description_with_cuts([0, 10, 30, 60])
    scene = replace(description.scenes[0], children=tuple(description.shots[::2]))
    data = mp7gen.export_as(replace(description, scenes=(scene,)), "otio")
    assert [item["OTIO_SCHEMA"] for item in parse_otio_tracks(data)[0]] == ["Clip.2", "Gap.1", "Clip.2"]
    assert list_source_ranges(data) == [(0, 10), (0, 20), (30, 30)]


def test_text_cannot_inject_an_edl_event():
    injected_text = "x\n002  AX V C 00:00:00:00 00:00:01:00 00:00:00:00 00:00:01:00\u2028003"
    description = make_description_with_cuts([0, 50], uri=injected_text, reel=injected_text)
    data = mp7gen.export_as(replace(description, metadata=Metadata(title=injected_text)), "edl")
    assert [event[4:6] for event in parse_edl_events(data)] == [["00:00:00:00", "00:00:01:20"]]


def test_unsupported_edl_rate_is_converted_with_a_comment():
    data = mp7gen.export_as(make_description_with_cuts([0, 20, 50], Fraction(15)), "edl")
    assert [event[5] for event in parse_edl_events(data)] == ["00:00:01:10", "00:00:03:10"]
    assert b"SOURCE 00:00:01:05 00:00:03:05 AT 15 FPS, EDL AT 30 FPS" in data


def test_missing_rate_is_inferred_from_times_or_required():
    data = mp7gen.export_as(make_description_with_cuts([0, 484, 901], frame_rate=None), "edl")
    assert parse_edl_events(data)[1][4] == "00:00:16:04"
    ambiguous_description = make_description_with_cuts([0, 4, 8], Fraction(1), frame_rate=None)
    with pytest.raises(OptionError, match="--rate"):
        mp7gen.export_as(ambiguous_description, "edl")
    data = mp7gen.export_as(ambiguous_description, "edl", rate=24)
    assert [event[5] for event in parse_edl_events(data)] == ["00:00:04:00", "00:00:08:00"]
    assert list_source_ranges(mp7gen.export_as(ambiguous_description, "otio")) == [(0, 100), (100, 100)]


def test_video_uri_is_resolved_relative_to_the_description(tmp_path):
    (tmp_path / "a b.mov").touch()
    mp7gen.write(make_description_with_cuts([0, 9], uri="a%20b.mov"), tmp_path / "a.xml")
    (clip,) = parse_otio_tracks(mp7gen.export_as(tmp_path / "a.xml", "otio"))[0]
    assert clip["media_references"]["DEFAULT_MEDIA"]["target_url"] == (tmp_path / "a b.mov").resolve().as_uri()


def test_clips_with_different_rates_are_consecutive():
    pal = Media("a.mov", frame_rate=Fraction(25), start_timecode="10:00:00:00")
    ntsc = Media("b.mov", frame_rate=NTSC_RATE, start_timecode="02:00:00;00")
    clips = [
        Clip("one", Span(Fraction(4), Fraction(6)), pal, Span(Fraction(0), Fraction(9))),
        Clip("two", make_span(30, 90), ntsc, make_span(0, 900)),
        Clip("point", make_span(0, 0), Media(), make_span(0, 0)),
    ]
    assert list_source_ranges(render_otio(clips, name="hits")) == [(900_100, 50), (215_814, 60), (0, 1)]
    assert [event[4:] for event in parse_edl_events(render_edl(clips, name="hits"))] == [
        ["10:00:04:00", "10:00:06:00", "01:00:00:00", "01:00:02:00"],
        ["02:00:01:00", "02:00:03:00", "01:00:02:00", "01:00:04:00"],
        ["00:00:00:00", "00:00:00:01", "01:00:04:00", "01:00:04:01"],
    ]


def test_no_hits_give_an_empty_timeline():
    assert parse_otio_tracks(render_otio([], name="none")) == [[]]
    assert render_edl([], name="none") == b"TITLE: none\nFCM: NON-DROP FRAME\n"


@pytest.mark.parametrize(
    ("channels", "expected_channel_code", "expected_otio_track_count"),
    [((), "V", 0), ((1,), "B", 1), ((2,), "AA/V", 1), ((1, 1, 1), "AA/V", 3)],
)
def test_audio_tracks_align_with_the_video_track(channels, expected_channel_code, expected_otio_track_count):
    audio_streams = tuple(SoundStream(number, channels=count) for number, count in enumerate(channels, 1))
    description = make_description_with_cuts(
        [0, 20, 50], Fraction(25), sound=audio_streams, has_audio=bool(audio_streams)
    )
    data = mp7gen.export_as(description, "edl")
    assert [event[2] for event in parse_edl_events(data)] == [expected_channel_code] * 2
    assert b"FROM CLIP:" not in data
    audio_tracks = parse_otio_tracks(mp7gen.export_as(description, "otio"))[1:]
    frame_ranges = [[get_frame_range(clip["source_range"]) for clip in track] for track in audio_tracks]
    assert frame_ranges == [[(0, 20), (20, 30)]] * expected_otio_track_count


def test_a_drop_frame_source_keeps_its_hour_at_another_rate():
    data = mp7gen.export_as(make_description_with_cuts([0, 60], start_timecode="10:00:00;00"), "edl", rate=30)
    assert (parse_edl_events(data)[0][4], b"NON-DROP" in data) == ("10:00:00:00", True)


def test_record_timecode_does_not_pass_midnight():
    data = mp7gen.export_as(make_description_with_cuts([0, 25, 100], Fraction(25), start_timecode="23:59:58:00"), "edl")
    assert [event[4:] for event in parse_edl_events(data)] == [
        ["23:59:58:00", "23:59:59:00", "01:00:00:00", "01:00:01:00"],
        ["23:59:59:00", "00:00:02:00", "01:00:01:00", "01:00:04:00"],
    ]


def test_edl_event_is_split_at_timecode_jumps():
    jumps = ((Fraction(1), "05:00:00:00"), (Fraction(3), "01:00:00:00"))
    tape = make_description_with_cuts([0, 25, 100], Fraction(25), start_timecode="10:00:00:00", timecode_jumps=jumps)
    assert [event[4:] for event in parse_edl_events(mp7gen.export_as(tape, "edl"))] == [
        ["10:00:00:00", "10:00:01:00", "10:00:00:00", "10:00:01:00"],
        ["05:00:00:00", "05:00:02:00", "10:00:01:00", "10:00:03:00"],
        ["01:00:00:00", "01:00:01:00", "10:00:03:00", "10:00:04:00"],
    ]
    clips = parse_otio_tracks(mp7gen.export_as(tape, "otio"))[0]
    assert clips[1]["metadata"]["mp7gen"]["timecode_in"] == "05:00:00:00"


def test_reel_names_are_unique_and_at_most_eight_characters():
    names = "Été 1", "NEWS 1956 TAPE 0042", "SPORT 1957 TAPE 0042", "BL", "港"
    data = render_edl([Clip("a", make_span(0, 9), Media(reel=name), make_span(0, 9)) for name in names], name="reels")
    assert [event[1] for event in parse_edl_events(data)] == ["Ete_1", "TAPE0042", "TAPE00_2", "BL_", "AX_2"]
    assert b"* COMMENT: REEL SPORT 1957 TAPE 0042" in data
