"""Check that a decoder started in mid-stream outputs the same frames as one started at the beginning."""

from mp7gen.video.conversion.frame_scaling import Orientation
from mp7gen.video.decoding.chunk_decoder import DecodedChunk
from mp7gen.video.decoding.chunks import MAX_REORDER_PACKETS, Chunk


class DependentChunkError(Exception):
    """The stream's key frames depend on earlier packets, so it must be read again without parallel chunks."""


class ChunkValidator:
    """Detects streams that cannot be split at their key frames."""

    def __init__(self, *, has_b_frames: bool) -> None:
        self._has_b_frames = has_b_frames
        self._split_count = -1
        self._expected_key_pts: int | None = None  # PTS of the key frame that should be output next.
        self._orientation: Orientation | None = None

    def validate_chunk(self, chunk: Chunk, decoded: DecodedChunk) -> None:
        """Raise `DependentChunkError` if `decoded` shows that the split was invalid.

        Call it for every chunk, in order.
        """
        self._split_count += chunk.starts_decoder
        self._orientation = self._orientation or decoded.orientation
        if sum(packet.pts in chunk.overlap_pts for packet in chunk.packets) > len(chunk.overlap_pts):
            raise DependentChunkError  # After a timestamp reset, the same PTS values have occurred again.
        if self._split_count and chunk.starts_decoder:
            self._expected_key_pts = chunk.packets[0].pts
        if self._expected_key_pts is None or not (decoded.frames or chunk.ends_decoder):
            return
        if decoded.is_clean and not decoded.was_redecoded:
            is_valid = self._has_expected_first_frame(decoded) and not self._is_missing_frames(chunk, decoded)
        else:  # An error is probably corruption if an earlier split was valid or this chunk started cleanly.
            is_valid = self._split_count > 1 or (
                self._has_expected_first_frame(decoded) and decoded.has_clean_start(MAX_REORDER_PACKETS)
            )
        if not is_valid:
            raise DependentChunkError
        self._expected_key_pts = None

    def _has_expected_first_frame(self, decoded: DecodedChunk) -> bool:
        first_frame = next(iter(decoded.frames), None)
        return bool(
            first_frame
            and first_frame.is_key
            and first_frame.pts == self._expected_key_pts
            and decoded.orientation == self._orientation
        )

    def _is_missing_frames(self, chunk: Chunk, decoded: DecodedChunk) -> bool:
        return (
            self._has_b_frames and chunk.is_independently_decodable and len(decoded.frames) < len(chunk.output_packets)
        )
