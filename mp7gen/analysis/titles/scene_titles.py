"""Give each scene a title from its best evidence. Only the description is read, so nothing is decoded."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mp7gen.analysis.titles.key_phrases import MAX_TITLE_CHARACTERS, KeyPhraseExtractor, capitalize_title
from mp7gen.analysis.titles.title_cards import TitleCardSelector, list_caption_cues
from mp7gen.model import Cue, DerivedTitle, Description, Group, StretchKind, TitleEvidence, Track
from mp7gen.model.chapters import map_chapter_names
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.model.time_span import SpanCoverage
from mp7gen.track_selection import select_transcript_track

_TITLE_BY_STRETCH_KIND = {
    StretchKind.CREDITS: "Credits",
    StretchKind.COLOUR_BARS: "Colour bars",
    StretchKind.LEADER: "Leader",
}
_MAX_SUBJECT_COUNT = 3
# Chosen on the four films in docs/titles.md, where a subject of one brief shot was usually wrong or incidental.
_MIN_RECURRING_SHOT_COUNT, _MIN_RECURRING_SHOT_RATIO = 3, 0.05
_MIN_SINGLE_SHOT_DURATION_RATIO = 0.5  # of the scene's duration; half as much for a subject of several shots
# A subject of more shots than both of these, and than the scene has, belongs to the whole video.
_MIN_COMMON_SHOT_COUNT, _MAX_SUBJECT_SHOT_RATIO = 20, 1 / 3
_MIN_TERM_COUNT = 2  # A phrase with fewer content words, such as "Look out", does not identify a scene.


def refresh_titles(description: Description, before_edit: Description | None = None) -> Description:
    """Return `description` with each scene's `derived_title` computed from its current span and tracks.

    A scene whose title a person set or deleted gets none. Another tool's description is returned unchanged, unless
    a pass has added to it. A scene that has the same span and speech in `before_edit` keeps its key phrase, so that
    an edit ranks phrases only for the scenes that it changes.
    """
    has_detected_scenes = description.baseline is not None and not description.baseline.inherited
    if not description.scenes or not (has_detected_scenes or any(track.settings for track in description.tracks)):
        return description
    chapter_names, candidates = map_chapter_names(description), _TitleCandidates(description, before_edit)
    used_texts: set[str] = set()
    scenes = []
    for scene in description.scenes:
        title: DerivedTitle | None
        if scene.id in chapter_names:
            title = DerivedTitle(chapter_names[scene.id], TitleEvidence.CHAPTER)
        else:
            title = _select_unused_title(candidates.iter_titles(scene), used_texts)
        # Also for a manual title, so that setting or deleting it does not change the titles of other scenes.
        if title:
            used_texts.add(title.text.casefold())
        is_title_deleted = scene.is_title_deleted and not scene.title
        derived_title = None if scene.title or is_title_deleted else title
        scenes.append(replace(scene, derived_title=derived_title, is_title_deleted=is_title_deleted))
    return description if tuple(scenes) == description.scenes else replace(description, scenes=tuple(scenes))


def _select_unused_title(titles: Iterable[DerivedTitle], used_texts: set[str]) -> DerivedTitle | None:
    """Return the first of `titles` that no earlier scene has, or else the first, or None if there are none."""
    first_title = None
    for title in titles:
        if title.text.casefold() not in used_texts:
            return title
        first_title = first_title or title
    return first_title


def _group_cues_by_scene(scenes: Sequence[Group], cues: Iterable[Cue]) -> dict[str, list[Cue]]:
    """Map each scene's id to the `cues` whose midpoint is in it, in order."""
    starts, cues_by_scene = [float(scene.span.start) for scene in scenes], defaultdict(list)
    for cue in sorted(cues, key=lambda cue: float(cue.span.start)):
        scene_index = bisect_right(starts, (float(cue.span.start) + float(cue.span.end_exclusive)) / 2) - 1
        cues_by_scene[scenes[max(scene_index, 0)].id].append(cue)
    return cues_by_scene


def _group_speech_by_scene(scenes: Sequence[Group], transcript: Track | None) -> dict[str, list[Cue]]:
    return _group_cues_by_scene(scenes, transcript.cues if transcript else ())


def _has_manual_title(scene: Group) -> bool:
    return bool(scene.title) or scene.is_title_deleted


def _is_quotation(text: str, cues: Iterable[Cue]) -> bool:
    return text.rstrip(" …").casefold() in " ".join(word for cue in cues for word in cue.text.split()).casefold()


def _is_typical_subject(shot_durations: Sequence[float], scene: Group, scene_shot_count: int) -> bool:
    """Return whether a subject of shots with `shot_durations` recurs in `scene`, or fills much of it."""
    shot_count = len(shot_durations)
    if shot_count >= _MIN_RECURRING_SHOT_COUNT and shot_count >= _MIN_RECURRING_SHOT_RATIO * scene_shot_count:
        return True
    return sum(shot_durations) >= _MIN_SINGLE_SHOT_DURATION_RATIO / min(shot_count, 2) * scene.span.duration


