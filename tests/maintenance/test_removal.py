"""Test withdrawing a video with `remove`, and undoing that."""

import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import MissingFileError, OptionError, StoreError
from mp7gen.model import Media
from mp7gen.store.withdrawals import WithdrawalIndex
from tests.ingestion.test_ingest import run_ingest
from tests.store.builders import (
    add_manual_edits,
    make_static_description,
    read_stored_files,
    write_block_video,
)

pytestmark = pytest.mark.usefixtures("recorded_jobs")


@pytest.fixture
def video(store):
    """The only video in `store`. Its description has manual edits."""
    path = write_block_video(Path("films/a.mp4"), 1, 2, 3)
    run_ingest("films")
    add_manual_edits(store / "a.mp4.xml", title="Harbour", shot_index=1, annotation="tug")
    return path


@pytest.mark.parametrize("argument", ["a.mp4.xml", "store/a.mp4.xml", "films/a.mp4", "a.mp4"])
def test_withdrawal_is_dated_and_can_be_undone(store, video, argument):
    stored_files = read_stored_files(store)
    assert mp7gen.search(store, text="tug")
    [withdrawal] = mp7gen.remove(argument, store)
    assert not mp7gen.search(store, text="tug")
    assert WithdrawalIndex(store).refresh().withdrawals == mp7gen.remove(argument, store) == [withdrawal]
    assert timedelta(0) <= datetime.now(UTC) - withdrawal.time < timedelta(hours=1)
    mp7gen.remove(argument, store, undo=True)
    assert read_stored_files(store) == stored_files
    assert mp7gen.search(store, text="tug")
    assert run_ingest("films") == {"films/a.mp4": "unchanged"}


def test_ingest_does_not_add_any_form_of_a_withdrawn_video(store, video, recorded_jobs):
    shutil.copy(store / "a.mp4.xml", "films/delivery.xml")
    shutil.copy(video, "films/renamed.mov")
    mp7gen.remove(video, store)
    shutil.rmtree(store / ".mp7gen")
    recorded_jobs.clear()
    report = mp7gen.ingest("films", store, force=True)
    assert [outcome.action for outcome in report.outcomes] == ["withdrawn"] * 3
    assert report.complete and "a.mp4.xml was withdrawn on" in report.outcomes[0].message
    assert "describe_video" not in dict(recorded_jobs)
    write_block_video(video, 1, 2, 3, 4)
    assert run_ingest(video) == {"films/a.mp4": "withdrawn"}
    shutil.rmtree(store / ".mp7gen")
    assert run_ingest(shutil.copy(video, "converted.mp4")) == {"converted.mp4": "withdrawn"}
    video.write_bytes(video.read_bytes()[:100])
    assert run_ingest(video) == {"films/a.mp4": "withdrawn"}
    assert read_stored_files(store) == {}


def test_another_recording_at_the_path_is_ingested_under_another_name(store, video):
    mp7gen.remove(video, store)
    assert run_ingest(write_block_video(video, 7, 8)) == {"films/a.mp4": "described"}
    mp7gen.remove("a.mp4.xml", store, undo=True)
    assert list(read_stored_files(store)) == ["a.mp4 (films).xml", "a.mp4.xml"]


def test_identical_copy_stays_and_is_named(store, video):
    run_ingest(shutil.copy(video, "films/b.mp4"))
    assert len(mp7gen.duplicates(store)) == 1
    messages = []
    mp7gen.remove(video, store, notify=messages.append)
    assert "b.mp4.xml: describes an identical file" in messages[1]
    assert run_ingest("films") == {"films/a.mp4": "withdrawn", "films/b.mp4": "unchanged"}
    assert mp7gen.duplicates(store) == []


def test_description_without_a_checksum_is_not_imported_again(store):
    description = make_static_description("a.mp4", 1, 2)
    mp7gen.write(replace(description, media=Media(uri="https://a.example/1")), "a.xml")
    run_ingest("a.xml")
    mp7gen.remove("a.xml", store)
    add_manual_edits(Path("a.xml"), title="Harbour", shot_index=1, annotation="tug")
    assert run_ingest("a.xml") == {"a.xml": "withdrawn"}


def test_older_file_from_a_backup_does_not_replace_the_withdrawn_one(store, video):
    older_xml = read_stored_files(store)["a.mp4.xml"]
    mp7gen.edit(store / "a.mp4.xml", "title", "shot-1", "Later")
    mp7gen.remove(video, store)
    (store / "a.mp4.xml").write_bytes(older_xml)
    with pytest.raises(StoreError, match="has this name again"):
        mp7gen.remove(video, store, undo=True)
    mp7gen.remove(video, store)
    mp7gen.remove(video, store, undo=True)
    assert mp7gen.read(store / "a.mp4.xml").shots[0].title == "Later"


def test_unknown_arguments_and_invalid_records_are_rejected(store, video):
    with pytest.raises(MissingFileError, match=r"b\.mp4: no description or video"):
        mp7gen.remove("b.mp4", store)
    with pytest.raises(OptionError, match="not withdrawn"):
        mp7gen.remove(video, store, undo=True)
    record_path = mp7gen.remove(video, store)[0].record_path
    record = json.loads(record_path.read_bytes())
    for text in ("", "[]", json.dumps(record | {"name": "../a.xml"}), json.dumps(record | {"time": "today"})):
        record_path.write_text(text)
        with pytest.raises(StoreError, match="not a valid withdrawal record"):
            run_ingest("films")


def test_description_of_an_earlier_version_is_withdrawn_too(store, video):
    shutil.copy(store / "a.mp4.xml", "delivery.xml")
    run_ingest(write_block_video(video, 1, 2, 3, 4))
    mp7gen.remove(video, store)
    [outcome] = mp7gen.ingest("delivery.xml", store).outcomes
    assert outcome.action == "withdrawn" and "`mp7gen remove a.mp4.xml --undo`" in outcome.message
    assert read_stored_files(store) == {}
