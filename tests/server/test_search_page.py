"""Test sequences of steps on the search page, its downloads and its sign-in, in Chromium and Firefox."""

import shutil
import socket
import zipfile
from contextlib import closing
from dataclasses import replace
from threading import Event, Thread
from types import SimpleNamespace

import pytest

import mp7gen
from mp7gen.model import CameraMove, Metadata, MicroSegment, Motion
from mp7gen.server import downloads, search_requests
from mp7gen.server.app import create_app
from mp7gen.server.state import ServerState
from mp7gen.store.search.notices import SearchNotice
from tests.report.browsers import PLAYER, TIMEOUT_SECONDS, ChromiumTab
from tests.server.conftest import MASTER_KEY, TOUR_KEY
from tests.store.builders import make_span, make_static_description, replace_shot

TOKEN = "a-token-for-the-tests"
PANE = "document.querySelector('.pane')"


@pytest.fixture(scope="module")
def site(template_directory, tmp_path_factory):
    """A server with a token. Its store also has videos of 1968 and 2010, in which a pan and a tilt start together."""
    import uvicorn

    directory = shutil.copytree(template_directory, tmp_path_factory.mktemp("site"), dirs_exist_ok=True)
    store = directory / "store"
    pan, tilt = (CameraMove(Motion(name), 127, 400) for name in ("pan-left", "tilt-up"))
    micro_segments = (
        MicroSegment("shot-1.micro-1", make_span(0, 1), (pan, tilt)),
        MicroSegment("shot-1.micro-2", make_span(1, 2), (pan,)),
    )
    for year in ("1968", "2010"):
        description = replace_shot(make_static_description(f"{year}.mp4", 0), 0, micro_segments=micro_segments)
        metadata = Metadata(title=f"Quay {year}", date=year, genres=("newsreel",), keywords=(f"ships of {year}",))
        mp7gen.write(replace(description, metadata=metadata), store / f"year-{year}.xml")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_CACHE_HOME", str(directory / "cache"))
        server_state = ServerState(store)
    with closing(server_state), socket.create_server(("127.0.0.1", 0)) as listener:
        app = create_app(server_state, token=TOKEN)
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=1))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", store=store)
        server.should_exit = True
        thread.join()


def open_search(tab, site, query):
    tab.open_url(f"{site.url}/search?{query}&token={TOKEN}")


def wait_for_query(tab, expected_query):
    """Wait until the page of `expected_query` has loaded, with its scripts."""
    tab.wait_until(f"location.search === {expected_query!r} && document.readyState === 'complete'", "location.href")


def get_input_value(tab, name):
    return tab.evaluate_script(f"document.querySelector('[name={name}]').value")


def delete_cookies(tab):
    if isinstance(tab, ChromiumTab):
        tab.page.context.clear_cookies()
    else:
        tab.firefox.delete_all_cookies()


@pytest.fixture
def download_directory(tab, tmp_path):
    """The directory in which `tab` saves downloads. The selection is cleared afterwards."""
    if isinstance(tab, ChromiumTab):
        tab.page.on("download", lambda download: download.save_as(tmp_path / download.suggested_filename))
    else:
        preferences = {"folderList": 2, "dir": str(tmp_path), "alwaysOpenPanel": False}
        tab.firefox.set_prefs({f"browser.download.{name}": value for name, value in preferences.items()})
    yield tmp_path
    tab.evaluate_script("localStorage.clear()")


def download_selection(tab, output_format):
    tab.click_element("#selection summary")
    tab.click_element(f"#selection [data-format={output_format}]")


def wait_for_file(tab, path):
    # Playwright dispatches its events only during a call.
    tab.wait_until(lambda: tab.evaluate_script("true") and path.exists() and path.stat().st_size)
    return path


def test_back_restores_the_form_and_a_new_query_drops_the_example(tab, site):
    open_search(tab, site, "q=tour&level=shot")
    tab.fill_input("[name=min_duration]", "3")
    tab.press_keys("Enter")
    wait_for_query(tab, "?q=tour&min_duration=3&level=shot")
    tab.evaluate_script("history.back()")
    wait_for_query(tab, "?q=tour&level=shot")
    assert get_input_value(tab, "min_duration") == ""

    tab.click_element("#like")
    tab.wait_for_text("#search-filters", "Like shot-1")
    tab.wait_until_paused()
    tab.fill_input("[name=q]", "coffee")
    tab.press_keys("Enter")
    wait_for_query(tab, "?q=coffee")
    tab.wait_for_text(".card", "Coffee is served")


