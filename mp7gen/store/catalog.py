"""The catalog: an SQLite cache of a store's XML files, synchronised on opening."""

import json
import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mp7gen.common.log_support import log_duration
from mp7gen.errors import Mp7genError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.store import store_paths
from mp7gen.store.catalog_queries import CatalogQueries
from mp7gen.store.catalog_row import CatalogRow, encode_media_path
from mp7gen.store.catalog_schema import (
    CATALOG_SCHEMA_SQL,
    CATALOG_VERSION,
)
from mp7gen.store.database import CorruptCatalogError, SqlRow
from mp7gen.store.published_store import PublishedStore
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT
from mp7gen.store.shared_checks import InaccessibleFiles, list_store_files, run_shared_check
from mp7gen.store.source_records import SourceRecord, read_source_rows

if TYPE_CHECKING:
    from mp7gen.common.callbacks import ProgressCallback
    from mp7gen.store.record_builder import CatalogRecord

logger = logging.getLogger(__name__)


_FILES_PER_COMMIT = 16


@dataclass(frozen=True, slots=True)
class FileProblem:
    """A file in the store that could not be used. `message` includes its path."""

    path: Path
    message: str


class Catalog(CatalogQueries):
    """The tables that cache a store's descriptions. Use it as a context manager.

    A description id is never reused, and a description whose content changes gets a new id. Files are identified by
    `name`, their POSIX path relative to the store. Lists of rows are sorted by name.

    `progress` is called with the number of files read and their total, if any files need reading.
    """

    VERSION = CATALOG_VERSION
    SCHEMA_SQL = CATALOG_SCHEMA_SQL

    def __init__(self, store: StrPath, *, progress: ProgressCallback | None = None, for_writing: bool = False) -> None:
        super().__init__(store, for_writing=for_writing)
        self.problems: list[FileProblem] = []  # Files that look like descriptions but cannot be read.
        self._progress = progress
        self._inaccessible_files: InaccessibleFiles = []

    def refresh_tables(self) -> None:
        """Update the tables for files that were added, changed, renamed or deleted.

        If nothing changed, this costs one `stat` call per file.
        """
        self._inaccessible_files = run_shared_check(
            lambda: (self.store, self._database_path, self.revision), self._sync_changed_files
        )
        rows = self.connection.execute("SELECT name, error_suffix FROM files WHERE error_suffix != '' ORDER BY name")
        problem_files = (
            (self.store / os.fsdecode(name), error_suffix) for name, error_suffix in (*rows, *self._inaccessible_files)
        )
        self.problems = [
            FileProblem(path, f"{format_path(path)}{error_suffix}") for path, error_suffix in problem_files
        ]
        if isinstance(self.store, PublishedStore):  # A file that cannot be read may describe a restricted video.
            self.problems = []

    def _sync_changed_files(self) -> InaccessibleFiles:
        if any(self._find_changed_files()):
            with self.hold_lock(), log_duration(logger, "%s: updating the catalog", format_path(self.store)):
                changed_files, deleted_names = self._find_changed_files()
                logger.info("%d new or changed files, %d deleted", len(changed_files), len(deleted_names))
                store_paths.restrict_cache_directory(self.cache_directory, changed_files.values())
                self._sync_files(changed_files, deleted_names)
        return self._inaccessible_files

    def _find_changed_files(self) -> tuple[dict[str, os.stat_result], list[str]]:
        """Return the `stat` result of each new or changed file by name, and the names of deleted files."""
        stored_signatures = self._read_file_column("stat_signature")
        changed_files, self._inaccessible_files = {}, []
        for name, file_stat in list_store_files(self.store):
            if isinstance(file_stat, OSError):
                self._inaccessible_files.append((name, f": {file_stat.strerror}"))
                continue
            # An empty signature is never trusted.
            stored_signature = stored_signatures.pop(name, None)
            if not stored_signature or stored_signature != store_paths.compute_stat_signature(file_stat):
                changed_files[name] = file_stat
        return changed_files, list(stored_signatures)

    def _sync_files(self, changed_files: dict[str, os.stat_result], deleted_names: list[str]) -> None:
        """Delete the rows of `deleted_names`, and parse `changed_files` into the tables."""
        from mp7gen.parallel.worker_pool import run_file_jobs
        from mp7gen.parallel.worker_process import Job
        from mp7gen.store.record_builder import CatalogRecord
        from mp7gen.store.stored_xml import read_record

        with self.write_transaction():
            for name in deleted_names:
                self.delete_file_rows(name)
        # Compute the signatures before reading the files, so that the next refresh detects a change in between.
        signatures = {name: store_paths.compute_stat_signature(file_stat) for name, file_stat in changed_files.items()}
        policy = self.store.policy if isinstance(self.store, PublishedStore) else None
        name_by_job = {
            Job(read_record, str(self.store / name), (self.get_file_digest(name), policy)): name
            for name in sorted(changed_files)
        }
        batch: list[tuple[str, Any]] = []
        with closing(run_file_jobs(list(name_by_job))) as results:
            for completed_count, (job, result) in enumerate(results, 1):
                # The file's content did not cause this error, so the empty signature makes the next refresh retry it.
                if isinstance(result, Mp7genError):
                    result = CatalogRecord(b"", error_suffix=str(result).removeprefix(format_path(job.path)))
                    signatures[name_by_job[job]] = ""
                batch.append((name_by_job[job], result))
                if len(batch) == _FILES_PER_COMMIT or completed_count == len(name_by_job):
                    with self.write_transaction():
                        for name, record in batch:
                            if record is not None:
                                self.put_record(name, record)
                            self.connection.execute(
                                "UPDATE files SET stat_signature = ? WHERE name = ?",
                                (signatures[name], os.fsencode(name)),
                            )
                    batch.clear()
                if self._progress:
                    self._progress(completed_count, len(name_by_job))

    def delete_file_rows(self, name: str, retained_words: Collection[str] = ()) -> None:
        """Delete the rows of the file `name` from every table. Call it within `write_transaction`.

        `retained_words` stay in the vocabulary.
        """
        row = self.connection.execute("SELECT id FROM files WHERE name = ?", (os.fsencode(name),)).fetchone()
        self.connection.execute("DELETE FROM files WHERE name = ?", (os.fsencode(name),))
        if row and row[0] is not None:
            key_range = row[0] << DESCRIPTION_ID_SHIFT, (row[0] + 1 << DESCRIPTION_ID_SHIFT) - 1
            self.connection.execute("DELETE FROM descriptions WHERE id = ?", row)
            self.connection.execute("DELETE FROM blobs WHERE id = ?", row)
            self.connection.execute("DELETE FROM segments WHERE key BETWEEN ? AND ?", key_range)
            for block_id in (2 * row[0], 2 * row[0] + 1):
                self.text.delete_block(block_id, retained_words)
            for table in ("fields", "dates"):
                self.connection.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", key_range)
            self.connection.execute("UPDATE state SET revision = hex(randomblob(16))")

    def put_record(self, name: str, record: CatalogRecord) -> None:
        """Insert `record` for the file `name`, replacing its previous rows. Call it within `write_transaction`."""
        self.delete_file_rows(name, {word for block in record.text_blocks for word in block.words})
        description_id = None
        if record.error_suffix is None:
            media = record.media
            description_id = self.connection.execute(
                "INSERT INTO descriptions VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (
                    os.fsencode(name),
                    encode_media_path(name, media.uri),
                    media.sha256,
                    media.file_size if (media.file_size or 0) < 2**63 else None,
                    record.summary_json,
                    zlib.crc32(record.summary_json.encode()),
                ),
            ).lastrowid
            assert description_id is not None
            blob_rows = (
                (description_id, blob_name, zlib.crc32(data), data) for blob_name, data in record.blobs.items()
            )
            self.connection.executemany("INSERT INTO blobs VALUES (?, ?, ?, ?)", blob_rows)
            base_key = description_id << DESCRIPTION_ID_SHIFT
            self.connection.executemany(
                f"INSERT INTO segments VALUES ({base_key} + ?, ?, ?, ?, ?)", record.segment_rows
            )
            for block_id, block in enumerate(record.text_blocks, 2 * description_id):
                self.text.insert_block(block_id, block)
            self.connection.executemany("INSERT INTO fields VALUES (?, ?)", enumerate(record.field_names, base_key))
            self.connection.executemany(f"INSERT INTO dates VALUES ({base_key} + ?, ?, ?)", record.date_rows)
            self.connection.execute("UPDATE state SET revision = hex(randomblob(16))")
        file_row = os.fsencode(name), record.digest, record.error_suffix, description_id
        self.connection.execute("INSERT INTO files VALUES (?, '', ?, ?, ?)", file_row)

    def update_media_uri(self, row: CatalogRow, uri: str, digest: bytes) -> None:
        """Record that only the `MediaUri` of `row`'s file changed, keeping its id. Call it within `write_transaction`.

        `digest` is the digest of the rewritten file.
        """
        from mp7gen.store.text.text_block import build_record_block

        for (old_summary_json,) in self.connection.execute(
            "SELECT summary_json FROM descriptions WHERE id = ?", (row.id,)
        ).fetchall():
            media, *other_items = json.loads(old_summary_json)
            summary_json = json.dumps([{**media, "uri": uri}, *other_items])
            values = encode_media_path(row.name, uri), summary_json, zlib.crc32(summary_json.encode()), row.id
            self.connection.execute(
                "UPDATE descriptions SET media_path = ?, summary_json = ?, checksum = ? WHERE id = ?", values
            )
            self.text.delete_block(2 * row.id)
            self.text.insert_block(2 * row.id, build_record_block(row.metadata, uri, row.span))
            self.connection.execute("UPDATE files SET digest = ? WHERE name = ?", (digest, os.fsencode(row.name)))

    def get_source_record(self, real_path: str) -> SourceRecord | None:
        """Return what ingest last recorded for `real_path`, even if the file has changed since, or None."""
        row = self.connection.execute("SELECT * FROM source_files WHERE path = ?", (os.fsencode(real_path),)).fetchone()
        return SourceRecord.from_row(row) if row else None

    def put_source_record(self, real_path: str, record: SourceRecord) -> None:
        self.put_source_records({real_path: record})

    def put_source_records(self, record_by_path: dict[str, SourceRecord]) -> None:
        self._insert_source_rows([record.to_row(real_path) for real_path, record in record_by_path.items()])

    def read_retained_rows(self, outdated_connection: sqlite3.Connection) -> list[SqlRow]:
        # Without these rows, the next ingest would hash every video and merge every imported description again.
        return read_source_rows(outdated_connection)

    def restore_retained_rows(self, rows: list[SqlRow]) -> None:
        self._insert_source_rows(rows)

    def _insert_source_rows(self, rows: list[SqlRow]) -> None:
        with self.write_transaction():
            self.connection.executemany("INSERT OR REPLACE INTO source_files VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def run_with_catalog[Result](
    store: StrPath,
    callback: Callable[[Catalog], Result],
    *,
    progress: ProgressCallback | None = None,
    for_writing: bool = False,
) -> Result:
    """Return `callback(catalog)` for the catalog of `store`. If it is corrupt, rebuild it and call `callback` again."""
    with suppress(CorruptCatalogError), Catalog(store, progress=progress, for_writing=for_writing) as catalog:
        return callback(catalog)
    with Catalog(store, progress=progress, for_writing=for_writing) as catalog:
        return callback(catalog)
