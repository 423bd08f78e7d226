"""Verify a seed, and follow it in both directions for as long as the two fingerprints agree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mp7gen.alignment.audio.peak_evidence import (
    CELL_FRAMES,
    CHUNK_CELLS,
    CHUNK_FRAMES,
    ChunkEvidence,
    EvidenceMeter,
    TimeLine,
)
from mp7gen.alignment.audio.seed_voting import Seed
from mp7gen.common.arrays import AnyFloats, compute_prefix_sums
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint

MIN_EVIDENCE = 40.0
MIN_SEED_EVIDENCE = 10.0  # A chunk with less is too uncertain to correct the offset, or to start a run.
_MAX_EVIDENCE_DROP = 60.0  # About four seconds of disagreement end a run. Silence in both recordings does not.
_MAX_TRIMMED_CELLS, _WEAK_END_FRACTION = 4, 0.4
_MIN_SPEED_FIT_FRAMES = 200
_SPEED_FIT_CHUNKS = 16  # The speed is fitted to this many recent chunks, so that it follows a drifting tape.
_MAX_SPEED_ERROR = 0.012  # Between the fitted speed and the seed's.
_TIMING_ERROR_FRAMES = 2.0  # A smaller deviation from the seed's speed is noise.


@dataclass(frozen=True, slots=True)
class Run:
    """Consecutive cells of the query, from `first_cell`, that agree with one source. The arrays are per cell."""

    seed: Seed
    first_cell: int
    evidence: AnyFloats
    found_weights: AnyFloats
    total_weights: AnyFloats
    source_frames: AnyFloats  # At each cell's start, and at the last cell's end.

    @property
    def end_cell(self) -> int:
        return self.first_cell + len(self.evidence)

    def select_cells(self, first_cell: int, end_cell: int) -> Run:
        """Return the part of this run with the most evidence within a range of the query's cells."""
        first_index = max(first_cell - self.first_cell, 0)
        evidence = self.evidence[first_index : max(end_cell - self.first_cell, 0)]
        start, end = _trim_weak_ends(evidence, *_find_best_range(evidence))
        cells = slice(first_index + start, first_index + end)
        arrays = self.evidence[cells], self.found_weights[cells], self.total_weights[cells]
        return Run(self.seed, self.first_cell + cells.start, *arrays, self.source_frames[cells.start : cells.stop + 1])

    def fit_speed(self) -> float:
        """Return the seed's speed, or the measured one if the run is long enough to show a difference."""
        frame_count, speed = len(self.evidence) * CELL_FRAMES, self.seed.playback.speed
        source_frame_count = float(self.source_frames[-1] - self.source_frames[0])
        is_different = abs(source_frame_count - speed * frame_count) > _TIMING_ERROR_FRAMES
        return source_frame_count / frame_count if is_different else speed


def trace_seed(meter: EvidenceMeter, source: AudioFingerprint, seed: Seed) -> Run | None:
    """Return the run through `seed`, or None if its evidence is below `MIN_EVIDENCE`."""
    seed_index = seed.query_frame // CHUNK_FRAMES
    seed_chunk = meter.measure_chunk(seed_index, source, TimeLine(seed.query_frame, seed.source_frame, seed.playback))
    if sum_best_range(seed_chunk.evidence) < MIN_SEED_EVIDENCE:
        return None
    earlier, later = (list(_follow_chunks(meter, source, seed_index, seed_chunk, step)) for step in (-1, 1))
    chunks = [*reversed(earlier), seed_chunk, *later]
    first_cell = (seed_index - len(earlier)) * CHUNK_CELLS
    evidence = np.concatenate([chunk.evidence for chunk in chunks])
    if sum_best_range(evidence) < MIN_EVIDENCE:
        return None
    lines = [chunk.line for chunk in chunks if sum_best_range(chunk.evidence) >= MIN_SEED_EVIDENCE]
    cell_frames = (first_cell + np.arange(len(evidence) + 1)) * CELL_FRAMES
    speed = seed.playback.speed
    offsets = [line.source_frame - speed * line.query_frame for line in lines]
    source_frames = np.interp(cell_frames, [line.query_frame for line in lines], offsets) + speed * cell_frames
    found_weights = np.concatenate([chunk.found_weights for chunk in chunks])
    total_weights = np.concatenate([chunk.total_weights for chunk in chunks])
    run = Run(seed, first_cell, evidence, found_weights, total_weights, source_frames)
    return run.select_cells(run.first_cell, run.end_cell)


def _follow_chunks(
    meter: EvidenceMeter, source: AudioFingerprint, seed_index: int, seed_chunk: ChunkEvidence, step: int
) -> Iterator[ChunkEvidence]:
    """Yield the chunks after the seed's, or before it if `step` is -1, until the evidence has dropped too far."""
    fitted_lines = [line := seed_chunk.line]
    drop = _compute_drop(0, seed_chunk.evidence[::step])
    chunk_index = seed_index + step
    while drop < _MAX_EVIDENCE_DROP and 0 <= chunk_index * CHUNK_FRAMES < meter.query.frame_count:
        if not -CHUNK_FRAMES < line.to_source_frame(chunk_index * CHUNK_FRAMES) < source.frame_count:
            return
        chunk = meter.measure_chunk(chunk_index, source, line)
        yield chunk
        drop = _compute_drop(drop, chunk.evidence[::step])
        if sum_best_range(chunk.evidence) >= MIN_SEED_EVIDENCE:
            fitted_lines.append(chunk.line)
            line = _fit_line(fitted_lines[-_SPEED_FIT_CHUNKS:][0], chunk.line, seed_chunk.line.playback.speed)
        chunk_index += step


def _fit_line(earlier: TimeLine, latest: TimeLine, seed_speed: float) -> TimeLine:
    """Return `latest` with the speed that leads to it from `earlier`."""
    frame_count = latest.query_frame - earlier.query_frame
    if abs(frame_count) < _MIN_SPEED_FIT_FRAMES:
        return latest
    speed_error = (latest.source_frame - earlier.source_frame) / frame_count - seed_speed
    speed = seed_speed + min(max(speed_error, -_MAX_SPEED_ERROR), _MAX_SPEED_ERROR)
    return latest._replace(playback=replace(latest.playback, speed=speed))


def _compute_drop(previous_drop: float, evidence: AnyFloats) -> float:
    """Return how far the cumulative evidence lies below its maximum after `evidence`."""
    sums = compute_prefix_sums(evidence)
    return float(max(previous_drop, sums.max()) - sums[-1])


def _find_best_range(evidence: AnyFloats) -> tuple[int, int]:
    """Return the start and end of the shortest range with the greatest sum."""
    sums = compute_prefix_sums(evidence)
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    return end - int(sums[end::-1].argmin()), end


def _trim_weak_ends(evidence: AnyFloats, start: int, end: int) -> tuple[int, int]:
    """Return the range without the cells at its ends that are far weaker than the rest, and so agree by chance."""
    if end - start < 4 * _MAX_TRIMMED_CELLS:
        return start, end
    excess = evidence[start:end] - _WEAK_END_FRACTION * evidence[start:end].mean()
    head, tail = (compute_prefix_sums(cells[:_MAX_TRIMMED_CELLS]) for cells in (excess, excess[::-1]))
    return start + int(head.argmin()), end - int(tail.argmin())


def sum_best_range(evidence: AnyFloats) -> AnyFloats:
    """Return the greatest sum of a range of `evidence` along its first axis."""
    sums = compute_prefix_sums(evidence)
    return np.asarray((sums - np.minimum.accumulate(sums)).max(axis=0))
