"""Test what the server logs about requests, and its response to an unexpected exception."""

import logging
import signal
import subprocess
import sys
from urllib.parse import quote

import httpx2
import pytest

from mp7gen.server.state import ServerState

TOKEN = "a+token/of=sixteen"


@pytest.mark.parametrize("path", ["/watch", "/api/videos/a.xml"])
def test_unexpected_exception_is_logged_without_the_token(create_client, caplog, monkeypatch, path):
    def raise_key_error(*_):
        raise KeyError(f"/private/{TOKEN}")

    caplog.set_level(logging.DEBUG, "mp7gen")
    client = create_client(token=TOKEN)
    monkeypatch.setattr(ServerState, "get_summary", raise_key_error)
    response = client.get(path, params={"video": "a\nb.xml"}, headers={"Authorization": f"Bearer {TOKEN}"})
    assert response.status_code == 500
    assert "rerun with --verbose or --log-file" in response.text
    assert "/private" not in response.text
    assert "content-security-policy" in response.headers
    assert f"GET {path} (video a\\nb.xml): unexpected KeyError" in caplog.messages
    assert "in raise_key_error" in caplog.text
    assert TOKEN not in caplog.text


@pytest.mark.posix  # It sends SIGINT.
def test_running_server_logs_requests_and_never_its_token(store, tmp_path):
    log_path = tmp_path / "serve.log"
    command = [sys.executable, "-m", "mp7gen", "serve", "--store", store, "--port", "0", "--token", TOKEN]
    with subprocess.Popen([*command, "--log-file", log_path], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            with httpx2.Client(base_url=url.partition("?")[0], follow_redirects=True, trust_env=False) as client:
                assert client.get("/api/videos").status_code == 401
                assert client.get(url).status_code == 200
                assert client.get(f"/{quote(TOKEN)}").status_code == 404
                assert client.get("/watch", params={"video": TOKEN}).status_code == 404
        finally:
            process.send_signal(signal.SIGINT)
    log_text = log_path.read_text(encoding="utf-8")
    for expected in ("listening on", "GET /api/videos: 401", "GET /: 200", "GET /[redacted]: 404"):
        assert expected in log_text
    assert "sixteen" not in log_text
