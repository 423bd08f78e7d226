"""Test that an incremental harvest gets every change of a published record, and nothing else."""

import os
import shutil

import pytest

import mp7gen
from mp7gen.errors import StoreError
from mp7gen.filesystem.paths import IS_WINDOWS
from mp7gen.oai import item_content, item_history, repository
from tests.oai.conftest import IDENTIFIER_PREFIX, Harvester, read_headers, write_video


@pytest.fixture
def harvest_changes(harvester, advance_clock):
    """Make a full harvest, and return a function that returns the statuses of the changes since its previous call."""
    assert harvester.list_statuses() == {"a": "live", "b": "live", "c": "live"}

    def harvest():
        advance_clock()
        statuses = harvester.harvest_changes()
        advance_clock()  # `from` is inclusive, so the next call must start after the datestamps of this one.
        harvester.list_statuses()
        return statuses

    return harvest


def replace_text(path, old_text, new_text):
    """Edit the file at `path` in place, and restore its modification time if the system also keeps a change time."""
    file_stat = path.stat()
    path.write_bytes(path.read_bytes().replace(old_text, new_text))
    if not IS_WINDOWS:
        os.utime(path, ns=(file_stat.st_atime_ns, file_stat.st_mtime_ns))


def test_only_a_change_of_published_data_moves_a_datestamp(harvest_changes, store):
    replace_text(store / "a.xml", b"Ann", b"Bob")
    replace_text(store / "c.xml", b"</Mpeg7>", b"<!-- note --></Mpeg7>")
    (store / "b.xml").touch()
    assert harvest_changes() == {}
    replace_text(store / "b.xml", b"Home movie", b"Home video")
    assert harvest_changes() == {"b": "live"}


def test_file_with_old_times_is_new(harvest_changes, store, tmp_path):
    os.utime(write_video(store, "old"), (0, 0))
    assert harvest_changes() == {"old": "live"}
    write_video(tmp_path / "batch", "moved").parent.rename(store / "batch")
    assert [name.partition("-")[0] for name in harvest_changes()] == ["moved"]


def test_withdrawal_and_undo(harvest_changes, store):
    mp7gen.remove("a.xml", store=store)
    mp7gen.remove("closed.xml", store=store)
    assert harvest_changes() == {"a": "deleted"}
    assert harvest_changes() == {}
    mp7gen.remove("a.xml", store=store, undo=True)
    assert harvest_changes() == {"a": "live"}


def test_video_withdrawn_before_the_first_harvest_is_listed_only_if_it_was_publishable(harvester, store):
    mp7gen.remove("a.xml", store=store)
    mp7gen.remove("closed.xml", store=store)
    assert harvester.list_statuses() == {"a": "deleted", "b": "live", "c": "live"}


def test_restricted_video_is_deleted_from_its_former_sets_too(harvest_changes, harvester, store):
    write_video(store, "b", genres=("Drama",))
    assert harvest_changes() == {"b": "live"}
    write_video(store, "b", genres=("Secret",), fields=(("access", "closed"),))
    assert harvest_changes() == {"b": "deleted"}
    root = harvester.send_request("GetRecord", metadataPrefix="mpeg7", identifier=f"{IDENTIFIER_PREFIX}b.xml")
    assert [spec.text for spec in root.iter("{*}setSpec")] == ["drama", "home-movie", "newsreel"]
    assert root.find(".//{*}metadata") is None
    write_video(store, "closed", fields=(("access", "open"),))
    assert harvest_changes() == {"closed": "live"}


def test_unreadable_description_is_deleted_until_it_is_repaired(harvest_changes, store, caplog):
    replace_text(store / "a.xml", b"</Mpeg7>", b"</Mpeg8>")
    assert harvest_changes() == {"a": "deleted"}
    assert "not offered to harvesters" in caplog.text
    replace_text(store / "a.xml", b"</Mpeg8>", b"</Mpeg7>")
    assert harvest_changes() == {"a": "live"}


