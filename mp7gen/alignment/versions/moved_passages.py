"""Resolve passages that overlap in A because they lie in a static shot, where the sketches barely show the offset."""

import numpy as np

from mp7gen.alignment.versions.offset_gains import compute_offset_gains
from mp7gen.alignment.versions.passages import Passage
from mp7gen.alignment.versions.time_ranges import TimeRange, find_gaps
from mp7gen.alignment.versions.version_pair import VersionPair
from mp7gen.fingerprint.binary_format import SAMPLE_RATE

_OVERLAP_TOLERANCE_SECONDS = 0.5  # passages may overlap this much in A before their ends are refined
_MAX_GAIN_LOSS = 1.0  # If B really uses footage twice, shifting the surrounding passage loses far more gain than this.


def split_around_moved_passages(passages: list[Passage], pair: VersionPair) -> list[Passage]:
    """Split each passage whose range in A contains that of another, if the shifted halves fit about as well."""
    passages = list(passages)
    a_ranges = {passage: passage.compute_time_ranges(pair)[0] for passage in passages}
    for inner in sorted(passages, key=lambda passage: len(passage.b_samples)):
        start, end = a_ranges.get(inner, (0, 0))
        for outer, (outer_start, outer_end) in a_ranges.items():
            if (
                outer_start < start - _OVERLAP_TOLERANCE_SECONDS
                and end + _OVERLAP_TOLERANCE_SECONDS < outer_end
                and inner in a_ranges
            ):
                other_ranges = [time_range for passage, time_range in a_ranges.items() if passage is not outer]
                index = passages.index(outer)
                passages[index : index + 1] = _split_passage(outer, (start, end), other_ranges, pair)
                a_ranges = {passage: passage.compute_time_ranges(pair)[0] for passage in passages}
                break
    return passages


def relocate_overlapping_passages(passages: list[Passage], pair: VersionPair) -> list[Passage]:
    """Shift each passage that overlaps a longer one in A to an end of a free range, if it fits about as well there.

    Otherwise, `refine_endpoints` would remove the overlap by dragging the ends of other passages over their cuts.
    """
    passages = list(passages)
    a_ranges = [passage.compute_time_ranges(pair)[0] for passage in passages]
    for index in sorted(range(len(passages)), key=lambda index: len(passages[index].b_samples)):
        passage, (start, end), other_ranges = passages[index], a_ranges[index], a_ranges[:index] + a_ranges[index + 1 :]
        tolerance_seconds = min(_OVERLAP_TOLERANCE_SECONDS, (end - start) / 2)
        if not any(
            min(end, other_end) - max(start, other_start) > tolerance_seconds and other_end - other_start > end - start
            for other_start, other_end in other_ranges
        ):
            continue
        shifts = [
            shift
            for gap_start, gap_end in find_gaps(other_ranges, pair.a.start, pair.a.end)
            if gap_end - gap_start > end - start - tolerance_seconds
            for shift in (gap_start - start, gap_end - end)
        ]
        # The samples at the ends may span a cut, and then favour an offset by chance.
        inner = slice(1, -1) if len(passage.b_samples) > 2 else slice(None)
        b_samples, offsets = passage.b_samples[inner], passage.offsets[inner]
        min_gain = float(compute_offset_gains(pair, b_samples, offsets).sum()) - _MAX_GAIN_LOSS
        for shift in sorted(shifts, key=abs):
            if compute_offset_gains(pair, b_samples, offsets + shift * SAMPLE_RATE).sum() > max(min_gain, 0):
                passages[index] = Passage(passage.b_samples, passage.offsets + shift * SAMPLE_RATE)
                a_ranges[index] = start + shift, end + shift
                break
    return passages


def _split_passage(
    outer: Passage, inner_range: TimeRange, occupied_ranges: list[TimeRange], pair: VersionPair
) -> list[Passage]:
    """Return `outer` split around `inner_range`, with one half shifted in A by that range's duration.

    Returns `[outer]` if each shift overlaps `occupied_ranges` or loses `_MAX_GAIN_LOSS` or more.
    """
    a_times = pair.compute_times(outer.b_samples + 0.5, outer.offsets)[0]
    outer_start, outer_end = outer.compute_time_ranges(pair)[0]
    duration = inner_range[1] - inner_range[0]
    original_gain = float(compute_offset_gains(pair, outer.b_samples, outer.offsets).sum())
    best_passages, best_gain = [outer], original_gain - _MAX_GAIN_LOSS
    for split_time, shifts, required_range in (
        (inner_range[0], (0, duration), (outer_end, outer_end + duration)),
        (inner_range[1], (-duration, 0), (outer_start - duration, outer_start)),
    ):
        halves = a_times < split_time, a_times >= split_time
        split_passages = [
            Passage(outer.b_samples[half], outer.offsets[half] + shift * SAMPLE_RATE)
            for half, shift in zip(halves, shifts, strict=True)
        ]
        is_free = all(
            min(end, required_range[1]) - max(start, required_range[0]) < min(_OVERLAP_TOLERANCE_SECONDS, duration / 2)
            for start, end in occupied_ranges
        )
        if is_free and all(map(np.any, halves)):
            gain = sum(
                float(compute_offset_gains(pair, passage.b_samples, passage.offsets).sum())
                for passage in split_passages
            )
            best_passages, best_gain = (split_passages, gain) if gain > best_gain else (best_passages, best_gain)
    return best_passages
