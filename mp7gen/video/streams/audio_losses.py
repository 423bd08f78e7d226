"""Find the parts of an audio recording that are corrupt or missing, from its packets and its headers."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from mp7gen.model import Span, StretchKind
from mp7gen.model.time_span import merge_spans
from mp7gen.video import container_headers as headers
from mp7gen.video.containers import matroska
from mp7gen.video.decoding.corruption import MERGE_GAP_SECONDS
from mp7gen.video.demuxer import BROADCAST_FORMATS, MAX_PADDING_BYTES
from mp7gen.video.frame_timeline import MAX_PAUSE_SECONDS
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.sources import wave

MAX_JITTER_SECONDS = 0.05  # Vorbis packets' durations are estimates, and some containers round to milliseconds.
# Codecs add up to this much padding, so a file that is shorter than declared by less is complete.
MAX_PADDING_SECONDS = 0.25
MIN_LOSS_SECONDS = 0.04  # The length of the lost span after a truncated file's end, if its full length is unknown.
# Their headers declare the duration. For other formats FFmpeg estimates it, or reads it from the end of the file.
_FORMATS_WITH_DECLARED_DURATION = {"aiff", "ape", "asf", "flac", "matroska", "mov", "mxf", "tta", "wv"}
# A live recorder may omit silent packets in these, so a gap is lost only if bytes were skipped too.
_FORMATS_WITH_PAUSES = {"matroska,webm", "flv"}
_MAX_OGG_PAGE_BYTES = 65307


class AudioLossLog:
    """Collects evidence of loss in one audio stream of `reader`. Times are seconds from the playback origin."""

    def __init__(self, reader: PacketReader, stream: Any) -> None:
        self.end_seconds = 0.0  # The end of the last packet of the stream.
        self._reader, self._stream = reader, stream
        self._time_base = float(headers.to_fraction(stream.time_base) or 0)
        self._offset_seconds = -float(headers.get_playback_origin(reader.container))
        self._gaps: list[tuple[float, float]] = []
        self._break_times: list[float] = []
        self._first_offset, self._read_end_offset = -1, 0
        self._last_packet: Any = None
        self._packet_ticks = 0
        self._has_skipped_bytes = False

    def add_packet(self, packet: Any | None) -> None:
        """Log a packet of any stream, or a demuxer error if `packet` is None."""
        if packet is None:
            self._has_skipped_bytes = True
            return
        if (offset := packet.pos) is not None:
            max_padding = MAX_PADDING_BYTES.get(self._reader.format, 0)
            self._has_skipped_bytes |= 0 < self._read_end_offset < offset - max_padding
            self._read_end_offset = max(self._read_end_offset, offset + packet.size)
            self._first_offset = offset if self._first_offset < 0 else self._first_offset
        if packet.stream_index != self._stream.index:
            return
        if packet.pts is not None:
            start = packet.pts * self._time_base + self._offset_seconds
            if self._packet_ticks and abs(start - self.end_seconds) > MAX_JITTER_SECONDS:
                start = self._log_jump(start)
            self.end_seconds = start
        self._packet_ticks = packet.duration or self._packet_ticks  # A packet next to corruption may have none.
        self.end_seconds += self._packet_ticks * self._time_base
        self._last_packet, self._has_skipped_bytes = packet, False

    def _log_jump(self, start: float) -> float:
        """Log that a packet's `start` is not the previous packet's end, and return its start on the timeline."""
        jump_seconds, is_broadcast = start - self.end_seconds, self._reader.format in BROADCAST_FORMATS
        if jump_seconds < -1 or (is_broadcast and jump_seconds > MAX_PAUSE_SECONDS):
            self._offset_seconds -= jump_seconds
            self._break_times.append(self.end_seconds)
            return self.end_seconds
        if jump_seconds > 0 and (self._has_skipped_bytes or self._reader.format not in _FORMATS_WITH_PAUSES):
            self._gaps.append((self.end_seconds, start))
        return start

    def list_stretches(
        self, span: Span, failed_ranges: Iterable[tuple[float, float]]
    ) -> list[tuple[Span, StretchKind]]:
        """Return the lost spans and the breaks, in order. Call it after reading every packet.

        `span` is that of the decoded audio. `failed_ranges` are the (start, end) of the packets that did not decode.
        """
        end, container_format = float(span.end_exclusive), self._reader.container_format
        failed_ranges = list(failed_ranges)
        if container_format == "mp3":  # A capture starts in mid-frame, and a file may end with an unknown tag.
            failed_ranges = [(start, stop) for start, stop in failed_ranges if 0.1 < start < end - 0.03]
        ranges = [*self._gaps, *failed_ranges]
        # Where timestamps only count packets, corrupt packets shorten the file without truncating it.
        if not (container_format == "mp3" and failed_ranges):
            expected_end = self._find_expected_end(end)
            ranges += [] if expected_end is None else [(end, max(expected_end, end + MIN_LOSS_SECONDS))]
        lost_spans = [_build_span(start, max(stop, start + 0.001)) for start, stop in ranges]
        stretches = [(lost_span, StretchKind.LOST) for lost_span in merge_spans(lost_spans, MERGE_GAP_SECONDS)]
        for time in self._break_times:
            if time < end - MIN_LOSS_SECONDS:
                stretches.append((_build_span(time, time + MIN_LOSS_SECONDS), StretchKind.BREAK))
        return sorted(stretches)

    def _find_expected_end(self, end_seconds: float) -> float | None:
        """Return a truncated file's declared end (0 if unknown), or None if the file is complete."""
        file, container_format = self._reader.file, self._reader.container_format
        if 0 < (present_fraction := wave.get_present_fraction(file)) < 1:
            return end_seconds / present_fraction
        if container_format in _FORMATS_WITH_DECLARED_DURATION or (
            container_format == "mp3" and self._has_vbr_header()
        ):
            declared_end = headers.get_declared_end(self._reader.container, self._stream) or 0
            if declared_end > end_seconds + MAX_PADDING_SECONDS:
                return declared_end
        match container_format:
            case "ogg":
                is_truncated = self._ends_within_ogg_page()
            case "matroska":
                is_truncated = matroska.is_unfinished(file)
            case "mpegts":
                is_truncated = file.ends_within_transport_packet
            case "w64":
                is_truncated = file.size < int.from_bytes(file.head[16:24], "little") < 2**62
            case "caf" | "mov":
                is_truncated = bool(self._last_packet and self._last_packet.is_corrupt)
            case _:
                is_truncated = False
        return 0.0 if is_truncated or self._reader.media_source.is_truncated else None

    def _has_vbr_header(self) -> bool:
        """Return whether the frame before an MP3's first packet is a header with the frame count."""
        data = self._reader.file.read_at(max(self._first_offset - 1441, 0), min(max(self._first_offset, 0), 1441))
        return bool(re.search(rb"(Xing|Info)\0\0\0|VBRI", data))

    def _ends_within_ogg_page(self) -> bool:
        file = self._reader.file
        tail = file.read_at(max(file.size - _MAX_OGG_PAGE_BYTES, 0), _MAX_OGG_PAGE_BYTES)
        page = tail[tail.rfind(b"OggS\0") :]
        if len(page) < 27:
            return page.startswith(b"OggS")
        segment_count = page[26]
        return len(page) < 27 + segment_count + sum(page[27 : 27 + segment_count])


def _build_span(start_seconds: float, end_seconds: float) -> Span:
    """Return the span between two times, rounded to milliseconds."""
    return Span(*(Fraction(round(max(seconds, 0) * 1000), 1000) for seconds in (start_seconds, end_seconds)))
