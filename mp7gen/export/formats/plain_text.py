"""Render a transcript as plain text, with one paragraph on each line and a blank line between paragraphs."""

from collections.abc import Iterator

from mp7gen.export.captions.break_points import is_sentence_end
from mp7gen.export.captions.layout import remove_control_characters
from mp7gen.export.export_format import ExportRequest
from mp7gen.export.export_items import sanitize_line
from mp7gen.export.formats.transcript_format import TranscriptFormat
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.model import Track
from mp7gen.model.cue_text import join_texts
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.track_selection import select_transcript_track

# A paragraph ends at this pause or length, if a sentence ends there. Both are chosen for reading, not fitted.
_PARAGRAPH_PAUSE_SECONDS = 2
_PARAGRAPH_CHARACTERS = 500
_UNPUNCTUATED_FACTOR = 3  # At this multiple of either limit, it ends even without punctuation.
_TURN_MARKERS = ">>", "- ", "\N{EN DASH} ", "\N{EM DASH} "


def render_plain_text(request: ExportRequest) -> bytes:
    track = select_transcript_track(request.description, request.options.track)
    paragraphs = (
        f"{sanitize_line(speaker)}: {join_texts(lines)}\n" if speaker else f"{join_texts(lines)}\n"
        for speaker, lines in (_iter_paragraphs(track) if track else ())
    )
    return "\n".join(paragraphs).encode()


def _iter_paragraphs(track: Track) -> Iterator[tuple[str | None, list[str]]]:
    """Yield the speaker and the lines of each paragraph. In a track that is not speech, each cue is a paragraph."""
    lines: list[str] = []
    speaker, length, previous_end = None, 0, 0.0
    for cue in track.cues:
        for line_index, line in enumerate(remove_control_characters(cue.text).splitlines()):
            if lines:
                factor = 1 if is_sentence_end(lines[-1]) else _UNPUNCTUATED_FACTOR
                is_break_due = (
                    cue.speaker != speaker
                    or not TRACK_KIND_SPECS[track.kind].is_speech
                    or cue.span.start - previous_end >= factor * _PARAGRAPH_PAUSE_SECONDS
                    or length >= factor * _PARAGRAPH_CHARACTERS
                )
                if line.startswith(_TURN_MARKERS) or (is_break_due and not line_index):
                    yield speaker, lines
                    lines, length = [], 0
            lines.append(line)
            speaker, length = cue.speaker, length + len(line) + 1
        previous_end = max(previous_end, float(cue.span.end_exclusive))
    if lines:
        yield speaker, lines


FORMAT = TranscriptFormat(
    name="txt",
    label="Transcript (text)",
    suffix=".txt",
    file_type=OutputType("a plain text transcript"),
    render=render_plain_text,
    needs_transcript=True,
    option_names=("track",),
)
