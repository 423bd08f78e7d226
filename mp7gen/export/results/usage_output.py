"""Format the result of `usage` as text, JSON or CSV. The printable page uses the same labels."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from mp7gen.export.export_items import sanitize_line
from mp7gen.export.results.match_output import (
    format_catalogue_fields,
    format_source_fields,
    list_transformations,
    serialize_match,
)
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.tables import encode_csv
from mp7gen.identify.results import Match, Recording
from mp7gen.identify.usage.usage_results import Channel, ChannelSummary, Usage, Use, UsedSource
from mp7gen.timecode import Timecode, format_clock_time, has_frames

_CSV_COLUMNS = (
    *("row", "identifier", "title", "rights", "restricted", "video", "channel"),
    *("programme_in", "programme_out", "source_in", "source_out", "picture_seconds", "sound_seconds"),
    *("total_picture_seconds", "total_sound_seconds", "total_seconds", "alterations", "alternatives"),
    *("programme_start", "programme_end", "source_start", "source_end", "score"),
)
_SOURCE_KEYS = "identifier", "title", "rights", "restricted", "video"


def format_in_out(recording: Recording, start: float, end: float) -> tuple[str, str]:
    """Return a range as timecodes, from 00:00:00:00 if the file has none, or as clock times if it has no frames."""
    if not has_frames(recording.media) or not recording.media.frame_rate:
        return format_clock_time(start), format_clock_time(end)
    timecode = Timecode.of(recording.media, recording.span.start)
    return timecode.at(start), timecode.at(end, is_end=True)


def format_alternative(match: Match) -> str:
    """Return the file, catalogue fields and source range of an alternative."""
    fields = format_source_fields(match)
    in_out = " - ".join(format_in_out(match.recording, match.start, match.end))
    return f"{format_path(match.video)} {in_out}{f' ({fields})' * bool(fields)}"


def format_channel_sum(usage: Usage, summary: ChannelSummary) -> str:
    """Return the equation in which the seconds of one channel add up to the programme's duration."""
    simultaneous = f" - {summary.simultaneous_seconds:.2f} s simultaneous" * bool(summary.simultaneous_seconds)
    # Derive one term from the rounded others, so that the printed figures add up.
    identified_seconds = round(summary.source_seconds, 2) - round(summary.simultaneous_seconds, 2)
    unidentified_seconds = abs(round(usage.seconds, 2) - identified_seconds)
    return (
        f"{summary.source_seconds:.2f} s from sources{simultaneous} + {unidentified_seconds:.2f} s not identified"
        f" = {usage.seconds:.2f} s"
    )


def list_usage_notes(usage: Usage) -> list[str]:
    """Return what a reader must know about the report's completeness."""
    return [
        *(f"Not counted as a source: {format_path(name)}" for name in usage.excluded),
        *(f"Unreadable: {' - '.join(format_in_out(usage.recording, *time_range))}" for time_range in usage.lost),
        *(f"Not searched: {format_path(message)}" for message in usage.unsearched),
    ]


def format_usage_text(usage: Usage) -> str:
    source_count = len(usage.sources)
    lines = [f"{format_path(usage.programme)}: {usage.seconds:.2f} s, {source_count} source{'s' * (source_count != 1)}"]
    for source in usage.sources:
        lines += ["", *_iter_source_lines(usage, source)]
    if gaps := [(summary.channel, *gap) for summary in usage.channels for gap in summary.unidentified]:
        lines += ["", "Not identified"]
        for channel, start, end in gaps:
            lines.append(
                f"  {channel:7}  {' - '.join(format_in_out(usage.recording, start, end))}  {end - start:7.2f} s"
            )
    lines += ["", *(f"{item.channel.capitalize()}: {format_channel_sum(usage, item)}" for item in usage.channels)]
    return "".join(f"{line}\n" for line in (*lines, *list_usage_notes(usage)))


