"""Split a stream into chunks of packets, at key frames where possible, so that they can be decoded in parallel.

The chunk boundaries depend only on the file, never on the number of cores.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from av.video.stream import VideoStream

from mp7gen.video.container_headers import to_fraction

# Codecs whose decoding can restart at a key frame. ProRes and similar codecs are omitted, because their own threading
# is as effective.
SPLITTABLE_CODECS = {"h264", "hevc", "mpeg1video", "mpeg2video", "vp8", "vp9", "av1", "ffv1", "mjpeg", "dvvideo", "dpx"}
# A chunk ends at the first key frame after reaching a target size, or at any packet after reaching a maximum.
TARGET_CHUNK_PACKETS, TARGET_CHUNK_BYTES = 96, 8 << 20
MAX_CHUNK_PACKETS, MAX_CHUNK_BYTES = 640, 48 << 20
MAX_CHUNK_PIXELS = 2_700_000_000  # Progress is reported per chunk, and ingest times out on a video that reports none.
MAX_REORDER_PACKETS = 16  # The maximum distance between a frame's decoding order and its presentation order.
MPEG_SEQUENCE_HEADER = b"\0\0\1\xb3"


@dataclass
class Chunk:
    """Consecutive packets of a stream, in decoding order.

    In an open GOP (group of pictures), the frames that follow a key frame in decoding order are displayed before it,
    and reference the previous GOP. The chunks on both sides of such a split decode these leading frames and the key
    frame. Each discards the frames in its `overlap_pts`, which the other chunk outputs.
    """

    packets: list[Any] = field(default_factory=list)
    # Presentation timestamps of frames that a neighbouring chunk outputs.
    overlap_pts: set[int] = field(default_factory=set)
    byte_count: int = 0
    starts_decoder: bool = True  # If False, the chunk continues with the previous chunk's decoder.
    ends_decoder: bool = True  # If True, the decoder is drained after the last packet.
    previous_pts: int | None = None  # If `starts_decoder`: the PTS of the frame before this chunk's first frame.

    @property
    def is_independently_decodable(self) -> bool:
        return self.starts_decoder and self.ends_decoder

    @property
    def output_packets(self) -> list[Any]:
        """The packets whose frames this chunk must output."""
        return [packet for packet in self.packets if packet.pts not in self.overlap_pts and not packet.is_discard]


def compute_min_split_ticks(stream: VideoStream, *, allow_any_codec: bool = False) -> float | None:
    """Return the minimum PTS step at a chunk boundary, in time base units, or None if `stream` cannot be split."""
    codec = stream.cctx
    rate = to_fraction(codec.framerate) or to_fraction(stream.guessed_rate)
    time_base = to_fraction(stream.time_base)
    # AVI stores no presentation timestamps, so a B-frame cannot be assigned to one side of a split.
    lacks_pts = stream.container.format.name == "avi" and codec.has_b_frames
    is_splittable_codec = allow_any_codec or codec.codec.canonical_name in SPLITTABLE_CODECS
    if lacks_pts or not rate or not time_base or not is_splittable_codec:
        return None
    return 0.75 / float(rate * time_base)  # Packets that are closer may be the two fields of one frame.


def _iter_gops(packets: Iterable[Any], max_packets: int) -> Iterator[Chunk]:
    """Yield the packets from each key frame to the next, split further at `max_packets` or `MAX_CHUNK_BYTES`."""
    group = Chunk()
    for packet in packets:
        if group.packets and (
            packet.is_keyframe or len(group.packets) >= max_packets or group.byte_count >= MAX_CHUNK_BYTES
        ):
            yield group
            group = Chunk()
        group.packets.append(packet)
        group.byte_count += packet.size
    yield group


def _can_split(previous_chunk: Chunk, group: Chunk, min_split_ticks: float) -> bool:
    """Return whether a new decoder can start at `group`'s first packet."""
    key_packet = group.packets[0]
    if not key_packet.is_keyframe or key_packet.is_discard:
        return False
    needs_sequence_header = key_packet.stream.cctx.name.startswith("mpeg")
    if needs_sequence_header and MPEG_SEQUENCE_HEADER not in bytes(memoryview(key_packet)[:64]):
        return False
    previous_timestamps = [packet.pts for packet in previous_chunk.packets[-MAX_REORDER_PACKETS:]]
    next_timestamps = [packet.pts for packet in group.packets[:MAX_REORDER_PACKETS]]
    return (
        None not in (*previous_timestamps, *next_timestamps)
        and min(next_timestamps) - max(previous_timestamps) >= min_split_ticks
    )


def _overlap_leading_frames(previous_chunk: Chunk, group: Chunk) -> None:
    """Append an open GOP's key frame and leading frames to `previous_chunk`, and set both chunks' `overlap_pts`."""
    timestamps = [packet.pts for packet in group.packets[:MAX_REORDER_PACKETS]]
    group.overlap_pts = {pts for pts in timestamps if pts < timestamps[0]}
    overlap_count = max((index + 1 for index, pts in enumerate(timestamps) if pts in group.overlap_pts), default=0)
    previous_chunk.packets += group.packets[:overlap_count]
    previous_chunk.overlap_pts |= set(timestamps[:overlap_count]) - group.overlap_pts


def split_into_chunks(
    packets: Iterable[Any],
    min_split_ticks: float | None,
    frame_pixel_count: int,
    target_bytes: int = TARGET_CHUNK_BYTES,
) -> Iterator[Chunk]:
    """Yield `packets` grouped into chunks.

    `min_split_ticks` comes from `compute_min_split_ticks`. If it is None, every chunk continues with the previous
    chunk's decoder.
    """
    chunk = Chunk()
    packet_limit = MAX_CHUNK_PACKETS if min_split_ticks else TARGET_CHUNK_PACKETS
    max_packets = min(packet_limit, MAX_CHUNK_PIXELS // frame_pixel_count)
    for group in _iter_gops(packets, max_packets):
        if any(packet.has_sidedata("new_extradata") for packet in group.packets):
            min_split_ticks = None  # A new decoder would start with the stream's original extradata.
        # With open GOPs each split decodes a key frame twice, so chunks are made longer.
        has_reached_target = (
            len(chunk.packets) >= TARGET_CHUNK_PACKETS * (2 if chunk.overlap_pts else 1)
            or chunk.byte_count >= target_bytes
        )
        can_split = has_reached_target and min_split_ticks is not None and _can_split(chunk, group, min_split_ticks)
        # If corruption prevents a split at this key frame, try the next one.
        can_extend = (
            min_split_ticks
            and len(chunk.packets) + len(group.packets) <= max_packets
            and chunk.byte_count + group.byte_count <= MAX_CHUNK_BYTES
        )
        if not has_reached_target or (can_extend and not can_split):
            chunk.packets += group.packets
            chunk.byte_count += group.byte_count
            continue
        chunk.ends_decoder = group.starts_decoder = can_split
        if group.starts_decoder:
            _overlap_leading_frames(chunk, group)
            last_packets = chunk.output_packets[-MAX_REORDER_PACKETS:]
            group.previous_pts = max((packet.pts for packet in last_packets if packet.pts is not None), default=None)
        yield chunk
        chunk = group
    yield chunk
