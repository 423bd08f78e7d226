"""Run jobs in long-lived worker processes, so that a job that crashes or hangs does not affect the others."""

import atexit
import logging
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.log_support import format_unexpected_error, log_duration
from mp7gen.errors import Mp7genError, StoreError, VideoError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.parallel.child_log import MAX_BUFFERED_RECORDS, RecordSink, emit_record
from mp7gen.parallel.child_process import ChildProcess, ParentConnection
from mp7gen.version import __version__

logger = logging.getLogger(__name__)

DEFAULT_TIMEOUT_SECONDS = 120.0
POLL_INTERVAL_SECONDS = 0.25  # The interval between a worker's progress reports, and between polls of the worker.


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """A call of `function(path, *arguments, progress)`. Each call of `progress` resets the inactivity timeout."""

    function: Callable[..., Any]
    path: StrPath
    arguments: tuple[Any, ...] = ()
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    version: str = __version__

    def run(self, progress: ProgressCallback) -> Any:
        """Call the function, and return its result or the `Mp7genError` that describes its failure."""
        try:
            return self.function(self.path, *self.arguments, progress)
        except Mp7genError as error:
            logger.info("job failed: %s", error, exc_info=True)
            return error
        except Exception as error:  # A bug triggered by one file must not stop the other jobs.
            logger.exception("%s: unexpected %s", format_path(self.path), type(error).__name__)
            return Mp7genError(f"{format_path(self.path)}: {format_unexpected_error(error)}")


def run_worker_loop() -> None:
    """Run the jobs that the parent sends, until it exits.

    Each message to the parent is (False, completed fraction) or (True, result).
    """
    parent = ParentConnection()
    job_queue: queue.SimpleQueue[Job] = queue.SimpleQueue()
    last_report_time = 0.0

    def receive_jobs() -> None:
        try:
            while True:
                job_queue.put(parent.receive_message())
        except Exception:  # Usually `EOFError`: the parent has exited, so nobody receives this record.
            logger.exception("cannot receive a job")
        finally:
            os._exit(0)  # Abandon the current job.

    def report_progress(completed: float, total: float | None) -> None:
        nonlocal last_report_time
        if time.monotonic() - last_report_time > POLL_INTERVAL_SECONDS:
            last_report_time = time.monotonic()
            parent.send_message((False, min(1.0, completed / total) if total else 0.0))

    threading.Thread(target=receive_jobs, name="receive-jobs", daemon=True).start()
    while True:
        job = job_queue.get()
        parent.send_message((False, 0.0))
        with log_duration(logger, "job %s", getattr(job.function, "__name__", job.function)):
            result = job.run(report_progress)
        parent.send_result((True, result))
        del result  # An idle worker must not hold it in memory.


class _WorkerProcess(ChildProcess):
    """A child process that runs one job at a time."""

    def __init__(self) -> None:
        super().__init__(run_worker_loop)

    def run_job(self, job: Job, progress_by_job: dict[Job, float], sink: RecordSink) -> Any:
        """Return the result of `job`, or a `VideoError` if the process dies or times out.

        This updates `progress_by_job`, and passes the worker's log records to `sink`.
        """
        display_path = format_path(job.path)
        self.send_message(job)
        # Count inactivity in poll intervals and not by a clock, so that a suspended run does not time out. The timeout
        # grows to the time that the job has already run, because its final steps take longer for a longer video.
        timeout_seconds = max(job.timeout_seconds, DEFAULT_TIMEOUT_SECONDS)  # The worker may still be starting.
        inactive_seconds, report_count = 0.0, 0
        while inactive_seconds < timeout_seconds:
            self.log.flush_records(display_path, sink)
            try:
                message = self.messages.get(timeout=POLL_INTERVAL_SECONDS)
            except queue.Empty:
                inactive_seconds += POLL_INTERVAL_SECONDS
                continue
            if message is None:
                return self._fail_job(display_path, f"the worker process died ({self.stop_process()})", sink)
            is_finished, value = message
            if is_finished:
                self.log.wait_for_output()
                self.log.flush_records(display_path, sink)
                return value
            progress_by_job[job] = value
            inactive_seconds = 0.0
            timeout_seconds = max(job.timeout_seconds, report_count * POLL_INTERVAL_SECONDS)
            report_count += 1
        self.dump_stack_traces()
        self.stop_process()
        return self._fail_job(display_path, f"timed out after {timeout_seconds:.0f} s without progress", sink)

    def _fail_job(self, display_path: str, cause: str, sink: RecordSink) -> VideoError:
        """Log the stopped process's last output and `cause`, and return the error for its job."""
        self.log.wait_for_output()
        self.log.add_message(logging.ERROR, cause)
        self.log.flush_records(display_path, sink)
        return VideoError(f"{display_path}: {cause}")


class WorkerManager:
    """The worker processes of one machine. It starts one for each thread that calls `run_job` concurrently."""

    def __init__(self) -> None:
        self.progress_by_job: dict[Job, float] = {}  # The completed fraction of each running job, from 0 to 1.
        self._idle_workers: list[_WorkerProcess] = []
        self._all_workers: set[_WorkerProcess] = set()
        self._lock = threading.Lock()
        self._is_stopped = False

    def run_job(self, job: Job, sink: RecordSink = emit_record) -> Any:
        """Run `job` in an idle or new worker process, and return its result or its `Mp7genError`.

        `sink` receives the worker's log records. By default they go to this process's log.
        """
        if job.version != __version__:
            raise StoreError(f"a worker has mp7gen {__version__}, and the caller has {job.version}")
        with self._lock:
            if self._is_stopped:
                raise StoreError("the workers have been stopped")
            self._all_workers = {worker for worker in self._all_workers if worker.is_alive}
            self._idle_workers = [worker for worker in self._idle_workers if worker in self._all_workers]
            worker = self._idle_workers.pop() if self._idle_workers else _WorkerProcess()
            self._all_workers.add(worker)
        result = worker.run_job(job, self.progress_by_job, sink)
        with self._lock:
            self.progress_by_job.pop(job, None)
            self._idle_workers.append(worker)
        return result

    def stop_workers(self) -> None:
        with self._lock:
            self._is_stopped = True
            for worker in self._all_workers:
                worker.stop_process()


_shared_worker_manager = WorkerManager()
atexit.register(_shared_worker_manager.stop_workers)


def run_job_locally(job: Job) -> tuple[Any, str, list[logging.LogRecord]]:
    """Run `job` on this machine, in a worker process that is reused for later jobs. Dask workers call this.

    Return the job's result, this machine's host name, and the job's last `MAX_BUFFERED_RECORDS` log records.
    """
    import socket

    records: deque[logging.LogRecord] = deque(maxlen=MAX_BUFFERED_RECORDS)
    result = _shared_worker_manager.run_job(job, records.append)
    return result, socket.gethostname(), list(records)
