"""Format the time ranges of a video that could not be decoded, for warnings."""

from collections.abc import Sequence

from mp7gen.model import Span
from mp7gen.timecode import format_clock_time


def format_truncation(lost_spans: Sequence[Span], described_span: Span | None) -> str | None:
    """Return a message if the file is truncated, which is when the last lost span ends after `described_span`."""
    if described_span and lost_spans and lost_spans[-1].end_exclusive > described_span.end_exclusive:
        return f"its end is cut off at {format_clock_time(described_span.end_exclusive)}"
    return None


def format_ranges(lost_spans: Sequence[Span]) -> str:
    """List the first three of `lost_spans`, and count the rest."""
    listed_ranges = ", ".join(
        f"{format_clock_time(span.start)} to {format_clock_time(span.end_exclusive)}" for span in lost_spans[:3]
    )
    return listed_ranges + (f" and {len(lost_spans) - 3} more ranges" if len(lost_spans) > 3 else "")
