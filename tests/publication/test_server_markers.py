"""Test that a read-only server reveals no private column, restricted video or directory."""

import itertools
import re
import time
from dataclasses import replace
from typing import get_args
from urllib.parse import quote

import pytest
from fastapi.routing import iter_route_contexts

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.export.results.hit_output import HIT_FORMATS
from mp7gen.identify.results import Duplicate, Relation, Sound
from mp7gen.oai.metadata_formats import METADATA_FORMATS
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.publication import PublicationPolicy, publish_name
from mp7gen.server.background_jobs import BackgroundJobRunner
from mp7gen.server.routes import html_pages, json_api, management_pages, management_routes, search_page
from mp7gen.server.video_listing import SortOrder
from mp7gen.store.published_store import PublishedStore
from tests.publication.markers import (
    ALL_MARKERS,
    COLUMN_MARKER,
    DIRECTORY_MARKER,
    RESTRICTED_MARKER,
    STORED_NAMES,
    find_markers,
)

PUBLIC_KEY, OFFLINE_KEY = publish_name(STORED_NAMES["public"]), publish_name(STORED_NAMES["offline"])
AUDIO_KEY, RESTRICTED_KEY = publish_name(STORED_NAMES["audio"]), STORED_NAMES["restricted"]
ROUTES = list(iter_route_contexts([*json_api.router.routes, *html_pages.router.routes, *search_page.router.routes]))
MANAGEMENT_ROUTES = list(iter_route_contexts([*management_routes.router.routes, *management_pages.router.routes]))
MANAGEMENT_ROUTE_PATHS = {route.path for route in MANAGEMENT_ROUTES}
EDIT_ROUTE_PATHS = {"/api/videos/{video:path}/edits", "/api/videos/{video:path}/restore"}


def list_optional_queries(path, keys, upload):
    """Return the optional parameters with which the route `path` is requested, as well as without any."""
    if path.endswith(("/search", "/facets")):
        examples = [upload, *(f"{key}#{segment}" for key in keys for segment in ("shot-2", "missing"))]
        queries = [{"q": "tour"}, {"said": "lift"}, {"written": "x"}, {"field": "nothing=x"}, {"before": "1960"}]
        return [*queries, {"q": "boat", "within": "shows"}, *({"like": example} for example in examples)]
    if path.endswith("/export"):
        return [{"to": name} for name in EXPORT_FORMATS]
    if path in ("/", "/api/videos"):
        return [{"order": order} for order in get_args(SortOrder)]
    return [{"video": key} for key in keys] if path.endswith("/review") else []


def list_bodies(path, keys, image):
    """Return the bodies for the POST route `path`. A new route raises `KeyError` until it is added here."""
    hits = [{"video": key, "segment": "shot-2", "start": 3, "end": 3.1} for key in keys]
    download_formats = [*(HIT_FORMATS.keys() - {"table"}), "clips"]
    if path in MANAGEMENT_ROUTE_PATHS:
        return [{"json": {"restricted": False}}]
    path = path.removesuffix("/{download}")
    return {
        "/api/uploads": [{"content": b"not a video"}, {"content": image}],
        "/api/downloads": [
            {"json": {"to": to, "hits": selection}} for to in download_formats for selection in (hits[:-1], hits[-1:])
        ],
        "/api/videos/{video:path}/edits": [{"json": {"revision": "0", "action": "join", "values": ["shot-2"]}}],
        "/api/videos/{video:path}/restore": [{"json": {"revision": "0", "to": "1"}}],
    }[path]


