"""Estimate how a resynchronised sidecar has moved its cues, so that the manual edits can move with them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from mp7gen.model import Cue, Span, Track
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.time_span import SpanCoverage

# The usual conversion, between 23.976 and 25 fps, changes times by 4.3%. More is a correction of single cues.
_MAX_DRIFT_RATIO = Fraction(1, 20)

type _SpanMapper = Callable[[Span], Span]


def build_retiming_mappers(old: Track, new: Track) -> tuple[_SpanMapper, _SpanMapper] | None:
    """Return functions that map a span of `old` to `new` and back, or None if no cue has moved.

    A cue that a person added or retimed was timed against the video, so its span is mapped to itself.
    """
    manual_ids = find_edited_cue_ids(old)
    manual_cues = [cue for cue in old.cues if cue.id in manual_ids]
    automatic_cues = [cue for cue in old.cues if cue.id not in manual_ids]
    old_start_by_text, new_start_by_text = _index_unique_starts(automatic_cues), _index_unique_starts(new.cues)
    anchors = [
        (start, new_start_by_text[text]) for text, start in old_start_by_text.items() if text in new_start_by_text
    ]
    if all(old_start == new_start for old_start, new_start in anchors):
        return None
    map_span = _build_span_mapper(anchors)
    automatic_coverage = SpanCoverage(map_span(cue.span) for cue in automatic_cues)
    manual_texts = {cue.text for cue in manual_cues}
    originals_coverage = SpanCoverage(
        cue.span for cue in new.cues if cue.text not in manual_texts and not _is_covered(cue.span, automatic_coverage)
    )
    fixed_spans = {cue.span for cue in manual_cues if not _is_covered(map_span(cue.span), originals_coverage)}
    unmap_span = _build_span_mapper((new_start, old_start) for old_start, new_start in anchors)
    return (lambda span: span if span in fixed_spans else map_span(span)), unmap_span


def _is_covered(span: Span, coverage: SpanCoverage) -> bool:
    return 2 * coverage.compute_overlap(span) > span.duration


def _index_unique_starts(cues: Sequence[Cue]) -> dict[str, Fraction]:
    count_by_text = Counter(cue.text for cue in cues)
    return {cue.text: cue.span.start for cue in cues if count_by_text[cue.text] == 1}


def _build_span_mapper(anchors: Iterable[tuple[Fraction, Fraction]]) -> _SpanMapper:
    """Return a function that moves a span as its two neighbouring (source, target) `anchors` move, if they agree."""
    offset_by_time = {source: target - source for source, target in anchors}
    times = sorted(offset_by_time)

    def map_span(span: Span) -> Span:
        index = max(min(bisect_right(times, span.start), len(times) - 1), 1)
        first, last = times[index - 1], times[min(index, len(times) - 1)]
        first_offset, last_offset = offset_by_time[first], offset_by_time[last]
        drift = (last_offset - first_offset) / (last - first or 1)
        if abs(drift) > _MAX_DRIFT_RATIO or not (first_offset and last_offset):
            return span
        start_offset, end_offset = (
            first_offset + round(drift * (time - first), 3) for time in (span.start, span.end_exclusive)
        )
        return Span(max(span.start + start_offset, Fraction(0)), max(span.end_exclusive + end_offset, Fraction(0)))

    return map_span
