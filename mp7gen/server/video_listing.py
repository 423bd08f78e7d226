"""List, filter and sort the stored videos, for the library page and `GET /api/videos`."""

import datetime
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mp7gen import dates
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.text.block_batch import TextScope
from mp7gen.store.search.text.phrase_matching import Tier
from mp7gen.store.search.text.query_parser import parse_query
from mp7gen.store.search.text.text_search import TextSearch
from mp7gen.store.text.text_block import BlockKind
from mp7gen.store.text.tokenizer import tokenize_text

VideoState = Literal["damaged", "offline", "doubtful", "restricted"]
SortOrder = Literal["title", "date", "identifier", "length", "doubtful"]
VIDEO_STATES: tuple[VideoState, ...] = "doubtful", "damaged", "offline", "restricted"


def _get_earliest_date(summary: ServedSummary) -> datetime.date:
    date_span = dates.span_of(summary.row.metadata.date)
    return date_span.earliest if date_span else datetime.date.max


_SORT_KEY_BY_ORDER: dict[SortOrder, Callable[[ServedSummary], Any]] = {
    "title": lambda summary: 0,  # Ties are always sorted by title.
    "date": _get_earliest_date,
    "identifier": lambda summary: (not summary.row.metadata.identifier, summary.sortable_identifier),
    "length": lambda summary: -float(summary.row.span.duration),
    "doubtful": lambda summary: -summary.low_confidence_count,
}


@dataclass(frozen=True)
class VideoListing:
    """A filtered and sorted list of videos. `count_by_state` ignores the state filter, but not the text filter."""

    summaries: list[ServedSummary]
    states_by_summary: dict[ServedSummary, list[VideoState]]
    count_by_state: dict[VideoState, int]
    stored_count: int
    total_seconds: float
    catalog_errors: list[str]
    variant_words: list[str]  # The variant spellings by which the last videos matched.


def get_video_states(summary: ServedSummary) -> list[VideoState]:
    state_flags = (
        summary.low_confidence_count,
        summary.is_corrupt,
        summary.get_file_stat() is None,
        summary.is_restricted,
    )
    return [state for state, is_set in zip(VIDEO_STATES, state_flags, strict=True) if is_set]


def list_videos(
    server_state: ServerState, catalog: Catalog, filter_text: str, state: VideoState | None, order: SortOrder
) -> VideoListing:
    """List the videos that match `filter_text` and, if it is set, have `state`. Sort by `order`, then by title."""
    all_summaries = server_state.list_summaries(catalog)
    variants_by_summary = _filter_by_text(catalog, all_summaries, filter_text)
    text_matches = list(variants_by_summary)
    states_by_summary = {summary: get_video_states(summary) for summary in text_matches}
    sorted_summaries = sorted(
        (summary for summary in text_matches if not state or state in states_by_summary[summary]),
        key=lambda summary: (
            bool(variants_by_summary[summary]),
            _SORT_KEY_BY_ORDER[order](summary),
            summary.sortable_title,
        ),
    )
    state_counts = Counter(name for video_states in states_by_summary.values() for name in video_states)
    return VideoListing(
        summaries=sorted_summaries,
        states_by_summary=states_by_summary,
        count_by_state={name: state_counts[name] for name in VIDEO_STATES},
        stored_count=len(all_summaries),
        total_seconds=sum(float(summary.row.span.duration) for summary in sorted_summaries),
        catalog_errors=[problem.message for problem in catalog.problems],
        variant_words=sorted({word for summary in sorted_summaries for word in variants_by_summary[summary]}),
    )


def _filter_by_text(
    catalog: Catalog, summaries: Sequence[ServedSummary], filter_text: str
) -> dict[ServedSummary, list[str]]:
    """Return the videos whose metadata or file name matches the query, each with the variant spellings it needed.

    A substring of a word is enough, since the user may still be typing.
    """
    if not tokenize_text(filter_text):
        return {summary: [] for summary in summaries}
    query, scope = parse_query([filter_text], "words"), TextScope((BlockKind.RECORD,), is_library=True)
    with catalog.read_transaction():
        text_search = TextSearch(catalog, query, scope, (summary.row.id for summary in summaries))
        tier_by_id = text_search.find_video_tiers()
        return {
            summary: text_search.get_matches(summary.row.id).list_variants() if tier == Tier.VARIANT else []
            for summary in summaries
            if (tier := tier_by_id.get(summary.row.id)) is not None
        }
