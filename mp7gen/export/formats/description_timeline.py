"""Convert the shots or scenes of one description to the clips and markers of an editing timeline."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from mp7gen.editing.importers.row_revision import build_row_revisions
from mp7gen.export.export_format import ExportRequest
from mp7gen.export.export_items import ExportItem, fill_missing_frame_rate, format_shot_camera, get_media_file_name
from mp7gen.export.formats.timeline_events import Clip, Marker
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.model import Description, Span


def get_timeline_name(request: ExportRequest) -> str:
    description = request.description
    fallback_name = Path(request.xml_path).stem if request.xml_path else "mp7gen"
    return description.metadata.title or get_media_file_name(description.media) or fallback_name


def build_timeline_clips(request: ExportRequest) -> list[Clip]:
    """Return a clip for each shot or scene of `request`. There is at least one."""
    description, items = request.description, request.build_items()
    media = fill_missing_frame_rate(description.media, items, request.options.rate)
    video_path = resolve_media_uri(media.uri or "", description=request.xml_path)
    # `Path.is_file` would raise for a name that the file system rejects.
    location = video_path if video_path and os.path.isfile(video_path) else None  # noqa: PTH113
    revision_by_id = build_row_revisions(description, is_scene_level=request.level == "scene")
    return [
        Clip(
            name=item.title or item.id,
            span=item.span,
            media=media,
            video_span=description.span,
            location=location,
            note=_format_clip_note(item),
            markers=tuple(markers),
            revision=revision_by_id.get(item.id),
        )
        for item, markers in zip(items, _build_markers(description, items), strict=True)
    ]


def _format_clip_note(item: ExportItem) -> str:
    transition = f"{item.opening.kind} in" if item.opening.transition else ""
    return "; ".join(filter(None, (transition, format_shot_camera(item.shot), *item.annotations)))


def _build_markers(description: Description, items: Sequence[ExportItem]) -> list[list[Marker]]:
    """Return, for each of `items`, markers for the scenes, transitions and stretches that start in it.

    Transitions are markers and not effects, because the video already contains them.
    """
    all_markers = [
        Marker(scene.display_title or scene.id, Span(scene.span.start, scene.span.start), "; ".join(scene.annotations))
        for scene in description.scenes
    ]
    for segments in (description.transitions, description.stretches):
        all_markers += [
            Marker(segment.kind.value, segment.span, "; ".join(segment.annotations)) for segment in segments
        ]
    item_starts = [item.span.start for item in items]
    markers_by_item: list[list[Marker]] = [[] for _ in items]
    for marker in sorted(all_markers, key=lambda marker: marker.span.start):
        markers_by_item[max(bisect_right(item_starts, marker.span.start) - 1, 0)].append(marker)
    return markers_by_item
