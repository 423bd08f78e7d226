"""Make the chapters of a media file its scenes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mp7gen.editing.merge.boundary_merge import build_scene_protection_test, replace_unprotected_scenes
from mp7gen.editing.restructuring import apply_boundaries, can_edit_boundaries, clamp_transitions, round_to_frame
from mp7gen.model import Boundary, Description, Keyframe, Shot, Span, TransitionKind, baseline
from mp7gen.model.chapters import CHAPTERS_VERSION_SETTING, get_max_snap_seconds, has_chapter_scenes, list_chapters
from mp7gen.model.segments import map_segments


def mark_chapters_read(description: Description) -> Description:
    """Return `description` with the setting that stops `ingest` from reading its file's chapters again."""
    return replace(description, settings=tuple(dict([*description.settings, CHAPTERS_VERSION_SETTING]).items()))


def apply_chapters(description: Description) -> Description:
    """Return `description` with its chapters as its scenes, if a person placed them.

    A chapter that starts inside a shot splits it. Scenes that a person edited or annotated are kept. The new
    boundaries are added to the baseline, because describing the file again gives them too.
    """
    recorded = description.baseline
    if not (recorded and not recorded.inherited and has_chapter_scenes(description)):
        return description
    if not can_edit_boundaries(description):
        return description
    shots, scenes = baseline.extract_boundaries(description)
    is_protected = build_scene_protection_test(description, scenes, recorded)
    chapter_times = {time for time in _snap_chapter_starts(description, shots) if not is_protected(time)}
    split_times = chapter_times - {shot.time for shot in shots}
    scene_id_by_time = {scene.time: scene.id for scene in scenes}
    splits = [Boundary(time, kind=TransitionKind.CUT) for time in split_times]
    new_scenes = [Boundary(time, scene_id_by_time.get(time)) for time in chapter_times]
    result = apply_boundaries(
        description,
        clamp_transitions(_sort_boundaries([*shots, *splits]), description.span),
        replace_unprotected_scenes(scenes, new_scenes, is_protected),
    )
    result_shots, result_scenes = baseline.extract_boundaries(replace(result, baseline=None))
    shot_by_time = {shot.time: shot for shot in recorded.shots}
    shot_by_time |= {shot.time: shot for shot in result_shots if shot.time in split_times}
    applied_scenes = (scene for scene in result_scenes if scene.time in chapter_times)
    new_baseline = replace(
        result.baseline or recorded,
        shots=tuple(clamp_transitions(_sort_boundaries([*shot_by_time.values()]), description.span)),
        scenes=tuple(replace_unprotected_scenes(recorded.scenes, applied_scenes, is_protected)),
    )
    return _copy_descriptors(description, replace(result, baseline=new_baseline))


def _sort_boundaries(boundaries: list[Boundary]) -> list[Boundary]:
    return sorted(boundaries, key=lambda boundary: boundary.time)


def _snap_chapter_starts(description: Description, shots: Sequence[Boundary]) -> list[Fraction]:
    """Return each chapter's start, moved to a shot boundary or transition that is near it, or else to a frame."""
    max_seconds = get_max_snap_seconds(description)
    times: list[Fraction] = []
    for chapter in list_chapters(description):
        start = chapter.span.start
        index = bisect_left(shots, start, key=lambda shot: shot.time)
        distance, time = min(
            (-(shot.extent or Span(shot.time, shot.time)).compute_overlap(Span(start, start)), shot.time)
            for shot in shots[max(index - 1, 0) : index + 1]
        )
        is_usable = time not in times[-1:] and time < start + chapter.span.duration / 2
        time = time if distance <= max_seconds and is_usable else round_to_frame(description, start)
        if description.span.start <= time < description.span.end_exclusive:
            times.append(time)
    return times


def _copy_descriptors(old: Description, new: Description) -> Description:
    """Give the parts of each split shot the descriptors of the whole, so that the video need not be decoded again.

    A frame resembles the keyframe before it, or it would have been selected as a keyframe itself.
    """
    old_shots = old.shots
    old_ids = {shot.id for shot in old_shots} | {keyframe.id for shot in old_shots for keyframe in shot.keyframes}

    def copy_to_segment(segment: object) -> object:
        if not isinstance(segment, Shot | Keyframe) or segment.id in old_ids:
            return segment
        start = segment.span.start
        old_shot = old_shots[bisect_right(old_shots, start, key=lambda shot: shot.span.start) - 1]
        if isinstance(segment, Shot):
            return replace(segment, colour=old_shot.colour)
        earlier_keyframes = [keyframe for keyframe in old_shot.keyframes if keyframe.span.start <= start]
        keyframes = earlier_keyframes or old_shot.keyframes[:1]
        return replace(keyframes[-1], id=segment.id, span=segment.span, annotations=()) if keyframes else segment

    return map_segments(new, copy_to_segment)
