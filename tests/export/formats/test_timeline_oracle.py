"""Compare the OTIO and EDL code with OpenTimelineIO and its CMX 3600 adapter."""

import json
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.editing.importers.otio_reader import read_video_clips
from mp7gen.export.formats.otio import render_otio
from tests.editing.importers.otio_examples import make_editor_collection
from tests.export.formats import timeline_examples
from tests.mpeg7.examples import make_description_with_cuts, make_full_description

pytestmark = pytest.mark.oracle


@pytest.fixture
def otio():
    return pytest.importorskip("opentimelineio")


def test_library_serializes_exported_timelines_to_the_same_bytes(otio, samples_directory):
    for data in (
        mp7gen.export_as(make_full_description(), "otio"),
        mp7gen.export_as(samples_directory / "tour.mp4.xml", "otio", rate=23.976),
        render_otio(timeline_examples.make_mixed_clips(), name="hits"),
        render_otio([], name="none"),
    ):
        timeline = otio.core.deserialize_json_from_string(data.decode())
        assert otio.core.serialize_json_to_string(timeline, indent=1) + "\n" == data.decode()


@pytest.mark.parametrize("to", ["otio", "edl"])
@timeline_examples.parametrize_start_timecodes
def test_library_reads_a_three_hour_timeline_frame_accurately(otio, to, rate, start_timecode, start_frame):
    description, frame_count = timeline_examples.make_three_hour_description(rate, start_timecode)
    adapter_options = {"adapter_name": "cmx_3600", "rate": float(rate)} if to == "edl" else {}
    timeline = otio.adapters.read_from_string(mp7gen.export_as(description, to).decode(), **adapter_options)
    clips = timeline.find_clips()
    assert [(clip.source_range.start_time.value, clip.source_range.duration.value) for clip in clips] == [
        (start_frame + index * frame_count, frame_count) for index in range(130)
    ]
    assert clips[0].metadata["cmx_3600"]["reel"] == "A_1"


def test_library_reads_the_audio_tracks_and_markers_of_an_edl(otio):
    data = mp7gen.export_as(make_description_with_cuts([0, 20, 50], Fraction(25), has_audio=True), "edl")
    timeline = otio.adapters.read_from_string(data.decode(), "cmx_3600", rate=25)
    assert [[clip.duration().value for clip in track] for track in timeline.audio_tracks()] == [[20, 30]] * 2
    assert [marker.name for marker in timeline.video_tracks()[0][0].markers] == ["scene-1"]


def test_library_resolves_the_files_of_an_image_sequence(otio):
    timeline = otio.adapters.read_from_string(render_otio(timeline_examples.make_mixed_clips(), name="hits").decode())
    assert timeline.tracks[0][1].media_reference.target_url_for_image_number(8) == "file:///scans/r1%20086408.dpx"


def test_reader_finds_the_same_clips_as_the_library(otio):
    text = json.dumps(make_editor_collection())
    expected_clips = []
    collection = otio.core.deserialize_json_from_string(text)  # `clip.parent()` is None once this is freed.
    for clip in collection.find_clips():
        if getattr(clip.parent(), "kind", "Video") == "Video":
            start, end = clip.trimmed_range().start_time, clip.trimmed_range().end_time_exclusive()
            url = getattr(clip.media_reference, "target_url", "")
            expected_clips.append((clip.name, url, (start.value, start.rate), (end.value, end.rate)))
    assert [clip[:4] for clip in read_video_clips(text.encode())] == expected_clips
