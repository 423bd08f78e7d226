"""The settings of a `subjects` track, which tell whether it is up to date without reading its description."""

import hashlib
from collections.abc import Iterable

from mp7gen.model import Track, TrackKind, TrackSetting
from mp7gen.recognition.subjects.thesaurus import GENERAL_THESAURUS_NAME, Thesaurus

_SELECTION_VERSION = "2"  # Increment it when `subject_selection.py` gives other results.
_THESAURUS_SETTING = "thesaurus"


def find_embedding_track(tracks: Iterable[Track]) -> Track | None:
    return next((track for track in tracks if track.kind is TrackKind.PICTURES and track.weights), None)


def find_subject_track(tracks: Iterable[Track]) -> Track | None:
    """Return the track that holds the derived subjects, or that a person created for subjects."""
    return next((track for track in tracks if track.kind is TrackKind.SUBJECTS and track.settings), None)


def uses_custom_thesaurus(subject_track: Track) -> bool:
    """Return whether the subjects were chosen from a thesaurus other than the general vocabulary."""
    return not (subject_track.get_setting(_THESAURUS_SETTING) or GENERAL_THESAURUS_NAME).startswith(
        GENERAL_THESAURUS_NAME
    )


def build_subject_settings(
    embedding_track: Track, thesaurus: Thesaurus, shot_start_seconds: Iterable[float]
) -> tuple[tuple[str, str], ...]:
    """Return the settings of a track that is derived from these inputs."""
    shot_starts = " ".join(f"{seconds:.3f}" for seconds in shot_start_seconds)
    return (
        (TrackSetting.MODEL, embedding_track.model or "unknown"),
        (TrackSetting.WEIGHTS, embedding_track.weights or ""),
        (_THESAURUS_SETTING, thesaurus.digest),
        ("shots", hashlib.sha256(shot_starts.encode()).hexdigest()[:12]),
        ("version", _SELECTION_VERSION),
    )
