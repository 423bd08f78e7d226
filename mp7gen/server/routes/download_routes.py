"""API routes that return a description, an export or selected hits as a file attachment."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote

from anyio import from_thread
from fastapi import APIRouter
from fastapi import Path as PathParameter
from fastapi.responses import FileResponse, Response
from starlette.background import BackgroundTask

from mp7gen.export.description_export import NoTranscriptError, export_as, parse_export_options, render_parsed_export
from mp7gen.export.registry import find_export_format
from mp7gen.server import downloads, frame_requests
from mp7gen.server.download_jobs import DownloadContents, DownloadJob
from mp7gen.server.public_url import build_public_path
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
    SummaryDependency,
)
from mp7gen.server.served_manifest import render_served_manifest
from mp7gen.server.state import NotFoundError, ServerState

router = APIRouter(prefix="/api")

_MAX_POLL_WAIT_SECONDS = 1

DownloadId = Annotated[str, PathParameter(pattern="^[0-9a-f]{32}$", description="32 random hexadecimal digits.")]


def _make_attachment_headers(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='', errors='replace')}"}


@router.get("/videos/{video:path}/export", response_class=Response)
def export_description(
    server_state: ServerStateDependency,
    summary: SummaryDependency,
    to: str = "xml",
    level: str | None = None,
    track: str | None = None,
) -> Response:
    """Return the description's XML, or the description in any format of `mp7gen export`."""
    description, key_path = server_state.read_description(summary)[0], Path(summary.key)
    policy = server_state.policy
    field_names = policy.field_names if policy else ()

    def get_frame_jpeg(seconds: float, longest_side: int) -> bytes:
        return from_thread.run(frame_requests.fetch_frame, server_state, summary, seconds, longest_side, ())

    if to == "xml":
        data = export_as(description, "mpeg7", publish_field=field_names) if policy else description.originals[0].xml
        suffix = key_path.suffix
    elif (export_format := find_export_format(to)).name == "iiif":
        options = parse_export_options(export_format, level=level, track=track, publish_field=field_names)
        data = render_served_manifest(export_format.build_request(description, None, options), summary)
        suffix = export_format.suffix
    else:
        published_names = () if export_format.is_working_format else field_names
        options = parse_export_options(export_format, level=level, track=track, publish_field=published_names)
        options = options._replace(get_frame_jpeg=get_frame_jpeg)
        data, _ = render_parsed_export(description, export_format, options, None if policy else summary.row.path)
        if not data:
            raise NoTranscriptError(f"{summary.title} has no transcript")
        suffix = export_format.suffix
    return Response(
        data, headers=_make_attachment_headers(key_path.stem + suffix), media_type="application/octet-stream"
    )


def _send_download(path: Path, contents: DownloadContents, background: BackgroundTask | None = None) -> Response:
    headers = _make_attachment_headers(contents.file_name) | {"X-Left-Out": str(len(contents.omissions))}
    media_type = "application/zip" if contents.file_name.endswith(".zip") else "application/octet-stream"
    return FileResponse(path, headers=headers, media_type=media_type, background=background)


@router.post("/downloads", response_class=Response)
def download_hits(server_state: ServerStateDependency, download_request: downloads.DownloadRequest) -> Response:
    """Return `hits` as one file. `X-Left-Out` counts the hits and videos that it lacks."""
    with ExitStack() as exit_stack:
        path = Path(exit_stack.enter_context(TemporaryDirectory(prefix="mp7gen-download-")), "download")
        contents = downloads.write_download(server_state, download_request, path)
        return _send_download(path, contents, BackgroundTask(exit_stack.pop_all().close))


def _find_valid_job(server_state: ServerState, download_id: str) -> DownloadJob | None:
    """Return the job `download_id`, unless one of its videos was removed or restricted since it started."""
    job = server_state.downloads.find_job(download_id)
    video_keys = job.contents.video_keys if job and job.contents else ()
    if len(downloads.find_summaries(server_state, video_keys)) == len(video_keys):
        return job
    server_state.downloads.discard_job(download_id)
    return None


@router.post("/downloads/{download}")
def prepare_download(
    server_state: ServerStateDependency, download: DownloadId, download_request: downloads.DownloadRequest
) -> dict[str, Any]:
    """Prepare the file in the background. Repeat the request until `file`, its URL, is not null."""
    downloads.require_any_video(server_state, download_request)  # A job may not fail within this request's wait.
    writer = partial(downloads.write_download, server_state, download_request)
    job = server_state.downloads.start_job(download, download_request, writer)
    if job.finished.wait(_MAX_POLL_WAIT_SECONDS) and job.error and not job.is_discarded:
        server_state.downloads.discard_job(download)
        raise job.error
    if not job.contents or not _find_valid_job(server_state, download):
        return {"file": None, "share_done": job.progress_fraction}
    return {
        "file": build_public_path(f"/api/downloads/{download}"),
        "share_done": 1,
        "name": job.contents.file_name,
        "left_out": job.contents.omissions,
    }


@router.get("/downloads/{download}", response_class=Response)
def get_prepared_download(server_state: ServerStateDependency, download: DownloadId) -> Response:
    """Return the file that was prepared."""
    job = _find_valid_job(server_state, download)
    if not job or not job.contents:
        raise NotFoundError("this download is not ready, or has expired")
    return _send_download(job.path, job.contents)


@router.delete("/downloads/{download}", status_code=204)
def cancel_download(server_state: ServerStateDependency, download: DownloadId) -> None:
    """Stop preparing the file, or delete it."""
    server_state.downloads.discard_job(download)
