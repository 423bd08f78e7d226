"""Test searches of image embeddings and recognised text, on synthetic tracks. No model is run."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import mp7gen
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.editing.merge.track_merge import merge_tracks
from mp7gen.errors import Mp7genError
from mp7gen.model import Cue, Description, Group, Media, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.store import embedding_index
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.search import ranking, showing
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT
from tests.store.builders import make_shot, make_span

SHOT_COUNT, EMBEDDING_DIMENSION = 60, 32


def make_embedding_codes(seed):
    return np.random.default_rng(seed).integers(-40, 40, (SHOT_COUNT, EMBEDDING_DIMENSION), np.int8)


def make_embedded_description(seed, *tracks, weights_digest="aa"):
    """Build a description of one-second shots, each with an embedding. Every tenth shot pans."""
    shots = tuple(
        make_shot(
            shot_index + 1, shot_index, shot_index + 1, moves=(("fixed" if shot_index % 10 else "pan-left", 0.1),)
        )
        for shot_index in range(SHOT_COUNT)
    )
    times = np.arange(SHOT_COUNT, dtype=np.int32)[:, None] * 1000 + np.array([0, 500, 1000], np.int32)
    settings = ("model", f"/models/{weights_digest}"), ("weights", weights_digest)
    embedding_track = Track(
        "pictures",
        TrackKind.PICTURES,
        settings=settings,
        vectors=FrameEmbeddings(times, make_embedding_codes(seed)).to_bytes(),
    )
    video_span, media = make_span(0, SHOT_COUNT), Media(f"{seed}.mp4", f"{seed:064x}", frame_rate=Fraction(25))
    return Description(
        media,
        video_span,
        (Group("scene-1", video_span, shots),),
        tool="mp7gen 0.3.0",
        tracks=(embedding_track, *tracks),
    )


def write_description(store, name, description):
    store.mkdir(exist_ok=True)
    (store / f"{name}.xml").write_bytes(mp7gen.to_xml(description))


def search_similar_shots(store, **options):
    """Return (seed, shot index) for the hits that are similar to shot index 5 of description 0."""
    hits = mp7gen.search(store, like="0.xml#shot-6", **options)
    return [(int(hit.description.stem), round(hit.start)) for hit in hits]


def rank_shots_exhaustively(seeds, step=1):
    """Return the expected result of `search_similar_shots`, by scoring every `step`th shot of `seeds`."""
    query = normalise_rows(make_embedding_codes(0)[5])
    scored_shots = (
        (-(normalise_rows(make_embedding_codes(seed)[shot_index]) @ query), seed, shot_index)
        for seed in seeds
        for shot_index in range(0, SHOT_COUNT, step)
    )
    return [(seed, shot_index) for _, seed, shot_index in sorted(scored_shots) if (seed, shot_index) != (0, 5)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "max_exhaustive_count", [embedding_index.MAX_EXHAUSTIVE_COUNT, 50], ids=["all scored", "shortlisted"]
)
def test_index_tracks_store_changes_and_matches_exhaustive_ranking(store, monkeypatch, max_exhaustive_count):
    monkeypatch.setattr(embedding_index, "MAX_EXHAUSTIVE_COUNT", max_exhaustive_count)
    monkeypatch.setattr(showing, "MIN_SHORTLIST_SIZE", 40)
    for seed in range(8):
        write_description(store, seed, make_embedded_description(seed))
    assert search_similar_shots(store, limit=2) == rank_shots_exhaustively(range(8))[:2]
    assert search_similar_shots(store, limit=2, motion="pan") == rank_shots_exhaustively(range(8), 10)[:2]
    removed_seed = next(seed for seed, _ in rank_shots_exhaustively(range(8)) if seed)
    (store / f"{removed_seed}.xml").unlink()
    write_description(store, 9, make_embedded_description(9))
    seeds = {*range(8), 9} - {removed_seed}
    assert search_similar_shots(store, limit=2) == rank_shots_exhaustively(seeds)[:2]
    assert search_similar_shots(store, limit=0) == rank_shots_exhaustively(seeds)


@pytest.mark.slow
@pytest.mark.parametrize(
    "corrupt_bytes", [lambda data: data[:100], lambda data: bytes(len(data))], ids=["truncated", "zeroed"]
)
def test_corrupt_index_is_rebuilt(store, corrupt_bytes):
    write_description(store, 0, make_embedded_description(0))
    expected = search_similar_shots(store)
    embedding_index._open_indexes.clear()
    (file,) = store.glob(".mp7gen/vectors/*/*/codes")
    file.write_bytes(corrupt_bytes(file.read_bytes()))
    assert search_similar_shots(store) == expected == rank_shots_exhaustively([0])[:20]


def test_an_edited_description_keeps_its_rows_in_the_index(store):
    for seed in range(5):
        write_description(store, seed, make_embedded_description(seed))
    search_similar_shots(store)
    (codes_path,) = store.glob(".mp7gen/vectors/*/*/codes")
    original_codes = codes_path.read_bytes()
    for seed in (1, 2):
        mp7gen.edit(store / f"{seed}.xml", "title", "shot-1", "Quay")
    assert search_similar_shots(store, limit=0) == rank_shots_exhaustively(range(5))
    assert codes_path.read_bytes() == original_codes


def test_embeddings_of_different_models_are_never_compared(store):
    write_description(store, 0, make_embedded_description(0))
    write_description(store, 1, make_embedded_description(0, weights_digest="bb"))
    hits = mp7gen.search(store, like="0.xml#shot-6", limit=0)
    assert {(hit.description.stem, hit.model) for hit in hits} == {("0", "/models/aa"), ("1", None)}
    assert "1 of 2" in hits.notices[0]


@pytest.mark.models
def test_a_model_that_a_description_names_is_not_downloaded(store, monkeypatch):
    def download_snapshot(name, *, local_files_only=False, **_):
        assert local_files_only
        raise FileNotFoundError(name)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download_snapshot)
    description = make_embedded_description(0)
    (embedding_track,) = description.tracks
    embedding_track = replace(embedding_track, settings=(("model", "a/b"), ("weights", "aa")))
    write_description(store, 0, replace(description, tracks=(embedding_track,)))
    with pytest.raises(Mp7genError, match=r"a/b: this model is not on this machine.*--pictures-model"):
        mp7gen.search(store, shows="a cat")


def make_text_track(kind, start, text, **settings):
    cue = Cue(f"{kind}.cue-1", make_span(start, start + 1), text, 0.8)
    return record_cue_digests(Track(kind, TrackKind(kind), (cue,), settings=tuple(settings.items())))


def test_said_and_written_filters_search_only_their_track_kinds(store):
    speech_track = make_text_track("speech", 3, "to Lowestoft", model="speech-model")
    writing_track = make_text_track("writing", 3, "Lowestoft", model="ocr-model")
    subtitle_track = make_text_track("subtitles", 7, "Lowestoft, then", source="stream 2")
    write_description(store, 0, make_embedded_description(0, speech_track, writing_track))
    write_description(store, 1, make_embedded_description(1, subtitle_track))
    write_description(store, 2, make_embedded_description(2, make_text_track("notes", 9, "Lowestoft")))

    def search_cues(**filters):
        hits = mp7gen.search(store, **filters)
        return [(hit.segment, *((cue.text, cue.model) for cue in hit.words)) for hit in hits], hits.notices

    said_hits, warnings = search_cues(said="lowestoft")
    assert said_hits == [
        ("speech.cue-1", ("to Lowestoft", "speech-model")),
        ("subtitles.cue-1", ("Lowestoft, then", None)),
    ]
    assert "1 of 3" in warnings[0]
    written_hits, warnings = search_cues(written="lowes*", level="scene")
    assert written_hits == [("scene-1", ("Lowestoft", "ocr-model"))]
    assert "2 of 3" in warnings[0]
    assert search_cues(said="to", written="lowestoft")[0] == [
        ("shot-4", ("to Lowestoft", "speech-model"), ("Lowestoft", "ocr-model"))
    ]
    assert len(search_cues(text="lowestoft")[0]) == 4


def test_trimming_a_video_retimes_embeddings_and_marks_the_pass_outdated():
    old_description = make_embedded_description(0)
    new_description = replace(make_embedded_description(1), span=make_span(0, SHOT_COUNT - 10), tracks=())
    (retimed_track,), _ = merge_tracks(
        old_description,
        new_description,
        lambda old_span: old_span.shift_by(Fraction(-10)) if old_span.start >= 10 else None,
    )
    embeddings = FrameEmbeddings.from_bytes(retimed_track.vectors)
    assert embeddings.times[0].tolist() == [0, 500, 1000]
    assert np.array_equal(embeddings.codes, make_embedding_codes(0)[10:])
    recognition = RecognitionOptions.from_arguments("pictures")
    tracks = *old_description.tracks, retimed_track
    assert [list(recognition.exclude_completed_passes([track]).passes) for track in tracks] == [[], ["pictures"]]


def test_pooling_ranks_two_nearby_partial_matches_above_one_slightly_better_match(store):
    # The query is (1, 1, 0, ...). In "both", the shots that match its two components are close enough to be pooled.
    for seed, name, codes_by_shot_index in (
        (4, "both", {3: (100, 0, 30), 5: (0, 100, -30)}),
        (3, "one", {3: (100, 0, 0), 40: (0, 100, 0)}),
    ):
        description = make_embedded_description(seed)
        (embedding_track,) = description.tracks
        codes = np.zeros((SHOT_COUNT, EMBEDDING_DIMENSION), np.int8)
        codes[:, -1] = 100
        for shot_index, leading_codes in codes_by_shot_index.items():
            codes[shot_index] = [*leading_codes, *[0] * (EMBEDDING_DIMENSION - 3)]
        embeddings = replace(FrameEmbeddings.from_bytes(embedding_track.vectors), codes=codes).to_bytes()
        write_description(store, name, replace(description, tracks=(replace(embedding_track, vectors=embeddings),)))
    with Catalog(store) as catalog:
        index = embedding_index.open_index(catalog, "aa")
        query = normalise_rows([1, 1, *[0] * (EMBEDDING_DIMENSION - 2)])
        scores_by_key = showing.find_best_segments_for_sentence(catalog, index, FilterSet({"level": "video"}), query, 2)
        assert [catalog.get_row(key >> DESCRIPTION_ID_SHIFT).name for key in scores_by_key] == ["both.xml", "one.xml"]
    assert [segment_score.score for segment_score in scores_by_key.values()] == pytest.approx([1, 0.5**0.5], abs=0.01)


def edit_after_first_call(monkeypatch, store, owner, name):
    """Create a store of one video, which is edited as soon as `owner.name` has returned once."""
    write_description(store, 0, make_embedded_description(0))
    search_similar_shots(store)
    function = getattr(owner, name)

    def call_and_edit(*arguments):
        result = function(*arguments)
        monkeypatch.setattr(owner, name, function)
        mp7gen.edit(store / "0.xml", "title", "shot-1", "Quay")
        search_similar_shots(store)
        return result

    monkeypatch.setattr(owner, name, call_and_edit)


def test_edit_after_selecting_the_model_does_not_exclude_a_video(store, monkeypatch):
    edit_after_first_call(monkeypatch, store, ranking, "_embed_all_examples")
    assert mp7gen.search(store, like="0.xml#shot-6").notices == []


def test_edit_keeps_the_loaded_quantised_index(store, monkeypatch):
    monkeypatch.setattr(embedding_index, "MAX_EXHAUSTIVE_COUNT", 0)
    monkeypatch.setattr(embedding_index, "_TRAINING_SAMPLE_COUNT", 640)
    write_description(store, 0, make_embedded_description(0))
    open_index = partial(run_with_catalog, store, lambda catalog: embedding_index.open_index(catalog, "aa"))
    index = open_index()
    quantised_index = index.quantised_index
    mp7gen.edit(store / "0.xml", "title", "shot-1", "Quay")
    assert open_index() is not index
    assert open_index().quantised_index is quantised_index
    write_description(store, 1, make_embedded_description(1))
    assert open_index().quantised_index.ntotal > quantised_index.ntotal


def test_index_matches_the_catalog_after_a_concurrent_edit(store, monkeypatch):
    def assert_same_ids(catalog):
        with embedding_index.read_with_index(catalog, "aa") as index:
            assert index.description_ids.tolist() == catalog.get_description_ids()

    edit_after_first_call(monkeypatch, store, embedding_index, "open_index")
    run_with_catalog(store, assert_same_ids)


@pytest.mark.parametrize("interrupted_function_name", ["_select_model", "_embed_all_examples"])
def test_example_that_is_edited_during_the_search_gives_the_same_hits(store, monkeypatch, interrupted_function_name):
    for seed in (0, 1):
        write_description(store, seed, make_embedded_description(seed))
    expected_hits, function = search_similar_shots(store), getattr(ranking, interrupted_function_name)

    def call_and_edit(*arguments):
        monkeypatch.setattr(ranking, interrupted_function_name, function)
        result = function(*arguments)
        write_description(store, 0, replace(make_embedded_description(0), tool="mp7gen 0.3.1"))
        run_with_catalog(store, lambda _: None)
        return result

    monkeypatch.setattr(ranking, interrupted_function_name, call_and_edit)
    hits = mp7gen.search(store, like="0.xml#shot-6")
    assert [(int(hit.description.stem), round(hit.start)) for hit in hits] == expected_hits
    assert hits.notices == []
