"""Revert one edit in a description that has later edits, by a three-way merge.

`before` and `after` are the description on either side of the edit. Only what differs between them is changed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from mp7gen.editing.editor import Editor
from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.editing.segment_mapping import IdAllocator, rename_segments, transfer_annotations
from mp7gen.errors import Mp7genError
from mp7gen.model import Baseline, Boundary, Cue, Description, Metadata, Track, TrackKind
from mp7gen.model.baseline import extract_boundaries
from mp7gen.model.segments import Segment, iter_segments

_TEXT_FIELD_DEFAULTS = {"title": None, "annotations": (), "is_title_deleted": False}


class UndoConflictError(Mp7genError):
    """A later edit changed a value that the reverted edit had set."""

    def __init__(self) -> None:
        super().__init__("that has been changed elsewhere since, so it stays as it is")


def revert_edit(editor: Editor, before: Description, after: Description) -> None:
    """Revert in `editor.description` the edit that turned `before` into `after`, or raise `UndoConflictError`."""
    before = _rename_reused_ids(before, after, editor.description)
    has_boundary_changes = _revert_boundaries(editor, before, after)
    # The subjects follow the shots, so `update_derived_parts` reverts those that a boundary edit changed.
    _revert_tracks(editor, before, after, skipped_kind=TrackKind.SUBJECTS if has_boundary_changes else None)
    _revert_segment_texts(editor, before, after)
    current = editor.description
    editor.description = update_derived_parts(
        replace(
            current,
            metadata=_revert_metadata(before.metadata, after.metadata, current.metadata),
            settings=_revert_items(before.settings, after.settings, current.settings),
            baseline=_revert_baseline(before.baseline, after.baseline, current.baseline),
        )
    )


def _revert_value[Value](before: Value, after: Value, current: Value) -> Value:
    if before == after:
        return current
    if current not in (before, after):
        raise UndoConflictError
    return before


def _revert_items[Item](
    before: tuple[Item, ...], after: tuple[Item, ...], current: tuple[Item, ...]
) -> tuple[Item, ...]:
    """Return `current` without the items that the edit added, and with those that it removed."""
    if current in (before, after):
        return before
    added_items = [item for item in after if item not in before]
    if any(item not in current for item in added_items):
        raise UndoConflictError
    removed_items = [item for item in before if item not in after and item not in current]
    return (*(item for item in current if item not in added_items), *removed_items)


def _revert_fields(
    before: object, after: object, current: object, default_by_name: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the reverted values of the named attributes that the edit changed. A missing one has its default."""
    changes = {}
    for name, default in default_by_name.items():
        before_value, after_value, current_value = (getattr(item, name, default) for item in (before, after, current))
        if before_value != after_value:
            is_collection = isinstance(before_value, tuple) and name != "words"
            revert = _revert_items if is_collection else _revert_value
            changes[name] = revert(before_value, after_value, current_value)
    return changes


def _revert_metadata(before: Metadata, after: Metadata, current: Metadata) -> Metadata:
    names = dict.fromkeys(field.name for field in fields(Metadata))
    return replace(current, **_revert_fields(before, after, current, names))


def _revert_baseline(before: Baseline | None, after: Baseline | None, current: Baseline | None) -> Baseline | None:
    """Revert the detected scenes, which `scene-detail` changes. Otherwise the restored scenes would count as manual."""
    if not (before and after and current):
        return current
    scenes = _revert_items(before.scenes, after.scenes, current.scenes)
    return replace(current, scenes=tuple(sorted(scenes, key=lambda scene: scene.time)))


def _index_by_id[Item: (Segment, Cue, Track)](items: Iterable[Item]) -> dict[str, Item]:
    return {item.id: item for item in items}


def _rename_reused_ids(before: Description, after: Description, current: Description) -> Description:
    """Return `before` with unused ids for the segments that the edit removed, if later segments have taken theirs."""
    reused_ids = {segment.id for segment in iter_segments(current)} - {segment.id for segment in iter_segments(after)}
    id_allocator = IdAllocator(before, after, current)
    id_mapping = {
        segment.id: id_allocator.allocate_id(segment.id.rstrip("0123456789").rstrip("-"))
        for segment in iter_segments(before)
        if segment.id in reused_ids
    }
    return rename_segments(before, id_mapping)


