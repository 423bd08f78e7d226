"""Run the audio classifier's training and benchmark scripts on synthetic audio, except the fit, which needs PyTorch."""

import json

import numpy as np
import pytest

from mp7gen.analysis.audio import class_network
from tests.audio_signals import load_speech, make_music, make_noise, write_wav

pytestmark = pytest.mark.slow


def test_the_mixtures_have_the_features_that_the_network_takes(run_script, tmp_path):
    samples_by_kind = {"speech": np.tile(load_speech(), 4), "music": make_music(20), "effects": make_noise(2, -20)}
    for kind, samples in samples_by_kind.items():
        (tmp_path / kind).mkdir()
        write_wav(tmp_path / kind / "source.wav", samples)
    constants = {"PACKAGE_SOURCES": [(kind, kind, "") for kind in samples_by_kind]}
    run_script("training/audio_corpus.py", tmp_path, tmp_path, tmp_path / "corpus.npz", constants=constants)
    run_script("training/audio_mixtures.py", tmp_path / "corpus.npz", tmp_path / "examples.npz", "--mixtures", 12)
    with np.load(tmp_path / "examples.npz") as examples:
        features, labels = examples["features"], examples["labels"]
    probabilities = np.array([class_network.compute_probabilities(rows.astype(np.float32)) for rows in features])
    assert probabilities[labels == 1].mean() > 0.5
    assert probabilities[labels == 0].mean() < 0.2


def test_the_benchmark_scores_each_condition(run_script, tmp_path):
    for kind, samples in (("speech", np.tile(load_speech(), 4)), ("music", make_music(24))):
        (tmp_path / "audio" / kind).mkdir(parents=True)
        write_wav(tmp_path / "audio" / kind / "1.wav", samples)
    constants = {"HELD_OUT_PATTERN": "*.wav", "PROGRAMME_COUNT": 1, "TIMING_SECONDS": 4}
    *score_lines, _ = run_script("benchmarks/audio_classes.py", tmp_path, constants=constants).splitlines()
    assert [json.loads(line.split(" ", 1)[1])["mean"] > 0.9 for line in score_lines] == [True] * 3
