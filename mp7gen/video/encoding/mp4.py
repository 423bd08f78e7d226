"""Encode time spans of a video as MP4 files with H.264 video and AAC audio."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import av
from av.video.frame import VideoFrame

from mp7gen.errors import VideoError
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.model import Span
from mp7gen.video.decoding.seeking import TIME_TOLERANCE_SECONDS, TimedFrame
from mp7gen.video.encoding import excerpts
from mp7gen.video.encoding.excerpts import AUDIO_SAMPLE_RATE, StereoSamples
from mp7gen.video.verified_video import VerifiedVideoFile

_HANDLER_NAME = "mp7gen clip"
CLIP_FILE_TYPE = output_guard.OutputType("a clip", allowed_suffixes=(".mp4",))
_AUDIO_BLOCK_SAMPLES = AUDIO_SAMPLE_RATE // 2


@dataclass(frozen=True, slots=True)
class EncoderSettings:
    """x264's constant rate factor and preset, and an optional limit in pixels on the longer side of the frame."""

    crf: int = 22
    preset: str = "veryfast"
    longest_side: int | None = None


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A time span of a video, with the output path and container tags of its MP4 file."""

    span: Span
    path: Path
    tags: Mapping[str, str] = field(default_factory=dict)
    overwrite: bool = False  # see `output_guard.write_output`


class _Mp4Writer:
    """Encodes one excerpt to a temporary file, which `finalize_file` renames to the output path."""

    def __init__(
        self,
        excerpt: Excerpt,
        frame_rate: Fraction,
        encoder_settings: EncoderSettings,
        thread_count: int,
        *,
        has_audio: bool,
    ) -> None:
        self.excerpt, self._frame_seconds = excerpt, 1 / frame_rate
        self._temporary_path = excerpt.path.absolute().with_name(f".{uuid4().hex}.part")
        self._container = av.open(
            os.fspath(self._temporary_path), "w", "mp4", container_options={"movflags": "+faststart"}
        )
        self._container.metadata.update(excerpt.tags)
        options = {"crf": str(encoder_settings.crf), "preset": encoder_settings.preset}
        self._video_stream: Any = self._container.add_stream("libx264", frame_rate, options)
        self._video_stream.metadata["handler_name"] = _HANDLER_NAME
        self._time_base = Fraction(1, frame_rate.numerator * math.ceil(10_000 / frame_rate.numerator))
        self._video_stream.time_base = self._video_stream.cctx.time_base = self._time_base
        self._video_stream.cctx.thread_type, self._video_stream.cctx.thread_count = "FRAME", thread_count
        self._audio_stream: Any = excerpts.add_aac_stream(self._container) if has_audio else None
        self._start_sample = _to_sample_index(excerpt.span.start)
        self._end_sample = _to_sample_index(excerpt.span.end_exclusive)
        self._last_frame: VideoFrame | None = None
        self._last_pts = 0  # Overlapping excerpts share frames, so another writer may change `_last_frame.pts`.

    def add_frame(self, time: Fraction, frame: VideoFrame) -> None:
        """Encode `frame` at the source time `time`, unless its timestamp is not after the previous frame's."""
        if self._last_frame is None:
            self._configure_encoder(frame)
            pts = 0
        else:
            pts = round((time - self.excerpt.span.start) / self._time_base)
            if pts <= self._last_pts:
                return
        frame.pts, frame.time_base = pts, self._time_base
        self._last_frame, self._last_pts = frame, pts
        self._encode_frame(frame)

    def _configure_encoder(self, first_frame: VideoFrame) -> None:
        codec = self._video_stream.cctx
        codec.width, codec.height = first_frame.width, first_frame.height
        codec.colorspace, codec.color_range = first_frame.colorspace, first_frame.color_range

    def _encode_frame(self, frame: VideoFrame | None) -> None:
        """Encode and mux `frame`, or flush the encoder if it is None."""
        for packet in self._video_stream.encode(frame):
            packet.duration = round(self._frame_seconds / self._time_base)
            self._container.mux(packet)

    def add_audio(self, start_sample: int, samples: StereoSamples) -> None:
        """Encode the part of `samples` that lies within the excerpt. They begin at the source sample `start_sample`."""
        first = max(0, self._start_sample - start_sample)
        end = max(0, self._end_sample - start_sample)
        if (excerpt_samples := samples[:, first:end]).size:
            audio_frame = excerpts.build_audio_frame(excerpt_samples, pts=max(0, start_sample - self._start_sample))
            self._container.mux(self._audio_stream.encode(audio_frame))

    def finalize_file(self) -> None:
        """Flush the encoders, close the file and rename it to the output path."""
        assert self._last_frame is not None
        # Repeat a held frame, such as a slide, at the end.
        if self.excerpt.span.duration - self._last_pts * self._time_base > 1.5 * self._frame_seconds:
            self.add_frame(self.excerpt.span.end_exclusive - self._frame_seconds, self._last_frame)
        self._encode_frame(None)
        if self._audio_stream:
            self._container.mux(self._audio_stream.encode(None))
        self._container.close()
        output_guard.move_output(
            self._temporary_path, self.excerpt.path, CLIP_FILE_TYPE, overwrite=self.excerpt.overwrite
        )

    def close(self) -> None:
        with suppress(av.FFmpegError):
            self._container.close()
        self._temporary_path.unlink(missing_ok=True)


