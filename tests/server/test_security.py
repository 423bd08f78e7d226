"""Test which requests the server accepts, and which files it serves."""

import queue
import shutil
import socket
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

import mp7gen
from mp7gen.errors import MissingFileError, OptionError
from mp7gen.model import Media
from mp7gen.server import request_limits, video_verification
from mp7gen.server.http_server import serve
from tests.report.numbered_video import make_numbered_description, write_numbered_video
from tests.server.conftest import MASTER_KEY, TOUR_KEY

TOKEN = "a-token-of-sixteen"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8477", "Origin": "http://127.0.0.1:8477", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "[::1]:8477"}, 200),
        ({"Host": "other.example:8477"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
    ],
)
def test_cross_site_requests_can_neither_read_nor_edit(client, headers, status):
    edit_request = {
        "revision": client.get(f"/api/videos/{TOUR_KEY}").json()["revision"],
        "action": "confirm",
        "values": ["shot-2"],
    }
    assert client.get("/", headers=headers).status_code == status
    assert client.post(f"/api/videos/{TOUR_KEY}/edits", json=edit_request, headers=headers).status_code == status


def test_a_link_from_another_site_opens_a_page_that_cannot_be_framed(client):
    navigation_headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert (
        "frame-ancestors 'none'"
        in client.get("/search?q=tour", headers=navigation_headers).headers["content-security-policy"]
    )
    assert [client.get(url, headers=navigation_headers).status_code for url in ("/", "/api/videos")] == [200, 403]


def test_token_is_required_for_every_route_and_is_removed_from_the_url(create_client):
    client = create_client(TOKEN)
    for url in (
        "/",
        "/assets/server/scripts/http.js",
        f"/api/videos/{TOUR_KEY}/file",
        "/api/openapi.json",
        "/?token=wrong",
    ):
        assert client.get(url).status_code == 401
    assert client.get("/api/videos", headers={"Authorization": f"Bearer {TOKEN}", "Host": "archive"}).status_code == 200
    response = client.get(f"/search?q=tour&token={TOKEN}")
    assert (response.status_code, str(response.url)) == (200, "http://localhost:8477/search?q=tour")
    assert client.get("/api/videos").status_code == 200
    assert client.get("/api/videos", headers={"Origin": "https://other.example"}).status_code == 403


@pytest.fixture
def start_app(store, monkeypatch):
    """Return a function that calls `serve` without listening, and returns its application and printed URL."""

    def call_serve(host="127.0.0.1", **options):
        class FakeSocket:
            close = socket.socket().close

            def getsockname(self):
                return host, 8477

        applications, urls = [], []
        monkeypatch.setattr(socket, "create_server", lambda *_, **__: FakeSocket())
        monkeypatch.setattr("uvicorn.Server.run", lambda server, _: applications.append(server.config.app))
        serve(store, host=host, ready=urls.append, **options)
        return applications[0], urls[0]

    return call_serve


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_a_token_is_generated_by_default(start_app, host):
    application, url = start_app(host)
    client = TestClient(application, base_url="http://localhost:8477")
    headers = {"Authorization": f"Bearer {url.partition('?token=')[2]}"}
    assert client.get("/api/openapi.json").status_code == 401
    assert client.get("/api/openapi.json", headers=headers).status_code == 200


def test_the_opened_browser_gets_a_token_that_works_once(start_app, monkeypatch):
    opened_urls = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened_urls.put)
    application, printed_url = start_app(browser=True)
    opened_url = opened_urls.get(timeout=30)
    assert printed_url.partition("?token=")[2] not in opened_url
    browser, other_user = (TestClient(application, base_url="http://127.0.0.1:8477") for _ in range(2))
    assert browser.get(opened_url).status_code == browser.get("/api/videos").status_code == 200
    assert other_user.get(opened_url).status_code == 401


def test_no_token_on_a_network_address_needs_read_only(start_app):
    with pytest.raises(OptionError, match="would let anyone edit"):
        start_app("0.0.0.0", no_token=True)
    application, url = start_app("0.0.0.0", no_token=True, read_only=True)
    assert "token" not in url
    assert TestClient(application, base_url="http://archive.example").get("/api/videos").status_code == 200


def test_the_token_form_keeps_the_link(create_client):
    page = create_client(token=TOKEN).get("/watch", params={"video": '"><b>', "token": "wrong"}).text
    assert '<input type="hidden" name="video" value="&quot;&gt;&lt;b&gt;">' in page
    assert "wrong" not in page


