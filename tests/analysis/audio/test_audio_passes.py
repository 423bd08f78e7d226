"""Test the default audio passes through `describe`, `ingest`, `search` and the outputs."""

import json
import shutil
import struct
from dataclasses import replace

import numpy as np
import pytest
from lxml import etree

import mp7gen
from mp7gen.analysis.audio import results
from mp7gen.editing.merge.manual_edits import merge_manual_edits
from mp7gen.export.results.outline_json import render_outline_json
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.model import TrackKind
from mp7gen.model.loudness import find_loudness
from mp7gen.video.video_reader import VideoReader
from mp7gen.web.hit_cards import build_hit_card
from mp7gen.web.timeline_tracks import build_timeline
from mp7gen.web.transcript_view import build_transcripts
from tests.audio_signals import PROGRAMME_RANGES, make_programme, make_sine, write_wav


@pytest.fixture(scope="module")
def programme_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("programme")
    path = write_wav(directory / "programme.wav", make_programme())
    path.with_suffix(".srt").write_text(
        "1\n00:00:07,000 --> 00:00:09,000\nfirst\n\n2\n00:00:19,000 --> 00:00:21,000\nsecond\n"
    )
    (directory / "store").mkdir()
    (directory / "store" / "programme.xml").write_bytes(mp7gen.to_xml(mp7gen.describe(path)))
    return directory / "store"


@pytest.fixture(scope="module")
def programme(programme_store):
    return mp7gen.read(programme_store / "programme.xml")


@pytest.fixture(scope="module")
def bulletin(samples_directory):
    return mp7gen.describe(samples_directory / "bulletin.mp4")


def get_audio_track(description):
    (track,) = (track for track in description.tracks if track.kind is TrackKind.AUDIO)
    return track


def search_times(store, **filters):
    return [(round(hit.span.start), round(hit.span.end_exclusive)) for hit in mp7gen.search(store, **filters)]


def test_classes_are_terms_in_the_xml_and_are_read_back(programme):
    cues = get_audio_track(programme).cues
    assert [(cue.text, round(cue.span.start), round(cue.span.end_exclusive)) for cue in cues] == PROGRAMME_RANGES
    xml = mp7gen.to_xml(replace(programme, originals=()))
    assert mp7gen.validate(xml) == []
    assert mp7gen.read(xml) == programme
    (decomposition,) = etree.fromstring(xml).iterfind(".//{*}TemporalDecomposition[@criteria='audio']")
    assert decomposition.find(".//{*}FreeTextAnnotation") is None
    assert len(decomposition.findall(".//{*}AudioDescriptor")) == 1


@pytest.mark.footage
def test_the_xml_is_valid_against_the_iso_schema(programme, bulletin, shared_directory):
    schema_path = shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd"
    assert [
        mp7gen.validate(mp7gen.to_xml(description), schema=schema_path) for description in (programme, bulletin)
    ] == [[], []]


def test_search_finds_ranges_and_combines_with_other_filters(programme_store):
    assert search_times(programme_store, audio="speech") == [(6, 12), (18, 24)]
    assert search_times(programme_store, audio="tone,silence") == [(0, 3), (3, 6)]
    assert search_times(programme_store, audio=["tone", "music"], min_duration=10) == [(12, 27)]
    assert search_times(programme_store, audio="music", said="second") == [(12, 27)]
    assert search_times(programme_store, audio="music", said="first") == []
    assert search_times(programme_store, audio="music", level="video") == [(0, 27)]
    assert search_times(programme_store, audio="tone", level="scene")[0][0] == 0
    assert all(start >= 11 for start, _ in search_times(programme_store, audio="music", level="shot"))
    with pytest.raises(mp7gen.Mp7genError, match="applause"):
        mp7gen.search(programme_store, audio="applause")


def test_class_names_are_not_text(programme_store, programme):
    assert search_times(programme_store, text="music") == []
    assert search_times(programme_store, said="second", level="cue") == [(19, 21)]
    assert search_times(programme_store, level="cue") == [(7, 9), (19, 21)]
    assert [transcript.kind for transcript in build_transcripts(programme)] == [TrackKind.SUBTITLES]


def test_the_timeline_shows_music_apart_from_the_other_classes(programme):
    blocks_by_name = {track["name"]: track["blocks"] for track in build_timeline(programme, [], [])["tracks"]}
    assert [colour for _, _, colour, _ in blocks_by_name["Audio"]] == ["tone", "silence", "speech", "speech"]
    assert [colour for _, _, colour, _ in blocks_by_name["Music"]] == ["music"]


def test_loudness_is_stored_and_a_tone_above_the_classified_band_is_not_silence(tmp_path):
    path = write_wav(tmp_path / "tone.wav", make_sine(4, 10_000, -24, 48000), 48000)
    description = mp7gen.read(mp7gen.to_xml(mp7gen.describe(path)))
    # A mono sine is 3 dB below its peak, and K-weighting adds 3.35 dB more at 10 kHz than at 1 kHz.
    assert find_loudness(description.tracks) == pytest.approx((-23.65, 0, -24), abs=0.5)
    assert "silence" not in [cue.text for cue in get_audio_track(description).cues]


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("pbcore", '<instantiationAnnotation annotationType="integrated loudness">{} LUFS<'),
        ("ebucore", '<technicalAttributeFloat typeLabel="integrated loudness" unit="LUFS">{}<'),
    ],
)
def test_catalogue_records_have_the_loudness(programme, to, expected):
    assert expected.format(find_loudness(programme.tracks).integrated_lufs) in mp7gen.export_as(programme, to).decode()


