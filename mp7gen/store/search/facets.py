"""Count all the hits of a search by decade, genre and keyword, without building any `Hit`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np

from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.filters.metadata_filters import DateFilter
from mp7gen.store.segment_columns import Mask, SegmentColumns, compute_containment_mask, compute_overlap_mask
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, decode_level
from mp7gen.store.text.tokenizer import tokenize_text

_MAX_ORDINAL = date.max.toordinal()

type _DatedKey = tuple[int, int, int]  # (segment key, earliest, latest), with inclusive date ordinals.


@dataclass(frozen=True)
class FacetCount:
    """The number of hits that have `value`, and the number of videos that they are in."""

    value: str
    hit_count: int
    video_count: int


@dataclass(frozen=True)
class Facets:
    """The counts of one search. Decades are in time order, and the other values in descending order of hits."""

    hit_count: int
    video_count: int
    decades: list[FacetCount]
    genres: list[FacetCount]
    keywords: list[FacetCount]


class _ValueCounter:
    """Count the values of one field. Spellings that an exact-value filter cannot tell apart count as one value."""

    def __init__(self) -> None:
        self._hit_counts: Counter[tuple[str, ...]] = Counter()
        self._spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        self._get_words = cache(lambda value: tuple(word for word, _, _ in tokenize_text(value)))

    def add_video(self, values: tuple[str, ...], hit_count: int) -> None:
        for words, value in {self._get_words(value): value for value in values}.items():
            if words:  # No filter can select a value without words.
                self._hit_counts[words] += hit_count
                self._spellings[words][value] += 1

    def list_counts(self) -> list[FacetCount]:
        return [
            FacetCount(self._spellings[words].most_common(1)[0][0], hit_count, self._spellings[words].total())
            for words, hit_count in sorted(self._hit_counts.items(), key=lambda item: (-item[1], item[0]))
        ]


def count_facets(catalog: Catalog, filter_set: FilterSet, description_ids: set[int] | None = None) -> Facets:
    """Count the hits of `filter_set` in `description_ids`, or in the whole store.

    The count of a value is the number of those hits that remain when the search is narrowed to that value.
    """
    genres, keywords = _ValueCounter(), _ValueCounter()
    hits_by_decade: Counter[int] = Counter()
    videos_by_decade: Counter[int] = Counter()
    total_hit_count = total_video_count = 0
    date_filter = next((item for item in filter_set.indexed_filters if isinstance(item, DateFilter)), None)
    first_day, last_day = (date_filter.first_day, date_filter.last_day) if date_filter else (0, _MAX_ORDINAL)
    with catalog.read_transaction():
        dated_keys: dict[int, list[_DatedKey]] = defaultdict(list)
        for dated_key in catalog.find_date_ranges(first_day, last_day):
            dated_keys[dated_key[0] >> DESCRIPTION_ID_SHIFT].append(dated_key)
        explicit_decades: set[int] = set()
        for description_id in filter_set.find_hit_candidate_ids(catalog, description_ids):
            columns = SegmentColumns(catalog, description_id)
            spans = filter_set.find_hit_spans(columns)
            if not len(spans) or not (row := catalog.get_row(description_id)):
                continue
            total_hit_count, total_video_count = total_hit_count + len(spans), total_video_count + 1
            genres.add_video(row.metadata.genres, len(spans))
            keywords.add_video(row.metadata.keywords, len(spans))
            mask_by_decade: dict[int, Mask] = {}
            for key, earliest, latest in dated_keys[description_id]:
                mask = np.ones(len(spans), bool)
                if decode_level(key) is not SegmentLevel.VIDEO:  # A dated recording on a tape.
                    compute_mask = compute_overlap_mask if filter_set.level else compute_containment_mask
                    mask = compute_mask(columns.get_spans_by_key([key]), spans)
                explicit_decades.update(_iter_explicit_decades(earliest, latest))
                for decade in _list_decades(max(earliest, first_day), min(latest, last_day)):
                    mask_by_decade[decade] = mask_by_decade[decade] | mask if decade in mask_by_decade else mask
            for decade, mask in mask_by_decade.items():
                hit_count = int(np.count_nonzero(mask))
                hits_by_decade[decade] += hit_count
                videos_by_decade[decade] += hit_count > 0
    decades = [
        FacetCount(f"{decade:04}s", hits_by_decade[decade], videos_by_decade[decade])
        for decade in sorted(explicit_decades)
        if hits_by_decade[decade]
    ]
    return Facets(total_hit_count, total_video_count, decades, genres.list_counts(), keywords.list_counts())


def _list_decades(first_day: int, last_day: int) -> range:
    """Return the first year of each decade that overlaps the inclusive range of date ordinals."""
    return range(date.fromordinal(first_day).year // 10 * 10, date.fromordinal(last_day).year + 1, 10)


def _iter_explicit_decades(earliest: int, latest: int) -> Iterator[int]:
    """Yield the decades that a date adds to the list. An open range, such as "before 1956", adds only its bound's."""
    yield from _list_decades(latest if earliest == 1 else earliest, earliest if latest == _MAX_ORDINAL else latest)
