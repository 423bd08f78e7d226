"""Distribute jobs to worker processes on this machine, and collect their results."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, Self

from mp7gen.parallel.threads import count_usable_cores
from mp7gen.parallel.worker_process import POLL_INTERVAL_SECONDS, Job, WorkerManager

MIN_PARALLEL_BYTES = 8_000_000  # Reading this much XML takes about as long as starting the workers.


class WorkerPool:
    """A pool of local worker processes, which start on demand. Use it as a context manager."""

    def __init__(self, worker_count: int | None = None) -> None:
        self._worker_count = worker_count or count_usable_cores()
        self._worker_manager = WorkerManager()
        self._executor: Executor = ThreadPoolExecutor(self._worker_count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker_manager.stop_workers()
        self._executor.shutdown(cancel_futures=True)

    def count_workers(self) -> int:
        return self._worker_count

    def _get_max_pending_jobs(self) -> int:
        """Return how many jobs to submit at once: enough that no worker is idle while the caller saves a result."""
        return 2 * self.count_workers() + 2

    def _submit_job(self, job: Job) -> Future[Any]:
        return self._executor.submit(self._worker_manager.run_job, job)

    def _get_result(self, job: Job, future: Future[Any]) -> Any:
        return future.result()

    def run_jobs(
        self,
        jobs: Iterable[Job],
        *,
        in_order: bool = False,
        on_progress: Callable[[dict[Job, float]], None] | None = None,
    ) -> Iterator[tuple[Job, Any]]:
        """Yield each job with its result or its `Mp7genError`, in completion order unless `in_order` is set.

        `jobs` is consumed lazily. `on_progress` is called periodically with the completed fraction of each running job.
        """
        unsubmitted_jobs = iter(jobs)
        job_by_future: dict[Future[Any], Job] = {}
        while True:
            for job in islice(unsubmitted_jobs, max(0, self._get_max_pending_jobs() - len(job_by_future))):
                job_by_future[self._submit_job(job)] = job
            if not job_by_future:
                return
            awaited_futures = list(islice(job_by_future, 1 if in_order else None))
            completed_futures = wait(awaited_futures, timeout=POLL_INTERVAL_SECONDS, return_when=FIRST_COMPLETED).done
            for future in filter(completed_futures.__contains__, awaited_futures):
                job = job_by_future.pop(future)
                yield job, self._get_result(job, future)
            if on_progress:
                on_progress(self._worker_manager.progress_by_job.copy())


def run_file_jobs(jobs: list[Job], *, cost_per_byte: float = 1, in_order: bool = False) -> Generator[tuple[Job, Any]]:
    """Yield each job with its result, using a `WorkerPool` only if the input is large enough to justify starting one.

    `cost_per_byte` is the jobs' work per byte of input, relative to reading a description.
    """
    if len(jobs) < 2 or all(
        cost_per_byte * total_bytes < MIN_PARALLEL_BYTES for total_bytes in accumulate(map(_get_file_size, jobs))
    ):
        yield from ((job, job.run(lambda completed, total: None)) for job in jobs)
        return
    with WorkerPool() as pool:
        yield from pool.run_jobs(jobs, in_order=in_order)


def _get_file_size(job: Job) -> int:
    try:
        return Path(job.path).stat().st_size
    except OSError:  # The job itself will report the error.
        return 0
