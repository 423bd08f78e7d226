"""Import the description files among ingest's sources, and record the outcome of each video in them."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from mp7gen.errors import Mp7genError, StoreError
from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.description_import import DescriptionImporter, PartContext
from mp7gen.ingestion.harvested_records import HarvestImporter
from mp7gen.ingestion.ingest_jobs import PreparedDocument, PreparedPart, import_description
from mp7gen.ingestion.ingest_planner import IngestPlanner
from mp7gen.ingestion.ingest_progress import IngestProgress
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.part_names import list_part_names
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.mpeg7.read.content_elements import NotMpeg7Error
from mp7gen.mpeg7.read.document_splitter import DocumentPart
from mp7gen.parallel.worker_pool import run_file_jobs
from mp7gen.parallel.worker_process import Job
from mp7gen.store.source_records import ImportRecord, SourceRecord
from mp7gen.store.store_paths import build_default_name

# A file with several videos has one `ImportRecord` that lists their names, and one more for each video.
_NAME_SEPARATOR = "\0"


class DescriptionSources:
    """Read description files in worker processes, and store their videos through `updater`."""

    def __init__(self, tracker: IngestProgress, planner: IngestPlanner, updater: StoreUpdater) -> None:
        self._tracker, self._planner, self._catalog = tracker, planner, updater.catalog
        self._importer, self._harvest_importer = DescriptionImporter(updater), HarvestImporter(updater)

    def import_sources(self, sources: Iterable[SourceFile]) -> None:
        source_by_job = {}
        for source in sources:
            if outcomes := self._list_unchanged_outcomes(source):
                self._tracker.record_outcomes(outcomes)
            else:
                source_by_job[Job(import_description, str(source.path), (str(self._catalog.store.resolve()),))] = source
        with closing(run_file_jobs(list(source_by_job), in_order=True)) as results:
            for job, result in results:
                source = source_by_job[job]
                if isinstance(result, NotMpeg7Error) and not source.is_explicit:
                    self._tracker.skip_source(source)
                    continue
                with self._tracker.record_failure(source):
                    if isinstance(result, Mp7genError):
                        raise result
                    if isinstance(result, PreparedDocument):
                        self._import_document(source, result)
                    else:
                        self._import_parts(source, result)

    def _list_unchanged_outcomes(self, source: SourceFile) -> list[Outcome]:
        """Return the outcomes of `source` if it is unchanged and all its videos are stored, or else an empty list."""
        last_import = self._planner.get_current_record(source).last_import
        names = last_import.stored_name.split(_NAME_SEPARATOR) if last_import else []
        rows = [row for name in names for row in self._catalog.get_rows_by_name(name)]
        if len(rows) < len(names) or any(row.other_video_count for row in rows):
            return []
        return [Outcome(source.path, Action.UNCHANGED, row.path) for row in rows]

    def _get_last_import(self, key: str) -> ImportRecord | None:
        record = self._catalog.get_source_record(key)
        return record.last_import if record else None

    def _import_document(self, source: SourceFile, document: PreparedDocument) -> None:
        outcome, import_record = self._importer.add_description(
            source, document, self._get_last_import(source.real_path)
        )
        self._catalog.put_source_record(
            source.real_path, SourceRecord(source.stat_signature, last_import=import_record)
        )
        self._tracker.record_outcome(outcome)

    def _import_parts(self, source: SourceFile, parts: list[PreparedPart]) -> None:
        outcomes: list[Outcome] = []
        sibling_names: set[str] = set()
        last_import = self._get_last_import(source.real_path)
        # The file may have had one video, or have been stored whole by an earlier release.
        unsplit_names = [last_import.stored_name] if last_import and last_import.source_digest else []
        unsplit_names.append(build_default_name(source.path))
        prefix = f"{format_path(source.path)}: "
        for part, result in parts:
            try:
                if isinstance(result, Mp7genError):
                    raise result
                outcome = self._import_part(source, part, result, unsplit_names, sibling_names)
            except StoreError:
                raise
            except Mp7genError as error:
                outcome = Outcome(source.path, Action.FAILED, message=str(error))
            label = format_path(str(part.identity))
            message = outcome.message and f"{prefix}{label and f'{label}: '}{outcome.message.removeprefix(prefix)}"
            outcomes.append(replace(outcome, message=message))
        if all(outcome.action in (Action.IMPORTED, Action.UNCHANGED) for outcome in outcomes):
            names = (
                outcome.description.relative_to(self._catalog.store) for outcome in outcomes if outcome.description
            )
            last_import = ImportRecord(_NAME_SEPARATOR.join(name.as_posix() for name in names), "", None)
            self._catalog.put_source_record(
                source.real_path, SourceRecord(source.stat_signature, last_import=last_import)
            )
        self._tracker.record_outcomes(outcomes)

    def _import_part(
        self,
        source: SourceFile,
        part: DocumentPart,
        document: PreparedDocument | None,
        unsplit_names: list[str],
        sibling_names: set[str],
    ) -> Outcome:
        """Import one video of a file that has several, or one OAI-PMH record."""
        identity = part.identity
        if part.is_deleted and identity.oai_identifier:
            return self._harvest_importer.delete_record(source, part)
        if document is None:
            return Outcome(source.path, Action.SKIPPED, message=f"skipped: {part.skip_cause}")
        context = PartContext(list_part_names(identity), bool(identity.oai_identifier), unsplit_names, sibling_names)
        if identity.oai_identifier:
            outcome = self._harvest_importer.import_record(source, part, document, context)
        else:
            key = f"{source.real_path}\0{identity.video_label}"
            outcome, import_record = self._importer.add_description(
                source, document, self._get_last_import(key), context
            )
            if outcome.description and import_record:
                self._catalog.put_source_record(key, SourceRecord("", last_import=import_record))
        if outcome.description:
            sibling_names.add(outcome.description.relative_to(self._catalog.store).as_posix())
        return outcome
