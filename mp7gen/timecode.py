"""Format and parse frame rates, clock times measured from the start of the file, and SMPTE timecodes."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Self

from mp7gen.errors import OptionError
from mp7gen.model import Description, Media

Seconds = Fraction | float

SMPTE_RATES = tuple(map(Fraction, ("25", "30000/1001", "24", "24000/1001", "30", "50", "60000/1001", "60", "48")))

_HALF_DAY_SECONDS = 12 * 3600
_TIMECODE_PATTERN = re.compile(r"(\d\d)[:;.](\d\d)[:;.](\d\d)([:;.,])(\d{1,5})", re.ASCII)


def format_clock_time(seconds: Seconds) -> str:
    """Format `seconds` as `01:02:03.040`, rounded to the nearest millisecond."""
    whole_seconds, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole_seconds // 3600:02}:{whole_seconds // 60 % 60:02}:{whole_seconds % 60:02}.{milliseconds:03}"


def snap_to_ntsc_rate(rate: Fraction) -> Fraction:
    """Return the exact NTSC rate if `rate` is a rounding of one (29.97 gives 30000/1001), and otherwise `rate`."""
    ntsc_rate = Fraction(round(rate) * 1000, 1001)
    return ntsc_rate if rate.denominator > 1 and ntsc_rate and abs(rate - ntsc_rate) < Fraction(5, 1000) else rate


def format_frame_rate(rate: Fraction) -> str:
    """Format `rate` with up to three decimals, as in `25` or `29.97`."""
    return f"{float(rate):.3f}".rstrip("0").rstrip(".")


def has_frames(media: Media) -> bool:
    """Return whether times in `media` are best shown as frames: not if it is an audio recording without timecode."""
    return bool(media.frame_rate and (media.start_timecode or not media.is_audio_only))


def format_source_timecode(
    media: Media, seconds: Seconds, first_frame_time: Seconds = 0, *, is_end: bool = False
) -> str | None:
    """Return the source timecode at `seconds`, or None if the file has no timecode.

    `first_frame_time` is `Description.span.start`. Set `is_end` if `seconds` is an exclusive end.
    """
    if not (media.start_timecode and media.frame_rate):
        return None
    return Timecode.of(media, first_frame_time).at(seconds, is_end=is_end)


@dataclass(frozen=True, slots=True)
class Timecode:
    """Convert between times in seconds, frame numbers and SMPTE timecode strings.

    Frames are numbered from 00:00:00:00. Frame `first_frame_number` is displayed at `first_frame_time` seconds.
    """

    rate: Fraction
    drop_frame: bool = False
    first_frame_number: int = 0
    first_frame_time: Fraction = Fraction(0)
    # See `Media.timecode_jumps`. Jumps affect timecode strings but not frame numbers.
    jumps: tuple[tuple[Fraction, str], ...] = ()

    @classmethod
    def of(cls, media: Media, first_frame_time: Seconds = 0) -> Self:
        """Return the timecode of `media`, starting at 00:00:00:00 if the file has none."""
        if not media.frame_rate:
            raise OptionError("a timecode needs a frame rate, and the description has none")
        timecode = cls.from_string(media.start_timecode or "00:00:00:00", media.frame_rate, first_frame_time)
        return replace(timecode, jumps=media.timecode_jumps) if media.timecode_jumps else timecode

    @classmethod
    @lru_cache(maxsize=64)  # called for every hit of a listing
    def from_string(cls, timecode_string: str, rate: Fraction, first_frame_time: Seconds = 0) -> Self:
        """Return the timecode at `rate` that reads `timecode_string` at `first_frame_time` seconds."""
        timecode_match = _TIMECODE_PATTERN.fullmatch(timecode_string)
        if not timecode_match:
            raise OptionError(
                f"{timecode_string!r} is not a timecode such as 10:00:00:00, or 10:00:00;00 for drop frame"
            )
        hours, minutes, seconds, frames = (int(timecode_match[group]) for group in (1, 2, 3, 5))
        base_timecode = cls(rate, drop_frame=timecode_match[4] != ":" and round(rate) % 30 == 0 and rate > 1)
        minutes += hours * 60
        dropped_count = base_timecode._dropped_per_minute * (minutes - minutes // 10)
        first_frame_number = (minutes * 60 + seconds) * base_timecode.nominal_rate + frames - dropped_count
        return cls(rate, base_timecode.drop_frame, first_frame_number, Fraction(first_frame_time))

    def convert_rate(self, rate: Fraction, *, drop_frame: bool) -> Timecode:
        """Return a timecode with the given `rate` and `drop_frame` that starts at the same hour, minute and second."""

        def convert_string(timecode_string: str) -> str:
            frames = int(timecode_string[9:]) * Timecode(rate).nominal_rate // self.nominal_rate
            return f"{timecode_string[:8]}{';' if drop_frame else ':'}{frames}"

        start_string = convert_string(self.format_frame_number(self.first_frame_number))
        jumps = tuple((time, convert_string(timecode_string)) for time, timecode_string in self.jumps)
        return replace(self.from_string(start_string, rate, self.first_frame_time), jumps=jumps)

    def get_run_at(self, seconds: Seconds, *, is_end: bool = False) -> Timecode:
        """Return the timecode of the run, between two jumps, that contains `seconds`.

        If `is_end` is set, `seconds` is an exclusive end and belongs to the run of the preceding frame.
        """
        if not self.jumps:
            return self
        half_frame_offset = (-1 if is_end else 1) / self.rate / 2
        jump_count = bisect_right(self.jumps, seconds + half_frame_offset, key=lambda jump: jump[0])
        if not jump_count:
            return self
        jump_time, jump_timecode_string = self.jumps[jump_count - 1]
        return self.from_string(jump_timecode_string, self.rate, jump_time)

    @property
    def nominal_rate(self) -> int:
        """The number of frames per timecode second: 30 at a rate of 29.97."""
        return max((2 * self.rate.numerator + self.rate.denominator) // (2 * self.rate.denominator), 1)

    @property
    def _dropped_per_minute(self) -> int:
        """The number of timecodes that drop frame skips at the start of each minute, except every tenth."""
        return self.nominal_rate // 15 if self.drop_frame else 0

    @property
    def frames_per_day(self) -> int:
        return (self.nominal_rate * 600 - 9 * self._dropped_per_minute) * 6 * 24

    def to_frame_number(self, seconds: Seconds) -> int:
        """Return the number of the frame whose start is nearest to `seconds`."""
        numerator, denominator = (Fraction(seconds) - self.first_frame_time).as_integer_ratio()
        numerator, denominator = numerator * self.rate.numerator, denominator * self.rate.denominator
        return self.first_frame_number + (2 * numerator + denominator) // (2 * denominator)

    def format_frame_number(self, frame_number: int) -> str:
        """Return the timecode string of `frame_number`, wrapping at midnight and ignoring jumps."""
        nominal_rate, dropped_per_minute = self.nominal_rate, self._dropped_per_minute
        frames_per_minute = nominal_rate * 60 - dropped_per_minute
        frames_per_ten_minutes = frames_per_minute * 10 + dropped_per_minute
        frame_number %= self.frames_per_day
        ten_minute_count, remaining_frames = divmod(frame_number, frames_per_ten_minutes)
        drop_minute_count = 9 * ten_minute_count + max(remaining_frames - dropped_per_minute, 0) // frames_per_minute
        whole_seconds, frames = divmod(frame_number + dropped_per_minute * drop_minute_count, nominal_rate)
        separator = ";" if self.drop_frame else ":"
        return f"{whole_seconds // 3600:02}:{whole_seconds // 60 % 60:02}:{whole_seconds % 60:02}{separator}{frames:02}"

    def at(self, seconds: Seconds, *, is_end: bool = False) -> str:
        """Return the timecode string at `seconds`, allowing for jumps. Set `is_end` for an exclusive end."""
        run = self.get_run_at(seconds, is_end=is_end)
        return run.format_frame_number(run.to_frame_number(seconds))

    def to_seconds(
        self,
        timecode_string: str,
        *,
        near: Fraction | None = None,
        is_end: bool = False,
        max_seconds: Seconds = _HALF_DAY_SECONDS,
    ) -> Fraction:
        """Return the time at which the frame with `timecode_string` is displayed.

        If the timecode occurs more than once up to `max_seconds`, return the occurrence closest to `near`, or raise
        `OptionError` if `near` is None. A timecode earlier than the start of its run is taken to be after midnight.
        """
        timecode_match = _TIMECODE_PATTERN.fullmatch(timecode_string)
        if (
            not timecode_match
            or int(timecode_match[5]) >= self.nominal_rate
            or max(int(timecode_match[2]), int(timecode_match[3])) > 59
        ):
            raise OptionError(f"{timecode_string!r} is not a timecode at {format_frame_rate(self.rate)} fps")
        runs, times = [self, *(self.get_run_at(time) for time, _ in self.jumps)], []
        run_ends: list[Seconds] = [*(time for time, _ in self.jumps), math.inf]
        for run, end in zip(runs, run_ends, strict=True):
            # The video determines drop frame, whichever separator the user typed.
            separator = ";" if run.drop_frame else ":"
            normalized_string = f"{timecode_string[:8]}{separator}{timecode_match[5]}"
            frame_number = run.from_string(normalized_string, run.rate).first_frame_number
            time = run.first_frame_time + (frame_number - run.first_frame_number) % run.frames_per_day / run.rate
            if time + (-1 if is_end else 1) / run.rate / 2 < end:
                times.append(time)
        # The last run is unbounded, so it contains every timecode. Prefer the times within the video.
        times = [time for time in times if time <= max_seconds] or times
        if len(times) > 1 and near is None:
            raise OptionError(
                f"the timecode {timecode_string} occurs at {' and '.join(map(format_clock_time, times[:3]))}; "
                "give the time in seconds"
            )
        return min(times, key=lambda time: abs(time - (near or 0)))


def parse_time(
    time: Seconds | str, description: Description, *, near: Fraction | None = None, is_end: bool = False
) -> Fraction:
    """Convert seconds (`12.5`), a clock time (`1:02.5`, `00:01:02.500`) or a timecode (`10:01:02:12`) to seconds.

    `near` and `is_end` apply to timecodes; see `Timecode.to_seconds`.
    """
    text = str(time).strip()
    if isinstance(time, str) and re.fullmatch(r"\d\d?[:;]\d\d[:;]\d\d[:;]\d{1,5}", text, re.ASCII):
        return Timecode.of(description.media, description.span.start).to_seconds(
            text if text[1].isdigit() else f"0{text}",
            near=near,
            is_end=is_end,
            max_seconds=description.span.end_exclusive,
        )
    if isinstance(time, Fraction) or (not isinstance(time, str) and math.isfinite(time)):
        return Fraction(time)
    time_match = re.fullmatch(
        r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{0,9}[.,]?\d{1,20}(?:[eE][-+]?\d\d?)?) ?s?", text, re.ASCII
    )
    if not time_match:
        raise OptionError(f"{text!r} is not a time such as 12.5, 00:01:02.500 or the timecode 10:01:02:12")
    return int(time_match[1] or 0) * 3600 + int(time_match[2] or 0) * 60 + Fraction(time_match[3].replace(",", "."))


def choose_edl_rate(rate: Fraction) -> Fraction:
    """Return the nearest SMPTE rate that is an integer multiple of `rate`, or else the nearest SMPTE rate."""
    return min(SMPTE_RATES, key=lambda smpte_rate: ((smpte_rate / rate).denominator != 1, abs(smpte_rate - rate)))


def parse_frame_rate(value: Fraction | float | str) -> Fraction:
    text = str(value).strip().replace(",", ".")
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,20}|/[1-9][0-9]{0,8})?", text) and 1 <= Fraction(text) <= 1000:
        return snap_to_ntsc_rate(Fraction(text))
    raise OptionError(f"{value!r} is not a frame rate from 1 to 1000, such as 25, 29.97 or 30000/1001")
