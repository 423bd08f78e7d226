"""Score stored segments against a sentence, example images and negated subjects together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.store.catalog import Catalog
from mp7gen.store.embedding_index import EmbeddingIndex
from mp7gen.store.search import showing
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.showing import SegmentScore
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT

# These three values were chosen on 80 clips of MSR-VTT. Nine in ten frames score under the threshold for a given
# subject, and are not penalised: subtracting the whole score would favour frames that are unrelated to the sentence.
NEGATION_THRESHOLD, NEGATION_WEIGHT = 0.04, 2.0
EXAMPLE_WEIGHT = 0.3  # Similarities between images vary much more than those between an image and a sentence.
MAX_CANDIDATE_COUNT = 10_000  # The search for segments without a negated subject stops at this many candidates.


@dataclass(frozen=True)
class QueryEmbeddings:
    """The normalised embeddings of the parts of a `PictureQuery`."""

    sentence: Floats | None
    negated_subjects: Sequence[Floats]
    examples: Sequence[Floats]


def add_example_centroid(examples: Sequence[Floats]) -> list[Floats]:
    """Return `examples` and, if there are several, their mean, which is nearest to what they have in common."""
    return [*examples, normalise_rows(np.sum(examples, axis=0))] if len(examples) > 1 else list(examples)


def merge_best_scores(rankings: Iterable[dict[int, SegmentScore]]) -> dict[int, SegmentScore]:
    """Return each key's best score in any of `rankings`, best first."""
    scores_by_key: dict[int, SegmentScore] = {}
    for key, score in sorted((item for ranking in rankings for item in ranking.items()), key=lambda item: -item[1][0]):
        scores_by_key.setdefault(key, score)
    return scores_by_key


def compute_max_similarities(
    catalog: Catalog, index: EmbeddingIndex, keys: Iterable[int], queries: Sequence[Floats]
) -> Iterator[tuple[int, float]]:
    """Yield each of `keys` with the highest cosine similarity between any of its frames and any of `queries`."""
    keys_by_description = defaultdict(list)
    for key in keys:
        keys_by_description[key >> DESCRIPTION_ID_SHIFT].append(key)
    query_matrix = np.array(queries).T
    for block, description_id in enumerate(index.description_ids.tolist()):
        if segment_keys := keys_by_description.get(description_id):
            row_slice = slice(*index.row_offsets[block : block + 2])
            times, codes = index.rows["times"][row_slice].T / 1000, index.codes[row_slice]
            spans = SegmentColumns(catalog, description_id).get_spans_by_key(segment_keys)
            for key, (start, end) in zip(segment_keys, spans.tolist(), strict=True):
                similarities = normalise_rows(codes[showing.is_representative(times, start, end)]) @ query_matrix
                yield key, float(similarities.max(initial=-1))


def _find_candidates(
    catalog: Catalog, index: EmbeddingIndex, filter_set: FilterSet, embeddings: QueryEmbeddings, max_count: int | None
) -> dict[int, SegmentScore]:
    """Return up to `max_count` segments, best first, with scores that negated subjects can only lower."""
    queries = [EXAMPLE_WEIGHT * example for example in add_example_centroid(embeddings.examples)]
    find_segments = showing.find_best_segments
    if embeddings.sentence is not None:
        queries = [embeddings.sentence + query for query in queries] or [embeddings.sentence]
        find_segments = showing.find_best_segments_for_sentence
    queries = queries or [-np.mean(embeddings.negated_subjects, axis=0)]
    scores_by_key = merge_best_scores(find_segments(catalog, index, filter_set, query, max_count) for query in queries)
    return dict(list(scores_by_key.items())[:max_count])


def find_best_combined_segments(
    catalog: Catalog, index: EmbeddingIndex, filter_set: FilterSet, embeddings: QueryEmbeddings, max_count: int | None
) -> dict[int, SegmentScore]:
    """Return the scores of up to `max_count` segments by key, best first.

    A segment is penalised by its frame that best matches any negated subject, whichever frame matches the rest.
    """
    if not embeddings.negated_subjects:
        return _find_candidates(catalog, index, filter_set, embeddings, max_count)
    is_negation_only = embeddings.sentence is None and not embeddings.examples
    candidate_count = max_count and 4 * max_count
    while True:
        candidates = _find_candidates(catalog, index, filter_set, embeddings, candidate_count)
        similarities = dict(compute_max_similarities(catalog, index, candidates, embeddings.negated_subjects))
        scored_items = []
        for key, (score, frame_seconds) in candidates.items():
            penalty = NEGATION_WEIGHT * max(similarities[key] - NEGATION_THRESHOLD, 0)
            final_score = -similarities[key] if is_negation_only else score - penalty
            scored_items.append((key, SegmentScore(final_score, frame_seconds)))
        best_items = sorted(scored_items, key=lambda item: -item[1].score)[:max_count]
        if not candidate_count or len(candidates) < candidate_count or candidate_count >= MAX_CANDIDATE_COUNT:
            return dict(best_items)
        if best_items[-1][1].score >= min(candidates.values()).score:  # No other segment can score higher.
            return dict(best_items)
        candidate_count = min(4 * candidate_count, MAX_CANDIDATE_COUNT)
