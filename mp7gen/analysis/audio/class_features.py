"""Compute the features from which the network tells speech and music, one row per step of 128 ms.

Speech has a syllabic envelope and a pitch that glides. Music has partials that last, and that lie on a semitone grid,
even under a louder voice. The features measure those properties, and hardly depend on gain or equalisation.
"""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.analysis.audio_levels import SAMPLE_RATE
from mp7gen.common.arrays import Array, Floats

STEP_SAMPLES = 1024
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE
# The features of a step depend on at most this many steps on either side.
FEATURE_RADIUS_STEPS = 9
# Short windows follow syllables and pitch. Long ones resolve the partials of a chord.
SHORT_WINDOW_SAMPLES, SHORT_FRAMES_PER_STEP = 384, 4
LONG_WINDOW_SAMPLES, LONG_FRAMES_PER_STEP = 1024, 1
POWER_FLOOR = 1e-11  # Per FFT bin. About the level of 16-bit quantization noise.

_ENVELOPE_BAND_EDGES_HZ = (60, 170, 290, 420, 560, 720, 900, 1100, 1350, 1650, 2000, 2400, 2850, 3350, 3900)
_STRUCTURE_BAND_EDGES_HZ = (60, 300, 600, 1000, 1600, 2500, 3800)
_SEMITONE_BAND_EDGES_HZ = (200, 600, 1200, 2400)
_PITCHES_HZ = np.geomspace(70, 560, 96)
_PITCH_GROUP_COUNT = 6
_LOCAL_MEAN_STEPS = 2 * FEATURE_RADIUS_STEPS - 1
_MAX_LOG_POWER_RANGE = 9.0  # 39 dB. Deeper minima tell only how clean the recording is.


