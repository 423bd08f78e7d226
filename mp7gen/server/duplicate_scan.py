"""Run `duplicates` in the background, since the first scan of a large store takes too long for one request."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock, Thread

from mp7gen.identify.results import Duplicate
from mp7gen.server.background_jobs import BackgroundJobRunner

_WAIT_TIMEOUT_SECONDS = 2


@dataclass
class DuplicateScan:
    """The progress and result of one scan. `pairs` is None until it succeeds."""

    catalog_revision: str
    progress_fraction: float = 0
    pairs: list[Duplicate] | None = None
    error: Exception | None = None
    finished_event: Event = field(default_factory=Event)


class DuplicateScanner:
    """Run at most one scan at a time, and reuse its result until the catalog changes."""

    def __init__(self, store: Path, job_runner: BackgroundJobRunner) -> None:
        self._store, self._job_runner, self._lock = store, job_runner, Lock()
        self._latest_scan: DuplicateScan | None = None

    def poll_scan(self, catalog_revision: str) -> DuplicateScan:
        """Return the latest scan, after waiting up to `_WAIT_TIMEOUT_SECONDS` for it to finish.

        A scan is started if there is none, or if the last one has finished and was for another `catalog_revision`.
        """
        with self._lock:
            scan = self._latest_scan
            if not scan or (scan.finished_event.is_set() and scan.catalog_revision != catalog_revision):
                scan = self._latest_scan = DuplicateScan(catalog_revision)
                Thread(target=self._run_scan, args=(scan,), daemon=True).start()
        scan.finished_event.wait(_WAIT_TIMEOUT_SECONDS)
        if scan.error:
            self._latest_scan = None  # Report the error once, and retry on the next call.
            raise scan.error
        scan.progress_fraction = 1 if scan.finished_event.is_set() else self._job_runner.duplicates_progress
        return scan

    def _run_scan(self, scan: DuplicateScan) -> None:
        try:
            scan.pairs = self._job_runner.find_duplicates(self._store)
        except Exception as error:  # `poll_scan` raises it in the thread of a request.
            scan.error = error
        scan.finished_event.set()
