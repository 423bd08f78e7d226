"""Build the stores of `big_store.py` on all cores, then run every scale benchmark that needs no browser or ffmpeg.

    python benchmarks/scale_suite.py ../shared/footage STORES --queries SETS/queries SETS/audio-queries

Each step is pinned to its own cores, and as many run at once as the machine has cores for. Each line of output is
printed as it arrives, after the elapsed seconds and the step's name. A step that fails does not stop the others, but
makes the exit status 1. A step is skipped if a package that it needs is missing. It runs only on Linux.
"""

import argparse
import compileall
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Timer
from typing import NamedTuple

import mp7gen

ADDED_VIDEO = "copies/sintel-trailer-small.mp4"  # Relative to the footage directory.
SERVER_MODULES = "fastapi", "uvicorn", "httpx2"
CORES_PER_STEP = 2


class Step(NamedTuple):
    name: str
    command: tuple[object, ...]  # A script in this directory, and its arguments.
    required_modules: tuple[str, ...] = ()
    core_count: int = CORES_PER_STEP


def list_steps(options: argparse.Namespace) -> list[Step]:
    """Return the measurements in the order in which they start: the most important and the longest first."""
    small, medium, large = (options.stores / f"{hours:g}h" for hours in options.hours)
    duplicates = "duplicates_scale.py", "--add", options.footage / ADDED_VIDEO
    captions = ("--captions", options.captions) if options.captions else ()

    def build_tenfold_command(name: str, *jobs: str) -> tuple[object, ...]:
        directories = options.footage, options.stores, options.stores / f"work-{name}"
        return "tenfold.py", *directories, "--store-hours", options.hours[0], "--only", *jobs

    return [
        Step("duplicates-large", (*duplicates, large), core_count=options.duplicates_cores),
        Step("server", ("server_load.py", large, medium), SERVER_MODULES),
        Step("duplicates-medium", (*duplicates, medium, "--rebuild")),
        Step("tenfold-films", build_tenfold_command("films", "compare", "edit title", "edit join"), SERVER_MODULES),
        Step("text", ("text_search_scale.py", large)),
        *(Step(f"match-{path.name}", ("match_scale.py", large, small, "--queries", path)) for path in options.queries),
        Step("search", ("search_scale.py", small, large)),
        Step("pictures", ("recognition_scale.py", large, small, *captions)),
        Step("tenfold-stores", build_tenfold_command("stores", "status", "usage", "store csv"), SERVER_MODULES),
        Step("oai", ("server_load.py", "--oai", small, medium), SERVER_MODULES),
        Step("xquery", ("xquery_scale.py", medium), ("saxonche",)),
    ]


class StepRunner:
    """Runs steps in subprocesses, and kills those that are still running `timeout_seconds` after its creation."""

    def __init__(self, timeout_seconds: float) -> None:
        self._start_seconds, self._timeout_seconds = time.monotonic(), timeout_seconds

    def _print_line(self, step: Step, text: str) -> None:
        print(f"{time.monotonic() - self._start_seconds:4.0f} {step.name}: {text}\n", end="", flush=True)

    def run_step(self, step: Step, cores: list[int]) -> bool:
        """Run `step` on `cores`, and return False if it failed or timed out."""
        if missing_modules := [name for name in step.required_modules if not find_spec(name)]:
            self._print_line(step, f"skipped: {', '.join(missing_modules)} not installed")
            return True
        remaining_seconds = self._start_seconds + self._timeout_seconds - time.monotonic()
        if remaining_seconds <= 0:
            self._print_line(step, "not started: --timeout has passed")
            return False
        script, *arguments = map(str, step.command)
        self._print_line(step, f"started on {len(cores)} cores")
        os.sched_setaffinity(0, cores)  # This sets the calling thread's affinity, which the subprocess inherits.
        with subprocess.Popen(
            [sys.executable, "-u", Path(__file__).with_name(script), *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        ) as process:
            timer = Timer(remaining_seconds, kill_process_group, [process.pid])
            timer.start()
            for line in filter(str.strip, process.stdout):
                self._print_line(step, line.rstrip())
            timer.cancel()
        self._print_line(step, f"FAILED with exit status {process.returncode}" if process.returncode else "finished")
        return not process.returncode

    def run_steps(self, steps: list[Step], cores: list[int]) -> bool:
        """Start each of `steps`, in order, when enough of `cores` are free. Return whether all succeeded."""
        free_cores, cores_by_future, futures = list(cores), {}, []
        with ThreadPoolExecutor(len(cores)) as executor:
            for step in steps:
                while len(free_cores) < min(step.core_count, len(cores)):
                    for future in wait(cores_by_future, return_when=FIRST_COMPLETED).done:
                        free_cores += cores_by_future.pop(future)
                step_cores, free_cores = free_cores[: step.core_count], free_cores[step.core_count :]
                futures.append(executor.submit(self.run_step, step, step_cores))
                cores_by_future[futures[-1]] = step_cores
        return all(future.result() for future in futures)


def kill_process_group(group_id: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group_id, signal.SIGKILL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument(
        "--hours", type=float, nargs=3, default=[10, 100, 1000], help="the second must be ten times the first"
    )
    parser.add_argument("--queries", type=Path, nargs="+", default=[], help="sets of clips for `match_scale.py`")
    parser.add_argument("--captions", type=Path, help="sentences for `recognition_scale.py`, which need the model")
    parser.add_argument("--duplicates-cores", type=int, default=CORES_PER_STEP, help="for the largest store")
    parser.add_argument("--timeout", type=float, default=86_400, metavar="SECONDS", help="for the whole run")
    parser.add_argument("--only", nargs="+", metavar="STEP", help="run only these measurements")
    options = parser.parse_args()
    steps = list_steps(options)
    if unknown_names := set(options.only or ()) - {step.name for step in steps}:
        parser.error(f"--only: no such step: {', '.join(sorted(unknown_names))}")
    compileall.compile_dir(Path(mp7gen.__file__).parent, quiet=1)  # An installed package has its bytecode.
    runner, cores = StepRunner(options.timeout), sorted(os.sched_getaffinity(0))
    build_step = Step("build", ("big_store.py", options.footage, options.stores, "--hours", *options.hours))
    steps = [step for step in steps if not options.only or step.name in options.only]
    if not (runner.run_step(build_step, cores) and runner.run_steps(steps, cores)):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
