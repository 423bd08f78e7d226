"""Read CSV files and spreadsheet workbooks, and write CSV that spreadsheet programs open safely."""

import codecs
import csv
import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import TYPE_CHECKING

from mp7gen.errors import LimitError, OptionError
from mp7gen.filesystem.paths import StrPath, decode_text, format_path, read_bytes_with_limit

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_TABLE_BYTES = 256 * 2**20
_HEADER_SEARCH_ROWS = 50
_WORKBOOK_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CONTROL_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Depending on its delimiter setting, a spreadsheet can start a new cell, and so a formula, after a semicolon, a tab or
# a line break.
_FORMULA_PATTERN = re.compile(r"(\A|[;\t\r\n])(?=[ \"]*[=+\-@])")
_ESCAPED_FORMULA_PATTERN = re.compile(r"(\A|[;\t\r\n])'(?=[ \"]*[=+\-@])")
ENCODING_ADVICE = "pass its code page as --encoding, such as cp1252"
ERROR_VALUE_PATTERN = re.compile(r"#{3,}|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")

NumberedRow = tuple[int, list[str]]  # the row's first line number, and its cells
HeaderScorer = Callable[[list[str]], int]  # counts the known columns in a row; 0 if it cannot be the header


@dataclass(frozen=True, slots=True)
class Table:
    """A parsed CSV file or worksheet."""

    header: list[str]
    rows: list[NumberedRow]  # the non-empty rows below the header
    delimiter: str = ""  # empty for a workbook


def iter_csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Lazily yield `header` and each of `rows` as a UTF-8 CSV line.

    None becomes an empty cell. Text that a spreadsheet would evaluate as a formula is escaped with an apostrophe.
    """
    for row in chain([header], rows):
        buffer = io.StringIO()
        csv.writer(buffer).writerow(
            _FORMULA_PATTERN.sub(r"\1'", cell) if isinstance(cell, str) else cell for cell in row
        )
        yield buffer.getvalue().encode(errors="backslashreplace")


def encode_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Return a whole CSV file. Non-ASCII output starts with a byte-order mark, which Excel needs to detect UTF-8."""
    data = b"".join(iter_csv_lines(header, rows))
    return data if data.isascii() else codecs.BOM_UTF8 + data


def unescape_formulas(cell: str) -> str:
    """Remove the apostrophes that `iter_csv_lines` inserts before formula characters."""
    return _ESCAPED_FORMULA_PATTERN.sub(r"\1", cell)


def clean_cell(cell: str) -> str:
    """Normalize line breaks, replace control characters with spaces, and strip surrounding whitespace."""
    return _CONTROL_CHARACTER_PATTERN.sub(" ", re.sub("\r\n?", "\n", cell)).strip()


def read_table(path: StrPath, score_header: HeaderScorer, *, encoding: str | None = None) -> Table | None:
    """Read a CSV file or workbook. The header is the row that `score_header` rates highest.

    Return None if every candidate row scores 0.
    """
    return parse_table(read_bytes_with_limit(path, MAX_TABLE_BYTES, "a table"), path, score_header, encoding=encoding)


def parse_table(data: bytes, path: StrPath, score_header: HeaderScorer, *, encoding: str | None = None) -> Table | None:
    """Parse `data` as `read_table` does. `path` is used only in error messages."""
    if data.startswith(_WORKBOOK_SIGNATURES):
        if encoding:
            raise OptionError(f"{format_path(path)}: --encoding applies only to a CSV file, not to a workbook")
        return _parse_workbook(data, path, score_header)
    try:
        return _parse_csv(decode_text(data, encoding).removeprefix("\ufeff"), path, score_header)
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        advice = f"{ENCODING_ADVICE}, or save it as 'CSV UTF-8'"
        raise OptionError(f"{format_path(path)}:{line_number}: not {encoding or 'UTF-8'} text; {advice}") from error
    except (LookupError, UnicodeError) as error:
        raise OptionError(f"unknown encoding {encoding!r}; examples are cp1252, mac-roman and shift-jis") from error
    except csv.Error as error:
        if "field limit" in str(error):
            limit = f"{csv.field_size_limit():,} characters"
            raise LimitError(f"{format_path(path)}: a cell is longer than the limit of {limit}") from error
        raise OptionError(f"{format_path(path)}: not a readable CSV file: {error}") from error


def _find_header(rows: Iterable[NumberedRow], score_header: HeaderScorer) -> tuple[int, int, list[str]]:
    """Return (score, negated line number, cells) of the best header row. The negation makes the first row win a tie."""
    return max(
        ((score_header(cells), -line_number, cells) for line_number, cells in islice(rows, _HEADER_SEARCH_ROWS)),
        default=(0, 0, []),
    )


def _select_data_rows(rows: Iterable[NumberedRow], header_line_number: int, header: list[str]) -> list[NumberedRow]:
    """Return the rows below the header, except empty rows and repetitions of the header."""
    return [
        (line_number, cells)
        for line_number, cells in rows
        if line_number > header_line_number and any(cells) and cells != header
    ]


