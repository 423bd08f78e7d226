"""Render the CSV shot list, which `edit apply` can import again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mp7gen.editing.importers import row_revision
from mp7gen.export.export_format import ExportFormat, ExportOptions, ExportRequest
from mp7gen.export.export_items import (
    ExportItem,
    build_export_items,
    fill_missing_frame_rate,
    format_shot_camera,
    get_transition_kind,
)
from mp7gen.export.shot_content import Content, ContentField, build_contents
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.tables import encode_csv
from mp7gen.model import Description, baseline
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.timecode import Timecode

SHOT_LIST_COLUMNS = (
    *("id", "scene", "start", "end", "duration", "timecode_in", "timecode_out", "reel"),
    *("transition", "camera", "activity", "title", "annotations", "video"),
    *("confidence", "set_by", "scene_title", "scene_annotations", "revision"),
    *("framing", "setting", "subjects", "speech", "on_screen_text", "timed_notes", "machine_generated"),
)
_DEFAULT_OPTIONS = ExportOptions()
_CONTENT_FIELDS = [field for field in ContentField if field is not ContentField.CAMERA]
_MAX_CELL_LENGTH = 30_000  # Excel holds 32,767 characters in a cell, and escaping a formula adds some.


def render_shot_list(request: ExportRequest) -> bytes:
    return encode_csv(SHOT_LIST_COLUMNS, iter_shot_rows(request.description, request.level, request.options))


def iter_shot_rows(
    description: Description, level: str, options: ExportOptions = _DEFAULT_OPTIONS
) -> Iterator[Sequence[object]]:
    """Yield the values of `SHOT_LIST_COLUMNS` for each shot or scene."""
    items, rate = build_export_items(description, level), options.rate
    contents = build_contents(description, items, options.track)
    media = fill_missing_frame_rate(description.media, items, rate)
    timecode = Timecode.of(media, description.span.start) if media.frame_rate else None
    if timecode and rate:
        timecode = timecode.convert_rate(rate, drop_frame=timecode.drop_frame and rate.denominator == 1001)
    person_ids = find_person_boundary_ids(description)
    row_by_id = row_revision.build_row_revisions(description, is_scene_level=level == "scene")
    for item in items:
        span, shot = item.span, item.shot
        timecodes = (
            (timecode.at(span.start), timecode.at(span.end_exclusive, is_end=True)) if timecode else (None, None)
        )
        if row := row_by_id.get(item.id):
            row = replace(row, timecode_digests=tuple(map(row_revision.compute_digest, filter(None, timecodes))))
        yield (
            item.id,
            item.scene and item.scene.id,
            *(round(float(time), 6) for time in (span.start, span.end_exclusive, span.duration)),
            *timecodes,
            media.reel,
            (transition_kind := get_transition_kind(media, item)) and transition_kind.value,
            format_shot_camera(shot),
            shot and shot.activity and shot.activity.intensity,
            item.title,
            row_revision.ANNOTATION_SEPARATOR.join(item.annotations),
            media.uri,
            shot and baseline.get_boundary_confidence(shot, person_ids),
            baseline.get_boundary_origin(item.id, person_ids) if item.opening.kind else None,
            item.scene and item.scene.display_title,
            item.scene and row_revision.ANNOTATION_SEPARATOR.join(item.scene.annotations),
            row and row_revision.encode_row_revision(row),
            *(_format_content_cell(contents[item.id], field) for field in _CONTENT_FIELDS),
            "; ".join(_iter_machine_columns(item, contents[item.id])),
        )


def _format_content_cell(content: Content, field: ContentField) -> str:
    text = field.separator.join(item.text for item in content.get(field, ()))
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:_MAX_CELL_LENGTH]}… [truncated]"


def _iter_machine_columns(item: ExportItem, content: Content) -> Iterator[str]:
    """Yield the names of the columns in which a row has machine-generated text."""
    if item.title_origin == "machine":
        yield "title"
    if item.scene and item.scene.title_origin == "machine":
        yield "scene_title"
    for field, texts in content.items():
        flags = [text.is_machine_generated for text in texts]
        if any(flags):
            yield field.name.lower() + ("" if all(flags) else " (partly)")


FORMAT = ExportFormat(
    name="csv",
    label="Shot list (CSV)",
    suffix=".csv",
    file_type=OutputType("a shot list"),
    render=render_shot_list,
    is_working_format=True,
    option_names=("level", "rate", "track"),
)
