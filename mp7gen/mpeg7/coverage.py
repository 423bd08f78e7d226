"""Find gaps, overlaps and out-of-bounds times in a list of segments, which an XML schema cannot check."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from mp7gen.model import Span


class CoverageFlaw(NamedTuple):
    """One way in which a list of segments fails to cover its parent exactly."""

    kind: Literal["gap", "overlap", "outside"]
    segment_index: int
    cause: str


def find_coverage_flaws(parent_span: Span, spans: Sequence[Span], *, in_order: bool) -> Iterator[CoverageFlaw]:
    """Yield each gap, overlap or overhang of `spans` within `parent_span`.

    If `in_order` is set, the spans must cover the parent in the given order. Otherwise they are sorted first.
    """
    indices = range(len(spans)) if in_order else sorted(range(len(spans)), key=lambda index: spans[index].start)
    covered_until, last_covering_index = parent_span.start, None
    for index in indices:
        start, end = spans[index].start, spans[index].end_exclusive
        if start != covered_until:
            if start < parent_span.start:
                cause = _format_cause("starts", start, "before its parent starts", parent_span.start)
                yield CoverageFlaw("outside", index, cause)
            elif start < covered_until:
                cause = _format_cause("starts", start, "before the previous segment ends", covered_until)
                yield CoverageFlaw("overlap", index, cause)
            else:
                previous_boundary = "its parent starts" if last_covering_index is None else "the previous segment ends"
                cause = _format_cause("starts", start, f"leaving a gap after {previous_boundary}", covered_until)
                yield CoverageFlaw("gap", index, cause)
        if end > parent_span.end_exclusive:
            cause = _format_cause("ends", end, "after its parent ends", parent_span.end_exclusive)
            yield CoverageFlaw("outside", index, cause)
        if last_covering_index is None or end > covered_until:
            covered_until, last_covering_index = end, index
    if last_covering_index is not None and covered_until < parent_span.end_exclusive:
        cause = _format_cause("ends", covered_until, "leaving a gap before its parent ends", parent_span.end_exclusive)
        yield CoverageFlaw("gap", last_covering_index, cause)


def _format_cause(verb: str, time: Fraction, relation: str, other_time: Fraction) -> str:
    return f"{verb} at {_format_seconds(time)}, {relation} at {_format_seconds(other_time)}"


def _format_seconds(time: Fraction) -> str:
    return f"{float(time):.6f}".rstrip("0").rstrip(".") + " s"
