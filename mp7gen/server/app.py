"""Create the ASGI application: its routes, static assets and exception handlers."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from mp7gen.common.log_support import register_secret
from mp7gen.errors import FileAccessError, LimitError, MissingFileError, Mp7genError, StoreError
from mp7gen.server.edit_requests import ReadOnlyError
from mp7gen.server.jobs.source_directories import ForbiddenPathError
from mp7gen.server.public_url import PublicUrl, PublicUrlMiddleware, get_public_url
from mp7gen.server.request_limits import RequestLimitMiddleware
from mp7gen.server.request_logging import AccessLogMiddleware, UnexpectedErrorMiddleware, log_request_error
from mp7gen.server.routes import html_pages, json_api, management_pages, management_routes, oai_routes, search_page
from mp7gen.server.security import SecurityMiddleware
from mp7gen.server.state import ServerState
from mp7gen.store.writer import ConflictError
from mp7gen.version import __version__

# The first matching type applies. Any other `Mp7genError` gives status 400.
_HTTP_STATUS_BY_ERROR_TYPE = {
    ReadOnlyError: 403,
    ForbiddenPathError: 403,
    MissingFileError: 404,
    ConflictError: 409,
    LimitError: 413,
    FileAccessError: 503,
    StoreError: 503,
    OSError: 503,
}


class _AssetFiles(StaticFiles):
    """Serve the static scripts and stylesheets, with cache revalidation and a fixed JavaScript content type."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # Revalidate, so that an upgrade takes effect at once.
        if path.endswith(".js"):  # On Windows, the registry may map .js to another type.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def create_app(
    server_state: ServerState,
    *,
    token: str | None = None,
    launch_token: str | None = None,
    base_url: PublicUrl | None = None,
) -> ASGIApp:
    """Create the application for `server_state`. `SecurityMiddleware` describes the tokens."""
    # FastAPI's documentation pages are disabled because they load scripts from the internet.
    app = FastAPI(title="mp7gen", version=__version__, openapi_url=None)
    app.state.server_state = server_state
    for module in (management_routes, json_api, html_pages, search_page, management_pages, oai_routes):
        app.include_router(module.router)

    @app.get("/api/openapi.json", include_in_schema=False)
    def get_openapi_document() -> JSONResponse:
        return JSONResponse(app.openapi() | {"servers": [{"url": get_public_url().build_url("")}]})

    # The scripts' URLs mirror their paths in the package, so that relative imports between the two directories resolve.
    for package in ("server", "web"):
        app.mount(f"/assets/{package}/scripts", _AssetFiles(packages=[(f"mp7gen.{package}", "scripts")]))
    app.mount("/assets", _AssetFiles(packages=[("mp7gen.server", "assets"), ("mp7gen.web", "assets")]))

    def render_error(request: Request, status_code: int, cause: str) -> Response:
        message = server_state.format_user_message(cause)
        if request.url.path.startswith(("/api/", "/assets/")):
            return JSONResponse({"error": message}, status_code)
        return html_pages.render_page(
            request, "error.html", {"title": "The request failed", "message": message.replace("`", "")}, status_code
        )

    def handle_error(request: Request, error: Exception) -> Response:
        status_code, cause = _get_status_and_message(error)
        log_request_error(request, status_code, error, cause)
        if server_state.policy and status_code == 503:  # The cause names a file, which may be a restricted video's.
            cause = "a file on the server cannot be accessed"
        return render_error(request, status_code, cause)

    for error_type in (Mp7genError, OSError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error_type, handle_error)
    app.add_middleware(UnexpectedErrorMiddleware, render_error=render_error)
    for secret in filter(None, (token, launch_token)):
        register_secret(secret)
    secured_app = SecurityMiddleware(
        RequestLimitMiddleware(app), token, launch_token=launch_token, is_public=server_state.read_only
    )
    route_segments = {str(route.path).split("/")[1] for route in iter_route_contexts(app.routes)}
    return AccessLogMiddleware(PublicUrlMiddleware(secured_app, base_url, route_segments))


def _get_status_and_message(error: Exception) -> tuple[int, str]:
    """Return the HTTP status code for `error`, and the message for the client."""
    if isinstance(error, HTTPException):
        return error.status_code, "there is no resource at this URL" if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        first_error = error.errors()[0]
        parameter_name = next((part for part in first_error["loc"][1:] if isinstance(part, str)), None)
        subject = f"`{parameter_name}`" if parameter_name else "invalid request"
        return 400, f"{subject}: {first_error['msg']}"
    for error_type, status_code in _HTTP_STATUS_BY_ERROR_TYPE.items():
        if isinstance(error, error_type):
            return status_code, str(error)
    return 400, str(error)
