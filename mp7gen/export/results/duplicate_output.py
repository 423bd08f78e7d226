"""Format the result of `duplicates`: as JSON with every pair, or as text with copies grouped."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

from mp7gen.export.results.connected_components import find_connected_components
from mp7gen.export.results.match_output import (
    format_catalogue_fields,
    format_match_line,
    format_time_range,
    serialize_match,
)
from mp7gen.export.results.sound_labels import format_group_heading, format_pair_sound, label_group_members
from mp7gen.filesystem.paths import format_path
from mp7gen.identify.results import Duplicate, MatchedBy, Relation

_PAIR_KEYS = "video", "description", "distance", "identifier", "title", "rights"  # not repeated in each part
_SAME_OCCURRENCE_OVERLAP_FRACTION = 0.6  # of the longer of two time ranges in one video


class _Occurrence(NamedTuple):
    """One occurrence of widely shared footage in a video."""

    video: str
    description: Path
    start: float
    end: float
    start_timecode: str | None
    end_timecode: str | None


def format_duplicate_json(pair: Duplicate) -> str:
    values = {field.name: getattr(pair, field.name) for field in fields(pair) if field.name != "recording"}
    values["is_true_copy"] = pair.is_true_copy
    values["parts"] = [
        {key: value for key, value in serialize_match(part).items() if key not in _PAIR_KEYS} for part in pair.parts
    ]
    return json.dumps(values, default=str) + "\n"


def format_duplicates_text(pairs: Sequence[Duplicate]) -> str:
    """List groups of copies, then other pairs, then widely shared footage. Every video of every pair is named."""
    copy_pairs = [pair for pair in pairs if pair.relation is Relation.COPY]
    group_by_path = find_connected_components((pair.description, pair.other_description) for pair in copy_pairs)
    pairs_by_groups: dict[frozenset[Path], list[Duplicate]] = defaultdict(list)
    for pair in pairs:
        # A pair that has only widely shared footage in common is listed under that footage.
        if pair.relation is not Relation.SHARED or not all(part.widely_shared for part in pair.parts):
            paths = pair.description, pair.other_description
            pairs_by_groups[frozenset(group_by_path.get(path, path) for path in paths)].append(pair)
    lines: list[str] = []
    for groups, group_pairs in pairs_by_groups.items():
        is_copy_group = len(groups) == 1 and len(group_pairs) > 1
        lines += _format_copy_group(group_pairs) if is_copy_group else _format_first_pair(group_pairs)
    lines += [*_format_widely_shared(pairs, "footage"), *_format_widely_shared(pairs, "sound")]
    return "".join(f"{line}\n" for line in (*lines, *_format_catalogue(pairs)))


def _format_catalogue(pairs: Sequence[Duplicate]) -> list[str]:
    """Return the lines that give the identifier, title and rights of each recording in `pairs` once."""
    records = {(pair.video, pair.identifier, pair.title, pair.rights) for pair in pairs}
    records |= {(pair.other_video, pair.other_identifier, pair.other_title, pair.other_rights) for pair in pairs}
    lines = [
        f"  {format_path(record[0])}  {text}" for record in records if (text := format_catalogue_fields(*record[1:]))
    ]
    return ["Catalogue records", *sorted(lines)] if lines else []


def _format_copy_group(pairs: list[Duplicate]) -> Iterator[str]:
    """Yield the lines for a group of copies, with the range of seconds that each video shares with the others."""
    shared_seconds_by_video: dict[tuple[str, Path], list[float]] = defaultdict(list)
    for pair in pairs:
        shared_seconds_by_video[pair.video, pair.description].append(pair.seconds)
        shared_seconds_by_video[pair.other_video, pair.other_description].append(pair.seconds)
    heading, labels = format_group_heading(pairs, len(shared_seconds_by_video)), label_group_members(pairs)
    yield f"{heading} ({len(pairs)} pairs; --json gives their times)"
    for (video, path), seconds in sorted(shared_seconds_by_video.items()):
        range_text = " to ".join(
            dict.fromkeys(f"{extreme_seconds:.1f}" for extreme_seconds in (min(seconds), max(seconds)))
        )
        yield f"  {format_path(video)}  {range_text} s in common" + (f", {labels[path]}" if labels else "")


def _format_first_pair(pairs: list[Duplicate]) -> Iterator[str]:
    """Yield the lines for the first of `pairs`, which all link the same two videos or their copies."""
    first_pair = min(pairs, key=lambda pair: (pair.relation is Relation.SHARED, not pair.sound.is_equal))
    video_name, other_video_name = format_path(first_pair.video), format_path(first_pair.other_video)
    heading = f"{video_name} {_get_relation_phrase(first_pair)} {other_video_name} ({first_pair.seconds:.1f} s)"
    if first_pair.relation is not Relation.SHARED and not first_pair.sound.is_equal:
        heading += f"; {format_pair_sound(first_pair, video_name, other_video_name)}"
    yield heading
    yield from (f"  {format_match_line(part, '')}" for part in first_pair.parts)
    if len(pairs) > 1:
        noun = "copies" if all(pair.sound.is_equal for pair in pairs) else "versions"
        yield f"  and {len(pairs) - 1} more pair{'s' * (len(pairs) > 2)} among their {noun}"


def _get_relation_phrase(pair: Duplicate) -> str:
    is_audio = pair.matched_by is MatchedBy.AUDIO
    if pair.relation is Relation.SHARED:
        return f"shares {'sound' if is_audio else 'footage'} with"
    if pair.relation is Relation.EXCERPT:
        return "is an excerpt of the sound of" if is_audio else "is an excerpt of"
    if pair.is_true_copy:
        return "is a copy of"
    return "is a version of" if is_audio else "has the same pictures as"


def _format_widely_shared(pairs: Sequence[Duplicate], noun: str) -> Iterator[str]:
    """Yield the lines that list each piece of widely shared "footage" or "sound", by `noun`, with its occurrences."""
    occurrences_by_path: dict[Path, list[_Occurrence]] = defaultdict(list)

    def get_canonical_occurrence(occurrence: _Occurrence) -> _Occurrence:
        """Return the first occurrence seen that mostly overlaps `occurrence`, as times vary between pairs."""
        for other in occurrences_by_path[occurrence.description]:
            max_duration = max(occurrence.end - occurrence.start, other.end - other.start)
            overlap = min(occurrence.end, other.end) - max(occurrence.start, other.start)
            if overlap > _SAME_OCCURRENCE_OVERLAP_FRACTION * max_duration:
                return other
        occurrences_by_path[occurrence.description].append(occurrence)
        return occurrence

    edges = []
    shared_parts = [(pair, part) for pair in pairs for part in pair.parts if part.widely_shared]
    for pair, part in shared_parts:
        if (part.matched_by is MatchedBy.AUDIO) != (noun == "sound"):
            continue
        query_times = part.query_start, part.query_end, part.query_start_timecode, part.query_end_timecode
        source_times = part.start, part.end, part.start_timecode, part.end_timecode
        pair_occurrences = (
            _Occurrence(pair.video, pair.description, *query_times),
            _Occurrence(pair.other_video, pair.other_description, *source_times),
        )
        edges.append((get_canonical_occurrence(pair_occurrences[0]), get_canonical_occurrence(pair_occurrences[1])))
    occurrences_by_root = defaultdict(list)
    for occurrence, root in find_connected_components(edges).items():
        occurrences_by_root[root].append(occurrence)
    for root, occurrences in occurrences_by_root.items():
        video_count = len({occurrence.description for occurrence in occurrences})
        member_noun = "recordings" if noun == "sound" else "videos"
        yield f"Widely shared {noun} in {video_count} {member_noun} ({root.end - root.start:.1f} s)"
        for occurrence in sorted(occurrences, key=lambda occurrence: occurrence[:3]):
            video, _, start, end, start_timecode, end_timecode = occurrence
            yield f"  {format_path(video)}  {format_time_range(start, end, start_timecode, end_timecode)}"
