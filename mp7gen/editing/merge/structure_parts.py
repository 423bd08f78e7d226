"""Merge manual edits to camera motion, keyframes, groups, stretches and the index.

`mp7gen edit` has no action for these parts: they are edited in the XML or in Python.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from mp7gen.editing.merge.time_mapping import VersionTimeMap
from mp7gen.editing.merge.version_identity import is_same_file
from mp7gen.editing.restructuring import update_index
from mp7gen.editing.segment_mapping import IdAllocator, format_earlier_version_prefix, preserve_segment_ids
from mp7gen.model import Description, Group, Keyframe, MicroSegment, Shot, Span, Stretch, StretchKind, baseline
from mp7gen.model.baseline import StructurePart
from mp7gen.model.segments import list_scenes_and_shots, map_segments

_PART_DESCRIPTIONS = {
    "groups": "a scene with manually edited groups",
    "camera": "a shot with manually edited camera motion",
    "keyframes": "a shot with manually chosen keyframes",
    "stretch": "a manually edited stretch",
}


def merge_edited_parts(
    old: Description,
    new: Description,
    edited_parts: list[StructurePart],
    time_map: VersionTimeMap,
    stale_spans: Container[Span],
) -> tuple[Description, list[str]]:
    """Return `new` with the segment ids and `edited_parts` of `old`, and an annotation for each part that it lacks.

    The shots at `stale_spans` have the colour descriptor of another shot, so they take the one from `old`.
    """
    merged_edited_parts = baseline.find_edited_parts(new)
    stretches, deleted_digests = _merge_stretches(old, new, edited_parts, time_map)
    new = preserve_segment_ids(old, replace(new, stretches=stretches), time_map.map_span)
    edited_keys = {(part.kind, part.segment_id) for part in edited_parts}
    old_by_id = {part.id: part for part in list_scenes_and_shots(old)}
    id_allocator = IdAllocator(old, new)

    def restore_segment_parts(segment: Any) -> Any:
        old_segment = old_by_id.get(segment.id)
        if (
            old_segment is None
            or isinstance(old_segment, Group) != isinstance(segment, Group)
            or time_map.map_span(old_segment.span) != segment.span
        ):
            return segment
        if isinstance(old_segment, Group):
            shot_by_id = {shot.id: shot for shot in segment.shots()}
            has_same_shots = list(shot_by_id) == [shot.id for shot in old_segment.shots()]
            if ("groups", old_segment.id) in edited_keys and has_same_shots:
                merged_edited_parts.append(StructurePart("groups", old_segment.id, segment.span, ""))
                return replace(segment, children=_rebuild_group(old_segment, shot_by_id).children)
            return segment
        if segment.span in stale_spans:
            segment = replace(segment, colour=old_segment.colour or segment.colour)
        if ("camera", old_segment.id) in edited_keys and (
            micro_segments := _map_micro_segments(old_segment.micro_segments, segment.span, time_map)
        ):
            merged_edited_parts.append(StructurePart("camera", old_segment.id, segment.span, ""))
            segment = replace(
                segment,
                micro_segments=micro_segments,
                activity=old_segment.activity,
            )
        keyframes = tuple(_iter_mapped_keyframes(old_segment.keyframes, segment.span, time_map))
        if ("keyframes", old_segment.id) in edited_keys and keyframes:
            merged_edited_parts.append(StructurePart("keyframes", old_segment.id, segment.span, ""))
        elif any(keyframe.color_layout for keyframe in segment.keyframes) or not keyframes:
            return replace(segment, colour=segment.colour or old_segment.colour)
        return replace(
            segment,
            keyframes=keyframes,
            colour=segment.colour or old_segment.colour,
        )

    new = map_segments(new, restore_segment_parts)
    if ("index", "") in edited_keys:
        merged_edited_parts.append(StructurePart("index", "", new.span, ""))
        new = replace(new, index=update_index(old.index, new.shots, id_allocator, indexed_ids=old_by_id))
    merged_edited_parts += [
        StructurePart("stretch", stretch.id, span, baseline.compute_stretch_digest(replace(stretch, span=span)))
        for stretch in old.stretches
        if ("stretch", stretch.id) in edited_keys and (span := time_map.map_span(stretch.span))
    ]
    merged_keys = {part[:2] for part in merged_edited_parts}
    orphaned_annotations = [
        f"{format_earlier_version_prefix(part.span)}: {_PART_DESCRIPTIONS[part.kind]}"
        for part in edited_parts
        if part[:2] not in merged_keys and not is_same_file(old, new)
    ]
    return baseline.update_baseline_digests(new, merged_edited_parts, deleted_digests), orphaned_annotations


def _map_micro_segments(
    micro_segments: Sequence[MicroSegment], shot_span: Span, time_map: VersionTimeMap
) -> tuple[MicroSegment, ...]:
    """Return the `micro_segments` that the new video has within `shot_span`, adjusted to tile it."""
    segment_by_start = {
        max(span.start, shot_span.start): micro_segment
        for micro_segment in micro_segments
        if (span := time_map.map_span(micro_segment.span)) and span.compute_overlap(shot_span) > 0
    }
    starts = sorted(segment_by_start)
    edges = [shot_span.start, *starts[1:], shot_span.end_exclusive]
    return tuple(
        replace(segment_by_start[start], span=Span(*edge_pair))
        for start, edge_pair in zip(starts, pairwise(edges), strict=False)
    )


def _iter_mapped_keyframes(
    keyframes: Iterable[Keyframe], shot_span: Span, time_map: VersionTimeMap
) -> Iterator[Keyframe]:
    """Yield the `keyframes` that the new video has within `shot_span`."""
    for keyframe in keyframes:
        span = time_map.map_span(keyframe.span)
        if span and shot_span.start <= span.start < shot_span.end_exclusive:
            # At a lower frame rate, both ends may round to the same frame.
            end = span.start + (span.duration or keyframe.span.duration)
            yield replace(keyframe, span=Span(span.start, min(end, shot_span.end_exclusive)))


def _rebuild_group(group: Group, shot_by_id: dict[str, Shot]) -> Group:
    """Return `group` with each shot replaced by its entry in `shot_by_id`."""
    children = tuple(
        shot_by_id[child.id] if isinstance(child, Shot) else _rebuild_group(child, shot_by_id)
        for child in group.children
    )
    return replace(group, span=Span(children[0].span.start, children[-1].span.end_exclusive), children=children)


def _merge_stretches(
    old: Description, new: Description, edited_parts: list[StructurePart], time_map: VersionTimeMap
) -> tuple[tuple[Stretch, ...], list[str]]:
    """Return the merged stretches, and the digests of the stretches in `new` that were manually deleted from `old`."""
    edited_ids = {part.segment_id for part in edited_parts if part.kind == "stretch"}
    id_allocator = IdAllocator(old, new)
    # An analysis that skipped frames cannot rule out corruption that an earlier analysis found.
    preserve_lost = old.media.sha256 == new.media.sha256 and not new.fully_checked
    preserved_stretches = [
        Stretch(id_allocator.allocate_id("stretch"), span, stretch.kind)
        for stretch in old.stretches
        if stretch.id in edited_ids or (preserve_lost and stretch.kind is StretchKind.LOST)
        if (span := time_map.map_span(stretch.span)) and span.start >= new.span.start
        if span.end_exclusive <= new.span.end_exclusive or stretch.kind is StretchKind.LOST
    ]
    old_deleted_digests, inverse_map = set(baseline.find_deleted_digests(old)), time_map.invert()
    deleted_digests = [
        baseline.compute_stretch_digest(stretch)
        for stretch in new.stretches
        if (old_span := inverse_map.map_span(stretch.span))
        and baseline.compute_stretch_digest(replace(stretch, span=old_span)) in old_deleted_digests
    ]
    new_stretches = [
        stretch
        for stretch in new.stretches
        if baseline.compute_stretch_digest(stretch) not in deleted_digests
        and not any(
            preserved.kind is stretch.kind and preserved.span.compute_overlap(stretch.span) == stretch.span.duration
            for preserved in preserved_stretches
        )
    ]
    stretches = sorted([*new_stretches, *preserved_stretches], key=lambda stretch: (stretch.span, stretch.kind))
    return tuple(stretches), deleted_digests
