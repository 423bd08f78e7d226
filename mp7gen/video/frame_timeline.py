"""Build an exact, strictly increasing timeline from a file's possibly irregular timestamps."""

import math
from array import array
from fractions import Fraction
from itertools import pairwise
from statistics import median_low

from mp7gen.model import Span
from mp7gen.timecode import snap_to_ntsc_rate

# In a broadcast stream, a longer timestamp jump is a clock discontinuity and not a pause. FFmpeg's players use the same
# threshold.
MAX_PAUSE_SECONDS = 10
MAX_REORDER_FRAMES = 4
RATE_WINDOW_FRAMES = 24


class Timeline:
    """The start time of each frame, in integer ticks from `origin`, the time in seconds at which a player starts."""

    def __init__(
        self, *, time_base: Fraction, origin: Fraction, rate: Fraction, allow_discontinuities: bool = False
    ) -> None:
        self.ticks_per_second = math.lcm(time_base.denominator, origin.denominator, rate.numerator) * 2
        self.ticks = array("q")
        self.break_indices: list[int] = []  # The first frame after each clock discontinuity or frame size change.
        self._ticks_per_timestamp = int(time_base * self.ticks_per_second)
        self._offset_ticks = -int(origin * self.ticks_per_second)
        self._max_pause_ticks = MAX_PAUSE_SECONDS * self.ticks_per_second if allow_discontinuities else math.inf
        self._frame_ticks = int(self.ticks_per_second / rate)
        self._last_timestamp: int | None = None
        self._stall_count = 0

    def __len__(self) -> int:
        return len(self.ticks)

    def add_frame(self, timestamp: int | None, duration: int | None = None, *, after_corruption: bool = False) -> None:
        """Append a frame. `timestamp` and `duration` are in the stream's time base."""
        if not self.ticks:
            tick = 0 if timestamp is None else timestamp * self._ticks_per_timestamp + self._offset_ticks
            self._offset_ticks -= min(tick, 0)
            self.ticks.append(max(tick, 0))
        elif timestamp is None:
            self.ticks.append(self.ticks[-1] + self._frame_ticks)
        else:
            self.ticks.append(self._resolve_tick(timestamp, after_corruption))
        self._last_timestamp = self._last_timestamp if timestamp is None else timestamp
        if duration and duration > 0:
            self._frame_ticks = duration * self._ticks_per_timestamp

    def _resolve_tick(self, timestamp: int, after_corruption: bool) -> int:
        """Return the tick for the next frame's `timestamp`, correcting for discontinuities and repeated timestamps."""
        last_tick, tick = self.ticks[-1], timestamp * self._ticks_per_timestamp + self._offset_ticks
        # Corruption can remove minutes from a stream whose clock is continuous.
        if 0 < tick - last_tick <= self._max_pause_ticks * (60 if after_corruption else 1):
            self._stall_count = 0
            return tick
        backward_ticks = (
            0 if self._last_timestamp is None else (self._last_timestamp - timestamp) * self._ticks_per_timestamp
        )
        if tick > last_tick or backward_ticks > MAX_REORDER_FRAMES * self._frame_ticks:
            self._offset_ticks += last_tick + self._frame_ticks - tick
            self.mark_break(len(self.ticks))
            return last_tick + self._frame_ticks
        # Advancing half a frame lets the timestamps catch up after a repeat or a swap. Stuck timestamps never catch up,
        # so they get whole frames.
        self._stall_count += 1
        return last_tick + (self._frame_ticks if self._stall_count > 2 else self._frame_ticks // 2)

    def mark_break(self, frame_index: int) -> None:
        if self.break_indices[-1:] != [frame_index]:
            self.break_indices.append(frame_index)

    def to_seconds(self, timestamp: int) -> float:
        """Return the approximate timeline position of `timestamp`, using the current clock offset."""
        return (timestamp * self._ticks_per_timestamp + self._offset_ticks) / self.ticks_per_second

    def get_frame_seconds(self, frame_index: int) -> float:
        return self.ticks[frame_index] / self.ticks_per_second

    def list_frame_seconds(self) -> list[float]:
        return [self.get_frame_seconds(frame_index) for frame_index in range(len(self))]

    @property
    def end_tick(self) -> int:
        return self.ticks[-1] + self._frame_ticks

    def get_frame_time(self, frame_index: int) -> Fraction:
        """Return the exact start of a frame, in seconds. A `frame_index` of `len(self)` gives the end of the video."""
        tick = self.end_tick if frame_index == len(self.ticks) else self.ticks[frame_index]
        return Fraction(tick, self.ticks_per_second)

    def get_span(self, start_index: int, end_index: int) -> Span:
        return Span(self.get_frame_time(start_index), self.get_frame_time(end_index))

    def compute_median_interval(self) -> Fraction:
        """Return the median time between consecutive frames, in seconds."""
        intervals = [next_tick - previous_tick for previous_tick, next_tick in pairwise(self.ticks)]
        return Fraction(median_low(intervals or [self._frame_ticks]), self.ticks_per_second)

    def estimate_frame_rate(self, *declared_rates: Fraction | None) -> Fraction:
        """Return a declared or standard frame rate that agrees with most timestamps, or else the measured rate."""
        measured_rate, relative_error = self._measure_frame_rate()
        valid_rates = [
            snap_to_ntsc_rate(declared_rate)
            for declared_rate in declared_rates
            if declared_rate and declared_rate.denominator <= 1001
        ]
        standard_rates = sorted(
            [Fraction(round(measured_rate)), Fraction(round(measured_rate * Fraction(1001, 1000)) * 1000, 1001)],
            key=lambda rate: abs(rate - measured_rate),
        )
        for rate in (*(rate for rate in valid_rates if rate in standard_rates), *standard_rates, *valid_rates):
            if abs(rate / measured_rate - 1) <= relative_error:
                return rate
        # A phone's frame rate varies around the one that it declares.
        median_rate = 1 / self.compute_median_interval()
        close_rates = [
            rate
            for observed_rate in (measured_rate, median_rate)
            for rate in valid_rates
            if abs(rate / observed_rate - 1) < 0.04
        ]
        close_rates += [rate for rate in standard_rates if abs(rate / measured_rate - 1) < 0.002]
        return close_rates[0] if close_rates else median_rate.limit_denominator(1001) or median_rate

    def _measure_frame_rate(self) -> tuple[Fraction, float]:
        """Return the rate of most frames, and the relative error that timestamp rounding may cause.

        It is measured over windows, because single intervals are rounded, and with pulldown flags alternate between two
        fields and three.
        """
        median_ticks = int(self.compute_median_interval() * self.ticks_per_second)
        intervals = [
            next_tick - previous_tick
            for previous_tick, next_tick in pairwise(self.ticks)
            if 0.6 * median_ticks <= next_tick - previous_tick <= 1.6 * median_ticks
        ]
        intervals = intervals[: len(intervals) - len(intervals) % 2] or intervals or [median_ticks]
        window_length = min(len(intervals), RATE_WINDOW_FRAMES)
        window_durations = [
            sum(intervals[start : start + window_length])
            for start in range(0, len(intervals) - window_length + 1, window_length)
        ]
        median_duration = median_low(window_durations)
        inlier_durations = [
            duration
            for duration in window_durations
            if abs(duration - median_duration) <= max(0.01 * median_duration, self._ticks_per_timestamp)
        ]
        inlier_ticks = sum(inlier_durations)
        outlier_count = len(window_durations) - len(inlier_durations)
        is_rounded = len(set(intervals)) > 1
        relative_error = self._ticks_per_timestamp * (1 + outlier_count) / inlier_ticks if is_rounded else 0.0
        rate = Fraction(self.ticks_per_second * window_length * len(inlier_durations), inlier_ticks)
        return rate, relative_error + 1e-9
