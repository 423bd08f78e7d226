"""Track the outcome of each source file, and the overall progress, during one ingest."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import ModelError, Mp7genError, StoreError
from mp7gen.filesystem.paths import format_path
from mp7gen.ingestion.outcomes import Action, IngestReport, Outcome
from mp7gen.ingestion.source_discovery import SourceFile
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job

logger = logging.getLogger(__name__)


class IngestProgress:
    """Collect outcomes into `report`, and call the `progress` and `notify` callbacks. Progress is in source bytes."""

    def __init__(self, progress: ProgressCallback | None, notify: Callable[[Outcome], None] | None) -> None:
        self.report = IngestReport()
        self.outcomes: dict[Path, list[Outcome]] = {}  # An XML file has one for each of its videos.
        self.pending_sizes: dict[Path, int] = {}  # The size in bytes of each source that has no outcome yet.
        self.finalize_outcome: Callable[[Outcome], Outcome] = lambda outcome: outcome  # The last step for each outcome.
        self._progress, self._notify = progress, notify
        self._total_bytes = self._completed_bytes = 0

    def reset_pending_sources(self, sources: Iterable[SourceFile]) -> None:
        """Replace the pending sources with `sources`."""
        self.pending_sizes, self._total_bytes = {}, self._completed_bytes
        for source in sources:
            self.add_pending_source(source)

    def add_pending_source(self, source: SourceFile) -> None:
        self._total_bytes += source.size_bytes - self.pending_sizes.get(source.path, 0)
        self.pending_sizes[source.path] = source.size_bytes

    def list_outcomes(self) -> list[Outcome]:
        return [outcome for path in sorted(self.outcomes) for outcome in self.outcomes[path]]

    def record_outcome(self, outcome: Outcome) -> None:
        self.record_outcomes([outcome])

    def record_outcomes(self, outcomes: list[Outcome]) -> None:
        """Record all the `outcomes` of one source."""
        path = outcomes[0].source
        self.outcomes[path] = outcomes = list(map(self.finalize_outcome, outcomes))
        self._mark_completed(path)
        for outcome in outcomes:
            logger.info(
                "%s: %s%s", format_path(path), outcome.action, f" ({outcome.message})" if outcome.message else ""
            )
            if self._notify:
                self._notify(outcome)

    def skip_source(self, source: SourceFile) -> None:
        logger.info("%s: skipped, as it is not a video or a description", format_path(source.path))
        self.report.skipped_paths += [source.path.with_name(Path(file).name) for file in source.media_source.files]
        self._mark_completed(source.path)

    def record_error(self, path: Path, error: Mp7genError) -> None:
        # Workers get absolute paths, so restore the path that the user gave.
        message = str(error).replace(format_path(path.absolute()), format_path(path), 1)
        message_with_path = message if format_path(path) in message else f"{format_path(path)}: {message}"
        self.record_outcome(Outcome(path, Action.FAILED, message=message_with_path))

    @contextmanager
    def record_failure(self, source: SourceFile) -> Iterator[None]:
        """Catch an `Mp7genError` raised within the context, and record it as the outcome of `source`."""
        try:
            yield
        except StoreError, ModelError:  # These would affect every other file too, so they stop the run.
            raise
        except Mp7genError as error:
            self.record_error(source.path, error)

    def run_jobs(self, pool: WorkerPool, source_by_job: dict[Job, SourceFile]) -> Iterator[tuple[Job, Any]]:
        """Yield each job with its result, reporting progress. A source counts as complete once it has an outcome."""
        return pool.run_jobs(
            source_by_job,
            on_progress=lambda progress_by_job: self._report_progress(
                sum(
                    progress_by_job[job] * source_by_job[job].size_bytes
                    for job in progress_by_job
                    if job in source_by_job
                )
            ),
        )

    def run_preliminary_jobs(self, pool: WorkerPool, source_by_job: dict[Job, SourceFile]) -> Iterator[tuple[Job, Any]]:
        """Run jobs that read their sources an extra time, such as hashing, and add those bytes to the total."""
        self._total_bytes += sum(source.size_bytes for source in source_by_job.values())
        for job, result in self.run_jobs(pool, source_by_job):
            self._completed_bytes += source_by_job[job].size_bytes
            yield job, result

    def _mark_completed(self, path: Path) -> None:
        self._completed_bytes += self.pending_sizes.pop(path, 0)
        self._report_progress(0)

    def _report_progress(self, in_progress_bytes: float) -> None:
        if self._progress:
            self._progress(self._completed_bytes + in_progress_bytes, self._total_bytes)
