"""Represent the footage that a query shares with a stored video as plain numbers."""

from typing import NamedTuple

from mp7gen.alignment.tracing.aligned_runs import MatchedPart
from mp7gen.alignment.tracing.view_geometry import FRAME_BOX, Box
from mp7gen.model import Span

# the `query_id` of a query that is not in the catalog
EXTERNAL_QUERY_ID = -1
# The timing error of both ends of a part. A smaller difference in duration is not a speed change.
_DURATION_TOLERANCE_SECONDS = 0.15


class Overlap(NamedTuple):
    """Footage common to two videos. `query_id` and `source_id` are catalog ids; the other fields are as in `Match`."""

    query_id: int
    source_id: int
    score: float
    query_start: float
    query_end: float
    start: float
    end: float
    speed: float = 1.0
    mirrored: bool = False
    turned: int = 0
    reversed: bool = False
    region: Box = FRAME_BOX  # the part of the query's frame that shows the source

    @classmethod
    def from_part(cls, part: MatchedPart, query_id: int = EXTERNAL_QUERY_ID, *, is_still: bool = False) -> Overlap:
        start, end = part.source_range
        speed = (end - start) / part.duration
        if is_still or abs(speed - 1) * part.duration < _DURATION_TOLERANCE_SECONDS:
            middle, half_duration = (start + end) / 2, 0.0 if is_still else part.duration / 2
            start, end, speed = middle - half_duration, middle + half_duration, 1.0
        query_range = (0.0, 0.0) if is_still else (part.start, part.end)
        mirrored, turned, is_reversed = part.end_transform.orientation
        corners = part.end_transform.view.corners.clip(FRAME_BOX[:2], FRAME_BOX[2:])
        (left, top), (right, bottom) = corners.min(axis=0).round().tolist(), corners.max(axis=0).round().tolist()
        overlap = cls(
            query_id, part.video_id, part.score, *query_range, start, end, speed, mirrored, turned, is_reversed
        )
        return overlap._replace(region=(left, top, right, bottom))

    def swap_roles(self) -> Overlap:
        """Return the same overlap with the query and the source exchanged."""
        times = self.start, self.end, self.query_start, self.query_end
        turned = self.turned if self.mirrored else -self.turned % 360
        return Overlap(
            self.source_id, self.query_id, self.score, *times, 1 / self.speed, self.mirrored, turned, self.reversed
        )

    def to_source_time(self, query_seconds: float) -> float:
        """Return the time in the source that corresponds to `query_seconds`."""
        elapsed_seconds = (query_seconds - self.query_start) * self.speed
        return self.end - elapsed_seconds if self.reversed else self.start + elapsed_seconds

    def trim_to_query_range(self, query_start: float, query_end: float) -> Overlap:
        """Return the part between two query times. An end that does not move keeps its exact source time."""
        trimmed_seconds = [(query_start - self.query_start) * self.speed, (self.query_end - query_end) * self.speed]
        start_trim, end_trim = trimmed_seconds[::-1] if self.reversed else trimmed_seconds
        return self._replace(
            query_start=query_start, query_end=query_end, start=self.start + start_trim, end=self.end - end_trim
        )


def to_seconds_range(span: Span) -> tuple[float, float]:
    return float(span.start), float(span.end_exclusive)
