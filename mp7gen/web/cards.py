"""The card that a page shows for one shot or search hit, and the functions that format its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from mp7gen.common.languages import get_language_name
from mp7gen.export.export_items import get_media_file_name
from mp7gen.fields import join_field_values
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Media, Metadata, Motion, Shot, Span, Transition, TransitionKind
from mp7gen.model.baseline import LOW_CONFIDENCE_THRESHOLD
from mp7gen.model.segments import select_central_time
from mp7gen.model.subjects import Subject
from mp7gen.publication import strip_directory_suffix
from mp7gen.timecode import format_clock_time, format_source_timecode
from mp7gen.web.player_source import HasMediaAndSpan
from mp7gen.web.thumbnails import Thumbnail

ACTIVITY_LABELS = {1: "very low", 2: "low", 3: "medium", 4: "high", 5: "very high"}
# The values of `search --motion` and `--transition`, in menu order.
MOTION_FILTER_VALUES = tuple(
    dict.fromkeys(word for motion in Motion for word in (motion.partition("-")[0], str(motion)))
)
TRANSITION_FILTER_VALUES = tuple(map(str, TransitionKind))

_MAX_CARD_PREFIX_LENGTH = 24  # About one line of a card.


class Quote(NamedTuple):
    """Text from a track, with a `label` such as "Said". `model_name` is None if a person wrote the text."""

    label: str
    text: str
    model_name: str | None = None
    parts: tuple[tuple[str, bool], ...] = ()  # If a search matched: the pieces to show, and whether each is a match.

    @property
    def card_parts(self) -> tuple[tuple[str, bool], ...]:
        """`parts`, with the text before the first match shortened so that the match fits in a card's two lines."""
        if len(self.parts) < 2 or len(prefix := self.parts[0][0]) <= _MAX_CARD_PREFIX_LENGTH:
            return self.parts
        prefix = prefix[-_MAX_CARD_PREFIX_LENGTH:]
        return (f"… {prefix.partition(' ')[2] or prefix}", False), *self.parts[1:]


@dataclass(frozen=True, slots=True)
class TimedThumbnail:
    """A thumbnail with the time and timecode of its frame."""

    seconds: float
    timecode: str
    thumbnail: Thumbnail | None


@dataclass(frozen=True, slots=True)
class Card:
    """The view model of one shot or search hit. `start` and `end` are in seconds."""

    name: str
    start: float
    end: float
    timecode: str
    end_timecode: str
    duration_text: str
    thumbnail: Thumbnail | None
    transition: str = ""
    motions: tuple[str, ...] = ()
    annotations: tuple[str, ...] = ()
    details: tuple[tuple[str, str], ...] = ()
    keyframes: tuple[TimedThumbnail, ...] = ()
    quotes: tuple[Quote, ...] = ()
    source_index: int = 0  # Index of its video in the page's player sources.
    id: str = ""
    note: str = ""  # Shown under the thumbnail if `motions` is empty.
    transition_kinds: tuple[str, ...] = ()  # The transition that starts each overlapping shot.
    boundary_status: str = ""  # Of the start boundary: "person", "doubtful" or "".
    subjects: tuple[Subject, ...] = ()
    span_percent: tuple[float, float] | None = None  # Start and duration, in percent of the video's duration.

    @property
    def motion_text(self) -> str:
        return ", ".join(format_term(motion) for motion in self.motions)

    @property
    def motion_filters(self) -> str:
        """The values of `search --motion` that match this card, separated by spaces."""
        return " ".join(
            filter_value
            for filter_value in MOTION_FILTER_VALUES
            if any(motion.startswith(filter_value) for motion in self.motions)
        )

    @property
    def transition_filters(self) -> str:
        """The values of `search --transition` that match this card, separated by spaces."""
        filter_values = {*self.transition_kinds, *("gradual" for kind in self.transition_kinds if kind != "cut")}
        return " ".join(sorted(filter_values))


def format_term(term: str) -> str:
    """Return a hyphenated term for display: "pan-left" becomes "pan left"."""
    return term.replace("-", " ")


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with the singular or plural of `noun`, such as "1,200 shots"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_duration(seconds: Fraction | float) -> str:
    """Return a rounded duration for display, such as "0.48 s", "12.5 s", "3 min 20 s" or "1 h 5 min"."""
    if seconds < 59.95:
        return f"{float(seconds):.{2 if seconds < 1 else 1}f} s"
    minutes, remaining_seconds = divmod(round(seconds), 60)
    return f"{minutes} min {remaining_seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def format_video_time(video: HasMediaAndSpan | None, seconds: Fraction | float, *, is_end: bool = False) -> str:
    """Return the source timecode at `seconds` if `video` has one, otherwise the time from the start of the file."""
    source_timecode = video and format_source_timecode(video.media, seconds, video.span.start, is_end=is_end)
    return source_timecode or format_clock_time(seconds)


