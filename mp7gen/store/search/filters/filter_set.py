"""Combine the filters of one search: choose the level of its hits, and find the segments that pass every filter."""

from collections.abc import Iterable, Iterator
from copy import copy
from enum import StrEnum
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.errors import OptionError
from mp7gen.model import AudioClass
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.audio_filter import AudioFilter, compute_audio_cue_mask
from mp7gen.store.search.filters.filter_registry import FILTER_PARAMETER_NAMES, FILTER_TYPES, Filters
from mp7gen.store.search.filters.filter_values import parse_enum_members
from mp7gen.store.search.filters.search_filter import IndexedFilter, SearchFilter
from mp7gen.store.search.filters.text_filters import TextFilter, TrackTextFilter
from mp7gen.store.search.text.description_matches import Passage
from mp7gen.store.search.text.phrase_matching import Tier
from mp7gen.store.search.text.query_evaluation import compute_min_tier
from mp7gen.store.segment_columns import Mask, SegmentColumns, compute_containment_mask
from mp7gen.store.segment_keys import encode_segment_key

# If filters have different default levels, the first of these applies, or else any of theirs.
_DEFAULT_LEVEL_PRIORITY = SegmentLevel.MOVE, SegmentLevel.SHOT


class SortOrder(StrEnum):
    TIME = "time"
    RELEVANCE = "relevance"


