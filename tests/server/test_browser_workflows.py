"""End-to-end tests in Chromium and Firefox, against a server subprocess."""

from fractions import Fraction

import mp7gen
from tests.report.browsers import PLAYER
from tests.server.conftest import MASTER_KEY, TOUR_KEY


def read_shot_start_frames(store, video=MASTER_KEY):
    return [shot.span.start * 25 for shot in mp7gen.read(store / video).shots]


def press_and_wait_for_save(tab, expected_toast, *keys):
    """Press `keys`, wait until the page is updated, and assert that the toast contains `expected_toast`."""
    tab.evaluate_script(
        "(window.isRefreshed = false, document.addEventListener('pagerefresh', () => (window.isRefreshed = true)))"
    )
    tab.press_keys(*keys)
    tab.wait_until("window.isRefreshed")
    assert expected_toast in tab.get_texts("#toast")[0]


def test_search_play_edit_and_restart(tab, server, store):
    tab.open_url(server.url)
    assert tab.get_texts(".video-tile b") == ["A tour", "master.mov", "specimens.mp4"]
    tab.fill_input("#search-form input", "coffee")
    tab.press_keys("Enter")
    tab.wait_for_text(".card", "Coffee is served")
    tab.wait_until_paused()  # The scripts have loaded.
    tab.click_element(".card")
    assert tab.wait_until_paused() == 479 / 25  # The last frame of the cue.

    # A ProRes master plays through its viewing copy, across the boundary between two fragments.
    tab.open_url(f"{server.url}/watch?video={MASTER_KEY}&t=4.8&end=5.4")
    tab.wait_for_frame(120)
    tab.press_keys("k")
    tab.wait_for_frame(134)
    assert tab.evaluate_script(f"{PLAYER}.video.mozHasAudio ?? {PLAYER}.video.webkitAudioDecodedByteCount > 0")
    tab.press_keys(",", ",")
    tab.wait_for_frame(132)
    assert tab.get_texts(".clock") == ["10:00:05:07"]
    tab.press_keys("s", "t", *"New", "Enter")  # Do not wait for the split to be saved.
    tab.wait_for_text(".card[data-id=shot-9]", "New")
    assert 132 in read_shot_start_frames(store)

    server.kill_process()
    tab.press_keys("j")
    tab.wait_for_text("#toast", "does not answer")
    server.start_process()
    tab.open_url(tab.wait_until("location.href.includes('t=5.280') && location.href"))
    tab.wait_for_frame(132)
    assert tab.evaluate_script("document.querySelector('#annotation-form [name=title]').value") == "New"
    press_and_wait_for_save(tab, "Undone", "Control+z")
    press_and_wait_for_save(tab, "Undone", "Control+z")
    assert read_shot_start_frames(store) == list(range(0, 200, 25))

    left, top, width = tab.evaluate_script(
        "(({ left, top, width }) => [left, top, width])(document.querySelector('canvas').getBoundingClientRect())"
    )
    tab.drag_mouse((left + width * 50 / 200, top + 50), (left + width * 60 / 200, top + 50))
    tab.wait_until(lambda: read_shot_start_frames(store)[2] == 60)
    tab.wait_for_frame(60)
    tab.click_element(".card[data-id=shot-8]")
    tab.wait_for_frame(199)


def test_review_queue_is_operated_by_keyboard(tab, server, store):
    def review_boundary(expected_position, *keys):
        tab.wait_for_text("#review-position", expected_position)
        for key in keys:
            tab.wait_until("!document.querySelector('#boundary-review.loading')")
            tab.press_keys(key)

    tab.open_url(f"{server.url}/review?video={MASTER_KEY}")
    review_boundary("1 of 3", "y")
    review_boundary("2 of 3", "y", "u", "n")
    review_boundary("3 of 3", "ArrowRight", "ArrowRight", "y")
    tab.wait_for_text("#finished", "That is all")
    tab.wait_until(lambda: read_shot_start_frames(store) == [0, 25, 50, 75, 125, 152, 175])
    assert not [hit for hit in mp7gen.search(store, max_confidence=0.97) if hit.description.name == MASTER_KEY]


