"""Test a video whose only stereo stream has a different language on each channel."""

from dataclasses import replace

import numpy as np
import pytest

import mp7gen
from mp7gen.ingestion.audio_changes import invalidate_transcripts
from mp7gen.model import TrackKind
from mp7gen.recognition import registry
from mp7gen.recognition.base import PassResult, RecognizedSegment, TrackPass
from mp7gen.video.file_probe import is_browser_playable
from mp7gen.video.verified_video import find_verified_video
from tests.video.audio.synthetic_masters import RATE, correlate, generate_speech, read_clip, write_master

SPEECH_BY_WORD = {"hello": generate_speech(1, 20), "bonjour": generate_speech(2, 20)}


class SpeakerPass(TrackPass):
    """Recognises a speaker's word only if it receives that speaker alone."""

    audio_sample_rate = RATE

    def __init__(self, options, thread_count):
        self._blocks = []

    def process_audio(self, start_seconds, samples):
        self._blocks.append(samples)

    def build_result(self, end_seconds):
        samples = np.concatenate(self._blocks)
        words = [word for word, speech in SPEECH_BY_WORD.items() if correlate(samples, speech) > 0.9]
        return PassResult([RecognizedSegment(0, 1, word, 1) for word in words])


@pytest.fixture(scope="module")
def description(tmp_path_factory):
    path = write_master(tmp_path_factory.mktemp("dual") / "a.mp4", [*SPEECH_BY_WORD.values()], codec="aac")
    with pytest.MonkeyPatch.context() as monkeypatch:
        spec = replace(registry.PASS_SPECS["speech"], import_pass_class=lambda: SpeakerPass)
        monkeypatch.setitem(registry.PASS_SPECS, "speech", spec)
        return mp7gen.describe(path, recognise="speech")


def list_speech_tracks(description):
    return [track for track in description.tracks if track.kind is TrackKind.SPEECH]


def test_each_channel_has_its_own_transcript(description):
    transcripts = [(track.source, [cue.text for cue in track.cues]) for track in list_speech_tracks(description)]
    assert transcripts == [(None, ["hello"]), ("audio 1:2", ["bonjour"])]


def test_clips_and_the_browser_get_the_first_language(description, tmp_path):
    samples, (notice,) = read_clip(description, tmp_path)
    assert correlate(samples, SPEECH_BY_WORD["hello"]) > 0.9
    assert notice.startswith("audio 1:2: another language")
    assert not is_browser_playable(find_verified_video(description, None))


def test_a_transcript_of_the_summed_channels_becomes_outdated(description):
    sound = tuple(replace(stream, roles=()) for stream in description.media.sound)
    old_description = replace(description, media=replace(description.media, sound=sound))
    assert list_speech_tracks(invalidate_transcripts(old_description, description.media, []))[0].is_outdated


def test_an_audio_recording_stays_stereo(tmp_path):
    path = write_master(tmp_path / "a.wav", [*SPEECH_BY_WORD.values()], has_picture=False)
    assert [channel.mix for channel in mp7gen.describe(path).media.sound[0].roles] == [1, 1]
