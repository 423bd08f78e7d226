"""Test the counts, the page's messages and the background downloads through the HTTP API."""

import time
from dataclasses import replace
from threading import Event

import lxml.html

import mp7gen
from mp7gen.model import Metadata
from mp7gen.server import download_jobs, downloads
from tests.server.conftest import MASTER_KEY, TOUR_KEY

DOWNLOAD_URL = "/api/downloads/" + "a" * 32
HITS = [{"video": key, "segment": "shot-1", "start": 0, "end": 1} for key in (TOUR_KEY, MASTER_KEY)]


def set_master_metadata(store, **fields):
    mp7gen.write(replace(mp7gen.read(store / MASTER_KEY), metadata=Metadata(**fields)), store / MASTER_KEY)


def wait_for_download(client, body):
    deadline = time.monotonic() + 60
    while not (status := client.post(DOWNLOAD_URL, json=body).json())["file"]:
        assert time.monotonic() < deadline
    return status


def test_counts_cover_every_page_follow_edits_and_omit_restricted_videos(create_client, store):
    staff_client, public_client = create_client(), create_client(read_only=True)

    def count_genres(client, query="level=shot&per_page=1"):
        facets = client.get(f"/api/search/facets?{query}").json()
        return facets["videos"], {count["value"]: (count["hits"], count["videos"]) for count in facets["genre"]}

    tour_counts = {"newsreel": (len(mp7gen.read(store / TOUR_KEY).shots), 1)}
    assert count_genres(staff_client) == count_genres(public_client) == (3, tour_counts)
    set_master_metadata(store, genres=("secret",), date="1999", fields=(("access", "restricted"),))
    assert count_genres(staff_client) == (3, tour_counts | {"secret": (8, 1)})
    assert count_genres(public_client) == (2, tour_counts)
    assert count_genres(public_client, f"like={TOUR_KEY}%23shot-3") == (2, {"newsreel": (None, 1)})
    page = lxml.html.fromstring(public_client.get("/search/facets?level=shot&genre=Newsreel").text)
    assert page.xpath("//a/@href") == [
        "/search?level=shot&genre=Newsreel&from_date=1950&to_date=1959",
        "/search?level=shot",
    ]


def test_pages_ignore_tracking_parameters_and_name_no_commands(client):
    def get_main_text(query):
        return lxml.html.fromstring(client.get(f"/search?{query}").text).find(".//main").text_content()

    for path in ("/?", "/search?q=coffee&", f"/watch?video={TOUR_KEY}&", "/review?"):
        assert client.get(f"{path}utm_source=mail&fbclid=1").status_code == 200
    assert "utm_source" not in get_main_text("q=coffee&utm_source=mail")
    assert "Did you mean “motion”" in get_main_text("q=coffee&moton=pan")
    assert "The first date (2010) and the last date (1968)" in get_main_text("from_date=2010&to_date=1968")
    for query in ("q=a&within=said", "q=a&within=shows", "written=a", "page=99999&q=a", "min_duration=x", ""):
        text = get_main_text(query)
        assert "`" not in text and "mp7gen" not in text, text


def test_a_prepared_download_drops_a_video_that_is_restricted_later(create_client, store):
    client, body = create_client(read_only=True), {"to": "csv", "hits": HITS}
    assert wait_for_download(client, body)["left_out"] == []
    assert "master.mov" in client.get(DOWNLOAD_URL).text
    set_master_metadata(store, fields=(("access", "restricted"),))
    assert client.get(DOWNLOAD_URL).status_code == 404
    assert wait_for_download(client, body)["left_out"] == [
        f"{MASTER_KEY} at 0 s: its video is no longer in the archive."
    ]
    assert "master.mov" not in client.get(DOWNLOAD_URL).text
    assert client.post("/api/downloads", json=body).headers["x-left-out"] == "1"
    client.delete(DOWNLOAD_URL)
    assert client.post(DOWNLOAD_URL, json={"to": "csv", "hits": HITS[1:]}).status_code == 404


def test_a_download_of_missing_videos_fails_without_waiting_for_its_job(client, monkeypatch):
    monkeypatch.setattr(download_jobs.DownloadJob, "run_writer", lambda *_: None)
    response = client.post(DOWNLOAD_URL, json={"to": "csv", "hits": [HITS[0] | {"video": "gone.xml"}]})
    assert (response.status_code, "gone.xml at 0 s" in response.json()["error"]) == (404, True)


def test_running_downloads_are_limited_and_a_cancelled_one_stops(client, monkeypatch):
    has_stopped = Event()

    def report_progress_until_cancelled(server_state, request, path, progress):
        try:
            while True:
                progress(1, 4)
                time.sleep(0.01)
        finally:
            has_stopped.set()

    monkeypatch.setattr(downloads, "write_download", report_progress_until_cancelled)
    monkeypatch.setattr(download_jobs, "MAX_RUNNING_DOWNLOADS", 1)
    body = {"to": "clips", "hits": HITS}
    assert client.post(DOWNLOAD_URL, json=body).json() == {"file": None, "share_done": 0.25}
    assert "try again" in client.post("/api/downloads/" + "b" * 32, json=body).json()["error"]
    client.delete(DOWNLOAD_URL)
    assert has_stopped.wait(30)
