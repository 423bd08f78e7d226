"""Run the searches whose hits are ranked: by text (`shows` and `not_shows`) and by example images (`like`)."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from mp7gen.common.arrays import Floats
from mp7gen.errors import ModelError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.hit_builder import HitBuilder
from mp7gen.store.search.notices import SearchNotice
from mp7gen.store.search.picture_query import PictureQuery
from mp7gen.store.search.search_results import Hit, SearchDiagnostics
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT

if TYPE_CHECKING:
    from mp7gen.store.search.showing import StoredModel

_NO_PICTURES_TEXT = "No video's pictures have been analysed yet, so words cannot find what they show."


def _choose_frame_time(hit: Hit, frame_seconds: Fraction) -> Fraction:
    """Return `frame_seconds` if it is inside the span of `hit`, and otherwise the span's start."""
    return frame_seconds if hit.span.start <= frame_seconds < hit.span.end_exclusive else hit.span.start


class _Example(NamedTuple):
    """One value of `like`. A stored segment has a `key`, and an image file has `file_descriptors`."""

    reference: str
    key: int | None
    file_descriptors: Any


def _resolve_example(catalog: Catalog, reference: str) -> _Example:
    from mp7gen.store.search import descriptor_search

    if "#" in reference and not os.path.lexists(reference):
        with catalog.read_transaction():
            return _Example(reference, descriptor_search.resolve_segment_reference(catalog, reference), None)
    return _Example(reference, None, descriptor_search.compute_file_descriptors(reference))


def _select_model(
    catalog: Catalog, examples: Sequence[_Example], requested_model: StrPath | None
) -> StoredModel | None:
    """Return `requested_model` if given, else the model of the first stored example, else the most used one."""
    from mp7gen.store.search import showing

    description_ids = (example.key >> DESCRIPTION_ID_SHIFT for example in examples if example.key is not None)
    return showing.select_model(catalog, requested_model, description_id=next(description_ids, None))


def _embed_example(catalog: Catalog, model: StoredModel, example: _Example) -> Floats | None:
    from mp7gen.store.search import showing

    if example.key is None:
        return showing.embed_image_file(model, example.reference)
    return showing.load_segment_embedding(catalog, model, example.key)


def rank_hits(
    catalog: Catalog,
    filter_set: FilterSet,
    query: PictureQuery,
    requested_model: StrPath | None,
    fetch_limit: int | None,
    diagnostics: SearchDiagnostics,
) -> Generator[Hit]:
    """Yield the segments that best match `query`, best first. A stored example is never a hit.

    An edit gives a description a new id, so the search is repeated if a stored example is edited while it runs.
    """
    warning_count = len(diagnostics.warnings)
    while True:
        examples = [_resolve_example(catalog, reference) for reference in query.examples]
        try:
            hits = _rank_segments(catalog, filter_set, query, examples, requested_model, fetch_limit, diagnostics)
        except Exception:  # With a stale id, the rows of an example are missing.
            if _has_current_ids(catalog, examples):
                raise
        else:
            if _has_current_ids(catalog, examples):
                break
        del diagnostics.warnings[warning_count:]
    yield from hits


def _has_current_ids(catalog: Catalog, examples: Sequence[_Example]) -> bool:
    return all(catalog.get_row(example.key >> DESCRIPTION_ID_SHIFT) for example in examples if example.key is not None)


def _rank_segments(
    catalog: Catalog,
    filter_set: FilterSet,
    query: PictureQuery,
    examples: Sequence[_Example],
    requested_model: StrPath | None,
    fetch_limit: int | None,
    diagnostics: SearchDiagnostics,
) -> list[Hit]:
    from mp7gen.store.search import showing

    if query.has_text:
        model = _select_model(catalog, examples, requested_model) or showing.select_model(catalog, requested_model)
        if model is not None:
            return _rank_by_text(catalog, filter_set, query, examples, model, fetch_limit, diagnostics)
        cause = f"no video has had the pictures pass; {showing.ADD_PASS_HINT}"
        if not examples:
            raise OptionError(SearchNotice(f"{format_path(catalog.store)}: {cause}", _NO_PICTURES_TEXT))
        diagnostics.warnings.append(
            SearchNotice(f"shows and not_shows are ignored, because {cause}", _NO_PICTURES_TEXT)
        )
    return _rank_by_similarity(catalog, filter_set, examples, requested_model, fetch_limit, diagnostics)


