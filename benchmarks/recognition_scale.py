"""Time `--shows` in the stores of `big_store.py`, and compare its results with an exact search.

    python benchmarks/recognition_scale.py STORES/10h STORES/1000h --captions ../shared/footage/captioned/captions.json

Without `--captions` it needs no model: the queries are then the embeddings of STORES/real, and only the search of the
index is timed. The last line printed is the metrics as JSON.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median

import numpy as np
from processes import measure_mp7gen

import mp7gen
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.store.catalog import Catalog
from mp7gen.store.embedding_index import open_index
from mp7gen.store.search import showing
from mp7gen.store.search.filters.filter_set import FilterSet

QUERY_COUNT, TOP_HIT_COUNT = 50, 20
COMMAND_RUN_COUNT = 3
FILTERS = {
    "no filter": {},
    "common filter": {"motion": "pan"},
    "one word": {"text": "harbour"},
    "rare filter": {"transition": "wipe", "colour": "green", "min_duration": 6},
}


def measure_recall(catalog: Catalog, model: showing.StoredModel, queries: np.ndarray) -> dict[str, float]:
    """Measure how often the exact search's first shot ranks first, and what fraction of its top shots is returned."""
    index = open_index(catalog, model.weights_digest)
    search_seconds = []
    blocks = (normalise_rows(index.codes[offset : offset + 8192]) for offset in range(0, index.embedding_count, 8192))
    exact_scores, same_first_count, recall_sum = np.hstack([queries @ block.T for block in blocks]), 0, 0
    for query, scores in zip(queries, exact_scores, strict=True):
        top_mask = scores >= np.partition(scores, -min(200, len(scores)))[-min(200, len(scores))]
        live_mask = index.live_mask
        index.live_mask = top_mask  # Few enough rows remain that all are scored exactly.
        expected = list(showing.find_best_segments(catalog, index, FilterSet({}), query, TOP_HIT_COUNT))
        index.live_mask = live_mask
        start_seconds = time.perf_counter()
        actual = list(showing.find_best_segments(catalog, index, FilterSet({}), query, TOP_HIT_COUNT))
        search_seconds.append(time.perf_counter() - start_seconds)
        same_first_count += actual[0] == expected[0]
        recall_sum += len({*actual} & {*expected}) / len(expected)
    return {
        "vectors": index.embedding_count,
        "index search, seconds": round(median(search_seconds), 3),
        "same first": same_first_count / len(queries),
        "same 20": round(recall_sum / len(queries), 3),
    }


def measure_sentences(store: Path, model: showing.StoredModel, sentences: list[str]) -> dict[str, object]:
    metrics: dict[str, object] = {}
    for name, filters in FILTERS.items():
        durations = []
        for sentence in sentences[:9]:
            start_times = np.array([time.perf_counter(), time.process_time()])
            mp7gen.search(store, shows=sentence, pictures_model=model.name, **filters)
            durations.append([time.perf_counter(), time.process_time()] - start_times)
        options = [f"--{key.replace('_', '-')}={value}" for key, value in filters.items()]
        arguments = "search", "--store", store, "--shows", sentences[0], "--pictures-model", model.name, *options
        runs = [measure_mp7gen(*arguments, stderr=subprocess.DEVNULL) for _ in range(COMMAND_RUN_COUNT)]
        metrics[name] = {
            "loaded, seconds and cpu": np.median(durations, axis=0).round(3).tolist(),
            "command, seconds and cpu": [
                round(median(run.seconds for run in runs), 2),
                round(median(run.cpu_seconds for run in runs), 2),
            ],
        }
    return metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path, nargs="+")
    parser.add_argument("--captions", type=Path, help="a JSON object whose values are sentences")
    args, metrics = parser.parse_args(), {}
    sentences = list(json.loads(args.captions.read_text()).values())[:QUERY_COUNT] if args.captions else []
    with Catalog(args.stores[0].with_name("real")) as catalog:
        model = showing.select_model(catalog)
        if model is None:
            raise SystemExit("the stores have no embeddings; build them with `big_store.py --recognise pictures`")
        if sentences:
            queries = np.array([showing.embed_sentence(model, sentence) for sentence in sentences])
        else:
            codes = open_index(catalog, model.weights_digest).codes
            queries = normalise_rows(codes[:: len(codes) // QUERY_COUNT + 1])
    for store in args.stores:
        with Catalog(store) as catalog:
            metrics[store.name] = measure_recall(catalog, model, queries)
        if sentences:
            metrics[store.name] |= measure_sentences(store, model, sentences)
        print(store.name, metrics[store.name], flush=True)
    print(json.dumps(metrics))


if __name__ == "__main__":
    main()
