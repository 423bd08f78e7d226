"""Measure audio levels in frequency bands, and from them the loudness and spectral change at shot boundaries."""

import numpy as np

from mp7gen.common.arrays import Array, Floats

SAMPLE_RATE = 8000  # In Hz. Enough to distinguish speech, music and ambience.
RESAMPLER_TAPS = 8  # A short filter affects only the highest band.
WINDOW_SAMPLES = 512  # The FFT length.
WINDOW_SECONDS = WINDOW_SAMPLES / SAMPLE_RATE
POWER_FLOOR = 1e-7  # About 70 dB below full scale. Anything quieter counts as silence.
LEVEL_RADIUS_SECONDS = 1.0  # On either side of a cut. Longer than a breath between sentences.
CONTEXT_RADIUS_SECONDS = 6.0  # Separated the scene boundaries of three films better than 3 and 12.
LEVEL_NOISE_DB = 2.0  # The variation in level of steady audio.

# The first FFT bin of each band. The bands start at 50 Hz, and are about half an octave wide.
_BAND_STARTS = np.unique(np.geomspace(3, WINDOW_SAMPLES // 2, 15).astype(int))[:-1]
_HANN_WINDOW = np.hanning(WINDOW_SAMPLES).astype(np.float32)


class AudioLevels:
    """Accumulate band levels from blocks of mono audio at SAMPLE_RATE, using about 0.5 kB per second."""

    def __init__(self) -> None:
        self._seconds: list[Array] = []
        self._levels: list[Array] = []
        self._pending_samples, self._pending_start_seconds = np.zeros(0, np.float32), 0.0

    def add_samples(self, start_seconds: float, samples: Floats) -> None:
        if abs(self._pending_start_seconds + len(self._pending_samples) / SAMPLE_RATE - start_seconds) < WINDOW_SECONDS:
            start_seconds, samples = self._pending_start_seconds, np.concatenate([self._pending_samples, samples])
        window_count = len(samples) // WINDOW_SAMPLES
        self._pending_samples = samples[window_count * WINDOW_SAMPLES :]
        self._pending_start_seconds = start_seconds + window_count * WINDOW_SECONDS
        if window_count:
            windows = samples[: window_count * WINDOW_SAMPLES].reshape(window_count, WINDOW_SAMPLES)
            spectra = np.fft.rfft(windows * _HANN_WINDOW)
            powers = np.add.reduceat(abs(spectra) ** 2, _BAND_STARTS, axis=1) / WINDOW_SAMPLES
            self._seconds.append(start_seconds + (np.arange(window_count) + 0.5) * WINDOW_SECONDS)
            self._levels.append((10 * np.log10(powers + POWER_FLOOR)).astype(np.float16))

    def measure_levels_and_changes(self, query_seconds: Array) -> tuple[Array, Array]:
        """Return the level and the spectral change at each time in `query_seconds`.

        The level is that of the loudest band, in dB. The spectral change compares the audio before and after the time,
        in standard deviations of each band's level. Both are NaN unless there is audio on both sides.
        """
        levels_db, changes = np.full((2, len(query_seconds)), np.nan)
        if not self._seconds:
            return levels_db, changes
        seconds, levels = np.concatenate(self._seconds), np.concatenate(self._levels)
        offsets_seconds = [
            -CONTEXT_RADIUS_SECONDS,
            -LEVEL_RADIUS_SECONDS,
            0,
            LEVEL_RADIUS_SECONDS,
            CONTEXT_RADIUS_SECONDS,
        ]
        window_indices_by_query = np.searchsorted(seconds, query_seconds[:, None] + offsets_seconds)
        for query_index, window_indices in enumerate(window_indices_by_query):
            _, level_first, middle, level_end, end = window_indices - window_indices[0]
            if 0 < level_first < middle < level_end < end:
                context_levels = levels[window_indices[0] : window_indices[-1]].astype(np.float32)
                before, after = context_levels[:middle], context_levels[middle:]
                variance = before.var(axis=0) + after.var(axis=0) + LEVEL_NOISE_DB**2
                changes[query_index] = np.sqrt(np.mean((after.mean(axis=0) - before.mean(axis=0)) ** 2 / variance))
                levels_db[query_index] = context_levels[level_first:level_end].max(axis=1).mean()
        return levels_db, changes
