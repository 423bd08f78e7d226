"""Compute Whisper's input features: a log-mel spectrogram with 100 frames per second."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.arrays import Floats

SAMPLE_RATE = 16_000
WINDOW_SECONDS = 30
HOP_SAMPLES, FFT_SAMPLES = 160, 400


@cache
def _build_mel_filters(band_count: int) -> Floats:
    """Return Slaney's equal-area triangular filters, spaced linearly to 1 kHz (15 mels) and logarithmically above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, band_count + 2)
    edge_frequencies = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(log_step * (mels - 15)))
    bin_frequencies = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE)
    triangles = [np.interp(bin_frequencies, edge_frequencies[band : band + 3], [0, 1, 0]) for band in range(band_count)]
    return np.asarray(triangles * (2 / (edge_frequencies[2:] - edge_frequencies[:-2]))[:, None], np.float32)


def compute_log_mel(samples: Floats, band_count: int, padded_seconds: float = WINDOW_SECONDS) -> Floats:
    """Return the spectrogram of `samples`, padded with silence to `padded_seconds`. Shape (1, band_count, frames)."""
    padded = np.pad(samples, (0, round(padded_seconds * SAMPLE_RATE) - len(samples)))
    padded = np.pad(padded, FFT_SAMPLES // 2, "reflect")
    hann_window = np.hanning(FFT_SAMPLES + 1)[:-1].astype(np.float32)
    frames = sliding_window_view(padded, FFT_SAMPLES)[::HOP_SAMPLES][:-1] * hann_window
    log_power = np.log10((_build_mel_filters(band_count) @ (np.abs(np.fft.rfft(frames)) ** 2).T).clip(1e-10))
    return np.ascontiguousarray((log_power.clip(log_power.max() - 8)[None] + 4) / 4, np.float32)
