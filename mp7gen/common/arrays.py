"""NumPy array type aliases, and helpers for prefix sums, per-row histograms and runs of true values."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
AnyFloats = NDArray[np.floating[Any]]  # single or double precision
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Array = NDArray[Any]


def compute_prefix_sums(values: Array) -> Array:
    """Return cumulative sums along axis 0 with a leading zero: `sums[j] - sums[i]` is the sum of `values[i:j]`."""
    prefix_sums = np.zeros((len(values) + 1, *values.shape[1:]))
    values.cumsum(axis=0, out=prefix_sums[1:])
    return prefix_sums


def compute_row_histograms(values: Array, bin_count: int, weights: Array | None = None) -> Array:
    """Return `np.bincount` of each row of `values`, with shape (rows, `bin_count`).

    `values` must be non-negative integers below `bin_count`.
    """
    rows = values.reshape(len(values), -1)
    flat_bin_indices = rows + np.arange(0, len(rows) * bin_count, bin_count)[:, None]
    return np.bincount(
        flat_bin_indices.ravel(), None if weights is None else weights.ravel(), len(rows) * bin_count
    ).reshape(-1, bin_count)


def find_true_runs(mask: Array) -> list[tuple[int, int]]:
    """Return the (start, end) indices of each run of true values in `mask`. The end is exclusive."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def stack_padded_rows(rows: Sequence[tuple[int, ...]], column_count: int) -> NDArray[np.float64]:
    """Return `rows` as shape (n, `column_count`). Each is truncated, or padded with zeros."""
    padding = (0,) * column_count
    values = chain.from_iterable(row[:column_count] + padding[len(row) :] for row in rows)
    return np.fromiter(values, np.float64).reshape(-1, column_count)