def compute_power_spectra(samples: Floats, window_samples: int, frames_per_step: int) -> Floats:
    """Return the power in each FFT bin, shape (frames, bins). A frame's bins add up to its mean square.

    The length of `samples` must be a multiple of STEP_SAMPLES. The frames are centred on equal parts of each step.
    """
    hop_samples = STEP_SAMPLES // frames_per_step
    padded_samples = np.pad(samples, (window_samples - hop_samples) // 2)
    window = np.hanning(window_samples + 1)[:-1]
    window = window / np.sqrt(np.sum(window**2) * window_samples / 2)
    frames = sliding_window_view(padded_samples, window_samples)[::hop_samples] * window.astype(np.float32)
    powers: Floats = np.square(np.abs(np.fft.rfft(frames)[:, :-1]))
    return powers


def compute_features(samples: Floats, long_powers: Floats) -> Floats:
    """Return the features of each step of `samples`. `long_powers` is their spectra with the long window."""
    short_powers = compute_power_spectra(samples, SHORT_WINDOW_SAMPLES, SHORT_FRAMES_PER_STEP)
    short_peaks, long_peaks = _extract_peaks(short_powers, 13), _extract_peaks(long_powers, 15)
    columns = [
        *_compute_envelope_features(short_powers),
        *_compute_pitch_features(short_peaks),
        *_compute_persistence_features(short_peaks, lags=(1, 2), frames_per_step=SHORT_FRAMES_PER_STEP),
        *_compute_persistence_features(long_peaks, lags=(1, 2, 4, 8), frames_per_step=LONG_FRAMES_PER_STEP),
        *_compute_note_features(long_peaks),
    ]
    return np.concatenate(columns, axis=1)


def _compute_bin_frequencies(bin_count: int) -> Array:
    return np.arange(bin_count) * (SAMPLE_RATE / 2 / bin_count)


@cache
def _build_band_matrix(bin_count: int, edges_hz: tuple[int, ...]) -> Floats:
    """Return the matrix that averages the bins of each band, shape (bins, bands)."""
    band_indices = np.searchsorted(edges_hz, _compute_bin_frequencies(bin_count), "right") - 1
    membership = band_indices[:, None] == np.arange(len(edges_hz) - 1)
    return np.asarray(membership / membership.sum(axis=0), np.float32)


@cache
def _build_pitch_matrix(bin_count: int) -> Floats:
    """Return a harmonic comb for each of `_PITCHES_HZ`, shape (bins, pitches)."""
    frequencies_hz = _compute_bin_frequencies(bin_count)[:, None]
    weights = np.exp(-frequencies_hz / 1200) * (frequencies_hz > _PITCHES_HZ / 2)
    return np.asarray(np.cos(2 * np.pi * frequencies_hz / _PITCHES_HZ) * weights / weights.sum(axis=0), np.float32)


@cache
def _build_semitone_matrix(bin_count: int) -> Floats:
    """Return the cosine and sine of each bin's phase within its semitone, by band: shape (bins, 2 * bands)."""
    phases = 2 * np.pi * 12 * np.log2(np.maximum(_compute_bin_frequencies(bin_count), 1))[:, None]
    bands = _build_band_matrix(bin_count, _SEMITONE_BAND_EDGES_HZ)
    return np.asarray(np.hstack([bands * np.cos(phases), bands * np.sin(phases)]), np.float32)


def _compute_moving_average(values: Floats, row_count: int, column_count: int = 1) -> Floats:
    return np.asarray(cv2.blur(values, (column_count, row_count)), np.float32)


def _average_by_step(values: Floats, frames_per_step: int) -> Floats:
    means: Floats = values.reshape(-1, frames_per_step, values.shape[1]).mean(axis=1)
    return means


def _extract_peaks(powers: Floats, width_bins: int) -> Floats:
    """Return the fine structure of the log spectra: what remains without the envelope over `width_bins`."""
    log_powers = np.log(powers + np.float32(POWER_FLOOR))
    # The zeros between peaks vary widely in depth, and say nothing.
    peaks = np.maximum(log_powers - _compute_moving_average(log_powers, 1, width_bins), np.float32(-0.5))
    return peaks - _compute_moving_average(peaks, 1, width_bins)


def _compute_envelope_features(powers: Floats) -> list[Floats]:
    """Return each frame's band levels relative to their local means, and the shape of the local mean spectrum."""
    band_powers = powers @ _build_band_matrix(powers.shape[1], _ENVELOPE_BAND_EDGES_HZ) + np.float32(POWER_FLOOR)
    step_powers = _average_by_step(band_powers, SHORT_FRAMES_PER_STEP)
    local_levels = np.log(np.maximum(_compute_moving_average(step_powers, _LOCAL_MEAN_STEPS), np.float32(POWER_FLOOR)))
    frame_levels = np.log(band_powers).reshape(len(step_powers), SHORT_FRAMES_PER_STEP, -1)
    relative_levels = (frame_levels - local_levels[:, None]).reshape(len(step_powers), -1)
    spectral_shapes = local_levels - local_levels.max(axis=1, keepdims=True)
    return [np.maximum(levels, np.float32(-_MAX_LOG_POWER_RANGE)) for levels in (relative_levels, spectral_shapes)]


def _compute_pitch_features(peaks: Floats) -> list[Floats]:
    """Return the strength of the pitch in each frame and in each range of pitches, and how fast it changes."""
    saliences = peaks @ _build_pitch_matrix(peaks.shape[1])
    group_saliences = saliences.reshape(len(peaks), _PITCH_GROUP_COUNT, -1).max(axis=2)
    strengths, pitch_indices = group_saliences.max(axis=1), saliences.argmax(axis=1)
    pitch_changes = np.abs(np.diff(pitch_indices, prepend=pitch_indices[0]))
    strength_columns = [strengths * (pitch_changes == 0), strengths * ((pitch_changes > 0) & (pitch_changes < 7))]
    return [
        strengths.reshape(-1, SHORT_FRAMES_PER_STEP),
        _average_by_step(group_saliences, SHORT_FRAMES_PER_STEP),
        *(column.reshape(-1, SHORT_FRAMES_PER_STEP) for column in strength_columns),
    ]


def _compute_persistence_features(peaks: Floats, lags: tuple[int, ...], frames_per_step: int) -> list[Floats]:
    """Return the energy of `peaks` in each band, and their correlation with those of `lags` frames earlier."""
    bands = _build_band_matrix(peaks.shape[1], _STRUCTURE_BAND_EDGES_HZ)
    energies = np.square(peaks) @ bands + np.float32(0.05)
    features = [np.log(energies)]
    for lag in lags:
        correlations = np.zeros_like(energies)
        correlations[lag:] = (peaks[lag:] * peaks[:-lag]) @ bands / np.sqrt(energies[lag:] * energies[:-lag])
        features.append(correlations)
    return [_average_by_step(values, frames_per_step) for values in features]


def _compute_note_features(peaks: Floats) -> list[Floats]:
    """Return the strength of peaks that last for three steps, and how well they fit a semitone grid of any tuning.

    Peaks that never change, such as hum, are removed first.
    """
    lasting_peaks = np.asarray(cv2.erode(np.maximum(peaks, np.float32(0)), np.ones((3, 1), np.uint8)), np.float32)
    constant_peaks = np.asarray(cv2.erode(lasting_peaks, np.ones((11, 1), np.uint8)), np.float32)
    note_peaks = lasting_peaks - constant_peaks
    bands = _build_band_matrix(peaks.shape[1], _STRUCTURE_BAND_EDGES_HZ)
    features = [np.sqrt(np.square(values) @ bands) for values in (note_peaks, constant_peaks)]
    for values, step_count in ((peaks, _LOCAL_MEAN_STEPS), (lasting_peaks, 7)):
        projections = _compute_moving_average(values @ _build_semitone_matrix(peaks.shape[1]), step_count)
        cosines, sines = np.hsplit(projections, 2)
        features.append(np.sqrt(np.hypot(cosines, sines)))
    return features
