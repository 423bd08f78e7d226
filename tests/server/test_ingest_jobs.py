"""Test the API that lists source directories and runs ingest jobs."""

import os
import signal
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient

import mp7gen
from mp7gen.errors import MissingFileError, OptionError, StoreError
from mp7gen.filesystem import read_scope
from mp7gen.server.app import create_app
from mp7gen.server.jobs.job_queue import JOBS_DIRECTORY_NAME
from mp7gen.server.jobs.job_records import FileResult, JobRecord, JobRequest
from mp7gen.server.state import ServerState
from tests.report.numbered_video import write_numbered_video
from tests.server.conftest import TOUR_KEY, ServerProcess

SUBTITLES = "1\n00:00:00,000 --> 00:00:00,300\nConfidential\n"


def wait_until(get_value, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def wait_for_job(client, job_id):
    def get_ended_job():
        job = client.get(f"/api/jobs/{job_id}").json()
        return job["state"] not in ("queued", "running") and job

    return wait_until(get_ended_job)


@pytest.fixture
def inbox(tmp_path):
    """An allowed directory with one video. Its sibling `inbox-private`, which has another, is not allowed."""
    for frame_count, name in (10, "inbox/new.mp4"), (12, "inbox-private/secret.mp4"):
        (tmp_path / name).parent.mkdir()
        write_numbered_video(tmp_path / name, frame_count, audio_codec=None)
    return tmp_path / "inbox"


@pytest.fixture
def create_job_client(store, inbox):
    """Return a function that starts an in-process server with a job queue, after stopping the previous one."""
    server_states = []

    def create_test_client():
        for server_state in server_states:
            server_state.close()
        server_states[:] = [ServerState(store, source_directories=[inbox])]
        server_states[0].start_job_queue({})
        return TestClient(create_app(server_states[0]), base_url="http://localhost:8477")

    yield create_test_client
    server_states[0].close()


@pytest.mark.posix
def test_a_listing_has_only_what_is_inside_the_allowed_directories(create_job_client, inbox):
    for name in "reel 10.mov", "reel 9.mov", "list.csv", "new.srt", ".hidden.mp4":
        (inbox / name).touch()
    (inbox / "tapes").mkdir()
    (inbox / "inside.mp4").symlink_to("new.mp4")
    (inbox / "outside").symlink_to("../inbox-private")
    (inbox / "outside.mp4").symlink_to("../inbox-private/secret.mp4")
    client = create_job_client()
    assert [entry["path"] for entry in client.get("/api/sources").json()["entries"]] == [str(inbox)]
    listing = client.get("/api/sources", params={"path": str(inbox)}).json()
    names = ["tapes", "inside.mp4", "list.csv", "new.mp4", "reel 9.mov", "reel 10.mov"]
    assert [entry["name"] for entry in listing["entries"]] == names
    assert [entry["name"] for entry in listing["ancestors"]] == ["inbox"]
    assert (listing["other_file_count"], listing["outside_link_count"]) == (1, 2)
    page = client.get("/api/sources", params={"path": str(inbox), "words": "REEL", "per_page": 1, "page": 2}).json()
    assert ([entry["name"] for entry in page["entries"]], page["total"]) == (["reel 10.mov"], 2)

    suffixes = "-private", "-missing", "/..", "/../inbox-private", "/outside", "/outside/secret.mp4", "/outside.mp4"
    for path in [*(f"{inbox}{suffix}" for suffix in suffixes), "inbox", f"{inbox}/~00"]:
        responses = (
            client.get("/api/sources", params={"path": path}),
            client.post("/api/jobs", json={"sources": [path]}),
            client.post("/api/jobs", json={"metadata": path}),
        )
        assert [response.status_code for response in responses] == [403] * 3, path
    for body in {}, {"recognise": ["smell"]}, {"sources": [str(inbox)], "language": "en"}, {"scheduler": "x"}:
        assert client.post("/api/jobs", json=body).status_code == 400, body
    assert client.get("/api/jobs").json() == {"jobs": []}


@pytest.mark.posix
def test_a_job_adds_videos_and_names_each_file_that_it_does_not_read(create_job_client, inbox, store):
    private_directory = inbox.with_name("inbox-private")
    (private_directory / "secret.srt").write_text(SUBTITLES)
    (inbox / "new.srt").symlink_to(private_directory / "secret.srt")
    (inbox / "outside").symlink_to(private_directory)
    (inbox / "outside.mp4").symlink_to(private_directory / "secret.mp4")
    (inbox / "broken.mp4").write_text("not a video")
    (inbox / "list.csv").write_text("file,title,access\nnew.mp4,Harbour,staff\nabsent.mp4,Absent,\n")
    client = create_job_client()
    response = client.post("/api/jobs", json={"sources": [str(inbox)], "metadata": str(inbox / "list.csv")})
    assert response.status_code == 202
    job = wait_for_job(client, response.json()["id"])
    assert (job["state"], job["counts"], job["record_count"]) == ("finished", {"described": 1, "failed": 4}, 1)
    message_by_name = {Path(file["source"]).name: " ".join(file["messages"]) for file in job["files"]}
    assert "video" in message_by_name.pop("broken.mp4")
    assert message_by_name.keys() == {"new.mp4", "new.srt", "outside", "outside.mp4"}
    assert all(read_scope.OUT_OF_SCOPE_CAUSE in message for message in message_by_name.values())
    assert ["absent.mp4" in warning for warning in job["warnings"]] == [True]
    assert mp7gen.read(store / "new.mp4.xml").metadata.title == "Harbour"
    assert b"Confidential" not in (store / "new.mp4.xml").read_bytes()
    assert client.get("/api/videos").json()["total"] == 4
    assert create_job_client().get(f"/api/jobs/{job['id']}").json() == job


@pytest.mark.posix
def test_a_read_scope_covers_scan_frames_scan_sound_and_record_files(inbox, monkeypatch):
    from mp7gen.ingestion.source_discovery import find_sources
    from mp7gen.ingestion.spreadsheet import read_sheet
    from mp7gen.video.sources.scan_sound import find_scan_sound

    private_directory = inbox.with_name("inbox-private")
    for number in range(3):
        (inbox / f"inbox.{number}.dpx").write_bytes(b"frame")
        (private_directory / f"{number}.dpx").write_bytes(b"frame")
        (inbox / f"linked.{number}.dpx").symlink_to(private_directory / f"{number}.dpx")
    (inbox.parent / "inbox.wav").write_bytes(b"sound")
    (private_directory / "record.xml").write_text('<dc xmlns="http://purl.org/dc/elements/1.1/"><title>T</title></dc>')
    (inbox / "record.xml").symlink_to(private_directory / "record.xml")

    def collect_results():
        paths = [inbox / "inbox.0.dpx", inbox / "linked.0.dpx", private_directory]
        sources = find_sources(paths, inbox / "store", lambda *_: None, lambda _: None)
        return {source.path.name for source in sources}, find_scan_sound(sources[0].media_source).problem

    names, sound_problem = collect_results()
    assert names >= {"inbox.0.dpx", "linked.0.dpx", "secret.mp4"}
    assert "inbox.wav" in sound_problem
    monkeypatch.setattr(os, "environ", dict(os.environ))
    read_scope.set_read_scope([inbox])
    assert collect_results() == ({"inbox.0.dpx"}, None)
    assert [read_scope.OUT_OF_SCOPE_CAUSE in message for message in read_sheet(inbox).error_messages] == [True]


def test_a_resumed_job_keeps_results_and_settings_and_is_validated_again(create_job_client, inbox, store):
    mp7gen.ingest(inbox, store, settings=mp7gen.Settings(scene_gap=5, scene_detail=2, every_frame=False))
    xml = (store / "new.mp4.xml").read_bytes()
    earlier_results = [
        FileResult(source=str(inbox / "new.mp4"), action="described", video="new.mp4.xml"),
        FileResult(source=str(inbox / "deleted.mp4"), action="failed"),
    ]
    (store / JOBS_DIRECTORY_NAME).mkdir()
    (store / JOBS_DIRECTORY_NAME / "9.json").write_text("{")
    for job_id, source in (1, inbox), (2, inbox.with_name("inbox-private")):
        job = JobRecord(id=job_id, request=JobRequest(sources=[str(source)]), state="running", files=earlier_results)
        (store / JOBS_DIRECTORY_NAME / f"{job_id}.json").write_text(job.model_dump_json())
    client = create_job_client()
    job = wait_for_job(client, 1)
    assert (job["state"], job["is_resumed"], job["counts"]) == ("finished", True, {"described": 1})
    assert (store / "new.mp4.xml").read_bytes() == xml
    assert read_scope.OUT_OF_SCOPE_CAUSE in wait_for_job(client, 2)["error"]
    with closing(ServerState(store)) as server_state, pytest.raises(StoreError, match="another server"):
        server_state.start_job_queue({})


def list_descendants(process_id):
    child_ids = []
    for path in Path(f"/proc/{process_id}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has exited since it was listed.
            child_ids += map(int, path.read_text().split())
    return [descendant for child_id in child_ids for descendant in (child_id, *list_descendants(child_id))]


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False


@pytest.mark.slow
@pytest.mark.linux
def test_cancelling_interrupting_and_killing_leave_no_process_and_the_job_resumes(inbox, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    store = tmp_path / "new-store"
    server = ServerProcess(store, "--ingest-from", inbox).start_process()

    def stop_during_job(stop_job):
        wait_until(lambda: len(list_descendants(server.process_id)) > 1)  # The job's process and a worker.
        process_ids = list_descendants(server.process_id)
        stop_job()
        wait_until(lambda: not any(map(is_running, process_ids)), timeout_seconds=30)

    def interrupt_server():
        for process_id in (server.process_id, *list_descendants(server.process_id)):
            os.kill(process_id, signal.SIGTERM)
        wait_until(lambda: not is_running(server.process_id))
        server.kill_process()

    try:
        with httpx2.Client(base_url=server.url, headers={"Connection": "close"}, timeout=60) as client:
            client.post("/api/jobs", json={"sources": [str(inbox)]})
            stop_during_job(lambda: client.post("/api/jobs/1/cancel"))
            client.post("/api/jobs", json={"sources": [str(inbox)]})
            for stop_server in interrupt_server, server.kill_process:
                stop_during_job(stop_server)
                assert list(store.glob("*.xml")) == []
                server.start_process()
            job = wait_for_job(client, 2)
            assert (job["state"], job["is_resumed"], job["counts"]) == ("finished", True, {"described": 1})
            assert client.get("/api/jobs/1").json()["state"] == "cancelled"
    finally:
        server.kill_process()


def test_a_server_without_directories_says_how_to_allow_one(client, tmp_path):
    assert "--ingest-from" in client.get("/add").text
    assert "--ingest-from" in client.get("/api/sources").json()["error"]
    with pytest.raises(MissingFileError, match=r"no such store.*--ingest-from"):
        mp7gen.serve(tmp_path / "absent", port=0)
    with pytest.raises(OptionError, match="--read-only"):
        mp7gen.serve(tmp_path, port=0, read_only=True, ingest_from=tmp_path)


def test_a_read_only_server_has_no_management_route(create_client, store):
    from mp7gen.server.routes import management_pages, management_routes

    client, xml = create_client(read_only=True), (store / TOUR_KEY).read_bytes()
    for route in (*management_routes.router.routes, *management_pages.router.routes):
        url = route.path_format.format(video=TOUR_KEY, number=1, withdrawal="x")
        assert client.request(min(route.methods), url, json={"restricted": True}).status_code == 403, url
    assert (store / TOUR_KEY).read_bytes() == xml
    assert not any(text in client.get(f"/watch?video={TOUR_KEY}").text for text in ("access-menu", "/status", "/add"))
