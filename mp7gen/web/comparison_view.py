"""Build the view model of the page that compares two versions of a video: their timelines and changed shots."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from mp7gen.export.results.comparison_output import summarize_comparison
from mp7gen.export.results.match_output import list_transformations
from mp7gen.export.results.sound_labels import SOUND_CHANGE_PHRASES, list_sound_details
from mp7gen.export.waveform_images import get_window_span
from mp7gen.identify.results import Change, ChangeKind, Comparison, Version
from mp7gen.model import Span
from mp7gen.timecode import format_clock_time
from mp7gen.web.cards import (
    TimedThumbnail,
    find_overlapping_shots,
    find_representative_time,
    format_duration,
    format_time_range,
    format_video_time,
    get_video_name,
)
from mp7gen.web.thumbnail_provider import ThumbnailProvider
from mp7gen.web.thumbnails import MAX_THUMBNAILS_PER_PAGE, Thumbnail, clamp_aspect_ratio, get_aspect_ratio

_TICK_INTERVALS_SECONDS = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600
_MAX_TICK_COUNT = 8


class SoundChangeRow(NamedTuple):
    """The view model of one `SoundChange`. `b_range` is in seconds."""

    label: str
    a_range_text: str
    b_range_text: str
    b_range: tuple[float, float]


@dataclass(slots=True)
class ChangeRow:
    """The view model of one `Change`. `a_percent` and `b_percent` are (start, end) in percent of the longer version."""

    kind: ChangeKind
    duration_text: str
    a_range_text: str
    b_range_text: str
    alterations: list[str]
    a_percent: tuple[float, ...]
    b_percent: tuple[float, ...]
    seconds: list[float]  # One time per changed shot: in version A if the range was removed, otherwise in B.
    shot_count: int
    sound_changes: list[SoundChangeRow]
    source_index: int = 0
    frames: list[TimedThumbnail] = field(default_factory=list)


def build_comparison_context(comparison: Comparison, thumbnail_provider: ThumbnailProvider) -> dict[str, Any]:
    """Return the template context for comparison.html."""
    versions = comparison.a, comparison.b
    max_duration_seconds = max(float(version.description.span.duration) for version in versions) or 1
    rows = [_build_change_row(change, comparison, max_duration_seconds) for change in comparison.changes]
    stride = -(-sum(row.shot_count for row in rows) // MAX_THUMBNAILS_PER_PAGE) or 1
    for row in rows:
        row.seconds = row.seconds[::stride]
    thumbnail_provider.set_expected_counts(sum(len(row.seconds) for row in rows), video_count=2)
    posters: list[Thumbnail | None] = []
    for version, is_a in zip(versions, (True, False), strict=True):
        version_rows = [row for row in rows if (row.kind is ChangeKind.REMOVED) == is_a]
        times = [seconds for row in version_rows for seconds in row.seconds]
        spans: list[Span] = []
        if version.description.media.is_audio_only:  # Its player starts with the whole waveform.
            spans = [version.description.span, *map(get_window_span, times)]
            times = [0.0, *times]
        video_thumbnails = thumbnail_provider.add_described_video(
            version.description, times, version.xml, version.video, spans=spans
        )
        thumbnails = iter(video_thumbnails.thumbnails)
        posters.append(next(thumbnails) if spans else None)
        for row in version_rows:
            row.source_index = video_thumbnails.source_index
            row.frames = [
                TimedThumbnail(time, format_video_time(version.description, time), next(thumbnails))
                for time in row.seconds
            ]
    corruption_warnings = [
        f"Part of {_get_version_name(version)} could not be read." for version in versions if version.description.lost
    ]
    return {
        "title": f"{_get_version_name(comparison.b)} against {_get_version_name(comparison.a)}",
        "header_items": summarize_comparison(comparison),
        "warnings": thumbnail_provider.warnings + corruption_warnings,
        "aspect_ratio": clamp_aspect_ratio(get_aspect_ratio(comparison.b.description.media)),
        "player_sources": thumbnail_provider.player_sources,
        "versions": [
            (_get_version_name(version), format_duration(version.description.span.duration)) for version in versions
        ],
        "posters": posters,
        "ticks": _build_ticks(max_duration_seconds),
        "rows": rows,
        "changes": [
            {"times": [[change.a_start, change.a_end], [change.b_start, change.b_end]], "reversed": change.reversed}
            for change in comparison.changes
        ],
    }


def _build_ticks(duration_seconds: float) -> list[tuple[float, str]]:
    """Return the position (in percent of `duration_seconds`) and the label of each tick on the ruler."""
    valid_intervals = (seconds for seconds in _TICK_INTERVALS_SECONDS if duration_seconds / seconds <= _MAX_TICK_COUNT)
    interval_seconds = next(valid_intervals, duration_seconds / _MAX_TICK_COUNT)
    ticks = []
    for tick_index in range(int(0.95 * duration_seconds / interval_seconds) + 1):  # Leave room for the last label.
        label = format_clock_time(tick_index * interval_seconds)[:-4].removeprefix("00:")
        ticks.append((round(100 * tick_index * interval_seconds / duration_seconds, 3), label))
    return ticks


def _get_version_name(version: Version) -> str:
    return get_video_name(version.description.media, version.name)


def _build_change_row(change: Change, comparison: Comparison, max_duration_seconds: float) -> ChangeRow:
    version_ranges = (
        (comparison.a.description, (change.a_start, change.a_end)),
        (comparison.b.description, (change.b_start, change.b_end)),
    )
    a_range_text, b_range_text = (
        ("at " if start == end else "") + format_time_range(description, start, end)
        for description, (start, end) in version_ranges
    )
    a_percent, b_percent = (
        tuple(round(100 * (time - float(description.span.start)) / max_duration_seconds, 3) for time in times)
        for description, times in version_ranges
    )
    seconds = []
    if change.change is not ChangeKind.SAME:
        description, times = version_ranges[change.change is not ChangeKind.REMOVED]
        # The times are rounded, so shrink the span by 2 ms at each end to exclude the adjacent shots.
        span = Span(Fraction(times[0] + 0.002), Fraction(times[1] - 0.002))
        seconds = [
            find_representative_time(
                [shot], Span(max(shot.span.start, span.start), min(shot.span.end_exclusive, span.end_exclusive))
            )
            for shot in find_overlapping_shots(description.shots, span)
        ] or [sum(times) / 2]
    return ChangeRow(
        kind=change.change,
        duration_text=format_duration(change.seconds),
        a_range_text=a_range_text,
        b_range_text=b_range_text,
        alterations=list_transformations(change) + list_sound_details(change),
        a_percent=a_percent,
        b_percent=b_percent,
        seconds=seconds,
        shot_count=len(seconds),
        sound_changes=[
            SoundChangeRow(
                SOUND_CHANGE_PHRASES[part.change],
                format_time_range(comparison.a.description, part.a_start, part.a_end),
                format_time_range(comparison.b.description, part.b_start, part.b_end),
                (part.b_start, part.b_end),
            )
            for part in change.sound_changes
        ],
    )
