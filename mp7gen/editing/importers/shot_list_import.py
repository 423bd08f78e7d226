"""Apply the changes in a shot list that was exported and then edited in a spreadsheet."""

from collections.abc import Iterator
from fractions import Fraction

from mp7gen.editing.editor import Editor, set_transition_kind
from mp7gen.editing.importers import row_revision, shot_list_rows
from mp7gen.editing.importers.list_merge import BoundaryChange, ListMerge, MergeOptions, MergeReport
from mp7gen.editing.importers.row_revision import BaseBoundary, BaseTexts
from mp7gen.editing.importers.shot_list_rows import ShotListRow
from mp7gen.errors import OptionError
from mp7gen.filesystem import tables
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Boundary, Group, Shot, baseline

_RowsByTime = dict[Fraction, ShotListRow]
_TEXT_COLUMNS = "title", "annotations", "scene_title", "scene_annotations"


def apply_shot_list(editor: Editor, table: tables.Table, path: StrPath, options: MergeOptions) -> MergeReport:
    """Apply the changes to boundaries, transitions, scenes, titles and annotations in `table` to `editor`."""
    description = editor.description
    rows, has_bases = shot_list_rows.parse_rows(table, path, description)
    bases = [row.base for row in rows if row.base]
    if len({base.is_scene for base in bases}) > 1:
        raise OptionError(f"{format_path(path)}: the list must have either shots or scenes, but has both")
    is_scene_level = any(base.is_scene for base in bases)
    list_revisions = set(map(shot_list_rows.get_list_revision, rows))
    is_stale = bool(list_revisions - {"", baseline.compute_revision(description)})
    merge = ListMerge(editor, bases if has_bases else (), options, may_be_stale=is_stale)
    current = editor.get_boundaries()[is_scene_level]
    base_boundaries = merge.list_base_boundaries(current)
    if 2 * len(rows) <= len(base_boundaries) and not shot_list_rows.has_full_coverage(rows, description):
        raise OptionError(
            f"{format_path(path)}: the list has rows for only {len(rows)} of {len(base_boundaries) + 1} segments; "
            "applying it would merge the others"
        )
    row_by_time = shot_list_rows.index_rows_by_time(editor, rows, path)
    changes = _find_boundary_changes(row_by_time, base_boundaries, format_path(path))
    boundaries = merge.merge_boundaries(current, base_boundaries, changes, "scene" if is_scene_level else "shot")
    if not is_scene_level:
        boundaries = _merge_transitions(merge, boundaries, row_by_time)
    editor.set_level_boundaries(boundaries, is_scene_level=is_scene_level)
    if not is_scene_level:
        _merge_scene_column(merge, row_by_time)
    _merge_text_columns(merge, row_by_time, is_scene_level=is_scene_level)
    return merge.report


def _find_boundary_changes(row_by_time: _RowsByTime, bases: list[BaseBoundary], file_name: str) -> list[BoundaryChange]:
    listed_ids = {row.base.start.id for row in row_by_time.values() if row.base}
    new_times = {time for time, row in row_by_time.items() if not row.base}
    base_by_id = {base.id: base for base in bases}
    # A new row at the time of a deleted one keeps that boundary.
    removed = (base for base in bases if base.id not in listed_ids and base.time not in new_times)
    return [
        *(BoundaryChange(file_name, base, None) for base in removed),
        *(
            BoundaryChange(row.location, base_by_id.get(row.base.start.id) if row.base else None, time)
            for time, row in row_by_time.items()
            if not row.base or row.base.start.time != time
        ),
    ]


def _locate_rows(row_by_time: _RowsByTime, boundaries: list[Boundary]) -> list[tuple[ShotListRow, Boundary | None]]:
    """Pair each row with the boundary that now starts its segment, or with None if the segment no longer exists."""
    by_id, by_time = {item.id: item for item in boundaries}, {item.time: item for item in boundaries}
    return [
        (row, (by_id.get(row.base.start.id) if row.base else None) or by_time.get(time))
        for time, row in row_by_time.items()
    ]


def _report_missing_segment(merge: ListMerge, row: ShotListRow, column: str) -> None:
    change = f"sets the {column} of {row.base.start.id if row.base else 'a new row'} to {row.cells[column]!r}"
    merge.resolve_conflict(row.location, change, "the description has no such segment now", can_overwrite=False)


def _merge_transitions(merge: ListMerge, boundaries: list[Boundary], row_by_time: _RowsByTime) -> list[Boundary]:
    by_time = {boundary.time: boundary for boundary in boundaries}
    for row, boundary in _locate_rows(row_by_time, boundaries):
        kind, base_kind = row.cells.get("transition", "").lower(), row.base.transition if row.base else "cut"
        if kind in ("", base_kind) or (boundary and boundary.kind is None):
            continue
        if boundary is None:
            _report_missing_segment(merge, row, "transition")
            continue
        try:
            changed_boundary = set_transition_kind(boundary, kind)
        except OptionError as error:
            raise OptionError(f"{row.location}: {error}") from error
        is_allowed = merge.allows_transition_change(row.location, boundary, base_kind if row.base else None, kind)
        if is_allowed and boundary.kind != kind:
            by_time[boundary.time] = changed_boundary
    return list(by_time.values())


