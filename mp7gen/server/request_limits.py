"""ASGI middleware that limits the size of a request's body, its transfer time and the count of concurrent uploads."""

import asyncio
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_PATH = "/api/uploads"
MAX_UPLOAD_BYTES = 1 << 30
MAX_BODY_BYTES = 1 << 20
MAX_CONCURRENT_UPLOADS = 8  # With `MAX_UPLOAD_BYTES`, this bounds the disk space of unfinished uploads.
BODY_TIMEOUT_SECONDS = 30.0
MIN_BODY_BYTES_PER_SECOND = 10_000  # Slower than any connection on which a clip could be uploaded in practice.


def _format_size_error(max_bytes: int) -> str:
    return f"the request body is larger than the limit of {max_bytes >> 20:,} MiB"


class _BodyReceiver:
    """Wrap `receive`, and raise `HTTPException` if the body is too large or too slow.

    Waiting reduces the remaining time, and received bytes restore it. So a client cannot hold an upload open by
    sending a byte occasionally.
    """

    def __init__(self, receive: Receive, max_bytes: int) -> None:
        self._receive, self._max_bytes = receive, max_bytes
        self._received_bytes, self._remaining_seconds, self._is_complete = 0, BODY_TIMEOUT_SECONDS, False

    async def __call__(self) -> Message:
        if self._is_complete:  # The application is now waiting for a disconnection.
            return await self._receive()
        start_time = time.monotonic()
        try:
            message = await asyncio.wait_for(self._receive(), self._remaining_seconds)
        except TimeoutError:
            raise HTTPException(408, "the request body stopped or is too slow; send it again") from None
        byte_count, self._is_complete = len(message.get("body", b"")), not message.get("more_body")
        self._remaining_seconds += byte_count / MIN_BODY_BYTES_PER_SECOND - (time.monotonic() - start_time)
        self._remaining_seconds = min(self._remaining_seconds, BODY_TIMEOUT_SECONDS)
        self._received_bytes += byte_count
        if self._received_bytes > self._max_bytes:
            raise HTTPException(413, _format_size_error(self._max_bytes))
        return message


class RequestLimitMiddleware:
    """Refuse a request that exceeds a limit: before its body is read if possible, and otherwise as it arrives."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._upload_count = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_upload = scope["path"] == UPLOAD_PATH
        max_bytes = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES
        if refusal := self._find_refusal(Headers(scope=scope), max_bytes, is_upload=is_upload):
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
            return
        self._upload_count += is_upload
        try:
            await self._app(scope, _BodyReceiver(receive, max_bytes), send)
        finally:
            self._upload_count -= is_upload

    def _find_refusal(self, headers: Headers, max_bytes: int, *, is_upload: bool) -> tuple[int, str] | None:
        """Return the status code and the message with which to refuse the request, or None."""
        content_length = headers.get("content-length", "0")
        try:
            if int(content_length) > max_bytes:
                return 413, _format_size_error(max_bytes)
        except ValueError:
            return 400, f"Content-Length must be an integer, got {content_length!r}"
        if is_upload and self._upload_count >= MAX_CONCURRENT_UPLOADS:
            return 429, f"the limit of {MAX_CONCURRENT_UPLOADS} concurrent uploads is reached; try again shortly"
        return None
