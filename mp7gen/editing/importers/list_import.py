"""Detect the format of the file given to `edit apply` (shot list, EDL or OTIO) and apply it."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

from mp7gen.editing.editor import Editor
from mp7gen.editing.importers import applied_changes, otio_reader
from mp7gen.editing.importers.list_merge import MergeOptions, MergeReport
from mp7gen.editing.importers.shot_list_import import apply_shot_list
from mp7gen.editing.importers.shot_list_rows import score_header
from mp7gen.editing.importers.timeline_import import apply_timeline, parse_edl, parse_otio
from mp7gen.errors import OptionError
from mp7gen.filesystem import tables
from mp7gen.filesystem.paths import StrPath, format_path, read_bytes_with_limit
from mp7gen.model import Description


def apply_list(
    editor: Editor, path: StrPath, rate: float | str | None, encoding: str | None, *, overwrite: bool
) -> str:
    """Apply the changes in the shot list, EDL or OTIO file at `path` to `editor`, and return a summary of them.

    A change that conflicts with the description is added to `editor.conflicts`, or is applied if `overwrite` is true.
    """
    data, before = read_bytes_with_limit(path, tables.MAX_TABLE_BYTES, "a list"), editor.description
    merge_list = _parse_list(editor, data, path, rate, encoding)
    report = merge_list(MergeOptions(overwrite))
    # Only the merge shows what the list sets, and so whether it is the list that was applied last.
    if applied_keys := applied_changes.find_applied_keys(before, path, report.listed_keys):
        editor.description = before
        report = merge_list(MergeOptions(overwrite, applied_keys))
    label_by_key = applied_changes.index_values(editor.description)
    report.conflicts += (
        f"{format_path(path)}: conflict: the list no longer sets {label}, but that was applied earlier and is kept"
        for key, label in label_by_key.items()
        if key in applied_keys and key not in report.listed_keys
    )
    new_keys = label_by_key.keys() - applied_changes.index_values(before).keys()
    recorded_keys = report.listed_keys & label_by_key.keys() & (new_keys | applied_keys)
    editor.description = applied_changes.record_applied_keys(editor.description, path, recorded_keys)
    editor.conflicts += report.conflicts
    ignored_counts = {
        "conflicts": len(report.conflicts),
        "cells that a spreadsheet converted": report.retyped_cell_count,
    }
    ignored_text = ", ".join(f"{name}: {count}" for name, count in ignored_counts.items() if count)
    return _summarize_changes(before, editor.description) + (f"; ignored {ignored_text}" if ignored_text else "")


def _parse_list(
    editor: Editor, data: bytes, path: StrPath, rate: float | str | None, encoding: str | None
) -> Callable[[MergeOptions], MergeReport]:
    """Return a function that merges the list in `data`, the content of `path`, into `editor`."""
    is_otio = otio_reader.is_otio(data)

    def merge_timeline(options: MergeOptions) -> MergeReport:
        try:
            timeline = (parse_otio if is_otio else parse_edl)(data, editor.description, rate)
            return apply_timeline(editor, timeline, format_path(path), options)
        except OptionError as error:
            raise OptionError(f"{format_path(path)}: {error}") from error

    is_edl = not is_otio and re.search(rb"(?m)\A\W*TITLE:|^\d{3,6} +\S+ +\S+ +[CDWK]", data)
    if rate is not None and not is_edl:
        raise OptionError(f"{format_path(path)}: --rate applies only to an EDL")
    if is_otio or is_edl:
        if encoding:
            raise OptionError(f"{format_path(path)}: --encoding applies only to a CSV file")
        return merge_timeline
    if table := tables.parse_table(data, path, score_header, encoding=encoding):
        return partial(apply_shot_list, editor, table, path)
    raise OptionError(f"{format_path(path)}: not a shot list (columns id and start), an EDL or an OTIO file")


def _summarize_changes(before: Description, after: Description) -> str:
    counts: Counter[str] = Counter()
    for level_name, old_segments, new_segments in (
        ("shot", before.shots, after.shots),
        ("scene", before.scenes, after.scenes),
    ):
        old_by_id = {segment.id: segment for segment in old_segments}
        counts[f"{level_name}s joined"] += len(old_by_id.keys() - {segment.id for segment in new_segments})
        for segment in new_segments:
            old_segment = old_by_id.get(segment.id)
            counts[f"{level_name}s added"] += old_segment is None
            counts[f"{level_name}s moved"] += old_segment is not None and old_segment.span.start != segment.span.start
            counts["words changed"] += (segment.title, segment.annotations) != (
                (old_segment.title, old_segment.annotations) if old_segment else (None, ())
            )
    old_openings = before.get_shot_openings()
    counts["transitions changed"] = sum(
        old_openings.get(shot_id, opening).kind != opening.kind
        for shot_id, opening in after.get_shot_openings().items()
    )
    return ", ".join(f"{change_name}: {count}" for change_name, count in counts.items() if count) or "nothing changed"
