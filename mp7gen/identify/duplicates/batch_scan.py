"""Scan new videos for overlaps, each against the videos before it. Large batches run in worker processes."""

from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from mp7gen.alignment.audio.audio_search import AudioCorpus
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError
from mp7gen.fingerprint.index_keys import FULL_PATCH
from mp7gen.identify.duplicates.overlap_search import ScanQuery, get_content_key, iter_overlaps
from mp7gen.identify.duplicates.sound_search import SharedPart, iter_shared_parts
from mp7gen.identify.matching.catalog_adapter import open_corpus
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job
from mp7gen.store.audio_index import open_audio_corpus
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow

# The videos of a job are searched together, which loads each of their sources once. The maximum bounds memory.
_MIN_JOB_SECONDS, _MAX_JOB_SECONDS = 3600, 12 * 3600
_MIN_JOBS_PER_CORE = 8
_JOB_TIMEOUT_SECONDS = 6 * 3600  # A long video that overlaps many others reports no progress while it is scanned.

ScanResult = tuple[CatalogRow, list[SharedPart]]
_NamedParts = dict[str, list[tuple[str, str, SharedPart]]]  # By video name, with the names of each query and source.


def scan_videos(
    catalog: Catalog, corpus: FingerprintCorpus, scanned_rows: list[CatalogRow], new_rows: list[CatalogRow]
) -> Generator[ScanResult]:
    """Yield each of `new_rows` in order, with its overlaps with `scanned_rows` and with the preceding `new_rows`."""
    if not new_rows:
        return
    audio_corpus = open_audio_corpus(catalog)  # This also updates the index, before any worker opens it.
    job_ranges = list(_split_into_jobs(new_rows))
    if len(job_ranges) < 2 or count_usable_cores() < 2 or catalog.warning:  # Workers cannot share an in-memory catalog.
        for start_index, end_index in job_ranges:
            earlier_rows = scanned_rows + new_rows[:start_index]
            yield from _scan_batch(corpus, audio_corpus, earlier_rows, new_rows[start_index:end_index])
        return
    corpus.get_index(FULL_PATCH)  # update the index once, before the workers open it
    # A worker's catalog may have been rebuilt with other ids, so videos are identified by name.
    names = [row.name for row in scanned_rows + new_rows]
    ids_by_name = {row.name: row.id for row in scanned_rows + new_rows}
    jobs = (
        Job(
            _run_scan_job,
            catalog.store,
            arguments=(names[: len(scanned_rows) + end_index], end_index - start_index),
            timeout_seconds=_JOB_TIMEOUT_SECONDS,
        )
        for start_index, end_index in job_ranges
    )
    with WorkerPool() as pool:
        job_results = (result for _, result in pool.run_jobs(jobs, in_order=True))
        for (start_index, end_index), job_result in zip(job_ranges, job_results, strict=True):
            if isinstance(job_result, Mp7genError):
                raise job_result
            for row in new_rows[start_index:end_index]:
                parts = []
                for query_name, source_name, part in job_result.get(row.name, ()):
                    overlap = part.overlap._replace(
                        query_id=ids_by_name[query_name], source_id=ids_by_name[source_name]
                    )
                    parts.append(part._replace(overlap=overlap))
                yield row, parts


def _split_into_jobs(rows: list[CatalogRow]) -> Iterator[tuple[int, int]]:
    """Yield (start, end) index ranges of `rows` that each hold about the same duration of video."""
    # Shorter jobs let many cores finish together.
    balanced_seconds = float(sum(row.span.duration for row in rows)) / (_MIN_JOBS_PER_CORE * count_usable_cores())
    job_seconds = min(max(balanced_seconds, _MIN_JOB_SECONDS), _MAX_JOB_SECONDS)
    start_index, seconds = 0, 0.0
    for end_index, row in enumerate(rows, 1):
        seconds += float(row.span.duration)
        if seconds >= job_seconds or end_index == len(rows):
            yield start_index, end_index
            start_index, seconds = end_index, 0.0


def _scan_batch(
    corpus: FingerprintCorpus, audio_corpus: AudioCorpus, scanned_rows: list[CatalogRow], new_rows: list[CatalogRow]
) -> Iterator[ScanResult]:
    rows_by_id = {row.id: row for row in scanned_rows + new_rows}
    # Descriptions of the same file are not compared.
    ids_by_content = {get_content_key(row): row.id for row in rows_by_id.values()}
    content_ids = np.array([ids_by_content[get_content_key(row)] for row in rows_by_id.values()])
    row_ids = np.array(list(rows_by_id))
    queries = [
        ScanQuery(row, row_ids[:index][content_ids[:index] != content_ids[index]])
        for index, row in enumerate(new_rows, len(scanned_rows))
    ]
    video_results = iter_overlaps(queries, rows_by_id, corpus)
    return zip(new_rows, iter_shared_parts(queries, rows_by_id, video_results, audio_corpus), strict=True)


def _run_scan_job(store: Path, names: list[str], new_count: int, progress: ProgressCallback) -> _NamedParts:
    """In a worker, scan the last `new_count` of `names`, and return their parts with the names of their ids."""

    def scan_catalog(catalog: Catalog) -> _NamedParts:
        rows_by_name = {row.name: row for row in catalog.get_rows()}
        scanned_rows, new_rows = (
            [rows_by_name[name] for name in name_group if name in rows_by_name]
            for name_group in (names[:-new_count], names[-new_count:])
        )
        names_by_id = {row.id: row.name for row in rows_by_name.values()}
        results = _scan_batch(open_corpus(catalog), open_audio_corpus(catalog), scanned_rows, new_rows)
        parts_by_name: _NamedParts = {}
        for row, parts in results:
            parts_by_name[row.name] = [
                (names_by_id[part.overlap.query_id], names_by_id[part.overlap.source_id], part) for part in parts
            ]
            progress(len(parts_by_name), len(new_rows))
        return parts_by_name

    with threadpool_limits(1):  # also limits FAISS, because every core has a worker
        return run_with_catalog(store, scan_catalog)
