"""Semantic search: rank stored segments by image embeddings, against a sentence, an image or a stored segment."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import Array, Floats
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model.segments import SegmentLevel
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.recognition.recognition_options import resolve_model_name
from mp7gen.recognition.stored_model import load_matching_model
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.embedding_index import MAX_EXHAUSTIVE_COUNT, EmbeddingIndex, load_embeddings, open_index
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.notices import SearchNotice, format_excluded_videos
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, encode_segment_key

if TYPE_CHECKING:
    from mp7gen.recognition.embeddings.siglip import SiglipModel

logger = logging.getLogger(__name__)

# The minimum number of embeddings that are scored exactly. Only the best quarter of a shortlist is reliably complete.
MIN_SHORTLIST_SIZE = 4000
# Of 200 sentences, 84% scored above this on their own clip, and 68% scored below it on ten other clips.
WEAK_SCORE_THRESHOLD = 0.1
UNRELATED_SIMILARITY = 0.52  # The median cosine similarity between frames of different clips.
# The embeddings around the best frame are pooled with softmax weights of their scores (Bain and others, "A
# CLIP-hitchhiker's guide to long video retrieval", 2022). The temperature was chosen on 200 clips of MSR-VTT.
POOLING_RADIUS_SECONDS, POOLING_TEMPERATURE = 10, 0.05
POOLED_LEVELS = SegmentLevel.VIDEO, SegmentLevel.SCENE, SegmentLevel.GROUP
ADD_PASS_HINT = "`mp7gen ingest --store DIR --recognise pictures` adds it"


class SegmentScore(NamedTuple):
    """A segment's cosine similarity to the query, and the time of its best frame."""

    score: float
    frame_seconds: Fraction


class StoredModel(NamedTuple):
    """An image embedding model, and the descriptions that have embeddings from it."""

    name: str
    weights_digest: str
    description_ids: set[int]

    def load_model(self) -> SiglipModel:
        return load_matching_model(self.name, self.weights_digest)


def select_model(
    catalog: Catalog, requested_model: StrPath | None = None, *, description_id: int | None = None
) -> StoredModel | None:
    """Return `requested_model` if given, else the model of `description_id` if given, else the most used one.

    Return None if there are no such embeddings in the store.
    """
    with catalog.read_transaction():
        ids_by_weights_digest = catalog.get_ids_by_embedding_model()
        row_by_weights_digest = {digest: catalog.get_row(max(ids)) for digest, ids in ids_by_weights_digest.items()}
    if ids_by_weights_digest and (name := resolve_model_name(requested_model)):
        from mp7gen.recognition.embeddings.siglip import REQUIRED_FILE_PATTERNS, load_siglip_model
        from mp7gen.recognition.model_files import resolve_model_files

        resolve_model_files(name, REQUIRED_FILE_PATTERNS)
        weights_digest = load_siglip_model(name, download=False).digest
        if weights_digest not in ids_by_weights_digest:
            raise OptionError(f"{format_path(name)}: no video in the store has embeddings from this model")
        return StoredModel(name, weights_digest, ids_by_weights_digest[weights_digest])
    for weights_digest, description_ids in sorted(
        ids_by_weights_digest.items(), key=lambda item: (-len(item[1]), item[0])
    ):
        if description_id is None or description_id in description_ids:
            row = row_by_weights_digest[weights_digest]
            tracks = row.tracks if row else ()
            model_names = (track.model for track in tracks if TRACK_KIND_SPECS[track.kind].has_embeddings)
            return StoredModel(next(filter(None, model_names), "an unnamed model"), weights_digest, description_ids)
    return None


def iter_coverage_warnings(catalog: Catalog, model: StoredModel) -> Iterator[str]:
    """Yield warnings about the videos that have no embeddings from `model`, and so are not searched."""
    description_count = len(catalog.get_description_ids())
    embedded_count = sum(map(len, catalog.get_ids_by_embedding_model().values()))
    if embedded_count < description_count:
        yield SearchNotice(
            f"videos that lack the pictures pass are left out: {description_count - embedded_count}"
            f" of {description_count}; {ADD_PASS_HINT}",
            format_excluded_videos(
                description_count - embedded_count, description_count, "whose pictures have not been analysed"
            ),
        )
    if other_model_count := embedded_count - len(model.description_ids):
        yield SearchNotice(
            f"videos whose vectors are not from {format_path(model.name)} are left out: {other_model_count}"
            f" of {description_count};"
            " --pictures-model names the model to search with",
            format_excluded_videos(other_model_count, description_count, "whose pictures another model analysed"),
        )


