"""Test that API edits are saved immediately, undone byte for byte, and never overwrite a concurrent change."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import mp7gen
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.database import CorruptCatalogError
from tests.server.conftest import MASTER_KEY, TOUR_KEY


def get_revision(client, video=TOUR_KEY):
    return client.get(f"/api/videos/{video}").json()["revision"]


def post_edit(client, revision, action, *values, video=TOUR_KEY):
    return client.post(f"/api/videos/{video}/edits", json={"revision": revision, "action": action, "values": values})


def post_restore(client, edit_result):
    return client.post(
        f"/api/videos/{TOUR_KEY}/restore", json={"revision": edit_result["revision"], "to": edit_result["before"]}
    )


def test_api_edits_write_the_same_file_as_the_edit_function(client, store):
    reference_path = store.with_name("twin") / TOUR_KEY
    reference_path.parent.mkdir()
    reference_path.write_bytes((store / TOUR_KEY).read_bytes())
    current_revision = get_revision(client)
    for edit_arguments in (
        ("split", 1.2),
        ("move", "shot-4", "8.6"),
        ("scene", "shot-4"),
        ("join", "shot-9"),
        ("title", "shot-2", "Launch"),
        ("set", "date", 1956),
        ("text", "cue-1", "We have lift-off"),
        ("split-cue", "cue-1", "lift"),
        ("speaker", "cue-1", "<Control>"),
        ("add-cue", "notes", 1.1, "2.5", "Smoke"),
    ):
        current_revision = post_edit(client, current_revision, *edit_arguments).json()["revision"]
        mp7gen.edit(reference_path, *edit_arguments)
        assert (store / TOUR_KEY).read_bytes() == reference_path.read_bytes()
    assert [hit["segment"] for hit in client.get("/api/search?q=launch").json()["hits"]] == ["shot-2"]
    assert client.get(f"/api/videos/{TOUR_KEY}/export?to=txt").text.startswith("<Control>: We have\n")
    assert client.get(f"/api/videos/{TOUR_KEY}/export?to=txt&track=notes").text == "Smoke\n"
    assert "<bdi>&lt;Control&gt;</bdi>" in client.get(f"/watch?video={TOUR_KEY}").text


def test_undo_restores_the_exact_bytes_after_a_restart(create_client, store):
    client, original_xml = create_client(), (store / TOUR_KEY).read_bytes()
    first_edit = post_edit(client, get_revision(client), "join", "shot-3").json()
    second_edit = post_edit(client, first_edit["revision"], "note", "video", "Checked").json()
    edited_xml, client = (store / TOUR_KEY).read_bytes(), create_client()
    assert post_restore(client, first_edit).status_code == 409  # Otherwise the note would be lost.
    undo_results = [post_restore(client, edit_result).json() for edit_result in (second_edit, first_edit)]
    assert (store / TOUR_KEY).read_bytes() == original_xml
    for edit_result in reversed(undo_results):
        post_restore(client, edit_result)
    assert (store / TOUR_KEY).read_bytes() == edited_xml


def test_concurrent_external_edit_is_never_overwritten(client, store, monkeypatch):
    edit_result = post_edit(client, get_revision(client), "title", "shot-1", "Mine").json()
    mp7gen.edit(store / TOUR_KEY, "title", "shot-1", "Theirs")
    assert post_edit(client, edit_result["revision"], "title", "shot-1", "Mine again").status_code == 409
    assert post_restore(client, edit_result).status_code == 409

    def serialize_after_concurrent_edit(server_state, description, summary):
        mp7gen.edit(store / TOUR_KEY, "note", "shot-1", "Just in time")
        return mp7gen.to_xml(description)

    monkeypatch.setattr(ServerState, "serialize_description", serialize_after_concurrent_edit)
    assert post_edit(client, get_revision(client), "title", "shot-1", "Mine at last").status_code == 409
    shot = mp7gen.read(store / TOUR_KEY).shots[0]
    assert (shot.title, shot.annotations) == ("Theirs", ("Just in time",))


def test_exactly_one_of_several_edits_to_one_revision_is_saved(client, store):
    current_revision = get_revision(client)
    with ThreadPoolExecutor(4) as pool:
        statuses = list(
            pool.map(
                lambda index: post_edit(client, current_revision, "note", "video", str(index)).status_code, range(4)
            )
        )
    assert sorted(statuses) == [200, 409, 409, 409]
    assert mp7gen.read(store / TOUR_KEY).metadata.annotations == (str(statuses.index(200)),)


def test_edit_succeeds_if_the_catalog_is_found_corrupt_after_the_file_is_written(client, store, monkeypatch):
    current_revision, put_record = get_revision(client), Catalog.put_record

    def raise_corruption_once(*_):
        monkeypatch.setattr(Catalog, "put_record", put_record)
        raise CorruptCatalogError("corrupt")

    monkeypatch.setattr(Catalog, "put_record", raise_corruption_once)
    response = post_edit(client, current_revision, "note", "video", "Saved once")
    assert (response.status_code, Catalog.put_record) == (200, put_record)
    assert response.json()["revision"] == get_revision(client)
    assert mp7gen.read(store / TOUR_KEY).metadata.annotations == ("Saved once",)


@pytest.mark.parametrize(
    ("edit_arguments", "cause"),
    [
        (("split", 99), "outside the video"),
        (("join", "shot-1"), "starts the video"),
        (("title", "shot-1"), "takes SEGMENT TEXT, got 1 value"),
        (("apply", "shots.csv"), "must be one of split"),
        (("set_boundaries", "a", "b"), "must be one of split"),
    ],
)
def test_invalid_edit_returns_an_error_and_changes_nothing(client, store, edit_arguments, cause):
    original_xml = (store / TOUR_KEY).read_bytes()
    response = post_edit(client, get_revision(client), *edit_arguments)
    assert response.status_code == 400 and cause in response.json()["error"]
    assert (store / TOUR_KEY).read_bytes() == original_xml


def test_confirmed_boundary_is_removed_from_the_review_queue(client):
    queue = client.get("/api/review", params={"video": MASTER_KEY}).json()
    assert [(boundary["segment"], boundary["time"]) for boundary in queue["boundaries"]] == [
        ("shot-3", 2),
        ("shot-5", 4),
        ("shot-7", 6),
    ]
    post_edit(client, queue["revision"], "confirm", "shot-5", video=MASTER_KEY)
    assert len(client.get("/api/review", params={"video": MASTER_KEY}).json()["boundaries"]) == 2


def test_read_only_server_rejects_edits_and_hides_edit_controls(create_client, store):
    client, original_xml = create_client(read_only=True), (store / TOUR_KEY).read_bytes()
    current_revision = get_revision(client)
    assert post_edit(client, current_revision, "title", "video", "Mine").status_code == 403
    assert post_restore(client, {"revision": current_revision, "before": current_revision}).status_code == 403
    assert (store / TOUR_KEY).read_bytes() == original_xml
    assert 'id="split"' not in client.get("/watch", params={"video": TOUR_KEY}).text
