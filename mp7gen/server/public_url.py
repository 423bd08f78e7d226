"""Determine the URL at which a client addresses the server, which differs from its own behind a reverse proxy."""

import re
from collections.abc import Collection
from contextvars import ContextVar
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from starlette.datastructures import URL, Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mp7gen.errors import OptionError

# The path excludes what would need escaping in HTML or in a cookie, and the segments `.` and `..`.
_URL_PATTERN = re.compile(
    r"(?P<scheme>(?i:https?))://(?P<host>([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?)"
    r"(?P<path>(/(?!\.\.?(/|$))([\w.~+@=-]|%[0-9A-Fa-f]{2})+)*)/?",
    re.ASCII,
)


class PublicUrl(NamedTuple):
    """The URL of the server's root, as a client sees it."""

    scheme: str
    host: str  # With the port, unless that is the default of `scheme`.
    path_prefix: str = ""  # Percent-encoded, and without a trailing slash.

    @classmethod
    def from_text(cls, url: str, *, name: str = "base_url") -> Self:
        """Parse `url`, or raise an `OptionError` that calls it `name`."""
        url_match = _URL_PATTERN.fullmatch(re.sub(r"[^!-~]", lambda text: quote(text[0], errors="replace"), url))
        if not url_match:
            raise OptionError(f"{name} must be a URL such as https://example.org/films/, got {url!r}")
        scheme = url_match["scheme"].lower()
        host = url_match["host"].lower().removesuffix(":443" if scheme == "https" else ":80")
        return cls(scheme, host, url_match["path"])

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    def build_url(self, path: str) -> str:
        """Return the absolute URL of the route `path`."""
        return self.origin + self.path_prefix + path


_PUBLIC_URL: ContextVar[PublicUrl] = ContextVar("public_url", default=PublicUrl("http", "localhost"))  # noqa: B039


def get_public_url() -> PublicUrl:
    """Return the public URL of the request that this task or worker thread is answering."""
    return _PUBLIC_URL.get()


def build_public_path(path: str) -> str:
    """Return the path that a client must request to reach the route `path`. Every link to a route needs this."""
    return get_public_url().path_prefix + path


def _read_forwarded_url(scope: Scope) -> PublicUrl:
    """Return the URL that the request's headers state. A client that forges them changes only its own response."""
    headers = Headers(scope=scope)
    # In a chain of proxies, the first value is from the one that the client addressed.
    scheme, host, prefix = (
        headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip() for name in ("proto", "host", "prefix")
    )
    url = f"{scheme or scope['scheme']}://{host or headers.get('host') or 'localhost'}/{prefix.strip('/')}"
    return PublicUrl.from_text(url, name="the URL in the Host and X-Forwarded headers")


class PublicUrlMiddleware:
    """Provide `get_public_url` for each request, remove the path prefix from requests, and add it to redirects.

    Without `base_url`, the proxy's headers give the URL. `route_segments` are the first path segments of the routes.
    """

    def __init__(self, app: ASGIApp, base_url: PublicUrl | None, route_segments: Collection[str]) -> None:
        self._app, self._base_url, self._route_segments = app, base_url, route_segments

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            public_url = self._base_url or _read_forwarded_url(scope)
        except OptionError as error:
            await JSONResponse({"error": str(error)}, 400)(scope, receive, send)
            return
        scope = self._strip_prefix(scope, public_url.path_prefix)

        async def send_with_public_location(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if "location" in headers:  # Every redirect is to a route of this server.
                    target = URL(headers["location"])
                    path = public_url.path_prefix + "/" + target.path.lstrip("/\\")
                    headers["location"] = path + (f"?{target.query}" if target.query else "")
            await send(message)

        with _PUBLIC_URL.set(public_url):
            await self._app(scope, receive, send_with_public_location)

    def _strip_prefix(self, scope: Scope, path_prefix: str) -> Scope:
        """Return `scope` without `path_prefix`, unless the proxy has removed it already."""
        prefix = unquote(path_prefix)
        # A prefix that starts like a route is ambiguous, so the proxy must remove that one.
        if (
            not prefix
            or prefix.split("/")[1] in self._route_segments
            or not f"{scope['path']}/".startswith(f"{prefix}/")
        ):
            return scope
        raw_segments = scope["raw_path"].split(b"/")[prefix.count("/") + 1 :]
        return {**scope, "path": scope["path"].removeprefix(prefix) or "/", "raw_path": b"/" + b"/".join(raw_segments)}
