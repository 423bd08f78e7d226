"""Subjects from stored embeddings: through ingest, edits and search. No model and no video is needed."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from lxml import etree

import mp7gen
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings
from mp7gen.editing.merge.track_merge import merge_tracks
from mp7gen.model import Track, TrackKind
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.mpeg7.write.description_writer import to_xml
from mp7gen.recognition import stored_model
from mp7gen.recognition.subjects import term_embeddings
from mp7gen.recognition.subjects.shot_embeddings import ShotEmbeddings, compute_context_offsets
from mp7gen.recognition.subjects.subject_selection import SubjectSelector, list_general_prompts
from mp7gen.recognition.subjects.subject_settings import find_subject_track
from mp7gen.recognition.subjects.thesaurus import Term, Thesaurus, load_general_thesaurus

WEIGHTS_DIGEST = "4363e41cf52b6bc8"  # of the default model
SAMPLE_PATH = Path(__file__).parents[3] / "samples" / "specimens.mp4.xml"
SHOWN_LABELS = "horse", "horse", "pizza", "darkness"


def make_image_embedding(label):
    """Return a vector that stands for an image of a term of the general vocabulary."""
    general = load_general_thesaurus()
    embeddings = term_embeddings.load_prompt_embeddings(general.prompts, "", WEIGHTS_DIGEST)
    labels = [term.label for term in (*general.terms, *general.rivals)]
    return embeddings[labels.index(label)] - embeddings.mean(axis=0)


@pytest.fixture(scope="module")
def embedded_description():
    """A description from before subjects existed, whose video is offline, and whose first shots have embeddings."""
    description = mp7gen.read(SAMPLE_PATH)
    spans = [shot.span for shot in description.shots[: len(SHOWN_LABELS)]]
    times = np.array([(span.start, span.start + span.duration / 4, span.end_exclusive) for span in spans]) * 1000
    codes = np.array([term_embeddings.quantise_embedding(make_image_embedding(label)) for label in SHOWN_LABELS])
    vectors = FrameEmbeddings(times.astype(np.int32), codes).to_bytes()
    settings = ("model", "a/model"), ("weights", WEIGHTS_DIGEST)
    track = Track("pictures", TrackKind.PICTURES, tool=description.tool, settings=settings, vectors=vectors)
    return replace(description, tracks=(*description.tracks, track), originals=())


@pytest.fixture
def stored_path(tmp_path, embedded_description):
    path = tmp_path / "store" / "film.xml"
    path.parent.mkdir()
    path.write_bytes(to_xml(embedded_description))
    assert list_actions(path) == ["updated"]
    return path


def list_actions(path, **options):
    return [outcome.action for outcome in mp7gen.ingest([], path.parent, jobs=1, **options).outcomes]


def list_labels(path, shot_count=4):
    subjects_by_shot = get_subjects_by_shot(mp7gen.read(path))
    return [[subject.label for subject in subjects] for subjects in subjects_by_shot.values()][:shot_count]


def find_cue_id(path, label):
    return next(cue.id for cue in find_subject_track(mp7gen.read(path).tracks).cues if cue.text == label)


def test_every_general_prompt_is_precomputed():
    assert term_embeddings.has_precomputed_embeddings(list_general_prompts(), WEIGHTS_DIGEST)


def select_labels(thesaurus, embedding):
    shot = ShotEmbeddings(None, embedding[None], np.ones(1))
    (terms,) = SubjectSelector(thesaurus, "", WEIGHTS_DIGEST).select_terms([shot])
    return [term.label for term, _ in terms]


def test_plural_terms_use_the_general_prompts():
    plural_by_label = {"beach": "Beaches", "city": "Cities", "wolf": "Wolves"}
    thesaurus = Thesaurus(tuple(Term(plural, plural) for plural in plural_by_label.values()))
    assert select_labels(thesaurus, make_image_embedding("city")) == ["Cities"]  # The model "" cannot be loaded.


def test_narrower_terms_raise_a_weak_broader_term():
    embedding = sum(map(make_image_embedding, ("skiing", "sledging", "snowboarding", "snow", "snow")))
    flat_terms = tuple(Term(label, label) for label in ("snow", "skiing", "sledging", "snowboarding"))
    nested_terms = flat_terms[0], *(term._replace(broader_label="snow") for term in flat_terms[1:])
    embedding *= 0.25 / np.linalg.norm(embedding)  # Each term scores just below the threshold.
    assert select_labels(Thesaurus(flat_terms), embedding) == []
    assert select_labels(Thesaurus(nested_terms), embedding) == ["snow"]


def test_only_similar_shots_move_an_embedding():
    embeddings = np.array([[1, 0, 0], [0.96, 0.28, 0], [0, 0, 1]])
    offsets = list(compute_context_offsets([ShotEmbeddings(None, row[None], np.ones(1)) for row in embeddings]))
    assert np.allclose(offsets, [[-0.006, 0.042, 0], [0.006, -0.042, 0], [0, 0, 0]])


def test_ingest_adds_subjects_to_an_offline_video_once(stored_path):
    assert list_labels(stored_path) == [["horse", "animal"], ["horse", "animal"], ["pizza", "food"], []]
    keywords = etree.parse(stored_path).xpath("//*[@criteria='subjects']//*[local-name()='Keyword']/text()")
    assert keywords.count("horse") == 2
    xml = stored_path.read_bytes()
    assert list_actions(stored_path) == []
    assert stored_path.read_bytes() == xml


def test_deleted_keyword_stays_deleted_and_added_one_survives(stored_path):
    first_shot, second_shot, *_ = mp7gen.read(stored_path).shots
    mp7gen.edit(stored_path, "text", find_cue_id(stored_path, "horse"), "")
    mp7gen.edit(stored_path, "add-cue", "subjects", second_shot.span.start, second_shot.span.end_exclusive, "pony")
    mp7gen.edit(stored_path, "split", first_shot.span.start + first_shot.span.duration / 2)
    assert list_labels(stored_path, 3) == [["animal"], ["animal"], ["pony", "horse", "animal"]]
    thesaurus_path = stored_path.parent.parent / "terms.txt"
    thesaurus_path.write_text("horse\n")
    assert list_actions(stored_path, thesaurus=thesaurus_path) == ["updated"]
    assert list_labels(stored_path) == [[], [], ["pony", "horse"], []]
    assert [subject.is_manual for subject in get_subjects_by_shot(mp7gen.read(stored_path))[second_shot.id]] == [1, 0]


def test_joined_shots_have_one_cue_for_each_subject(stored_path):
    cue_id = find_cue_id(stored_path, "horse")
    description = mp7gen.edit(stored_path, "join", mp7gen.read(stored_path).shots[1].id)
    horse_cues = [cue for cue in find_subject_track(description.tracks).cues if cue.text == "horse"]
    assert [(cue.id, cue.span) for cue in horse_cues] == [(cue_id, description.shots[0].span)]


def test_deletion_moves_with_its_footage_to_a_new_version(stored_path):
    unedited = mp7gen.read(stored_path)
    old = mp7gen.edit(stored_path, "text", find_cue_id(stored_path, "pizza"), "")
    track, shift = find_subject_track(unedited.tracks), Fraction(100)
    new_track = replace(track, cues=tuple(replace(cue, span=cue.span.shift_by(shift)) for cue in track.cues))
    tracks, _ = merge_tracks(old, replace(unedited, tracks=(new_track,)), lambda span: span.shift_by(shift))
    assert {cue.text for cue in find_subject_track(tracks).cues} == {"horse", "animal", "food"}


def test_store_keeps_its_thesaurus_with_the_uris(stored_path, tmp_path):
    thesaurus_path = tmp_path / "terms.csv"
    thesaurus_path.write_text('term,english,uri\n"Pferd & <Ross>",Horses,https://example.org/t?a=1&b=2\nHund,dog,\n')
    list_actions(stored_path, thesaurus=thesaurus_path)
    thesaurus_path.unlink()
    mp7gen.edit(stored_path, "join", mp7gen.read(stored_path).shots[1].id)
    assert list_actions(stored_path) == ["updated"]
    (cue,) = find_subject_track(mp7gen.read(stored_path).tracks).cues
    assert (cue.text, cue.term_uri) == ("Pferd & <Ross>", "https://example.org/t?a=1&b=2")
    assert not mp7gen.validate(stored_path)
    mp7gen.edit(stored_path, "text", cue.id, "Esel")
    assert b"example.org/t" not in stored_path.read_bytes()
    list_actions(stored_path, thesaurus="general")
    assert list_labels(stored_path, 1) == [["Esel", "horse", "animal"]]


def test_search_ranks_a_subject_below_a_sentence_of_a_person(stored_path):
    last_shot = mp7gen.read(stored_path).shots[-1]
    mp7gen.edit(stored_path, "note", last_shot.id, "The mayor arrives late at the old town hall on a grey horse")
    for level in (None, "shot"):
        hits = list(mp7gen.search(stored_path.parent, text="horses", level=level, sort="relevance"))
        assert (len(hits), hits[0].segment) == (3, last_shot.id)


def test_new_term_is_embedded_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    embedded_prompts = []
    model = SimpleNamespace(embed_text=lambda prompt: embedded_prompts.append(prompt) or np.array([len(prompt), 0.0]))
    monkeypatch.setattr(stored_model, "load_matching_model", lambda *_: model)
    for prompts in (["a", "b"], ["b", "c", "a"]):
        assert term_embeddings.load_prompt_embeddings(prompts, "", "other").tolist() == [[1, 0]] * len(prompts)
    assert embedded_prompts == ["a", "b", "c"]
