"""Test ingest on a local Dask cluster that loses a worker or its scheduler."""

import json
import logging
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mp7gen
from mp7gen.parallel.dask_pool import DaskPool
from mp7gen.parallel.worker_process import Job
from tests.conftest import PROJECT_ROOT
from tests.parallel import faulty_jobs
from tests.store import builders
from tests.store.builders import read_stored_files, wait_until, write_block_video

pytestmark = pytest.mark.cluster

LOOPBACK_ARGUMENTS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and the processes of the scheduler and two workers.

    They run in a separate directory, as they would on another machine.
    """
    distributed = pytest.importorskip("distributed")
    working_directory, processes = tmp_path / "cluster", []
    working_directory.mkdir()
    environment = os.environ | {"PYTHONPATH": str(PROJECT_ROOT), "DASK_TEMPORARY_DIRECTORY": str(working_directory)}

    def start_process(module, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{module}", *LOOPBACK_ARGUMENTS, *arguments]
        processes.append(subprocess.Popen(command, cwd=working_directory, env=environment, stderr=subprocess.DEVNULL))

    try:
        start_process("dask_scheduler", "--port", "0", "--scheduler-file", "address.json")
        wait_until(
            lambda: (
                (working_directory / "address.json").exists()
                and (working_directory / "address.json").read_text().endswith("}")
            )
        )
        address = json.loads((working_directory / "address.json").read_text())["address"]
        for _ in range(2):
            start_process("dask_worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_cluster_that_loses_a_worker_writes_the_same_files_as_a_local_run(store, cluster, recorded_jobs, monkeypatch):
    address, (_, *workers) = cluster
    for seed, name in enumerate(["a/00000.MTS", "b/00000.MTS", "slow.mp4", "d.mp4", "e.mp4", "f.mp4"]):
        write_block_video(Path("films") / name, seed, seed + 10, frames_per_shot=10)
    Path("films/empty.mp4").touch()
    mp7gen.ingest("films", "local")
    recorded_jobs.clear()
    monkeypatch.setattr("mp7gen.ingestion.ingest_runner.describe_video", builders.describe_or_block)
    with ThreadPoolExecutor(1) as executor:
        ingest_future = executor.submit(mp7gen.ingest, "films", store, scheduler=address)
        wait_until(lambda: Path("films/started.txt").exists() or ingest_future.done())
        blocked_worker_pid = int(Path("films/started.txt").read_text())
        assert blocked_worker_pid in [worker.pid for worker in workers]
        os.kill(blocked_worker_pid, builders.KILL_SIGNAL)
        report = ingest_future.result()
    assert [outcome.source.name for outcome in report.failed] == ["empty.mp4"]
    assert recorded_jobs == []
    assert len(read_stored_files(store)) == 6
    assert read_stored_files(store) == read_stored_files(Path("local"))


def test_tracebacks_and_crash_dumps_reach_the_clients_log(cluster, caplog):
    caplog.set_level(logging.INFO, "mp7gen")
    with DaskPool(cluster[0]) as pool:
        list(pool.run_jobs([Job(faulty_jobs.raise_key_error, "bug.mp4"), Job(faulty_jobs.crash_process, "crash.mp4")]))
    assert f"bug.mp4: the job ran on {socket.gethostname()}" in caplog.messages
    assert "in raise_key_error" in caplog.text
    assert any(message.startswith("[crash.mp4]") and "in crash_process" in message for message in caplog.messages)


def test_lost_scheduler_is_reported_in_one_line(store, cluster):
    address, (scheduler, *_) = cluster
    for seed in range(12):
        write_block_video(Path(f"films/{seed}.mp4"), seed, frames_per_shot=10)
    command = [sys.executable, "-m", "mp7gen", "ingest", "films", "--store", store, "--scheduler", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: read_stored_files(store))
        scheduler.kill()
        assert process.stderr.read().splitlines() == [
            f"mp7gen: {address}: lost the connection to the scheduler; rerun the command to resume"
        ]
    assert process.returncode == 2
