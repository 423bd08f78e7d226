"""List, traverse and transform the segments of a description."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from operator import is_not
from typing import Any, NamedTuple

from mp7gen.model import Cue, Description, Group, Keyframe, MicroSegment, Motion, Shot, Span, Stretch, Track, Transition

Segment = Group | Shot | MicroSegment | Keyframe | Transition | Stretch | Cue


class SegmentLevel(StrEnum):
    """The type of a segment, and so the granularity of a search or an export."""

    VIDEO = "video"
    SCENE = "scene"
    GROUP = "group"
    SHOT = "shot"
    MICRO_SEGMENT = "micro-segment"
    KEYFRAME = "keyframe"
    TRANSITION = "transition"
    STRETCH = "stretch"
    CUE = "cue"
    MOVE = "move"  # exists only in the catalog: the micro-segments of one `ContinuousMove`


LEVELS = tuple(SegmentLevel)


def iter_nested_groups(parent: Group) -> Iterator[Group]:
    """Yield the groups at any depth below `parent`, in pre-order."""
    for child in parent.children:
        if isinstance(child, Group):
            yield child
            yield from iter_nested_groups(child)


def group_segments_by_level(description: Description) -> dict[SegmentLevel, Sequence[Segment]]:
    """Return the segments of `description` at every level except VIDEO and MOVE."""
    shots = description.shots
    return {
        SegmentLevel.SCENE: description.scenes,
        SegmentLevel.GROUP: [group for scene in description.scenes for group in iter_nested_groups(scene)],
        SegmentLevel.SHOT: shots,
        SegmentLevel.MICRO_SEGMENT: [micro_segment for shot in shots for micro_segment in shot.micro_segments],
        SegmentLevel.KEYFRAME: [keyframe for shot in shots for keyframe in shot.keyframes],
        SegmentLevel.TRANSITION: description.transitions,
        SegmentLevel.STRETCH: description.stretches,
        SegmentLevel.CUE: [cue for track in description.tracks for cue in track.cues],
    }


def get_title_and_annotations(segment: Segment) -> tuple[str, ...]:
    """Return the title of `segment`, if it has one, followed by its annotations."""
    title = segment.title if isinstance(segment, Group | Shot) else None
    return (title, *segment.annotations) if title else segment.annotations


def select_central_time(candidate_seconds: Iterable[float], start: float, end: float) -> float:
    """Return the candidate from `start` up to `end` that is nearest to their midpoint, or else the midpoint."""
    # `start` may have been rounded up to a microsecond.
    times_in_range = (time for time in candidate_seconds if start - 1e-6 <= time < end)
    return min(times_in_range, key=lambda time: abs(2 * time - start - end), default=(start + end) / 2)


def list_scenes_and_shots(description: Description) -> list[Group | Shot]:
    return [*description.scenes, *description.shots]


def iter_segments(description: Description) -> Iterator[Segment]:
    for segments in group_segments_by_level(description).values():
        yield from segments


_CHILD_FIELDS_BY_TYPE: dict[type, tuple[str, ...]] = {
    Description: ("scenes", "transitions", "stretches", "tracks"),
    Group: ("children",),
    Shot: ("micro_segments", "keyframes"),
    Track: ("cues",),
}


def map_segments(description: Description, transform: Callable[[Any], Any]) -> Description:
    """Return `description` with `transform` applied to every segment, children before their parent."""

    def visit_node(node: Any) -> Any:
        for field_name in _CHILD_FIELDS_BY_TYPE.get(type(node), ()):
            old_children = getattr(node, field_name)
            new_children = tuple(map(visit_node, old_children))
            if any(map(is_not, old_children, new_children, strict=True)):
                node = replace(node, **{field_name: new_children})
        return node if isinstance(node, Description | Track) else transform(node)

    result: Description = visit_node(description)
    return result


def remove_segments(description: Description, segment_ids: Container[str]) -> Description:
    """Return `description` without the segments that have `segment_ids`. Nothing is adjusted to fill the gaps."""

    def visit_node(node: Any) -> Any:
        children_by_field = {
            field_name: tuple(visit_node(child) for child in getattr(node, field_name) if child.id not in segment_ids)
            for field_name in _CHILD_FIELDS_BY_TYPE.get(type(node), ())
        }
        return replace(node, **children_by_field) if children_by_field else node

    result: Description = visit_node(description)
    return result


class ContinuousMove(NamedTuple):
    """One uninterrupted camera motion, which may cover several micro-segments.

    For example, a pan during which a zoom starts is two micro-segments but one continuous pan.
    """

    motion: Motion
    span: Span
    amount: float  # the duration-weighted mean of `CameraMove.amount`
    first_micro_segment: MicroSegment


def find_continuous_moves(shot: Shot) -> list[ContinuousMove]:
    """Merge the main moves of adjacent micro-segments in `shot`, and return them in order of start time."""
    moves: list[ContinuousMove] = []
    last_index_by_motion: dict[Motion, int] = {}
    for micro_segment in shot.micro_segments:
        for move in micro_segment.main_moves:
            move_index = last_index_by_motion.get(move.motion)
            if move_index is None or moves[move_index].span.end_exclusive != micro_segment.span.start:
                last_index_by_motion[move.motion] = len(moves)
                moves.append(ContinuousMove(move.motion, micro_segment.span, move.amount, micro_segment))
                continue
            previous_move = moves[move_index]
            span = Span(previous_move.span.start, micro_segment.span.end_exclusive)
            weight = float(micro_segment.span.duration / (span.duration or 1))
            moves[move_index] = previous_move._replace(
                span=span, amount=previous_move.amount + weight * (move.amount - previous_move.amount)
            )
    return moves
