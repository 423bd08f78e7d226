"""Evaluate a query on the segments of one level, for all the descriptions of a batch at once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.text.block_batch import BlockBatch, Indices
from mp7gen.store.search.text.phrase_matching import Matches, Tier
from mp7gen.store.search.text.query_evaluation import QueryEvaluation, compute_min_tier
from mp7gen.store.search.text.relevance import RelevanceModel, Scores, compute_match_counts
from mp7gen.store.segment_columns import Mask, SegmentColumns, compute_overlap_mask
from mp7gen.store.text.text_block import BlockKind

Spans = NDArray[np.float64]

_MICROSECONDS_PER_SECOND = 1e6


def compute_word_spans(batch: BlockBatch, matches: Matches, times_ms: NDArray[np.int32], offset: int) -> Spans:
    """Return the times of `matches`: of their words if known, else of their texts. The record has no bounds.

    `times_ms` is empty, or has the start and end of each token from the position `offset` on.
    """
    first_units = batch.find_units(matches.first)
    last_units, unit_starts = batch.find_last_units(first_units, matches.last), batch.units["start"]
    starts, ends = unit_starts[first_units], batch.units["end"][last_units]
    if len(times_ms):
        first_start_ms, first_end_ms = times_ms.take(matches.first - offset, axis=0, mode="clip").T
        last_start_ms, last_end_ms = times_ms.take(matches.last - offset, axis=0, mode="clip").T
        ends = np.where(last_end_ms > last_start_ms, unit_starts[last_units] + last_end_ms / 1000, ends)
        starts = starts + first_start_ms / 1000 * (first_end_ms > first_start_ms)
    spans = np.array((starts, np.maximum(starts, ends))).T  # A phrase may cross into a cue that ends earlier.
    spans[np.flatnonzero(batch.units["key"][first_units] == 0)] = -np.inf, np.inf
    return spans


class SegmentMatcher:
    """The segments of `level` in a batch, on one time axis on which no two descriptions overlap.

    The axis has whole microseconds, so that the position of a description on it causes no rounding.
    """

    def __init__(self, catalog: Catalog, evaluation: QueryEvaluation, level: SegmentLevel) -> None:
        self._catalog, self._evaluation, self._batch = catalog, evaluation, evaluation.batch
        spans_per_description = [SegmentColumns(catalog, item).get_spans(level) for item in self._batch.description_ids]
        self._segment_counts = np.array([len(spans) for spans in spans_per_description])
        self._description_indices = np.repeat(np.arange(len(spans_per_description)), self._segment_counts)
        self._seconds = np.concatenate(spans_per_description)
        self._min_seconds, self._max_seconds = self._seconds.min(initial=0) - 1, self._seconds.max(initial=0) + 1
        self._spans = self._shift_spans(self._seconds, self._description_indices)
        self._spans_by_matches: dict[Matches, Spans] = {}
        self._mask_by_matches: dict[tuple[Matches, int], Mask] = {}

    def _shift_spans(self, spans: Spans, description_indices: Indices) -> Spans:
        shifted = np.rint(spans.clip(self._min_seconds, self._max_seconds) * _MICROSECONDS_PER_SECOND)
        shifted[:, 1] = np.maximum(shifted[:, 1], shifted[:, 0] + 1)
        period = np.ceil(self._max_seconds - self._min_seconds + 1) * _MICROSECONDS_PER_SECOND
        shifted += description_indices[:, None] * period
        return np.asarray(shifted)

    @cached_property
    def _times_ms(self) -> NDArray[np.int32]:
        times_ms = np.zeros((len(self._batch.tokens), 2), np.int32)
        for block_id, offset in zip(self._batch.block_ids, self._batch.block_offsets.tolist(), strict=False):
            if block_id & 1 == BlockKind.SEGMENTS:
                block_times_ms = np.frombuffer(self._catalog.text.get_block_details(block_id)[0], "<i4").reshape(-1, 2)
                times_ms[offset : offset + len(block_times_ms)] = block_times_ms
        return times_ms

    def _get_match_spans(self, matches: Matches) -> Spans:
        if not len(matches):
            return np.empty((0, 2))
        if matches not in self._spans_by_matches:
            spans = compute_word_spans(self._batch, matches, self._times_ms, 0)
            self._spans_by_matches[matches] = self._shift_spans(spans, self._batch.find_descriptions(matches.first))
        return self._spans_by_matches[matches]

    def _project_matches(self, matches: Matches, max_tier: int) -> Mask:
        is_selected = matches.tiers <= max_tier
        # Several tiers often select the same matches.
        if (key := (matches, int(np.count_nonzero(is_selected)))) not in self._mask_by_matches:
            match_spans = self._get_match_spans(matches).compress(is_selected, axis=0)
            self._mask_by_matches[key] = (
                compute_overlap_mask(match_spans, self._spans) if len(match_spans) else np.zeros(len(self._spans), bool)
            )
        return self._mask_by_matches[key].copy()

    def _split_by_description(self, values: NDArray[Any]) -> dict[int, NDArray[Any]]:
        parts = np.split(values, self._segment_counts.cumsum()[:-1])
        return dict(zip(self._batch.description_ids, parts, strict=True))

    def compute_tiers(self) -> dict[int, NDArray[np.uint8]]:
        """Return the `Tier` of each segment by description id. It is `NONE` unless the segment satisfies the query."""
        tiers = np.full(len(self._spans), int(Tier.NONE), np.uint8)
        for tier in range(Tier.VARIANT, compute_min_tier(self._evaluation.query) - 1, -1):
            tiers[self._evaluation.compute_mask(self._project_matches, tier)] = tier
        return self._split_by_description(tiers)

    def compute_scores(self, model: RelevanceModel) -> dict[int, Scores]:
        """Return the relevance of each segment by description id. A length is relative to its description's mean."""
        durations = self._seconds[:, 1] - self._seconds[:, 0] + 1e-6
        total_durations = np.bincount(self._description_indices, durations)[self._description_indices]
        relative_lengths = durations * self._segment_counts[self._description_indices] / total_durations
        matches_by_phrase = {}
        for phrase in model.weight_by_phrase:
            matches = self._evaluation.occurrences[phrase, False]
            matches_by_phrase[phrase] = self._get_match_spans(matches), compute_match_counts(self._batch, matches)
        return self._split_by_description(model.score_segments(matches_by_phrase, self._spans, relative_lengths))