def _iter_source_lines(usage: Usage, source: UsedSource) -> Iterator[str]:
    yield "  ".join(filter(None, (format_path(source.video), format_catalogue_fields(source.identifier, source.title))))
    yield f"  Rights: {sanitize_line(source.rights or 'not recorded')}{'; access is restricted' * source.restricted}"
    yield (
        f"  Used: {source.seconds:.2f} s in all "
        f"(picture {source.picture_seconds:.2f} s, sound {source.sound_seconds:.2f} s)"
    )
    for use in source.uses:
        match = use.match
        programme_range = " - ".join(format_in_out(usage.recording, match.query_start, match.query_end))
        source_range = " - ".join(format_in_out(match.recording, match.start, match.end))
        alterations = ", ".join(list_transformations(match))
        yield f"  {use.channel:7}  {programme_range}  {use.seconds:7.2f} s  from {source_range}  {alterations}".rstrip()
        yield from (f"    also in {format_alternative(alternative)}" for alternative in use.alternatives)


def format_usage_json(usage: Usage) -> str:
    def serialize_use(use: Use) -> dict[str, object]:
        alternatives = list(map(serialize_match, use.alternatives))
        match = serialize_match(use.match)
        return {"channel": use.channel, "seconds": use.seconds, "match": match, "alternatives": alternatives}

    keys = *_SOURCE_KEYS, "description", "picture_seconds", "sound_seconds", "seconds"
    sources = [
        {key: getattr(source, key) for key in keys} | {"uses": list(map(serialize_use, source.uses))}
        for source in usage.sources
    ]
    values = {key: getattr(usage, key) for key in ("programme", "seconds", "excluded", "lost", "unsearched")}
    return json.dumps(values | {"sources": sources, "channels": list(map(asdict, usage.channels))}, default=str) + "\n"


def build_usage_rows(usage: Usage) -> list[dict[str, object]]:
    """Return the rows of the CSV. Totals have their own columns, so that the sum of a column counts nothing twice."""
    return [dict.fromkeys(_CSV_COLUMNS) | row for row in _iter_partial_rows(usage)]


def _iter_partial_rows(usage: Usage) -> Iterator[dict[str, object]]:
    def build_range_cells(channel: Channel, start: float, end: float) -> dict[str, object]:
        programme_in, programme_out = format_in_out(usage.recording, start, end)
        return {
            "channel": str(channel),
            "programme_in": programme_in,
            "programme_out": programme_out,
            "programme_start": start,
            "programme_end": end,
            f"{channel}_seconds": round(end - start, 3),
        }

    for source in usage.sources:
        source_cells = {key: getattr(source, key) for key in _SOURCE_KEYS}
        yield source_cells | {
            "row": "source",
            "total_picture_seconds": source.picture_seconds,
            "total_sound_seconds": source.sound_seconds,
            "total_seconds": source.seconds,
        }
        for use in source.uses:
            match = use.match
            source_in, source_out = format_in_out(match.recording, match.start, match.end)
            yield {
                "row": "use",
                **source_cells,
                **build_range_cells(use.channel, match.query_start, match.query_end),
                "source_in": source_in,
                "source_out": source_out,
                "source_start": match.start,
                "source_end": match.end,
                "score": match.score,
                "alterations": ", ".join(list_transformations(match)) or None,
                "alternatives": " | ".join(map(format_alternative, use.alternatives)) or None,
            }
    for summary in usage.channels:
        for gap in summary.unidentified:
            yield {"row": "not identified", **build_range_cells(summary.channel, *gap)}
        if summary.simultaneous_seconds:
            channel = summary.channel
            yield {"row": "simultaneous", "channel": str(channel), f"{channel}_seconds": -summary.simultaneous_seconds}
    for note in list_usage_notes(usage):
        yield {"row": "note", "title": note}
    yield {"row": "programme", "video": usage.programme, "total_seconds": usage.seconds}


def render_usage_csv(usage: Usage) -> bytes:
    return encode_csv(_CSV_COLUMNS, (list(row.values()) for row in build_usage_rows(usage)))
