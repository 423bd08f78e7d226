"""Test that rebuilding an outdated catalog keeps the source records, which cannot be derived from the XML."""

import sqlite3
from contextlib import closing

import pytest

from mp7gen.store.catalog import Catalog
from mp7gen.store.source_records import ImportRecord, SourceRecord

SHA256 = "ab" * 32
# Each source path with its `content` column in a version 9 catalog, and the equivalent record.
SOURCES = {
    "/tapes/é.mp4": (SHA256, SourceRecord("1 2", video_sha256=SHA256)),
    "/tapes/notes.bin": ("-", SourceRecord("3 4", is_not_video=True)),
    "/delivery/a.xml": ("a.xml\0d1\0d2", SourceRecord("5 6", last_import=ImportRecord("a.xml", "d1", "d2"))),
    "/delivery/b.xml": ("b.xml\0d3\0", SourceRecord("7 8", last_import=ImportRecord("b.xml", "d3", None))),
}
EXPECTED_RECORDS = {path: record for path, (_, record) in SOURCES.items()}


@pytest.fixture
def catalog_path(store):
    (store / ".mp7gen").mkdir(parents=True)
    return store / ".mp7gen/catalog.sqlite"


def read_records(store):
    with Catalog(store) as catalog:
        return {path: catalog.get_source_record(path) for path in SOURCES}


def test_version_9_source_records_are_migrated(store, catalog_path):
    with closing(sqlite3.connect(catalog_path, autocommit=True)) as connection:
        connection.execute("CREATE TABLE source_files (path BLOB PRIMARY KEY, stamp TEXT, content BLOB) WITHOUT ROWID")
        connection.execute("PRAGMA user_version = 9")
        for path, (content, record) in SOURCES.items():
            row = path.encode(), record.stat_signature, content.encode()
            connection.execute("INSERT INTO source_files VALUES (?, ?, ?)", row)
    assert read_records(store) == EXPECTED_RECORDS


def test_source_records_survive_a_new_catalog_version(store, catalog_path, monkeypatch):
    with Catalog(store) as catalog:
        old_revision = catalog.revision
        for path, record in EXPECTED_RECORDS.items():
            catalog.put_source_record(path, record)
    monkeypatch.setattr(Catalog, "VERSION", Catalog.VERSION + 1)
    assert read_records(store) == EXPECTED_RECORDS
    with Catalog(store) as catalog:
        assert catalog.revision != old_revision


def test_outdated_catalog_without_source_records_is_rebuilt(store, catalog_path):
    with closing(sqlite3.connect(catalog_path, autocommit=True)) as connection:
        connection.execute("PRAGMA user_version = 9")
    assert read_records(store) == dict.fromkeys(SOURCES)
