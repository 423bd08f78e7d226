"""The list of search filters, from which the Python API, the HTTP API and `mp7gen search` take their parameters.

To add a filter, subclass `SearchFilter`, list it in `FILTER_TYPES` and type its keyword in `Filters`. Then add its
option to cli/search.py, its field to server/templates/search_results.html and its row to docs/search.md.
Tests check that none of these is missing.
"""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from mp7gen.store.search.filters import segment_filters
from mp7gen.store.search.filters.audio_filter import AudioFilter
from mp7gen.store.search.filters.filter_values import Choices
from mp7gen.store.search.filters.metadata_filters import DateFilter, DateValue, FieldFilter, FieldQuery
from mp7gen.store.search.filters.search_filter import FilterParameter, SearchFilter
from mp7gen.store.search.filters.text_filters import SaidFilter, TextFilter, WrittenFilter

# In the order in which a search's heading lists them.
FILTER_TYPES: tuple[type[SearchFilter], ...] = (
    segment_filters.MotionFilter,
    segment_filters.DurationFilter,
    segment_filters.TransitionFilter,
    segment_filters.ActivityFilter,
    segment_filters.ColourFilter,
    segment_filters.StretchKindFilter,
    AudioFilter,
    TextFilter,
    SaidFilter,
    WrittenFilter,
    segment_filters.ConfidenceFilter,
    DateFilter,
    FieldFilter,
)

# `level` and `sort` are passed with the filters, but they select the type and order of the hits, and test nothing.
FILTER_PARAMETERS = (
    FilterParameter("level", str, "The type of the hits, such as `shot` or `scene`. By default the filters set it."),
    FilterParameter("sort", str, "`time` (the default), or `relevance` to the words of `text`, `said` and `written`."),
    *(parameter for filter_type in FILTER_TYPES for parameter in filter_type.parameters),
)
FILTER_PARAMETER_NAMES = tuple(parameter.name for parameter in FILTER_PARAMETERS)


class Filters(TypedDict, total=False):
    """The filter keywords of `search`. A segment must pass every filter, and match any one of a filter's values."""

    level: str | None
    sort: str | None
    motion: Choices
    min_speed: float | None
    max_speed: float | None
    min_duration: float | None
    max_duration: float | None
    transition: Choices
    activity: int | Choices | Iterable[int]
    colour: Choices
    kind: Choices
    audio: Choices
    text: Choices | None
    said: Choices | None
    written: Choices | None
    max_confidence: float | None
    from_date: DateValue | None
    to_date: DateValue | None
    before: DateValue | None
    after: DateValue | None
    field: FieldQuery
    genre: Choices
    keyword: Choices


def drop_empty_filters(filters: Mapping[str, object]) -> dict[str, object]:
    """Return `filters` without the values that are None or an empty collection."""
    return {name: value for name, value in filters.items() if value not in (None, (), [], {})}


def _format_value(value: object) -> str:
    if isinstance(value, Mapping):
        value = [f"{name}={text}" for name, text in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def format_filters(filters: Mapping[str, object]) -> str:
    """Format `filters` as a heading, such as `motion: pan; min duration: 3`."""
    items = drop_empty_filters(filters).items()
    return "; ".join(f"{name.replace('_', ' ')}: {_format_value(value)}" for name, value in items)
