"""The edit actions that add, retime, split and join cues, name their speakers, and add or remove subjects."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from mp7gen.editing.editor import Editor, TimeValue
from mp7gen.editing.segment_mapping import IdAllocator, deduplicate_texts, transfer_annotations
from mp7gen.errors import OptionError
from mp7gen.model import AudioClass, Cue, Description, Shot, Span, Track, TrackKind, TrackSetting, Word
from mp7gen.model.cue_text import join_texts
from mp7gen.model.subject_marks import has_major_overlap
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.model.word_times import UNSPACED_CHARACTERS, TextTimeline, align_words, retime_cue, shift_words
from mp7gen.timecode import format_clock_time, parse_time
from mp7gen.track_selection import find_tracks, format_track_list
from mp7gen.version import TOOL_NAME

_CREATABLE_KINDS = (*(kind for kind, spec in TRACK_KIND_SPECS.items() if spec.is_transcript), TrackKind.SUBJECTS)
_WORD_START_PATTERN = re.compile(rf"(?<=\s)\S|(?<=[{UNSPACED_CHARACTERS}])\w|(?=\w)[{UNSPACED_CHARACTERS}]")
_CLOCK_RESOLUTION_SECONDS = Fraction(1, 1000)  # `show` prints milliseconds


def add_cue(editor: Editor, selector: str, start: TimeValue, end: TimeValue, text: str) -> str:
    """Add a cue to the track that `selector` names by id, kind or language. A missing kind of track is created."""
    description, text = editor.description, _clean_text(text)
    if not text:
        raise OptionError("the text of a new cue must not be empty")
    span, track = _parse_span(description, start, end), _find_or_create_track(description, selector)
    if track.kind is TrackKind.AUDIO and text not in tuple(AudioClass):
        raise OptionError(f"a cue of {track.id} is an audio class, which must be {', '.join(AudioClass)}; got {text!r}")
    cue = Cue(IdAllocator(description).allocate_id(f"{track.id}.cue"), span, text)
    _replace_cues(editor, track, [], [cue])
    return f"{cue.id} is added, {_format_span(span)}"


def set_cue_span(editor: Editor, cue_id: str, start: TimeValue, end: TimeValue) -> str:
    """Set the start and end of a cue."""
    track, index = _locate_cue(editor, cue_id)
    cue = track.cues[index]
    span = _parse_span(editor.description, start, end, cue.span)
    _replace_cues(editor, track, [cue], [retime_cue(cue, span)])
    return f"{cue_id} runs {_format_span(span)}"


def split_cue(editor: Editor, cue_id: str, position: TimeValue, occurrence: str | None = None) -> str:
    """Split a cue at `position`: a time inside the cue, or else the words that start the second part.

    `occurrence`, "first" or "last", chooses among repeated words. With it, `position` is never parsed as a time.
    """
    if occurrence not in (None, "first", "last"):
        raise OptionError(f"the value after WORDS must be first or last, got {occurrence!r}")
    track, index = _locate_cue(editor, cue_id)
    cue = align_words(track.cues[index])
    time = None if occurrence else _parse_time_inside(editor.description, position, cue.span)
    if time is not None and not TRACK_KIND_SPECS[track.kind].is_transcript:  # Both parts have the class or keyword.
        first, second = _build_parts(cue, time, time, cue.text, cue.text)
    else:
        timeline = TextTimeline(cue)
        if time is None:
            text_index = _find_text_index(cue, str(position), occurrence)
        else:
            text_index = _find_nearest_index(cue, timeline, time)
        first_end = timeline.get_span(0, text_index).end_exclusive if time is None else time
        second_start = timeline.get_span(text_index, len(cue.text)).start if time is None else time
        if not cue.span.start < first_end <= second_start < cue.span.end_exclusive:  # A part's words have no duration.
            first_end = second_start = cue.span.start + cue.span.duration * text_index / len(cue.text)
        if time is None and cue.span.start < round(first_end, 3) <= round(second_start, 3) < cue.span.end_exclusive:
            first_end, second_start = round(first_end, 3), round(second_start, 3)
        first, second = _build_parts(cue, first_end, second_start, cue.text[:text_index], cue.text[text_index:])
    second = replace(second, id=IdAllocator(editor.description).allocate_id(f"{track.id}.cue"))
    _replace_cues(editor, track, [cue], [first, second])
    return f"{second.id} starts at {format_clock_time(second.span.start)}"


def join_cues(editor: Editor, cue_id: str, last_id: str | None = None) -> str:
    """Join a cue to the previous one, or join all cues from it to `last_id` if given."""
    track, cues = _select_cue_range(editor, cue_id, last_id)
    if last_id is None:
        index = track.cues.index(cues[0])
        cues = track.cues[max(index - 1, 0) : index + 1]
    if len(cues) < 2:
        raise OptionError(f"joining needs two cues of {track.id}, got only {cue_id}")
    speakers = deduplicate_texts(*(cue.speaker for cue in cues if cue.speaker))
    if len(speakers) > 1:
        raise OptionError(f"cues with different speakers cannot be joined, got {', '.join(speakers)}")
    is_running_text = TRACK_KIND_SPECS[track.kind].is_transcript
    if not is_running_text and len({cue.text for cue in cues}) > 1:
        raise OptionError(f"cues of {track.id} can be joined only if their texts are equal")
    span = Span(cues[0].span.start, max(cue.span.end_exclusive for cue in cues))
    words: list[Word] = []
    for cue in cues if any(cue.words for cue in cues) else ():
        cue_words = cue.words or [Word(cue.text, 0, round(cue.span.duration * 1000))]
        words += shift_words(cue_words, cue.span.start - span.start)
    joined = replace(
        cues[0],
        span=span,
        text=join_texts(cue.text for cue in cues) if is_running_text else cues[0].text,
        confidence=min((cue.confidence for cue in cues if cue.confidence is not None), default=None),
        speaker=next(iter(speakers), None),
        words=tuple(words),
    )
    _replace_cues(editor, track, cues, [align_words(joined)])
    return f"{', '.join(cue.id for cue in cues[1:])} joined to {joined.id}"


def set_speaker(editor: Editor, cue_id: str, name: str, last_id: str | None = None) -> str:
    """Name the speaker of a cue, or of all cues from it to `last_id`. An empty `name` removes the speaker."""
    track, cues = _select_cue_range(editor, cue_id, last_id)
    if not TRACK_KIND_SPECS[track.kind].is_speech:
        raise OptionError(f"only speech and subtitles have speakers, got {cue_id} of the kind {track.kind}")
    speaker = " ".join(_clean_text(name).split()) or None
    _replace_cues(editor, track, cues, [replace(cue, speaker=speaker) for cue in cues])
    subject = f"{cue_id} has" if len(cues) == 1 else f"{len(cues)} cues have"
    return f"{subject} the speaker {speaker}" if speaker else f"{subject} no speaker"


def add_subject(editor: Editor, shot_id: str, text: str) -> str:
    """Add the subject keyword `text` to a shot, unless the shot has it."""
    shot, label = _get_shot(editor, shot_id), " ".join(str(text).split())
    if _find_subject_cues(editor.description, shot, label):
        return f"{shot_id} already has the subject {label}"
    add_cue(editor, TrackKind.SUBJECTS, shot.span.start, shot.span.end_exclusive, label)
    return f"{shot_id} has the subject {label}"


def remove_subject(editor: Editor, shot_id: str, text: str) -> str:
    """Remove the subject keyword `text` from a shot. Other shots that the same cue covers keep it."""
    shot = _get_shot(editor, shot_id)
    if not (cues := _find_subject_cues(editor.description, shot, str(text))):
        raise OptionError(f"{shot_id} has no subject {text!r}")
    for cue in cues:
        outer_spans = Span(cue.span.start, shot.span.start), Span(shot.span.end_exclusive, cue.span.end_exclusive)
        other_spans = [other.span for other in editor.description.shots if has_major_overlap(other.span, cue.span)]
        spans = [span for span in outer_spans if any(span.compute_overlap(other) > 0 for other in other_spans)]
        if not spans:
            editor.set_cue_text(cue.id, "")
            continue
        track, _ = _locate_cue(editor, cue.id)
        parts = [replace(cue, span=spans[0])]
        for span in spans[1:]:
            parts.append(Cue(IdAllocator(editor.description).allocate_id(f"{track.id}.cue"), span, cue.text))
        _replace_cues(editor, track, [cue], parts)
    return f"the subject {cues[0].text} is removed from {shot_id}"


def _get_shot(editor: Editor, shot_id: str) -> Shot:
    if not isinstance(shot := editor.get_segment(shot_id), Shot):
        raise OptionError(f"only a shot has subjects, got {shot_id}")
    return shot


def _find_subject_cues(description: Description, shot: Shot, text: str) -> list[Cue]:
    """Return the cues that give `shot` the subject `text`, ignoring case and spacing."""
    cues = (cue for track in description.tracks if track.kind is TrackKind.SUBJECTS for cue in track.cues)
    words = text.casefold().split()
    return [cue for cue in cues if cue.text.casefold().split() == words and has_major_overlap(shot.span, cue.span)]


def _clean_text(text: object) -> str:
    return "\n".join(str(text).strip().splitlines())


def _format_span(span: Span) -> str:
    return f"from {format_clock_time(span.start)} to {format_clock_time(span.end_exclusive)}"


def _locate_cue(editor: Editor, cue_id: str) -> tuple[Track, int]:
    for track in editor.description.tracks:
        for index, cue in enumerate(track.cues):
            if cue.id == cue_id:
                return track, index
    editor.get_segment(cue_id)
    raise OptionError(f"{cue_id} is not a cue")


def _select_cue_range(editor: Editor, first_id: str, last_id: str | None) -> tuple[Track, tuple[Cue, ...]]:
    (track, first_index), (last_track, last_index) = (
        _locate_cue(editor, cue_id) for cue_id in (first_id, last_id or first_id)
    )
    if last_track is not track:
        raise OptionError(f"{first_id} and {last_id} must be in one track")
    return track, track.cues[min(first_index, last_index) : max(first_index, last_index) + 1]


def _find_or_create_track(description: Description, selector: str) -> Track:
    tracks = find_tracks(description, selector)
    tracks = [track for track in tracks if track.cues] or tracks[:1]
    if len(tracks) > 1:
        raise OptionError(f"{selector!r} names several tracks; pass one of these ids: {format_track_list(tracks)}")
    if tracks:
        return tracks[0]
    if selector.lower() not in _CREATABLE_KINDS:
        raise OptionError(
            f"TRACK must be an existing track ({format_track_list(description.tracks)}) "
            f"or one of {', '.join(_CREATABLE_KINDS)}, got {selector!r}"
        )
    kind = TrackKind(selector.lower())
    # A pass uses its kind as the track's id, and later merges its result into this track.
    track_id = kind.value if TRACK_KIND_SPECS[kind].is_recognised else IdAllocator(description).allocate_id(kind)
    return Track(track_id, kind, tool=TOOL_NAME, settings=((TrackSetting.MANUAL, "true"),))


def _parse_span(description: Description, start: TimeValue, end: TimeValue, old_span: Span | None = None) -> Span:
    """Return the span from `start` to `end`. A time that `show` would print for an old or outer edge is that edge."""
    limits = description.span
    edges = [time for span in (old_span, limits) if span for time in (span.start, span.end_exclusive)]
    start_time = _parse_seconds(description, start)
    span = Span(
        *(
            next((edge for edge in edges if abs(edge - time) < _CLOCK_RESOLUTION_SECONDS), time)
            for time in (start_time, _parse_seconds(description, end, near=start_time))
        )
    )
    if span.duration <= 0:
        raise OptionError(f"END must be after START, got {start} and {end}")
    if span.start < min(Fraction(0), limits.start) or span.end_exclusive > max(edges):
        raise OptionError(f"a cue must lie within the media, which runs {_format_span(limits)}; got {start} and {end}")
    return span


def _parse_seconds(description: Description, value: TimeValue, near: Fraction | None = None) -> Fraction:
    """Parse a time. The denominator is limited, because a float's exact value does not fit in an MPEG-7 time."""
    time = parse_time(value, description, near=near, is_end=near is not None)
    return time if time.denominator <= 10**6 else Fraction(round(time * 1000), 1000)


