"""Build the queue of low-confidence boundaries for manual review. Field names are the API's JSON keys."""

from dataclasses import dataclass
from typing import Self

from mp7gen.server.linked_thumbnails import build_player_source
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState
from mp7gen.store.catalog import Catalog
from mp7gen.store.video_summary import SegmentBoundary
from mp7gen.web.player_source import PlayerSource


@dataclass(frozen=True)
class LowConfidenceBoundary:
    """The boundary that starts `segment`. `after` and `before` are the times of the adjacent ones of its `level`."""

    segment: str
    level: str  # "shot" or "scene"
    time: float
    after: float
    before: float
    confidence: float
    transition: str
    shot_starts: tuple[float, ...]  # For a scene, the start of each shot from `after` to `before`.

    @classmethod
    def from_boundary(cls, boundary: SegmentBoundary) -> Self:
        return cls(
            segment=boundary.segment_id,
            level=boundary.level,
            time=boundary.seconds,
            after=boundary.previous_seconds,
            before=boundary.next_seconds,
            confidence=boundary.confidence,
            transition=boundary.transition,
            shot_starts=boundary.shot_start_seconds,
        )


@dataclass(frozen=True)
class ReviewQueue:
    """One video's low-confidence boundaries: those of scenes and then those of shots, each in time order.

    `next` is the key of the video to review next, and `waiting` counts the boundaries in all other online videos.
    """

    video: str | None = None
    revision: str | None = None
    film: PlayerSource | None = None
    address: str | None = None  # The video's URL in the API.
    content: str | None = None  # Cache-busting tag for image URLs.
    boundaries: tuple[LowConfidenceBoundary, ...] = ()
    next: str | None = None
    waiting: int = 0
    offline: int = 0  # Number of low-confidence boundaries in offline videos.


def build_review_queue(
    server_state: ServerState, catalog: Catalog, requested_summary: ServedSummary | None
) -> ReviewQueue:
    """Return the queue for `requested_summary`, or else for the first online video by title that needs review."""
    pending_summaries = [summary for summary in server_state.list_summaries(catalog) if summary.low_confidence_count]
    online_summaries = sorted((summary for summary in pending_summaries if summary.get_file_stat()), key=_get_sort_key)
    offline_count = _count_boundaries(pending_summaries) - _count_boundaries(online_summaries)
    selected_summary = requested_summary or next(iter(online_summaries), None)
    with catalog.read_transaction():
        # Look it up again, in case the file has changed since it was listed.
        current_summary = server_state.find_summary(catalog, selected_summary.row.name) if selected_summary else None
        if not current_summary:
            return ReviewQueue(offline=offline_count)
        boundaries = current_summary.read_low_confidence_boundaries(catalog)
    other_summaries = [summary for summary in online_summaries if summary.key != current_summary.key]
    later_summaries = [
        summary for summary in other_summaries if _get_sort_key(summary) > _get_sort_key(current_summary)
    ]
    next_summary = next(iter(later_summaries or other_summaries), None)
    return ReviewQueue(
        video=current_summary.key,
        revision=current_summary.revision,
        film=build_player_source(current_summary),
        address=current_summary.api_url,
        content=current_summary.content_tag,
        boundaries=tuple(map(LowConfidenceBoundary.from_boundary, boundaries)),
        next=next_summary.key if next_summary else None,
        waiting=_count_boundaries(other_summaries),
        offline=offline_count,
    )


def _count_boundaries(summaries: list[ServedSummary]) -> int:
    return sum(summary.low_confidence_count for summary in summaries)


def _get_sort_key(summary: ServedSummary) -> tuple[str, str]:
    return summary.sortable_title, summary.key
