"""Compute a fingerprint from decoded frames.

Stored fingerprints depend on this arithmetic, so it is part of their format.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.binary_format import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    MAX_BAR_PIXELS,
    SAMPLE_DTYPE,
    SAMPLE_RATE,
    Fingerprint,
)
from mp7gen.fingerprint.sketch import (
    CELL_COUNT,
    GRID_COLUMNS,
    GRID_ROWS,
    compute_cell_centres,
    compute_cell_sigma,
    compute_gaussian_weights,
    compute_sketch,
)

# A tick is a frame resampled at TICK_RATE. Averaging ticks makes a sample independent of the video's frame rate.
TICKS_PER_SAMPLE = 4
TICK_RATE = SAMPLE_RATE * TICKS_PER_SAMPLE
MAX_BAR_LEVEL = 26  # the brightest grey level of a black bar
_CHUNK_TICKS = 32 * TICKS_PER_SAMPLE
_FIXED_POINT_SCALE = 1 << 15
LumaFrames = NDArray[np.uint8]


class FrameResampler:
    """Resample frames with arbitrary timestamps to ticks: the frame on screen, `TICK_RATE` times per second."""

    def __init__(self) -> None:
        self.start = 0.0
        self._tick_count = 0
        self._last_frame: LumaFrames | None = None

    def add_frames(self, seconds: AnyFloats, luma: LumaFrames) -> Iterator[LumaFrames]:
        """Yield batches of the ticks before the last of the `luma` frames, whose timestamps are `seconds`."""
        if not len(seconds):
            return
        if self._last_frame is None:
            self.start, self._last_frame = float(seconds[0]), luma[0]
        yield from self._emit_ticks(float(seconds[-1]), seconds, luma, self._last_frame)
        self._last_frame = luma[-1].copy()

    def flush_ticks(self, end_seconds: float) -> Iterator[LumaFrames]:
        """Yield the remaining ticks, repeating the last frame until `end_seconds`."""
        if self._last_frame is not None:
            end = max(end_seconds, self.start + 1 / TICK_RATE)
            yield from self._emit_ticks(end, np.array([self.start]), self._last_frame[None], self._last_frame)

    def _emit_ticks(
        self, end_seconds: float, seconds: AnyFloats, luma: LumaFrames, previous_frame: LumaFrames
    ) -> Iterator[LumaFrames]:
        target_tick_count = int(np.ceil((end_seconds - self.start) * TICK_RATE - 0.5))
        # Chunks bound memory, because one frame may be displayed for hours.
        while self._tick_count < target_tick_count:
            tick_indices = np.arange(self._tick_count, min(target_tick_count, self._tick_count + _CHUNK_TICKS))
            frame_indices = np.searchsorted(seconds - self.start, (tick_indices + 0.5) / TICK_RATE, side="right") - 1
            frames = luma[frame_indices]
            frames[: np.count_nonzero(frame_indices < 0)] = previous_frame
            self._tick_count += len(tick_indices)
            yield frames


class Fingerprinter:
    """Build a video's fingerprint from its FRAME_WIDTH by FRAME_HEIGHT luma planes, in bounded memory."""

    def __init__(self) -> None:
        self._resampler = FrameResampler()
        self._tick_buffer = np.empty((_CHUNK_TICKS, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
        self._buffered_count = 0
        self._last_bars = (0, 0)
        self._sample_chunks = [np.empty(0, SAMPLE_DTYPE)]

    def add_frames(self, seconds: AnyFloats, luma: LumaFrames) -> None:
        """Add (n, FRAME_HEIGHT, FRAME_WIDTH) `luma` planes whose timestamps are `seconds`."""
        for frames in self._resampler.add_frames(seconds, luma):
            self._buffer_ticks(frames)

    def finish_fingerprint(self, end_seconds: float) -> bytes:
        """Return the serialized fingerprint of a video that ends at `end_seconds`."""
        for frames in self._resampler.flush_ticks(end_seconds):
            self._buffer_ticks(frames)
        if self._buffered_count:
            # Repeat the last tick to complete the last sample.
            self._buffer_ticks(
                self._tick_buffer[[self._buffered_count - 1] * (-self._buffered_count % TICKS_PER_SAMPLE)]
            )
        if self._buffered_count:
            self._flush_buffer()
        return Fingerprint(self._resampler.start, np.concatenate(self._sample_chunks)).to_bytes()

    def _buffer_ticks(self, frames: LumaFrames) -> None:
        while len(frames):
            chunk, frames = frames[: _CHUNK_TICKS - self._buffered_count], frames[_CHUNK_TICKS - self._buffered_count :]
            self._tick_buffer[self._buffered_count : self._buffered_count + len(chunk)] = chunk
            self._buffered_count += len(chunk)
            if self._buffered_count == _CHUNK_TICKS:
                self._flush_buffer()

    def _flush_buffer(self) -> None:
        """Average the buffered ticks into samples, and append their packed sketches, bars and flatness."""
        sums = (
            self._tick_buffer[: self._buffered_count]
            .reshape(-1, TICKS_PER_SAMPLE, FRAME_HEIGHT, FRAME_WIDTH)
            .sum(axis=1, dtype=np.uint16)
        )
        sums //= TICKS_PER_SAMPLE
        frames, self._buffered_count = sums.astype(np.uint8), 0
        bars = find_bars(frames, self._last_bars)
        self._last_bars = tuple(bars[-1])
        cells, flatness = np.empty((len(frames), GRID_ROWS, GRID_COLUMNS)), np.empty(len(frames))
        for bar_width, bar_height in set(map(tuple, bars.tolist())):
            has_bars = (bars == (bar_width, bar_height)).all(axis=1)
            cropped_frames = frames[
                has_bars, bar_height : FRAME_HEIGHT - bar_height, bar_width : FRAME_WIDTH - bar_width
            ]
            row_averages = np.array(
                [_compute_cell_weights(len(frame), GRID_ROWS) @ frame for frame in cropped_frames], float
            )
            cells[has_bars] = (
                row_averages @ _compute_cell_weights(cropped_frames.shape[2], GRID_COLUMNS).T / _FIXED_POINT_SCALE**2
            )
            flatness[has_bars] = compute_flatness(cropped_frames)
        self._sample_chunks.append(
            Fingerprint.from_sketches(0, compute_sketch(cells.reshape(-1, CELL_COUNT)), bars, flatness).samples
        )


def find_bars(frames: LumaFrames, previous_bars: tuple[int, int], max_bar_level: float = MAX_BAR_LEVEL) -> Integers:
    """Return (frames, 2) sizes of the black bars on each side, in horizontal and vertical pixels.

    Bars are symmetric and end at a straight edge. A dark frame shows no edge, so it keeps the previous frame's bars,
    starting from `previous_bars`.
    """
    is_lit = (frames > max_bar_level).view(np.uint8)
    bars = np.empty((len(frames), 2), int)
    for axis, max_bar_pixels in enumerate(MAX_BAR_PIXELS):
        lit_counts = is_lit.sum(axis=axis + 1, dtype=np.uint8).astype(int)
        border_counts = np.maximum(lit_counts, lit_counts[:, ::-1])[:, : max_bar_pixels + 3]
        max_counts = lit_counts.max(axis=1, keepdims=True)
        # Tolerate some lit pixels, because a logo or a subtitle may lie in a bar.
        dark_widths = np.minimum(
            np.argmax(np.c_[border_counts * 3 > max_counts, np.ones(len(border_counts))], axis=1), max_bar_pixels
        )
        rows = np.arange(len(border_counts))
        count_increase = border_counts[rows, dark_widths + 1] - border_counts[rows, np.maximum(dark_widths - 2, 0)]
        has_sharp_edge = (count_increase * 2 > max_counts[:, 0]) & (max_counts[:, 0] * 3 > frames.shape[axis + 1])
        current_width = previous_bars[axis]
        for row, (width, has_edge) in enumerate(zip(dark_widths.tolist(), has_sharp_edge.tolist(), strict=True)):
            if (abs(width - current_width) > 1 or not width) and (has_edge or width < current_width):
                current_width = width
            bars[row, axis] = current_width
    return bars


@cache
def _compute_cell_weights(pixel_count: int, cell_count: int) -> AnyFloats:
    """Return (cell_count, pixel_count) weights that average a row of pixels into cells.

    The weights are integers, so the sums are exact and identical on every machine.
    """
    centres = compute_cell_centres(cell_count) * pixel_count
    weights = compute_gaussian_weights(centres, compute_cell_sigma(pixel_count, cell_count), pixel_count)
    return np.rint(_FIXED_POINT_SCALE * weights).astype(np.float32)


def _compute_true_fractions(masks: NDArray[np.bool_]) -> AnyFloats:
    return np.array([np.count_nonzero(mask) / mask.size for mask in masks])


def compute_flatness(frames: LumaFrames) -> AnyFloats:
    """Return the fraction of each frame that is locally uniform, or that has the median grey level if that is more."""
    subsampled = frames[:, ::2, ::2].astype(np.int16)
    tolerance = np.ptp(subsampled, axis=(1, 2), keepdims=True) >> 6
    is_uniform = np.abs(subsampled[:, 1:, 1:] - subsampled[:, :-1, :-1]) <= tolerance
    sorted_levels = np.sort(
        subsampled[:, :, ::2].reshape(len(subsampled), -1).astype(np.uint8), axis=1, kind="stable"
    ).astype(np.int16)
    is_background = np.abs(sorted_levels - sorted_levels[:, sorted_levels.shape[1] // 2, None]) <= tolerance[:, 0]
    return np.asarray(np.maximum(_compute_true_fractions(is_uniform), _compute_true_fractions(is_background)))
