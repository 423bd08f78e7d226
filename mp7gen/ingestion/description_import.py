"""Import a description file into a store, merging it with the stored description of the same video, if any."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from mp7gen.editing.merge import deliveries
from mp7gen.editing.merge.manual_edits import (
    IMPORTS_SETTING,
    get_analysis_settings,
    get_provenance_settings,
    merge_manual_edits,
    strip_annotations,
)
from mp7gen.editing.restructuring import normalize_structure
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.ingest_jobs import PreparedDocument, prepare_document, record_import_digest
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.part_names import is_harvested_name
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.model import Description
from mp7gen.model.baseline import has_shots_of_unknown_origin
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.read.document_splitter import split_document
from mp7gen.mpeg7.write.description_writer import to_xml
from mp7gen.publication import get_base_name
from mp7gen.store import store_paths, stored_xml
from mp7gen.store.catalog_row import CatalogRow, encode_media_path
from mp7gen.store.source_records import ImportRecord
from mp7gen.video.sources.source_resolution import strip_title_number


@dataclass(frozen=True, slots=True)
class PartContext:
    """How to import one video of a file that has several, or one OAI-PMH record."""

    names: list[str]  # From `list_part_names`.
    is_harvested: bool
    unsplit_names: list[str]  # The names that the whole file may have been stored under.
    sibling_names: set[str]  # The descriptions of the file's earlier videos, which are not of this one.


def _is_video_present(video_path: Path | None) -> bool:
    # Unlike `Path.exists`, this cannot raise `PermissionError`.
    return video_path is not None and os.path.exists(strip_title_number(video_path))  # noqa: PTH110


def _is_already_imported(settings: tuple[tuple[str, str], ...], document: PreparedDocument) -> bool:
    return document.source_digest in dict(settings).get(IMPORTS_SETTING, "").split()


class DescriptionImporter:
    """Import descriptions, writing them through `updater`."""

    def __init__(self, updater: StoreUpdater) -> None:
        self._updater, self._catalog = updater, updater.catalog

    def add_description(
        self,
        source: SourceFile,
        document: PreparedDocument,
        previous_import: ImportRecord | None,
        part: PartContext | None = None,
    ) -> tuple[Outcome, ImportRecord | None]:
        """Import `document`, which was read from `source`. `previous_import` is the last import of the same video."""
        previous_name, withdrawal_filter = (
            previous_import.stored_name if previous_import else "",
            self._updater.withdrawal_filter,
        )
        is_harvested = part is not None and part.is_harvested
        with self._catalog.hold_lock():
            if part:
                row = self._find_part_row(source, document, previous_name, part)
            elif sha256 := document.record.media.sha256:
                row = self._find_row_by_hash(source, document, sha256)
            else:
                row = self._find_unhashed_row(source, document, previous_name)
            if row is None:
                withdrawn = withdrawal_filter.check_name(source, part.names[0]) if part and is_harvested else None
                if withdrawn := withdrawn or withdrawal_filter.check_description(source, document):
                    return withdrawn, previous_import
                if part:
                    self._updater.reserve_name(source, part.names)
                path = self._updater.write_new_document(source, document)
                import_record = ImportRecord(path.name, document.source_digest, document.record.digest.hex())
                return Outcome(source.path, Action.IMPORTED, path), import_record
            if part and row.other_video_count:
                self._remove_other_videos(row)
            if previous_import and previous_import.stored_name != row.name:
                previous_import = None
            return self._update_stored_description(row, source, document, previous_import, is_harvested=is_harvested)

    def _remove_other_videos(self, row: CatalogRow) -> None:
        """Reduce the file of `row`, which was stored whole, to the video that is indexed. Keep a backup."""
        old_xml = read_xml_bytes(row.path)
        for part in split_document(old_xml, format_path(row.path)) or ():
            with suppress(DescriptionError):
                description = stored_xml.parse_description(part.xml, row.path)
                if (description.media, description.span) == (row.media, row.span):
                    self._updater.replace_document(
                        row, old_xml, prepare_document(description, part.xml), keep_backup=True
                    )
                    return

    def _find_part_row(
        self, source: SourceFile, document: PreparedDocument, previous_name: str, part: PartContext
    ) -> CatalogRow | None:
        """Return the stored description of the video of `part`, or None."""
        media = document.record.media
        named_rows = self._updater.find_current_rows(
            source,
            lambda: (
                self._catalog.get_rows_by_name(previous_name, *part.names, *part.unsplit_names)
                + self._catalog.get_rows_by_file_digest(document.record.digest)
            ),
        )
        for row in named_rows:
            is_same_content = self._catalog.get_file_digest(row.name) == document.record.digest
            # A relative URI alone is ambiguous: every Opencast package has a `tracks/presentation.mp4`.
            is_same_video = (
                media.uri is not None
                and row.media.uri == media.uri
                and (row.span == document.span or "://" in media.uri or _is_video_present(row.video_path))
            )
            is_same_video |= is_same_content or _is_already_imported(row.settings, document)
            is_same_video |= row.name == previous_name or (part.is_harvested and row.name == part.names[0])
            if is_same_video and row.name not in part.sibling_names:
                return row
        if not media.sha256:
            return None
        # Two records of a repository stay two descriptions, even if their files are identical.
        return self._find_row_by_hash(
            source,
            document,
            media.sha256,
            lambda name: name in part.sibling_names or (part.is_harvested and is_harvested_name(name)),
        )

    def _find_row_by_hash(
        self,
        source: SourceFile,
        document: PreparedDocument,
        sha256: str,
        is_excluded: Callable[[str], bool] = lambda _: False,
    ) -> CatalogRow | None:
        """Return the stored description of `document`'s video, whose hash is `sha256`, or None."""
        rows = self._updater.find_current_rows(source, lambda: self._catalog.get_rows_by_video_hash(sha256))
        file_name = get_base_name(document.record.media.uri or "")
        rows = [row for row in rows if not is_excluded(row.name)]
        rows.sort(key=lambda row: get_base_name(row.media.uri or "") != file_name)
        media_path = encode_media_path("", document.record.media.uri)
        for row in rows:
            if encode_media_path(row.name, row.media.uri) == media_path:
                return row
        # Identical files at two paths that both exist count as two videos.
        video_path = None if media_path is None else self._catalog.store.resolve() / os.fsdecode(media_path)
        is_video_present = _is_video_present(video_path)
        return next((row for row in rows if not (is_video_present and _is_video_present(row.video_path))), None)

    def _find_unhashed_row(
        self, source: SourceFile, document: PreparedDocument, previous_name: str
    ) -> CatalogRow | None:
        """Return the stored copy of another tool's description, which has no SHA-256, or None.

        Match it by its file digest, or else by its URI and either its span or `previous_name`.
        """
        digest, uri = document.record.digest, document.record.media.uri
        names = previous_name, store_paths.build_default_name(source.path)
        candidate_rows = self._updater.find_current_rows(
            source, lambda: self._catalog.get_rows_by_file_digest(digest) + self._catalog.get_rows_by_name(*names)
        )
        unhashed_rows = [row for row in candidate_rows if not row.media.sha256]
        for row in unhashed_rows:
            if self._catalog.get_file_digest(row.name) == digest or _is_already_imported(row.settings, document):
                return row
        same_uri_rows = (row for row in unhashed_rows if uri and row.media.uri == uri)
        return next((row for row in same_uri_rows if row.name == previous_name or row.span == document.span), None)

    def _update_stored_description(
        self,
        row: CatalogRow,
        source: SourceFile,
        document: PreparedDocument,
        previous_import: ImportRecord | None,
        *,
        is_harvested: bool,
    ) -> tuple[Outcome, ImportRecord]:
        """Replace `row`'s file with `document` if that discards no work, and otherwise merge the two.

        A harvested record is the repository's current version, so whatever it lacks was deleted on purpose.
        """
        old_xml = read_xml_bytes(row.path)
        unchanged_outcome = Outcome(source.path, Action.UNCHANGED, row.path)
        verbatim_import = ImportRecord(row.name, document.source_digest, document.record.digest.hex())
        merged_import = ImportRecord(row.name, document.source_digest, stored_digest=None)
        if old_xml == document.xml:
            return unchanged_outcome, verbatim_import
        old_description = stored_xml.parse_description(old_xml, row.path)
        is_source_unchanged = previous_import is not None and previous_import.source_digest == document.source_digest
        if is_source_unchanged or _is_already_imported(old_description.settings, document):
            return unchanged_outcome, previous_import or merged_import

        incoming = stored_xml.parse_description(document.xml, source.path)
        old_digest = store_paths.compute_digest(old_xml).hex()
        has_only_imported_edits = previous_import is not None and previous_import.stored_digest == old_digest
        if has_only_imported_edits and (is_harvested or deliveries.can_replace_delivery(old_description, incoming)):
            backup_path = self._updater.replace_document(row, old_xml, document, keep_backup=True)
            message = self._updater.format_replacement_message(source, backup_path)
            return Outcome(source.path, Action.IMPORTED, row.path, message), verbatim_import

        merged_description = self._merge_descriptions(
            row, old_description, source, incoming, prefer_incoming=has_only_imported_edits
        )
        dropped_boundaries = deliveries.find_dropped_boundaries(merged_description or old_description, incoming)
        warning = deliveries.format_dropped_boundaries_warning(dropped_boundaries)
        if merged_description is None:
            return replace(unchanged_outcome, message=warning and f"{format_path(source.path)}: {warning}"), replace(
                merged_import, stored_digest=old_digest if has_only_imported_edits else None
            )
        merged_document = prepare_document(record_import_digest(merged_description, document.source_digest))
        backup_path = self._updater.replace_document(row, old_xml, merged_document, keep_backup=True)
        message = self._updater.format_replacement_message(source, backup_path, old_description)
        if warning:
            message = f"{message or format_path(source.path)}; {warning}"
        if has_only_imported_edits:
            merged_import = replace(merged_import, stored_digest=merged_document.record.digest.hex())
        return Outcome(source.path, Action.IMPORTED, row.path, message), merged_import

    def _merge_descriptions(
        self, row: CatalogRow, stored: Description, source: SourceFile, incoming: Description, *, prefer_incoming: bool
    ) -> Description | None:
        """Merge the manual edits of `stored` and `incoming`, or return None if that would not change `stored`.

        The stored edit wins a conflict, unless `prefer_incoming` is set. The incoming analysis is used if it is newer
        and as thorough, if `force` is set, or if `stored` has no shots.
        """
        is_as_thorough = _rank_thoroughness(incoming) >= _rank_thoroughness(stored)
        is_file_newer = source.path.stat().st_mtime_ns > row.path.stat().st_mtime_ns
        is_newer = is_file_newer and not has_shots_of_unknown_origin(incoming)
        is_incoming_preferred = prefer_incoming and (stored.baseline == incoming.baseline or not stored.baseline)

        def merge_edits(stored: Description, incoming: Description) -> Description:
            if is_incoming_preferred:
                return merge_manual_edits(incoming, stored)
            if not ((is_newer and is_as_thorough) or self._updater.force or not stored.shots):
                incoming = merge_manual_edits(incoming, strip_annotations(stored), force=True)
            return merge_manual_edits(stored, incoming, force=self._updater.force)

        merged = merge_edits(stored, incoming)
        boundaries = deliveries.find_dropped_boundaries(merged, incoming)
        if prefer_incoming:
            boundaries += deliveries.find_dropped_boundaries(merged, stored)
        else:  # A boundary that `stored` lacks may have been deleted in the store.
            boundaries = deliveries.select_annotated_boundaries(boundaries, incoming, stored)
        if boundaries:  # Split both before merging, so that each title goes to its own part of a shot.
            merged = merge_edits(*(deliveries.insert_boundaries(item, boundaries) for item in (stored, incoming)))
        if stored.media.uri and (row.video_path is None or _is_video_present(row.video_path) or "/" in row.name):
            merged = stored_xml.replace_media_uri(merged, stored.media.uri)
        elif incoming.media.uri:
            merged = stored_xml.replace_media_uri(merged, incoming.media.uri)
        settings = *get_analysis_settings(merged.settings), *get_provenance_settings(stored.settings)
        merged = replace(merged, settings=settings)
        return None if to_xml(merged) == to_xml(normalize_structure(stored)) else merged


def _rank_thoroughness(description: Description) -> tuple[bool, bool]:
    return description.fully_checked, bool(description.fingerprint)
