"""Test incremental updates, repair and concurrent use of the fingerprint index."""

import os
import shutil
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mp7gen
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.index_keys import STRIP_PATCH, compute_keys, select_index_keys
from mp7gen.store import fingerprint_index, index_files, store_paths
from mp7gen.store.catalog import Catalog, run_with_catalog
from tests.identify.synthetic_footage import make_black_frames, make_description

BASE_DESCRIPTION = make_description("video", make_black_frames(1))


def make_random_fingerprint(seed, sample_count):
    sketches = np.random.default_rng(seed).integers(-1, 2, (sample_count, 240))
    return Fingerprint.from_sketches(0.0, sketches, np.zeros((sample_count, 2), int), np.zeros(sample_count))


def write_description(store, seed, sample_count=40):
    fingerprint = make_random_fingerprint(seed, sample_count).to_bytes()
    mp7gen.write(replace(BASE_DESCRIPTION, fingerprint=fingerprint), store / f"{seed}.xml")


def find_matching_files(store, seed):
    """Return the names of the descriptions that contain the first samples of `seed`, asserting their sample indices."""
    ((sample_indices, keys),) = select_index_keys(make_random_fingerprint(seed, 40))
    with Catalog(store) as catalog:
        neighbours = fingerprint_index.open_index(catalog).find_nearest(keys, 3, 0.98)
        assert (neighbours.sample_index == sample_indices[neighbours.key_index]).all()
        description_ids, counts = np.unique(neighbours.description_id, return_counts=True)
        assert (counts == len(keys)).all()
        return [row.name for description_id in description_ids.tolist() if (row := catalog.get_row(description_id))]


def list_index_files(store):
    return set(store.glob(".*/fingerprints/whole/*.faiss"))


@pytest.fixture
def store(tmp_path):
    write_description(tmp_path, 0, sample_count=10_000)
    assert find_matching_files(tmp_path, 0) == ["0.xml"]
    return tmp_path


def test_adding_videos_keeps_a_large_file_and_merges_small_ones(store):
    (large_file,) = list_index_files(store)
    for seed in range(1, 5):
        write_description(store, seed)
        assert find_matching_files(store, seed) == [f"{seed}.xml"]
    assert large_file in list_index_files(store)
    assert len(list_index_files(store)) == 2
    assert [find_matching_files(store, seed) for seed in range(5)] == [[f"{seed}.xml"] for seed in range(5)]


def test_removed_video_is_dropped_from_the_index_files(store):
    write_description(store, 1)
    (store / "0.xml").unlink()
    assert (find_matching_files(store, 0), find_matching_files(store, 1)) == ([], ["1.xml"])
    assert sum(path.stat().st_size for path in list_index_files(store)) < 5000


