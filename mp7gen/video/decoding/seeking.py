"""Decode from any time, giving frames the same times as a sequential read from the start of the file."""

from collections.abc import Iterator
from copy import deepcopy
from fractions import Fraction
from itertools import chain, dropwhile, islice
from math import inf
from threading import Event
from typing import Any, NamedTuple

import av
from av.video.frame import VideoFrame

from mp7gen.errors import VideoError
from mp7gen.video import container_headers as headers
from mp7gen.video.conversion.display_converter import DisplayConverter
from mp7gen.video.conversion.frame_scaling import Orientation
from mp7gen.video.decoding.decoder_factory import DecoderFactory, compute_min_decode_size, decode_packet
from mp7gen.video.decoding.frame_log import FrameInfo, FrameLog
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.sources.media_source import MediaSource

TimedFrame = tuple[Fraction, VideoFrame]

# A time that was rounded to a millisecond must still match its frame.
TIME_TOLERANCE_SECONDS = 0.0006
FORMATS_WITH_KEY_FRAME_INDEX = {"mov", "matroska", "avi", "flv"}
_MAX_PREROLL_SECONDS = 10


class StreamSource(NamedTuple):
    """The arguments that open one video stream of a media source."""

    media_source: MediaSource
    stream: int | None = None
    rate: Fraction | None = None  # Frame rate for an image sequence whose headers have none.


def is_seek_accurate(source: StreamSource) -> bool:
    """Return whether packets have the same timestamps after a seek as in a sequential read."""
    with Demuxer(source.media_source, stream=source.stream) as demuxer:
        if demuxer.format != "mxf":
            return demuxer.stream.start_time is not None
        # In an MXF file without an index, FFmpeg estimates the offset from the bit rate and counts frames from there.
        try:
            dts_by_offset = {packet.pos: packet.dts for packet in islice(demuxer.container.demux(demuxer.stream), 40)}
            for timestamp in (13, 23, 33):
                demuxer.container.seek(timestamp, stream=demuxer.stream)
                first_packet = next(demuxer.container.demux(demuxer.stream))
                if dts_by_offset.get(first_packet.pos) != first_packet.dts:
                    return False
        except av.FFmpegError:
            return False
        return True


class SeekError(Exception):
    """No seek reached a key frame before the requested time."""


