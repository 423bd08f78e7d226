"""Export a whole store, as one CSV table or as one file for each video."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.export import published_files
from mp7gen.export.description_export import (
    FrameRateOption,
    NoTranscriptError,
    parse_export_options,
    write_parsed_export,
)
from mp7gen.export.export_format import ExportFormat, ExportOptions
from mp7gen.export.formats import shot_list
from mp7gen.export.registry import find_export_format
from mp7gen.fields import SINGLE_VALUED_FIELDS, VIDEO_TABLE_COLUMNS, join_field_values, normalize_heading
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks, translate_os_errors
from mp7gen.filesystem.tables import encode_csv, iter_csv_lines
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.parallel.worker_pool import run_file_jobs
from mp7gen.parallel.worker_process import Job
from mp7gen.publication import is_restricted, publish_name
from mp7gen.store.catalog import run_with_catalog
from mp7gen.store.catalog_row import CatalogRow

_STORE_TABLE_FILE_TYPE = output_guard.OutputType("a store's table")
_VIDEO_COLUMNS = "description", "identifier", "video_title", "date", "rights"
_JOB_TIMEOUT_SECONDS = 3600


@dataclass(slots=True)
class StoreExport:
    """The result of `export_store`.

    `table` holds the CSV data if no output path was given. `problems` has an error message for each video that was
    skipped.
    """

    files: list[Path] = field(default_factory=list)
    table: bytes | None = None
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def export_store(
    store: StrPath,
    output: StrPath | None = None,
    to: str | None = None,
    *,
    level: str | None = None,
    rate: FrameRateOption = None,
    track: str | None = None,
    base_url: str | None = None,
    publish_field: str | Iterable[str] = (),
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
) -> StoreExport:
    """Export every description in `store` to the directory `output`, or as one table if that is a .csv file or None.

    A table also accepts the `level` "video", which gives one row of metadata for each video. The other options are
    those of `write_export`. A publishing format omits restricted videos, and deletes their earlier exports in `output`.
    """
    export_format = find_export_format(to, output)
    publish_field = [publish_field] if isinstance(publish_field, str) else list(publish_field)
    is_table = export_format is shot_list.FORMAT and (output is None or Path(output).suffix.lower() == ".csv")
    is_video_table = is_table and level == "video"
    if is_video_table and (rate or track):
        raise OptionError(f"--{'rate' if rate else 'track'} does not apply to --level video, which lists no shots")
    options = parse_export_options(
        export_format,
        level=None if is_video_table else level,
        rate=rate or None,
        track=track,
        base_url=base_url,
        publish_field=publish_field,
    )._replace(overwrite=overwrite)
    if is_table:
        output_guard.check_output(output, _STORE_TABLE_FILE_TYPE, overwrite=overwrite)
    elif output is None or Path(output).is_file() or str(output).lower().endswith(export_format.suffix):
        raise OptionError(f"a store is exported as one {export_format.name} file per video, so -o must be a directory")
    elif resolve_symlinks(output).is_relative_to(resolve_symlinks(store)):
        raise OptionError(f"{format_path(output)}: the output directory must be outside the store")
    rows, problems = run_with_catalog(store, lambda catalog: (catalog.get_rows(), catalog.problems))
    result = StoreExport(problems=[problem.message for problem in problems])
    if output is not None and not export_format.is_working_format:
        result.notices.extend(_iter_unused_field_notices(publish_field, rows))
        rows = _select_published_rows(Path(store), rows, Path(output), export_format, options, result)
    elif restricted_count := sum(is_restricted(row.metadata) for row in rows):
        result.notices.append(
            f"{restricted_count} of {len(rows)} videos are restricted, and included: {export_format.name} is for staff"
        )
    if output is not None and not is_table:
        _export_to_directory(rows, Path(output), export_format, options, result, progress)
        return result
    data = _render_metadata_table(rows) if is_video_table else _render_shot_table(rows, options, result, progress)
    if output is None:
        result.table = data
    else:
        output_guard.write_output(output, data, _STORE_TABLE_FILE_TYPE, overwrite=overwrite)
        result.files.append(Path(output))
    return result


def _iter_unused_field_notices(headings: Iterable[str], rows: list[CatalogRow]) -> Iterator[str]:
    """Yield a notice for each of `headings`, as the user typed it, that is not a private column of any of `rows`."""
    stored_headings = {normalize_heading(heading) for row in rows for heading, _ in row.metadata.fields}
    for heading in dict.fromkeys(headings):
        if normalize_heading(heading) not in stored_headings:
            yield f"--publish-field {heading!r} has no effect: no video has such a private column"


def _select_published_rows(
    store: Path,
    rows: list[CatalogRow],
    output_directory: Path,
    export_format: ExportFormat,
    options: ExportOptions,
    result: StoreExport,
) -> list[CatalogRow]:
    """Return the unrestricted ones of `rows`, and delete the earlier exports of restricted and withdrawn videos."""
    published_rows = [row for row in rows if not is_restricted(row.metadata)]
    if restricted_count := len(rows) - len(published_rows):
        result.notices.append(f"left out {restricted_count} of {len(rows)} videos, which the access field restricts")
    for path, earlier_format in published_files.find_hidden_exports(store, rows, output_directory):
        # `overwrite` is the user's consent only for files in the requested format.
        overwrite = options.overwrite and earlier_format is export_format
        try:
            published_files.delete_export(path, earlier_format, overwrite=overwrite)
            result.notices.append(f"{format_path(path)}: deleted, because the video is restricted or withdrawn")
        except Mp7genError as error:
            result.problems.append(f"an export of a restricted or withdrawn video must be deleted manually: {error}")
    published_files.record_export_names(published_rows, output_directory)
    return published_rows


def _iter_job_results(
    jobs: list[Job], result: StoreExport, progress: ProgressCallback | None
) -> Iterator[tuple[Job, Any]]:
    """Run `jobs` and yield (job, return value) in order. Failures are appended to `result.problems` instead."""
    with closing(run_file_jobs(jobs, in_order=True)) as outcomes:
        for completed_count, (job, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, Mp7genError):
                name = format_path(job.path)
                result.problems.append(str(outcome) if str(outcome).startswith(name) else f"{name}: {outcome}")
            else:
                yield job, outcome
            if progress:
                progress(completed_count, len(jobs))


def _render_metadata_table(rows: list[CatalogRow]) -> bytes:
    """Return a CSV table with one row for each video, in the columns that `ingest --metadata` reads."""
    records = [join_field_values(row.metadata) for row in rows]
    extra_columns = [
        name
        for name in dict.fromkeys(name for record in records for name in record)
        if name not in SINGLE_VALUED_FIELDS
    ]
    values = (
        (
            row.video_display_name,
            *map(record.get, SINGLE_VALUED_FIELDS),
            round(float(row.span.duration), 3),
            *map(record.get, extra_columns),
        )
        for row, record in zip(rows, records, strict=True)
    )
    return encode_csv((*VIDEO_TABLE_COLUMNS, *extra_columns), values)


def _render_video_shot_rows(path: str, name: str, options: ExportOptions, progress: ProgressCallback) -> bytes:
    """Return the CSV rows, without a header, for the description at `path`."""
    description = read(path)
    metadata = description.metadata
    video_values = name, metadata.identifier, metadata.title, metadata.date, metadata.rights
    shot_rows = shot_list.iter_shot_rows(description, options.level or "shot", options)
    return b"".join(islice(iter_csv_lines((), ((*video_values, *row) for row in shot_rows)), 1, None))


def _render_shot_table(
    rows: list[CatalogRow], options: ExportOptions, result: StoreExport, progress: ProgressCallback | None
) -> bytes:
    jobs = [Job(_render_video_shot_rows, str(row.path), (row.name, options)) for row in rows]
    chunks = [
        *iter_csv_lines((*_VIDEO_COLUMNS, *shot_list.SHOT_LIST_COLUMNS), ()),
        *(lines for _, lines in _iter_job_results(jobs, result, progress)),
    ]
    return b"".join(chunks if all(map(bytes.isascii, chunks)) else [codecs.BOM_UTF8, *chunks])


def _export_description(
    path: str, output: Path, format_name: str, options: ExportOptions, progress: ProgressCallback
) -> list[str] | None:
    """Export the description at `path` and return its warnings, or None if it has no transcript to export."""
    with translate_os_errors(output):
        output.parent.mkdir(parents=True, exist_ok=True)
    try:
        return write_parsed_export(path, output, find_export_format(format_name), options)
    except NoTranscriptError:
        return None


def _export_to_directory(
    rows: list[CatalogRow],
    output_directory: Path,
    export_format: ExportFormat,
    options: ExportOptions,
    result: StoreExport,
    progress: ProgressCallback | None,
) -> None:
    """Write one file for each of `rows`. A working format keeps the store's names and subdirectories."""
    jobs = []
    for row, video_name in zip(rows, published_files.assign_video_names(rows), strict=True):
        video_options = export_format.adapt_options_to_video(options, video_name)
        if row.video_path and video_options.video_url and video_name != row.video_path.name:
            result.notices.append(
                f"{format_path(row.video_display_name)}: another video has this file name, "
                f"so publish it as {video_options.video_url}"
            )
        name = row.name if export_format.is_working_format else publish_name(row.name)
        arguments = output_directory / Path(name).with_suffix(export_format.suffix), export_format.name, video_options
        jobs.append(Job(_export_description, str(row.path), arguments, _JOB_TIMEOUT_SECONDS))
    no_transcript_count = 0
    for job, warnings in _iter_job_results(jobs, result, progress):
        if warnings is None:
            no_transcript_count += 1
        else:
            result.files.append(job.arguments[0])
            result.notices += (f"{format_path(job.path)}: {warning}" for warning in warnings)
    if no_transcript_count:
        result.notices.append(f"skipped {no_transcript_count} of {len(rows)} videos, which have no transcript")
