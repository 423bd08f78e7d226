"""The child process that runs one ingest job. It exits with the server, and its workers exit with it."""

import logging
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mp7gen.common.log_support import format_unexpected_error
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.read_scope import set_read_scope
from mp7gen.filesystem.sidecars import find_unread_sidecars
from mp7gen.ingestion.outcomes import IngestReport, Outcome
from mp7gen.parallel.child_process import ParentConnection
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.server.jobs.job_records import FileResult, JobRequest, JobStage, JobSummary
from mp7gen.server.jobs.source_directories import TABLE_SUFFIXES
from mp7gen.server.served_summary import decode_video_key, encode_video_key
from mp7gen.timecode import format_clock_time

logger = logging.getLogger(__name__)

_NICENESS = 10  # The server's requests then get about nine tenths of a contended core.


@dataclass(frozen=True)
class JobArguments:
    """The parent's only message."""

    store: Path
    roots: list[Path]
    request: JobRequest
    recognition: RecognitionOptions


@dataclass(frozen=True)
class JobProgress:
    stage: JobStage
    fraction: float = 0


def run_job_process() -> None:
    """Run the job that the parent sends.

    Send `JobProgress` and `FileResult` objects, and finally a `JobSummary` or an `Mp7genError`.
    """
    parent = ParentConnection()
    if sys.platform != "win32":
        os.nice(_NICENESS)
        # A service manager or a closed terminal signals every process. If a worker died first, its file would fail.
        for signal_number in signal.SIGTERM, signal.SIGHUP:
            signal.signal(signal_number, signal.SIG_IGN)
    arguments: JobArguments = parent.receive_message()

    def exit_with_parent() -> None:
        try:
            parent.receive_message()
        finally:
            os._exit(0)

    threading.Thread(target=exit_with_parent, name="exit-with-parent", daemon=True).start()
    set_read_scope(arguments.roots)
    try:
        parent.send_message(_run_ingest(arguments, parent.send_message))
    except Mp7genError as error:
        parent.send_message(error)
    except Exception as error:
        logger.exception("unexpected %s in an ingest job", type(error).__name__)
        parent.send_message(Mp7genError(format_unexpected_error(error)))


def _run_ingest(arguments: JobArguments, send_message: Callable[[object], None]) -> JobSummary:
    from mp7gen.ingestion.ingest_runner import ingest

    request = arguments.request
    if arguments.recognition.passes:
        from mp7gen.recognition.recognition_passes import download_models

        send_message(JobProgress("downloading"))
        download_models(arguments.recognition)
        send_message(JobProgress("scanning"))

    def send_progress(completed_bytes: float, total_bytes: float | None) -> None:
        fraction = min(1.0, completed_bytes / total_bytes) if total_bytes else 0.0
        send_message(JobProgress("finishing" if fraction == 1 else "processing", fraction))

    report = ingest(
        [decode_video_key(key) for key in request.sources],
        arguments.store,
        metadata=decode_video_key(request.metadata) if request.metadata else None,
        encoding=request.encoding,
        settings=None,  # A page offers no settings, so it must not replace those that a command chose.
        recognise=arguments.recognition,
        force=request.force,
        accept_changes=request.accept_changes,
        progress=send_progress,
        notify=lambda outcome: send_message(_build_file_result(outcome, arguments.store)),
    )
    skipped_files = _format_skipped_files(report) + ([] if request.metadata else _format_unused_catalogue(report))
    if request.sources and not (report.outcomes or request.metadata):
        raise OptionError("; ".join(["no video or description was found", *skipped_files]))
    return JobSummary(
        record_count=len(report.metadata_updated_paths),
        errors=[*map(format_path, report.error_messages)],
        warnings=[*map(format_path, report.warnings + skipped_files)],
    )


def _build_file_result(outcome: Outcome, store: Path) -> FileResult:
    source = format_path(outcome.source)
    messages = [outcome.message.removeprefix(f"{source}: ")] if outcome.message else []
    messages += outcome.problems
    if outcome.description:
        messages += (f"{problem}; {remedy}" for problem, remedy in find_unread_sidecars(outcome.source))
    if outcome.lost:
        lost_seconds = float(sum(span.duration for span in outcome.lost))
        first_time = format_clock_time(float(outcome.lost[0].start))
        messages.append(f"{lost_seconds:.2f} s could not be decoded, first at {first_time}")
    name = outcome.description.relative_to(store).as_posix() if outcome.description else None
    return FileResult(
        source=source,
        action=outcome.action,
        video=name and encode_video_key(name),
        messages=[*map(format_path, messages)],
    )


def _format_skipped_files(report: IngestReport) -> list[str]:
    counts = Counter(format_path(path.suffix.lower()) or "without a suffix" for path in report.skipped_paths)
    details = ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common())
    return [f"files that are not videos were skipped: {details}"] if counts else []


def _format_unused_catalogue(report: IngestReport) -> list[str]:
    """Return a warning if a source directory has a table, which a user may expect the job to apply."""
    table_paths = [path for path in report.skipped_paths if path.suffix.lower() in TABLE_SUFFIXES]
    advice = "If it is a catalogue, open its folder and press “Use as catalogue” to apply its restrictions"
    return [f"{format_path(path)} was not read. {advice}" for path in table_paths[:1]]
