"""Test the server behind a reverse proxy, under a sub-path, and the authentication of harvesters."""

import json
import re
import subprocess
import sys
from contextlib import closing
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.server.app import create_app
from mp7gen.server.public_url import PublicUrl
from mp7gen.server.state import ServerState
from tests.server.conftest import MASTER_KEY, TOUR_KEY
from tests.server.reverse_proxy import PATH_PREFIX, run_reverse_proxy

TOKEN = "0123456789abcdef"
PUBLIC_URL = "https://example.org/films"
FORWARDED_HEADERS = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "example.org", "X-Forwarded-Prefix": "/films/"}


def test_every_link_has_the_prefix(client):
    client.headers.update(FORWARDED_HEADERS)
    paths = ["/", f"/?compare={TOUR_KEY}", "/?words=nothing", "/search", "/search?q=coffee&min_duration=1", "/review"]
    paths += [f"/watch?video={TOUR_KEY}", "/missing/page", "/api/videos", "/api/search?q=coffee", "/api/review"]
    for path in [*paths, "/add", "/status", "/withdrawn", f"/api/videos/{TOUR_KEY}/copy"]:
        links = re.findall(r'(?:=|: ?|>)"(/[^"]*)"', unescape(client.get(path).text))
        assert links, path
        assert [link for link in links if not link.startswith("/films/")] == [], path
    assert client.get("/api/openapi.json").json()["servers"] == [{"url": PUBLIC_URL}]
    assert f"<baseURL>{PUBLIC_URL}/oai<" in client.get("/oai?verb=Identify").text
    assert client.get("/search/?q=a", follow_redirects=False).headers["location"] == "/films/search?q=a"


def test_no_template_or_script_has_a_path_without_the_prefix():
    directory = Path(mp7gen.__file__).parent / "server"
    for path in *directory.glob("templates/*"), *directory.glob("scripts/*"):
        pattern = r"""(?:href|src|action)="/|(?<!path_prefix ~ )["'`]/(?:api/|assets/|\w*\?)"""
        assert re.findall(pattern, path.read_text("utf-8")) == [], path.name


def test_iiif_manifest_links_to_the_server(client):
    client.headers.update(FORWARDED_HEADERS)
    manifest = client.get(f"/api/videos/{TOUR_KEY}/export?to=iiif").json()
    canvas = manifest["items"][0]
    bodies = canvas["items"][0]["items"][0]["body"], canvas["annotations"][0]["items"][0]["body"]
    assert [body["format"] for body in bodies] == ["video/mp4", "text/vtt"]
    for resource in manifest, *bodies, *canvas["thumbnail"]:
        assert resource["id"].startswith(f"{PUBLIC_URL}/api/")
        assert client.get(resource["id"].removeprefix(PUBLIC_URL)).status_code == 200
    assert "localhost" not in json.dumps(manifest)


@pytest.mark.parametrize("forwarded_prefix", ["", "/films"])
def test_base_url_overrides_the_headers_whether_or_not_the_proxy_removes_the_prefix(store, forwarded_prefix):
    with closing(ServerState(store)) as server_state:
        app = create_app(server_state, token=TOKEN, base_url=PublicUrl.from_text("https://Example.org:443/films/"))
        client = TestClient(app, headers={"X-Forwarded-Prefix": "/other"}, follow_redirects=False)
        response = client.get(f"{forwarded_prefix}/search?q=a&token={TOKEN}")
        assert response.headers["location"] == "/films/search?q=a"
        assert {"Path=/films", "Secure"} <= set(response.headers["set-cookie"].split("; "))
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert client.get(f"{forwarded_prefix}/assets/site.css").status_code == 200
        for origin, expected_status in ("https://example.org", 200), ("https://example.com", 403):
            response = client.post(f"{forwarded_prefix}/oai", data={"verb": "Identify"}, headers={"Origin": origin})
            assert response.status_code == expected_status


def test_proxy_does_not_open_a_writable_server_without_a_token(client, store):
    assert client.post("/oai", headers=FORWARDED_HEADERS | {"Origin": "https://example.org"}).status_code == 403
    with pytest.raises(OptionError, match="add read_only"):
        mp7gen.serve(store, no_token=True, base_url=PUBLIC_URL)


def test_invalid_prefix_is_refused(client, store):
    for prefix in '/"><b>', "/a;b", "/../a", "/\\example.com":
        assert client.get("/", headers={"X-Forwarded-Prefix": prefix}).status_code == 400
    with pytest.raises(OptionError, match="base_url must be"):
        mp7gen.serve(store, base_url="/films")


def test_harvester_authenticates_without_a_cookie(create_client):
    client, url = create_client(TOKEN), "/oai?verb=Identify"
    response = client.get(url, auth=("harvester", "wrong"))
    assert (response.status_code, response.headers["www-authenticate"]) == (401, 'Basic realm="OAI-PMH"')
    for response in (
        client.get(url, auth=("harvester", TOKEN)),
        client.get(url, headers={"Authorization": f"Bearer {TOKEN}"}),
        client.post(f"/oai?token={TOKEN}", data={"verb": "Identify"}),
    ):
        assert "<protocolVersion>" in response.text
        assert TOKEN not in response.text
    assert client.get("/api/videos", auth=("harvester", TOKEN)).status_code == 401


@pytest.fixture
def proxy(store):
    command = sys.executable, "-m", "mp7gen", "serve", "--store", store, "--port=0", f"--token={TOKEN}"
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with run_reverse_proxy(urlsplit(process.stdout.readline()).port) as reverse_proxy:
                yield reverse_proxy
        finally:
            process.terminate()


@pytest.mark.browser
def test_browser_logs_in_searches_plays_edits_and_uploads_through_a_proxy(chromium_tab, proxy, store, tmp_path):
    tab = chromium_tab
    tab.open_url(f"{proxy.url}/?token={TOKEN}")
    assert tab.evaluate_script("location.href") == f"{proxy.url}/"
    tab.wait_until("document.querySelector('.video-tile img').naturalWidth > 0")
    tab.fill_input("#search-form input", "coffee")
    tab.press_keys("Enter")
    tab.wait_for_text(".card", "Coffee is served")
    tab.wait_until_paused()
    tab.click_element(".card")
    assert tab.wait_until_paused() == 479 / 25  # It plays the original file.
    assert tab.evaluate_script("document.querySelector('#like').pathname") == f"{PATH_PREFIX}/search"

    tab.open_url(f"{proxy.url}/watch?video={MASTER_KEY}&t=4.8")
    tab.wait_for_frame(120)  # It plays the viewing copy.
    tab.press_keys("s")
    tab.wait_until("document.querySelector('.card[data-id=shot-9]') !== null")
    assert len(mp7gen.read(store / MASTER_KEY).shots) == 9

    (tmp_path / "note.txt").write_text("not a video")
    tab.set_input_file("#upload", tmp_path / "note.txt")
    tab.wait_for_text("#toast", "note.txt:")
    assert proxy.unprefixed_paths == []
