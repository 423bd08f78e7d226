"""Decode one audio stream to blocks of float samples on the video's timeline.

Corrupt audio raises no error. Undecodable packets are omitted, and leave a gap between blocks.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.layout import AudioLayout

from mp7gen.common.arrays import Floats
from mp7gen.video import container_headers as headers
from mp7gen.video.frame_timeline import MAX_PAUSE_SECONDS

BLOCK_SECONDS = 4.0  # Long, to spread Python's overhead over many packets.
MAX_JITTER_SECONDS = 0.1  # A larger difference between a timestamp and the sample count is a discontinuity.
MAX_PLAYBACK_JITTER_SECONDS = 0.02  # Rounded or uneven timestamps must not cause clicks.
MAX_AMPLITUDE = 4.0  # Relative to full scale. Corrupt float samples can have any value.
UNKNOWN_POSITION = "NONE"  # FFmpeg's name for a channel of an unspecified layout.
DECODE_ERRORS = (av.FFmpegError, ValueError)


class AudioBlock(NamedTuple):
    """Consecutive samples of one stream, with shape (channels, n), and each channel's declared position."""

    stream_index: int
    start_seconds: float
    sample_rate: int
    positions: tuple[str, ...]
    samples: Floats

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + int(self.samples.shape[1]) / self.sample_rate


def get_positions(layout: AudioLayout) -> tuple[str, ...]:
    """Return the positions of `layout`. One channel is always mono, and two are always stereo."""
    positions = tuple(channel.name for channel in layout.channels)
    return {1: ("FC",), 2: ("FL", "FR")}.get(len(positions), positions)


def _convert_to_floats(frame: AudioFrame) -> Floats:
    """Return `frame` as planar floats. Integer samples of up to 24 bits convert exactly."""
    stored = frame.to_ndarray()
    if not frame.format.is_planar:
        stored = stored.reshape(frame.samples, -1).T
    if stored.dtype.kind == "f":
        if not (stored.max() <= MAX_AMPLITUDE and stored.min() >= -MAX_AMPLITUDE):  # Also true for NaN.
            stored = np.nan_to_num(stored, posinf=0, neginf=0).clip(-MAX_AMPLITUDE, MAX_AMPLITUDE)
        return np.require(stored, np.float32, ["C", "W"])
    samples = stored.astype(np.float32, order="C")
    if stored.dtype.kind == "u":
        samples -= 128
    samples *= np.float32(2.0 ** (1 - frame.format.bits))
    return samples


class AudioClock:
    """Assigns start times for analysis: they never decrease, and one corrupt timestamp has no effect."""

    def __init__(self, origin_seconds: float, *, allow_discontinuities: bool) -> None:
        self._offset_seconds = -origin_seconds
        self._allow_discontinuities = allow_discontinuities
        self._last_jump_seconds: float | None = None  # The previous frame's timestamp jump, if it exceeded the jitter.

    def add_offset(self, seconds: float) -> None:
        self._offset_seconds += seconds

    def to_timeline_seconds(self, timestamp_seconds: float) -> float:
        return timestamp_seconds + self._offset_seconds

    def resolve_start(self, timestamp_seconds: float, previous_end: float) -> float:
        """Return a frame's start in seconds: `previous_end`, unless two timestamps in a row show a gap."""
        jump_seconds = timestamp_seconds + self._offset_seconds - previous_end
        if -MAX_JITTER_SECONDS <= jump_seconds <= MAX_JITTER_SECONDS:
            self._last_jump_seconds = None
            return previous_end
        previous_jump, self._last_jump_seconds = self._last_jump_seconds, jump_seconds
        if previous_jump is None or abs(jump_seconds - previous_jump) > MAX_JITTER_SECONDS:
            return previous_end
        self._last_jump_seconds = None
        if jump_seconds > 0 and (jump_seconds <= MAX_PAUSE_SECONDS or not self._allow_discontinuities):
            return previous_end + jump_seconds
        # A clock discontinuity. Continue from the previous clock, as the video timeline does.
        self._offset_seconds -= jump_seconds
        return previous_end


class PlaybackClock(AudioClock):
    """Follows the timestamps closely, in both directions, so that a clip stays in sync wherever decoding starts."""

    def resolve_start(self, timestamp_seconds: float, previous_end: float) -> float:
        jump_seconds = timestamp_seconds + self._offset_seconds - previous_end
        if self._allow_discontinuities and not -1 < jump_seconds < MAX_PAUSE_SECONDS:
            self._offset_seconds -= jump_seconds
            return previous_end
        return previous_end + jump_seconds if abs(jump_seconds) > MAX_PLAYBACK_JITTER_SECONDS else previous_end