def test_index_is_split_into_files_at_the_key_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint_index, "_MAX_KEYS_PER_FILE", 30)
    for seed in range(5):
        write_description(tmp_path, seed)
    assert [find_matching_files(tmp_path, seed) for seed in range(5)] == [[f"{seed}.xml"] for seed in range(5)]
    assert len(list_index_files(tmp_path)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.faiss", "manifest.json"])
@pytest.mark.parametrize(
    "corrupt_bytes",
    [lambda data: b"", lambda data: data[:30], lambda data: data[:20] + bytes(len(data) - 20), lambda data: None],
    ids=["emptied", "truncated", "overwritten", "deleted"],
)
def test_corrupt_index_is_rebuilt(store, pattern, corrupt_bytes):
    (path,) = store.glob(f".*/fingerprints/whole/{pattern}")
    original_stat, data = path.stat(), corrupt_bytes(path.read_bytes())
    path.unlink()
    if data is not None:
        path.write_bytes(data)
        os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert find_matching_files(store, 0) == ["0.xml"]


def test_index_recovers_from_exit_before_manifest_is_written(store, monkeypatch):
    write_description(store, 1)
    with monkeypatch.context() as patch:
        patch.setattr(index_files, "_write_manifest", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            find_matching_files(store, 1)
    assert (find_matching_files(store, 0), find_matching_files(store, 1)) == (["0.xml"], ["1.xml"])
    assert len(list_index_files(store)) == 2


@pytest.mark.posix  # Windows cannot delete a memory-mapped file.
def test_open_index_works_after_its_files_are_deleted(store):
    with Catalog(store) as catalog:
        index = fingerprint_index.open_index(catalog)
    shutil.rmtree(catalog.cache_directory)
    _, keys = select_index_keys(make_random_fingerprint(0, 2))[0]
    assert index.find_nearest(keys, 1, 0.98).sample_index.tolist() == [0]


@pytest.mark.slow
def test_update_succeeds_when_mapped_files_cannot_be_deleted(store, monkeypatch):
    """Simulate Windows, which cannot delete a memory-mapped file."""
    mappings = []
    map_file, unlink = index_files._map_file, Path.unlink

    def map_and_record(path):
        mappings.append((path, weakref.ref(data := map_file(path))))
        return data

    def delete_unless_mapped(path, missing_ok=False):
        if any(
            mapped_path == path and mapping_reference() and not mapping_reference().closed
            for mapped_path, mapping_reference in mappings
        ):
            raise PermissionError(13, "The process cannot access the file")
        unlink(path, missing_ok)

    monkeypatch.setattr(index_files, "_map_file", map_and_record)
    monkeypatch.setattr(Path, "unlink", delete_unless_mapped)
    for seed in (1, 2):  # The second is merged with the first, whose file is then deleted.
        write_description(store, seed)
        run_with_catalog(store, fingerprint_index.update_indexes)
    assert len(list_index_files(store)) == 2
    mapped_index = run_with_catalog(store, fingerprint_index.open_index)
    write_description(store, 3)
    assert (find_matching_files(store, 3), len(list_index_files(store))) == (["3.xml"], 3)
    del mapped_index
    write_description(store, 4)
    assert (find_matching_files(store, 4), len(list_index_files(store))) == (["4.xml"], 2)


def test_the_files_of_an_older_index_are_removed(store):
    (old_file := next(store.glob(".*/fingerprints")) / "0123.faiss").write_bytes(b"version 1")
    run_with_catalog(store, fingerprint_index.update_indexes)
    assert not old_file.exists()


def test_strip_index_reports_the_horizontal_shift_of_a_match(store):
    sketches = make_random_fingerprint(0, 1).unpack_sketches()
    shifted_sketches = np.roll(sketches.reshape(12, 20), -3, axis=1).reshape(1, 240)
    index = run_with_catalog(store, lambda catalog: fingerprint_index.open_index(catalog, STRIP_PATCH))
    neighbours = index.find_in_range(compute_keys(shifted_sketches, STRIP_PATCH), 0.98)
    assert (neighbours.sample_index.tolist(), neighbours.shift.tolist()) == ([0], [3])


@pytest.mark.slow
def test_two_processes_can_update_concurrently(store):
    write_description(store, 1, sample_count=10_000)
    script = (
        "import sys; from mp7gen.store.fingerprint_index import update_indexes;"
        "from mp7gen.store.catalog import run_with_catalog;"
        "run_with_catalog(sys.argv[1], update_indexes)"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, store]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert find_matching_files(store, 0) == ["0.xml"]
    assert find_matching_files(store, 1) == ["1.xml"]
    assert len(list_index_files(store)) == 1


def test_existing_index_of_a_read_only_store_is_reused(store, tmp_path_factory, monkeypatch):
    user_cache_directory = tmp_path_factory.mktemp("user-cache")
    monkeypatch.setattr(store_paths, "can_write_cache", lambda store: False)
    monkeypatch.setattr(store_paths, "get_user_cache_directory", lambda store: user_cache_directory)
    original_files = list_index_files(store)
    assert find_matching_files(store, 0) == ["0.xml"]
    assert not list(user_cache_directory.rglob("*.faiss"))
    write_description(store, 1)
    assert find_matching_files(store, 0) == ["0.xml"]
    assert find_matching_files(store, 1) == ["1.xml"]
    assert list_index_files(store) == original_files


def test_descriptions_without_a_usable_fingerprint_are_skipped(tmp_path):
    mp7gen.write(replace(BASE_DESCRIPTION, fingerprint=None), tmp_path / "none.xml")
    mp7gen.write(replace(BASE_DESCRIPTION, fingerprint=b"corrupt"), tmp_path / "corrupt.xml")
    mp7gen.write(BASE_DESCRIPTION, tmp_path / "black.xml")
    write_description(tmp_path, 1)
    assert find_matching_files(tmp_path, 1) == ["1.xml"]
    with Catalog(tmp_path) as catalog:
        assert ".xml and 1 more: not compared" in fingerprint_index.format_missing_fingerprint_warning(catalog)
