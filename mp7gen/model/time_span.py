"""The time interval that every segment has."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate


def round_to_ms(numerator: int, denominator: int) -> int:
    """Return `round(Fraction(numerator, denominator) * 1000)`, several times faster."""
    milliseconds, remainder = divmod(2000 * numerator + denominator, 2 * denominator)
    return milliseconds if remainder else milliseconds & ~1


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A half-open time interval, in seconds."""

    start: Fraction
    end_exclusive: Fraction

    @property
    def duration(self) -> Fraction:
        return self.end_exclusive - self.start

    @property
    def duration_ms(self) -> int:
        """The duration in milliseconds, rounded as `round` does."""
        start, start_denominator = self.start.as_integer_ratio()
        end, end_denominator = self.end_exclusive.as_integer_ratio()
        return round_to_ms(end * start_denominator - start * end_denominator, start_denominator * end_denominator)

    def shift_by(self, seconds: Fraction) -> Span:
        """Return a span that starts and ends `seconds` later."""
        return Span(self.start + seconds, self.end_exclusive + seconds) if seconds else self

    def compute_overlap(self, other: Span) -> Fraction:
        """Return the duration of the intersection with `other`, in seconds. It is negative if there is a gap."""
        return min(self.end_exclusive, other.end_exclusive) - max(self.start, other.start)


def merge_spans(spans: Iterable[Span], max_gap_seconds: Fraction) -> list[Span]:
    """Return `spans` in order, with those that overlap or are at most `max_gap_seconds` apart merged."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start - merged[-1].end_exclusive <= max_gap_seconds:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end_exclusive, span.end_exclusive))
        else:
            merged.append(span)
    return merged


class SpanCoverage:
    """The union of many spans, which measures its overlap with another span in logarithmic time."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = merge_spans(spans, Fraction(0))
        self._cumulative_durations = [Fraction(0), *accumulate(span.duration for span in self._spans)]

    def compute_overlap(self, span: Span) -> Fraction:
        """Return how many seconds of `span` are covered."""
        return self._compute_duration_before(span.end_exclusive) - self._compute_duration_before(span.start)

    def _compute_duration_before(self, time: Fraction) -> Fraction:
        count = bisect_right(self._spans, time, key=lambda span: span.start)
        excess = max(self._spans[count - 1].end_exclusive - time, Fraction(0)) if count else Fraction(0)
        return self._cumulative_durations[count] - excess