def test_invalid_options_are_rejected_before_serving(store):
    with socket.create_server(("127.0.0.1", 0)) as bound_socket, pytest.raises(OptionError, match="cannot listen"):
        serve(store, port=bound_socket.getsockname()[1])
    with pytest.raises(OptionError, match="token must have 16 to 200"):
        serve(store, token="short")
    with pytest.raises(MissingFileError, match="no such store"):
        serve(store / "nothing", port=0)


def is_served(client, video):
    """Return whether the frame, fragment, file and clip routes serve `video`. Fail if they disagree."""
    download_request = {"to": "clips", "hits": [{"video": video, "segment": "shot-1", "start": 0, "end": 0.2}]}
    image_response = client.get(f"/api/videos/{video}/picture?t=0")
    (is_accessible,) = {
        image_response.status_code == 200 and "x-stand-in" not in image_response.headers,
        client.get(f"/api/videos/{video}/copy/0").status_code == 200,
        client.get(f"/api/videos/{video}/file").status_code == 200,
        client.post("/api/downloads", json=download_request).status_code == 200,
    }
    return is_accessible


@pytest.mark.parametrize("evidence", ["its name", "its size", "another video"])
def test_imported_description_cannot_expose_an_unrelated_file(client, store, evidence):
    private_video = write_numbered_video(store.with_name("private.mp4"), 25, audio_codec=None)
    description = (
        mp7gen.read(store / TOUR_KEY) if evidence == "another video" else make_numbered_description(private_video, 25)
    )
    media = (
        Media(str(private_video))
        if evidence == "its name"
        else Media(str(private_video), "0" * 64, private_video.stat().st_size)
    )
    (imported_path := store.with_name("imported.xml")).write_bytes(
        mp7gen.to_xml(replace(description, media=media, fingerprint=None))
    )
    mp7gen.ingest([imported_path], store)
    assert not is_served(client, "imported.xml")
    revision = client.get("/api/videos/imported.xml").json()["revision"]
    client.post("/api/videos/imported.xml/edits", json={"revision": revision, "action": "split", "values": [0.4]})
    (new_shot,) = (shot for shot in mp7gen.read(store / "imported.xml").shots if float(shot.span.start) == 0.4)
    assert evidence == "another video" or not any(keyframe.color_layout for keyframe in new_shot.keyframes)


@pytest.mark.slow
def test_large_video_is_verified_by_keyframes_ingest_or_trusted_directory(create_client, store, monkeypatch):
    monkeypatch.setattr(video_verification, "MAX_HASHED_BYTES", 0)
    video_path = write_numbered_video(store.parent / "films" / "plain.mp4", 25, audio_codec=None)
    description = make_numbered_description(video_path, 25)
    mp7gen.write(replace(description, media=replace(description.media, uri="../films/plain.mp4")), store / "plain.xml")
    assert is_served(create_client(), TOUR_KEY) and not is_served(create_client(), "plain.xml")
    assert is_served(create_client(video_directories=[video_path.parent]), "plain.xml")
    mp7gen.ingest([video_path], store)
    assert is_served(create_client(), "plain.xml")


def test_file_that_replaces_a_video_is_not_served(client, store):
    assert is_served(client, TOUR_KEY)
    write_numbered_video(store.parent / "films" / "tour.mp4", 25, audio_codec=None)
    assert not is_served(client, TOUR_KEY)


def test_urls_cannot_reach_files_outside_the_store(client, store, samples_directory):
    shutil.copy(store / TOUR_KEY, store.with_name("outside.xml"))
    outside_path = store.with_name("outside.xml")
    for url in (
        "/api/videos/..%2Foutside.xml",
        f"/api/videos/{outside_path}",
        "/assets/..%2Fapp.py",
        "/watch?video=%00",
    ):
        assert client.get(url).status_code == 404
    for like in (samples_directory / "clip.mp4", f"{outside_path}#shot-1", f"{MASTER_KEY}#/../../films/tour.mp4"):
        assert client.get("/api/search", params={"like": str(like)}).status_code in (400, 404)


def test_upload_limit_applies_with_and_without_content_length(client, monkeypatch, tmp_path):
    monkeypatch.setattr(request_limits, "MAX_UPLOAD_BYTES", 1 << 20)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for content in (bytes(2 << 20), iter([bytes(1 << 20), b"x"])):
        response = client.post("/api/uploads", content=content)
        assert (response.status_code, response.json()["error"].lower().rstrip(".")) == (
            413,
            "the request body is larger than the limit of 1 mib",
        )
    assert not list(tmp_path.glob("mp7gen-upload-*"))


def test_malformed_content_length_is_a_bad_request(client):
    response = client.get("/api/videos", headers={"Content-Length": "ten"})
    assert (response.status_code, response.json()) == (400, {"error": "Content-Length must be an integer, got 'ten'"})
