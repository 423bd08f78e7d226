"""Decode chunks of packets into analysis frames. Decoders share no state, so several can run in parallel."""

from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from threading import Event
from typing import Any

import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from mp7gen.common.frames import Bytes
from mp7gen.video.conversion.frame_scaling import FrameScaler, Orientation
from mp7gen.video.decoding import frame_skipping
from mp7gen.video.decoding.chunks import Chunk
from mp7gen.video.decoding.decoder_factory import decode_packet
from mp7gen.video.decoding.dpx_rows import reduce_dpx_rows
from mp7gen.video.decoding.frame_log import FrameInfo
from mp7gen.video.decoding.frame_sampling import FrameSampler


@dataclass(slots=True)
class PacketResult:
    """The frames that a decoder returned for one packet.

    `packet` is None if it belongs to a neighbouring chunk, or if the decoder was being drained.
    """

    packet: Any
    has_failed: bool
    frames: list[FrameInfo]


@dataclass(frozen=True)
class DecodedChunk:
    """The result of decoding one chunk. `luma` and `chroma` contain only the frames that were not skipped."""

    results: list[PacketResult]
    luma: Bytes
    chroma: Bytes
    orientation: Orientation | None
    was_redecoded: bool = False  # The chunk was corrupt, and `FallbackDecoder` used its thorough decoder.

    @property
    def frames(self) -> list[FrameInfo]:
        return [frame for result in self.results for frame in result.frames]

    @property
    def is_clean(self) -> bool:
        return self.has_clean_start(len(self.results))

    def has_clean_start(self, packet_count: int) -> bool:
        """Return whether the first `packet_count` packets decoded without an error or a corrupt frame."""
        first_results = self.results[:packet_count]
        return not any(
            result.has_failed or any(frame.is_corrupt for frame in result.frames) for result in first_results
        )