def test_history_survives_deletion_of_the_caches_and_a_copy_of_the_store(harvest_changes, harvester, store, tmp_path):
    mp7gen.edit(store / "a.xml", "set", "access", "closed")
    mp7gen.search(store, text="b")
    assert harvest_changes() == {"a": "deleted"}
    shutil.rmtree(store / ".mp7gen")
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    harvester.store = shutil.copytree(store, tmp_path / "copy", copy_function=shutil.copy)
    harvester.restart_repository()
    assert harvest_changes() == {}
    assert harvester.list_statuses()["a"] == "deleted"


def test_new_options_or_a_new_release_move_only_the_affected_datestamps(harvest_changes, harvester, monkeypatch):
    harvester.restart_repository(publish_field="donor")
    assert harvest_changes() == {"a": "live"}
    export_record = item_content.export_record
    monkeypatch.setattr(item_content, "export_record", lambda *values: export_record(*values).replace(b"Home", b"X"))
    monkeypatch.setattr(item_content, "_compute_source_code_digest", lambda: "new")
    assert harvest_changes() == {"b": "live"}


def test_change_is_not_lost_if_the_clock_is_set_back(harvest_changes, store, advance_clock):
    advance_clock(-3600)
    write_video(store, "c", title="Changed")
    assert harvest_changes() == {"c": "live"}


def test_video_restricted_during_a_response_is_deleted_and_later_restored(
    harvest_changes, harvester, store, monkeypatch
):
    restricted_xml = (store / "closed.xml").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(repository, "read_xml_bytes", lambda _: restricted_xml)
        root = harvester.send_request("GetRecord", metadataPrefix="pbcore", identifier=f"{IDENTIFIER_PREFIX}a.xml")
    assert read_headers(root)["a"].get("status") == "deleted"
    assert harvest_changes() == {"a": "live"}


def test_unwritable_store_continues_its_history_in_the_state_directory(
    harvest_changes, harvester, store, tmp_path, monkeypatch
):
    monkeypatch.setattr(item_history, "can_write", lambda _: False)
    harvester.restart_repository()
    (store / "c.xml").unlink()
    assert harvest_changes() == {"c": "deleted"}
    assert len(list(tmp_path.glob("state/mp7gen/*/mp7gen.invalid.json"))) == 1


def test_corrupt_history_is_reported_and_kept(harvest_changes, store):
    path = store / "oai-history" / "mp7gen.invalid.json"
    replace_text(path, b'"a.xml": [', b'"a.xml": [null, ')
    corrupt_data = path.read_bytes()
    with pytest.raises(StoreError, match="restore it from a backup"):
        harvest_changes()
    assert path.read_bytes() == corrupt_data


def test_servers_with_different_options_do_not_affect_each_other(harvest_changes, harvester, store):
    (store / "b.xml").unlink()
    assert harvest_changes() == {"b": "deleted"}
    other_harvester = Harvester(store)
    other_harvester.restart_repository(oai_set_field="donor", publish_field="donor")
    assert other_harvester.list_statuses() == {"a": "live", "b": "deleted", "c": "live"}
    assert harvest_changes() == {}
    assert harvester.list_statuses(set="home-movie") == {"b": "deleted"}


@pytest.mark.parametrize("is_writable", [True, False])
def test_restart_continues_from_the_later_history(harvest_changes, harvester, store, monkeypatch, is_writable):
    with monkeypatch.context() as patch:
        patch.setattr(item_history, "can_write", lambda _: is_writable)
        harvester.restart_repository(publish_field="donor")
    write_video(store, "d")
    assert harvest_changes() == {"a": "live", "d": "live"}
    write_video(store, "d", fields=(("access", "closed"),))
    harvester.restart_repository()
    assert harvest_changes() == {"a": "live", "d": "deleted"}
    harvester.restart_repository()
    assert harvest_changes() == {}


def test_restriction_that_is_lifted_between_harvests(harvest_changes, harvester, store):
    write_video(store, "c", fields=(("access", "closed"),))
    assert Harvester(store).list_statuses()["c"] == "deleted"
    write_video(store, "c")
    assert harvest_changes() == {"c": "live"}
