"""Full-text filters: `text` searches every segment, and `said` and `written` search the cues of some tracks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.errors import OptionError
from mp7gen.model import TrackKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.model.track_kinds import TRACK_KINDS_BY_FILTER
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.search_filter import FilterParameter, IndexedFilter
from mp7gen.store.search.notices import SearchNotice, format_excluded_videos
from mp7gen.store.search.text.block_batch import TextScope
from mp7gen.store.search.text.description_matches import Passage
from mp7gen.store.search.text.phrase_matching import Tier
from mp7gen.store.search.text.query_parser import Query, parse_query
from mp7gen.store.search.text.text_search import TextSearch
from mp7gen.store.segment_columns import Mask, SegmentColumns
from mp7gen.store.text.text_block import BlockKind, encode_track_source


@dataclass
class TextFilter(IndexedFilter):
    """Select segments by the words in any metadata field, title, annotation or cue."""

    parameters = (FilterParameter("text", list, "A query on any field, annotation or track."),)
    relative_cost = 4

    query: Query
    # The latest search of this filter or of a copy, which shares the list.
    _latest_searches: list[TextSearch] = field(default_factory=list, compare=False, repr=False)

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        name = cls.parameters[0].name
        value = values.get(name)
        texts = [] if value is None else [value] if isinstance(value, str) or not np.iterable(value) else list(value)
        if not all(isinstance(text, str) for text in texts):
            raise OptionError(f"{name} must be a string or a list of strings, got {value!r}")
        return cls(parse_query(texts, name)) if texts else None

    def get_scope(self) -> TextScope:
        return TextScope(tuple(BlockKind))

    def run_queries(self, catalog: Catalog, description_ids: set[int], level: SegmentLevel | None) -> None:
        self.text_search = TextSearch(catalog, self.query, self.get_scope(), description_ids, *self._latest_searches)
        self._latest_searches[:] = [self.text_search]
        self.text_searches = [self.text_search]
        if level is None:
            self.tier_by_description = self.text_search.find_passage_tiers()
        else:  # A video that has an excluded word may have segments that do not.
            self.tier_by_description = self.text_search.find_video_tiers(ignores_negation=True)

    def list_passages(self, columns: SegmentColumns) -> list[Passage]:
        return self.text_search.list_passages(columns.description_id)

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        return self.compute_tiers(columns, level) < int(Tier.NONE)

    def compute_tiers(self, columns: SegmentColumns, level: SegmentLevel) -> NDArray[np.intp]:
        if not len(columns.get_spans(level)):  # Another process may have removed the description since its batch ran.
            return np.zeros(0, np.intp)
        return self.text_search.get_segment_tiers(columns.description_id, level).astype(np.intp)


class TrackTextFilter(TextFilter):
    """Select segments by the words in the cues of `track_kinds` only."""

    track_kinds: ClassVar[tuple[TrackKind, ...]]  # The first is the kind that a recognition pass of that name adds.

    def get_scope(self) -> TextScope:
        return TextScope((BlockKind.SEGMENTS,), tuple(map(encode_track_source, self.track_kinds)))

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        if excluded_count := catalog.count_descriptions_without_tracks(self.track_kinds):
            pass_name, *other_kinds = self.track_kinds
            missing_tracks = " and ".join([f"the {pass_name} pass", *other_kinds])
            total_count = len(catalog.get_description_ids())
            reason = "without a transcript" if pass_name is TrackKind.SPEECH else "whose writing has not been read"
            yield SearchNotice(
                f"videos that lack {missing_tracks} are left out: {excluded_count} of {total_count};"
                f" `mp7gen ingest --store DIR --recognise {pass_name}` adds it",
                format_excluded_videos(excluded_count, total_count, reason),
            )

    def run_queries(self, catalog: Catalog, description_ids: set[int], level: SegmentLevel | None) -> None:
        super().run_queries(catalog, description_ids, level)
        # A negation alone would also select the videos that the warning says are left out.
        for description_id in self.tier_by_description.keys() - self.text_search.find_ids_with_text():
            del self.tier_by_description[description_id]


class SaidFilter(TrackTextFilter):
    parameters = (FilterParameter("said", list, "A query on recognised speech and subtitles."),)
    track_kinds = TRACK_KINDS_BY_FILTER["said"]


class WrittenFilter(TrackTextFilter):
    parameters = (FilterParameter("written", list, "A query on recognised on-screen text."),)
    track_kinds = TRACK_KINDS_BY_FILTER["written"]
