"""The K-weighting filter of ITU-R BS.1770, at any sample rate.

NumPy has no recursive filter, and FFmpeg's take longer than decoding the audio. So the filter is applied exactly to
rows of samples with matrix products, and only its four state variables are carried from row to row.
"""

from functools import cache
from math import pi, tan
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Array, Floats

ROW_SAMPLES = 64
_STATE_SIZE = 4
# The analogue prototypes that give the standard's coefficients at 48 kHz.
_SHELF_HZ, _SHELF_Q, _SHELF_GAIN_DB, _SHELF_BAND_EXPONENT = 1681.97445, 0.70717524, 3.99984385, 0.49966677
_HIGH_PASS_HZ, _HIGH_PASS_Q = 38.1354709, 0.50032704
_NEGLIGIBLE = 1e-12  # Smaller values are set to 0, because arithmetic on subnormal numbers is slow.


class _RowMatrices(NamedTuple):
    input_to_output: Floats
    input_to_state: Floats
    state_to_output: Floats
    state_to_state: Array


def design_biquads(sample_rate: int) -> list[tuple[Array, Array]]:
    """Return the numerator and denominator of the shelving filter and of the high-pass filter."""

    def transform_bilinearly(corner_hz: float, q: float, high_gain: float, band_gain: float, low_gain: float) -> Array:
        k = tan(pi * min(corner_hz / sample_rate, 0.49))
        high, band, low = high_gain, band_gain * k / q, low_gain * k * k
        return np.array([high + band + low, 2 * (low - high), high - band + low]) / (1 + k / q + k * k)

    gain = 10 ** (_SHELF_GAIN_DB / 20)
    return [
        (
            transform_bilinearly(_SHELF_HZ, _SHELF_Q, gain, gain**_SHELF_BAND_EXPONENT, 1),
            transform_bilinearly(_SHELF_HZ, _SHELF_Q, 1, 1, 1),
        ),
        (np.array([1.0, -2.0, 1.0]), transform_bilinearly(_HIGH_PASS_HZ, _HIGH_PASS_Q, 1, 1, 1)),
    ]


@cache
def _build_row_matrices(sample_rate: int) -> _RowMatrices:
    """Run the filter for one row, on an impulse in each input sample and in each state variable."""
    impulses = np.eye(ROW_SAMPLES + _STATE_SIZE)
    signals, states = impulses[:ROW_SAMPLES], impulses[ROW_SAMPLES:]
    for (numerator, denominator), state in zip(design_biquads(sample_rate), (states[:2], states[2:]), strict=True):
        for values in signals:  # Transposed direct form II, in place.
            output = numerator[0] * values + state[0]
            state[0] = numerator[1] * values - denominator[1] * output + state[1]
            state[1] = numerator[2] * values - denominator[2] * output
            values[:] = output
    impulses[np.abs(impulses) < _NEGLIGIBLE] = 0
    return _RowMatrices(
        np.ascontiguousarray(signals[:, :ROW_SAMPLES].T, np.float32),
        np.ascontiguousarray(states[:, :ROW_SAMPLES], np.float32),
        np.ascontiguousarray(signals[:, ROW_SAMPLES:].T, np.float32),
        np.ascontiguousarray(states[:, ROW_SAMPLES:]),
    )


class KWeightingFilter:
    """Filters consecutive parts of one channel."""

    def __init__(self, sample_rate: int) -> None:
        self._matrices = _build_row_matrices(sample_rate)
        self._state = np.zeros((_STATE_SIZE, 1))

    def filter_rows(self, rows: Floats) -> Floats:
        """Return the filtered `rows`, which have the shape (rows, ROW_SAMPLES)."""
        matrices = self._matrices
        states = np.hstack([self._state, matrices.input_to_state @ rows.T])  # One column for each row, and one more.
        # A parallel prefix scan: after each iteration, a state includes the input of twice as many rows.
        transition, distance = matrices.state_to_state, 1
        while distance <= len(rows) and np.abs(transition).max() > _NEGLIGIBLE:
            states[:, distance:] += transition @ states[:, :-distance]
            transition, distance = transition @ transition, 2 * distance
        states[np.abs(states) < _NEGLIGIBLE] = 0
        self._state = states[:, -1:]
        filtered_rows: Floats = rows @ matrices.input_to_output
        filtered_rows += states[:, :-1].astype(np.float32).T @ matrices.state_to_output
        return filtered_rows