class ChunkDecoder:
    """Decodes consecutive chunks with one codec context.

    With `skip_frames`, it may skip frames if the decoded ones remain at most `max_gap_ticks` (time base units) apart.
    With `dpx_scaled_height`, it decodes only the rows of a DPX image that `scaler` reads to produce that height.
    """

    def __init__(
        self,
        codec: VideoCodecContext,
        scaler: FrameScaler,
        stop_event: Event,
        *,
        max_gap_ticks: float,
        skip_frames: bool,
        sampler: FrameSampler | None,
        dpx_scaled_height: int | None,
    ) -> None:
        self._codec = codec
        self._scaler = scaler
        self._stop_event = stop_event
        self._max_gap_ticks = max_gap_ticks
        self._skip_frames = skip_frames
        self._sampler = sampler
        self._dpx_scaled_height = dpx_scaled_height
        self._full_sizes_by_pts: dict[int | None, tuple[int, int]] = {}  # Of the DPX images whose rows were reduced.
        self._overlap_pts: set[int] = set()
        self._skippable_pts: set[int] = set()  # B-frames, which are never sampled
        self._pixel_aspect: tuple[int, ...] | None = None
        self._is_intra_only = frame_skipping.is_intra_only_codec(codec)

    def decode_chunk(self, chunk: Chunk) -> DecodedChunk:
        """Decode `chunk`, skipping frames if that is enabled. If skipping fails, decode every frame instead."""
        skip_pts: set[int] = set()
        if self._max_gap_ticks and chunk.is_independently_decodable and (self._skip_frames or self._sampler):
            if not self._is_intra_only:
                skip_pts = frame_skipping.select_skippable_b_frames(chunk.packets, self._max_gap_ticks)
                self._skippable_pts = skip_pts
            elif self._skip_frames:
                skip_pts = frame_skipping.select_skippable_intra_frames(chunk.packets, self._max_gap_ticks)
                if skip_pts and self._sampler:
                    skip_pts -= self._sampler.predict_sampled_pts(packet.pts for packet in chunk.output_packets)
        if self._skip_frames and skip_pts:
            saved_sampler = copy(self._sampler)
            if decoded := self._decode_with_skipping(chunk, skip_pts):
                return decoded
            self._sampler = saved_sampler
            self._scaler.pop_frames()
            self._codec.flush_buffers()
        return self._decode_and_scale(chunk, ())

    def _decode_packets(self, chunk: Chunk, skip_pts: Collection[int]) -> Iterator[tuple[Any, list[VideoFrame] | None]]:
        """Yield each packet with the frames that it produced, or with None if decoding it failed."""
        for packet in (*chunk.packets, None) if chunk.ends_decoder else chunk.packets:
            if self._stop_event.is_set():
                raise CancelledError
            if self._is_intra_only and packet is not None and packet.pts in skip_pts:
                yield packet, []
                continue
            # With NONREF, the decoder skips a frame only if no other frame references it.
            self._codec.skip_frame = "NONREF" if packet is not None and packet.pts in skip_pts else "DEFAULT"
            yield packet, decode_packet(self._codec, self._reduce_packet(packet))

    def _reduce_packet(self, packet: Any) -> Any:
        """Return the packet to decode in place of `packet`."""
        if (
            packet is not None
            and self._dpx_scaled_height
            and (image := reduce_dpx_rows(packet, self._dpx_scaled_height))
        ):
            self._full_sizes_by_pts[packet.pts] = image.full_size
            return image.packet
        return packet

    def _decode_and_scale(self, chunk: Chunk, skip_pts: Collection[int]) -> DecodedChunk:
        results = []
        self._overlap_pts |= chunk.overlap_pts
        for packet, frames in self._decode_packets(chunk, skip_pts):
            frame_infos = [
                self._process_frame(frame, self._sampler)
                for frame in frames or ()
                if frame.pts not in self._overlap_pts
            ]
            is_overlap = packet is not None and packet.pts in chunk.overlap_pts
            results.append(PacketResult(None if is_overlap else packet, frames is None and not is_overlap, frame_infos))
        # Until the first frame is output, the decoder's threads may still hold an overlap frame.
        if any(result.frames for result in results):
            self._overlap_pts = set()
        return DecodedChunk(results, *self._scaler.pop_frames(), self._scaler.orientation)

    def _process_frame(self, frame: VideoFrame, sampler: FrameSampler | None) -> FrameInfo:
        """Pass `frame` to the scaler and to `sampler`, and return its metadata."""
        self._scaler.add_frame(frame)
        sample = sampler.sample_frame(frame, is_skippable=frame.pts in self._skippable_pts) if sampler else None
        if frame.key_frame or self._pixel_aspect is None:  # Only headers change the pixel aspect ratio.
            ratio = self._codec.sample_aspect_ratio
            self._pixel_aspect = (ratio.numerator, ratio.denominator) if ratio else ()
        full_size = self._full_sizes_by_pts.pop(frame.pts, self._scaler.full_size)
        return FrameInfo.from_frame(frame, full_size, self._pixel_aspect or None, sample)

    def _decode_with_skipping(self, chunk: Chunk, skip_pts: set[int]) -> DecodedChunk | None:
        """Decode `chunk` without the frames in `skip_pts`, then recover the skipped frames that may be next to a cut.

        Return None if the frames do not correspond one to one to the packets, so that the gaps cannot be located.
        """
        decoded = self._decode_and_scale(chunk, skip_pts)
        frames_by_pts: dict[Any, FrameInfo] = {frame.pts: frame for frame in decoded.frames}
        packets_by_pts = {packet.pts: packet for packet in chunk.output_packets}
        skipped_pts = packets_by_pts.keys() - frames_by_pts.keys()
        if (
            not decoded.is_clean
            or skipped_pts - skip_pts
            or (self._is_intra_only and not all(frame.is_key for frame in decoded.frames))
            or [frame.pts for frame in decoded.frames] != sorted(packets_by_pts.keys() - skipped_pts)
        ):
            return None
        luma, chroma, all_pts = decoded.luma, decoded.chroma, sorted(packets_by_pts)
        while required_pts := frame_skipping.find_frames_to_recover(
            all_pts, skipped_pts, luma, is_intra_only=self._is_intra_only
        ):
            recovered_frames = self._recover_frames(chunk.packets, required_pts)
            if required_pts - recovered_frames.keys():
                return None
            order = np.argsort([*sorted(frames_by_pts), *recovered_frames])
            recovered_luma, recovered_chroma = self._scaler.pop_frames()
            luma = np.concatenate([luma, recovered_luma])[order]
            chroma = np.concatenate([chroma, recovered_chroma])[order]
            frames_by_pts |= recovered_frames
            skipped_pts -= required_pts
            if not self._is_intra_only:  # Re-decoding from a key frame is too slow to do twice.
                break
        for previous_pts, pts in pairwise(all_pts):
            if pts not in frames_by_pts:
                frames_by_pts[pts] = frames_by_pts[previous_pts]._replace(
                    pts=pts, dts=None, duration=packets_by_pts[pts].duration, is_skipped=True, sample=None
                )
        results = [PacketResult(result.packet, False, []) for result in decoded.results]
        results.append(PacketResult(None, False, [frames_by_pts[pts] for pts in all_pts]))
        return DecodedChunk(results, luma, chroma, decoded.orientation)

    def _recover_frames(self, packets: list[Any], required_pts: set[int]) -> dict[Any, FrameInfo]:
        """Decode each frame in `required_pts` from its preceding key frame, scale it, and return its metadata."""
        key_indices = [index for index, packet in enumerate(packets) if packet.is_keyframe]
        end_by_key_index = {}
        for index, packet in enumerate(packets):
            if packet.pts in required_pts:
                preceding_keys = (key for key in key_indices if key < index and packets[key].pts < packet.pts)
                end_by_key_index[max(preceding_keys, default=0)] = index + 1
        if self._is_intra_only:
            end_by_key_index = {0: len(packets)}
        frames_by_pts = {}
        skip_pts = {packet.pts for packet in packets} - required_pts
        for key_index, end_index in end_by_key_index.items():
            self._codec.flush_buffers()
            has_key_frame = False
            for _, frames in self._decode_packets(Chunk(packets[key_index:end_index]), skip_pts):
                for frame in frames or ():
                    has_key_frame |= frame.key_frame
                    if has_key_frame and frame.pts in required_pts and frame.pts not in frames_by_pts:
                        frames_by_pts[frame.pts] = self._process_frame(frame, None)._replace(dts=None)
        return frames_by_pts
