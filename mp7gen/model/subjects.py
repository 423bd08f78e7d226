"""The subjects of a shot: the cues of the `subjects` track that cover it."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from mp7gen.model import Description, TrackKind
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.subject_marks import has_major_overlap

_GENERIC_LABELS = frozenset({"person", "people", "animation", "cartoon", "text"})


class Subject(NamedTuple):
    """A keyword that names a thing, place or action in a shot."""

    label: str
    is_manual: bool  # a person wrote or changed it; otherwise a model assigned it
    confidence: float | None = None  # None if `is_manual`
    uri: str | None = None  # of the term in the archive's thesaurus

    @property
    def is_generic(self) -> bool:
        """Whether a model assigns it to so many shots that it does not tell scenes apart."""
        return not self.is_manual and self.label.casefold() in _GENERIC_LABELS


def get_subjects_by_shot(description: Description) -> dict[str, tuple[Subject, ...]]:
    """Map every shot's id to its subjects, each once: a person's first, then the most specific first.

    A cue applies to a shot if their overlap is at least half of the shorter one.
    """
    shots = description.shots
    starts, ends = [shot.span.start for shot in shots], [shot.span.end_exclusive for shot in shots]
    subjects_by_shot: dict[str, list[Subject]] = {shot.id: [] for shot in shots}
    for track in (track for track in description.tracks if track.kind is TrackKind.SUBJECTS):
        manual_ids = find_edited_cue_ids(track)
        for cue in track.cues:
            is_manual = cue.id in manual_ids
            subject = Subject(cue.text, is_manual, None if is_manual else cue.confidence, cue.term_uri)
            for shot in shots[bisect_right(ends, cue.span.start) : bisect_left(starts, cue.span.end_exclusive)]:
                if has_major_overlap(shot.span, cue.span):
                    subjects_by_shot[shot.id].append(subject)
    return {shot_id: _rank_subjects(subjects) for shot_id, subjects in subjects_by_shot.items()}


def _rank_subjects(subjects: list[Subject]) -> tuple[Subject, ...]:
    subject_by_label: dict[str, Subject] = {}
    for subject in sorted(subjects, key=lambda subject: not subject.is_manual):
        subject_by_label.setdefault(subject.label.casefold(), subject)
    return tuple(subject_by_label.values())