def test_typed_text_is_escaped_and_survives_an_edit_conflict(chromium_tab, server, store):
    tab, text = chromium_tab, """</script><img src=x onerror="throw 1">{{ 7 * 7 }} & 'é"""
    tab.open_url(f"{server.url}/watch?video={TOUR_KEY}&t=4")
    tab.wait_for_text(".caption", "We have lift of")
    tab.press_keys("e")
    tab.fill_input(".cue-editor", text)
    press_and_wait_for_save(tab, "Saved: the line", "Enter")
    assert tab.get_texts(".caption") == [text]

    tab.press_keys("t")
    tab.fill_input("#annotation-form [name=title]", text)
    mp7gen.edit(store / TOUR_KEY, "title", "shot-2", "External")
    press_and_wait_for_save(tab, "", "Enter")
    tab.wait_for_text("#unsaved-texts", "changed elsewhere")
    assert mp7gen.read(store / TOUR_KEY).shots[1].title == "External" == tab.get_texts("#segment-details p")[0]
    tab.click_element("#unsaved-texts .primary")
    tab.wait_for_text("#segment-details", text)
    press_and_wait_for_save(tab, "Saved: a new scene", "n", "g")
    description = mp7gen.read(store / TOUR_KEY)
    assert description.shots[1].title == description.tracks[0].cues[0].text == text
    assert description.scenes[2].span.start == Fraction(33, 5)

    mp7gen.edit(store / TOUR_KEY, "title", "video", text)
    for url, selector in (("/", ".video-tile b"), ("/search?q=onerror", ".card b")):
        tab.open_url(server.url + url)
        assert text in tab.get_texts(selector)


def test_selected_hits_download_and_a_dropped_clip_is_identified(chromium_tab, server, samples_directory):
    tab, page = chromium_tab, chromium_tab.page
    tab.open_url(f"{server.url}/search?q=coffee")
    tab.wait_until_paused()
    tab.press_keys("x")
    tab.fill_input("#search-form input", "")
    page.get_by_label("Camera").select_option("tilt")
    page.wait_for_url("**/search?motion=tilt")
    tab.click_element(".select-all")
    tab.click_element("#selection summary")
    with page.expect_download() as download:
        page.get_by_text("List (CSV)").click()
    lines = download.value.path().read_text().splitlines()
    assert len(lines) == 2 + len(tab.get_texts(".hit")) and "Coffee is served" in lines[1]

    page.evaluate(
        """(bytes) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(bytes)], "query.mp4"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }""",
        list((samples_directory / "clip.mp4").read_bytes()),
    )
    page.wait_for_url("**/identify?*")
    tab.wait_for_text("#segment-details", "Source: A tour (tour.mp4)")
    tab.click_element(".play-range")
    tab.wait_for_text("#segment-details", "Query: query.mp4")
    tab.wait_until(f"{PLAYER}.currentSeconds > 0.5")


def test_notes_and_boundaries_are_edited_undone_and_redone(tab, server, store):
    def read_third_shot():
        return mp7gen.read(store / MASTER_KEY).shots[2]

    tab.open_url(f"{server.url}/watch?video={MASTER_KEY}&t=2.2")
    tab.wait_until_paused()
    press_and_wait_for_save(tab, "Saved: the note", "a", *"Torn", "Enter")
    assert read_third_shot().annotations == ("Torn",)
    tab.press_keys("t", *"Unsaved", "Escape")
    tab.click_element("#annotation-form li button")
    tab.wait_until("!document.querySelector('#annotation-form li')")
    assert (read_third_shot().annotations, read_third_shot().title) == ((), None)

    press_and_wait_for_save(tab, "Saved: the boundary's new place", "m")
    assert read_shot_start_frames(store)[2] == 55
    tab.click_element("#undo")
    tab.wait_until("!document.querySelector('#redo').disabled")
    assert read_shot_start_frames(store)[2] == 50
    tab.click_element("#redo")
    tab.wait_until(lambda: read_shot_start_frames(store)[2] == 55)


def test_review_reloads_its_boundaries_after_an_edit_conflict(chromium_tab, server, store):
    tab = chromium_tab
    tab.open_url(f"{server.url}/review?video={MASTER_KEY}")
    tab.wait_until("!document.querySelector('#boundary-review.loading')")
    mp7gen.edit(store / MASTER_KEY, "move", "shot-3", 2.2)
    tab.press_keys("n")
    tab.wait_for_text("#toast", "changed elsewhere")
    tab.wait_for_text("#review-position", "1 of 2")
    tab.wait_until("!document.querySelector('#boundary-review.loading')")
    tab.press_keys("w")
    tab.wait_for_text("#toast", "Saved: the kind of transition")
    assert mp7gen.read(store / MASTER_KEY).get_shot_openings()["shot-5"].kind == "wipe"


def test_export_downloads_and_the_colour_scheme_persists_on_the_comparison_page(chromium_tab, server):
    tab, page = chromium_tab, chromium_tab.page
    tab.open_url(f"{server.url}/watch?video={TOUR_KEY}")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_text("Description (MPEG-7)").click()
    assert mp7gen.read(download.value.path()).metadata.title == "A tour"
    tab.click_element("#theme")
    tab.open_url(f"{server.url}/compare?a={TOUR_KEY}&b=specimens.mp4.xml")
    tab.wait_until_paused()
    assert tab.evaluate_script("document.documentElement.style.colorScheme") == "dark"
