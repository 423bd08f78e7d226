"""What the video and audio pipelines share: their parameters, their default passes, and the assembly of the results."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from mp7gen.analysis.audio.audio_passes import AudioPasses
from mp7gen.analysis.audio.results import AudioResults
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import StrPath
from mp7gen.filesystem.uris import build_media_uri
from mp7gen.model import Description, Media, Span, Stretch, StretchKind, Track
from mp7gen.model.unread_streams import build_unread_setting
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.recognition_passes import RecognitionPasses
from mp7gen.settings import Settings
from mp7gen.version import TOOL_NAME
from mp7gen.video.audio_demuxer import AudioDemuxer
from mp7gen.video.captions.caption_reader import CaptionReader
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.audio_reader import AudioReader
from mp7gen.video.streams.chapter_tracks import read_chapter_tracks
from mp7gen.video.streams.stream_inventory import find_unread_streams
from mp7gen.video.streams.subtitle_tracks import EmbeddedSubtitleReader, assign_track_ids
from mp7gen.video.subtitles.sidecar_tracks import read_sidecar_tracks


@dataclass(frozen=True)
class PassRequest:
    """The parameters of every decoding of a file. `pipeline.describe` documents them."""

    path: StrPath
    recognition: RecognitionOptions
    progress: ProgressCallback | None
    threads: int | None

    def load_recognition_passes(self, *, is_audio_only: bool = False) -> RecognitionPasses:
        recognition = self.recognition.select_audio_passes() if is_audio_only else self.recognition
        return RecognitionPasses(recognition, self.threads, self.progress)


@dataclass(frozen=True)
class DescribeRequest(PassRequest):
    """The parameters of a decoding that produces a whole description."""

    settings: Settings
    uri: str | None

    @property
    def media_uri(self) -> str:
        return build_media_uri(self.path) if self.uri is None else self.uri


class DescriptionPasses:
    """The passes that read a file's audio and text streams. Create them before `demuxer` reads its first packet."""

    def __init__(
        self, request: DescribeRequest, demuxer: Demuxer | AudioDemuxer, recognition_passes: RecognitionPasses
    ) -> None:
        self._request, self._demuxer, self._recognition_passes = request, demuxer, recognition_passes
        self._subtitles, self.captions = EmbeddedSubtitleReader(demuxer), CaptionReader(demuxer)
        self.audio_reader = AudioReader(demuxer, request.settings.audio_selection, request.progress)
        self.audio_passes = AudioPasses(self.audio_reader)
        recognition_passes.register_audio_listeners(self.audio_reader)

    def build_setting_pairs(self, media: Media) -> tuple[tuple[str, str], ...]:
        """Return the settings that applied to `media`, and the setting that lists the unread streams."""
        settings = self._request.settings if media.rate_assumed else replace(self._request.settings, rate=None)
        unread_streams = find_unread_streams(self._demuxer, self._demuxer.stream.index)
        return settings.as_pairs() + build_unread_setting(unread_streams)

    def complete_description(
        self,
        description: Description,
        stretches: Iterable[tuple[Span, StretchKind]],
        stream_tracks: Iterable[Track],
        audio_results: AudioResults,
    ) -> Description:
        """Return `description` with its tracks, `stretches` and `audio_results`.

        `stream_tracks` are those that the caller read from the file, such as its captions. Call this method once, after
        the last packet.
        """
        span = description.span
        source_tracks = [
            *self._subtitles.build_tracks(),
            *read_sidecar_tracks(self._request.path, description.media, span),
            *stream_tracks,
        ]
        description = replace(
            description,
            stretches=tuple(Stretch(f"stretch-{number}", *stretch) for number, stretch in enumerate(stretches, 1)),
            tool=TOOL_NAME,
            tracks=assign_track_ids(source_tracks)
            + self._recognition_passes.build_tracks(span)
            + audio_results.tracks
            + read_chapter_tracks(self._demuxer, span),
        )
        return audio_results.apply_to(description)


def check_file_unchanged(demuxer: PacketReader, media: Media) -> None:
    """Raise `VideoError` if the SHA-256 of the file that `demuxer` has read differs from `media.sha256`."""
    if media.sha256 not in (None, demuxer.file.compute_sha256()):
        raise VideoError(f"{demuxer.file.display_path}: the file has changed since it was described, or is corrupt")
