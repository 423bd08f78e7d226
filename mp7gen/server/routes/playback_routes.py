"""API routes that return the frames and viewing copies of stored videos and of uploads."""

import asyncio
import logging
from dataclasses import replace
from threading import Event
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, Response
from pydantic import Field

from mp7gen.errors import Mp7genError
from mp7gen.server import frame_requests
from mp7gen.server.audio_choices import list_audio_choices, select_audio_track
from mp7gen.server.proxy import ProxySource, ViewingCopy
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
    StoredSourceDependency,
    SummaryDependency,
    UploadSourceDependency,
)
from mp7gen.server.state import NotFoundError
from mp7gen.video.file_probe import is_browser_playable

logger = logging.getLogger(__name__)

router = APIRouter(prefix="/api")

_BROWSER_CACHE_HEADERS = {"Cache-Control": "private, max-age=86400"}
TimeParameter = Annotated[float, Query(ge=0, le=1e8, description="The time in seconds.")]
EndTimeParameter = Annotated[float | None, Query(ge=0, le=1e8, description="The end of a waveform, in seconds.")]
PrefetchTimesParameter = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e8)], ...],
    Query(max_length=12, description="The times of other frames to decode and cache."),
]
LongestSideParameter = Annotated[int, Query(ge=16, le=1920, description="The length of the longer side, in pixels.")]


@router.get("/videos/{video:path}/picture", response_class=Response)
async def get_video_frame(
    server_state: ServerStateDependency,
    summary: SummaryDependency,
    t: TimeParameter,
    side: LongestSideParameter = 384,
    also: PrefetchTimesParameter = (),
    end: EndTimeParameter = None,
) -> Response:
    """Return the frame at time `t` as JPEG. For an offline video, return a placeholder with the header `X-Stand-In`.

    For an audio recording, return the waveform from `t` to `end`, or else around `t`.
    """
    if summary.row.media.is_audio_only:
        jpeg = await frame_requests.fetch_waveform(server_state, summary, t, end, side)
        return Response(jpeg, headers=_BROWSER_CACHE_HEADERS, media_type="image/jpeg")
    try:
        jpeg = await frame_requests.fetch_frame(server_state, summary, t, side, also)
    except Mp7genError as error:
        logger.debug("rendering a placeholder for the frame: %s", error)
        placeholder_jpeg = await anyio.to_thread.run_sync(
            frame_requests.render_placeholder_jpeg, server_state, summary, t
        )
        if not placeholder_jpeg:
            raise
        return Response(placeholder_jpeg, headers={"X-Stand-In": "true"}, media_type="image/jpeg")
    return Response(jpeg, headers=_BROWSER_CACHE_HEADERS, media_type="image/jpeg")


def _can_serve_file(source: ProxySource) -> bool:
    """Return whether browsers get the original file. Never an audio file, in which they may seek inexactly."""
    return not source.is_audio_only and is_browser_playable(source.video_file)


@router.get("/videos/{video:path}/copy")
def get_viewing_copy(
    server_state: ServerStateDependency, summary: SummaryDependency, source: StoredSourceDependency
) -> ViewingCopy:
    """Return how to play a video: from the URL `file` if it is set, and otherwise as a sequence of fragments."""
    return replace(
        server_state.proxy_service.describe_viewing_copy(source),
        file=f"{summary.api_url}/file" if _can_serve_file(source) else None,
        audio_tracks=list_audio_choices(source),
    )


@router.get("/videos/{video:path}/copy/{number:int}", response_class=Response)
async def get_fragment(
    request: Request,
    server_state: ServerStateDependency,
    source: StoredSourceDependency,
    number: int,
    audio: Annotated[str, Query(max_length=2000, description="The `id` of one of the `audio_tracks`.")] = "",
) -> Response:
    """Return fragment `number` of the viewing copy, as fragmented MP4."""
    source = select_audio_track(source, audio)
    # A client that seeks disconnects, and then needs the CPU for the fragments at its new position.
    cancel_event = Event()

    async def wait_for_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cancel_event.set()

    disconnect_task = asyncio.create_task(wait_for_disconnect())
    try:
        fragment = await anyio.to_thread.run_sync(server_state.proxy_service.get_fragment, source, number, cancel_event)
    finally:
        disconnect_task.cancel()
    return Response(fragment, media_type="video/mp4")


@router.get("/videos/{video:path}/file", response_class=Response)
def get_video_file(source: StoredSourceDependency) -> Response:
    """Return the original video file, if browsers can play it. The `Range` header is supported."""
    if not _can_serve_file(source):
        raise NotFoundError("browsers cannot play this file's format; request `/copy` instead")
    return FileResponse(source.video_file.path, media_type="video/mp4", headers={"Cache-Control": "private, no-cache"})


@router.get("/uploads/{upload}/picture", response_class=Response)
def get_upload_frame(
    server_state: ServerStateDependency,
    source: UploadSourceDependency,
    upload: str,
    t: TimeParameter,
    side: LongestSideParameter = 384,
) -> Response:
    """Return the frame of an upload at time `t` as JPEG, or the waveform around `t` if it is an audio file."""
    if waveform := server_state.uploads[upload].waveform:
        jpeg = frame_requests.render_waveform_jpeg(waveform, t, None, side)
    else:
        jpeg = server_state.proxy_service.get_frame(source, t, side)
    return Response(jpeg, headers=_BROWSER_CACHE_HEADERS, media_type="image/jpeg")


@router.get("/uploads/{upload}/copy")
def get_upload_viewing_copy(server_state: ServerStateDependency, source: UploadSourceDependency) -> ViewingCopy:
    """Return how to play an upload as a sequence of fragments."""
    return server_state.proxy_service.describe_viewing_copy(source)


@router.get("/uploads/{upload}/copy/{number:int}", response_class=Response)
async def get_upload_fragment(
    request: Request, server_state: ServerStateDependency, source: UploadSourceDependency, number: int
) -> Response:
    """Return fragment `number` of an upload's viewing copy, as fragmented MP4."""
    return await get_fragment(request, server_state, source, number)
