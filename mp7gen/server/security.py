"""ASGI middleware that checks the host, origin and token of each request, and adds security headers."""

import base64
import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mp7gen.server.public_url import get_public_url
from mp7gen.server.sign_in_page import render_sign_in_page

OAI_PATH = "/oai"
SESSION_PATH = "/api/session"

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "media-src 'self' blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_COOKIE_MAX_AGE_SECONDS = 30 * 86400


def is_loopback_host(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _is_same_token(candidate: str | None, token: str | None) -> bool:
    return bool(candidate and token and secrets.compare_digest(candidate.encode(errors="replace"), token.encode()))


def _list_harvester_tokens(request: Request) -> list[str]:
    """Return the `token` parameter and the Basic password. Many harvesters cannot send a cookie or a bearer token."""
    tokens = request.query_params.getlist("token")[:1]
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            tokens.append(base64.b64decode(credentials).decode().partition(":")[2])
    return tokens


def _get_cookie_name(request: Request) -> str:
    return f"mp7gen-{request.scope['server'][1]}"  # All ports of a host share cookies.


def _add_token_cookie(request: Request, response: Response, token: str) -> Response:
    public_url = get_public_url()
    response.set_cookie(
        _get_cookie_name(request),
        token,
        _COOKIE_MAX_AGE_SECONDS,
        path=public_url.path_prefix or "/",
        secure=public_url.scheme == "https",
        httponly=True,
        samesite="lax",
    )
    return response


def _make_error_response(status_code: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code)


class SecurityMiddleware:
    """Reject requests that are cross-site or unauthenticated.

    Without a token, the `Host` header must be localhost or a loopback address, since another site may have pointed any
    other name at this server (DNS rebinding). With a token, any host name is accepted, since a browser sends the cookie
    only to the host that set it. So it is if `is_public` says that the server has nothing private.

    `launch_token` can be exchanged for the cookie once. It is for the command line of a browser, which other users of
    the computer can read.
    """

    def __init__(
        self, app: ASGIApp, token: str | None, *, launch_token: str | None = None, is_public: bool = False
    ) -> None:
        self._app, self._token, self._launch_token, self._is_public = app, token, launch_token, is_public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        response = self._check_host_and_origin(request) or self._check_token(request)
        await (response or self._app)(scope, receive, send_with_headers)

    def _check_host_and_origin(self, request: Request) -> Response | None:
        """Return a 403 response if the host is not allowed or the request is cross-site, otherwise None."""
        headers = request.headers
        host = headers.get("host", "")
        if not (self._token or self._is_public or is_loopback_host(host)):
            return _make_error_response(
                403,
                "the Host header must be localhost or a loopback address, since the server has no token",
            )
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if (origin := headers.get("origin")) is not None:
            server_hosts = [host.lower()]
            # Without a token, a proxy that rewrites `Host` must not open a writable server to other computers.
            if self._token or self._is_public or is_loopback_host(get_public_url().host):
                server_hosts.append(get_public_url().host)
            server_origins = (
                f"{scheme}://{server_host}" for scheme in ("http", "https") for server_host in server_hosts
            )
            is_cross_site |= origin.lower() not in server_origins
        # Allow links from other sites, such as an archive's catalogue. The linking site cannot read the page.
        is_navigation = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if is_cross_site and not (is_navigation and not request.scope["path"].startswith("/api/")):
            return _make_error_response(403, "cross-site requests are not allowed")
        return None

    def _check_token(self, request: Request) -> Response | None:
        """Return None if the request may proceed, and otherwise a response that signs in or has status 401."""
        is_session_request = request.scope["path"] == SESSION_PATH
        if not self._token:
            return Response(status_code=204) if is_session_request else None
        is_oai_request = request.scope["path"] == OAI_PATH
        if is_oai_request and any(_is_same_token(token, self._token) for token in _list_harvester_tokens(request)):
            return None
        query_token = request.query_params.get("token") if request.method == "GET" else None
        if _is_same_token(query_token, self._launch_token):
            query_token, self._launch_token = self._token, None
        # Move the token to a cookie, so that no bookmark or copied URL contains it.
        if _is_same_token(query_token, self._token):
            url_without_token = request.url.remove_query_params("token")
            path = "/" + request.scope["raw_path"].decode("latin-1").lstrip("/\\")
            redirect = RedirectResponse(path + (f"?{url_without_token.query}" if url_without_token.query else ""), 303)
            return _add_token_cookie(request, redirect, self._token)
        bearer_token = request.headers.get("authorization", "").removeprefix("Bearer ")
        cookie_token = request.cookies.get(_get_cookie_name(request))
        if _is_same_token(cookie_token, self._token) or _is_same_token(bearer_token, self._token):
            if not is_session_request:
                return None
            response = Response(status_code=204)
            return _add_token_cookie(request, response, self._token) if request.method == "POST" else response
        if is_oai_request:
            message = "Send the server's token as the password of HTTP Basic authentication, with any user name.\n"
            return PlainTextResponse(message, 401, {"WWW-Authenticate": 'Basic realm="OAI-PMH"'})
        if request.scope["path"].startswith("/api/"):
            return _make_error_response(
                401, "the token is missing or wrong; send the header `Authorization: Bearer TOKEN`"
            )
        return HTMLResponse(render_sign_in_page(request, is_token_incorrect=bool(query_token)), 401)
