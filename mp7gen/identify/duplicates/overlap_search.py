"""Find the footage that one stored video shares with others.

Index probes select the few videos to compare it with, and the time ranges to compare.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.tracing.evidence import COUNTDOWN_FLATNESS
from mp7gen.alignment.tracing.fingerprint_windows import get_display_aspect, get_window_starts, reconstruct_window
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.query_tracing import trace_query
from mp7gen.alignment.tracing.query_window import WINDOW_SECONDS
from mp7gen.alignment.tracing.seeds import COPY_SIMILARITY, FingerprintCorpus, Probes, verify_hits
from mp7gen.alignment.tracing.view_geometry import FRAME_BOX, build_resampling_matrix, make_crop_view
from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import FULL_PATCH
from mp7gen.store.catalog_row import CatalogRow

_CROPS = ((0.85, 0.85), (0.76, 1.0), (1.0, 0.76))  # (width, height) fractions; either video may be the cropped one
_PROBE_STRIDE = 3  # in samples; odd, because the index holds only even samples
_BLOCK_SAMPLES = 1800  # whose hits vote together
_BATCH_SAMPLES = 3 * 3600 * SAMPLE_RATE  # looked up together, so that each inverted list is read once for many keys
_INDEX_EFFORT = 0.25  # shared footage has many probes, so each reads less of the index than in `match`

SamplesByVideo = dict[int, list[int]]  # the indices of the similar samples, by candidate video id


class ScanQuery(NamedTuple):
    """A stored recording, and the ids of those to compare it with."""

    row: CatalogRow
    source_ids: Integers


type _Block = tuple[ScanQuery, Probes, Integers]  # with the sample index of each probe, informative or not


def get_duration_sort_key(row: CatalogRow) -> tuple[Fraction, str]:
    return row.span.duration, row.name


def get_content_key(row: CatalogRow) -> tuple[str | int, int | None]:
    """Return a key that is equal for descriptions of the same stream of the same file."""
    return row.media.sha256 or row.id, row.media.stream


def iter_overlaps(
    queries: Sequence[ScanQuery], rows_by_id: Mapping[int, CatalogRow], corpus: FingerprintCorpus
) -> Iterator[list[Overlap]]:
    """Yield the overlaps of each of `queries` with its sources. The shorter video of a pair is the overlap's query."""
    candidates_by_id = _find_candidate_videos(queries, corpus)
    for row, _ in queries:
        yield _trace_pairs(row, *candidates_by_id.pop(row.id), rows_by_id, corpus)


def _trace_pairs(
    row: CatalogRow,
    query_samples: SamplesByVideo,
    source_samples: SamplesByVideo,
    other_rows: Mapping[int, CatalogRow],
    corpus: FingerprintCorpus,
) -> list[Overlap]:
    """Return the overlaps of `row` with its candidate videos."""

    def trace_roles(source_ids: set[int], query_ids: set[int]) -> list[Overlap]:
        forward_overlaps = list(
            _trace_candidates(row, {video_id: query_samples[video_id] for video_id in source_ids}, corpus)
        )
        return forward_overlaps + [
            overlap
            for video_id in query_ids
            for overlap in _trace_candidates(other_rows[video_id], {row.id: source_samples[video_id]}, corpus)
        ]

    longer_ids = {
        video_id
        for video_id in query_samples
        if get_duration_sort_key(other_rows[video_id]) > get_duration_sort_key(row)
    }
    overlaps = trace_roles(longer_ids, query_samples.keys() - longer_ids)
    # A cropped copy may be recognised only as the query, so retry the unmatched pairs with their roles swapped.
    unmatched_ids = query_samples.keys() - {
        video_id for overlap in overlaps for video_id in (overlap.query_id, overlap.source_id)
    }
    return overlaps + [
        overlap.swap_roles() for overlap in trace_roles(unmatched_ids - longer_ids, unmatched_ids & longer_ids)
    ]


