"""Render a transcript as WebVTT captions of readable length."""

import html
import unicodedata
from collections import Counter
from fractions import Fraction

from mp7gen.export.captions.layout import Caption, build_captions
from mp7gen.export.export_format import ExportRequest
from mp7gen.export.export_items import sanitize_line
from mp7gen.export.formats.transcript_format import TranscriptFormat
from mp7gen.filesystem.checksum_note import append_checksum_note
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.model import Span, Track
from mp7gen.timecode import format_clock_time
from mp7gen.track_selection import select_transcript_track

_RIGHT_TO_LEFT_CLASSES = "R", "AL"


def render_captions(request: ExportRequest) -> bytes:
    track = select_transcript_track(request.description, request.options.track)
    return render_track_captions(track, request.description.span) if track and track.cues else b""


def render_track_captions(track: Track, video_span: Span) -> bytes:
    blocks = ["WEBVTT\n"]
    for number, caption in enumerate(build_captions(track, float(video_span.end_exclusive)), 1):
        times = format_cue_times(Span(Fraction(caption.start), Fraction(caption.end)))
        blocks.append(f"{number:05}\n{times}\n{_format_payload(caption)}\n")
    return append_checksum_note("\n".join(blocks).encode())


def format_cue_times(span: Span) -> str:
    start_ms, end_ms = (round(time * 1000) for time in (span.start, span.end_exclusive))
    # WebVTT forbids zero-length cues.
    return f"{format_clock_time(start_ms / 1000)} --> {format_clock_time(max(end_ms, start_ms + 1) / 1000)}"


def _format_payload(caption: Caption) -> str:
    counts = Counter(map(unicodedata.bidirectional, "".join(caption.lines)))
    is_right_to_left = sum(counts[name] for name in _RIGHT_TO_LEFT_CLASSES) > counts["L"]
    # A player takes the direction of each line from its first letter, which may belong to a Latin name.
    lines = (
        "&rlm;" * (is_right_to_left and not _starts_right_to_left(line)) + html.escape(line, quote=False)
        for line in caption.lines
    )
    voice = f"<v {html.escape(sanitize_line(caption.speaker), quote=False)}>" if caption.speaker else ""
    return voice + "\n".join(lines)


def _starts_right_to_left(line: str) -> bool:
    strong_classes = (name for name in map(unicodedata.bidirectional, line) if name in ("L", *_RIGHT_TO_LEFT_CLASSES))
    return next(strong_classes, None) in _RIGHT_TO_LEFT_CLASSES


FORMAT = TranscriptFormat(
    name="captions",
    label="Captions (WebVTT)",
    suffix=".captions.vtt",
    file_type=OutputType("WebVTT captions"),
    render=render_captions,
    needs_transcript=True,
    option_names=("track",),
)
