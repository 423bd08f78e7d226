"""Search a corpus for many whole recordings at once, with a twentieth of the keys that `search_audio` looks up.

It can miss sound that is both short and degraded.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioCorpus, AudioOverlap, trace_windows
from mp7gen.alignment.audio.seed_screening import screen_seeds
from mp7gen.alignment.audio.seed_voting import WINDOW_FRAMES, Seed, iter_seed_batches
from mp7gen.common.arrays import Booleans, Integers, find_true_runs
from mp7gen.common.index_arrays import iter_index_groups, rank_within_groups
from mp7gen.fingerprint.audio.peak_format import FRAME_SECONDS, AudioFingerprint

_BATCH_WINDOWS = 448  # 84 minutes. More keys read a table more nearly in sequence, and need more memory.
# A seed with this many votes is rarely a coincidence, so it is neither screened nor displaced by other sources' seeds.
_MIN_STRONG_VOTES = 6
# The other seeds of a window are screened until this many are rejected, so every recording of a frequent tune is found.
_MIN_REJECTED_SEEDS = 32
_INITIAL_SEED_LIMIT, _SEED_LIMIT_GROWTH = _MIN_REJECTED_SEEDS + 4, 4
_MAX_SEEDS_PER_SOURCE = 64  # Per window. Music that repeats has a seed for each repetition.


class SparseQuery(NamedTuple):
    """A recording, and the ids of those to compare it with. Seeds are sought only near `time_ranges`, in seconds."""

    fingerprint: AudioFingerprint
    source_ids: Integers
    time_ranges: Sequence[tuple[float, float]] = ((0, np.inf),)


def search_recordings(queries: Sequence[SparseQuery], corpus: AudioCorpus) -> Iterator[list[AudioOverlap]]:
    """Yield the overlaps of each of `queries`. One query's result does not depend on the others."""
    window_masks = list(map(_select_windows, queries))
    seed_arrays: list[list[Integers]] = [[np.zeros((0, len(Seed._fields)), np.int64)] for _ in queries]
    seed_limit = _INITIAL_SEED_LIMIT
    while any(window_mask.any() for window_mask in window_masks):
        accepted_arrays, window_masks = _screen_windows(queries, window_masks, seed_limit, corpus)
        for arrays, rows in zip(seed_arrays, accepted_arrays, strict=True):
            arrays.append(rows)
        seed_limit *= _SEED_LIMIT_GROWTH
    for query, rows in zip(queries, map(np.concatenate, seed_arrays), strict=True):
        groups = iter_index_groups(_get_window_indices(rows))
        yield trace_windows(query.fingerprint, corpus, (rows[indices] for _, indices in groups))


def _get_window_indices(seed_rows: Integers) -> Integers:
    return seed_rows[:, 3] // WINDOW_FRAMES


def _select_windows(query: SparseQuery) -> Booleans:
    """Return the mask of the windows that are in or next to the query's time ranges."""
    window_seconds = WINDOW_FRAMES * FRAME_SECONDS
    window_starts = np.arange(0, query.fingerprint.frame_count, WINDOW_FRAMES) * FRAME_SECONDS
    is_selected = np.zeros(len(window_starts), bool)
    for start, end in query.time_ranges:
        is_selected |= (window_starts > start - 2 * window_seconds) & (window_starts < end + window_seconds)
    return is_selected


def _screen_windows(
    queries: Sequence[SparseQuery], window_masks: Sequence[Booleans], seed_limit: int, corpus: AudioCorpus
) -> tuple[list[Integers], list[Booleans]]:
    """Return each query's seed rows to trace, and the mask of its windows that need a higher `seed_limit`.

    Those windows contribute no rows.
    """
    candidates = [
        _find_best_seeds(query, window_mask, seed_limit, corpus)
        for query, window_mask in zip(queries, window_masks, strict=True)
    ]
    weak_arrays = [rows[rows[:, 0] < _MIN_STRONG_VOTES] for rows, _ in candidates]
    results = screen_seeds([query.fingerprint for query in queries], weak_arrays, corpus.get_fingerprint)
    accepted_arrays, retry_masks = [], []
    for (rows, is_limited), has_passed, window_mask in zip(candidates, results, window_masks, strict=True):
        is_accepted, windows = rows[:, 0] >= _MIN_STRONG_VOTES, _get_window_indices(rows)
        is_accepted[~is_accepted] = has_passed
        limited_counts = np.bincount(windows[is_limited], minlength=len(window_mask))
        rejected_counts = np.bincount(windows[is_limited & ~is_accepted], minlength=len(window_mask))
        retry_mask = (limited_counts == seed_limit) & (rejected_counts < _MIN_REJECTED_SEEDS)
        accepted_arrays.append(rows[is_accepted & ~retry_mask[windows]])
        retry_masks.append(retry_mask)
    return accepted_arrays, retry_masks


def _find_best_seeds(
    query: SparseQuery, window_mask: Booleans, seed_limit: int, corpus: AudioCorpus
) -> tuple[Integers, Booleans]:
    """Return seed rows, with the most votes first in each window, and which of them count towards `seed_limit`.

    The limit is per window, and exempts the sources that have a strong seed in that window.
    """
    row_arrays: list[Integers] = [np.zeros((0, len(Seed._fields)), np.int64)]
    limited_masks: list[Booleans] = [np.zeros(0, bool)]
    for rows in _iter_all_seeds(query, window_mask, corpus):
        windows = _get_window_indices(rows)
        group_ids = rows[:, 1] * len(window_mask) + windows  # One for each source and window.
        is_limited = ~np.isin(group_ids, group_ids[rows[:, 0] >= _MIN_STRONG_VOTES])
        is_kept = np.empty(len(rows), bool)
        is_kept[is_limited] = rank_within_groups(windows[is_limited]) < seed_limit
        is_kept[~is_limited] = rank_within_groups(group_ids[~is_limited]) < _MAX_SEEDS_PER_SOURCE
        row_arrays.append(rows[is_kept])
        limited_masks.append(is_limited[is_kept])
    return np.concatenate(row_arrays), np.concatenate(limited_masks)


def _iter_all_seeds(query: SparseQuery, window_mask: Booleans, corpus: AudioCorpus) -> Iterator[Integers]:
    """Yield the seed rows of the windows in `window_mask`, in batches of consecutive windows."""
    if not window_mask.any():
        return
    masked_tables = [
        (table, mask) for table in corpus.tables if (mask := table.build_recording_mask(query.source_ids)).any()
    ]
    for first_index, end_index in find_true_runs(window_mask) if masked_tables else ():
        for index in range(first_index, end_index, _BATCH_WINDOWS):
            window_indices = range(index, min(index + _BATCH_WINDOWS, end_index))
            yield from iter_seed_batches(query.fingerprint, window_indices, masked_tables)
