"""Provide the thumbnails and the player source of a page that must not name the video's directory."""

from collections.abc import Sequence
from dataclasses import replace

from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Description, Media, Span
from mp7gen.publication import publish_uri
from mp7gen.report.embedded_thumbnails import EmbeddedThumbnailProvider
from mp7gen.web.thumbnail_provider import VideoThumbnails


class PublishedThumbnailProvider(EmbeddedThumbnailProvider):
    """The provider for the page of one publishable description, whose video `stored_media` locates.

    `staff_warnings` may have paths, so they are for the user and not for the page.
    """

    def __init__(self, page_path: StrPath, stored_media: Media) -> None:
        super().__init__(page_path)
        self._stored_media, self._offline_cause = stored_media, ""
        self.staff_warnings: list[str] = []

    def add_described_video(
        self,
        description: Description,
        seconds: Sequence[float],
        description_path: StrPath | None,
        video_path: StrPath | None = None,
        *,
        spans: Sequence[Span] = (),
    ) -> VideoThumbnails:
        """Refer to the video by its file name, unless the user has chosen the page's video with `video_path`."""
        located_description = replace(description, media=self._stored_media)
        thumbnails = super().add_described_video(
            located_description, seconds, description_path, video_path, spans=spans
        )
        self.staff_warnings += self.warnings
        if self._offline_cause:
            self.warnings[:] = [warning.replace(self._offline_cause, "") for warning in self.warnings]
        player_source = self.player_sources[-1]
        if video_path is None and (address := publish_uri(player_source.address)) != player_source.address:
            self.player_sources[-1] = replace(player_source, address=address)
            self.staff_warnings.append(
                f"the page names no directories, so put {player_source.name} beside it, or link to a file with --video"
            )
        return thumbnails

    def _format_offline_cause(self, error: Exception) -> str:
        self._offline_cause = super()._format_offline_cause(error)
        return self._offline_cause
