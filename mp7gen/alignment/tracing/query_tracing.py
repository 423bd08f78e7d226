"""Trace a whole query, window by window, to the stored videos that it comes from."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mp7gen.alignment.tracing.aligned_runs import (
    COMPETING_OVERLAP_FRACTION,
    MatchedPart,
    find_aligned_runs,
    merge_parts,
)
from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.alignment.tracing.window_search import WindowSearch, extend_into_window

# Tuned on the queries of benchmarks/yardstick, seed 1, and on three hours of real footage.
_WHOLE_QUERY_TOLERANCE_SECONDS = 1.0  # a part that omits this much still counts as the whole query
_MAX_GENERIC_SECONDS = 30.0  # flat images that match for longer are a cartoon or a screen, not a leader
_MAX_CONTINUATION_GAP_SECONDS = 3.0  # a part that stops matching is still continued for this long
# If another video scores this much higher, it is the source, and this one only shows the same scenery.
_OUTSCORED_MARGIN = 0.06
_MAX_LEADER_WINDOWS = 12  # how far a part is extended backwards through a leader


@dataclass(frozen=True, slots=True)
class TraceResult:
    """The matched `parts` of a query, the best first, and whether the query shows anything that could identify it."""

    parts: list[MatchedPart]
    is_distinctive: bool


def trace_query(
    windows: Iterable[QueryWindow], corpus: FingerprintCorpus, *, thorough: bool = True, skipped_seconds: float = 0.0
) -> TraceResult:
    """Return the parts of the query `windows` that come from videos in `corpus`.

    `skipped_seconds` is the duration of the query that `windows` omits. Without `thorough`, only the likely views are
    tried, and each stored video is judged independently of the others.
    """
    window_parts: list[MatchedPart] = []
    active_parts: list[MatchedPart] = []
    times, cumulative_seconds = [-np.inf], [0.0]  # informative query time up to each of `times`
    previous_windows: deque[QueryWindow] = deque(maxlen=_MAX_LEADER_WINDOWS)
    is_distinctive = False
    for window in windows:
        search = WindowSearch(window, corpus)
        active_parts = [part for part in active_parts if part.end > window.start - _MAX_CONTINUATION_GAP_SECONDS]
        current_parts = [MatchedPart.from_run(run) for run in search.find_runs(active_parts, thorough=thorough)]
        new_video_ids = {part.video_id for part in current_parts} - {part.video_id for part in active_parts}
        earliest_part_by_video = {part.video_id: part for part in sorted(current_parts, key=lambda part: -part.start)}
        window_parts += current_parts + [
            leader_part
            for video_id in sorted(new_video_ids)
            for leader_part in _extend_backwards(earliest_part_by_video[video_id], previous_windows, corpus)
        ]
        active_parts = list(
            {part.video_id: part for part in sorted(active_parts + current_parts, key=lambda part: part.end)}.values()
        )
        if search.is_distinctive:
            is_distinctive = True
            previous_windows.clear()
        # A copy without the window's cached arrays.
        previous_windows.append(QueryWindow(window.start, window.rate, window.frames, window.aspect))
        is_new_frame = window.times > times[-1]
        cumulative_seconds += (
            cumulative_seconds[-1] + np.cumsum(search.informative_mask[is_new_frame]) / window.rate
        ).tolist()
        times += window.times[is_new_frame].tolist()

    def measure_informative_seconds(start: float, end: float) -> float:
        return cumulative_seconds[bisect_left(times, end) - 1] - cumulative_seconds[bisect_left(times, start) - 1]

    parts = merge_parts(window_parts, measure_informative_seconds)
    total_seconds = cumulative_seconds[-1] + skipped_seconds
    accepted_parts = [
        part
        for part in (_drop_scenery_matches(parts) if thorough else parts)
        if not part.is_generic
        or part.verified_seconds > _MAX_GENERIC_SECONDS
        or total_seconds - measure_informative_seconds(part.start, part.end)
        <= min(_WHOLE_QUERY_TOLERANCE_SECONDS, total_seconds / 5)
    ]
    return TraceResult(sorted(accepted_parts, key=lambda part: -part.duration * part.score**2), is_distinctive)


def _extend_backwards(
    part: MatchedPart, previous_windows: deque[QueryWindow], corpus: FingerprintCorpus
) -> Iterator[MatchedPart]:
    """Yield the continuation of `part` backwards through a leader or titles, which cannot be matched alone."""
    for window in reversed(previous_windows):
        if part.start >= window.end:
            return
        alignment = extend_into_window(
            window, corpus, part.video_id, part.start_transform, len(window) - window.rate // 2
        )
        runs = list(find_aligned_runs([alignment], window)) if alignment else []
        if not runs or runs[-1].end < part.start:
            return
        yield (part := MatchedPart.from_run(runs[-1]))


def _drop_scenery_matches(parts: list[MatchedPart]) -> list[MatchedPart]:
    """Drop each part without matching motion for which another video matches the same query time much better."""
    part_fields = [[part.video_id, part.start, part.end, part.score] for part in parts]
    video_ids, starts, ends, scores = np.array(part_fields).reshape(-1, 4).T

    def is_outscored(part: MatchedPart) -> bool:
        covers_part = (
            np.minimum(ends, part.end) - np.maximum(starts, part.start) > COMPETING_OVERLAP_FRACTION * part.duration
        )
        return bool((covers_part & (video_ids != part.video_id) & (scores > part.score + _OUTSCORED_MARGIN)).any())

    return [
        part
        for part in parts
        if part.has_matching_motion or part.verified_seconds > _MAX_GENERIC_SECONDS or not is_outscored(part)
    ]
