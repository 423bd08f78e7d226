"""The base classes of search filters."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.text.description_matches import Passage
from mp7gen.store.search.text.text_search import TextSearch
from mp7gen.store.segment_columns import Mask, SegmentColumns


@dataclass(frozen=True)
class FilterParameter:
    """A keyword argument of `search`. It is also a query parameter of the HTTP API and, with hyphens, a CLI option."""

    name: str
    value_type: type[str] | type[float] | type[list[Any]]  # `list` is for a parameter that may be repeated.
    description: str  # Shown in the HTTP API's OpenAPI document.


class SearchFilter(ABC):
    """One condition on segments. An instance holds the validated values of one search."""

    parameters: ClassVar[tuple[FilterParameter, ...]]
    # The level of the hits if the search has no `level`. None leaves the choice to the other filters.
    default_level: ClassVar[SegmentLevel | None] = None
    # Filters with a lower cost are evaluated first, and evaluation stops when no segment is left.
    relative_cost: ClassVar[int] = 0

    @classmethod
    @abstractmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        """Return the filter for `values`, the keyword arguments of a search, or None if they do not use this filter.

        Raise `OptionError` if a value is invalid.
        """

    @abstractmethod
    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        """Return a mask of the segments of `level` that pass this filter, in the description of `columns`."""

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        """Yield warnings for the user, such as the number of videos that lack the data that this filter tests."""
        yield from ()


class IndexedFilter(SearchFilter):
    """A filter that is answered by queries on an index of the whole catalog, so that it can skip descriptions."""

    # Set by `run_queries`.
    tier_by_description: dict[int, int]  # The best `Tier` in each description that may have hits.
    text_searches: Sequence[TextSearch] = ()

    @abstractmethod
    def run_queries(self, catalog: Catalog, description_ids: set[int], level: SegmentLevel | None) -> None:
        """Search `description_ids`, in preparation for masks of `level`, or for passages if it is None."""

    @abstractmethod
    def list_passages(self, columns: SegmentColumns) -> list[Passage]:
        """Return the segments, of any level, that hold the matching values in the description of `columns`."""

    def compute_tiers(self, columns: SegmentColumns, level: SegmentLevel) -> NDArray[np.intp]:
        """Return the `Tier` of each segment of `level`. It is meaningful only for those that pass."""
        return np.full(len(columns.get_segments(level)), self.tier_by_description[columns.description_id])
