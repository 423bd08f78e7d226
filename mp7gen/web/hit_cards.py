"""Build the card of a search hit from the catalog's data, without reading its description."""

from mp7gen.model import TrackKind
from mp7gen.model.audio_labels import get_level_noun
from mp7gen.model.segments import SegmentLevel
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.store.search.search_results import Hit
from mp7gen.store.search.text.excerpts import Excerpt
from mp7gen.web.cards import (
    Card,
    Quote,
    drop_empty_details,
    format_count,
    format_duration,
    format_term,
    format_video_time,
    get_boundary_status,
    get_video_name,
)
from mp7gen.web.player_source import VideoProperties

MAX_QUOTES_PER_HIT = 6


def build_hit_card(hit: Hit) -> Card:
    """Build a card without a thumbnail from `hit` alone, without reading its description."""
    video_span = hit.video_span
    video = VideoProperties(hit.media, video_span)
    file_name = get_video_name(hit.media, hit.description)
    confidence_text = None if hit.confidence is None else f"confidence {hit.confidence:.2f}"
    is_shot, quotes = hit.level is SegmentLevel.SHOT, _build_hit_quotes(hit)
    # A cue's text is already in `quotes`, with its model name.
    summary = "" if hit.level is SegmentLevel.CUE else hit.summary
    details = {
        "File": file_name,
        "Segment": f"the whole {get_level_noun(hit.media, 'video')}"
        if hit.level is SegmentLevel.VIDEO
        else hit.segment,
        "Length": format_duration(hit.span.duration),
        "Described as": summary,
        "Its start" if is_shot else "Its words": "set by a person" if hit.set_by == "person" else confidence_text,
        "Score": None if hit.score is None else f"{hit.score:.3f}, by {hit.model or 'relevance'}",
        "Variant": _format_variants(hit),
        "Distance": "" if hit.distance is None else f"{hit.distance:.3f}",
        "Value": hit.value,
        "Identifier": hit.identifier,
        "Date": hit.date,
        "Rights": hit.rights,
    }
    percent_per_second = 100 / (video_span.duration or 1)
    return Card(
        name=hit.title or file_name,
        start=hit.start,
        end=hit.end,
        timecode=format_video_time(video, hit.span.start),
        end_timecode=format_video_time(video, hit.span.end_exclusive, is_end=True),
        duration_text=format_duration(hit.span.duration),
        thumbnail=None,
        details=drop_empty_details(details.items()),
        id=hit.segment,
        note=format_term(summary) if hit.level is SegmentLevel.MICRO_SEGMENT else summary,
        quotes=quotes,
        boundary_status=get_boundary_status(None, is_shot and hit.set_by == "person"),
        span_percent=(
            round(float((hit.span.start - video_span.start) * percent_per_second), 2),
            round(float(hit.span.duration * percent_per_second), 2),
        ),
    )


def _format_variants(hit: Hit) -> str | None:
    parts = (part for item in hit.excerpts for part, mark in item.iter_parts() if mark and mark.is_variant)
    return ", ".join(dict.fromkeys(parts)) if hit.is_variant else None


def _build_quote(label: str, excerpt: Excerpt, model_name: str | None = None) -> Quote:
    return Quote(label, excerpt.text, model_name, tuple((part, bool(mark)) for part, mark in excerpt.iter_parts()))


def _build_hit_quotes(hit: Hit) -> tuple[Quote, ...]:
    quotes = [
        *(_build_quote(TRACK_KIND_SPECS[cue.kind].label, Excerpt(cue.text, cue.marks), cue.model) for cue in hit.words),
        *(_build_quote("Found in", excerpt) for excerpt in hit.excerpts if not excerpt.is_cue),
    ]
    hidden_count = hit.omitted_match_count + len(quotes[MAX_QUOTES_PER_HIT:])
    if hidden_count:
        quotes[MAX_QUOTES_PER_HIT:] = [Quote("And", format_count(hidden_count, "more line"))]
    if hit.level is SegmentLevel.CUE and not quotes:
        if hit.segment.startswith(f"{TrackKind.AUDIO}."):
            return (Quote(TRACK_KIND_SPECS[TrackKind.AUDIO].label, hit.summary, None),)
        quotes.append(Quote("Words", hit.summary, "a model" if hit.set_by == "machine" else None))
    return tuple(quotes)
