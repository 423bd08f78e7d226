"""Merge the manually edited shot and scene boundaries of an old description into a new analysis."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from mp7gen.editing.merge.time_mapping import VersionTimeMap
from mp7gen.editing.restructuring import clamp_transitions
from mp7gen.editing.segment_mapping import format_earlier_version_prefix
from mp7gen.model import Baseline, Boundary, Description, Span, TransitionKind, baseline
from mp7gen.model.baseline import StructurePart
from mp7gen.model.segments import get_title_and_annotations
from mp7gen.model.time_span import merge_spans

# A new boundary within this distance of a preserved boundary is treated as the same boundary.
_BOUNDARY_TOLERANCE_FRAMES = 2


class MergedBoundaries(NamedTuple):
    """The result of `merge_boundaries`. `orphaned_annotations` name the manual boundaries on removed footage."""

    shots: list[Boundary]
    scenes: list[Boundary]
    baseline: Baseline | None
    orphaned_annotations: list[str]


def _find_manual_boundaries(boundaries: list[Boundary], detected: Sequence[Boundary] | None) -> list[Boundary]:
    """Return the `boundaries` that differ from the `detected` ones, or the confirmed ones if `detected` is None."""
    if detected is None:
        return [boundary for boundary in boundaries if boundary.confirmed]
    return baseline.find_edited_boundaries(boundaries, tuple(detected))


def find_edited_spans(boundaries: list[Boundary], detected: Sequence[Boundary] | None, end: Fraction) -> set[Span]:
    """Return the spans of the segments that start or end at a manual boundary, or that contain a deleted boundary."""
    edge_times = [*(boundary.time for boundary in boundaries), end]
    segment_indices = {
        bisect_left(edge_times, boundary.time) - side
        for boundary in _find_manual_boundaries(boundaries, detected)
        for side in (0, 1)
    }
    current_times = set(edge_times)
    segment_indices |= {
        bisect_right(edge_times, boundary.time) - 1 for boundary in detected or () if boundary.time not in current_times
    }
    return {Span(edge_times[index], edge_times[index + 1]) for index in segment_indices if 0 <= index < len(boundaries)}


def replace_unprotected_scenes(
    scenes: Iterable[Boundary], new_scenes: Iterable[Boundary], is_protected: Callable[[Fraction], bool]
) -> list[Boundary]:
    """Return the protected `scenes` and all of `new_scenes`, in time order."""
    return sorted([*(scene for scene in scenes if is_protected(scene.time)), *new_scenes], key=lambda scene: scene.time)


def build_scene_protection_test(
    description: Description, scenes: list[Boundary], recorded: Baseline
) -> Callable[[Fraction], bool]:
    """Return a function that tells whether a time is at an edge of, or inside, a scene that a person edited.

    `scenes` and `recorded` are the scene boundaries and the baseline of `description`. Setting or deleting a title, or
    an annotation, counts as an edit, and the start of the video is always protected.
    """
    edited_spans = find_edited_spans(scenes, recorded.scenes, description.span.end_exclusive)
    edited_spans |= {
        scene.span for scene in description.scenes if get_title_and_annotations(scene) or scene.is_title_deleted
    }
    edited_spans |= {part.span for part in baseline.find_edited_parts(description) if part.kind == "groups"}
    protected_spans = merge_spans(edited_spans, Fraction(0))

    def is_protected(time: Fraction) -> bool:
        index = bisect_right(protected_spans, time, key=lambda span: span.start) - 1
        return time == description.span.start or (index >= 0 and time <= protected_spans[index].end_exclusive)

    return is_protected


class _BoundarySplicer:
    """Replaces the new boundaries of one level with the old ones, within the `preserved_spans` of the old video."""

    def __init__(
        self,
        old: Description,
        new: Description,
        time_map: VersionTimeMap,
        preserved_spans: Iterable[Span],
        *,
        is_scene_level: bool,
    ) -> None:
        self._old_span, self._new_span, self._time_map = old.span, new.span, time_map
        self._preserved_spans, self._is_scene_level = sorted(preserved_spans), is_scene_level
        self._tolerance = _BOUNDARY_TOLERANCE_FRAMES / (new.media.frame_rate or Fraction(25))

    def map_boundary(self, old: Sequence[Boundary], index: int) -> Boundary | None:
        """Return `old[index]` in the new video's time, or None if the footage that it starts was removed."""
        boundary = old[index]
        time = self._time_map.map_boundary(boundary.time)
        if time is None and self._is_scene_level:  # A scene that lost its first shots starts at the remaining ones.
            end = old[index + 1].time if index + 1 < len(old) else self._old_span.end_exclusive
            ranges = self._time_map.map_ranges(Span(boundary.time, end), across_edits=True)
            time = max(ranges, key=lambda span: span.duration).start if ranges else None
        if time is None:
            return None
        extent = boundary.extent and self._time_map.map_span(boundary.extent)
        if boundary.extent and not (extent and extent.start <= time <= extent.end_exclusive and extent.duration):
            return replace(boundary, time=time, kind=TransitionKind.CUT, extent=None)
        return replace(boundary, time=time, extent=extent)

    def _iter_preserved_boundaries(self, old: Sequence[Boundary]) -> Iterator[Boundary]:
        old_times = [boundary.time for boundary in old]
        for span in self._preserved_spans:
            for index in range(bisect_left(old_times, span.start), bisect_right(old_times, span.end_exclusive)):
                if (boundary := self.map_boundary(old, index)) and (index or not self._is_extended_at(boundary.time)):
                    yield boundary

    def _is_extended_at(self, time: Fraction) -> bool:
        """Return whether only added footage precedes `time`. The old video's start is then not a known boundary."""
        return time > self._new_span.start and not self._time_map.invert().map_span(Span(self._new_span.start, time))

    def splice_boundaries(self, old: Sequence[Boundary], new: Sequence[Boundary]) -> list[Boundary]:
        """Return the `old` boundaries within and at the edges of the preserved spans, and the `new` ones elsewhere.

        A new cut close to a preserved boundary is dropped, as is a gradual transition that touches one. A new boundary
        where the new version interrupts a preserved shot is kept.
        """
        new_times, tolerance = [boundary.time for boundary in new], self._tolerance
        new_by_time = dict(zip(new_times, new, strict=True))
        default_kind = TransitionKind.CUT if new[-1].kind or old[-1].kind else None
        preserved_by_time = {
            boundary.time: replace(
                boundary,
                kind=boundary.kind or default_kind,
                id=new_by_time[boundary.time].id if boundary.time in new_by_time else None,
            )
            for boundary in self._iter_preserved_boundaries(old)
        }
        for time in preserved_by_time:
            first_index = max(bisect_left(new_times, time - tolerance) - 1, 0)
            for boundary in new[first_index : bisect_right(new_times, time + tolerance) + 1]:
                extent = boundary.extent or Span(boundary.time - tolerance, boundary.time + tolerance)
                if extent.start <= time <= extent.end_exclusive:
                    new_by_time.pop(boundary.time, None)
        for span in self._preserved_spans:
            for new_range in self._time_map.map_ranges(span, across_edits=self._is_scene_level):
                # No splice can lie at the start or the end of the video.
                start = new_range.start + (tolerance if new_range.start > self._new_span.start else 0)
                end = new_range.end_exclusive
                end -= tolerance if end < self._new_span.end_exclusive else 0
                for time in new_times[bisect_right(new_times, start) : bisect_left(new_times, end)]:
                    new_by_time.pop(time, None)
        inner_boundaries = (
            boundary
            for time, boundary in sorted((new_by_time | preserved_by_time).items())
            if self._new_span.start < time < self._new_span.end_exclusive
        )
        first_boundary = self.map_boundary(old, 0)
        is_start_confirmed = bool(first_boundary and first_boundary.confirmed and first_boundary.time == new[0].time)
        return clamp_transitions(
            [replace(new[0], confirmed=new[0].confirmed or is_start_confirmed), *inner_boundaries], self._new_span
        )

    def iter_orphaned_annotations(self, old: list[Boundary], detected: Sequence[Boundary] | None) -> Iterator[str]:
        """Yield an annotation for each manually set or deleted boundary whose footage the new video lacks."""
        level = "scene" if self._is_scene_level else "shot"
        ends = [*(boundary.time for boundary in old[1:]), self._old_span.end_exclusive]
        manual_boundaries = set(_find_manual_boundaries(old, detected))
        detected_times = [boundary.time for boundary in detected or ()]
        for index, (boundary, end) in enumerate(zip(old, ends, strict=True)):
            prefix = format_earlier_version_prefix(Span(boundary.time, end))
            if boundary in manual_boundaries:
                mapped = self.map_boundary(old, index)
                if mapped is None or (index and mapped.time == self._new_span.start):
                    yield f"{prefix}: a {level} that started with a manual {boundary.kind or 'boundary'}"
            deleted_times = detected_times[
                bisect_right(detected_times, boundary.time) : bisect_left(detected_times, end)
            ]
            is_moved_boundary = boundary in manual_boundaries or (
                old[index + 1 :] and old[index + 1] in manual_boundaries
            )
            if not is_moved_boundary and any(self._time_map.map_boundary(time) is None for time in deleted_times):
                yield f"{prefix}: {level}s that were joined manually"