def test_show_lists_the_classes_and_the_loudness(programme):
    loudness = find_loudness(programme.tracks)
    text = render_outline_text(programme).decode()
    assert f"integrated loudness {loudness.integrated_lufs} LUFS" in text
    assert [line.split()[-1] for line in text.splitlines() if line.startswith("audio.cue")] == [
        f'"{name}"' for name, *_ in PROGRAMME_RANGES
    ]
    assert json.loads(render_outline_json(programme))["loudness"] == loudness._asdict()


def store_without_audio_passes(store, video_path, description):
    shutil.copy(video_path, video_path.name)
    store.mkdir()
    media = replace(description.media, uri=f"../{video_path.name}")
    old_description = replace(description, media=media, tracks=(), audio_fingerprint=None)
    (store / "video.xml").write_bytes(mp7gen.to_xml(old_description))
    return replace(description, media=media)


def test_ingest_adds_the_passes_once_without_decoding_frames(
    store, samples_directory, bulletin, recorded_jobs, monkeypatch
):
    expected = store_without_audio_passes(store, samples_directory / "bulletin.mp4", bulletin)
    assert "lack audio classes" in mp7gen.search(store, audio="speech").notices[0]
    monkeypatch.delattr(VideoReader, "decode_batches")
    assert [outcome.action for outcome in mp7gen.ingest("bulletin.mp4", store).outcomes] == ["updated"]
    assert mp7gen.read(store / "video.xml") == mp7gen.read(mp7gen.to_xml(expected))
    assert search_times(store, audio="speech")
    recorded_jobs.clear()
    assert [outcome.action for outcome in mp7gen.ingest("bulletin.mp4", store).outcomes] == ["unchanged"]
    assert "add_passes" not in dict(recorded_jobs)


def test_a_newer_pass_runs_again_and_keeps_manual_edits(store, samples_directory, bulletin, recorded_jobs, monkeypatch):
    description = store_without_audio_passes(store, samples_directory / "bulletin.mp4", bulletin)
    (store / "video.xml").write_bytes(mp7gen.to_xml(description))
    cue = next(cue for cue in get_audio_track(description).cues if cue.text == "speech")
    with pytest.raises(mp7gen.Mp7genError, match="must be speech, music"):
        mp7gen.edit(store / "video.xml", "text", cue.id, "applause")
    mp7gen.edit(store / "video.xml", "text", cue.id, "music")
    monkeypatch.setitem(results.PASS_VERSIONS, "classes-version", 99)
    mp7gen.ingest("bulletin.mp4", store)
    track = get_audio_track(mp7gen.read(store / "video.xml"))
    assert track.get_setting("classes-version") == "99"
    assert [other.text for other in track.cues if other.span == cue.span] == ["music"]


def test_a_mute_version_does_not_inherit_the_audio_track(bulletin):
    media = replace(bulletin.media, has_audio=False, sound=())
    mute_version = replace(bulletin, media=media, tracks=(), audio_fingerprint=None)
    assert merge_manual_edits(bulletin, mute_version).tracks == ()


def test_a_video_without_audio_has_no_track_and_is_not_read_again(store, samples_directory, recorded_jobs):
    mp7gen.ingest(samples_directory / "clip.mp4", store)
    recorded_jobs.clear()
    (outcome,) = mp7gen.ingest(samples_directory / "clip.mp4", store).outcomes
    assert (outcome.action, recorded_jobs, mp7gen.read(outcome.description).tracks) == ("unchanged", [], ())
    assert not mp7gen.search(store, audio="silence").notices


@pytest.mark.parametrize(("frequency_hz", "sample_rate"), [(4000, 44100), (10000, 48000), (15000, 96000)])
def test_a_tone_above_the_classifiers_band_is_tone(tmp_path, frequency_hz, sample_rate):
    tone, quiet_tone = (make_sine(3, frequency_hz, peak_db, sample_rate) for peak_db in (-18, -40))
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, len(tone))
    path = write_wav(tmp_path / "a.wav", np.concatenate([tone, 0 * tone, quiet_tone, noise]), sample_rate)
    cues = get_audio_track(mp7gen.describe(path)).cues
    expected = [("tone", 0, 3), ("silence", 3, 6), ("tone", 6, 9)]
    assert [(cue.text, round(cue.span.start), round(cue.span.end_exclusive)) for cue in cues] == expected


def test_non_finite_samples_do_not_change_the_loudness(tmp_path):
    samples = make_sine(4)
    samples[[4000, 8000, 12000]] = np.nan, np.inf, -np.inf  # At zero crossings.
    path = tmp_path / "a.au"
    path.write_bytes(struct.pack(">4s5I", b".snd", 24, samples.nbytes, 6, 8000, 1) + samples.astype(">f4").tobytes())
    settings = dict(get_audio_track(mp7gen.describe(path)).settings)
    assert float(settings["true-peak"]) == pytest.approx(-18, abs=0.2)


def test_a_hit_card_does_not_label_a_class_as_words(programme_store):
    (hit,) = mp7gen.search(programme_store, audio="tone")
    (quote,) = build_hit_card(hit).quotes
    assert (quote.label, quote.text) == ("Audio", "tone")