def test_back_from_a_hits_video_returns_to_the_hit(tab, site):
    open_search(tab, site, "level=shot")
    card = ".hit[data-video='tour.mp4.xml'] .card[data-id=shot-9]"
    tab.click_element(card)
    tab.wait_until(f"{PLAYER}.isPlaying")
    tab.press_keys("k")
    paused_seconds, scroll_offset = tab.wait_until_paused(), tab.evaluate_script(f"{PANE}.scrollTop")
    assert scroll_offset > 0
    card_url = tab.evaluate_script(f"document.querySelector({card!r}).href")
    assert card_url.startswith(f"{site.url}/watch?video={TOUR_KEY}&t=")
    list_url = tab.evaluate_script("location.href")
    tab.click_element("#open")
    tab.wait_until("location.pathname === '/watch' && document.readyState === 'complete'")
    tab.evaluate_script("history.back()")
    tab.wait_until(f"document.querySelector({card!r}).matches('.current') && {PANE}.scrollTop === {scroll_offset}")
    assert tab.evaluate_script(f"{PLAYER}.currentSeconds") == paused_seconds

    tab.open_url("about:blank")
    tab.open_url(list_url)  # A shared link has no history state.
    tab.wait_until(f"document.querySelector({card!r}).matches('.current') && {PANE}.scrollTop > 0")


def test_dates_are_inclusive_and_counts_narrow_the_hits(tab, site):
    open_search(tab, site, "level=video")
    tab.fill_input("[name=from_date]", "1968")
    tab.fill_input("[name=to_date]", "2010-12-31")
    assert (
        tab.evaluate_script(
            "((input) => input.scrollWidth <= input.clientWidth && input.labels[0].innerText.trim())"
            "(document.querySelector('[name=to_date]'))"
        )
        == "to"
    )
    tab.press_keys("Enter")
    tab.wait_for_text("#facets", "2 hits in 2 videos")
    assert tab.get_texts(".card b") == ["Quay 1968", "Quay 2010"]
    assert tab.get_texts(".facet a") == ["1960s 1", "2010s 1", "newsreel 2", "ships of 1968 1", "ships of 2010 1"]
    tab.click_element("[data-facet=decade] a")
    wait_for_query(tab, "?level=video&from_date=1968&to_date=1969")
    assert tab.get_texts(".card b") == ["Quay 1968"]


def test_a_notice_about_pictures_is_beside_the_pictures(tab, site, monkeypatch):
    def search_without_model(store, shows=None, **keywords):
        hits = mp7gen.search(store, **keywords)
        hits.notices += [SearchNotice("even the best hit is weak", "Only distant matches.")] * bool(shows)
        return hits

    monkeypatch.setattr(search_requests, "search", search_without_model)
    monkeypatch.setattr(ServerState, "has_track_kind", lambda *_, **__: True)
    open_search(tab, site, "q=%22coffee+is+served%22&said=coffee&utm_source=mail&per_page=2")
    assert tab.get_texts("#shown [role=note]") == ["Only distant matches."]
    assert tab.get_texts("#hits [role=note], .warnings") == ["Videos without a transcript are left out (4 of 5)."]


def test_a_phone_shows_a_hit_on_the_first_screen(tab, site):
    def resize_window(width, height):
        if isinstance(tab, ChromiumTab):
            tab.page.set_viewport_size({"width": width, "height": height})
        else:
            tab.firefox.set_window_rect(width=width, height=height + 85)  # The window includes the toolbars.

    resize_window(390, 640)
    try:
        open_search(tab, site, "q=coffee&min_duration=1")
        assert tab.evaluate_script("document.querySelector('.card').getBoundingClientRect().bottom < innerHeight")
        assert tab.evaluate_script("document.documentElement.scrollWidth <= innerWidth")
        tab.click_element(".card")
        tab.wait_for_text("#segment-details", "Coffee is served")
        tab.click_element("#close-player")
        tab.click_element("#filters-toggle")
        tab.wait_for_text("#filter-fields", "Camera")
    finally:
        resize_window(1366, 815)


def test_a_timeline_has_both_moves_that_start_together(tab, site, download_directory):
    open_search(tab, site, "q=1968&motion=pan,tilt")
    tab.click_element(".select-all")
    download_selection(tab, "edl")
    edl = wait_for_file(tab, download_directory / "chosen.edl").read_text()
    assert (edl.count("FROM CLIP NAME"), edl.count("pan-left"), edl.count("tilt-up")) == (2, 1, 1)


