"""Read an archive's catalogue from a workbook or a CSV file."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mp7gen import dates
from mp7gen.common.languages import parse_language_tag
from mp7gen.errors import OptionError
from mp7gen.fields import (
    DURATION_COLUMN,
    MULTI_VALUED_FIELDS,
    ROLES,
    SINGLE_VALUED_FIELDS,
    VERBATIM_DATE_FIELD,
    VIDEO_TABLE_COLUMNS,
    choose_separator,
    normalize_heading,
    parse_creator,
    resolve_field_name,
    split_values,
)
from mp7gen.filesystem.paths import StrPath, format_path, read_bytes_with_limit
from mp7gen.filesystem.tables import ERROR_VALUE_PATTERN, MAX_TABLE_BYTES, Table, parse_table, unescape_formulas
from mp7gen.ingestion.catalogue_rows import Cell, FieldValue, Sheet, SheetRow, build_metadata
from mp7gen.ingestion.records.record_files import is_xml, read_record_files
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.publication import is_access_heading

# Headings are in order of priority: if a sheet has both "filename" and "video", "filename" is the file column.
_HEADINGS_BY_SCALAR_FIELD = {
    "file": ("file", "filename", "filepath", "path", "videofile", "video"),
    **SINGLE_VALUED_FIELDS,
}
_SCIENTIFIC_NOTATION_PATTERN = re.compile(r"\d(?:[.,](?P<decimals>\d+))?E\+(?P<exponent>\d\d)", re.ASCII)
_UNDATED_VALUES = "nd", "nodate", "undated", "unknown", "sd", "na"


@dataclass(frozen=True, slots=True)
class _Column:
    """How to interpret the cells of one column."""

    heading: str
    field: str | None  # The metadata field or creator role. None for a custom field, which is stored under `heading`.
    separator: re.Pattern[str]


def _find_scalar_columns(header_cells: list[str]) -> dict[int, str]:
    """Return the single-valued field that each column fills, by column index."""
    headings = [*map(normalize_heading, header_cells)]
    indices_by_field = {
        field: [headings.index(name) for name in aliases if name in headings]
        for field, aliases in _HEADINGS_BY_SCALAR_FIELD.items()
    }
    return {column_indices[0]: field for field, column_indices in indices_by_field.items() if column_indices}


def _score_header_row(cells: list[str]) -> int:
    """Count the recognised headings in `cells`. Return 0 unless there is a file column and at least one other."""
    columns = _find_scalar_columns(cells)
    recognised_count = len(columns) + sum(resolve_field_name(cell) in (*MULTI_VALUED_FIELDS, *ROLES) for cell in cells)
    return recognised_count if "file" in columns.values() and sum(map(bool, cells)) > 1 else 0


def _parse_columns(table: Table) -> list[_Column]:
    scalar_field_by_index, columns = _find_scalar_columns(table.header), []
    for column_index, heading in enumerate(table.header):
        name = resolve_field_name(heading)
        heading = " ".join(heading.split()) or f"column {column_index + 1}"
        column_cells = (cell for _, cells in table.rows for cell in cells[column_index : column_index + 1])
        columns.append(
            _Column(
                heading.title() if heading == VERBATIM_DATE_FIELD else heading,
                scalar_field_by_index.get(column_index) or (name if name in (*MULTI_VALUED_FIELDS, *ROLES) else None),
                choose_separator(name, column_cells),
            )
        )
    return columns


class _RowReader:
    """Convert table rows to `SheetRow` objects, adding warnings and error messages to the sheet."""

    def __init__(self, sheet: Sheet, table: Table) -> None:
        self._sheet, self._columns = sheet, _parse_columns(table)
        self._headings = {column.heading for column in self._columns}
        date_column_index = next(
            (column_index for column_index, column in enumerate(self._columns) if column.field == "date"), None
        )
        date_cells = (
            cells[date_column_index]
            for _, cells in table.rows
            if date_column_index is not None and date_column_index < len(cells)
        )
        day_first_values = set(map(dates.detect_day_first, date_cells)) - {None}
        self._is_day_first = day_first_values.pop() if len(day_first_values) == 1 else None

    def read_row(self, line_number: int, cells: list[str]) -> SheetRow:
        file, parsed_cells = "", []
        for column, cell in zip(self._columns, map(unescape_formulas, cells), strict=False):
            # A corrupt access value is stored, so that it restricts the video.
            if cell and not is_access_heading(column.heading) and self._reject_corrupt_cell(cell, column, line_number):
                continue
            if column.field == "file":
                file = cell
            elif cell or column.heading == DURATION_COLUMN:
                values = tuple(self._parse_cell(cell, column, line_number)) if cell else ()
                parsed_cells.append(Cell(column.heading, cell, values))
        metadata = build_metadata(value for cell in parsed_cells for value in cell.values)
        has_duration = DURATION_COLUMN in self._headings
        is_exported = self._headings.issuperset(VIDEO_TABLE_COLUMNS)
        return SheetRow(line_number, file, metadata, tuple(parsed_cells) if has_duration else (), is_exported)

    def _parse_cell(self, cell: str, column: _Column, line_number: int) -> Iterator[FieldValue]:
        if column.field is None:
            yield "fields", (column.heading, cell)
        elif column.field in SINGLE_VALUED_FIELDS:
            yield column.field, self._normalize_date(cell, line_number) if column.field == "date" else cell
        else:
            for value in split_values(cell, column.separator):
                if column.field in ROLES:
                    yield "creators", parse_creator(value, column.field)
                elif column.field != "language":
                    yield f"{column.field}s", value
                elif tag := parse_language_tag(value):
                    yield "languages", tag
                else:  # For example "silent", which MPEG-7's language element cannot hold.
                    yield "fields", (column.heading, value)

    def _reject_corrupt_cell(self, cell: str, column: _Column, line_number: int) -> bool:
        """If `cell` is a rounded number or a spreadsheet error value, record an error message and return True."""
        number_match = _SCIENTIFIC_NOTATION_PATTERN.fullmatch(cell)
        if number_match and int(number_match["exponent"]) > len(number_match["decimals"] or ""):
            cause = "a spreadsheet has rounded it; format the column as text and enter it again"
        elif ERROR_VALUE_PATTERN.fullmatch(cell):
            cause = "it is a spreadsheet error value"
        else:
            return False
        self._sheet.error_messages.append(
            f"{self._sheet.format_location(line_number)}: the {column.heading} {cell} is skipped: {cause}"
        )
        return True

    def _normalize_date(self, text: str, line_number: int) -> str:
        """Return `text` as an ISO date if it is exact, else unchanged. Raise if its day and month are ambiguous."""
        message_prefix = f"{self._sheet.format_location(line_number)}: the date {text}"
        if self._is_day_first is None and dates.has_ambiguous_order(text):
            raise OptionError(f"{message_prefix} may have its day or its month first; write it as YYYY-MM-DD")
        date = dates.parse_exact_date(text, day_first=bool(self._is_day_first)) or text
        if dates.is_ambiguous_year_range(text):
            self._sheet.warnings.append(
                f"{message_prefix} is read as a month; for two years, write {text.replace('-', '/')}"
            )
        elif not dates.span_of(date) and normalize_heading(text) not in _UNDATED_VALUES:
            self._sheet.warnings.append(
                f"{message_prefix} cannot be parsed; it is stored as text, which --before and --after do not match"
            )
        return date


def read_sheet(path: StrPath, encoding: str | None = None) -> Sheet:
    """Read a spreadsheet, an XML file of records, or a directory of such XML files."""
    data = None
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises PermissionError
        has_xml_suffix = Path(path).suffix.lower() == ".xml"
        data = read_xml_bytes(path) if has_xml_suffix else read_bytes_with_limit(path, MAX_TABLE_BYTES, "a table")
        if not (has_xml_suffix or is_xml(data)):
            return parse_sheet(data, path, encoding)
    if encoding:
        raise OptionError(f"{format_path(path)}: encoding does not apply to XML records, which declare their own")
    return read_record_files(Path(path), data)


def parse_sheet(data: bytes, path: StrPath, encoding: str | None = None) -> Sheet:
    sheet = Sheet(Path(path))
    if not (table := parse_table(data, path, _score_header_row, encoding=encoding)):
        raise OptionError(f"{format_path(path)}: no header row has a column 'file' and another, such as 'title'")
    reader = _RowReader(sheet, table)
    for line_number, cells in table.rows:
        if any(cells[len(table.header) :]):
            cause = f"it has more cells than the header; is a {table.delimiter!r} unquoted?"
            sheet.error_messages.append(f"{sheet.format_location(line_number)}: row skipped: {cause}")
        else:
            sheet.rows.append(reader.read_row(line_number, cells))
    return sheet
