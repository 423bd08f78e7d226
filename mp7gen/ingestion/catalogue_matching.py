"""Match the rows or records of an archive's catalogue to stored descriptions."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial

from mp7gen.ingestion.catalogue_rows import RecordDetails, Sheet, SheetRow
from mp7gen.ingestion.records.record_matching import RecordMatch, RecordMatcher, format_unmatched_cause, has_md5_or_sha1
from mp7gen.ingestion.records.stored_values import select_changed_metadata
from mp7gen.ingestion.sheet_metadata import merge_sheet_row
from mp7gen.ingestion.video_names import VideoNameIndex, are_different_videos
from mp7gen.model import Metadata
from mp7gen.publication import is_access_heading, is_restricted
from mp7gen.store.catalog_row import CatalogRow

type ChecksumFunction = Callable[[list[CatalogRow]], list[tuple[CatalogRow, list[str]]]]


@dataclass(slots=True)
class SheetMatches:
    """The result of `match_sheet_rows`."""

    # Each sheet row has only the metadata to merge. Its record has only the file that selected the video.
    assignments: list[tuple[CatalogRow, SheetRow]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Such as for rows that match no video.
    error_messages: list[str] = field(default_factory=list)  # For unusable rows.


def match_sheet_rows(
    sheet: Sheet,
    rows: list[CatalogRow],
    preferred_names: Collection[str],
    compute_checksums: ChecksumFunction | None = None,
) -> SheetMatches:
    """Match the rows of `sheet` to the catalog's `rows`.

    If several videos match, those whose description is in `preferred_names` are chosen. `compute_checksums` returns
    the MD5 and SHA-1 of videos, and is called only if a record cannot be matched or verified without them.
    """
    matcher = _SheetMatcher(sheet, rows, preferred_names)
    if compute_checksums:
        matcher.add_missing_checksums(rows, compute_checksums)
    for sheet_row in sheet.rows:
        matcher.match_row(sheet_row)
    return matcher.result


class _SheetMatcher:
    def __init__(self, sheet: Sheet, rows: list[CatalogRow], preferred_names: Collection[str]) -> None:
        self.result = SheetMatches(warnings=list(sheet.warnings))
        self._sheet, self._preferred_names, self._name_index = sheet, preferred_names, VideoNameIndex(rows)
        self._record_matcher = RecordMatcher(rows, self._name_index, preferred_names)
        self._first_sheet_row_by_id: dict[int, SheetRow] = {}

    def add_missing_checksums(self, rows: list[CatalogRow], compute_checksums: ChecksumFunction) -> None:
        """Hash the videos that a record with an MD5 or a SHA-1 matches only by name.

        If such a record then has no video, also hash those of `rows` that have no record.
        """
        records = [(sheet_row.record, sheet_row) for sheet_row in self._sheet.rows if sheet_row.record]
        if not any(has_md5_or_sha1(record) for record, _ in records):
            return

        def match_records() -> list[tuple[RecordDetails, RecordMatch]]:
            return [
                (record, self._record_matcher.match_record(record, partial(_is_unchanged, sheet_row)))
                for record, sheet_row in records
            ]

        def hash_rows(row_ids: set[int]) -> None:
            for row, checksums in compute_checksums([row for row in rows if row.id in row_ids]):
                self._record_matcher.add_checksums(row, checksums)

        matches = match_records()
        if unverified_ids := {row.id for _, match in matches for row in match.unverified_rows}:
            hash_rows(unverified_ids)
            matches = match_records()
        if any(has_md5_or_sha1(record) and (match.ambiguities or not match.rows) for record, match in matches):
            matched_ids = {row.id for _, match in matches for row in match.rows}
            hash_rows({row.id for row in rows} - matched_ids - unverified_ids)

    def match_row(self, sheet_row: SheetRow) -> None:
        location = self._sheet.format_row_location(sheet_row)
        if not (record := sheet_row.record):
            for row in self._find_named_rows(sheet_row, location):
                self._assign_row(row, sheet_row, location)
            return
        match = self._record_matcher.match_record(record, partial(_is_unchanged, sheet_row))
        self.result.error_messages += (f"{location}: record skipped: {cause}" for cause in match.ambiguities)
        if not (match.rows or match.ambiguities):
            self.result.warnings.append(f"{location}: {format_unmatched_cause(record)}")
        for row in match.rows if record.parts or sheet_row.metadata != Metadata() else ():
            file_record = replace(record, files=(match.file_by_row_id[row.id],))
            self._assign_row(row, replace(sheet_row, record=file_record), location)

    def _find_named_rows(self, sheet_row: SheetRow, location: str) -> list[CatalogRow]:
        rows = self._name_index.find_rows(sheet_row.file, self._sheet.path)
        if sheet_row.is_exported and len(rows) > 1:  # Harvested videos, or the programmes of a tape, share a name.
            rows = [row for row in rows if row.metadata.identifier == sheet_row.metadata.identifier] or rows
            if any(_is_unchanged(sheet_row, row) for row in rows):
                return []
        rows = [row for row in rows if row.name in self._preferred_names] or rows
        if not rows:
            cause = f"no video matches {sheet_row.file!r}" if sheet_row.file else "the file column is empty"
            self.result.warnings.append(f"{location}: {cause}")
        elif are_different_videos(rows):
            cause = f"{len(rows)} videos are named {sheet_row.file!r}; add the directory"
            self.result.error_messages.append(f"{location}: row skipped: {cause}")
            return []
        return rows

    def _assign_row(self, row: CatalogRow, sheet_row: SheetRow, location: str) -> None:
        first_sheet_row = self._first_sheet_row_by_id.setdefault(row.id, sheet_row)
        if first_sheet_row is sheet_row:
            changed_row = replace(sheet_row, metadata=select_changed_metadata(sheet_row, row))
            self.result.assignments.append((row, changed_row))
            if _is_restriction_retained(row, changed_row):
                cause = "it has a restriction that is not from this column; lift it with `edit set access open`"
                self.result.warnings.append(f"{location}: {sheet_row.file!r} stays restricted, because {cause}")
        elif sheet_row.record and first_sheet_row.record:
            # One record may come in several standards.
            merged_row = replace(row, metadata=merge_sheet_row(row.metadata, row.settings, first_sheet_row)[0])
            has_other_parts = any(
                not part.is_exported and part not in first_sheet_row.record.parts for part in sheet_row.record.parts
            )
            if has_other_parts or not (_is_unchanged(sheet_row, row) or _is_unchanged(sheet_row, merged_row)):
                cause = f"{self._sheet.format_row_location(first_sheet_row)} is for the same video"
                self.result.error_messages.append(f"{location}: record skipped: {cause}")
        elif first_sheet_row.metadata != sheet_row.metadata:
            cause = f"line {first_sheet_row.line_number} is for the same video"
            self.result.error_messages.append(f"{location}: row skipped: {cause}")


def _is_unchanged(sheet_row: SheetRow, row: CatalogRow) -> bool:
    return select_changed_metadata(sheet_row, row) == Metadata()


def _is_restriction_retained(row: CatalogRow, sheet_row: SheetRow) -> bool:
    """Return whether `sheet_row` newly opens the video of `row`, which nevertheless stays restricted."""
    if is_restricted(sheet_row.metadata) or not is_restricted(row.metadata):
        return False
    merged = merge_sheet_row(row.metadata, row.settings, sheet_row)[0]
    added_fields = set(merged.fields) - set(row.metadata.fields)
    return is_restricted(merged) and any(is_access_heading(heading) for heading, _ in added_fields)
