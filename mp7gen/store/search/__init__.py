"""Search a store by filters, a sentence, image similarity or XPath. The rest of `store` never imports this."""

from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from itertools import islice
from typing import Unpack

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.database import CorruptCatalogError
from mp7gen.store.published_store import PublishedStore
from mp7gen.store.search.filters.filter_registry import Filters
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.hit_order import iter_filtered_hits
from mp7gen.store.search.picture_query import parse_picture_query
from mp7gen.store.search.published_hits import publish_hit
from mp7gen.store.search.search_results import Hit, SearchDiagnostics

DEFAULT_RANKED_LIMIT = 20


class Hits(list[Hit]):
    """A list of hits, with the search's diagnostics.

    `more` is True if the limit omitted hits, `problems` lists the files that could not be searched, and `notices` holds
    warnings.
    """

    def __init__(self, hits: Iterable[Hit], diagnostics: SearchDiagnostics) -> None:
        super().__init__(hits)
        self.more = diagnostics.has_more_hits
        self.problems = diagnostics.problems
        self.notices = diagnostics.warnings


def search(
    store: StrPath,
    *,
    like: StrPath | Iterable[StrPath] | None = None,
    shows: str | None = None,
    not_shows: str | Iterable[str] | None = None,
    pictures_model: StrPath | None = None,
    xpath: str | None = None,
    limit: int | None = None,
    **filters: Unpack[Filters],
) -> Hits:
    """Return the segments in `store` that pass every filter, sorted by file name and then by time.

    Closer matches of a text query come first, and variant spellings last.

    filters: the options of `mp7gen search`, such as `motion="pan"` or `min_duration=3`. `Filters` lists them.
    like: the path of an image, or a stored shot as "DESCRIPTION#ID", or a list. Hits are then sorted by distance.
    shows: a sentence, such as "a crane on a quay". Hits are then sorted best first. The model stays loaded afterwards.
    not_shows: a subject, or a list of them, that lowers the rank of the segments that show it.
    pictures_model: the name or directory of the embedding model. The default is the one used for the most videos.
    xpath: hits are the segments that contain the nodes that it selects. The prefix `mpeg7:` is bound.
    limit: the maximum number of hits; 0 means all. The default is all, or 20 with `like`, `shows` or `not_shows`.
    """
    diagnostics = SearchDiagnostics()
    hits = stream_hits(
        store,
        filters,
        like=like,
        shows=shows,
        not_shows=not_shows,
        pictures_model=pictures_model,
        xpath=xpath,
        limit=limit,
        remarks=diagnostics,
    )
    return Hits(hits, diagnostics)


def stream_hits(
    store: StrPath,
    filters: Filters,
    *,
    like: StrPath | Iterable[StrPath] | None = None,
    shows: str | None = None,
    not_shows: str | Iterable[str] | None = None,
    pictures_model: StrPath | None = None,
    xpath: str | None = None,
    limit: int | None = None,
    remarks: SearchDiagnostics | None = None,
    progress: ProgressCallback | None = None,
) -> Generator[Hit]:
    """Yield the hits of `search` as they are found.

    `remarks` is filled with the search's diagnostics. `progress` reports the catalog's refresh, if it needs one.
    """
    picture_query = parse_picture_query(shows, not_shows, like)
    is_ranked = picture_query is not None
    if is_ranked and xpath is not None:
        raise OptionError("xpath cannot be combined with shows, not_shows or like")
    if limit is not None and limit < 0:
        raise OptionError(f"limit must be 0 (for all hits) or greater, got {limit}")
    limit = DEFAULT_RANKED_LIMIT if limit is None and is_ranked else limit
    fetch_limit = limit + 1 if limit else None  # One extra hit shows whether the limit omits any.
    diagnostics = remarks or SearchDiagnostics()
    filter_set = FilterSet(filters, default_level=SegmentLevel.SHOT if is_ranked else None)
    if filter_set.is_scored and (is_ranked or xpath is not None):
        raise OptionError("sort by relevance cannot be combined with shows, not_shows, like or xpath")

    def iter_hits(catalog: Catalog) -> Generator[Hit]:
        if picture_query is not None:
            from mp7gen.store.search.ranking import rank_hits

            return rank_hits(catalog, filter_set, picture_query, pictures_model, fetch_limit, diagnostics)
        if xpath is not None:
            from mp7gen.store.search.xpath_hits import iter_xpath_hits

            return iter_xpath_hits(catalog, filter_set, xpath, diagnostics)
        return iter_filtered_hits(catalog, filter_set, fetch_limit)

    yielded_count = 0
    # A corrupt catalog is rebuilt once. The second attempt skips the hits that the first has yielded.
    for retried_errors in ((CorruptCatalogError,), ()):
        with suppress(*retried_errors), Catalog(store, progress=progress) as catalog:
            diagnostics.problems[:] = catalog.problems
            diagnostics.warnings[:] = filter(None, [catalog.warning, *filter_set.iter_warnings(catalog)])
            with closing(iter_hits(catalog)) as hits:
                for hit in islice(hits, yielded_count, None):
                    if limit and yielded_count == limit:
                        diagnostics.has_more_hits = True
                        break
                    yielded_count += 1
                    yield publish_hit(hit, hit.description) if isinstance(store, PublishedStore) else hit
            return
