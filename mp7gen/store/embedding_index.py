"""A memory-mapped index of all the image embeddings that one model made for a store, kept in the store's cache.

Scores are always computed from the stored embeddings. In a large store, product quantisation first selects a shortlist.
"""

import logging
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.common.arrays import Array, Floats
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.store.catalog import Catalog
from mp7gen.store.database import CorruptCatalogError
from mp7gen.store.json_cache import read_cache_file, write_cache_file

logger = logging.getLogger(__name__)

VERSION = "1"
MAX_EXHAUSTIVE_COUNT = 20_000  # Scoring this many embeddings exactly is faster than selecting a shortlist.
# `times` is (start, frame time, end) in milliseconds. `squared_norm` is that of the int8 codes. It detects corruption.
ROW_DTYPE = np.dtype([("times", "<i4", 3), ("squared_norm", "<i4")])
_TRAINING_SAMPLE_COUNT = 4096
_BATCH_SIZE = 2048  # The number of embeddings converted to floats at a time.


@dataclass
class _Manifest:
    """The state of an index on disk. The field names are JSON keys in the manifest file.

    Data files are append-only, so a search that has them open is unaffected. A rebuild uses a new subdirectory, `name`.
    """

    name: str = field(default_factory=lambda: os.urandom(8).hex())
    revision: str = ""
    size: int = 0  # The dimension of an embedding.
    # [description id, embedding count]. The id is 0 once the description is removed.
    blocks: list[list[int]] = field(default_factory=list)
    trained_on: int = 0  # The number of embeddings when the quantiser was trained.

    @property
    def embedding_count(self) -> int:
        return sum(count for _, count in self.blocks)


class EmbeddingIndex:
    """The embeddings of one model, one per row, with the rows of each description stored contiguously."""

    def __init__(self, directory: Path, manifest: _Manifest) -> None:
        self.revision, self.dimension, self._directory = manifest.revision, manifest.size, directory / manifest.name
        self.description_ids, embedding_counts = np.array(manifest.blocks, np.int64).reshape(-1, 2).T
        # The first row of each description, followed by the total.
        self.row_offsets = np.concatenate([[0], embedding_counts.cumsum()])
        self.live_mask = (
            None if self.description_ids.all() else self.description_ids.astype(bool).repeat(embedding_counts)
        )
        self.embedding_count = int(self.row_offsets[-1])
        self.rows = self._map_array("rows", ROW_DTYPE, self.embedding_count)
        self.codes = self._map_array("codes", np.int8, self.embedding_count, self.dimension)
        self._quantised_index_bytes = (
            self._map_array(f"quantised-{self.embedding_count}", np.uint8) if manifest.trained_on else None
        )

    def _map_array(self, name: str, dtype: Any, *shape: int) -> Array:
        if 0 in shape:
            return np.zeros(shape, dtype)
        return np.asarray(np.memmap(self._directory / name, dtype, "r", shape=shape or None))

    @cached_property
    def quantised_index(self) -> Any:
        """The product-quantised FAISS index that selects a shortlist."""
        import faiss

        try:
            index = faiss.deserialize_index(np.asarray(self._quantised_index_bytes))
        except RuntimeError as error:
            raise CorruptCatalogError(f"{format_path(self._directory)}: the embedding index is corrupt") from error
        return index

    def reuse_quantised_index(self, previous: EmbeddingIndex) -> None:
        """Take the loaded `quantised_index` of `previous` if it has the same rows, as it does after an edit."""
        has_same_rows = (previous._directory, previous.embedding_count) == (self._directory, self.embedding_count)
        if has_same_rows and "quantised_index" in vars(previous):
            self.quantised_index = previous.quantised_index

    def find_nearest(
        self, query: Floats, shortlist_size: int, row_mask: NDArray[np.bool_] | None
    ) -> tuple[Array, Floats, bool]:
        """Return (row indices, cosine similarities, is_exhaustive) for the embeddings nearest to `query`, best first.

        Only rows in `row_mask` are considered, if it is given. If few rows are eligible, all are returned and
        `is_exhaustive` is True. Otherwise about `shortlist_size` are.
        """
        row_mask = self.live_mask if row_mask is None else row_mask
        eligible_count = self.embedding_count if row_mask is None else int(np.count_nonzero(row_mask))
        max_exhaustive_count = max(MAX_EXHAUSTIVE_COUNT, 4 * shortlist_size)
        is_exhaustive = self._quantised_index_bytes is None or eligible_count <= max_exhaustive_count
        if is_exhaustive:
            row_indices = np.arange(self.embedding_count) if row_mask is None else row_mask.nonzero()[0]
        else:
            neighbour_count = shortlist_size * self.embedding_count // eligible_count
            row_indices = self.quantised_index.search(query[None], neighbour_count)[1][0]
            row_indices = np.sort(row_indices[row_indices >= 0])
            row_indices = row_indices if row_mask is None else row_indices[row_mask[row_indices]]
        scores = np.zeros(len(row_indices), np.float32)
        for batch_start in range(0, len(row_indices), _BATCH_SIZE):
            batch_indices = row_indices[batch_start : batch_start + _BATCH_SIZE]
            codes = self.codes[batch_indices].astype(np.float32)
            squared_norms = np.vecdot(codes, codes)
            if not np.array_equal(squared_norms, self.rows["squared_norm"][batch_indices]):
                raise CorruptCatalogError(f"{format_path(self._directory)}: the embedding index is corrupt")
            scores[batch_start : batch_start + _BATCH_SIZE] = codes @ query / np.sqrt(squared_norms.clip(1))
        order = np.argsort(-scores, kind="stable")
        return row_indices[order], scores[order], is_exhaustive


