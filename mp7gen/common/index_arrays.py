"""Build arrays of indices: those of equal values, and those of several ranges."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mp7gen.common.arrays import Integers


def iter_index_groups(values: Integers) -> Iterator[tuple[int, Integers]]:
    """Yield each distinct one of `values` in ascending order, with the ascending indices at which it occurs."""
    order = values.argsort(kind="stable")
    sorted_values = values[order]
    starts = np.flatnonzero(sorted_values[1:] != sorted_values[:-1]) + 1
    for start, end in pairwise([0, *starts.tolist(), len(values)] if len(values) else []):
        yield int(sorted_values[start]), order[start:end]


def rank_within_groups(values: Integers) -> Integers:
    """Return, for each of the non-negative `values`, how many equal values precede it."""
    # NumPy's stable sort takes linear time for 16-bit integers.
    order = values.astype(np.min_scalar_type(values.max(initial=0))).argsort(kind="stable")
    sorted_values = values.take(order)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - sorted_values.searchsorted(sorted_values)
    return ranks


def concatenate_ranges(starts: Integers, counts: Integers) -> Integers:
    """Return `np.arange(start, start + count)` for each pair of `starts` and `counts`, in one array."""
    shifts = (starts - counts.cumsum() + counts).repeat(counts)
    return shifts + np.arange(len(shifts))
