"""API routes that query the store: `search`, `duplicates` and `compare`."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query

from mp7gen.server import schemas
from mp7gen.server.routes.dependencies import (
    ServerStateDependency,
)
from mp7gen.server.search_facets import serialize_facets
from mp7gen.server.search_requests import SearchRequest, count_search_facets, run_search
from mp7gen.server.search_workers import share_request_checks
from mp7gen.store.search.search_results import Hit

router = APIRouter(prefix="/api")


@router.get("/search")
@share_request_checks
def search_store(
    server_state: ServerStateDependency, search_request: Annotated[SearchRequest, Query()]
) -> dict[str, Any]:
    """Search the store. The response has the keys `hits`, `more`, `notices`, `shown` and `shown_notices`."""
    results = run_search(server_state, search_request)
    summary_by_path = server_state.run_with_catalog(lambda catalog: results.get_summaries(server_state, catalog))

    def serialize_hits(hits: list[Hit]) -> list[dict[str, Any]]:
        stored_hits = (hit for hit in hits if hit.description in summary_by_path)
        return [schemas.serialize_hit(hit, summary_by_path[hit.description]) for hit in stored_hits]

    return {
        "hits": serialize_hits(results.hits),
        "more": results.has_next_page,
        "shown": serialize_hits(results.semantic_hits),
        "notices": server_state.format_user_messages(results.warnings),
        "shown_notices": server_state.format_user_messages(results.semantic_warnings),
    }


@router.get("/search/facets")
@share_request_checks
def count_hits(
    server_state: ServerStateDependency, search_request: Annotated[SearchRequest, Query()]
) -> dict[str, Any]:
    """Count all the hits of a search, and their videos: in total, and by `decade`, `genre` and `keyword`."""
    facets, is_ranked = count_search_facets(server_state, search_request)
    return serialize_facets(facets, is_ranked=is_ranked)


@router.get("/duplicates")
def get_duplicates(server_state: ServerStateDependency) -> dict[str, Any]:
    """Return `pairs` as in `duplicates --json`. It is null while the scan is running, and the client should poll."""
    scan = server_state.poll_duplicates()
    if scan.pairs is None:
        return {"pairs": None, "share_done": scan.progress_fraction}
    description_paths = [path for pair in scan.pairs for path in (pair.description, pair.other_description)]
    summary_by_path = server_state.run_with_catalog(
        lambda catalog: server_state.get_summaries_by_path(catalog, description_paths)
    )
    pairs = [
        {
            "relation": pair.relation,
            "video": summary_by_path[pair.description].key,
            "other_video": other_summary.key,
            "seconds": pair.seconds,
            "matched_by": pair.matched_by,
            "sound": pair.sound,
            "different_sound_seconds": pair.different_sound_seconds,
            "mixes": pair.mixes,
            "other_mixes": pair.other_mixes,
            "is_true_copy": pair.is_true_copy,
            "identifier": pair.identifier,
            "title": pair.title,
            "rights": pair.rights,
            "other_identifier": pair.other_identifier,
            "other_title": pair.other_title,
            "other_rights": pair.other_rights,
            "parts": [schemas.serialize_match(part, other_summary) for part in pair.parts],
        }
        for pair in scan.pairs
        if pair.description in summary_by_path and (other_summary := summary_by_path.get(pair.other_description))
    ]
    return {"pairs": pairs, "share_done": 1}


@router.get("/compare")
def compare_versions(server_state: ServerStateDependency, a: str, b: str) -> dict[str, Any]:
    """Return the `changes` from video `a` to video `b`, as in `compare --json`."""
    path_a, path_b = server_state.get_summary(a).row.path, server_state.get_summary(b).row.path
    return {"changes": [asdict(change) for change in server_state.job_runner.compare_versions(path_a, path_b)]}
