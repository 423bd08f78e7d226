"""Group files into numbered series by their names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mp7gen.filesystem.suffixes import IMAGE_SEQUENCE_SUFFIXES, parse_suffixes
from mp7gen.video.sources.media_source import FileEntry

STREAM_SUFFIXES = parse_suffixes("m2t m2ts mod mpg mts tod ts vob")
CHAPTER_SUFFIXES = parse_suffixes("mov mp4 mxf")

_LAST_NUMBER_PATTERN = re.compile(r"(.*?)(?<![0-9])([0-9]{1,12})([^0-9]*)", re.DOTALL)
GOPRO_KEY_PREFIX = "GoPro/"  # A file name cannot contain a slash, so no other series key starts with this.

NumberedEntries = list[tuple[int, FileEntry]]


def parse_series_name(name: str) -> tuple[str, int] | None:
    """Return the series key and the number in the file name `name`, or None if it cannot be part of a multi-file video.

    The key is usually the name with its last number replaced by a slash.
    """
    stem, dot, extension = name.rpartition(".")
    suffix = (dot + extension).lower()
    if name.startswith(".") or suffix not in IMAGE_SEQUENCE_SUFFIXES + STREAM_SUFFIXES + CHAPTER_SUFFIXES:
        return None
    if suffix == ".mp4" and (name_match := re.fullmatch(r"(G[HXP])([0-9]{2})([0-9]{4})|GOPR([0-9]{4})", stem.upper())):
        # GoPro names have the chapter number first, then the take number.
        return f"{GOPRO_KEY_PREFIX}{name_match[1] or 'GP'}{name_match[3] or name_match[4]}", int(name_match[2] or 0)
    if suffix in (".mod", ".tod") and re.fullmatch("MOV[0-9A-F]{3}", stem.upper()):
        return f"mov/{suffix}", int(stem[3:], 16)
    name_match = _LAST_NUMBER_PATTERN.fullmatch(stem)
    return (f"{name_match[1]}/{name_match[3]}{suffix}", int(name_match[2])) if name_match else None


def group_by_series(entries: Iterable[FileEntry]) -> dict[str, NumberedEntries]:
    """Return `entries` by series key, sorted by number. Of entries with the same number, the first is kept."""
    members_by_series: dict[str, dict[int, FileEntry]] = defaultdict(dict)
    for entry in entries:
        if key_and_number := parse_series_name(entry.name):
            members_by_series[key_and_number[0]].setdefault(key_and_number[1], entry)
    return {series_key: sorted(members.items()) for series_key, members in members_by_series.items()}


def split_at_gaps(members: NumberedEntries, max_step: int = 1) -> Iterator[NumberedEntries]:
    """Yield runs of `members`, split wherever consecutive numbers differ by more than `max_step`."""
    start = 0
    for index in range(1, len(members) + 1):
        if index == len(members) or members[index][0] - members[index - 1][0] > max_step:
            yield members[start:index]
            start = index
