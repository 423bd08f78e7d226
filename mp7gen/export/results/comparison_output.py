"""Format the result of `compare` as a text table, as JSON or as an EDL."""

import json
from collections import defaultdict
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

from mp7gen.export.export_items import get_media_file_name
from mp7gen.export.formats.edl import render_edl
from mp7gen.export.formats.timeline_events import Clip
from mp7gen.export.results.match_output import format_time_range, list_transformations
from mp7gen.export.results.sound_labels import SOUND_CHANGE_PHRASES, list_sound_details, summarize_sound
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.identify.results import Change, ChangeKind, Comparison, SoundChange, Version
from mp7gen.model import Span


def format_comparison_json(comparison: Comparison) -> str:
    """Return JSON Lines, with one object for each entry of `comparison.changes`."""
    return "".join(json.dumps(asdict(change)) + "\n" for change in comparison.changes)


def format_comparison_text(comparison: Comparison) -> str:
    rows = [("CHANGE", "LENGTH", "IN A", "IN B", "")]
    for change in comparison.changes:
        details = ", ".join(list_transformations(change) + list_sound_details(change))
        rows.append(
            (change.change, f"{change.seconds:.2f} s", _format_range_in_a(change), _format_range_in_b(change), details)
        )
        for part in change.sound_changes:
            ranges = _format_range_in_a(part), _format_range_in_b(part)
            rows.append(("  sound", f"{part.seconds:.2f} s", *ranges, SOUND_CHANGE_PHRASES[part.change]))
    kind_width, length_width, a_width, b_width = (max(len(row[column]) for row in rows) for column in range(4))
    lines = [
        f"{row[0]:{kind_width}}  {row[1]:>{length_width}}  {row[2]:{a_width}}  {row[3]:{b_width}}  {row[4]}".rstrip()
        for row in rows
    ]
    header_lines = f"A: {format_path(comparison.a.name)}", f"B: {format_path(comparison.b.name)}"
    return "".join(f"{line}\n" for line in (*header_lines, *lines, ", ".join(summarize_comparison(comparison))))


def summarize_comparison(comparison: Comparison) -> list[str]:
    """Return a phrase such as `2 removed (17.4 s)` for each kind of change, and then those for the sound."""
    durations_by_kind = defaultdict(list)
    for change in comparison.changes:
        durations_by_kind[change.change].append(change.seconds)
    if not comparison.in_common:
        is_audio = comparison.a.outline.media.is_audio_only or comparison.b.outline.media.is_audio_only
        return [f"No {'sound' if is_audio else 'footage'} in common"]
    kinds = [kind for kind in ChangeKind if kind in durations_by_kind and kind is not ChangeKind.SAME]
    phrases = [f"{len(durations_by_kind[kind])} {kind} ({sum(durations_by_kind[kind]):.1f} s)" for kind in kinds]
    return (phrases or ["The same cut"]) + summarize_sound(comparison)


def _format_range_in_a(change: Change | SoundChange) -> str:
    range_text = format_time_range(change.a_start, change.a_end, change.a_start_timecode, change.a_end_timecode)
    return f"at {range_text}" if change.change is ChangeKind.ADDED else range_text


def _format_range_in_b(change: Change | SoundChange) -> str:
    range_text = format_time_range(change.b_start, change.b_end, change.b_start_timecode, change.b_end_timecode)
    return f"at {range_text}" if change.change is ChangeKind.REMOVED else range_text


def render_comparison_edl(comparison: Comparison) -> bytes:
    """Return an EDL that rebuilds B's cut from A at A's frame rate, using B only for the footage that B adds.

    Removed footage has no event. It is listed in the comment of the next event, or of the last event if none follows.
    """
    events: list[tuple[Change, list[str]]] = []
    removed_ranges: list[str] = []
    for change in comparison.changes:
        if change.change is ChangeKind.REMOVED:
            removed_ranges.append(f"A {_format_range_in_a(change)}")
        else:
            events.append((change, [f"B {_format_range_in_b(change)}", *list_transformations(change)]))
            events[-1][1].extend(f"removed before it: {range_text}" for range_text in removed_ranges)
            removed_ranges.clear()
    for _, notes in events[-1:]:
        notes.extend(f"removed after it: {range_text}" for range_text in removed_ranges)
    clips = []
    for change, notes in events:
        if change.change is ChangeKind.ADDED:
            version, start, end = comparison.b, change.b_start, change.b_end
        else:
            version, start, end = comparison.a, change.a_start, change.a_end
        span, description = Span(Fraction(str(start)), Fraction(str(end))), version.outline
        video_path, note = _get_video_path(version), "; ".join(notes)
        clips.append(Clip(change.change, span, description.media, description.span, video_path, note))
    a_name, b_name = (
        get_media_file_name(version.outline.media) or version.name for version in (comparison.a, comparison.b)
    )
    return render_edl(clips, name=f"{b_name} from {a_name}", rate=comparison.a.outline.media.frame_rate)


def _get_video_path(version: Version) -> Path | None:
    uri = version.outline.media.uri
    return version.video or (
        resolve_media_uri(uri, description=version.xml) if uri and version.xml and "%00" not in uri else None
    )
