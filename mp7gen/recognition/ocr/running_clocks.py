"""Recognise running clocks, burnt-in timecode and frame counters, whose value follows the media time.

A time that does not run, as in "Doors open 19:30", is ordinary text.
"""

import re
from dataclasses import dataclass

from mp7gen.recognition.ocr.ocr_model import TextBox

# Two to four fields, with an optional fraction; or a frame counter. The recogniser confuses the separators.
_CLOCK_PATTERN = re.compile(r"(?<![\d:])\d{1,3}(?:[:.;：] ?\d\d){1,3}(?:[.,]\d{1,3})?(?!\d)|\d{5,}")  # noqa: RUF001
_WORD_PATTERN = re.compile(r"[^\W\d_]{4}")
MAX_READING_GAP_SECONDS = 65  # A clock without seconds is read only when its minute changes.
BARE_CLOCK_READING_INTERVAL_SECONDS = 2.5  # within the time for which a new line is tracked backwards
MIN_COUNTER_RATE, MAX_COUNTER_RATE = 15, 61  # frames per second


def remove_clock_values(text: str) -> str:
    return " ".join(_CLOCK_PATTERN.sub(" ", text).split())


def _parse_fields(value: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", value)))


def _to_count(fields: list[int]) -> int:
    return sum(field * 60**index for index, field in enumerate(reversed(fields)))


def _follows_media_time(old: list[int], new: list[int], elapsed_seconds: float) -> bool:
    """Return whether the change from the fields `old` to `new` takes a clock or a countdown `elapsed_seconds`."""
    if len(old) == 1:
        return MIN_COUNTER_RATE <= (new[0] - old[0]) / elapsed_seconds <= MAX_COUNTER_RATE
    # The seconds are the second field of "12:34.5", and the third of "10:12:34:05".
    differences = (abs(_to_count(new[:count]) - _to_count(old[:count])) for count in (2, 3))
    return any(difference and abs(difference - abs(elapsed_seconds)) < 1 for difference in differences)


@dataclass(eq=False)
class _ClockRegion:
    """The successive readings of times at one screen position."""

    box: TextBox
    first_seconds: float
    last_seconds: float
    values: list[list[int]]  # the fields of each time in the latest reading
    value_seconds: float  # when `values` were first read
    tick_count: int = 0  # changes of value that agree with the media time
    has_ticked: bool = False
    is_bare: bool = False  # the latest reading had no other text

    @property
    def is_running(self) -> bool:
        return self.tick_count >= 2

    def add_reading(self, seconds: float, box: TextBox, values: list[list[int]], text: str) -> None:
        if values != self.values:
            # "John 3:16" may be followed by "John 3:17", so one tick is not enough beside a word.
            weight = 1 if _WORD_PATTERN.search(text) else 2
            for old, new in zip(self.values, values, strict=False):
                if len(old) != len(new) or old == new:
                    continue
                is_next_minute = len(old) == 2 and (_to_count(new) - _to_count(old)) % 720 == 1
                is_minute_tick = is_next_minute and (not self.has_ticked or seconds - self.value_seconds > 55)
                is_tick = is_minute_tick or _follows_media_time(old, new, seconds - self.last_seconds)
                is_running_timecode = len(old) == 4  # at any rate, as in slow motion
                if is_tick or is_running_timecode:
                    self.tick_count += weight if len(old) > 1 else 1
                    self.has_ticked = True
            self.values, self.value_seconds = values, seconds
        self.box, self.last_seconds, self.is_bare = box, seconds, not remove_clock_values(text)

    def overlaps(self, box: TextBox) -> bool:
        return (
            abs(box.y - self.box.y) < self.box.height / 2 and abs(box.x - self.box.x) < (box.width + self.box.width) / 2
        )


class ClockFinder:
    """Collects the recognised texts of one video, and finds where and when a clock runs."""

    def __init__(self) -> None:
        self._open_regions: list[_ClockRegion] = []
        self._closed_clocks: list[_ClockRegion] = []

    def add_reading(self, seconds: float, box: TextBox, text: str) -> bool:
        """Record `text`, and return whether it contains a running clock. Readings that go back in time are not used."""
        values = list(map(_parse_fields, _CLOCK_PATTERN.findall(text)))
        if not values:
            return False
        for region in [r for r in self._open_regions if seconds - r.last_seconds > MAX_READING_GAP_SECONDS]:
            self._open_regions.remove(region)
            if region.is_running:
                self._closed_clocks.append(region)
        for region in self._open_regions:
            if region.overlaps(box):
                if seconds > region.last_seconds:
                    region.add_reading(seconds, box, values, text)
                return region.is_running
        self._open_regions.append(_ClockRegion(box, seconds, seconds, values, seconds))
        return False

    def is_bare_clock(self, seconds: float, box: TextBox) -> bool:
        """Return whether `box` recently held only a running clock, so that it need not be read."""
        return any(
            region.is_running
            and region.is_bare
            and region.overlaps(box)
            and abs(box.width - region.box.width) < box.height
            for region in self._open_regions
            if seconds - region.last_seconds < BARE_CLOCK_READING_INTERVAL_SECONDS
        )

    def has_clock(self, box: TextBox, start: float, end: float) -> bool:
        """Return whether a clock ran at `box` at some time from `start` to `end` seconds."""
        return any(
            region.is_running and start <= region.last_seconds and region.first_seconds <= end and region.overlaps(box)
            for region in (*self._closed_clocks, *self._open_regions)
        )
