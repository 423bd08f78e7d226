"""Combine the routes of the JSON API, which docs/serve.md documents. Their docstrings appear in `/api/openapi.json`."""

from fastapi import APIRouter

from mp7gen.server.routes import (
    download_routes,
    edit_routes,
    playback_routes,
    search_routes,
    upload_routes,
    video_routes,
)

router = APIRouter()
# `video_routes` must be last: a video's key may contain slashes, so `/videos/{video:path}` matches the other paths too.
for _module in (playback_routes, download_routes, edit_routes, search_routes, upload_routes, video_routes):
    router.include_router(_module.router)
