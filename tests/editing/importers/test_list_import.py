"""Test `edit apply` with shot lists, EDLs and OpenTimelineIO files."""

import csv
import io
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import OptionError
from tests.mpeg7.examples import NTSC_RATE, make_description_with_cuts
from tests.store.builders import make_description, make_shot

XML_PATH = Path("reel.xml")


@pytest.fixture(autouse=True)
def reel_description(store):
    """Write a description with shots starting at 0, 2, 4, 6 and 8 s, and a second scene starting at 6 s."""
    shots = [make_shot(index + 1, 2 * index, 2 * index + 2, index) for index in range(5)]
    shots[1] = replace(shots[1], title="=Tug", annotations=("a | b", "two\nlines"))
    mp7gen.write(make_description("reel.mov", shots[:3], shots[3:]), XML_PATH)


def export_rows(**options):
    text = mp7gen.export_as(XML_PATH, "csv", **options).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def write_rows(rows, delimiter=",", encoding="utf-8"):
    with Path("list.csv").open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def apply_rows(rows, *csv_options):
    write_rows(rows, *csv_options)
    return apply_and_validate("list.csv")


def apply_and_validate(path, **options):
    description = mp7gen.edit(XML_PATH, "apply", path, **options)
    assert mp7gen.validate(XML_PATH) == []
    return description


def list_ids_and_starts(segments):
    return [(segment.id, float(segment.span.start)) for segment in segments]


@pytest.mark.parametrize("export_format", ["csv", "edl", "otio"])
@pytest.mark.parametrize("level", ["shot", "scene"])
@pytest.mark.parametrize("rate", [None, NTSC_RATE, Fraction(15), Fraction(24000, 1001)])
def test_applying_an_unedited_export_changes_nothing(export_format, level, rate):
    if rate:
        start_timecode = "23:59:58;00" if rate == NTSC_RATE else "10:00:00:00"
        mp7gen.write(make_description_with_cuts([3, 50, 51, 1900, 2000], rate, start_timecode=start_timecode), XML_PATH)
    original_xml = XML_PATH.read_bytes()
    Path("list").write_bytes(mp7gen.export_as(XML_PATH, export_format, level=level))
    apply_and_validate("list")
    assert XML_PATH.read_bytes() == original_xml


@pytest.mark.parametrize(
    ("row_index", "column", "value"),
    [(2, "start", "4,4"), (2, "timecode_in", "10:00:04:10"), (1, "end", "4.4"), (1, "timecode_out", "10:00:04:10")],
)
def test_editing_any_time_column_moves_the_shot_boundary(row_index, column, value):
    rows = export_rows()
    rows[row_index][column] = value
    assert list_ids_and_starts(apply_rows(rows, ";", "utf-16").shots)[1:4] == [
        ("shot-2", 2),
        ("shot-3", 4.4),
        ("shot-4", 6),
    ]


def test_deleted_copied_added_reordered_and_annotated_rows_are_applied():
    first, second, third, fourth, fifth = export_rows()
    added = dict.fromkeys(first, "") | {"start": "1", "title": "New", "transition": "dissolve"}
    third |= {"title": "Crane", "annotations": "one | two", "scene": "x", "scene_title": "Quay"}
    description = apply_rows([fifth, fourth, fourth | {"start": "7"}, third, first, added])
    assert [start for _, start in list_ids_and_starts(description.shots)] == [0, 1, 4, 6, 7, 8]
    assert list_ids_and_starts(description.scenes) == [("scene-1", 0), ("scene-3", 4), ("scene-2", 6)]
    assert description.get_shot_openings()[description.shots[1].id].kind == "dissolve"
    shot_texts = [(segment.title, segment.annotations) for segment in description.shots[1:3]]
    assert shot_texts == [("New", ("a | b", "two\nlines", "=Tug")), ("Crane", ("one", "two"))]
    assert [scene.title for scene in description.scenes] == [None, "Quay", None]
    assert second["title"] == "'=Tug"  # The export escapes text that a spreadsheet would run as a formula.


def test_scene_list_changes_scenes_but_not_shots():
    rows = export_rows(level="scene")
    rows[1] |= {"start": "4", "title": "At sea"}
    description = apply_rows(rows)
    assert list_ids_and_starts(description.scenes) == [("scene-1", 0), ("scene-2", 4)]
    assert description.scenes[1].title == "At sea"
    assert len(description.shots) == 5


def test_stale_list_does_not_undo_later_edits():
    rows = export_rows()
    for arguments in ("split", 9), ("move", "shot-3", 4.4), ("note", "shot-1", "since"):
        mp7gen.edit(XML_PATH, *arguments)
    rows[0]["annotations"] = "from the list"
    description = apply_rows(rows)
    assert [start for _, start in list_ids_and_starts(description.shots)] == [0, 2, 4.4, 6, 8, 9]
    assert description.shots[0].annotations == ("from the list", "since")


@pytest.mark.parametrize(
    ("modify_rows", "expected_error"),
    [
        (lambda rows: rows[:1], "rows for only 1 of 5"),
        (lambda rows: [rows[0] | {"start": "soon"}, *rows[1:]], "list.csv:2: 'soon' is not a time"),
        (lambda rows: [*rows[:4], rows[4] | {"start": "9", "timecode_in": "10:00:07:00"}], "different times"),
        (lambda rows: [*rows[:4], rows[4] | {"start": "6"}], "same frame as"),
        (lambda rows: [row | {"video": "other.mov", "revision": "r0"} for row in rows], "another video"),
    ],
)
def test_invalid_list_is_rejected(modify_rows, expected_error):
    with pytest.raises(OptionError, match=expected_error):
        apply_rows(modify_rows(export_rows()))


def test_edl_changes_cuts_only_in_the_time_that_it_covers():
    Path("cut.edl").write_text("""TITLE: Cut
FCM: NON-DROP FRAME
001  AX  V     C  10:00:00:00 10:00:02:05 01:00:00:00 01:00:02:05
* FROM CLIP NAME: REEL.MOV
002  AX  AA    C  10:00:00:00 10:00:01:00 01:00:00:00 01:00:01:00
003  AX  AA/V  C  10:00:02:05 10:00:06:00 01:00:02:05 01:00:06:00
004  AX  V     C  10:00:06:10 10:00:07:00 01:00:06:00 01:00:06:15
* FROM CLIP NAME: other.mov
""")
    assert list_ids_and_starts(apply_and_validate("cut.edl").shots) == [
        ("shot-1", 0),
        ("shot-2", 2.2),
        ("shot-4", 6),
        ("shot-5", 8),
    ]


def test_otio_timeline_sets_cuts_and_titles():
    timeline = json.loads(mp7gen.export_as(XML_PATH, "otio"))
    clips = timeline["tracks"]["children"][0]["children"]
    clips[3]["source_range"]["duration"]["value"] += clips.pop()["source_range"]["duration"]["value"]
    clips[0]["name"] = "Dawn"
    Path("cut.otio").write_text(json.dumps(timeline))
    description = apply_and_validate("cut.otio")
    assert (len(description.shots), description.shots[0].title) == (4, "Dawn")
