"""Align the sound of two long versions in a worker process, while the caller aligns their pictures."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from mp7gen.alignment.audio.audio_search import AudioOverlap, align_audio
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError
from mp7gen.fingerprint.audio.peak_format import FRAME_SECONDS, AudioFingerprint
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job

_MIN_WORKER_SECONDS = 1800  # Aligning this much sound takes longer than starting a worker.
_JOB_TIMEOUT_SECONDS = 6 * 3600  # The job reports no progress.


@contextmanager
def start_audio_alignment(
    query: AudioFingerprint | None, source: AudioFingerprint | None, name: str
) -> Iterator[Callable[[], list[AudioOverlap]]]:
    """Yield a function that returns the result of `align_audio`, or no overlaps if a fingerprint is None.

    `name` is the query's, for error messages.
    """
    if not (query and source) or query.frame_count * FRAME_SECONDS < _MIN_WORKER_SECONDS or count_usable_cores() < 2:
        yield lambda: align_audio(query, source) if query and source else []
        return
    job = Job(_run_alignment_job, name, (query, source), _JOB_TIMEOUT_SECONDS)
    # The pool exits first, so that an error in the caller does not wait for the job.
    with ThreadPoolExecutor(1) as executor, WorkerPool(1) as pool:
        future = executor.submit(lambda: next(pool.run_jobs([job]))[1])

        def wait_for_overlaps() -> list[AudioOverlap]:
            if isinstance(result := future.result(), Mp7genError):
                raise result
            return list(result)

        yield wait_for_overlaps


def _run_alignment_job(
    name: str, query: AudioFingerprint, source: AudioFingerprint, progress: ProgressCallback
) -> list[AudioOverlap]:
    return align_audio(query, source)