def iter_responses(client, keys, image):
    """Yield (route's path, response) for every route, with every combination of values for its required parameters."""
    upload = client.post("/api/uploads", content=image).json()["upload"]
    deadline = time.monotonic() + 300
    while client.get("/api/duplicates").json()["pairs"] is None:
        assert time.monotonic() < deadline
    values_by_name = {"video": keys, "a": keys[:1], "b": keys[1:], "upload": [upload], "number": [0], "t": [0]}
    values_by_name["download"] = values_by_name["withdrawal"] = ["0" * 32]
    for route in ROUTES + MANAGEMENT_ROUTES:
        required_names = [
            field.name
            for field in route.dependant.query_params
            if field.field_info.is_required() and field.name in values_by_name
        ]
        names = [*route.param_convertors, *required_names]
        for values in itertools.product(*(values_by_name[name] for name in names)):
            value_by_name = dict(zip(names, values, strict=True))
            url = route.path_format.format(**{name: quote(str(value)) for name, value in value_by_name.items()})
            required_query = {name: value_by_name[name] for name in required_names}
            for method, query in itertools.product(
                route.methods, [{}, *list_optional_queries(route.path, keys, upload)]
            ):
                for body in [{}] if method in ("GET", "DELETE") else list_bodies(route.path, keys, image):
                    yield route.path, client.request(method, url, params=required_query | query, **body)


def find_response_markers(response):
    return find_markers(response.content + repr(response.headers.multi_items()).encode())


@pytest.mark.slow
def test_no_route_of_a_read_only_server_reveals_a_marker(create_client, tmp_path):
    client = create_client(read_only=True)
    image = client.get(f"/api/videos/{PUBLIC_KEY}/picture?t=7.5").content
    responses = list(iter_responses(client, [PUBLIC_KEY, OFFLINE_KEY, AUDIO_KEY, RESTRICTED_KEY], image))
    leaks = {
        str(response.url): find_response_markers(response)
        for _, response in responses
        if find_response_markers(response) or tmp_path.name.encode() in response.content
    }
    assert leaks == {}
    # A new route fails here until the requests above satisfy it.
    successful_paths = {path for path, response in responses if response.is_success}
    assert {route.path for route in ROUTES} - successful_paths == EDIT_ROUTE_PATHS
    assert successful_paths.isdisjoint(MANAGEMENT_ROUTE_PATHS)
    assert [str(response.url) for _, response in responses if response.status_code >= 500] == []
    for _, response in responses:
        if RESTRICTED_KEY.encode() in response.request.url.raw_path + response.request.read():
            assert response.is_client_error, response.url
        else:
            assert RESTRICTED_KEY.encode() not in response.content, response.url
    assert [pair["relation"] for pair in client.get("/api/duplicates").json()["pairs"]] == ["copy"]


@pytest.mark.parametrize("read_only", [True, False])
def test_oai_reveals_no_marker_even_on_a_writable_server(create_client, marked_store, read_only):
    options = RepositoryOptions.from_options(oai_set_field="can", publish_field="can")
    client = create_client(read_only=read_only, oai_options=options)
    queries = [{"verb": "Identify"}, {"verb": "ListSets"}, {"verb": "ListIdentifiers", "metadataPrefix": "oai_dc"}]
    queries += [{"verb": "ListRecords", "metadataPrefix": prefix} for prefix in METADATA_FORMATS]
    responses = [client.post("/oai", data=query) for query in queries]
    for response in responses:  # Appending to `responses` also visits the continuations.
        if token_match := re.search(r">([^<>]+)</resumptionToken>", response.text):
            responses.append(client.post("/oai", data={"verb": "ListRecords", "resumptionToken": token_match[1]}))
    assert sum(response.text.count("<metadata>") for response in responses) == 3 * len(METADATA_FORMATS)
    assert responses[2].text.count("<header>") == 3
    assert "<setName>B4<" in responses[1].text
    assert not any(map(find_response_markers, responses))

    query = {"verb": "GetRecord", "metadataPrefix": "mpeg7", "identifier": f"oai:mp7gen.invalid:{RESTRICTED_KEY}"}
    assert 'code="idDoesNotExist"' in client.get("/oai", params=query).text
    (history_path,) = marked_store.glob("oai-history/*.json")
    assert not find_markers(history_path.read_bytes())
    history_path.write_text("{")
    response = client.get("/oai?verb=Identify")
    assert response.status_code == 503
    assert not find_response_markers(response)


