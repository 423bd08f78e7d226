import asyncio
import os
import signal
import subprocess
import sys

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from mp7gen.server import request_limits


async def read_body(request):
    return Response(await request.body())


async def post_blocks(application, blocks, delay_seconds):
    """Upload `blocks`, each after a delay, and return the response's status code."""
    messages = []

    async def receive():
        await asyncio.sleep(delay_seconds)
        return {"type": "http.request", "body": blocks.pop(), "more_body": bool(blocks)}

    async def send(message):
        messages.append(message)

    await application({"type": "http", "method": "POST", "path": "/api/uploads", "headers": []}, receive, send)
    return messages[0]["status"]


@pytest.fixture
def application(monkeypatch):
    monkeypatch.setattr(request_limits, "BODY_TIMEOUT_SECONDS", 0.3)
    return request_limits.RequestLimitMiddleware(Starlette(routes=[Route("/api/uploads", read_body, methods=["POST"])]))


def test_stalled_uploads_time_out_and_their_count_is_limited(application):
    async def post_uploads():
        stalled_statuses = await asyncio.gather(*(post_blocks(application, [b"x"], 3600) for _ in range(10)))
        return stalled_statuses, await post_blocks(application, [b"x"], 0)

    assert asyncio.run(post_uploads()) == ([408] * 8 + [429] * 2, 200)


@pytest.mark.parametrize(("block_bytes", "expected_status"), [(1, 408), (10_000, 200)])
def test_a_long_upload_continues_only_at_the_minimum_rate(application, block_bytes, expected_status):
    assert asyncio.run(post_blocks(application, [bytes(block_bytes)] * 40, 0.01)) == expected_status


@pytest.mark.posix
@pytest.mark.slow
def test_sigterm_deletes_the_uploads(store, samples_directory, tmp_path):
    (temporary_directory := tmp_path / "temporary").mkdir()
    command = sys.executable, "-m", "mp7gen", "serve", "--store", store, "--port", "0", "--no-token"
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url, clip = server.stdout.readline().strip(), (samples_directory / "clip.mp4").read_bytes()
            httpx2.post(f"{url}api/uploads", content=clip, timeout=120, trust_env=False).raise_for_status()
            assert list(temporary_directory.glob("*/query"))
        finally:
            server.send_signal(signal.SIGTERM)
    assert not list(temporary_directory.glob("*/query"))
