"""A nearest-neighbour index of fingerprint keys, in memory or over memory-mapped FAISS files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import faiss
import numpy as np

from mp7gen.common.arrays import AnyFloats, Integers
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.index_keys import Patch, select_index_keys
from mp7gen.fingerprint.list_scan import LabelFilter, TooManyHitsError, is_scan_faster, scan_lists

# A FAISS label holds the key's offset (sample * shift count + shift index) in these bits, and its description id above
# them.
_KEY_OFFSET_BITS = 31
_QUANTIZATION_SCALE = 200  # Keys are stored as int8, and hardly any component of a unit key exceeds 127 / 200.
MIN_KEYS_SEARCHED = 4_000  # A search compares at least this many keys, so a smaller file is searched exhaustively.
_MIN_PROBE_COUNT = 12  # A search reads at least this many of a file's inverted lists.
# These only bound memory: the lists that a batch of keys reads, and the hits of several groups of keys in one file.
# A batch of `duplicates` has about 2.5 million hits in 1,000 hours, and is searched again by group if it exceeds this.
_MAX_BATCH_PROBES, _MAX_BATCH_HITS = 1_000_000, 4_000_000
# FAISS's own mmap fails on some file names
_ZERO_COPY_READER: Any = faiss.ZeroCopyIOReader  # type: ignore[attr-defined]

KeysByVideo = dict[int, tuple[Integers, Integers]]  # Description id -> (key offsets, int8 keys).


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Stored samples that are similar to query keys, as parallel arrays. `key_index` is the row of the query key."""

    key_index: Integers
    description_id: Integers
    sample_index: Integers
    shift: Integers  # The patch's shift, in columns.
    similarity: AnyFloats


