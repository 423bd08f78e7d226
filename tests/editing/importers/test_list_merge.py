"""Test the three-way merge of a list into a description that changed after the export."""

import json
import random
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

import mp7gen
from mp7gen.editing.edit_actions import EditOptions, apply_edit
from mp7gen.editing.editor import Editor
from mp7gen.errors import OptionError
from tests.editing.importers.test_list_import import (  # noqa: F401
    XML_PATH,
    export_rows,
    reel_description,
    write_rows,
)


def edit_description(*edits):
    for arguments in edits:
        mp7gen.edit(XML_PATH, *arguments)


def apply_list(path="list.csv", **options):
    """Return the edited description, and the conflicts."""
    conflicts = []
    return mp7gen.edit(XML_PATH, "apply", path, on_conflict=conflicts.append, **options), conflicts


def list_starts(segments):
    return [float(segment.span.start) for segment in segments]


def export_edl(old_timecode="", new_timecode=""):
    Path("cut.edl").write_text(mp7gen.export_as(XML_PATH, "edl").decode().replace(old_timecode, new_timecode))
    return Path("cut.edl")


@pytest.mark.parametrize("export_format", ["csv", "edl", "otio"])
@pytest.mark.parametrize("seed", range(4))
def test_unchanged_list_never_changes_a_description(export_format, seed):
    generator, editor = random.Random(seed), Editor(mp7gen.read(XML_PATH))

    def make_random_edits():
        for _ in range(8):
            segment = generator.choice([*editor.description.shots, *editor.description.scenes]).id
            time, text = generator.randrange(1, 50) / 5, generator.choice(["007", "'Tis", "=x", "a | b", "", "Quay"])
            action, *values = generator.choice(
                [
                    *(("split", time), ("scene", time), ("move", segment, time), ("join", segment)),
                    *(("title", segment, text), ("note", segment, text), ("transition", segment, "fade")),
                ]
            )
            with suppress(OptionError):
                apply_edit(editor, action, values)

    for level in ("shot", "scene", "shot"):
        make_random_edits()
        Path("list").write_bytes(mp7gen.export_as(editor.description, export_format, level=level))
        make_random_edits()
        expected = editor.description
        assert apply_edit(editor, "apply", ["list"], options=EditOptions(overwrite=seed % 2 == 1)) == "nothing changed"
        assert editor.description == expected


def test_changes_on_both_sides_are_merged():
    edit_description(("split", 1), ("title", "shot-3", "Old"), ("note", "shot-4", "x"), ("note", "shot-4", "y"))
    first, split, second, third, fourth, fifth = export_rows()
    edit_description(
        ("title", "shot-3", "New"),
        ("unnote", "shot-4", "x"),
        ("note", "shot-4", "since"),
        ("split", 9),
        ("transition", "shot-5", "wipe"),
        ("title", "scene-2", "At sea"),
    )
    split["start"], fourth["annotations"], fifth["title"] = "1.6", "x | z", "Gulls"
    third |= {"scene": "new", "transition": "fade"}
    write_rows([first, split, third, fourth, fifth])
    description, conflicts = apply_list()
    shots = {shot.id: shot for shot in description.shots}
    assert (conflicts, list_starts(description.shots)) == ([], [0, 1.6, 4, 6, 8, 9])
    assert list_starts(description.scenes) == [0, 4, 6]
    assert (shots["shot-3"].title, shots["shot-5"].title, description.scenes[2].title) == ("New", "Gulls", "At sea")
    assert shots["shot-4"].annotations == ("z", "since")
    assert [description.get_shot_openings()[shot_id].kind for shot_id in ("shot-3", "shot-5")] == ["fade", "wipe"]
    assert second["id"] not in shots
    assert apply_list() == (description, [])


