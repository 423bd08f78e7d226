"""Present ingest jobs to clients."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.tables import ENCODING_ADVICE
from mp7gen.ingestion.outcomes import Action
from mp7gen.server.jobs.job_records import FileResult, JobRecord, JobRequest, JobStage, JobState
from mp7gen.server.served_summary import decode_video_key
from mp7gen.server.state import ServerState


@dataclass(frozen=True)
class JobView:
    """An ingest job. Its lists may be truncated: `omitted_count` is the number of items that they lack."""

    id: int
    title: str
    request: JobRequest
    created: datetime
    state: JobState
    stage: JobStage
    progress: float
    is_resumed: bool
    error: str | None
    counts: dict[Action, int]
    record_count: int
    files: list[FileResult]  # Failures come first, and then the other files that have messages.
    errors: list[str]
    warnings: list[str]
    omitted_count: int


def format_page_message(server_state: ServerState, message: str) -> str:
    """Format a message of the command line as a sentence for a page, with short paths and without backticks."""
    message = message.replace(ENCODING_ADVICE, "choose its encoding under Catalogue").replace("`", "")
    text = server_state.format_user_message(message)
    return server_state.source_directories.format_relative_paths(text)


def build_job_view(server_state: ServerState, job: JobRecord, max_items: int | None = None) -> JobView:
    """Return the view of `job`, with at most `max_items` in each list."""

    def format_messages(messages: list[str]) -> list[str]:
        return [format_page_message(server_state, message) for message in messages]

    def format_file(result: FileResult) -> FileResult:
        source = server_state.source_directories.format_relative_paths(result.source)
        return result.model_copy(update={"source": source, "messages": format_messages(result.messages)})

    files = sorted(
        job.files, key=lambda result: (not result.is_failure, not result.messages, result.action is Action.UNCHANGED)
    )
    errors, warnings = job.summary.errors, job.summary.warnings
    return JobView(
        **job.model_dump(include={"id", "created", "state", "stage", "progress", "is_resumed"}),
        title=_format_job_title(job.request),
        request=job.request,
        error=job.error and format_page_message(server_state, job.error),
        counts=dict(Counter(result.action for result in job.files)),
        record_count=job.summary.record_count,
        files=[*map(format_file, files[:max_items])],
        errors=format_messages(errors[:max_items]),
        warnings=format_messages(warnings[:max_items]),
        omitted_count=sum(len(items) - len(items[:max_items]) for items in (files, errors, warnings)),
    )


def _format_job_title(request: JobRequest) -> str:
    keys = filter(None, (*request.sources, request.metadata))
    names = [format_path(Path(decode_video_key(key)).name) for key in keys]
    title = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
    return title or "All stored videos"
