"""Remove the empty rows and columns from a zipped workbook before it is parsed.

The parser allocates 32 bytes for every cell of the rectangle around a sheet's values. One stray value in the last row
would cost hundreds of megabytes, and one in the last column too would make the workbook unreadable.
"""

import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

_MAX_UNCOMPACTED_CELL_COUNT = 2_000_000  # A rectangle of this size takes 64 MB.

_XLSX_SHEET_NAME_PATTERN = re.compile(r"xl/worksheets/[^/]+\.xml", re.IGNORECASE)
_XLSX_VALUE_CELL_PATTERN = re.compile(rb'<(?:\w+:)?c\s(?:[^>]*\s)?r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_XLSX_CELL_WITHOUT_REFERENCE_PATTERN = re.compile(rb'<(?:\w+:)?c(?![^>]*\sr=")[\s>]')
_XLSX_CELL_REFERENCE_PATTERN = re.compile(rb'(<(?:\w+:)?c\s(?:[^>]*\s)?r=")([A-Z]{1,3})(\d{1,7})"')
_XLSX_MERGED_RANGE_PATTERN = re.compile(
    rb'(<(?:\w+:)?mergeCell ref=")([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"\s*(?:/>|></(?:\w+:)?mergeCell>)'
)
_ODS_SHEET_OR_ROW_PATTERN = re.compile(rb"(?=<table:table(?:-row)?[\s>/])")
_ODS_ROW_REPEAT_PATTERN = re.compile(rb'\A(<table:table-row[^>]*?)\stable:number-rows-repeated="(\d{1,9})"')
_ODS_CELL_PATTERN = re.compile(rb"<table:(?:covered-)?table-cell\b[^>]*>")
_ODS_COLUMN_REPEAT_PATTERN = re.compile(rb'(?<=\stable:number-columns-repeated=")\d{1,9}(?=")')
_MAX_ODS_REPEAT_COUNT = 100  # Copies of a row or a cell that has values are kept up to this count.

RowNumberGetter = Callable[[int, int], int]  # maps (sheet index, row index) to the row's original number, from 1


class CompactWorkbook(NamedTuple):
    """A workbook's bytes, with the function that gives the row numbers that the user sees."""

    data: bytes
    get_row_number: RowNumberGetter = lambda _, row_index: row_index + 1


def compact_workbook(data: bytes, archive: zipfile.ZipFile) -> CompactWorkbook:
    """Return the XLSX or OpenDocument workbook `data`, which `archive` has open, without its long empty ranges."""
    if "content.xml" in archive.namelist():
        return _compact_ods(archive)
    return _compact_xlsx(archive) or CompactWorkbook(data)


def _replace_members(archive: zipfile.ZipFile, content_by_name: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w") as new_archive:
        for name in dict.fromkeys(archive.namelist()):
            new_archive.writestr(name, content_by_name[name] if name in content_by_name else archive.read(name))
    return output.getvalue()


def _parse_column(letters: bytes) -> int:
    """Return the number of a column: 1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**position for position, letter in enumerate(reversed(letters)))


def _format_column(number: int) -> bytes:
    return _format_column((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""


def _compact_xlsx(archive: zipfile.ZipFile) -> CompactWorkbook | None:
    """Renumber the rows and columns that have a value in any sheet. Return None if that is unnecessary or unsafe."""
    xml_by_name = {name: archive.read(name) for name in archive.namelist() if _XLSX_SHEET_NAME_PATTERN.fullmatch(name)}
    column_names, row_names = set(), set()
    for xml in xml_by_name.values():
        for match in _XLSX_VALUE_CELL_PATTERN.finditer(xml):
            column_names.add(match[1])
            row_names.add(match[2])
    columns, rows = sorted(column_names, key=_parse_column), sorted(set(map(int, row_names)))
    if not rows:
        return None
    cell_count = _parse_column(columns[-1]) * rows[-1]
    if cell_count <= max(_MAX_UNCOMPACTED_CELL_COUNT, 2 * len(columns) * len(rows)):
        return None
    if any(map(_XLSX_CELL_WITHOUT_REFERENCE_PATTERN.search, xml_by_name.values())):
        return None
    new_column_by_name = {name: _format_column(number) for number, name in enumerate(columns, 1)}

    def renumber_cell(match: re.Match[bytes]) -> bytes:
        # A cell that has only a style may be outside the used rows and columns. The parser ignores it.
        row_number = max(bisect_right(rows, int(match[3])), 1)
        return b'%s%s%d"' % (match[1], new_column_by_name.get(match[2], b"A"), row_number)

    def renumber_merged_range(match: re.Match[bytes]) -> bytes:
        prefix, column, top, bottom = match.groups()
        if column not in new_column_by_name or top not in row_names:  # The merged cell is empty.
            return b""
        column = new_column_by_name[column]
        return b'%s%s%d:%s%d"/>' % (
            prefix,
            column,
            bisect_right(rows, int(top)),
            column,
            bisect_right(rows, int(bottom)),
        )

    for name, xml in xml_by_name.items():
        xml = _XLSX_CELL_REFERENCE_PATTERN.sub(renumber_cell, xml)
        xml_by_name[name] = _XLSX_MERGED_RANGE_PATTERN.sub(renumber_merged_range, xml)
    return CompactWorkbook(_replace_members(archive, xml_by_name), lambda _, row_index: rows[row_index])


def _iter_ods_cells(row: bytes) -> Iterator[tuple[bytes, range]]:
    """Yield the start tag of each cell in `row`, with the indices of the columns that it fills."""
    columns = range(0)
    for tag in _ODS_CELL_PATTERN.findall(row):
        repeat_count = int(match[0]) if (match := _ODS_COLUMN_REPEAT_PATTERN.search(tag)) else 1
        columns = range(columns.stop, columns.stop + repeat_count)
        yield tag, columns


def _compact_ods_columns(rows: list[bytes]) -> list[bytes]:
    """Return `rows` without the columns that only continue a run of repeated cells in every row."""
    kept_column_set = set(range(_MAX_ODS_REPEAT_COUNT))
    for row in rows:
        for tag, columns in _iter_ods_cells(row):
            kept_column_set.update(columns[: _MAX_ODS_REPEAT_COUNT if b"value-type" in tag else 1])
    kept_columns = sorted(kept_column_set)

    def compact_row(row: bytes) -> bytes:
        cells = _iter_ods_cells(row)

        def replace_repeat_count(_: re.Match[bytes]) -> bytes:
            tag, columns = next(cells)
            kept_count = bisect_left(kept_columns, columns.stop) - bisect_left(kept_columns, columns.start)
            return _ODS_COLUMN_REPEAT_PATTERN.sub(b"%d" % kept_count, tag)

        return _ODS_CELL_PATTERN.sub(replace_repeat_count, row)

    return list(map(compact_row, rows))


def _compact_ods(archive: zipfile.ZipFile) -> CompactWorkbook:
    """Replace each run of repeated empty rows with one row, and remove the unused columns."""
    parts = _compact_ods_columns(_ODS_SHEET_OR_ROW_PATTERN.split(archive.read("content.xml")))
    # For each sheet: (index of a row in the result, count of rows removed before it).
    shifts_by_sheet: list[list[tuple[int, int]]] = []
    row_count = 0
    for part_index, part in enumerate(parts[1:], 1):
        if not (part.startswith(b"<table:table-row") and shifts_by_sheet):
            shifts_by_sheet.append([(0, 0)])
            row_count = 0
            continue
        repeat_count = int(match[2]) if (match := _ODS_ROW_REPEAT_PATTERN.match(part)) else 1
        if match and (repeat_count > _MAX_ODS_REPEAT_COUNT or b"value-type" not in part):
            parts[part_index] = match[1] + part[match.end() :]
            shifts = shifts_by_sheet[-1]
            shifts.append((row_count + 1, shifts[-1][1] + repeat_count - 1))
            repeat_count = 1
        row_count += repeat_count

    def get_row_number(sheet_index: int, row_index: int) -> int:
        shifts = shifts_by_sheet[sheet_index] if sheet_index < len(shifts_by_sheet) else [(0, 0)]
        return row_index + 1 + shifts[bisect_right(shifts, row_index, key=lambda shift: shift[0]) - 1][1]

    return CompactWorkbook(_replace_members(archive, {"content.xml": b"".join(parts)}), get_row_number)
