"""End-to-end tests of the three recognition passes on the sample video, from decoding to search."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from lxml import etree

import mp7gen
from mp7gen.analysis.library_threads import limit_library_threads
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.ingestion import ingest_jobs
from mp7gen.model.baseline import has_annotations, has_manual_edits
from mp7gen.recognition.model_files import resolve_model_files
from mp7gen.recognition.speech import whisper
from mp7gen.store.text.tokenizer import normalize_text
from mp7gen.video.decoding.stills import extract_stills
from tests.store.builders import write_block_video

pytestmark = pytest.mark.models

SPEECH_MODEL = "openai/whisper-base"  # The default is too large for tests.


@pytest.fixture(autouse=True)
def single_thread(monkeypatch):
    """Use one thread, as `bulletin_description` does, so that ingest reuses its models and gives the same results."""
    monkeypatch.setattr(ingest_jobs, "count_usable_cores", lambda: 1)
    with limit_library_threads():
        yield


def get_track(description, kind):
    (matching_track,) = (candidate for candidate in description.tracks if candidate.kind == kind)
    return matching_track


def test_speech_is_transcribed_with_its_times_and_language(bulletin_description, ground_truth):
    speech = get_track(bulletin_description, "speech")
    transcript = " ".join(cue.text for cue in speech.cues)
    expected_transcript = " ".join(text for *_, text in ground_truth["speech"])
    assert normalize_text(transcript) == normalize_text(expected_transcript)
    assert (speech.language, speech.model) == ("en", "openai/whisper-base")
    assert speech.cues[0].span.start == pytest.approx(ground_truth["speech"][0][0], abs=0.4)
    assert speech.cues[-1].span.end_exclusive == pytest.approx(ground_truth["speech"][-1][1], abs=0.4)
    assert all(0.5 <= cue.confidence <= 1 for cue in speech.cues)
    for cue in speech.cues:
        assert [word.text for word in cue.words] == cue.text.split()
        assert all(word.start_ms < word.end_ms for word in cue.words)
    starts = {word.text.lower(): cue.span.start + word.start_ms / 1000 for cue in speech.cues for word in cue.words}
    assert starts["and"] == pytest.approx(ground_truth["speech"][2][0], abs=0.3)


def test_caption_is_recognised_once_with_its_time_range(bulletin_description, ground_truth):
    cues = get_track(bulletin_description, "writing").cues
    assert [cue.text for cue in cues] == [text for *_, text in ground_truth["writing"]]
    for cue, (start, end, _) in zip(cues, ground_truth["writing"], strict=True):
        assert (cue.span.start, cue.span.end_exclusive) == pytest.approx((start, end), abs=0.2)


def test_every_shot_has_an_embedding_and_only_correct_keywords(bulletin_description):
    pictures_track = get_track(bulletin_description, "pictures")
    frame_times = FrameEmbeddings.from_bytes(pictures_track.vectors).times[:, 1] / 1000
    assert all(
        any(shot.span.start <= seconds < shot.span.end_exclusive for seconds in frame_times)
        for shot in bulletin_description.shots
    )
    card_keywords, rocket_keywords, cup_keywords, cat_keywords = (
        {cue.text for cue in pictures_track.cues if cue.span.compute_overlap(shot.span) > 0}
        for shot in bulletin_description.shots
    )
    assert card_keywords == {"title card"}
    assert rocket_keywords <= {"long shot", "exterior", "night"}
    assert cup_keywords | cat_keywords <= {"close-up", "interior"}
    assert "close-up" in cat_keywords


def test_results_are_valid_mpeg7_and_not_manual_edits(bulletin_description, tmp_path):
    (path := tmp_path / "bulletin.xml").write_bytes(mp7gen.to_xml(bulletin_description))
    assert mp7gen.read(path) == bulletin_description
    assert not mp7gen.validate(path)
    assert not has_annotations(bulletin_description)
    assert not has_manual_edits(bulletin_description)
    root = etree.parse(path)
    assert "title card" in [element.text for element in root.iter("{*}Keyword")]
    assert not root.findall(".//{*}VideoSegment/{*}TextAnnotation")


def test_semantic_search_ranks_the_described_shot_first(recognition_store, ground_truth):
    for start, end, sentence in ground_truth["shows"]:
        hits = mp7gen.search(recognition_store, shows=sentence)
        assert (hits[0].start, hits[0].end) == pytest.approx((start, end))
        assert start <= hits[0].moment < end
        assert hits[0].model == "google/siglip-base-patch16-224"
        assert hits[0].score > hits[1].score
        assert len(hits) == 4
        assert len(hits.notices) == 1
        assert "lack the pictures pass" in hits.notices[0]
    assert "weak" in mp7gen.search(recognition_store, shows="a steam train in the snow").notices[-1]


def test_semantic_search_accepts_filters_and_levels(recognition_store):
    assert [hit.segment for hit in mp7gen.search(recognition_store, shows="a cat", motion="tilt")] == ["shot-2"]
    hits = mp7gen.search(recognition_store, shows="a cat", written="florida", limit=1)
    assert [hit.segment for hit in hits] == ["shot-2"]
    assert [hit.level for hit in mp7gen.search(recognition_store, shows="a cat", level="video")] == ["video"]
    assert mp7gen.search(recognition_store, shows="a cat", level="keyframe")[0].segment.startswith("shot-4.")
    with pytest.raises(OptionError, match="no word"):
        mp7gen.search(recognition_store, shows=" ")
    with pytest.raises(Mp7genError, match="too long"):
        mp7gen.search(recognition_store, shows="a cat " * 50)


def test_similarity_search_uses_embeddings_where_available(recognition_store, samples_directory):
    (mirrored_grey_still,) = extract_stills(
        samples_directory / "tour.mp4", [21], lambda _, rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[:, ::-1]
    )
    cv2.imwrite("cat.png", mirrored_grey_still)
    hits = mp7gen.search(recognition_store, like="cat.png")
    assert (hits[0].segment, hits[0].model) == ("shot-4", "google/siglip-base-patch16-224")
    assert {(Path(hit.video).name, bool(hit.model)) for hit in hits} == {
        ("bulletin.mp4", True),
        ("specimens.mp4", False),
    }
    assert "1 of 2" in hits.notices[0]


def test_passes_added_later_give_the_same_tracks_without_repeating_shot_detection(
    bulletin_description, samples_directory, tmp_path, recorded_jobs
):
    store = tmp_path / "store"
    mp7gen.ingest(samples_directory / "bulletin.mp4", store)
    mp7gen.edit(store / "bulletin.mp4.xml", "title", "shot-2", "Launch")
    original_description = mp7gen.read(store / "bulletin.mp4.xml")
    recorded_jobs.clear()
    report = mp7gen.ingest(samples_directory / "bulletin.mp4", store, recognise="speech", speech_model=SPEECH_MODEL)
    assert [outcome.action for outcome in report.outcomes] == ["updated"]
    assert [
        outcome.action for outcome in mp7gen.ingest([], store, recognise="all", speech_model=SPEECH_MODEL).outcomes
    ] == ["updated"]
    assert [
        outcome.action for outcome in mp7gen.ingest([], store, recognise="all", speech_model=SPEECH_MODEL).outcomes
    ] == ["unchanged"]
    assert [name for name, _ in recorded_jobs] == ["add_passes"] * 2
    updated_description = mp7gen.read(store / "bulletin.mp4.xml")
    # The scenes' titles and boundaries are derived from the tracks. Their shots must not change.
    assert updated_description.shots == original_description.shots
    assert replace(original_description, tracks=updated_description.tracks, scenes=updated_description.scenes) == (
        updated_description
    )
    assert [(scene.span, scene.display_title) for scene in updated_description.scenes] == [
        (scene.span, scene.display_title) for scene in bulletin_description.scenes
    ]
    assert set(updated_description.tracks) == set(bulletin_description.tracks)
    mp7gen.ingest(samples_directory / "bulletin.mp4", store, force=True)
    assert mp7gen.read(store / "bulletin.mp4.xml").tracks == updated_description.tracks


def test_manual_cue_edit_survives_a_run_with_another_model(recognition_store, recorded_jobs, tmp_path):
    mp7gen.edit(recognition_store / "bulletin.mp4.xml", "text", "speech.cue-1", "The Falcon is ready for launch.")
    model_directory = tmp_path / "whisper-tiny"
    model_directory.symlink_to(resolve_model_files("openai/whisper-tiny", whisper.REQUIRED_FILE_PATTERNS).directory)
    (recognition_store / "specimens.mp4.xml").unlink()
    mp7gen.ingest([], recognition_store, recognise="speech", speech_model="whisper-tiny", language="en-GB")
    (edited_hit,) = mp7gen.search(recognition_store, said="falcon")
    (unedited_hit,) = mp7gen.search(recognition_store, said="coffee")
    assert (edited_hit.set_by, edited_hit.words[0].model) == ("person", None)
    assert (unedited_hit.set_by, unedited_hit.words[0].model) == ("machine", str(model_directory))
    assert not mp7gen.search(recognition_store, said="rocket")


def test_video_without_audio_or_text_gets_empty_tracks(tmp_path, recorded_jobs):
    video = write_block_video(tmp_path / "blocks.mp4", 1)
    mp7gen.ingest(video, tmp_path / "store", recognise=["speech", "writing"], speech_model=SPEECH_MODEL)
    assert [track.cues for track in mp7gen.read(tmp_path / "store/blocks.mp4.xml").tracks] == [(), ()]
    hits = mp7gen.search(tmp_path / "store", said="anything", written="anything")
    assert not hits
    assert not hits.notices


def test_music_noise_and_tone_give_no_words(tmp_path):
    rate, rng = 16000, np.random.default_rng(0)
    seconds = np.arange(rate // 2) / rate
    notes = [
        sum(np.sin(2 * np.pi * 220 * 2 ** (note / 12) * overtone * seconds) / overtone for overtone in (1, 2, 3, 4))
        * np.exp(-4 * seconds)
        for note in rng.integers(0, 13, 20)
    ]
    tone, noise = np.sin(np.arange(5 * rate) * np.pi / 8), rng.normal(size=5 * rate)
    with av.open(tmp_path / "music.mkv", "w") as file:
        video = file.add_stream("ffv1", 1, width=128, height=80)
        audio = file.add_stream("pcm_f32le", rate, layout="mono")
        for frame in [*(av.VideoFrame.from_ndarray(np.zeros((80, 128, 3), np.uint8)) for _ in range(20)), None]:
            file.mux(video.encode(frame))
        samples = 0.2 * np.concatenate([tone, *notes, noise], dtype="f4")
        audio_frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        audio_frame.sample_rate, audio_frame.pts = rate, 0
        file.mux([*audio.encode(audio_frame), *audio.encode(None)])
    assert (
        get_track(
            mp7gen.describe(tmp_path / "music.mkv", recognise="speech", threads=1, speech_model=SPEECH_MODEL), "speech"
        ).cues
        == ()
    )


def test_search_works_offline_and_commands_print_recognised_text_with_its_model(recognition_store, run_cli):
    offline_environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    search_arguments = ("search", "--store", recognition_store)
    result = run_cli(*search_arguments, "--shows", "a rocket", "--said", "launch", "--json", env=offline_environment)
    top_hit = json.loads(result.stdout.splitlines()[0])
    assert (top_hit["segment"], top_hit["words"]) == ("shot-2", "The rocket is ready for launch.")
    assert top_hit["model"] == "google/siglip-base-patch16-224, openai/whisper-base"
    assert b'writing by rapidocr: "Cape Canaveral' in run_cli(*search_arguments, "--written", "canaveral").stdout
    show_output = run_cli("show", recognition_store / "bulletin.mp4.xml").stdout
    assert b"openai/whisper-base" in show_output
    assert b'"The rocket is ready for launch."' in show_output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recognise": "faces"}, "must be pictures, speech, writing or all, got 'faces'"),
        ({"language": "de"}, "needs --recognise speech"),
        ({"recognise": "speech", "language": "klingon", "speech_model": SPEECH_MODEL}, "has no language 'klingon'"),
        ({"recognise": "pictures", "pictures_model": "./missing"}, "no such directory"),
        ({"recognise": "writing", "writing_model": "."}, r"lacks \*det"),
    ],
)
def test_invalid_option_raises_a_specific_error(samples_directory, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Mp7genError, match=message):
        mp7gen.describe(samples_directory / "bulletin.mp4", threads=1, **options)


def test_corrupt_model_raises_a_one_line_error(samples_directory, tmp_path):
    for name in ("det.onnx", "rec.onnx"):
        (tmp_path / name).write_bytes(b"half a download")
    with pytest.raises(Mp7genError, match="cannot be loaded") as error_info:
        mp7gen.describe(samples_directory / "bulletin.mp4", recognise="writing", writing_model=tmp_path)
    assert "\n" not in str(error_info.value)


def test_without_the_extra_text_search_works_and_models_report_what_to_install(recognition_store):
    def run_without_extra(*arguments):
        hide_libraries_code = (
            "from mp7gen.common.extras import MODULES_BY_EXTRA; "
            "sys.modules |= dict.fromkeys(MODULES_BY_EXTRA['recognise'])"
        )
        script = f"import sys; {hide_libraries_code}; from mp7gen.cli import main; main()"
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)

    assert "coffee" in run_without_extra("search", "--store", recognition_store, "--said", "coffee").stdout
    for arguments in (
        ("search", "--store", recognition_store, "--shows", "a cat"),
        ("describe", recognition_store / "bulletin.mp4", "--recognise", "all"),
    ):
        result = run_without_extra(*arguments)
        assert result.returncode == 2
        assert result.stderr.count("\n") == 1
        assert 'pip install ".[recognise]"' in result.stderr