class FingerprintIndex:
    """A searchable index of fingerprint keys, by cosine similarity. It may return removed descriptions' ids."""

    def __init__(self, files: Iterable[Any], patch: Patch) -> None:
        self._shifts = np.array(patch.shifts)
        # FAISS reads these buffers without owning them, so they must be kept alive.
        self._buffers = [np.frombuffer(file, np.uint8) for file in files]
        self._faiss_indexes: list[Any] = [
            faiss.read_index(_ZERO_COPY_READER(faiss.swig_ptr(buffer), buffer.size), faiss.IO_FLAG_MMAP_IFC)
            for buffer in self._buffers
        ]

    @classmethod
    def from_fingerprints(
        cls, fingerprints: Iterable[tuple[int, Fingerprint | None]], patch: Patch
    ) -> FingerprintIndex:
        """Build an in-memory index of a few (description id, fingerprint) pairs."""
        batch = {description_id: extract_keys(fingerprint, patch) for description_id, fingerprint in fingerprints}
        return cls([build_faiss_index(batch, patch)], patch)

    def find_nearest(self, keys: AnyFloats, max_count: int, min_similarity: float) -> Neighbours:
        """Return up to `max_count` neighbours of each key from each index file, with at least `min_similarity`."""
        results: list[tuple[Any, ...]] = []
        for faiss_index in self._faiss_indexes if len(keys) else ():
            batch_size = max(1, _MAX_BATCH_PROBES // faiss_index.nprobe)
            for start in range(0, len(keys), batch_size):
                key_indices, labels, inner_products = _search_nearest(
                    faiss_index, keys[start : start + batch_size], max_count, min_similarity * _QUANTIZATION_SCALE**2
                )
                results.append((start + key_indices, labels, inner_products))
        return self._decode_results(results)

    def find_in_range(self, keys: AnyFloats, min_similarity: float, *, probe_factor: float = 1) -> Neighbours:
        """Return all neighbours of each key with at least `min_similarity`.

        `probe_factor` scales the number of inverted lists that are read.
        """
        return self._decode_results(self._search_files_in_range(min_similarity, probe_factor, None, keys, np.inf))

    def iter_in_range(
        self,
        key_groups: Sequence[AnyFloats],
        min_similarity: float,
        *,
        probe_factor: float = 1,
        required_ids: Integers | None = None,
    ) -> Iterator[Neighbours]:
        """Yield the result of `find_in_range` for each of `key_groups`, which are searched faster together.

        If `required_ids` is given, neighbours in other descriptions may be omitted, which saves their comparisons.
        """
        label_filter = None if required_ids is None else _make_label_filter(required_ids)
        search_files = partial(self._search_files_in_range, min_similarity, probe_factor, label_filter)
        try:
            results = search_files(np.concatenate(key_groups), _MAX_BATCH_HITS if len(key_groups) > 1 else np.inf)
        except TooManyHitsError:  # In a long static shot, every key resembles every other.
            results = None
        for keys, (start, end) in zip(key_groups, pairwise(np.cumsum([0, *map(len, key_groups)])), strict=True):
            if results is None:
                yield self._decode_results(search_files(keys, np.inf))
                continue
            group_results = []
            for key_indices, labels, inner_products in results:
                hits = slice(*key_indices.searchsorted([start, end]))
                group_results.append((key_indices[hits] - start, labels[hits], inner_products[hits]))
            yield self._decode_results(group_results)

    def _search_files_in_range(
        self,
        min_similarity: float,
        probe_factor: float,
        label_filter: LabelFilter | None,
        keys: AnyFloats,
        max_hits: float,
    ) -> list[tuple[Any, ...]]:
        """Return each file's hits in the order of `keys`. May raise `TooManyHitsError` for more than `max_hits`."""
        results: list[tuple[Any, ...]] = []
        quantized_keys, min_product = _quantize_keys(keys).astype(np.float32), min_similarity * _QUANTIZATION_SCALE**2
        for faiss_index in self._faiss_indexes if len(keys) else ():
            probe_count = max(
                round(probe_factor * _MIN_PROBE_COUNT), _compute_probe_count(faiss_index, MIN_KEYS_SEARCHED)
            )
            if is_scan_faster(faiss_index, len(keys), probe_count):
                # FAISS excludes a product that equals the threshold, and the products are integers.
                results.append(
                    scan_lists(
                        faiss_index,
                        quantized_keys,
                        probe_count,
                        min_product + 0.5,
                        max_total=max_hits,
                        label_filter=label_filter,
                    )
                )
                continue
            search_parameters = faiss.SearchParametersIVF()
            search_parameters.nprobe = probe_count
            result_offsets, inner_products, labels = faiss_index.range_search(
                quantized_keys, min_product, params=search_parameters
            )
            key_indices = np.repeat(np.arange(len(keys)), np.diff(result_offsets.astype(int)))
            results.append((key_indices, labels, inner_products))
        return results

    def _decode_results(self, results: list[tuple[Any, ...]]) -> Neighbours:
        empty_result = (np.empty(0, int),) * 3
        key_indices, labels, inner_products = map(np.concatenate, zip(empty_result, *results, strict=True))
        description_ids, key_offsets = np.divmod(labels, 1 << _KEY_OFFSET_BITS)
        sample_indices, shift_indices = np.divmod(key_offsets, len(self._shifts))
        return Neighbours(
            key_indices,
            description_ids,
            sample_indices,
            self._shifts[shift_indices],
            inner_products / _QUANTIZATION_SCALE**2,
        )


def _make_label_filter(description_ids: Integers) -> LabelFilter:
    is_selected = np.zeros(description_ids.max(initial=0) + 2, bool)  # The last entry stands for all greater ids.
    is_selected[description_ids] = True
    return lambda labels: is_selected.take(labels >> _KEY_OFFSET_BITS, mode="clip")


def _search_nearest(faiss_index: Any, keys: AnyFloats, max_count: int, min_product: float) -> tuple[Any, ...]:
    quantized_keys = _quantize_keys(keys).astype(np.float32)
    if is_scan_faster(faiss_index, len(keys), faiss_index.nprobe):
        return scan_lists(faiss_index, quantized_keys, faiss_index.nprobe, min_product, max_per_key=max_count)
    inner_products, labels = faiss_index.search(quantized_keys, max_count)
    is_similar = (labels >= 0) & (inner_products >= min_product)
    return np.nonzero(is_similar)[0], labels[is_similar], inner_products[is_similar]


def _quantize_keys(keys: AnyFloats) -> Integers:
    return np.rint(keys * _QUANTIZATION_SCALE).clip(-127, 127).astype(np.int8)


def _compute_probe_count(faiss_index: Any, key_count: float) -> int:
    """Return how many inverted lists of `faiss_index` hold about `key_count` keys."""
    return int(faiss_index.nlist * key_count // max(faiss_index.ntotal, 1))


def extract_keys(fingerprint: Fingerprint | None, patch: Patch) -> tuple[Integers, Integers]:
    """Return the offsets and int8 keys of the landmarks in `fingerprint`, for every shift of `patch`."""
    key_offsets = [np.empty(0, np.int32)]
    keys: list[Integers] = [np.empty((0, patch.key_length), np.int8)]
    landmarks_per_shift = select_index_keys(fingerprint, patch) if fingerprint else ()
    for shift_index, (sample_indices, landmark_keys) in enumerate(landmarks_per_shift):
        key_offsets.append((sample_indices * len(patch.shifts) + shift_index).astype(np.int32))
        keys.append(_quantize_keys(landmark_keys))
    return np.concatenate(key_offsets), np.concatenate(keys)


def build_faiss_index(batch: KeysByVideo, patch: Patch) -> Any:
    """Return a serialised FAISS inverted-file index of the keys in `batch`. This empties `batch`, to save memory."""
    key_count = sum(len(key_offsets) for key_offsets, _ in batch.values())
    list_count = 1 if key_count <= MIN_KEYS_SEARCHED else int(2 * key_count**0.5)
    faiss_index: Any = faiss.index_factory(
        patch.key_length, f"IVF{list_count},SQ8_direct_signed", faiss.METRIC_INNER_PRODUCT
    )
    faiss_index.by_residual = False
    faiss_index.cp.niter, faiss_index.cp.min_points_per_centroid = 6, 1
    stride = max(1, key_count // (32 * list_count))
    training_keys = [batch[description_id][1][::stride] for description_id in sorted(batch)]
    faiss_index.train(np.concatenate([np.ones((1, patch.key_length)), *training_keys], dtype=np.float32))
    del training_keys
    for description_id in sorted(batch):
        key_offsets, keys = batch.pop(description_id)
        faiss_index.add_with_ids(
            keys.astype(np.float32), (description_id << _KEY_OFFSET_BITS) + key_offsets.astype(np.int64)
        )
    faiss_index.nprobe = max(_MIN_PROBE_COUNT, _compute_probe_count(faiss_index, MIN_KEYS_SEARCHED))
    return faiss.serialize_index(faiss_index).data
