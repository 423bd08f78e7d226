"""Decode a whole video into batches of analysis frames, and report its technical metadata afterwards."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from math import prod
from threading import Event
from typing import Any

import numpy as np

from mp7gen.common.frames import FrameBatch
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import ANALYSIS_FRAME_SIZE, Media, Track, TrackKind, TrackSetting
from mp7gen.parallel.threads import count_usable_cores, prefetch_items
from mp7gen.version import TOOL_NAME
from mp7gen.video import container_headers as headers
from mp7gen.video.conversion.display_converter import DisplayConverter
from mp7gen.video.conversion.frame_geometry import FrameGeometry
from mp7gen.video.conversion.frame_scaling import FrameScaler, Orientation
from mp7gen.video.decoding import frame_skipping
from mp7gen.video.decoding.chunk_decoder import ChunkDecoder, DecodedChunk
from mp7gen.video.decoding.chunk_dispatch import DecodeFunction, decode_chunks_in_parallel
from mp7gen.video.decoding.chunk_validation import ChunkValidator
from mp7gen.video.decoding.chunks import (
    MAX_CHUNK_BYTES,
    TARGET_CHUNK_BYTES,
    Chunk,
    compute_min_split_ticks,
    split_into_chunks,
)
from mp7gen.video.decoding.decoder_factory import (
    CheckLevel,
    DecoderFactory,
    compute_downscale_factor,
    compute_min_decode_size,
)
from mp7gen.video.decoding.fallback_decoder import FallbackDecoder
from mp7gen.video.decoding.frame_log import FrameLog
from mp7gen.video.decoding.frame_sampling import FrameSample, FrameSampler, SamplingRequest, StreamTiming
from mp7gen.video.demuxer import BROADCAST_FORMATS, Demuxer
from mp7gen.video.streams.audio_probe import AudioFormatProbe
from mp7gen.video.streams.embedded_timecode import TimecodeLog

logger = logging.getLogger(__name__)

BATCH_FRAME_COUNT, PREFETCH_BATCH_COUNT = 128, 8
# A decoder buffers several frames, so high resolutions get fewer decoders, each with more threads.
MAX_CONCURRENT_PIXELS = 70_000_000


class CorruptStreamError(Exception):
    """Decoding with `checks="quick"` found corruption in a chunk that cannot be re-decoded independently.

    Multithreaded error concealment is not deterministic, so the video must be read again with `checks="thorough"`.
    """


class VideoReader(Demuxer):
    """Decodes a video, or a still image as a one-frame video, into analysis frames of `size` (width, height).

    With `parallel`, chunks between key frames are decoded concurrently. With `skip_frames`, some of their frames are
    not decoded. The output for an intact file does not depend on `threads`. Setting `stop_event` stops the decoders.

    `sampling` requests larger RGB copies of some frames too. The decoders then use fewer speed optimizations, so the
    analysis frames may differ slightly.

    `aspect` is the first frame's display aspect ratio, once the first batch has been produced.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        size: tuple[int, int] = ANALYSIS_FRAME_SIZE,
        stream: int | None = None,
        rate: Fraction | None = None,
        compute_hash: bool = False,
        threads: int | None = None,
        checks: CheckLevel = "none",
        parallel: bool = False,
        skip_frames: bool = False,
        sampling: SamplingRequest | None = None,
    ) -> None:
        super().__init__(path, stream=stream, rate=rate, compute_hash=compute_hash)
        self.threads = threads or count_usable_cores()
        self._analysis_size = size
        self._checks = checks
        self._sampling_request = sampling
        self._skip_frames = skip_frames

        self._frame_log = FrameLog(self, self.create_timeline())
        self.timeline = self._frame_log.timeline
        self.corruption = self._frame_log.corruption

        sample_size = compute_min_decode_size(sampling.longest_side) if sampling else size
        min_size = max(size[0], sample_size[0]), max(size[1], sample_size[1])
        self._decoder_factory = DecoderFactory(self.stream, min_size, checks)
        self._thorough_decoder_factory = DecoderFactory(self.stream, min_size, "thorough")

        self._skips_intra_frames = skip_frames and frame_skipping.is_intra_only_codec(self.stream.cctx)
        self._min_split_ticks: float | None = None
        self._max_gap_ticks: float = 0
        if parallel:
            self._min_split_ticks = compute_min_split_ticks(self.stream, allow_any_codec=self._skips_intra_frames)
        if self._min_split_ticks:
            downscale_factor = compute_downscale_factor(self.stream, size)
            self._max_gap_ticks = frame_skipping.compute_max_gap_ticks(self.stream, downscale_factor)

        frame_duration = self.timeline.compute_median_interval()
        self._timing = StreamTiming(
            time_base=headers.to_fraction(self.stream.time_base) or frame_duration,
            origin=headers.get_playback_origin(self.container),
            frame_duration=frame_duration,
            has_pts=self.format != "avi",
        )
        self.stop_event, self._exit_stack = Event(), ExitStack()
        self.aspect, self._orientation = Fraction(*size), Orientation()
        self._timecode_log = TimecodeLog(self, self.timeline)
        self._audio_probe = AudioFormatProbe(self.container, can_change=self.format in BROADCAST_FORMATS)

    def close(self) -> None:
        self._exit_stack.close()
        super().close()

    @property
    def is_still(self) -> bool:
        return not self.media_source.frame_numbers if self.image_sequence else self.format.endswith("_pipe")

    def decode_batches(self) -> Iterator[FrameBatch]:
        """Start decoding in the background, up to `PREFETCH_BATCH_COUNT` batches ahead of the returned iterator."""
        # Read now, because decoding a packet can change the stream's reported size.
        frame_pixel_count = max(prod(self.geometry.initial_size), 1)
        target_bytes = MAX_CHUNK_BYTES if self._skips_intra_frames else TARGET_CHUNK_BYTES
        chunks = split_into_chunks(self.iter_packets(), self._min_split_ticks, frame_pixel_count, target_bytes)
        max_worker_count = max(MAX_CONCURRENT_PIXELS // frame_pixel_count, 1) if self._min_split_ticks else 1
        worker_count = min(self.threads, max_worker_count)
        logger.info(
            "%s: decoding stream %d of %s with %s, %dx%d, lowres %d, %s checks, %d chunks at once, %d threads",
            self.file.display_path,
            self.stream.index,
            self.format,
            self.stream.cctx.name,
            *self.geometry.initial_size,
            self._decoder_factory.lowres,
            self._checks,
            worker_count,
            self.threads,
        )
        pool = self._exit_stack.enter_context(ThreadPoolExecutor(worker_count))
        decoded_chunks = decode_chunks_in_parallel(
            chunks,
            self._create_decode_function,
            pool,
            worker_count=worker_count,
            thread_count=self.threads,
            estimate_bytes=self._estimate_chunk_bytes,
        )
        return self._exit_stack.enter_context(
            prefetch_items(self._iter_batches(decoded_chunks), PREFETCH_BATCH_COUNT, self.stop_event)
        )

    def _dispatch_packet(self, packet: Any) -> None:
        self._audio_probe.add_packet(packet)
        super()._dispatch_packet(packet)

    def _iter_batches(self, decoded_chunks: Iterator[tuple[Chunk, DecodedChunk]]) -> Iterator[FrameBatch]:
        """Validate and log `decoded_chunks`, and regroup their frames into batches of `BATCH_FRAME_COUNT`."""
        pending_batches: list[FrameBatch] = []
        are_all_independent = True
        validator = ChunkValidator(has_b_frames=self.stream.cctx.has_b_frames)
        for chunk, decoded in decoded_chunks:
            validator.validate_chunk(chunk, decoded)
            are_all_independent &= chunk.is_independently_decodable
            previous_corrupt_count = self.corruption.corrupt_frame_count
            frames = self._log_frames(decoded)
            if (
                self._checks == "quick"
                and self.corruption.corrupt_frame_count > previous_corrupt_count
                and not decoded.was_redecoded
            ):
                raise CorruptStreamError
            while len(frames):
                free_frame_count = BATCH_FRAME_COUNT - sum(map(len, pending_batches))
                pending_batches.append(frames[:free_frame_count])
                frames = frames[free_frame_count:]
                if len(pending_batches[-1]) == free_frame_count:
                    yield FrameBatch.concatenate_batches(pending_batches)
                    pending_batches = []
        self._frame_log.close()
        if self._checks == "quick" and not are_all_independent and self.corruption.has_gaps(self.timeline):
            raise CorruptStreamError
        if pending_batches:
            yield FrameBatch.concatenate_batches(pending_batches)

    def _create_decode_function(self, first_chunk: Chunk, thread_count: int) -> DecodeFunction:
        decoder = self._create_chunk_decoder(
            self._decoder_factory, first_chunk, thread_count, skip_frames=self._skip_frames
        )
        if self._checks != "quick":
            return decoder.decode_chunk
        # Created now (but not opened), because only this thread may access the stream.
        thorough_decoder = self._create_chunk_decoder(self._thorough_decoder_factory, first_chunk, 1, skip_frames=False)
        return FallbackDecoder(decoder, thorough_decoder, self.resync_dts).decode_chunk

    def _create_chunk_decoder(
        self, factory: DecoderFactory, first_chunk: Chunk, thread_count: int, *, skip_frames: bool
    ) -> ChunkDecoder:
        codec, lowres, sampler = factory.create_decoder(thread_count), factory.lowres, None
        if self._sampling_request:
            converter = DisplayConverter(self.geometry, codec, lowres=lowres)
            sampler = FrameSampler(self._sampling_request, converter, self._timing, first_chunk.previous_pts)
        scaler = FrameScaler(self._analysis_size, self.geometry, lowres=lowres)
        # A sample needs every row. Only a scan is known to have no crop, and to have its orientation before decoding.
        scan, dpx_scaled_height = self.image_sequence, None
        if scan and codec.name == "dpx" and not sampler:
            dpx_scaled_height = self._analysis_size[0 if scan.is_transposed else 1]
        return ChunkDecoder(
            codec,
            scaler,
            self.stop_event,
            max_gap_ticks=self._max_gap_ticks,
            skip_frames=skip_frames,
            sampler=sampler,
            dpx_scaled_height=dpx_scaled_height,
        )

    def _estimate_chunk_bytes(self, chunk: Chunk) -> int:
        """Return the memory that `chunk`'s packets and its sampled frames may need, in bytes."""
        if self._sampling_request is None:
            return chunk.byte_count
        timestamps = [packet.pts for packet in chunk.packets if packet.pts is not None] or [0]
        duration_seconds = max(
            (max(timestamps) - min(timestamps)) * self._timing.time_base,
            len(chunk.packets) * self._timing.frame_duration,
        )
        return chunk.byte_count + self._sampling_request.estimate_max_bytes(len(chunk.packets), float(duration_seconds))

    def _log_frames(self, decoded: DecodedChunk) -> FrameBatch:
        """Log the packets and frames of `decoded`, deliver its samples, and return its frames as a batch."""
        log, frame_indices = self._frame_log, []
        for result in decoded.results:
            if result.packet is not None:
                log.add_packet(result.packet)
                self._timecode_log.add_packet(result.packet)
            if result.has_failed:
                log.add_failure(result.packet)
            for frame in result.frames:
                frame_index = log.add_frame(frame)
                self._timecode_log.add_frame(frame_index, frame)
                if not frame.is_skipped:
                    frame_indices.append(frame_index)
                if self._sampling_request and frame.sample is not None:
                    sample = FrameSample(frame_index, self.timeline.get_frame_seconds(frame_index), frame.sample)
                    self._sampling_request.listener(sample)
        if frame_indices[:1] == [0] and decoded.orientation:
            first_frame, self._orientation = decoded.frames[0], decoded.orientation
            _, self.aspect = self._compute_display_geometry(first_frame.size, first_frame.pixel_aspect)
        seconds = [self.timeline.get_frame_seconds(frame_index) for frame_index in frame_indices]
        return FrameBatch(np.array(frame_indices, np.int64), np.array(seconds), decoded.luma, decoded.chroma)

    def _compute_display_geometry(
        self, stored_size: tuple[int, int], pixel_aspect: tuple[int, int] | None
    ) -> tuple[FrameGeometry, Fraction]:
        """Return a frame's geometry, and its display aspect ratio after rotation."""
        geometry = self.geometry.compute_frame_geometry(stored_size, 0, pixel_aspect and Fraction(*pixel_aspect))
        return geometry, 1 / geometry.aspect if self._orientation.is_transposed else geometry.aspect

    def build_media(self, uri: str) -> Media:
        """Return the technical metadata that applies to most frames. Call it after reading every batch."""
        geometry, aspect = self._compute_display_geometry(*self._frame_log.geometry_counts.most_common(1)[0][0])
        width, height = geometry.cropped_size
        stored_width, stored_height = (None, None) if geometry.stored_size == (width, height) else geometry.stored_size
        rate = (
            self.image_sequence.rate if self.image_sequence else self.timeline.estimate_frame_rate(*self.declared_rates)
        )
        timecodes = self._timecode_log.compute_timecode_runs(rate)
        is_mostly_interlaced = 2 * self._frame_log.interlaced_frame_count > len(self.timeline)
        # DVCPRO HD 720p is always progressive (SMPTE 370M), but FFmpeg flags it as interlaced at a reduced size.
        is_mostly_interlaced &= (self.stream.cctx.name, geometry.stored_size[1]) != ("dvvideo", 720)
        return Media(
            uri=uri,
            sha256=self.file.compute_sha256(),
            file_size=self.media_source.size,
            container=self.container_format,
            codec=self.stream.cctx.codec.canonical_name,
            width=width,
            height=height,
            stored_width=stored_width,
            stored_height=stored_height,
            aspect=aspect,
            frame_rate=rate,
            interlaced=self.geometry.has_separate_fields or is_mostly_interlaced,
            has_audio=bool(self.container.streams.audio),
            stream=self.stream.index,
            start_timecode=timecodes[0][1] if timecodes else None,
            timecode_jumps=timecodes[1:],
            reel=headers.get_reel_name(self.container, self.stream),
            sound=self._audio_probe.describe_streams(),
            rate_assumed=bool(self.image_sequence and self.image_sequence.is_rate_assumed),
            files=self.media_source.file_count,
        )

    def build_recording_tracks(self) -> list[Track]:
        """Return a tape's dated recordings as one track, or no track if there are no dates.

        Call it after the last batch.
        """
        cues = self._timecode_log.build_recording_cues()
        source = TrackSetting.SOURCE, f"stream {self.stream.index}"
        return [Track("", TrackKind.RECORDINGS, cues, tool=TOOL_NAME, settings=(source,))] if cues else []
