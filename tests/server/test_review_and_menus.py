"""Skipped and scene boundaries on the Review page, and the keyboard handling of menus."""

from dataclasses import replace

import pytest

import mp7gen
from tests.server.conftest import MASTER_KEY, TOUR_KEY


@pytest.fixture
def store(store):
    """The store, in which only the last scene of the tour is doubtful."""
    description = mp7gen.read(store / TOUR_KEY)
    first_scene, *middle_scenes, last_scene = description.scenes
    scenes = (
        first_scene,
        *(replace(scene, confidence=0.8) for scene in middle_scenes),
        replace(last_scene, confidence=0.6),
    )
    (store / TOUR_KEY).write_bytes(mp7gen.to_xml(replace(description, scenes=scenes)))
    return store


def press_review_keys(tab, expected_position, *keys):
    tab.wait_for_text("#review-position", expected_position)
    for key in keys:
        tab.wait_until("!document.querySelector('#boundary-review.loading')")
        tab.press_keys(key)


def list_doubtful_scenes(client):
    boundaries = client.get("/api/review", params={"video": TOUR_KEY}).json()["boundaries"]
    return [boundary for boundary in boundaries if boundary["level"] == "scene"]


def test_doubtful_scene_is_queued_until_it_is_confirmed(client, store):
    scenes = mp7gen.read(store / TOUR_KEY).scenes
    [boundary] = list_doubtful_scenes(client)
    assert (boundary["segment"], boundary["confidence"]) == (scenes[-1].id, scenes[-1].confidence)
    assert boundary["shot_starts"] == [float(shot.span.start) for scene in scenes[-2:] for shot in scene.shots()]
    mp7gen.edit(store / TOUR_KEY, "confirm", scenes[-1].id)
    assert list_doubtful_scenes(client) == []


def test_skipped_boundaries_are_counted_and_reachable(tab, slow_server, store):
    tab.open_url(f"{slow_server.url}/review?video={MASTER_KEY}")
    press_review_keys(tab, "1 of 3", "s")
    tab.wait_for_text("#show-skipped", "1 skipped")
    press_review_keys(tab, "2 of 3", "y", "s")
    tab.wait_for_text("#finished", "2 boundaries were skipped")
    assert "That is all" not in tab.evaluate_script("document.body.innerText")
    tab.press_keys("Enter")
    press_review_keys(tab, "1 of 2", "n", "n")
    tab.wait_for_text("#finished", "That is all")
    tab.wait_until(lambda: [shot.id[-1] for shot in mp7gen.read(store / MASTER_KEY).shots] == list("124568"))

    # A scene boundary moves by whole shots.
    old_description = mp7gen.read(store / TOUR_KEY)
    shot_starts = [shot.span.start for shot in old_description.shots]
    expected_start = shot_starts[shot_starts.index(old_description.scenes[-1].span.start) - 1]
    tab.open_url(f"{slow_server.url}/review?video={TOUR_KEY}")
    tab.wait_for_text(".review-actions h2", "A new scene")
    press_review_keys(tab, "1 of", "ArrowLeft", "y")
    tab.wait_until(lambda: mp7gen.read(store / TOUR_KEY).scenes[-1].span.start == expected_start)
    assert [shot.span.start for shot in mp7gen.read(store / TOUR_KEY).shots] == shot_starts


def test_review_neither_acts_on_a_moved_boundary_nor_undoes_past_a_redundant_edit(chromium_tab, slow_server, store):
    tab, path = chromium_tab, store / MASTER_KEY
    tab.open_url(f"{slow_server.url}/review?video={MASTER_KEY}")
    mp7gen.edit(path, "confirm", "shot-5")
    mp7gen.edit(path, "move", "shot-7", 6.4)
    press_review_keys(tab, "1 of 3", "n", "y", "u", "s", "n")
    tab.wait_for_text("#toast", "changed elsewhere")
    assert [shot.id[-1] for shot in mp7gen.read(path).shots] == list("1245678")


def test_closed_menus_wait_for_the_choice_and_keep_the_focus(tab, slow_server, store):
    def focus_element(selector):
        tab.wait_until("document.readyState === 'complete'")
        tab.evaluate_script(f"document.querySelector({selector!r}).focus()")

    tab.open_url(slow_server.url)
    focus_element("[name=order]")
    tab.evaluate_script("document.addEventListener('change', () => (window.hasChanged = true))")
    tab.press_keys("ArrowDown", "Escape", "ArrowDown", "ArrowDown")
    state = tab.evaluate_script("[Boolean(window.hasChanged), location.search, document.activeElement.value]")
    assert state == [False, "", "identifier"]
    tab.press_keys("Enter")
    tab.wait_until("location.search === '?order=identifier' && document.activeElement.name === 'order'")

    tab.open_url(f"{slow_server.url}/watch?video={MASTER_KEY}&t=1.2")
    tab.wait_until_paused()
    focus_element("#transition")
    tab.press_keys("ArrowDown", "ArrowDown")
    assert tab.evaluate_script("document.querySelector('#toast').hidden")
    selected_kind = tab.evaluate_script("document.activeElement.value")
    tab.press_keys("Enter")
    tab.wait_for_text("#segment-details", selected_kind)
    assert mp7gen.read(store / MASTER_KEY).get_shot_openings()["shot-2"].kind == selected_kind != "cut"
    assert tab.evaluate_script("document.activeElement.id") == "transition"

    focus_element(".actions .menu summary")
    tab.press_keys("ArrowDown")
    assert tab.evaluate_script("document.activeElement.matches('.menu[open] :is(a, button)')")
    tab.press_keys("Escape")
    assert tab.evaluate_script("document.activeElement.matches('.menu:not([open]) summary')")
