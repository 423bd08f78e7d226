"""Sample larger RGB images of some frames, in the same decoding pass as the analysis frames."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from math import ceil
from typing import NamedTuple

from av.video.frame import VideoFrame

from mp7gen.common.frames import Bytes
from mp7gen.video.conversion.display_converter import DisplayConverter


class FrameSample(NamedTuple):
    """A sampled frame with its index in the video and its start time."""

    frame_index: int
    seconds: float
    rgb: Bytes  # Shape (height, width, 3), as a player displays it.


@dataclass(frozen=True)
class SamplingRequest:
    """A request for one frame in each `interval_seconds`, no larger than `longest_side`.

    `listener` is called with each sample in order, on the thread that reads the file, before the batch that contains
    the frame is yielded. It blocks decoding, and its exceptions propagate from `VideoReader.decode_batches`.
    """

    listener: Callable[[FrameSample], None]
    longest_side: int
    interval_seconds: float = 0.5

    def estimate_max_bytes(self, frame_count: int, duration_seconds: float) -> int:
        """Return an upper bound on the size of the samples from `frame_count` frames that last `duration_seconds`."""
        return min(frame_count, ceil(duration_seconds / self.interval_seconds) + 1) * 3 * self.longest_side**2


class StreamTiming(NamedTuple):
    """The values that convert a stream's timestamps to seconds."""

    time_base: Fraction
    origin: Fraction  # The time at which a player starts, in seconds.
    frame_duration: Fraction  # In seconds.
    has_pts: bool


class FrameSampler:
    """Samples the first frame of each interval from one decoder's output.

    `previous_pts` is the timestamp of the frame before the decoder's first, or None at the start of the stream.
    """

    def __init__(
        self, request: SamplingRequest, converter: DisplayConverter, timing: StreamTiming, previous_pts: int | None
    ) -> None:
        self._longest_side, self._converter, self._timing = request.longest_side, converter, timing
        self._interval_seconds = Fraction(request.interval_seconds).limit_denominator(1_000_000)
        self._frame_seconds = (
            -timing.frame_duration if previous_pts is None else previous_pts * timing.time_base - timing.origin
        )
        self._last_interval_index = None if previous_pts is None else self._frame_seconds // self._interval_seconds

    def predict_sampled_pts(self, timestamps: Iterable[int]) -> set[int]:
        """Return those of the upcoming `timestamps` that will be sampled, assuming that none is skippable."""
        intervals = groupby(
            timestamps,
            key=lambda timestamp: (timestamp * self._timing.time_base - self._timing.origin) // self._interval_seconds,
        )
        return {
            next(interval_timestamps)
            for interval_index, interval_timestamps in intervals
            if interval_index != self._last_interval_index
        }

    def sample_frame(self, frame: VideoFrame, *, is_skippable: bool) -> Bytes | None:
        """Return `frame` as RGB if it is the first eligible one in its interval. Call it for every frame, in order.

        A skippable frame is never sampled, so the samples are the same with and without frame skipping.
        """
        timing = self._timing
        timestamp = frame.pts if timing.has_pts else frame.dts
        if timestamp is None:
            self._frame_seconds += timing.frame_duration
        else:
            self._frame_seconds = timestamp * timing.time_base - timing.origin
        if is_skippable or self._frame_seconds // self._interval_seconds == self._last_interval_index:
            return None
        self._last_interval_index = self._frame_seconds // self._interval_seconds
        return self._converter.convert_to_rgb(frame, self._longest_side)
