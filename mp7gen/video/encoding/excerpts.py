"""Decode the frames and audio of spans of a video at full quality, in the format that the H.264 encoder needs."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import chain
from math import inf

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.filter import Graph
from av.video.frame import PictureType, VideoFrame
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from mp7gen.model import Span
from mp7gen.model.audio_channels import MAIN_MIX
from mp7gen.video import container_headers as headers
from mp7gen.video.audio.audio_source import AudioSource
from mp7gen.video.audio.mixing import downmix_to_stereo, list_mix_streams, mix_window
from mp7gen.video.audio.stream_decoder import PlaybackClock
from mp7gen.video.conversion.display_converter import UNSPECIFIED_COLOUR_SPACE
from mp7gen.video.decoding.seeking import (
    TIME_TOLERANCE_SECONDS,
    SeekError,
    SeekingDecoder,
    TimedFrame,
    is_seek_accurate,
)
from mp7gen.video.playback_mix import resolve_mix_plan
from mp7gen.video.verified_video import VerifiedVideoFile

AUDIO_SAMPLE_RATE = 48000
StereoSamples = NDArray[np.float32]  # Shape (2, n): left and right.

_BT709_MATRIX, _BT601_MATRIX = 1, 6  # H.273 matrix numbers.
_AUDIO_PREROLL_SECONDS = 1  # An audio decoder needs the packets before the requested one.
_MIN_AUDIO_SEEK_SECONDS = 5
_AUDIO_WINDOW_SECONDS = 0.25  # Short, so that a viewing copy's first fragment is ready quickly.


def add_aac_stream(container: OutputContainer) -> AudioStream:
    return container.add_stream("aac", AUDIO_SAMPLE_RATE, {"aac_coder": "fast"}, layout="stereo")


def build_audio_frame(samples: StereoSamples, *, pts: int) -> av.AudioFrame:
    """Wrap `samples` for the AAC encoder. `pts` is the index of the first sample in the output stream."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout="stereo")
    frame.sample_rate = AUDIO_SAMPLE_RATE
    frame.time_base = Fraction(1, AUDIO_SAMPLE_RATE)
    frame.pts = pts
    return frame


