"""Run jobs on many machines through a Dask scheduler."""

import logging
from concurrent.futures import CancelledError, Executor, Future
from typing import Any

from mp7gen.common.extras import require_extra
from mp7gen.errors import OptionError, StoreError, VideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.parallel.child_log import emit_record
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job, run_job_locally

logger = logging.getLogger(__name__)

_DASK_LOGGER_NAMES = (
    "distributed",
    "distributed.client",
    "tornado",
    "tornado.application",
    "asyncio",
    "concurrent.futures",
)
_CONNECT_TIMEOUT_SECONDS = 10
_FIRST_WORKER_TIMEOUT_SECONDS = 60


class DaskPool(WorkerPool):
    """A pool of Dask workers. Each Dask thread runs its job in a child process, so a decoder crash cannot kill Dask."""

    def __init__(self, address: str, max_jobs: int | None = None) -> None:
        require_extra("cluster", "a Dask scheduler", OptionError)
        from distributed import Client

        super().__init__(max_jobs)
        # Dask logs several tracebacks when it loses its scheduler. `StoreError` reports that in one line instead.
        self._original_log_levels = {name: logging.getLogger(name).level for name in _DASK_LOGGER_NAMES}
        for name in _DASK_LOGGER_NAMES:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._address, self._max_jobs = address, max_jobs
        try:
            self._client: Any = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            self._restore_log_levels()
            raise StoreError(f"{address}: cannot connect to a Dask scheduler ({error})") from error
        self._dask_executor: Executor = self._client.get_executor(pure=False)  # type: ignore[no-untyped-call]
        logger.info("connected to the Dask scheduler at %s", address)

    def __exit__(self, *exception_info: object) -> None:
        self._client.close()  # This makes the scheduler drop the remaining jobs.
        self._restore_log_levels()
        super().__exit__(*exception_info)

    def _restore_log_levels(self) -> None:
        for name, level in self._original_log_levels.items():
            logging.getLogger(name).setLevel(level)

    def _make_scheduler_lost_error(self) -> StoreError:
        return StoreError(f"{self._address}: lost the connection to the scheduler; rerun the command to resume")

    def count_workers(self) -> int:
        """Return the number of worker threads, waiting for the first. Workers may join and leave at any time."""
        if self._client.status != "running":
            raise self._make_scheduler_lost_error()
        try:
            if not (thread_count := sum(self._client.nthreads().values())):
                logger.info("waiting for the first Dask worker")
                self._client.wait_for_workers(1, timeout=_FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError as error:
            message = f"{self._address}: the scheduler has had no worker for {_FIRST_WORKER_TIMEOUT_SECONDS} s"
            raise StoreError(message) from error
        except OSError as error:
            raise self._make_scheduler_lost_error() from error
        return max(1, int(thread_count))

    def _get_max_pending_jobs(self) -> int:
        return min(super()._get_max_pending_jobs(), self._max_jobs or 1 << 30)

    def _submit_job(self, job: Job) -> Future[Any]:
        return self._dask_executor.submit(run_job_locally, job)

    def _get_result(self, job: Job, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        try:
            result, host_name, records = future.result()
        except KilledWorker as error:
            logger.error("%s: %s", format_path(job.path), error)
            return VideoError(f"{format_path(job.path)}: every Dask worker that ran this job died")
        except CancelledError as error:
            raise self._make_scheduler_lost_error() from error
        logger.info("%s: the job ran on %s", format_path(job.path), host_name)
        for record in records:
            emit_record(record)
        return result
