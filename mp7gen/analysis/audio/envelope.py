"""Measure the extremes and the power of an audio recording in short frames, for its waveform and its pauses."""

from fractions import Fraction
from math import ceil

import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.model import Waveform
from mp7gen.model.waveform import FULL_SCALE_CODE

FRAMES_PER_SECOND = 10
MAX_WAVEFORM_LENGTH = 72_000  # Two hours of frames. A longer recording gets a longer hop, to bound the XML's size.
_POWER_FLOOR = 1e-9


class AudioEnvelope:
    """Accumulate each frame's minimum, maximum and energy from blocks of mono audio, in 120 bytes per second.

    Gaps stay at 0.
    """

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate, self._frame_length = sample_rate, sample_rate // FRAMES_PER_SECOND
        self._values = np.zeros((3, 0), np.float32)  # With spare capacity.

    def add_samples(self, start_seconds: float, samples: Floats) -> None:
        first_sample = round(start_seconds * self._sample_rate)
        samples, first_sample = samples[max(-first_sample, 0) :], max(first_sample, 0)
        first_frame, offset = divmod(first_sample, self._frame_length)
        padded_samples = np.pad(samples, (offset, -(offset + len(samples)) % self._frame_length))
        frames = padded_samples.reshape(-1, self._frame_length)
        end_frame = first_frame + len(frames)
        if end_frame > self._values.shape[1]:
            self._values = self._resize_values(2 * end_frame)
        minima, maxima, energies = self._values[:, first_frame:end_frame]
        np.minimum(minima, frames.min(axis=1), out=minima)
        np.maximum(maxima, frames.max(axis=1), out=maxima)
        energies += np.vecdot(frames, frames)

    def _resize_values(self, frame_count: int) -> Array:
        values = self._values[:, :frame_count]
        return np.pad(values, ((0, 0), (0, frame_count - values.shape[1])))

    def build_waveform(self, end_seconds: Fraction) -> Waveform:
        frame_count = ceil(end_seconds * FRAMES_PER_SECOND)
        hop_frames = ceil(frame_count / MAX_WAVEFORM_LENGTH)
        magnitudes = abs(self._resize_values(frame_count)[:2])
        peaks = np.maximum.reduceat(magnitudes, np.arange(0, frame_count, hop_frames), axis=1).clip(max=1)
        negative_codes, positive_codes = np.rint(np.sqrt(peaks) * FULL_SCALE_CODE).astype(np.int8)
        return Waveform(Fraction(hop_frames, FRAMES_PER_SECOND), (-negative_codes).tobytes(), positive_codes.tobytes())

    def compute_levels_db(self, end_seconds: Fraction) -> Array:
        """Return the RMS level of each frame up to `end_seconds`, in dB relative to full scale."""
        powers = self._resize_values(ceil(end_seconds * FRAMES_PER_SECOND))[2] / self._frame_length
        return np.asarray(10 * np.log10(powers + _POWER_FLOOR))
