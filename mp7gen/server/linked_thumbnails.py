"""Provide the thumbnails and player sources of served pages as URLs, which the browser loads on demand."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

from mp7gen.descriptors.color_layout import to_image
from mp7gen.errors import Mp7genError
from mp7gen.export.waveform_images import WAVEFORM_ASPECT_RATIO
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import ColorLayout, Description, Media, Span, TrackKind
from mp7gen.server.proxy import encode_jpeg
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState
from mp7gen.server.uploads import Upload
from mp7gen.store.catalog import Catalog
from mp7gen.web.player_source import HasMediaAndSpan, PlayerSource
from mp7gen.web.thumbnail_provider import ThumbnailProvider, VideoThumbnails
from mp7gen.web.thumbnails import (
    Thumbnail,
    compute_colour_bands,
    find_color_layouts,
    get_aspect_ratio,
    render_placeholder,
)

_LAYOUT_CACHE_SIZE = 20_000  # A long video's page is rendered again after every edit.


@lru_cache(_LAYOUT_CACHE_SIZE)
def _compute_layout_bands(layout: ColorLayout) -> tuple[str, ...]:
    return compute_colour_bands(to_image(layout, 8, 8))


@lru_cache(_LAYOUT_CACHE_SIZE)
def _build_placeholder_uri(layout: ColorLayout, media: Media) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(encode_jpeg(render_placeholder(layout, media))).decode()}"


def build_frame_url(summary: ServedSummary, seconds: float, span: Span | None = None) -> str:
    """Return the URL of the frame at `seconds`. For an audio recording, any `span` selects the waveform."""
    time_query = f"t={seconds:.4f}"
    if span and span.duration and summary.row.media.is_audio_only:
        time_query = f"t={float(span.start):.4f}&end={float(span.end_exclusive):.4f}"
    return f"{summary.api_url}/picture?{time_query}&of={summary.content_tag}"


def _build_waveform_thumbnail(summary: ServedSummary, seconds: float, span: Span | None) -> Thumbnail | None:
    """Return a link to the waveform, or None for another tool's description, which has none."""
    if all(track.kind is not TrackKind.AUDIO for track in summary.row.tracks):
        return None
    return Thumbnail(build_frame_url(summary, seconds, span), seconds, WAVEFORM_ASPECT_RATIO, ())


def _build_thumbnail(
    summary: ServedSummary, seconds: float, layout: ColorLayout | None, *, is_online: bool
) -> Thumbnail | None:
    """Return a link to the frame if `is_online`, otherwise a placeholder from `layout`, or None without a `layout`."""
    media = summary.row.media
    if not (is_online or layout):
        return None
    uri = _build_placeholder_uri(layout, media) if layout and not is_online else build_frame_url(summary, seconds)
    colour_bands = _compute_layout_bands(layout) if layout else ()
    return Thumbnail(uri, seconds, get_aspect_ratio(media), colour_bands, not is_online)


def build_listing_thumbnails(
    catalog: Catalog, summary: ServedSummary, seconds: Sequence[float], spans: Sequence[Span]
) -> list[Thumbnail | None]:
    """Return a thumbnail for each of `seconds`, without opening the video. Call it in a read transaction of `catalog`.

    An audio recording's thumbnails are the waveforms of `spans`.
    """
    if summary.row.media.is_audio_only:
        return [_build_waveform_thumbnail(summary, time, span) for time, span in zip(seconds, spans, strict=True)]
    is_online = summary.get_file_stat() is not None
    layouts = [] if is_online else summary.read_nearest_color_layouts(catalog, seconds)
    return [
        _build_thumbnail(summary, time, layout, is_online=is_online) for time, layout in zip_longest(seconds, layouts)
    ]


def build_cover_thumbnail(catalog: Catalog, summary: ServedSummary) -> Thumbnail | None:
    return build_listing_thumbnails(catalog, summary, [summary.cover_seconds], [summary.row.span])[0]


def build_player_source(summary: ServedSummary, video: HasMediaAndSpan | None = None) -> PlayerSource:
    """Return a source whose player asks the server's `/copy` route how to play the video."""
    return replace(PlayerSource.from_video(summary.title, video or summary.row), pieces=f"{summary.api_url}/copy")


class LinkedThumbnailProvider(ThumbnailProvider):
    """The provider for served pages. `add_query_video` requires the `upload` that is the query."""

    def __init__(self, server_state: ServerState, upload: Upload | None = None) -> None:
        super().__init__()
        self._server_state, self._upload = server_state, upload
        self.summary_by_source_index: dict[int, ServedSummary] = {}

    def add_described_video(
        self,
        description: Description,
        seconds: Sequence[float],
        description_path: StrPath | None,
        video_path: StrPath | None = None,
        *,
        spans: Sequence[Span] = (),
    ) -> VideoThumbnails:
        assert description_path
        summary = self._server_state.get_summary_by_path(description_path)
        self.summary_by_source_index[len(self.player_sources)] = summary
        player_source, warning = build_player_source(summary, description), None
        if description.media.is_audio_only:
            waveforms = [_build_waveform_thumbnail(summary, time, span) for time, span in zip_longest(seconds, spans)]
            return self._register_source(self._check_audio_source(player_source, summary), waveforms)
        try:
            self._server_state.get_proxy_source(summary)
        except Mp7genError as error:
            player_source = replace(player_source, pieces=None, problem="The video is offline.")
            warning = self._server_state.format_user_message(
                f"The video is offline: {error}. Its pictures are stand-ins"
            )
        thumbnails = [
            _build_thumbnail(summary, time, layout, is_online=not warning)
            for time, layout in zip(seconds, find_color_layouts(description, seconds), strict=True)
        ]
        return self._register_source(player_source, thumbnails, warning)

    def _check_audio_source(self, player_source: PlayerSource, summary: ServedSummary) -> PlayerSource:
        try:
            self._server_state.get_proxy_source(summary)
        except Mp7genError as error:
            problem = self._server_state.format_user_message(f"The recording is offline: {error}")
            return replace(player_source, pieces=None, problem=problem)
        return player_source

    def add_query_video(self, query_path: str, seconds: Sequence[float]) -> VideoThumbnails:
        upload = self._upload
        assert upload and upload.video
        player_source = replace(PlayerSource.from_video(upload.name, upload.video), pieces=f"{upload.api_url}/copy")
        if upload.video.span.duration < 1.5 / player_source.rate:
            player_source = replace(player_source, pieces=None, problem="")
        aspect_ratio = get_aspect_ratio(upload.video.media)
        thumbnails: list[Thumbnail | None] = [
            Thumbnail(f"{upload.api_url}/picture?t={time:.4f}", time, aspect_ratio, ()) for time in seconds
        ]
        return self._register_source(player_source, thumbnails)
