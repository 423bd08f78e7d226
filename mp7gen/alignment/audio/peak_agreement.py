"""Check, along a known alignment, which salient peaks of each audio fingerprint the other one has.

The search asks only whether a query contains a source's sound, which is also true under another voice. Checking both
directions shows where the two recordings are equal.
"""

from typing import NamedTuple

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioOverlap
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.audio.peak_format import (
    BAND_COUNT,
    FRAME_SECONDS,
    MAX_SALIENT_TIER,
    AudioFingerprint,
    shift_bands,
)

_CHUNK_FRAMES, _MARGIN_FRAMES = 256, 16  # The offset is fitted per chunk, so that it follows a drifting tape.
_SHIFTS = np.array(sorted(range(-6, 7), key=abs))[:, None]
# A peak's position is its index in a flattened (frames, bands) map. A spare band separates consecutive frames.
_FRAME_STRIDE = BAND_COUNT + 1
_EXACT_NEIGHBOURS = np.arange(-1, 2)[:, None]  # One band either way.
# Pitch correction displaces peaks by up to two frames.
_TOLERATED_NEIGHBOURS = (_EXACT_NEIGHBOURS + _FRAME_STRIDE * np.arange(-2, 3)).reshape(-1, 1)
_MIN_FIT_PEAKS, _MIN_FIT_FRACTION = 12, 0.15  # With fewer exact coincidences, a chunk does not correct the offset.
_GAIN_CELL_SECONDS, _MIN_GAIN_CELL_PEAKS, _MIN_GAIN_FRACTION = 0.5, 4, 0.8  # A cell has about 6 salient peaks.
_MIN_GAIN_DECIBELS, _MAX_GAIN_DECIBELS = 3, 35  # A still quieter copy has too few peaks left to be verified.
_FLOOR_MARGIN_DECIBELS = 3  # Chosen on the sound tracks of four films, attenuated by 10 to 30 dB.


class PeakAgreement(NamedTuple):
    """The salient peaks of a query and of a source, as parallel arrays in time order."""

    query_seconds: AnyFloats
    is_in_source: Booleans  # False for the query's own peaks.
    is_found: Booleans  # Whether the other recording has a peak of any tier there.
    levels: AnyFloats  # The level of the peak's block in its own recording, or NaN if that is unknown.


