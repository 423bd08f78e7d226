"""Voice activity detection (VAD). Whisper hallucinates words for music and noise, so it is given only speech.

`silero_vad.onnx` is the unmodified `silero_vad_16k_sequence.onnx` of Silero VAD 6.3, under `silero_vad.LICENSE`. It is
included because its Python package requires PyTorch.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.arrays import Floats

VAD_FRAME_SAMPLES = 512  # Each frame of 32 ms gets one speech probability.
VAD_CHUNK_SAMPLES = 128 * VAD_FRAME_SAMPLES
CONTEXT_SAMPLES = 64  # The model also sees the end of the previous frame.
TARGET_RMS = 0.05  # quieter audio is amplified to this level, by at most MAX_GAIN
MAX_GAIN = 30


def amplify_quiet_audio(samples: Floats) -> Floats:
    """Amplify `samples` towards `TARGET_RMS`, so that a recording made 30 dB too low is recognised like any other."""
    return samples * np.float32(np.clip(TARGET_RMS / (samples.std() + 1e-9), 1, MAX_GAIN))


@cache
def _load_session() -> Any:
    from mp7gen.recognition.onnx_session import create_session

    return create_session(Path(__file__).with_name("silero_vad.onnx"), 1, allow_gpu=False)  # too small to gain


class VoiceDetector:
    """Runs Silero VAD on consecutive chunks of one audio stream."""

    def __init__(self) -> None:
        self._hidden_state = self._cell_state = np.zeros((1, 1, 128), np.float32)
        self._context = np.zeros(CONTEXT_SAMPLES, np.float32)

    def compute_speech_probabilities(self, chunk: Floats) -> Floats:
        """Return the speech probability of each frame of `chunk`. An incomplete last frame is padded."""
        padding = np.zeros(-len(chunk) % VAD_FRAME_SAMPLES, np.float32)
        samples = np.concatenate([self._context, amplify_quiet_audio(chunk), padding])
        self._context = samples[-CONTEXT_SAMPLES:]
        frames = sliding_window_view(samples, CONTEXT_SAMPLES + VAD_FRAME_SAMPLES)[::VAD_FRAME_SAMPLES].copy()
        probabilities, self._hidden_state, self._cell_state = _load_session().run(
            ["speech_probs", "hn", "cn"], {"input": frames, "h": self._hidden_state, "c": self._cell_state}
        )
        return np.asarray(probabilities, np.float32).ravel()