# The most recently used indexes, so that a server does not reopen them for each search.
_open_indexes: dict[Path, EmbeddingIndex] = {}
_open_indexes_lock = Lock()


def open_index(catalog: Catalog, weights_digest: str) -> EmbeddingIndex:
    """Open the index for `weights_digest`, synchronised with `catalog`. Call it outside any transaction."""
    directory = catalog.cache_directory.absolute() / "vectors" / weights_digest.encode().hex()[:64]
    with _open_indexes_lock:
        index = previous_index = _open_indexes.pop(directory, None)
        if index is None or index.revision != catalog.revision:
            index = _open_if_valid(directory, _read_manifest(directory))
        if index is None or index.revision != catalog.revision:
            with catalog.hold_lock(), translate_os_errors(directory):
                index = EmbeddingIndex(directory, _sync_index(catalog, weights_digest, directory))
        if previous_index:
            index.reuse_quantised_index(previous_index)
        _open_indexes[directory] = index
        for evicted_directory in list(_open_indexes)[:-2]:
            del _open_indexes[evicted_directory]
        return index


@contextmanager
def read_with_index(catalog: Catalog, weights_digest: str) -> Iterator[EmbeddingIndex]:
    """Hold a read transaction of `catalog`, and yield the index for `weights_digest` at the same revision."""
    while True:
        index = open_index(catalog, weights_digest)
        with catalog.read_transaction():
            # An edit since `open_index` has given its description an id that the index lacks.
            if index.revision == catalog.revision:
                yield index
                return


def update_indexes(catalog: Catalog) -> None:
    """Synchronise the index of every model with `catalog`."""
    for weights_digest in catalog.get_ids_by_embedding_model():
        open_index(catalog, weights_digest)


def load_embeddings(catalog: Catalog, description_id: int, weights_digest: str) -> FrameEmbeddings | None:
    """Return a description's embeddings from the model with `weights_digest`, or None if it has no valid ones."""
    with suppress(DescriptionError):
        return FrameEmbeddings.from_bytes(catalog.get_embeddings_blob(description_id, weights_digest) or b"")
    return None


def _read_manifest(directory: Path) -> _Manifest:
    return _Manifest(**read_cache_file(directory / "manifest.json", VERSION) or {})


def _open_if_valid(directory: Path, manifest: _Manifest) -> EmbeddingIndex | None:
    with suppress(OSError, ValueError):  # A file is missing or truncated.
        return EmbeddingIndex(directory, manifest)
    return None


