"""Count the hits of a search request by decade, genre and keyword. The counts are cached until the store changes."""

import json
from collections import OrderedDict
from threading import Lock
from typing import Any, cast

from mp7gen.model.segments import SegmentLevel
from mp7gen.server.search_workers import count_facets_in_worker
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.facets import FacetCount, Facets, count_facets
from mp7gen.store.search.filters.filter_registry import FILTER_PARAMETER_NAMES, Filters
from mp7gen.store.search.filters.filter_set import FilterSet

MAX_FACET_VALUE_COUNT = 50  # Of genres, and of keywords.
_MAX_CACHED_SEARCHES = 32

# A catalog's revision is random, so it also tells stores and publication policies apart.
_facets_by_key: OrderedDict[tuple[str, str], Facets] = OrderedDict()
_cache_lock = Lock()


def is_ranked_search(search_options: dict[str, Any]) -> bool:
    return bool(search_options.keys() & {"like", "shows", "not_shows"})


def get_facets(server_state: ServerState, search_options: dict[str, Any]) -> Facets:
    """Return the counts for `search_options`, the keywords of `search`.

    A ranked search orders every segment that passes its filters, so only its video counts are meaningful.
    """
    filters = {name: search_options[name] for name in set(FILTER_PARAMETER_NAMES) - {"sort"} & search_options.keys()}
    is_ranked = is_ranked_search(search_options)
    needs_embeddings = bool(search_options.keys() & {"shows", "not_shows"})

    def count_uncached_facets(catalog: Catalog) -> Facets:
        description_ids = None
        if needs_embeddings:
            from mp7gen.store.search.showing import select_model

            model = select_model(catalog, server_state.pictures_model)
            description_ids = model.description_ids if model else None
        filter_set = FilterSet(cast(Filters, filters), SegmentLevel.SHOT if is_ranked else None)
        if server_state.is_large_store:
            return count_facets_in_worker(server_state, filter_set, description_ids)
        return count_facets(catalog, filter_set, description_ids)

    def look_up_facets(catalog: Catalog) -> Facets:
        key = catalog.revision, json.dumps([filters, is_ranked, needs_embeddings], sort_keys=True)
        facets = _facets_by_key.get(key) or count_uncached_facets(catalog)
        with _cache_lock:
            _facets_by_key[key] = facets
            _facets_by_key.move_to_end(key)
            while len(_facets_by_key) > _MAX_CACHED_SEARCHES:
                _facets_by_key.popitem(last=False)
        return facets

    return server_state.run_with_catalog(look_up_facets)


def list_facet_counts(facets: Facets, *, is_ranked: bool) -> dict[str, list[FacetCount]]:
    """Return the decades, and the most frequent genres and keywords, by the name of the facet."""

    def select_most_frequent(counts: list[FacetCount]) -> list[FacetCount]:
        return (sorted(counts, key=lambda count: -count.video_count) if is_ranked else counts)[:MAX_FACET_VALUE_COUNT]

    return {
        "decade": facets.decades,
        "genre": select_most_frequent(facets.genres),
        "keyword": select_most_frequent(facets.keywords),
    }


def serialize_facets(facets: Facets, *, is_ranked: bool) -> dict[str, Any]:
    """Return `facets` for the JSON API. The hit counts of a ranked search are null."""

    def serialize_totals(counts: Facets | FacetCount) -> dict[str, int | None]:
        return {"hits": None if is_ranked else counts.hit_count, "videos": counts.video_count}

    return serialize_totals(facets) | {
        name: [{"value": count.value, **serialize_totals(count)} for count in counts]
        for name, counts in list_facet_counts(facets, is_ranked=is_ranked).items()
    }
