"""Build the view model of the offline page for the hits of a search."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from mp7gen.model import Opening, Shot, Span
from mp7gen.model.segments import SegmentLevel, find_continuous_moves
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.store.search.search_results import Hit
from mp7gen.web.cards import (
    Card,
    collect_shot_annotations,
    find_overlapping_shots,
    find_representative_time,
    format_count,
    list_camera_motions,
)
from mp7gen.web.hit_cards import build_hit_card
from mp7gen.web.thumbnail_provider import ThumbnailProvider
from mp7gen.web.thumbnails import compute_page_aspect_ratio

MAX_HITS_PER_PAGE = 500


def build_search_context(hits: Iterable[Hit], title: str, thumbnail_provider: ThumbnailProvider) -> dict[str, Any]:
    """Return the template context for search.html, with the first `MAX_HITS_PER_PAGE` of `hits` in order."""
    listed_hits = list(islice(hits, MAX_HITS_PER_PAGE + 1))
    warnings = [f"Only the first {MAX_HITS_PER_PAGE} hits are shown."] if len(listed_hits) > MAX_HITS_PER_PAGE else []
    del listed_hits[MAX_HITS_PER_PAGE:]
    hit_indexes_by_path = defaultdict(list)
    for hit_index, hit in enumerate(listed_hits):
        hit_indexes_by_path[hit.description].append(hit_index)

    cards = {}
    thumbnail_provider.set_expected_counts(len(listed_hits))
    for description_path, hit_indexes in hit_indexes_by_path.items():
        description = read(description_path)
        shots, openings = description.shots, description.get_shot_openings()
        video_hits = [listed_hits[hit_index] for hit_index in hit_indexes]
        shots_by_hit = [find_overlapping_shots(shots, hit.span) for hit in video_hits]
        seconds = list(map(_get_thumbnail_time, video_hits, shots_by_hit, strict=True))
        thumbnails, source_index = thumbnail_provider.add_described_video(
            description, seconds, description_path, spans=[hit.span for hit in video_hits]
        )
        for hit_index, hit, hit_shots, thumbnail in zip(hit_indexes, video_hits, shots_by_hit, thumbnails, strict=True):
            card = _add_shot_attributes(build_hit_card(hit), hit, hit_shots, openings)
            cards[hit_index] = replace(card, thumbnail=thumbnail, source_index=source_index)
    return {
        "title": title,
        "header_items": [format_count(len(listed_hits), "hit"), format_count(len(hit_indexes_by_path), "video")],
        "warnings": warnings + thumbnail_provider.warnings,
        "aspect_ratio": compute_page_aspect_ratio([card.thumbnail for card in cards.values()]),
        "player_sources": thumbnail_provider.player_sources,
        "cards": [cards[hit_index] for hit_index in range(len(listed_hits))],
    }


def _get_thumbnail_time(hit: Hit, shots: list[Shot]) -> float:
    """Return the time in seconds of the frame that matched, or else of a representative frame of `shots`."""
    return find_representative_time(shots, hit.span) if hit.moment is None else float(hit.moment)


def _add_shot_attributes(card: Card, hit: Hit, shots: list[Shot], openings: dict[str, Opening]) -> Card:
    """Return `card` with the motions and transitions to filter by, as `search` defines them at `hit.level`."""
    if hit.media.is_audio_only:
        return card
    motions = list_camera_motions(shots, hit.span)
    if hit.level is SegmentLevel.MICRO_SEGMENT:
        segment_motions = [
            move.motion for shot in shots for move in find_continuous_moves(shot) if move.span == hit.span
        ]
        motions = tuple(map(str, segment_motions)) or motions
    elif hit.level is SegmentLevel.KEYFRAME:
        motions = list_camera_motions(shots, Span(hit.video_span.start, hit.video_span.end_exclusive))
    is_at_shot_start = shots and shots[0].span.start == hit.span.start
    return replace(
        card,
        transition=openings[shots[0].id].kind or "" if is_at_shot_start else "",
        transition_kinds=tuple({str(kind) for shot in shots if (kind := openings[shot.id].kind)}),
        motions=motions,
        note="" if motions or len(shots) == 1 else card.note,
        annotations=collect_shot_annotations(shots[0]) if len(shots) == 1 else (),
    )