def snap_scenes_to_shots(scenes: Sequence[Boundary], shots: Sequence[Boundary]) -> list[Boundary]:
    """Return the `scenes` boundaries, each moved to the nearest of the `shots` boundaries."""
    shot_times, scene_by_time = [shot.time for shot in shots], {}
    for scene in reversed(scenes):
        next_index = bisect_left(shot_times, scene.time)
        time = min(shot_times[max(next_index - 1, 0) : next_index + 1], key=lambda time: abs(time - scene.time))
        scene_by_time[time] = replace(scene, time=time)
    return [scene for _, scene in sorted(scene_by_time.items())]


def merge_boundaries(
    old: Description,
    new: Description,
    time_map: VersionTimeMap,
    edited_parts: Sequence[StructurePart],
    *,
    preserve_all: bool,
) -> MergedBoundaries:
    """Return the boundaries of `new`, except around the manual boundaries and `edited_parts` of `old`.

    If `preserve_all` is true, every shot and scene of `old` is treated as edited.
    """
    old_shots, old_scenes = baseline.extract_boundaries(old)
    new_shots, new_scenes = baseline.extract_boundaries(new)
    detected_shots, detected_scenes = (old.baseline.shots, old.baseline.scenes) if old.baseline else (None, None)
    regrouped_spans = {part.span for part in edited_parts if part.kind == "groups"}
    whole_scenes = [scene for scene in old.scenes if scene.span in regrouped_spans or preserve_all]
    scene_spans = find_edited_spans(old_scenes, detected_scenes, old.span.end_exclusive)
    scene_spans |= {scene.span for scene in whole_scenes}
    shot_spans = find_edited_spans(old_shots, detected_shots, old.span.end_exclusive)
    shot_spans |= {part.span for part in edited_parts if part.kind in ("camera", "keyframes")}
    shot_spans |= {shot.span for scene in whole_scenes for shot in scene.shots()}
    shot_spans |= {Span(time, time) for span in scene_spans for time in (span.start, span.end_exclusive)}
    shot_splicer = _BoundarySplicer(old, new, time_map, shot_spans, is_scene_level=False)
    scene_splicer = _BoundarySplicer(old, new, time_map, scene_spans, is_scene_level=True)
    shots = shot_splicer.splice_boundaries(old_shots, new_shots)

    def splice_scenes(old_boundaries: Sequence[Boundary], new_boundaries: Sequence[Boundary]) -> list[Boundary]:
        return scene_splicer.splice_boundaries(old_boundaries, snap_scenes_to_shots(new_boundaries, shots))

    merged_baseline = None
    if new.baseline and (old.baseline or not preserve_all):
        # Splice the baselines in the same way, because manual edits are detected as differences from the baseline.
        merged_baseline = replace(
            new.baseline,
            shots=_clear_confirmed_flags(
                shot_splicer.splice_boundaries(detected_shots or old_shots, new.baseline.shots)
            ),
            scenes=_clear_confirmed_flags(splice_scenes(detected_scenes or old_scenes, new.baseline.scenes)),
            inherited=new.baseline.inherited or preserve_all,
        )
    orphaned_annotations = [
        *shot_splicer.iter_orphaned_annotations(old_shots, detected_shots),
        *scene_splicer.iter_orphaned_annotations(old_scenes, detected_scenes),
    ]
    scenes = snap_scenes_to_shots(splice_scenes(old_scenes, new_scenes), shots)
    return MergedBoundaries(shots, scenes, merged_baseline, orphaned_annotations)


def _clear_confirmed_flags(boundaries: Iterable[Boundary]) -> tuple[Boundary, ...]:
    return tuple(replace(boundary, confirmed=False) for boundary in boundaries)
