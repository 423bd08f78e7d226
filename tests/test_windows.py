"""Tests of behaviour that is specific to Windows. `.ci/windows` runs them under Wine."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest

import mp7gen
from mp7gen.errors import FileAccessError, StoreError
from mp7gen.filesystem import locks, paths
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, move_output
from mp7gen.filesystem.uris import build_media_uri, resolve_media_uri
from mp7gen.store import store_paths
from mp7gen.store.withdrawals import create_withdrawal
from tests.store.builders import write_block_video


@pytest.mark.windows
@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///C:/films/%C5%81%C3%B3d%C5%BA%201.mp4", r"C:\films\Łódź 1.mp4"),
        ("file://localhost/C:/a.mp4", r"C:\a.mp4"),
        ("file://C:/a.mp4", r"C:\a.mp4"),
        ("C%3A/a.mp4", r"C:\a.mp4"),
        (r"C:\films\a.mp4", r"C:\films\a.mp4"),
        ("//nas/share/a.mp4", r"\\nas\share\a.mp4"),
        ("file://nas/share/a%23.mp4", r"\\nas\share\a#.mp4"),
        ("file:////nas/share/a.mp4", r"\\nas\share\a.mp4"),
    ],
)
def test_uris_round_trip_to_windows_paths(uri, path, monkeypatch):
    """This only converts strings: no file or network share is opened."""
    monkeypatch.setenv("MP7GEN_SHARES", r"\\nas\share")
    assert (
        resolve_media_uri(uri)
        == resolve_media_uri(uri, description="a.xml")
        == resolve_media_uri(build_media_uri(path))
        == Path(path)
    )
    assert build_media_uri(path).startswith("file://")


@pytest.mark.windows
def test_a_video_and_its_output_on_different_drives(tmp_path, samples_directory, run_cli):
    if samples_directory.drive == tmp_path.drive:
        pytest.skip("the project is on the drive of the temporary directory")
    assert run_cli("describe", samples_directory / "clip.mp4", "-o", tmp_path / "clip.xml").returncode == 0
    assert mp7gen.read(tmp_path / "clip.xml").media.uri == (samples_directory / "clip.mp4").as_uri()
    assert mp7gen.write_keyframes(tmp_path / "clip.xml", tmp_path / "stills")
    actions = [mp7gen.ingest(samples_directory / "clip.mp4", tmp_path / "store").outcomes[0].action for _ in range(2)]
    assert actions == ["described", "unchanged"]
    assert list(mp7gen.search(tmp_path / "store", like=f"{samples_directory / 'clip.mp4'}#shot-1"))


def test_changed_video_is_matched_to_a_description_with_an_absolute_uri(store, recorded_jobs):
    video_path = write_block_video(Path("films/a.mp4"), 1).resolve()
    mp7gen.ingest(video_path, store)
    description = mp7gen.read(store / "a.mp4.xml")
    mp7gen.write(replace(description, media=replace(description.media, uri=video_path.as_uri())), store / "a.mp4.xml")
    video_path.write_bytes(video_path.read_bytes() + b"\0\0\0\x08free")  # An empty box changes only the hash.
    mp7gen.ingest(video_path, store)
    assert [path.name for path in store.glob("*.xml")] == ["a.mp4.xml"]
    assert mp7gen.read(store / "a.mp4.xml").media.sha256 != description.media.sha256


def test_ingest_succeeds_while_a_search_has_the_index_mapped(store, samples_directory, recorded_jobs):
    from mp7gen.store.catalog import Catalog
    from mp7gen.store.fingerprint_index import open_index

    mp7gen.ingest(samples_directory / "clip.mp4", store)
    with Catalog(store) as catalog:
        index = open_index(catalog)
    shutil.copy(samples_directory / "clip.mp4", "copy.mp4")
    assert (mp7gen.ingest("copy.mp4", store).complete, bool(index)) == (True, True)


def test_piped_output_is_utf8_whatever_the_code_page(tmp_path, samples_directory, run_cli):
    legacy_environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = run_cli("keyframes", samples_directory / "tour.mp4.xml", "-o", tmp_path / "Łódź", env=legacy_environment)
    assert (result.returncode, "Łódź" in result.stdout.decode()) == (0, True)
    assert "Łódź.xml" in run_cli("show", "Łódź.xml", env=legacy_environment).stderr.decode()


@pytest.fixture
def read_only_share(monkeypatch):
    """Simulate a read-only share on Windows: `os.access` allows everything, but no file can be created."""

    def raise_permission_error(*_, **__):
        raise PermissionError(13, "Access is denied")

    for module in (paths, locks):
        monkeypatch.setattr(module, "IS_WINDOWS", True)
    monkeypatch.setattr(Path, "touch", raise_permission_error)


def test_read_only_share_is_reported_as_read_only(tmp_path, samples_directory, read_only_share):
    with pytest.raises(StoreError, match="read-only"):
        mp7gen.ingest(samples_directory / "clip.mp4", tmp_path)


def test_lock_on_a_read_only_share_fails_without_waiting(tmp_path, read_only_share):
    with locks.create_file_lock(tmp_path / "lock"), pytest.raises(FileAccessError, match="denied"):
        locks.hold_lock(locks.create_file_lock(tmp_path / "lock")).__enter__()


@contextmanager
def open_until_retry(path):
    """Keep `path` open, as a search or a virus scanner does, until mp7gen waits to retry."""
    with path.open("rb") as file, patch("mp7gen.filesystem.atomic_write.time") as time_module:
        time_module.sleep = lambda _: file.close()
        yield


def test_atomic_write_succeeds_after_a_reader_closes_the_file(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(b"old")
    with open_until_retry(path):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_moving_an_output_succeeds_after_a_reader_closes_the_file(tmp_path):
    (temporary_path := tmp_path / "a.part").write_bytes(b"new")
    with open_until_retry(temporary_path):
        move_output(temporary_path, tmp_path / "a.html", HTML_PAGE_OUTPUT)
    assert (tmp_path / "a.html").read_bytes() == b"new"


def test_withdrawing_and_restoring_succeed_after_a_reader_closes_the_file(tmp_path):
    (path := tmp_path / "a.xml").write_bytes(b"description")
    withdrawal = create_withdrawal(tmp_path, path.name, None)
    withdrawal.write_record()
    with open_until_retry(path):
        withdrawal.move_description()
    assert not path.exists()
    with open_until_retry(withdrawal.description_path):
        withdrawal.restore_description()
    assert path.read_bytes() == b"description"


def test_description_names_avoid_reserved_device_names():
    assert [store_paths.build_default_name(Path(name)) for name in ("aux.mp4", "auxiliary.mp4")] == [
        "_aux.mp4.xml",
        "auxiliary.mp4.xml",
    ]
