"""Test reading catalogue spreadsheets, and merging their rows into stored descriptions."""

import io
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import openpyxl
import pandas
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.ingestion.spreadsheet import parse_sheet
from mp7gen.model import Metadata
from tests.store.builders import make_static_description, read_stored_files, write_block_video

PLAIN_CSV = 'file,title,date\na.mp4,"Été, 1956",1956-07-14\n'


def parse_rows(text):
    return [(row.file, row.metadata) for row in parse_sheet(text.encode(), "s.csv").rows]


def ingest_csv(text, *sources):
    Path("s.csv").write_text(text, "utf-8")
    return mp7gen.ingest(sources, "store", metadata="s.csv")


def write_description(store, name, uri):
    store.mkdir(exist_ok=True)
    mp7gen.write(make_static_description(uri, 1), store / name)
    return store / name


@pytest.mark.parametrize(
    "text",
    [
        PLAIN_CSV,
        "\ufeffFILE;Title;Date\r\na.mp4;Été, 1956;14.07.1956\r\n",
        'Holdings, 1956,,\n,,\n\nFile Name,dc:title,Date,,\n,,\n a.mp4 , "Été, 1956",7/14/1956 0:00,,\n,,\n',
        "sep=\t\ndate\tpath\ttitle\r14 July 1956\ta.mp4\tÉté, 1956",
    ],
)
def test_csv_dialects_give_the_same_rows(text):
    assert parse_rows(text) == [("a.mp4", Metadata(title="Été, 1956", date="1956-07-14"))]


@pytest.mark.parametrize(
    ("date_cells", "expected_dates"),
    [
        (
            ["1956", "1956/7", "1956-00-00", "Jul 1956", "19560714"],
            ["1956", "1956-07", "1956", "1956-07", "1956-07-14"],
        ),
        (["01/02/1956", "13/02/1956"], ["1956-02-01", "1956-02-13"]),
        (["01/02/1956", "02/13/1956"], ["1956-01-02", "1956-02-13"]),
        (["c. 1950", "1950s", "1953-1961", "1911/12", "n.d."], ["c. 1950", "1950s", "1953-1961", "1911/12", "n.d."]),
    ],
)
def test_dates_are_normalized(date_cells, expected_dates):
    sheet = parse_sheet(("file,date\n" + "".join(f"a,{cell}\n" for cell in date_cells)).encode(), "s.csv")
    assert [row.metadata.date for row in sheet.rows] == expected_dates
    assert sheet.error_messages == sheet.warnings == []


@pytest.mark.parametrize("date_cell", ["1956-02-30", "1/2/56", "20650", "wartime", "1911-12"])
def test_ambiguous_date_is_kept_with_a_warning(date_cell):
    sheet = parse_sheet(f"file,date\na,{date_cell}\n".encode(), "s.csv")
    assert (sheet.rows[0].metadata.date, len(sheet.warnings), sheet.error_messages) == (date_cell, 1, [])


def test_rounded_numbers_and_error_values_are_omitted():
    sheet = parse_sheet(b"file,id,barcode,title,shelf\na,1.23457E+11,#N/A,2E4,1.205E+02\n", "s.csv")
    assert sheet.rows[0].metadata == Metadata(title="2E4", fields=(("shelf", "1.205E+02"),))
    assert [message.split(" is skipped")[0] for message in sheet.error_messages] == [
        "s.csv:2: the id 1.23457E+11",
        "s.csv:2: the barcode #N/A",
    ]


def test_lists_roles_and_custom_columns_are_parsed():
    text = "file,Directors,Creator,Genre,Keyword 1,Keyword 2,Location,Language,Summary,Synopsis,,Can no.\n"
    text += 'a,"Roe, A.; B. Poe",C. Doe (camera)|D. Loe (1901-80),"news, sport","War, 1939; ships",ships,'
    text += '"Leith, Scotland",French;dut;silent,Short,Long,x,7\n'
    assert parse_rows(text)[0][1] == Metadata(
        summary="Short",
        creators=(
            ("Roe, A.", "director"),
            ("B. Poe", "director"),
            ("C. Doe", "camera"),
            ("D. Loe (1901-80)", "creator"),
        ),
        genres=("news", "sport"),
        keywords=("War, 1939", "ships"),
        places=("Leith, Scotland",),
        languages=("fr", "nl"),
        fields=(("Language", "silent"), ("Synopsis", "Long"), ("column 11", "x"), ("Can no.", "7")),
    )


