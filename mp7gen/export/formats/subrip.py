"""Render a transcript as SubRip."""

import re

from mp7gen.export.export_format import ExportRequest
from mp7gen.export.export_items import sanitize_line
from mp7gen.export.formats.transcript_format import TranscriptFormat
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.model.cue_text import format_text_with_speaker
from mp7gen.timecode import format_clock_time
from mp7gen.track_selection import select_transcript_track


def render_subrip(request: ExportRequest) -> bytes:
    track = select_transcript_track(request.description, request.options.track)
    blocks = []
    for cue_number, cue in enumerate(track.cues if track else (), 1):
        times = " --> ".join(
            format_clock_time(time).replace(".", ",") for time in (cue.span.start, cue.span.end_exclusive)
        )
        # SubRip has no escaping. An invisible word joiner stops players from parsing text as a tag or a time range.
        lines = (
            re.sub(r"<(?=[A-Za-z/])|\{(?=\\)|--(?=>)", "\\g<0>\u2060", sanitize_line(line))
            for line in format_text_with_speaker(cue).splitlines()
        )
        blocks.append("\n".join([str(cue_number), times, *filter(None, lines), "", ""]))
    return "".join(blocks).encode()


FORMAT = TranscriptFormat(
    name="srt",
    label="Transcript (SubRip)",
    suffix=".srt",
    file_type=OutputType("SubRip subtitles"),
    render=render_subrip,
    needs_transcript=True,
    option_names=("track",),
)
