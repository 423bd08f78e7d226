"""Propose alignments of each window of a query, by letting its keys vote for a playback and a time offset."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Booleans, Integers
from mp7gen.fingerprint.audio.key_table import KeyTable, argsort_keys
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.audio.triplet_keys import Playback, extract_query_keys

_PAL_RATIO = 25 / 24  # 25 / 23.976 differs by a thousandth, which tracing follows.
PLAYBACKS = (
    Playback(),
    # Resampled, which changes the pitch. Keys tolerate about 1%, so these cover a tape or projector within 5%.
    *(Playback(ratio, ratio) for ratio in (_PAL_RATIO, 1 / _PAL_RATIO, _PAL_RATIO**0.5, _PAL_RATIO**-0.5)),
    # Converted between 24 and 25 frames a second, with the pitch corrected.
    *(Playback(ratio, 1) for ratio in (_PAL_RATIO, 1 / _PAL_RATIO)),
    # Two conversions of one film, of which only one has its pitch corrected.
    *(Playback(1, ratio) for ratio in (_PAL_RATIO, 1 / _PAL_RATIO)),
)
PLAYBACK_SPEEDS = np.array([playback.speed for playback in PLAYBACKS])

WINDOW_FRAMES = 704  # 11 s
_MAX_POSTINGS_PER_TABLE = 1_000_000  # Bounds the time and memory for one window.
_MAX_POSTINGS_PER_BATCH = 16_000_000  # Per table. Windows with more are split into smaller batches, to bound memory.
_CHUNK_KEYS = 8192  # A batch's keys are looked up in chunks, whose postings usually fit in the processor's cache.
_MAX_SEEDS_PER_TABLE = 2000
_OFFSET_TOLERANCE_FRAMES = 4
# A vote is one integer. From the lowest bit, it holds the anchor frame in the window, the offset, the playback and the
# window.
_FRAME_BITS, _OFFSET_BITS = 10, 33
# By anchor frame in the window and by playback: the source's frames since the window's start, and the vote for them.
_ANCHOR_FRAMES = np.arange(WINDOW_FRAMES)[:, None]
_ELAPSED_FRAMES = np.rint(_ANCHOR_FRAMES * PLAYBACK_SPEEDS).astype(np.int64)
_VOTE_BASES = (((np.arange(len(PLAYBACKS)) << _OFFSET_BITS) - _ELAPSED_FRAMES) << _FRAME_BITS) + _ANCHOR_FRAMES


class Seed(NamedTuple):
    """A proposed alignment: `query_frame` corresponds to `source_frame` of the recording `source_id`."""

    votes: int
    source_id: int
    playback: Playback
    query_frame: int
    source_frame: int

    @classmethod
    def from_row(cls, row: Integers) -> Seed:
        """Return the seed for a row from `vote_in_window` or `iter_seed_batches`."""
        votes, source_id, playback_index, query_frame, source_frame = row.tolist()
        return cls(votes, source_id, PLAYBACKS[playback_index], query_frame, source_frame)


def vote_in_window(
    query: AudioFingerprint, window_index: int, tables: Sequence[KeyTable], *, is_dense: bool
) -> Integers:
    """Return the seeds of one window, with the most votes first.

    A row has the fields of a `Seed`, with the playback as an index into `PLAYBACKS`.
    """
    keys, vote_bases = _build_lookups(query, range(window_index, window_index + 1), is_dense=is_dense)
    seed_arrays = []
    for table in tables:
        key_indices, positions = table.find_postings(keys.ravel(), _MAX_POSTINGS_PER_TABLE)
        votes = vote_bases.take(key_indices) + (positions << _FRAME_BITS)
        seed_arrays.append(_count_votes(table, votes, window_index)[:_MAX_SEEDS_PER_TABLE])
    return _merge_seeds(seed_arrays)


def iter_seed_batches(
    query: AudioFingerprint, window_indices: range, masked_tables: Sequence[tuple[KeyTable, Booleans]]
) -> Iterator[Integers]:
    """Yield the seeds of consecutive windows from sparse keys, in batches of whole windows with the most votes first.

    Each table comes with the mask of the recordings to search. The rows are as for `vote_in_window`.
    """
    keys, vote_bases = _build_lookups(query, window_indices, is_dense=False)
    order = argsort_keys(keys.ravel())
    keys, vote_bases = keys.take(order), vote_bases.take(order)
    window_count = len(window_indices)
    if window_count > 1 and any(table.count_candidates(keys) > _MAX_POSTINGS_PER_BATCH for table, _ in masked_tables):
        del keys, vote_bases, order
        for half in (window_indices[: window_count // 2], window_indices[window_count // 2 :]):
            yield from iter_seed_batches(query, half, masked_tables)
        return
    seed_arrays = []
    for table, recording_mask in masked_tables:
        vote_arrays = [vote_bases[:0]]
        for start in range(0, len(keys), _CHUNK_KEYS):
            chunk = slice(start, start + _CHUNK_KEYS)
            key_indices, positions = table.find_postings(
                keys[chunk], window_count * _MAX_POSTINGS_PER_TABLE, recording_mask=recording_mask
            )
            vote_arrays.append(vote_bases[chunk].take(key_indices) + (positions << _FRAME_BITS))
        seed_arrays.append(_count_votes(table, np.concatenate(vote_arrays), window_indices.start))
    yield _merge_seeds(seed_arrays)


def _build_lookups(query: AudioFingerprint, window_indices: range, *, is_dense: bool) -> tuple[Integers, Integers]:
    """Return the (n, playbacks) keys of some windows, and the vote that each casts for a posting at position 0."""
    first_frame, end_frame = window_indices.start * WINDOW_FRAMES, window_indices.stop * WINDOW_FRAMES
    keys, frames = extract_query_keys(query, first_frame, end_frame, PLAYBACKS, is_dense=is_dense)
    windows, window_frames = np.divmod(frames - first_frame, WINDOW_FRAMES)
    vote_bases = _VOTE_BASES.take(window_frames, axis=0)
    vote_bases += (windows * len(PLAYBACKS) << _OFFSET_BITS + _FRAME_BITS)[:, None]
    return keys, vote_bases


def _count_votes(table: KeyTable, votes: Integers, first_window: int) -> Integers:
    """Return the seed rows for the `votes` from `table`, with the most votes first."""
    vote_counts, votes = _find_vote_clusters(votes)
    groups, offsets = np.divmod(votes >> _FRAME_BITS, 1 << _OFFSET_BITS)
    windows, playback_indices = np.divmod(groups, len(PLAYBACKS))
    window_frames = votes % (1 << _FRAME_BITS)
    source_ids, source_frames = table.locate_positions(offsets + _ELAPSED_FRAMES[window_frames, playback_indices])
    query_frames = (first_window + windows) * WINDOW_FRAMES + window_frames
    return np.stack([vote_counts, source_ids, playback_indices, query_frames, source_frames], axis=1)


def _merge_seeds(seed_arrays: list[Integers]) -> Integers:
    seeds: Integers = np.concatenate([np.zeros((0, len(Seed._fields)), np.int64), *seed_arrays])
    return seeds.take(np.argsort(-seeds[:, 0], kind="stable"), axis=0)


def _find_vote_clusters(votes: Integers) -> tuple[Integers, Integers]:
    """Return the size and the median vote of each cluster of votes with nearly one offset, the largest first.

    This sorts `votes` in place.
    """
    votes.sort()
    # Most votes have no neighbour. The triplets of one anchor are not independent, so equal votes count once.
    gaps = np.diff(votes)
    linked_indices = np.flatnonzero((gaps > 0) & (gaps < _OFFSET_TOLERANCE_FRAMES << _FRAME_BITS))
    votes = votes.take(np.stack([linked_indices, linked_indices + 1], axis=1).ravel())
    votes = votes[np.diff(votes, prepend=-1) != 0]
    offsets = votes >> _FRAME_BITS
    starts = np.flatnonzero(np.diff(offsets) < _OFFSET_TOLERANCE_FRAMES)
    counts = offsets.searchsorted(offsets[starts] + _OFFSET_TOLERANCE_FRAMES) - starts
    # Keep the densest interval of each chain of linked votes.
    chains = np.cumsum(np.diff(starts, prepend=-2) > 1)
    order = np.lexsort((-counts, chains))
    best = order[np.diff(chains[order], prepend=0) > 0]
    best = best[np.argsort(-counts[best], kind="stable")]
    return counts[best], votes[starts[best] + counts[best] // 2]
