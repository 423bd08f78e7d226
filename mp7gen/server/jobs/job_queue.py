"""Run a store's ingest jobs one at a time, each in a child process, and resume them after a restart.

`ingest` skips what is already stored, so a job is resumed by running it again.
"""

import logging
import queue
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Condition, Thread

from pydantic import ValidationError

from mp7gen.common.extras import require_extra
from mp7gen.common.log_support import format_unexpected_error
from mp7gen.errors import LimitError, MissingFileError, Mp7genError, OptionError, StoreError
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.locks import create_file_lock
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.ingestion.outcomes import Action
from mp7gen.parallel.child_process import ChildProcess
from mp7gen.parallel.worker_process import POLL_INTERVAL_SECONDS
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.server.jobs.job_process import JobArguments, JobProgress, run_job_process
from mp7gen.server.jobs.job_records import FileResult, JobRecord, JobRequest, JobSummary
from mp7gen.server.jobs.source_directories import SourceDirectories

logger = logging.getLogger(__name__)

JOBS_DIRECTORY_NAME = ".mp7gen-jobs"  # It is not in the catalog's directory, which a rebuild empties.
MAX_ACTIVE_JOBS = 100
MAX_ENDED_JOBS = 20
_SAVE_INTERVAL_SECONDS_PER_FILE = 0.001  # The record is rewritten whole, so a longer one is saved less often.
# Ctrl-C also reaches a child that is still starting. The server's shutdown, which takes up to 3 s, then follows.
_SHUTDOWN_GRACE_SECONDS = 4


