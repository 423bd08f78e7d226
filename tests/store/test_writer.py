"""Test that every writer of description files goes through one compare-and-swap, and loses no concurrent change."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import mp7gen
from mp7gen.filesystem import locks
from mp7gen.filesystem.compare_and_swap import NO_CONTENT, compare_and_swap
from mp7gen.ingestion.ingest_jobs import prepare_document
from mp7gen.store import writer
from mp7gen.store.catalog import Catalog

INCREMENT_SCRIPT = """
import sys
from pathlib import Path
from mp7gen.filesystem.compare_and_swap import compare_and_swap
path = Path(sys.argv[1])
print(flush=True)
sys.stdin.read()
for _ in range(25):
    while not compare_and_swap(path, old := path.read_bytes(), b"%d" % (int(old) + 1)):
        pass
"""


@pytest.fixture
def stored_path(store, samples_directory):
    store.mkdir()
    shutil.copy(samples_directory / "tour.mp4.xml", store / "a.xml")
    with Catalog(store):
        return store / "a.xml"


def prepare_annotated_document(path, annotation):
    """Return the document of the description at `path` with one more annotation, leaving that file unchanged."""
    shutil.copy(path, "scratch.xml")
    return prepare_document(mp7gen.edit("scratch.xml", "note", "video", annotation))


@pytest.mark.parametrize(
    ("content", "expected_xml", "is_swapped"),
    [
        (b"old", b"old", True),
        (b"old", b"ol", False),
        (b"old", b"older", False),
        (b"old", NO_CONTENT, False),
        (b"old", None, True),
        (b"", NO_CONTENT, True),
        (None, NO_CONTENT, True),
        (None, b"old", False),
    ],
)
def test_file_is_replaced_only_if_it_has_the_expected_content(tmp_path, content, expected_xml, is_swapped):
    path = tmp_path / "a.xml"
    if content is not None:
        path.write_bytes(content)
    assert compare_and_swap(path, expected_xml, b"new") == is_swapped
    assert (path.read_bytes() if path.exists() else None) == (b"new" if is_swapped else content)


@pytest.mark.posix  # Windows cannot read a file while it is being replaced.
def test_concurrent_processes_lose_no_update(tmp_path):
    (path := tmp_path / "counter.xml").write_bytes(b"0")
    command = [sys.executable, "-c", INCREMENT_SCRIPT, path]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for process in processes:
        with process.stdout:
            process.stdout.readline()
    for process in processes:
        process.stdin.close()  # Start them together.
    assert [process.wait(timeout=120) for process in processes] == [0, 0, 0]
    assert path.read_bytes() == b"75"


@pytest.mark.parametrize("function_name", ["write", "edit"])
def test_public_writers_wait_for_the_store_lock(stored_path, store, function_name):
    original_xml = stored_path.read_bytes()
    shutil.copy(stored_path, "scratch.xml")
    edit_arguments = ("note", "video", "new")
    arguments_by_function = {
        "write": (mp7gen.edit("scratch.xml", *edit_arguments), stored_path),
        "edit": (stored_path, *edit_arguments),
    }
    with ThreadPoolExecutor(1) as pool, Catalog(store) as catalog, catalog.hold_lock():
        future = pool.submit(getattr(mp7gen, function_name), *arguments_by_function[function_name])
        wait([future], timeout=1)
        assert stored_path.read_bytes() == original_xml
    future.result()
    assert mp7gen.read(stored_path).metadata.annotations == ("new",)


def test_new_file_is_written_even_if_the_lock_file_cannot_be_created(tmp_path):
    (tmp_path / locks.CACHE_DIRECTORY_NAME / locks.LOCK_FILE_NAME).mkdir(parents=True)
    assert compare_and_swap(tmp_path / "a.xml", NO_CONTENT, b"old")
    with pytest.raises(mp7gen.Mp7genError):
        compare_and_swap(tmp_path / "a.xml", b"old", b"new")


def test_store_write_keeps_a_backup_and_updates_the_catalog(stored_path, store):
    old_xml = stored_path.read_bytes()
    document = prepare_annotated_document(stored_path, "new")
    with Catalog(store) as catalog:
        backup_path = writer.write_description(
            catalog, "a.xml", old_xml, document.xml, document.record, keep_backup=True
        )
        assert [row.metadata.annotations for row in catalog.get_rows()] == [("new",)]
    assert (stored_path.read_bytes(), backup_path.read_bytes()) == (document.xml, old_xml)
    assert backup_path.parent == Path(store, "superseded")


def test_store_write_does_not_overwrite_a_concurrent_edit(stored_path, store):
    old_xml = stored_path.read_bytes()
    document = prepare_annotated_document(stored_path, "second")
    with Catalog(store) as catalog:
        mp7gen.edit(stored_path, "note", "video", "first")
        with pytest.raises(writer.ConflictError, match=r"a\.xml"):
            writer.write_description(catalog, "a.xml", old_xml, document.xml, document.record)
        assert [row.metadata.annotations for row in catalog.get_rows()] == [()]
    assert mp7gen.read(stored_path).metadata.annotations == ("first",)
