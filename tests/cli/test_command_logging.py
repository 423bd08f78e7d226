"""Test `--verbose` and `--log-file`, and the one-line report of an unexpected exception."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import PROJECT_ROOT
from tests.store.builders import write_block_video

RECORD_PATTERN = r"\d{4}-\d\d-\d\d [\d:.]+ (DEBUG|INFO|WARNING|ERROR) \d+ [\w.]+: "
SHOW_ARGUMENTS = ("show", "tour.xml")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch, samples_directory):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT_ROOT))
    shutil.copy(samples_directory / "tour.mp4.xml", "tour.xml")


def run_patched_cli(setup_code, *arguments):
    """Run `mp7gen` in a subprocess that first executes `setup_code`."""
    script = f"{setup_code}\nfrom mp7gen.cli import main\nmain()"
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, encoding="utf-8")


def replace_show_command(body):
    return f"import mp7gen.cli.show\ndef run_command():\n    {body}\nmp7gen.cli.show.run_command = run_command"


def read_log():
    return Path("run.log").read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", [("--verbose", *SHOW_ARGUMENTS), (*SHOW_ARGUMENTS, "--verbose")])
def test_verbose_logs_to_standard_error_and_leaves_the_output_unchanged(run_cli, arguments):
    default_result, verbose_result = run_cli(*SHOW_ARGUMENTS, text=True), run_cli(*arguments, text=True)
    assert (default_result.stdout, default_result.stderr) == (verbose_result.stdout, "")
    assert all(re.match(RECORD_PATTERN, line) for line in verbose_result.stderr.splitlines())
    assert f"arguments: {' '.join(arguments)}\n" in verbose_result.stderr


def test_log_file_is_appended_to_and_only_one_command_is_imported():
    list_commands = (
        "import atexit, sys\nfrom mp7gen.cli import COMMANDS\n"
        "atexit.register(lambda: print([name for name in COMMANDS if f'mp7gen.cli.{name}' in sys.modules]))"
    )
    for arguments in (
        ("--log-file", "run.log", *SHOW_ARGUMENTS),
        ("--log-file=run.log", *SHOW_ARGUMENTS),
        (*SHOW_ARGUMENTS, "--log-file", "run.log"),
    ):
        result = run_patched_cli(list_commands, *arguments)
        assert (result.stdout.splitlines()[-1], result.stderr) == ("['show']", "")
    assert read_log().count("command show: finished") == 3


@pytest.mark.parametrize(("path", "expected_status"), [("tour.xml", 0), ("invalid.xml", 1)])
def test_command_that_sets_its_exit_status_is_logged_as_finished(run_cli, path, expected_status):
    Path("invalid.xml").write_bytes(Path("tour.xml").read_bytes().replace(b"MediaUri", b"UnknownElement"))
    assert run_cli("validate", path, "--log-file", "run.log").returncode == expected_status
    assert "command validate: finished" in read_log()
    assert f"exit status {expected_status}\n" in read_log()


@pytest.mark.parametrize("name", ["tour.xml", "renamed-video", "new.mp4", "new.xml", "missing/run.log", "."])
def test_invalid_log_path_gets_one_line_and_changes_no_file(run_cli, name):
    Path("renamed-video").write_bytes(b"\0\0\0\x18ftypmp42")
    original_files = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_cli("--log-file", name, *SHOW_ARGUMENTS, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert re.fullmatch(rf"mp7gen: {name}: .+\n", result.stderr)
    assert {path: path.read_bytes() for path in Path().iterdir()} == original_files


@pytest.mark.linux  # It writes to /dev/full.
def test_full_disk_is_reported_once_and_the_command_succeeds(run_cli):
    result = run_cli("--log-file", "/dev/full", *SHOW_ARGUMENTS, text=True)
    assert result.returncode == 0
    assert result.stderr == "mp7gen: /dev/full: cannot write the log: No space left on device\n"


def test_unexpected_exception_gets_one_line_and_a_logged_traceback():
    expected = "mp7gen: unexpected KeyError: 'x'; rerun with --verbose or --log-file for the traceback\n"
    for options in ([], ["--log-file", "run.log"]):
        result = run_patched_cli(replace_show_command("{}['x']"), "show", *options)
        assert (result.returncode, result.stderr) == (2, expected)
    assert re.search(r"ERROR.*\n    Traceback(.*\n)+.*in run_command\n(    .*\n)*    KeyError: 'x'\n", read_log())


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("import warnings; warnings.warn('careful')", "UserWarning: careful"),
        ("import threading; (t := threading.Thread(target=lambda: 1 / 0)).start(); t.join()", "ZeroDivisionError"),
        ("import faulthandler; faulthandler._sigsegv()", "in run_command"),
    ],
    ids=["warning", "thread exception", "crash"],
)
def test_main_process_diagnostics_reach_the_log_file(body, expected):
    run_patched_cli(replace_show_command(body), "show", "--log-file", "run.log")
    assert expected in read_log()


def test_file_name_cannot_forge_a_record():
    name = "a\n2027-01-01 00:00:00.000 INFO 1 mp7gen: forged\r\x1b[2K\u2028.xml"
    run_patched_cli(replace_show_command(f"raise ValueError({name!r})"), "show", "--log-file", "run.log")
    run_patched_cli("", "show", name, "--log-file", "run.log")
    forged_lines = [line for line in read_log().splitlines() if "forged" in line]
    assert len(forged_lines) >= 3
    assert all(line.isprintable() and not line.startswith("2027-01-01 00:00:00") for line in forged_lines)


@pytest.mark.slow
@pytest.mark.parametrize("token_arguments", [["--token", "hunter2"], ["--token=hunter2"]])
def test_token_argument_is_not_logged(run_cli, token_arguments):
    run_cli("serve", "--store", "missing", *token_arguments, "--log-file", "run.log")
    assert "[redacted]" in read_log()
    assert "hunter2" not in read_log()


def test_ingest_logs_a_workers_traceback_and_is_otherwise_silent():
    write_block_video(Path("a.mp4"), 1, frames_per_shot=2)
    setup_code = (
        "from mp7gen.parallel.worker_process import WorkerManager as Manager, Job\n"
        "from tests.parallel.faulty_jobs import raise_key_error\n"
        "run_job = Manager.run_job\n"
        "Manager.run_job = lambda self, job: run_job(self, Job(raise_key_error, job.path))"
    )
    result = run_patched_cli(setup_code, "ingest", "a.mp4", "--store", "store")
    assert "a.mp4: unexpected KeyError: 'missing'; rerun with --verbose" in result.stderr
    assert "Traceback" not in result.stderr
    logged_result = run_patched_cli(setup_code, "ingest", "a.mp4", "--store", "store", "--log-file", "run.log")
    assert logged_result.stderr == result.stderr
    assert re.search(r"ERROR \d+ \S+ \[.*a\.mp4\] .*\n(    .*\n)+.*in raise_key_error", read_log())


@pytest.mark.posix  # It needs a pseudo-terminal.
def test_records_are_printed_above_the_progress_bar(monkeypatch):
    import pty

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    body = (
        "import logging; from mp7gen.cli.terminal import show_progress_bar\n"
        "    with show_progress_bar('label', '{}'): logging.getLogger('mp7gen').info('during [bold]')"
    )
    script = f"{replace_show_command(body)}\nmp7gen.cli.main()"
    controller, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", script, "show", "--verbose"], stderr=terminal, check=True)
    os.close(terminal)
    output = b""
    while b"finished" not in output:
        output += os.read(controller, 65536)
    os.close(controller)
    # The bar's line is erased before the record, and the bar is redrawn below it.
    assert re.search(rf"\x1b\[2K{RECORD_PATTERN}during \[bold\]\r\nlabel", output.decode())


def test_ingest_log_has_the_decoder_the_timings_and_the_decisions(run_cli):
    write_block_video(Path("a.mp4"), 1, frames_per_shot=2)
    for _ in range(2):
        result = run_cli("ingest", "a.mp4", "--store", "store", "--log-file", "run.log", text=True)
        assert (result.returncode, result.stderr) == (0, "")
    for expected in (
        r"\[.*a\.mp4\] .* decoding stream 0 of \S+ with \w+, \d+x\d+",
        r"\[.*a\.mp4\] .*describing: finished in [\d.]+ s",
        r"a\.mp4: described\n",
        r"a\.mp4: own description 'a\.mp4\.xml', needs relinking False",
        r"a\.mp4: unchanged\n",
    ):
        assert re.search(expected, read_log())
