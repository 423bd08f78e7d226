"""Test that a video is restricted from the moment that its description is stored."""

import hashlib
import shutil

import pytest

import mp7gen
from mp7gen.ingestion import ingest_runner
from mp7gen.publication import is_restricted


def list_restrictions(store):
    return {path.name: is_restricted(mp7gen.read(path).metadata) for path in store.glob("*.xml")}


def interrupt_ingest(*_):
    raise RuntimeError("interrupted")


def test_record_that_matches_only_by_md5_restricts_a_new_video(tmp_path, samples_directory, monkeypatch):
    video_path, record_path = samples_directory / "clip.mp4", tmp_path / "record.xml"
    record_path.write_text(f"""<dc xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier>md5:{hashlib.md5(video_path.read_bytes()).hexdigest()}</dc:identifier>
<dc:rights>info:eu-repo/semantics/closedAccess</dc:rights></dc>""")
    monkeypatch.setattr(ingest_runner, "apply_sheet", interrupt_ingest)
    with pytest.raises(RuntimeError, match="interrupted"):
        mp7gen.ingest(video_path, tmp_path / "store", metadata=record_path, jobs=1)
    assert list_restrictions(tmp_path / "store") == {"clip.mp4.xml": True}


def test_interrupted_ingest_leaves_the_video_restricted(tmp_path, samples_directory, monkeypatch):
    (tmp_path / "other").mkdir()
    shutil.copy(samples_directory / "clip.mp4", tmp_path)
    shutil.copy(samples_directory / "clip.mp4", tmp_path / "other")
    with (tmp_path / "other/clip.mp4").open("ab") as file:
        file.write(bytes(8))
    videos, store, sheet_path = (
        [tmp_path / "clip.mp4", tmp_path / "other/clip.mp4"],
        tmp_path / "store",
        tmp_path / "a.csv",
    )
    sheet_path.write_text("file,access\nclip.mp4,closed\n")
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="interrupted"):
        patch.setattr(ingest_runner, "apply_sheet", interrupt_ingest)
        mp7gen.ingest(videos, store, metadata=sheet_path)
    assert list_restrictions(store) == {"clip.mp4.xml": True, "clip.mp4 (other).xml": False}
    sheet_path.write_text("file,access\nclip.mp4,open\n")
    mp7gen.ingest([], store, metadata=sheet_path)
    assert not any(list_restrictions(store).values())
