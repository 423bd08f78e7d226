"""A small store, and a client that sends requests to its repository in process."""

import time
from dataclasses import replace

import pytest
from lxml import etree

import mp7gen
from mp7gen.model import Description, Media, Metadata
from mp7gen.oai.repository import Repository
from mp7gen.oai.repository_options import RepositoryOptions
from tests.store.builders import make_span

IDENTIFIER_PREFIX = "oai:mp7gen.invalid:"


def write_video(store, name, **metadata):
    description = Description(Media(f"{name}.mp4"), make_span(0, 7))
    path = store / f"{name}.xml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(mp7gen.to_xml(replace(description, metadata=Metadata(**{"title": name} | metadata))))
    return path


def read_headers(root):
    """Map the name of each description in the response `root`, without `.xml`, to its header element."""
    return {
        header.findtext("{*}identifier").removeprefix(IDENTIFIER_PREFIX).removesuffix(".xml"): header
        for header in root.iter("{*}header")
    }


class Harvester:
    def __init__(self, store):
        self.store, self.response_date = store, None
        self.restart_repository()

    def restart_repository(self, **options):
        self.repository = Repository(self.store, RepositoryOptions.from_options(**options))

    def send_request(self, verb, **arguments):
        pairs = [("verb", verb), *((name.rstrip("_"), value) for name, value in arguments.items() if value)]
        return etree.fromstring(self.repository.answer_request(pairs, "http://localhost/oai"))

    def list_statuses(self, **arguments):
        root = self.send_request("ListRecords", metadataPrefix="oai_dc", **arguments)
        self.response_date = root.findtext("{*}responseDate")
        return {name: header.get("status", "live") for name, header in read_headers(root).items()}

    def harvest_changes(self):
        return self.list_statuses(from_=self.response_date)


@pytest.fixture
def advance_clock(monkeypatch):
    """Return a function that advances `time.time`. File times stay real, and so fall behind."""
    current_time = time.time() + 100
    monkeypatch.setattr(time, "time", lambda: current_time)

    def advance(seconds=10):
        nonlocal current_time
        current_time += seconds

    return advance


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    store = tmp_path / "store"
    write_video(store, "a", genres=("Newsreel",), fields=(("Donor", "Ann"),))
    write_video(store, "b", genres=("newsreel", "Home movie"))
    write_video(store, "c")
    write_video(store, "closed", genres=("Secret",), fields=(("access", "closed"),))
    return store


@pytest.fixture
def harvester(store):
    return Harvester(store)
