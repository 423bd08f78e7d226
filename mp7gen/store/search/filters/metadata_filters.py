"""Filters on catalogue metadata: the date, the words in one field, and exact genres and keywords."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np

from mp7gen import dates
from mp7gen.errors import LimitError, OptionError
from mp7gen.fields import resolve_field_name
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.search_filter import FilterParameter, IndexedFilter
from mp7gen.store.search.notices import SearchNotice, format_excluded_videos
from mp7gen.store.search.text.block_batch import TextScope
from mp7gen.store.search.text.description_matches import Passage
from mp7gen.store.search.text.phrase_matching import Tier
from mp7gen.store.search.text.query_parser import Query, parse_query
from mp7gen.store.search.text.text_search import TextSearch
from mp7gen.store.segment_columns import Mask, SegmentColumns, compute_overlap_mask
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, decode_level, encode_segment_key
from mp7gen.store.text.text_block import BlockKind, encode_field_source

MAX_EXACT_VALUE_COUNT = 16  # Of genres, and of keywords. Each is a separate query.

DateValue = str | int | date
FieldQuery = str | Iterable[str] | Mapping[str, str | Iterable[str]]


def _parse_date_span(name: str, value: DateValue) -> dates.DateSpan:
    span = dates.span_of(str(value))
    if not span or span.is_open:
        raise OptionError(f"{name} must be a date such as 1960, 1960-05, 1960-05-14 or 1950s, got {str(value)!r}")
    return span


@dataclass
class DateFilter(IndexedFilter):
    """Select the videos, and the recordings on a tape, whose date range has a day within the given one."""

    parameters = (
        FilterParameter("from_date", str, "Footage that may be from this year, month, day or decade, or later."),
        FilterParameter("to_date", str, "Footage that may be from this year, month, day or decade, or earlier."),
        FilterParameter("after", str, "Footage that may be from after this year, month, day or decade."),
        FilterParameter("before", str, "Footage that may be from before this year, month, day or decade."),
    )
    relative_cost = 3

    # Inclusive date ordinals.
    first_day: int
    last_day: int

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        span_by_name = {
            parameter.name: _parse_date_span(parameter.name, value)
            for parameter in cls.parameters
            if (value := values.get(parameter.name)) is not None
        }
        if not span_by_name:
            return None
        first_day, last_day = date.min.toordinal(), date.max.toordinal()
        for name, (earliest, latest) in span_by_name.items():
            match name:
                case "from_date":
                    first_day = max(first_day, earliest.toordinal())
                case "after":
                    first_day = max(first_day, latest.toordinal() + 1)
                case "to_date":
                    last_day = min(last_day, latest.toordinal())
                case _:
                    last_day = min(last_day, earliest.toordinal() - 1)
        if first_day > last_day:
            bounds = " and ".join(f"{name} ({values[name]})" for name in span_by_name)
            raise OptionError(f"{bounds} must have at least one day between them")
        return cls(first_day, last_day)

    def run_queries(self, catalog: Catalog, description_ids: set[int], level: SegmentLevel | None) -> None:
        self._keys_by_description: dict[int, list[int]] = defaultdict(list)
        for key, _, _ in catalog.find_date_ranges(self.first_day, self.last_day):
            self._keys_by_description[key >> DESCRIPTION_ID_SHIFT].append(key)
        self.tier_by_description = dict.fromkeys(self._keys_by_description, Tier.SENTENCE)

    def list_passages(self, columns: SegmentColumns) -> list[Passage]:
        keys = self._keys_by_description[columns.description_id]
        return [Passage(key, *span) for key, span in zip(keys, columns.get_spans_by_key(keys).tolist(), strict=True)]

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        keys = self._keys_by_description[columns.description_id]
        if decode_level(keys[0]) is SegmentLevel.VIDEO:  # A match on the whole video applies to every segment.
            return np.ones(len(columns.get_segments(level)), bool)
        return compute_overlap_mask(columns.get_spans_by_key(keys), columns.get_spans(level))

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        if undated_count := catalog.count_undated_descriptions():
            total_count = len(catalog.get_description_ids())
            yield SearchNotice(
                f"videos that have no date are left out: {undated_count} of {total_count}",
                format_excluded_videos(undated_count, total_count, "that have no date"),
            )


def _iter_names_and_texts(field: FieldQuery) -> Iterator[tuple[str, str]]:
    """Yield (field name, text). The text of an exact value starts with `=`."""
    if isinstance(field, Mapping):
        for name, texts in field.items():
            yield from ((name, str(text)) for text in (texts if isinstance(texts, list | tuple | set) else [texts]))
    else:
        yield from (item.partition("=")[::2] for item in ([field] if isinstance(field, str) else field))


@dataclass
class FieldFilter(IndexedFilter):
    """Select videos by their metadata fields.

    Each field that `field` names must match one of its queries or exact values. Every `genre` and `keyword` must match.
    """

    parameters = (
        FilterParameter("field", list, "`NAME=QUERY` or `NAME==VALUE`, for a field of the video's catalogue record."),
        FilterParameter("genre", list, "A whole genre in the video's catalogue record. If repeated, all must match."),
        FilterParameter("keyword", list, "A whole keyword in the video's record. If repeated, all must match."),
    )
    relative_cost = 3

    field_queries: list[tuple[str, Query]]

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        texts_by_field = defaultdict(list)
        for name, text in _iter_names_and_texts(values.get("field") or ()):
            if not name.strip() or not text.removeprefix("=").strip():
                raise OptionError(f"field must have the form NAME=WORDS, such as genre=newsreel, got {name or text!r}")
            texts_by_field[resolve_field_name(name)].append(text)
        query_by_field = {
            name: parse_query(
                [text for text in texts if not text.startswith("=")],
                f"field {name!r}",
                exact_values=[text[1:] for text in texts if text.startswith("=")],
            )
            for name, texts in texts_by_field.items()
        }
        field_queries = list(query_by_field.items())
        for name in ("genre", "keyword"):
            raw_values = values.get(name) or ()
            exact_values = list(dict.fromkeys([raw_values] if isinstance(raw_values, str) else raw_values))
            if len(exact_values) > MAX_EXACT_VALUE_COUNT:
                raise LimitError(f"{name} may have at most {MAX_EXACT_VALUE_COUNT} values, got {len(exact_values)}")
            field_queries += [(name, parse_query([], name, exact_values=[value])) for value in exact_values]
        return cls(field_queries) if field_queries else None

    def run_queries(self, catalog: Catalog, description_ids: set[int], level: SegmentLevel | None) -> None:
        self.tier_by_description = dict.fromkeys(description_ids, Tier.SENTENCE)
        searches = []
        for name, query in self.field_queries:
            scope = TextScope((BlockKind.RECORD,), (encode_field_source(name),))
            searches.append(TextSearch(catalog, query, scope, self.tier_by_description))
            # The order of a field's words says nothing about a hit, so only a variant lowers its rank.
            self.tier_by_description = {
                description_id: tier if tier == Tier.VARIANT else self.tier_by_description[description_id]
                for description_id, tier in searches[-1].find_video_tiers().items()
            }
        self.text_searches = searches

    def list_passages(self, columns: SegmentColumns) -> list[Passage]:
        key = encode_segment_key(columns.description_id, SegmentLevel.VIDEO)
        tier = self.tier_by_description[columns.description_id]
        return [Passage(key, start, end, tier) for start, end in columns.get_spans(SegmentLevel.VIDEO).tolist()]

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        return np.ones(len(columns.get_segments(level)), bool)

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        stored_names = catalog.get_field_names()
        hint = f"; there are {', '.join(stored_names)}" if stored_names else ""
        for name in dict(self.field_queries):
            if name not in stored_names:
                yield f"no video has the field {name!r}{hint}"
