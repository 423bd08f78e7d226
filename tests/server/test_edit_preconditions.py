"""Test the API edits that depend only on their target, and the restore that keeps later edits."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import mp7gen
from tests.server.conftest import TOUR_KEY


@pytest.fixture
def post_edit(client):
    def post_edit_request(action, *values, expected=None, **options):
        body = {"action": action, "values": values, "expected": expected or {}, **options}
        return client.post(f"/api/videos/{TOUR_KEY}/edits", json=body)

    return post_edit_request


def test_simultaneous_independent_edits_all_apply(post_edit, store):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda index: post_edit("note", "video", index).status_code, range(4))) == {200}
    assert sorted(mp7gen.read(store / TOUR_KEY).metadata.annotations) == ["0", "1", "2", "3"]


def test_edit_that_would_replace_an_unseen_text_returns_that_text(post_edit):
    for action, target, old_text in (
        ("title", "shot-2", ""),
        ("title", "video", "A tour"),
        ("text", "cue-1", "We have\r\nlift of"),
        ("speaker", "cue-1", ""),
        ("set", "Genre", "newsreel"),
    ):
        for _ in range(2):  # The same text again is no conflict.
            assert post_edit(action, target, "Theirs", expected={"text": old_text}).status_code == 200
        response = post_edit(action, target, "Mine", expected={"text": old_text})
        assert (response.status_code, response.json()["current_text"]) == (409, "Theirs")


def test_segment_is_found_by_time_and_a_changed_boundary_is_a_conflict(post_edit, store):
    assert post_edit("split", 1.2).json()["shot_starts"] == {"added": [1.2], "removed": []}
    assert post_edit("split", 1.2).json()["shot_starts"] == {"added": [], "removed": []}
    assert post_edit("scene", "shot", at=1.4, expected={"start": 1.2}).json()["scene_starts"]["added"] == [1.2]
    xml = (store / TOUR_KEY).read_bytes()
    assert post_edit("join", "shot", at=1.4, expected={"start": 0}).status_code == 409
    assert post_edit("retime", "cue-1", 1, 2, expected={"start": 3.6, "end": 5}).status_code == 409
    assert post_edit("text", "cue-9", "Removed").status_code == 409
    for invalid_response in (
        post_edit("note", "shot", "Late", at=99),
        post_edit("note", "shot-1", "Id", at=1),
        post_edit("split", 2, expected={"start": 0}),
        post_edit("title", "shot-1", "Typo", expected={"txet": ""}),
    ):
        assert invalid_response.status_code == 400
    assert (store / TOUR_KEY).read_bytes() == xml


def test_edit_without_any_precondition_is_refused(client):
    response = client.post(f"/api/videos/{TOUR_KEY}/edits", json={"action": "join", "values": ["shot-2"]})
    assert response.status_code == 400 and "revision or expected" in response.json()["error"]


def test_request_with_an_id_is_applied_once(post_edit, store):
    responses = [post_edit("add-cue", "notes", 1, 2, "Smoke", id="first").json() for _ in range(2)]
    assert responses[0] == responses[1]
    assert [cue.text for cue in mp7gen.read(store / TOUR_KEY).tracks[-1].cues] == ["Smoke"]


def test_merging_restore_keeps_a_later_external_edit(client, post_edit, store):
    def post_restore(result):
        body = {"revision": result["revision"], "to": result["before"], "merge": True}
        return client.post(f"/api/videos/{TOUR_KEY}/restore", json=body)

    def read_titles():
        return [shot.title for shot in mp7gen.read(store / TOUR_KEY).shots[:2]]

    edit_result = post_edit("title", "shot-1", "Mine").json()
    mp7gen.edit(store / TOUR_KEY, "title", "shot-2", "Theirs")
    undo_result = post_restore(edit_result).json()
    assert read_titles() == [None, "Theirs"]
    mp7gen.edit(store / TOUR_KEY, "title", "shot-1", "Theirs too")
    assert post_restore(undo_result).status_code == 409
    assert read_titles() == ["Theirs too", "Theirs"]
