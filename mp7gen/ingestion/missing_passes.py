"""Queue the stored videos that lack a requested pass, and add those passes to their descriptions."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mp7gen.errors import MissingFileError, Mp7genError
from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.description_updates import add_pass_results
from mp7gen.ingestion.ingest_jobs import add_passes
from mp7gen.ingestion.ingest_planner import IngestPlanner
from mp7gen.ingestion.ingest_progress import IngestProgress
from mp7gen.ingestion.outcomes import Action, Outcome
from mp7gen.ingestion.source_discovery import SourceFile, find_sources
from mp7gen.ingestion.store_updater import StoreUpdater
from mp7gen.model.caption_results import needs_caption_pass
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.store.catalog_row import CatalogRow


class MissingPassQueue:
    """The stored videos that lack a pass, each with the outcome that is recorded once the pass is added.

    `select_job_passes` returns the recognition passes for the job of a stored video.
    """

    def __init__(
        self,
        tracker: IngestProgress,
        planner: IngestPlanner,
        updater: StoreUpdater,
        select_job_passes: Callable[[CatalogRow, SourceFile], RecognitionOptions],
    ) -> None:
        self._tracker, self._planner, self._updater, self._catalog = tracker, planner, updater, updater.catalog
        self._select_job_passes = select_job_passes
        self._entry_by_source: dict[SourceFile, tuple[CatalogRow, Outcome]] = {}

    def record_or_queue_outcome(self, source: SourceFile, outcome: Outcome) -> None:
        """Record `outcome`, or queue it for `run_jobs` if its description lacks a pass."""
        if outcome.description and outcome.action is not Action.CORRUPT:
            for row in self._catalog.get_rows_by_name(outcome.description.relative_to(self._catalog.store).as_posix()):
                if self._planner.lacks_passes(row, source):
                    self._entry_by_source[source] = row, outcome
                    return
        self._tracker.record_outcome(outcome)

    def queue_stored_videos(self) -> None:
        """Queue each stored video that lacks a requested pass for `run_jobs`."""
        for row in self._catalog.get_rows():
            path = Path(row.video_display_name) if row.video_path else row.path
            if path in self._tracker.outcomes or path in self._tracker.pending_sizes:
                continue
            if not self._planner.get_missing_passes(row, None).passes:
                self._tracker.record_outcome(Outcome(path, Action.UNCHANGED, row.path))
            elif row.video_path is None:
                self._tracker.record_error(
                    path, MissingFileError("the media URI is not a local path; ingest the video to add the pass")
                )
            else:
                for source in find_sources(
                    [path], self._catalog.store, self._tracker.record_error, self._tracker.report.skipped_paths.append
                )[:1]:
                    self._entry_by_source[source] = row, Outcome(source.path, Action.UNCHANGED, row.path)
                    self._tracker.add_pending_source(source)

    def run_jobs(self, pool: WorkerPool, timeout_seconds: float) -> None:
        """Run the missing passes on the queued videos. Shot detection is not repeated."""
        source_by_job: dict[Job, SourceFile] = {}
        for job_index, source in enumerate(sorted(self._entry_by_source, key=lambda source: -source.size_bytes)):
            row = self._entry_by_source[source][0]
            concurrent_job_count = min(pool.count_workers(), len(self._entry_by_source) - job_index)
            arguments = (
                self._select_job_passes(row, source),
                row.media,
                row.span,
                self._catalog.get_shot_start_seconds(row.id),
                self._planner.lacks_audio_passes(row, source),
                needs_caption_pass(row.media, row.settings, row.tracks),
                self._planner.choose_audio_selection(row),
                concurrent_job_count,
            )
            source_by_job[Job(add_passes, source.media_source, arguments, timeout_seconds)] = source
        for job, result in self._tracker.run_jobs(pool, source_by_job):
            row, outcome = self._entry_by_source[source_by_job[job]]
            with self._tracker.record_failure(source_by_job[job]):
                if isinstance(result, Mp7genError):
                    raise result
                if notices := add_pass_results(self._updater, row, *result):
                    messages = outcome.message, f"{format_path(outcome.source)}: {'; '.join(notices)}"
                    outcome = replace(outcome, message="; ".join(filter(None, messages)))
                self._tracker.record_outcome(
                    outcome if outcome.action is Action.COPIED else replace(outcome, action=Action.UPDATED)
                )
