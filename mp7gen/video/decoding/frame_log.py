"""Match the packets sent to a decoder with the frames it returns, to time each frame and detect corruption."""

import math
from collections import Counter
from typing import Any, NamedTuple

from av.video.frame import VideoFrame

from mp7gen.errors import LimitError, VideoError
from mp7gen.video.container_headers import MAX_FRAME_PIXELS, to_fraction
from mp7gen.video.decoding.corruption import CorruptionLog
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.frame_timeline import Timeline


class FrameInfo(NamedTuple):
    """A decoded frame's metadata, without its analysis pixels."""

    pts: int | None
    dts: int | None
    duration: int | None
    size: tuple[int, int]
    is_key: bool
    is_interlaced: bool
    is_corrupt: bool
    pixel_aspect: tuple[int, int] | None = None  # As the decoder reports it.
    is_skipped: bool = False
    sample: Any = None  # A larger RGB image, if the frame was sampled.

    @classmethod
    def from_frame(
        cls, frame: VideoFrame, size: tuple[int, int] | None = None, pixel_aspect: Any = None, sample: Any = None
    ) -> FrameInfo:
        """`size` overrides the frame's own, which `lowres` may have reduced."""
        size = size or (frame.width, frame.height)
        return cls(
            frame.pts,
            frame.dts,
            frame.duration,
            size,
            frame.key_frame,
            frame.interlaced_frame,
            frame.is_corrupt,
            pixel_aspect,
            sample=sample,
        )


class FrameLog:
    """Adds decoded frames to `timeline`, and collects evidence of corruption and statistics of frame geometry."""

    def __init__(self, demuxer: Demuxer, timeline: Timeline) -> None:
        self.timeline, self.corruption = timeline, CorruptionLog()
        self.interlaced_frame_count = 0
        # Frame counts by (size, pixel aspect ratio).
        self.geometry_counts: Counter[tuple[tuple[int, int], Any]] = Counter()
        self._demuxer = demuxer
        self._pending_seconds_by_pts: dict[int, float] = {}
        self._has_packets = False
        # PTS is used while this is at least 0, otherwise DTS. AVI stores no PTS: players show frames in decoder output
        # order.
        self._pts_reliability = -1 if demuxer.format == "avi" else 0
        self._last_frame: FrameInfo | None = None
        codec, time_base = demuxer.stream.cctx, to_fraction(demuxer.stream.time_base)
        rate = to_fraction(codec.framerate) if codec.name == "h264" else None
        self._max_field_ticks = 0.6 / float(rate * time_base) if rate and time_base else 0

    def add_packet(self, packet: Any) -> None:
        if not self._has_packets:
            self.corruption.starts_on_key_frame, self._has_packets = packet.is_keyframe, True
        if (dts := packet.dts) is not None and (packet.is_corrupt or dts in self._demuxer.resync_dts):
            self._demuxer.resync_dts.discard(dts)
            evidence = self.corruption.corrupt_packet_times if packet.is_corrupt else self.corruption.resync_times
            evidence.append(self.timeline.to_seconds(dts))
        if (pts := packet.pts) is not None and not packet.is_discard:
            self._pending_seconds_by_pts[pts] = self.timeline.to_seconds(pts)

    def add_failure(self, packet: Any) -> None:
        self.corruption.decoder_failed = True
        if self.timeline:
            self.corruption.failed_packet_times.append(
                math.nan if packet is None else self._pending_seconds_by_pts.get(packet.pts, math.nan)
            )

    def add_frame(self, frame: FrameInfo) -> int:
        """Append `frame` to the timeline, and return its index."""
        timeline, corrupt_indices, last_frame = self.timeline, self.corruption.corrupt_frame_indices, self._last_frame
        frame_index, pts, dts = len(timeline), frame.pts, frame.dts
        if pts is not None:
            self._pending_seconds_by_pts.pop(pts, None)
            if last_frame and dts is not None and last_frame.dts is not None and last_frame.pts is not None:
                # Prefer whichever of PTS and DTS goes backwards less often.
                self._pts_reliability += (dts <= last_frame.dts) - (pts <= last_frame.pts)
        has_recent_corruption = bool(corrupt_indices) and frame_index - corrupt_indices[-1] < 8
        duration = frame.duration
        if frame.is_interlaced and duration and duration < self._max_field_ticks:
            duration *= 2  # A frame coded as two field packets reports only the first field's duration.
        timestamp = pts if self._pts_reliability >= 0 and pts is not None else dts
        timeline.add_frame(timestamp, duration, after_corruption=has_recent_corruption)
        if frame.is_corrupt:
            corrupt_indices.append(frame_index)
        if last_frame and last_frame.size != frame.size:
            timeline.mark_break(frame_index)
        self.interlaced_frame_count += frame.is_interlaced
        self.geometry_counts[frame.size, frame.pixel_aspect] += 1
        self._last_frame = frame
        return frame_index

    def close(self) -> None:
        """Finish the corruption record at the end of the file.

        Raise `LimitError` or `VideoError` if no frame was decoded.
        """
        display_path = self._demuxer.file.display_path
        if not self.timeline and not all(self._demuxer.stored_size):  # FFmpeg resets a frame size that it rejects to 0.
            raise LimitError(
                f"{display_path}: the frame size is missing or exceeds the limit of {MAX_FRAME_PIXELS:,} pixels"
            )
        if not self.timeline:
            raise VideoError(f"{display_path}: no frame of the video stream can be decoded")
        if image_sequence := self._demuxer.image_sequence:
            self.corruption.missing_file_spans = list(image_sequence.iter_missing_spans())
        self.corruption.undecoded_packet_times = list(self._pending_seconds_by_pts.values())
        self.corruption.expected_end_seconds = self._demuxer.get_expected_end(self.timeline)
