"""Log the server's requests and their errors, without the token."""

import logging
import time
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mp7gen.common.log_support import RERUN_HINT, redact_secrets
from mp7gen.filesystem.paths import format_path

logger = logging.getLogger(__name__)


def _redact_record(record: logging.LogRecord) -> bool:
    """Remove the token from `record` before any handler sees it. A URL or an exception's message may contain it."""
    record.msg, record.args = redact_secrets(record.getMessage()), ()
    if record.exc_info:
        record.exc_text = redact_secrets(logging.Formatter().formatException(record.exc_info))
        record.exc_info = None
    return True


logger.addFilter(_redact_record)


def _format_request(scope: Scope) -> str:
    """Return the method, the path and the `video` parameter. The other parameters may be a token or private text."""
    video = Request(scope).query_params.get("video")
    return format_path(f"{scope['method']} {scope['path']}" + (f" (video {video})" if video else ""))


def log_request_error(request: Request, status_code: int, error: Exception, message: str) -> None:
    """Log an expected error. It has a traceback only if it is the server's fault and not the client's."""
    if status_code >= 500:
        logger.warning("%s failed: %s", _format_request(request.scope), message, exc_info=error)
    else:
        logger.info("%s failed: %s", _format_request(request.scope), format_path(message))


class AccessLogMiddleware:
    """Log each request with its status code and the time until its response started."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start_time = time.perf_counter()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                elapsed_seconds = time.perf_counter() - start_time
                logger.debug("%s: %d after %.3f s", _format_request(scope), message["status"], elapsed_seconds)
            await send(message)

        await self._app(scope, receive, send_and_log if logger.isEnabledFor(logging.DEBUG) else send)


class UnexpectedErrorMiddleware:
    """Log an unhandled exception with its traceback, and respond with `render_error(request, 500, message)`.

    A Starlette handler for `Exception` would not do: Starlette raises the exception again, and Uvicorn prints it.
    """

    def __init__(self, app: ASGIApp, render_error: Callable[[Request, int, str], Response]) -> None:
        self._app, self._render_error = app, render_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_response_started = False

        async def send_and_track(message: Message) -> None:
            nonlocal has_response_started
            has_response_started = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_track)
        except Exception as error:
            logger.exception("%s: unexpected %s", _format_request(scope), type(error).__name__)
            if not has_response_started:
                # The exception's own message is omitted, because it may reveal the server's paths to a client.
                message = f"unexpected {type(error).__name__} in `mp7gen serve`; {RERUN_HINT}"
                await self._render_error(Request(scope), 500, message)(scope, receive, send)
