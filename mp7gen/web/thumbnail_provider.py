"""The interface through which an offline or a served page gets its thumbnails and player sources."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Description, Media, Span
from mp7gen.video.audio_demuxer import AudioDemuxer, is_audio_recording
from mp7gen.video.container_headers import describe_audio_streams
from mp7gen.video.file_probe import read_header_summary
from mp7gen.video.verified_video import VerifiedVideoFile
from mp7gen.web.player_source import PlayerSource, VideoProperties
from mp7gen.web.thumbnails import Thumbnail


class VideoThumbnails(NamedTuple):
    """The thumbnails of one video: one per requested time, or None where no image is available."""

    thumbnails: list[Thumbnail | None]
    source_index: int  # Index of the video in `ThumbnailProvider.player_sources`.


class ThumbnailProvider(ABC):
    """Collect the thumbnails and player sources of one page. `warnings` explains any missing thumbnail."""

    def __init__(self) -> None:
        self.player_sources: list[PlayerSource] = []
        self.warnings: list[str] = []
        self._prefix_warnings_with_name = True

    def set_expected_counts(self, thumbnail_count: int, *, video_count: int | None = None) -> None:
        """Declare the size of the page before adding videos. If `video_count` is 1, warnings omit the video's name."""
        self._prefix_warnings_with_name = video_count != 1

    @abstractmethod
    def add_described_video(
        self,
        description: Description,
        seconds: Sequence[float],
        description_path: StrPath | None,
        video_path: StrPath | None = None,
        *,
        spans: Sequence[Span] = (),
    ) -> VideoThumbnails:
        """Add the video of `description` to `player_sources`, and return a thumbnail for each time in `seconds`.

        An audio recording's thumbnails are the waveforms of `spans`, one per time, or else those around each time.
        """

    @abstractmethod
    def add_query_video(self, query_path: str, seconds: Sequence[float]) -> VideoThumbnails:
        """Like `add_described_video`, for a video or still image that has no description."""

    def _register_source(
        self, player_source: PlayerSource, thumbnails: list[Thumbnail | None], warning: str | None = None
    ) -> VideoThumbnails:
        self.player_sources.append(player_source)
        if warning:
            self.warnings.append(f"{player_source.name}: {warning}" if self._prefix_warnings_with_name else warning)
        return VideoThumbnails(thumbnails, len(self.player_sources) - 1)


def read_video_properties(video_file: VerifiedVideoFile) -> VideoProperties:
    """Read the container, codec, frame rate and span from the headers. The span is empty if no duration is declared."""
    if is_audio_recording(video_file.stream_source.media_source):
        with AudioDemuxer(video_file.stream_source.media_source) as demuxer:
            audio_streams = describe_audio_streams(demuxer.container)
            media = Media(container=demuxer.container_format, has_audio=True, sound=audio_streams, is_audio_only=True)
            return VideoProperties(media, Span(Fraction(0), Fraction(demuxer.declared_end or 0)))
    start = video_file.find_frame_starts([0])[0] or Fraction(0)
    headers = read_header_summary(video_file)
    media = Media(
        container=video_file.path.suffix[1:].lower() or None,
        codec=headers.codec,
        frame_rate=headers.frame_rate,
        has_audio=headers.has_audio,
    )
    return VideoProperties(media, Span(start, max(start, Fraction(headers.end_seconds or 0))))