def measure_agreement(
    query: AudioFingerprint, source: AudioFingerprint, overlap: AudioOverlap, start: float, end: float
) -> PeakAgreement:
    """Compare the query's range from `start` to `end` along the line of `overlap`, which the range may exceed."""
    first_frame, end_frame = round(start / FRAME_SECONDS), round(end / FRAME_SECONDS)
    speed = overlap.speed
    # The source's frame at the query's frame 0, by the end of `overlap` that is nearer to `start`.
    is_near_end = abs(start - overlap.query_end) < abs(start - overlap.query_start)
    query_anchor, anchor = (overlap.query_end, overlap.end) if is_near_end else (overlap.query_start, overlap.start)
    origin_frame = (anchor - query_anchor * speed) / FRAME_SECONDS
    band_map = np.rint(shift_bands(np.arange(BAND_COUNT), overlap.pitch)).astype(np.int64).clip(0, BAND_COUNT - 1)
    # For each chunk, three rows: its salient peaks' frames in the query, whether they are found, and their own frames.
    query_parts, source_parts = [np.zeros((3, 0), np.int64)], [np.zeros((3, 0), np.int64)]
    for chunk_frame in range(first_frame, end_frame, _CHUNK_FRAMES):
        map_frame, frame_count = chunk_frame - _MARGIN_FRAMES, min(_CHUNK_FRAMES, end_frame - chunk_frame)
        query_peaks = query.unpack_peaks(map_frame, chunk_frame + frame_count + _MARGIN_FRAMES)
        source_frame = origin_frame + chunk_frame * speed
        source_peaks = source.unpack_peaks(round(source_frame) - 8, round(source_frame + frame_count * speed) + 8)
        query_frames = query_peaks.frames - map_frame
        source_frames = np.rint((source_peaks.frames - source_frame) / speed).astype(np.int64) + _MARGIN_FRAMES
        source_frames = np.minimum(np.maximum(source_frames, 6), _CHUNK_FRAMES + 2 * _MARGIN_FRAMES - 7)
        query_positions = query_frames * _FRAME_STRIDE + query_peaks.bands
        source_positions = source_frames * _FRAME_STRIDE + band_map[source_peaks.bands]
        exact_map = _build_peak_map(query_positions + _EXACT_NEIGHBOURS)
        counts = exact_map.take(source_positions + _SHIFTS * _FRAME_STRIDE).sum(axis=1)
        best_index = counts.argmax()
        if counts[best_index] >= max(_MIN_FIT_PEAKS, _MIN_FIT_FRACTION * len(source_peaks)):
            shift = _SHIFTS.item(best_index)
            source_frames += shift
            source_positions += shift * _FRAME_STRIDE
            origin_frame -= shift * speed
        for parts, peaks, frames, positions, other_positions in (
            (query_parts, query_peaks, query_frames, query_positions, source_positions),
            (source_parts, source_peaks, source_frames, source_positions, query_positions),
        ):
            first_index, end_index = frames.searchsorted([_MARGIN_FRAMES, _MARGIN_FRAMES + frame_count]).tolist()
            kept = first_index + (peaks.tiers[first_index:end_index] <= MAX_SALIENT_TIER).nonzero()[0]
            is_found = _build_peak_map(other_positions).take(positions[kept] + _TOLERATED_NEIGHBOURS).any(axis=0)
            parts.append(np.array([frames[kept] + map_frame, is_found, peaks.frames[kept]]))
    query_table, source_table = np.concatenate(query_parts, axis=1), np.concatenate(source_parts, axis=1)
    levels = np.concatenate([query.get_levels(query_table[2]), source.get_levels(source_table[2])])
    frames, found_flags = np.concatenate([query_table[:2], source_table[:2]], axis=1)
    order = frames.argsort(kind="stable")
    return PeakAgreement(
        frames[order] * FRAME_SECONDS, order >= query_table.shape[1], found_flags[order] > 0, levels[order]
    )


def drop_attenuated_peaks(agreement: PeakAgreement) -> PeakAgreement:
    """Omit the louder recording's missing peaks where the other's gain puts them below the fingerprint's floor."""
    source_gain = _estimate_source_gain(agreement)
    if not _MIN_GAIN_DECIBELS <= abs(source_gain) <= _MAX_GAIN_DECIBELS:
        return agreement
    is_dropped = (agreement.is_in_source == (source_gain > 0)) & ~agreement.is_found
    is_dropped &= agreement.levels - abs(source_gain) < _FLOOR_MARGIN_DECIBELS
    return PeakAgreement._make(column[~is_dropped] for column in agreement)


def _estimate_source_gain(agreement: PeakAgreement) -> float:
    """Return how many dB louder the source is than the query, or NaN if the levels do not show it.

    Only cells in which both directions agree are used, because a voice that one recording lacks raises its level too.
    """
    _, cells = np.unique(agreement.query_seconds // _GAIN_CELL_SECONDS, return_inverse=True)
    cell_count = int(cells.max(initial=0)) + 1
    is_equal, mean_levels = np.ones(cell_count, bool), []
    for is_side in (~agreement.is_in_source, agreement.is_in_source):
        counts = np.bincount(cells[is_side], minlength=cell_count)
        found_counts = np.bincount(cells[is_side & agreement.is_found], minlength=cell_count)
        is_equal &= found_counts >= np.maximum(_MIN_GAIN_FRACTION * counts, _MIN_GAIN_CELL_PEAKS)
        mean_levels.append(np.bincount(cells[is_side], agreement.levels[is_side], cell_count) / counts.clip(1, None))
    gains = (mean_levels[1] - mean_levels[0])[is_equal]
    return float(np.median(gains)) if len(gains) else np.nan


def _build_peak_map(positions: Integers) -> Booleans:
    """Return a flattened map of one chunk and its margins, which is true at `positions`."""
    is_peak = np.zeros((_CHUNK_FRAMES + 2 * _MARGIN_FRAMES) * _FRAME_STRIDE, bool)
    is_peak[positions] = True
    return is_peak
