"""The pages that add videos, show the store's status and list withdrawn videos."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from mp7gen.common.extras import has_extra
from mp7gen.server.management.status_view import CHECK_TEXTS
from mp7gen.server.routes import management_routes
from mp7gen.server.routes.dependencies import ServerStateDependency
from mp7gen.server.routes.html_pages import render_page
from mp7gen.server.search_requests import PagePagination

router = APIRouter(include_in_schema=False, dependencies=[Depends(management_routes.require_writable_store)])


class StatusPageRequest(management_routes.StatusRequest, PagePagination):
    """The query parameters of the status page."""


@router.get("/add")
def render_add_page(request: Request) -> HTMLResponse:
    return render_page(request, "add_videos.html", {"title": "Add videos", "can_recognise": has_extra("recognise")})


@router.get("/status")
def render_status_page(
    request: Request, server_state: ServerStateDependency, list_request: Annotated[StatusPageRequest, Query()]
) -> HTMLResponse:
    status = management_routes.get_status(server_state, list_request)
    jobs = server_state.job_queue.list_jobs() if server_state.job_queue else []
    context = {
        "title": "Status",
        "status": status,
        "list_request": list_request,
        "check_texts": CHECK_TEXTS,
        "active_job_count": sum(job.is_active for job in jobs),
    }
    return render_page(request, "status.html", context)


@router.get("/withdrawn")
def render_withdrawn_page(
    request: Request, server_state: ServerStateDependency, list_request: Annotated[PagePagination, Query()]
) -> HTMLResponse:
    listing = management_routes.get_withdrawals(server_state, list_request)
    context = {"title": "Withdrawn videos", "withdrawals": listing.withdrawals, "total": listing.total}
    return render_page(request, "withdrawn.html", context | {"list_request": list_request})
