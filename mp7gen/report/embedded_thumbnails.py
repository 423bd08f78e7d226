"""Decode the thumbnails of an offline page, and embed them as JPEG data URIs within a size budget."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, isqrt
from pathlib import Path

import cv2

from mp7gen.audio_pipeline import measure_waveform
from mp7gen.common.frames import Bytes
from mp7gen.errors import Mp7genError
from mp7gen.export.waveform_images import get_window_span, render_waveform
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.filesystem.uris import build_media_uri
from mp7gen.model import Description, Span, Waveform
from mp7gen.video.verified_video import VerifiedVideoFile, find_verified_video
from mp7gen.web.cards import get_video_name
from mp7gen.web.player_source import PlayerSource
from mp7gen.web.thumbnail_provider import ThumbnailProvider, VideoThumbnails, read_video_properties
from mp7gen.web.thumbnails import Thumbnail, compute_colour_bands, find_color_layouts, render_placeholder

# Limit for all the thumbnails of one page, before base64 encoding adds a third.
MAX_TOTAL_THUMBNAIL_BYTES = 10_000_000
# (JPEG quality, scale factor) pairs, tried in order until a thumbnail fits its size budget.
JPEG_QUALITY_STEPS = (80, 1), (65, 1), (45, 1), (45, 0.7), (35, 0.5), (25, 0.3)


@dataclass(frozen=True, slots=True)
class ThumbnailBudget:
    """Encode thumbnails within an equal share of `MAX_TOTAL_THUMBNAIL_BYTES`, to bound the size of a page."""

    thumbnail_count: int

    @property
    def longest_side(self) -> int:
        return min(max(isqrt(10 * self.bytes_per_thumbnail), 48), 384)

    @property
    def bytes_per_thumbnail(self) -> int:
        return MAX_TOTAL_THUMBNAIL_BYTES // max(self.thumbnail_count, 1)

    def encode_thumbnail(self, rgb: Bytes, seconds: float, *, is_placeholder: bool = False) -> Thumbnail:
        """Encode `rgb` with the first of `JPEG_QUALITY_STEPS` that fits `bytes_per_thumbnail`, or the last."""
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        for quality, scale in JPEG_QUALITY_STEPS:
            size = ceil(rgb.shape[1] * scale), ceil(rgb.shape[0] * scale)
            resized = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
            _, jpeg = cv2.imencode(".jpg", resized, [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1])
            if len(jpeg) <= self.bytes_per_thumbnail:
                break
        return Thumbnail(
            f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}",
            round(seconds, 4),
            rgb.shape[1] / rgb.shape[0],
            compute_colour_bands(rgb),
            is_placeholder,
        )

    def render_waveforms(
        self, waveform: Waveform | None, seconds: Sequence[float], spans: Sequence[Span] = ()
    ) -> list[Thumbnail | None]:
        """Return the waveform of each of `spans`, or else around each time in `seconds`."""
        if waveform is None:
            return [None] * len(seconds)
        return [
            self.encode_thumbnail(render_waveform(waveform, span, self.longest_side), time)
            for time, span in zip(seconds, spans or map(get_window_span, seconds), strict=True)
        ]

    def extract_thumbnails(self, video_file: VerifiedVideoFile, seconds: Sequence[float]) -> list[Thumbnail | None]:
        return video_file.extract_stills(
            seconds, lambda index, rgb: self.encode_thumbnail(rgb, seconds[index]), longest_side=self.longest_side
        )


class EmbeddedThumbnailProvider(ThumbnailProvider):
    """The provider for offline pages: it embeds JPEG thumbnails and links to the video files."""

    def __init__(self, page_path: StrPath) -> None:
        super().__init__()
        self._page_path = page_path
        self._budget = ThumbnailBudget(1)

    def set_expected_counts(self, thumbnail_count: int, *, video_count: int | None = None) -> None:
        """Share the page's size budget equally among `thumbnail_count` images."""
        super().set_expected_counts(thumbnail_count, video_count=video_count)
        self._budget = ThumbnailBudget(thumbnail_count)

    def add_described_video(
        self,
        description: Description,
        seconds: Sequence[float],
        description_path: StrPath | None,
        video_path: StrPath | None = None,
        *,
        spans: Sequence[Span] = (),
    ) -> VideoThumbnails:
        """Decode the thumbnails, and use placeholders for those that cannot be decoded.

        An unusable `video_path` raises an error. If the video that `description` names is unusable, a warning is
        recorded instead.
        """
        player_source = PlayerSource.from_video(get_video_name(description.media, description_path), description)
        if description.media.is_audio_only:
            waveforms = self._budget.render_waveforms(description.waveform, seconds, spans)
            return self._add_audio_source(player_source, waveforms, description, description_path, video_path)
        try:
            video_file = find_verified_video(description, description_path, video_path)
            decoded_thumbnails = self._budget.extract_thumbnails(video_file, seconds)
            player_source = self._link_video_file(player_source, video_file)
        except Mp7genError as error:
            if video_path is not None:
                raise
            placeholders = self._render_placeholders(description, seconds)
            fallback_message = (
                "The pictures are stand-ins, drawn from the described colours" if any(placeholders) else "No pictures"
            )
            offline_source = replace(
                player_source, problem=f"{player_source.name} was offline when this page was made."
            )
            return self._register_source(
                offline_source,
                placeholders,
                f"The video is offline{self._format_offline_cause(error)}. {fallback_message}.",
            )
        if all(decoded_thumbnails):
            return self._register_source(player_source, decoded_thumbnails)
        placeholders = self._render_placeholders(description, seconds)
        return self._register_source(
            player_source,
            [decoded or placeholder for decoded, placeholder in zip(decoded_thumbnails, placeholders, strict=True)],
            "The video ends before its description does. Pictures past its end are missing.",
        )

    def _add_audio_source(
        self,
        player_source: PlayerSource,
        waveforms: list[Thumbnail | None],
        description: Description,
        description_path: StrPath | None,
        audio_path: StrPath | None,
    ) -> VideoThumbnails:
        try:
            audio_file = find_verified_video(description, description_path, audio_path)
            return self._register_source(self._link_video_file(player_source, audio_file), waveforms)
        except Mp7genError as error:
            if audio_path is not None:
                raise
            problem = f"{player_source.name} was offline when this page was made."
            warning = f"The recording is offline{self._format_offline_cause(error)}."
            return self._register_source(replace(player_source, problem=problem), waveforms, warning)

    def add_query_video(self, query_path: str, seconds: Sequence[float]) -> VideoThumbnails:
        video_file = VerifiedVideoFile(Path(query_path))
        properties = read_video_properties(video_file)
        if properties.media.is_audio_only:
            thumbnails = self._budget.render_waveforms(measure_waveform(query_path), seconds)
        else:
            thumbnails = self._budget.extract_thumbnails(video_file, seconds)
        player_source = PlayerSource.from_video(format_path(video_file.path.name), properties)
        return self._register_source(self._link_video_file(player_source, video_file), thumbnails)

    def _format_offline_cause(self, error: Exception) -> str:
        return f" ({error})"

    def _link_video_file(self, player_source: PlayerSource, video_file: VerifiedVideoFile) -> PlayerSource:
        """Return `player_source` with the URL of `video_file`, or a `problem` for a multi-file video."""
        url = build_media_uri(video_file.path, description=self._page_path)
        if video_file.stream_source.media_source.file_count:
            return replace(
                player_source, problem="A browser cannot play a video of several files. `mp7gen serve` does."
            )
        if video_file.is_original:
            return replace(player_source, address=url)
        copy_source = PlayerSource.from_video("", read_video_properties(video_file))
        return replace(player_source, address=url, first_picture=copy_source.first_picture, format=copy_source.format)

    def _render_placeholders(self, description: Description, seconds: Sequence[float]) -> list[Thumbnail | None]:
        return [
            self._budget.encode_thumbnail(render_placeholder(layout, description.media), time, is_placeholder=True)
            if layout
            else None
            for time, layout in zip(seconds, find_color_layouts(description, seconds), strict=True)
        ]
