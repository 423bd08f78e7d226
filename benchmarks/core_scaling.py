"""Time `describe` and `ingest` on several core counts, beside PySceneDetect and bare decoding. Linux only.

    python benchmarks/core_scaling.py VIDEO... [--ingest DIRECTORY] [--cores 2 4 8 16] [--concurrent]

It needs `taskset` and the `scenedetect` package, and prints a Markdown table. It fails if the XML depends on the core
count.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue

from processes import MP7GEN_COMMAND, ProcessMeasurement, measure_process
from timings import print_table_header, print_table_row

PEER_COMMAND = sys.executable, "-m", "scenedetect", "-q", "--backend", "opencv", "-i"
BARE_DECODING_COMMAND = sys.executable, Path(__file__).with_name("bare_decoding.py")
TOOL_NAMES = "PySceneDetect", "Bare decoding", "mp7gen"
TIMESTAMP_PATTERN = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.+Z]+")

type CommandKey = tuple[Path, str]  # the input and the tool name


def measure_pinned_commands(
    commands: dict[CommandKey, tuple], core_count: int, *, is_concurrent: bool
) -> dict[CommandKey, ProcessMeasurement]:
    """Run each command on `core_count` cores. Concurrent commands get disjoint cores."""
    cores = sorted(os.sched_getaffinity(0))
    group_count = len(cores) // core_count if is_concurrent else 1
    idle_groups: SimpleQueue[list[int]] = SimpleQueue()
    for index in range(group_count):
        idle_groups.put(cores[index * core_count : (index + 1) * core_count])

    def measure_command(command: tuple) -> ProcessMeasurement:
        group = idle_groups.get()
        try:
            return measure_process("taskset", "-c", ",".join(map(str, group)), *command)
        finally:
            idle_groups.put(group)

    with ThreadPoolExecutor(group_count) as executor:
        return dict(zip(commands, executor.map(measure_command, commands.values()), strict=True))


def build_commands(videos: list[Path], directory: Path | None, store: Path) -> dict[CommandKey, tuple]:
    commands = {(directory, "mp7gen"): (*MP7GEN_COMMAND, "ingest", directory, "--store", store)} if directory else {}
    for video in videos:
        commands[video, "PySceneDetect"] = *PEER_COMMAND, video, "detect-adaptive"
        commands[video, "Bare decoding"] = *BARE_DECODING_COMMAND, video
        commands[video, "mp7gen"] = *MP7GEN_COMMAND, "describe", video
    return commands


def read_store_xml(store: Path) -> bytes:
    """Return the descriptions in `store`, without the times at which they were stored."""
    if not (paths := sorted(store.rglob("*.xml"))):
        raise SystemExit(f"{store}: `ingest` wrote no description")
    return TIMESTAMP_PATTERN.sub(b"", b"".join(path.read_bytes() for path in paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--ingest", type=Path, metavar="DIRECTORY", help="also time `ingest` of this directory")
    parser.add_argument("--cores", nargs="+", type=int, default=[2, 4, 8, 16])
    parser.add_argument("--concurrent", action="store_true", help="run commands at the same time, on disjoint cores")
    arguments = parser.parse_args()
    if max(arguments.cores) > len(os.sched_getaffinity(0)):
        parser.error(f"--cores must be at most {len(os.sched_getaffinity(0))} on this machine")
    print_table_header("Input", "Cores", *TOOL_NAMES, "Busy cores", "Peak MB", "Same XML")
    xml_versions_by_input: defaultdict[Path, set[bytes]] = defaultdict(set)
    for core_count in arguments.cores:
        with tempfile.TemporaryDirectory() as directory:
            store = Path(directory, "store")
            commands = build_commands(arguments.videos, arguments.ingest, store)
            runs = measure_pinned_commands(commands, core_count, is_concurrent=arguments.concurrent)
            for path in dict.fromkeys(path for path, _ in runs):
                run = runs[path, "mp7gen"]
                xml_versions_by_input[path].add(read_store_xml(store) if path == arguments.ingest else run.output)
                print_table_row(
                    path.name,
                    core_count,
                    *(runs[path, tool].seconds if (path, tool) in runs else "" for tool in TOOL_NAMES),
                    run.cpu_seconds / run.seconds,
                    round(run.peak_megabytes),
                    "yes" if len(xml_versions_by_input[path]) == 1 else "no",
                )
    if differing_names := [path.name for path, versions in xml_versions_by_input.items() if len(versions) > 1]:
        raise SystemExit(f"the XML depends on the core count: {', '.join(differing_names)}")


if __name__ == "__main__":
    main()
