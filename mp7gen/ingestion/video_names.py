"""Look up stored descriptions by the path, file name or stem of their video."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.store_paths import normalize_file_name


def are_different_videos(rows: Sequence[CatalogRow]) -> bool:
    """Return whether `rows` are neither of identical files nor of one path, so that a name for them is ambiguous."""
    return len({row.media.sha256 or row.id for row in rows}) > 1 and len({row.video_display_name for row in rows}) > 1


def _split_normalized_path(path: str) -> tuple[str, ...]:
    normalized_path = normalize_file_name(path).replace("\\", "/").replace("\u00a0", " ")
    return tuple(part for part in normalized_path.split("/") if part not in ("", ".", ".."))


class VideoNameIndex:
    def __init__(self, rows: Iterable[CatalogRow]) -> None:
        self._entries_by_name: dict[str, list[tuple[tuple[str, ...], CatalogRow]]] = defaultdict(list)
        self._entries_by_stem: dict[str, list[tuple[tuple[str, ...], CatalogRow]]] = defaultdict(list)
        self._rows_by_real_path: dict[str, list[CatalogRow]] = defaultdict(list)
        for row in rows:
            if (row.media.uri or "").startswith("urn:sha256:"):  # Its former path now holds another video.
                continue
            video_location = str(row.video_path or row.media.uri or "")
            parts = _split_normalized_path(video_location) or _split_normalized_path(row.name)
            self._entries_by_name[parts[-1]].append((parts, row))
            self._entries_by_stem[parts[-1].rpartition(".")[0]].append((parts, row))
            self._rows_by_real_path[os.path.realpath(row.path)].append(row)
            if row.video_path:
                self._rows_by_real_path[os.path.realpath(row.video_path)].append(row)

    def find_rows(self, file: str, sheet_path: Path) -> list[CatalogRow]:
        """Return the rows that match `file`, a value of the spreadsheet's file column.

        Try it as a path relative to the spreadsheet's directory or the current one, and then as the suffix of a path.
        """
        for path in (sheet_path.parent / file, file):
            if file and (exact_rows := self._rows_by_real_path.get(os.path.realpath(path))):
                return exact_rows
        query_parts = _split_normalized_path(file)
        if not query_parts:
            return []
        same_name_entries = self._entries_by_name.get(query_parts[-1]) or self._entries_by_stem.get(query_parts[-1], [])
        same_suffix_rows = [
            row for parts, row in same_name_entries if parts[-len(query_parts) : -1] == query_parts[:-1]
        ]
        # An absolute path may be from another machine, so only its last directory and its file name must match.
        is_absolute = file.startswith(("/", "\\")) or file[1:2] == ":"
        return same_suffix_rows or [
            row for parts, row in same_name_entries if is_absolute and parts[-2:-1] == query_parts[-2:-1]
        ]
