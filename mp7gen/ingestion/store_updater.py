"""Update a store's descriptions for ingest: add, replace and relink them, and merge catalogue rows.

Each change is decided under the store's lock, from the files' current content, so ingests may run concurrently.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from mp7gen.editing.merge import corrupt_copies
from mp7gen.editing.merge.manual_edits import (
    IMPORTS_SETTING,
    format_orphaned_edits_warning,
    format_structure_warning,
    merge_manual_edits,
)
from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.editing.restructuring import normalize_structure
from mp7gen.errors import FileAccessError, Mp7genError, StoreError
from mp7gen.filesystem.compare_and_swap import NO_CONTENT
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.uris import build_media_uri
from mp7gen.ingestion import sheet_metadata
from mp7gen.ingestion.catalogue_rows import Sheet, SheetRow
from mp7gen.ingestion.ingest_jobs import PreparedDocument, prepare_document, record_import_digest
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.pending_restrictions import PendingRestrictions
from mp7gen.ingestion.records.timed_parts import merge_timed_parts
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.ingestion.withdrawal_filter import WithdrawalFilter
from mp7gen.model import Description
from mp7gen.model.baseline import has_shots_of_unknown_origin
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.profile import is_mp7gen_tool
from mp7gen.settings import Settings
from mp7gen.store import store_paths, stored_xml, writer
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow, deserialize_row, encode_media_path
from mp7gen.video.sources.media_source import MediaSourceKind


@contextmanager
def _translate_write_errors() -> Iterator[None]:
    """Convert `FileAccessError` to `StoreError`: an unwritable store stops the run, unlike an unreadable source."""
    try:
        yield
    except FileAccessError as error:
        raise StoreError(str(error)) from error


class StoreUpdater:
    """Write new and changed descriptions to a store and its catalog."""

    def __init__(
        self, catalog: Catalog, *, force: bool = False, accept_changes: bool = False, sheet: Sheet | None = None
    ) -> None:
        self.catalog, self.store, self.force, self._accept_changes = catalog, catalog.store, force, accept_changes
        self._pending_restrictions = PendingRestrictions(sheet, self.store)
        self.withdrawal_filter = WithdrawalFilter(self.store)
        # A withdrawn description keeps its name, so that links to it do not lead to another video.
        withdrawn_names = [withdrawal.name for withdrawal in self.withdrawal_filter.load_index().withdrawals]
        self._used_names = set(map(store_paths.normalize_file_name, [*catalog.get_file_names(), *withdrawn_names]))
        self._reserved_name_by_path: dict[str, str] = {}

    def build_source_uri(self, source: SourceFile, name: str = "new.xml") -> str:
        """Return the `MediaUri` of `source` for the description `name`, by default one directly in the store."""
        return build_media_uri(source.path, description=self.store.resolve() / name)

    def reserve_name(self, source: SourceFile, preferred_names: Sequence[str] = ()) -> None:
        """Choose the description's file name now, so that it does not depend on which worker finishes first."""
        unused_names = (
            name
            for name in preferred_names
            if store_paths.normalize_file_name(name) not in self._used_names and not os.path.lexists(self.store / name)
        )
        path = source.path.with_name(preferred_names[-1]) if preferred_names else source.path
        name = next(unused_names, None) or store_paths.find_unused_name(path, self.store, self._used_names)
        self._reserved_name_by_path[source.real_path] = name
        self._used_names.add(store_paths.normalize_file_name(name))

    def write_new_document(self, source: SourceFile, document: PreparedDocument) -> Path:
        """Store `document` under the name reserved for `source`, or under a new name if that one is taken."""
        reserved_name = self._reserved_name_by_path.get(source.real_path)
        if reserved_name is None or os.path.lexists(self.store / reserved_name):
            self.reserve_name(source)
        name = self._reserved_name_by_path.pop(source.real_path)
        row = deserialize_row(0, self.store, name, document.record.summary_json)
        with _translate_write_errors():
            if access_row := self._pending_restrictions.find_access_row(row):
                original_xml = document.xml
                document, is_foreign = _merge_sheet_row_into_document(
                    parse_for_update(original_xml, row), original_xml, access_row
                )
                if is_foreign:
                    store_paths.save_superseded_copy(self.store, name, original_xml)
            writer.write_description(self.catalog, name, NO_CONTENT, document.xml, document.record)
        return self.store / name

    def replace_document(
        self, row: CatalogRow, old_xml: bytes, document: PreparedDocument, *, keep_backup: bool
    ) -> Path | None:
        """Replace the file of `row` with `document`, unless that equals `old_xml`.

        If `keep_backup` is set, save `old_xml` first and return the backup's path.
        """
        if document.xml == old_xml:
            return None
        with _translate_write_errors():
            return writer.write_description(
                self.catalog, row.name, old_xml, document.xml, document.record, keep_backup=keep_backup
            )

    def find_current_rows(self, source: SourceFile, find_rows: Callable[[], list[CatalogRow]]) -> list[CatalogRow]:
        """Return `find_rows()`, refreshing the catalog first if it is stale.

        It is stale if a returned row's file is missing, or if a file has appeared under the name reserved for `source`.
        """
        rows = find_rows()
        reserved_name = self._reserved_name_by_path.get(source.real_path)
        is_name_taken = reserved_name is not None and os.path.lexists(self.store / reserved_name)
        if is_name_taken or not all(row.path.exists() for row in rows):
            self.catalog.refresh_tables()
            return find_rows()
        return rows

    def _find_rows_at_path(self, source: SourceFile) -> list[CatalogRow]:
        """Return the descriptions whose `MediaUri` is `source`, except other tools', which have no SHA-256."""
        absolute_paths = (os.fsencode(path.as_posix()) for path in (Path(source.real_path), source.path.absolute()))
        media_paths = encode_media_path("", self.build_source_uri(source)), *absolute_paths
        rows = self.find_current_rows(source, lambda: self.catalog.get_rows_by_media_path(*media_paths))
        return [row for row in rows if row.media.sha256]

    def get_previous_frame_rate(self, source: SourceFile, row: CatalogRow | None) -> Fraction | None:
        """Return the frame rate that the user last gave for an image sequence, if any.

        It applies until another is given, even if the frames change.
        """
        if source.media_source.kind is not MediaSourceKind.FRAMES:
            return None
        with self.catalog.hold_lock():
            rows = [row] if row else self._find_rows_at_path(source)
        return next((Settings.from_pairs(stored_row.settings).frame_rate for stored_row in rows), None)

    def relink_description(self, row: CatalogRow, uri: str) -> None:
        """Set the `MediaUri` of `row`'s file to `uri`. Call it while holding the store's lock."""
        old_xml = read_xml_bytes(row.path)
        with _translate_write_errors():
            if writer.patch_media_uri(self.catalog, row, old_xml, uri):
                return
        description = parse_for_update(old_xml, row)
        document = prepare_document(stored_xml.replace_media_uri(description, uri))
        self.replace_document(row, old_xml, document, keep_backup=not is_mp7gen_tool(description.tool))

    def _detach_descriptions(self, source: SourceFile, rows: list[CatalogRow]) -> str | None:
        """Set the `MediaUri` of `rows` to a SHA-256 URN, because their path now holds another video.

        They are relinked when their video is ingested again. Return a message for the user, or None if `rows` is empty.
        """
        for row in rows:
            self.relink_description(row, f"urn:sha256:{row.media.sha256}")
        detached_paths = ", ".join(format_path(row.path) for row in rows)
        return (
            f"{format_path(source.path)}: another video was here before; its description stays as {detached_paths}"
            if detached_paths
            else None
        )

    def detach_other_videos(self, source: SourceFile, sha256: str) -> str | None:
        """Detach the descriptions at the path of `source` whose hash is not `sha256`. Return a message, or None."""
        with self.catalog.hold_lock():
            return self._detach_descriptions(
                source, [row for row in self._find_rows_at_path(source) if row.media.sha256 != sha256]
            )

    def check_corrupt_size(self, source: SourceFile) -> Outcome | None:
        """Return the outcome of `source`, whose SHA-256 is not stored, if its size shows that it is corrupt."""
        for row in [] if self._accept_changes else self._find_rows_at_path(source):
            if corrupt_copies.has_corrupt_size(row.media, source.size_bytes):
                return _build_corrupt_outcome(source, row, corrupt_copies.SAME_SIZE_CAUSE)
        return None

    def check_undecodable_video(self, source: SourceFile, sha256: str | None, error: Mp7genError) -> Outcome | None:
        """Return the outcome of `source`, which raised `error`, if it replaces a described or withdrawn file.

        `sha256` is None if no stored video has the size of `source`.
        """
        with self.catalog.hold_lock():
            if not (rows := self._find_rows_at_path(source)):
                return self.withdrawal_filter.check_undecodable_video(source)
        if any(row.media.sha256 == sha256 for row in rows):
            return None
        cause = corrupt_copies.format_unreadable_cause(rows[0].media, source.size_bytes)
        decoder_message = str(error).removeprefix(f"{format_path(source.media_source)}: ")
        return _build_corrupt_outcome(source, rows[0], f"{cause} ({decoder_message})", can_accept=False)

    def add_video(
        self, source: SourceFile, document: PreparedDocument, previous_row: CatalogRow | None = None
    ) -> Outcome:
        """Store the new description of a video.

        If a description at the same path is of the same footage, replace it and keep its manual edits. Otherwise write
        a new file. Nothing is written for a corrupt copy of the described file, or for a withdrawn video.
        """
        outcome = Outcome(
            source.path, Action.DESCRIBED, lost=document.lost, problems=document.problems, span=document.span
        )
        # Hashing a large file takes minutes, so fill the checksum cache before the store is locked.
        new_row = deserialize_row(0, self.store, "new.xml", document.record.summary_json)
        self._pending_restrictions.compute_checksums(new_row)
        with self.catalog.hold_lock():
            rows_at_path = (
                [previous_row] if previous_row and previous_row.path.exists() else self._find_rows_at_path(source)
            )
            if not rows_at_path and (withdrawn := self.withdrawal_filter.check_described_video(source, document)):
                return withdrawn
            rows_at_path.sort(key=lambda row: row.media.sha256 != document.record.media.sha256)
            for row in rows_at_path:
                old_xml = read_xml_bytes(row.path)
                old_description = stored_xml.parse_description(old_xml, row.path)
                new_description = replace(stored_xml.parse_description(document.xml, source.path), originals=())
                has_hash_changed = old_description.media.sha256 != new_description.media.sha256
                corruption_cause = corrupt_copies.find_corruption(old_description, new_description)
                if corruption_cause and not self._accept_changes:
                    corrupt_outcome = _build_corrupt_outcome(source, row, corruption_cause)
                    return replace(corrupt_outcome, lost=document.lost, span=document.span)
                if has_hash_changed and not corruption_cause and not is_same_footage(old_description, new_description):
                    continue
                uri = old_description.media.uri
                if has_hash_changed or not uri:
                    uri = self.build_source_uri(source, row.name)
                merged_description = merge_manual_edits(
                    old_description,
                    new_description,
                    force=self.force,
                    description_path=self.store.resolve() / "new.xml",
                )
                merged_document = prepare_document(stored_xml.replace_media_uri(merged_description, uri))
                backup_path = self.replace_document(row, old_xml, merged_document, keep_backup=True)
                message = self.format_replacement_message(source, backup_path, old_description, merged_description)
                return replace(outcome, description=row.path, message=message)
            detach_message = self._detach_descriptions(source, rows_at_path)
            return replace(outcome, description=self.write_new_document(source, document), message=detach_message)

    def format_replacement_message(
        self,
        source: SourceFile,
        backup_path: Path | None,
        merged_from: Description | None = None,
        merged: Description | None = None,
    ) -> str | None:
        """Return the message for a replaced description, or None.

        `merged_from` is the old one, if it was merged, and `merged` is the result.
        """
        warnings = []
        if merged_from and has_shots_of_unknown_origin(merged_from):
            warnings.append(format_structure_warning(replaced=self.force))
        if merged_from and merged and (orphaned_edits_warning := format_orphaned_edits_warning(merged_from, merged)):
            warnings.append(orphaned_edits_warning)
        if backup_path:
            warnings.append(f"its earlier description is kept as {format_path(backup_path)}")
        return f"{format_path(source.path)}: {'; '.join(warnings)}" if warnings else None

    def apply_sheet_row(self, row: CatalogRow, sheet_row: SheetRow) -> tuple[bool, list[str]]:
        """Merge `sheet_row` into `row`'s description. Return whether that changed it, and why any part was skipped."""
        record = sheet_row.record
        problems: list[str] = []
        metadata, settings = sheet_metadata.merge_sheet_row(row.metadata, row.settings, sheet_row)
        has_new_metadata = (metadata, settings) != (row.metadata, row.settings)
        if not (has_new_metadata or (record and record.parts)):
            return False, []
        with self.catalog.hold_lock():
            old_xml = read_xml_bytes(row.path)
            description = old_description = parse_for_update(old_xml, row)
            if record and record.parts:
                description, problems = merge_timed_parts(description, record.parts, record.files[0].start_timecode)
            if description is old_description and not has_new_metadata:
                return False, problems
            document, is_foreign = _merge_sheet_row_into_document(description, old_xml, sheet_row)
            self.replace_document(row, old_xml, document, keep_backup=is_foreign)
        return True, problems


