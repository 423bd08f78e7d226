"""Decide whether the file that a description names may be served.

A description is untrusted, and can name any file. The file is served only with evidence that the description's author
had it: its SHA-256, or keyframe descriptors that could not be guessed. Files in a trusted directory need no evidence.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mp7gen.common.frames import Bytes
from mp7gen.descriptors import color_layout
from mp7gen.errors import Mp7genError, VideoError
from mp7gen.filesystem.paths import resolve_symlinks
from mp7gen.model import ColorLayout
from mp7gen.server.served_summary import ServedSummary
from mp7gen.store.catalog import Catalog
from mp7gen.store.source_signature import has_recorded_hash
from mp7gen.video.sources.source_resolution import resolve_source_by_size
from mp7gen.video.verified_video import (
    MAX_COLOR_LAYOUT_DISTANCE,
    OTHER_SIZE_PROBE_COUNT,
    SAME_SIZE_PROBE_COUNT,
    ExpectedVideo,
    VerifiedVideoFile,
    find_expected_video,
)

MAX_HASHED_BYTES = 1 << 30
_MAX_KEYFRAME_CANDIDATES = 60


def find_servable_video(
    catalog: Catalog, summary: ServedSummary, trusted_directories: Sequence[Path]
) -> VerifiedVideoFile:
    """Return the video of `summary`, or raise an error that explains why it cannot be served.

    `trusted_directories` must be resolved paths.
    """
    if video_file := _find_unchanged_video(catalog, summary):
        return video_file
    keyframe_layouts = _select_distinct_layouts(catalog, summary)
    expected = ExpectedVideo(summary.row.media, summary.has_breaks, keyframe_layouts)
    video_file = find_expected_video(expected, summary.row.path)
    media_source = video_file.stream_source.media_source
    # The lookup above has already compared these keyframes with the file.
    if len(keyframe_layouts) >= (SAME_SIZE_PROBE_COUNT if video_file.is_original else OTHER_SIZE_PROBE_COUNT):
        return video_file
    if all(_is_in_any_directory(resolve_symlinks(file), trusted_directories) for file in media_source.files):
        return video_file
    if (
        video_file.is_original
        and media_source.size <= MAX_HASHED_BYTES
        and media_source.compute_sha256() == summary.row.media.sha256
    ):
        return video_file
    raise VideoError(
        f"{summary.file_name}: cannot verify that the file is the described video; "
        "ingest it, or pass its directory to `mp7gen serve --videos`"
    )


def _is_in_any_directory(path: Path, directories: Sequence[Path]) -> bool:
    return any(path.is_relative_to(directory) for directory in directories)


def _find_unchanged_video(catalog: Catalog, summary: ServedSummary) -> VerifiedVideoFile | None:
    """Return the video if it is unchanged since `ingest` verified its SHA-256, or None. Its content is not read."""
    media, path = summary.row.media, summary.row.video_path
    with suppress(Mp7genError):
        if path and media.sha256:
            media_source = resolve_source_by_size(path, media.file_size)
            if has_recorded_hash(catalog, media_source, media.sha256):
                return VerifiedVideoFile(
                    path=media_source.path,
                    stream=media.stream,
                    can_seek=not summary.has_breaks,
                    is_original=True,
                    rate=media.frame_rate,
                    media_source=media_source,
                    sound=media.sound,
                )
    return None


def _select_distinct_layouts(catalog: Catalog, summary: ServedSummary) -> list[tuple[float, ColorLayout]]:
    """Return (seconds, ColorLayout) for keyframes that differ so much that no single frame can match two of them."""
    keyframe_count = len(summary.keyframe_seconds)
    candidate_count = min(keyframe_count, _MAX_KEYFRAME_CANDIDATES)
    candidate_indices = np.linspace(0, keyframe_count - 1, candidate_count).round().astype(int).tolist()
    keyframe_layouts = []
    selected_vectors: list[Bytes] = []
    for index, layout in zip(candidate_indices, summary.read_color_layouts(catalog, candidate_indices), strict=True):
        if not layout:
            continue
        layout_vector = color_layout.to_vector(layout)
        if all(
            color_layout.compute_distances(layout_vector, selected_vector) > 2 * MAX_COLOR_LAYOUT_DISTANCE
            for selected_vector in selected_vectors
        ):
            keyframe_layouts.append((float(summary.keyframe_seconds[index]), layout))
            selected_vectors.append(layout_vector)
    return keyframe_layouts