def test_vertically_merged_cell_applies_to_all_its_rows():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["file", "rights"], ["a", "Port"], ["b"], ["c"]:
        workbook.active.append(row)
    workbook.active.merge_cells("B2:B3")
    workbook.save(file)
    assert [row.metadata.rights for row in parse_sheet(file.getvalue(), "s").rows] == ["Port", "Port", None]


def write_xlsx(table, file):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on this list"])
    sheet = workbook.create_sheet("Films")
    for row in table:
        sheet.append(row)
    workbook.save(file)


def write_xls(table, file):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Films")
    for row_index, row in enumerate(table):
        for column_index, cell in enumerate(row):
            style = xlwt.easyxf(num_format_str="D/M/YY" if isinstance(cell, date) else "General")
            sheet.write(row_index, column_index, cell, style)
    workbook.save(file)


def write_ods(table, file):
    pandas.DataFrame(table[1:], columns=table[0]).to_excel(file, engine="odf", index=False)


@pytest.mark.parametrize("write_workbook", [write_xlsx, write_xls, write_ods])
def test_workbook_numbers_and_dates_are_read_as_entered(write_workbook):
    file = io.BytesIO()
    table = [["file", "id", "date", "title"], ["a", 123456789012, date(1956, 2, 1), "Été"], ["b", "007", 1921, 1984]]
    write_workbook(table, file)
    assert [row.metadata for row in parse_sheet(file.getvalue(), "s").rows] == [
        Metadata("123456789012", "Été", date="1956-02-01"),
        Metadata("007", "1984", date="1921"),
    ]
    with pytest.raises(OptionError):
        parse_sheet(file.getvalue()[:300], "s")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"file,date\na,01/02/1956\n", "s.csv:2: the date 01/02/1956 may have its day or its month first"),
        (b"file,title\na,\xe9t\xe9\n", "s.csv:2: not UTF-8"),
        (b'file,title\na,"open\nb,shut\n', "s.csv:2: a quotation mark is opened and never closed"),
        (b"a.mp4,Harbour\n", "no header row"),
    ],
)
def test_ambiguous_or_malformed_csv_is_rejected(data, message):
    with pytest.raises(OptionError, match=message):
        parse_sheet(data, "s.csv")


def test_an_unquoted_comma_does_not_shift_the_columns():
    sheet = parse_sheet(b"file,title,rights\na,Boats, gulls,Port\n", "s.csv")
    assert (sheet.rows, len(sheet.error_messages)) == ([], 1)


CSV_TOKENS = [*',;"\n\r\0-/.', "file", "date", "12", "0", "1956", "0000", "May ", "²"]
csv_fragments = st.sampled_from(CSV_TOKENS) | st.text(max_size=3)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.sampled_from(["", "file,date\n", "file,date\na,"]), st.lists(csv_fragments, max_size=20), st.binary(max_size=1)
)
def test_arbitrary_bytes_give_rows_or_an_option_error(head, body, tail):
    with suppress(OptionError):
        sheet = parse_sheet((head + "".join(body)).encode() + tail, "s.csv")
        assert all(row.metadata.date is None or row.metadata.date.strip() for row in sheet.rows)


def test_every_column_is_stored_and_a_second_run_changes_nothing(store, recorded_jobs):
    text = "file,identifier,title,summary,date,rights,uri,shelf\n"
    text += 'a.mp4,F/1,=Boats <&>,"Two\nlines",1956-07,© Port,https://a.example/1,B4\nb.mp4,F/2,,,,,\n'
    report = ingest_csv(text, write_block_video(Path("films/a.mp4"), 1))
    assert report.warnings == ["s.csv:4: no video matches 'b.mp4'"]
    expected = Metadata("F/1", "=Boats <&>", "Two\nlines", "1956-07", "© Port", "https://a.example/1")
    expected = replace(expected, fields=(("shelf", "B4"),))
    assert mp7gen.read(store / "a.mp4.xml").metadata == expected
    original_files = read_stored_files(store)
    report = ingest_csv(text, "films")
    assert report.outcomes[0].action == "unchanged"
    assert report.metadata_updated_paths == []
    assert read_stored_files(store) == original_files
    mp7gen.ingest("films", store, force=True)
    assert read_stored_files(store) == original_files


