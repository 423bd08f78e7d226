"""Derive a video's source timecode, its jumps and its recording dates from the packets and the container."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

from mp7gen.model import Cue
from mp7gen.timecode import Timecode, format_clock_time
from mp7gen.video import container_headers as headers
from mp7gen.video.decoding.frame_log import FrameInfo
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.frame_timeline import Timeline
from mp7gen.video.packet_metadata import PacketMetadata, PacketTimecode, get_packet_parser

TimecodeRuns = tuple[tuple[Fraction, str], ...]  # The start time and timecode string of each continuous run.

MIN_RECORDING_FRAMES = 3  # A dropout corrupts one or two frames.
CLOCK_TOLERANCE_SECONDS = 1.5  # A camera's clock has a resolution of one second.
_EPOCH, _SECONDS_PER_DAY = datetime(1970, 1, 1), 86400


def _find_run_starts(value_count: int, is_continuous: Callable[[int, int], bool], min_run_length: int) -> list[int]:
    """Return the index at which each continuous run starts, in a sequence of `value_count` values.

    `is_continuous(i, j)` is whether value `j` continues from value `i`. Runs shorter than `min_run_length` are ignored
    as read errors, unless one is the whole sequence. If they cover more than half of the values, the result is empty.
    """
    boundaries = [0, *(index for index in range(1, value_count) if not is_continuous(index - 1, index)), value_count]
    valid_runs = [
        (start, end) for start, end in pairwise(boundaries) if end - start >= max(min(min_run_length, value_count), 1)
    ]
    if 2 * sum(end - start for start, end in valid_runs) < value_count:
        return []
    later_starts = [start for (_, end), (start, _) in pairwise(valid_runs) if not is_continuous(end - 1, start)]
    return [start for start, _ in valid_runs[:1]] + later_starts


def _find_constant_runs(offsets: Sequence[float], min_run_length: int) -> list[int]:
    """Return the index at which each run of equal `offsets`, to within half a frame, starts."""
    return _find_run_starts(len(offsets), lambda i, j: abs(offsets[i] - offsets[j]) < 0.5, min_run_length)


def _to_frame_number(timecode: PacketTimecode, timecode_rate: int, rate: Fraction) -> float:
    """Convert `timecode`, which counts `timecode_rate` frames per second, to a frame number at the video's `rate`."""
    first_frame, nominal_rate = _locate_second(
        timecode.seconds, timecode.is_drop_frame, rate.numerator, rate.denominator
    )
    return first_frame + timecode.frames * nominal_rate / timecode_rate


@lru_cache(maxsize=4)  # Called for every frame of a second.
def _locate_second(seconds: int, is_drop_frame: bool, *rate: int) -> tuple[int, int]:
    """Return the frame number at which a timecode second starts, and the nominal rate.

    `rate` is (numerator, denominator).
    """
    timecode_text = format_clock_time(seconds)[:8] + (";00" if is_drop_frame else ":00")
    timecode = Timecode.from_string(timecode_text, Fraction(*rate))
    return timecode.first_frame_number, timecode.nominal_rate


