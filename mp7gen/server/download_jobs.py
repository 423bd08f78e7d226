"""Prepare downloads in background threads, so that they continue while the browser loads other pages."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock, Thread

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import LimitError

logger = logging.getLogger(__name__)

MAX_RUNNING_DOWNLOADS = 4
MAX_STORED_DOWNLOADS = 12  # Including the running ones.


@dataclass(frozen=True)
class DownloadContents:
    """What a prepared file holds. `omissions` has one sentence for each hit or video that it lacks."""

    file_name: str
    video_keys: tuple[str, ...]
    omissions: tuple[str, ...]


type DownloadWriter = Callable[[Path, ProgressCallback], DownloadContents]


class _DownloadCancelledError(Exception):
    """Raised by the progress callback of a job that was discarded, to stop its writer."""


@dataclass
class DownloadJob:
    """One download. When `finished` is set, either `contents` describes the file at `path`, or there is an `error`."""

    path: Path
    request: object
    progress_fraction: float = 0
    contents: DownloadContents | None = None
    error: Exception | None = None
    is_discarded: bool = False
    finished: Event = field(default_factory=Event)

    def run_writer(self, writer: DownloadWriter) -> None:
        try:
            self.contents = writer(self.path, self._report_progress)
        except Exception as error:  # The request that polls this job raises it.
            logger.debug("a download failed", exc_info=True)
            self.error = error
        self.finished.set()
        if self.is_discarded:
            self.discard_file()

    def _report_progress(self, completed: float, total: float | None) -> None:
        if self.is_discarded:
            raise _DownloadCancelledError
        self.progress_fraction = min(completed / total, 1) if total else 0

    def discard_file(self) -> None:
        self.is_discarded = True
        with suppress(OSError):  # Windows cannot delete a file that is being sent.
            self.path.unlink()


class DownloadRegistry:
    """The downloads of one server, by the ids that clients chose for them."""

    def __init__(self) -> None:
        self._job_by_id: dict[str, DownloadJob] = {}
        self._directory = tempfile.TemporaryDirectory(prefix="mp7gen-downloads-", ignore_cleanup_errors=True)
        self._started_count, self._lock = 0, Lock()

    def close(self) -> None:
        for download_id in list(self._job_by_id):
            self.discard_job(download_id)
        self._directory.cleanup()

    def find_job(self, download_id: str) -> DownloadJob | None:
        return self._job_by_id.get(download_id)

    def discard_job(self, download_id: str) -> None:
        """Stop the job `download_id` and delete its file, if there is such a job."""
        with self._lock:
            if job := self._job_by_id.pop(download_id, None):
                job.discard_file()

    def start_job(self, download_id: str, request: object, writer: DownloadWriter) -> DownloadJob:
        """Return the job `download_id` if it has an equal `request`, or else a new one that runs `writer`."""
        with self._lock:
            if job := self._job_by_id.get(download_id):
                if job.request == request:
                    return job
                self._job_by_id.pop(download_id).discard_file()
            finished_ids = [key for key, job in self._job_by_id.items() if job.finished.is_set()]
            if len(self._job_by_id) - len(finished_ids) >= MAX_RUNNING_DOWNLOADS:
                raise LimitError(f"{MAX_RUNNING_DOWNLOADS} downloads are being prepared already; try again shortly")
            if len(self._job_by_id) >= MAX_STORED_DOWNLOADS:
                self._job_by_id.pop(finished_ids[0]).discard_file()
            self._started_count += 1
            path = Path(self._directory.name, str(self._started_count))
            job = self._job_by_id[download_id] = DownloadJob(path, request)
        Thread(target=job.run_writer, args=(writer,), daemon=True).start()
        return job
