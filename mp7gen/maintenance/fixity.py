"""Compare each stored video's files with the size and the SHA-256 in its description."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.editing.merge import corrupt_copies
from mp7gen.errors import LimitError, MissingFileError, Mp7genError, VideoError
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import DEFAULT_TIMEOUT_SECONDS, Job
from mp7gen.settings import Settings
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.source_records import SourceRecord
from mp7gen.store.source_signature import compute_source_signature
from mp7gen.video.sources.media_source import MediaSource
from mp7gen.video.sources.source_resolution import resolve_source_by_size, strip_title_number

# Without `verify`, modified files are read up to this total, which takes about two seconds from a hard disk.
QUICK_READ_BYTES = 256 << 20
_COMMIT_INTERVAL_SECONDS = 10  # Committing each checksum would take longer than hashing a small file.
_DECODING_COST_FACTOR = 16  # A byte that is decoded counts as this many.


class FileState(Enum):
    """The result of checking a video's files."""

    VERIFIED = auto()  # They were read, and have the described checksum.
    UNCHANGED = auto()  # They were not read, and nothing indicates a change.
    UNVERIFIABLE = auto()  # The description has no checksum, or a remote URI.
    OFFLINE = auto()
    CHANGED = auto()  # They may be a new version, or have not been read since they were modified.
    CORRUPT = auto()


@dataclass(frozen=True, slots=True)
class FileCheck:
    """The state of the files of `row`. `cause` explains any state that needs attention."""

    row: CatalogRow
    state: FileState
    cause: str = ""
    media_source: MediaSource | None = None
    stat_signature: str = ""  # From before the files were read, so that a change during the read is detected later.
    is_modified: bool = False  # The size or the timestamps differ from the recorded ones.


@dataclass(frozen=True, slots=True)
class FixityOptions:
    """The arguments of `status` that determine which files are read, and how."""

    verify: bool = False
    worker_count: int | None = None
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS


def check_video_files(
    catalog: Catalog, rows: Sequence[CatalogRow], options: FixityOptions, progress: ProgressCallback | None = None
) -> list[FileCheck]:
    """Return the check of each of `rows`, and record the checksums that were computed. `progress` is in bytes."""
    check_by_id = {row.id: _check_file_metadata(catalog, row) for row in rows}
    check_by_job: dict[Job, FileCheck] = {}
    size_by_job: dict[Job, int] = {}
    remaining_bytes = QUICK_READ_BYTES
    for check in check_by_id.values():
        if not (check.media_source and check.row.media.sha256 and (options.verify or check.is_modified)):
            continue
        size_bytes = check.media_source.size
        has_same_size = check.row.media.file_size in (None, size_bytes)
        cost_bytes = size_bytes if has_same_size else size_bytes * _DECODING_COST_FACTOR
        if options.verify or cost_bytes <= remaining_bytes:
            remaining_bytes -= cost_bytes
            arguments = (None if has_same_size else check.row.path.absolute(),)
            job = Job(_examine_video, check.media_source, arguments, options.timeout_seconds)
            check_by_job[job], size_by_job[job] = check, size_bytes
    completed_bytes, total_bytes = 0, sum(size_by_job.values())

    def report_progress(fraction_by_job: dict[Job, float]) -> None:
        if progress:
            running_bytes = sum(fraction * size_by_job[job] for job, fraction in fraction_by_job.items())
            progress(completed_bytes + running_bytes, total_bytes)

    record_by_path: dict[str, SourceRecord] = {}
    commit_time = time.monotonic()
    with WorkerPool(options.worker_count) as pool:
        # Start with the largest, so that the run does not end with one long video on one core.
        jobs = sorted(size_by_job, key=size_by_job.__getitem__, reverse=True)
        for job, result in pool.run_jobs(jobs, on_progress=report_progress):
            completed_bytes += size_by_job[job]
            check_by_id[check_by_job[job].row.id] = _apply_result(catalog, check_by_job[job], result, record_by_path)
            if time.monotonic() > commit_time + _COMMIT_INTERVAL_SECONDS:
                catalog.put_source_records(record_by_path)
                record_by_path, commit_time = {}, time.monotonic()
    if record_by_path:
        catalog.put_source_records(record_by_path)
    return list(check_by_id.values())


