"""Search a FAISS inverted-file index with many keys at once, by one matrix product per inverted list.

FAISS compares one key at a time, which is several times slower when many keys read the same list. The inner products
are the same, since those of int8 keys are exact in single precision.
"""

from collections.abc import Callable, Iterator
from typing import Any

import faiss
import numpy as np

from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.common.index_arrays import iter_index_groups, rank_within_groups

type Hits = tuple[Integers, Integers, AnyFloats]  # The row of each query key, the stored key's label, and the product.
type LabelFilter = Callable[[Integers], Booleans]

_CODE_OFFSET = np.float32(128)  # `SQ8_direct_signed` stores a component plus this.
_MIN_KEYS_PER_LIST = 6  # With fewer, converting a list to floats costs more than the matrix product saves.
_MAX_PRODUCT_COUNT = 1 << 18  # in one matrix product, so that it stays in the processor's cache


class TooManyHitsError(Exception):
    """A range search found more hits than its caller allows."""


def is_scan_faster(faiss_index: Any, key_count: int, probe_count: int) -> bool:
    """Return whether `key_count` keys that each read `probe_count` lists are searched faster here than by FAISS."""
    return bool(key_count * probe_count >= _MIN_KEYS_PER_LIST * faiss_index.nlist and key_count >= 1000)


def scan_lists(
    faiss_index: Any,
    keys: AnyFloats,
    probe_count: int,
    min_product: float,
    *,
    max_per_key: int | None = None,
    max_total: float = np.inf,
    label_filter: LabelFilter | None = None,
) -> Hits:
    """Return the hits of `keys` with at least `min_product`, in the `probe_count` nearest lists of each.

    They are in the order in which FAISS finds them, or with `max_per_key`, they are each key's best in descending
    order. Raises `TooManyHitsError` if there are more than `max_total`. Stored keys that `label_filter` rejects are
    not compared.
    """
    probing_keys, probed_lists, list_products = _select_lists(faiss_index, keys, min(probe_count, faiss_index.nlist))
    results: list[Hits] = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
    hit_count, min_products = 0, np.full(len(keys), min_product, np.float32)
    rows: Integers
    columns: Integers
    for probe_indices, stored_keys, labels in _iter_probed_lists(faiss_index, probed_lists, label_filter):
        key_indices = probing_keys[probe_indices]
        products = stored_keys @ keys.take(key_indices, axis=0).T
        if max_per_key is None:
            rows, columns = np.divmod(np.flatnonzero(products >= min_product), len(probe_indices))
        else:
            rows, columns = _find_best_hits(products, key_indices, min_products, max_per_key)
        results.append((probe_indices[columns], labels[rows], products[rows, columns]))
        if (hit_count := hit_count + len(rows)) > max_total:
            raise TooManyHitsError
    probe_indices, labels, products = map(np.concatenate, zip(*results, strict=True))
    key_indices, list_ranks = probing_keys[probe_indices], -list_products[probe_indices]
    if max_per_key is None:
        order = np.lexsort((list_ranks, key_indices))
    else:
        order = np.lexsort((list_ranks, -products, key_indices))
        order = order[rank_within_groups(key_indices.take(order)) < max_per_key]
    return key_indices[order], labels[order], products[order]


def _select_lists(faiss_index: Any, keys: AnyFloats, probe_count: int) -> tuple[Integers, Integers, AnyFloats]:
    """Return the key's row, the list and the centroid's inner product, for the `probe_count` best lists of each key."""
    centroids = faiss_index.quantizer.reconstruct_n(0, faiss_index.nlist)
    batch_size = max(1, _MAX_PRODUCT_COUNT // len(centroids))
    results = []
    for start in range(0, len(keys), batch_size):
        products = centroids @ keys[start : start + batch_size].T
        indices = _select_greatest(products, probe_count)
        list_indices, columns = np.divmod(indices, products.shape[1])
        results.append((start + columns, list_indices, products.take(indices)))
    key_indices, list_indices, list_products = map(np.concatenate, zip(*results, strict=True))
    return key_indices, list_indices, list_products


def _select_greatest(products: AnyFloats, count: int) -> Integers:
    """Return the flat indices of each column's `count` greatest `products`, and of any that equal the last."""
    row_count, column_count = products.shape
    # Partitioning is slow, so apply it to the maxima of groups of rows. There are enough groups that few columns have
    # two of their greatest products in one, and only those columns are partitioned in full.
    group_count = 2 * count**2 + 64
    maxima = products[:group_count].copy()
    for start in range(group_count, row_count, group_count):
        rows = products[start : start + group_count]
        np.maximum(maxima[: len(rows)], rows, out=maxima[: len(rows)])
    thresholds = np.partition(maxima.T.copy(), -count, axis=1)[:, -count].copy()
    indices = np.flatnonzero(products >= thresholds)
    columns = indices % column_count
    inexact_columns = np.flatnonzero(np.bincount(columns) > count)
    thresholds[inexact_columns] = np.partition(products.T[inexact_columns], -count, axis=1)[:, -count]
    return indices.compress(products.take(indices) >= thresholds.take(columns))


def _iter_probed_lists(
    faiss_index: Any, probed_lists: Integers, label_filter: LabelFilter | None
) -> Iterator[tuple[Integers, AnyFloats, Integers]]:
    """Yield indices into `probed_lists` that name one list, with that list's keys and labels."""
    lists, wrap_pointer = faiss_index.invlists, faiss.rev_swig_ptr
    # NumPy's stable sort takes linear time for 16-bit integers.
    for list_index, probe_indices in iter_index_groups(probed_lists.astype(np.min_scalar_type(faiss_index.nlist))):
        if not (key_count := lists.list_size(list_index)):
            continue
        codes = wrap_pointer(lists.get_codes(list_index), key_count * faiss_index.d).reshape(key_count, -1)
        labels = wrap_pointer(lists.get_ids(list_index), key_count)
        if label_filter:
            rows = np.flatnonzero(label_filter(labels))
            codes, labels = codes.take(rows, axis=0), labels.take(rows)
        if len(labels):
            stored_keys = codes - _CODE_OFFSET
            batch_size = max(1, _MAX_PRODUCT_COUNT // len(labels))
            for start in range(0, len(probe_indices), batch_size):
                yield probe_indices[start : start + batch_size], stored_keys, labels


def _find_best_hits(
    products: AnyFloats, key_indices: Integers, min_products: AnyFloats, max_count: int
) -> tuple[Integers, Integers]:
    """Return the rows and columns of each column's `max_count` greatest `products` that reach its key's minimum.

    A key with that many hits has its entry of `min_products` raised to the last, since a lower product cannot rank.
    """
    columns = np.flatnonzero(products.max(axis=0) >= min_products[key_indices])
    candidates, key_indices = products.T[columns], key_indices[columns]
    positions, thresholds = np.arange(len(columns)), min_products[key_indices]
    row_arrays, column_arrays = [], []
    for _ in range(max_count):
        rows = candidates.argmax(axis=1)
        best_products = candidates[positions, rows]
        candidates[positions, rows] = -np.inf
        is_hit = best_products >= thresholds
        row_arrays.append(rows[is_hit])
        column_arrays.append(columns[is_hit])
    min_products[key_indices] = np.maximum(thresholds, best_products)
    return np.concatenate(row_arrays), np.concatenate(column_arrays)
