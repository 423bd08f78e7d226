"""Harvest a generated store with Sickle in every format, then only its changes, and ingest the harvested MPEG-7.

    python benchmarks/oai_harvest.py WORK_DIRECTORY --schemas ../shared

The store has copies of the samples' descriptions. A wrong result ends the script with an error.
"""

import argparse
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lxml import etree
from processes import MP7GEN_COMMAND
from sickle import Sickle
from sickle.iterator import OAIResponseIterator

import mp7gen
from mp7gen.model import Creator, Cue, Metadata, Track, TrackKind
from mp7gen.mpeg7.validate.validator import Validator

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "samples"
PREFIXES = "oai_dc", "mpeg7", "pbcore", "ebucore"
GENRES = "Newsreel", "Home movie", "Actualités"
WORDS = "harbour", "coffee", "launch", "bridge", "market"
SEARCHES = (
    {"text": "harbour"},
    {"text": "coffee OR bridge", "before": "1960"},
    {"field": "genre=newsreel"},
    {"motion": "pan"},
    {"transition": "dissolve", "min_duration": 2},
    {"colour": "blue"},
)
TOKEN = "benchmark-token-0123"
# OAI's `oai_dc.xsd` allows any sequence of the Dublin Core elements, which is this group of DCMI's schema.
OAI_DC_SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:dc="http://purl.org/dc/elements/1.1/"
    targetNamespace="http://www.openarchives.org/OAI/2.0/oai_dc/">
  <import namespace="http://purl.org/dc/elements/1.1/" schemaLocation="http://localhost/simpledc20021212.xsd"/>
  <element name="dc"><complexType><group ref="dc:elementsGroup"/></complexType></element>
</schema>"""


class LocalSchemaResolver(etree.Resolver):
    """Resolves a schema's HTTP imports to the files of the same name in `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def resolve(self, url, _, context):
        return self.resolve_filename(str(self.directory / url.rpartition("/")[2]), context) if "http" in url else None


class RecordValidator:
    """Validates records against the schemas in `directory`, which has the layout of ../shared."""

    def __init__(self, directory: Path) -> None:
        parser = etree.XMLParser()
        parser.resolvers.add(LocalSchemaResolver(directory / "exchange/ebucore"))
        self._schema_by_prefix = {
            "oai_dc": etree.XMLSchema(etree.fromstring(OAI_DC_SCHEMA, parser)),
            "pbcore": etree.XMLSchema(etree.parse(directory / "exchange/pbcore/pbcore-2.1.xsd", parser)),
            "ebucore": etree.XMLSchema(etree.parse(directory / "exchange/ebucore/ebucore.xsd", parser)),
        }
        self._mpeg7_validator = Validator(directory / "mpeg7/iso-schemas/mpeg7-v2.xsd")

    def validate_record(self, prefix: str, xml: bytes) -> None:
        if prefix == "mpeg7":
            require_equal("MPEG-7 problems", self._mpeg7_validator.find_violations(xml), [])
        else:
            self._schema_by_prefix[prefix].assertValid(etree.fromstring(xml))


def require_equal(subject: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise SystemExit(f"{subject}: expected {expected!s:.300}, got {actual!s:.300}")


def write_videos(store: Path, indices: range, *, access: str = "open") -> None:
    samples = [mp7gen.read(SAMPLES_DIRECTORY / name) for name in ("specimens.mp4.xml", "tour.mp4.xml")]
    for index in indices:
        sample, name = samples[index % 2], f"film-{index:04}.mp4"
        metadata = Metadata(
            identifier=f"F/{index}",
            title=f"Film {index}",
            date=str(1940 + index % 40),
            creators=(Creator(f"Unit {index % 7}", "production company"),),
            genres=(GENRES[index % len(GENRES)],),
            fields=(("access", access), ("donor", "private-marker")),
        )
        cue = Cue("cue-1", sample.shots[1].span, f"We see the {WORDS[index % len(WORDS)]}")
        media = replace(sample.media, uri=f"../private-marker/{name}", sha256=f"{index:064x}")
        tracks = (*sample.tracks, Track("subtitles", TrackKind.SUBTITLES, (cue,)))
        description = replace(sample, media=media, metadata=metadata, tracks=tracks)
        (store / f"{name}.xml").write_bytes(mp7gen.to_xml(description))


@contextmanager
def run_server(store: Path) -> Iterator[Sickle]:
    command = *MP7GEN_COMMAND, "serve", "--store", store, "--port=0", "--oai-namespace=example.org"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"MP7GEN_TOKEN": TOKEN}
    ) as server:
        try:
            url = server.stdout.readline().partition("?")[0] + "oai"
            yield Sickle(url, iterator=OAIResponseIterator, auth=("harvester", TOKEN))
        finally:
            server.terminate()


