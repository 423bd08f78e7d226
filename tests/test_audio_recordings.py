"""An audio recording in each command: its XML, edits, store, exports, clips and pages."""

import json
import shutil
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from fastapi.testclient import TestClient
from lxml import etree

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.export.waveform_images import render_waveform
from mp7gen.model import Waveform
from mp7gen.server.app import create_app
from mp7gen.server.state import ServerState
from tests.audio_recordings import encode_audio, make_audio_description, make_span, write_broadcast_wave
from tests.audio_signals import SAMPLE_RATE, make_programme

OTHER_TOOL_XML = b"""<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
<Description xsi:type="ContentEntityType"><MultimediaContent xsi:type="AudioType"><Audio>
<MediaLocator><MediaUri>talk.mp3</MediaUri></MediaLocator>
<MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT9S</MediaDuration></MediaTime>
<AudioDescriptor xsi:type="AudioPowerType"><Scalar>0.25</Scalar></AudioDescriptor>
<TemporalDecomposition criteria="chapters"><AudioSegment id="intro">
<CreationInformation><Creation><Title>Welcome</Title></Creation></CreationInformation>
<MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT9S</MediaDuration></MediaTime>
</AudioSegment></TemporalDecomposition></Audio></MultimediaContent></Description></Mpeg7>"""


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("recording")
    write_broadcast_wave(directory / "radio.wav", make_programme(), time_reference=36000 * SAMPLE_RATE)
    mp7gen.write(mp7gen.describe(directory / "radio.wav", uri="radio.wav"), directory / "radio.wav.xml")
    return directory


@pytest.fixture
def xml_path(template_directory, store):
    """The description of `make_programme()`, in a store that also has the recording."""
    return shutil.copytree(template_directory, store) / "radio.wav.xml"


def test_description_has_sections_by_class_and_a_waveform(xml_path):
    description = mp7gen.read(xml_path)
    assert mp7gen.validate(xml_path) == []
    assert [float(scene.span.start) for scene in description.scenes] == pytest.approx([0, 6, 12, 18], abs=0.7)
    tone_amplitudes = (np.frombuffer(description.waveform.maxima, np.int8)[1:29] / 127) ** 2
    assert tone_amplitudes == pytest.approx(10 ** (-18 / 20), abs=0.005)
    outline = render_outline_text(description).decode()
    assert "4 sections" in outline
    assert "speech and music" in outline
    assert "cut" not in outline


def test_xml_round_trips_and_has_no_visual_element():
    description = make_audio_description()
    xml = mp7gen.to_xml(description)
    assert (mp7gen.read(xml), mp7gen.validate(xml)) == (description, [])
    assert not [tag for tag in (b"<Video", b"<Visual", b"<MovingRegion") if tag in xml]
    without_term = xml.replace(b'<StructuralUnit href="urn:x-mp7gen:cs:StructuralUnitCS:2027:shot"/>', b"", 1)
    assert [violation.element for violation in mp7gen.validate(without_term)] == ["AudioSegment 'shot-1'"]


def test_every_waveform_code_survives_the_xml():
    codes = np.arange(-127, 128, dtype=np.int8).tobytes()
    description = replace(make_audio_description(), waveform=Waveform(Fraction(1, 5), codes, codes))
    assert mp7gen.read(mp7gen.to_xml(description)).waveform == description.waveform


def test_other_tools_chapters_are_sections_and_its_descriptors_are_preserved():
    description = mp7gen.read(OTHER_TOOL_XML)
    assert (description.media.is_audio_only, description.media.uri, description.tracks) == (True, "talk.mp3", ())
    assert [shot.title for shot in description.shots] == ["Welcome"]
    assert etree.fromstring(mp7gen.to_xml(description)).findtext(".//{*}Audio/{*}AudioDescriptor/{*}Scalar") == "0.25"


