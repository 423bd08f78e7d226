"""Rebuild a description for new shot and scene boundaries.

Micro-segments, keyframes, groups, transitions and the index all depend on the boundaries, and are updated with them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, pairwise

from mp7gen.editing.segment_mapping import IdAllocator, transfer_annotations
from mp7gen.model import (
    Boundary,
    Cluster,
    Description,
    Group,
    Keyframe,
    MicroSegment,
    MotionActivity,
    Shot,
    Span,
    Transition,
    baseline,
)
from mp7gen.mpeg7.coverage import find_coverage_flaws
from mp7gen.mpeg7.profile import is_mp7gen_tool

# If a shot gains less than this of a neighbouring shot's micro-segment, that part does not become a micro-segment.
_MIN_MICRO_SEGMENT_SECONDS = Fraction(2, 5)


def can_edit_boundaries(description: Description) -> bool:
    """Return whether a list of boundaries can represent the shots of `description`.

    Another tool's shots may have intentional gaps or overlaps, which boundaries cannot express.
    """
    spans = [shot.span for shot in description.shots]
    return bool(spans) and (
        is_mp7gen_tool(description.tool) or not any(find_coverage_flaws(description.span, spans, in_order=True))
    )


def normalize_structure(description: Description) -> Description:
    """Return `description` with all parts made consistent with its boundaries, as needed after editing the XML."""
    if not can_edit_boundaries(description):
        return description
    return apply_boundaries(description, *baseline.extract_boundaries(description))


def apply_boundaries(old: Description, shots: Sequence[Boundary], scenes: Sequence[Boundary]) -> Description:
    """Return `old` rebuilt with the boundaries `shots` and `scenes`, or `old` itself if nothing changes.

    Both lists must be sorted and begin at the start of the video, and every scene boundary must be a shot boundary. A
    boundary without an id creates a new segment.
    """
    id_allocator = IdAllocator(old)
    shot_builder = _ShotBuilder(old, id_allocator, {boundary.id for boundary in shots})
    ends = [*(boundary.time for boundary in shots[1:]), old.span.end_exclusive]
    shots_with_source_ids = [shot_builder.build_shot(boundary, end) for boundary, end in zip(shots, ends, strict=True)]
    new_shots = [shot for shot, _ in shots_with_source_ids]
    new = replace(
        old,
        scenes=tuple(_build_scenes(old, scenes, shots_with_source_ids, id_allocator)),
        transitions=_build_transitions(old, shots, new_shots, id_allocator),
        index=update_index(old.index, new_shots, id_allocator, indexed_ids=shot_builder.old_ids) if old.index else (),
    )
    if new == old:
        return old
    new = baseline.carry_over_baseline_digests(old, new)
    return transfer_annotations(old, new, lambda span: span)


def round_to_frame(description: Description, time: Fraction) -> Fraction:
    """Round `time` to a frame start at the nominal rate. Exact times at a variable rate require the video itself.

    An audio recording has no frames, so its times are rounded to milliseconds.
    """
    if description.media.is_audio_only:
        return round(time, 3)
    rate, video_start = description.media.frame_rate or 1000, description.span.start
    return video_start + Fraction(round((time - video_start) * rate)) / rate


class _ShotBuilder:
    """Builds the shots for new boundaries from the micro-segments and keyframes of the old shots."""

    def __init__(self, old: Description, id_allocator: IdAllocator, surviving_ids: set[str | None]) -> None:
        self._description, self._id_allocator, self._surviving_ids = old, id_allocator, surviving_ids
        self._shot_by_id = {shot.id: shot for shot in old.shots}
        self._shots = sorted(self._shot_by_id.values(), key=lambda shot: shot.span)
        self._shot_starts = [shot.span.start for shot in self._shots]
        self._used_micro_segment_ids: set[str] = set()
        self.old_ids = self._shot_by_id.keys()
        self._inconsistent_ids = {
            neighbour.id
            for shot in self._shots
            if not _is_consistent(shot)
            for neighbour in self._find_nearby_shots(shot.span)
        }

    def _find_nearby_shots(self, span: Span) -> list[Shot]:
        """Return the shots that overlap `span`, plus one on each side, whose parts an XML edit may have moved."""
        start_index = max(bisect_right(self._shot_starts, span.start) - 2, 0)
        return self._shots[start_index : bisect_left(self._shot_starts, span.end_exclusive) + 1]

    def build_shot(self, boundary: Boundary, end: Fraction) -> tuple[Shot, str]:
        """Return the shot from `boundary` to `end`, and the id of the old shot whose group membership it takes."""
        span, old_shot = Span(boundary.time, end), self._shot_by_id.get(boundary.id or "")
        if old_shot and old_shot.span == span and old_shot.id not in self._inconsistent_ids:
            if (old_shot.confidence, old_shot.confirmed) != (boundary.confidence, boundary.confirmed):
                old_shot = replace(old_shot, confidence=boundary.confidence, confirmed=boundary.confirmed)
            return old_shot, old_shot.id
        nearby_shots = self._find_nearby_shots(span)
        most_overlapping = max(nearby_shots, key=lambda shot: shot.span.compute_overlap(span))
        shot = old_shot or Shot(boundary.id or self._id_allocator.allocate_id("shot"), span)
        new_shot = replace(
            shot,
            span=span,
            confidence=boundary.confidence,
            confirmed=boundary.confirmed,
            activity=_average_activity(most_overlapping.activity, span, nearby_shots),
            micro_segments=self._build_micro_segments(shot.id, span, nearby_shots),
            keyframes=self._build_keyframes(shot.id, span, nearby_shots),
        )
        return new_shot, (old_shot or most_overlapping).id

    def _build_micro_segments(self, shot_id: str, span: Span, nearby_shots: list[Shot]) -> tuple[MicroSegment, ...]:
        """Return micro-segments that tile `span`, cut from those of `nearby_shots`."""
        candidates = [
            (shot.id, micro_segment)
            for shot in nearby_shots
            for micro_segment in shot.micro_segments
            if micro_segment.span.compute_overlap(span) > 0
        ]
        candidates = [
            (owner_id, micro_segment)
            for owner_id, micro_segment in candidates
            if micro_segment.span.compute_overlap(span) >= min(_MIN_MICRO_SEGMENT_SECONDS, micro_segment.span.duration)
            or owner_id == shot_id
        ] or candidates[:1]
        candidate_by_start = {
            max(micro_segment.span.start, span.start): (owner_id, micro_segment)
            for owner_id, micro_segment in candidates
        }
        starts, micro_segments = sorted(candidate_by_start), []
        edges = [span.start, *starts[1:], span.end_exclusive]
        for candidate_start, (start, end) in zip(starts, pairwise(edges), strict=False):
            owner_id, micro_segment = candidate_by_start[candidate_start]
            may_keep_id = owner_id == shot_id or owner_id not in self._surviving_ids
            if may_keep_id and micro_segment.id not in self._used_micro_segment_ids:
                self._used_micro_segment_ids.add(micro_segment.id)
                micro_segments.append(replace(micro_segment, span=Span(start, end)))
            else:
                new_id = self._id_allocator.allocate_id(f"{shot_id}.micro")
                micro_segments.append(MicroSegment(new_id, Span(start, end), micro_segment.moves))
        return tuple(micro_segments)

    def _build_keyframes(self, shot_id: str, span: Span, nearby_shots: list[Shot]) -> tuple[Keyframe, ...]:
        """Return the existing keyframes within `span`, or a new one at its midpoint if nearby shots have keyframes."""
        keyframes = [
            keyframe
            for shot in nearby_shots
            for keyframe in shot.keyframes
            if span.start <= keyframe.span.start < span.end_exclusive
        ]
        # Descriptors are added later, from the video.
        if not keyframes and any(shot.keyframes for shot in nearby_shots):
            start = round_to_frame(self._description, span.start + span.duration / 2)
            start = start if span.start <= start < span.end_exclusive else span.start
            frame_seconds = 1 / (self._description.media.frame_rate or Fraction(25))
            keyframes = [Keyframe(self._id_allocator.allocate_id(f"{shot_id}.key"), Span(start, start + frame_seconds))]
        return tuple(
            replace(keyframe, span=Span(keyframe.span.start, min(keyframe.span.end_exclusive, span.end_exclusive)))
            for keyframe in keyframes
        )


def _average_activity(main: MotionActivity | None, span: Span, shots: list[Shot]) -> MotionActivity | None:
    """Return `main` with the mean intensity of `shots`, weighted by their overlap with `span`."""
    weighted = [
        (max(shot.span.compute_overlap(span), Fraction(0)), shot.activity.intensity) for shot in shots if shot.activity
    ]
    total_seconds = sum(seconds for seconds, _ in weighted)
    if main is None or not total_seconds:
        return main
    return replace(main, intensity=round(sum(seconds * intensity for seconds, intensity in weighted) / total_seconds))


def _is_consistent(shot: Shot) -> bool:
    """Return whether the micro-segments of `shot` tile it and its keyframes lie within it."""
    covered_until = shot.span.start
    for micro_segment in shot.micro_segments:
        if micro_segment.span.start != covered_until:
            return False
        covered_until = micro_segment.span.end_exclusive
    return (not shot.micro_segments or covered_until == shot.span.end_exclusive) and all(
        shot.span.start <= keyframe.span.start and keyframe.span.end_exclusive <= shot.span.end_exclusive
        for keyframe in shot.keyframes
    )


def _iter_shot_ancestors(group: Group, ancestors: tuple[Group, ...] = ()) -> Iterator[tuple[str, tuple[Group, ...]]]:
    """Yield each shot's id with the groups below `group` that contain it, outermost first."""
    for child in group.children:
        if isinstance(child, Group):
            yield from _iter_shot_ancestors(child, (*ancestors, child))
        else:
            yield child.id, ancestors


