"""Format the results of `match` as text or as JSON."""

import json
from dataclasses import fields

from mp7gen.export.export_items import sanitize_line
from mp7gen.filesystem.paths import format_path
from mp7gen.identify.results import Answer, Change, Match, MatchedBy, Verdict
from mp7gen.timecode import format_clock_time

MATCH_KEYS = tuple(field.name for field in fields(Match) if field.name != "recording")
_MATCHED_BY_PHRASES = {MatchedBy.VIDEO: "by video", MatchedBy.AUDIO: "by audio", MatchedBy.BOTH: "by video and audio"}
_ROTATION_PHRASES = {90: "turned clockwise", 180: "upside down", 270: "turned anticlockwise"}


def serialize_match(match: Match) -> dict[str, object]:
    return {key: getattr(match, key) for key in MATCH_KEYS}


def format_answer_json(answer: Answer) -> str:
    matches = list(map(serialize_match, answer.matches))
    values = {"query": answer.query, "verdict": answer.verdict, "matches": matches, "lost": answer.lost}
    return json.dumps(values, default=str) + "\n"


def format_failure_json(query: str, message: str) -> str:
    return json.dumps({"query": query, "verdict": "error", "matches": [], "lost": [], "error": message}) + "\n"


def format_answer_text(answer: Answer) -> str:
    match_count = len(answer.matches)
    verdict = {
        Verdict.MATCH: f"{match_count} match{'es' * (match_count != 1)}",
        Verdict.NO_MATCH: "no match",
        Verdict.TOO_LITTLE_DETAIL: "too little detail to tell",
    }[answer.verdict]
    lines = []
    for match in answer.matches:
        lines.append(f"  {format_match_line(match, f'{format_path(match.video)}  ')}\n")
        if catalogue_fields := format_source_fields(match):
            lines.append(f"    {catalogue_fields}\n")
    return f"{format_path(answer.query)}: {verdict}\n" + "".join(lines)


def format_catalogue_fields(identifier: str | None, title: str | None, rights: str | None = None) -> str:
    """Return the fields that are set as one line, such as `F12 "Harbour", rights: Public domain`."""
    name = " ".join(filter(None, (identifier, title and f'"{title}"')))
    return sanitize_line(", ".join(filter(None, (name, rights and f"rights: {rights}"))))


def format_source_fields(match: Match) -> str:
    """Return the catalogue fields of the source of `match` as one line, and whether access to it is restricted."""
    catalogue_fields = format_catalogue_fields(match.identifier, match.title, match.rights)
    return "; ".join(filter(None, (catalogue_fields, "access is restricted" * match.restricted)))


def format_match_line(match: Match, source_prefix: str) -> str:
    """Return the query range, the source range preceded by `source_prefix`, and the details of `match`."""
    query_range = format_time_range(
        match.query_start, match.query_end, match.query_start_timecode, match.query_end_timecode
    )
    source_range = format_time_range(match.start, match.end, match.start_timecode, match.end_timecode)
    details = [f"score {match.score:.2f}"]
    details += list_match_details(match)
    details += [f"distance {match.distance:.3g}"] if match.distance is not None else []
    return f"{query_range}  =  {source_prefix}{source_range}  {', '.join(details)}"


def list_match_details(match: Match) -> list[str]:
    """Return phrases for what agrees in `match` and for its transformations, plus "widely shared" if that applies."""
    return [_MATCHED_BY_PHRASES[match.matched_by], *list_transformations(match)] + [
        "widely shared"
    ] * match.widely_shared


def list_transformations(copy: Match | Change) -> list[str]:
    """Return phrases for how `copy` differs from its source: mirroring, reversal, rotation and speed."""
    phrases = ["mirrored"] * copy.mirrored + ["reversed"] * copy.reversed
    phrases += [_ROTATION_PHRASES[copy.turned]] if copy.turned else []
    return phrases + [f"at {copy.speed:.2f} times the speed"] * (round(copy.speed, 2) != 1)


def format_time_range(start: float, end: float, start_timecode: str | None, end_timecode: str | None) -> str:
    """Return the range as clock times, followed by the source timecodes in brackets if they are known."""
    clock_range = format_clock_time(start) + f" - {format_clock_time(end)}" * (end != start)
    return f"{clock_range} [{start_timecode}{f' - {end_timecode}' * (end != start)}]" if start_timecode else clock_range
