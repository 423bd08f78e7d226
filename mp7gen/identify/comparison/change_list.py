"""Classify the differences between two versions as same, moved, removed or added, given their common footage."""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from mp7gen.alignment.tracing.overlaps import to_seconds_range
from mp7gen.alignment.versions.time_ranges import MIN_CHANGE_SECONDS, Correspondence, TimeRange, find_gaps
from mp7gen.identify.results import Change, ChangeKind, Version
from mp7gen.timecode import format_source_timecode

_SPEED_TOLERANCE = 0.03  # relative


def build_changes(correspondences: list[Correspondence], a: Version, b: Version) -> tuple[Change, ...]:
    """Return the changes from `a` to `b`. Both `correspondences` and the result are in B's order.

    In the version that lacks a passage, the change is located at the end of the preceding unmoved passage.
    """
    correspondences = _merge_adjacent(correspondences)
    a_extent, b_extent = to_seconds_range(a.outline.span), to_seconds_range(b.outline.span)
    unmoved_indices = _find_unmoved_indices(correspondences)
    a_ends = [a_extent[0], *(correspondences[index].a_range[1] for index in unmoved_indices)]
    b_ends = [b_extent[0], *(correspondences[index].b_range[1] for index in unmoved_indices)]

    def build_change(kind: ChangeKind, a_range: TimeRange, b_range: TimeRange) -> Change:
        times = [round(float(seconds), 3) for seconds in (*a_range, *b_range)]
        timecodes = [
            format_source_timecode(version.outline.media, seconds, version.outline.span.start, is_end=seconds > start)
            for version, (start, end) in ((a, times[:2]), (b, times[2:]))
            for seconds in (start, end)
        ]
        return Change(
            kind, times[0], times[1], times[2], times[3], timecodes[0], timecodes[1], timecodes[2], timecodes[3]
        )

    kinds = dict.fromkeys(unmoved_indices, ChangeKind.SAME)
    changes = [
        replace(
            build_change(kinds.get(index, ChangeKind.MOVED), correspondence.a_range, correspondence.b_range),
            speed=round(correspondence.speed, 3),
            mirrored=correspondence.mirrored,
            turned=correspondence.turned,
            reversed=correspondence.reversed,
        )
        for index, correspondence in enumerate(correspondences)
    ]
    for gap in find_gaps((correspondence.a_range for correspondence in correspondences), *a_extent):
        anchor_seconds = b_ends[bisect_right(a_ends, gap[0]) - 1]
        changes.append(build_change(ChangeKind.REMOVED, gap, (anchor_seconds, anchor_seconds)))
    for gap in find_gaps((correspondence.b_range for correspondence in correspondences), *b_extent):
        anchor_seconds = a_ends[bisect_right(b_ends, gap[0]) - 1]
        changes.append(build_change(ChangeKind.ADDED, (anchor_seconds, anchor_seconds), gap))
    return tuple(sorted(changes, key=lambda change: (change.b_start, change.b_end, change.a_start)))


def _merge_adjacent(correspondences: list[Correspondence]) -> list[Correspondence]:
    """Merge the correspondences that are adjacent in both versions and have the same orientation and speed."""
    merged = correspondences[:1]
    for current in correspondences[1:]:
        previous = merged[-1]
        is_adjacent = (
            max(abs(current.a_range[0] - previous.a_range[1]), abs(current.b_range[0] - previous.b_range[1]))
            < MIN_CHANGE_SECONDS
        )
        has_same_orientation = (current.mirrored, current.turned) == (previous.mirrored, previous.turned) and not (
            current.reversed or previous.reversed
        )
        if is_adjacent and has_same_orientation and abs(current.speed / previous.speed - 1) < _SPEED_TOLERANCE:
            longer = max(previous, current, key=lambda candidate: candidate.b_range[1] - candidate.b_range[0])
            merged[-1] = longer._replace(
                a_range=(previous.a_range[0], current.a_range[1]), b_range=(previous.b_range[0], current.b_range[1])
            )
        else:
            merged.append(current)
    return merged


def _find_unmoved_indices(correspondences: list[Correspondence]) -> list[int]:
    """Return the indices of the subsequence with the greatest duration that has the same order in both versions."""
    a_starts = np.array([correspondence.a_range[0] for correspondence in correspondences])
    totals, predecessors = np.zeros(len(correspondences) + 1), []  # the last total is for the empty subsequence
    for index, correspondence in enumerate(correspondences):
        candidates = np.r_[-1, np.flatnonzero(a_starts[:index] < correspondence.a_range[0])]
        predecessors.append(int(candidates[totals[candidates].argmax()]))
        totals[index] = totals[predecessors[-1]] + correspondence.b_range[1] - correspondence.b_range[0]
    chain = [int(totals.argmax())] if correspondences else [-1]
    while chain[-1] >= 0:
        chain.append(predecessors[chain[-1]])
    return chain[-2::-1]
