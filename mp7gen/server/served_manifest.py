"""Render a IIIF manifest whose video, thumbnails and captions are routes of this server."""

from urllib.parse import urlencode

from mp7gen.export.export_format import ExportRequest
from mp7gen.export.formats.iiif_manifest import ManifestUrls, render_manifest, select_manifest_tracks
from mp7gen.export.keyframe_images import get_keyframe_times
from mp7gen.server.linked_thumbnails import build_frame_url
from mp7gen.server.public_url import get_public_url
from mp7gen.server.served_summary import ServedSummary


def render_served_manifest(request: ExportRequest, summary: ServedSummary) -> bytes:
    description, options, origin = request.description, request.options, get_public_url().origin

    def build_export_url(**query: str | None) -> str:
        return f"{origin}{summary.api_url}/export?{urlencode({name: text for name, text in query.items() if text})}"

    thumbnail_urls = {}
    for shot in description.shots if summary.get_file_stat() else ():
        keyframe_times = get_keyframe_times(shot)
        middle_seconds = float(keyframe_times[len(keyframe_times) // 2])
        thumbnail_urls[shot.id] = origin + build_frame_url(summary, middle_seconds, shot.span)
    tracks = select_manifest_tracks(description, options.track)
    is_remote = summary.row.video_path is None and bool(description.media.uri)
    urls = ManifestUrls(
        get_public_url().build_url("/"),
        build_export_url(to="iiif", level=options.level, track=options.track),
        video=None if is_remote else f"{origin}{summary.api_url}/file",
        video_media_type=None if is_remote else "video/mp4",
        thumbnails=thumbnail_urls,
        captions={track.id: build_export_url(to="captions", track=track.id) for track in tracks},
    )
    return render_manifest(description, request.level, urls, options.track)
