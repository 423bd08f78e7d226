"""Render the records of the files that a scan has left pending, in a worker process that no request waits for."""

import logging
from collections.abc import Callable, Hashable
from threading import Event, Lock, Thread

from mp7gen.errors import Mp7genError, VideoError
from mp7gen.oai.item_content import ItemContent
from mp7gen.parallel.worker_process import Job, WorkerManager

logger = logging.getLogger(__name__)

type ReadResult = ItemContent | Mp7genError


class BackgroundReader:
    """Runs batches of jobs in one thread, one job at a time, so that the other cores stay free for requests.

    `scan_store` collects the results with `pop_result`, and returns the next batch of jobs by key.
    """

    def __init__(self, scan_store: Callable[[], dict[Hashable, Job]]) -> None:
        self._scan_store = scan_store
        self._results: dict[Hashable, ReadResult] = {}
        self._thread: Thread | None = None
        self._workers, self._closed_event, self._lock = WorkerManager(), Event(), Lock()

    def start_thread(self) -> None:
        """Start reading, unless the thread is running or the reader is closed."""
        with self._lock:
            if not self._closed_event.is_set() and not (self._thread and self._thread.is_alive()):
                self._workers = WorkerManager()
                self._thread = Thread(target=self._run_batches, args=(self._workers,), daemon=True)
                self._thread.start()

    def pop_result(self, key: Hashable) -> ReadResult | None:
        return self._results.pop(key, None)

    def close(self) -> None:
        with self._lock:
            self._closed_event.set()
            self._workers.stop_workers()

    def _run_batches(self, workers: WorkerManager) -> None:
        previous_keys: set[Hashable] = set()
        try:
            # A batch repeats if a server of another release keeps resetting the history. Both would then loop forever.
            while (job_by_key := self._scan_store()) and job_by_key.keys() != previous_keys:
                previous_keys = set(job_by_key)
                self._results.clear()  # The scan has left only the results of files that have changed since.
                for key, job in job_by_key.items():
                    result = workers.run_job(job)
                    if isinstance(result, VideoError):  # The worker may have been killed, and an error deletes an item.
                        result = workers.run_job(job)
                    if self._closed_event.is_set():  # The result may be the error of a stopped worker.
                        return
                    self._results[key] = result
        except (Mp7genError, OSError) as error:  # The next request reports it, or starts the thread again.
            logger.info("stopped reading the descriptions for harvesters: %s", error)
        finally:
            workers.stop_workers()