def _merge_scene_column(merge: ListMerge, row_by_time: _RowsByTime) -> None:
    """Start a scene wherever the value in the `scene` column changes. An empty cell continues the previous scene."""
    if not any("scene" in row.cells for row in row_by_time.values()):
        return
    shots, scenes = merge.editor.get_boundaries()
    base_starts: list[BaseBoundary] = []
    removed_by_id: dict[str | None, BoundaryChange] = {}
    added: list[tuple[str, BoundaryChange]] = []
    base_scene_id: str | None = None
    listed_value: str | None = None
    for time, (row, shot) in zip(row_by_time, _locate_rows(row_by_time, shots), strict=True):
        previous_id, base_scene_id = base_scene_id, row.base.scene_id if row.base else base_scene_id
        previous_value, listed_value = listed_value, row.cells.get("scene", listed_value)
        was_start, is_start = previous_id not in (None, base_scene_id), previous_value not in (None, listed_value)
        start_time = shot.time if shot else time
        if was_start:
            base_starts.append(merge.build_scene_base(base_scene_id, start_time))
        if was_start and not is_start:
            removed_by_id[base_scene_id] = BoundaryChange(row.location, base_starts[-1], None)
        elif is_start and not was_start and shot:
            added.append((row.cells["scene"], BoundaryChange(row.location, None, start_time)))
        elif is_start and not was_start:
            _report_missing_segment(merge, row, "scene")
    changes = [  # A scene's id that now first appears in another row moves that scene's start.
        change._replace(base=removed_by_id.pop(value).base) if value in removed_by_id else change
        for value, change in added
    ]
    merged_scenes = merge.merge_boundaries(scenes, base_starts, [*removed_by_id.values(), *changes], "scene")
    merge.editor.set_boundaries(shots, merged_scenes)


def _list_changed_texts(merge: ListMerge, row: ShotListRow, scene_texts: set[object]) -> Iterator[str]:
    """Yield the title and annotation columns that were changed in `row`. An empty cell changes nothing.

    Every row repeats its scene's text, which is often copied to another row with the scene's id. A scene cell whose
    digest is in `scene_texts` is therefore not a change.
    """
    for column in _TEXT_COLUMNS:
        cell, is_scene, is_title = row.cells.get(column, ""), column.startswith("scene_"), column.endswith("title")
        source = BaseTexts() if row.source is None else row.source.scene_texts if is_scene else row.source.texts
        digest = row_revision.compute_text_digest(cell) if is_title else row_revision.compute_annotation_digests([cell])
        base_digest = source.title if is_title else source.annotations
        if not cell or digest == base_digest or (is_scene and digest in scene_texts):
            continue
        if row.source is None and digest in merge.derived_title_digests:  # The row has lost its revision.
            continue
        whole_cell_digest = source.title if is_title else source.annotations[0] if len(source.annotations) == 1 else ""
        if tables.ERROR_VALUE_PATTERN.fullmatch(cell) or row_revision.is_retyped_cell(whole_cell_digest, cell):
            merge.report.retyped_cell_count += 1
        else:
            yield column


def _merge_text_columns(merge: ListMerge, row_by_time: _RowsByTime, *, is_scene_level: bool) -> None:
    """Apply the changed title and annotation cells of shots and scenes."""
    scenes = merge.editor.description.scenes
    segment_and_scene_by_id: dict[str | None, tuple[Group | Shot, Group]] = {
        shot.id: (shot, scene) for scene in scenes for shot in scene.shots()
    }
    segment_and_scene_by_id.update({scene.id: (scene, scene) for scene in scenes})
    bases = [row.base for row in row_by_time.values() if row.base]
    texts_by_id = {base.scene_id: base.scene_texts for base in bases} | {base.start.id: base.texts for base in bases}
    scene_texts: set[object] = {digest for base in bases for digest in base.scene_texts}
    location_by_change: dict[tuple[str, bool, str], str] = {}  # Several rows can have the same change to a scene.
    for row, boundary in _locate_rows(row_by_time, merge.editor.get_boundaries()[is_scene_level]):
        for column in _list_changed_texts(merge, row, scene_texts):
            if boundary is None:
                _report_missing_segment(merge, row, column)
                continue
            segment = segment_and_scene_by_id[boundary.id][column.startswith("scene_")]
            location_by_change.setdefault((segment.id, column.endswith("title"), row.cells[column]), row.location)
    for (segment_id, is_title, cell), location in location_by_change.items():
        segment, base = segment_and_scene_by_id[segment_id][0], texts_by_id.get(segment_id, BaseTexts())
        if is_title:
            merge.merge_title(location, segment, base, cell)
        else:
            merge.merge_annotations(segment, base, cell)
    merge.commit_texts()
