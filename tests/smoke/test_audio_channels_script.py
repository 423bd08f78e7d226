"""Run benchmarks/audio_channels.py on generated excerpts."""

import pytest

from tests.video.audio.synthetic_masters import generate_music, generate_speech, write_master

pytestmark = [pytest.mark.slow, pytest.mark.posix]


def test_audio_channels_scores_each_layout(run_script, tmp_path):
    for name, generate_excerpt, seeds in (("speech", generate_speech, (1, 2)), ("music", generate_music, (3, 4))):
        (tmp_path / name).mkdir()
        for seed in seeds:
            write_master(tmp_path / name / f"{seed}.wav", generate_excerpt(seed), has_picture=False)
    lines = run_script("benchmarks/audio_channels.py", tmp_path, constants={"TRIAL_COUNT": 1}).splitlines()
    assert len(lines) == 10
    assert lines[0].split()[-3:] == ["1", "of", "1"]
