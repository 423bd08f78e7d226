"""Build the view model of the page for `match`, which shows each query's frames above those of its sources."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mp7gen.alignment.versions.time_ranges import merge_ranges
from mp7gen.errors import NotAVideoError
from mp7gen.export.results.match_output import list_match_details
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.identify.results import Answer, Match, UnreadableQuery, Verdict
from mp7gen.model import Description
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.web.cards import (
    TimedThumbnail,
    format_count,
    format_duration,
    format_time_range,
    format_video_time,
    get_video_name,
)
from mp7gen.web.player_source import PlayerSource
from mp7gen.web.thumbnail_provider import ThumbnailProvider, VideoThumbnails
from mp7gen.web.thumbnails import compute_page_aspect_ratio

FRAMES_PER_STRIP = 6
MIN_CLIP_SECONDS = 0.2  # A shorter match is treated as a still image.


@dataclass(slots=True)
class FrameStrip:
    """A row of frames from one video. `frames` is filled in later, for all the strips of that video at once."""

    seconds: list[float]
    span: tuple[float, float] = (0, 0)
    name: str = ""
    time_range_text: str = ""
    source_index: int = 0
    frames: list[TimedThumbnail] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class MatchStrips:
    """One match, as a strip of query frames and a strip of the corresponding source frames."""

    score: float
    alterations: list[str]
    query: FrameStrip
    source: FrameStrip
    identifier: str | None
    rights: str | None


@dataclass(slots=True)
class QueryView:
    """The view model of one query and its matches."""

    name: str
    verdict: str
    message: str = ""
    match_strips: list[MatchStrips] = field(default_factory=list)
    unmatched_strip: FrameStrip | None = None  # Set only if the query has no match.
    # (start, duration) of each identified range, in percent of the query's duration.
    matched_ranges_percent: list[tuple[float, float]] = field(default_factory=list)


def build_match_context(
    answers: Sequence[Answer | UnreadableQuery], thumbnail_provider: ThumbnailProvider
) -> dict[str, Any]:
    """Return the template context for match.html."""
    readable_answers = [answer for answer in answers if isinstance(answer, Answer)]
    thumbnail_provider.set_expected_counts(
        FRAMES_PER_STRIP * sum(2 * len(answer.matches) or 1 for answer in readable_answers)
    )
    strips_by_description: dict[Path, list[FrameStrip]] = defaultdict(list)
    queries = [_build_query_view(answer, thumbnail_provider, strips_by_description) for answer in answers]
    for description_path, strips in strips_by_description.items():
        _fill_strips_from_description(description_path, strips, thumbnail_provider)
    header_items = [
        format_count(len(answers), "query", "queries"),
        f"{sum(bool(answer.matches) for answer in readable_answers)} identified",
    ]
    if unreadable_count := len(answers) - len(readable_answers):
        header_items.append(f"{unreadable_count} unreadable")
    unsearched_warnings = dict.fromkeys(
        f"Not searched: {problem}" for answer in readable_answers for problem in answer.unsearched
    )
    return {
        "title": "Matches",
        "header_items": header_items,
        "warnings": [*thumbnail_provider.warnings, *unsearched_warnings],
        "aspect_ratio": compute_page_aspect_ratio(
            [frame.thumbnail for strips in strips_by_description.values() for strip in strips for frame in strip.frames]
        ),
        "player_sources": thumbnail_provider.player_sources,
        "queries": queries,
    }


def _build_query_view(
    answer: Answer | UnreadableQuery,
    thumbnail_provider: ThumbnailProvider,
    strips_by_description: dict[Path, list[FrameStrip]],
) -> QueryView:
    """Build the view of `answer`, and add its source strips, still without frames, to `strips_by_description`."""
    name = format_path(Path(answer.query).name)
    if isinstance(answer, UnreadableQuery):
        return QueryView(name, "unreadable", answer.message)
    # Sort by time in the query. The sort is stable, so matches that round to the same second stay best first.
    matches = sorted(answer.matches, key=lambda match: round(match.query_start))
    query_view = QueryView(name, format_count(len(matches), "match", "matches") if matches else answer.verdict)
    query_view.match_strips = [_build_match_strips(match) for match in matches]
    for match, strip_pair in zip(matches, query_view.match_strips, strict=True):
        strips_by_description[match.description].append(strip_pair.source)
    strips = [strip_pair.query for strip_pair in query_view.match_strips]
    if not matches:
        query_view.unmatched_strip = FrameStrip([0])
        strips.append(query_view.unmatched_strip)
    try:
        _fill_strips(strips, thumbnail_provider.add_query_video(answer.query, _collect_strip_times(strips)), None, name)
    except NotAVideoError:  # The query is a description file.
        _fill_strips_from_description(answer.query, strips, thumbnail_provider)
    _set_match_coverage(query_view, matches, thumbnail_provider.player_sources[-1])
    if answer.verdict is Verdict.TOO_LITTLE_DETAIL:
        query_view.message = "It is too dark, flat, quiet or short to be told from other recordings."
    if answer.lost:
        lost_ranges_text = ", ".join(format_time_range(None, *span) for span in answer.lost)
        query_view.message += f" Part of it could not be read: {lost_ranges_text}."
    return query_view


def _set_match_coverage(query_view: QueryView, matches: Sequence[Match], player_source: PlayerSource) -> None:
    """Set the `message` and `matched_ranges_percent` of `query_view` to show how much of the query `matches` cover."""
    merged_ranges = merge_ranges((match.query_start, match.query_end) for match in matches)
    matched_seconds = sum(end - start for start, end in merged_ranges)
    if matched_seconds < MIN_CLIP_SECONDS:
        return
    if player_source.end <= player_source.start:  # The file declares no duration.
        query_view.message = f"{format_duration(matched_seconds)} identified."
        return
    query_seconds = max(player_source.end, merged_ranges[-1][1]) - player_source.start
    query_view.message = (
        f"{format_duration(matched_seconds)} of its {format_duration(query_seconds)} "
        f"identified ({min(matched_seconds / query_seconds, 1):.0%})."
    )
    query_view.matched_ranges_percent = [
        (round(100 * (start - player_source.start) / query_seconds, 2), round(100 * (end - start) / query_seconds, 2))
        for start, end in merged_ranges
    ]


def _build_match_strips(match: Match) -> MatchStrips:
    frame_count = FRAMES_PER_STRIP if match.query_end - match.query_start >= MIN_CLIP_SECONDS else 1
    query_strip, source_strip = (
        FrameStrip([start + (end - start) * (index + 0.5) / frame_count for index in range(frame_count)], (start, end))
        for start, end in ((match.query_start, match.query_end), (match.start, match.end))
    )
    if match.reversed:
        source_strip.seconds.reverse()
    return MatchStrips(
        match.score, list_match_details(match), query_strip, source_strip, match.identifier, match.rights
    )


def _collect_strip_times(strips: Sequence[FrameStrip]) -> list[float]:
    return [time for strip in strips for time in strip.seconds]


def _fill_strips_from_description(
    description_path: StrPath, strips: Sequence[FrameStrip], thumbnail_provider: ThumbnailProvider
) -> None:
    description = read(description_path)
    name, title = get_video_name(description.media, description_path), description.metadata.title
    video_thumbnails = thumbnail_provider.add_described_video(
        description, _collect_strip_times(strips), description_path
    )
    _fill_strips(strips, video_thumbnails, description, f"{title} ({name})" if title else name)


def _fill_strips(
    strips: Sequence[FrameStrip], video_thumbnails: VideoThumbnails, description: Description | None, name: str
) -> None:
    """Set the name, time range text and frames of `strips`. `video_thumbnails` has one item per frame, in order."""
    thumbnails = iter(video_thumbnails.thumbnails)
    for strip in strips:
        strip.name = name
        strip.source_index = video_thumbnails.source_index
        strip.time_range_text = format_time_range(description, *strip.span)
        strip.frames = [
            TimedThumbnail(time, format_video_time(description, time), next(thumbnails)) for time in strip.seconds
        ]
