"""Ingest videos and descriptions into a store, processing only the files that are new or changed."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.log_support import log_duration
from mp7gen.editing.merge.manual_edits import format_structure_warning
from mp7gen.errors import LimitError, Mp7genError, NotAVideoError, OptionError, StoreError, VideoError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.ingestion.catalogue_application import apply_sheet
from mp7gen.ingestion.catalogue_rows import Sheet
from mp7gen.ingestion.derived_updates import DerivedPartsUpdater
from mp7gen.ingestion.description_sources import DescriptionSources
from mp7gen.ingestion.description_updates import (
    copy_description,
    update_chapters,
    update_scene_detail,
    update_sidecar_tracks,
)
from mp7gen.ingestion.ingest_jobs import describe_video, hash_video
from mp7gen.ingestion.ingest_planner import IngestOptions, IngestPlanner, VideoPlan, has_new_sidecars
from mp7gen.ingestion.ingest_progress import IngestProgress
from mp7gen.ingestion.missing_passes import MissingPassQueue
from mp7gen.ingestion.outcomes import Action, IngestReport, Outcome
from mp7gen.ingestion.source_discovery import SourceFile, find_sources, iter_rate_warnings
from mp7gen.ingestion.spreadsheet import read_sheet
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.model.chapters import CHAPTERS_VERSION_SETTING
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import DEFAULT_TIMEOUT_SECONDS, Job
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.speech.vocabulary_option import Vocabulary
from mp7gen.recognition.subjects.thesaurus import Thesaurus
from mp7gen.recognition.subjects.thesaurus_reader import load_thesaurus
from mp7gen.settings import Settings
from mp7gen.store import store_paths
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.source_records import SourceRecord
from mp7gen.store.subject_state import save_store_thesaurus

logger = logging.getLogger(__name__)


def ingest(
    sources: StrPath | Iterable[StrPath],
    store: StrPath,
    *,
    metadata: StrPath | None = None,
    settings: Settings | None = Settings(),  # noqa: B008 - frozen
    recognise: str | Iterable[str] | RecognitionOptions | None = None,
    language: str | None = None,
    vocabulary: Vocabulary | None = None,
    thesaurus: StrPath | Thesaurus | None = None,
    pictures_model: StrPath | None = None,
    speech_model: StrPath | None = None,
    writing_model: StrPath | None = None,
    force: bool = False,
    recheck: bool = False,
    accept_changes: bool = False,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    progress: ProgressCallback | None = None,
    notify: Callable[[Outcome], None] | None = None,
) -> IngestReport:
    """Describe the videos and import the descriptions in `sources`, which are files and directories.

    `store` is created if necessary. A file that fails is listed in the report, and does not stop the others. Only an
    unusable store or option raises.

    metadata: the archive's catalogue: a workbook or a CSV file with a column `file`, an XML file of
        PBCore, EBUCore or Dublin Core records, or a directory of such XML files.
    settings: the analysis settings. With None, an unchanged video keeps its own, and the others get the defaults.
    recognise: additional passes, as for `describe`, which also documents `language`, `vocabulary` and the models.
        A stored video gets only the passes that it lacks. If `sources` is empty, they are added to every stored video.
    thesaurus: the file of terms from which subjects are chosen, or "general". The store keeps it for later runs, and
        the subjects of every stored video are updated without decoding.
    force: describe unchanged videos again, and replace the shots of format 1 descriptions.
    recheck: check every frame for corruption in the videos that format 1 descriptions did not fully check. It
        requires `settings.every_frame`.
    accept_changes: describe a corrupt copy of a stored video as its new version, instead of reporting it.
    encoding: the encoding of a CSV file that is not UTF-8 or UTF-16.
    jobs: the number of videos to describe at once. The default is one per core, or 1 if `recognise` uses a GPU.
    scheduler: the address of a Dask scheduler, whose workers then describe the videos.
    timeout: the number of seconds without progress after which a file fails.
    progress: called with the number of source bytes processed, and their total.
    notify: called with each file's `Outcome` as soon as it is known.
    """
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs must be at least 1, got {jobs}")
    if not timeout > 0:
        raise OptionError(f"timeout must be greater than 0, got {timeout:g}")
    if recheck and not (settings and settings.every_frame):
        raise OptionError("recheck decodes all frames, so it cannot be combined with every_frame=False (--skip-frames)")
    store = Path(store)
    recognition = RecognitionOptions.from_arguments(
        recognise, language, vocabulary, pictures=pictures_model, speech=speech_model, writing=writing_model
    )
    new_thesaurus = None if thesaurus is None else load_thesaurus(thesaurus)
    if recognition.passes and scheduler is None:
        from mp7gen.recognition.recognition_passes import choose_default_job_count, download_models

        download_models(recognition)
        jobs = jobs or choose_default_job_count()
    sources = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    sheet = None if metadata is None else read_sheet(metadata, encoding)
    tracker = IngestProgress(progress, notify)
    runner = _IngestRunner(tracker, IngestOptions(settings, recognition, force, recheck), timeout, accept_changes)
    source_files = find_sources(sources, store, tracker.record_error, tracker.report.skipped_paths.append)
    if source_files or not tracker.outcomes:
        with _create_pool(scheduler, jobs) as pool:
            if not store.exists() and (
                source_files or (sheet is None and (sources or not (recognition.passes or thesaurus)))
            ):
                with translate_os_errors(store):
                    store.mkdir(parents=True, exist_ok=True)
            store_paths.require_store(store)
            if not store_paths.can_write_cache(store):
                raise StoreError(f"{format_path(store)}: the store is read-only")
            if new_thesaurus:
                save_store_thesaurus(store, new_thesaurus)
            run_with_catalog(
                store,
                lambda catalog: runner.ingest_sources(
                    catalog, pool, source_files, sheet, new_thesaurus, include_stored_videos=not sources
                ),
                for_writing=True,
            )
    tracker.report.warnings += iter_rate_warnings(source_files, settings.frame_rate if settings else None)
    if any(options.vocabulary for options in recognition.passes.values()) and not runner.has_queued_speech_pass:
        tracker.report.warnings.append(
            "vocabulary was not used, as nothing was transcribed; --force replaces stored transcripts"
        )
    tracker.report.outcomes = tracker.list_outcomes()
    catalogue_paths = [sheet.path, *(row.record.path for row in sheet.rows if row.record)] if sheet else []
    real_catalogue_paths = set(map(os.path.realpath, set(catalogue_paths)))
    tracker.report.skipped_paths = sorted(
        {
            path
            for path in tracker.report.skipped_paths
            if not sheet or os.path.realpath(path) not in real_catalogue_paths
        }
    )
    return tracker.report


def _create_pool(scheduler: str | None, job_count: int | None) -> WorkerPool:
    if scheduler is None:
        return WorkerPool(job_count)
    from mp7gen.parallel.dask_pool import DaskPool

    return DaskPool(scheduler, job_count)


class _IngestRunner:
    """The state of one call of `ingest`. If `ingest_sources` is interrupted, a second call resumes it."""

    catalog: Catalog
    planner: IngestPlanner
    updater: StoreUpdater
    pass_queue: MissingPassQueue

    def __init__(
        self, tracker: IngestProgress, options: IngestOptions, timeout_seconds: float, accept_changes: bool
    ) -> None:
        self._accept_changes = accept_changes
        self._tracker, self._options, self._timeout_seconds = tracker, options, timeout_seconds
        # Each video's SHA-256 by real path, or None if it is certainly not in the store.
        self._sha256_by_path: dict[str, str | None] = {}
        self.has_queued_speech_pass = False

    def ingest_sources(
        self,
        catalog: Catalog,
        pool: WorkerPool,
        sources: list[SourceFile],
        sheet: Sheet | None,
        new_thesaurus: Thesaurus | None,
        *,
        include_stored_videos: bool,
    ) -> None:
        """Ingest `sources`, apply `sheet`, and update the indexes.

        If `include_stored_videos` is set, add the requested passes to every video in the store.
        """
        self.catalog = catalog
        self.planner = IngestPlanner(catalog, self._options, self._sha256_by_path, sheet)
        self.updater = StoreUpdater(
            catalog, force=self._options.force, accept_changes=self._accept_changes, sheet=sheet
        )
        self.pass_queue = MissingPassQueue(self._tracker, self.planner, self.updater, self._select_job_passes)
        derived_updater = DerivedPartsUpdater(self.updater, new_thesaurus)
        self._tracker.finalize_outcome = derived_updater.update_description
        with catalog.hold_lock():
            store_paths.remove_temporary_files(catalog.store)
        sources = [source for source in sources if source.path not in self._tracker.outcomes]
        self._tracker.reset_pending_sources(sources)
        # Import descriptions first, so that a video that comes with its description need not be decoded.
        DescriptionSources(self._tracker, self.planner, self.updater).import_sources(
            source for source in sources if source.is_description
        )
        videos = self._hash_videos(pool, [source for source in sources if not source.is_description])
        self._describe_videos(pool, self._reuse_stored_descriptions(videos))
        if include_stored_videos and self._options.recognition.passes:
            self.pass_queue.queue_stored_videos()
        self.pass_queue.run_jobs(pool, self._timeout_seconds)
        if include_stored_videos or new_thesaurus:
            derived_updater.update_stored_descriptions(self._tracker)
        if sheet:
            apply_sheet(sheet, self.updater, self._tracker)
        if new_thesaurus:
            self._tracker.report.warnings += derived_updater.list_warnings()
        catalog.refresh_tables()
        self._tracker.report.error_messages += [problem.message for problem in catalog.problems]
        from mp7gen.store import embedding_index, fingerprint_index

        with log_duration(logger, "updating the indexes"):
            fingerprint_index.update_indexes(catalog)
            embedding_index.update_indexes(catalog)

    def _hash_videos(self, pool: WorkerPool, sources: list[SourceFile]) -> list[SourceFile]:
        """Hash the videos that may already be stored, and return the `sources` that are still pending.

        A video whose size is neither stored nor withdrawn must be new, so it is not read an extra time for its hash.
        """
        source_by_job, withdrawal_index = {}, self.updater.withdrawal_filter.load_index()
        for source in sources:
            record = self.planner.get_current_record(source)
            self._sha256_by_path[source.real_path] = record.video_sha256
            if record.is_not_video:
                if not source.is_video_expected:
                    self._tracker.skip_source(source)
            elif not record.video_sha256 and (
                self.catalog.has_video_of_size(source.size_bytes) or withdrawal_index.find_by_size(source.size_bytes)
            ):
                source_by_job[Job(hash_video, source.media_source, timeout_seconds=self._timeout_seconds)] = source
        for job, result in self._tracker.run_preliminary_jobs(pool, source_by_job):
            source = source_by_job[job]
            if isinstance(result, Mp7genError):
                self._tracker.record_error(source.path, result)
            else:
                self._sha256_by_path[source.real_path] = result
                self._record_video_hash(source, result)
        return [source for source in sources if source.path in self._tracker.pending_sizes]

    def _record_video_hash(self, source: SourceFile, sha256: str) -> None:
        self.catalog.put_source_record(source.real_path, SourceRecord(source.stat_signature, video_sha256=sha256))

    def _update_without_decoding(self, row: CatalogRow, source: SourceFile, action: Action) -> Outcome:
        """Read the unread chapters and the new or changed subtitle files of a stored video, and return its outcome."""
        warnings = [self.updater.detach_other_videos(source, row.media.sha256 or "")]
        if not self.planner.has_requested_settings(row):
            warnings.append(f"{format_path(source.path)}: {format_structure_warning(replaced=False)}")
        message = "; ".join(filter(None, warnings)) or None
        if CHAPTERS_VERSION_SETTING not in row.settings and not row.may_hide_corrections:
            update_chapters(self.updater, row, source)
            action = Action.UPDATED if action is Action.UNCHANGED else action
        if self.planner.has_other_scene_detail(row):
            update_scene_detail(self.updater, row, self.planner.get_requested_settings(row).scene_detail)
            action = Action.UPDATED if action is Action.UNCHANGED else action
        if has_new_sidecars(row, source):
            outcome = update_sidecar_tracks(self.updater, row, source)
            return replace(outcome, message="; ".join(filter(None, (message, outcome.message))) or None)
        return Outcome(source.path, action, row.path, message)

    def _reuse_stored_descriptions(self, sources: list[SourceFile]) -> dict[SourceFile, CatalogRow | None]:
        """Relink or copy the descriptions of the `sources` whose SHA-256 is in the catalog.

        Return the sources that need analysis, each mapped to the row that it replaces, or to None.
        """
        sources_to_describe: dict[SourceFile, CatalogRow | None] = {}
        for source in sources:
            sha256 = self._sha256_by_path[source.real_path]
            if sha256 is None:
                logger.info("%s: new, as no stored video has its size", format_path(source.path))
                sources_to_describe[source] = None
                continue
            with self._tracker.record_failure(source):
                with self.catalog.hold_lock():
                    plan = self.planner.plan_video(source, sha256)
                    logger.info(
                        "%s: own description %r, needs relinking %s, up-to-date description %r",
                        format_path(source.path),
                        plan.source_row and plan.source_row.name,
                        plan.needs_relink,
                        plan.reusable_row and plan.reusable_row.name,
                    )
                    rejection = self._check_withdrawn_or_corrupt(source, sha256, plan)
                    if plan.source_row and plan.needs_relink and not rejection:
                        uri = self.updater.build_source_uri(source, plan.source_row.name)
                        self.updater.relink_description(plan.source_row, uri)
                    if rejection:
                        outcome = rejection
                    elif plan.reusable_row is None:
                        sources_to_describe[source] = plan.source_row
                        continue
                    elif plan.source_row:
                        action = Action.RELINKED if plan.needs_relink else Action.UNCHANGED
                        outcome = self._update_without_decoding(plan.source_row, source, action)
                    else:
                        outcome = copy_description(
                            self.updater,
                            plan.reusable_row,
                            source,
                            self.planner.get_requested_settings(plan.reusable_row).scene_detail,
                        )
                # This calls `notify`, which would deadlock under the lock if it wrote a description.
                self.pass_queue.record_or_queue_outcome(source, outcome)
        return sources_to_describe

    def _check_withdrawn_or_corrupt(self, source: SourceFile, sha256: str, plan: VideoPlan) -> Outcome | None:
        """Return the outcome of `source` if its SHA-256 and its size show that it must not be ingested."""
        withdrawal_filter = self.updater.withdrawal_filter
        # An identical file that has its own description stays in the store, also when it is moved.
        is_same_path = not (plan.needs_relink and withdrawal_filter.load_index().find_by_video_path(source.real_path))
        if plan.source_row and is_same_path:
            return None
        if outcome := withdrawal_filter.check_video_hash(source, sha256):
            return outcome
        return None if self.catalog.get_rows_by_video_hash(sha256) else self.updater.check_corrupt_size(source)

    def _describe_videos(self, pool: WorkerPool, sources: dict[SourceFile, CatalogRow | None]) -> None:
        """Analyse and store `sources`, each of which maps to the row that it replaces, or to None."""
        for source, previous_row in sources.items():
            if previous_row is None:
                self.updater.reserve_name(source)
        source_by_job: dict[Job, SourceFile] = {}
        worker_count = pool.count_workers()
        # Start with the largest, so that the run does not end with one long video on one core.
        for job_index, source in enumerate(sorted(sources, key=lambda source: -source.size_bytes)):
            previous_row = sources[source]
            settings = self.planner.choose_settings(previous_row)
            if settings.rate is None and (previous_rate := self.updater.get_previous_frame_rate(source, previous_row)):
                settings = replace(settings, rate=previous_rate)
            arguments = (
                self.updater.build_source_uri(source),
                settings,
                self._select_job_passes(previous_row, source),
                min(worker_count, len(sources) - job_index),
            )
            source_by_job[Job(describe_video, source.media_source, arguments, self._timeout_seconds)] = source

        for job, result in self._tracker.run_jobs(pool, source_by_job):
            source = source_by_job[job]
            if isinstance(result, VideoError | LimitError) and (
                rejection := self.updater.check_undecodable_video(
                    source, self._sha256_by_path[source.real_path], result
                )
            ):
                self._tracker.record_outcome(rejection)
                continue
            if isinstance(result, NotAVideoError) and not source.is_video_expected:
                self.catalog.put_source_record(source.real_path, SourceRecord(source.stat_signature, is_not_video=True))
                self._tracker.skip_source(source)
                continue
            with self._tracker.record_failure(source):
                if isinstance(result, Mp7genError):
                    raise result
                outcome = self.updater.add_video(source, result, sources[source])
                if outcome.action is Action.DESCRIBED and result.unread_stream_messages:
                    prefix = f"{outcome.message};" if outcome.message else f"{format_path(source.path)}:"
                    outcome = replace(outcome, message=f"{prefix} {'; '.join(result.unread_stream_messages)}")
                self._tracker.record_outcome(outcome)
                self._record_video_hash(source, result.record.media.sha256)

    def _select_job_passes(self, row: CatalogRow | None, source: SourceFile) -> RecognitionOptions:
        """Return the recognition passes for the job of `source`, and record whether `speech` is among them."""
        recognition = self.planner.get_missing_passes(row, source)
        self.has_queued_speech_pass |= "speech" in recognition.passes
        return recognition
