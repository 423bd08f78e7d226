"""Tests of the interface and registry of recognition passes, with a pass that needs no model."""

from itertools import pairwise
from unittest.mock import Mock

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import Track, TrackKind
from mp7gen.model.track_kinds import RECOGNISED_TRACK_KINDS
from mp7gen.recognition import recognition_passes
from mp7gen.recognition.base import PassOptions, PassResult, PassSpec, RecognizedSegment, TrackPass
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.registry import PASS_SPECS


class CountingPass(TrackPass):
    """Writes one cue per shot, with its number of sampled frames, and records the duration of the audio."""

    needs_frames = True
    audio_sample_rate = 4000

    def __init__(self, options, thread_count):
        self.frame_times, self.shot_starts, self.sample_count = [], set(), 0

    def process_frame(self, seconds, rgb):
        self.frame_times.append(seconds)

    def process_audio(self, start_seconds, samples):
        self.sample_count += len(samples)

    def process_shot_starts(self, start_seconds, complete_until_seconds):
        self.shot_starts.update(start_seconds)

    def build_result(self, end_seconds):
        segments = [
            RecognizedSegment(start, end, f"{sum(start <= time < end for time in self.frame_times)} frames", 1.0)
            for start, end in pairwise(sorted({0, *self.shot_starts, end_seconds}))
        ]
        return PassResult(segments, (("audio-seconds", str(round(self.sample_count / self.audio_sample_rate))),))


@pytest.fixture
def counting_pass(monkeypatch):
    spec = PassSpec(
        name="counts", track_kind=TrackKind.NOTES, default_model="counter", import_pass_class=lambda: CountingPass
    )
    monkeypatch.setitem(PASS_SPECS, spec.name, spec)


def test_free_pages_are_released_once_in_each_interval(counting_pass, monkeypatch, samples_directory):
    release_free_pages = Mock(wraps=recognition_passes.release_free_pages)
    monkeypatch.setattr(recognition_passes, "release_free_pages", release_free_pages)
    monkeypatch.setattr(recognition_passes, "_RELEASE_INTERVAL_SECONDS", 3)
    description = mp7gen.describe(samples_directory / "bulletin.mp4", recognise="counts")
    assert release_free_pages.call_count == pytest.approx(description.span.duration // 3, abs=1)
    assert release_free_pages.call_count > 1


def test_a_registered_pass_runs_in_describe_and_ingest(counting_pass, samples_directory, store, recorded_jobs):
    video = samples_directory / "bulletin.mp4"

    description = mp7gen.describe(video, recognise="counts")
    (track,) = (track for track in description.tracks if track.model == "counter")
    assert (track.kind, track.model) == (TrackKind.NOTES, "counter")
    assert track.get_setting("audio-seconds") == str(round(description.span.duration))
    assert [cue.span for cue in track.cues] == [shot.span for shot in description.shots]
    assert sum(int(cue.text.split()[0]) for cue in track.cues) == pytest.approx(4 * description.span.duration, abs=1)

    mp7gen.ingest(video, store)
    for expected_action in ("updated", "unchanged"):
        report = mp7gen.ingest([], store, recognise="counts")
        assert [outcome.action for outcome in report.outcomes] == [expected_action]
    assert mp7gen.read(store / "bulletin.mp4.xml").tracks.count(track) == 1
    assert len(mp7gen.search(store, text="frames", level="cue")) == len(track.cues)


def test_each_pass_has_its_own_recognised_track_kind():
    assert sorted(spec.track_kind for spec in PASS_SPECS.values()) == sorted(RECOGNISED_TRACK_KINDS)


def test_help_names_every_pass(run_cli):
    help_text = " ".join(run_cli("describe", "--help", text=True).stdout.split())
    assert f"{', '.join(PASS_SPECS)} or all" in help_text


def test_arguments_are_parsed_into_options_for_each_pass():
    recognition = RecognitionOptions.from_arguments(["Writing, speech"], "pt_BR", speech="a/b", writing=None)
    assert list(recognition.passes.items()) == [
        ("speech", PassOptions(model="a/b", is_model_explicit=True, language="pt")),
        ("writing", PassOptions(model="rapidocr", language="pt")),
    ]


def test_model_option_needs_its_pass():
    with pytest.raises(OptionError, match="speech-model 'a/b' needs --recognise speech"):
        RecognitionOptions.from_arguments("writing", speech="a/b")


@pytest.mark.parametrize(
    ("language", "model", "must_run"),
    [(None, None, False), ("de", "a/b", False), ("fr", None, True), (None, "openai/whisper-base", True)],
)
def test_pass_runs_again_only_for_a_different_explicit_option(language, model, must_run):
    track = Track("speech", TrackKind.SPEECH, settings=(("model", "a/b"), ("given-language", "de")))
    recognition = RecognitionOptions.from_arguments("speech", language, speech=model)
    assert bool(recognition.exclude_completed_passes([track]).passes) == must_run