class TimecodeLog:
    """Collects the timecode and date of each packet during decoding, and assigns them to the packet's frame."""

    def __init__(self, demuxer: Demuxer, timeline: Timeline) -> None:
        self._demuxer, self._timeline = demuxer, timeline
        self._codec = demuxer.stream.cctx.codec.canonical_name
        self._parse_packet = get_packet_parser(self._codec)
        self._pending_by_pts: dict[int | None, list[PacketMetadata]] = {}
        # A tape has metadata on every frame, so it is stored in compact arrays: four fields per timecode.
        self._timecode_frames, self._timecode_fields = array("q"), array("i")
        self._date_frames, self._date_seconds, self._has_time = array("q"), array("q"), array("b")
        # From a timecode track: (time in seconds, frames since midnight).
        self._track_samples: list[tuple[float, int]] = []
        self._origin = headers.get_playback_origin(demuxer.container)
        if track := next((stream for stream in demuxer.container.streams.data if "timecode" in stream.metadata), None):
            demuxer.listeners[track.index] = self._add_track_sample

    def _add_track_sample(self, packet: Any) -> None:
        if packet.size == 4 and packet.pts is not None and (time_base := headers.to_fraction(packet.time_base)):
            self._track_samples.append((float(packet.pts * time_base - self._origin), int.from_bytes(bytes(packet))))

    def add_packet(self, packet: Any) -> None:
        if self._parse_packet and packet.is_keyframe and not packet.is_discard:
            self._pending_by_pts.setdefault(packet.pts, []).append(self._parse_packet(memoryview(packet)))

    def add_frame(self, frame_index: int, frame: FrameInfo) -> None:
        if not (pending := self._pending_by_pts.get(frame.pts)) or (frame.pts is None and not frame.is_key):
            return
        timecode, date, has_time = pending.pop(0)
        if not pending:
            del self._pending_by_pts[frame.pts]
        if timecode:
            self._timecode_frames.append(frame_index)
            self._timecode_fields.extend(timecode)
        if date:
            self._date_frames.append(frame_index)
            self._date_seconds.append((date - _EPOCH) // timedelta(seconds=1))
            self._has_time.append(has_time)

    def compute_timecode_runs(self, rate: Fraction) -> TimecodeRuns:
        """Return the start time and timecode of each continuous run, or nothing if the video has no timecode.

        Editing software uses the container's timecode, so the stream's jumps are used only if its start agrees with
        that.
        """
        container_runs, stream_runs = self._compute_container_runs(rate), self._compute_stream_runs(rate)
        if not (container_runs and stream_runs) or len(container_runs) > 1:
            return container_runs or stream_runs
        container_start, stream_start = (
            Timecode.from_string(runs[0][1], rate).first_frame_number for runs in (container_runs, stream_runs)
        )
        # The container's value is a default, or FFmpeg's reading of the first frame alone.
        if not container_start or self._demuxer.format == "dv":
            return stream_runs
        return container_runs + stream_runs[1:] if abs(container_start - stream_start) <= 2 else container_runs

    def _compute_container_runs(self, rate: Fraction) -> TimecodeRuns:
        if not (start_timecode := headers.get_start_timecode(self._demuxer.container, self._demuxer.stream)):
            return ()
        timecode_rate = self._demuxer.container_metadata.timecode_rate or Timecode(rate).nominal_rate
        is_drop_frame = ";" in start_timecode
        formatter = Timecode(Fraction(timecode_rate), is_drop_frame)
        start = self._timeline.get_frame_seconds(0)
        timed_timecodes = [(start, start_timecode)]
        timed_timecodes += [
            (time, formatter.format_frame_number(frame_number))
            for time, frame_number in self._track_samples[1:]
            if time > start
        ]
        offsets = []
        for time, timecode_text in timed_timecodes:
            hours, minutes, seconds = map(int, timecode_text[:8].split(":"))
            timecode = PacketTimecode(hours * 3600 + minutes * 60 + seconds, int(timecode_text[9:]), is_drop_frame)
            offsets.append(_to_frame_number(timecode, timecode_rate, rate) - time * rate)
        run_starts = _find_constant_runs(offsets, min_run_length=1)
        runs = [(timed_timecodes[index][0], offsets[index], is_drop_frame) for index in run_starts]
        return self._format_runs(runs, rate)

    def _compute_stream_runs(self, rate: Fraction) -> TimecodeRuns:
        timecode_rate, frames_per_second = self._get_timecode_rate(rate), float(rate)
        times, offsets = array("d"), array("d")
        for index, frame_index in enumerate(self._timecode_frames):
            timecode = self._get_timecode(index)
            times.append(self._timeline.get_frame_seconds(frame_index) - timecode.lead_frames / frames_per_second)
            offsets.append(_to_frame_number(timecode, timecode_rate, rate) - times[-1] * frames_per_second)
        # A timecode that counts at another rate is sometimes off by one frame.
        tolerance_frames = 0.5 if timecode_rate == Timecode(rate).nominal_rate else 1.75
        # A stuck timecode must not be accepted as a run.
        min_run_length = 2 if self._codec.startswith("mpeg") else MIN_RECORDING_FRAMES + (tolerance_frames > 1)
        snapped_offsets = array("d", offsets)
        # Compare with the run's first offset, so that slow drift is detected too.
        for index in range(1, len(snapped_offsets)):
            if abs(snapped_offsets[index] - snapped_offsets[index - 1]) < tolerance_frames:
                snapped_offsets[index] = snapped_offsets[index - 1]
        run_starts = _find_constant_runs(snapped_offsets, min_run_length)
        first_timecodes = [self._get_timecode(index) for index in run_starts]
        if self._codec.startswith("mpeg") and not any(first.seconds or first.frames for first in first_timecodes):
            return ()  # An encoder that is given no timecode counts from zero.
        runs = [(times[index], offsets[index], self._get_timecode(index).is_drop_frame) for index in run_starts]
        return self._format_runs(runs, rate)

    def _get_timecode(self, index: int) -> PacketTimecode:
        """Return the timecode of the frame at `_timecode_frames[index]`."""
        fields, first = self._timecode_fields, 4 * index
        return PacketTimecode(fields[first], fields[first + 1], bool(fields[first + 2]), fields[first + 3])

    def _get_timecode_rate(self, rate: Fraction) -> int:
        """Return the frames per second that the packets' timecodes count, in a video of frame rate `rate`."""
        if self._demuxer.image_sequence:
            rate = self._demuxer.image_sequence.timecode_rate
        elif self._codec.startswith("mpeg"):  # With pulldown flags, the timecode counts at the display rate.
            rate = headers.to_fraction(self._demuxer.stream.cctx.framerate) or rate
            return Timecode(rate).nominal_rate
        nominal_rate = Timecode(rate).nominal_rate
        # Above 30 fps, SMPTE 12 counts pairs of frames.
        return nominal_rate // 2 if nominal_rate > 30 else nominal_rate

    def _format_runs(self, runs: Sequence[tuple[float, float, bool]], rate: Fraction) -> TimecodeRuns:
        """Convert `runs` of (start seconds, frame number at time zero, drop-frame flag) to times and timecodes."""
        timeline, timecode_by_time = self._timeline, {}
        current_timecode: Timecode | None = None
        for start, offset, is_drop_frame in runs:
            frame_index = (
                bisect_left(range(len(timeline)), start - 0.5 / rate, key=timeline.get_frame_seconds)
                if current_timecode
                else 0
            )
            if frame_index < len(timeline):
                time = timeline.get_frame_time(frame_index)
                formatter = Timecode.from_string("00:00:00;00" if is_drop_frame else "00:00:00:00", rate)
                timecode_text = formatter.format_frame_number(round(offset + time * rate))
                # Wrapping at midnight is not a jump.
                if current_timecode is None or current_timecode.at(time) != timecode_text:
                    timecode_by_time[time] = timecode_text
                    current_timecode = Timecode.from_string(timecode_text, rate, time)
        return tuple(timecode_by_time.items())

    def build_recording_cues(self) -> tuple[Cue, ...]:
        """Return one cue for each run of frames in which the camera's clock advances with the playback time."""
        frame_indices, dates, timeline = self._date_frames, self._date_seconds, self._timeline

        def is_continuous(previous_index: int, next_index: int) -> bool:
            if not (self._has_time[previous_index] and self._has_time[next_index]):
                return dates[next_index] // _SECONDS_PER_DAY == dates[previous_index] // _SECONDS_PER_DAY
            clock_seconds = dates[next_index] - dates[previous_index]
            previous_seconds = timeline.get_frame_seconds(frame_indices[previous_index])
            playback_seconds = timeline.get_frame_seconds(frame_indices[next_index]) - previous_seconds
            return clock_seconds >= 0 and abs(clock_seconds - playback_seconds) < CLOCK_TOLERANCE_SECONDS

        run_starts = _find_run_starts(len(frame_indices), is_continuous, MIN_RECORDING_FRAMES)
        cues = []
        for start, end in pairwise([*run_starts, len(frame_indices)]):
            text = (_EPOCH + timedelta(seconds=dates[start])).isoformat()
            span = timeline.get_span(frame_indices[start], frame_indices[end - 1] + 1)
            cues.append(Cue("", span, text if self._has_time[start] else text[:10]))
        return tuple(cues)
