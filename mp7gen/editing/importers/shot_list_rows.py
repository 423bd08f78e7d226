"""Parse the rows of a shot list, and match each to the state of the shot or scene that it was exported from."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from mp7gen.editing.editor import Editor
from mp7gen.editing.importers import row_revision
from mp7gen.editing.importers.row_revision import RowRevision
from mp7gen.errors import OptionError
from mp7gen.filesystem import tables
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description, baseline
from mp7gen.timecode import parse_time

_START_COLUMNS, _END_COLUMNS = ("start", "timecode_in"), ("end", "timecode_out")
_KNOWN_COLUMNS = {"id", "scene", *_START_COLUMNS, *_END_COLUMNS, "transition", "title", "annotations"}


@dataclass(frozen=True, slots=True)
class ShotListRow:
    """One row of a shot list."""

    location: str  # "path:line", for messages
    cells: dict[str, str]  # non-empty cells by normalized column name
    source: RowRevision | None  # of the row that this one is, or was copied from
    is_copy: bool = False

    @property
    def base(self) -> RowRevision | None:
        """The exported state of this row's segment, or None if the row is new or copied."""
        return None if self.is_copy else self.source


def _normalize_column_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def score_header(cells: list[str]) -> int:
    """Return the number of known columns in `cells`, or 0 without a start column and one other known column."""
    column_names = set(map(_normalize_column_name, cells))
    known_count = len(column_names & _KNOWN_COLUMNS)
    return known_count if column_names & set(_START_COLUMNS) and known_count > 1 else 0


def _read_row(location: str, table: tables.Table, cells: list[str]) -> ShotListRow:
    if any(cells[len(table.header) :]):
        raise OptionError(f"{location}: the row has more cells than the header; is a {table.delimiter!r} unquoted?")
    values = {
        _normalize_column_name(column): tables.unescape_formulas(cell)
        for column, cell in zip(table.header, cells, strict=False)
        if cell
    }
    try:
        has_token = "." in values.get("revision", "")
        return ShotListRow(
            location, values, row_revision.decode_row_revision(values["revision"]) if has_token else None
        )
    except OptionError as error:
        raise OptionError(f"{location}: {error}") from error


def get_list_revision(row: ShotListRow) -> str:
    """Return the revision of the description that `row` was exported from, or "" if it has none."""
    return row.cells.get("revision", "").partition(".")[0]


def parse_rows(table: tables.Table, path: StrPath, description: Description) -> tuple[list[ShotListRow], bool]:
    """Return the rows of `table`, and whether they carry their exported state. If not, they get the present one."""
    rows = [_read_row(f"{format_path(path)}:{line_number}", table, cells) for line_number, cells in table.rows]
    revision, video_digest = baseline.compute_revision(description), row_revision.get_video_digest(description)
    for row in rows:
        video_name = row.cells.get("video", "").rpartition("/")[2]
        if (
            video_name
            and video_name != (description.media.uri or video_name).rpartition("/")[2]
            and get_list_revision(row) != revision
            and not (row.source and video_digest and row.source.video_digest == video_digest)
        ):
            raise OptionError(
                f"{row.location}: the row is for another video, {video_name}; if it was renamed, clear the video column"
            )
    has_bases = any(row.source for row in rows)
    if not has_bases:
        shots, scenes = (row_revision.build_row_revisions(description, is_scene_level=flag) for flag in (False, True))
        source_by_id = shots | scenes
        rows = [replace(row, source=source_by_id.get(row.cells.get("id", ""))) for row in rows]
    # Of the rows with the same source, the original is the first whose start is unchanged, or else the first.
    original_by_id: dict[str | None, ShotListRow] = {}
    for row in sorted(rows, key=lambda row: bool(_find_changed_times(row, _START_COLUMNS, description))):
        if row.source:
            original_by_id.setdefault(row.source.start.id, row)
    return [
        replace(row, is_copy=True) if row.source and original_by_id[row.source.start.id] is not row else row
        for row in rows
    ], has_bases


def _get_half_frame_seconds(description: Description) -> Fraction:
    return 1 / (description.media.frame_rate or Fraction(1000)) / 2 + Fraction(1, 10**6)