def format_time_range(video: HasMediaAndSpan | None, start: Fraction | float, end: Fraction | float) -> str:
    """Return `start` and `end` (in seconds) as a range of timecodes, or as one timecode if they are equal."""
    start_text = format_video_time(video, start)
    return start_text if start == end else f"{start_text} \N{EN DASH} {format_video_time(video, end, is_end=True)}"


def get_video_name(media: Media, description_path: StrPath | None) -> str:
    """Return the file name in `media.uri`, or that of `description_path` if the URI is missing or is a URN."""
    media_file_name = not (media.uri or "").startswith("urn:") and get_media_file_name(media)
    path = Path(description_path or "Untitled video")
    return media_file_name or format_path(strip_directory_suffix(path.stem) + path.suffix)


def list_camera_motions(shots: Sequence[Shot], span: Span) -> tuple[str, ...]:
    """Return the distinct main camera motions of `shots` during `span`, in order of first occurrence."""
    return tuple(
        dict.fromkeys(
            str(move.motion)
            for shot in shots
            for micro_segment in shot.micro_segments
            if micro_segment.span.start < span.end_exclusive and span.start < micro_segment.span.end_exclusive
            for move in micro_segment.main_moves
        )
    )


def list_metadata_details(metadata: Metadata) -> list[tuple[str, str]]:
    """Return a (label, value) pair for each catalogue field of `metadata`, except the title."""
    language_names = tuple(map(get_language_name, metadata.languages))
    values = join_field_values(replace(metadata, title=None, languages=language_names))
    return [("Address" if name == "uri" else name[:1].upper() + name[1:], value) for name, value in values.items()]


def get_boundary_status(confidence: float | None, is_manual: bool) -> str:
    """Return "person" for a manual boundary, "doubtful" for a low-confidence one, and otherwise ""."""
    if is_manual:
        return "person"
    return "doubtful" if confidence is not None and confidence <= LOW_CONFIDENCE_THRESHOLD else ""


def drop_empty_details(details: Iterable[tuple[str, str | None]]) -> tuple[tuple[str, str], ...]:
    return tuple((label, value) for label, value in details if value)


def iter_shot_details(
    shot: Shot, transition_kind: str, transition: Transition | None, is_manual: bool
) -> Iterator[tuple[str, str]]:
    """Yield (label, value) pairs for the duration, opening transition, camera motion and activity of `shot`."""
    yield "Length", format_duration(shot.span.duration)
    if transition_kind:
        duration_text = f" of {format_duration(transition.span.duration)}" if transition else ""
        confidence_text = "" if shot.confidence is None else f", confidence {shot.confidence:.2f}"
        yield "Starts with", transition_kind + duration_text + (", set by a person" if is_manual else confidence_text)
    motion_lines = [
        f"{' + '.join(format_term(move.motion) for move in micro_segment.main_moves)}, "
        f"{format_duration(micro_segment.span.duration)}"
        for micro_segment in shot.micro_segments
        if micro_segment.main_moves
    ]
    if motion_lines:
        yield "Camera", "\n".join(motion_lines)
    if shot.activity and shot.activity.intensity in ACTIVITY_LABELS:
        yield "Activity", ACTIVITY_LABELS[shot.activity.intensity]


def collect_shot_annotations(shot: Shot) -> tuple[str, ...]:
    """Return the title and annotations of `shot`, followed by those of its micro-segments and keyframes."""
    nested_annotations = [text for micro_segment in shot.micro_segments for text in micro_segment.annotations]
    nested_annotations += [text for keyframe in shot.keyframes for text in keyframe.annotations]
    return tuple(filter(None, (shot.title, *shot.annotations, *nested_annotations)))


def find_representative_time(shots: list[Shot], span: Span) -> float:
    """Return the time in seconds of the keyframe nearest to the midpoint of `span`, or the midpoint if it has none."""
    keyframe_seconds = (float(keyframe.span.start) for shot in shots for keyframe in shot.keyframes)
    return select_central_time(keyframe_seconds, float(span.start), float(span.end_exclusive))


def find_overlapping_shots(shots: list[Shot], span: Span) -> list[Shot]:
    """Return the `shots` that overlap `span`. `shots` must be sorted by time."""
    first_index = bisect_right(shots, span.start, key=lambda shot: shot.span.end_exclusive)
    return shots[first_index : bisect_left(shots, span.end_exclusive, key=lambda shot: shot.span.start)]
