import io
import random
import zipfile

import openpyxl
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from python_calamine import CalamineWorkbook

from mp7gen.errors import LimitError
from mp7gen.filesystem.tables import parse_table
from mp7gen.filesystem.workbook_compaction import compact_workbook


def save_workbook(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def read_values(data):
    """Return the non-empty cells of each row, by row number."""
    table = parse_table(data, "list", lambda cells: cells.count("file"))
    return {number: [*filter(None, cells)] for number, cells in table.rows}


def count_allocated_cells(data):
    compacted = compact_workbook(data, zipfile.ZipFile(io.BytesIO(data)))
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(compacted.data)).get_sheet_by_index(0, load_merged_cells=False)
    return sheet.height * sheet.width


@pytest.mark.parametrize("outlying_cell", ["F20", "T1048576", "XFD1048576"])
def test_a_stray_cell_changes_nothing_else(outlying_cell):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    values = {
        "B3": "file",
        "D3": "title",
        "B5": "a.mp4",
        "D5": "Reel",
        "B7": "b.mp4",
        "B9": "c.mp4",
        outlying_cell: "x",
    }
    for reference, value in values.items():
        sheet[reference] = value
    sheet.merge_cells("D5:E8")
    sheet.merge_cells("A4:A9")
    sheet["B6"].number_format = "0.00"
    data = save_workbook(workbook)
    assert read_values(data) == {
        5: ["a.mp4", "Reel"],
        7: ["b.mp4", "Reel"],
        9: ["c.mp4"],
        sheet[outlying_cell].row: ["x"],
    }
    assert count_allocated_cells(data) < 100


@pytest.mark.parametrize("seed", range(5))
def test_scattered_cells_keep_their_rows_and_order(seed):
    generator, workbook, expected = random.Random(seed), openpyxl.Workbook(), {}
    workbook.active["A1"] = "file"
    for row in generator.sample(range(2, 1048577), 20):
        for column in sorted(generator.sample(range(1, 16385), 3)):
            expected.setdefault(row, []).append(workbook.active.cell(row, column, f"{row}/{column}").value)
    assert read_values(save_workbook(workbook)) == expected


def test_empty_rows_of_an_opendocument_sheet_are_not_allocated():
    document, sheet = OpenDocumentSpreadsheet(), Table(name="Films")
    for text, repeat_count in ("", 2), ("file", 1), ("a.mp4", 2), ("", 1048570), ("x", 1):
        row = TableRow(numberrowsrepeated=repeat_count)
        row.addElement(cell := TableCell(valuetype="string") if text else TableCell())
        if text:
            cell.addElement(P(text=text))
        sheet.addElement(row)
    document.spreadsheet.addElement(sheet)
    data = save_workbook(document)
    assert read_values(data) == {4: ["a.mp4"], 5: ["a.mp4"], 1048576: ["x"]}
    assert count_allocated_cells(data) < 10


def test_empty_columns_of_an_opendocument_sheet_are_not_allocated():
    document, sheet = OpenDocumentSpreadsheet(), Table(name="Films")
    for cells in (
        [("file", 1), ("", 299), ("title", 1), ("", 16083)],
        [("a.mp4", 1), ("", 298), ("Quay", 2), ("", 16082), ("x", 1)],
    ):
        sheet.addElement(row := TableRow())
        for text, repeat_count in cells:
            value_attributes = {"valuetype": "string", "stringvalue": text} if text else {}
            row.addElement(TableCell(numbercolumnsrepeated=repeat_count, **value_attributes))
    document.spreadsheet.addElement(sheet)
    data = save_workbook(document)
    table = parse_table(data, "films.ods", lambda cells: cells.count("file"))
    columns = [column for column in zip(table.header, table.rows[0][1], strict=True) if any(column)]
    assert columns == [("file", "a.mp4"), ("", "Quay"), ("title", "Quay"), ("", "x")]
    assert count_allocated_cells(data) < 250


def test_too_many_cells_raise_a_limit_error():
    workbook = openpyxl.Workbook()
    for number in range(1, 10_002):
        workbook.active.cell(number, number, 1)
    with pytest.raises(LimitError, match="limit of 100 million cells"):
        parse_table(save_workbook(workbook), "films.xlsx", len)


def test_too_long_csv_cell_raises_a_limit_error():
    with pytest.raises(LimitError, match="limit of 131,072 characters"):
        parse_table(b"file,title\na.mp4," + b"x" * 131_073, "films.csv", lambda cells: cells.count("file"))
