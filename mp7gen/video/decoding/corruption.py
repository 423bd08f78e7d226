"""Compute the spans lost to corruption. A timestamp gap counts as lost only if there is evidence of corruption."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from mp7gen.model import Span
from mp7gen.model.time_span import merge_spans
from mp7gen.video.frame_timeline import Timeline

EVIDENCE_WINDOW_SECONDS = 0.5
MAX_INTERVAL_RATIO = 1.6  # Relative to the median frame interval. With pulldown, three fields follow two.
# Padding is common, so skipped bytes explain gaps only if there is at most one gap per this many frames.
MIN_FRAMES_PER_GAP = 50
MERGE_GAP_SECONDS = Fraction(1, 2)
# A video that starts between key frames always begins with a few undecodable frames.
MAX_LEAD_IN_SECONDS = 1.0


@dataclass
class CorruptionLog:
    """Evidence of corruption, collected while decoding. Times are in seconds on the timeline."""

    decoder_failed: bool = False
    starts_on_key_frame: bool = True
    corrupt_frame_indices: list[int] = field(default_factory=list)
    undecoded_packet_times: list[float] = field(default_factory=list)  # Packets that produced no frame.
    # Packets after the first frame on which the decoder raised an error.
    failed_packet_times: list[float] = field(default_factory=list)
    corrupt_packet_times: list[float] = field(default_factory=list)
    resync_times: list[float] = field(default_factory=list)  # Packets that follow bytes which the demuxer skipped.
    missing_file_spans: list[Span] = field(default_factory=list)  # Frames of an image sequence that have no file.
    expected_end_seconds: float | None = None  # Set only if the file is truncated; 0 if its intended end is unknown.

    @property
    def corrupt_frame_count(self) -> int:
        return len(self.failed_packet_times) + len(self.corrupt_frame_indices)

    def has_gaps(self, timeline: Timeline) -> bool:
        """Return whether frames were lost in mid-stream.

        Decoder threads do not always flag the frames that reference them.
        """
        return any(self._iter_gap_losses(timeline))

    def compute_lost_spans(self, timeline: Timeline) -> list[Span]:
        """Return the sorted spans that are corrupt or missing, merged across gaps of up to `MERGE_GAP_SECONDS`."""
        spans = [
            timeline.get_span(frame_index, frame_index + 1)
            for frame_index in (*self.corrupt_frame_indices, *self._iter_concealed_frames(timeline))
        ]
        spans += [*self.missing_file_spans, *self._iter_edge_losses(timeline), *self._iter_gap_losses(timeline)]
        return merge_spans(spans, MERGE_GAP_SECONDS)

    def _iter_concealed_frames(self, timeline: Timeline) -> Iterator[int]:
        """Yield the indices of frames that were output although decoding their packet failed."""
        frame_seconds = timeline.list_frame_seconds() if self.failed_packet_times else []
        for time in self.failed_packet_times:
            frame_index = bisect_left(frame_seconds, time - 1e-6)
            if frame_index < len(frame_seconds) and frame_seconds[frame_index] < time + 1e-6:
                yield frame_index

    def _iter_edge_losses(self, timeline: Timeline) -> Iterator[Span]:
        """Yield the spans that were lost before the first decoded frame and after the last."""
        decoded_span, frame_interval = timeline.get_span(0, len(timeline)), timeline.compute_median_interval()
        expected_start = max(0.0, min(self.undecoded_packet_times, default=float(decoded_span.start)))
        is_start_corrupt = self.decoder_failed and self.starts_on_key_frame
        tolerance_seconds = frame_interval / 2 if is_start_corrupt else MAX_LEAD_IN_SECONDS
        if decoded_span.start - expected_start > tolerance_seconds:
            lost_seconds = round((decoded_span.start - expected_start) / frame_interval) * frame_interval
            yield Span(max(Fraction(0), decoded_span.start - lost_seconds), decoded_span.start)
        undecoded_end = max(self.undecoded_packet_times, default=0.0) + frame_interval if self.decoder_failed else 0.0
        expected_end = max(undecoded_end, self.expected_end_seconds or 0.0)
        missing_frame_count = round((expected_end - decoded_span.end_exclusive) / frame_interval)
        if missing_frame_count > 0 or self.expected_end_seconds is not None:
            lost_seconds = max(missing_frame_count, 1) * frame_interval
            yield Span(decoded_span.end_exclusive, decoded_span.end_exclusive + lost_seconds)

    def _iter_gap_losses(self, timeline: Timeline) -> Iterator[Span]:
        """Yield the timestamp gaps that have evidence of corruption within `EVIDENCE_WINDOW_SECONDS`."""
        if not (self.decoder_failed or self.corrupt_packet_times or self.corrupt_frame_indices or self.resync_times):
            return
        frame_interval, frame_seconds = timeline.compute_median_interval(), timeline.list_frame_seconds()
        max_interval = MAX_INTERVAL_RATIO * float(frame_interval)
        gap_indices = [
            frame_index
            for frame_index in range(1, len(frame_seconds))
            if frame_seconds[frame_index] - frame_seconds[frame_index - 1] > max_interval
        ]
        evidence_times = self.corrupt_packet_times + [frame_seconds[index] for index in self.corrupt_frame_indices]
        evidence_times += self.undecoded_packet_times if self.decoder_failed else []
        evidence_times += self.resync_times if len(gap_indices) <= 1 + len(frame_seconds) // MIN_FRAMES_PER_GAP else []
        evidence_times.sort()
        for frame_index in gap_indices:
            evidence_index = bisect_left(evidence_times, frame_seconds[frame_index - 1] - EVIDENCE_WINDOW_SECONDS)
            if (
                evidence_index < len(evidence_times)
                and evidence_times[evidence_index] <= frame_seconds[frame_index] + EVIDENCE_WINDOW_SECONDS
            ):
                gap_start = timeline.get_frame_time(frame_index - 1) + frame_interval
                yield Span(gap_start, timeline.get_frame_time(frame_index))
