"""Time requests to `serve` in a clone of each store: singly, then while ten clients search and one edits.

    python benchmarks/server_load.py STORES/100h STORES/1000h

The clients first use the JSON API. They then request each search page and its counts, as a browser does. They never
pause, and they draw each query at random, so that no cache of results helps. If the store has embeddings and the model
is available, a search for words also searches the pictures, which runs the model once for each new word.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path
from statistics import median
from threading import Event
from typing import NamedTuple

import httpx2
import numpy as np
from generated_tracks import CATALOGUE_WORDS
from processes import MP7GEN_COMMAND
from stores import clone_store, print_metric

import mp7gen
from mp7gen.filesystem.cache_directory import get_cache_directory
from mp7gen.model import Metadata
from mp7gen.store.colour_names import COLOUR_NAMES

SEARCH_QUERIES = (
    "q=harbour",
    "motion=pan&min_duration=3",
    "q=market&colour=blue",
    "transition=wipe&activity=5&min_duration=9",
)
QUERY_TEMPLATE_BY_KIND = {
    "words": "q={word}",
    "motion": "motion={motion}&min_duration={seconds}",
    "words and colour": "q={word}&colour={colour}",
    "transition": "transition={transition}&activity={activity}&min_duration={seconds}",
    "said": "said={word}+{other_word}",
}
SEARCH_CLIENT_COUNT = 10
SINGLE_REQUEST_PATHS = (
    "",
    "api/videos",
    "api/status",
    *(f"api/search?{query}" for query in SEARCH_QUERIES),
    *(f"search?{query}" for query in SEARCH_QUERIES),
    *(f"api/search/facets?{query}" for query in (*SEARCH_QUERIES, "level=shot", "q=the")),
)
EDITED_DESCRIPTION = "serve-benchmark-edited.xml"


@contextmanager
def run_server(store: Path, work_directory: Path):
    """Run `mp7gen serve` with an empty proxy cache, and yield its URL."""
    with tempfile.TemporaryDirectory(dir=work_directory) as cache_directory:
        # The models stay where they are, so that the server neither downloads nor converts them again.
        models_directory = get_cache_directory("models")
        models_directory.mkdir(parents=True, exist_ok=True)
        Path(cache_directory, "mp7gen").mkdir()
        Path(cache_directory, "mp7gen", "models").symlink_to(models_directory)
        environment = {"HF_HOME": str(models_directory.parents[1] / "huggingface")} | os.environ
        environment["XDG_CACHE_HOME"] = cache_directory
        command = *MP7GEN_COMMAND, "serve", "--no-token", "--store", store, "--port", "0", "--videos", work_directory
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()


def add_editable_description(store: Path) -> mp7gen.Description:
    """Add a copy of the largest description to `store`, and return it."""
    description = mp7gen.read(max(store.glob("*.xml"), key=lambda path: path.stat().st_size))
    mp7gen.write(replace(description, metadata=Metadata(title="Edited"), fingerprint=None), store / EDITED_DESCRIPTION)
    return description


def list_query_words(description: mp7gen.Description) -> list[str]:
    text = " ".join(cue.text for track in description.tracks for cue in track.cues)
    return sorted({*CATALOGUE_WORDS, *re.findall(r"\b[a-z]{5,}\b", text)})


def iter_random_queries(words: list[str], seed: int) -> Iterator[tuple[str, str]]:
    """Yield (kind, query) without end, taking the kinds in turn."""
    generator = random.Random(seed)
    for kind in cycle(generator.sample(list(QUERY_TEMPLATE_BY_KIND), len(QUERY_TEMPLATE_BY_KIND))):
        query = QUERY_TEMPLATE_BY_KIND[kind].format(
            word=generator.choice(words),
            other_word=generator.choice(words),
            motion=generator.choice(("pan", "tilt", "zoom", "fixed")),
            colour=generator.choice(COLOUR_NAMES),
            transition=generator.choice(("wipe", "fade", "dissolve")),
            activity=generator.randint(1, 5),
            seconds=round(generator.uniform(1, 10), 2),
        )
        yield kind, query


def format_times(seconds) -> str:
    return f"median {median(seconds):.2f} s, 95% {np.quantile(seconds, 0.95):.2f} s, longest {max(seconds):.2f} s"


def open_client(url: str) -> httpx2.Client:
    return httpx2.Client(base_url=url, timeout=600, trust_env=False)


def fetch_api_hits(client: httpx2.Client, query: str) -> tuple[object, list[float]]:
    """Return the hits of `query`, or False if the request fails, and the seconds that it took."""
    response = client.get(f"api/search?{query}")
    hits = response.is_success and [(hit["video"], hit["segment"]) for hit in response.json()["hits"]]
    return hits, [response.elapsed.total_seconds()]


def fetch_page_hits(client: httpx2.Client, query: str) -> tuple[object, list[float]]:
    """Like `fetch_api_hits`, for the search page and then its counts. The hits are the page's links to videos."""
    responses = client.get(f"search?{query}"), client.get(f"search/facets?{query}")
    is_success = all(response.is_success for response in responses)
    hits = is_success and re.findall(r'href="[^"]*/watch\?([^"]*)"', responses[0].text)
    return hits, [response.elapsed.total_seconds() for response in responses]