def _build_scenes(
    old: Description,
    scenes: Sequence[Boundary],
    shots_with_source_ids: list[tuple[Shot, str]],
    id_allocator: IdAllocator,
) -> Iterator[Group]:
    """Yield the scene for each of the `scenes` boundaries, preserving the old groups where possible."""
    ancestors_by_shot = {
        shot_id: ancestors for scene in old.scenes for shot_id, ancestors in _iter_shot_ancestors(scene)
    }
    scene_by_id, used_group_ids = {scene.id: scene for scene in old.scenes}, set()

    def build_children(members: list[tuple[Shot, tuple[Group, ...]]]) -> Iterator[Group | Shot]:
        """Nest `members`, which are (shot, ancestors) pairs, into their groups."""
        for _, group_members in groupby(members, lambda member: member[1][0].id if member[1] else member[0].id):
            run = list(group_members)
            first_shot, first_ancestors = run[0]
            if not first_ancestors:
                yield first_shot
                continue
            group = first_ancestors[0]
            children = tuple(build_children([(shot, ancestors[1:]) for shot, ancestors in run]))
            # Flatten the later part of a group that a scene boundary split, and a group reduced to one child.
            if group.id in used_group_ids or len(children) == 1 < len(group.children):
                yield from children
            else:
                used_group_ids.add(group.id)
                yield replace(group, span=_get_total_span(children), children=children)

    shot_starts = [shot.span.start for shot, _ in shots_with_source_ids]
    start_indices = [bisect_left(shot_starts, scene.time) for scene in scenes]
    members = [(shot, ancestors_by_shot[source_id]) for shot, source_id in shots_with_source_ids]
    for scene, (start_index, end_index) in zip(scenes, pairwise([*start_indices, len(members)]), strict=True):
        children = tuple(build_children(members[start_index:end_index]))
        base_scene = scene_by_id.get(scene.id or "") or Group(
            scene.id or id_allocator.allocate_id("scene"), old.span, ()
        )
        yield replace(
            base_scene,
            span=_get_total_span(children),
            children=children,
            confirmed=scene.confirmed,
            confidence=scene.confidence,
        )