def _parse_time_inside(description: Description, value: TimeValue, span: Span) -> Fraction | None:
    with suppress(OptionError):
        if span.start < (time := _parse_seconds(description, value)) < span.end_exclusive:
            return time
    return None


def _list_word_starts(text: str) -> list[int]:
    return [match.start() for match in _WORD_START_PATTERN.finditer(text, 1)]


def _find_nearest_index(cue: Cue, timeline: TextTimeline, time: Fraction) -> int:
    """Return the index in the cue's text of the word boundary that is nearest to `time`."""
    if not (indices := timeline.word_offsets[1:] or _list_word_starts(cue.text)):
        raise OptionError(f"{cue.id} has only one word, so it cannot be split")

    def compute_distance(index: int) -> Fraction:
        previous_end = timeline.get_span(0, index).end_exclusive
        return max(previous_end - time, time - timeline.get_span(index, index + 1).start)

    return min(indices, key=compute_distance)


def _find_text_index(cue: Cue, text: str, occurrence: str | None) -> int:
    """Return the index of the word of the cue, other than the first, at which that `occurrence` of `text` starts."""
    variants = (unicodedata.normalize(form, text).split() for form in ("NFC", "NFD"))
    pattern = re.compile("|".join(r"\s+".join(map(re.escape, words)) for words in variants), re.IGNORECASE)
    indices = [index for index in _list_word_starts(cue.text) if text.strip() and pattern.match(cue.text, index)]
    if not indices:
        raise OptionError(
            f"{text!r} is neither a time inside {cue.id}, which runs {_format_span(cue.span)}, "
            "nor a part of its text after the first word"
        )
    if len(indices) > 1 and not occurrence:
        raise OptionError(f"{text!r} occurs {len(indices)} times in {cue.id}; give more words, or add first or last")
    return indices[-1 if occurrence == "last" else 0]


