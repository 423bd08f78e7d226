"""An immutable hash table from triplet keys to the recordings and frames where they occur, in 6 bytes per key.

The table is one buffer that is read in place, so a lookup in a memory-mapped file touches only the pages it needs. The
recordings lie end to end on one axis of frames, and a posting holds a position on that axis.
"""

from collections.abc import Buffer

import numpy as np

from mp7gen.common.arrays import Array, Booleans, Integers

KeysByRecording = dict[int, tuple[Integers, Integers]]  # Recording id -> (keys, anchor frames).

_HASH_MULTIPLIER = np.uint32(0x9E3779B1)  # Odd, so distinct keys have distinct hashes.
_KEYS_PER_BUCKET = 4
_GAP_BITS = 10
_GAP_FRAMES = 1 << _GAP_BITS  # Between recordings, so that votes for one are never counted for the next.
_BATCH_SIZE = 1 << 20


def build_key_table(keys_by_recording: KeysByRecording) -> bytes:
    """Return a serialized table. This empties `keys_by_recording`, to save memory."""
    recording_ids = sorted(keys_by_recording)
    postings = np.empty((sum(len(keys) for keys, _ in keys_by_recording.values()), 2), "<u4")
    first_positions, end_position, posting_count = [], _GAP_FRAMES, 0
    for recording_id in recording_ids:
        keys, frames = keys_by_recording.pop(recording_id)
        rows = postings[posting_count : posting_count + len(keys)]
        rows[:, 0] = (frames.astype(np.int64) + end_position).astype(np.uint32, casting="same_value")
        rows[:, 1] = keys * _HASH_MULTIPLIER
        first_positions.append(end_position)
        end_position += int(frames.max(initial=0)) + _GAP_FRAMES
        posting_count += len(keys)
    postings.view("<u8").sort(axis=0)  # By hash, then by position.
    bucket_bits = min(max((posting_count // _KEYS_PER_BUCKET).bit_length(), 1), 24)
    bucket_offsets = np.zeros((1 << bucket_bits) + 1, "<u4")
    checks = np.empty(posting_count, np.uint8)
    for first_row in range(0, posting_count, _BATCH_SIZE):
        buckets, checks[first_row : first_row + _BATCH_SIZE] = _split_hashes(
            postings[first_row : first_row + _BATCH_SIZE, 1], bucket_bits
        )
        counts = np.bincount(buckets - buckets[0]).astype(np.uint32)
        bucket_offsets[1 + buckets[0] :][: len(counts)] += counts
    bucket_offsets.cumsum(out=bucket_offsets)
    header = np.array([bucket_bits, posting_count, len(recording_ids), *recording_ids, *first_positions], "<i8")
    return b"".join(array.data for array in (header, bucket_offsets, postings[:, 0].copy(), checks))


def _split_hashes(hashes: Array, bucket_bits: int) -> tuple[Integers, Integers]:
    """Return each hash's bucket, and the next 8 bits, which tell apart the keys in a bucket."""
    return hashes >> (32 - bucket_bits), (hashes >> (24 - bucket_bits)).astype(np.uint8)


def argsort_keys(keys: Integers) -> Integers:
    """Return the order in which `keys` read a table from its start to its end, which avoids most cache misses."""
    packed = (keys * _HASH_MULTIPLIER).astype(np.int64) << 31 | np.arange(len(keys))
    packed.sort()  # several times faster than `argsort`
    return np.asarray(packed & (1 << 31) - 1)


class KeyTable:
    """A view of the output of `build_key_table`."""

    def __init__(self, buffer: Buffer) -> None:
        data = np.frombuffer(memoryview(buffer), np.uint8)
        self._bucket_bits, posting_count, recording_count = map(int, data[:24].view("<i8"))
        sizes = [24, 16 * recording_count, 4 * (1 << self._bucket_bits) + 4, 4 * posting_count]
        _, recordings, bucket_offsets, positions, self._checks = np.split(data, np.cumsum(sizes))
        self._recording_ids, self._first_positions = recordings.view("<i8").reshape(2, -1)
        self._bucket_offsets, self._positions = bucket_offsets.view("<u4"), positions.view("<u4")

    def count_candidates(self, keys: Integers) -> int:
        """Return how many postings the buckets of `keys` hold, which is an upper bound for `find_postings`."""
        return int(self._locate_buckets(keys)[1].sum())

    def find_postings(
        self, keys: Integers, max_count: int, *, recording_mask: Booleans | None = None
    ) -> tuple[Integers, Integers]:
        """Return the index in `keys` and the position of each posting.

        If the buckets hold more than `max_count` postings, the largest are omitted, since they identify the least.
        `recording_mask` is from `build_recording_mask`.
        """
        starts, counts, checks = self._locate_buckets(keys)
        if counts.sum() > max_count:
            order = counts.argsort(kind="stable")
            counts[order[counts[order].cumsum() > max_count]] = 0
        key_indices = np.arange(len(keys)).repeat(counts)
        rows = (starts - counts.cumsum() + counts).take(key_indices)
        rows += np.arange(len(rows))
        indices = np.flatnonzero(self._checks.take(rows) == checks.take(key_indices))
        positions = self._positions.take(rows.take(indices)).astype(np.int64)
        if recording_mask is not None:
            selected_indices = np.flatnonzero(recording_mask.take(positions >> _GAP_BITS, mode="clip"))
            indices, positions = indices.take(selected_indices), positions.take(selected_indices)
        return key_indices.take(indices), positions

    def _locate_buckets(self, keys: Integers) -> tuple[Integers, Integers, Integers]:
        """Return the first row and the posting count of each key's bucket, and the key's check byte."""
        buckets, checks = _split_hashes(keys * _HASH_MULTIPLIER, self._bucket_bits)
        buckets = buckets.astype(np.intp)
        starts = self._bucket_offsets.take(buckets)
        return starts, (self._bucket_offsets[1:].take(buckets) - starts).astype(np.intp), checks

    def build_recording_mask(self, recording_ids: Integers) -> Booleans:
        """Return which ranges of `_GAP_FRAMES` positions belong to `recording_ids`. No range holds two recordings."""
        range_counts = np.diff(self._first_positions[1:] >> _GAP_BITS, prepend=0)
        # The last recording has one entry, which stands for all later ranges.
        return np.isin(self._recording_ids, recording_ids).repeat(np.append(range_counts, 1))

    def locate_positions(self, positions: Integers) -> tuple[Integers, Integers]:
        """Return the recording id and the frame of each position."""
        indices = self._first_positions.searchsorted(positions, side="right") - 1
        return self._recording_ids[indices], positions - self._first_positions[indices]