class _SpanReader(SeekingDecoder):
    """Decodes every frame of ascending spans, seeking between them where that is faster."""

    def __init__(self, video_file: VerifiedVideoFile, longest_side: int | None, sequential_until: float) -> None:
        super().__init__(video_file.stream_source, longest_side, sequential_until)
        self._frames, first_frame = self.start_decoding()
        self._buffered_frames = deque([first_frame])

    def iter_frames(self, span: Span) -> Iterator[TimedFrame]:
        """Yield `span`'s frames, from the one displayed at its start. Successive spans must ascend and not overlap."""
        if self._should_seek(float(span.start)):
            self._frames, first_frame = self._seek_before(float(span.start))
            self._buffered_frames = deque([first_frame])
        current_frame = self._buffered_frames.popleft()
        for next_frame in chain([*self._buffered_frames], self._frames):
            if next_frame[0] > span.start + TIME_TOLERANCE_SECONDS:
                yield current_frame
                if next_frame[0] >= span.end_exclusive - TIME_TOLERANCE_SECONDS:
                    self._buffered_frames = deque([current_frame, next_frame])
                    return
            current_frame = next_frame
        self._buffered_frames = deque([current_frame])
        if span.start < self.timeline.get_frame_time(len(self.timeline)):
            yield current_frame

    def convert_for_encoding(self, frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
        """Yield `frames` as progressive 8-bit 4:2:0 of one even size, upright and with square pixels."""
        frames, reformatter = iter(frames), VideoReformatter()
        if not (first_frame := next(frames, None)):
            return
        height, width = self.display_converter.convert_to_rgb(first_frame[1], self._longest_side).shape[:2]
        needs_only_scaling = self.display_converter.needs_only_scaling(first_frame[1])
        frames = chain([first_frame], frames)
        for time, frame in _deinterlace_frames(frames) if needs_only_scaling else frames:
            if not needs_only_scaling:
                rgb = self.display_converter.convert_to_rgb(frame, self._longest_side)
                frame = VideoFrame.from_ndarray(rgb, format="rgb24")
            colour_matrix = frame.colorspace if needs_only_scaling else _BT709_MATRIX
            # Players infer a missing tag from the frame size, which scaling may change.
            if colour_matrix == UNSPECIFIED_COLOUR_SPACE:
                is_high_definition = self.display_converter.compute_geometry(frame).is_high_definition
                colour_matrix = _BT709_MATRIX if is_high_definition else _BT601_MATRIX
            frame = reformatter.reformat(
                frame,
                width=max(2, width & ~1),
                height=max(2, height & ~1),
                format="yuv420p",
                dst_colorspace=None if needs_only_scaling else Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                interpolation="BICUBIC",
                threads=1,
            )
            # Reset `pict_type`, or the encoder would copy the source's frame types.
            frame.colorspace, frame.pict_type = colour_matrix, PictureType.NONE
            yield time, frame


def _deinterlace_frames(frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
    graph, frame_format = None, None
    times: deque[Fraction] = deque()

    def filter_frame(frame: VideoFrame | None) -> Iterator[TimedFrame]:
        """Push `frame` (None to flush) into the filter graph, and yield the frames that are ready."""
        if graph:
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    progressive_frame = graph.vpull()
                    yield times.popleft(), progressive_frame

    for frame_index, (time, frame) in enumerate(frames):
        if frame_format != (frame.width, frame.height, frame.format.name) and (graph or frame.interlaced_frame):
            yield from filter_frame(None)
            graph, frame_format = Graph(), (frame.width, frame.height, frame.format.name)
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
            )
            graph.link_nodes(source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink"))
            graph.configure()
        if graph:
            frame.pts = frame_index
            times.append(time)
            yield from filter_frame(frame)
        else:
            yield time, frame
    yield from filter_frame(None)


def iter_span_frames(
    video_file: VerifiedVideoFile, spans: Iterable[Span], longest_side: int | None = None
) -> Generator[Iterator[TimedFrame]]:
    """Yield, for each span, an iterator over its (time, frame) pairs. `spans` must ascend and not overlap."""
    sequential_until = 0.0 if video_file.can_seek and is_seek_accurate(video_file.stream_source) else inf
    with ExitStack() as exit_stack:
        reader = exit_stack.enter_context(_SpanReader(video_file, longest_side, sequential_until))
        for span in spans:
            frames = reader.iter_frames(span)
            try:
                first_frame = next(frames, None)
            except SeekError:  # Reopen, and decode sequentially to twice this time, as `extract_stills` does.
                exit_stack.close()
                reader = exit_stack.enter_context(_SpanReader(video_file, longest_side, 2 * float(span.start) + 1))
                first_frame = next(frames := reader.iter_frames(span), None)
            yield reader.convert_for_encoding(chain([first_frame], frames) if first_frame else ())


class StereoAudioReader(ExitStack):
    """Reads the main mix forwards, filling its gaps with silence."""

    def __init__(self, video_file: VerifiedVideoFile) -> None:
        super().__init__()
        self._plan, self._can_seek = resolve_mix_plan(video_file), video_file.can_seek
        self._source = self.enter_context(AudioSource(video_file.stream_source.media_source))
        self.has_audio = bool(self._source.stream_headers)
        self._blocks = self._iter_blocks()
        self._block_start, self._block = 0, np.empty((2, 0), np.float32)

    def _create_clock(self, container: InputContainer) -> PlaybackClock:
        return PlaybackClock(float(headers.get_playback_origin(container)), allow_discontinuities=not self._can_seek)

    def _iter_blocks(self) -> Iterator[tuple[int, StereoSamples]]:
        """Yield (index of the first sample, samples) from the source's current position."""
        stream_indices = list_mix_streams(self._plan, MAIN_MIX)
        for window in self._source.iter_windows(
            stream_indices, AUDIO_SAMPLE_RATE, window_seconds=_AUDIO_WINDOW_SECONDS, create_clock=self._create_clock
        ):
            if block := mix_window(window, self._plan, MAIN_MIX):
                yield round(block.start_seconds * AUDIO_SAMPLE_RATE), downmix_to_stereo(block)

    def read_samples(self, start_sample: int, end_sample: int) -> StereoSamples:
        """Return samples `start_sample` to `end_sample`, counted from the playback origin.

        Successive ranges must ascend.
        """
        is_far_ahead = start_sample - self._block_start > _MIN_AUDIO_SEEK_SECONDS * AUDIO_SAMPLE_RATE
        if (
            self._can_seek
            and is_far_ahead
            and self._source.seek(start_sample / AUDIO_SAMPLE_RATE - _AUDIO_PREROLL_SECONDS)
        ):
            self._blocks = self._iter_blocks()
            self._block_start, self._block = start_sample, self._block[:, :0]
        samples = np.zeros((2, end_sample - start_sample), np.float32)
        for block in chain([(self._block_start, self._block)], self._blocks):
            self._block_start, self._block = block
            block_end = self._block_start + self._block.shape[1]
            overlap_start, overlap_end = max(start_sample, self._block_start), min(end_sample, block_end)
            if overlap_start < overlap_end:
                overlap = self._block[:, overlap_start - self._block_start : overlap_end - self._block_start]
                samples[:, overlap_start - start_sample : overlap_end - start_sample] = overlap
            if self._block.size and block_end >= end_sample:
                break
        else:
            self._block_start, self._block = end_sample, self._block[:, :0]
        return samples
