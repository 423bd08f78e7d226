"""Keep the files of a cached fingerprint index synchronised with the catalog.

An index consists of a few files, each written once and then only memory-mapped, and a manifest that is replaced
atomically. New descriptions go into a new file, which is merged only with files that are not much larger.
"""

import logging
import math
import mmap
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mp7gen.common.arrays import Integers
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME
from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.parallel.threads import count_usable_cores, limit_blas_threads, open_thread_map
from mp7gen.store.catalog import Catalog
from mp7gen.store.json_cache import read_cache_file, write_cache_file

logger = logging.getLogger(__name__)

_DIRECTORY_NAME, _MANIFEST_NAME = "fingerprints", "manifest.json"
# A new file absorbs existing files that have up to this many times its keys, and all that are very small.
_MAX_MERGE_RATIO, _ALWAYS_MERGED_KEYS = 6, 4_000
_MAX_ALWAYS_VERIFIED_BYTES = 16 << 20  # A larger file's checksum is verified only if its size or mtime has changed.

KeysByDescription = dict[int, tuple[Integers, Integers]]  # Description id -> two arrays with one row per key.


@dataclass(frozen=True, slots=True)
class IndexSpec:
    """What distinguishes one index from another. An index that was built with another `version` is rebuilt."""

    name: str
    version: str
    suffix: str
    max_keys_per_file: int  # Bounds the memory needed to build a file.
    load_fingerprint: Callable[[Catalog, int], Any]
    extract_keys: Callable[[Any], tuple[Integers, Integers]]  # Runs on several threads.
    build_file: Callable[[KeysByDescription], bytes]


@dataclass(frozen=True, slots=True)
class IndexFile:
    """The manifest entry of one index file. The field names are JSON keys in the manifest."""

    name: str
    ids: list[int]
    counts: list[int]  # The number of keys of each description in `ids`.
    stat_signature: list[int]  # [size, mtime in nanoseconds]
    checksum: int


def update_index(catalog: Catalog, spec: IndexSpec) -> None:
    """Synchronise the index of `spec` with `catalog`."""
    if _find_current_files(catalog, spec) is None:
        _sync_index(catalog, spec)


def map_index_files(catalog: Catalog, spec: IndexSpec) -> list[mmap.mmap]:
    """Memory-map the files of the index of `spec`, after synchronising it with `catalog` if necessary."""
    with suppress(FileNotFoundError):  # Another process has just merged the files.
        if (paths := _find_current_files(catalog, spec)) is not None:
            return list(map(_map_file, paths))
    with catalog.hold_lock(), translate_os_errors(catalog.cache_directory):
        return list(map(_map_file, _sync_index(catalog, spec)))


def list_ids_without_keys(catalog: Catalog, spec: IndexSpec) -> list[int]:
    """Return the ids of the descriptions that the index of `spec` has no keys for. Some may have been removed."""
    files = _read_manifest(catalog.cache_directory / _DIRECTORY_NAME / spec.name, spec)[1]
    return [
        description_id
        for file in files
        for description_id, key_count in zip(file.ids, file.counts, strict=True)
        if not key_count
    ]


def _find_current_files(catalog: Catalog, spec: IndexSpec) -> list[Path] | None:
    """Return the paths of an index's files, or None if they are invalid or outdated.

    The index inside a read-only store is used too, if it is current.
    """
    writable_directory = catalog.cache_directory / _DIRECTORY_NAME / spec.name
    store_directory = catalog.store / CACHE_DIRECTORY_NAME / _DIRECTORY_NAME / spec.name
    for directory in dict.fromkeys([store_directory, writable_directory]):
        revision, files = _read_manifest(directory, spec)
        if revision == catalog.revision:
            stat_signatures = [_verify_index_file(directory, file) for file in files]
            # A sync records a changed signature, so that a large file's checksum is verified only once.
            needs_sync = directory == writable_directory and stat_signatures != [file.stat_signature for file in files]
            if all(stat_signatures) and not needs_sync:
                return [directory / file.name for file in files]
    return None


