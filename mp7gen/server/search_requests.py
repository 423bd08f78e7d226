"""Parse the query parameters of a search, run it, and paginate its hits."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Semaphore
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from mp7gen.errors import Mp7genError, OptionError
from mp7gen.server.search_facets import get_facets, is_ranked_search
from mp7gen.server.search_workers import search_in_worker
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.search import Hits, search
from mp7gen.store.search.facets import Facets
from mp7gen.store.search.filters.filter_registry import FILTER_PARAMETER_NAMES, FILTER_PARAMETERS, drop_empty_filters
from mp7gen.store.search.notices import SearchNotice
from mp7gen.store.search.search_results import Hit
from mp7gen.store.search.text.query_parser import parse_query

logger = logging.getLogger(__name__)

DEFAULT_PAGE_SIZE = 60
MAX_PAGE_SIZE = 1000
MAX_TOTAL_HITS = 100_000  # Across all pages.
SEMANTIC_HIT_LIMIT = 24
PICTURES_UNAVAILABLE_TEXT = "The pictures cannot be searched at the moment."

# Threads share the GIL, so more concurrent searches would finish no sooner, and would starve edit requests.
_SEARCH_SEMAPHORE = Semaphore(2)
# Separate, because embedding a new sentence takes as long as several other searches, and does not hold the GIL.
_RANKED_SEARCH_SEMAPHORE = Semaphore(2)
_FACET_LOCK = Lock()  # Separate, so that no page of hits waits for the counts of an earlier search.

# The pydantic annotation and the default for each `FilterParameter.value_type`.
_FIELD_BY_VALUE_TYPE: dict[type, tuple[Any, Any]] = {
    str: (str | None, None),
    float: (Annotated[float | None, Field(allow_inf_nan=False)], None),
    list: (list[str], []),
}


class Pagination(BaseModel):
    """The query parameters that select one page of a list."""

    model_config = ConfigDict(extra="forbid")

    page: int = Field(default=1, ge=1)
    per_page: int = Field(default=DEFAULT_PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_values(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        """Drop empty values, which an HTML form sends for the fields that were left blank."""
        parameters = {
            name: list(filter(None, value)) if isinstance(value, list) else value for name, value in parameters.items()
        }
        return {name: value for name, value in parameters.items() if value != ""}

    @property
    def page_slice(self) -> slice:
        return slice((self.page - 1) * self.per_page, self.page * self.per_page)


class PagePagination(Pagination):
    """`Pagination` for an HTML page. Mail clients add their own parameters to a link, so unknown ones are ignored."""

    model_config = ConfigDict(extra="ignore")


def _create_filter_model() -> type[Pagination]:
    """Return a subclass of `Pagination` that has a field for each parameter of each search filter."""
    fields: dict[str, Any] = {}
    for parameter in FILTER_PARAMETERS:
        annotation, default = _FIELD_BY_VALUE_TYPE[parameter.value_type]
        fields[parameter.name] = annotation, Field(default=default, description=parameter.description)
    return create_model("FilterRequest", __base__=Pagination, **fields)


if TYPE_CHECKING:  # A type checker does not accept a base class that is created at run time.
    _FilterRequest = Pagination
else:
    _FilterRequest = _create_filter_model()


class SearchRequest(_FilterRequest):
    """The query parameters of a search: the fields below, and every filter of `mp7gen search`."""

    q: str = Field(default="", max_length=500, description="Words to find, or a sentence that describes the image.")
    within: Literal["all", "text", "said", "written", "shows"] = Field(
        default="all",
        description="Where to find `q`. `all` returns the `text` hits, and the best `shows` hits as `shown`.",
    )
    like: list[str] = Field(default=[], description="Examples: `VIDEO#SEGMENT`, or the id of an upload.")
    shows: str = Field(default="", max_length=500, description="A sentence by which to rank the hits' images.")
    not_shows: list[Annotated[str, Field(max_length=500)]] = Field(
        default=[], description="Subjects that lower the rank of the hits that show them."
    )

    @property
    def picture_texts(self) -> dict[str, Any]:
        """The values of `shows` and `not_shows` that are not blank, as keywords of `search`."""
        subjects = list(filter(str.strip, self.not_shows))
        return drop_empty_filters({"shows": self.shows.strip() or None, "not_shows": subjects})

    @property
    def filters(self) -> dict[str, Any]:
        return drop_empty_filters({name: getattr(self, name) for name in FILTER_PARAMETER_NAMES})

    @property
    def is_empty(self) -> bool:
        return not (self.q.strip() or self.like or self.picture_texts or self.filters)


@dataclass
class SearchResultPage:
    """One page of search hits."""

    hits: list[Hit] = field(default_factory=list)
    has_next_page: bool = False
    # Matched by image content, where `hits` are matched by text.
    semantic_hits: list[Hit] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Some are instances of `SearchNotice`.
    semantic_warnings: list[str] = field(default_factory=list)  # Those that concern only `semantic_hits`.

    def get_summaries(self, server_state: ServerState, catalog: Catalog) -> dict[Path, ServedSummary]:
        return server_state.get_summaries_by_path(catalog, (hit.description for hit in self.hits + self.semantic_hits))


def _build_search_options(
    server_state: ServerState, search_request: SearchRequest
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Return the keywords of `search` for the hits, and those for the semantic hits or None if there are to be none."""
    query_text, picture_options = search_request.q.strip(), search_request.picture_texts
    if search_request.like:
        picture_options["like"] = [_resolve_example(server_state, example) for example in search_request.like]
    search_options, semantic_options = search_request.filters | picture_options, None
    searches_everything = bool(query_text) and search_request.within == "all" and "shows" not in picture_options
    if searches_everything and server_state.has_track_kind("pictures", refresh=True):
        semantic_options = search_options | {"shows": query_text, "sort": None}
        search_options.pop("not_shows", None)  # Ranking the text hits would omit those in videos without embeddings.
    if query_text and search_request.within == "shows":
        search_options["shows"] = "; ".join(filter(None, [query_text, picture_options.get("shows")]))
    elif query_text:
        keyword = "text" if search_request.within == "all" else search_request.within
        if other_queries := search_options.get(keyword):  # The request has that filter too, and both must match.
            parse_query([query_text], "q")  # Report a syntax error at its position in what the user typed.
            parse_query(other_queries, keyword)
            search_options[keyword] = [f"({other_query}) ({query_text})" for other_query in other_queries]
        else:
            search_options[keyword] = query_text
    # The form keeps its order when the words are cleared, or when a ranked search follows.
    if is_ranked_search(search_options) or not search_options.keys() & {"text", "said", "written"}:
        search_options.pop("sort", None)
    return search_options, semantic_options


