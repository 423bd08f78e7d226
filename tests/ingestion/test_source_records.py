"""Test the catalog's records of source files, and that losing them causes no analysis."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mp7gen
from mp7gen.store.catalog import Catalog
from mp7gen.store.source_records import ImportRecord, SourceRecord
from tests.store.builders import read_stored_files, write_block_video


@pytest.mark.parametrize(
    "record",
    [
        SourceRecord("1 2 3", video_sha256="0123"),
        SourceRecord("", is_not_video=True),
        SourceRecord("1 2 3", last_import=ImportRecord("Łódź.xml", "007", "1e5")),
        SourceRecord("1 2 3", last_import=ImportRecord("merged.xml", "007", None)),
    ],
)
def test_record_replaces_the_previous_one_and_round_trips(tmp_path, record):
    with Catalog(tmp_path) as catalog:
        assert catalog.get_source_record("/films/a") is None
        catalog.put_source_record("/films/a", SourceRecord("old", "old", ImportRecord("old", "old", "old"), True))
        catalog.put_source_record("/films/a", record)
        assert catalog.get_source_record("/films/a") == record


def test_empty_signature_is_never_current():
    assert [SourceRecord(signature).is_current(signature) for signature in ("", "1 2 3")] == [False, True]


def test_catalog_of_version_9_is_rebuilt_without_analysing_videos(store, recorded_jobs):
    video = write_block_video(Path("films/a.mp4"), 1, 2)
    mp7gen.ingest(video, store)
    stored_files = read_stored_files(store)
    with closing(sqlite3.connect(store / ".mp7gen/catalog.sqlite")) as connection:
        connection.executescript("""
            DROP TABLE source_files;
            CREATE TABLE source_files (path BLOB PRIMARY KEY, stamp TEXT, content BLOB) WITHOUT ROWID;
            PRAGMA user_version = 9;
        """)
    recorded_jobs.clear()
    assert [outcome.action for outcome in mp7gen.ingest(video, store).outcomes] == ["unchanged"]
    assert {function_name for function_name, _ in recorded_jobs} - {"read_record"} == {"hash_video"}
    assert read_stored_files(store) == stored_files
