"""Time write, show, validate and export as whole processes, on descriptions of 2,000 shots and of 20,000 (one day).

It takes no arguments, and prints a Markdown table.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from processes import measure_mp7gen, measure_process

PROJECT_ROOT = Path(__file__).parent.parent
SHOT_COUNTS = (2_000, 20_000)
FRAMES_PER_SHOT = 130

WRITE_SCRIPT = """
import sys, mp7gen
from tests.mpeg7.examples import make_description_with_cuts
shots, step = map(int, sys.argv[2:])
mp7gen.write(make_description_with_cuts(range(0, shots * step + 1, step), start_timecode="00:00:00;00"), sys.argv[1])
"""
COMMANDS = ("show", "validate", "export --to csv", "export --to edl", "export --to otio")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"{shot_count}.xml") for shot_count in SHOT_COUNTS]
        table = {
            "build and write": [
                measure_process(sys.executable, "-c", WRITE_SCRIPT, file, shot_count, FRAMES_PER_SHOT, cwd=PROJECT_ROOT)
                for file, shot_count in zip(files, SHOT_COUNTS, strict=True)
            ]
        }
        for command_line in COMMANDS:
            table[command_line] = [measure_mp7gen(*command_line.split(), file) for file in files]
        sizes = [
            f"{shot_count:,} shots ({file.stat().st_size / 1e6:.0f} MB)"
            for file, shot_count in zip(files, SHOT_COUNTS, strict=True)
        ]
    print("| Command |", " | ".join(sizes), "| Ratio of CPU time |\n|---|---|---|---|")
    for command_line, measurements in table.items():
        cells = [
            f"{measurement.seconds:.1f} s ({measurement.cpu_seconds:.1f} s CPU), {measurement.peak_megabytes:.0f} MB"
            for measurement in measurements
        ]
        print(
            f"| {command_line} |",
            " | ".join(cells),
            f"| {measurements[1].cpu_seconds / measurements[0].cpu_seconds:.1f} |",
        )


if __name__ == "__main__":
    main()