def _sync_index(catalog: Catalog, weights_digest: str, directory: Path) -> _Manifest:
    """Append the embeddings of new descriptions, mark those of removed ones, and return the new manifest.

    The index is rebuilt if it is invalid, or if over a quarter of its rows are from removed descriptions.
    """
    manifest, current_ids = _read_manifest(directory), catalog.get_ids_by_embedding_model().get(weights_digest, set())
    previous_index = _open_if_valid(directory, manifest)
    if previous_index:
        _reassign_unchanged_blocks(catalog, weights_digest, previous_index, manifest, current_ids)
    manifest.blocks = [
        [description_id * (description_id in current_ids), count] for description_id, count in manifest.blocks
    ]
    removed_count = sum(count for description_id, count in manifest.blocks if not description_id)
    if previous_index is None or 4 * removed_count > manifest.embedding_count:
        logger.info("rebuilding the embedding index of %d descriptions", len(current_ids))
        manifest = _Manifest()
    data_directory, previous_count = directory / manifest.name, manifest.embedding_count
    data_directory.mkdir(parents=True, exist_ok=True)
    with (data_directory / "codes").open("ab") as codes_file, (data_directory / "rows").open("ab") as rows_file:
        codes_file.truncate(previous_count * manifest.size)  # A killed writer may have left extra bytes.
        rows_file.truncate(previous_count * ROW_DTYPE.itemsize)
        for description_id in sorted(current_ids - {description_id for description_id, _ in manifest.blocks}):
            embeddings = load_embeddings(catalog, description_id, weights_digest)
            if embeddings and manifest.size in (0, embeddings.codes.shape[1]):
                new_rows = np.zeros(len(embeddings.times), ROW_DTYPE)
                new_rows["times"] = embeddings.times
                new_rows["squared_norm"] = np.square(embeddings.codes, dtype=np.int32).sum(1)
                codes_file.write(embeddings.codes.tobytes())
                rows_file.write(new_rows.tobytes())
                manifest.size = embeddings.codes.shape[1]
                manifest.blocks.append([description_id, len(new_rows)])
    if manifest.embedding_count > max(MAX_EXHAUSTIVE_COUNT, previous_count):
        trained_index = previous_index.quantised_index if previous_index and manifest.trained_on else None
        _write_quantised_index(data_directory, manifest, trained_index)
    manifest.revision = catalog.revision
    write_cache_file(directory / "manifest.json", VERSION, asdict(manifest))
    for obsolete_path in _iter_obsolete_paths(directory, manifest):
        with suppress(OSError):  # Windows cannot delete a memory-mapped file.
            shutil.rmtree(obsolete_path) if obsolete_path.is_dir() else obsolete_path.unlink()
    return manifest


def _reassign_unchanged_blocks(
    catalog: Catalog, weights_digest: str, index: EmbeddingIndex, manifest: _Manifest, current_ids: set[int]
) -> None:
    """Give the block of each removed description to a new description that has the same embeddings, if there is one.

    An edit gives a description a new id. Appending its embeddings again would rewrite the whole quantised index.
    """
    stale_blocks = {
        first_row: block
        for first_row, block in zip(index.row_offsets.tolist(), manifest.blocks, strict=False)
        if block[0] and block[0] not in current_ids
    }
    for description_id in sorted(current_ids.difference(index.description_ids.tolist())):
        if stale_blocks and (embeddings := load_embeddings(catalog, description_id, weights_digest)):
            for first_row, block in stale_blocks.items():
                rows = slice(first_row, first_row + block[1])
                has_same_times = np.array_equal(index.rows["times"][rows], embeddings.times)
                if has_same_times and np.array_equal(index.codes[rows], embeddings.codes):
                    stale_blocks.pop(first_row)[0] = description_id
                    break


def _iter_obsolete_paths(directory: Path, manifest: _Manifest) -> Iterator[Path]:
    yield from (path for path in list(directory.iterdir()) if path.is_dir() and path.name != manifest.name)
    current_name = f"quantised-{manifest.embedding_count}"
    yield from (path for path in (directory / manifest.name).glob("quantised-*") if path.name != current_name)


def _write_quantised_index(data_directory: Path, manifest: _Manifest, previous_index: Any) -> None:
    """Add the new embeddings to the product-quantised index, at 4 bits per 4 dimensions, and write it.

    The quantiser is retrained whenever the number of embeddings has grown fourfold.
    """
    import faiss

    embedding_count, dimension, index = manifest.embedding_count, manifest.size, previous_index
    with (data_directory / "codes").open("rb") as file:

        def read_embeddings(first_row: int, row_count: int) -> Floats:
            file.seek(first_row * dimension)
            return normalise_rows(np.frombuffer(file.read(row_count * dimension), np.int8).reshape(-1, dimension))

        if index is None or embedding_count > 4 * manifest.trained_on:
            index = faiss.IndexPQFastScan(dimension, dimension // math.gcd(dimension, 4), 4, faiss.METRIC_INNER_PRODUCT)
            training_rows = np.linspace(0, embedding_count - 1, _TRAINING_SAMPLE_COUNT, dtype=int).tolist()
            index.train(np.concatenate([read_embeddings(row_index, 1) for row_index in training_rows]))
            manifest.trained_on = embedding_count
        for batch_start in range(index.ntotal, embedding_count, 16 * _BATCH_SIZE):
            index.add(read_embeddings(batch_start, 16 * _BATCH_SIZE))
    faiss.serialize_index(index).tofile(data_directory / f"quantised-{embedding_count}")