def _build_corrupt_outcome(source: SourceFile, row: CatalogRow, cause: str, *, can_accept: bool = True) -> Outcome:
    message = (
        f"{format_path(source.path)}: corrupt: {cause}; {format_path(row.path)} keeps the original checksum; "
        f"restore the file from a backup{', or pass --accept-changes to describe it as it is' if can_accept else ''}"
    )
    return Outcome(source.path, Action.CORRUPT, row.path, message)


def _merge_sheet_row_into_document(
    description: Description, xml: bytes, sheet_row: SheetRow
) -> tuple[PreparedDocument, bool]:
    """Return `description` with `sheet_row` merged, and whether its `xml` was another tool's unchanged file."""
    if is_foreign := not is_mp7gen_tool(description.tool) and IMPORTS_SETTING not in dict(description.settings):
        description = record_import_digest(description, store_paths.compute_digest(xml).hex())
    merged_metadata, settings = sheet_metadata.merge_sheet_row(description.metadata, description.settings, sheet_row)
    document = prepare_document(replace(description, metadata=merged_metadata, settings=settings))
    return document, is_foreign


def parse_for_update(xml: bytes, row: CatalogRow) -> Description:
    """Parse `xml`, the content of `row`'s file, and normalise its structure so that it can be written again."""
    return normalize_structure(stored_xml.parse_description(xml, row.path))
