"""Time ranges in the two compared versions, and the gaps between them."""

from collections.abc import Iterable
from typing import NamedTuple

TimeRange = tuple[float, float]  # a start and an end, in seconds

MIN_CHANGE_SECONDS = 0.2  # samples last a quarter of a second, and cannot resolve less


class Correspondence(NamedTuple):
    """Footage that both versions have. The fields after the ranges say how B transforms it, as in `Match`."""

    a_range: TimeRange
    b_range: TimeRange
    speed: float
    mirrored: bool = False
    turned: int = 0
    reversed: bool = False

    def swap_versions(self) -> Correspondence:
        """Return this correspondence with A and B exchanged. A rotation with a mirror is its own inverse."""
        turned = self.turned if self.mirrored else -self.turned % 360
        return self._replace(a_range=self.b_range, b_range=self.a_range, speed=1 / self.speed, turned=turned)


def find_gaps(ranges: Iterable[TimeRange], start: float, end: float) -> list[TimeRange]:
    """Return the gaps of at least `MIN_CHANGE_SECONDS` that `ranges` leave between `start` and `end`."""
    gaps, covered_until = [], start
    overlapping_ranges = sorted(time_range for time_range in ranges if time_range[0] < end and time_range[1] > start)
    for range_start, range_end in [*overlapping_ranges, (end, end)]:
        if range_start - covered_until >= MIN_CHANGE_SECONDS - 1e-6:
            gaps.append((covered_until, range_start))
        covered_until = max(covered_until, range_end)
    return gaps


def merge_ranges(ranges: Iterable[TimeRange]) -> list[TimeRange]:
    """Return the union of `ranges` as sorted, disjoint ranges."""
    merged: list[TimeRange] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return merged


def measure_union_seconds(ranges: Iterable[TimeRange]) -> float:
    return sum((end - start for start, end in merge_ranges(ranges)), 0.0)
