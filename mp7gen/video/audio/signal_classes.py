"""Classify short frames of each audio channel as programme sound, tone, linear timecode or SMPTE ST 337 data."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Array, Booleans, Floats, find_true_runs

FRAME_SECONDS = 2048 / 48000  # Longer than a video frame, so it has a timecode sync word or a data preamble.
PROBE_SPACING_FRAMES = 12  # Only the loudest frame in each half second is classified.
MAX_SILENCE_POWER = 1e-7  # -70 dBFS.
# Below -50 dBFS, a steady level is the hiss or hum of an unused tape track. Quiet speech varies by far more.
MAX_NOISE_POWER, MAX_NOISE_POWER_RATIO = 1e-5, 2.5
# The power within 3 bins of the peak. It allows for distortion and noise 20 dB down.
MIN_TONE_POWER_FRACTION, TONE_RADIUS_BINS = 0.99, 3
MAX_LFE_HERTZ = 250
MIN_STEADY_POWER_RATIO = 0.7  # Of a block's mean power to its peak.
# Timecode has 80 bits per frame. A 0 lasts from 0.42 ms at 30 frames per second to 0.52 ms at 24.
MIN_BIT_SECONDS, MAX_BIT_SECONDS = 0.36e-3, 0.60e-3
MIN_BIPHASE_FRACTION = 0.95
MIN_SYNC_HALF_BITS = 11  # The sync word has 24, and a frame's edge may divide them.
# The preamble words Pa and Pb in the 16-, 20- and 24-bit modes, aligned to the most significant of 32 bits.
_PREAMBLE_WORDS = np.array([0xF8720000, 0x4E1F0000, 0x6F872000, 0x54E1F000, 0x96F87200, 0xA54E1F00], np.uint32)
_PREAMBLE_SAMPLES = (_PREAMBLE_WORDS.view(np.int32) / 2**31).astype(np.float32)


class SignalClass(IntEnum):
    SILENCE = 0
    PROGRAMME = 1
    TONE = 2
    TIMECODE = 3
    DATA = 4


class SignalMeasurements(NamedTuple):
    """Measurements of one block. The first axis of each array is the channel."""

    frame_powers: Floats  # (channels, frames), without the DC offset
    class_counts: Array  # (channels, classes): the number of classified frames in each `SignalClass`
    class_powers: Array  # (channels, classes): their total power
    low_frequency_powers: Array  # (channels,): the part of the programme frames' power below `MAX_LFE_HERTZ`


def measure_signals(samples: Floats, sample_rate: int) -> SignalMeasurements | None:
    """Measure `samples` of shape (channels, n), or return None if they are shorter than a frame."""
    frame_length = max(round(FRAME_SECONDS * sample_rate / 64), 1) * 64
    channel_count, frame_count = len(samples), samples.shape[1] // frame_length
    if not frame_count:
        return None
    frames = samples[:, : frame_count * frame_length].reshape(channel_count, frame_count, frame_length)
    means = frames @ np.full(frame_length, 1 / frame_length, np.float32)
    powers = np.maximum(np.vecdot(frames, frames) / frame_length - means**2, 0)

    cell_count = -(-frame_count // PROBE_SPACING_FRAMES)
    cells = np.zeros((channel_count, cell_count * PROBE_SPACING_FRAMES), np.float32)
    cells[:, :frame_count] = powers
    loudest = cells.reshape(channel_count, cell_count, -1).argmax(axis=2)
    probe_indices = np.arange(channel_count)[:, None], loudest + np.arange(cell_count) * PROBE_SPACING_FRAMES
    probe_powers = powers[probe_indices]
    peak_powers = probe_powers.max(axis=1)
    is_noise = (peak_powers < MAX_NOISE_POWER) & (peak_powers < MAX_NOISE_POWER_RATIO * powers.mean(axis=1))
    is_audible = (probe_powers > MAX_SILENCE_POWER) & ~is_noise[:, None]

    classes, low_fractions = np.zeros(probe_powers.shape, int), np.zeros(probe_powers.shape)
    if is_audible.any():
        probes, offsets = frames[probe_indices][is_audible], means[probe_indices][is_audible]
        classes[is_audible], low_fractions[is_audible] = _classify_frames(probes, offsets, sample_rate)
    # A rumble is as narrow as a tone at this resolution, but its level varies.
    is_unsteady = powers.mean(axis=1) < MIN_STEADY_POWER_RATIO * peak_powers
    is_rumble = (classes == SignalClass.TONE) & (low_fractions > 0.5) & is_unsteady[:, None]
    classes[is_rumble] = SignalClass.PROGRAMME
    is_class = classes[:, :, None] == np.arange(len(SignalClass))
    class_powers = (is_class * probe_powers[:, :, None]).sum(axis=1)
    low_powers = (low_fractions * probe_powers * is_class[:, :, SignalClass.PROGRAMME]).sum(axis=1)
    return SignalMeasurements(powers, is_class.sum(axis=1), class_powers, low_powers)


@cache
def _get_hann_window(length: int) -> Floats:
    return np.hanning(length).astype(np.float32)


def _classify_frames(frames: Floats, offsets: Floats, sample_rate: int) -> tuple[Array, Array]:
    """Return each frame's `SignalClass`, and the fraction of its power below `MAX_LFE_HERTZ`."""
    centred = frames - offsets[:, None]
    spectra = np.abs(np.fft.rfft(centred * _get_hann_window(frames.shape[1]))) ** 2
    totals = spectra.sum(axis=1) + 1e-20
    peak_bins = spectra.argmax(axis=1).clip(TONE_RADIUS_BINS, spectra.shape[1] - TONE_RADIUS_BINS - 1)
    near_peak = peak_bins[:, None] + np.arange(-TONE_RADIUS_BINS, TONE_RADIUS_BINS + 1)
    peak_powers = np.take_along_axis(spectra, near_peak, axis=1).sum(axis=1)
    classes = np.where(peak_powers > MIN_TONE_POWER_FRACTION * totals, SignalClass.TONE, SignalClass.PROGRAMME)
    # The spectrum of timecode peaks between half its bit rate and its bit rate.
    peak_hertz = peak_bins * sample_rate / frames.shape[1]
    for index in np.flatnonzero((peak_hertz > 0.4 / MAX_BIT_SECONDS) & (peak_hertz < 1 / MIN_BIT_SECONDS)):
        if _is_biphase_code(centred[index], sample_rate):
            classes[index] = SignalClass.TIMECODE
    classes[_has_data_preamble(frames)] = SignalClass.DATA
    low_bin_count = round(MAX_LFE_HERTZ * frames.shape[1] / sample_rate) + 1
    return classes, spectra[:, :low_bin_count].sum(axis=1) / totals