class JobQueue:
    """The ingest jobs of `store`. Only one server at a time can have them."""

    def __init__(
        self, store: Path, directories: SourceDirectories, model_by_pass: Mapping[str, StrPath | None]
    ) -> None:
        self.directories, self._store, self._model_by_pass = directories, store, model_by_pass
        self._jobs_directory = store / JOBS_DIRECTORY_NAME
        self._file_lock = create_file_lock(self._jobs_directory / "server.lock")
        with translate_os_errors(self._jobs_directory):
            self._jobs_directory.mkdir(exist_ok=True)
            try:
                self._file_lock.acquire(blocking=False)
            except TimeoutError:
                raise StoreError(f"{format_path(store)}: another server has --ingest-from for this store") from None
        self._job_by_id = {job.id: job for job in sorted(self._load_jobs(), key=lambda job: job.id)}
        self._condition, self._is_closed = Condition(), False  # The condition guards every job.
        self._thread = Thread(target=self._run_jobs, name="ingest-jobs", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop the running job's processes. Its record stays active, so the next server resumes it."""
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        self._thread.join()
        self._file_lock.release()

    def list_jobs(self) -> list[JobRecord]:
        """Return a snapshot of each job, newest first."""
        with self._condition:
            return [job.model_copy(update={"files": list(job.files)}) for job in reversed(self._job_by_id.values())]

    def get_job(self, job_id: int) -> JobRecord:
        for job in self.list_jobs():
            if job.id == job_id:
                return job
        raise MissingFileError(f"there is no job {job_id}")

    def add_job(self, request: JobRequest) -> int:
        """Queue `request` and return the job's id, which is that of an identical job if one is still queued."""
        self._build_arguments(request)
        with self._condition:
            for job in self._job_by_id.values():
                if job.state == "queued" and job.request == request:
                    return job.id
            if sum(job.is_active for job in self._job_by_id.values()) >= MAX_ACTIVE_JOBS:
                raise LimitError(f"the limit of {MAX_ACTIVE_JOBS} unfinished jobs is reached")
            job = JobRecord(id=max(self._job_by_id, default=0) + 1, request=request)
            self._save_job(job)
            self._job_by_id[job.id] = job
            for ended_job in [job for job in self._job_by_id.values() if not job.is_active][:-MAX_ENDED_JOBS]:
                self._build_record_path(self._job_by_id.pop(ended_job.id)).unlink(missing_ok=True)
            self._condition.notify_all()
        return job.id

    def cancel_job(self, job_id: int) -> None:
        """Cancel a job, unless it has ended. The videos that it has stored remain."""
        with self._condition:
            job = self._job_by_id[self.get_job(job_id).id]
            if job.is_active:
                job.state = "cancelled"
                self._try_save_job(job)

    def _build_arguments(self, request: JobRequest) -> JobArguments:
        """Validate `request`. This is repeated when a job starts, since the allowed directories may have changed."""
        for key in request.sources + ([] if request.metadata is None else [request.metadata]):
            self.directories.resolve_path(key)
        if request.encoding and not request.metadata:
            raise OptionError("encoding needs metadata")
        pass_names = list(RecognitionOptions.from_arguments(request.recognise).passes)
        if not (request.sources or request.metadata or pass_names):
            raise OptionError("a job needs sources, metadata or recognise")
        if pass_names:
            require_extra("recognise", "recognition")
        model_by_pass = {name: self._model_by_pass.get(name) for name in pass_names}
        recognition = RecognitionOptions.from_arguments(pass_names, request.language, None, **model_by_pass)
        return JobArguments(self._store, self.directories.roots, request, recognition)

    def _build_record_path(self, job: JobRecord) -> Path:
        return self._jobs_directory / f"{job.id}.json"

    def _load_jobs(self) -> list[JobRecord]:
        jobs = []
        for path in self._jobs_directory.glob("*.json"):
            try:
                job = JobRecord.model_validate_json(path.read_bytes())
            except OSError, ValidationError:
                logger.warning("%s: not a readable job record, so the job is not resumed", format_path(path))
                continue
            if job.state == "running":
                job.state, job.stage, job.progress, job.is_resumed = "queued", "scanning", 0, True
            jobs.append(job)
        return jobs

    def _save_job(self, job: JobRecord) -> None:
        write_atomically(self._build_record_path(job), job.model_dump_json().encode())

    def _try_save_job(self, job: JobRecord) -> None:
        try:
            self._save_job(job)
        except Mp7genError as error:  # If the disk is full, the page must still show the job's result.
            logger.warning("%s", error)

    def _run_jobs(self) -> None:
        while job := self._wait_for_job():
            try:
                result = self._run_job(job)
            except (Mp7genError, OSError) as error:
                result = Mp7genError(str(error))
            except Exception as error:  # The later jobs must still run.
                logger.exception("job %d: unexpected %s", job.id, type(error).__name__)
                result = Mp7genError(format_unexpected_error(error))
            with self._condition:
                if job.state == "running" and isinstance(result, JobSummary):
                    job.state, job.progress, job.summary = "finished", 1, result
                elif job.state == "running" and result is not None:
                    job.state, job.error = "failed", format_path(str(result))
                if job.id in self._job_by_id:
                    self._try_save_job(job)

    def _wait_for_job(self) -> JobRecord | None:
        """Mark the oldest queued job as running and return it. Return None once the queue is closed."""
        with self._condition:
            while not self._is_closed:
                if job := next((job for job in self._job_by_id.values() if job.state == "queued"), None):
                    job.state = "running"
                    self._try_save_job(job)
                    return job
                self._condition.wait()
        return None

    def _run_job(self, job: JobRecord) -> JobSummary | Mp7genError | None:
        """Run `job` and update its progress. Return None if it is cancelled or the queue is closed."""
        arguments, collector = self._build_arguments(job.request), _ResultCollector(job)
        process, save_time, is_unsaved = ChildProcess(run_job_process), 0.0, False
        try:
            process.send_message(arguments)
            while job.state == "running" and not self._is_closed:
                process.log.flush_records(f"job {job.id}")
                with suppress(queue.Empty):
                    match process.messages.get(timeout=POLL_INTERVAL_SECONDS):
                        case JobProgress(stage, fraction):
                            job.stage, job.progress = stage, fraction
                        case FileResult() as file_result:
                            with self._condition:
                                collector.add_result(file_result)
                            is_unsaved = True
                        case JobSummary() | Mp7genError() as result:
                            return result
                        case _:
                            return self._explain_exit(process)
                if is_unsaved and time.monotonic() >= save_time + len(job.files) * _SAVE_INTERVAL_SECONDS_PER_FILE:
                    with self._condition:
                        self._try_save_job(job)
                    save_time, is_unsaved = time.monotonic(), False
            return None
        finally:
            process.stop_process()
            process.log.flush_records(f"job {job.id}")

    def _explain_exit(self, process: ChildProcess) -> Mp7genError | None:
        """Return the error for a `process` that exited without a result, or None if the server is stopping too."""
        with self._condition:
            if self._condition.wait_for(lambda: self._is_closed, _SHUTDOWN_GRACE_SECONDS):
                return None
        return Mp7genError(f"the job's process died ({process.stop_process()})")


class _ResultCollector:
    """Add file results to `job`, keeping those from before a restart, which `ingest` now reports as unchanged."""

    def __init__(self, job: JobRecord) -> None:
        self._job = job
        job.files = [result for result in job.files if result.video and not result.is_failure]  # The rest are retried.
        self._earlier_keys = {(result.source, result.video) for result in job.files}

    def add_result(self, result: FileResult) -> None:
        if (result.source, result.video) not in self._earlier_keys or result.action is Action.CORRUPT:
            self._job.files.append(result)