def embed_sentence(model: StoredModel, sentence: str) -> Floats:
    loaded_model = model.load_model()
    from mp7gen.recognition.embeddings.query_correction import correct_query_embedding

    return correct_query_embedding(loaded_model, loaded_model.embed_text(sentence))


def embed_image_file(model: StoredModel, path: StrPath) -> Floats | None:
    """Return the embedding of the image, or of the first video frame, at `path`."""
    from mp7gen.video.decoding.stills import extract_stills

    loaded_model = model.load_model()
    (model_input,) = extract_stills(path, [0], lambda _, rgb: loaded_model.preprocess_image(rgb), longest_side=1280)
    return None if model_input is None else loaded_model.embed_image(model_input)


def load_segment_embedding(catalog: Catalog, model: StoredModel, key: int) -> Floats | None:
    """Return the middle embedding of the stored segment `key`, normalised, or None if it has none."""
    embeddings = load_embeddings(catalog, key >> DESCRIPTION_ID_SHIFT, model.weights_digest)
    if embeddings is None:
        return None
    embedding_indices = is_representative(embeddings.times.T / 1000, *_load_span(catalog, key)).nonzero()[0]
    if not len(embedding_indices):
        return None
    return normalise_rows(embeddings.codes[embedding_indices[len(embedding_indices) // 2]])


def _load_span(catalog: Catalog, key: int) -> tuple[float, float]:
    """Return the start and exclusive end of the segment `key`, in seconds."""
    start, end = SegmentColumns(catalog, key >> DESCRIPTION_ID_SHIFT).get_spans_by_key([key])[0]
    return start, end


def convert_cosine_to_distance(cosine: float) -> float:
    """Convert `cosine` to the descriptors' distance scale: 0 for identical images, and about 1 for unrelated ones."""
    return float(np.sqrt(max(1 - cosine, 0) / (1 - UNRELATED_SIMILARITY)))


def prepare(store: StrPath) -> None:
    """Load the model and the index of `store` before the first search. Errors are left for that search to report."""

    def load_model_and_index(catalog: Catalog) -> None:
        if model := select_model(catalog):
            open_index(catalog, model.weights_digest).find_nearest(embed_sentence(model, "a picture"), 1, None)

    try:
        run_with_catalog(store, load_model_and_index)
    except Mp7genError as error:
        logger.debug("cannot preload the embedding model and index: %s", error)


def is_representative(times: Array, start: Array | float, end: Array | float) -> NDArray[np.bool_]:
    """Return whether an embedding's frame lies in the segment `start` to `end`, or its span covers their midpoint.

    `times` is the embedding's (start, frame time, end). All values are in seconds, and are broadcast.
    """
    embedding_start, frame_seconds, embedding_end = times
    midpoint = (start + end) / 2
    return np.asarray(
        ((start <= frame_seconds) & (frame_seconds < end))
        | ((embedding_start - 0.001 <= midpoint) & (midpoint < embedding_end + 0.001))
    )


class _FilteredSegments:
    """The segments that pass the filters, computed lazily for each description."""

    def __init__(self, catalog: Catalog, filter_set: FilterSet) -> None:
        self._catalog, self._filter_set = catalog, filter_set
        self.level = filter_set.level or SegmentLevel.SHOT
        self._candidate_ids = set(filter_set.find_candidate_ids(catalog))
        self._segments_by_description: dict[int, tuple[Array, Array]] = {}

    def get_segments(self, description_id: int) -> tuple[Array, Array]:
        """Return the indices of the passing segments, and their starts and ends in seconds, shape (2, n)."""
        if description_id not in self._segments_by_description:
            self._segments_by_description[description_id] = np.zeros(0, int), np.zeros((2, 0))
            if description_id in self._candidate_ids:
                columns = SegmentColumns(self._catalog, description_id)
                mask = self._filter_set.compute_mask(columns, self.level)
                if mask is None or mask.any():
                    spans = columns.get_spans(self.level)
                    segment_indices = np.arange(len(spans)) if mask is None else mask.nonzero()[0]
                    self._segments_by_description[description_id] = segment_indices, spans[segment_indices].T
        return self._segments_by_description[description_id]

    def compute_row_mask(self, index: EmbeddingIndex) -> NDArray[np.bool_]:
        """Return a mask of the rows of `index` whose span overlaps a passing segment."""
        coverage_deltas = np.zeros(index.embedding_count + 1, np.int32)
        for description_id, first_row, end_row in zip(
            index.description_ids.tolist(), index.row_offsets.tolist(), index.row_offsets[1:].tolist(), strict=False
        ):
            segment_indices, spans = self.get_segments(description_id)
            if len(segment_indices):
                start_milliseconds = index.rows["times"][first_row:end_row, 0]
                row_ranges = start_milliseconds.searchsorted(
                    (spans * 1000 + [[1], [-1]]).astype(start_milliseconds.dtype), "right"
                )
                np.add.at(coverage_deltas, first_row + np.maximum(row_ranges[0] - 1, 0), 1)
                np.add.at(coverage_deltas, first_row + np.maximum(row_ranges[1], row_ranges[0]), -1)
        return coverage_deltas[:-1].cumsum(dtype=np.int32) > 0


def find_best_segments(
    catalog: Catalog, index: EmbeddingIndex, filter_set: FilterSet, query: Floats, max_count: int | None
) -> dict[int, SegmentScore]:
    """Return the scores of up to `max_count` segments by key, best first. A segment scores as its best frame does."""
    if len(query) != index.dimension:
        return {}
    segments, row_mask = _FilteredSegments(catalog, filter_set), None
    shortlist_size = (
        max(MIN_SHORTLIST_SIZE, 20 * max_count) if max_count else index.embedding_count + MAX_EXHAUSTIVE_COUNT
    )
    while True:
        row_indices, scores, is_exhaustive = index.find_nearest(query, shortlist_size, row_mask)
        # Apply the filters to the shortlist first. If too few segments pass, retry with the filters applied before it.
        if not is_exhaustive:
            row_indices = row_indices[: shortlist_size // 4]
        scores_by_key: dict[int, SegmentScore] = {}
        description_ids = index.description_ids[index.row_offsets.searchsorted(row_indices, "right") - 1].tolist()
        for description_id, times, score in zip(
            description_ids, index.rows["times"][row_indices], scores.tolist(), strict=False
        ):
            segment_indices, spans = segments.get_segments(description_id)
            if not len(segment_indices):
                continue
            for segment_index in segment_indices[is_representative(times / 1000, *spans)].tolist():
                if (key := encode_segment_key(description_id, segments.level, segment_index)) not in scores_by_key:
                    scores_by_key[key] = SegmentScore(score, Fraction(int(times[1]), 1000))
                    if len(scores_by_key) == max_count:
                        return scores_by_key
        if is_exhaustive:
            return scores_by_key
        if row_mask is None:
            row_mask = segments.compute_row_mask(index)
        else:
            shortlist_size *= 4


def find_best_segments_for_sentence(
    catalog: Catalog, index: EmbeddingIndex, filter_set: FilterSet, query: Floats, max_count: int | None
) -> dict[int, SegmentScore]:
    """Rank as `find_best_segments` does, but score a multi-shot segment by pooling the frames around its best one.

    A sentence often describes more than any single frame shows.
    """
    if filter_set.level not in POOLED_LEVELS:
        return find_best_segments(catalog, index, filter_set, query, max_count)
    block_by_description = {
        description_id: block for block, description_id in enumerate(index.description_ids.tolist())
    }
    frame_scores_by_key = find_best_segments(catalog, index, filter_set, query, max_count and max_count + 20)
    scores_by_key = {}
    for key, (_, frame_seconds) in frame_scores_by_key.items():
        row_slice = slice(*index.row_offsets[block_by_description[key >> DESCRIPTION_ID_SHIFT] :][:2])
        times = index.rows["times"][row_slice].T / 1000
        is_near_best_frame = abs(times[1] - float(frame_seconds)) <= POOLING_RADIUS_SECONDS
        pooling_mask = is_representative(times, *_load_span(catalog, key)) & is_near_best_frame
        embeddings = normalise_rows(index.codes[row_slice][pooling_mask])
        pooled_embedding = normalise_rows(np.exp(embeddings @ query / POOLING_TEMPERATURE) @ embeddings)
        scores_by_key[key] = SegmentScore(float(pooled_embedding @ query), frame_seconds)
    return dict(sorted(scores_by_key.items(), key=lambda item: -item[1].score)[:max_count])
