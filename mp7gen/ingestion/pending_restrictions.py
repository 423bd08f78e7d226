"""Restrict a new description as it is first written, since a read-only server would show it at once.

The rest of the catalogue is applied at the end of an ingest, which may be hours later, or never if it is interrupted.
"""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from urllib.parse import unquote

from mp7gen.ingestion.catalogue_matching import match_sheet_rows
from mp7gen.ingestion.catalogue_rows import Sheet, SheetRow
from mp7gen.ingestion.records.file_checksums import compute_file_checksums
from mp7gen.ingestion.records.record_reader import is_sha256
from mp7gen.model import Metadata
from mp7gen.publication import get_base_name, is_access_heading, is_restricted
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.store_paths import normalize_file_name


def compute_name_key(path: str) -> str:
    """Return a key that a file shares with every `file` value that may name it, with or without its suffix."""
    return normalize_file_name(get_base_name(path)).replace("\u00a0", " ").partition(".")[0]


def collect_name_keys(sheet_row: SheetRow) -> set[str]:
    return {compute_name_key(form) for name in sheet_row.list_names() for form in (name, unquote(name))}


class PendingRestrictions:
    """The rows of `sheet` that restrict a video of `store`."""

    def __init__(self, sheet: Sheet | None, store: Path) -> None:
        self._sheet_path, self._store = sheet.path if sheet else Path(), store
        self._row_by_checksum: dict[str, SheetRow] = {}  # Only by MD5 and SHA-1, which a description lacks.
        self._rows_by_name_key: dict[str, list[SheetRow]] = defaultdict(list)
        for sheet_row in sheet.rows if sheet else ():
            if is_restricted(sheet_row.metadata):
                for name_key in collect_name_keys(sheet_row):
                    self._rows_by_name_key[name_key].append(sheet_row)
                for file in sheet_row.record.files if sheet_row.record else ():
                    self._row_by_checksum |= dict.fromkeys(filterfalse(is_sha256, file.checksums), sheet_row)

    def compute_checksums(self, row: CatalogRow) -> list[str]:
        """Return the cached or computed MD5 and SHA-1 of the video of `row`, if a restricting record has either."""
        # `apply_sheet` reports the files that cannot be hashed.
        results = compute_file_checksums(self._store, lambda _: None, [row] if self._row_by_checksum else [])
        return results[0][1] if results else []

    def find_access_row(self, row: CatalogRow) -> SheetRow | None:
        """Return the sheet's row that restricts the video of `row`, with only its access fields, or None."""
        video_location = str(row.video_path or row.media.uri or row.name)
        candidates = [
            sheet_row
            for name in filter(None, (video_location, row.media.sha256, row.metadata.identifier, row.metadata.uri))
            for sheet_row in self._rows_by_name_key.get(compute_name_key(name), ())
            if not self._names_other_file(sheet_row, video_location)
        ]
        assignments = match_sheet_rows(Sheet(self._sheet_path, candidates), [row], ()).assignments if candidates else []
        # A name restricts even if the record's MD5 contradicts it, since hiding a video is the safer error.
        sheet_row = assignments[0][1] if assignments else self._find_row_by_checksum(row)
        if sheet_row is None:
            return None
        access_fields = tuple(field for field in sheet_row.metadata.fields if is_access_heading(field[0]))
        return replace(sheet_row, metadata=Metadata(fields=access_fields))

    def _find_row_by_checksum(self, row: CatalogRow) -> SheetRow | None:
        return next(filter(None, map(self._row_by_checksum.get, self.compute_checksums(row))), None)

    def _names_other_file(self, sheet_row: SheetRow, video_location: str) -> bool:
        paths = self._sheet_path.parent / sheet_row.file, sheet_row.file
        real_paths = [os.path.realpath(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 - never raises
        return bool(real_paths) and os.path.realpath(video_location) not in real_paths
