"""Test identifying an uploaded sound."""

import lxml.html

from tests.identify.synthetic_sound import add_sound_to_store, make_programme, slice_sound, write_wave


def test_uploaded_sound_is_identified(store, create_client, tmp_path):
    add_sound_to_store(store, "radio", make_programme(1, 10))
    client, clip = create_client(), write_wave(tmp_path / "clip.wav", slice_sound(make_programme(1, 10), 3, 7.3))
    body = client.post("/api/uploads?name=clip.wav", content=clip.read_bytes()).json()
    (match,) = body["matches"]
    assert (match["video"], match["matched_by"], match["query_end"]) == ("radio.xml", "audio", 4.3)
    assert round(match["end"], 1) == 7.3
    page = lxml.html.fromstring(client.get(body["page"]).text)
    assert "by audio" in page.xpath("//span[@class='verdict']/text()")
    assert "look like it" not in page.text_content()
    assert client.get(page.xpath("//div[@class='strip']//img/@src")[0]).status_code == 200
