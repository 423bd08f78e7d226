"""An in-process server whose edit requests and page loads a test can hold or delay, and a second tab to use it from."""

import asyncio
import socket
from contextlib import closing, contextmanager
from threading import Thread

import pytest

from tests.report.browsers import TIMEOUT_SECONDS, ChromiumTab, FirefoxTab

_POLL_SECONDS = 0.01


class SlowServer:
    """ASGI middleware. While `is_paused` is set, no edit reaches the application."""

    def __init__(self, app, url):
        self._app, self.url = app, url
        self.is_paused = False
        self.get_delay_seconds = lambda: 0

    async def __call__(self, scope, receive, send):
        is_edit = scope["method"] == "POST"
        if not (is_edit or scope["path"] == "/watch"):
            return await self._app(scope, receive, send)
        messages = [await receive()]  # A slow server still has the request after its client has gone.
        while messages[-1].get("more_body"):
            messages.append(await receive())

        async def replay_request():
            return messages.pop(0) if messages else await receive()

        async def send_late(message):
            if message["type"] == "http.response.start":
                await asyncio.sleep(self.get_delay_seconds())
            await send(message)

        while is_edit and self.is_paused:
            await asyncio.sleep(_POLL_SECONDS)
        await asyncio.sleep(self.get_delay_seconds())
        return await self._app(scope, replay_request, send_late)


@pytest.fixture
def slow_server(store):
    import uvicorn

    from mp7gen.server.app import create_app
    from mp7gen.server.state import ServerState

    with closing(ServerState(store)) as server_state, socket.create_server(("127.0.0.1", 0)) as listener:
        server_state.prepare_caches()
        app = SlowServer(create_app(server_state), f"http://127.0.0.1:{listener.getsockname()[1]}")
        config = uvicorn.Config(app, lifespan="off", log_config=None, access_log=False, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield app
        app.is_paused, server.should_exit = False, True
        thread.join()


class _FirefoxWindow(FirefoxTab):
    """One of several tabs. Marionette addresses one at a time, so each use of `firefox` switches to this one."""

    def __init__(self, firefox, handle):
        self._firefox, self._handle = firefox, handle

    @property
    def firefox(self):
        if self._firefox.window != self._handle:
            self._firefox.switch_to_window(self._handle)
        return self._firefox


@contextmanager
def open_two_tabs(tab):
    """Yield two tabs of the browser of `tab`, which share their `localStorage`."""
    if isinstance(tab, ChromiumTab):
        script_errors = []
        with tab.page.context.browser.new_context(viewport=tab.page.viewport_size) as context:
            context.set_default_timeout(1000 * TIMEOUT_SECONDS)
            context.on("weberror", lambda error: script_errors.append(str(error.error)))
            yield ChromiumTab(context.new_page()), ChromiumTab(context.new_page())
        assert script_errors == []
        return
    firefox = tab.firefox
    first_handle, second_handle = firefox.current_window_handle, firefox.open("tab")["handle"]
    try:
        yield _FirefoxWindow(firefox, first_handle), _FirefoxWindow(firefox, second_handle)
    finally:
        firefox.switch_to_window(second_handle)
        firefox.close()
        firefox.switch_to_window(first_handle)
