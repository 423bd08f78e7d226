"""Apply the versions of an OAI-PMH record to a store: import it, withdraw it if it is deleted, and restore it."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.description_import import DescriptionImporter, PartContext
from mp7gen.ingestion.ingest_jobs import PreparedDocument
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.part_names import is_harvested_name
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.mpeg7.read.document_splitter import DocumentPart
from mp7gen.store.harvest_state import HarvestState, read_harvest_state, write_harvest_state
from mp7gen.store.withdrawals import create_withdrawal


class HarvestImporter:
    """Import OAI-PMH records in any order of their datestamps, writing through `updater`."""

    def __init__(self, updater: StoreUpdater) -> None:
        self._updater, self._catalog, self._store = updater, updater.catalog, updater.store
        self._importer = DescriptionImporter(updater)
        self._restored_paths: set[Path | None] = set()

    def import_record(
        self, source: SourceFile, part: DocumentPart, document: PreparedDocument, context: PartContext
    ) -> Outcome:
        """Import one video of a record, unless a later version of the record has been ingested."""
        with self._catalog.hold_lock():
            state = read_harvest_state(self._store, part.identity.oai_identifier)
            if state.is_deleted and part.datestamp <= state.datestamp:
                return Outcome(source.path, Action.SKIPPED, message="skipped: the repository has since deleted it")
            if part.datestamp and part.datestamp < state.datestamp and (names := self._list_stored_names(state)):
                return Outcome(source.path, Action.UNCHANGED, self._store / names[0])
            self._restore_descriptions(state)
            imports = state.import_by_video_label
            outcome, import_record = self._importer.add_description(
                source, document, imports.get(part.identity.video_label), context
            )
            if outcome.description and import_record:
                imports = imports | {part.identity.video_label: import_record}
            if (new_state := HarvestState(state.identifier, part.datestamp, False, imports)) != state:
                write_harvest_state(self._store, new_state)
        return replace(outcome, action=Action.IMPORTED) if outcome.description in self._restored_paths else outcome

    def delete_record(self, source: SourceFile, part: DocumentPart) -> Outcome:
        """Withdraw the descriptions that were created from the deleted record `part`."""
        outcome = Outcome(source.path, Action.SKIPPED, message=f"skipped: {part.skip_cause}")
        with self._catalog.hold_lock():
            state = read_harvest_state(self._store, part.identity.oai_identifier)
            if part.datestamp and part.datestamp < state.datestamp:
                return replace(outcome, message=f"{outcome.message}, and has since published it again")
            # A repeated deletion must not revert `remove --undo`.
            names = [] if state.is_deleted else self._list_stored_names(state)
            # A record may have been merged into the description of a video that the archive holds itself.
            rows = [row for name in filter(is_harvested_name, names) for row in self._catalog.get_rows_by_name(name)]
            # Without a checksum or a URI, a withdrawal does not block the same video under a new OAI identifier.
            withdrawals = [create_withdrawal(self._store, row.name, row.metadata.identifier) for row in rows]
            state.withdrawal_record_names += (withdrawal.record_name for withdrawal in withdrawals)
            state.datestamp = part.datestamp or state.datestamp
            if withdrawals:  # If the run is interrupted, the next one repeats the deletion.
                write_harvest_state(self._store, state)
            for withdrawal in withdrawals:
                withdrawal.write_record()
                withdrawal.move_description()
            write_harvest_state(self._store, replace(state, is_deleted=True))
        messages, store = [str(part.skip_cause)], shlex.quote(format_path(self._store))
        for name in names:
            command = f"mp7gen remove {shlex.quote(format_path(name))} --store {store}"
            messages.append(
                f"its description is withdrawn, and `{command} --undo` restores it"
                if is_harvested_name(name)
                else f"its video also has another source, and `{command}` withdraws it"
            )
        action = Action.WITHDRAWN if withdrawals else Action.SKIPPED
        return Outcome(source.path, action, message="; ".join(messages)) if names else outcome

    def _list_stored_names(self, state: HarvestState) -> list[str]:
        names = dict.fromkeys(record.stored_name for record in state.import_by_video_label.values())
        return [name for name in names if os.path.lexists(self._store / name)]

    def _restore_descriptions(self, state: HarvestState) -> None:
        """Undo the withdrawals that the deletion of the record caused."""
        if not state.withdrawal_record_names:
            return
        index = self._updater.withdrawal_filter.load_index()
        withdrawals = [item for item in index.withdrawals if item.record_name in state.withdrawal_record_names]
        for withdrawal in withdrawals:
            withdrawal.restore_description()
            self._restored_paths.add(self._store / withdrawal.name)
        self._catalog.refresh_tables()