def _search_store(server_state: ServerState, limit: int, search_options: dict[str, Any]) -> Hits:
    is_ranked = is_ranked_search(search_options)
    if server_state.is_large_store and not is_ranked:  # Only this process loads the picture model.
        return search_in_worker(server_state, search_options | {"limit": limit})
    with _RANKED_SEARCH_SEMAPHORE if is_ranked else _SEARCH_SEMAPHORE:
        return search(server_state.store, pictures_model=server_state.pictures_model, limit=limit, **search_options)


def run_search(server_state: ServerState, search_request: SearchRequest) -> SearchResultPage:
    """Return the requested page of hits. The first page of a search within "all" also has semantic hits."""
    if search_request.page_slice.stop > MAX_TOTAL_HITS:
        raise OptionError(
            f"page * per_page must be at most {MAX_TOTAL_HITS:,}, got {search_request.page_slice.stop:,}; "
            "narrow the search, or use `mp7gen search`"
        )
    search_options, semantic_options = _build_search_options(server_state, search_request)
    hits = _search_store(server_state, search_request.page_slice.stop, search_options)
    results = SearchResultPage(hits[search_request.page_slice], hits.more, warnings=list(hits.notices))
    results.warnings += (
        SearchNotice(
            f"Not searched: {problem.message}", f"{problem.path.name} cannot be read, so its video was not searched."
        )
        for problem in hits.problems
    )
    if semantic_options and search_request.page == 1:
        try:
            results.semantic_hits = semantic_hits = _search_store(server_state, SEMANTIC_HIT_LIMIT, semantic_options)
            results.semantic_warnings = [notice for notice in semantic_hits.notices if notice not in hits.notices]
        except Mp7genError as error:  # The text hits are still returned.
            message = f"The pictures were not searched: {error}"
            logger.warning("%s", message)
            results.semantic_warnings = [SearchNotice(message, PICTURES_UNAVAILABLE_TEXT)]
    return results


def count_search_facets(server_state: ServerState, search_request: SearchRequest) -> tuple[Facets, bool]:
    """Return the counts of the hits, or of the semantic hits if there are no others, and whether they are ranked."""
    search_options, semantic_options = _build_search_options(server_state, search_request)
    with _FACET_LOCK:
        facets = get_facets(server_state, search_options)
        if not facets.hit_count and semantic_options:
            return get_facets(server_state, semantic_options), True
    return facets, is_ranked_search(search_options)


def _resolve_example(server_state: ServerState, like: str) -> str:
    """Convert `like`, an upload id or `VIDEO#SEGMENT`, to the path that `search` takes. No other file can be named."""
    key, separator, segment_id = like.rpartition("#")
    if not separator:
        return str(server_state.uploads[like].path)
    if "/" in segment_id or "\\" in segment_id or not segment_id.isprintable():
        raise OptionError(f"`like` must have a segment id after #, got {segment_id!r}")
    return f"{server_state.get_summary(key).row.path}#{segment_id}"
