"""Test that one edit is reverted past later edits, and that a later change of the same value is never overwritten."""

from dataclasses import replace
from itertools import permutations

import pytest

import mp7gen
from mp7gen.editing.edit_actions import apply_edit
from mp7gen.editing.editor import Editor
from mp7gen.editing.selective_undo import UndoConflictError, revert_edit
from mp7gen.model import Cue, Track, TrackKind
from mp7gen.model.baseline import extract_boundaries
from mp7gen.store.stored_xml import parse_description
from tests.report.tour import make_frame_span

NEW_SHOT_ID = "shot-12"  # The first id that the tour does not use.
INDEPENDENT_EDITS = [
    ("split", 1.2),
    ("join", "shot-3"),
    ("move", "shot-6", 14.4),
    ("transition", "shot-8", "wipe"),
    ("title", "shot-5", "New"),
    ("note", "shot-5", "First"),
    ("note", "shot-5", "Second"),
    ("set", "genre", "drama"),
    ("set", "shelf", "B2"),
    ("text", "cue-1", "We have lift-off"),
    ("speaker", "cue-1", "Control"),
    ("split-cue", "cue-2", "served"),
    ("add-cue", "notes", 1, 2, "Smoke"),
]


@pytest.fixture(scope="module")
def description(samples_directory):
    cues = (
        Cue("cue-1", make_frame_span(90, 140), "We have lift of"),
        Cue("cue-2", make_frame_span(440, 480), "Coffee is served"),
    )
    tour = replace(mp7gen.read(samples_directory / "tour.mp4.xml"), tracks=(Track("cues", TrackKind.SUBTITLES, cues),))
    return apply_edits(tour, ("title", "shot-2", "Two"), ("title", "shot-3", "Three"), ("note", "shot-3", "Torn"))


def apply_edits(description, *edits):
    editor = Editor(description)
    for action, *values in edits:
        apply_edit(editor, action, values)
    return editor.description


def revert_first_edit(description, first_edit, *later_edits):
    after = apply_edits(description, first_edit)
    editor = Editor(apply_edits(after, *later_edits))
    revert_edit(editor, description, after)
    return editor.description


def extract_editable_values(description):
    boundaries = [[replace(boundary, id=None) for boundary in level] for level in extract_boundaries(description)]
    texts = [(segment.title, segment.annotations) for segment in (*description.scenes, *description.shots)]
    cues = [[replace(cue, id="") for cue in track.cues] for track in description.tracks]
    return boundaries, texts, cues, description.metadata


@pytest.mark.parametrize("later_edit", [("note", "shot-2", "Later"), ("split", 1.2)])
def test_scenes_restored_by_reverting_scene_detail_do_not_count_as_manual(description, later_edit):
    detail_edit = ("scene-detail", 0.001)
    actual, expected = revert_first_edit(description, detail_edit, later_edit), apply_edits(description, later_edit)
    assert extract_editable_values(actual) == extract_editable_values(expected)
    assert (actual.settings, actual.baseline) == (expected.settings, expected.baseline)
    assert len(apply_edits(actual, detail_edit).scenes) < len(actual.scenes)


def test_reverting_an_edit_leaves_exactly_the_later_edit(description):
    for first_edit, later_edit in permutations(INDEPENDENT_EDITS, 2):
        actual, expected = revert_first_edit(description, first_edit, later_edit), apply_edits(description, later_edit)
        assert extract_editable_values(actual) == extract_editable_values(expected), (first_edit, later_edit)


@pytest.mark.parametrize(
    ("first_edit", "later_edit"),
    [
        (("title", "shot-2", "Mine"), ("title", "shot-2", "Theirs")),
        (("text", "cue-1", "Mine"), ("text", "cue-1", "")),
        (("set", "shelf", "A1"), ("set", "shelf", "B2")),
        (("split", 1.2), ("scene", 1.2)),
        (("split", 1.2), ("move", NEW_SHOT_ID, 1.6)),
        (("move", "shot-2", 1), ("split", 2)),
        (("split-cue", "cue-2", "served"), ("text", "cues.cue-1", "Theirs")),
    ],
)
def test_edit_whose_result_has_been_changed_is_not_reverted(description, first_edit, later_edit):
    with pytest.raises(UndoConflictError):
        revert_first_edit(description, first_edit, later_edit)


def test_reverting_a_split_keeps_a_later_note_on_the_new_shot(description):
    result = revert_first_edit(description, ("split", 1.2), ("note", NEW_SHOT_ID, "Theirs"))
    assert (result.shots[0].span, result.shots[0].annotations) == (description.shots[0].span, ("Theirs",))


def test_restored_shot_gets_a_new_id_if_its_own_has_been_reused(description):
    description = apply_edits(description, ("split", 1.2), ("title", NEW_SHOT_ID, "Mine"))
    after = parse_description(mp7gen.to_xml(apply_edits(description, ("join", NEW_SHOT_ID))), "tour.mp4.xml")
    editor = Editor(apply_edits(after, ("split", 9), ("title", NEW_SHOT_ID, "Theirs")))
    revert_edit(editor, description, after)
    shots = editor.description.shots
    title_by_start = {float(shot.span.start): shot.title for shot in shots}
    assert [title_by_start[start] for start in (0, 1.2, 9)] == [None, "Mine", "Theirs"]
    assert len({shot.id for shot in shots}) == len(shots)
