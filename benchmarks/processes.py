"""Run a command in a subprocess, and measure its time and peak memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from mp7gen.parallel.threads import count_usable_cores

MP7GEN_COMMAND = sys.executable, "-m", "mp7gen"


@dataclass
class ProcessMeasurement:
    """The resource use and standard output of one finished command."""

    seconds: float
    cpu_seconds: float  # including its worker processes
    peak_megabytes: float  # of its largest process
    output: bytes

    @property
    def cpu_utilization(self) -> float:
        return self.cpu_seconds / self.seconds / count_usable_cores()


def measure_process(*arguments: object, **options) -> ProcessMeasurement:
    started = time.perf_counter()
    with subprocess.Popen(
        [*map(str, arguments)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    # For mp7gen, status 1 only means a negative result.
    allowed_exit_statuses = (0, 1) if arguments[:3] == MP7GEN_COMMAND else (0,)
    if os.waitstatus_to_exitcode(status) not in allowed_exit_statuses:
        raise SystemExit(f"failed: {arguments}")
    return ProcessMeasurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def measure_mp7gen(*arguments: object, **options) -> ProcessMeasurement:
    return measure_process(*MP7GEN_COMMAND, *arguments, **options)
