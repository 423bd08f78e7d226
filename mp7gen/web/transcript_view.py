"""View models for the tracks of a description. Recognised text always carries the name of its model."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from mp7gen.model import Description, Track, TrackKind
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.track_selection import rank_transcripts
from mp7gen.web.cards import Quote, format_video_time

_MAX_QUOTE_CHARACTERS = 400


class TranscriptLine(NamedTuple):
    """One cue, with times in seconds. `model_name` is None if a person wrote or corrected the text."""

    id: str
    start: float
    end: float
    timecode: str
    text: str
    model_name: str | None
    is_corrected: bool
    speaker: str | None


@dataclass(frozen=True, slots=True)
class Transcript:
    """One track, with its cues as `lines` in time order."""

    id: str
    kind: TrackKind
    name: str
    attribution: str
    lines: list[TranscriptLine]
    cumulative_max_ends: list[float]  # Element i is the latest end in lines[: i + 1], for binary search.

    @property
    def is_running_text(self) -> bool:
        """Whether the transcript panel and the timeline show it. Keywords and recording dates appear only on cards."""
        return TRACK_KIND_SPECS[self.kind].is_transcript

    @property
    def is_speech(self) -> bool:
        return TRACK_KIND_SPECS[self.kind].is_speech


def build_transcripts(description: Description) -> list[Transcript]:
    """Return a transcript for each track that has texts. The first is the one that is shown as captions."""
    tracks = (track for track in description.tracks if track.transcript_cues and track.kind is not TrackKind.AUDIO)
    transcripts = [_build_transcript(description, track) for track in tracks]
    rank_by_id = {track.id: rank for rank, track in enumerate(rank_transcripts(description))}
    kinds = list(TRACK_KIND_SPECS)
    return sorted(
        transcripts, key=lambda candidate: (rank_by_id.get(candidate.id, len(rank_by_id)), kinds.index(candidate.kind))
    )


def _build_transcript(description: Description, track: Track) -> Transcript:
    model_name = track.model or None
    if not model_name and TRACK_KIND_SPECS[track.kind].is_recognised and not track.is_manual:
        model_name = track.tool or "another tool"
    corrected_cue_ids = find_edited_cue_ids(track)
    lines = [
        TranscriptLine(
            cue.id,
            round(float(cue.span.start), 4),
            round(float(cue.span.end_exclusive), 4),
            format_video_time(description, cue.span.start),
            cue.text,
            None if cue.id in corrected_cue_ids else model_name,
            cue.id in corrected_cue_ids,
            cue.speaker,
        )
        for cue in sorted(track.transcript_cues, key=lambda cue: cue.span)
    ]
    name = track.kind.capitalize() + (f" ({track.language})" if track.language else "")
    attribution = f"Recognised by {model_name}, and may be wrong" if model_name else ""
    return Transcript(
        track.id, track.kind, name, attribution, lines, list(accumulate((line.end for line in lines), max))
    )


def collect_quotes(transcripts: Sequence[Transcript], start: float, end: float) -> tuple[Quote, ...]:
    """Return the text between `start` and `end` seconds. Consecutive lines of one track and model form one quote."""
    quotes: list[Quote] = []
    for transcript in transcripts:
        label, lines = TRACK_KIND_SPECS[transcript.kind].label, transcript.lines
        first_index = bisect_right(transcript.cumulative_max_ends, start + 0.001)
        track_quotes: list[Quote] = []
        for line in lines[first_index : bisect_left(lines, end - 0.001, key=lambda line: line.start)]:
            if line.end <= start + 0.001:
                continue
            text = " ".join(line.text.split())
            if track_quotes and track_quotes[-1].model_name == line.model_name:
                text = track_quotes.pop().text + (" " if transcript.is_speech else " · ") + text
            track_quotes.append(Quote(label, text, line.model_name))
        quotes += track_quotes
    return tuple(
        quote._replace(text=f"{quote.text[:_MAX_QUOTE_CHARACTERS]}…")
        if len(quote.text) > _MAX_QUOTE_CHARACTERS
        else quote
        for quote in quotes
    )
