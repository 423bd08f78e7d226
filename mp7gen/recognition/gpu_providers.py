"""Find the GPU execution providers of ONNX Runtime that work on this machine."""

import io
import logging
from contextlib import redirect_stdout
from functools import cache

import numpy as np
import onnxruntime

logger = logging.getLogger(__name__)

CUDA_PROVIDER, CPU_PROVIDER = "CUDAExecutionProvider", "CPUExecutionProvider"
_GPU_PROVIDERS = CUDA_PROVIDER, "ROCMExecutionProvider", "DmlExecutionProvider"


@cache
def list_gpu_providers() -> tuple[str, ...]:
    """Return the GPU providers that can run a graph. A GPU build lists its providers even without a device."""
    built_providers = onnxruntime.get_available_providers()
    return tuple(provider for provider in _GPU_PROVIDERS if provider in built_providers and _can_run_graph(provider))


def _can_run_graph(provider: str) -> bool:
    """Return whether `provider` runs a convolution, which needs the driver and cuDNN. Log a warning if not."""
    from mp7gen.recognition.onnx_graph import GraphBuilder

    ones = np.ones((1, 1, 1, 1), np.float32)
    builder = GraphBuilder(lambda name: ones, is_quantised=False, layer_norm_epsilon=0)
    graph = builder.build_model({"input": ones.shape}, [builder.add_node("Conv", "input", ones)])
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # fatal errors only
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        if provider == CUDA_PROVIDER:
            with redirect_stdout(io.StringIO()):  # It prints its failures, and standard output may carry XML.
                onnxruntime.preload_dlls()  # NVIDIA's wheels are not on the library path.
        session = onnxruntime.InferenceSession(graph.SerializeToString(), options, [provider], enable_fallback=False)
        session.run(None, {"input": ones})
    except Exception:  # ONNX Runtime's errors have no common base class.
        logger.warning("%s does not work on this machine, so the models run on the CPU", provider)
        logger.info("the error of %s", provider, exc_info=True)
        return False
    return True
