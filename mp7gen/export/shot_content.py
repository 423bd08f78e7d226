"""Collect what each shot or scene shows and says from the description's tracks, with the origin of each text."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from fractions import Fraction
from itertools import accumulate, groupby
from typing import NamedTuple

from mp7gen.export.export_items import ExportItem, format_shot_camera
from mp7gen.model import Cue, Description, Span, Track, TrackKind
from mp7gen.model.baseline import find_edited_cue_ids, find_edited_parts
from mp7gen.model.cue_text import join_texts
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.model.word_times import UNSPACED_CHARACTERS, TextTimeline
from mp7gen.track_selection import select_transcript_track

_FRAMING_KEYWORDS = "close-up", "medium shot", "long shot", "title card"
_TIME_OF_DAY_KEYWORDS = "day", "night"
_TOKEN_PATTERN = re.compile(rf"[{UNSPACED_CHARACTERS}][^\w\s]*|[^\s{UNSPACED_CHARACTERS}]+")
# Subtitling guidelines end a subtitle within 7 seconds. A longer cue is a paragraph, which no shot should repeat whole.
_MAX_UNSPLIT_CUE_SECONDS = 10
# A judgement: a subtitle or caption that outlasts a cut by less than this belongs to the previous shot.
_MIN_OVERLAP_SECONDS = Fraction(1)


class ContentField(StrEnum):
    """A kind of content. The values label it in catalogue records."""

    FRAMING = "framing"
    SETTING = "setting"
    CAMERA = "camera"
    SUBJECTS = "subjects"
    SPEECH = "speech"
    ON_SCREEN_TEXT = "on-screen text"
    TIMED_NOTES = "timed notes"

    @property
    def separator(self) -> str:
        """What stands between the field's texts when they are written as one."""
        if self in (ContentField.ON_SCREEN_TEXT, ContentField.TIMED_NOTES):
            return " | "
        return " " if self is ContentField.SPEECH else "; "


class ContentText(NamedTuple):
    text: str
    is_machine_generated: bool
    uri: str | None = None  # of a subject's term in a thesaurus


type Content = dict[ContentField, list[ContentText]]


def build_contents(
    description: Description, items: Sequence[ExportItem], track_selector: str | None = None
) -> dict[str, Content]:
    """Map the id of each of `items` to its non-empty fields, in the order of `ContentField`.

    `items` are the shots or the scenes, in order. The speech is that of the track that `track_selector` names, or else
    of the best transcript. Only a shot has framing, a setting and camera moves.
    """
    index = _ItemIndex(items)
    contents: list[Content] = [{field: [] for field in ContentField} for _ in items]
    for track in description.tracks:
        for field, cue, is_machine_generated in _iter_classified_cues(track):
            for item_index in index.find_covered_items(cue.span):
                if items[item_index].shot or field not in (ContentField.FRAMING, ContentField.SETTING):
                    contents[item_index][field].append(ContentText(" ".join(cue.text.split()), is_machine_generated))
    if transcript := select_transcript_track(description, track_selector):
        for item_index, texts in _assign_speech(transcript, index).items():
            contents[item_index][ContentField.SPEECH] = texts
    edited_camera_ids = {part.segment_id for part in find_edited_parts(description) if part.kind == "camera"}
    subjects_by_shot = get_subjects_by_shot(description)
    for item, content in zip(items, contents, strict=True):
        content[ContentField.CAMERA] = [ContentText(format_shot_camera(item.shot), item.id not in edited_camera_ids)]
        shots = [item.shot] if item.shot else item.scene.shots() if item.scene else ()
        subject_counts = Counter(
            ContentText(subject.label, not subject.is_manual, subject.uri)
            for shot in shots
            for subject in subjects_by_shot[shot.id]
        )
        content[ContentField.SUBJECTS] = [subject for subject, _ in subject_counts.most_common()]
        content[ContentField.SETTING].sort(key=lambda setting: setting.text in _TIME_OF_DAY_KEYWORDS)
        for field in content.keys() - {ContentField.SPEECH}:
            content[field] = _drop_repeated_texts(content[field])
    return {
        item.id: {field: texts for field, texts in content.items() if texts}
        for item, content in zip(items, contents, strict=True)
    }


