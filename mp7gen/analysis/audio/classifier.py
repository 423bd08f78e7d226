"""Measure each 128 ms step of a `BlockFeed`'s audio, in windows of about a minute, for `class_ranges` to label."""

import numpy as np

from mp7gen.analysis.audio import class_features, class_network
from mp7gen.analysis.audio.block_feed import BLOCK_SAMPLES
from mp7gen.analysis.audio.class_features import STEP_SAMPLES
from mp7gen.common.arrays import Array, Floats

# Audio on either side of a window, so that its results are those of analysing the whole recording at once.
CONTEXT_SAMPLES = (class_features.FEATURE_RADIUS_STEPS + class_network.RECEPTIVE_RADIUS) * STEP_SAMPLES
WINDOW_SAMPLES = 4 * BLOCK_SAMPLES
PEAK_RADIUS_BINS = 3  # The Hann window's main lobe, and one bin for wow.

STEP_DTYPE = np.dtype(
    [
        ("speech", np.float32),  # A probability.
        ("music", np.float32),  # A probability.
        ("level_db", np.float32),  # The mean square, relative to full scale, without the rumble below 40 Hz.
        ("peak_bin", np.int16),  # The strongest FFT bin of the long window.
        ("purity", np.float32),  # The fraction of the power around that bin.
    ]
)
_FIRST_AUDIBLE_BIN = 5


def measure_steps(samples: Floats) -> Array:
    """Return a STEP_DTYPE array with one element for each whole step of `samples`."""
    steps = np.zeros(len(samples) // STEP_SAMPLES, STEP_DTYPE)
    if not len(steps):
        return steps
    samples = samples[: len(steps) * STEP_SAMPLES]
    powers = class_features.compute_power_spectra(
        samples, class_features.LONG_WINDOW_SAMPLES, class_features.LONG_FRAMES_PER_STEP
    )
    steps["speech"], steps["music"] = class_network.compute_probabilities(
        class_features.compute_features(samples, powers)
    ).T
    powers[:, :_FIRST_AUDIBLE_BIN] = 0
    total_powers, peak_bins = powers.sum(axis=1) + class_features.POWER_FLOOR, powers.argmax(axis=1)
    centre_bins = peak_bins.clip(PEAK_RADIUS_BINS, powers.shape[1] - PEAK_RADIUS_BINS - 1)
    neighbour_bins = centre_bins[:, None] + np.arange(-PEAK_RADIUS_BINS, PEAK_RADIUS_BINS + 1)
    steps["level_db"], steps["peak_bin"] = 10 * np.log10(total_powers), peak_bins
    steps["purity"] = np.take_along_axis(powers, neighbour_bins, axis=1).sum(axis=1) / total_powers
    return steps


class AudioClassifier:
    """Holds about a minute of audio, and 140 bytes of measurements for each second before that."""

    def __init__(self) -> None:
        self._steps_by_first_index: dict[int, list[Array]] = {}  # One entry for each run of contiguous blocks.
        self._current_run: list[Array] = []
        self._blocks: list[Floats] = []
        self._end_sample: int | None = None
        self._measured_sample_count = 0  # At the start of `_blocks`, kept as context.

    def add_block(self, start_sample: int, samples: Floats) -> None:
        if start_sample != self._end_sample:
            self._measure_window(is_last=True)
            self._current_run = self._steps_by_first_index[start_sample // STEP_SAMPLES] = []
        self._blocks.append(samples)
        self._end_sample = start_sample + len(samples)
        if sum(map(len, self._blocks)) >= WINDOW_SAMPLES and len(samples) == BLOCK_SAMPLES:
            self._measure_window(is_last=False)

    def _measure_window(self, *, is_last: bool) -> None:
        if not self._blocks:
            return
        samples = np.concatenate(self._blocks)
        end_sample = len(samples) if is_last else len(samples) - CONTEXT_SAMPLES
        steps = measure_steps(samples)
        self._current_run.append(steps[self._measured_sample_count // STEP_SAMPLES : end_sample // STEP_SAMPLES])
        self._blocks = [] if is_last else [samples[-2 * CONTEXT_SAMPLES :]]
        self._measured_sample_count = 0 if is_last else CONTEXT_SAMPLES

    def collect_steps(self) -> dict[int, Array]:
        """Return the steps of each contiguous run of audio, by its first step's index. Call it after all blocks."""
        self._measure_window(is_last=True)
        return {index: np.concatenate(windows) for index, windows in self._steps_by_first_index.items()}
