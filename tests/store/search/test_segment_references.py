"""Test the ways in which `like="VIDEO#ID"` can name a stored video."""

import os

import pytest

import mp7gen
from tests.store.builders import make_static_description


@pytest.mark.parametrize("has_absolute_uri", [False, True])
def test_stored_shot_is_found_by_the_absolute_or_relative_path_of_its_video(store, has_absolute_uri):
    store.mkdir()
    video_path = store.resolve().parent / "videos" / "a.mp4"
    uri = video_path.as_uri() if has_absolute_uri else "../videos/a.mp4"
    (store / "reel.xml").write_bytes(mp7gen.to_xml(make_static_description(uri, 1, 2)))
    for path in (video_path, os.path.relpath(video_path)):
        assert [hit.segment for hit in mp7gen.search(store, like=f"{path}#shot-1")] == ["shot-2"]


def test_stored_shot_is_found_by_the_native_path_of_a_description_in_a_subdirectory(store):
    (store / "reels").mkdir(parents=True)
    description_path = store / "reels" / "a.mp4.xml"
    description_path.write_bytes(mp7gen.to_xml(make_static_description("../../videos/a.mp4", 1, 2)))
    name = description_path.relative_to(store)
    for path in (description_path, name, name.with_suffix("")):
        assert [hit.segment for hit in mp7gen.search(store, like=f"{path}#shot-1")] == ["shot-2"]
