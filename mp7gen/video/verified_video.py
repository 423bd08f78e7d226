"""Locate the video file of a description, and verify that it is the described video."""

import logging
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Self

from mp7gen.common.frames import FRAME_WIDTH, Bytes, resize_for_analysis
from mp7gen.descriptors import color_layout
from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import ColorLayout, Description, Media, SoundStream, StretchKind
from mp7gen.video.decoding.seeking import StreamSource
from mp7gen.video.decoding.stills import extract_stills, iter_stills
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.sources.candidate_paths import list_candidate_paths
from mp7gen.video.sources.media_source import MediaSource
from mp7gen.video.sources.source_resolution import resolve_media_source, resolve_source_by_size

logger = logging.getLogger(__name__)

MAX_HASHED_BYTES = 32 << 20
SAME_SIZE_PROBE_COUNT, OTHER_SIZE_PROBE_COUNT = 3, 7
# The largest accepted distance between a described keyframe and the same frame of a viewing copy.
MAX_COLOR_LAYOUT_DISTANCE = 16


@dataclass(frozen=True)
class VerifiedVideoFile:
    """A video file, with the decoding options that reproduce the times in its description."""

    path: Path
    stream: int | None = None
    can_seek: bool = False
    is_original: bool = False  # True for the described file, False for a viewing copy.
    rate: Fraction | None = None  # Frame rate for an image sequence whose headers have none.
    media_source: MediaSource | None = None  # All of its files. If None, they are resolved from `path`.
    sound: tuple[SoundStream, ...] = ()  # The described audio streams, if this is the described file.
    audio_streams: str | None = None  # The streams to play instead of the main mix, as in `Settings.audio_streams`.

    @cached_property
    def stream_source(self) -> StreamSource:
        return StreamSource(self.media_source or resolve_media_source(self.path), self.stream, self.rate)

    def open_demuxer(self) -> Demuxer:
        return Demuxer(self.stream_source.media_source, stream=self.stream, rate=self.rate)

    def extract_stills[Result](
        self, seconds: Sequence[float], callback: Callable[[int, Bytes], Result], *, longest_side: int | None = None
    ) -> list[Result | None]:
        """Return `callback(index, rgb)` for the image at each time, or None for a time past the end."""
        return self._extract_stills(seconds, callback, longest_side)

    def iter_stills(
        self, seconds: Sequence[float], *, longest_side: int | None = None
    ) -> Generator[tuple[Fraction, Bytes]]:
        """Yield (frame start, RGB image) for each of the ascending, closely spaced `seconds`, until the video ends."""
        return iter_stills(
            self.stream_source.media_source,
            seconds,
            longest_side=longest_side,
            stream=self.stream,
            rate=self.rate,
            allow_seek=self.can_seek,
        )

    def find_frame_starts(self, seconds: Sequence[float]) -> list[Fraction | None]:
        """Return the exact start of the frame displayed at each time, or None for a time past the end."""
        frame_starts: dict[int, Fraction] = {}
        self._extract_stills(seconds, lambda *_: None, 16, frame_starts)
        return [frame_starts.get(index) for index in range(len(seconds))]

    def _extract_stills[Result](
        self,
        seconds: Sequence[float],
        callback: Callable[[int, Bytes], Result],
        longest_side: int | None,
        frame_starts: dict[int, Fraction] | None = None,
    ) -> list[Result | None]:
        return extract_stills(
            self.stream_source.media_source,
            seconds,
            callback,
            longest_side=longest_side,
            stream=self.stream,
            rate=self.rate,
            allow_seek=self.can_seek,
            frame_starts=frame_starts,
        )


@dataclass(frozen=True)
class ExpectedVideo:
    """The values of a description that locate its video and distinguish it from other files."""

    media: Media
    has_breaks: bool  # The timestamps jump, so seeking is unreliable.
    keyframe_layouts: Sequence[tuple[float, ColorLayout]]  # (time in seconds, ColorLayout), in time order.

    @classmethod
    def from_description(cls, description: Description) -> Self:
        has_breaks = any(stretch.kind is StretchKind.BREAK for stretch in description.stretches)
        keyframe_layouts = [
            (float(keyframe.span.start), keyframe.color_layout)
            for shot in description.shots
            for keyframe in shot.keyframes
            if keyframe.color_layout
        ]
        return cls(description.media, has_breaks, keyframe_layouts)


