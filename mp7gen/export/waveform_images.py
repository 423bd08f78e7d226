"""Draw a span of an audio recording's waveform, which stands for a frame in pages, keyframes and thumbnails."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from math import ceil

import cv2
import numpy as np

from mp7gen.common.arrays import Array
from mp7gen.common.frames import Bytes
from mp7gen.model import Description, Span, Waveform

WAVEFORM_ASPECT_RATIO = 16 / 9
_BACKGROUND_RGB, _PEAK_RGB, _MEAN_RGB = (22, 27, 34), (52, 110, 170), (125, 190, 255)
_MIN_SCALE_CODE = 32  # -24 dBFS. A quiet recording is enlarged, but not so far that its noise looks like programme.
_HEIGHT_FRACTION = 0.9
_WINDOW_SECONDS = Fraction(6)


def compute_relative_amplitudes(waveform: Waveform) -> Array:
    """Return the magnitudes of the maxima and of the minima, shape (2, n), scaled so that 1 is the full height."""
    codes = abs(np.frombuffer(waveform.maxima + waveform.minima, np.int8).astype(np.float32))
    scale_code = max(float(codes.max()), _MIN_SCALE_CODE)
    return np.square(codes / scale_code).reshape(2, -1)


def get_window_span(seconds: float) -> Span:
    """Return the span whose waveform stands for the frame at `seconds`."""
    start = max(Fraction(round(seconds * 1000), 1000) - _WINDOW_SECONDS / 2, Fraction(0))
    return Span(start, start + _WINDOW_SECONDS)


def render_waveform(waveform: Waveform, span: Span, width: int) -> Bytes:
    """Return an RGB image of `span`, `width` pixels wide. All spans of one `waveform` have the same vertical scale."""
    height = max(round(width / WAVEFORM_ASPECT_RATIO), 1)
    magnitudes = compute_relative_amplitudes(waveform)
    first_index = int(span.start / waveform.hop_seconds)
    end_index = max(ceil(span.end_exclusive / waveform.hop_seconds), first_index + 1)
    # A span may extend past the end, as the lost part of a truncated file does.
    values = magnitudes[:, first_index:end_index] if first_index < magnitudes.shape[1] else magnitudes[:, :1] * 0
    column_starts = np.arange(width) * values.shape[1] // width
    peaks = np.maximum.reduceat(values, column_starts, axis=1)
    means = cv2.resize(values, (width, 2), interpolation=cv2.INTER_AREA)

    image = np.full((height, width, 3), _BACKGROUND_RGB, np.float32)
    row_offsets = np.arange(height, dtype=np.float32)[:, None] - (height - 1) / 2
    for (upper, lower), rgb in ((peaks, _PEAK_RGB), (np.minimum(means, peaks), _MEAN_RGB)):
        amplitudes = np.where(row_offsets < 0, np.asarray(upper), np.asarray(lower))
        extents = amplitudes * (_HEIGHT_FRACTION * height / 2)
        coverage = np.clip(extents + 1 - abs(row_offsets), 0, 1)[..., None]
        image += coverage * (np.float32(rgb) - image)
    return image.astype(np.uint8)


def find_passage_spans(description: Description, seconds: Sequence[float]) -> list[Span]:
    """Return the span of the passage at each time in `seconds`, or that of the recording if it has no passages."""
    spans = sorted(shot.span for shot in description.shots) or [description.span]
    start_seconds = [float(span.start) for span in spans]
    return [spans[max(bisect_right(start_seconds, time + 1e-4) - 1, 0)] for time in seconds]
