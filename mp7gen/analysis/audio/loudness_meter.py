"""Measure EBU R 128 loudness: integrated loudness and true peak (ITU-R BS.1770), and range (EBU Tech 3342)."""

from collections.abc import Sequence
from math import log10

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.analysis.audio.k_weighting import ROW_SAMPLES, KWeightingFilter
from mp7gen.common.arrays import Array, Floats
from mp7gen.model.loudness import Loudness

STEPS_PER_SECOND = 10
MOMENTARY_STEPS, SHORT_TERM_STEPS = 4, 30
ABSOLUTE_GATE_LUFS = -70
INTEGRATED_GATE_LU, RANGE_GATE_LU = -10, -20
SURROUND_WEIGHT = 1.41
CHUNK_SAMPLES = 2048 * ROW_SAMPLES  # Fixed, so that rounding does not depend on the size of the input blocks.
_OFFSET_LU = -0.691
_PEAK_FILTER_TAPS = 16
# Only samples above this fraction of the peak so far are oversampled. A sine at a quarter of the rate can hide 3 dB.
_PEAK_CANDIDATE_FRACTION = 0.66


def _build_oversampling_matrix() -> Floats:
    """Return the matrix that interpolates three values after each sample of a row with its neighbouring samples."""
    positions = (np.arange(ROW_SAMPLES)[:, None] + [0.25, 0.5, 0.75]).ravel() + _PEAK_FILTER_TAPS // 2
    offsets = np.arange(ROW_SAMPLES + _PEAK_FILTER_TAPS)[:, None] - positions
    window = np.cos(np.pi * offsets / _PEAK_FILTER_TAPS) ** 2 * (np.abs(offsets) < _PEAK_FILTER_TAPS / 2)
    return np.asarray(np.sinc(offsets) * window, np.float32)


_OVERSAMPLING_MATRIX = _build_oversampling_matrix()


def get_channel_weight(position: str, positions: Sequence[str]) -> float:
    """Return the weight of the channel at `position`. Back channels are the surrounds only if there are no sides."""
    if position.startswith("LFE"):
        return 0.0
    return SURROUND_WEIGHT if position in (("SL", "SR") if "SL" in positions else ("BL", "BR")) else 1.0