def _is_biphase_code(frame: Floats, sample_rate: int) -> bool:
    """Return whether the zero crossings of `frame` are whole or half timecode bits apart, with a sync word."""
    is_positive = frame > 0
    intervals = np.diff(np.flatnonzero(is_positive[1:] != is_positive[:-1]))
    is_long = (intervals > MIN_BIT_SECONDS * sample_rate) & (intervals < MAX_BIT_SECONDS * sample_rate)
    if np.count_nonzero(is_long) < 10:
        return False
    bit_samples = float(intervals[is_long].mean())
    tolerance = 0.1 * bit_samples + 0.75
    is_whole, is_half = abs(intervals - bit_samples) < tolerance, abs(intervals - bit_samples / 2) < tolerance
    if np.count_nonzero(is_whole | is_half) < MIN_BIPHASE_FRACTION * len(intervals):
        return False
    return any(end - start >= MIN_SYNC_HALF_BITS for start, end in find_true_runs(is_half))


def _has_data_preamble(frames: Floats) -> Booleans:
    """Return whether each frame has a preamble word after the two zeros that precede a burst.

    A channel has only one of the two words if the data is spread over a pair.
    """
    is_zero = frames == 0
    has_preamble = np.zeros(len(frames), bool)
    indices = np.flatnonzero(is_zero[:, :-2] & is_zero[:, 1:-1] & ~is_zero[:, 2:])
    rows, columns = np.divmod(indices, frames.shape[1] - 2)
    has_preamble[rows[(frames[rows, columns + 2, None] == _PREAMBLE_SAMPLES).any(axis=1)]] = True
    return has_preamble
