"""Compute the audio fingerprint: the most salient local maxima of the spectrogram.

Peaks survive noise, filtering and a second voice, because each depends only on the energy near it. The constants are
part of the stored format. They were chosen on speech and music under eight alterations.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.arrays import Array, Booleans, Floats, Integers
from mp7gen.fingerprint.audio.peak_format import (
    BAND_COUNT,
    BLOCK_FRAMES,
    FRAME_SECONDS,
    MAX_BLOCK_PEAKS,
    MAX_HERTZ,
    MAX_SALIENT_TIER,
    MIN_HERTZ,
    AudioFingerprint,
    Peaks,
    convert_hertz_to_bands,
)

SAMPLE_RATE = 8000
_WINDOW_SAMPLES, _HOP_SAMPLES = 512, round(FRAME_SECONDS * SAMPLE_RATE)
_BIN_HERTZ = SAMPLE_RATE / _WINDOW_SAMPLES
_FIRST_BIN, _END_BIN = int(MIN_HERTZ / _BIN_HERTZ) + 1, int(MAX_HERTZ / _BIN_HERTZ)
# Scaled so that a sine's bin has the sine's mean square, times `_WINDOW_SAMPLES` squared.
_WINDOW = (np.hanning(_WINDOW_SAMPLES) * 8**0.5).astype(np.float32)

# Chunks lie on a fixed grid, so the result does not depend on the sizes of the input blocks. The margin exceeds the
# combined radius of all the filters.
_CHUNK_FRAMES, _MARGIN_FRAMES = 48 * BLOCK_FRAMES, 64
_PEAK_NEIGHBOURHOOD = np.ones((7, 7), np.uint8)
_BACKGROUND_SIZE = (31, 63)  # (bins, frames)
_WHITENING = 0.5  # The fraction of the background level that is subtracted. 0 suits added noise, and 1 suits filtering.
_MIN_PEAK_POWER = 10 ** (-72 / 10)  # White noise at -56 dBFS, such as tape hiss, stays below this.
_RANK_RADIUS_FRAMES = 16
_TIER_END_RANKS = np.array([3, 6, 9, 13, 18, 24, 32, 40])  # A peak's rank is the count of more salient peaks near it.

_POOL_FRAMES = 4  # Tone is detected in sums of this many frames.
_STEADY_POOLS, _WINDOW_POOLS = 9, 15
_MIN_STEADY_FRACTION, _MIN_BEEP_FRACTION = 0.85, 0.95
_SWEEP_BINS, _MIN_SWEEP_FRACTION = 11, 0.995
_BEEP_BINS, _MIN_BEEP_HERTZ = 5, 300  # Below this frequency, a bass note can have nearly all of the power.


class AudioFingerprinter:
    """Build an `AudioFingerprint` from blocks of mono samples at `SAMPLE_RATE`. Only the result grows with time."""

    def __init__(self) -> None:
        self._sample_count = 0  # Including gaps.
        margin_samples = _MARGIN_FRAMES * _HOP_SAMPLES + _WINDOW_SAMPLES // 2
        self._buffer = np.zeros(_CHUNK_FRAMES * _HOP_SAMPLES + 2 * margin_samples - _HOP_SAMPLES, np.float32)
        self._buffered_count = margin_samples
        self._chunks: list[AudioFingerprint] = []

    def add_block(self, start_sample: int, samples: Floats) -> None:
        """Append a block, which must not start before the previous one ends. A gap becomes silence."""
        self._append_samples(np.broadcast_to(np.float32(0), start_sample - self._sample_count))
        self._append_samples(samples)

    def build_fingerprint(self) -> AudioFingerprint:
        """Return the fingerprint. Call this once, after the last block."""
        block_count = -(-self._sample_count // (_HOP_SAMPLES * BLOCK_FRAMES))
        while len(self._chunks) * _CHUNK_FRAMES < max(block_count, 1) * BLOCK_FRAMES:
            self._buffer[self._buffered_count :] = 0
            self._process_chunk()
        peak_counts = np.concatenate([np.diff(chunk.block_offsets) for chunk in self._chunks])[:block_count]
        block_offsets = np.cumulative_sum(peak_counts, include_initial=True)
        packed_peaks = np.concatenate([chunk.packed_peaks for chunk in self._chunks])
        block_levels = np.concatenate([chunk.block_levels for chunk in self._chunks])[:block_count]
        return AudioFingerprint(block_offsets, packed_peaks[: block_offsets[-1]], block_levels)

    def _append_samples(self, samples: Array) -> None:
        self._sample_count += len(samples)
        while len(samples):
            count = min(len(samples), len(self._buffer) - self._buffered_count)
            self._buffer[self._buffered_count : self._buffered_count + count] = samples[:count]
            self._buffered_count += count
            samples = samples[count:]
            if self._buffered_count == len(self._buffer):
                self._process_chunk()

    def _process_chunk(self) -> None:
        peaks, powers = _pick_chunk_peaks(self._buffer)
        chunk = AudioFingerprint.from_peaks(peaks, _CHUNK_FRAMES)
        self._chunks.append(replace(chunk, block_levels=_measure_block_levels(peaks, powers)))
        overlap = self._buffer[_CHUNK_FRAMES * _HOP_SAMPLES :]
        self._buffer[: len(overlap)] = overlap
        self._buffered_count = len(overlap)


def compute_audio_fingerprint(samples: Floats) -> AudioFingerprint:
    """Return the fingerprint of mono `samples` at `SAMPLE_RATE`."""
    fingerprinter = AudioFingerprinter()
    fingerprinter.add_block(0, samples)
    return fingerprinter.build_fingerprint()


def _pick_chunk_peaks(samples: Floats) -> tuple[Peaks, Array]:
    """Return the peaks of the chunk in `samples`, which include a margin on each side, and each peak's power."""
    if not samples.any():
        return Peaks(*np.zeros((3, 0), np.int64)), np.zeros(0)
    spectra = np.fft.rfft(sliding_window_view(samples, _WINDOW_SAMPLES)[::_HOP_SAMPLES] * _WINDOW, norm="forward")
    # Smoothing over time keeps noise from moving a peak along a sustained note.
    powers: Array = cv2.GaussianBlur(np.abs(spectra) ** 2, (1, 5), sigmaX=1, sigmaY=1)
    levels: Array = cv2.log(powers + np.float32(_MIN_PEAK_POWER / 1000))
    is_peak = (powers >= cv2.dilate(powers, _PEAK_NEIGHBOURHOOD)) & (powers > _MIN_PEAK_POWER)
    is_peak[:, :_FIRST_BIN] = is_peak[:, _END_BIN:] = is_peak[_detect_tone(powers)] = False
    frames, bins = np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])

    below, centre, above = levels[frames, bins - 1], levels[frames, bins], levels[frames, bins + 1]
    vertex_offsets = (below - above) / (2 * np.minimum(below - 2 * centre + above, -1e-3))
    bands = np.rint(convert_hertz_to_bands((bins + vertex_offsets) * _BIN_HERTZ)).astype(np.int64)
    background: Array = cv2.blur(levels, _BACKGROUND_SIZE)
    ranks = _rank_peaks(frames, centre - _WHITENING * background[frames, bins])

    frames -= _MARGIN_FRAMES
    kept = np.flatnonzero((ranks < _TIER_END_RANKS[-1]) & (frames >= 0) & (frames < _CHUNK_FRAMES))
    kept = kept[np.lexsort((ranks[kept], frames[kept] // BLOCK_FRAMES))]
    blocks = frames[kept] // BLOCK_FRAMES
    kept = np.sort(kept[np.arange(len(kept)) - blocks.searchsorted(blocks) < MAX_BLOCK_PEAKS])
    peaks = Peaks(frames, bands.clip(0, BAND_COUNT - 1), _TIER_END_RANKS.searchsorted(ranks, side="right"))[kept]
    return peaks, powers[peaks.frames + _MARGIN_FRAMES, bins[kept]]


def _measure_block_levels(peaks: Peaks, powers: Array) -> Array:
    """Return the median of the salient `powers` in each block of a chunk, in dB above `_MIN_PEAK_POWER`."""
    is_salient = peaks.tiers <= MAX_SALIENT_TIER
    blocks, decibels = peaks.frames[is_salient] // BLOCK_FRAMES, 10 * np.log10(powers[is_salient] / _MIN_PEAK_POWER)
    occupied_blocks, first_indices, counts = np.unique(blocks, return_index=True, return_counts=True)
    medians = decibels[np.lexsort((decibels, blocks))][first_indices + (counts - 1) // 2]
    levels = np.zeros(_CHUNK_FRAMES // BLOCK_FRAMES, np.uint8)
    levels[occupied_blocks] = np.rint(medians).clip(0, 255)
    return levels


def _rank_peaks(frames: Integers, saliences: Array) -> Integers:
    """Return how many more salient peaks each peak has within `_RANK_RADIUS_FRAMES`."""
    ranks = np.zeros(len(frames), np.int16)
    frames = frames.astype(np.int16)
    for distance in range(1, len(frames)):
        is_near = frames[distance:] - frames[:-distance] <= _RANK_RADIUS_FRAMES
        if not is_near.any():
            break
        is_outranked = is_near & (saliences[distance:] > saliences[:-distance])
        ranks[:-distance] += is_outranked
        ranks[distance:] += is_near ^ is_outranked
    return ranks


def _detect_tone(powers: Array) -> Booleans:
    """Return which frames hold only a test signal or hum. These are identical in unrelated files."""
    pooled = powers[:, _FIRST_BIN:_END_BIN].reshape(-1, _POOL_FRAMES, _END_BIN - _FIRST_BIN).sum(axis=1)
    is_tone = _detect_steady_spectrum(pooled) | _detect_beeps(pooled) | _detect_sweep(pooled)
    # The tone extends to the ends of each window that it fills, and clicks where it starts and stops.
    return np.repeat(np.convolve(is_tone, np.ones(_WINDOW_POOLS), "same") > 0, _POOL_FRAMES)


def _detect_steady_spectrum(pooled: Array) -> Array:
    """Return where most of the power stays constant, as in line-up tone of any waveform."""
    steady: Array = cv2.erode(pooled, np.ones((_STEADY_POOLS, 1), np.uint8))
    totals: Array = cv2.blur(pooled.sum(axis=1, keepdims=True), (1, _STEADY_POOLS))
    return np.asarray(steady.sum(axis=1) > _MIN_STEADY_FRACTION * totals[:, 0])


def _detect_beeps(pooled: Array) -> Array:
    """Return where nearly all of the power has one frequency, as in pips and interrupted tone."""
    narrow: Array = cv2.blur(pooled, (_BEEP_BINS, _WINDOW_POOLS))
    beep_powers = narrow[:, int(_MIN_BEEP_HERTZ / _BIN_HERTZ) - _FIRST_BIN :].max(axis=1) * _BEEP_BINS
    return np.asarray(beep_powers > _MIN_BEEP_FRACTION * narrow.sum(axis=1))


def _detect_sweep(pooled: Array) -> Array:
    """Return where there is only one sine, whose frequency changes smoothly."""
    narrow: Array = cv2.blur(pooled, (_SWEEP_BINS, 1), borderType=cv2.BORDER_CONSTANT)
    is_sine = narrow.max(axis=1) * _SWEEP_BINS > _MIN_SWEEP_FRACTION * pooled.sum(axis=1)
    bins = pooled.argmax(axis=1)
    is_smooth = np.abs(np.convolve(bins, [1, -2, 1], "same")) <= 2
    is_moving = np.abs(np.convolve(bins, [1, *[0] * (_STEADY_POOLS - 2), -1], "same")) >= 2  # Unlike a bass note.
    return np.asarray(is_moving & (np.convolve(is_sine & is_smooth, np.ones(_STEADY_POOLS), "same") == _STEADY_POOLS))
