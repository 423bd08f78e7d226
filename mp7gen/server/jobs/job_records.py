"""The request and the results of an ingest job. A job is saved as JSON, so that it outlasts the server."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from mp7gen.ingestion.outcomes import Action

MAX_JOB_SOURCES = 2000

JobState = Literal["queued", "running", "finished", "failed", "cancelled"]
JobStage = Literal["scanning", "downloading", "processing", "finishing"]
_PathKey = Annotated[str, Field(max_length=4096)]


class JobRequest(BaseModel):
    """The arguments of `ingest`. Paths are those that `GET /api/sources` returns."""

    model_config = ConfigDict(extra="forbid")

    sources: list[_PathKey] = Field(
        default=[],
        max_length=MAX_JOB_SOURCES,
        description="Without sources, the passes are added to every stored video.",
    )
    metadata: _PathKey | None = Field(default=None, description="A catalogue file, or a directory of XML records.")
    encoding: str | None = Field(default=None, max_length=40, description="The encoding of a CSV catalogue.")
    recognise: list[str] = Field(default=[], max_length=10, description="The recognition passes.")
    language: str | None = Field(default=None, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,3}$")
    force: bool = False
    accept_changes: bool = False


class FileResult(BaseModel):
    """What a job did with one source file, or with one of several videos in it."""

    source: str
    action: Action
    video: str | None = None  # The key of its description.
    messages: list[str] = []

    @property
    def is_failure(self) -> bool:
        return self.action in (Action.FAILED, Action.CORRUPT)


class JobSummary(BaseModel):
    """The part of a job's result that is known only at its end."""

    record_count: int = 0  # The descriptions that the catalogue changed.
    errors: list[str] = []
    warnings: list[str] = []


class JobRecord(BaseModel):
    """One ingest job."""

    id: int
    request: JobRequest
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    state: JobState = "queued"
    stage: JobStage = "scanning"
    progress: float = 0  # From 0 to 1.
    is_resumed: bool = False
    error: str | None = None  # Why the job as a whole failed.
    files: list[FileResult] = []
    summary: JobSummary = JobSummary()

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")
