"""Test a store that has too many changes for one scan to render."""

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import VideoError
from mp7gen.oai import background_reader, item_content, repository, store_scanner
from mp7gen.oai.metadata_formats import render_metadata
from mp7gen.publication import PublicationPolicy
from tests.oai.conftest import IDENTIFIER_PREFIX, Harvester, read_headers, write_video


class InProcessWorkers:
    def run_job(self, job):
        return job.run(lambda *_: None)

    def stop_workers(self):
        pass


@pytest.fixture
def read_pending_files(harvester, monkeypatch):
    """Defer every file, and return a function that runs the background reader in this thread."""
    monkeypatch.setattr(store_scanner, "MAX_SCAN_BYTES", 0)
    monkeypatch.setattr(background_reader.BackgroundReader, "start_thread", lambda _: None)
    return lambda: harvester.repository.scanner.background_reader._run_batches(InProcessWorkers())


@pytest.fixture
def harvest_changes(harvester, advance_clock, read_pending_files):
    harvester.list_statuses()

    def harvest():
        advance_clock()
        statuses = harvester.harvest_changes()
        advance_clock()
        harvester.list_statuses()
        return statuses

    return harvest


def test_first_response_parses_no_description(harvester, store, read_pending_files, monkeypatch):
    for module in (item_content, repository):
        monkeypatch.delattr(module, "parse_description")
    assert harvester.list_statuses() == {"a": "live", "b": "live", "c": "live"}
    assert harvester.list_statuses(set="home-movie") == {"b": "live"}
    assert b"Secret" not in etree.tostring(harvester.send_request("ListSets"))
    response = harvester.repository.answer_request([("verb", "ListRecords"), ("metadataPrefix", "oai_dc")], "")
    assert render_metadata(mp7gen.read(store / "a.xml"), "oai_dc", PublicationPolicy()) in response
    assert b"Ann" not in response


def test_rendering_moves_no_datestamp_and_resumes_after_a_restart(
    harvest_changes, harvester, store, read_pending_files, monkeypatch
):
    harvester.restart_repository()
    read_pending_files()
    assert harvest_changes() == {}
    monkeypatch.setattr(store_scanner, "MAX_SCAN_BYTES", 1 << 20)
    write_video(store, "a", genres=("Newsreel",), fields=(("Donor", "Bob"),))
    assert harvest_changes() == {}


@pytest.mark.parametrize("is_rendered", [False, True])
def test_changed_files_are_harvested_at_once(harvest_changes, store, read_pending_files, is_rendered):
    if is_rendered:
        read_pending_files()
    write_video(store, "a", title="Changed")
    write_video(store, "b", fields=(("access", "closed"),))
    (store / "c.xml").touch()
    assert harvest_changes() == {"a": "live", "b": "deleted"}
    read_pending_files()
    assert harvest_changes() == {}


def test_new_release_moves_only_the_affected_datestamps_after_rendering(
    harvest_changes, read_pending_files, monkeypatch
):
    read_pending_files()
    export_record = item_content.export_record
    monkeypatch.setattr(item_content, "export_record", lambda *values: export_record(*values).replace(b"Home", b"X"))
    monkeypatch.setattr(item_content, "_compute_source_code_digest", lambda: "new")
    assert harvest_changes() == {}
    read_pending_files()
    assert harvest_changes() == {"b": "live"}


def test_new_release_moves_the_datestamps_of_unrendered_items(harvest_changes, monkeypatch):
    monkeypatch.setattr(item_content, "_compute_source_code_digest", lambda: "new")
    assert harvest_changes() == {"a": "live", "b": "live", "c": "live"}


def test_options_that_are_reverted_before_rendering_move_the_datestamp(harvest_changes, harvester, read_pending_files):
    read_pending_files()
    harvester.restart_repository(publish_field="Donor")
    assert b"Ann" in etree.tostring(harvester.send_request("ListRecords", metadataPrefix="oai_dc"))
    assert harvest_changes() == {}
    harvester.restart_repository()
    read_pending_files()
    assert "a" in harvest_changes()


def test_killed_worker_deletes_no_item(harvest_changes, read_pending_files, monkeypatch):
    errors, run_job = [VideoError("the worker process died (Killed)")], InProcessWorkers.run_job
    monkeypatch.setattr(InProcessWorkers, "run_job", lambda *values: errors.pop() if errors else run_job(*values))
    read_pending_files()
    assert not errors
    assert harvest_changes() == {}


def test_reader_stops_if_another_release_resets_the_history(harvest_changes, harvester, store, monkeypatch):
    other_harvester, jobs = Harvester(store), []

    class ResettingWorkers(InProcessWorkers):
        def run_job(self, job):
            jobs.append(job)
            assert len(jobs) == 1  # With `MAX_SCAN_BYTES` at 0, a batch has one job.
            with monkeypatch.context() as patch:
                patch.setattr(item_content, "_compute_source_code_digest", lambda: "other")
                other_harvester.list_statuses()
            return super().run_job(job)

    harvester.repository.scanner.background_reader._run_batches(ResettingWorkers())
    assert jobs


def test_background_thread_renders_every_pending_file(harvester, monkeypatch):
    monkeypatch.setattr(store_scanner, "MAX_SCAN_BYTES", 0)
    scanner = harvester.repository.scanner
    assert len(scanner.scan_store().history.pending_keys) == 3
    scanner.background_reader._thread.join()
    harvester.repository.close()
    assert scanner.scan_store().history.pending_keys == set()


def test_response_ends_after_parsing_its_limit(harvester, monkeypatch):
    monkeypatch.setattr(repository, "MAX_PAGE_PARSED_BYTES", 1)
    root = harvester.send_request("ListRecords", metadataPrefix="pbcore")
    assert [header.findtext("{*}identifier") for header in read_headers(root).values()] == [f"{IDENTIFIER_PREFIX}a.xml"]
    assert root.findtext(".//{*}resumptionToken")
    assert len(harvester.list_statuses()) == 3