def _revert_boundaries(editor: Editor, before: Description, after: Description) -> bool:
    """Revert the shot and scene boundaries, and return whether the edit had changed any."""
    before_levels, after_levels = extract_boundaries(before), extract_boundaries(after)
    if before_levels == after_levels:
        return False
    shots, scenes = map(_revert_boundary_level, before_levels, after_levels, editor.get_boundaries(), strict=True)
    if not {scene.time for scene in scenes} <= {shot.time for shot in shots}:
        raise UndoConflictError
    editor.set_boundaries(shots, scenes)
    return True


def _revert_boundary_level(before: list[Boundary], after: list[Boundary], current: list[Boundary]) -> list[Boundary]:
    """Revert the boundaries of one level. They are matched by time, because an id may have been reused."""
    before_by_time, after_by_time, result_by_time = (
        {boundary.time: boundary for boundary in boundaries} for boundaries in (before, after, current)
    )
    after_time_by_id = {boundary.id: boundary.time for boundary in after}
    for time in before_by_time.keys() | after_by_time.keys():
        old_boundary, new_boundary = before_by_time.get(time), after_by_time.get(time)
        if old_boundary == new_boundary:
            continue
        current_boundary = result_by_time.pop(time, None)
        if new_boundary and not current_boundary:
            raise UndoConflictError  # It has been moved or removed since.
        versions = (old_boundary, new_boundary, current_boundary)
        if reverted := _revert_value(*(boundary and replace(boundary, id=None) for boundary in versions)):
            id_source = current_boundary or old_boundary or reverted
            result_by_time[time] = replace(reverted, id=id_source.id)
            start, end = sorted((time, after_time_by_id.get(id_source.id, time)))
            if not current_boundary and any(start < boundary.time < end for boundary in current):
                raise UndoConflictError  # The boundary would move back across a newer one.
    if len(ids := [boundary.id for boundary in result_by_time.values()]) != len(set(ids)):
        raise UndoConflictError
    return [result_by_time[time] for time in sorted(result_by_time)]


def _revert_tracks(editor: Editor, before: Description, after: Description, skipped_kind: TrackKind | None) -> None:
    current = editor.description
    before_tracks, after_tracks, tracks = (_index_by_id(version.tracks) for version in (before, after, current))
    for track_id, track in (before_tracks | after_tracks).items():
        old_track, new_track = before_tracks.get(track_id), after_tracks.get(track_id)
        if old_track == new_track or track.kind is skipped_kind:
            continue
        cues = _revert_cues(
            *(version.cues if version else () for version in (old_track, new_track, tracks.get(track_id)))
        )
        if cues or old_track:
            tracks[track_id] = replace(tracks.get(track_id, track), cues=cues)
        else:
            tracks.pop(track_id, None)
    editor.description = transfer_annotations(current, replace(current, tracks=(*tracks.values(),)), lambda span: span)


def _revert_cues(before: tuple[Cue, ...], after: tuple[Cue, ...], current: tuple[Cue, ...]) -> tuple[Cue, ...]:
    """Revert everything but the annotations, which `_revert_segment_texts` handles."""
    before_cues, after_cues, cues = map(_index_by_id, (before, after, current))
    names = dict.fromkeys(field.name for field in fields(Cue) if field.name != "annotations")
    for cue_id in before_cues | after_cues:
        old_cue, new_cue, current_cue = before_cues.get(cue_id), after_cues.get(cue_id), cues.get(cue_id)
        if old_cue == new_cue:
            continue
        if old_cue and new_cue and current_cue:
            cues[cue_id] = replace(current_cue, **_revert_fields(old_cue, new_cue, current_cue, names))
        elif cue := _revert_value(*(cue and replace(cue, annotations=()) for cue in (old_cue, new_cue, current_cue))):
            cues[cue_id] = cue
        else:
            cues.pop(cue_id, None)
    return tuple(sorted(cues.values(), key=lambda cue: cue.span.start))


def _revert_segment_texts(editor: Editor, before: Description, after: Description) -> None:
    """Revert titles and annotations, including those that moved to a neighbour when the edit removed their segment."""
    after_segments, current_segments = (_index_by_id(iter_segments(version)) for version in (after, editor.description))
    fields_by_id = {}
    for old_segment in iter_segments(before):
        new_segment, current_segment = after_segments.get(old_segment.id), current_segments.get(old_segment.id)
        if changes := _revert_fields(old_segment, new_segment, current_segment, _TEXT_FIELD_DEFAULTS):
            # The segment has been removed since, and its id may have been reused for another part of the video.
            if not current_segment or current_segment.span.compute_overlap(old_segment.span) < 0:
                raise UndoConflictError
            fields_by_id[old_segment.id] = changes
    editor.update_segments(fields_by_id)