def test_xml_and_records_are_valid_against_the_published_schemas(xml_path, shared_directory):
    iso_schema = shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd"
    for description in (mp7gen.read(xml_path), make_audio_description(), mp7gen.read(OTHER_TOOL_XML)):
        assert mp7gen.validate(mp7gen.to_xml(description), schema=iso_schema) == []
    for name, pattern in (("pbcore", "pbcore*.xsd"), ("ebucore", "ebucore*.xsd")):
        schema = next((shared_directory / "exchange").rglob(pattern))
        assert mp7gen.validate(mp7gen.export_as(xml_path, name), schema=schema) == []


@pytest.mark.parametrize("trimmed_seconds", [None, 0, 4.5])
def test_edits_and_unknown_xml_follow_the_sound_into_a_new_description(xml_path, trimmed_seconds):
    mp7gen.edit(xml_path, "scene", "15.123")
    section_id = next(scene.id for scene in mp7gen.read(xml_path).scenes if scene.span.start == Fraction("15.123"))
    mp7gen.edit(xml_path, "title", section_id, "Second verse")
    mp7gen.edit(xml_path, "join", "scene-4")
    start_tag = f'<AudioSegment id="{section_id}"'
    xml_path.write_text(xml_path.read_text().replace(start_tag, f'{start_tag} xmlns:x="urn:x" x:cleared="yes"'))

    if trimmed_seconds is None:  # The same file, at another timecode rate.
        new = mp7gen.describe(xml_path.with_suffix(""), settings=mp7gen.Settings(rate=30))
    else:
        samples = make_programme()[int(trimmed_seconds * SAMPLE_RATE) :]
        new = mp7gen.describe(encode_audio(xml_path.with_name("copy.flac"), samples, "flac"))
    mp7gen.write(new, xml_path)
    last_section = mp7gen.read(xml_path).scenes[-1]
    assert last_section.title == "Second verse"
    assert last_section.span.start == pytest.approx(15.123 - (trimmed_seconds or 0), abs=0.05)
    assert etree.parse(xml_path).xpath("//*[@*[local-name()='cleared']]/@id") == [last_section.id]


def test_another_recording_of_the_same_length_does_not_inherit_edits(xml_path):
    mp7gen.edit(xml_path, "title", "scene-2", "News")
    samples = make_programme()
    samples[6 * SAMPLE_RATE :] = samples[6 * SAMPLE_RATE :][::-1].copy()
    with pytest.raises(OptionError, match="describes another"):
        mp7gen.write(mp7gen.describe(encode_audio(xml_path.with_name("other.flac"), samples, "flac")), xml_path)


def test_transition_is_refused(xml_path):
    with pytest.raises(OptionError, match="an audio recording has no transitions"):
        mp7gen.edit(xml_path, "transition", "shot-2", "dissolve")


def test_ingest_describes_audio_once_and_runs_no_picture_pass(template_directory, store, recorded_jobs, monkeypatch):
    monkeypatch.setattr("mp7gen.recognition.recognition_passes.download_models", lambda _: None)
    (directory := store.with_name("tapes")).mkdir()
    shutil.copy(template_directory / "radio.wav", directory)
    for expected_action in ("described", "unchanged"):
        outcomes = mp7gen.ingest(directory, store, recognise="pictures").outcomes
        assert [outcome.action for outcome in outcomes] == [expected_action]
    # A file that was written a moment ago is hashed again, because its timestamp cannot be trusted yet.
    assert [job for job in recorded_jobs if job[0] != "hash_video"] == [("describe_video", "radio.wav")]
    assert [hit.summary for hit in mp7gen.search(store, level="scene")][:2] == ["tone", "speech"]
    assert not list(mp7gen.search(store, transition="cut"))


def test_exports_describe_sound():
    def export_text(name):
        return mp7gen.export_as(make_audio_description(), name).decode()

    assert "<instantiationMediaType>Sound<" in export_text("pbcore")
    assert ">Video<" not in export_text("pbcore")
    assert "<dc:type>Sound<" in export_text("ebucore")
    assert "videoFormat" not in export_text("ebucore")
    assert "002  AX       AA    C        10:00:10:00 10:00:35:08" in export_text("edl")
    assert "title=Section 1\n" in export_text("ffmetadata")
    assert export_text("opencast").count("<AudioSegment") == 3
    (track,) = json.loads(export_text("otio"))["tracks"]["children"]
    assert (track["kind"], track["children"][1]["markers"][0]["name"]) == ("Audio", "Childhood")
    (canvas,) = json.loads(export_text("iiif"))["items"]
    assert (canvas["duration"], "width" in canvas) == (60, False)
    assert canvas["items"][0]["items"][0]["body"]["type"] == "Sound"


