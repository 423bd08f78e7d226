"""Query the fingerprint index for seeds: candidate correspondences between query frames and stored samples."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.alignment.tracing.view_geometry import SourceView
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import (
    FULL_PATCH,
    Patch,
    compute_corner_response,
    compute_cosine_similarity,
    compute_informative_mask,
    compute_keys,
    mirror_sketches,
)
from mp7gen.fingerprint.neighbour_index import FingerprintIndex, Neighbours
from mp7gen.fingerprint.sketch import CELL_COUNT

# Tuned on the queries of benchmarks/yardstick, seed 1, and on three hours of real footage.
COPY_SIMILARITY = 0.76  # cosine similarity between the keys of two stored copies
_NEIGHBOUR_COUNT = 5
_MAX_HITS = 600
# Two hits support each other if their offsets differ by less than a constant plus a term per second between them.
_VOTE_TOLERANCE_SECONDS, _VOTE_TOLERANCE_PER_SECOND = 0.4, 0.25
_VOTE_WEIGHT_FRACTION = 0.3  # the fraction of a hit's weight that is added to each hit that it supports
_MIN_COMBINED_SIMILARITY = 1.12  # Sketch similarity plus corner similarity above which a stored sample is a candidate.
# After this many videos in a row fail that test, the lower-ranked ones are assumed to be chance hits too.
_MAX_CONSECUTIVE_FAILURES = 12


@dataclass(frozen=True, slots=True)
class FingerprintCorpus:
    """The indexes and fingerprints that a query is searched in. `is_eligible` says which video ids may be returned."""

    get_index: Callable[[Patch], FingerprintIndex]
    get_fingerprint: Callable[[int], Fingerprint | None]
    is_eligible: Callable[[int], bool] = lambda video_id: True

    @classmethod
    def from_videos(
        cls, video_ids: Collection[int], get_fingerprint: Callable[[int], Fingerprint | None]
    ) -> FingerprintCorpus:
        """Return a corpus with an in-memory index of `video_ids`, whose hits no other video can displace."""
        get_index = cache(
            lambda patch: FingerprintIndex.from_fingerprints(
                ((video_id, get_fingerprint(video_id)) for video_id in video_ids), patch
            )
        )
        return cls(get_index, get_fingerprint)

    def rank_eligible_hits(self, neighbours: Neighbours) -> Integers:
        """Return the indices of the `neighbours` that are in eligible videos, the most similar first."""
        eligible_ids = list(filter(self.is_eligible, np.unique(neighbours.description_id).tolist()))
        hit_indices = np.flatnonzero(np.isin(neighbours.description_id, eligible_ids))
        return hit_indices[np.argsort(-neighbours.similarity[hit_indices], kind="stable")]


@dataclass(frozen=True, slots=True)
class Seed:
    """An index hit: through `view`, one frame of the query window resembles one sample of a stored video."""

    video_id: int
    sample_index: int
    frame_index: int
    view: SourceView
    similarity: float


def find_seeds(
    window: QueryWindow,
    views: list[SourceView],
    frame_indices: Integers,
    corpus: FingerprintCorpus,
    patch: Patch,
    min_similarity: float,
) -> Iterator[Seed]:
    """Yield the seeds that the index of `patch` gives for each view and its mirror image, the best supported first."""
    visible_masks = np.array([view.visible_mask for view in views])
    sketches = window.compute_sketches(
        np.array([view.corners for view in views]), visible_masks, frame_indices
    ).reshape(-1, CELL_COUNT)
    informative_indices = np.flatnonzero(
        compute_informative_mask(sketches, visible_masks.mean(axis=1).repeat(len(frame_indices)))
    )
    keys = np.r_[
        compute_keys(sketches[informative_indices], patch),
        compute_keys(mirror_sketches(sketches[informative_indices]), patch),
    ]
    neighbours = corpus.get_index(patch).find_nearest(keys, _NEIGHBOUR_COUNT, min_similarity)
    is_mirrored, sketch_rows = np.divmod(neighbours.key_index, max(len(informative_indices), 1))
    view_indices, frame_positions = np.divmod(informative_indices[sketch_rows], len(frame_indices))
    seconds = window.times[frame_indices[frame_positions]] - window.start
    # Keep one hit per stored sample and second of the window: the best over all views.
    unique_hits = _deduplicate_hits(
        corpus.rank_eligible_hits(neighbours),
        neighbours.description_id,
        neighbours.sample_index,
        seconds.astype(int),
        is_mirrored,
    )
    hit_indices = _limit_hits_per_second(unique_hits, seconds[unique_hits].astype(int))
    support = _compute_vote_support(
        2 * neighbours.description_id[hit_indices] + is_mirrored[hit_indices],
        neighbours.sample_index[hit_indices],
        seconds[hit_indices],
        neighbours.similarity[hit_indices],
    )
    for hit in hit_indices[np.argsort(-support, kind="stable")].tolist():
        seed_view = views[view_indices[hit]].mirror_horizontally() if is_mirrored[hit] else views[view_indices[hit]]
        yield Seed(
            video_id=int(neighbours.description_id[hit]),
            sample_index=int(neighbours.sample_index[hit]),
            frame_index=int(frame_indices[frame_positions[hit]]),
            view=seed_view.shift_horizontally(neighbours.shift[hit]) if neighbours.shift[hit] else seed_view,
            similarity=neighbours.similarity[hit],
        )


def _encode_group_ids(*columns: Integers) -> Integers:
    """Return one integer per row that identifies its combination of values in `columns`."""
    zero_based_columns = [column - column.min(initial=0) for column in columns]
    return np.asarray(
        np.ravel_multi_index(zero_based_columns, [int(column.max(initial=0)) + 1 for column in zero_based_columns])
    )


def _deduplicate_hits(hit_indices: Integers, *columns: Integers) -> Integers:
    """Return `hit_indices` without the hits whose values in all `columns` equal those of an earlier hit."""
    return hit_indices[np.sort(np.unique(_encode_group_ids(*columns)[hit_indices], return_index=True)[1])]


def _limit_hits_per_second(hit_indices: Integers, seconds: Integers) -> Integers:
    """Divide `_MAX_HITS` equally among the window's seconds, so that no part of a montage displaces another."""
    distinct_seconds = np.unique(seconds)
    hits_by_second = (
        hit_indices[seconds == second][: _MAX_HITS // len(distinct_seconds)] for second in distinct_seconds
    )
    return np.concatenate([hit_indices[:0], *hits_by_second])


def _compute_vote_weight(similarity: AnyFloats) -> AnyFloats:
    return (similarity - 0.5) ** 3


def _compute_vote_support(
    source_ids: Integers, sample_indices: Integers, seconds: AnyFloats, similarity: AnyFloats
) -> AnyFloats:
    """Return each hit's weight plus a fraction of the weights of the hits that imply about the same time offset."""
    first, second = np.nonzero((source_ids[:, None] == source_ids) & (sample_indices[:, None] != sample_indices))
    query_interval = np.abs(seconds[first] - seconds[second])
    source_interval = np.abs(sample_indices[first] - sample_indices[second]) / SAMPLE_RATE
    # The intervals are absolute, so that a copy that runs backwards gets votes too.
    is_consistent = (
        np.abs(source_interval - query_interval) < _VOTE_TOLERANCE_SECONDS + _VOTE_TOLERANCE_PER_SECOND * query_interval
    )
    weight = _compute_vote_weight(similarity)
    return np.asarray(
        weight + _VOTE_WEIGHT_FRACTION * np.bincount(first[is_consistent], weight[second[is_consistent]], len(weight))
    )


@dataclass(frozen=True, slots=True)
class SimilarVideo:
    """A stored video with samples that closely resemble some probe sketches.

    The arrays are parallel, with the best supported hit first.
    """

    video_id: int
    probe_indices: Integers
    sample_indices: Integers
    is_mirrored: Booleans


@dataclass(frozen=True, slots=True)
class Probes:
    """The informative ones of some sketches, with their indices among those and their sample positions in a video."""

    sketches: AnyFloats
    indices: Integers
    positions: AnyFloats | Integers

    @classmethod
    def from_sketches(cls, sketches: AnyFloats, positions: AnyFloats | Integers) -> Probes:
        indices = np.flatnonzero(compute_informative_mask(sketches))
        return cls(sketches.take(indices, axis=0), indices, positions.take(indices))

    def compute_keys(self) -> AnyFloats:
        """Return the keys of the sketches, followed by those of their mirror images."""
        return np.concatenate([compute_keys(self.sketches), compute_keys(mirror_sketches(self.sketches))])


def find_similar_videos(
    sketches: AnyFloats, positions: AnyFloats | Integers, corpus: FingerprintCorpus
) -> Iterator[SimilarVideo]:
    """Yield every eligible video with samples that closely resemble `sketches` or their mirror images.

    `positions` is the sample position of each sketch in its own video.
    """
    probes = Probes.from_sketches(sketches, positions)
    neighbours = corpus.get_index(FULL_PATCH).find_in_range(probes.compute_keys(), COPY_SIMILARITY)
    yield from verify_hits(neighbours, probes, corpus)


def verify_hits(neighbours: Neighbours, probes: Probes, corpus: FingerprintCorpus) -> Iterator[SimilarVideo]:
    """Yield the eligible videos whose hits match in full. `neighbours` are those of `probes.compute_keys()`."""
    is_mirrored, probe_rows = np.divmod(neighbours.key_index, max(len(probes.indices), 1))
    offset_seconds = np.rint((neighbours.sample_index - probes.positions[probe_rows]) / SAMPLE_RATE).astype(int)
    hit_indices = _deduplicate_hits(
        corpus.rank_eligible_hits(neighbours), neighbours.description_id, neighbours.sample_index, offset_seconds
    )
    group_ids = _encode_group_ids(
        neighbours.description_id[hit_indices], offset_seconds[hit_indices], is_mirrored[hit_indices]
    )
    vote_bins = np.unique(group_ids, return_inverse=True)[1]
    votes = np.bincount(vote_bins, _compute_vote_weight(neighbours.similarity[hit_indices]))
    hit_indices = hit_indices[np.argsort(-votes[vote_bins], kind="stable")]
    hit_video_ids, failure_count = neighbours.description_id[hit_indices], 0
    for video_id in neighbours.description_id[_deduplicate_hits(hit_indices, neighbours.description_id)].tolist():
        video_hits, fingerprint = hit_indices[hit_video_ids == video_id], corpus.get_fingerprint(video_id)
        if fingerprint is None:
            continue
        query_sketches = probes.sketches[probe_rows[video_hits]]
        query_sketches = np.where(is_mirrored[video_hits, None], mirror_sketches(query_sketches), query_sketches)
        source_sketches = fingerprint.unpack_sketches(neighbours.sample_index[video_hits])
        sketch_similarity = compute_cosine_similarity(query_sketches, source_sketches)
        corner_similarity = compute_cosine_similarity(
            compute_corner_response(query_sketches), compute_corner_response(source_sketches)
        )
        video_hits = video_hits[sketch_similarity + corner_similarity > _MIN_COMBINED_SIMILARITY]
        failure_count = 0 if len(video_hits) else failure_count + 1
        if failure_count == _MAX_CONSECUTIVE_FAILURES:
            return
        if len(video_hits):
            yield SimilarVideo(
                video_id,
                probes.indices[probe_rows[video_hits]],
                neighbours.sample_index[video_hits],
                is_mirrored[video_hits] == 1,
            )
