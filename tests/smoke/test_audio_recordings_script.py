"""Run benchmarks/audio_recordings.py on generated excerpts."""

import pytest

from tests.audio_signals import load_speech, make_music, write_wav

pytestmark = [pytest.mark.slow, pytest.mark.posix]


def test_audio_recordings_finds_the_class_change(run_script, tmp_path):
    for name, samples in (("speech", load_speech()), ("music", make_music(6))):
        (tmp_path / name).mkdir()
        write_wav(tmp_path / name / "excerpt.wav", samples)
    constants = {"PROGRAMME_SECONDS": 10, "MAX_EXCERPTS_PER_ITEM": 1, "CODEC_BY_SUFFIX": {"flac": "flac"}}
    (line,) = run_script("benchmarks/audio_recordings.py", tmp_path, constants=constants).splitlines()
    assert line.endswith("2 sections; class changes that start one: 1 of 1")
