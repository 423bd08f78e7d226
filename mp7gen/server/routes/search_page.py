"""The routes of the search page, and of the counts that it loads after its hits."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import ConfigDict

from mp7gen.dates import DateSpan, span_of
from mp7gen.errors import LimitError, MissingFileError, ModelError, OptionError
from mp7gen.model.track_kinds import RECOGNISED_TRACK_KINDS
from mp7gen.server import schemas
from mp7gen.server.linked_thumbnails import build_listing_thumbnails, build_player_source
from mp7gen.server.routes.dependencies import ServerStateDependency
from mp7gen.server.routes.html_pages import render_page
from mp7gen.server.search_facets import list_facet_counts
from mp7gen.server.search_requests import (
    PICTURES_UNAVAILABLE_TEXT,
    SearchRequest,
    SearchResultPage,
    count_search_facets,
    run_search,
)
from mp7gen.server.search_workers import share_request_checks
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.facets import FacetCount
from mp7gen.store.search.filters.filter_registry import format_filters
from mp7gen.store.search.notices import SearchNotice
from mp7gen.store.search.search_results import Hit
from mp7gen.store.text.tokenizer import normalize_text
from mp7gen.web.cards import Card
from mp7gen.web.hit_cards import build_hit_card
from mp7gen.web.thumbnails import compute_page_aspect_ratio

router = APIRouter(include_in_schema=False)

# The page's names for the parameters that error messages mention.
_LABEL_BY_PARAMETER = {
    "from_date": "the first date",
    "to_date": "the last date",
    "min_duration": "the shortest length",
    "max_duration": "the longest length",
    "min_speed": "the lowest speed",
    "max_speed": "the highest speed",
    "max_confidence": "the confidence",
    "not_shows": "“Not showing”",
    "per_page": "hits per page",
}
_COMMAND_ADVICE_PATTERN = re.compile(r"[;,][^;,`]*`(?:mp7gen|pip) .*")


class SearchPageRequest(SearchRequest):
    """The query parameters of the search page. Mail clients add their own to a link, so unknown ones are ignored."""

    model_config = ConfigDict(extra="ignore")


class FacetLink(NamedTuple):
    """One value in the list of counts. `parameters` select it, or deselect it if it `is_selected`."""

    label: str
    number: int
    is_selected: bool
    parameters: dict[str, object]


def _format_page_message(server_state: ServerState, message: str) -> str:
    """Return `message` as a sentence without commands, backticks or parameter names."""
    text = message.page_text if isinstance(message, SearchNotice) else message
    text = _COMMAND_ADVICE_PATTERN.sub("", text).replace("`", "")
    text = re.sub(r"\b[a-z]+_[a-z]+\b", lambda name: _LABEL_BY_PARAMETER.get(name[0], name[0]), text)
    return server_state.format_user_message(text)


def _iter_misspelling_notices(request: Request) -> Iterator[str]:
    """Yield a notice for each unknown parameter that resembles a known one, as the user probably meant a filter."""
    for name in sorted(request.query_params.keys() - SearchRequest.model_fields.keys()):
        # At 0.8, one wrong letter in five is reported, and `utm_source`, `fbclid`, `source` and `ref` are not.
        for known_name in difflib.get_close_matches(name[:50], SearchRequest.model_fields, n=1, cutoff=0.8):
            yield f"“{name}” in this page's address is not a filter, and was ignored. Did you mean “{known_name}”?"


@router.get("/search")
@share_request_checks
def render_search_page(
    request: Request, server_state: ServerStateDependency, search_request: Annotated[SearchPageRequest, Query()]
) -> HTMLResponse:
    results, error_message = SearchResultPage(), None
    try:
        results = SearchResultPage() if search_request.is_empty else run_search(server_state, search_request)
    except ModelError:
        error_message = PICTURES_UNAVAILABLE_TEXT
    except (OptionError, LimitError, MissingFileError) as error:  # Render the form, so that the user can correct it.
        notices = (argument for argument in error.args if isinstance(argument, SearchNotice))
        error_message = _format_page_message(server_state, next(notices, str(error)))

    def build_result_context(catalog: Catalog) -> dict[str, Any]:
        summary_by_path = results.get_summaries(server_state, catalog)
        with catalog.read_transaction():
            hit_views = _build_hit_views(catalog, results.hits, summary_by_path)
            semantic_views = _build_hit_views(catalog, results.semantic_hits, summary_by_path)
        return {
            "aspect_ratio": compute_page_aspect_ratio([view.card.thumbnail for view in hit_views + semantic_views]),
            "player_sources": [build_player_source(summary) for summary in summary_by_path.values()],
            "hits": hit_views,
            "semantic_hits": semantic_views,
            "field_names": catalog.get_field_names(),
        }

    def format_notices(messages: list[str]) -> list[str]:
        return list(dict.fromkeys(_format_page_message(server_state, message) for message in messages))

    default_title = "More like this" if search_request.like else "Search"
    context = server_state.run_with_catalog(build_result_context) | {
        "title": search_request.q
        or format_filters(search_request.picture_texts | search_request.filters)
        or default_title,
        "search_request": search_request,
        "error_message": error_message,
        "notices": [*_iter_misspelling_notices(request), *format_notices(results.warnings)],
        "semantic_notices": format_notices(results.semantic_warnings),
        "has_next_page": results.has_next_page,
        "missing_pass_names": [str(kind) for kind in RECOGNISED_TRACK_KINDS if not server_state.has_track_kind(kind)],
    }
    return render_page(request, "search_results.html", context, 400 if error_message else 200)


class _HitView(NamedTuple):
    card: Card
    video_summary: ServedSummary
    hit: Hit


def _build_hit_views(catalog: Catalog, hits: list[Hit], summary_by_path: dict[Path, ServedSummary]) -> list[_HitView]:
    """Return a view of each of `hits`, except those whose video is no longer in the store."""
    source_index_by_path = {path: index for index, path in enumerate(summary_by_path)}
    views = []
    for path, group in groupby(hits, lambda hit: hit.description):
        if summary := summary_by_path.get(path):
            video_hits = list(group)
            seconds = [schemas.get_thumbnail_time(hit, summary) for hit in video_hits]
            thumbnails = build_listing_thumbnails(catalog, summary, seconds, [hit.span for hit in video_hits])
            for hit, thumbnail in zip(video_hits, thumbnails, strict=True):
                card = replace(build_hit_card(hit), thumbnail=thumbnail, source_index=source_index_by_path[path])
                views.append(_HitView(card, summary, hit))
    return views


@router.get("/search/facets")
@share_request_checks
def render_facets(
    request: Request, server_state: ServerStateDependency, search_request: Annotated[SearchPageRequest, Query()]
) -> HTMLResponse:
    """Return the counts as an HTML fragment. They need every hit, so the page does not wait for them."""
    facets, is_ranked = count_search_facets(server_state, search_request)
    links_by_facet = {
        name: [_build_facet_link(search_request, name, count, is_ranked=is_ranked) for count in counts]
        for name, counts in list_facet_counts(facets, is_ranked=is_ranked).items()
        if counts
    }
    context = {"facets": facets, "is_ranked": is_ranked, "links_by_facet": links_by_facet}
    return render_page(request, "search_facets.html", context, url_path="/search")


def _build_facet_link(search_request: SearchRequest, name: str, count: FacetCount, *, is_ranked: bool) -> FacetLink:
    number = count.video_count if is_ranked else count.hit_count
    if name != "decade":
        values = getattr(search_request, name)
        other_values = [value for value in values if normalize_text(value) != normalize_text(count.value)]
        is_selected = other_values != values
        return FacetLink(count.value, number, is_selected, {name: other_values + [count.value] * (not is_selected)})
    first_year = int(count.value.removesuffix("s"))
    from_span, to_span = (span_of(search_request.filters.get(bound)) for bound in ("from_date", "to_date"))
    first_day, last_day = from_span.earliest if from_span else date.min, to_span.latest if to_span else date.max
    if first_year <= first_day.year and last_day.year <= first_year + 9:
        return FacetLink(count.value, number, True, {"from_date": None, "to_date": None})
    # The count is of the hits within the current range, so the link must not widen it.
    span = DateSpan(max(first_day, date(first_year or 1, 1, 1)), min(last_day, date(first_year + 9, 12, 31)))
    return FacetLink(count.value, number, False, dict(zip(("from_date", "to_date"), span.format_bounds(), strict=True)))
