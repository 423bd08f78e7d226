"""What the catalog records about each file that was ingested, so that an unchanged file need not be read again."""

import os
import sqlite3
from dataclasses import dataclass
from typing import Any, Self

from mp7gen.store.database import SqlRow

# Catalogs of this version packed a record into one `content` column. Later ones have today's `source_files` table.
_PACKED_CONTENT_VERSION = 9


@dataclass(frozen=True, slots=True)
class ImportRecord:
    """The result of importing a description file, which is used to detect later changes to either copy."""

    stored_name: str  # The file's name in the store.
    source_digest: str
    stored_digest: str | None  # None if the file was merged with a stored description.


@dataclass(frozen=True, slots=True)
class SourceRecord:
    """What ingest last found at one path: a video, a description, or neither."""

    stat_signature: str
    video_sha256: str | None = None
    last_import: ImportRecord | None = None
    is_not_video: bool = False  # Set if the file was opened as a video, and has none.

    def is_current(self, stat_signature: str) -> bool:
        """Return whether a file that now has `stat_signature` is certainly unchanged since it was recorded."""
        return bool(stat_signature) and stat_signature == self.stat_signature

    def may_have_new_content(self, stat_signature: str) -> bool:
        """Return whether `stat_signature` differs in more than its last field, the ctime, which `chmod` changes too."""
        return bool(self.stat_signature) and self.stat_signature.split()[:2] != stat_signature.split()[:2]

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Self:
        """Return the record in a row of the `source_files` table."""
        _, stat_signature, video_sha256, is_not_video, stored_name, source_digest, stored_digest = row
        last_import = ImportRecord(os.fsdecode(stored_name), source_digest, stored_digest) if stored_name else None
        return cls(stat_signature, video_sha256, last_import, bool(is_not_video))

    def to_row(self, real_path: str) -> SqlRow:
        """Return the row of the `source_files` table for the file at `real_path`."""
        import_columns: SqlRow = None, None, None
        if last_import := self.last_import:
            import_columns = os.fsencode(last_import.stored_name), last_import.source_digest, last_import.stored_digest
        return os.fsencode(real_path), self.stat_signature, self.video_sha256, self.is_not_video, *import_columns


def read_source_rows(connection: sqlite3.Connection) -> list[SqlRow]:
    """Return the source records of a catalog of another version, as rows of today's `source_files` table."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version < _PACKED_CONTENT_VERSION:
        return []
    if version > _PACKED_CONTENT_VERSION:
        columns = "path, stat_signature, video_sha256, is_not_video, stored_name, source_digest, stored_digest"
        return connection.execute(f"SELECT {columns} FROM source_files").fetchall()
    return [
        _unpack_content(stat_signature, os.fsdecode(content)).to_row(os.fsdecode(path))
        for path, stat_signature, content in connection.execute("SELECT path, stamp, content FROM source_files")
    ]


def _unpack_content(stat_signature: str, content: str) -> SourceRecord:
    """Parse `content`: "-" for a file without video, the NUL-separated fields of an import, or a video's SHA-256."""
    match content.split("\0"):
        case ["-"]:
            return SourceRecord(stat_signature, is_not_video=True)
        case [stored_name, source_digest, stored_digest]:
            last_import = ImportRecord(stored_name, source_digest, stored_digest or None)
            return SourceRecord(stat_signature, last_import=last_import)
        case _:
            return SourceRecord(stat_signature, video_sha256=content)
