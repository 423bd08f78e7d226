"""Deliver the caption data of video packets in display order, with the times of the description's timeline.

It works on packets, so it does not depend on which frames are decoded, or on whether any are.
"""

import heapq
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, cast

import av

from mp7gen.model.caption_results import CAPTION_CODECS
from mp7gen.video.captions.caption_services import PAIR_SECONDS
from mp7gen.video.captions.video_user_data import CaptionExtractor, PacketCaptions
from mp7gen.video.container_headers import MAX_FRAME_PIXELS
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.frame_timeline import MAX_PAUSE_SECONDS

_MAX_REORDER_PACKETS = 34  # H.264 reorders at most 16 frames, and each field may be a packet.
_FORMATS_WITHOUT_PTS = "avi", "h264", "hevc"


class _Picture(NamedTuple):
    pts: int | None
    duration: int | None
    captions: PacketCaptions


class VideoCaptionStream:
    """Calls `listener` with the time in seconds and the `cc_data` of each picture of `demuxer`'s video stream."""

    def __init__(self, demuxer: Demuxer, listener: Callable[[float, bytes], None]) -> None:
        self._demuxer, self._listener = demuxer, listener
        self._timeline = demuxer.create_timeline()
        codec = demuxer.stream.cctx
        self._codec_name, self._extradata = codec.codec.canonical_name, codec.extradata
        self._extractor = CaptionExtractor(self._codec_name, self._extradata)
        self._needs_decoder = demuxer.format in _FORMATS_WITHOUT_PTS and self._codec_name != "mpeg2video"
        self._decoder: Any = None
        self._heap: list[tuple[int, int, _Picture]] = []
        self._sequence_numbers = count()
        self._reference_picture: _Picture | None = None
        self._last_pts = 0
        self._last_dts: int | None = None
        self._packets_since_corruption = _MAX_REORDER_PACKETS
        self._previous_offset_seconds = self._timeline.to_seconds(0)
        self._has_direct_captions = False

    @property
    def end_seconds(self) -> float:
        return float(self._timeline.get_frame_time(len(self._timeline))) if self._timeline else 0.0

    def to_timeline_seconds(self, clock_seconds: float | None) -> float:
        """Convert the timestamp of another stream's current packet, allowing for clock discontinuities.

        If it is missing or far from the video's clock, as in some teletext streams, return the video's position.
        """
        if clock_seconds is not None:
            for offset_seconds in (self._timeline.to_seconds(0), self._previous_offset_seconds):
                if not self._timeline or abs(clock_seconds + offset_seconds - self.end_seconds) <= MAX_PAUSE_SECONDS:
                    return clock_seconds + offset_seconds
        return self.end_seconds

    def add_packet(self, packet: Any) -> None:
        captions = PacketCaptions()
        if self._codec_name in CAPTION_CODECS:
            captions = self._extractor.extract_captions(memoryview(packet))
        self._packets_since_corruption = 0 if packet.is_corrupt else self._packets_since_corruption + 1
        if self._needs_decoder and self._extractor.has_captions:
            self._decode_packet(packet)
            return
        picture = _Picture(None if self._demuxer.format == "avi" else packet.pts, packet.duration, captions)
        if self._codec_name != "mpeg2video":
            self._sort_by_pts(picture, packet.dts)
        elif captions.is_b_picture:  # Program streams omit timestamps, but MPEG-2's picture types give the order.
            self._emit_picture(picture)
        else:
            self._flush_pictures()
            self._emit_gop_captions(picture)
            self._reference_picture = picture

    def flush(self) -> None:
        if self._decoder:
            self._decode_packet(None)
        self._flush_pictures()

    def _sort_by_pts(self, picture: _Picture, dts: int | None) -> None:
        if dts is not None:
            if self._last_dts is not None and dts < self._last_dts:
                self._flush_pictures()
            self._last_dts = dts
        self._last_pts = self._last_pts if picture.pts is None else picture.pts
        heapq.heappush(self._heap, (self._last_pts, next(self._sequence_numbers), picture))
        while self._heap and (len(self._heap) > _MAX_REORDER_PACKETS or (dts is not None and self._heap[0][0] < dts)):
            self._emit_picture(heapq.heappop(self._heap)[2])

    def _decode_packet(self, packet: Any) -> None:
        """Let a decoder order the pictures of a stream that has no presentation times."""
        if self._decoder is None:
            self._flush_pictures()
            self._decoder = cast("Any", av.CodecContext.create(self._codec_name, "r"))
            self._decoder.extradata, self._decoder.thread_count = self._extradata, 1
            self._decoder.options = {"skip_loop_filter": "all", "max_pixels": str(MAX_FRAME_PIXELS)}
        with suppress(av.FFmpegError):  # The main decoder reports corruption.
            for frame in self._decoder.decode(packet):
                side_data = frame.side_data.get("A53_CC")
                self._emit_picture(_Picture(None, None, PacketCaptions(bytes(side_data) if side_data else b"")))

    def _flush_pictures(self) -> None:
        while self._heap:
            self._emit_picture(heapq.heappop(self._heap)[2])
        if self._reference_picture:
            self._emit_picture(self._reference_picture)
            self._reference_picture = None

    def _emit_picture(self, picture: _Picture) -> None:
        timeline = self._timeline
        offset_seconds, break_count = timeline.to_seconds(0), len(timeline.break_indices)
        is_leading = picture.pts is not None and not timeline and self._demuxer.container_format == "mov"
        # An edit list hides the pictures before time 0, but their captions may still be on screen then.
        if is_leading and (seconds := timeline.to_seconds(picture.pts or 0)) < 0:
            if picture.captions.cc_data:
                self._listener(seconds, picture.captions.cc_data)
            return
        is_after_corruption = self._packets_since_corruption < _MAX_REORDER_PACKETS
        timeline.add_frame(picture.pts, picture.duration, after_corruption=is_after_corruption)
        if len(timeline.break_indices) > break_count:
            self._previous_offset_seconds = offset_seconds
        if picture.captions.cc_data:
            self._has_direct_captions = True
            self._listener(timeline.get_frame_seconds(len(timeline) - 1), picture.captions.cc_data)

    def _emit_gop_captions(self, picture: _Picture) -> None:
        """Deliver a DVD's pairs for the GOP that `picture` starts. The previous GOP has been emitted."""
        cc_data = picture.captions.gop_cc_data
        if cc_data and not self._has_direct_captions:
            has_start = not self._timeline and picture.pts is not None
            start_seconds = self._timeline.to_seconds(picture.pts or 0) if has_start else self.end_seconds
            for index, offset in enumerate(range(0, len(cc_data), 6)):
                self._listener(start_seconds + index * PAIR_SECONDS, cc_data[offset : offset + 6])