class SeekingDecoder(Demuxer):
    """Base class for decoders that seek forwards, and produce images no larger than `longest_side`.

    Times up to `sequential_until` (seconds) are reached by sequential decoding, never by a seek.
    """

    def __init__(
        self,
        source: StreamSource,
        longest_side: int | None,
        sequential_until: float,
        *,
        thread_count: int = 0,
        stop_event: Event | None = None,
    ) -> None:
        max_side = longest_side or headers.MAX_FRAME_PIXELS
        super().__init__(source.media_source, stream=source.stream, rate=source.rate)
        factory = DecoderFactory(self.stream, compute_min_decode_size(max_side))
        self._codec = factory.create_decoder(thread_count)
        self.display_converter = DisplayConverter(self.geometry, self._codec, lowres=factory.lowres)
        self.timeline = self.create_timeline()
        self._longest_side, self._stop_event = max_side, stop_event or Event()
        self._sequential_until = sequential_until
        self._has_index = self.format.split(",")[0] in FORMATS_WITH_KEY_FRAME_INDEX
        self._time_base = headers.to_fraction(self.stream.time_base) or Fraction(1)
        self._frame_seconds = 1 / float(self.declared_rates[0] or 25)
        # Without an index: how far before a target time earlier seeks had to go to find a key frame.
        self._preroll_seconds = 0.0
        self._last_packet_seconds = 0.0
        self._has_seeked = False

    def start_decoding(self) -> tuple[Iterator[TimedFrame], TimedFrame]:
        """Return an iterator over the frames after the first, and the first frame. Call it before any seek."""
        frames = self._decode_frames()
        first_frame = next(frames)
        self.display_converter.orientation = Orientation.from_frame(first_frame[1])
        self._empty_timeline = deepcopy(self.timeline)
        del self._empty_timeline.ticks[:]
        return frames, first_frame

    def _decode_frames(self) -> Iterator[TimedFrame]:
        log = FrameLog(self, self.timeline)
        for packet in chain(self._iter_decoder_input(), [None]):
            for frame in decode_packet(self._codec, packet) or ():
                yield self.timeline.get_frame_time(log.add_frame(FrameInfo.from_frame(frame))), frame
        log.close()

    def _to_timestamp(self, time: float) -> int:
        """Convert `time`, in seconds on the timeline, to a timestamp in the stream's time base."""
        return int((time + TIME_TOLERANCE_SECONDS - self._empty_timeline.to_seconds(0)) / self._time_base)

    def _should_seek(self, time: float) -> bool:
        """Return whether a seek to `time` is allowed, and is likely to be faster than decoding up to it."""
        if time <= max(self._sequential_until, self._last_packet_seconds + 3 * self._frame_seconds):
            return False
        entries = self.stream.index_entries
        if (
            self._has_index
            and len(entries)
            and entries[len(entries) - 1].timestamp >= self._to_timestamp(self._last_packet_seconds + 1)
        ):
            key_index = entries.search_timestamp(self._to_timestamp(time - 3 * self._frame_seconds))
            return key_index >= 0 and entries[key_index].timestamp > self._to_timestamp(self._last_packet_seconds)
        return time > self._last_packet_seconds + self._preroll_seconds

    def _seek_before(self, time: float) -> tuple[Iterator[TimedFrame], TimedFrame]:
        """Seek progressively further back until decoding starts at or before `time`.

        Return an iterator over the frames after the first, and the first frame.
        """
        preroll_seconds = 0.0 if self._has_index else self._preroll_seconds
        self._has_seeked = True
        while preroll_seconds < time:
            self.timeline = deepcopy(self._empty_timeline)
            try:
                self.container.seek(self._to_timestamp(time - preroll_seconds), stream=self.stream)
                self._codec.flush_buffers()
                frames = self._decode_frames()
                first_frame = next(frames)
            except av.FFmpegError:
                break
            except VideoError:  # There is no key frame between the seek point and the end.
                pass
            else:
                start, frame = first_frame
                has_timestamp = frame.pts is not None or frame.dts is not None
                if has_timestamp and start <= time + TIME_TOLERANCE_SECONDS:
                    longest_preroll = max(self._preroll_seconds, preroll_seconds, time - start)
                    self._preroll_seconds = min(longest_preroll, _MAX_PREROLL_SECONDS)
                    return frames, first_frame
            preroll_seconds = max(2 * preroll_seconds, 0.5)
        raise SeekError

    def _iter_decoder_input(self) -> Iterator[Any]:
        packets = self.iter_packets()
        if self._has_seeked and self.format == "mpeg":
            # A seek lands inside a frame, whose remainder takes the next timestamp. Later packets are mistimed until
            # one carries its own timestamp, and only such a packet has a `pos`.
            packets = dropwhile(lambda packet: packet.pos is None, islice(packets, 1, None))
        if self._has_seeked:
            packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
        # AVI's times depend on every frame being decoded.
        can_skip = self._sequential_until < inf and self.format != "avi"
        for packet in packets:
            if self._stop_event.is_set():
                return
            timestamp = packet.dts if packet.pts is None else packet.pts
            if timestamp is not None:
                self._last_packet_seconds = self.timeline.to_seconds(timestamp)
            if can_skip:
                self._codec.skip_frame = "DEFAULT" if self._is_packet_needed(packet) else "NONREF"
            yield packet

    def _is_packet_needed(self, packet: Any) -> bool:
        """Return False if `packet`'s frame will not be output, so the decoder may skip it.

        Subclasses can override this.
        """
        return True
