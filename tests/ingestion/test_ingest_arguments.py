"""Test the `recheck` and `notify` arguments of `ingest`."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.filesystem import locks
from tests.store.builders import write_block_video


def test_recheck_with_frame_skipping_is_rejected_before_the_store_is_created(store):
    with pytest.raises(OptionError, match=r"recheck .* every_frame=False"):
        mp7gen.ingest([], store, recheck=True, settings=mp7gen.Settings(every_frame=False))
    assert not store.exists()


def test_notify_can_write_the_description_of_a_video_that_is_not_decoded(store, recorded_jobs, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_TIMEOUT_SECONDS", 0.1)  # A deadlock then fails quickly.
    write_block_video(Path("films/a.mp4"), 0, frames_per_shot=5)
    mp7gen.ingest("films", store)
    shutil.copy("films/a.mp4", "films/b.mp4")

    def write_action_as_uri(outcome):
        description = mp7gen.read(outcome.description)
        media = replace(description.media, uri=f"urn:example:{outcome.action}")
        mp7gen.write(replace(description, media=media), outcome.description)

    mp7gen.ingest("films", store, notify=write_action_as_uri)
    uris = [mp7gen.read(store / name).media.uri for name in ("a.mp4.xml", "b.mp4.xml")]
    assert uris == ["urn:example:unchanged", "urn:example:copied"]