@pytest.mark.parametrize(
    ("newer_edit", "cells", "expected_conflict"),
    [
        (("title", "shot-3", "New"), {"title": "Mine"}, "list.csv:5: .* titles shot-3 'Mine', but .* 'New'"),
        (("move", "shot-3", 4.4), {"start": "4.8"}, "shot-3 to 00:00:04.800, but .* 00:00:04.400"),
        (("confirm", "shot-3"), {"start": "4.8"}, "was set manually"),
        (("split", 4.4), {"start": "4.8"}, "a boundary was set at 00:00:04.400"),
        (("join", "shot-3"), {"start": "4.8"}, "shot-3 was joined"),
        (("transition", "shot-3", "wipe"), {"transition": "fade"}, "with a fade, but it now starts with a wipe"),
        (("title", "scene-1", "New"), {"scene_title": "Mine"}, "titles scene-1 'Mine'"),
        (("move", "shot-3", 4.4), None, "joins shot-3"),
        (("title", "shot-3", "New"), None, "joins shot-3 .* title or annotations were changed"),
    ],
)
def test_conflict_is_named_and_the_newer_edit_holds_unless_overwritten(newer_edit, cells, expected_conflict):
    rows = export_rows()
    rows[2:3] = [rows[2] | cells] if cells else []
    write_rows(rows)
    edit_description(newer_edit)
    newer = mp7gen.read(XML_PATH)
    description, (conflict,) = apply_list()
    assert description == newer
    assert re.search(expected_conflict, conflict)
    description, conflicts = apply_list(overwrite=True)
    assert (description != newer, conflicts) == (True, [])


def test_command_applies_the_rest_and_exits_with_status_3(run_cli):
    rows = export_rows()
    rows[0]["title"], rows[2]["title"] = "Dawn", "Crane"
    write_rows(rows)
    edit_description(("join", "shot-3"))
    result = run_cli("edit", XML_PATH, "apply", "list.csv")
    assert (result.returncode, mp7gen.read(XML_PATH).shots[0].title) == (3, "Dawn")
    assert re.fullmatch(rb"mp7gen: list.csv:5: conflict: .*shot-3 to 'Crane'.*\n", result.stderr)
    with pytest.warns(UserWarning, match="Crane"):
        mp7gen.edit(XML_PATH, "apply", "list.csv")


def test_converted_cells_are_not_changes():
    edit_description(("title", "shot-1", "007"), ("title", "shot-3", "1/2"), ("title", "scene-2", "1e3"))
    edit_description(("note", "shot-4", "true"), ("title", "shot-5", "'Tis"))
    rows = export_rows()
    edit_description(("title", "shot-1", "Bond"))
    saved_cells = {"007": "7", "1/2": "02-Jan", "1e3": "1.00E+03", "true": "TRUE", "'=Tug": "#NAME?", "'Tis": "Tis"}
    write_rows([{column: saved_cells.get(cell, cell) for column, cell in row.items()} for row in rows])
    expected, messages = mp7gen.read(XML_PATH), []
    assert apply_list(notify=messages.append) == (expected, [])
    assert messages == ["nothing changed; ignored cells that a spreadsheet converted: 6"]


def test_timecodes_at_another_rate_are_not_changes():
    edit_description(("split", 8.8))
    write_rows(export_rows(rate=30))
    expected = mp7gen.read(XML_PATH)
    assert apply_list() == (expected, [])


def test_stale_edl_applies_only_its_own_change():
    edit_description(("split", 1))
    path = export_edl("10:00:01:00", "10:00:01:10")
    edit_description(("split", 3), ("join", "shot-3"), ("move", "shot-5", 8.4))
    description, conflicts = apply_list(path)
    assert (list_starts(description.shots), conflicts) == ([0, 1.4, 2, 3, 6, 8.4], [])


def test_edl_without_revisions_does_not_undo_manual_edits():
    path = export_edl("10:00:02:00", "10:00:02:10")
    path.write_text(re.sub(r"\* MP7GEN.*\n", "", path.read_text()))
    edit_description(("split", 7), ("join", "shot-3"), ("move", "shot-5", 8.4))
    description, conflicts = apply_list(path)
    assert (list_starts(description.shots), len(conflicts)) == ([0, 2.4, 6, 7, 8.4], 3)
    assert list_starts(apply_list(path, overwrite=True)[0].shots) == [0, 2.4, 4, 6, 8]


