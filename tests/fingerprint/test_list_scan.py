"""The batched search of inverted lists, with FAISS's search of a few keys at a time as the reference."""

import numpy as np
import pytest

from mp7gen.fingerprint import list_scan, neighbour_index
from mp7gen.fingerprint.index_keys import FULL_PATCH, normalize_vectors
from mp7gen.fingerprint.neighbour_index import FingerprintIndex, build_faiss_index

KEYS = normalize_vectors(np.random.default_rng(1).standard_normal((7200, FULL_PATCH.key_length), np.float32))
STORED_KEYS, QUERY_KEYS = KEYS[:6000], KEYS[6000:]
KEY_GROUPS = np.split(QUERY_KEYS, [500, 500, 900])  # Each is too small for the batched search, and one is empty.
MIN_SIMILARITY = 0.4


@pytest.fixture(scope="module")
def index():
    offsets, keys = np.arange(len(STORED_KEYS)), np.rint(STORED_KEYS * 200).clip(-127, 127).astype(np.int8)
    batch = {description_id: (offsets[index::3], keys[index::3]) for index, description_id in enumerate((2, 7, 20))}
    return FingerprintIndex([build_faiss_index(batch, FULL_PATCH)], FULL_PATCH)


def list_hits(neighbours):
    columns = neighbours.key_index, neighbours.description_id, neighbours.sample_index, neighbours.similarity
    return np.stack(columns, axis=1).tolist()


@pytest.mark.parametrize("max_hits", [10**6, 100])
def test_batched_range_search_equals_separate_searches(index, monkeypatch, max_hits):
    monkeypatch.setattr(neighbour_index, "_MAX_BATCH_HITS", max_hits)
    monkeypatch.setattr(list_scan, "_MAX_PRODUCT_COUNT", 10_000)
    expected = [list_hits(index.find_in_range(keys, MIN_SIMILARITY)) for keys in KEY_GROUPS]
    assert len(expected[0]) > 1000
    assert list(map(list_hits, index.iter_in_range(KEY_GROUPS, MIN_SIMILARITY))) == expected


def test_batched_range_search_omits_only_the_descriptions_that_are_not_required(index):
    expected = [hit for hit in list_hits(index.find_in_range(QUERY_KEYS, MIN_SIMILARITY)) if hit[1] == 7]
    (neighbours,) = index.iter_in_range([QUERY_KEYS], MIN_SIMILARITY, required_ids=np.array([7]))
    assert len(expected) > 1000
    assert list_hits(neighbours) == expected


@pytest.mark.parametrize(("row_count", "count"), [(1, 1), (50, 50), (90, 3), (1000, 4)])
def test_selection_by_groups_equals_sorting(row_count, count):
    products = np.random.default_rng(1).integers(-500, 500, (row_count, 200)).astype(np.float32)
    expected = np.flatnonzero(products >= np.sort(products, axis=0)[-count])
    assert list_scan._select_greatest(products, count).tolist() == expected.tolist()


def test_batched_nearest_search_equals_separate_searches(index):
    expected = [index.find_nearest(keys, 3, 0.45) for keys in KEY_GROUPS]
    neighbours = index.find_nearest(QUERY_KEYS, 3, 0.45)
    assert neighbours.similarity.tolist() == np.concatenate([group.similarity for group in expected]).tolist()
    similarities = np.vecdot(QUERY_KEYS[neighbours.key_index], STORED_KEYS[neighbours.sample_index])
    assert similarities == pytest.approx(neighbours.similarity, abs=0.02)
    assert set(np.bincount(neighbours.key_index).tolist()) == {0, 1, 2, 3}
