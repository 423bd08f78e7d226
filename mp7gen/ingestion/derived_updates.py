"""Bring the derived parts of stored descriptions up to date. Only their XML is read, so a video may be offline."""

from dataclasses import replace
from pathlib import Path

from mp7gen.editing.merge.derived_parts import update_derived_parts
from mp7gen.editing.merge.manual_edits import IMPORTS_SETTING
from mp7gen.editing.restructuring import normalize_structure
from mp7gen.errors import DescriptionError, ModelError
from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME
from mp7gen.ingestion.ingest_jobs import prepare_document, record_import_digest
from mp7gen.ingestion.ingest_progress import IngestProgress
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.model.chapters import CHAPTERS_VERSION_SETTING
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.recognition.subjects.subject_settings import find_embedding_track, find_subject_track, uses_custom_thesaurus
from mp7gen.recognition.subjects.thesaurus import Thesaurus, load_general_thesaurus
from mp7gen.store import store_paths, stored_xml
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.json_cache import read_cache_file, write_cache_file
from mp7gen.store.subject_state import has_outdated_subjects, load_store_thesaurus

_TITLE_CACHE_NAME, _TITLE_CACHE_VERSION = "titled-descriptions", "1"
_SKIPPED_ACTIONS = Action.FAILED, Action.CORRUPT, Action.WITHDRAWN
_ANALYSED_ACTIONS = Action.DESCRIBED, Action.UPDATED


def _may_predate_titles(row: CatalogRow) -> bool:
    """Return whether `row` has text for titles, and has not been ingested with its video since titles were added."""
    return CHAPTERS_VERSION_SETTING not in row.settings and any(
        track.settings and TRACK_KIND_SPECS[track.kind].search_filter for track in row.tracks
    )


class DerivedPartsUpdater:
    """Updates the descriptions of one run of `ingest`. `thesaurus` is its argument, or None."""

    def __init__(self, updater: StoreUpdater, thesaurus: Thesaurus | None) -> None:
        self._updater, self._catalog = updater, updater.catalog
        self._untitled_paths: set[Path] = set()  # of the stored descriptions that are queued for their titles
        self._titled_signature_by_name: dict[str, str] = {}  # The stat signatures of those that need no new titles.
        self._thesaurus = thesaurus or load_store_thesaurus(updater.store)

    def _choose_thesaurus(self, row: CatalogRow) -> Thesaurus | None:
        """Return the thesaurus for `row`, or None if it was imported with subjects from one that the store lacks."""
        if self._thesaurus:
            return self._thesaurus
        subject_track = find_subject_track(row.tracks)
        return None if subject_track and uses_custom_thesaurus(subject_track) else load_general_thesaurus()

    def is_outdated(self, row: CatalogRow) -> bool:
        return has_outdated_subjects(self._catalog, row, self._thesaurus)

    def update_description(self, outcome: Outcome) -> Outcome:
        """Update the description of `outcome` if it is outdated, and return the outcome that results."""
        if outcome.description is None or outcome.action in _SKIPPED_ACTIONS:
            return outcome
        for row in self._catalog.get_rows_by_name(outcome.description.relative_to(self._catalog.store).as_posix()):
            # A row does not show that the `pictures` pass has just run again.
            may_have_new_embeddings = outcome.action in _ANALYSED_ACTIONS and find_embedding_track(row.tracks)
            if not (may_have_new_embeddings or row.path in self._untitled_paths or self.is_outdated(row)):
                continue
            try:
                is_changed = self._update_file(row, is_import=outcome.action is Action.IMPORTED)
            except (ModelError, DescriptionError) as error:
                return replace(outcome, problems=(*outcome.problems, f"its subjects were not updated: {error}"))
            if is_changed and outcome.action is Action.UNCHANGED:
                return replace(outcome, action=Action.UPDATED)
        return outcome

    def update_stored_descriptions(self, tracker: IngestProgress) -> None:
        """Update each outdated description that has no outcome in `tracker` yet."""
        reported_paths = {outcome.description for outcome in tracker.list_outcomes()}
        # An offline video stays `_may_predate_titles`, so the cache has the revisions whose titles are up to date.
        cache_path = self._catalog.store / CACHE_DIRECTORY_NAME / _TITLE_CACHE_NAME
        cached_signatures = read_cache_file(cache_path, _TITLE_CACHE_VERSION) or {}
        for row in self._catalog.get_rows():
            if _may_predate_titles(row):
                signature = store_paths.read_stat_signature(row.path)
                if signature and signature == cached_signatures.get(row.name):
                    self._titled_signature_by_name[row.name] = signature
                else:
                    self._untitled_paths.add(row.path)
            if row.path not in reported_paths and (row.path in self._untitled_paths or self.is_outdated(row)):
                path = Path(row.video_display_name) if row.video_path else row.path
                # The tracker calls `update_description`. The video's path is taken if one of its passes has failed.
                source_path = row.path if path in tracker.outcomes else path
                tracker.record_outcome(Outcome(source_path, Action.UNCHANGED, row.path))
        if self._titled_signature_by_name != cached_signatures:
            write_cache_file(cache_path, _TITLE_CACHE_VERSION, self._titled_signature_by_name)

    def list_warnings(self) -> list[str]:
        """Return what keeps the thesaurus from being used in full."""
        warnings = list(self._thesaurus.warnings if self._thesaurus else ())
        rows = self._catalog.get_rows()
        if count := sum(not (row.media.is_audio_only or find_embedding_track(row.tracks)) for row in rows):
            warnings.append(f"videos that lack the pictures pass have no subjects: {count}; add --recognise pictures")
        return warnings

    def _update_file(self, row: CatalogRow, *, is_import: bool) -> bool:
        """Update the file of `row`, and return whether it changed."""
        thesaurus, embedding_track = self._choose_thesaurus(row), find_embedding_track(row.tracks)
        if thesaurus and embedding_track:
            from mp7gen.recognition.subjects.subject_selection import load_selector

            # Embedding new terms may take minutes, so it is done before the store is locked.
            load_selector(thesaurus, embedding_track.model or "", embedding_track.weights or "")
        with self._catalog.hold_lock():
            signature, old_xml = store_paths.read_stat_signature(row.path), read_xml_bytes(row.path)
            old_description = normalize_structure(stored_xml.parse_description(old_xml, row.path))
            description = update_derived_parts(old_description, thesaurus)
            if description == old_description:
                if row.path in self._untitled_paths:
                    self._titled_signature_by_name[row.name] = signature
                return False
            if is_import and IMPORTS_SETTING not in dict(description.settings):
                description = record_import_digest(description, store_paths.compute_digest(old_xml).hex())
            self._updater.replace_document(row, old_xml, prepare_document(description), keep_backup=False)
        return True
