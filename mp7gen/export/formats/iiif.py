"""The IIIF export format: a manifest, and a directory of the thumbnails and captions that it refers to."""

from dataclasses import replace
from pathlib import Path

from mp7gen.errors import MissingFileError, VideoError
from mp7gen.export.export_format import ExportOptions, ExportRequest
from mp7gen.export.export_items import get_media_file_name
from mp7gen.export.formats import captions
from mp7gen.export.formats.iiif_manifest import (
    ManifestUrls,
    join_url,
    render_manifest,
    select_manifest_tracks,
    validate_base_url,
)
from mp7gen.export.formats.transcript_format import TranscriptFormat
from mp7gen.filesystem.output_guard import OutputType, write_output
from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.model import Description
from mp7gen.publication import strip_directory_suffix

_DEFAULT_BASE_URL = "http://localhost:8000/"  # the default URL of `python -m http.server`
_THUMBNAIL_MAX_SIDE_PIXELS = 320


class _IiifFormat(TranscriptFormat):
    def validate_options(self, options: ExportOptions) -> None:
        validate_base_url(_get_base_url(options))

    def render_with_companion_files(self, request: ExportRequest, output_path: Path) -> tuple[bytes, list[str]]:
        urls = ManifestUrls(_get_base_url(request.options), output_path.name, request.options.video_url)
        urls = replace(urls, captions=_write_captions(request, output_path))
        warnings = self.list_content_warnings(request)
        try:
            urls = replace(urls, thumbnails=_write_thumbnails(request, output_path))
        except (MissingFileError, VideoError) as error:
            if request.options.video:
                raise
            warnings.append(f"the manifest has no thumbnails: {error}")
        return render_manifest(request.description, request.level, urls, request.options.track), warnings

    def list_companion_files(self, output_path: Path) -> list[Path]:
        directory = output_path.with_name(_get_companion_directory_name(output_path.name))
        return [*directory.glob("shot-*.jpg"), *directory.glob("captions.vtt"), *directory.glob("captions-*.vtt")]

    def adapt_options_to_video(self, options: ExportOptions, video_name: str | None) -> ExportOptions:
        return options._replace(video_url=video_name and join_url(_get_base_url(options), video_name))

    def list_command_warnings(self, base_url: str | None, printed_data: bytes) -> list[str]:
        warnings = []
        if b'"thumbnail"' in printed_data:
            warnings.append("the thumbnails that the manifest refers to are written only with -o")
        if not base_url:
            warnings.append(f"the manifest's URLs start with {_DEFAULT_BASE_URL}; set the public URL with --base-url")
        return warnings


def _render_manifest_alone(request: ExportRequest) -> bytes:
    """Render a manifest that refers to a thumbnail for every shot, without writing the thumbnails."""
    description, options = request.description, request.options
    stem = Path(request.xml_path or get_media_file_name(description.media) or "manifest").stem
    name = f"{strip_directory_suffix(stem)}.json"
    urls = ManifestUrls(_get_base_url(options), name, options.video_url, _build_thumbnail_paths(description, name))
    return render_manifest(description, request.level, urls, options.track)


def _get_base_url(options: ExportOptions) -> str:
    return options.base_url or _DEFAULT_BASE_URL


def _get_companion_directory_name(manifest_name: str) -> str:
    return manifest_name.removesuffix(".json") + ".files"


def _build_thumbnail_paths(description: Description, manifest_name: str) -> dict[str, str]:
    """Map each shot id to the path of its thumbnail, relative to the manifest."""
    directory = _get_companion_directory_name(manifest_name)
    return {shot.id: f"{directory}/shot-{shot_number}.jpg" for shot_number, shot in enumerate(description.shots, 1)}


def _create_parent_directory(path: Path) -> Path:
    with translate_os_errors(path):
        path.parent.mkdir(exist_ok=True)
    return path


def _write_captions(request: ExportRequest, manifest_path: Path) -> dict[str, str]:
    """Write a WebVTT file for each of the manifest's tracks. Return their relative paths by track id."""
    directory, path_by_track_id = _get_companion_directory_name(manifest_path.name), {}
    for track_number, track in enumerate(select_manifest_tracks(request.description, request.options.track), 1):
        relative_path = f"{directory}/captions.vtt" if track_number == 1 else f"{directory}/captions-{track_number}.vtt"
        write_output(
            _create_parent_directory(manifest_path.parent / relative_path),
            captions.render_track_captions(track, request.description.span),
            captions.FORMAT.file_type,
            overwrite=request.options.overwrite,
        )
        path_by_track_id[track.id] = relative_path
    return path_by_track_id


def _write_thumbnails(request: ExportRequest, manifest_path: Path) -> dict[str, str]:
    """Write the middle keyframe of each shot. Return the relative paths of those that were written, by shot id."""
    from mp7gen.common.frames import Bytes
    from mp7gen.export.keyframe_images import extract_images, get_middle_keyframe_time, save_image

    shots = request.description.shots
    relative_paths = _build_thumbnail_paths(request.description, manifest_path.name)

    def save_thumbnail(shot_index: int, rgb: Bytes) -> Path:
        path = manifest_path.parent / relative_paths[shots[shot_index].id]
        return save_image(_create_parent_directory(path), rgb, "jpg", overwrite=request.options.overwrite)

    times = [float(get_middle_keyframe_time(shot)) for shot in shots]
    description = replace(request.description, media=request.stored_media)
    saved_paths = extract_images(
        description, request.xml_path, request.options.video, times, save_thumbnail, _THUMBNAIL_MAX_SIDE_PIXELS
    )
    return {shot.id: relative_paths[shot.id] for shot, path in zip(shots, saved_paths, strict=True) if path}


FORMAT = _IiifFormat(
    name="iiif",
    label="IIIF",
    suffix=".json",
    file_type=OutputType("a IIIF manifest"),
    render=_render_manifest_alone,
    is_self_contained=False,
    option_names=("level", "track", "base_url", "video_url", "video"),
)
