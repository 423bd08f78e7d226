"""Test what makes a large store's searches fast: shared checks of its files, and worker processes."""

import os
from functools import partial
from operator import attrgetter

from mp7gen.server import search_facets, search_requests, search_workers, state
from mp7gen.store import store_paths
from mp7gen.store.catalog import run_with_catalog
from mp7gen.store.shared_checks import share_store_checks
from tests.server.conftest import MASTER_KEY


def test_a_request_scans_the_store_once_and_sees_earlier_changes(store, monkeypatch):
    def list_names():
        return run_with_catalog(store, lambda catalog: catalog.get_file_names())

    scanned_stores, iter_files = [], store_paths.iter_description_files
    monkeypatch.setattr(store_paths, "compute_stat_signature", lambda file_stat: str(file_stat.st_size))
    assert MASTER_KEY in list_names()
    monkeypatch.setattr(
        store_paths, "iter_description_files", lambda path: scanned_stores.append(path) or iter_files(path)
    )
    with share_store_checks():
        assert list_names() == list_names()
    assert scanned_stores == [store]
    (store / MASTER_KEY).unlink()
    with share_store_checks():
        assert MASTER_KEY not in list_names()
        scanned_stores.clear()
        list_names()
    assert scanned_stores == []  # The check that updated the catalog is shared too.


def test_worker_processes_give_the_same_responses(create_client, store, monkeypatch):
    def get_responses():
        search_facets._facets_by_key.clear()
        return [(response.status_code, response.text) for response in map(client.get, urls)]

    client = create_client(read_only=True)
    urls = "/api/search/facets?q=coffee&level=shot", "/api/search?q=coffee", "/search?said=coffee", "/search?q=(coffee"
    client.get("/")
    expected_responses = get_responses()
    assert [status_code for status_code, _ in expected_responses] == [200, 200, 200, 400]
    assert "tour.mp4.xml" in expected_responses[1][1]
    monkeypatch.setattr(state, "MIN_LARGE_STORE_DESCRIPTIONS", 1)
    monkeypatch.delattr(search_facets, "count_facets")
    monkeypatch.delattr(search_requests, "search")
    monkeypatch.delattr(store_paths, "iter_description_files")
    assert get_responses() == expected_responses
    (store / "tour.mp4.xml").unlink()
    assert client.get(urls[1]).json()["hits"] == []


class ExitOnUnpickling:
    def __reduce__(self):
        return os._exit, (7,)


def test_worker_failures_are_server_errors_and_reveal_no_cause(create_client, store, monkeypatch, caplog):
    client = create_client(read_only=True)
    client.get("/")
    monkeypatch.setattr(state, "MIN_LARGE_STORE_DESCRIPTIONS", 1)
    failing_functions = [
        (attrgetter("secret"), 500),
        (partial(os.link, store / "secret.xml"), 503),
        (ExitOnUnpickling(), 500),
    ]
    for function, expected_status in failing_functions:
        with monkeypatch.context() as patch:
            patch.setattr(search_workers, "_list_files", function)
            response = client.get("/api/search?q=coffee")
        assert (response.status_code, "secret" in response.text) == (expected_status, False)
    assert "no attribute 'secret'" in caplog.text
    assert "exit status 7" in caplog.text
    assert client.get("/api/search?q=coffee").json()["hits"]
