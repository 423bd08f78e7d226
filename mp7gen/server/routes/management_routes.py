"""API routes that manage the store, which docs/managing.md documents. A read-only server refuses all of them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query
from pydantic import Field, field_validator

from mp7gen.server.edit_requests import ReadOnlyError
from mp7gen.server.jobs.job_queue import JobQueue
from mp7gen.server.jobs.job_records import JobRequest
from mp7gen.server.jobs.source_directories import ForbiddenPathError, SourceListing
from mp7gen.server.management import video_access
from mp7gen.server.management.job_views import JobView, build_job_view
from mp7gen.server.management.status_view import CHECK_TEXTS, StatusView, build_status_view
from mp7gen.server.management.video_access import WithdrawnVideo
from mp7gen.server.routes.dependencies import ServerStateDependency, SummaryDependency
from mp7gen.server.search_requests import Pagination

MAX_LISTED_JOB_ITEMS = 20


def require_writable_store(server_state: ServerStateDependency) -> None:
    if server_state.read_only:
        raise ReadOnlyError("the store is served read-only")


def _get_job_queue(server_state: ServerStateDependency) -> JobQueue:
    if not server_state.job_queue:
        raise ForbiddenPathError("the server may not read any directory; start it with --ingest-from")
    return server_state.job_queue


JobQueueDependency = Annotated[JobQueue, Depends(_get_job_queue)]
router = APIRouter(prefix="/api", dependencies=[Depends(require_writable_store)])


class ListSourcesRequest(Pagination):
    """The query parameters that select a directory's entries."""

    path: str | None = Field(None, max_length=4096, description="By default, the allowed directories are listed.")
    words: str = Field("", max_length=500, description="A substring of the names to list.")


class StatusRequest(Pagination):
    """The query parameters that select findings."""

    check: str | None = Field(None, description=", ".join(CHECK_TEXTS))

    @field_validator("check")
    @classmethod
    def validate_check(cls, check: str | None) -> str | None:
        if check and check not in CHECK_TEXTS:
            raise ValueError(f"it must be one of {', '.join(CHECK_TEXTS)}")
        return check or None


@dataclass(frozen=True)
class JobList:
    jobs: list[JobView]


@dataclass(frozen=True)
class WithdrawalList:
    withdrawals: list[WithdrawnVideo]
    total: int


@dataclass(frozen=True)
class AccessResponse:
    restricted: bool


@router.get("/sources")
def get_sources(job_queue: JobQueueDependency, list_request: Annotated[ListSourcesRequest, Query()]) -> SourceListing:
    """List the subdirectories, videos, descriptions and catalogues in a directory that the server may read."""
    return job_queue.directories.list_directory(list_request.path, list_request.words, list_request.page_slice)


@router.post("/jobs", status_code=202)
def post_job(server_state: ServerStateDependency, job_queue: JobQueueDependency, job_request: JobRequest) -> JobView:
    """Queue an ingest job."""
    return get_job(server_state, job_queue, job_queue.add_job(job_request))


@router.get("/jobs")
def get_jobs(server_state: ServerStateDependency, job_queue: JobQueueDependency) -> JobList:
    """List the jobs, newest first, each with the first 20 of its files and messages."""
    return JobList([build_job_view(server_state, job, MAX_LISTED_JOB_ITEMS) for job in job_queue.list_jobs()])


@router.get("/jobs/{number}")
def get_job(server_state: ServerStateDependency, job_queue: JobQueueDependency, number: int) -> JobView:
    """Return a job with all its files and messages."""
    return build_job_view(server_state, job_queue.get_job(number))


@router.post("/jobs/{number}/cancel")
def post_cancellation(server_state: ServerStateDependency, job_queue: JobQueueDependency, number: int) -> JobView:
    """Cancel a job, unless it has ended. The videos that it has stored remain."""
    job_queue.cancel_job(number)
    return get_job(server_state, job_queue, number)


@router.get("/status")
def get_status(server_state: ServerStateDependency, status_request: Annotated[StatusRequest, Query()]) -> StatusView:
    """Return what needs attention in the store, as `mp7gen status` does."""
    return build_status_view(server_state, status_request.check, status_request.page_slice)


@router.post("/videos/{video:path}/access")
def post_access(
    server_state: ServerStateDependency, summary: SummaryDependency, restricted: Annotated[bool, Body(embed=True)]
) -> AccessResponse:
    """Restrict a video, or lift all its restrictions."""
    video_access.set_restriction(server_state, summary, restricted=restricted)
    return AccessResponse(restricted)


@router.post("/videos/{video:path}/withdraw")
def post_withdrawal(server_state: ServerStateDependency, summary: SummaryDependency) -> WithdrawnVideo:
    """Withdraw a video, as `mp7gen remove` does."""
    return video_access.withdraw_video(server_state, summary)


@router.get("/withdrawals")
def get_withdrawals(server_state: ServerStateDependency, pagination: Annotated[Pagination, Query()]) -> WithdrawalList:
    """List the withdrawn videos, newest first."""
    videos = video_access.list_withdrawn_videos(server_state)
    return WithdrawalList(videos[pagination.page_slice], len(videos))


@router.post("/withdrawals/{withdrawal}/undo")
def post_withdrawal_undo(server_state: ServerStateDependency, withdrawal: str) -> WithdrawnVideo:
    """Restore a withdrawn description, byte for byte."""
    return video_access.restore_video(server_state, withdrawal)
