"""Regroup decoded audio into blocks on a fixed time grid, so that no result depends on packet or block sizes."""

from collections.abc import Callable

import numpy as np

from mp7gen.analysis.audio_levels import SAMPLE_RATE as SAMPLE_RATE
from mp7gen.common.arrays import Floats

BLOCK_SAMPLES = 1 << 17  # 16.384 s. Long blocks make few NumPy calls, each of which waits for the decoders' GIL.

BlockListener = Callable[[int, Floats], None]  # Called with the index of a block's first sample, and its samples.


class BlockFeed:
    """Passes mono audio at SAMPLE_RATE to `listeners`, in blocks that start at multiples of BLOCK_SAMPLES.

    Sample 0 is at time 0, and earlier audio is dropped. Gaps within a block are zeros, and a block that lies wholly in
    a gap is omitted. Only the last block may be shorter than BLOCK_SAMPLES. Listeners must not modify a block.
    """

    def __init__(self, *listeners: BlockListener) -> None:
        self.end_sample = 0  # The end of the audio received so far.
        self._listeners = listeners
        self._block: Floats | None = None
        self._block_start = 0

    def add_samples(self, start_seconds: float, samples: Floats) -> None:
        position = round(start_seconds * SAMPLE_RATE)
        if position == self.end_sample + 1:  # A rounding error, not a gap.
            position = self.end_sample
        if position < self.end_sample:
            is_rounding_error = self.end_sample > 0 and position == self.end_sample - 1
            samples = samples if is_rounding_error else samples[self.end_sample - position :]
            position = self.end_sample
        while len(samples):
            if position >= self._block_start + BLOCK_SAMPLES:
                self._deliver_block(BLOCK_SAMPLES)
            if self._block is None:
                self._block, self._block_start = (
                    np.zeros(BLOCK_SAMPLES, np.float32),
                    position - position % BLOCK_SAMPLES,
                )
            offset = position - self._block_start
            count = min(len(samples), BLOCK_SAMPLES - offset)
            self._block[offset : offset + count] = samples[:count]
            samples, position = samples[count:], position + count
            self.end_sample = position

    def flush(self) -> None:
        """Deliver the last block. Call it once, after all samples."""
        self._deliver_block(self.end_sample - self._block_start)

    def _deliver_block(self, sample_count: int) -> None:
        if self._block is not None:
            for listener in self._listeners:
                listener(self._block_start, self._block[:sample_count])
            self._block = None