class NoteEditor:
    """A client that adds a note to one shot after another, and searches for each."""

    def __init__(self, client: httpx2.Client) -> None:
        self._client, self._revision = client, client.get(f"api/videos/{EDITED_DESCRIPTION}").json()["revision"]
        self.notes: list[str] = []
        self.unfound_note_count = 0

    def add_note(self) -> float:
        """Return the seconds that the edit took."""
        self.notes.append(text := f"note{len(self.notes)}")
        change = {"revision": self._revision, "action": "note", "values": [shot_id := f"shot-{len(self.notes)}", text]}
        response = self._client.post(f"api/videos/{EDITED_DESCRIPTION}/edits", json=change).raise_for_status()
        self._revision = response.json()["revision"]
        hits, _ = fetch_api_hits(self._client, f'text="{text}"')
        self.unfound_note_count += hits != [(EDITED_DESCRIPTION, shot_id)]
        return response.elapsed.total_seconds()


class TimedSearch(NamedTuple):
    kind: str
    query: str
    hits: object
    request_seconds: list[float]


def measure_concurrent_load(url: str, editor: NoteEditor, fetch_hits, client_queries, seconds: float):
    """Search from one client for each iterator in `client_queries` while `editor` adds notes, and yield the metrics.

    Afterwards, each query is sent to the idle server, to count the responses that differ.
    """
    stop_event = Event()

    def search_until_stopped(client: httpx2.Client, queries: Iterator[tuple[str, str]]) -> list[TimedSearch]:
        searches = []
        with client:
            while not searches or not stop_event.is_set():
                kind, query = next(queries)
                searches.append(TimedSearch(kind, query, *fetch_hits(client, query)))
        return searches

    with ThreadPoolExecutor(len(client_queries)) as pool:
        searches_per_client = pool.map(search_until_stopped, [open_client(url) for _ in client_queries], client_queries)
        edit_seconds, deadline = [], time.monotonic() + seconds
        try:
            while not edit_seconds or time.monotonic() < deadline:
                edit_seconds.append(editor.add_note())
        finally:
            stop_event.set()
        searches = [search for client_searches in searches_per_client for search in client_searches]
    seconds_per_request = zip(*(search.request_seconds for search in searches), strict=True)
    seconds_by_name = dict(zip(("search", "counts"), seconds_per_request, strict=False)) | {"edit": edit_seconds}
    for search in sorted(searches, key=lambda search: search.kind):
        seconds_by_name.setdefault(f"search by {search.kind}", []).append(search.request_seconds[0])
    for name, times in seconds_by_name.items():
        yield name, f"{format_times(times)} ({len(times)} requests)"
    with open_client(url) as client:
        is_wrong_flags = [item.hits is False or item.hits != fetch_hits(client, item.query)[0] for item in searches]
    yield "wrong or failed searches", sum(is_wrong_flags)


def measure_repeated_request(client: httpx2.Client, path: str) -> tuple[str, str]:
    first_seconds, second_seconds = (client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(2))
    return f"GET /{path}", f"{first_seconds:.2f} s, again {second_seconds:.2f} s"


def iter_metrics(store: Path, load_seconds: float):
    description = add_editable_description(store)
    yield "shots of the edited video", len(description.shots)
    words, seeds = list_query_words(description), count()
    start_seconds = time.perf_counter()
    with run_server(store, store.parent) as url, open_client(url) as client:
        yield "start-up", f"{time.perf_counter() - start_seconds:.2f} s"
        for path in SINGLE_REQUEST_PATHS:
            yield measure_repeated_request(client, path)
        yield "pictures are searched too", bool(client.get(f"api/search?{SEARCH_QUERIES[0]}").json()["shown"])
        editor = NoteEditor(client)
        yield "edit, idle", format_times([editor.add_note() for _ in range(3)])
        for label, fetch_hits in (("API", fetch_api_hits), ("page", fetch_page_hits)):
            client_queries = [iter_random_queries(words, next(seeds)) for _ in range(SEARCH_CLIENT_COUNT)]
            for name, value in measure_concurrent_load(url, editor, fetch_hits, client_queries, load_seconds):
                yield f"{label} load, {name}", value
    saved_notes = {text for shot in mp7gen.read(store / EDITED_DESCRIPTION).shots for text in shot.annotations}
    yield "notes lost or not found", len(set(editor.notes) - saved_notes) + editor.unfound_note_count


def iter_oai_metrics(store: Path):
    with run_server(store, store.parent) as url, open_client(url) as client:
        for verb in ("ListIdentifiers", "ListRecords"):
            yield measure_repeated_request(client, f"oai?verb={verb}&metadataPrefix=oai_dc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", type=Path, nargs="+")
    parser.add_argument("--load-seconds", type=float, default=20, help="the duration of each concurrent load")
    parser.add_argument("--oai", action="store_true", help="time the first page of two OAI-PMH lists instead")
    arguments = parser.parse_args()
    for store in arguments.stores:
        with clone_store(store.resolve()) as clone:
            metrics = iter_oai_metrics(clone) if arguments.oai else iter_metrics(clone, arguments.load_seconds)
            for name, value in metrics:
                print_metric(store, name, value)


if __name__ == "__main__":
    main()
