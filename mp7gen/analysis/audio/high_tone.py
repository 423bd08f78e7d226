"""Detect tone above the band that the classifier hears, such as the 10 kHz of an alignment tape."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np

from mp7gen.analysis.audio.class_features import LONG_WINDOW_SAMPLES, POWER_FLOOR, STEP_SECONDS
from mp7gen.analysis.audio.class_ranges import MIN_TONE_DB, MIN_TONE_PURITY
from mp7gen.analysis.audio.classifier import PEAK_RADIUS_BINS
from mp7gen.common.arrays import Array, Floats

FRAME_SAMPLES = 256  # One frame at the centre of each step. A tone's steadiness is judged over its steps.
MIN_HIGH_TONE_HZ = 3500  # Above this, the classifier's resampler attenuates a tone or aliases it.
_HANN_WINDOW = np.hanning(FRAME_SAMPLES + 1)[:-1]
# Scaled so that a frame's bins add up to its mean square.
_WINDOW = (_HANN_WINDOW / np.sqrt(np.sum(_HANN_WINDOW**2) * FRAME_SAMPLES / 2)).astype(np.float32)
_FIRST_HIGH_BIN = LONG_WINDOW_SAMPLES  # Added to each peak's bin, so that it differs from all of the classifier's.


class HighToneDetector:
    """Measures the steps in which the programme's channels have a single sine wave above `MIN_HIGH_TONE_HZ`."""

    def __init__(self) -> None:
        self._measurements: list[Array] = []  # With rows of step indices, levels in dB, peak bins and purities.
        self._tail = np.zeros((0, 0), np.float32)  # The end of the previous block, for a frame that spans two.
        self._end_sample = 0

    def add_samples(self, start_seconds: float, sample_rate: int, _positions: Sequence[str], samples: Floats) -> None:
        """Add `samples`, shape (channels, n)."""
        start_sample = round(start_seconds * sample_rate)
        is_continued = abs(start_sample - self._end_sample) <= 1 and len(samples) == len(self._tail)
        self._end_sample = start_sample + samples.shape[1]
        if is_continued:
            samples = np.hstack([self._tail, samples])
        self._tail = samples[:, 1 - FRAME_SAMPLES :].copy()
        start_sample = self._end_sample - samples.shape[1]
        step_samples = STEP_SECONDS * sample_rate
        step_indices = np.arange(int(start_sample // step_samples), ceil(self._end_sample / step_samples))
        offsets = np.rint((step_indices + 0.5) * step_samples).astype(int) - FRAME_SAMPLES // 2 - start_sample
        is_inside = (offsets >= 0) & (offsets + FRAME_SAMPLES <= samples.shape[1])
        frames = samples[:, offsets[is_inside, None] + np.arange(FRAME_SAMPLES)]
        self._measure_frames(step_indices[is_inside], frames, sample_rate)

    def _measure_frames(self, step_indices: Array, frames: Floats, sample_rate: int) -> None:
        # Powers are added, because an azimuth error puts the channels of a high tone out of phase.
        centred_frames = frames - frames.mean(axis=2, keepdims=True)
        powers = np.square(np.abs(np.fft.rfft(centred_frames * _WINDOW))).sum(axis=0)
        total_powers, peak_bins = powers.sum(axis=1) + POWER_FLOOR, powers.argmax(axis=1)
        is_near_peak = np.abs(np.arange(powers.shape[1]) - peak_bins[:, None]) <= PEAK_RADIUS_BINS
        purities, levels_db = (powers * is_near_peak).sum(axis=1) / total_powers, 10 * np.log10(total_powers)
        is_tone = (purities > MIN_TONE_PURITY) & (levels_db > MIN_TONE_DB)
        is_tone &= peak_bins * sample_rate / FRAME_SAMPLES > MIN_HIGH_TONE_HZ
        if is_tone.any():
            self._measurements.append(np.array([step_indices, levels_db, peak_bins, purities])[:, is_tone])

    def update_steps(self, steps_by_first_index: Mapping[int, Array]) -> None:
        """Replace the measurements of each step from `AudioClassifier.collect_steps` that has a high tone."""
        measurements = np.hstack([np.zeros((4, 0)), *self._measurements])
        for first_index, steps in steps_by_first_index.items():
            is_inside = (measurements[0] >= first_index) & (measurements[0] < first_index + len(steps))
            step_indices, levels_db, peak_bins, purities = measurements[:, is_inside]
            rows = step_indices.astype(int) - first_index
            steps["level_db"][rows], steps["purity"][rows] = levels_db, purities
            steps["peak_bin"][rows] = _FIRST_HIGH_BIN + peak_bins