def test_clips_survive_a_new_search_and_a_removed_video_is_named(tab, site, download_directory, monkeypatch):
    may_cut = Event()

    def write_clips_later(*arguments, **keywords):
        assert may_cut.wait(TIMEOUT_SECONDS)
        return mp7gen.write_clips(*arguments, **keywords)

    monkeypatch.setattr(downloads, "write_clips", write_clips_later)
    removed_path = site.store / "removed.xml"
    mp7gen.write(replace(make_static_description("gone.mp4", 0), metadata=Metadata(title="Gone reel")), removed_path)
    open_search(tab, site, "level=shot&max_duration=2")
    for video in (MASTER_KEY, removed_path.name):
        tab.click_element(f".hit[data-video='{video}'] input")
    removed_path.unlink()
    download_selection(tab, "clips")
    tab.fill_input("[name=q]", "nothing")
    tab.press_keys("Enter")
    tab.wait_for_text("main", "Nothing was found")
    tab.wait_for_text("#downloads", "Cutting the clips")
    may_cut.set()
    tab.wait_for_text("#downloads li", "Gone reel, 10:00:00:00: its video is no longer in the archive.")
    with zipfile.ZipFile(wait_for_file(tab, download_directory / "clips.zip")) as zip_file:
        assert zip_file.namelist() == ["master_shot-001_10-00-00-00.mp4", "LEFT OUT.txt"]


def test_a_download_continues_after_the_server_restarts(chromium_tab, server):
    tab = chromium_tab
    tab.open_url(f"{server.url}/search?q=coffee")
    tab.click_element(".select-all")
    server.kill_process()
    download_selection(tab, "csv")
    tab.wait_for_text("#downloads", "The server does not answer")
    with tab.page.expect_download() as download_info:
        server.start_process()
    assert "tour.mp4" in download_info.value.path().read_text(encoding="utf-8")


def test_an_upload_and_a_viewing_copy_continue_after_signing_in_again(chromium_tab, site):
    def sign_in_again():
        tab.wait_for_text("dialog", "Sign in again")
        tab.fill_input("[type=password]", TOKEN)
        tab.press_keys("Enter")

    tab = chromium_tab
    tab.open_url(f"{site.url}/watch?video={MASTER_KEY}&token={TOKEN}")
    tab.wait_for_frame(0)
    image = tab.take_screenshot("video")
    delete_cookies(tab)
    tab.evaluate_script(f"void ({PLAYER}.video.currentTime = 7.01)")
    sign_in_again()
    tab.wait_for_frame(175)

    delete_cookies(tab)
    tab.page.set_input_files("#upload", {"name": "still.png", "mimeType": "image/png", "buffer": image})
    sign_in_again()
    tab.wait_for_text("h1", "Where still.png comes from")


def test_signing_in_opens_the_linked_page_and_continues_an_interrupted_edit(tab, site):
    def enter_token(token):
        tab.fill_input("[type=password]", token)
        tab.press_keys("Enter")

    open_search(tab, site, "q=")
    delete_cookies(tab)
    tab.open_url(f"{site.url}/watch?video={TOUR_KEY}&t=4&utm_source=mail")
    enter_token("incorrect")
    tab.wait_for_text("body", "The token is incorrect")
    enter_token(TOKEN)
    tab.wait_for_text(".caption", "We have lift of")
    tab.wait_until_paused()

    title = type(tab).__name__
    tab.press_keys("t")
    tab.fill_input("#annotation-form [name=title]", title)
    delete_cookies(tab)
    tab.press_keys("Enter")
    tab.wait_for_text("dialog", "Sign in again")
    enter_token("incorrect")
    tab.wait_for_text("dialog", "The token is incorrect")
    enter_token(TOKEN)
    tab.wait_until(lambda: mp7gen.read(site.store / TOUR_KEY).shots[1].title == title)
    assert tab.evaluate_script("document.querySelector('dialog#sign-in')") is None


def test_an_image_that_is_refused_asks_to_sign_in_and_then_loads(tab, site):
    open_search(tab, site, "q=coffee")
    tab.wait_until_paused()
    delete_cookies(tab)
    image = "document.querySelector('.card img')"
    tab.evaluate_script(f"{image}.src += '&uncached'")
    tab.wait_for_text("dialog", "Sign in again")
    tab.fill_input("[type=password]", TOKEN)
    tab.press_keys("Enter")
    tab.wait_until(f"{image}.naturalWidth > 0 && {image}.checkVisibility({{ visibilityProperty: true }})")
