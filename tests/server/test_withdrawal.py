"""Test that a running server stops serving a video as soon as it is withdrawn."""

import pytest

import mp7gen
from tests.server.conftest import TOUR_KEY


@pytest.mark.parametrize("read_only", [False, True])
def test_no_route_has_a_withdrawn_video(store, create_client, read_only):
    client = create_client(read_only=read_only)
    suffixes = "", "/picture?t=1", "/copy", "/file", "/export?to=pbcore"
    video_urls = [f"/watch?video={TOUR_KEY}", *(f"/api/videos/{TOUR_KEY}{suffix}" for suffix in suffixes)]
    listing_urls = ["/", "/api/videos", "/api/search?text=coffee", "/search?text=coffee"]
    assert [url for url in video_urls if client.get(url).status_code != 200] == []
    assert all(TOUR_KEY in client.get(url).text for url in listing_urls)
    mp7gen.remove(TOUR_KEY, store)
    assert [url for url in video_urls if client.get(url).status_code != 404] == []
    assert [url for url in listing_urls if TOUR_KEY in client.get(url).text] == []
