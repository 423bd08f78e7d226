"""The text blocks of several descriptions as one array, so that each step of a query is one NumPy call."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.text.text_block import FILE_NAME_SOURCE, FLAG_BITS, UNIT_DTYPE
from mp7gen.store.text.text_tables import TextTables

Indices = NDArray[np.intp]

_MAX_BATCH_BYTES = 1 << 20  # Of tokens. The arrays of a batch then fit in a processor's cache.
_MAX_BATCH_BLOCKS = 512  # Keeps the precision of shifted times under a microsecond.
_TOKENS_PER_BISECTION = 50  # With denser positions than this, a table of every token's unit is faster than bisection.


class TextScope(NamedTuple):
    """The texts that a query searches."""

    block_kinds: tuple[int, ...]
    sources: tuple[int, ...] | None = None  # None is every source but the file name.
    is_library: bool = False  # The file name is searched too, and a word matches within longer words.


class BlockBatch:
    """Concatenated blocks. A position is an index into `tokens`, which ends with a separator."""

    def __init__(self, blocks: Sequence[tuple[int, bytes, bytes]], scope: TextScope) -> None:
        self.block_ids = [block_id for block_id, _, _ in blocks]
        self.tokens = np.frombuffer(b"".join(tokens for _, tokens, _ in blocks), "<u4")
        self.units = np.frombuffer(b"".join(units for _, _, units in blocks), UNIT_DTYPE)
        self.block_offsets = np.cumsum([0, *(len(tokens) // 4 for _, tokens, _ in blocks)])
        unique_ids, first_blocks, self._description_by_block = np.unique(
            np.array(self.block_ids) >> 1, return_index=True, return_inverse=True
        )
        self.description_ids: list[int] = unique_ids.tolist()
        self.description_offsets = np.concatenate([self.block_offsets[first_blocks], self.block_offsets[-1:]])
        self._unit_counts = [len(units) // UNIT_DTYPE.itemsize for _, _, units in blocks]
        self.unit_offsets = np.cumulative_sum(self.units["length"], dtype=np.intp, include_initial=True)
        if scope.sources is None:
            self.is_unit_in_scope = (self.units["source"] != FILE_NAME_SOURCE) | scope.is_library
        else:
            self.is_unit_in_scope = np.logical_or.reduce([self.units["source"] == item for item in scope.sources])

    def get_word_ids(self, positions: Indices) -> NDArray[np.uint32]:
        word_ids: NDArray[np.uint32] = self.tokens.take(positions, mode="clip") >> FLAG_BITS
        return word_ids

    def find_units(self, positions: Indices) -> Indices:
        if len(positions) * _TOKENS_PER_BISECTION < len(self.tokens):
            return self.unit_offsets.searchsorted(positions, "right") - 1
        return self._unit_by_position.take(positions).astype(np.intp)

    @cached_property
    def _unit_by_position(self) -> NDArray[np.int32]:
        return np.arange(len(self.units), dtype=np.int32).repeat(self.units["length"])

    def find_last_units(self, first_units: Indices, last_positions: Indices) -> Indices:
        """Like `find_units(last_positions)`, but faster, because few matches leave the unit in which they start."""
        last_units = first_units.copy()
        crossing_indices = np.flatnonzero(last_positions >= self.unit_offsets[1:].take(first_units))
        last_units[crossing_indices] = self.find_units(last_positions[crossing_indices])
        return last_units

    def find_descriptions(self, positions: Indices) -> Indices:
        return self.description_offsets.searchsorted(positions, "right") - 1

    def find_runs(self, positions: Indices) -> Indices:
        return self._separator_positions.searchsorted(positions)

    @cached_property
    def _separator_positions(self) -> Indices:
        last_positions = self.unit_offsets[1:] - 1
        return last_positions[self.get_word_ids(last_positions) == 0]

    def get_spans(self, first_units: Indices, last_units: Indices) -> NDArray[np.float64]:
        """Return the span in seconds from each of `first_units` to its last unit, shape (n, 2)."""
        starts, ends = self.units["start"], self.units["end"]
        return np.stack([starts[first_units], np.maximum(ends[first_units], ends[last_units])], axis=1)

    @cached_property
    def _shift_by_unit(self) -> NDArray[np.float64]:
        description_seconds = np.ceil(self.units["end"].max() - self.units["start"].min() + 1)
        return np.repeat(self._description_by_block * description_seconds, self._unit_counts)

    def get_shifted_spans(self, first_units: Indices, last_units: Indices) -> NDArray[np.float64]:
        """Like `get_spans`, but shifted so that no two descriptions overlap. Only their order is meaningful."""
        return self.get_spans(first_units, last_units) + self._shift_by_unit.take(first_units)[:, None]


def iter_batches(tables: TextTables, description_ids: Iterable[int], scope: TextScope) -> Iterator[BlockBatch]:
    blocks: list[tuple[int, bytes, bytes]] = []
    byte_count = 0
    for description_id in sorted(description_ids):
        for block in tables.iter_blocks(description_id, scope.block_kinds):
            blocks.append(block)
            byte_count += len(block[1])
        if byte_count >= _MAX_BATCH_BYTES or len(blocks) >= _MAX_BATCH_BLOCKS:
            yield BlockBatch(blocks, scope)
            blocks, byte_count = [], 0
    if blocks:
        yield BlockBatch(blocks, scope)
