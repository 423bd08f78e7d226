"""Time the `search` command, with filters and with examples, in a small and a large store of `big_store.py`.

    python benchmarks/search_scale.py STORES/10h STORES/1000h

The last line printed is the metrics as JSON.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import cv2
from lxml import etree
from processes import measure_mp7gen

import mp7gen
from mp7gen.store.search import descriptor_search

SAMPLES_DIRECTORY = Path(__file__).parent.parent / "samples"
STORED_SHOT = "generated-00000.mxf.xml#shot-2"
RUN_COUNT = 3  # For each query and store, after one warm-up run.
QUERIES = {
    "motion, duration and text": "--motion pan-right --min-duration 3 --text harbour",
    "common motion": "--motion fixed",
    "one word": "--text harbour",
    "three words": "--text 'harbour market school'",
    "colour by name": "--colour blue --transition dissolve",
    "rare: speed": "--motion roll --min-speed 0.99",
    "rare: hex colour": "--colour #ff00ff",
    "rare: five filters": "--motion zoom-out --transition wipe --activity 1 --colour green --min-duration 9",
    "like an image": "--like {image}",
    "like a stored shot": f"--like {STORED_SHOT}",
    "like, filtered": f"--like {STORED_SHOT} --motion pan",
    "like, by colour": f"--like {STORED_SHOT} --colour #2050a0",
}


def measure_without_stderr(*arguments):
    return measure_mp7gen(*arguments, stderr=subprocess.DEVNULL)


def estimate_parsing_seconds(store):
    """Estimate the CPU time for lxml alone to parse every file in `store`, from a sample of up to 50."""
    paths = sorted(store.glob("*.xml"))
    sample = paths[:: len(paths) // 50 + 1]
    started = time.process_time()
    for path in sample:
        etree.fromstring(path.read_bytes())
    sizes = [sum(path.stat().st_size for path in group) for group in (paths, sample)]
    return (time.process_time() - started) * sizes[0] / sizes[1]


def measure_shortlist_recall(store):
    """Return the recall of the 20 nearest shots, against a search with a shortlist 25 times as long."""
    shots = mp7gen.search(store.with_name("real"), level="shot")
    queries = [f"{hit.description.name}#{hit.segment}" for hit in shots[:: len(shots) // 10 + 1]]
    default_size, results = descriptor_search.MIN_SHORTLIST_SIZE, []
    for descriptor_search.MIN_SHORTLIST_SIZE in (25 * default_size, default_size):
        results.append(
            [{(hit.description, hit.segment) for hit in mp7gen.search(store, like=query)} for query in queries]
        )
    return sum(len(expected & actual) for expected, actual in zip(*results, strict=True)) / sum(map(len, results[0]))


def measure_searches(small_store, large_store, temporary_directory):
    with av.open(str(SAMPLES_DIRECTORY / "tour.mp4")) as video:
        cv2.imwrite(str(temporary_directory / "still.png"), next(video.decode(video=0)).to_ndarray(format="bgr24"))
    metrics = {"CPU seconds to parse the store": round(estimate_parsing_seconds(large_store), 1)}
    for name, query in QUERIES.items():
        arguments = [argument.format(image=temporary_directory / "still.png") for argument in shlex.split(query)]
        runs = [
            [
                measure_without_stderr("search", "--store", store, "--json", *arguments)
                for store in (small_store, large_store)
            ]
            for _ in range(1 + RUN_COUNT)
        ][1:]
        runs_by_store = list(zip(*runs, strict=True))
        wall_seconds = [median(measurement.seconds for measurement in store_runs) for store_runs in runs_by_store]
        cpu_seconds = [median(measurement.cpu_seconds for measurement in store_runs) for store_runs in runs_by_store]
        metrics[name] = {
            "seconds": [round(value, 3) for value in wall_seconds],
            "ratio": round(wall_seconds[1] / wall_seconds[0], 2),
        }
        metrics[name] |= {
            "cpu ratio": round(cpu_seconds[1] / cpu_seconds[0], 2),
            "hits": [measurement.output.count(b"\n") for measurement in runs[0]],
        }
        print(name, metrics[name], flush=True)
    return metrics | {"like recall": round(measure_shortlist_recall(large_store), 3)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("small_store", type=Path)
    parser.add_argument("large_store", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        print(json.dumps(measure_searches(options.small_store, options.large_store, Path(temporary_directory))))


if __name__ == "__main__":
    main()
