"""Recognise a sidecar that repeats a stored track, as an export without a receipt does."""

from mp7gen.model import Span, Track
from mp7gen.model.cue_text import format_text_with_speaker


def is_export_of(sidecar: Track, track: Track) -> bool:
    """Return whether `sidecar` has the texts of `track`, as a SubRip export has.

    An export of speech must also have its times: if a person has retimed it, it is that person's subtitles.
    """
    return 0 < len(sidecar.cues) == len(track.cues) and all(
        format_text_with_speaker(copy).split() in (cue.text.split(), format_text_with_speaker(cue).split())
        and (track.kind is sidecar.kind or _are_times_equal(copy.span, cue.span))
        for copy, cue in zip(sidecar.cues, track.cues, strict=True)
    )


def _are_times_equal(first: Span, second: Span) -> bool:
    """Compare two spans to the millisecond, which is the precision of a subtitle file."""
    return max(abs(first.start - second.start), abs(first.end_exclusive - second.end_exclusive)) * 1000 <= 1
