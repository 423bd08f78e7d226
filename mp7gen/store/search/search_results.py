"""The result types of a search."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from mp7gen.model import Media, Metadata, Span, TrackKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import FileProblem
from mp7gen.store.search.text.excerpts import Excerpt, Mark


@dataclass(frozen=True, slots=True)
class MatchedCue:
    """A cue whose text matches a search term."""

    text: str
    span: Span
    kind: TrackKind
    model: str | None = None  # The model that recognised the text. None for subtitles and manually edited cues.
    confidence: float | None = None
    marks: tuple[Mark, ...] = ()  # The matched words in `text`.


@dataclass(frozen=True, slots=True)
class Hit:
    """One segment that a search found."""

    video: str  # The video's path or URI, for display.
    video_path: Path | None  # The video's expected path, if it is a local file.
    description: Path
    segment: str  # The segment's XML id.
    level: SegmentLevel
    span: Span
    media: Media
    video_span: Span
    title: str | None = None  # The video's title.
    summary: str = ""  # The segment's transition, camera motion, title and annotations, as one line.
    distance: float | None = None  # The distance from the query image of a `like` search.
    value: str | None = None  # The text of an XPath result that is not a whole segment.
    confidence: float | None = None  # The confidence of a shot's opening boundary, or of a cue's text.
    set_by: str | None = None  # The origin of that boundary or text: "machine" or "person".
    metadata: Metadata = field(default_factory=Metadata)  # The video's catalogue metadata.
    words: tuple[MatchedCue, ...] = ()  # The cues that overlap the segment and match a search term.
    score: float | None = None  # The score of a `shows` search, or the relevance. Higher is better.
    moment: Fraction | None = None  # The time in seconds of the frame by which `model` ranked the segment.
    model: str | None = None
    excerpts: tuple[Excerpt, ...] = ()  # The cues, annotations and field values that have the matched words.
    is_variant: bool = False  # True if the hit depends on a stem or a variant spelling.
    omitted_match_count: int = 0  # The matches that `words` and `excerpts` have no room for.

    @property
    def matched(self) -> tuple[str, ...]:
        """The distinct matched words, as the text spells them."""
        parts = (part for excerpt in self.excerpts for part, mark in excerpt.iter_parts() if mark)
        return tuple(dict.fromkeys(" ".join(part.split()) for part in parts))

    @property
    def context(self) -> str | None:
        """The matched words in square brackets, with the words around them."""
        return " | ".join(excerpt.format_context() for excerpt in self.excerpts) or None

    @property
    def identifier(self) -> str | None:
        return self.metadata.identifier

    @property
    def date(self) -> str | None:
        return self.metadata.date

    @property
    def rights(self) -> str | None:
        return self.metadata.rights

    @property
    def start(self) -> float:
        return float(self.span.start)

    @property
    def end(self) -> float:
        return float(self.span.end_exclusive)


@dataclass(slots=True)
class SearchDiagnostics:
    """The output of a search other than its hits. It is complete once all hits have been consumed."""

    has_more_hits: bool = False  # True if the limit omitted hits.
    problems: list[FileProblem] = field(default_factory=list)  # Stored files that could not be searched.
    warnings: list[str] = field(default_factory=list)  # Messages for the user that do not make the result partial.