class _ItemIndex:
    """Finds shots or scenes by time. Those of another tool's description may overlap or leave gaps."""

    def __init__(self, items: Sequence[ExportItem]) -> None:
        self._spans = [item.span for item in items]
        self._starts = [span.start for span in self._spans]
        self._latest_ends = list(accumulate((span.end_exclusive for span in self._spans), max))

    def find_item_at(self, time: Fraction) -> int:
        """Return the index of the last item that starts by `time`, or else 0."""
        return max(bisect_right(self._starts, time) - 1, 0)

    def find_covered_items(self, span: Span) -> list[int]:
        """Return the indices of the items that `span` overlaps substantially, or else of the one at its midpoint."""
        indices = range(bisect_right(self._latest_ends, span.start), bisect_left(self._starts, span.end_exclusive))
        return [
            index
            for index in indices
            if span.compute_overlap(self._spans[index])
            >= min(_MIN_OVERLAP_SECONDS, span.duration / 2, self._spans[index].duration / 2)
        ] or [self.find_item_at(span.start + span.duration / 2)]


def _find_machine_cue_ids(track: Track) -> set[str]:
    """Return the ids of the cues that a model wrote and no person has changed. A model also reads bitmap subtitles."""
    if track.is_manual or not (TRACK_KIND_SPECS[track.kind].is_recognised or track.model):
        return set()
    return {cue.id for cue in track.cues} - find_edited_cue_ids(track)


def _iter_classified_cues(track: Track) -> Iterator[tuple[ContentField, Cue, bool]]:
    """Yield (field, cue, is machine-generated) for the keywords, on-screen text or notes in `track`."""
    field = {
        TrackKind.PICTURES: ContentField.SETTING,
        TrackKind.WRITING: ContentField.ON_SCREEN_TEXT,
        TrackKind.NOTES: ContentField.TIMED_NOTES,
    }.get(track.kind)
    if field:
        machine_ids = _find_machine_cue_ids(track)
        for cue in track.transcript_cues:
            is_framing = field is ContentField.SETTING and cue.text in _FRAMING_KEYWORDS
            yield ContentField.FRAMING if is_framing else field, cue, cue.id in machine_ids


def _drop_repeated_texts(texts: Iterable[ContentText]) -> list[ContentText]:
    """Return the non-empty `texts`, each once. A text that a person also wrote counts as theirs."""
    kept_by_key: dict[str, ContentText] = {}
    for item in texts:
        key = item.text.casefold()
        if key and (key not in kept_by_key or kept_by_key[key].is_machine_generated > item.is_machine_generated):
            kept_by_key[key] = item
    return list(kept_by_key.values())


def _split_cue(cue: Cue, index: _ItemIndex) -> Iterator[tuple[int, str]]:
    """Yield (item index, text) for `cue`. An ellipsis marks where a cut divides it."""
    if not cue.words and cue.span.duration <= _MAX_UNSPLIT_CUE_SECONDS:
        yield from ((item_index, cue.text) for item_index in index.find_covered_items(cue.span))
        return
    if (first_index := index.find_item_at(cue.span.start)) == index.find_item_at(cue.span.end_exclusive):
        yield first_index, cue.text
        return
    timeline = TextTimeline(cue)

    def find_token_item(token: re.Match[str]) -> int:
        span = timeline.get_span(*token.span())
        return index.find_item_at(span.start + span.duration / 2)

    runs = [(key, list(tokens)) for key, tokens in groupby(_TOKEN_PATTERN.finditer(cue.text), find_token_item)]
    for run_index, (item_index, tokens) in enumerate(runs):
        text = cue.text[tokens[0].start() : tokens[-1].end()]
        yield item_index, "…" * (run_index > 0) + text + "…" * (run_index < len(runs) - 1)


def _assign_speech(track: Track, index: _ItemIndex) -> dict[int, list[ContentText]]:
    """Map the index of each item to its speech. Consecutive cues with the same origin are joined."""
    machine_ids = _find_machine_cue_ids(track)
    texts_by_item: dict[int, list[ContentText]] = {}
    speaker_by_item: dict[int, str | None] = {}
    for cue in track.cues:
        for item_index, cue_text in _split_cue(cue, index) if cue.text.strip() else ():
            prefix = f"{cue.speaker}: " if cue.speaker and cue.speaker != speaker_by_item.get(item_index) else ""
            speaker_by_item[item_index] = cue.speaker
            text = prefix + join_texts(" ".join(line.split()) for line in cue_text.splitlines())
            texts_by_item.setdefault(item_index, []).append(ContentText(text, cue.id in machine_ids))
    return {
        item_index: [
            ContentText(join_texts(item.text for item in run), is_machine_generated)
            for is_machine_generated, run in groupby(texts, lambda item: item.is_machine_generated)
        ]
        for item_index, texts in texts_by_item.items()
    }
