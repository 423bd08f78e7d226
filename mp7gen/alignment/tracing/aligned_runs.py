"""Segment a query into the time ranges that follow a stored video.

A run is such a range within one query window. A part joins the runs of consecutive windows.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from mp7gen.alignment.tracing.alignment import Alignment, SourceTransform
from mp7gen.alignment.tracing.evidence import Evidence, measure_evidence
from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.common.arrays import AnyFloats

# Tuned on the queries of benchmarks/yardstick, seed 1.
# The cost of starting, changing or leaving an alignment, in gain times seconds.
_SWITCH_COST, _SWITCH_COST_AT_CUT = 0.12, 0.03
_MAX_GAP_SECONDS = 2.5  # informative query time within a part that may be unverified
# How much two parts may disagree on the source time, and still be merged.
_OVERLAP_TOLERANCE_SECONDS, _GAP_TOLERANCE_SECONDS = 0.3, 0.25
_DRIFT_PER_SECOND = 0.01  # added to the tolerance for each second between them
# The margin at a run's ends that the evidence excludes, and the minimum duration of a run that has margins.
_CUT_MARGIN_SECONDS, _MIN_TRIMMED_SECONDS = 0.1, 0.7
COMPETING_OVERLAP_FRACTION = 0.6  # the fraction of a part that another must cover to compete with it


@dataclass(frozen=True, slots=True)
class AlignedRun:
    """A range of one query window, in seconds, that follows `alignment`. `evidence` is None in black or colour bars."""

    alignment: Alignment
    start: float
    end: float
    evidence: Evidence | None

    @property
    def is_convincing(self) -> bool:
        return self.evidence is not None and self.evidence.is_convincing


@dataclass(frozen=True, slots=True)
class MatchedPart:
    """A contiguous range of the query, in seconds, that comes from one contiguous range of one stored video."""

    video_id: int
    start: float
    end: float
    start_transform: SourceTransform
    end_transform: SourceTransform
    score: float = 0.0
    scored_seconds: float = 0.0  # the duration over which `score` is averaged
    verified_seconds: float = 0.0  # the total duration of its convincing runs
    is_generic: bool = True  # it has only titles, cards and countdowns, which unrelated videos may share
    has_matching_motion: bool = False

    @classmethod
    def from_run(cls, run: AlignedRun) -> MatchedPart:
        alignment, evidence = run.alignment, run.evidence
        part = cls(alignment.video_id, run.start, run.end, alignment.transform, alignment.transform)
        if evidence is None:
            return part
        return replace(
            part,
            score=evidence.score,
            scored_seconds=part.duration,
            verified_seconds=part.duration * evidence.is_convincing,
            is_generic=evidence.is_generic or not evidence.is_convincing,
            has_matching_motion=evidence.has_matching_motion,
        )

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def source_range(self) -> tuple[float, float]:
        """The earliest and the latest source time, in seconds."""
        times = self.start_transform.time_map(self.start), self.end_transform.time_map(self.end)
        return min(times), max(times)

    def measure_overlap(self, other: MatchedPart) -> float:
        """Return the seconds of the query that both parts cover."""
        return max(0.0, min(self.end, other.end) - max(self.start, other.start))


def find_aligned_runs(alignments: list[Alignment], window: QueryWindow) -> Iterator[AlignedRun]:
    """Assign each frame of `window` to the best of one video's `alignments`, and yield the plausible runs."""
    switch_costs = np.where(np.convolve(window.cut_mask, np.ones(5))[2:-2] > 0, _SWITCH_COST_AT_CUT, _SWITCH_COST)
    alignment_indices = _find_best_path(
        np.array([alignment.frame_gains for alignment in alignments]) / window.rate, switch_costs
    )
    for first_frame, end_frame in pairwise(
        [0, *(np.flatnonzero(np.diff(alignment_indices)) + 1).tolist(), len(window)]
    ):
        if alignment_indices[first_frame] < len(alignments):
            alignment = alignments[alignment_indices[first_frame]]
            start_seconds = _snap_to_cut(window, first_frame)
            end_seconds = _snap_to_cut(window, end_frame)
            # A sample that spans a cut mixes both shots.
            margin = _CUT_MARGIN_SECONDS * (end_seconds - start_seconds >= _MIN_TRIMMED_SECONDS)
            evidence = measure_evidence(
                alignment, start_seconds + margin * (first_frame > 0), end_seconds - margin * (end_frame < len(window))
            )
            if evidence is None or (
                evidence.is_plausible_continuation if alignment.is_continuation else evidence.is_plausible
            ):
                yield AlignedRun(alignment, start_seconds, end_seconds, evidence)


