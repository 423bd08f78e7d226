"""Interpret the `chapters` track: which names are placeholders, and whether a person placed the chapters."""

import re
from bisect import bisect_left, bisect_right
from fractions import Fraction
from itertools import pairwise

from mp7gen.model import Cue, Description, Span, TrackKind, baseline

# The description's setting that records that the media file's chapters have been read.
CHAPTERS_VERSION_SETTING = "chapters-version", "1"

_NUMBERED_NOUNS = (
    "chapter|chap|ch|scene|section|part|track|title|marker|mark|cue|segment|shot|clip|passage|"
    "kapitel|kapittel|szene|chapitre|scène|capitolo|capítulo|capitulo|capítol|escena|hoofdstuk|luku|rozdział|"
    "kapitola|fejezet|bölüm|глава|розділ|κεφάλαιο|チャプター|챕터|章节|章節|第"
)
# Numbers and times, with or without such a noun. A year alone, such as "1945", is a name.
_PLACEHOLDER_PATTERN = re.compile(
    rf"(?!(?:1[6-9]|20)\d\d\Z)[\W\d_]*+(?:(?:{_NUMBERED_NOUNS})[\W\d_]*+[章장]?)?|untitled|unnamed|\(?unknown\)?",
    re.IGNORECASE,
)
# Recorders and encoders put a mark at the first keyframe after each interval.
_MAX_INTERVAL_DEVIATION = 0.02
_MIN_AUTOMATIC_INTERVAL_SECONDS = 55
# A chapter this close to a shot boundary starts there: marks are typed in whole seconds, or moved to a keyframe. The
# passages of an audio recording start at pauses, which may be a word away from the mark, so they attract it less.
_MAX_SNAP_SECONDS, _MAX_AUDIO_SNAP_SECONDS = Fraction(1), Fraction(1, 4)


def is_placeholder_name(name: str) -> bool:
    """Return whether the chapter name `name` is only a number or a time, such as "Chapter 01" or "00:05:00.000"."""
    return _PLACEHOLDER_PATTERN.fullmatch(name.strip()) is not None


def list_chapters(description: Description) -> list[Cue]:
    """Return the chapters of `description` in order of their start."""
    cues = (cue for track in description.tracks if track.kind is TrackKind.CHAPTERS for cue in track.cues)
    return sorted(cues, key=lambda cue: cue.span)


def has_chapter_scenes(description: Description) -> bool:
    """Return whether the chapters of `description` are a person's division of it, and so determine its scenes.

    A single chapter divides nothing. Unnamed marks at a fixed interval were set by a machine.
    """
    chapters = list_chapters(description)
    if len(chapters) < 2:
        return False
    if not all(is_placeholder_name(chapter.text) for chapter in chapters):
        return True
    intervals = [float(later.span.start - earlier.span.start) for earlier, later in pairwise(chapters)]
    if len(intervals) == 1:  # One interval is regular only if it is whole minutes, and the remainder is shorter.
        is_whole_minutes = abs(intervals[0] - 60 * round(intervals[0] / 60)) < 0.5
        is_regular = is_whole_minutes and chapters[1].span.duration <= intervals[0]
        return not is_regular
    return max(intervals) - min(intervals) > _MAX_INTERVAL_DEVIATION * max(intervals) or (
        max(intervals) < _MIN_AUTOMATIC_INTERVAL_SECONDS
    )


def get_max_snap_seconds(description: Description) -> Fraction:
    """Return how far a chapter's start may be from the shot boundary at which its scene starts."""
    return _MAX_AUDIO_SNAP_SECONDS if description.media.is_audio_only else _MAX_SNAP_SECONDS


def find_person_boundary_ids(description: Description) -> set[str]:
    """Return the ids of the segments whose start a person set: by a manual edit, or as a chapter of the media file.

    A shot counts as a chapter's only if the chapter split it off, in which case it has no detector's confidence.
    """
    ids = baseline.find_manual_boundary_ids(description)
    if not has_chapter_scenes(description):
        return ids
    starts, max_seconds = [cue.span.start for cue in list_chapters(description)], get_max_snap_seconds(description)
    shots, scenes = baseline.extract_boundaries(description)
    shot_by_time = {shot.time: shot for shot in shots}
    for scene in scenes:
        shot = shot_by_time.get(scene.time)
        extent = shot.extent if shot and shot.extent else Span(scene.time, scene.time)
        if bisect_left(starts, extent.start - max_seconds) < bisect_right(starts, extent.end_exclusive + max_seconds):
            split_shot_id = shot.id if shot and shot.kind and shot.confidence is None else None
            ids.update(filter(None, (scene.id, split_shot_id)))
    return ids


def map_chapter_names(description: Description) -> dict[str, str]:
    """Map the id of each scene that a named chapter titles to that name.

    A chapter titles the first scene with which it shares at least half of the shorter one. If several chapters have
    one scene, the first is used. A single chapter is the whole video, and titles a scene only if there is no other.
    """
    chapters, scenes = list_chapters(description), description.scenes
    if len(chapters) == 1 < len(scenes):
        return {}
    starts, ends = [scene.span.start for scene in scenes], [scene.span.end_exclusive for scene in scenes]
    name_by_scene: dict[str, str] = {}
    for chapter in chapters:
        span = chapter.span
        for scene in scenes[bisect_right(ends, span.start) : bisect_left(starts, span.end_exclusive)]:
            if 2 * scene.span.compute_overlap(span) >= min(scene.span.duration, span.duration):
                if not is_placeholder_name(chapter.text):
                    name_by_scene.setdefault(scene.id, chapter.text)
                break
    return name_by_scene
