"""Fixtures for the server tests: a sample store, in-process clients and a server subprocess."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

import mp7gen
from mp7gen.model import Cue, Metadata, Track, TrackKind
from tests.report import tour
from tests.report.browsers import browser, chromium_tab, firefox, tab  # noqa: F401 - fixtures
from tests.report.numbered_video import make_numbered_description, write_numbered_video
from tests.server.slow_server import slow_server  # noqa: F401 - fixture

TOUR_KEY, MASTER_KEY = "tour.mp4.xml", "master.mov.xml"


@pytest.fixture(scope="package")
def template_directory(tmp_path_factory, samples_directory):
    """A directory whose store has three videos.

    They are the tour with a title and subtitles, a ProRes master with numbered frames, and an offline video.
    """
    directory = tmp_path_factory.mktemp("original")
    video_directory, store = directory / "films", directory / "store"
    video_directory.mkdir(), store.mkdir()
    shutil.copy(tour.VIDEO_PATH, video_directory)
    master = write_numbered_video(
        video_directory / "master.mov", codec="prores", pixel_format="yuv422p10le", audio_codec="pcm_s16le"
    )
    cues = (
        Cue("cue-1", tour.make_frame_span(90, 140), "We have lift of"),
        Cue("cue-2", tour.make_frame_span(440, 480), "Coffee is served"),
    )
    tour_description = replace(
        mp7gen.read(samples_directory / TOUR_KEY),
        metadata=Metadata("S/1", "A tour", date="1956", genres=("newsreel",)),
        tracks=(Track("subtitles", TrackKind.SUBTITLES, cues),),
    )
    master_description = make_numbered_description(master, codec="prores", start_timecode="10:00:00:00")
    shots = tuple(replace(shot, confidence=0.6 if shot.id[-1] in "357" else 1.0) for shot in master_description.shots)
    master_description = replace(master_description, scenes=(replace(master_description.scenes[0], children=shots),))
    for description in (tour_description, master_description, mp7gen.read(samples_directory / "specimens.mp4.xml")):
        name = description.media.uri
        relocated_description = replace(description, media=replace(description.media, uri=f"../films/{name}"))
        (store / f"{name}.xml").write_bytes(mp7gen.to_xml(relocated_description))
    return directory


@pytest.fixture
def store(template_directory, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(template_directory, tmp_path, dirs_exist_ok=True)
    return tmp_path / "store"


@pytest.fixture
def create_client(store):
    """Return a function that creates a test client for an in-process server of the store."""
    from fastapi.testclient import TestClient

    from mp7gen.server.app import create_app
    from mp7gen.server.state import ServerState

    def create_test_client(token=None, **options):
        server_state = exit_stack.enter_context(closing(ServerState(store, **options)))
        server_state.prepare_caches()
        return TestClient(create_app(server_state, token=token), base_url="http://localhost:8477")

    with ExitStack() as exit_stack:
        yield create_test_client


@pytest.fixture
def client(create_client):
    return create_client()


class ServerProcess:
    """`mp7gen serve`, run in a subprocess. A restart reuses the port."""

    def __init__(self, store, *options):
        self._store, self._options, self._process, self._port = store, options, None, 0

    def start_process(self):
        command = sys.executable, "-m", "mp7gen", "serve", "--no-token", "--store", self._store, f"--port={self._port}"
        self._process = subprocess.Popen([*command, *self._options], stdout=subprocess.PIPE, text=True)
        self.process_id = self._process.pid
        self.url = self._process.stdout.readline().strip().rstrip("/")
        self._port = int(self.url.split(":")[2].partition("/")[0])
        return self

    def kill_process(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None


@pytest.fixture
def server(store):
    server_process = ServerProcess(store).start_process()
    yield server_process
    server_process.kill_process()
