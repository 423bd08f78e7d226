"""Merge the changes made in a list into a description that may have changed since the list was exported."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from mp7gen.editing.editor import Editor, make_manual_boundary, move_boundary
from mp7gen.editing.importers import row_revision
from mp7gen.editing.importers.applied_changes import compute_start_key, compute_value_key
from mp7gen.editing.importers.row_revision import BaseBoundary, BaseTexts, RowRevision, compute_text_digest
from mp7gen.editing.segment_mapping import deduplicate_texts
from mp7gen.model import Boundary, Group, Shot, baseline
from mp7gen.model.segments import list_scenes_and_shots
from mp7gen.timecode import format_clock_time


class BoundaryChange(NamedTuple):
    """A boundary that a list moves, adds (`base` is None) or removes (`time` is None)."""

    location: str  # the file, and the line if there is one
    base: BaseBoundary | None
    time: Fraction | None


class MergeOptions(NamedTuple):
    """`applied_keys` are the values that this list set when it was applied earlier, which it may change again."""

    overwrite: bool
    applied_keys: frozenset[str] = frozenset()


@dataclass(slots=True)
class MergeReport:
    """What a merge did not apply, and the keys of all values that the list sets."""

    conflicts: list[str] = field(default_factory=list)
    retyped_cell_count: int = 0
    listed_keys: set[str] = field(default_factory=set)


class ListMerge:
    """Applies the changes of one list to `editor`. In a conflict the description wins, unless `options.overwrite`.

    `rows` are the revisions that the list carries. Where they do not cover the video, the present state stands in for
    the base. If `may_be_stale` is true, any manual edit there may be newer than the list, and so is protected.
    """

    def __init__(
        self, editor: Editor, rows: Collection[RowRevision], options: MergeOptions, *, may_be_stale: bool
    ) -> None:
        self.editor, self.report = editor, MergeReport()
        self._rows, self._may_be_stale = rows, may_be_stale
        self._overwrite, self._applied_keys = options
        self._is_base_known = bool(rows) or not may_be_stale
        self._before = before = editor.description
        self._manual_ids = baseline.find_manual_boundary_ids(before)
        self._old_segment_by_id = {segment.id: segment for segment in list_scenes_and_shots(before)}
        self.derived_title_digests = {
            compute_text_digest(scene.display_title) for scene in before.scenes if scene.title_evidence
        }
        self._is_other_version = any(row.video_digest != row_revision.get_video_digest(before) for row in rows)
        self._fields_by_id: dict[str, dict[str, Any]] = {}
        self._row_spans = sorted({(row.start.time, row.end.time) for row in rows})

    def resolve_conflict(self, location: str, change: str, cause: str, *, can_overwrite: bool = True) -> bool:
        """Return whether to apply a `change` that conflicts with the description. If not, record the conflict."""
        if self._overwrite and can_overwrite:
            return True
        self.report.conflicts.append(f"{location}: conflict: the list {change}, but {cause}")
        return False

    def _is_covered(self, time: Fraction) -> bool:
        index = bisect_right(self._row_spans, time, key=lambda span: span[0]) - 1
        return index >= 0 and time <= self._row_spans[index][1]

    def list_base_boundaries(self, current: Iterable[Boundary]) -> list[BaseBoundary]:
        """Return the boundaries at the time of the export, in order, except the start and the end of the video."""
        base_by_id = {boundary.id: boundary for row in self._rows for boundary in (row.end, row.start)}
        for boundary in current:
            if boundary.id not in base_by_id and not self._is_covered(boundary.time):
                is_manual = boundary.id in self._manual_ids and not self._may_be_stale
                base_by_id[boundary.id] = BaseBoundary(boundary.id, boundary.time, is_manual)
        inner_boundaries = (base for base in base_by_id.values() if base.id and base.time > self._before.span.start)
        return sorted(inner_boundaries, key=lambda base: base.time)

    def merge_boundaries(
        self, current: list[Boundary], bases: Iterable[BaseBoundary], changes: Iterable[BoundaryChange], level_name: str
    ) -> list[Boundary]:
        """Return the `current` boundaries with those `changes` that are not in conflict with them."""
        by_id, by_time = {item.id: item for item in current}, {item.time: item for item in current}
        base_times = {base.time for base in bases}
        applied_times = {time for time in by_time if compute_start_key(level_name, time) in self._applied_keys}
        newer_times = sorted({item.time for item in current[1:]} - base_times - applied_times)
        recorded = self._before.baseline
        detected = (recorded.scenes if level_name == "scene" else recorded.shots) if recorded else ()
        rejected_times = {item.time for item in detected if self._may_be_stale} - by_time.keys()
        retained, new_by_time = dict(by_time), {}
        for location, base, time in changes:
            if time is not None:
                self.report.listed_keys.add(compute_start_key(level_name, time))
            boundary = (by_id.get(base.id) or by_time.get(base.time)) if base else None
            is_already_applied = boundary.time == time if boundary else (time is None or time in by_time)
            if is_already_applied:
                continue
            if base and boundary:
                is_moved_by_list = boundary.time in applied_times
                latest_base = base._replace(time=boundary.time, is_manual=True) if is_moved_by_list else base
                cause = self._find_boundary_conflict(latest_base, boundary, time, newer_times)
            elif base:
                cause = f"{base.id} was joined to the previous {level_name} after the export"
            elif time is not None and time in rejected_times and not self._is_covered(time):
                cause = "that boundary was moved or removed manually"
            else:
                cause = None
            if self._is_other_version:
                cause = "the list was exported from another version of the video file"
            if cause and not self.resolve_conflict(location, _format_change(base, time, level_name), cause):
                continue
            if boundary:
                retained.pop(boundary.time, None)
            if time is not None:
                new_by_time[time] = move_boundary(boundary, time) if boundary else make_manual_boundary(time)
        return sorted((retained | new_by_time).values(), key=lambda boundary: boundary.time)

    def _find_boundary_conflict(
        self, base: BaseBoundary, boundary: Boundary, time: Fraction | None, newer_times: list[Fraction]
    ) -> str | None:
        """Return why `boundary` cannot be moved to `time`, or removed if that is None. Return None if it can."""
        if boundary.time != base.time:
            return f"its start was moved to {format_clock_time(boundary.time)} after the export"
        if boundary.id in self._manual_ids and not base.is_manual:
            return f"its start at {format_clock_time(boundary.time)} was set manually"
        if time is not None:
            index = bisect_left(newer_times, min(time, base.time))
            if index < len(newer_times) and newer_times[index] <= max(time, base.time):
                return f"a boundary was set at {format_clock_time(newer_times[index])} after the export"
            return None
        segment = self._old_segment_by_id.get(boundary.id or "")
        texts_digest = row_revision.compute_texts_digest(segment) if segment else ""
        if base.texts_digest is not None and texts_digest not in ("", base.texts_digest):
            return "its title or annotations were changed after the export"
        return None

    def build_scene_base(self, scene_id: str | None, time: Fraction) -> BaseBoundary:
        """Return the base of a scene in a list of shots, which does not record whether its start was manual."""
        return BaseBoundary(scene_id, time, is_manual=self._is_base_known)

    def allows_transition_change(self, location: str, boundary: Boundary, base_kind: str | None, kind: str) -> bool:
        """Return whether the list may change the transition of `boundary` from `base_kind` (None if new) to `kind`."""
        self.report.listed_keys.add(compute_value_key(boundary.id, "transition", kind))
        if boundary.kind == kind or compute_value_key(boundary.id, "transition", boundary.kind) in self._applied_keys:
            return True
        is_newer = base_kind not in (None, boundary.kind) if self._is_base_known else boundary.id in self._manual_ids
        return not is_newer or self.resolve_conflict(
            location, f"starts {boundary.id} with a {kind}", f"it now starts with a {boundary.kind}"
        )

    def _get_text_fields(self, segment: Group | Shot) -> dict[str, Any]:
        return self._fields_by_id.setdefault(segment.id, {"title": segment.title, "annotations": segment.annotations})

    def merge_title(self, location: str, segment: Group | Shot, base: BaseTexts, title: str) -> None:
        """Give `segment` the `title` from the list. A title that came from a joined segment becomes a note."""
        old_segment, fields = self._old_segment_by_id.get(segment.id), self._get_text_fields(segment)
        old_title = old_segment.title if old_segment else None
        old_digest, digest = compute_text_digest(old_title), compute_text_digest(title)
        self.report.listed_keys.add(compute_value_key(segment.id, "title", digest))
        is_set_by_list = compute_value_key(segment.id, "title", old_digest) in self._applied_keys
        is_derived = isinstance(old_segment, Group) and old_segment.title_evidence is not None
        if not (is_set_by_list or is_derived) and old_digest not in (base.title if self._is_base_known else "", digest):
            cause = f"it is now titled {old_title!r}" if old_title else "its title was removed after the export"
            if not self.resolve_conflict(location, f"titles {segment.id} {title!r}", cause):
                return
        displaced_title = None if fields["title"] in (old_title, title) else fields["title"]
        fields |= {"title": title, "annotations": deduplicate_texts(*fields["annotations"], displaced_title)}

    def merge_annotations(self, segment: Group | Shot, base: BaseTexts, cell: str) -> None:
        """Add and remove the annotations that `cell` adds to and removes from `base`. This cannot conflict."""
        fields, base_digests = self._get_text_fields(segment), set(base.annotations)
        current_digests = row_revision.compute_annotation_digests(fields["annotations"])
        deleted_digests = base_digests.difference(current_digests)
        self.report.listed_keys.update(
            compute_value_key(segment.id, "annotation", digest)
            for digest in row_revision.compute_annotation_digests([cell])
            if digest not in base_digests
        )
        base_digests.update(
            digest
            for digest in current_digests
            if compute_value_key(segment.id, "annotation", digest) in self._applied_keys
        )
        listed = (
            text for text in row_revision.split_annotations(cell) if compute_text_digest(text) not in deleted_digests
        )
        newer = (
            text
            for text in fields["annotations"]
            if not (self._is_base_known and base_digests.issuperset(row_revision.compute_annotation_digests([text])))
        )
        fields["annotations"] = deduplicate_texts(*listed, *newer)

    def commit_texts(self) -> None:
        self.editor.update_segments(self._fields_by_id)


def _format_change(base: BaseBoundary | None, time: Fraction | None, level_name: str) -> str:
    if time is None:
        return f"joins {base and base.id} to the previous {level_name}"
    if base is None:
        return f"starts a {level_name} at {format_clock_time(time)}"
    return f"moves the start of {base.id} to {format_clock_time(time)}"
