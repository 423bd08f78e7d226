"""Test that the server's duplicates and comparisons say how the sound differs."""

import lxml.html
import pytest

from mp7gen.identify.comparison import compare
from mp7gen.identify.duplicates.duplicate_finder import duplicates
from mp7gen.server.background_jobs import BackgroundJobRunner
from tests.identify.synthetic_footage import add_to_store, make_footage
from tests.identify.synthetic_sound import add_sound_to_store, make_programme


@pytest.mark.slow
def test_dub_and_mute_copy_are_labelled(store, create_client, monkeypatch):
    frames = make_footage(41, 8)
    add_sound_to_store(store, "original", make_programme(1, 8), frames)
    add_sound_to_store(store, "dub", make_programme(2, 8), frames)
    add_sound_to_store(store, "track", make_programme(2, 8))
    add_to_store(store, "mute", frames)
    pairs = duplicates(store)
    monkeypatch.setattr(BackgroundJobRunner, "find_duplicates", lambda *_: pairs)
    monkeypatch.setattr(BackgroundJobRunner, "compare_versions", lambda _, a, b: compare(a, b).changes)
    client = create_client()

    page = lxml.html.fromstring(client.get("/duplicates").text)
    (group,) = page.xpath("//article[contains(h2, '3 videos with the same pictures, whose sound differs')]")
    labels = group.xpath(".//p/span[@class='verdict']/text()")
    assert sorted(labels) == ["no sound", "sound 1, 1 mix", "sound 2, 1 mix"]
    verdicts = {
        (pair["video"], pair["other_video"]): (pair["matched_by"], pair["sound"], pair["is_true_copy"])
        for pair in client.get("/api/duplicates").json()["pairs"]
    }
    assert verdicts["dub.xml", "original.xml"] == ("video", "different", False)
    assert verdicts["track.xml", "dub.xml"] == ("audio", "same", False)

    (change,) = client.get("/api/compare?a=original.xml&b=dub.xml").json()["changes"]
    assert [part["change"] for part in change["sound_changes"]] == ["different"]
    assert "other sound" in client.get("/compare?a=original.xml&b=dub.xml").text
    assert "same sound" in client.get("/compare?a=track.xml&b=dub.xml").text