def harvest_records(harvester: Sickle, directory: Path, **arguments: str) -> list[Path]:
    """Save the responses to `ListRecords` in `directory`, and return their paths."""
    directory.mkdir(parents=True)
    paths = []
    for index, response in enumerate(harvester.ListRecords(**arguments)):
        paths.append(directory / f"{index:04}.xml")
        paths[-1].write_bytes(response.http_response.content)
        require_equal("private data in a response", "private-marker" in response.raw, False)
    return paths


def list_statuses(paths: list[Path]) -> list[tuple[int, str]]:
    """Return the index and the status of each video in the responses at `paths`."""
    return [
        (int(header[0].text.removeprefix("oai:example.org:film-")[:-8]), header.get("status", "live"))
        for path in paths
        for header in etree.parse(path).iter("{*}header")
    ]


def count_hits(store: Path, filters: dict[str, object]) -> Counter[tuple[object, ...]]:
    """Count the hits of the unrestricted videos, by their identifier, segment and time span."""
    hits = mp7gen.search(store, **filters)
    return Counter(
        (hit.metadata.identifier, hit.segment, hit.span)
        for hit in hits
        if ("access", "closed") not in hit.metadata.fields
    )


def change_store(store: Path, video_count: int) -> list[tuple[int, str]]:
    """Change the store in several ways, and return the statuses that an incremental harvest must report."""
    paths = sorted(store.glob("*.xml"))
    mp7gen.edit(paths[0], "set", "title", "Another title")
    mp7gen.edit(paths[1], "set", "access", "closed")
    mp7gen.remove(paths[2].name, store=store)
    paths[3].write_bytes(paths[3].read_bytes().replace(b"We see", b"We saw"))
    mp7gen.edit(paths[4], "set", "donor", "private-marker 2")
    write_videos(store, range(video_count + 1, video_count + 2))
    os.utime(store / f"film-{video_count + 1:04}.mp4.xml", (0, 0))
    return [(0, "live"), (1, "deleted"), (2, "deleted"), (3, "live"), (video_count + 1, "live")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="a new directory for the stores and the responses")
    parser.add_argument("--schemas", type=Path, required=True, help="a directory with the layout of ../shared")
    parser.add_argument("--videos", type=int, default=1000, help="the count of published videos, at least 5")
    arguments = parser.parse_args()
    directory, video_count, validator = arguments.directory, arguments.videos, RecordValidator(arguments.schemas)
    store, second_store = directory / "store", directory / "second-store"
    store.mkdir(parents=True)
    write_videos(store, range(video_count))
    write_videos(store, range(video_count, video_count + 1), access="closed")
    time.sleep(1)  # `from` is inclusive, and datestamps are whole seconds.

    with run_server(store) as harvester:
        paths_by_prefix = {}
        for prefix in PREFIXES:
            start_time = time.perf_counter()
            paths = paths_by_prefix[prefix] = harvest_records(harvester, directory / prefix, metadataPrefix=prefix)
            elapsed_seconds = time.perf_counter() - start_time
            require_equal(prefix, list_statuses(paths), [(index, "live") for index in range(video_count)])
            records = [element[0] for path in paths for element in etree.parse(path).iterfind("*/*/{*}metadata")]
            for record in records:
                validator.validate_record(prefix, etree.tostring(record))
            print(
                f"{prefix}: {len(records)} valid records, {len(paths)} responses, {elapsed_seconds:.1f} s", flush=True
            )

        mp7gen.ingest(directory / "mpeg7", second_store)
        for filters in SEARCHES:
            expected_hits = count_hits(store, filters)
            require_equal(f"{filters} has hits", bool(expected_hits), True)
            require_equal(f"hits of {filters}", count_hits(second_store, filters), expected_hits)
            print(f"{filters}: the same {expected_hits.total()} hits in both stores", flush=True)

        expected_statuses = change_store(store, video_count)
        for prefix, paths in paths_by_prefix.items():
            query = {"metadataPrefix": prefix, "from": etree.parse(paths[0]).findtext("{*}responseDate")}
            start_time = time.perf_counter()
            statuses = list_statuses(harvest_records(harvester, directory / f"{prefix}-changes", **query))
            require_equal(f"changes in {prefix}", statuses, expected_statuses)
            print(f"{prefix}: only the {len(statuses)} changes, {time.perf_counter() - start_time:.2f} s")


if __name__ == "__main__":
    main()
