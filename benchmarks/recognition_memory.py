"""Sample the memory of an mp7gen command and all its child processes. Linux only; needs `psutil`.

    python benchmarks/recognition_memory.py describe VIDEO --recognise all -o OUTPUT
    python benchmarks/recognition_memory.py ingest DIRECTORY --store STORE --recognise all --jobs 16

It prints the peaks in each tenth of the run. "Total" is the sum of the proportional set sizes, in which a shared page
counts once. "Weights" is the part of it that is mapped from mp7gen's model cache.
"""

import argparse
import subprocess
import time
from contextlib import suppress
from math import ceil

import psutil
from processes import MP7GEN_COMMAND
from timings import print_table_header, print_table_row

from mp7gen.filesystem.cache_directory import get_cache_directory

SAMPLE_INTERVAL_SECONDS = 2
ROW_COUNT = 10


def sample_memory(parent: psutil.Process) -> tuple[int, int, int, int]:
    """Return the process count, the total, the weights, and the weights summed over the processes, in bytes."""
    mappings, process_count = [], 0
    for process in parent, *parent.children(recursive=True):
        with suppress(psutil.Error):
            mappings += process.memory_maps()
            process_count += 1
    cache_path = str(get_cache_directory("models"))
    weights = [mapping for mapping in mappings if mapping.path.startswith(cache_path)]
    return (
        process_count,
        sum(mapping.pss for mapping in mappings),
        sum(mapping.pss for mapping in weights),
        sum(mapping.rss for mapping in weights),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the arguments of mp7gen")
    samples, started = [], time.perf_counter()
    with psutil.Popen([*MP7GEN_COMMAND, *parser.parse_args().arguments], stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            samples.append((time.perf_counter() - started, *sample_memory(process)))
            with suppress(psutil.TimeoutExpired):
                process.returncode = process.wait(SAMPLE_INTERVAL_SECONDS)
    print(f"{time.perf_counter() - started:.1f} s, exit status {int(process.returncode)}")
    print_table_header("Seconds", "Processes", "Total MB", "Weights MB", "Weights MB, if not shared")
    row_length = ceil(len(samples) / ROW_COUNT)
    for index in range(0, len(samples), row_length):
        seconds, process_count, *byte_counts = map(max, zip(*samples[index : index + row_length], strict=True))
        print_table_row(round(seconds), process_count, *(byte_count >> 20 for byte_count in byte_counts))
    raise SystemExit(int(process.returncode))


if __name__ == "__main__":
    main()