def _rank_by_text(
    catalog: Catalog,
    filter_set: FilterSet,
    query: PictureQuery,
    examples: Sequence[_Example],
    model: StoredModel,
    fetch_limit: int | None,
    diagnostics: SearchDiagnostics,
) -> list[Hit]:
    """Return the segments whose embeddings best match the text of `query` and `examples`, best first."""
    from mp7gen.store.embedding_index import read_with_index
    from mp7gen.store.search import combined_scoring, showing

    example_embeddings = []
    for example in examples:
        if (embedding := _embed_example(catalog, model, example)) is None:
            raise OptionError(
                SearchNotice(
                    f"{format_path(example.reference)} has no embedding from {format_path(model.name)}, so it cannot be"
                    f" combined with a sentence; {showing.ADD_PASS_HINT}",
                    "The example's pictures have not been analysed, so it cannot be combined with words.",
                )
            )
        example_embeddings.append(embedding)
    embeddings = combined_scoring.QueryEmbeddings(
        showing.embed_sentence(model, query.sentence) if query.sentence else None,
        [showing.embed_sentence(model, subject) for subject in query.negated_subjects],
        example_embeddings,
    )
    example_keys = {example.key for example in examples}
    with read_with_index(catalog, model.weights_digest) as index:
        diagnostics.warnings += showing.iter_coverage_warnings(catalog, model)
        scores_by_key = combined_scoring.find_best_combined_segments(
            catalog, index, filter_set, embeddings, fetch_limit and fetch_limit + len(examples)
        )
        keys = [key for key in scores_by_key if key not in example_keys][:fetch_limit]
        distances = {}
        if targets := combined_scoring.add_example_centroid(example_embeddings):
            similarities = combined_scoring.compute_max_similarities(catalog, index, keys, targets)
            distances = {key: round(showing.convert_cosine_to_distance(cosine), 4) for key, cosine in similarities}
        hits = []
        for key, hit in zip(keys, HitBuilder(catalog, filter_set).build_hits(keys), strict=True):
            score, frame_seconds = scores_by_key[key]
            hit = replace(hit, moment=_choose_frame_time(hit, frame_seconds), model=model.name)
            hits.append(replace(hit, score=round(score, 4), distance=distances.get(key)))
    if hits and query.sentence and not examples and (hits[0].score or 0) < showing.WEAK_SCORE_THRESHOLD:
        diagnostics.warnings.append(
            SearchNotice(
                f"even the best hit is weak (its score is under {showing.WEAK_SCORE_THRESHOLD}): none may show this",
                "These pictures are only distant matches, and may not show it.",
            )
        )
    return hits


def _embed_all_examples(
    catalog: Catalog, examples: Sequence[_Example], requested_model: StrPath | None, diagnostics: SearchDiagnostics
) -> tuple[StoredModel | None, list[Floats]]:
    """Return the model and the embeddings of `examples`, or (None, []) if only descriptors can be compared."""
    try:
        if (model := _select_model(catalog, examples, requested_model)) is None:
            return None, []
        embeddings = [_embed_example(catalog, model, example) for example in examples]
    except ModelError as error:
        if requested_model is not None:
            raise
        cause = str(error)
    else:
        available_embeddings = [embedding for embedding in embeddings if embedding is not None]
        if len(available_embeddings) == len(examples):
            return model, available_embeddings
        cause = f"{len(examples) - len(available_embeddings)} of {len(examples)} examples have none"
    diagnostics.warnings.append(
        SearchNotice(
            f"compared by colour and edges, and not by the picture model's vectors: {cause}",
            "These pictures are compared by colour and outline, not by what they show.",
        )
    )
    return None, []


def _rank_by_similarity(
    catalog: Catalog,
    filter_set: FilterSet,
    examples: Sequence[_Example],
    requested_model: StrPath | None,
    fetch_limit: int | None,
    diagnostics: SearchDiagnostics,
) -> list[Hit]:
    """Return the segments that look most like any of `examples`, nearest first.

    Videos that have embeddings are compared by those, and the rest by their MPEG-7 descriptors.
    """
    from mp7gen.store.embedding_index import read_with_index
    from mp7gen.store.search import combined_scoring, descriptor_search, showing

    if filter_set.level not in descriptor_search.RANKED_LEVELS:
        valid_levels = ", ".join(descriptor_search.RANKED_LEVELS)
        raise OptionError(f"with like, level must be one of {valid_levels}, got {str(filter_set.level)!r}")
    model: StoredModel | None = None
    embeddings: list[Floats] = []
    # Keyframes are closer together in time than embeddings are, so only their own descriptors distinguish them.
    if filter_set.level is not SegmentLevel.KEYFRAME:
        model, embeddings = _embed_all_examples(catalog, examples, requested_model, diagnostics)
    candidate_count = fetch_limit and fetch_limit + len(examples)  # The candidates may include the examples.
    with read_with_index(catalog, model.weights_digest) if model else catalog.read_transaction() as index:
        scores_by_key = {}
        if index is not None:
            scores_by_key = combined_scoring.merge_best_scores(
                showing.find_best_segments(catalog, index, filter_set, target, candidate_count)
                for target in combined_scoring.add_example_centroid(embeddings)
            )
        distances = {key: showing.convert_cosine_to_distance(score) for key, (score, _) in scores_by_key.items()}
        all_ids = set(catalog.get_description_ids())
        # An edit may have changed an id since `model` was selected.
        ids_with_embeddings = catalog.get_ids_by_embedding_model().get(model.weights_digest, set()) if model else set()
        if all_ids - ids_with_embeddings:
            for reference, example_key, descriptors in examples:
                if example_key is not None:
                    descriptors = descriptor_search.load_segment_descriptors(catalog, example_key, reference)
                example_distances = descriptor_search.find_nearest_segments(
                    catalog, filter_set, descriptors, candidate_count, ids_with_embeddings
                )
                for key, distance in example_distances.items():
                    distances[key] = min(distance, distances.get(key, distance))
            if ids_with_embeddings:
                count_text = f"{len(all_ids - ids_with_embeddings)} of {len(all_ids)}"
                diagnostics.warnings.append(
                    SearchNotice(
                        f"videos without the picture model's vectors are compared by colour and edges: {count_text}",
                        f"Videos whose pictures have not been analysed are compared by their colours ({count_text}).",
                    )
                )
        example_keys = {example.key for example in examples}
        keys = [key for key in sorted(distances, key=distances.__getitem__) if key not in example_keys][:fetch_limit]
        hits = []
        for key, hit in zip(keys, HitBuilder(catalog, filter_set).build_hits(keys), strict=True):
            if model and key in scores_by_key:
                hit = replace(hit, moment=_choose_frame_time(hit, scores_by_key[key].frame_seconds), model=model.name)
            hits.append(replace(hit, distance=round(distances[key], 4)))
    return hits
