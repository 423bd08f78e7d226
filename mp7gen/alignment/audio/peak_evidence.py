"""Measure the evidence that a query contains a source's peaks, as a log-likelihood ratio against coincidence."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from mp7gen.common.arrays import AnyFloats, Array, Booleans
from mp7gen.fingerprint.audio.peak_format import BAND_COUNT, AudioFingerprint, shift_bands
from mp7gen.fingerprint.audio.triplet_keys import Playback

CELL_FRAMES, CHUNK_CELLS = 16, 16  # Evidence is summed per cell, and the offset is fitted per chunk.
CHUNK_FRAMES = CELL_FRAMES * CHUNK_CELLS

_CELL_CENTRES = np.arange(CHUNK_CELLS) + 0.5
_MARGIN_FRAMES = 40
_MAX_SHIFT_FRAMES = 4
_SHIFTS = np.array(sorted(range(-_MAX_SHIFT_FRAMES, _MAX_SHIFT_FRAMES + 1), key=abs))[:, None]
_TOLERANCE = np.ones((3, 3), np.uint8)  # One frame and one band either way.
_LOCAL_FRAMES, _LOCAL_WEIGHT = 63, 0.7
_LOCAL_CHANCES = np.linspace(0, 1, _LOCAL_FRAMES + 1, dtype=np.float32)
_MIN_CHANCE = 0.04
# By tier, the probability that a peak survives in a badly degraded copy, such as one under a louder voice.
_SURVIVAL_PROBABILITIES = np.array([0.45, 0.4, 0.33, 0.28, 0.22, 0.18, 0.14, 0.1], np.float32)
# The peaks of one chord or click coincide together, so one cell's evidence is limited.
_MIN_CELL_EVIDENCE, _MAX_CELL_EVIDENCE = -4.0, 8.0
_MISSING_SOUND_EVIDENCE = -1.0  # For a cell in which only the query has peaks.


class TimeLine(NamedTuple):
    """A linear mapping from the query's frames to a source's, through one pair of corresponding frames."""

    query_frame: float
    source_frame: float
    playback: Playback

    def to_source_frame(self, query_frame: float) -> float:
        return self.source_frame + (query_frame - self.query_frame) * self.playback.speed


class ChunkEvidence(NamedTuple):
    """The comparison of one chunk of the query, per cell. `line` has the offset that fits the chunk best."""

    line: TimeLine
    evidence: AnyFloats
    found_weights: AnyFloats  # The summed survival probabilities of the source's peaks that the query has.
    total_weights: AnyFloats  # The same, of all the source's peaks.


class _ChunkMap(NamedTuple):
    """The peaks of one chunk of the query, with its margins.

    `counts` has the shape (frames, bands), and is 0 away from the peaks. Near one, it is the number of surrounding
    frames in that band that are near one too. `log_ratios` is the evidence of a source's peak by its tier and that
    count, so a sustained or repeated note gives little.
    """

    counts: Array
    log_ratios: AnyFloats
    has_peaks: Booleans  # per cell


class EvidenceMeter:
    """Compare chunks of one query with any source."""

    def __init__(self, query: AudioFingerprint) -> None:
        self.query = query
        self._get_chunk_map = lru_cache(32)(self._build_chunk_map)

    def measure_chunk(self, chunk_index: int, source: AudioFingerprint, line: TimeLine) -> ChunkEvidence:
        """Compare a chunk with `source` at each offset near `line`, and return the best result."""
        chunk_map = self._get_chunk_map(chunk_index)
        first_frame, speed = chunk_index * CHUNK_FRAMES, line.playback.speed
        source_first_frame = line.to_source_frame(first_frame)
        peaks = source.unpack_peaks(round(source_first_frame), round(source_first_frame + CHUNK_FRAMES * speed))
        frames = np.rint((peaks.frames - source_first_frame) / speed).astype(np.int64).clip(0, CHUNK_FRAMES - 1)
        bands = map_bands(line.playback.pitch)[peaks.bands]
        survival = _SURVIVAL_PROBABILITIES[peaks.tiers]
        counts = chunk_map.counts.take(frames * BAND_COUNT + bands + (_MARGIN_FRAMES + _SHIFTS) * BAND_COUNT)
        log_ratios = chunk_map.log_ratios.take(peaks.tiers * chunk_map.log_ratios.shape[1] + counts)
        best = int(log_ratios.sum(axis=1).argmax())
        cells = frames // CELL_FRAMES
        evidence, found_weights, total_weights = (
            np.bincount(cells, weights, CHUNK_CELLS).astype(float)
            for weights in (log_ratios[best], survival * (counts[best] > 0), survival)
        )
        centre_weights = found_weights + 1e-6
        centre_frame = first_frame + float((_CELL_CENTRES * centre_weights).sum() / centre_weights.sum()) * CELL_FRAMES
        fitted_line = TimeLine(centre_frame + int(_SHIFTS[best, 0]), line.to_source_frame(centre_frame), line.playback)
        evidence = evidence.clip(_MIN_CELL_EVIDENCE, _MAX_CELL_EVIDENCE)
        evidence[chunk_map.has_peaks & (total_weights == 0)] = _MISSING_SOUND_EVIDENCE
        return ChunkEvidence(fitted_line, evidence, found_weights, total_weights)

    def _build_chunk_map(self, chunk_index: int) -> _ChunkMap:
        first_frame, frame_count = chunk_index * CHUNK_FRAMES - _MARGIN_FRAMES, CHUNK_FRAMES + 2 * _MARGIN_FRAMES
        peaks = self.query.unpack_peaks(first_frame, first_frame + frame_count)
        is_peak = np.zeros((frame_count, BAND_COUNT), np.uint8)
        is_peak[peaks.frames - first_frame, peaks.bands] = 1
        is_near: Array = cv2.dilate(is_peak, _TOLERANCE)
        counts: Array = cv2.boxFilter(is_near, -1, (1, _LOCAL_FRAMES), normalize=False) * is_near
        # The chance that an unrelated peak is near one of the query's, by count.
        overall_chance = max(np.count_nonzero(is_near) / is_near.size, _MIN_CHANCE)
        chances = _LOCAL_WEIGHT * _LOCAL_CHANCES + (1 - _LOCAL_WEIGHT) * overall_chance
        log_ratios = np.log1p(_SURVIVAL_PROBABILITIES[:, None] * ((_LOCAL_CHANCES > 0) / chances - 1))
        has_peaks = is_peak[_MARGIN_FRAMES:-_MARGIN_FRAMES].reshape(CHUNK_CELLS, -1).any(axis=1)
        return _ChunkMap(counts, log_ratios.astype(np.float32), has_peaks)


@lru_cache(32)
def map_bands(pitch: float) -> Array:
    """Return the query's band for each of the source's."""
    return np.rint(shift_bands(np.arange(BAND_COUNT), pitch)).astype(np.int64).clip(0, BAND_COUNT - 1)
