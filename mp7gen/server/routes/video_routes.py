"""API routes that list the stored videos and return the details of one."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from mp7gen.server import schemas
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
    SummaryDependency,
)
from mp7gen.server.search_requests import Pagination
from mp7gen.server.video_listing import SortOrder, VideoState, list_videos

router = APIRouter(prefix="/api")


class ListVideosRequest(Pagination):
    """The query parameters that filter and sort the list of videos."""

    words: str = Field("", max_length=500, description="Substrings of the catalogue record or file name.")
    state: VideoState | None = None
    order: SortOrder = "title"


@router.get("/videos")
def get_videos(
    server_state: ServerStateDependency, list_request: Annotated[ListVideosRequest, Query()]
) -> schemas.VideoListResponse:
    """List the stored videos."""
    video_listing = server_state.run_with_catalog(
        lambda catalog: list_videos(server_state, catalog, list_request.words, list_request.state, list_request.order)
    )
    items = [
        schemas.VideoListItem.from_summary(summary, video_listing.states_by_summary[summary])
        for summary in video_listing.summaries[list_request.page_slice]
    ]
    return schemas.VideoListResponse(
        items, len(video_listing.summaries), server_state.format_user_messages(video_listing.catalog_errors)
    )


@router.get("/videos/{video:path}")
def get_video_details(server_state: ServerStateDependency, summary: SummaryDependency) -> schemas.VideoDetails:
    """Return a video's metadata, scenes, shots and tracks."""
    return schemas.VideoDetails.from_description(summary.key, *server_state.read_description(summary))
