"""Sessions share their weights between processes, and use only a GPU provider that works."""

from pathlib import Path

import numpy as np
import pytest

import mp7gen
from mp7gen.ingestion import ingest_runner
from mp7gen.parallel.worker_pool import WorkerPool

pytestmark = pytest.mark.models

GPU = ("CUDAExecutionProvider",)
WEIGHTS = np.random.default_rng(1).standard_normal((256, 128), np.float32)
TOKENS = np.random.default_rng(2).standard_normal((1, 3, 128), np.float32)


@pytest.fixture
def onnx_session(tmp_path, monkeypatch):
    from mp7gen.recognition import gpu_providers, onnx_session

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    gpu_providers.list_gpu_providers.cache_clear()
    yield onnx_session
    gpu_providers.list_gpu_providers.cache_clear()


def write_linear_graph(path, weights, *, is_quantised=False):
    from mp7gen.recognition.onnx_graph import GraphBuilder

    builder = GraphBuilder(None, is_quantised=is_quantised, layer_norm_epsilon=0)
    output_name = builder.add_linear("input", weights, np.zeros(len(weights), np.float32))
    path.write_bytes(builder.build_model({"input": [1, None, 128]}, [output_name]).SerializeToString())
    return path


def check_product(session, weights):
    np.testing.assert_allclose(session.run(None, {"input": TOKENS})[0], TOKENS @ weights.T, atol=1)


@pytest.mark.linux
@pytest.mark.parametrize("is_quantised", [False, True])
def test_a_session_reads_its_weights_from_a_mapped_cache_file(onnx_session, tmp_path, is_quantised):
    path = write_linear_graph(tmp_path / "linear.onnx", WEIGHTS, is_quantised=is_quantised)
    session = onnx_session.create_session(path, 1)
    check_product(session, WEIGHTS)
    (weights_path,) = tmp_path.glob("cache/**/weights.bin")
    assert str(weights_path) in Path("/proc/self/maps").read_text()
    # A private copy of the weights would be unaffected by this.
    with weights_path.open("r+b") as file:
        file.write(bytes(weights_path.stat().st_size))
    assert not session.run(None, {"input": TOKENS})[0].any()


def test_a_replaced_graph_is_prepacked_again(onnx_session, tmp_path):
    for weights in WEIGHTS, -WEIGHTS[:200]:
        check_product(onnx_session.create_session(write_linear_graph(tmp_path / "linear.onnx", weights), 1), weights)


def test_a_graph_loads_with_a_warning_if_the_cache_cannot_be_written(onnx_session, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in place of the cache directory")
    check_product(onnx_session.create_session(write_linear_graph(tmp_path / "linear.onnx", WEIGHTS), 1), WEIGHTS)
    assert "each process loads its own copy" in caplog.text


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_provider_that_does_not_work_is_not_used(onnx_session, tmp_path, monkeypatch, caplog, capsys):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: providers)
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: print("Failed to load libcudnn.so.9"))
    assert onnx_session.copy_to_device(TOKENS) is TOKENS
    check_product(onnx_session.create_session(write_linear_graph(tmp_path / "linear.onnx", WEIGHTS), 1), WEIGHTS)
    assert caplog.text.count("CUDAExecutionProvider does not work on this machine") == 1
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("providers", "jobs", "expected_count"), [((), None, None), (GPU, None, 1), (GPU, 3, 3)])
def test_ingest_runs_one_job_by_default_on_a_gpu(tmp_path, monkeypatch, providers, jobs, expected_count):
    job_counts = []
    monkeypatch.setattr("mp7gen.recognition.gpu_providers.list_gpu_providers", lambda: providers)
    monkeypatch.setattr(ingest_runner, "WorkerPool", lambda count: job_counts.append(count) or WorkerPool(count))
    mp7gen.ingest([], tmp_path, recognise="writing", jobs=jobs)
    assert job_counts == [expected_count]


def test_a_gpu_provider_that_runs_the_probe_graph_is_used(onnx_session, monkeypatch):
    from onnxruntime import InferenceSession

    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: [*GPU, "CPUExecutionProvider"])
    monkeypatch.setattr("onnxruntime.preload_dlls", lambda: None)
    monkeypatch.setattr(
        "onnxruntime.InferenceSession",
        lambda graph, options, providers, **keywords: InferenceSession(graph, **keywords),
    )
    assert onnx_session.list_gpu_providers() == GPU
