"""Split a decoded video into overlapping query windows, and find its cuts."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.alignment.tracing.query_window import (
    MIN_TAIL_SECONDS,
    OVERLAP_SECONDS,
    WINDOW_SECONDS,
    QueryWindow,
    compute_frame_differences,
    detect_cuts,
)
from mp7gen.common.arrays import AnyFloats
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH
from mp7gen.fingerprint.fingerprinter import TICK_RATE, TICKS_PER_SAMPLE, FrameResampler, LumaFrames

_CUT_RADIUS_FRAMES = 12
# A cut changes this much more than any frame within `_PEAK_RADIUS_FRAMES`. Motion between repeated frames does not.
_MIN_PEAK_RATIO, _PEAK_RADIUS_FRAMES = 1.4, 3


class CutFinder:
    """Find the exact frames of a query's cuts, which its resampled windows only approximate."""

    def __init__(self) -> None:
        self._seconds: list[AnyFloats] = []
        self._differences: list[AnyFloats] = []
        self._last_frame: LumaFrames = np.empty((0, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)

    def add_frames(self, seconds: AnyFloats, luma: LumaFrames) -> None:
        differences = compute_frame_differences(np.concatenate([self._last_frame, luma]))
        self._seconds.append(seconds.copy())
        self._differences.append(differences[len(self._last_frame) :])
        self._last_frame = luma[-1:].copy()

    def list_cut_times(self) -> list[float]:
        """Return the start time of each frame that follows a cut."""
        differences = np.concatenate(self._differences)
        neighbourhoods = sliding_window_view(np.pad(differences, _PEAK_RADIUS_FRAMES), 2 * _PEAK_RADIUS_FRAMES + 1)
        neighbour_maxima = np.delete(neighbourhoods, _PEAK_RADIUS_FRAMES, axis=1).max(axis=1)
        is_cut = detect_cuts(differences, _CUT_RADIUS_FRAMES) & (differences > _MIN_PEAK_RATIO * neighbour_maxima)
        return list(map(float, np.concatenate(self._seconds)[is_cut]))


def iter_video_windows(
    batches: Iterable[tuple[AnyFloats, LumaFrames]], get_aspect: Callable[[], float]
) -> Iterator[QueryWindow]:
    """Yield the overlapping windows of a video, given as (seconds, luma) `batches`.

    A still image gives a window of one frame. `get_aspect` is called after the first batch, because the rotation is
    known only once a frame is decoded.
    """
    resampler = FrameResampler()
    pending_ticks = np.empty((0, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
    consumed_tick_count = 0
    last_frame_seconds, frame_interval = 0.0, 0.0

    def iter_tick_batches() -> Iterator[LumaFrames]:
        nonlocal last_frame_seconds, frame_interval
        for seconds, luma in batches:
            yield from resampler.add_frames(seconds, luma)
            last_frame_seconds = float(seconds[-1])
            frame_interval = float(np.median(np.diff(seconds))) if len(seconds) > 1 else frame_interval
        yield from resampler.flush_ticks(last_frame_seconds + frame_interval)

    for tick_batch in iter_tick_batches():
        pending_ticks = np.concatenate([pending_ticks, tick_batch])
        while len(pending_ticks) >= (WINDOW_SECONDS + MIN_TAIL_SECONDS) * TICK_RATE:
            start = resampler.start + consumed_tick_count / TICK_RATE
            yield _build_window_from_ticks(start, pending_ticks[: WINDOW_SECONDS * TICK_RATE], get_aspect())
            pending_ticks = pending_ticks[(WINDOW_SECONDS - OVERLAP_SECONDS) * TICK_RATE :]
            consumed_tick_count = consumed_tick_count + (WINDOW_SECONDS - OVERLAP_SECONDS) * TICK_RATE
    if len(pending_ticks):
        yield _build_window_from_ticks(resampler.start + consumed_tick_count / TICK_RATE, pending_ticks, get_aspect())


def _build_window_from_ticks(start: float, ticks: LumaFrames, aspect: float) -> QueryWindow:
    padding = TICKS_PER_SAMPLE // 2
    padded_ticks = np.pad(ticks, ((padding, padding), (0, 0), (0, 0)), mode="edge").astype(np.uint16)
    # The two outer ticks have half weight, so that each average is centred on its own tick.
    pair_sums = padded_ticks[:-1] + padded_ticks[1:]
    weighted_sums = sum(pair_sums[shift : shift + len(ticks)] for shift in range(TICKS_PER_SAMPLE))
    frames = weighted_sums * np.float32(0.5 / TICKS_PER_SAMPLE)
    return QueryWindow(start, TICK_RATE, np.asarray(frames), aspect, frame_differences=compute_frame_differences(ticks))