def _build_parts(
    cue: Cue, first_end: Fraction, second_start: Fraction, first_text: str, second_text: str
) -> tuple[Cue, Cue]:
    """Return the two parts of `cue`. The first keeps its annotations."""
    offsets = TextTimeline(cue).word_offsets
    word_count = sum(offset < len(first_text) for offset in offsets)
    # A word of a script without spaces may straddle the split, in which case both parts are aligned with it.
    is_inside_word = len(first_text) not in offsets
    second_words = shift_words(cue.words[word_count - is_inside_word :], cue.span.start - second_start)
    first = replace(cue, span=Span(cue.span.start, first_end), text=first_text.strip(), words=cue.words[:word_count])
    second_span = Span(second_start, cue.span.end_exclusive)
    second = replace(cue, span=second_span, text=second_text.strip(), annotations=(), words=second_words)
    return align_words(first), align_words(second)


def _replace_cues(editor: Editor, track: Track, removed: Iterable[Cue], added: Sequence[Cue]) -> None:
    """Replace the cues `removed` of `track`, which may be new, with `added`. Annotations go to `added`'s first cue."""
    before, added_by_id = editor.description, {cue.id: cue for cue in added}
    deleted_ids = {cue.id for cue in removed} - added_by_id.keys()
    cues = [added_by_id.pop(cue.id, cue) for cue in track.cues if cue.id not in deleted_ids]
    cues = sorted([*cues, *added_by_id.values()], key=lambda cue: cue.span.start)
    track_by_id = {other.id: other for other in before.tracks} | {track.id: replace(track, cues=tuple(cues))}
    editor.description = replace(before, tracks=tuple(track_by_id.values()))
    if deleted_ids:
        editor.description = transfer_annotations(before, editor.description, lambda _: added[0].span)
