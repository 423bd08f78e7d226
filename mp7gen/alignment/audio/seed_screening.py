"""Reject chance seeds in bulk, with a much cheaper test than `trace_seed`.

Nearly every seed in a large store is a coincidence. Testing those of several queries together loads each source once.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mp7gen.alignment.audio.peak_evidence import map_bands
from mp7gen.alignment.audio.seed_voting import PLAYBACK_SPEEDS, PLAYBACKS
from mp7gen.common.arrays import Booleans, Integers
from mp7gen.common.index_arrays import iter_index_groups
from mp7gen.fingerprint.audio.peak_format import BAND_COUNT, AudioFingerprint

# The source's peaks up to this tier, and within this distance of a seed, are sought in the query.
_MAX_TIER, _RADIUS_FRAMES = 5, 128
_TOLERANCE_FRAMES, _TOLERANCE_BANDS = 2, 1
# A peak that is found scores 5, and a missing one -1. The minimum keeps every pair that `trace_seed` alone finds among
# altered clips, and excerpts that lost up to 75% of their peaks. In 100 hours, about 2% of chance seeds reach it.
_FOUND_SCORE, _MISSING_SCORE, _MIN_SCORE = 5, -1, 45
_SIDE_PEAK_COUNT = 112  # The most peaks that are tested on each side of a seed.

# The query's peaks are drawn on a map with one row per frame, which covers a section of the query and its margins.
_SECTION_FRAMES = 4096
_MARGIN_FRAMES = 2 * _RADIUS_FRAMES
_ROW_LENGTH = BAND_COUNT + 2 * _TOLERANCE_BANDS
_NO_PEAK = np.iinfo(np.int32).min
_BANDS_BY_PLAYBACK = np.array([map_bands(playback.pitch) for playback in PLAYBACKS])
_NEIGHBOUR_OFFSETS = np.add.outer(
    np.arange(-_TOLERANCE_FRAMES, _TOLERANCE_FRAMES + 1) * _ROW_LENGTH,
    np.arange(-_TOLERANCE_BANDS, _TOLERANCE_BANDS + 1),
).ravel()


def screen_seeds(
    queries: Sequence[AudioFingerprint],
    seed_arrays: Sequence[Integers],
    get_fingerprint: Callable[[int], AudioFingerprint | None],
) -> list[Booleans]:
    """Return which seed rows of each of `queries` have enough of their source's peaks to be traced."""
    all_rows = np.concatenate(seed_arrays)
    peak_offsets = np.full((len(all_rows), 2, _SIDE_PEAK_COUNT), _NO_PEAK, np.int32)
    for source_id, seed_indices in iter_index_groups(all_rows[:, 1]):
        if source := get_fingerprint(source_id):
            peak_offsets[seed_indices] = _predict_peaks(source, all_rows[seed_indices])
    offset_arrays = np.split(peak_offsets, np.cumsum([len(rows) for rows in seed_arrays[:-1]], dtype=int))
    return [
        _score_seeds(query, rows[:, 3], offsets) >= _MIN_SCORE
        for query, rows, offsets in zip(queries, seed_arrays, offset_arrays, strict=True)
    ]


def _predict_peaks(source: AudioFingerprint, seed_rows: Integers) -> Integers:
    """Return where the source's peaks lie on the query's map, relative to each seed's row.

    The shape is (seeds, 2, `_SIDE_PEAK_COUNT`): the peaks before the seed and those after it, the nearest first.
    """
    _, _, playback_indices, _, source_frames = seed_rows.T
    peaks, peak_counts = source.unpack_ranges(source_frames - _RADIUS_FRAMES, source_frames + _RADIUS_FRAMES, _MAX_TIER)
    seed_indices = np.arange(len(seed_rows)).repeat(peak_counts)
    playback_indices = playback_indices.take(seed_indices)
    distances = peaks.frames - source_frames.take(seed_indices)
    map_rows = np.rint(distances / PLAYBACK_SPEEDS.take(playback_indices)).astype(np.int64)
    offsets = map_rows * _ROW_LENGTH + _BANDS_BY_PLAYBACK.take(playback_indices * BAND_COUNT + peaks.bands)
    is_later = distances >= 0
    first_later_indices = peak_counts.cumsum() - np.bincount(seed_indices[is_later], minlength=len(seed_rows))
    ranks = np.abs(np.arange(len(peaks)) - first_later_indices.take(seed_indices) + ~is_later)
    # An extra column takes the peaks beyond the limit.
    result = np.full((len(seed_rows), 2, _SIDE_PEAK_COUNT + 1), _NO_PEAK, np.int32)
    result.put((2 * seed_indices + is_later) * result.shape[2] + np.minimum(ranks, _SIDE_PEAK_COUNT), offsets)
    return result[..., :-1]


def _score_seeds(query: AudioFingerprint, query_frames: Integers, peak_offsets: Integers) -> Integers:
    """Return the greatest score of any range of peaks around each seed. The common sound may end on either side."""
    best_scores = np.zeros(len(query_frames), np.int64)
    for section_index, seed_indices in iter_index_groups(query_frames // _SECTION_FRAMES):
        first_frame, frame_count = (
            section_index * _SECTION_FRAMES - _MARGIN_FRAMES,
            _SECTION_FRAMES + 2 * _MARGIN_FRAMES,
        )
        # The outer rows stay empty. `_NO_PEAK` is clipped to the first.
        border_frames = _TOLERANCE_FRAMES + 2
        peaks = query.unpack_peaks(first_frame + border_frames, first_frame + frame_count - border_frames)
        is_near_peak = np.zeros(frame_count * _ROW_LENGTH, bool)
        is_near_peak[((peaks.frames - first_frame) * _ROW_LENGTH + peaks.bands)[:, None] + _NEIGHBOUR_OFFSETS] = True
        seed_positions = (query_frames.take(seed_indices) - first_frame) * _ROW_LENGTH
        positions = seed_positions[:, None, None] + peak_offsets.take(seed_indices, axis=0)
        scores = np.where(is_near_peak.take(positions, mode="clip"), np.int16(_FOUND_SCORE), np.int16(_MISSING_SCORE))
        best_scores[seed_indices] = scores.cumsum(axis=2, dtype=np.int16).max(axis=2, initial=0).sum(axis=1)
    return best_scores
