"""Measure `mp7gen query` on a store, beside BaseX with its import.

    python benchmarks/big_store.py ../shared/footage STORES --hours 100
    python benchmarks/xquery_scale.py STORES/100h --basex basex

It prints the wall-clock time, CPU time and peak memory of each command, and fails if the two programs' answers differ.
"""

import argparse
import os
import tempfile
from pathlib import Path

from processes import measure_mp7gen, measure_process

from mp7gen.xquery.query_source import LIBRARY_NAMESPACE, LIBRARY_PATH

QUERIES = {
    "average shot length": "round(avg(collection() ! mp7gen:get-shots(.) ! mp7gen:get-duration(.)), 4)",
    "count of pans": "count(collection() ! mp7gen:get-shots(.)[mp7gen:get-main-motion(.) = ('pan-left', 'pan-right')])",
    "count of all elements": "sum(collection() ! count(.//*))",
}


def print_row(label, measurement):
    figures = f"{measurement.seconds:.1f} | {measurement.cpu_seconds:.1f} | {measurement.peak_megabytes:.0f}"
    print(f"| {label} | {figures} |", flush=True)


def measure_basex(command, store, expected_outputs):
    with tempfile.TemporaryDirectory() as directory:
        # Debian's script reads JAVA_ARGS, and BaseX's own reads BASEX_JVM.
        environment = os.environ | dict.fromkeys(("JAVA_ARGS", "BASEX_JVM"), f"-Dorg.basex.path={directory}/")
        print_row("BaseX: import", measure_process(command, "-c", f"CREATE DB store {store}", env=environment))
        prolog = f'import module namespace mp7gen = "{LIBRARY_NAMESPACE}" at "{LIBRARY_PATH.as_uri()}";'
        for label, expression in QUERIES.items():
            measurement = measure_process(command, "-c", "OPEN store", "-q", prolog + expression, env=environment)
            if measurement.output.strip() != expected_outputs[label]:
                raise SystemExit(f"{label}: BaseX gave {measurement.output!r}, and mp7gen {expected_outputs[label]!r}")
            print_row(f"BaseX: {label}", measurement)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--basex", metavar="COMMAND", help="also measure BaseX")
    options = parser.parse_args()
    measure_mp7gen("search", "--store", options.store, "--limit", 1)  # Builds the catalog, as `ingest` does.
    print("| | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    outputs = {}
    for label, expression in QUERIES.items():
        measurement = measure_mp7gen("query", expression, "--store", options.store)
        outputs[label] = measurement.output.strip()
        print_row(f"mp7gen: {label}", measurement)
    if options.basex:
        measure_basex(options.basex, options.store.absolute(), outputs)


if __name__ == "__main__":
    main()
