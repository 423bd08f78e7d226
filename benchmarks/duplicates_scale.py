"""Time `duplicates` on a first run, a second run and after one video is added, in a clone of each store.

    python benchmarks/duplicates_scale.py STORES/100h --add ../shared/footage/copies/sintel-trailer-small.mp4 --rebuild

The stores come from `big_store.py`. Generated videos share no footage, so a pair that includes one is a false positive.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

from processes import measure_mp7gen, measure_process
from stores import clone_store, print_metric

from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME

BUILD_CATALOG_SCRIPT = (
    "import sys; from mp7gen.store.catalog import run_with_catalog as run; run(sys.argv[1], lambda catalog: None)"
)
BUILD_INDEXES_SCRIPT = (
    "import sys; from mp7gen.store import catalog, fingerprint_index as f;"
    " catalog.run_with_catalog(sys.argv[1], f.update_indexes)"
)


def format_cost(measurement):
    return f"{measurement.seconds:.2f} s ({measurement.cpu_seconds:.2f} s of CPU), {measurement.peak_megabytes:.0f} MB"


def format_pair_counts(measurement):
    pairs = [json.loads(line) for line in measurement.output.splitlines()]
    return f"{len(pairs)}, {sum('generated-' in pair['video'] + pair['other_video'] for pair in pairs)} false"


def iter_metrics(store, added_video, rebuild):
    cache_directory = store / CACHE_DIRECTORY_NAME
    if rebuild:
        shutil.rmtree(cache_directory)
        for name, script in (("catalog", BUILD_CATALOG_SCRIPT), ("fingerprint indexes", BUILD_INDEXES_SCRIPT)):
            yield f"Rebuilding the {name}", format_cost(measure_process(sys.executable, "-c", script, store))
    index_bytes = sum(path.stat().st_size for path in (cache_directory / "fingerprints").rglob("*"))
    yield "The fingerprint indexes", f"{index_bytes / 1e6:.1f} MB"
    (cache_directory / "duplicates.json").unlink(missing_ok=True)
    duplicates_arguments = "duplicates", "--store", store, "--json"
    first_run = measure_mp7gen(*duplicates_arguments)
    yield "`duplicates`", format_cost(first_run)
    yield "Its pairs", format_pair_counts(first_run)
    yield "Again", format_cost(measure_mp7gen(*duplicates_arguments))
    if added_video:
        yield "Adding a video", format_cost(measure_mp7gen("ingest", added_video, "--store", store))
        run_after_ingest = measure_mp7gen(*duplicates_arguments)
        yield "`duplicates` after that", format_cost(run_after_ingest)
        yield "Its pairs then", format_pair_counts(run_after_ingest)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path, nargs="+")
    parser.add_argument("--add", type=Path, metavar="VIDEO", help="a copy of a stored video, to ingest at the end")
    parser.add_argument("--rebuild", action="store_true", help="first time rebuilding the catalog and the indexes")
    options = parser.parse_args()
    for store in options.stores:
        with clone_store(store) as clone:
            for name, value in iter_metrics(clone, options.add, options.rebuild):
                print_metric(store, name, value)


if __name__ == "__main__":
    main()
