"""Create ONNX Runtime sessions, on a GPU if one works. On the CPU, all processes share one copy of the weights."""

import hashlib
import logging
import platform
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from mp7gen.common.arrays import Array
from mp7gen.errors import FileAccessError
from mp7gen.filesystem.paths import format_path
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.recognition.gpu_providers import CPU_PROVIDER, CUDA_PROVIDER, list_gpu_providers
from mp7gen.recognition.model_files import get_cached_conversion

logger = logging.getLogger(__name__)


def copy_to_device(array: Array) -> Any:
    """Return `array` as a session input that stays on the GPU, if there is one, between calls."""
    return onnxruntime.OrtValue.ortvalue_from_numpy(array, "cuda") if CUDA_PROVIDER in list_gpu_providers() else array


@cache
def _register_shared_arena() -> None:
    memory_info = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory_info, onnxruntime.OrtArenaCfg({}))


def _create_options(thread_count: int | None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count or count_usable_cores()
    options.log_severity_level = 3  # errors only
    # Idle threads would spin on the cores that decoding and the other models need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _write_prepacked_graph(path: Path, output_directory: Path) -> None:
    """Save the graph at `path` optimised for this CPU, with its weights in the layout that the kernels read."""
    options = _create_options(1)
    options.optimized_model_filepath = str(output_directory / path.name)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights.bin")
    options.add_session_config_entry("session.optimized_model_external_initializers_min_size_in_bytes", "4096")
    options.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    onnxruntime.InferenceSession(path, options, [CPU_PROVIDER])


def _get_prepacked_graph(path: Path) -> Path:
    """Return the cached, prepacked form of the graph at `path`, or `path` itself if the cache cannot be written.

    ONNX Runtime memory-maps prepacked weights, so processes share them. It would otherwise pack a private copy in each.
    """
    # Machines with different CPUs may share a home directory.
    runtime = onnxruntime.__version__, platform.machine(), np.show_config(mode="dicts")["SIMD Extensions"].get("found")
    format_id = f"prepacked-{path.stem}-{hashlib.sha256(repr(runtime).encode()).hexdigest()[:8]}"
    try:
        return get_cached_conversion(str(path), [path], format_id, partial(_write_prepacked_graph, path)) / path.name
    except (FileAccessError, RuntimeError) as error:  # `RuntimeError`: the user has no home directory
        logger.warning("%s: each process loads its own copy, as it cannot be cached (%s)", format_path(path), error)
        return path


def create_session(path: Path, thread_count: int | None, *, shares_arena: bool = False, allow_gpu: bool = True) -> Any:
    """Load the ONNX model at `path`. If `thread_count` is None, use every usable core.

    Sessions with `shares_arena` allocate from one memory arena, instead of each retaining its own peak.
    """
    options = _create_options(thread_count)
    if shares_arena:
        _register_shared_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # A pattern would be cached for every input shape.
    gpu_providers = list_gpu_providers() if allow_gpu else ()
    graph_path = path if gpu_providers else _get_prepacked_graph(path)
    if graph_path != path:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph_path, options, [*gpu_providers, CPU_PROVIDER])
    logger.info("%s: loaded with %s", format_path(path), ", ".join(session.get_providers()))
    return session
