"""Re-decode a corrupt chunk on one thread with full error checks, while other chunks decode at full speed."""

import logging
from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low

from mp7gen.video.decoding.chunk_decoder import ChunkDecoder, DecodedChunk
from mp7gen.video.decoding.chunks import Chunk
from mp7gen.video.decoding.corruption import MAX_INTERVAL_RATIO, MIN_FRAMES_PER_GAP

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FallbackDecoder:
    """Decodes with `quick_decoder`, and falls back to `thorough_decoder` for an independent chunk that is corrupt.

    `resync_dts` holds the DTS of each packet that follows bytes which the demuxer skipped.
    """

    quick_decoder: ChunkDecoder
    thorough_decoder: ChunkDecoder
    resync_dts: Container[int]

    def decode_chunk(self, chunk: Chunk) -> DecodedChunk:
        if not chunk.is_independently_decodable:
            return self.quick_decoder.decode_chunk(chunk)
        if not self._has_packet_loss(chunk) and (decoded := self.quick_decoder.decode_chunk(chunk)).is_clean:
            return decoded
        logger.warning("the chunk after PTS %s is corrupt; decoding it again with thorough checks", chunk.previous_pts)
        return replace(self.thorough_decoder.decode_chunk(chunk), was_redecoded=True)

    def _has_packet_loss(self, chunk: Chunk) -> bool:
        """Return whether `chunk` has corrupt or missing packets.

        A multithreaded decoder does not always flag the frames that reference missing ones.
        """
        if any(packet.is_corrupt for packet in chunk.packets):
            return True
        timestamps = [packet.dts for packet in chunk.packets if packet.dts is not None]
        if len(timestamps) < 2 or not any(dts in self.resync_dts for dts in timestamps):
            return False
        intervals = [next_dts - previous_dts for previous_dts, next_dts in pairwise(timestamps)]
        max_interval = MAX_INTERVAL_RATIO * median_low(intervals)
        return 0 < sum(interval > max_interval for interval in intervals) <= 1 + len(intervals) // MIN_FRAMES_PER_GAP
