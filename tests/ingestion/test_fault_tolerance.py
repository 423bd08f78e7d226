"""Test that ingest loses no data after a kill, a full disk, a decoder crash or a concurrent run."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import StoreError
from mp7gen.model import Stretch, StretchKind
from mp7gen.model.baseline import build_baseline
from mp7gen.parallel.worker_process import WorkerManager
from mp7gen.store.catalog import Catalog
from tests.store import builders
from tests.store.builders import add_manual_edits, read_stored_files, wait_until, write_block_video
from tests.synthetic_video import create_symlink_or_skip

INGEST_COMMAND = [sys.executable, "-m", "mp7gen", "ingest", "films", "--store", "store", "--jobs", "1"]


@pytest.fixture
def expected_files(store, monkeypatch):
    """Write twelve videos to films/, and return the files that an uninterrupted ingest stores for them."""
    for seed in range(12):
        write_block_video(Path(f"films/{seed}.mp4"), seed, frames_per_shot=5)
    with monkeypatch.context() as patch:
        patch.setattr(WorkerManager, "run_job", lambda _, job: job.run(lambda *_: None))
        mp7gen.ingest("films", "uninterrupted")
    return read_stored_files(Path("uninterrupted"))


def has_process_group_exited(process):
    ps_output = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return not any(
        int(group_id) == process.pid and "Z" not in state for group_id, state in map(str.split, ps_output.splitlines())
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "stop_signal", [builders.KILL_SIGNAL] if os.name == "nt" else [builders.KILL_SIGNAL, signal.SIGINT]
)
def test_interrupted_run_leaves_complete_files_and_can_be_resumed(store, expected_files, recorded_jobs, stop_signal):
    # If pytest is a shell's background job, its children would inherit an ignored SIGINT.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL) if stop_signal == signal.SIGINT else None
    with subprocess.Popen(
        INGEST_COMMAND, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=restore_sigint
    ) as process:
        wait_until(lambda: len(read_stored_files(store)) >= 2)
        # Ctrl-C is sent to the whole process group.
        (os.killpg if stop_signal == signal.SIGINT else os.kill)(process.pid, stop_signal)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode != 0
    if shutil.which("ps"):
        wait_until(lambda: has_process_group_exited(process))
    assert read_stored_files(store).items() <= expected_files.items()
    assert mp7gen.ingest("films", store).complete
    assert read_stored_files(store) == expected_files


class SimulatedKill(BaseException):
    """Stops an ingest without being caught by its error handling."""


@pytest.mark.slow
def test_a_kill_after_any_write_loses_nothing(store, recorded_jobs, monkeypatch):
    """Interrupt after each write in turn, in a run that relinks, supersedes, detaches, copies and adds metadata."""
    videos = [write_block_video(Path(f"films/{name}.mp4"), seed, frames_per_shot=5) for seed, name in enumerate("abc")]
    mp7gen.ingest(videos, store)
    for name in read_stored_files(store):
        add_manual_edits(store / name, title=name, shot_index=0, annotation=f"on {name}")
    Path("films/a.mp4").rename("films/moved.mp4")
    shutil.copy("films/moved.mp4", "films/copy.mp4")
    write_block_video(Path("films/b.mp4"), 1, frames_per_shot=8)
    write_block_video(Path("films/c.mp4"), 7, frames_per_shot=6)
    Path("sheet.csv").write_text("file,date\nb.mp4,1956\n")
    shutil.copytree(store, "uninterrupted")
    mp7gen.ingest("films", "uninterrupted", metadata="sheet.csv")
    original_replace = Path.replace
    for fatal_write_index in count():
        trial_store = Path(shutil.copytree(store, f"trial-{fatal_write_index}"))
        write_counter = count()

        def replace_and_raise(temporary_path, target, write_counter=write_counter, fatal_write_index=fatal_write_index):
            original_replace(temporary_path, target)
            if next(write_counter) == fatal_write_index:
                raise SimulatedKill

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_and_raise)
            try:
                mp7gen.ingest("films", trial_store, metadata="sheet.csv")
                break
            except SimulatedKill:
                (trial_store / ".mp7gen-0.part").write_text("<Mpeg7")  # A real kill can leave a temporary file.
        assert mp7gen.ingest("films", trial_store, metadata="sheet.csv").complete
        assert read_stored_files(trial_store) == read_stored_files(Path("uninterrupted"))
        assert not list(trial_store.glob(".*.part"))
    assert fatal_write_index >= 7


@pytest.mark.slow
def test_full_disk_stops_the_run_with_a_one_line_error(store, expected_files, recorded_jobs, monkeypatch):
    fsync_counter = count()

    def raise_after_three_calls(_):
        if next(fsync_counter) >= 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_after_three_calls)
        with pytest.raises(StoreError, match=r"^store[/\\]\d+.mp4.xml: No space left on device$"):
            mp7gen.ingest("films", store)
    assert len(read_stored_files(store)) == 3
    assert len(list(store.iterdir())) == 3 + 1  # The cache directory, and no temporary file.
    original_refresh = Catalog.refresh_tables

    def refresh_and_limit_size(catalog):
        original_refresh(catalog)
        catalog.connection.execute("PRAGMA max_page_count = 1")

    with monkeypatch.context() as patch:
        patch.setattr(Catalog, "refresh_tables", refresh_and_limit_size)
        mp7gen.write(builders.make_static_description("long.mp4", *[1] * 100), "long.xml")
        with pytest.raises(StoreError, match="disk is full"):
            mp7gen.ingest("long.xml", store)
    assert len(mp7gen.search(store, text="long", level="shot")) == 100
    (store / "long.xml").unlink()
    assert mp7gen.ingest("films", store).complete
    assert read_stored_files(store) == expected_files


@pytest.mark.slow
@pytest.mark.posix  # Windows cannot delete an open file.
def test_run_completes_if_the_catalog_is_deleted_during_it(store, expected_files, recorded_jobs):
    outcome_counter = count()

    def delete_catalog_at_fifth_outcome(_):
        if next(outcome_counter) == 4:
            shutil.rmtree(store / ".mp7gen")

    report = mp7gen.ingest("films", store, notify=delete_catalog_at_fifth_outcome)
    assert report.complete
    assert len(report.outcomes) == 12
    assert read_stored_files(store) == expected_files


@pytest.mark.slow
def test_two_ingests_and_a_search_run_concurrently(store, expected_files):
    store.mkdir()
    processes = [
        subprocess.Popen([*INGEST_COMMAND, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in range(2)
    ]
    hit_counts = []

    def have_all_exited():
        return all(process.poll() is not None for process in processes)

    while not have_all_exited():
        hits = mp7gen.search(store, level="video")
        assert not hits.problems
        hit_counts.append(len(hits))
        wait_until(lambda: len(read_stored_files(store)) > hit_counts[-1] or have_all_exited())
    for process in processes:
        output, errors = process.communicate()
        assert (process.returncode, errors) == (0, b"")
        assert {Path(json.loads(line)["description"]).name for line in output.splitlines()} == set(expected_files)
    assert hit_counts == sorted(hit_counts)
    assert read_stored_files(store) == expected_files


@pytest.mark.slow
def test_decoder_crash_or_hang_fails_only_that_file(store, monkeypatch):
    for name, frame_count in ("crash", 30), ("bug", 20), ("good", 10), ("hang", 2):
        write_block_video(Path(f"films/{name}.mp4"), 1, frames_per_shot=frame_count)
    monkeypatch.setattr("mp7gen.ingestion.ingest_runner.describe_video", builders.describe_with_faults)
    report = mp7gen.ingest("films", store, jobs=1, timeout=4)
    assert [outcome.message.replace(os.sep, "/") for outcome in report.failed] == [
        "films/bug.mp4: unexpected IndexError: off by one; rerun with --verbose or --log-file for the traceback",
        f"films/crash.mp4: the worker process died ({'exit status 15' if os.name == 'nt' else 'Killed'})",
        "films/hang.mp4: timed out after 4 s without progress",
    ]
    assert list(read_stored_files(store)) == ["good.mp4.xml"]


def test_script_that_calls_ingest_needs_no_main_guard(store):
    write_block_video(Path("a.mp4"), 1, frames_per_shot=2)
    Path("script.py").write_text("import mp7gen\nprint(mp7gen.ingest('a.mp4', 'store').outcomes[0].action)\n")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, check=True)
    assert (result.stdout, result.stderr) == (f"described{os.linesep}".encode(), b"")


def test_ingest_command_exit_status_reports_failures(store, run_cli):
    result = run_cli("ingest", "absent.mp4", "--store", store)
    assert (result.returncode, result.stderr) == (2, b"mp7gen: absent.mp4: No such file or directory\n")
    assert not store.exists()
    mp7gen.write(builders.make_static_description("a.mp4", 1), "a.xml")
    result = run_cli("ingest", "absent.mp4", "a.xml", "--store", store)
    assert (result.returncode, result.stdout) == (3, b"store: 1 imported, 1 failed\n")


def test_symlink_loop_in_a_store_is_reported_and_other_files_are_searched(store, recorded_jobs, run_cli):
    mp7gen.ingest(write_block_video(Path("a.mp4"), 1), store)
    create_symlink_or_skip(store / "loop.xml", "loop.xml")
    result = run_cli("search", "--store", store, "--json", text=True)
    assert (result.returncode, result.stdout.count("\n"), result.stderr.count("\n")) == (3, 1, 1)
    assert "loop.xml" in result.stderr


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize("has_catalog", [True, False])
def test_search_works_on_a_full_disk(store, recorded_jobs, run_cli, has_catalog):
    import resource

    mp7gen.ingest(write_block_video(Path("a.mp4"), 1), store)
    mp7gen.edit(store / "a.mp4.xml", "title", "video", "Harbour")
    if not has_catalog:
        shutil.rmtree(store / ".mp7gen")

    def set_zero_file_size_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    result = run_cli(
        "search", "--store", store, "--text", "harbour", "--json", text=True, preexec_fn=set_zero_file_size_limit
    )
    assert (result.returncode, result.stdout.count("\n"), result.stderr.count("\n")) == (0, 1, 1), result.stderr
    assert "disk is full" in result.stderr


def test_skipping_frames_preserves_known_corruption(store, recorded_jobs):
    mp7gen.ingest(write_block_video(Path("a.mp4"), 1), store)
    path = store / "a.mp4.xml"
    skip_settings = mp7gen.Settings(every_frame=False)
    lost_stretch = Stretch("stretch-1", builders.make_span(0.2, 0.24), StretchKind.LOST)
    corrupt_description = replace(mp7gen.read(path), stretches=(lost_stretch,))
    mp7gen.write(replace(corrupt_description, baseline=build_baseline(corrupt_description)), path)
    assert mp7gen.ingest("a.mp4", store, settings=skip_settings).outcomes[0].action == "unchanged"
    mp7gen.ingest("a.mp4", store, settings=skip_settings, force=True)
    assert (mp7gen.read(path).lost, mp7gen.read(path).fully_checked) == (corrupt_description.lost, False)
    assert mp7gen.ingest("a.mp4", store).outcomes[0].action == "described"