def find_verified_video(
    description: Description, description_path: StrPath | None, video: StrPath | None = None
) -> VerifiedVideoFile:
    """Return the described video or a viewing copy of it.

    It is `video` if that is given, or else the description's media URI, resolved against `description_path`. Raise
    `MissingFileError` if there is no such file, and `VideoError` if it is a different video.
    """
    return find_expected_video(ExpectedVideo.from_description(description), description_path, video)


def find_expected_video(
    expected: ExpectedVideo, description_path: StrPath | None, video: StrPath | None = None
) -> VerifiedVideoFile:
    """Do what `find_verified_video` does, for a caller that has not read the whole description."""
    candidates = [Path(video)] if video is not None else list_candidate_paths(expected.media.uri, description_path)
    for path in candidates[:-1]:
        try:
            return _verify_video(expected, path, is_explicit=False)
        except VideoError as error:
            logger.debug("trying the next candidate path: %s", error)
    return _verify_video(expected, candidates[-1], is_explicit=video is not None)


def _verify_video(expected: ExpectedVideo, path: Path, *, is_explicit: bool) -> VerifiedVideoFile:
    """Return the video at `path` if its hash or keyframes match `expected`, or else raise `VideoError`.

    `is_explicit` means that the caller gave `path`, which is then trusted if there are no keyframes to compare.
    """
    media = expected.media
    source = resolve_source_by_size(path, media.file_size)
    has_same_size = source.size == media.file_size
    has_same_hash = has_same_size and source.size <= MAX_HASHED_BYTES and source.compute_sha256() == media.sha256
    video_file = VerifiedVideoFile(
        path=source.path,
        stream=media.stream if has_same_size else None,
        can_seek=not expected.has_breaks,
        is_original=has_same_size,
        rate=media.frame_rate,
        media_source=source,
        sound=media.sound if has_same_size else (),
    )
    if has_same_hash:
        return video_file
    if media.is_audio_only and has_same_size and source.size <= MAX_HASHED_BYTES and media.sha256 and not is_explicit:
        # There are no keyframes to compare, and uncompressed recordings of one duration all have the same size.
        raise VideoError(f"{format_path(path)}: it is not the recording that was described")
    probe_count = SAME_SIZE_PROBE_COUNT if has_same_size else OTHER_SIZE_PROBE_COUNT
    is_match = _compare_keyframes(expected, video_file, probe_count)
    if is_match is None:
        is_match = is_explicit or has_same_size or media.file_size is None
    if not is_match and has_same_size:
        raise VideoError(
            f"{format_path(path)}: it has the described size but other frames, so it is corrupt or is not the video "
            "that was described"
        )
    if not is_match:
        raise VideoError(f"{format_path(path)}: it is not the video that was described")
    return video_file


def _compare_keyframes(expected: ExpectedVideo, video_file: VerifiedVideoFile, probe_count: int) -> bool | None:
    """Return whether evenly spaced keyframes match their described ColorLayout, or None if no keyframe has one."""
    described_layouts = expected.keyframe_layouts
    if not described_layouts:
        return None
    probe_count = min(probe_count, len(described_layouts))
    probes = [
        described_layouts[len(described_layouts) * (2 * probe_index + 1) // (2 * probe_count)]
        for probe_index in range(probe_count)
    ]

    def is_matching_frame(index: int, rgb: Bytes) -> bool:
        actual_layout = color_layout.to_vector(color_layout.compute_color_layouts(resize_for_analysis(rgb)[None])[0])
        expected_layout = color_layout.to_vector(probes[index][1])
        return bool(color_layout.compute_distances(actual_layout, expected_layout) <= MAX_COLOR_LAYOUT_DISTANCE)

    probe_seconds = [seconds for seconds, _ in probes]
    results = video_file.extract_stills(probe_seconds, is_matching_frame, longest_side=2 * FRAME_WIDTH)
    return results.count(True) >= 0.8 * probe_count
