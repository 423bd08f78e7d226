"""API routes that edit a description, undo an edit, and list the boundaries that need review."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import JSONResponse

from mp7gen.server import edit_requests, review_queue
from mp7gen.server.edit_preconditions import TextConflictError
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
    SummaryDependency,
)

router = APIRouter(prefix="/api")


@router.post("/videos/{video:path}/edits", response_model=edit_requests.EditResponse)
def post_edit(
    server_state: ServerStateDependency, summary: SummaryDependency, edit_request: edit_requests.EditRequest
) -> edit_requests.EditResponse | JSONResponse:
    """Apply one edit to a description. The status is 409 if `revision` or `expected` no longer matches.

    If the edit would replace a text other than `expected.text`, the error's body has that text as `current_text`.
    """
    try:
        return edit_requests.apply_edit(server_state, summary, edit_request)
    except TextConflictError as error:
        message = server_state.format_user_message(str(error))
        return JSONResponse({"error": message, "current_text": error.current_text}, 409)


@router.post("/videos/{video:path}/restore")
def post_restore(
    server_state: ServerStateDependency,
    summary: SummaryDependency,
    revision: Annotated[str, Body()],
    to: Annotated[str, Body()],
    merge: Annotated[bool, Body(description="If the file has changed since `revision`, keep those changes.")] = False,
) -> edit_requests.EditResponse:
    """Undo or redo an edit: replace `revision` with `to`, a revision that this server replaced earlier."""
    return edit_requests.restore_revision(server_state, summary, revision, to, merge=merge)


@router.get("/review")
def get_review_queue(server_state: ServerStateDependency, video: str | None = None) -> review_queue.ReviewQueue:
    """Return the low-confidence boundaries of `video`, by default of the first online video that has any."""
    requested_summary = server_state.get_summary(video) if video else None
    return server_state.run_with_catalog(
        lambda catalog: review_queue.build_review_queue(server_state, catalog, requested_summary)
    )