@pytest.mark.parametrize("name", ["edl", "otio", "csv"])
def test_exported_list_applies_without_changes(xml_path, name):
    description, list_path = mp7gen.read(xml_path), xml_path.with_name(f"list.{name}")
    list_path.write_bytes(mp7gen.export_as(xml_path, name))
    assert mp7gen.edit(xml_path, "apply", list_path).scenes == description.scenes


def test_overlapping_clips_have_the_samples_of_their_spans(xml_path, tmp_path):
    clips = mp7gen.write_clips(xml_path, tmp_path / "clips", segments=["scene-1", "scene-2"], handles=0.25)
    assert clips[0].path.name == "radio_scene-001_10-00-00-00.m4a"
    for clip in clips:
        resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
        with av.open(clip.path) as container:
            frames = [resampled for frame in container.decode(audio=0) for resampled in resampler.resample(frame)]
        actual = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        expected = make_programme()[round(clip.span.start * SAMPLE_RATE) : round(clip.span.end_exclusive * SAMPLE_RATE)]
        assert len(actual) == pytest.approx(len(expected), abs=0.03 * SAMPLE_RATE)
        assert np.corrcoef(actual[: len(expected) - 100], expected[:-100])[0, 1] > 0.95


def test_waveform_image_shows_sound_and_silence(xml_path):
    image = render_waveform(mp7gen.read(xml_path).waveform, make_span(0, 6), 120)
    drawn_row_counts = (image[..., 2] > 100).sum(axis=0)
    assert drawn_row_counts[5:55].min() > 8
    assert drawn_row_counts[65:115].max() <= 2


def test_keyframes_and_report_need_no_audio_file(xml_path, tmp_path):
    xml_path.with_suffix("").unlink()
    passage_count = len(mp7gen.read(xml_path).shots)
    keyframes = mp7gen.write_keyframes(xml_path, tmp_path / "images", longest_side=160)
    assert [cv2.imread(keyframe.path).shape for keyframe in keyframes] == [(90, 160, 3)] * passage_count
    (warning,) = mp7gen.write_report(xml_path, tmp_path / "page.html")
    assert warning.startswith("The recording is offline")
    page = etree.HTML((tmp_path / "page.html").read_bytes())
    assert len(page.xpath("//button[@class='card']//img[starts-with(@src, 'data:image/jpeg')]")) == passage_count
    assert page.xpath("//div[@class='track-names']/div/text()")[:3] == ["Waveform", "Sections", "Passages"]


def test_server_gives_waveforms_and_an_audio_viewing_copy(xml_path, tmp_path):
    with closing(ServerState(xml_path.parent, read_only=True)) as server_state:
        client = TestClient(create_app(server_state, token=None), base_url="http://localhost:8477")
        assert "Passage 1" in client.get("/watch?video=radio.wav.xml").text
        (video,) = client.get("/api/videos").json()["videos"]
        assert cv2.imdecode(np.frombuffer(client.get(video["picture"]).content, np.uint8), 1).shape == (216, 384, 3)
        viewing_copy = client.get("/api/videos/radio.wav.xml/copy").json()
        assert (viewing_copy["type"], viewing_copy["file"]) == ('audio/mp4; codecs="mp4a.40.2"', None)
        (tmp_path / "fragment.mp4").write_bytes(client.get("/api/videos/radio.wav.xml/copy/1").content)
    with av.open(tmp_path / "fragment.mp4") as container:
        assert [stream.type for stream in container.streams] == ["audio"]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert np.sqrt(2) * samples[2048:].std() == pytest.approx(10 ** (-18 / 20), rel=0.35)
