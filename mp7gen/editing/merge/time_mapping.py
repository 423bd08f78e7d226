"""Map times from one version of a video to another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from mp7gen.editing.merge.version_identity import has_same_timing, is_aligned_version, is_same_file
from mp7gen.editing.merge.version_passages import SharedPassage, find_shared_passages
from mp7gen.editing.restructuring import round_to_frame
from mp7gen.model import Description, Span

# A shorter remainder of a longer span may be an error of the alignment, which resolves no smaller change.
_MIN_REMAINDER_SECONDS = Fraction(1, 5)
# A boundary this much earlier than a passage starts that passage. It is two frames at 24 fps.
_START_TOLERANCE_SECONDS = Fraction(1, 12)


class _MappedPart(NamedTuple):
    """The part of a span that lies in one passage."""

    passage_index: int  # in the new version's order
    old_span: Span
    new_span: Span  # not rounded


class VersionTimeMap:
    """Maps times in `old` to times in `new`, which may describe another version of the video.

    `passages` are in the order of `new`. None means that both versions have the same footage at the same times.
    """

    def __init__(self, old: Description, new: Description, passages: Sequence[SharedPassage] | None) -> None:
        self._old, self._new, self._passages = old, new, passages
        self._indexed_passages = sorted(enumerate(passages or ()), key=lambda pair: pair[1].old_span)
        self._old_starts = [passage.old_span.start for _, passage in self._indexed_passages]

    def invert(self) -> VersionTimeMap:
        """Return the map from the new version to the old."""
        if self._passages is None:
            return VersionTimeMap(self._new, self._old, None)
        passages = sorted((passage.swap_versions() for passage in self._passages), key=lambda item: item.new_span)
        return VersionTimeMap(self._new, self._old, passages)

    def _round_to_frame(self, time: Fraction, old_time: Fraction) -> Fraction:
        """Round `time`, which `old_time` maps to, to a frame of the new version."""
        new = self._new
        if time in (new.span.start, new.span.end_exclusive):
            return time
        # At a variable rate, frames are not at multiples of the nominal duration. A shift preserves their exact times.
        if self._old.media.frame_rate == new.media.frame_rate and round_to_frame(self._old, old_time) != old_time:
            return time if self._passages is None or time.denominator <= 1_000_000 else _round_to_millisecond(time)
        return min(round_to_frame(new, time), new.span.end_exclusive)

    def map_boundary(self, time: Fraction) -> Fraction | None:
        """Return the new time of the frame that starts at `time`, or None if that frame was removed."""
        if self._passages is None:
            return (
                time if self._old.media.frame_rate == self._new.media.frame_rate else self._round_to_frame(time, time)
            )
        index = bisect_right(self._old_starts, time + _START_TOLERANCE_SECONDS) - 1
        if index < 0 or time >= (passage := self._indexed_passages[index][1]).old_span.end_exclusive:
            return None
        return self._map_to_frame(passage, time)

    def _map_to_frame(self, passage: SharedPassage, time: Fraction) -> Fraction:
        new_time = passage.map_time(time)
        is_anchor = (index := bisect_left(passage.anchors, (time,))) < len(passage.anchors) and (
            passage.anchors[index][0] == time
        )
        is_end = new_time in (passage.new_span.start, passage.new_span.end_exclusive)
        return new_time if is_anchor or is_end else self._round_to_frame(new_time, time)

    def _list_parts(self, span: Span) -> list[_MappedPart]:
        """Return the parts of `span` that the new version has, in its order."""
        parts = []
        first_index = max(bisect_right(self._old_starts, span.start) - 1, 0)
        for index, passage in self._indexed_passages[first_index : bisect_right(self._old_starts, span.end_exclusive)]:
            old_span = Span(
                max(span.start, passage.old_span.start), min(span.end_exclusive, passage.old_span.end_exclusive)
            )
            if old_span.duration >= min(_MIN_REMAINDER_SECONDS, span.duration / 2):
                new_span = Span(passage.map_time(old_span.start), passage.map_time(old_span.end_exclusive))
                parts.append(_MappedPart(index, old_span, new_span))
        return sorted(parts)

    def map_ranges(self, span: Span, *, across_edits: bool = False) -> list[Span]:
        """Return the ranges of whole frames that show the footage of `span` in the new version.

        With `across_edits`, two ranges are joined if they are adjacent, or if only added footage lies between them.
        """
        if self._passages is None:
            start, end = self.map_boundary(span.start), self.map_boundary(span.end_exclusive)
            is_to_end = span.end_exclusive == self._old.span.end_exclusive
            return [Span(start or Fraction(0), self._new.span.end_exclusive if is_to_end else end or Fraction(0))]
        ranges: list[Span] = []
        previous_index = None
        for index, old_span, _ in self._list_parts(span):
            passage = self._passages[index]
            start, end = (self._map_to_frame(passage, time) for time in (old_span.start, old_span.end_exclusive))
            if across_edits and previous_index == index - 1:
                start = ranges.pop().start
            ranges.append(Span(start, end))
            previous_index = index
        return ranges

    def map_span(self, span: Span) -> Span | None:
        """Return the longest continuous range of frames with the footage of `span`, or None if it was removed."""
        return _find_longest_run(self.map_ranges(span))

    def map_cue_span(self, span: Span) -> Span | None:
        """Do what `map_span` does, but to the millisecond, because a cue need not start at a frame."""
        if self._passages is None:
            return span
        new_span = _find_longest_run(part.new_span for part in self._list_parts(span))
        return new_span and Span(_round_to_millisecond(new_span.start), _round_to_millisecond(new_span.end_exclusive))


def _round_to_millisecond(time: Fraction) -> Fraction:
    return round(time, 3)


def _find_longest_run(spans: Iterable[Span]) -> Span | None:
    """Join the adjacent ones of the sorted `spans`, and return the longest result."""
    runs: list[Span] = []
    for span in spans:
        is_adjacent = bool(runs) and span.start - runs[-1].end_exclusive < _MIN_REMAINDER_SECONDS
        runs.append(Span(runs.pop().start if is_adjacent else span.start, span.end_exclusive))
    return max(runs, key=lambda run: run.duration, default=None)


def build_time_map(old: Description, new: Description) -> VersionTimeMap:
    """Align `old` with `new` by their fingerprints, as `compare` does."""
    if is_same_file(old, new):
        return VersionTimeMap(old, new, None)
    passages = find_shared_passages(old, new)
    is_unshifted = (
        len(passages) == 1
        and passages[0].old_span == old.span == passages[0].new_span == new.span
        and all(old_time == new_time for old_time, new_time in passages[0].anchors)
    )
    if is_unshifted or (not is_aligned_version(old, new) and has_same_timing(old, new)):
        return VersionTimeMap(old, new, None)
    return VersionTimeMap(old, new, passages)