def test_staff_server_shows_every_marker(create_client):
    client = create_client()
    assert find_response_markers(client.get("/api/videos")) == ALL_MARKERS
    assert find_response_markers(client.get(f"/api/videos/{RESTRICTED_KEY}/export")) == ALL_MARKERS


def count_hits(client, **query):
    return len(client.get("/api/search", params=query).json()["hits"])


def test_private_data_cannot_be_searched(create_client):
    queries = [
        {"q": COLUMN_MARKER},
        {"text": "555"},
        {"field": "donor=555"},
        {"q": RESTRICTED_MARKER},
        {"q": DIRECTORY_MARKER},
    ]
    staff_client, public_client = create_client(), create_client(read_only=True, publish_field=[" CAN"])
    assert all(count_hits(staff_client, **query) for query in queries[:-1])
    assert [count_hits(public_client, **query) for query in queries] == [0] * len(queries)
    assert public_client.get("/api/videos", params={"words": COLUMN_MARKER[:5]}).json()["total"] == 0
    assert count_hits(public_client, field="can=B4") == 1
    assert b"B4" in public_client.get(f"/api/videos/{PUBLIC_KEY}/export?to=pbcore").content
    assert "3 of 3" in public_client.get("/api/search?before=1960").json()["notices"][0]
    assert public_client.get(f"/api/videos/{STORED_NAMES['public']}").status_code == 404


def test_xpath_cannot_search_a_published_store(marked_store):
    with pytest.raises(OptionError, match="published store"):
        mp7gen.search(PublishedStore(marked_store, PublicationPolicy()), xpath="//mpeg7:Semantic")


def test_video_restricted_while_serving_is_identical_to_a_missing_one(create_client, marked_store):
    client, path = create_client(read_only=True), marked_store / STORED_NAMES["public"]
    suffixes = "", "/picture?t=1", "/file", "/copy", "/export"
    urls = [f"/watch?video={PUBLIC_KEY}", *(f"/api/videos/{PUBLIC_KEY}{suffix}" for suffix in suffixes)]

    def fetch_responses():
        return [(response.status_code, response.content) for response in map(client.get, urls)]

    assert {status_code for status_code, _ in fetch_responses()} == {200}
    description = mp7gen.read(path)
    metadata = replace(description.metadata, fields=(("access", "closed"),))
    path.write_bytes(mp7gen.to_xml(replace(description, metadata=metadata)))
    restricted_responses = fetch_responses()
    assert (client.get("/api/videos").json()["total"], count_hits(client, q="tour")) == (2, 0)
    path.unlink()
    assert restricted_responses == fetch_responses()
    assert {status_code for status_code, _ in restricted_responses} == {404}


def test_video_restricted_during_a_duplicates_scan_is_not_counted(create_client, marked_store, monkeypatch):
    paths = [marked_store / STORED_NAMES[role] for role in ("public", "offline")]
    pairs = [Duplicate(Relation.COPY, "public", paths[0], "offline", paths[1], 9, (), sound=Sound.NONE)]
    client = create_client(read_only=True)
    monkeypatch.setattr(BackgroundJobRunner, "find_duplicates", lambda *_: pairs)
    assert "1 group of copies" in client.get("/duplicates").text

    def restrict_and_find_duplicates(*_):
        mp7gen.edit(paths[1], "set", "access", "closed")
        return pairs

    monkeypatch.setattr(BackgroundJobRunner, "find_duplicates", restrict_and_find_duplicates)
    assert "group of copies" not in create_client(read_only=True).get("/duplicates").text


def test_unreadable_description_is_identical_to_a_missing_one(create_client, marked_store):
    client, path = create_client(read_only=True), marked_store / f"{RESTRICTED_MARKER} draft.xml"
    unreadable_response = client.get(f"/api/videos/{path.name}")
    path.unlink()
    assert unreadable_response.content == client.get(f"/api/videos/{path.name}").content