class StreamDecoder:
    """Decodes the packets of `stream`, and calls `on_block` with blocks at `output_rate`, or at their own rate.

    `end_seconds` is the end of the audio decoded so far, and `failed_spans` has the (start, end) seconds of each
    packet that could not be decoded.
    """

    def __init__(
        self,
        stream: Any,
        stream_index: int,
        clock: AudioClock,
        on_block: Callable[[AudioBlock], None],
        *,
        output_rate: int | None = None,
        block_seconds: float = BLOCK_SECONDS,
    ) -> None:
        self.end_seconds: float | None = None
        self.failed_spans: list[tuple[float, float]] = []
        self._codec, self._stream_index = stream.cctx, stream_index
        self._time_base = float(headers.to_fraction(stream.time_base) or 0)
        self._clock, self._on_block = clock, on_block
        self._output_rate, self._block_seconds = output_rate, block_seconds
        self._failed_seconds = 0.0  # The duration of the packets that have failed since the last frame.
        self._fifo = av.AudioFifo()
        self._resampler: av.AudioResampler | None = None
        self._audio_format: tuple[str, int, int] | None = None
        self._block_end_seconds = 0.0  # When the frames in the FIFO are to be delivered.
        self._run_start_seconds, self._run_sample_count = 0.0, 0

    def decode_packet(self, packet: Any) -> None:
        try:
            frames = self._codec.decode(packet)
        except DECODE_ERRORS:
            if packet is not None:
                self._record_failure(packet)
            return
        for frame in frames:
            sample_count, sample_rate = frame.samples, frame.sample_rate
            if not (sample_count and sample_rate):
                continue
            if (pts := frame.pts) is None:
                start = self.end_seconds or 0.0
            elif self.end_seconds is None:
                start = self._clock.to_timeline_seconds(pts * self._time_base)
            else:
                start = self._clock.resolve_start(pts * self._time_base, self.end_seconds + self._failed_seconds)
            self._failed_seconds = 0.0
            audio_format = frame.format.name, frame.layout.nb_channels, sample_rate
            if start != self.end_seconds or audio_format != self._audio_format:
                self._start_run(start, audio_format)
            self.end_seconds = end = start + sample_count / sample_rate
            frame.pts = None
            try:
                self._fifo.write(frame)
            except DECODE_ERRORS:  # The layout changed, but not the number of channels.
                self._start_run(start, audio_format)
                with suppress(*DECODE_ERRORS):
                    self._fifo.write(frame)
            if end >= self._block_end_seconds:
                self._block_end_seconds = end + self._block_seconds
                self._deliver_frame(self._fifo.read())

    def flush(self) -> None:
        """Drain the decoder, and deliver all remaining samples."""
        self.decode_packet(None)
        self._end_run()

    def _record_failure(self, packet: Any) -> None:
        start = self.end_seconds or 0.0
        if packet.pts is not None:
            start = self._clock.to_timeline_seconds(packet.pts * self._time_base)
        duration_seconds = (packet.duration or 0) * self._time_base
        self.failed_spans.append((start, start + duration_seconds))
        self._failed_seconds += duration_seconds

    def _start_run(self, start_seconds: float, audio_format: tuple[str, int, int]) -> None:
        """Begin a continuous run of audio in one format."""
        self._end_run()
        self._audio_format, self._block_end_seconds = audio_format, start_seconds + self._block_seconds
        self._run_start_seconds, self._run_sample_count = start_seconds, 0
        if self._output_rate not in (None, audio_format[2]):
            self._resampler = av.AudioResampler("fltp", rate=self._output_rate)

    def _end_run(self) -> None:
        if self._fifo.samples:
            self._deliver_frame(self._fifo.read())
        self._deliver_frame(None)
        self._fifo, self._resampler = av.AudioFifo(), None

    def _deliver_frame(self, frame: AudioFrame | None) -> None:
        """Convert `frame` and pass it on. A `frame` of None drains the resampler."""
        frames = [frame] if frame else []
        if self._resampler:
            try:
                frames = self._resampler.resample(frame)
            except DECODE_ERRORS:
                return
        for output in frames:
            start = self._run_start_seconds + self._run_sample_count / output.sample_rate
            self._run_sample_count += output.samples
            positions, samples = get_positions(output.layout), _convert_to_floats(output)
            self._on_block(AudioBlock(self._stream_index, start, output.sample_rate, positions, samples))
