"""Test the query language in the HTTP API, the search box and the library's filter."""

import lxml.html
import pytest

from mp7gen.model import TrackKind
from tests.store.text_builders import make_track, write_tracks


@pytest.fixture
def store(tmp_path):
    track = make_track(TrackKind.SUBTITLES, ["<b>McGuire</b> & sons", "a fish market", "a boat"])
    write_tracks(tmp_path, "a", track, title="Harbor works", fields=(("donor", "Rothermere"),))
    write_tracks(tmp_path, "b", title="Old harbour")
    return tmp_path


def test_api_and_search_box_take_the_query_language(create_client):
    client = create_client()

    def list_matches(**parameters):
        return [hit["matched"] for hit in client.get("/api/search", params=parameters).json()["hits"]]

    assert list_matches(said=["fish", "boat"]) == ["fish", "boat"]
    assert list_matches(said=["fish", "boat"], within="said", q="-market", sort="relevance") == ["boat"]
    response = client.get("/search", params={"q": "(fish"})
    assert (response.status_code, "unclosed ( at character 1" in response.text) == (400, True)
    page = lxml.html.fromstring(client.get("/search?q=Maguire").text)
    (excerpt,) = page.xpath("//span[@class='excerpt']/span")
    assert (excerpt.text_content(), [(child.tag, child.text) for child in excerpt]) == (
        "<b>McGuire</b> & sons",
        [("mark", "McGuire")],
    )


def test_card_omits_the_words_that_would_push_its_match_out_of_view(store, create_client):
    text = "people actually ended up in your being vindicated to those charges."
    write_tracks(store, "c", make_track(TrackKind.SUBTITLES, [text]))
    page = lxml.html.fromstring(create_client().get("/search?q=charges").text)
    assert page.xpath("string(//span[@class='excerpt']/span)") == "… vindicated to those charges."
    assert page.xpath("string(//template//dd/span)") == text


def test_library_filter_takes_the_query_language(create_client):
    client = create_client()

    def list_titles(words):
        return [video["title"] for video in client.get("/api/videos", params={"words": words}).json()["videos"]]

    assert list_titles("harbour") == ["Old harbour", "Harbor works"]
    assert list_titles("arb -works") == list_titles('"harbour"') == list_titles("b.mp4 old") == ["Old harbour"]
    assert "a similar word: Harbor." in client.get("/?words=harbour").text
    assert "unclosed quote at character 1" in client.get('/?words="har').text


def test_variants_do_not_reveal_private_words(create_client):
    for is_read_only, expected_count in (False, 1), (True, 0):
        client = create_client(read_only=is_read_only)
        for query in "Rothermeer", "rother*":
            assert len(client.get("/api/search", params={"q": query}).json()["hits"]) == expected_count
            assert client.get("/api/videos", params={"words": query}).json()["total"] == expected_count
