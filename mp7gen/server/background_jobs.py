"""Run `match`, `compare`, `duplicates`, `status` and a large store's searches in worker processes.

In the server process they would hold the GIL and block other requests, and an upload that crashes a decoder would
terminate the server.
"""

from collections.abc import Callable
from pathlib import Path
from threading import Semaphore
from typing import Any, cast

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError
from mp7gen.identify.results import Answer, Change, Duplicate
from mp7gen.maintenance.findings import StatusReport
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.parallel.worker_process import Job, WorkerManager

_INACTIVITY_TIMEOUT_SECONDS = 3600  # Indexing the fingerprints of a large store reports no progress.


def _run_match(query: Path, store: Path, progress: ProgressCallback) -> Answer:
    from mp7gen.identify.matching.matcher import match

    return match(query, store, progress=progress)


def _run_duplicates(store: Path, progress: ProgressCallback) -> list[Duplicate]:
    from mp7gen.identify.duplicates.duplicate_finder import duplicates

    return duplicates(store, progress=progress)


def _run_compare(a: Path, b: Path, progress: ProgressCallback) -> tuple[Change, ...]:
    from mp7gen.identify.comparison import compare

    return compare(a, b, progress=progress).changes


def _run_status(store: Path, progress: ProgressCallback) -> StatusReport:
    from mp7gen.maintenance.store_status import status

    return status(store, progress=progress)


def _capture_error(store: Path, function: Callable[[Path], Any], progress: ProgressCallback) -> tuple[Any, Any]:
    """Return (`function(store)`, None), or (None, error) for an error that the server has an HTTP status for."""
    try:
        return function(store), None
    except (Mp7genError, OSError) as error:
        return None, error


class BackgroundJobRunner:
    """Run jobs in worker processes and wait for their results. Matches and comparisons are limited to one per core."""

    def __init__(self) -> None:
        self._workers, self._semaphore = WorkerManager(), Semaphore(count_usable_cores())

    def close(self) -> None:
        self._workers.stop_workers()

    def _run_job(self, job: Job) -> Any:
        if isinstance(result := self._workers.run_job(job), Mp7genError):
            raise result
        return result

    def run_function[Result](self, function: Callable[[Path], Result], store: Path) -> Result:
        """Return `function(store)`, or raise its error. The caller limits how many run at once.

        A bug or a dead worker raises `RuntimeError`, whose message is logged and never sent to a client.
        """
        outcome = self._workers.run_job(Job(_capture_error, store, (function,), _INACTIVITY_TIMEOUT_SECONDS))
        if isinstance(outcome, Mp7genError):
            raise RuntimeError(str(outcome))
        result, error = outcome
        if error:
            raise error
        return cast("Result", result)

    def match_query(self, query: Path, store: Path) -> Answer:
        with self._semaphore:
            answer: Answer = self._run_job(Job(_run_match, query, (store,), _INACTIVITY_TIMEOUT_SECONDS))
        return answer

    def compare_versions(self, a: Path, b: Path) -> tuple[Change, ...]:
        with self._semaphore:
            return tuple(self._run_job(Job(_run_compare, a, (b,), _INACTIVITY_TIMEOUT_SECONDS)))

    def check_status(self, store: Path) -> StatusReport:
        with self._semaphore:
            report: StatusReport = self._run_job(Job(_run_status, store, timeout_seconds=_INACTIVITY_TIMEOUT_SECONDS))
        return report

    def find_duplicates(self, store: Path) -> list[Duplicate]:
        return list(self._run_job(Job(_run_duplicates, store, timeout_seconds=_INACTIVITY_TIMEOUT_SECONDS)))

    @property
    def duplicates_progress(self) -> float:
        """The progress of the running `find_duplicates` job, from 0 to 1. It is 0 if none is running."""
        progress_items = list(self._workers.progress_by_job.items())  # Copied, since other threads change it.
        return next((fraction for job, fraction in progress_items if job.function is _run_duplicates), 0)
