"""Find the hits of a filtered search in their final order, evaluating no more descriptions than the limit needs."""

import heapq
from collections.abc import Generator, Iterator
from itertools import groupby, islice

from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.hit_builder import HitBuilder
from mp7gen.store.search.search_results import Hit
from mp7gen.store.search.text.description_matches import Passage
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT

_BATCH_SIZE = 1000  # The number of hits, or of descriptions, read in one transaction.

# The descriptions in the first partition of a text search, and the ratio between the sizes of successive partitions.
# Each partition has a cost that does not depend on its size, so they grow.
_FIRST_PARTITION_SIZE, _PARTITION_SIZE_RATIO = 16, 2

type Rank = tuple[int, float, int]  # (tier, negated score, the description's index in name order)


def _get_rank(passage: Passage) -> tuple[int, float]:
    return passage.tier, -passage.score


class _PassageQueue:
    """The hits of a search in order of rank and then of time.

    The heap holds hits, unevaluated descriptions and unsearched partitions of the store, each under the best rank that
    it can yield. So nothing is evaluated while a known hit outranks it.
    """

    def __init__(self, catalog: Catalog, filter_set: FilterSet, fetch_limit: int | None) -> None:
        self._catalog, self._filter_set, self._fetch_limit = catalog, filter_set, fetch_limit
        self._heap: list[tuple[Rank, list[Passage] | int | range]] = []
        self._description_ids: list[int] = []
        self._builders: dict[int, tuple[FilterSet, HitBuilder]] = {}  # By the index of the description.

    def iter_steps(self) -> Iterator[tuple[Passage, HitBuilder] | None]:
        """Yield each hit with its builder, and None for each description or partition evaluated."""
        self._description_ids = self._catalog.get_description_ids()
        # A relevance score depends on the statistics of the whole store, and only a text filter is slow to run.
        min_tier = self._filter_set.min_text_tier
        is_partitioned = self._fetch_limit and min_tier is not None and not self._filter_set.is_scored
        start, end = 0, _FIRST_PARTITION_SIZE if is_partitioned else len(self._description_ids)
        while start < len(self._description_ids):
            heapq.heappush(self._heap, ((min_tier or 0, 0, start), range(start, end)))
            start, end = end, end + _PARTITION_SIZE_RATIO * (end - start)
        while self._heap:
            (_, _, index), item = heapq.heappop(self._heap)
            if isinstance(item, list):
                yield from ((passage, self._builders[index][1]) for passage in item)
                continue
            if isinstance(item, range):
                self._search_partition(item)
            else:
                self._evaluate_description(item, index)
            yield None

    def _search_partition(self, indices: range) -> None:
        index_by_id = dict(zip(self._description_ids[indices.start : indices.stop], indices, strict=False))
        filter_set = self._filter_set.copy()
        builder = HitBuilder(self._catalog, filter_set)
        bounds = filter_set.find_rank_bounds(self._catalog, set(index_by_id), self._fetch_limit)
        for description_id, rank in bounds.items():
            self._builders[index_by_id[description_id]] = filter_set, builder
            heapq.heappush(self._heap, ((*rank, index_by_id[description_id]), description_id))

    def _evaluate_description(self, description_id: int, index: int) -> None:
        filter_set, _ = self._builders[index]
        passages = filter_set.find_passages(SegmentColumns(self._catalog, description_id), self._fetch_limit)
        for rank, group in groupby(sorted(passages, key=_get_rank)[: self._fetch_limit], _get_rank):
            heapq.heappush(self._heap, ((*rank, index), list(group)))


def iter_filtered_hits(catalog: Catalog, filter_set: FilterSet, fetch_limit: int | None) -> Generator[Hit]:
    """Yield the segments that pass `filter_set`, until there are `fetch_limit` of them."""
    steps = _PassageQueue(catalog, filter_set, fetch_limit).iter_steps()
    step_count = _BATCH_SIZE
    while step_count == _BATCH_SIZE and fetch_limit != 0:
        hits: list[Hit] = []
        step_count = 0
        with catalog.read_transaction():
            stored_ids = set(catalog.get_description_ids())  # Another process may have removed some.
            for step in islice(steps, _BATCH_SIZE):
                step_count += 1
                if step and step[0].key >> DESCRIPTION_ID_SHIFT in stored_ids:
                    hits += step[1].build_hits([step[0]])
                    if len(hits) == fetch_limit:
                        break
        fetch_limit = fetch_limit and fetch_limit - len(hits)
        yield from hits  # Yield outside the transaction, so that a slow consumer does not block an ingest.