def _get_total_span(children: Sequence[Group | Shot]) -> Span:
    return Span(children[0].span.start, children[-1].span.end_exclusive)


def _build_transitions(
    old: Description, boundaries: Sequence[Boundary], shots: list[Shot], id_allocator: IdAllocator
) -> tuple[Transition, ...]:
    """Return the gradual transitions at `boundaries`, plus the old transitions that start no shot."""
    transition_by_shot = {
        shot_id: opening.transition for shot_id, opening in old.get_shot_openings().items() if opening.transition
    }
    attached_ids = {transition.id for transition in transition_by_shot.values()}
    transitions = [transition for transition in old.transitions if transition.id not in attached_ids]
    for boundary, shot in zip(boundaries, shots, strict=True):
        if boundary.extent and boundary.kind:
            base_transition = transition_by_shot.get(shot.id) or Transition(
                id_allocator.allocate_id("transition"), boundary.extent, boundary.kind
            )
            transitions.append(replace(base_transition, span=boundary.extent, kind=boundary.kind))
    is_unchanged = set(transitions) == set(old.transitions)
    return old.transitions if is_unchanged else tuple(sorted(transitions, key=lambda transition: transition.span))


def update_index(
    index: tuple[Cluster, ...], shots: Sequence[Shot], id_allocator: IdAllocator, *, indexed_ids: Container[str]
) -> tuple[Cluster, ...]:
    """Return `index` restricted to `shots`, with a new single-shot cluster for each shot not in `indexed_ids`."""
    shot_ids = {shot.id for shot in shots}

    def prune_clusters(clusters: tuple[Cluster, ...]) -> tuple[Cluster, ...]:
        pruned_clusters = (
            Cluster(cluster.id, (*filter(shot_ids.__contains__, cluster.shot_ids),), prune_clusters(cluster.clusters))
            for cluster in clusters
        )
        return tuple(cluster for cluster in pruned_clusters if cluster.shot_ids or cluster.clusters)

    return prune_clusters(index) + tuple(
        Cluster(id_allocator.allocate_id("cluster"), (shot.id,)) for shot in shots if shot.id not in indexed_ids
    )


def clamp_transitions(boundaries: Sequence[Boundary], video_span: Span) -> list[Boundary]:
    """Return `boundaries` with each gradual transition shortened so that it covers no other boundary."""
    clamped: list[Boundary] = []
    previous_time = video_span.start
    for boundary, next_time in zip(boundaries, [*(later.time for later in boundaries[1:]), None], strict=True):
        if extent := boundary.extent:
            end = extent.end_exclusive
            if end >= (next_time or video_span.end_exclusive):
                end = (boundary.time + next_time) / 2 if next_time else video_span.end_exclusive
            start = extent.start
            if start <= previous_time:
                start = min((previous_time + boundary.time) / 2, boundary.time)
            boundary = replace(boundary, extent=Span(start, end))
        previous_time = boundary.time
        clamped.append(boundary)
    return clamped
