"""Encode time spans of an audio recording as M4A files with AAC audio."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import av

from mp7gen.errors import VideoError
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.video.encoding import excerpts
from mp7gen.video.encoding.excerpts import AUDIO_SAMPLE_RATE, StereoAudioReader
from mp7gen.video.encoding.mp4 import Excerpt
from mp7gen.video.verified_video import VerifiedVideoFile

AUDIO_CLIP_FILE_TYPE = output_guard.OutputType("a clip", allowed_suffixes=(".m4a",))
_BIT_RATE = 192_000
_BLOCK_SAMPLES = 5 * AUDIO_SAMPLE_RATE


def write_audio_excerpts(
    audio_file: VerifiedVideoFile, requested_excerpts: Sequence[Excerpt], on_progress: Callable[[float], None]
) -> Iterator[Path]:
    """Write each excerpt and yield its path. See `mp4.write_excerpts` for `on_progress`."""
    with ExitStack() as reader_cleanup, translate_os_errors(requested_excerpts[0].path.parent):
        audio_reader, position = None, 0
        for excerpt in sorted(requested_excerpts, key=lambda excerpt: excerpt.span):
            start, end = (round(time * AUDIO_SAMPLE_RATE) for time in (excerpt.span.start, excerpt.span.end_exclusive))
            if audio_reader is None or start < position:  # A reader only moves forwards, and handles overlap.
                reader_cleanup.close()
                audio_reader = reader_cleanup.enter_context(StereoAudioReader(audio_file))
            _write_excerpt(excerpt, audio_reader, range(start, end), on_progress)
            position = end
            yield excerpt.path


def _write_excerpt(
    excerpt: Excerpt, audio_reader: StereoAudioReader, sample_range: range, on_progress: Callable[[float], None]
) -> None:
    temporary_path = excerpt.path.absolute().with_name(f".{uuid4().hex}.part")
    try:
        with av.open(os.fspath(temporary_path), "w", "ipod", container_options={"movflags": "+faststart"}) as container:
            container.metadata.update(excerpt.tags)
            stream = excerpts.add_aac_stream(container)
            stream.cctx.bit_rate = _BIT_RATE
            for start in sample_range[::_BLOCK_SAMPLES]:
                samples = audio_reader.read_samples(start, min(start + _BLOCK_SAMPLES, sample_range.stop))
                container.mux(stream.encode(excerpts.build_audio_frame(samples, pts=start - sample_range.start)))
                on_progress(samples.shape[1] / AUDIO_SAMPLE_RATE)
            container.mux(stream.encode(None))
        output_guard.move_output(temporary_path, excerpt.path, AUDIO_CLIP_FILE_TYPE, overwrite=excerpt.overwrite)
    except av.FFmpegError as error:
        raise VideoError(f"{format_path(excerpt.path)}: cannot write the clip: {error.strerror}") from error
    finally:
        temporary_path.unlink(missing_ok=True)
