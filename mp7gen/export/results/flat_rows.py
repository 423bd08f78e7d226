"""Convert any result to dictionaries of scalar values, for pandas or `csv.DictWriter`."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from enum import Enum
from pathlib import Path
from typing import Any

from mp7gen.export.export_items import parse_export_level
from mp7gen.export.formats import shot_list
from mp7gen.export.results.hit_output import build_hit_row
from mp7gen.export.results.match_output import MATCH_KEYS
from mp7gen.export.results.usage_output import build_usage_rows
from mp7gen.identify.results import Answer, Comparison, Duplicate, Match
from mp7gen.identify.usage.usage_results import Usage
from mp7gen.model import Description
from mp7gen.store.search.search_results import Hit

FlatRow = dict[str, object]


def rows(results: object, *, level: str = "shot") -> list[FlatRow]:
    """Return one row for each hit, match, duplicate pair or change, or for each shot or scene of a description.

    `results` is the return value of `search`, `describe`, `match`, `duplicates`, `compare` or `usage`, or an iterable
    of such values. An answer with no matches gives one row, with its verdict.
    """
    return list(_iter_rows(results, parse_export_level(level)))


def _iter_rows(result: object, level: str) -> Iterator[FlatRow]:
    match result:
        case Hit():
            yield build_hit_row(result)
        case Description():
            yield from (
                dict(zip(shot_list.SHOT_LIST_COLUMNS, row, strict=True))
                for row in shot_list.iter_shot_rows(result, level)
            )
        case Answer():
            empty_match = dict.fromkeys(MATCH_KEYS)
            for match_row in [*map(flatten_dataclass, result.matches)] or [empty_match]:
                yield flatten_dataclass(result) | match_row
        case Comparison():
            for change in result.changes:
                seconds = round(sum(sound_change.seconds for sound_change in change.sound_changes), 3)
                yield flatten_dataclass(change) | {"different_sound_seconds": seconds}
        case Duplicate():
            mixes = {"mixes": " ".join(result.mixes), "other_mixes": " ".join(result.other_mixes)}
            yield flatten_dataclass(result) | mixes | {"is_true_copy": result.is_true_copy}
        case Usage():
            yield from build_usage_rows(result)
        case Match():
            yield flatten_dataclass(result)
        case Iterable() if not isinstance(result, str | bytes):
            for element in result:
                yield from _iter_rows(element, level)
        case _:
            raise TypeError(f"results must be hits, descriptions, matches, duplicates or a comparison, got {result!r}")


def flatten_dataclass(result: Any) -> FlatRow:
    """Return the fields of `result` except tuples, with paths and enum members converted to strings."""
    values = ((field.name, getattr(result, field.name)) for field in fields(result))
    return {
        name: str(value) if isinstance(value, Path | Enum) else value
        for name, value in values
        if not isinstance(value, tuple)
    }
