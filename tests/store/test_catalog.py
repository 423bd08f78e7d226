"""Test that the catalog follows a store's files, and is rebuilt when it is corrupt."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import MissingFileError
from mp7gen.store import store_paths, stored_xml
from mp7gen.store.catalog import Catalog, run_with_catalog
from tests.store.builders import make_static_description, replace_shot


@pytest.fixture
def populated_store(store):
    (store / "inner").mkdir(parents=True)
    mp7gen.write(replace(make_static_description("a.mp4", 1, 2), fingerprint=b"fingerprint"), store / "a.xml")
    mp7gen.write(make_static_description("b.mp4", 3), store / "inner/b.XML")
    return store


@pytest.fixture
def parsed_paths(monkeypatch):
    """The paths of the description files that are parsed during the test."""
    paths = []
    parse_description = stored_xml.parse_description

    def record_and_parse(xml, path):
        paths.append(Path(path).as_posix())
        return parse_description(xml, path)

    monkeypatch.setattr(stored_xml, "parse_description", record_and_parse)
    return paths


def get_ids_and_revision(store):
    return run_with_catalog(store, lambda catalog: ({row.name: row.id for row in catalog.get_rows()}, catalog.revision))


def test_catalog_rows_match_the_xml_files(populated_store):
    with Catalog(populated_store) as catalog:
        first_row, second_row = catalog.get_rows()
        assert first_row.media == make_static_description("a.mp4", 1).media
        assert first_row.video_display_name == str(Path("store/a.mp4"))
        assert second_row.video_display_name == str(Path("store/inner/b.mp4"))
        assert catalog.get_fingerprint_blob(first_row.id) == b"fingerprint"
        assert catalog.get_fingerprint_blob(second_row.id) is None


def test_only_a_changed_file_is_parsed_and_ids_are_never_reused(populated_store, parsed_paths):
    ids, revision = get_ids_and_revision(populated_store)
    parsed_paths.clear()
    os.utime(populated_store / "a.xml", (1, 1))
    assert get_ids_and_revision(populated_store) == (ids, revision)
    (populated_store / "inner/b.XML").unlink()
    assert get_ids_and_revision(populated_store)[0] == {"a.xml": ids["a.xml"]}
    mp7gen.write(make_static_description("c.mp4", 4), populated_store / "c.xml")
    later_ids, later_revision = get_ids_and_revision(populated_store)
    assert later_ids["c.xml"] > max(ids.values())
    assert later_revision != revision
    assert parsed_paths == ["store/c.xml"]


@pytest.mark.posix  # On Windows, `st_ctime` is the creation time.
def test_change_with_same_size_and_mtime_is_detected(populated_store):
    path = populated_store / "a.xml"
    mp7gen.write(replace_shot(make_static_description("a.mp4", 1), 0, title="boat"), path)
    assert mp7gen.search(populated_store, text="boat")
    original_stat = path.stat()
    path.write_bytes(path.read_bytes().replace(b"boat", b"goat"))
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert mp7gen.search(populated_store, text="goat")
    assert not mp7gen.search(populated_store, text="boat")


def test_malformed_description_is_reported_and_other_xml_is_ignored(populated_store):
    (populated_store / "truncated.xml").write_bytes((populated_store / "a.xml").read_bytes()[:900])
    (populated_store / "camera.xml").write_text("<NonRealTimeMeta/>")
    for _ in range(2):
        hits = mp7gen.search(populated_store)
        assert len(hits) == 3
        assert [Path(problem.message.split(":")[0]) for problem in hits.problems] == [Path("store/truncated.xml")]


def test_read_only_store_is_searched_without_being_modified(populated_store, parsed_paths, monkeypatch):
    expected = mp7gen.search(populated_store)
    mp7gen.write(make_static_description("c.mp4", 4), populated_store / "z.xml")
    original_files = {path: path.read_bytes() for path in populated_store.rglob("*") if path.is_file()}
    monkeypatch.setattr(store_paths, "can_write", lambda path: False)  # File permissions would not restrict root.
    parsed_paths.clear()
    hits = mp7gen.search(populated_store)
    assert (hits[:3], len(hits), parsed_paths) == (expected, 4, ["store/z.xml"])
    assert {path: path.read_bytes() for path in populated_store.rglob("*") if path.is_file()} == original_files
    assert (store_paths.get_user_cache_directory(populated_store) / "catalog.sqlite").exists()
    monkeypatch.setenv("XDG_CACHE_HOME", str(populated_store / "a.xml"))  # No directory can be created under a file.
    assert mp7gen.search(populated_store) == hits


def write_random_pages(path, seed):
    data, rng = bytearray(path.read_bytes()), random.Random(seed)
    for page in rng.sample(range(1, len(data) // 16384), 3):
        data[page * 16384 : (page + 1) * 16384] = rng.randbytes(16384)
    path.write_bytes(data)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


CORRUPTIONS = {
    "directory deleted": lambda path: shutil.rmtree(path.parent),
    "file deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "not a database": lambda path: path.write_bytes(b"not a database" * 100),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:40_000]),
    "unknown version": lambda path: run_sql(path, "PRAGMA user_version = 999"),
    "table dropped": lambda path: run_sql(path, "DROP TABLE segments"),
    "blobs zeroed": lambda path: run_sql(path, "UPDATE blobs SET data = zeroblob(length(data))"),
    "invalid times": lambda path: run_sql(path, "UPDATE segments SET times = 'x'"),
    **{f"random pages {seed}": partial(write_random_pages, seed=seed) for seed in range(6)},
}


@pytest.mark.parametrize("corrupt_catalog", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_search_rebuilds_a_corrupt_catalog(populated_store, corrupt_catalog):
    queries = [{"motion": "fixed"}, {"text": "a"}, {"like": "a.xml#shot-1"}]
    expected = [mp7gen.search(populated_store, **query) for query in queries]
    assert all(expected)
    corrupt_catalog(populated_store / ".mp7gen/catalog.sqlite")
    assert [mp7gen.search(populated_store, **query) for query in queries] == expected


def test_rebuilding_the_catalog_deletes_other_cache_files(populated_store):
    get_ids_and_revision(populated_store)
    (populated_store / ".mp7gen/index").write_text("derived from the old catalog")
    (populated_store / ".mp7gen/catalog.sqlite").unlink()
    get_ids_and_revision(populated_store)
    assert not (populated_store / ".mp7gen/index").exists()


def test_search_does_not_create_a_missing_store(store):
    with pytest.raises(MissingFileError, match="store: no such store"):
        mp7gen.search(store)
    assert not store.exists()
