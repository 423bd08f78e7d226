"""Run axe-core on every screen, in the light and the dark colour scheme. It is installed by `npm ci`."""

from inspect import signature
from pathlib import Path
from urllib.parse import urlencode

import pytest
from fastapi.responses import HTMLResponse
from fastapi.routing import iter_route_contexts

import mp7gen
from tests.server.conftest import MASTER_KEY, TOUR_KEY, ServerProcess

AXE_PATH = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
# Only these rules depend on colours, so the dark scheme needs no others.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# The screens that a route's required parameters do not reach.
EXTRA_URLS = ["/search?q=coffee", "/search?q=nowhere", f"/review?video={MASTER_KEY}", "/missing"]
PHONE_URLS, EMPTY_STORE_URLS = ["/", "/search?q=coffee", "/add"], ["/", "/status"]
# For a page's path, the elements to click in order. The page is checked after each list.
CLICK_STEPS_BY_PATH = {
    "/add": [["#source-entries input"]],
    "/watch": [
        ["[aria-controls=record]", ".actions .menu summary"],
        ["[aria-controls=transcript]", "#add-line", ".time-cue"],
    ],
}


def list_page_urls(app, values_by_name):
    """Return a URL for each HTML route. A new required parameter raises `KeyError` until it is in `values_by_name`."""
    while not hasattr(app, "routes"):
        app = app._app  # Unwrap a middleware.
    urls = []
    for route in iter_route_contexts(app.routes):
        if "GET" in (route.methods or ()) and signature(route.endpoint).return_annotation is HTMLResponse:
            fields = (field for field in route.dependant.query_params if field.field_info.is_required())
            # A model of optional parameters counts as a required parameter too.
            names = [field.name for field in fields if not hasattr(field.field_info.annotation, "model_fields")]
            query = urlencode({name: values_by_name[name] for name in names})
            urls.append(route.path_format.format_map(values_by_name) + f"?{query}" * bool(query))
    return urls


def find_violations(page, screen_name):
    """Return one line for each element of the current screen that has a serious or critical violation."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_PATH.read_text(encoding="utf-8"))
    lines = []
    for scheme, options in (("light", {}), ("dark", {"runOnly": COLOUR_RULES})):
        page.emulate_media(color_scheme=scheme)
        options |= {"resultTypes": ["violations"], "preload": False}
        violations = page.evaluate("async (options) => (await axe.run(options)).violations", options)
        lines += [
            f"{screen_name}, {scheme}: {violation['id']} at {node['target'][0]}: {node['failureSummary']}"
            for violation in violations
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    return lines


@pytest.fixture
def page(chromium_tab):
    if not AXE_PATH.exists():
        pytest.skip("axe-core is not installed; run npm ci")
    return chromium_tab.page


@pytest.fixture
def server(store):
    """A server that may ingest, so that the Add page has its form."""
    server_process = ServerProcess(store, "--ingest-from", store.parent / "films").start_process()
    yield server_process
    server_process.kill_process()


def test_served_pages_have_no_serious_violation(page, server, store, client, samples_directory):
    clip = (samples_directory / "clip.mp4").read_bytes()
    upload = page.request.post(f"{server.url}/api/uploads?name=clip.mp4", data=clip).json()["upload"]
    values_by_name = {"video": TOUR_KEY, "a": TOUR_KEY, "b": "specimens.mp4.xml", "upload": upload}
    urls = list_page_urls(client.app, values_by_name)
    assert {"/", "/review", f"/watch?video={TOUR_KEY}"} <= set(urls)
    violations = []
    for url in [*urls, *EXTRA_URLS]:
        assert page.goto(server.url + url).ok or url == "/missing"
        if not page.evaluate("document.doctype !== null"):
            continue  # A fragment, which is checked in the page that loads it.
        for selectors in [[], *CLICK_STEPS_BY_PATH.get(url.partition("?")[0], [])]:
            for selector in selectors:
                page.locator(selector).first.click()
            violations += find_violations(page, " ".join([url, *selectors]))

    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{server.url}/watch?video={TOUR_KEY}")
    page.click("#annotation-toggle")
    violations += find_violations(page, "the video page on a phone")
    for url in PHONE_URLS:
        page.goto(server.url + url)
        violations += find_violations(page, f"{url} on a phone")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), url

    for path in store.glob("*.xml"):
        path.unlink()
    for url in EMPTY_STORE_URLS:
        page.goto(server.url + url)
        assert "This store is empty" in page.inner_text("main")
        violations += find_violations(page, f"{url} of an empty store")
    assert not violations, "\n".join(violations)


def test_sign_in_page_has_no_serious_violation(page, create_client):
    response = create_client(token="a" * 16).get("/", headers={"Accept": "text/html"})
    assert "Sign in" in response.text
    page.set_content(response.text)
    assert find_violations(page, "sign-in") == []


def test_offline_pages_have_no_serious_violation(page, store, samples_directory, tmp_path):
    """The other offline pages have the templates of served ones."""
    search_path, usage_path = tmp_path / "search.html", tmp_path / "usage.html"
    mp7gen.write_search_report(mp7gen.search(store, said="coffee"), search_path, question="coffee")
    mp7gen.write_usage_report(mp7gen.usage(samples_directory / "clip.mp4", store), usage_path)
    for path in (search_path, usage_path):
        page.goto(path.as_uri())
        assert find_violations(page, path.name) == []


def test_an_unlabelled_button_and_faint_text_are_violations(page):
    page.set_content("<html lang=en><title>Test</title><button></button><p style='color: #eee'>Text")
    violations = "\n".join(find_violations(page, "test"))
    assert "light: button-name" in violations and "light: color-contrast" in violations
