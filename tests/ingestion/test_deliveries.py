"""Test importing several edited copies of one description from the same path."""

import shutil
from pathlib import Path

import pytest

import mp7gen
from tests.ingestion.test_ingest import run_ingest
from tests.store.builders import read_stored_files, write_block_video

pytestmark = pytest.mark.usefixtures("recorded_jobs")


@pytest.fixture
def deliver(store):
    """A function that applies edits to a copy of `original`, imports it as `a.xml`, and returns the action."""
    mp7gen.write(mp7gen.describe(write_block_video(Path("a.mp4"), 1, 2)), "original.xml")

    def edit_and_import(*edits, original="original.xml"):
        shutil.copy(original, "a.xml")
        for action_and_values in edits:
            mp7gen.edit("a.xml", *action_and_values)
        return run_ingest("a.xml")["a.xml"]

    return edit_and_import


def read_shots(store):
    shots = mp7gen.read(store / "a.xml").shots
    return [(float(shot.span.start), shot.title, *shot.annotations) for shot in shots]


def test_every_delivery_is_kept_and_none_is_repeated(store, deliver):
    deliveries = (
        [("title", "shot-2", "First"), ("split", 0.4)],
        [("title", "shot-1", "Second"), ("split", 0.8)],
        [("split", 1.6)],
    )
    assert [deliver(*edits) for edits in deliveries] == ["imported"] * 3
    assert read_shots(store) == [(0, "Second"), (0.4, None), (0.8, None), (1, "First"), (1.6, None)]
    stored_files = read_stored_files(store)
    shutil.rmtree(store / ".mp7gen")
    assert [deliver(*edits) for edits in deliveries] == ["unchanged"] * 3
    assert read_stored_files(store) == stored_files


def test_later_delivery_wins_a_conflict_unless_the_store_was_edited(store, deliver):
    for title in ("First", "Second", "Third"):
        deliver(("title", "shot-2", title))
    assert read_shots(store)[1] == (1, "Third", "Second", "First")
    mp7gen.edit(store / "a.xml", "title", "shot-2", "Stored")
    deliver(("title", "shot-2", "Fourth"))
    assert read_shots(store)[1] == (1, "Stored", "Second", "First", "Fourth")


def test_edited_copy_of_the_stored_description_replaces_it(store, deliver):
    deliver(("title", "shot-2", "Harbuor"))
    deliver(("title", "shot-2", "Harbour"), original=store / "a.xml")
    assert read_shots(store)[1] == (1, "Harbour")


@pytest.mark.parametrize("is_store_edited", [False, True])
def test_titles_stay_on_their_parts_of_a_shot_that_two_deliveries_split(store, deliver, is_store_edited):
    deliver(("split", 1.2), ("title", "shot-3", "First"))
    if is_store_edited:
        mp7gen.edit(store / "a.xml", "note", "video", "checked")
    deliver(("split", 1.8), ("title", "shot-3", "Second"))
    assert read_shots(store) == [(0, None), (1, None), (1.2, "First"), (1.8, "Second")]


def test_cut_that_was_deleted_in_the_store_is_named_and_not_imported_again(store, deliver):
    deliver(("split", 1.4), ("title", "shot-3", "Part"))
    mp7gen.edit(store / "a.xml", "join", "shot-3")
    mp7gen.edit(store / "a.xml", "move", "shot-2", 0.8)
    mp7gen.edit("a.xml", "title", "shot-1", "Quay")
    [outcome] = mp7gen.ingest("a.xml", store).outcomes
    assert [shot[0] for shot in read_shots(store)] == [0, 0.8]
    assert "its cuts at 00:00:01.400 were not imported" in outcome.message