def _check_file_metadata(catalog: Catalog, row: CatalogRow) -> FileCheck:
    """Check `row` by the size and timestamps of its files, and by the checksum that was last computed for them."""
    media = row.media
    if row.video_path is None:
        if not media.uri or media.uri.startswith("urn:sha256:"):
            return FileCheck(row, FileState.OFFLINE, f"{format_path(row.path)} has no location for its video")
        return FileCheck(row, FileState.UNVERIFIABLE)
    try:
        with translate_os_errors(row.video_path):
            strip_title_number(row.video_path).stat()
        if not media.sha256:
            return FileCheck(row, FileState.UNVERIFIABLE)
        media_source = resolve_source_by_size(row.video_path, media.file_size)
        stat_signature = compute_source_signature(media_source)
    except MissingFileError:
        return FileCheck(row, FileState.OFFLINE, "the file was not found")
    except Mp7genError as error:
        return FileCheck(row, FileState.OFFLINE, _format_read_error(row, error))
    check = FileCheck(row, FileState.UNCHANGED, "", media_source, stat_signature)
    record = catalog.get_source_record(os.path.realpath(media_source))
    if record and record.video_sha256 and record.is_current(stat_signature):
        return check if record.video_sha256 == media.sha256 else _classify_mismatch(catalog, check, record.video_sha256)
    if media.file_size not in (None, media_source.size):
        cause = corrupt_copies.format_size_change(media, media_source.size)
        return replace(
            check, state=FileState.CHANGED, cause=f"{cause}, so it is corrupt or a new version", is_modified=True
        )
    if record is None:  # The catalog was deleted, or the description was imported.
        return check
    if not record.may_have_new_content(stat_signature):
        return replace(check, is_modified=True)
    cause = "it was modified after its checksum was last computed"
    return replace(check, state=FileState.CHANGED, cause=cause, is_modified=True)


def _format_read_error(row: CatalogRow, error: Mp7genError) -> str:
    return f"it cannot be read: {str(error).removeprefix(f'{format_path(row.video_path or row.path)}: ')}"


def _classify_mismatch(catalog: Catalog, check: FileCheck, sha256: str, cause: str | None = None) -> FileCheck:
    """Return `check` for a file that has `sha256` instead of its checksum, and is not known to be a new version."""
    assert check.media_source
    for other_row in catalog.get_rows_by_video_hash(sha256):
        return replace(check, state=FileState.CHANGED, cause=f"it is now the video of {format_path(other_row.path)}")
    size_change = corrupt_copies.format_size_change(check.row.media, check.media_source.size)
    return replace(check, state=FileState.CORRUPT, cause=cause or size_change)


def _examine_video(
    media_source: MediaSource, description_path: Path | None, progress: ProgressCallback
) -> tuple[str, str | None]:
    """Return the SHA-256 of `media_source`, and why it is corrupt, or None.

    `description_path` is given if the size has changed. Only decoding then shows whether the file is corrupt.
    """
    if description_path is None:
        return media_source.compute_sha256(progress), corrupt_copies.SAME_SIZE_CAUSE
    from mp7gen.pipeline import describe

    old = read(description_path)
    settings = replace(Settings.from_pairs(old.settings), every_frame=True)
    try:
        new = describe(media_source, settings=settings, progress=progress, threads=1)
    except VideoError, LimitError:
        cause = corrupt_copies.format_unreadable_cause(old.media, media_source.size)
        return media_source.compute_sha256(progress), cause
    return new.media.sha256 or "", corrupt_copies.find_corruption(old, new)


def _apply_result(
    catalog: Catalog,
    check: FileCheck,
    result: tuple[str, str | None] | Mp7genError,
    record_by_path: dict[str, SourceRecord],
) -> FileCheck:
    """Return `check` updated with the `result` of `_examine_video`.

    The checksum of an intact or corrupt file is added to `record_by_path`, for `ingest` and the next `status`.
    """
    assert check.media_source
    if isinstance(result, Mp7genError):
        return replace(check, state=FileState.OFFLINE, cause=_format_read_error(check.row, result))
    sha256, corruption_cause = result
    if sha256 != check.row.media.sha256 and corruption_cause is None:
        return replace(check, state=FileState.CHANGED, cause="it is a new version or a different recording")
    record_by_path[os.path.realpath(check.media_source)] = SourceRecord(check.stat_signature, sha256)
    if sha256 == check.row.media.sha256:
        return replace(check, state=FileState.VERIFIED, cause="")
    return _classify_mismatch(catalog, check, sha256, corruption_cause)
