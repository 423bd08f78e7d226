"""Measure the fractions of `describe`'s work that cannot be parallelized. Linux only; needs `py-spy` and `taskset`.

    python benchmarks/serial_share.py VIDEO...

Threads are timed in a run that is configured for 32 cores. The time for which the GIL is held is sampled in a run on
one core. These parts run concurrently, so the largest fraction limits the speed on a large machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from processes import MP7GEN_COMMAND, measure_process
from timings import print_table_header, print_table_row

from mp7gen.analysis import frame_stream

READER_THREAD_NAME = "prefetch"  # Set in mp7gen/parallel/threads.py.
ANALYSIS_FILE_NAME = Path(frame_stream.__file__).name  # Every stack of the analysis passes through this module.
SAMPLES_PER_SECOND = 200
DESCRIBE_WITH_32_THREADS_SCRIPT = "import sys, mp7gen; mp7gen.to_xml(mp7gen.describe(sys.argv[1], threads=32))"


def measure_thread_fractions(video: str) -> list[float]:
    """Return the CPU time fractions of the caller's thread, the reader thread and the analysis main thread."""
    cpu_seconds_by_thread, analysis_processes, reader_thread_id = {}, set(), None
    with subprocess.Popen([sys.executable, "-c", DESCRIBE_WITH_32_THREADS_SCRIPT, video]) as describe_process:
        parent = psutil.Process(describe_process.pid)
        while describe_process.poll() is None:
            with suppress(psutil.Error, OSError):
                analysis_processes.update(children := parent.children())
                for process in (parent, *children):
                    cpu_seconds_by_thread |= {
                        thread_times.id: thread_times.user_time + thread_times.system_time
                        for thread_times in process.threads()
                    }
                for comm_path in () if reader_thread_id else Path(f"/proc/{parent.pid}/task").glob("*/comm"):
                    if comm_path.read_text().strip() == READER_THREAD_NAME:
                        reader_thread_id = int(comm_path.parent.name)
            time.sleep(0.02)
    (analysis_process,) = analysis_processes
    return [
        cpu_seconds_by_thread[thread_id] / sum(cpu_seconds_by_thread.values())
        for thread_id in (parent.pid, reader_thread_id, analysis_process.pid)
    ]


def measure_gil_fractions(video: str) -> list[float]:
    """Return the fractions of the run for which the GIL is held outside the analysis, and inside it."""
    with tempfile.TemporaryDirectory() as directory:
        stacks_path = Path(directory, "stacks")
        profiler_command = *f"py-spy record --gil --nonblocking -r {SAMPLES_PER_SECOND} -f raw -o".split(), stacks_path
        measurement = measure_process(
            *profiler_command, "--", "taskset", "-c", "0", *MP7GEN_COMMAND, "describe", video, stderr=subprocess.DEVNULL
        )
        samples: Counter[bool] = Counter()
        for line in stacks_path.read_text().splitlines():
            stack, count = line.rsplit(" ", 1)
            samples[ANALYSIS_FILE_NAME in stack] += int(count)
    return [samples[is_analysis] / SAMPLES_PER_SECOND / measurement.seconds for is_analysis in (False, True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="+", help="long enough for the analysis to run in its own process")
    videos = parser.parse_args().videos
    print_table_header("Input", "Caller thread", "Reader thread", "Analysis thread", "GIL, decoding", "GIL, analysis")
    for video in videos:
        fractions = measure_thread_fractions(video) + measure_gil_fractions(video)
        print_table_row(Path(video).name, *(f"{fraction:.1%}" for fraction in fractions))


if __name__ == "__main__":
    main()
