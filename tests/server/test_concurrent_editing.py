"""Test in Chromium and Firefox that edits apply in order, that two tabs can edit, and that typed text is never lost."""

import mp7gen
from tests.report.browsers import PLAYER
from tests.server.conftest import MASTER_KEY, TOUR_KEY
from tests.server.slow_server import open_two_tabs

NOTE_FIELD = "document.querySelector('#annotation-form [name=note]')"


def open_video(tab, server, seconds, video=MASTER_KEY):
    tab.open_url(f"{server.url}/watch?video={video}&t={seconds}")
    tab.wait_until_paused()


def list_start_frames(segments):
    return [segment.span.start * 25 for segment in segments]


def get_shot_texts(store):
    """Map the first frame of each shot that has any text to its title and notes."""
    shots = mp7gen.read(store / MASTER_KEY).shots
    return {shot.span.start * 25: (shot.title, *shot.annotations) for shot in shots if shot.title or shot.annotations}


def test_commands_run_in_order_on_the_result_of_the_previous_one(tab, slow_server, store):
    mp7gen.edit(store / MASTER_KEY, "scene", "shot-3")
    mp7gen.edit(store / MASTER_KEY, "title", "shot-3", "Old")
    open_video(tab, slow_server, 2.4)
    slow_server.is_paused = True
    tab.press_keys("s", "g", "t", *"New", "Enter")
    tab.evaluate_script(f"{PLAYER}.seek(0.4)")
    tab.press_keys("s", "g", "j", "Control+z")  # G and J were disabled in the first shot.
    assert tab.get_texts("#toast") == ["Saving…"]
    slow_server.is_paused = False
    tab.wait_for_text("#toast", "Undone: joined")
    description = mp7gen.read(store / MASTER_KEY)
    assert list_start_frames(description.scenes) == [0, 10, 50, 60]
    assert list_start_frames(description.shots)[:6] == [0, 10, 25, 50, 60, 75]
    assert get_shot_texts(store) == {50: ("Old",), 60: ("New",)}


def test_editing_a_second_line_opens_its_field(tab, slow_server, store):
    def click_edit(cue_id):
        tab.click_element(f"#transcript .cue[data-id={cue_id}] ~ .edit-cue")

    old_shots = mp7gen.read(store / TOUR_KEY).shots
    open_video(tab, slow_server, 4, TOUR_KEY)
    tab.click_element("[aria-controls=transcript]")
    click_edit("cue-2")
    click_edit("cue-1")
    slow_server.is_paused = True
    tab.press_keys(*"js")
    click_edit("cue-2")
    tab.press_keys(*"sj")
    slow_server.is_paused = False
    tab.wait_for_text("#toast", "Saved: the line")
    tab.press_keys(*"gs", "Enter")  # The first line's save must not interrupt the typing.
    tab.wait_until(lambda: "sjgs" in mp7gen.read(store / TOUR_KEY).tracks[0].cues[1].text)
    description = mp7gen.read(store / TOUR_KEY)
    assert description.tracks[0].cues[0].text.replace("js", "!").strip("!") == "We have lift of"
    assert "js" in description.tracks[0].cues[0].text and description.shots == old_shots


def test_two_tabs_edit_independently_and_a_conflict_shows_both_texts(tab, slow_server, store):
    with open_two_tabs(tab) as (first_tab, second_tab):
        open_video(first_tab, slow_server, 1.4)
        open_video(second_tab, slow_server, 5.2)
        first_tab.press_keys("s", "t", *"One", "Enter")
        first_tab.wait_for_text(".card", "One")
        second_tab.press_keys("s", "a", *"Two", "Enter")
        second_tab.wait_for_text("#annotation-form li span", "Two")
        assert get_shot_texts(store) == {35: ("One",), 130: (None, "Two")}

        first_tab.press_keys("Control+z", "Control+z")
        first_tab.wait_for_text("#toast", "Undone: a new shot")
        assert get_shot_texts(store) == {130: (None, "Two")}
        assert list_start_frames(mp7gen.read(store / MASTER_KEY).shots) == [0, 25, 50, 75, 100, 125, 130, 150, 175]

        first_tab.evaluate_script(f"{PLAYER}.seek(5.2)")
        first_tab.wait_for_text("#annotation-form li span", "Two")
        first_tab.press_keys("t", *"Ann", "Enter")
        first_tab.wait_for_text(".card", "Ann")
        second_tab.press_keys("t", *"Bob", "Enter")
        second_tab.wait_for_text("#unsaved-texts q", "Ann")
        assert second_tab.evaluate_script("document.querySelector('#unsaved-texts textarea').value") == "Bob"
        second_tab.evaluate_script(f"{PLAYER}.seek(7.2)")
        second_tab.press_keys("a", *"Next", "Enter")
        second_tab.wait_for_text("#annotation-form li span", "Next")
        assert get_shot_texts(store) == {130: ("Ann", "Two"), 175: (None, "Next")}
        second_tab.click_element("#unsaved-texts .primary")
        second_tab.wait_for_text(".card", "Bob")
        assert get_shot_texts(store) == {130: ("Bob", "Two"), 175: (None, "Next")}


def test_typed_note_survives_reloading_leaving_and_pasting(tab, slow_server, store):
    open_video(tab, slow_server, 1.2)
    slow_server.is_paused = True
    tab.press_keys("a", *"Queued", "Enter", "a", *"Typed")
    open_video(tab, slow_server, 3.2)
    slow_server.is_paused = False
    tab.wait_until("!Object.keys(localStorage).some((key) => key.includes('draft'))")
    assert {frame: set(texts) for frame, texts in get_shot_texts(store).items()} == {25: {None, "Queued", "Typed"}}

    tab.press_keys("a", *"Left")
    was_uploaded = tab.evaluate_script(
        f"""(() => {{
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", "Pasted");
            clipboardData.items.add(new File(["x"], "image.png"));
            const open = XMLHttpRequest.prototype.open;
            let wasUploaded = false;
            XMLHttpRequest.prototype.open = function (...values) {{ wasUploaded = true; open.apply(this, values); }};
            {NOTE_FIELD}.dispatchEvent(Object.assign(new Event("paste", {{ bubbles: true }}), {{ clipboardData }}));
            return wasUploaded;
        }})()"""
    )
    assert was_uploaded is False
    tab.open_url(f"{slow_server.url}/")
    tab.wait_until(lambda: get_shot_texts(store).get(75) == (None, "Left"))


def test_page_that_was_rendered_before_a_save_is_updated(chromium_tab, slow_server):
    tab = chromium_tab
    open_video(tab, slow_server, 1.2)
    old_html = tab.page.request.get(tab.page.url).text()
    tab.press_keys("a", *"Late", "Enter")
    tab.wait_for_text("#annotation-form li span", "Late")
    tab.page.route("**/watch?*", lambda route: route.fulfill(body=old_html, content_type="text/html"), times=1)
    tab.page.reload()
    tab.wait_for_text("#annotation-form li span", "Late")