class _TitleCandidates:
    """The evidence of one description, indexed by scene."""

    def __init__(self, description: Description, before_edit: Description | None) -> None:
        self._transcript = transcript = select_transcript_track(description)
        self._extractor = KeyPhraseExtractor(transcript) if transcript else None
        self._speech_by_scene = _group_speech_by_scene(description.scenes, transcript)
        self._unchanged_scene_by_id = self._map_unchanged_scenes(description, before_edit) if before_edit else {}
        self._captions_by_scene = _group_cues_by_scene(description.scenes, list_caption_cues(description))
        self._card_selector = TitleCardSelector(description, self._extractor)
        self._subjects_by_shot = get_subjects_by_shot(description)
        self._shot_count_by_label = Counter(
            subject.label for subjects in self._subjects_by_shot.values() for subject in subjects
        )
        self._coverage_by_stretch_title = {
            text: SpanCoverage(stretch.span for stretch in description.stretches if stretch.kind is kind)
            for kind, text in _TITLE_BY_STRETCH_KIND.items()
        }

    def _map_unchanged_scenes(self, description: Description, before_edit: Description) -> dict[str, Group]:
        """Map ids to the scenes of `before_edit` that have the same span and speech in `description`."""
        if not before_edit.scenes:
            return {}
        old_speech_by_scene = _group_speech_by_scene(before_edit.scenes, select_transcript_track(before_edit))
        span_by_id = {scene.id: scene.span for scene in description.scenes}
        return {
            scene.id: scene
            for scene in before_edit.scenes
            if span_by_id.get(scene.id) == scene.span
            and old_speech_by_scene.get(scene.id) == self._speech_by_scene.get(scene.id)
        }

    def iter_titles(self, scene: Group) -> Iterator[DerivedTitle]:
        """Yield the possible titles of `scene`, the best first."""
        for text, coverage in self._coverage_by_stretch_title.items():
            if 2 * coverage.compute_overlap(scene.span) > scene.span.duration:
                yield DerivedTitle(text, TitleEvidence.STRETCH)
        captions = self._card_selector.rank_titles(scene.span, self._captions_by_scene.get(scene.id, ()))
        yield from (DerivedTitle(caption.text, TitleEvidence.WRITING) for caption in captions if caption.is_heading)
        if self._transcript and self._extractor and (cues := self._speech_by_scene.get(scene.id)):
            evidence, old_scene = TitleEvidence(self._transcript.kind), self._unchanged_scene_by_id.get(scene.id)
            if old_scene and _has_manual_title(old_scene) and _has_manual_title(scene):
                return
            old_title = old_scene.derived_title if old_scene else None
            # A cue that was corrected in a text editor is the same in both descriptions.
            if old_title and old_title.evidence is evidence and _is_quotation(old_title.text, cues):
                yield old_title
            yield from (DerivedTitle(text, evidence) for text in self._extractor.rank_phrases(cues, _MIN_TERM_COUNT))
        yield from (DerivedTitle(caption.text, TitleEvidence.WRITING) for caption in captions if not caption.is_heading)
        if text := self._join_subjects(scene):
            yield DerivedTitle(text, TitleEvidence.SUBJECTS)

    def _join_subjects(self, scene: Group) -> str:
        """Return the subjects that are on screen longest in `scene` and are rarest elsewhere, separated by commas.

        A title needs more evidence than a shot's keyword, so a model's subject must be typical of the scene.
        """
        shots = [*scene.shots()]
        max_shot_count = max(_MIN_COMMON_SHOT_COUNT, len(shots), _MAX_SUBJECT_SHOT_RATIO * len(self._subjects_by_shot))
        manual_labels = {
            subject.label for shot in shots for subject in self._subjects_by_shot[shot.id] if subject.is_manual
        }
        durations_by_label: defaultdict[str, list[float]] = defaultdict(list)
        for shot in shots:
            for subject in self._subjects_by_shot[shot.id]:
                if not subject.is_generic and self._shot_count_by_label[subject.label] <= max_shot_count:
                    durations_by_label[subject.label].append(float(shot.span.duration))
        score_by_label = {
            label: sum(durations) * math.log(1 + len(self._subjects_by_shot) / self._shot_count_by_label[label])
            for label, durations in durations_by_label.items()
            if label in manual_labels or _is_typical_subject(durations, scene, len(shots))
        }
        labels = sorted(score_by_label, key=lambda label: -score_by_label[label])[:_MAX_SUBJECT_COUNT]
        while len(labels) > 1 and len(", ".join(labels)) > MAX_TITLE_CHARACTERS:
            labels.pop()
        return capitalize_title(", ".join(labels))