def _find_candidate_videos(
    queries: Sequence[ScanQuery], corpus: FingerprintCorpus
) -> dict[int, tuple[SamplesByVideo, SamplesByVideo]]:
    """Return, by query id, the similar samples in the query and those in each of its sources that resembles it."""
    candidates_by_id: dict[int, tuple[SamplesByVideo, SamplesByVideo]] = {
        row.id: (defaultdict(list), defaultdict(list)) for row, _ in queries
    }
    for blocks in _iter_block_batches(queries, corpus):
        all_neighbours = corpus.get_index(FULL_PATCH).iter_in_range(
            [probes.compute_keys() for _, probes, _ in blocks],
            COPY_SIMILARITY,
            probe_factor=_INDEX_EFFORT,
            required_ids=np.concatenate([query.source_ids for query, _, _ in blocks]),
        )
        for (query, probes, probe_samples), neighbours in zip(blocks, all_neighbours, strict=True):
            query_samples, source_samples = candidates_by_id[query.row.id]
            source_corpus = replace(corpus, is_eligible=set(query.source_ids.tolist()).__contains__)
            for video in verify_hits(neighbours, probes, source_corpus):
                query_samples[video.video_id] += probe_samples[video.probe_indices].tolist()
                source_samples[video.video_id] += video.sample_indices.tolist()
        blocks.clear()  # frees the probes before the next ones are built
    return candidates_by_id


def _iter_block_batches(queries: Sequence[ScanQuery], corpus: FingerprintCorpus) -> Iterator[list[_Block]]:
    """Yield the blocks of all `queries`, in lists that have about `_BATCH_SAMPLES` samples."""
    blocks: list[_Block] = []
    sample_count = 0
    for query in queries:
        if not len(query.source_ids) or (fingerprint := corpus.get_fingerprint(query.row.id)) is None:
            continue
        for first_sample in range(0, len(fingerprint), _BLOCK_SAMPLES):
            sketches, sample_indices = _build_probes(fingerprint, first_sample)
            blocks.append((query, Probes.from_sketches(sketches, sample_indices), sample_indices))
            sample_count += min(_BLOCK_SAMPLES, len(fingerprint) - first_sample)
            if sample_count >= _BATCH_SAMPLES:
                yield blocks
                blocks, sample_count = [], 0
    if blocks:
        yield blocks


def _build_probes(fingerprint: Fingerprint, first_sample: int) -> tuple[AnyFloats, Integers]:
    """Return the probe sketches of the block that starts at `first_sample`, and the sample index of each."""
    sketches = fingerprint[first_sample : first_sample + _BLOCK_SAMPLES : _PROBE_STRIDE].unpack_sketches()
    probes = np.array([sketches, sketches, sketches])
    for crop_index, (width_fraction, height_fraction) in enumerate(_CROPS):  # the probes cycle through the crops
        probes[1, crop_index :: len(_CROPS)] @= _build_crop_matrix(width_fraction, height_fraction)
        probes[2, crop_index :: len(_CROPS)] @= _build_crop_matrix(1 / width_fraction, 1 / height_fraction)
    return np.concatenate(probes), np.tile(first_sample + _PROBE_STRIDE * np.arange(len(sketches)), len(probes))


@cache
def _build_crop_matrix(width_fraction: float, height_fraction: float) -> AnyFloats:
    return build_resampling_matrix(make_crop_view(FRAME_BOX, (width_fraction, height_fraction)).corners, FRAME_BOX)


def _trace_candidates(
    query: CatalogRow, candidate_samples: SamplesByVideo, corpus: FingerprintCorpus
) -> Iterator[Overlap]:
    """Yield the overlaps of `query` with the candidate videos, tracing only the windows near `candidate_samples`."""
    fingerprint = corpus.get_fingerprint(query.id)
    if fingerprint is None or not candidate_samples:
        return
    sample_indices = np.sort(np.concatenate(list(candidate_samples.values())))
    # Include adjacent windows, and more of them where they hold a leader or titles, which the probes skip.
    starts, window_samples = np.array(get_window_starts(fingerprint)), WINDOW_SECONDS * SAMPLE_RATE
    is_flat = (
        np.add.reduceat(fingerprint.unpack_flatness(), starts) / np.diff(starts, append=len(fingerprint))
        > COUNTDOWN_FLATNESS
    )
    margin_samples = np.where(is_flat, 10 * window_samples, window_samples / 2)
    is_selected = np.searchsorted(sample_indices, starts + window_samples + margin_samples) > np.searchsorted(
        sample_indices, starts - margin_samples
    )
    windows = (
        reconstruct_window(fingerprint, int(first_sample), get_display_aspect(query.media))
        for first_sample in starts[is_selected]
    )
    skipped_seconds = max(0, len(fingerprint) / SAMPLE_RATE * (1 - is_selected.mean()))
    candidate_corpus = FingerprintCorpus.from_videos(candidate_samples, corpus.get_fingerprint)
    for part in trace_query(windows, candidate_corpus, thorough=False, skipped_seconds=skipped_seconds).parts:
        yield Overlap.from_part(part, query.id)