class FilterSet:
    """The validated filters of one search.

    `level` is the level of the hits: `requested_level` if the user gave one, and otherwise a default. It is None if the
    hits are the segments, of any level, that have a matching term or date.
    """

    def __init__(self, filters: Filters, default_level: SegmentLevel | None = None) -> None:
        for name in filters:
            if name not in FILTER_PARAMETER_NAMES:
                raise TypeError(f"unknown filter {name!r}; the filters are {', '.join(FILTER_PARAMETER_NAMES)}")
        self._set_filters(filter(None, (filter_type.parse_values(filters) for filter_type in FILTER_TYPES)))
        self.requested_level = self._parse_level(filters)
        self.level = self.requested_level or default_level or self._infer_level()
        self.is_scored = SortOrder.RELEVANCE in parse_enum_members(filters, "sort", SortOrder)
        if self.is_scored and not self._text_filters:
            raise OptionError("sort by relevance needs text, said or written")

    def _set_filters(self, filters: Iterable[SearchFilter]) -> None:
        self._filters = sorted(filters, key=lambda search_filter: search_filter.relative_cost)
        self.indexed_filters = [item for item in self._filters if isinstance(item, IndexedFilter)]
        self._text_filters = [item for item in self._filters if isinstance(item, TextFilter)]

    def copy(self) -> Self:
        """Return the same filters, whose queries can run without replacing the results of these."""
        filter_set = copy(self)
        filter_set._set_filters(map(copy, self._filters))
        return filter_set

    @property
    def min_text_tier(self) -> int | None:
        """The lowest `Tier` that a hit can have, or None if there is no text filter."""
        return max((compute_min_tier(item.query) for item in self._text_filters), default=None)

    def _parse_level(self, filters: Filters) -> SegmentLevel | None:
        levels = parse_enum_members(filters, "level", SegmentLevel)
        if len(levels) > 1:
            raise OptionError(f"level must be a single value, got {', '.join(levels)}")
        if levels == [SegmentLevel.MICRO_SEGMENT] and self._infer_level() is SegmentLevel.MOVE:
            return SegmentLevel.MOVE
        return levels[0] if levels else None

    def _infer_level(self) -> SegmentLevel | None:
        if levels := [search_filter.default_level for search_filter in self._filters if search_filter.default_level]:
            return next((level for level in _DEFAULT_LEVEL_PRIORITY if level in levels), levels[0])
        has_only_indexed_filters = 0 < len(self.indexed_filters) == len(self._filters)
        # No single cue can match two filters that search different tracks, such as `said` and `written`.
        track_filter_count = sum(isinstance(text_filter, TrackTextFilter) for text_filter in self._text_filters)
        return None if has_only_indexed_filters and track_filter_count <= 1 else SegmentLevel.SHOT

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        """Yield warnings about the videos that these filters cannot search, and about unknown fields."""
        for search_filter in self._filters:
            yield from search_filter.iter_warnings(catalog)

    def find_candidate_ids(self, catalog: Catalog) -> list[int]:
        """Return the ids of the descriptions that may have hits, sorted by file name.

        Call it before computing masks or hits, since it runs the text and metadata queries that they use.
        """
        return self._run_queries(catalog, self.level or SegmentLevel.SHOT, None)

    def find_hit_candidate_ids(self, catalog: Catalog, subset_ids: set[int] | None) -> list[int]:
        """Like `find_candidate_ids`, for `find_hit_spans`. Only `subset_ids` are searched, unless it is None."""
        return self._run_queries(catalog, self.level, subset_ids)

    def find_hit_spans(self, columns: SegmentColumns) -> NDArray[np.float64]:
        """Return the start and end of every hit in the description of `columns`, shape (n, 2), without ranking them."""
        if self.level is None and len(self._filters) == len(self._text_filters) == 1:  # It needs no `Passage` objects.
            return self._text_filters[0].text_search.get_passage_spans(columns.description_id)
        if self.level is None:
            return _build_span_array(self._find_passages_of_any_level(columns))
        mask = self.compute_mask(columns, self.level)
        if mask is None:
            return columns.get_spans(self.level)
        return columns.get_spans(self.level)[mask] if mask.any() else _build_span_array([])

    def _run_queries(self, catalog: Catalog, level: SegmentLevel | None, subset_ids: set[int] | None) -> list[int]:
        with catalog.read_transaction():
            description_ids = catalog.get_description_ids()
            if subset_ids is not None:
                description_ids = list(filter(subset_ids.__contains__, description_ids))
            for indexed_filter in self.indexed_filters:
                indexed_filter.run_queries(catalog, set(description_ids), level)
                description_ids = list(filter(indexed_filter.tier_by_description.__contains__, description_ids))
        return description_ids

    def find_rank_bounds(
        self, catalog: Catalog, subset_ids: set[int], max_count: int | None
    ) -> dict[int, tuple[int, float]]:
        """Like `find_candidate_ids`, for `find_passages`. Each id has the lowest (tier, negated score) it can yield.

        Only `subset_ids` are searched, and hits after their best `max_count` may be omitted.
        """
        description_ids = self._run_queries(catalog, self.level, subset_ids)
        max_scores = self._find_max_scores(description_ids, max_count) if self.is_scored else {}
        return {
            description_id: (
                max((item.tier_by_description[description_id] for item in self.indexed_filters), default=0),
                -max_scores.get(description_id, 0),
            )
            for description_id in description_ids
        }

    def _find_max_scores(self, description_ids: list[int], max_count: int | None) -> dict[int, float]:
        """Return an upper bound of the score of the hits in each description."""
        if self.level:
            return {item: float(self._compute_scores(item, self.level).max(initial=0)) for item in description_ids}
        max_count = max_count if len(self._filters) == 1 else None  # Another filter may reject the best passages.
        scores_per_filter = [item.text_search.score_passages(max_count) for item in self._text_filters]
        return {item: max(scores[item] for scores in scores_per_filter) for item in description_ids}

    def _compute_scores(self, description_id: int, level: SegmentLevel) -> NDArray[np.float64]:
        return reduce(
            np.add, (item.text_search.get_segment_scores(description_id, level) for item in self._text_filters)
        )

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask | None:
        """Return a mask of the segments of `level` that pass every filter, or None if all do.

        Cues of the audio track pass only in a search by audio class.
        """
        mask = None
        if level is SegmentLevel.CUE and not any(isinstance(item, AudioFilter) for item in self._filters):
            mask = ~compute_audio_cue_mask(columns, AudioClass)
        for search_filter in self._filters:
            filter_mask = search_filter.compute_mask(columns, level)
            mask = filter_mask if mask is None else mask & filter_mask
            if not mask.any():
                break
        return mask

    def compute_tiers(self, columns: SegmentColumns, level: SegmentLevel) -> NDArray[np.intp]:
        """Return the `Tier` of each segment of `level`: the worst that any filter gives it."""
        tiers = np.zeros(len(columns.get_segments(level)), np.intp)
        for indexed_filter in self.indexed_filters:
            tiers = np.maximum(tiers, indexed_filter.compute_tiers(columns, level))
        return tiers

    def find_passages(self, columns: SegmentColumns, max_count: int | None) -> list[Passage]:
        """Return the hits in the description of `columns`, with those of equal rank in time order.

        Hits after the best `max_count` may be omitted.
        """
        # Another process may have removed the description. Its arrays are then empty.
        if self.level is None:
            return self._find_passages_of_any_level(columns) if len(columns.get_spans(SegmentLevel.VIDEO)) else []
        if not len(segments := columns.get_segments(self.level)):
            return []
        mask = self.compute_mask(columns, self.level)
        indices = np.arange(len(segments)) if mask is None else mask.nonzero()[0]
        if not len(indices):
            return []
        spans = columns.get_spans(self.level)
        tiers = self.compute_tiers(columns, self.level)
        scores = self._compute_scores(columns.description_id, self.level) if self.is_scored else np.zeros(len(spans))
        indices = indices[np.lexsort((-scores[indices], tiers[indices]))[:max_count]]
        keys = indices + encode_segment_key(columns.description_id, self.level)
        values = keys, *spans[indices].T, tiers[indices], scores[indices]
        return list(map(Passage, *(array.tolist() for array in values), strict=True))

    def _find_passages_of_any_level(self, columns: SegmentColumns) -> list[Passage]:
        """Return the passages that one filter found, and that lie within a passage of every other filter."""
        # Text filters come first here, so that a segment that several filters find has the time of its words.
        passages_per_filter = [item.list_passages(columns) for item in reversed(self.indexed_filters)]
        passages = [passage for filter_passages in passages_per_filter for passage in filter_passages]
        if len(passages_per_filter) > 1:
            spans, tiers = _build_span_array(passages), np.array([passage.tier for passage in passages])
            for filter_passages in passages_per_filter:
                containing_tiers = np.full(len(passages), int(Tier.NONE))
                for tier in sorted({passage.tier for passage in filter_passages}, reverse=True):
                    reference_spans = _build_span_array([item for item in filter_passages if item.tier == tier])
                    containing_tiers[compute_containment_mask(reference_spans, spans)] = tier
                tiers = np.maximum(tiers, containing_tiers)
            passage_by_key: dict[int, Passage] = {}
            for passage, tier in zip(passages, tiers.tolist(), strict=True):
                if tier < Tier.NONE:
                    passage_by_key.setdefault(passage.key, passage._replace(tier=tier))
            passages = list(passage_by_key.values())
        return sorted(passages, key=lambda passage: (passage.start_seconds, passage.key))


def _build_span_array(passages: list[Passage]) -> NDArray[np.float64]:
    return np.array([(passage.start_seconds, passage.end_seconds) for passage in passages]).reshape(-1, 2)
