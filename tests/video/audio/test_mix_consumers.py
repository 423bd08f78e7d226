"""Test that descriptions, clips, the browser, transcripts and `ingest` all follow the channels' roles."""

from dataclasses import replace

import numpy as np
import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.model import TrackKind
from mp7gen.recognition import registry
from mp7gen.recognition.base import PassResult, RecognizedSegment, TrackPass
from mp7gen.recognition.other_mixes import remove_repeated_segments
from mp7gen.video.file_probe import is_browser_playable
from mp7gen.video.verified_video import find_verified_video
from tests.video.audio import synthetic_masters as masters
from tests.video.audio.synthetic_masters import RATE, correlate, read_clip, write_master

SPEECH, OTHER_SPEECH = masters.generate_speech(1, 2), masters.generate_speech(2, 2)
SILENCE = 0 * SPEECH


def remove_roles(description):
    sound = tuple(replace(stream, roles=()) for stream in description.media.sound)
    return replace(description, media=replace(description.media, sound=sound))


@pytest.fixture(scope="module")
def bilingual_path(tmp_path_factory):
    tags = {1: {"language": "eng"}, 2: {"language": "fre"}}
    return write_master(
        tmp_path_factory.mktemp("master") / "a.mkv", SILENCE, [SPEECH, -SPEECH], OTHER_SPEECH, tags=tags
    )


def test_clips_have_the_main_mix_or_the_chosen_streams(bilingual_path, tmp_path):
    description = mp7gen.describe(bilingual_path)
    for name, source in {"new": description, "old": remove_roles(description)}.items():
        samples, (notice,) = read_clip(source, tmp_path / name)
        assert correlate(samples, SPEECH) > 0.95
        assert notice.startswith("audio 3: another language")
    samples, notices = read_clip(description, tmp_path / "chosen", audio_streams=[3])
    assert (correlate(samples, OTHER_SPEECH) > 0.95, notices) == (True, ())
    with pytest.raises(OptionError, match="got 4"):
        read_clip(description, tmp_path / "missing", audio_streams=4)


@pytest.mark.slow
def test_a_long_file_without_roles_is_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr("mp7gen.video.playback_mix.SAMPLED_WINDOW_COUNT", 2)
    speech, rare_speech = masters.generate_speech(1, 20), masters.generate_silence(20)
    speech[-RATE:], rare_speech[-RATE:] = 0, SPEECH[:RATE]
    path = write_master(tmp_path / "a.mov", masters.generate_timecode(20), speech, rare_speech)
    samples, _ = read_clip(remove_roles(mp7gen.describe(path)), tmp_path / "clips")
    assert correlate(samples, speech + 0.7 * rare_speech) > 0.95
    assert correlate(samples[19 * RATE :], SPEECH[:RATE]) > 0.9


@pytest.mark.parametrize(
    ("streams", "expected"),
    [
        ([[SPEECH, SPEECH]], True),
        ([[SPEECH, SPEECH], [OTHER_SPEECH, OTHER_SPEECH]], True),
        ([[SPEECH, -SPEECH]], False),
        ([[masters.generate_timecode(2), SPEECH]], False),
        ([[SILENCE, SILENCE], [SPEECH, SPEECH]], False),
    ],
)
def test_a_browser_gets_the_file_only_if_it_would_play_the_main_mix(tmp_path, streams, expected):
    description = mp7gen.describe(write_master(tmp_path / "a.mp4", *streams, codec="aac"))
    for source in (description, remove_roles(description)):
        assert is_browser_playable(find_verified_video(source, None)) is expected


class SpeakerPass(TrackPass):
    """Says which of the two generated speakers it hears."""

    audio_sample_rate = RATE

    def __init__(self, options, thread_count):
        self._blocks = []

    def process_audio(self, start_seconds, samples):
        self._blocks.append(samples)

    def build_result(self, end_seconds):
        is_first = correlate(np.concatenate(self._blocks), SPEECH) > 0.9
        return PassResult([RecognizedSegment(0, 1, *(("hello", 1, "en") if is_first else ("bonjour", 1, "fr")))])


@pytest.fixture
def ingest_speech(monkeypatch, tmp_path, recorded_jobs):
    """Return a function that ingests a file with `SpeakerPass`, in this process, and returns its transcripts."""
    spec = replace(registry.PASS_SPECS["speech"], import_pass_class=lambda: SpeakerPass)
    monkeypatch.setitem(registry.PASS_SPECS, "speech", spec)

    def ingest(path, recognise="speech", **settings):
        report = mp7gen.ingest(path, tmp_path / "store", recognise=recognise, settings=mp7gen.Settings(**settings))
        (outcome,) = report.outcomes
        assert mp7gen.validate(outcome.description) == []
        tracks = [track for track in mp7gen.read(outcome.description).tracks if track.kind is TrackKind.SPEECH]
        return outcome, [(track.id, track.language, track.source, track.is_outdated) for track in tracks]

    return ingest


@pytest.mark.slow
def test_each_language_has_a_transcript_that_follows_the_chosen_streams(bilingual_path, ingest_speech, tmp_path):
    outcome, tracks = ingest_speech(bilingual_path)
    assert tracks == [("speech", "en", None, False), ("speech-2", "fr", "audio 3", False)]
    assert "audio 3: another language" in outcome.message
    assert len(mp7gen.search(tmp_path / "store", said="bonjour")) == 1
    assert "audio 3" in str(mp7gen.status(tmp_path / "store"))
    assert ingest_speech(bilingual_path)[0].action == "unchanged"

    outcome, tracks = ingest_speech(bilingual_path, audio_streams="3")
    assert (outcome.action, tracks) == ("updated", [("speech", "fr", None, False)])
    assert ingest_speech(bilingual_path)[0].action == "unchanged"  # The choice is remembered.
    assert ingest_speech(bilingual_path, None, audio_streams="2")[1] == [("speech", "fr", None, True)]


def test_lines_that_an_earlier_transcript_has_are_removed():
    earlier = [RecognizedSegment(0, 2, "We met in Paris,", 1), RecognizedSegment(2, 4, "in the spring of 1921.", 1)]
    repeated = RecognizedSegment(0.2, 4, "we met in Paris in the spring of 1929", 1)
    others = [RecognizedSegment(1, 3, "Nous étions à Paris.", 1), repeated._replace(start=9, end=12)]
    assert remove_repeated_segments([repeated, *others], earlier) == others


@pytest.mark.parametrize("text", ["", "a", "1:0", "1,,2", "-1", "1:2:3", "1" * 9])
def test_a_malformed_selection_is_refused(text):
    with pytest.raises(OptionError, match="audio-streams must list"):
        mp7gen.Settings(audio_streams=text)


def test_show_lists_each_channel(bilingual_path):
    lines = render_outline_text(mp7gen.describe(bilingual_path)).decode().splitlines()
    assert [line for line in lines if "Channel" in line] == [
        "Channel 1:1 is silence",
        "Channel 2:1 is programme (main mix, FL)",
        "Channel 2:2 is inverted copy of 2:1 (main mix, FR)",
        "Channel 3:1 is programme (mix 2, FC)",
    ]
