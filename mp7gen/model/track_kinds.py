"""The table that says how each kind of track is stored, searched, exported and displayed.

To add a kind, append a member to `TrackKind` and add a row to `TRACK_KIND_SPECS`.
"""

from dataclasses import dataclass
from enum import Enum, auto

from mp7gen.model import TrackKind


class CueElement(Enum):
    """The MPEG-7 markup of one cue."""

    AUDIO_SEGMENT = auto()  # an `AudioSegment` with a `FreeTextAnnotation`
    FREE_TEXT_REGION = auto()  # a `MovingRegion` with a `FreeTextAnnotation`
    KEYWORD_REGION = auto()  # a `MovingRegion` with a `KeywordAnnotation`
    VIDEO_TEXT_REGION = auto()  # a `MovingRegion` of type `VideoTextType`


@dataclass(frozen=True, kw_only=True)
class TrackKindSpec:
    """The properties of one `TrackKind`."""

    label: str  # precedes a quoted cue in reports
    cue_element: CueElement = CueElement.FREE_TEXT_REGION
    cue_noun: str = "cue"  # names the cues where an outline counts them
    criteria_pattern: str | None = None  # a regular expression for the `criteria` that other tools give such a track
    search_filter: str | None = None  # the search filter that looks only in tracks of this kind
    is_recognised: bool = False  # a model generates the text, so reports say that it may be wrong
    is_speech: bool = False  # the cues are spoken words: they join into sentences and can be exported as captions
    is_transcript: bool = True  # reports list the cues in the transcript panel and on the timeline
    has_embeddings: bool = False  # `Track.vectors` holds image embeddings
    has_dates: bool = False  # each cue's text is a date, which the date filters search


# Reports list tracks in this order, except that `rank_transcripts` orders speech and subtitles.
TRACK_KIND_SPECS = {
    TrackKind.SPEECH: TrackKindSpec(
        label="Said",
        cue_element=CueElement.AUDIO_SEGMENT,
        criteria_pattern=r"speech|\basr\b|transcri|spoken|dialog",
        search_filter="said",
        is_recognised=True,
        is_speech=True,
    ),
    TrackKind.SUBTITLES: TrackKindSpec(
        label="Subtitles",
        cue_element=CueElement.AUDIO_SEGMENT,
        criteria_pattern=r"subtitle|closed.?caption",
        search_filter="said",
        is_speech=True,
    ),
    TrackKind.WRITING: TrackKindSpec(
        label="Written",
        cue_element=CueElement.VIDEO_TEXT_REGION,
        criteria_pattern=r"writing|\bocr\b|video.?text",
        search_filter="written",
        is_recognised=True,
    ),
    TrackKind.NOTES: TrackKindSpec(label="Notes"),
    TrackKind.PICTURES: TrackKindSpec(
        label="Shows",
        cue_element=CueElement.KEYWORD_REGION,
        cue_noun="keyword",
        is_recognised=True,
        is_transcript=False,
        has_embeddings=True,
    ),
    TrackKind.SUBJECTS: TrackKindSpec(
        label="Subject",
        cue_element=CueElement.KEYWORD_REGION,
        cue_noun="keyword",
        is_recognised=True,
        is_transcript=False,
    ),
    TrackKind.CHAPTERS: TrackKindSpec(label="Chapter", cue_noun="chapter", is_transcript=False),
    TrackKind.RECORDINGS: TrackKindSpec(label="Recorded", is_transcript=False, has_dates=True),
    TrackKind.AUDIO: TrackKindSpec(
        label="Audio", cue_element=CueElement.AUDIO_SEGMENT, cue_noun="segment", is_transcript=False
    ),
}

SPEECH_TRACK_KINDS = tuple(kind for kind, spec in TRACK_KIND_SPECS.items() if spec.is_speech)
# The kinds that `--recognise` names. The subjects are derived from the `pictures` track.
RECOGNISED_TRACK_KINDS = tuple(
    kind for kind, spec in TRACK_KIND_SPECS.items() if spec.is_recognised and kind is not TrackKind.SUBJECTS
)
# Maps "said" and "written" to the kinds of track that they search.
TRACK_KINDS_BY_FILTER = {
    filter_name: tuple(kind for kind, spec in TRACK_KIND_SPECS.items() if spec.search_filter == filter_name)
    for filter_name in (spec.search_filter for spec in TRACK_KIND_SPECS.values())
    if filter_name
}
