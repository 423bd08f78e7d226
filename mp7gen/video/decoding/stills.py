"""Extract still images at given times, decoding as little of the file as possible."""

import logging
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction
from functools import partial
from math import inf
from threading import Event
from typing import Any

from mp7gen.common.frames import Bytes
from mp7gen.filesystem.paths import StrPath
from mp7gen.parallel.threads import count_usable_cores
from mp7gen.video.decoding.seeking import (
    TIME_TOLERANCE_SECONDS,
    SeekError,
    SeekingDecoder,
    StreamSource,
    is_seek_accurate,
)
from mp7gen.video.sources.container_opening import resolve_video_or_still

logger = logging.getLogger(__name__)

MIN_STILLS_PER_THREAD = 4
MAX_THREADS = 8


def extract_stills[Result](
    path: StrPath,
    seconds: Sequence[float],
    callback: Callable[[int, Bytes], Result],
    *,
    longest_side: int | None = None,
    stream: int | None = None,
    rate: Fraction | None = None,
    allow_seek: bool = True,
    frame_starts: dict[int, Fraction] | None = None,
) -> list[Result | None]:
    """Call `callback(index, rgb)` with the image displayed at each time in `seconds`, and return its results.

    Images are upright, have square pixels, and are no larger than `longest_side`. The result for a time past the end is
    None. `callback` is called from several threads. Set `allow_seek` to False if the timestamps may reset, because
    seeks are then unreliable. `frame_starts`, if given, is filled with the exact start time of the frame for each
    index.
    """
    results: list[Result | None] = [None] * len(seconds)
    sorted_indices = sorted(range(len(seconds)), key=seconds.__getitem__)
    source = StreamSource(resolve_video_or_still(path), stream, rate)
    allow_seek = allow_seek and is_seek_accurate(source)
    # Decoder threads would decode far past each requested frame, so the times are partitioned over the cores instead.
    max_thread_count = min(count_usable_cores(), MAX_THREADS) if allow_seek else 1
    thread_count = max(1, min(max_thread_count, len(seconds) // MIN_STILLS_PER_THREAD))
    decoder_thread_count = 1 if allow_seek else 0
    stop_event = Event()
    create_reader = partial(_StillReader, source, longest_side, decoder_thread_count, stop_event)

    def extract_partition(partition_index: int) -> None:
        first = len(seconds) * partition_index // thread_count
        end = len(seconds) * (partition_index + 1) // thread_count
        indices = sorted_indices[first:end]
        times = [seconds[index] for index in indices]
        with closing(_iter_stills_with_retry(create_reader, times, allow_seek)) as images:
            for index, (start, image) in zip(indices, images, strict=False):
                if frame_starts is not None:
                    frame_starts[index] = start
                results[index] = callback(index, image)

    with ThreadPoolExecutor(thread_count) as pool:
        try:
            list(pool.map(extract_partition, range(thread_count)))
        finally:
            stop_event.set()
    return results


def iter_stills(
    path: StrPath,
    seconds: Sequence[float],
    *,
    longest_side: int | None = None,
    stream: int | None = None,
    rate: Fraction | None = None,
    allow_seek: bool = True,
) -> Generator[tuple[Fraction, Bytes]]:
    """Lazily yield (frame start, RGB image) for each time in `seconds`, which must be ascending and close together.

    This is the playback variant of `extract_stills`, and takes the same options.
    """
    source = StreamSource(resolve_video_or_still(path), stream, rate)
    create_reader = partial(_StillReader, source, longest_side, 0, Event())
    yield from _iter_stills_with_retry(create_reader, list(seconds), allow_seek and is_seek_accurate(source))


def _iter_stills_with_retry(
    create_reader: Callable[[list[float], float], _StillReader], times: list[float], allow_seek: bool
) -> Generator[tuple[Fraction, Bytes]]:
    """Yield the still at each of `times`, reopening the file and decoding sequentially after a failed seek."""
    completed_count, sequential_until = 0, 0.0 if allow_seek else inf
    while completed_count < len(times):
        try:
            with create_reader(times[completed_count:], sequential_until) as reader:
                for still in reader.iter_images():
                    completed_count += 1
                    yield still
            return
        except SeekError:
            # Doubling the sequential range keeps the total work linear in a file where every seek fails.
            sequential_until = 2 * times[completed_count] + 1
            logger.debug("a seek failed; decoding sequentially up to %.3f s", sequential_until)


class _StillReader(SeekingDecoder):
    """Decodes only the packets needed for the frames at the ascending `times`."""

    def __init__(
        self,
        source: StreamSource,
        longest_side: int | None,
        thread_count: int,
        stop_event: Event,
        times: list[float],
        sequential_until: float,
    ) -> None:
        super().__init__(source, longest_side, sequential_until, thread_count=thread_count, stop_event=stop_event)
        self._times = times

    def iter_images(self) -> Iterator[tuple[Fraction, Bytes]]:
        """Yield (frame start, RGB image) for each time, until the video ends."""
        frames, (start, current_frame) = self.start_decoding()
        next_frame = None
        for time in self._times:
            if self._should_seek(time):
                frames, (start, current_frame) = self._seek_before(time)
                next_frame = None
            while start < time - TIME_TOLERANCE_SECONDS:
                next_frame = next_frame or next(frames, None)
                if next_frame is None:
                    if time >= self.timeline.get_frame_time(len(self.timeline)) + self._frame_seconds:
                        return
                    break
                if next_frame[0] > time + TIME_TOLERANCE_SECONDS:
                    break
                (start, current_frame), next_frame = next_frame, None
            yield start, self.display_converter.convert_to_rgb(current_frame, self._longest_side)

    def _is_packet_needed(self, packet: Any) -> bool:
        if packet.pts is None or packet.is_keyframe:
            return True
        start = self.timeline.to_seconds(packet.pts)
        end = start + max(self._frame_seconds, float((packet.duration or 0) * self._time_base))
        # The packet may hold the second field of a requested frame, half a frame interval after it.
        return bisect_left(self._times, start - 0.6 * self._frame_seconds) < bisect_left(self._times, end)