def test_rows_match_videos_by_path_suffix(store):
    paths = [
        write_description(store, f"{index}.xml", uri)
        for index, uri in enumerate(["../a/x.MTS", "../b/x.MTS", "../c/%C3%A9.mov"])
    ]
    csv_lines = [
        "file,title",
        "x.MTS,Ambiguous",
        "D:\\cards\\A\\X.mts,A",
        "b/x.MTS,B",
        "E\u0301,C",
        "d/x.MTS,Unmatched",
        "b/x.MTS,Duplicate",
    ]
    report = ingest_csv("".join(f"{line}\n" for line in csv_lines))
    assert [mp7gen.read(path).metadata.title for path in paths] == ["A", "B", "C"]
    assert report.warnings == ["s.csv:6: no video matches 'd/x.MTS'"]
    assert [message.split(": ")[0] for message in report.error_messages] == ["s.csv:2", "s.csv:7"]


def test_changed_row_replaces_its_value_and_preserves_a_manual_title(store):
    path = write_description(store, "a.xml", "a.mp4")
    ingest_csv("file,title\na.mp4,Habour\n")
    ingest_csv("file,title\na.mp4,Harbour\n")
    assert mp7gen.read(path).metadata == Metadata(title="Harbour")
    mp7gen.write(replace(mp7gen.read(path), metadata=Metadata(title="Leith docks")), path)
    ingest_csv("file,title\na.mp4,Harbour\n")
    assert mp7gen.read(path).metadata == Metadata(title="Leith docks")
    ingest_csv("file,title\na.mp4,Port of Leith\n")
    assert mp7gen.read(path).metadata == Metadata(title="Port of Leith", annotations=("Leith docks",))


def test_row_replaces_only_list_items_from_an_earlier_row(store):
    path = write_description(store, "a.xml", "a.mp4")
    ingest_csv("file,keywords,director,camera\na.mp4,boats;gulls;fog,A. Roe,B. Poe\n")
    description = mp7gen.read(path)
    mp7gen.write(replace(description, metadata=replace(description.metadata, keywords=("boats", "fog", "nets"))), path)
    ingest_csv("file,keywords,director\na.mp4,boats;gulls;mist,Ann Roe\n")
    metadata = mp7gen.read(path).metadata
    assert metadata.keywords == ("boats", "nets", "mist")
    assert metadata.creators == (("B. Poe", "camera"), ("Ann Roe", "director"))


FOREIGN_ELEMENTS = (
    '<Creator><Role href="urn:mpeg:mpeg7:cs:RoleCS:2001:DIRECTOR"/><Agent xsi:type="PersonType">'
    "<Name><GivenName>Ann</GivenName><FamilyName>Roe</FamilyName></Name></Agent></Creator>",
    '<Location><Name xml:lang="gd">Lìte</Name><Region>gb</Region></Location>',
    '<Genre href="urn:example:genres:3.1"><Name xml:lang="en">News</Name></Genre>',
    "<FreeTextAnnotation>Fishing</FreeTextAnnotation>",
    '<Keyword type="secondary">nets</Keyword>',
)


def test_foreign_metadata_elements_are_read_and_preserved(store):
    path = write_description(store, "a.xml", "a.mp4")
    creator, location, genre, subject, keyword = FOREIGN_ELEMENTS
    date_xml = (
        "<CreationCoordinates><Date><TimePoint>1953</TimePoint><Duration>P730D</Duration></Date></CreationCoordinates>"
    )
    keywords = "".join(
        f"<KeywordAnnotation>{fragment}</KeywordAnnotation>" for fragment in ("<Keyword>fog</Keyword>", keyword)
    )
    metadata_xml = f"{creator}{date_xml}<CreationCoordinates>{location}</CreationCoordinates></Creation>"
    metadata_xml += f"<Classification>{genre}<Subject>{subject}{keywords}</Subject></Classification>"
    path.write_text(path.read_text("utf-8").replace("</Creation>", metadata_xml, 1), "utf-8")
    assert mp7gen.read(path).metadata.date == "1953/1954"
    ingest_csv("file,date,director,genre,keywords,place\na.mp4,c. 1921,Ann Roe;B. Poe,sport,boats,Oban\n")
    ingest_csv("file,title\na.mp4,Harbour\n")
    assert mp7gen.read(path).metadata == Metadata(
        title="Harbour",
        date="c. 1921",
        annotations=("1953/1954",),
        creators=(("Ann Roe", "director"), ("B. Poe", "director")),
        genres=("News", "sport"),
        keywords=("fog", "boats", "nets"),
        places=("Oban", "Lìte"),
    )
    text = path.read_text("utf-8")
    assert [text.count(fragment) for fragment in (*FOREIGN_ELEMENTS, "Lìte", ">nets<", "Roe<")] == [1] * 8
    assert mp7gen.validate(path) == []