class LoudnessMeter:
    """Accumulates the K-weighted power of each 100 ms step of a programme, using about 0.3 kB per second."""

    def __init__(self) -> None:
        self._format: tuple[int, tuple[str, ...]] = 0, ()
        self._filters: list[KWeightingFilter] = []
        # Each channel's row has the end of the previous chunk, then `_sample_count` samples of the current one.
        self._buffer = np.zeros((0, 0), np.float32)
        self._sample_count = 0
        self._chunk_start_sample = 0
        self._true_peak = 0.0
        # One array per chunk, with rows of step indices, sums of squares and sample counts.
        self._step_sums: list[Array] = []

    def add_samples(self, start_seconds: float, sample_rate: int, positions: Sequence[str], samples: Floats) -> None:
        """Add `samples`, shape (channels, n). `positions` has FFmpeg's name for each channel, such as "FL"."""
        start_sample = round(start_seconds * sample_rate)
        gap_samples = abs(start_sample - self._chunk_start_sample - self._sample_count)
        if (sample_rate, tuple(positions)) != self._format or gap_samples > sample_rate / STEPS_PER_SECOND:
            self._process_chunk()
            self._format, self._chunk_start_sample = (sample_rate, tuple(positions)), start_sample
            self._filters = [KWeightingFilter(sample_rate) for _ in positions]
            self._buffer = np.zeros((len(positions), _PEAK_FILTER_TAPS + CHUNK_SAMPLES), np.float32)
        while count := min(samples.shape[1], CHUNK_SAMPLES - self._sample_count):
            self._buffer[:, _PEAK_FILTER_TAPS + self._sample_count :][:, :count] = samples[:, :count]
            samples, self._sample_count = samples[:, count:], self._sample_count + count
            if self._sample_count == CHUNK_SAMPLES:
                self._process_chunk()

    def _process_chunk(self) -> None:
        """Measure the whole rows in the buffer, and empty it."""
        (sample_rate, positions), row_count = self._format, self._sample_count // ROW_SAMPLES
        self._sample_count = 0
        if not row_count:
            return
        chunk, row_sums = self._buffer[:, : _PEAK_FILTER_TAPS + row_count * ROW_SAMPLES], np.zeros(row_count)
        for position, channel_filter, samples in zip(positions, self._filters, chunk, strict=True):
            self._update_true_peak(samples)
            if weight := get_channel_weight(position, positions):
                rows = channel_filter.filter_rows(samples[_PEAK_FILTER_TAPS:].reshape(-1, ROW_SAMPLES))
                row_sums += weight * np.einsum("ij,ij->i", rows, rows)
        row_starts = self._chunk_start_sample + np.arange(row_count) * ROW_SAMPLES
        steps = (row_starts + ROW_SAMPLES // 2) * STEPS_PER_SECOND // sample_rate
        step_indices, first_rows, row_counts = np.unique(steps, return_index=True, return_counts=True)
        sums = np.add.reduceat(row_sums, first_rows)
        self._step_sums.append(np.array([step_indices, sums, row_counts * ROW_SAMPLES]))
        self._buffer[:, :_PEAK_FILTER_TAPS] = chunk[:, -_PEAK_FILTER_TAPS:]
        self._chunk_start_sample += row_count * ROW_SAMPLES

    def _update_true_peak(self, samples: Floats) -> None:
        sample_peak = max(float(samples.max()), -float(samples.min()))
        self._true_peak = max(self._true_peak, sample_peak)
        threshold = _PEAK_CANDIDATE_FRACTION * self._true_peak
        if sample_peak > threshold:
            is_candidate = np.abs(samples[_PEAK_FILTER_TAPS // 2 : -_PEAK_FILTER_TAPS // 2]) > threshold
            windows = sliding_window_view(samples, len(_OVERSAMPLING_MATRIX))[::ROW_SAMPLES]
            interpolated = windows[is_candidate.reshape(-1, ROW_SAMPLES).any(axis=1)] @ _OVERSAMPLING_MATRIX
            peaks = float(interpolated.max(initial=0)), -float(interpolated.min(initial=0))
            self._true_peak = max(self._true_peak, *peaks)

    def compute_step_powers(self) -> tuple[Array, Array]:
        """Return the centre in seconds and the K-weighted power of each step. Call it after all samples."""
        self._process_chunk()
        steps, sums, sample_counts = np.hstack([np.zeros((3, 0)), *self._step_sums])
        step_indices, inverse = np.unique(steps, return_inverse=True)
        return (step_indices + 0.5) / STEPS_PER_SECOND, np.bincount(inverse, sums) / np.bincount(inverse, sample_counts)

    def compute_loudness(self) -> Loudness | None:
        """Return the programme's loudness, or None if it is below the absolute gate or shorter than 400 ms."""
        _, step_powers = self.compute_step_powers()
        momentary_powers = _compute_gated_powers(step_powers, MOMENTARY_STEPS, INTEGRATED_GATE_LU)
        if not len(momentary_powers):
            return None
        short_term_powers = _compute_gated_powers(step_powers, SHORT_TERM_STEPS, RANGE_GATE_LU)
        range_lu = None
        if len(short_term_powers):
            low_power, high_power = np.percentile(short_term_powers, [10, 95], method="nearest")
            range_lu = round(10 * log10(high_power / low_power), 1)
        integrated_lufs = _OFFSET_LU + 10 * log10(momentary_powers.mean())
        return Loudness(round(integrated_lufs, 1), range_lu, round(20 * log10(self._true_peak), 1))


def _compute_gated_powers(step_powers: Array, window_steps: int, relative_gate_lu: float) -> Array:
    """Return the mean power of each window of `window_steps` that passes the absolute and the relative gate."""
    if len(step_powers) < window_steps:
        return step_powers[:0]
    powers: Array = sliding_window_view(step_powers, window_steps).mean(axis=1)
    powers = powers[powers > 10 ** ((ABSOLUTE_GATE_LUFS - _OFFSET_LU) / 10)]
    return powers[powers > powers.mean() * 10 ** (relative_gate_lu / 10)] if len(powers) else powers