def _iter_csv_rows(text: str, delimiter: str) -> Iterator[NumberedRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line_number = 1
    for cells in reader:
        yield line_number, [*map(clean_cell, cells)]
        line_number = reader.line_num + 1


def _parse_csv(text: str, path: StrPath, score_header: HeaderScorer) -> Table | None:
    """Parse CSV `text`, using the delimiter that gives the highest header score."""
    header_candidates, errors = [], []
    for delimiter in ",;\t|":
        try:
            header_candidates.append((*_find_header(_iter_csv_rows(text, delimiter), score_header), delimiter))
        except csv.Error as error:  # It may be due to the wrong delimiter.
            errors.append(error)
    header_score, negated_header_line, header, delimiter = max(
        header_candidates, key=lambda candidate: candidate[:2], default=(0, 0, [], "")
    )
    if not header_score:
        if errors:
            raise errors[0]
        return None
    # Append a sentinel row. If it is not parsed as a separate row, a quotation mark was left open.
    *rows, (sentinel_line, sentinel_cells) = _iter_csv_rows(text + "\n\0", delimiter)
    if sentinel_cells != [""]:
        raise OptionError(f"{format_path(path)}:{sentinel_line}: a quotation mark is opened and never closed")
    lines = io.StringIO(text, newline="").readlines()
    for (start_line, _), (end_line, _) in zip(rows, [*rows[1:], (sentinel_line, sentinel_cells)], strict=True):
        if end_line - start_line > 1 and not _has_valid_quoting(lines[start_line - 1 : end_line - 1], delimiter):
            raise OptionError(
                f"{format_path(path)}:{start_line}: an unescaped quotation mark joins this row to the next"
            )
    return Table(header, _select_data_rows(rows, -negated_header_line, header), delimiter)


def _has_valid_quoting(lines: list[str], delimiter: str) -> bool:
    try:
        return bool(list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def _parse_workbook(data: bytes, path: StrPath, score_header: HeaderScorer) -> Table | None:
    """Return the table of the only worksheet that has a header and data rows. Raise `OptionError` if several do."""
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook

    from mp7gen.filesystem.workbook_compaction import CompactWorkbook, compact_workbook

    tables, supports_merged_cells, compacted = [], True, CompactWorkbook(data)
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                supports_merged_cells = "content.xml" not in archive.namelist()  # only OpenDocument has it
                if sum(member.file_size for member in archive.infolist()) > 4 * MAX_TABLE_BYTES:
                    raise LimitError(f"{format_path(path)}: larger than the limit of 1 GiB for an unpacked workbook")
                compacted = compact_workbook(data, archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(compacted.data))
        for sheet_index, sheet_name in enumerate(workbook.sheet_names):
            sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=supports_merged_cells)
            rows = [
                (compacted.get_row_number(sheet_index, row_index), cells)
                for row_index, cells in _read_sheet_rows(sheet, has_merged_cells=supports_merged_cells).items()
            ]
            header_score, negated_header_line, header = _find_header(rows, score_header)
            if header_score:
                tables.append((sheet_name, Table(header, _select_data_rows(rows, -negated_header_line, header))))
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        if "Cell limit exceeded" in str(error):
            raise LimitError(f"{format_path(path)}: a sheet is larger than the limit of 100 million cells") from error
        raise OptionError(f"{format_path(path)}: not a readable workbook: {error}") from error
    candidate_tables = [(sheet_name, table) for sheet_name, table in tables if table.rows] or tables[:1]
    if len(candidate_tables) > 1:
        sheet_names = " and ".join(repr(sheet_name) for sheet_name, _ in candidate_tables)
        raise OptionError(
            f"{format_path(path)}: the sheets {sheet_names} all have a matching header; save each as a file"
        )
    return candidate_tables[0][1] if candidate_tables else None


def _read_sheet_rows(sheet: CalamineSheet, *, has_merged_cells: bool) -> dict[int, list[str]]:
    """Return the cells of each non-empty row by its index. A vertically merged cell is copied to each of its rows."""
    if sheet.start is None:
        return {}
    left_column = sheet.start[1]  # `iter_rows` starts at the sheet's first row, but at its first used column.
    cells_by_row_index = {
        row_index: [""] * left_column + ["" if value == "" else _format_cell(value) for value in row]
        for row_index, row in enumerate(sheet.iter_rows())
        if row.count("") < len(row)
    }
    row_indices = list(cells_by_row_index)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merged_cells else ():
        if merged_cell := cells_by_row_index.get(top, [])[left : left + 1]:
            for row_index in row_indices[bisect_right(row_indices, top) : bisect_right(row_indices, bottom)]:
                cells_by_row_index[row_index][left : left + 1] = merged_cell
    return cells_by_row_index


def _format_cell(value: object) -> str:
    if isinstance(value, datetime):
        value = value.date() if value.time() == time() else value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        value = value.total_seconds()
    # Spreadsheets round numbers to 15 digits. Longer ones get an exponent, which makes the rounding visible.
    return clean_cell(f"{value:.15G}" if isinstance(value, float) else str(value))