def _sync_index(catalog: Catalog, spec: IndexSpec) -> list[Path]:
    """Add the missing descriptions to the index of `spec`, and return the paths of its files.

    A file is rebuilt if it is corrupt, or if over a quarter of its keys are from removed descriptions.
    """
    directory = catalog.cache_directory / _DIRECTORY_NAME / spec.name
    with catalog.hold_lock(), translate_os_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        revision, current_ids = catalog.revision, set(catalog.get_description_ids())
        files = []
        for file in _read_manifest(directory, spec)[1]:
            stale_key_count = sum(
                description_key_count
                for description_id, description_key_count in zip(file.ids, file.counts, strict=True)
                if description_id not in current_ids
            )
            if 4 * stale_key_count <= sum(file.counts) and (stat_signature := _verify_index_file(directory, file)):
                files.append(replace(file, stat_signature=stat_signature))
        missing_ids = current_ids.difference(*(file.ids for file in files))
        logger.info("adding %d descriptions to the fingerprint index %r", len(missing_ids), spec.name)
        for batch in _iter_key_batches(catalog, sorted(missing_ids), spec):
            files.sort(key=lambda file: -sum(file.counts))
            key_count = sum(len(key_offsets) for key_offsets, _ in batch.values())
            while files and sum(files[-1].counts) <= min(
                max(_MAX_MERGE_RATIO * key_count, _ALWAYS_MERGED_KEYS), spec.max_keys_per_file - key_count
            ):
                key_count += sum(files[-1].counts)
                batch |= _extract_batch(catalog, sorted(current_ids.intersection(files.pop().ids)), spec)
            files.append(_write_index_file(directory, batch, spec))
            _write_manifest(directory, spec, "", files)  # A process after a crash reuses the finished files.
        _write_manifest(directory, spec, revision, files)
        paths = [directory / file.name for file in files]
        # Version 1 of the index had its files in the parent directory.
        for path in {*directory.iterdir(), *directory.parent.glob("*.*")} - {directory / _MANIFEST_NAME, *paths}:
            # Windows cannot delete a file that a search has mapped. A later update deletes it.
            with suppress(PermissionError):
                path.unlink(missing_ok=True)
    return paths


def _iter_key_batches(catalog: Catalog, description_ids: list[int], spec: IndexSpec) -> Iterator[KeysByDescription]:
    while description_ids:
        batch = _extract_batch(catalog, description_ids, spec, spec.max_keys_per_file)
        description_ids = description_ids[len(batch) :]
        yield batch


def _extract_batch(
    catalog: Catalog, description_ids: list[int], spec: IndexSpec, max_key_count: float = math.inf
) -> KeysByDescription:
    """Extract the keys of `description_ids` on all cores, up to the description that reaches `max_key_count`."""
    batch: KeysByDescription = {}
    key_count = 0
    # The map consumes this on the calling thread, which owns the SQLite connection.
    fingerprints = (spec.load_fingerprint(catalog, description_id) for description_id in description_ids)
    with limit_blas_threads(), open_thread_map(count_usable_cores()) as thread_map:
        for description_id, keys in zip(description_ids, thread_map(spec.extract_keys, fingerprints), strict=True):
            batch[description_id] = keys
            key_count += len(keys[0])
            if key_count >= max_key_count:
                break
    return batch


def _write_index_file(directory: Path, batch: KeysByDescription, spec: IndexSpec) -> IndexFile:
    description_ids = sorted(batch)
    key_counts = [len(batch[description_id][0]) for description_id in description_ids]
    index_bytes = spec.build_file(batch)
    path = directory / f"{os.urandom(8).hex()}{spec.suffix}"
    write_atomically(path, index_bytes)
    return IndexFile(path.name, description_ids, key_counts, _read_stat_signature(path), zlib.crc32(index_bytes))


def _read_stat_signature(path: Path) -> list[int]:
    file_stat = path.stat()
    return [file_stat.st_size, file_stat.st_mtime_ns]


def _map_file(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _verify_index_file(directory: Path, file: IndexFile) -> list[int] | None:
    """Return the stat signature of `file`, or None if it is missing or corrupt, which its reader does not check."""
    try:
        stat_signature = _read_stat_signature(directory / file.name)
        if stat_signature == file.stat_signature and stat_signature[0] > _MAX_ALWAYS_VERIFIED_BYTES:
            return stat_signature
        with _map_file(directory / file.name) as data:
            return stat_signature if zlib.crc32(data) == file.checksum else None
    except OSError, ValueError:
        return None


def _write_manifest(directory: Path, spec: IndexSpec, revision: str, files: list[IndexFile]) -> None:
    write_cache_file(directory / _MANIFEST_NAME, spec.version, [revision, [asdict(file) for file in files]])


def _read_manifest(directory: Path, spec: IndexSpec) -> tuple[str, list[IndexFile]]:
    revision, files = read_cache_file(directory / _MANIFEST_NAME, spec.version) or ("", [])
    return revision, [IndexFile(**file) for file in files]