def test_stale_otio_applies_only_renamed_clips():
    timeline = json.loads(mp7gen.export_as(XML_PATH, "otio"))
    clips = timeline["tracks"]["children"][0]["children"]
    clips[2]["name"], clips[3]["name"] = "Crane", "Mine"
    Path("cut.otio").write_text(json.dumps(timeline))
    edit_description(("title", "shot-2", "Barge"), ("move", "shot-3", 4.4), ("title", "shot-4", "New"))
    description, (conflict,) = apply_list("cut.otio")
    assert [shot.title for shot in description.shots] == [None, "Barge", "Crane", "New", None]
    assert "titles shot-4 'Mine'" in conflict


def test_stale_list_from_an_earlier_release_does_not_undo_manual_edits():
    rows = [row | {"revision": row["revision"].partition(".")[0]} for row in export_rows()]
    rows[0]["title"] = "Dawn"
    write_rows(rows)
    edit_description(("title", "shot-2", "Barge"), ("split", 9))
    description, conflicts = apply_list()
    assert [shot.title for shot in description.shots] == ["Dawn", "Barge", None, None, None, None]
    assert len(conflicts) == 2


def test_times_from_another_version_of_the_video_conflict():
    rows = export_rows()
    write_rows([*rows, rows[4] | {"start": "9"}])
    description = mp7gen.read(XML_PATH)
    mp7gen.write(replace(description, media=replace(description.media, sha256="5" * 64)), XML_PATH)
    description, (conflict,) = apply_list()
    assert (len(description.shots), "another version" in conflict) == (5, True)


def test_changed_revision_cell_is_rejected():
    write_rows([row | {"revision": row["revision"][:-1]} for row in export_rows()])
    with pytest.raises(OptionError, match=r"list\.csv:2: the revision was changed"):
        apply_list()


def apply_first_changes():
    """Apply a list that has eight changes, and return its rows."""
    rows = export_rows()
    rows[0] |= {"title": "Quay", "annotations": "dawn | mist"}
    rows[1] |= {"title": "Crane", "start": "2.4"}
    rows[2] |= {"title": "Tgu", "annotations": "tpyo", "transition": "fade"}
    write_rows(rows)
    assert apply_list()[1] == []
    return rows


def test_applied_list_can_change_its_own_changes():
    rows = apply_first_changes()
    edit_description(("note", "shot-3", "since"))
    rows[1]["start"] = "2.8"
    rows[2] |= {"title": "Tug", "annotations": "typo", "transition": "wipe"}
    write_rows(rows)
    description, conflicts = apply_list()
    assert (conflicts, list_starts(description.shots)) == ([], [0, 2.8, 4, 6, 8])
    assert (description.shots[2].title, description.shots[2].annotations) == ("Tug", ("typo", "since"))
    assert description.get_shot_openings()["shot-3"].kind == "wipe"
    assert apply_list() == (description, [])


def test_applied_list_does_not_replace_a_later_edit_or_undo_a_change():
    rows = apply_first_changes()
    edit_description(("title", "shot-3", "Barge"))
    rows[2]["title"], rows[1]["title"] = "Tug", ""
    write_rows(rows)
    description, conflicts = apply_list()
    assert [shot.title for shot in description.shots[:3]] == ["Quay", "Crane", "Barge"]
    assert len(conflicts) == 2 and "now titled 'Barge'" in conflicts[0]
    assert "no longer sets the title of shot-2" in conflicts[1]


def test_colleagues_copy_at_the_same_path_conflicts_with_the_applied_list():
    rows = export_rows()
    apply_first_changes()
    rows[1] |= {"title": "Hoist", "start": "2.4"}
    write_rows(rows)
    description, [conflict] = apply_list()
    assert description.shots[1].title == "Crane" and "now titled 'Crane'" in conflict
