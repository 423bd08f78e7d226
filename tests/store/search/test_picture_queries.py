"""Test searches that combine a sentence, negated subjects and examples. Each word is one axis of the embeddings."""

import json
from contextlib import closing
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from typer.testing import CliRunner

import mp7gen
from mp7gen.cli import build_application
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.errors import LimitError, OptionError
from mp7gen.model import Track, TrackKind
from mp7gen.store.search import showing
from tests.store.builders import make_static_description

AXES = "animals", "birds", "cats", "night", "trains"
# The words of each shot's two frames. The birds match "animals" best, and outnumber the first list of candidates.
SHOTS = {
    "cat": ["animals cats cats"] * 2,
    "cat at night": ["animals cats cats night"] * 2,
    "cat, then bird": ["animals animals cats", "birds"],
    "train": ["trains"] * 2,
    "train at night": ["trains night"] * 2,
    **{f"bird {number}": ["animals animals animals birds"] * 2 for number in range(20)},
}
NAMES = list(SHOTS)


def embed_words(text):
    return normalise_rows([text.split().count(axis) for axis in AXES])


def get_reference(name):
    return f"zoo.xml#shot-{NAMES.index(name) + 1}"


@pytest.fixture(scope="module")
def zoo_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("zoo")
    codes = np.array([100 * embed_words(frame) for frames in SHOTS.values() for frame in frames]).astype(np.int8)
    times = np.arange(len(codes), dtype=np.int32)[:, None] * 1000 + np.array([0, 500, 1000], np.int32)
    settings, vectors = (("model", "/models/aa"), ("weights", "aa")), FrameEmbeddings(times, codes).to_bytes()
    track = Track("pictures", TrackKind.PICTURES, settings=settings, vectors=vectors)
    description = replace(make_static_description("zoo", *[0] * len(SHOTS)), tracks=(track,))
    (store / "zoo.xml").write_bytes(mp7gen.to_xml(description))
    return store


@pytest.fixture(autouse=True)
def fake_text_model(monkeypatch):
    monkeypatch.setattr(showing, "embed_sentence", lambda _, sentence: embed_words(sentence))


def get_names(segment_ids):
    return [NAMES[int(segment_id.removeprefix("shot-")) - 1] for segment_id in segment_ids]


def search_names(store, **options):
    return get_names(hit.segment for hit in mp7gen.search(store, **options))


@pytest.mark.parametrize(
    "options", [{"shows": "animals", "not_shows": "birds"}, {"shows": "animals but not birds"}], ids=str
)
def test_a_negated_subject_lowers_every_shot_that_has_a_frame_of_it(zoo_store, options):
    assert search_names(zoo_store, shows="animals", limit=1) == ["bird 0"]
    assert search_names(zoo_store, limit=2, **options) == ["cat", "cat at night"]
    all_names = search_names(zoo_store, limit=0, **options)
    assert (len(all_names), all_names[-1]) == (len(SHOTS), "cat, then bird")


def test_negated_subjects_rank_without_a_sentence(zoo_store):
    assert set(search_names(zoo_store, shows="without birds", limit=4)) == {*NAMES[:2], *NAMES[3:5]}
    assert search_names(zoo_store, not_shows=["birds", "cats", "night"], limit=1) == ["train"]


def test_an_example_combines_with_text_and_is_not_a_hit(zoo_store):
    assert search_names(zoo_store, shows="night", limit=1) == ["train at night"]
    (hit,) = mp7gen.search(zoo_store, like=get_reference("bird 0"), not_shows="birds", limit=1)
    assert get_names([hit.segment]) == ["cat"]
    assert hit.distance == pytest.approx(showing.convert_cosine_to_distance(3 / 50**0.5), abs=0.01)
    assert search_names(zoo_store, like=get_reference("train"), shows="night", limit=1) == ["train at night"]
    names = search_names(zoo_store, like=get_reference("cat"), shows="night", limit=0)
    assert (names[:3], "cat" in names) == (["train at night", "cat at night", "cat, then bird"], False)


def test_several_examples_find_the_neighbours_of_each(zoo_store):
    examples = [get_reference("cat"), get_reference("train")]
    assert set(search_names(zoo_store, like=examples, limit=3)) == {"cat at night", "cat, then bird", "train at night"}


def test_examples_work_in_a_store_without_embeddings(store):
    store.mkdir()
    (store / "a.xml").write_bytes(mp7gen.to_xml(make_static_description("a", 1, 2, 3, 1, 2)))
    for text_options in ({}, {"shows": "night"}):
        hits = mp7gen.search(store, like=["a.xml#shot-1", "a.xml#shot-2"], **text_options)
        assert [(hit.segment, hit.distance == 0) for hit in hits] == [
            ("shot-4", True),
            ("shot-5", True),
            ("shot-3", False),
        ]
        assert any("ignored" in notice for notice in hits.notices) == bool(text_options)
    with pytest.raises(OptionError, match="no video has had the pictures pass"):
        mp7gen.search(store, not_shows="birds")


def test_invalid_queries_are_refused(zoo_store):
    with pytest.raises(OptionError, match="not_shows: the sentence '!' has no words"):
        mp7gen.search(zoo_store, not_shows="!")
    with pytest.raises(OptionError, match="xpath cannot be combined"):
        mp7gen.search(zoo_store, not_shows="birds", xpath="/*")
    with pytest.raises(LimitError, match="at most 16 examples, got 17"):
        mp7gen.search(zoo_store, like=[get_reference(name) for name in NAMES[:17]])


def test_the_command_takes_repeated_options(zoo_store):
    arguments = ["--like", get_reference("cat"), "--like", get_reference("train"), "--shows", "night", "--json"]
    arguments += ["--not-shows", "trains", "--not-shows", "birds"]
    result = CliRunner().invoke(build_application(["search"]), ["search", "--store", str(zoo_store), *arguments])
    assert get_names([json.loads(result.stdout.splitlines()[0])["segment"]]) == ["cat at night"]


def test_the_api_and_the_form_take_every_part_of_a_query(zoo_store, tmp_path, monkeypatch):
    from fastapi.testclient import TestClient

    from mp7gen.server.app import create_app
    from mp7gen.server.state import ServerState

    def get_best_name(key, **parameters):
        return get_names([client.get("/api/search", params=parameters).json()[key][0]["segment"]])[0]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with closing(ServerState(zoo_store)) as server_state:
        client = TestClient(create_app(server_state, token=None), base_url="http://localhost:8477")
        assert get_best_name("shown", q="animals but not birds") == "cat"
        assert get_best_name("shown", q="animals", not_shows="birds") == "cat"
        assert get_best_name("hits", q="animals", within="shows", not_shows=["birds", " "]) == "cat"
        parameters = {"like": [get_reference("cat"), get_reference("train")], "shows": "night", "not_shows": "trains"}
        assert get_best_name("hits", **parameters) == "cat at night"
        page = unescape(client.get("/search", params=parameters).text)
    assert 'name="not_shows" form="search-form" value="trains"' in page
    assert 'name="shows" form="search-form" value="night"' in page
    assert 'like=zoo.xml%23shot-4" aria-label="Remove: Like shot-1">Like shot-1' in page