def _to_sample_index(time: Fraction) -> int:
    return round(time * AUDIO_SAMPLE_RATE)


def _group_overlapping_excerpts(requested_excerpts: Sequence[Excerpt]) -> Iterator[tuple[Span, list[Excerpt]]]:
    """Yield (total span, excerpts) for each group of overlapping excerpts, so that the group is decoded once."""
    remaining = sorted(requested_excerpts, key=lambda excerpt: excerpt.span, reverse=True)
    while remaining:
        group = [remaining.pop()]
        end = group[0].span.end_exclusive
        while remaining and remaining[-1].span.start < end:
            group.append(remaining.pop())
            end = max(end, group[-1].span.end_exclusive)
        yield Span(group[0].span.start, end), group


def write_excerpts(
    video_file: VerifiedVideoFile,
    requested_excerpts: Sequence[Excerpt],
    frame_rate: Fraction,
    encoder_settings: EncoderSettings,
    *,
    thread_count: int = 0,
    on_progress: Callable[[float], None] = lambda seconds: None,
) -> Iterator[Path]:
    """Write each excerpt, starting with the frame displayed at its start time, and yield its path.

    An excerpt past the end of the video is not written. `frame_rate` is the nominal rate. `on_progress` is called with
    the seconds encoded since its last call, and may raise an exception to cancel.
    """
    groups = list(_group_overlapping_excerpts(requested_excerpts))
    frame_iterators = excerpts.iter_span_frames(video_file, [span for span, _ in groups], encoder_settings.longest_side)
    with (
        closing(frame_iterators),
        excerpts.StereoAudioReader(video_file) as audio_reader,
        translate_os_errors(requested_excerpts[0].path.parent),
    ):
        for (span, group), frames in zip(groups, frame_iterators, strict=True):
            with ExitStack() as stack:

                def open_writer(excerpt: Excerpt, stack: ExitStack = stack) -> _Mp4Writer:
                    has_audio = audio_reader.has_audio
                    writer = _Mp4Writer(excerpt, frame_rate, encoder_settings, thread_count, has_audio=has_audio)
                    return stack.enter_context(closing(writer))

                try:
                    yield from _write_excerpt_group(span, group, frames, audio_reader, open_writer, on_progress)
                except av.FFmpegError as error:
                    raise VideoError(
                        f"{format_path(group[0].path)}: cannot write the clip: {error.strerror}"
                    ) from error


def _write_excerpt_group(
    span: Span,
    group: list[Excerpt],
    frames: Iterator[TimedFrame],
    audio_reader: excerpts.StereoAudioReader,
    open_writer: Callable[[Excerpt], _Mp4Writer],
    on_progress: Callable[[float], None],
) -> Iterator[Path]:
    """Feed `frames` and the matching audio to a writer for each excerpt in `group`, and yield each completed path."""
    pending_excerpts, next_sample = group[::-1], _to_sample_index(span.start)
    writers: list[_Mp4Writer] = []
    if not (current_frame := next(frames, None)):
        return
    for next_frame in chain(frames, [None]):
        frame_end = next_frame[0] if next_frame else span.end_exclusive
        while pending_excerpts and (
            not next_frame or pending_excerpts[-1].span.start < frame_end - TIME_TOLERANCE_SECONDS
        ):
            writers.append(open_writer(pending_excerpts.pop()))
        for writer in writers:
            writer.add_frame(*current_frame)
        completed_writers = [
            candidate
            for candidate in writers
            if not next_frame or candidate.excerpt.span.end_exclusive <= frame_end + TIME_TOLERANCE_SECONDS
        ]
        # Read audio in blocks and never ahead of the video, so that a writer opened later receives its first samples.
        end_sample = _to_sample_index(frame_end)
        min_sample_count = 1 if completed_writers else _AUDIO_BLOCK_SAMPLES
        while audio_reader.has_audio and end_sample - next_sample >= min_sample_count:
            samples = audio_reader.read_samples(next_sample, min(end_sample, next_sample + 20 * _AUDIO_BLOCK_SAMPLES))
            for writer in writers:
                writer.add_audio(next_sample, samples)
            next_sample += samples.shape[1]
        on_progress(float(frame_end - max(current_frame[0], span.start)) * len(writers))
        for writer in completed_writers:
            writer.finalize_file()
            writers.remove(writer)
            yield writer.excerpt.path
        current_frame = next_frame or current_frame
