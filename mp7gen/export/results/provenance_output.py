"""Format the results of `match` and `duplicates` as CSV, and as an EDL of the matched source ranges."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from fractions import Fraction
from pathlib import Path

from mp7gen.export.formats.edl import render_edl
from mp7gen.export.formats.timeline_events import Clip
from mp7gen.export.results.flat_rows import flatten_dataclass, rows
from mp7gen.export.results.match_output import (
    MATCH_KEYS,
    format_catalogue_fields,
    format_source_fields,
    format_time_range,
    list_match_details,
)
from mp7gen.filesystem.tables import encode_csv
from mp7gen.identify.results import Answer, Duplicate, Match, Recording
from mp7gen.model import Span

_PAIR_COLUMNS = (
    *(field.name for field in fields(Duplicate) if field.name not in ("parts", "recording")),
    "is_true_copy",
)
# The CSV column of each key of a part. Its query is the pair's `video`, and its source is `other_video`.
_PART_COLUMNS = {
    **{f"query_{key}": key for key in ("start", "end", "start_timecode", "end_timecode")},
    **{key: f"other_{key}" for key in ("start", "end", "start_timecode", "end_timecode")},
    **{key: key for key in ("score", "speed", "mirrored", "reversed", "turned", "widely_shared")},
    "matched_by": "part_matched_by",
}


def render_matches_csv(answers: Iterable[Answer], failed_queries: Iterable[str] = ()) -> bytes:
    """Return one row for each match, and one for each query that has none or could not be read."""
    columns = ("query", "verdict", *MATCH_KEYS)
    match_rows = list(rows(answers))
    match_rows += ({"query": query, "verdict": "error"} for query in failed_queries)
    return encode_csv(columns, ([row.get(column) for column in columns] for row in match_rows))


def render_duplicates_csv(pairs: Iterable[Duplicate]) -> bytes:
    """Return one row for each part of each pair."""
    part_rows = (
        [*map(pair_row.get, _PAIR_COLUMNS), *map(flatten_dataclass(part).get, _PART_COLUMNS)]
        for pair in pairs
        for pair_row in rows(pair)
        for part in pair.parts
    )
    return encode_csv((*_PAIR_COLUMNS, *_PART_COLUMNS.values()), part_rows)


def render_matches_edl(answers: Sequence[Answer]) -> bytes:
    """Return an EDL with one event for the source range of each match, in the order of each query."""
    clips = [
        _build_source_clip(match, answer.query)
        for answer in answers
        for match in sorted(answer.matches, key=lambda match: match.query_start)
    ]
    name = Path(answers[0].query).name if len(answers) == 1 else f"{len(answers)} queries"
    return render_edl(clips, name=f"Sources of {name}")


def render_duplicates_edl(pairs: Iterable[Duplicate]) -> bytes:
    """Return an EDL with two consecutive events for each part of each pair: one from each recording."""

    def iter_clips() -> Iterator[Clip]:
        for pair in pairs:
            for part in pair.parts:
                times = format_time_range(part.start, part.end, part.start_timecode, part.end_timecode)
                note = f"{pair.relation}, matches {Path(pair.other_video).name} {times}"
                name = format_catalogue_fields(pair.identifier, pair.title, pair.rights) or Path(pair.video).name
                yield _build_clip(name, pair.recording, part.query_start, part.query_end, note)
                yield _build_source_clip(part, pair.video)

    return render_edl(iter_clips(), name="Duplicates")


def _build_source_clip(match: Match, query_name: str) -> Clip:
    times = format_time_range(match.query_start, match.query_end, match.query_start_timecode, match.query_end_timecode)
    note = ", ".join([f"matches {Path(query_name).name} {times}", *list_match_details(match)])
    name = format_source_fields(match) or Path(match.video).name
    return _build_clip(name, match.recording, match.start, match.end, note)


def _build_clip(name: str, recording: Recording, start: float, end: float, note: str) -> Clip:
    return Clip(name, Span(Fraction(str(start)), Fraction(str(end))), recording.media, recording.span, note=note)
