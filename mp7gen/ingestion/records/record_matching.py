"""Find the stored videos that an XML record describes: by checksum, or else by file name, or else by identifier."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from mp7gen.ingestion.catalogue_rows import RecordDetails, RecordFile
from mp7gen.ingestion.records.record_reader import is_sha256
from mp7gen.ingestion.video_names import VideoNameIndex, are_different_videos
from mp7gen.publication import get_base_name
from mp7gen.store.catalog_row import CatalogRow

_MAX_NAMED_VIDEOS = 3


@dataclass(slots=True)
class RecordMatch:
    """The videos of a record, each with the record's file that selected it, and the causes of any ambiguity."""

    file_by_row_id: dict[int, RecordFile] = field(default_factory=dict)
    rows: list[CatalogRow] = field(default_factory=list)
    ambiguities: list[str] = field(default_factory=list)
    # The rows that match by file name only, and whose MD5 or SHA-1 could contradict the record.
    unverified_rows: list[CatalogRow] = field(default_factory=list)


class RecordMatcher:
    """Match records to `rows`. If a name fits several videos, those in `preferred_names` are chosen."""

    def __init__(
        self, rows: Iterable[CatalogRow], name_index: VideoNameIndex, preferred_names: Collection[str]
    ) -> None:
        self._name_index, self._preferred_names = name_index, preferred_names
        self._rows_by_checksum: dict[str, list[CatalogRow]] = defaultdict(list)
        self._rows_by_identifier: dict[str, list[CatalogRow]] = defaultdict(list)
        self._hashed_row_ids: set[int] = set()
        for row in rows:
            self._rows_by_checksum[(row.media.sha256 or "").lower()].append(row)
            for identifier in filter(None, {row.metadata.identifier, row.metadata.uri}):
                self._rows_by_identifier[identifier].append(row)

    def add_checksums(self, row: CatalogRow, checksums: Iterable[str]) -> None:
        """Match `row` by `checksums` too, which its description does not have."""
        self._hashed_row_ids.add(row.id)
        for checksum in checksums:
            self._rows_by_checksum[checksum].append(row)

    def match_record(self, record: RecordDetails, is_unchanged: Callable[[CatalogRow], bool]) -> RecordMatch:
        """Match each file of `record`. `is_unchanged` tells whether a row already has all of the record's values."""
        result = RecordMatch()
        identified_rows = [row for text in record.identifiers for row in self._rows_by_identifier.get(text, ())]
        identified_ids = {row.id for row in identified_rows}

        def add_rows(key: str, rows: list[CatalogRow], file: RecordFile) -> None:
            for is_preferred in (
                lambda row: row.id in identified_ids,
                is_unchanged,
                lambda row: row.name in self._preferred_names,
            ):
                rows = [*filter(is_preferred, rows)] or rows if len(rows) > 1 else rows
            if are_different_videos(rows) and not all(map(is_unchanged, rows)):
                names = ", ".join(row.video_display_name for row in rows[:_MAX_NAMED_VIDEOS])
                result.ambiguities.append(f"{key!r} matches {len(rows)} videos, such as {names}")
                return
            for row in rows:
                if row.id not in result.file_by_row_id:
                    result.file_by_row_id[row.id] = file
                    result.rows.append(row)

        for file in record.files:
            name, named_rows = self._find_named_rows(file.names, record)
            hashed_rows = [row for checksum in file.checksums for row in self._rows_by_checksum.get(checksum, ())]
            named_ids = {row.id for row in named_rows}
            if hashed_rows:
                add_rows(file.checksums[0], [row for row in hashed_rows if row.id in named_ids] or hashed_rows, file)
            elif named_rows:
                # Cameras reuse file names, so a name does not outweigh another checksum unless the identifier agrees.
                has_sha256 = any(map(is_sha256, file.checksums))
                rows = []
                for row in named_rows:
                    if row.id in identified_ids:
                        rows.append(row)
                    elif not (has_sha256 and row.media.sha256):
                        is_verifiable = _can_verify_checksum(file, name, row)
                        if not (is_verifiable and row.id in self._hashed_row_ids):
                            rows.append(row)
                            result.unverified_rows += [row] if is_verifiable else []
                add_rows(name, rows, file)
                if not rows:
                    algorithm = "SHA-256" if has_sha256 else "MD5 or SHA-1"
                    result.ambiguities.append(f"{name!r} matches a video by its name, but has another {algorithm}")
        if not (result.rows or result.ambiguities):
            only_file = record.files[0] if len(record.files) == 1 else RecordFile()
            if identified_rows:
                add_rows(record.identifiers[0], list({row.id: row for row in identified_rows}.values()), only_file)
            else:
                add_rows(*self._find_named_rows((*record.identifiers, *record.fallback_names), record), only_file)
        return result

    def _find_named_rows(self, names: Iterable[str], record: RecordDetails) -> tuple[str, list[CatalogRow]]:
        """Return the first of `names` that matches, with its rows. A path on another machine matches by file name."""
        candidates = [candidate for name in names for candidate in (name, unquote(name))]
        remote_paths = (name for name in candidates if re.match(r"[/\\]|[A-Za-z][\w+.-]*:[/\\]", name))
        file_names = [name for path in remote_paths if "." in (name := get_base_name(path.partition("?")[0]))]
        for name in dict.fromkeys(candidates + file_names):
            if rows := self._name_index.find_rows(name, record.path):
                return name, rows
        return "", []


def _can_verify_checksum(file: RecordFile, name: str, row: CatalogRow) -> bool:
    """Return whether `file`, which matched `row` by `name`, has a checksum that the video's file must have.

    A `name` without a suffix may be that of another format, such as the master of a stored viewing copy.
    """
    if not (file.checksums and row.video_path) or file.has_unlabelled_checksums:
        return False
    return name.lower().endswith(row.video_path.suffix.lower())


def has_md5_or_sha1(record: RecordDetails) -> bool:
    return any(not is_sha256(checksum) for file in record.files for checksum in file.checksums)


def format_unmatched_cause(record: RecordDetails) -> str:
    checksums = [checksum for file in record.files for checksum in file.checksums]
    keys = [*(name for file in record.files for name in file.names[-1:]), *record.identifiers, *checksums]
    if not keys:
        return "the record has no file name, identifier or checksum"
    note = "; MD5 and SHA-1 are compared only with videos that are local files" if has_md5_or_sha1(record) else ""
    return f"no video matches {' or '.join(map(repr, dict.fromkeys(keys)))}{note}"
