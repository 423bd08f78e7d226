"""Tests of the transcriber with the smallest Whisper model."""

import json
import subprocess

import numpy as np
import pytest

from mp7gen.recognition.model_files import resolve_model_files
from mp7gen.recognition.speech.mel_spectrogram import SAMPLE_RATE
from mp7gen.recognition.speech.transcriber import Transcriber
from mp7gen.recognition.speech.whisper import REQUIRED_FILE_PATTERNS, WhisperModel

pytestmark = [pytest.mark.models, pytest.mark.tools]

MODEL_NAME = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def model():
    return WhisperModel(MODEL_NAME, 1)


@pytest.fixture(scope="module")
def samples(samples_directory):
    output_options = ["-ac", "1", "-ar", str(SAMPLE_RATE), "-f", "f32le", "-"]
    command = ["ffmpeg", "-v", "error", "-i", samples_directory / "bulletin.mp4", *output_options]
    return np.frombuffer(subprocess.check_output(command), np.float32)


def transcribe_samples(model, samples, vocabulary=()):
    transcriber = Transcriber(model, None, vocabulary)
    transcriber.process_audio(0, samples)
    return transcriber.build_result()


def test_thread_count_and_unspoken_vocabulary_do_not_change_the_transcript(model, samples):
    lines = transcribe_samples(model, samples)
    assert "coffee" in lines[1].text
    assert transcribe_samples(WhisperModel(MODEL_NAME, 2), samples) == lines
    guided_lines = transcribe_samples(model, samples, ["Grierson", "Stornoway", "Rockefeller"])
    assert [line.text for line in guided_lines] == [line.text for line in lines]


def test_truncated_sentence_is_not_completed(model, samples):
    (line,) = transcribe_samples(model, samples[: round(3.5 * SAMPLE_RATE)])
    assert line.text.rstrip(".") in ("The rocket is ready", "The rocket is ready for")


def test_generation_config_may_omit_languages_and_suppressed_tokens(samples, tmp_path):
    model_files = resolve_model_files(MODEL_NAME, REQUIRED_FILE_PATTERNS)
    for name in "config.json", "tokenizer.json", "model.safetensors":
        (tmp_path / name).symlink_to(model_files.directory / name)
    alignment_heads = model_files.read_json("generation_config.json")["alignment_heads"]
    (tmp_path / "generation_config.json").write_text(json.dumps({"alignment_heads": alignment_heads}))
    model = WhisperModel(str(tmp_path), 1)
    assert len(model.languages) == 99
    assert "coffee" in transcribe_samples(model, samples)[1].text
