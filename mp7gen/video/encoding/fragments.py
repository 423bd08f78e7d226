"""Encode a viewing copy as independent fragmented MP4 files, with timestamps on the description's timeline.

A browser can therefore start at any fragment, and join fragments that were encoded at different times without a gap.
"""

import io
import math
from collections.abc import Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from threading import Event
from typing import Any

import av
import numpy as np

from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Span
from mp7gen.video.decoding.seeking import TimedFrame
from mp7gen.video.encoding import excerpts
from mp7gen.video.encoding.excerpts import AUDIO_SAMPLE_RATE, StereoSamples
from mp7gen.video.verified_video import VerifiedVideoFile

# Part of the cache key. Increment it when the output changes, so that old and new fragments are not mixed.
FRAGMENT_FORMAT_VERSION = 2
LONGEST_SIDE_PIXELS = 960
VIDEO_CODEC, AUDIO_CODEC = "avc1.64001f", "mp4a.40.2"  # Codec strings for a MIME type.

_VIDEO_TIME_BASE = Fraction(1, 90_000)
_AAC_PACKET_SAMPLES = 1024
# Encoded on both sides of a fragment and then dropped, since each AAC packet depends on its neighbours.
_OVERLAP_SAMPLES = 2 * _AAC_PACKET_SAMPLES
_VIDEO_ENCODER_OPTIONS = {"preset": "superfast", "tune": "zerolatency", "crf": "22"}
_MUXER_OPTIONS = {
    "movflags": "empty_moov+default_base_moof+frag_discont+skip_trailer",
    "frag_duration": str(10**9),
    "use_editlist": "0",
    "avoid_negative_ts": "disabled",
}


class FragmentEncoder(ExitStack):
    """Encode fragments from an open video. Consecutive ones are cheap; `position_seconds` only increases.

    If `frame_rate` is None, the fragments have only audio.
    """

    def __init__(self, video_file: VerifiedVideoFile, frame_rate: Fraction | None) -> None:
        super().__init__()
        self.position_seconds = Fraction(0)
        self._frame_rate = frame_rate
        # Errors reach the server's clients, so they name the file without its directory.
        self._file_name = format_path(video_file.path.name)
        self._audio_reader = self.enter_context(excerpts.StereoAudioReader(video_file))
        self._requested_span: Span | None = None
        spans = iter(lambda: self._requested_span, None)
        self._frames_by_span = self.enter_context(
            closing(excerpts.iter_span_frames(video_file, spans, LONGEST_SIDE_PIXELS))
        )
        self._audio_buffer: tuple[int, StereoSamples] = -_OVERLAP_SAMPLES, np.empty((2, 0), np.float32)

    def encode_fragment(self, span: Span, cancel_event: Event, *, is_last: bool) -> bytes:
        """Return `span` as an MP4 file.

        Raise `VideoError` if FFmpeg fails or `cancel_event` is set. The encoder is then unusable.
        """
        self._requested_span = span
        self.position_seconds = span.end_exclusive
        output_buffer = io.BytesIO()
        try:
            with av.open(output_buffer, "w", "mp4", container_options=_MUXER_OPTIONS) as container:
                packets = []
                if self._frame_rate:
                    video_stream = container.add_stream("libx264", self._frame_rate, _VIDEO_ENCODER_OPTIONS)
                    packets = _encode_video(video_stream, next(self._frames_by_span), span, cancel_event)
                if self._audio_reader.has_audio:
                    audio_stream = excerpts.add_aac_stream(container)
                    packets += self._encode_audio(audio_stream, *_compute_sample_range(span, is_last=is_last))
                container.mux(packets)
        except av.FFmpegError as error:
            raise VideoError(f"{self._file_name}: {error.strerror}") from error
        return output_buffer.getvalue()

    def _read_samples(self, first_sample: int, end_sample: int) -> StereoSamples:
        """Return the samples from `first_sample` up to `end_sample`, reusing the previous fragment's buffer."""
        buffer_start, buffered_samples = self._audio_buffer
        buffered_samples = buffered_samples[:, first_sample - buffer_start :]
        buffer_end = first_sample + buffered_samples.shape[1]
        if buffer_end < end_sample:
            new_samples = self._audio_reader.read_samples(buffer_end, end_sample)
            buffered_samples = np.concatenate([buffered_samples, new_samples], axis=1)
        self._audio_buffer = first_sample, buffered_samples
        return np.ascontiguousarray(buffered_samples[:, : end_sample - first_sample])

    def _encode_audio(self, stream: Any, first_sample: int, end_sample: int) -> list[Any]:
        padded_start = first_sample - _OVERLAP_SAMPLES
        samples = self._read_samples(padded_start, end_sample + _OVERLAP_SAMPLES)
        audio_frame = excerpts.build_audio_frame(np.nan_to_num(samples).clip(-1, 1), pts=padded_start)
        packets = [*stream.encode(audio_frame), *stream.encode()]
        return [packet for packet in packets if first_sample <= packet.pts < end_sample]


def _compute_sample_range(span: Span, *, is_last: bool) -> tuple[int, int]:
    """Return the first and end sample of `span` in whole AAC packets. Only the last fragment's end is rounded up."""
    first_packet = math.floor(span.start * AUDIO_SAMPLE_RATE / _AAC_PACKET_SAMPLES)
    round_end = math.ceil if is_last else math.floor
    end_packet = round_end(span.end_exclusive * AUDIO_SAMPLE_RATE / _AAC_PACKET_SAMPLES)
    return first_packet * _AAC_PACKET_SAMPLES, end_packet * _AAC_PACKET_SAMPLES


def _encode_video(stream: Any, frames: Iterator[TimedFrame], span: Span, cancel_event: Event) -> list[Any]:
    """Encode `frames` as packets whose durations fill `span` exactly, even at a variable frame rate."""
    stream.time_base = stream.cctx.time_base = _VIDEO_TIME_BASE
    stream.cctx.thread_count = 1  # Several fragments are encoded in parallel instead.
    packets, previous_pts = [], None
    for time, frame in frames:
        if cancel_event.is_set():
            raise VideoError("the request for this fragment was cancelled")
        pts = round((span.start if previous_pts is None else time) / _VIDEO_TIME_BASE)
        if previous_pts is None:
            codec = stream.cctx
            codec.width, codec.height = frame.width, frame.height
            codec.colorspace, codec.color_range = frame.colorspace, frame.color_range
        elif pts <= previous_pts:
            continue
        frame.pts, frame.time_base, previous_pts = pts, _VIDEO_TIME_BASE, pts
        packets += stream.encode(frame)
    if previous_pts is None:
        raise VideoError(f"the video has no frame at {float(span.start):g} s: it is shorter than its description")
    packets += stream.encode()
    end_timestamps = [*(packet.pts for packet in packets[1:]), round(span.end_exclusive / _VIDEO_TIME_BASE)]
    for packet, end_pts in zip(packets, end_timestamps, strict=True):
        packet.duration = max(end_pts - packet.pts, 1)
    return packets