def _find_best_path(gains: AnyFloats, switch_costs: AnyFloats) -> list[int]:
    """Return each frame's row of (alignments, frames) `gains`, by Viterbi. `len(gains)` stands for no alignment."""
    gains_by_frame = np.r_[gains, np.zeros((1, gains.shape[1]))].T.tolist()
    totals, backpointers = [0.0] * len(gains_by_frame[0]), []
    for frame_gains, cost in zip(gains_by_frame, switch_costs.tolist(), strict=True):
        best_total = max(totals)
        backpointers.append((totals.index(best_total), [total >= best_total - cost for total in totals]))
        totals = [max(total, best_total - cost) + gain for total, gain in zip(totals, frame_gains, strict=True)]
    path = [totals.index(max(totals))]
    for best_state, keeps_state in backpointers[:0:-1]:
        path.append(path[-1] if keeps_state[path[-1]] else best_state)
    return path[::-1]


def _snap_to_cut(window: QueryWindow, frame_index: int) -> float:
    """Return the start time of the frame at `frame_index`, or that of a cut within a quarter of a second."""
    cut_frames = np.flatnonzero(window.cut_mask)
    if 0 < frame_index < len(window) and len(cut_frames) and np.abs(cut_frames - frame_index).min() <= window.rate // 4:
        frame_index = int(cut_frames[np.abs(cut_frames - frame_index).argmin()])
    return window.start + frame_index / window.rate


def merge_parts(
    parts: Iterable[MatchedPart], measure_informative_seconds: Callable[[float, float], float]
) -> list[MatchedPart]:
    """Merge the `parts` that continue one another, and return the results that contain a convincing run."""
    verified_parts: list[MatchedPart] = []
    for _, video_parts in groupby(
        sorted(parts, key=lambda part: (part.video_id, part.start)), lambda part: part.video_id
    ):
        merged_parts: list[MatchedPart] = []
        for part in video_parts:
            for index in range(len(merged_parts) - 1, max(-1, len(merged_parts) - 9), -1):
                merged_part = merged_parts[index]
                if (
                    _is_continuation(merged_part, part)
                    and measure_informative_seconds(merged_part.end, part.start) <= _MAX_GAP_SECONDS
                ):
                    merged_parts.append(_merge_pair(merged_parts.pop(index), part))
                    break
            else:
                merged_parts.append(part)
        verified_parts += _resolve_overlaps(
            [merged_part for merged_part in merged_parts if merged_part.verified_seconds]
        )
    return verified_parts


def _is_continuation(earlier: MatchedPart, later: MatchedPart) -> bool:
    """Return whether `later` has the orientation of `earlier`, and about the same source time where they meet."""
    if earlier.end_transform.orientation != later.end_transform.orientation:
        return False
    if later.start < earlier.end:
        junction_seconds = (later.start + min(earlier.end, later.end)) / 2
        return (
            abs(earlier.end_transform.time_map(junction_seconds) - later.start_transform.time_map(junction_seconds))
            < _OVERLAP_TOLERANCE_SECONDS
        )
    offset_error = min(
        abs(earlier.end_transform.time_map(junction_seconds) - later.start_transform.time_map(junction_seconds))
        for junction_seconds in (earlier.end, later.start)
    )
    return offset_error < _GAP_TOLERANCE_SECONDS + _DRIFT_PER_SECOND * (later.start - earlier.end)


def _merge_pair(earlier: MatchedPart, later: MatchedPart) -> MatchedPart:
    scored_seconds = earlier.scored_seconds + later.scored_seconds
    return MatchedPart(
        video_id=earlier.video_id,
        start=earlier.start,
        end=max(earlier.end, later.end),
        start_transform=earlier.start_transform,
        end_transform=later.end_transform if later.end > earlier.end else earlier.end_transform,
        score=(earlier.score * earlier.scored_seconds + later.score * later.scored_seconds) / (scored_seconds or 1),
        scored_seconds=scored_seconds,
        verified_seconds=earlier.verified_seconds + later.verified_seconds,
        is_generic=earlier.is_generic and later.is_generic,
        has_matching_motion=earlier.has_matching_motion or later.has_matching_motion,
    )


def _resolve_overlaps(parts: list[MatchedPart]) -> list[MatchedPart]:
    """Return one video's `parts` without overlaps in query time.

    If two parts mostly overlap, the longer is retained. A smaller overlap is split at its midpoint.
    """
    resolved_parts: list[MatchedPart] = []
    for part in sorted(parts, key=lambda part: (part.start, -part.duration)):
        while (
            resolved_parts
            and resolved_parts[-1].duration < part.duration
            and part.measure_overlap(resolved_parts[-1]) > COMPETING_OVERLAP_FRACTION * resolved_parts[-1].duration
        ):
            resolved_parts.pop()
        if not resolved_parts or part.measure_overlap(resolved_parts[-1]) <= COMPETING_OVERLAP_FRACTION * part.duration:
            if resolved_parts and part.start < resolved_parts[-1].end < part.end:
                junction_seconds = (part.start + resolved_parts[-1].end) / 2
                resolved_parts[-1] = replace(resolved_parts[-1], end=junction_seconds)
                part = replace(part, start=junction_seconds)
            resolved_parts.append(part)
    return resolved_parts
