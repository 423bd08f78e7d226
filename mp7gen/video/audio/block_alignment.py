"""Cut the blocks of several audio streams into windows that cover the same samples."""

from collections.abc import Callable, Iterable
from math import inf

import numpy as np

from mp7gen.video.audio.stream_decoder import AudioBlock

# A stream that is further behind the others is taken to have a gap or to have ended. This bounds the memory.
MAX_LAG_SECONDS = 20

# Blocks with the same start, rate and length: one for each stream, or two where its number of channels changes.
type AudioWindow = list[AudioBlock]


class BlockAligner:
    """Collects blocks at `sample_rate`, and calls `on_window` in time order. Gaps in all streams are skipped."""

    def __init__(
        self,
        stream_indices: Iterable[int],
        sample_rate: int,
        window_seconds: float,
        on_window: Callable[[AudioWindow], object],
    ) -> None:
        self._sample_rate, self._on_window = sample_rate, on_window
        self._window_samples = round(window_seconds * sample_rate)
        self._end_by_stream = dict.fromkeys(stream_indices, -inf)
        self._pending: list[tuple[int, int, AudioBlock]] = []  # With their start and end samples.
        self._delivered_end = -(1 << 62)

    def add_block(self, block: AudioBlock) -> None:
        start = round(block.start_seconds * self._sample_rate)
        self._end_by_stream[block.stream_index] = end = start + block.samples.shape[1]
        if end > self._delivered_end:
            self._pending.append((start, end, block))
        ends = self._end_by_stream.values()
        self._deliver_windows(max(min(ends), max(ends) - MAX_LAG_SECONDS * self._sample_rate))

    def flush(self) -> None:
        self._deliver_windows(inf)

    def _deliver_windows(self, complete_until: float) -> None:
        while self._pending:
            start = max(min(block_start for block_start, _, _ in self._pending), self._delivered_end)
            end = start + self._window_samples
            if end > complete_until:
                return
            overlapping = [entry for entry in self._pending if entry[0] < end]
            self._delivered_end = end = min(end, max(block_end for _, block_end, _ in overlapping))
            self._pending = [entry for entry in self._pending if entry[1] > end]
            self._on_window(self._build_window(overlapping, start, end))

    def _build_window(self, entries: list[tuple[int, int, AudioBlock]], start: int, end: int) -> AudioWindow:
        block_by_format: dict[tuple[int, int], AudioBlock] = {}
        for block_start, block_end, block in entries:
            key = block.stream_index, len(block.positions)
            if key not in block_by_format:
                silence = np.zeros((len(block.positions), end - start), np.float32)
                block_by_format[key] = block._replace(start_seconds=start / self._sample_rate, samples=silence)
            first, last = max(block_start, start), min(block_end, end)
            overlap = block.samples[:, first - block_start : last - block_start]
            block_by_format[key].samples[:, first - start : last - start] = overlap
        return [block_by_format[key] for key in sorted(block_by_format)]
