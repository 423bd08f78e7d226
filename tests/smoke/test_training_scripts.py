"""Run the scripts of training/ on small inputs. training/fit.py needs PyTorch, so only its imports are tested."""

import json
import shutil
import sys

import numpy as np
import pytest

from mp7gen.analysis.transitions import network
from training import source_clips, synthetic_programmes

pytestmark = pytest.mark.slow

ONE_FOLD = {"training.source_clips.FOLD_COUNT": 1}


@pytest.fixture(scope="module")
def clips(small_footage):
    return [source_clips.load_clip(path) for path in (small_footage / "edited").glob("*.mp4")]


@pytest.mark.parametrize("kind", synthetic_programmes.PROGRAMME_KIND_PROBABILITIES)
def test_each_kind_of_programme_gives_the_features_that_the_network_takes(clips, kind, monkeypatch):
    monkeypatch.setattr(synthetic_programmes, "PROGRAMME_KIND_PROBABILITIES", {kind: 1})
    features, labels = synthetic_programmes.generate_example(clips, np.random.default_rng(0))
    assert features.shape == (len(labels.cut), network.load_weights()["mean"].shape[-1])
    assert np.isfinite(features).all()
    assert labels.cut.any()


def test_generate_writes_the_arrays_that_fit_reads(run_script, small_footage, tmp_path):
    run_script("training/generate.py", small_footage, tmp_path, "--programmes", 1, constants=ONE_FOLD)
    with np.load(tmp_path / "fold-0-seed-1.npz") as examples:
        assert len(examples["cues"]) == len(examples["cut"]) == len(examples["kind"]) > 0


@pytest.mark.posix  # It creates symbolic links.
def test_validate_scores_every_set(run_script, small_footage, tmp_path):
    constants = ONE_FOLD | {"make_edits.VIDEO_COUNT": 1}
    output = run_script("training/validate.py", small_footage, tmp_path, constants=constants)
    metrics_by_set = dict(line.split(" ", 1) for line in output.splitlines() if line.endswith("}"))
    assert list(metrics_by_set) == ["films", "edited", "jump-cuts", "scenes", "edits"]
    assert json.loads(metrics_by_set["edited"])["f1"] > 0.9


@pytest.mark.models
def test_sentences_rewrites_the_shipped_embeddings(tmp_path, monkeypatch):
    from training import sentences

    shipped_path = sentences.query_correction.PRECOMPUTED_EMBEDDINGS_PATH
    output_path = shutil.copy(shipped_path, tmp_path / "sentences.npz")
    modification_time = output_path.stat().st_mtime_ns
    monkeypatch.setattr(sentences.query_correction, "PRECOMPUTED_EMBEDDINGS_PATH", output_path)
    shipped_terms_path, terms_path = sentences.term_embeddings.PRECOMPUTED_PATH, tmp_path / "terms.npz"
    monkeypatch.setattr(sentences.term_embeddings, "PRECOMPUTED_PATH", shutil.copy(shipped_terms_path, terms_path))
    monkeypatch.setattr(sys, "argv", ["sentences"])
    sentences.main()
    with np.load(shipped_terms_path) as expected, np.load(terms_path) as actual:
        assert np.array_equal(actual["keys"], expected["keys"])
        assert np.array_equal(actual["codes"], expected["codes"])
    assert output_path.stat().st_mtime_ns > modification_time
    with np.load(shipped_path) as expected, np.load(output_path) as actual:
        assert {key: codes.tolist() for key, codes in actual.items()} == {
            key: codes.tolist() for key, codes in expected.items()
        }