def _parse_time_cells(row: ShotListRow, columns: tuple[str, ...], description: Description) -> list[Fraction]:
    """Return the times, in seconds, in those of `columns` that are not empty in `row`."""
    is_end, source, times = columns is _END_COLUMNS, row.source, []
    for column in (column for column in columns if column in row.cells):
        cell = row.cells[column]
        if source and source.timecode_digests and source.timecode_digests[is_end] == row_revision.compute_digest(cell):
            times.append(source.end.time if is_end else source.start.time)
            continue
        try:
            times.append(parse_time(cell, description, near=source.start.time if source else None, is_end=is_end))
        except OptionError as error:
            raise OptionError(f"{row.location}: {error}") from error
    return times


def _find_changed_times(row: ShotListRow, columns: tuple[str, ...], description: Description) -> list[Fraction]:
    times = _parse_time_cells(row, columns, description)
    if row.source is None:
        return times
    old_time = row.source.end.time if columns is _END_COLUMNS else row.source.start.time
    return [time for time in times if abs(time - old_time) > _get_half_frame_seconds(description)]


def _resolve_start_time(row: ShotListRow, previous_row: ShotListRow | None, description: Description) -> Fraction:
    """Return the start time of the segment in `row`.

    A boundary appears in up to four cells: `start` and `timecode_in` of `row`, and `end` and `timecode_out` of
    `previous_row`. The cells that were changed are used, and must agree to within one frame.
    """
    changed_times = _find_changed_times(row, _START_COLUMNS, description)
    if (
        not changed_times
        and row.base
        and previous_row
        and previous_row.base
        and previous_row.base.end == row.base.start
    ):
        changed_times = _find_changed_times(previous_row, _END_COLUMNS, description)
    if not changed_times:
        if row.source is None:
            raise OptionError(f"{row.location}: a new row needs a start or a timecode_in")
        return row.source.start.time
    if max(changed_times) - min(changed_times) > 2 * _get_half_frame_seconds(description):
        raise OptionError(f"{row.location}: the seconds and the timecode give different times; clear one of them")
    return changed_times[0]


def index_rows_by_time(editor: Editor, rows: list[ShotListRow], path: StrPath) -> dict[Fraction, ShotListRow]:
    """Return `rows` by their start times, in order. A time that the list changes is snapped to a frame."""
    description = editor.description

    def get_sort_time(row: ShotListRow) -> Fraction:
        return row.base.start.time if row.base else _resolve_start_time(row, None, description)

    rows = sorted(rows, key=get_sort_time)
    times = [_resolve_start_time(row, previous, description) for previous, row in pairwise([None, *rows]) if row]
    new_times = sorted(set(times) - {row.base.start.time for row in rows if row.base})
    try:
        snapped_by_time = dict(zip(new_times, editor.snap_to_frames(new_times), strict=True))
    except OptionError as error:
        raise OptionError(f"{format_path(path)}: {error}") from error
    row_by_time: dict[Fraction, ShotListRow] = {}
    for row, requested_time in zip(rows, times, strict=True):
        is_first = row.base is not None and row.base.start.time == description.span.start
        time = description.span.start if is_first else snapped_by_time.get(requested_time, requested_time)
        if row_by_time.setdefault(time, row) is not row:
            raise OptionError(f"{row.location}: the row starts at the same frame as {row_by_time[time].location}")
    return dict(sorted(row_by_time.items()))


def has_full_coverage(rows: list[ShotListRow], description: Description) -> bool:
    """Return whether the times in `rows` cover the video without gaps. A list that was merely filtered has gaps."""
    covered_until, tolerance_seconds = description.span.start, Fraction(1, 10)
    for starts, ends in sorted(
        (_parse_time_cells(row, _START_COLUMNS, description), _parse_time_cells(row, _END_COLUMNS, description))
        for row in rows
    ):
        if not (starts and ends) or min(starts) > covered_until + tolerance_seconds:
            return False
        covered_until = max(covered_until, *ends)
    return covered_until >= description.span.end_exclusive - tolerance_seconds
