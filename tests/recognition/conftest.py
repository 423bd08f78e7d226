"""Fixtures for the recognition tests. They run the real models, which are downloaded once into the user's cache."""

import json
import shutil

import pytest

import mp7gen
from mp7gen.analysis.library_threads import limit_library_threads


@pytest.fixture(scope="session")
def ground_truth(samples_directory):
    return json.loads((samples_directory / "bulletin.mp4.truth.json").read_text())


@pytest.fixture(scope="session")
def bulletin_description(samples_directory):
    with limit_library_threads():  # The number of BLAS threads can change the last digit of a confidence.
        return mp7gen.describe(
            samples_directory / "bulletin.mp4",
            recognise="all",
            speech_model="openai/whisper-base",
            uri="bulletin.mp4",
            threads=1,
        )


@pytest.fixture
def recognition_store(tmp_path, monkeypatch, samples_directory, bulletin_description):
    """A store with `bulletin.mp4` described with every pass, and `specimens.mp4` with none."""
    monkeypatch.chdir(tmp_path)
    (store := tmp_path / "archive").mkdir()
    (store / "bulletin.mp4.xml").write_bytes(mp7gen.to_xml(bulletin_description))
    for name in ("bulletin.mp4", "specimens.mp4", "specimens.mp4.xml"):
        shutil.copy(samples_directory / name, store)
    return store
