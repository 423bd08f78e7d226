"""Test that the records, output and failures of real child processes reach the parent's log."""

import logging
import os
import sys

import pytest

from mp7gen.parallel.child_log import MAX_BUFFERED_RECORDS
from mp7gen.parallel.stream_consumer import ConsumerProcess, ProcessDiedError
from mp7gen.parallel.worker_process import Job, WorkerManager
from tests.parallel import faulty_jobs
from tests.store.builders import wait_until


@pytest.fixture
def workers(caplog):
    caplog.set_level(logging.DEBUG, "mp7gen")
    yield (manager := WorkerManager())
    manager.stop_workers()


def get_tagged_text(caplog, path):
    return "\n".join(message for message in caplog.messages if message.startswith(f"[{path}] "))


def test_records_warnings_and_native_output_are_tagged_with_their_own_job(workers, caplog):
    for index in range(20):
        assert workers.run_job(Job(faulty_jobs.write_diagnostics, f"{index}%s.mp4")) == "result"
    for index in range(20):
        text = get_tagged_text(caplog, f"{index}%s.mp4")
        for expected in ("100% of a debug record", "stderr: a print call", "native output \\xff without a newline"):
            assert text.count(expected) == 1
    assert "UserWarning: a Python warning" in get_tagged_text(caplog, "0%s.mp4")
    process_ids = {record.process for record in caplog.records if hasattr(record, "input_path")}
    assert len(process_ids) == 1
    assert os.getpid() not in process_ids


def test_parent_log_levels_filter_worker_records(workers, caplog):
    caplog.set_level(logging.INFO, "mp7gen.example")
    caplog.handler.setLevel(logging.DEBUG)
    workers.run_job(Job(faulty_jobs.write_diagnostics, "a.mp4"))
    assert "a Python warning" in caplog.text
    assert "a debug record" not in caplog.text


def test_unexpected_exception_is_logged_with_its_traceback(workers, caplog):
    error = workers.run_job(Job(faulty_jobs.raise_key_error, "a.mp4"))
    assert str(error) == "a.mp4: unexpected KeyError: 'missing'; rerun with --verbose or --log-file for the traceback"
    (record,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert record.input_path == "a.mp4"
    assert 'in raise_key_error\n    return {}["missing"]' in record.exc_text


def test_crash_dump_is_logged(workers, caplog):
    assert "the worker process died" in str(workers.run_job(Job(faulty_jobs.crash_process, "a.mp4")))
    assert "in crash_process" in get_tagged_text(caplog, "a.mp4")


def test_logging_does_not_reset_the_timeout_and_the_stack_is_logged(workers, caplog):
    error = workers.run_job(Job(faulty_jobs.sleep_forever, "a.mp4", timeout_seconds=0.5))
    assert "timed out" in str(error)
    assert sys.platform == "win32" or "in sleep_forever" in get_tagged_text(caplog, "a.mp4")


def test_blocked_log_handler_does_not_block_the_worker(workers, tmp_path):
    done_path, messages = tmp_path / "done", []

    def block_until_job_is_done(record):
        wait_until(done_path.exists)
        messages.append(record.getMessage())

    workers.run_job(Job(faulty_jobs.flood_log, done_path), block_until_job_is_done)
    assert any(message.endswith("stderr: last line") for message in messages)
    assert any(message.endswith("log lines were dropped") for message in messages)
    assert len(messages) < 4 * MAX_BUFFERED_RECORDS


def test_records_of_a_workers_own_child_are_tagged_once(workers, caplog):
    workers.run_job(Job(faulty_jobs.run_consumer, "outer.mp4"))
    assert {"[inner.mp4] consumed 3 items", "[inner.mp4] stderr: native output"} <= set(caplog.messages)


def test_consumer_crash_dump_is_logged(caplog):
    consumer = ConsumerProcess(faulty_jobs.__name__)
    with pytest.raises(ProcessDiedError):
        consumer.call_function(faulty_jobs.crash_process, range(3), print, "a.mp4")
    assert "in crash_process" in get_tagged_text(caplog, "a.mp4")
