"""Read a file's video packets in order, and detect skipped bytes and truncation."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from functools import cached_property
from typing import Any

from mp7gen.filesystem.paths import StrPath
from mp7gen.video import container_headers as headers
from mp7gen.video.containers import matroska, mxf, quicktime
from mp7gen.video.containers.container_metadata import ContainerMetadata
from mp7gen.video.conversion.frame_geometry import StreamGeometry, has_alpha_channel, has_separate_alpha, is_alpha_used
from mp7gen.video.frame_timeline import Timeline
from mp7gen.video.packet_reader import PacketReader

BROADCAST_FORMATS = {"mpegts", "mpeg"}
# These declare a duration only if the writer finished, so a shorter stream proves truncation.
FORMATS_WITH_RELIABLE_DURATION = {"mxf", "flv", "asf"}
# These demuxers skip corrupt bytes without an error. In an intact file, packets are at most this many bytes apart.
MAX_PADDING_BYTES = {"matroska,webm": 1024, "flv": 1024, "mpegts": 1024, "mpeg": 1024, "avi": 16, "mxf": 0}


class Demuxer(PacketReader):
    """Reads a video's packets. The attribute `stream` is the selected video stream."""

    def __init__(
        self, path: StrPath, *, stream: int | None = None, rate: Fraction | None = None, compute_hash: bool = False
    ) -> None:
        super().__init__(path, rate=rate, compute_hash=compute_hash)
        with ExitStack() as failure_cleanup:
            failure_cleanup.callback(super().close)
            self.stream = headers.select_video_stream(self.container, self.file.display_path, stream)
            failure_cleanup.pop_all()
        self.stored_size = self.stream.cctx.width, self.stream.cctx.height
        self.declared_rates = [
            headers.to_fraction(self.stream.guessed_rate),
            headers.to_fraction(self.stream.average_rate),
        ]
        if self.format == "h264":  # FFmpeg's guess counts packets, which may be fields.
            self.declared_rates.insert(0, headers.to_fraction(self.stream.cctx.framerate))
        if self.image_sequence:
            self.declared_rates = [self.image_sequence.rate]
        self.declared_end = headers.get_declared_end(self.container, self.stream)
        # The DTS of each packet that follows bytes which FFmpeg skipped.
        self.resync_dts: set[int] = set()
        self._read_end_offset = 0
        self._lost_frame_count = 0
        self._last_packets: dict[int, Any] = {}

    @cached_property
    def container_metadata(self) -> ContainerMetadata:
        if self.container_format == "mov":
            return quicktime.read_metadata(self.file, self.stream.index)
        if self.container_format == "mxf":
            return mxf.read_metadata(self.file, self.stored_size[0])
        if self.container_format == "matroska":
            return matroska.read_metadata(self.file, self.stored_size)
        return ContainerMetadata()

    @cached_property
    def geometry(self) -> StreamGeometry:
        has_alpha = has_alpha_channel(self.stream)
        if has_alpha:
            with Demuxer(self.media_source, stream=self.stream.index) as probe_demuxer:
                has_alpha = is_alpha_used(probe_demuxer.container, probe_demuxer.stream)
        has_alpha = has_alpha or has_separate_alpha(self.stream)
        return StreamGeometry.from_stream(self.stream, self.container_metadata, has_alpha=has_alpha)

    def create_timeline(self) -> Timeline:
        rate = next((rate for rate in self.declared_rates if rate and 0 < rate <= 1000), Fraction(25))
        return Timeline(
            time_base=headers.to_fraction(self.stream.time_base) or 1 / rate,
            origin=headers.get_playback_origin(self.container),
            rate=rate.limit_denominator(1001) or rate,
            allow_discontinuities=self.format in BROADCAST_FORMATS,
        )

    def iter_packets(self) -> Iterator[Any]:
        """Yield the video stream's packets, continuing after demuxer errors.

        Every stream's packets also go to its listener, if it has one.
        """
        stream_index, max_padding = self.stream.index, MAX_PADDING_BYTES.get(self.format, math.inf)
        has_skipped_bytes = False
        for packet in self.iter_all_packets():
            if packet is None:
                has_skipped_bytes = True
                continue
            if (offset := packet.pos) is not None:
                has_skipped_bytes |= 0 < self._read_end_offset < offset - max_padding
                self._read_end_offset = max(self._read_end_offset, offset + packet.size)
            self._last_packets[packet.stream_index] = packet
            if packet.stream_index == stream_index:
                if self.format == "avi":
                    self._correct_avi_timestamps(packet, has_skipped_bytes)
                if has_skipped_bytes and packet.dts is not None:
                    self.resync_dts.add(packet.dts)
                has_skipped_bytes = False
                if listener := self.listeners.get(stream_index):
                    listener(packet)
                yield packet
            else:
                self._dispatch_packet(packet)

    def _correct_avi_timestamps(self, packet: Any, has_skipped_bytes: bool) -> None:
        """Add the number of frames lost so far to `packet`'s timestamps.

        FFmpeg times an AVI by counting frames, so after corruption only the index shows how many were lost.
        """
        if packet.dts is None:
            return
        if has_skipped_bytes and packet.pos is not None:
            entries: Any = self.stream.index_entries
            next_entry_index = bisect_right(entries, packet.pos, key=lambda entry: entry.pos)
            if next_entry_index and packet.pos - entries[next_entry_index - 1].pos <= 8:
                lost_frame_count = entries[next_entry_index - 1].timestamp - packet.dts
                self._lost_frame_count = max(self._lost_frame_count, lost_frame_count)
        if self._lost_frame_count:
            packet.dts += self._lost_frame_count
            packet.pts = None if packet.pts is None else packet.pts + self._lost_frame_count

    def get_expected_end(self, timeline: Timeline) -> float | None:
        """Return a truncated file's declared end in seconds (0 if unknown), or None if the file is complete.

        Call it after reading every packet.
        """
        if not self._is_truncated(timeline):
            return None
        return 0.0 if self.format in BROADCAST_FORMATS else self.declared_end or 0.0

    def _is_truncated(self, timeline: Timeline) -> bool:
        file_size = self.file.size
        if self.media_source.is_truncated:
            return True
        if self.format == "mpegts":
            return self.file.ends_within_transport_packet
        if self.format == "mpeg":
            return self.file.ends_within_programme_packet
        if "mov" in self.format:
            entries = self.stream.index_entries
            return len(entries) > 0 and entries[len(entries) - 1].pos + entries[len(entries) - 1].size > file_size
        if self.format == "mxf" and mxf.is_unfinished(self.file, self._read_end_offset):
            return True
        if self.container_format == "matroska" and matroska.is_unfinished(self.file):
            return True
        origin = headers.get_playback_origin(self.container)
        stream_ends = [_compute_packet_end(packet) - origin for packet in self._last_packets.values()]
        missing_seconds = (self.declared_end or 0) - max(timeline.get_frame_time(len(timeline)), *stream_ends)
        is_matroska = self.container_format == "matroska"
        declared_size = matroska.read_declared_size(self.file) if is_matroska else self.file.declared_avi_size
        if declared_size > file_size:
            return self.declared_end is None or missing_seconds > timeline.compute_median_interval() / 2
        has_unread_bytes = file_size - self._read_end_offset > file_size // 20 + 4096
        return missing_seconds > 1 and (has_unread_bytes or self.format in FORMATS_WITH_RELIABLE_DURATION)


def _compute_packet_end(packet: Any) -> Fraction:
    """Return the end of `packet` in seconds, on the container's clock."""
    end_timestamp: int = (packet.pts or packet.dts or 0) + (packet.duration or 0)
    return end_timestamp * (headers.to_fraction(packet.time_base) or Fraction(0))
