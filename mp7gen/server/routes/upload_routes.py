"""API routes that receive a still image or a clip, and find it in the store."""

from typing import Any

import anyio
from fastapi import APIRouter, Request

from mp7gen.server import schemas
from mp7gen.server.public_url import build_public_path
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
)
from mp7gen.server.upload_matching import match_upload

router = APIRouter(prefix="/api")


@router.post("/uploads")
async def receive_upload(server_state: ServerStateDependency, request: Request, name: str = "") -> dict[str, Any]:
    """Identify a still image or a clip, sent as the raw request body."""
    with server_state.uploads.create_upload(name) as upload:
        async with await anyio.open_file(upload.path, "wb") as upload_file:
            async for block in request.stream():
                await upload_file.write(block)
        await anyio.to_thread.run_sync(match_upload, server_state, upload)
    return await anyio.to_thread.run_sync(get_upload_matches, server_state, upload.id)


@router.get("/uploads/{upload}")
def get_upload_matches(server_state: ServerStateDependency, upload: str) -> dict[str, Any]:
    """Return the result of `match` for an upload."""
    answer = match_upload(server_state, server_state.uploads[upload])
    return {
        "upload": upload,
        "page": build_public_path(f"/identify?upload={upload}"),
        "verdict": answer.verdict,
        "matches": [
            schemas.serialize_match(match, server_state.get_summary_by_path(match.description))
            for match in answer.matches
        ],
        "lost": answer.lost,
        "notices": server_state.format_user_messages(answer.unsearched),
    }
