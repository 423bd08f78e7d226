"""Convert another tool's nesting, labels and times of segments to those of mp7gen's profile.

Gaps and overlaps are kept, and a video with no segments and no descriptors gets no shots.
"""

from bisect import bisect_right
from fractions import Fraction

from mp7gen.mpeg7.profile import DECOMPOSITIONS, STRETCH_TERMS, TRANSITION_TERMS
from mp7gen.mpeg7.read.hierarchy_builder import KEYFRAME_DESCRIPTORS, get_node_span
from mp7gen.mpeg7.read.segment_reader import SegmentNode

# Markers are transitions and stretches, which are outside the table of contents.
_MARKER_TERMS = TRANSITION_TERMS | STRETCH_TERMS
_ALLOWED_NESTINGS = {
    (parent_term, child_term)
    for parent_terms, child_terms in DECOMPOSITIONS.values()
    for parent_term in parent_terms
    for child_term in child_terms
}


def is_normalized(segment: SegmentNode) -> bool:
    """Return whether every descendant of `segment` has a time and a term, and is nested as the profile requires."""
    for decomposition in segment.decompositions:
        for child in decomposition:
            if (segment.term, child.term) not in _ALLOWED_NESTINGS or child.end is None or not is_normalized(child):
                return False
    return True


def normalize_segments(video: SegmentNode) -> list[list[SegmentNode]]:
    """Restructure `video` in place. Return the lists that are parallel to the table of contents, such as speech."""
    parallel_lists: list[list[SegmentNode]] = []
    declared_extent = [] if video.start is None else [SegmentNode(start=video.start, end=video.end)]
    _fill_missing_times(video, is_video=True)
    unassigned_nodes: list[SegmentNode] = []
    node_lists = _extract_structure_lists(video, unassigned_nodes)
    top_level_nodes = _build_table_of_contents(video, node_lists, unassigned_nodes, parallel_lists)
    if not top_level_nodes and (
        video.descriptors or video.motions or any(node.term not in _MARKER_TERMS for node in unassigned_nodes)
    ):
        single_shot = SegmentNode(
            None, "shot", video.start, video.end, descriptors=video.descriptors, motions=video.motions
        )
        _convert_to_shot(single_shot, unassigned_nodes)
        top_level_nodes = [single_shot]
    elif top_level_nodes:
        unassigned_nodes += _build_micro_segments(video)
    shots = sorted(
        (shot for node in top_level_nodes for shot in node.iter_nodes() if shot.term == "shot"), key=_get_start
    )
    shot_starts = [_get_start(shot) for shot in shots]
    for node in unassigned_nodes:
        if node.term not in _MARKER_TERMS:
            _add_to_shot(node, shots[max(bisect_right(shot_starts, _get_start(node)) - 1, 0)])
    scenes = _group_shots_into_scenes(top_level_nodes)
    markers = sorted(
        (node for node in unassigned_nodes if node.term in _MARKER_TERMS and not _is_cut(node)), key=_get_start
    )
    for node in markers:
        node.decompositions = []
    if declared_extent or scenes or markers:
        # A lost stretch may lie outside the video, as it does in a truncated file.
        inner_markers = [marker for marker in markers if marker.term != "lost"]
        _set_span_to_cover(video, declared_extent + scenes + inner_markers or markers)
    video.decompositions = [scenes, markers]
    return parallel_lists


def _is_cut(segment: SegmentNode) -> bool:
    """Return whether `segment` marks a cut. The model does not store cuts: a boundary without a transition is one."""
    return segment.term == "cut" or (segment.term in TRANSITION_TERMS and segment.start == segment.end)


def _get_start(segment: SegmentNode) -> Fraction:
    return segment.start or Fraction(0)


def _fill_missing_times(segment: SegmentNode, *, is_video: bool = False) -> None:
    """Set the start and end of `segment` and of its descendants so that each covers its children."""
    for decomposition in segment.decompositions:
        _fill_child_times(decomposition, segment, is_top_level=is_video)
    nodes = [child for decomposition in segment.decompositions for child in decomposition]
    if segment.start is not None:
        nodes.append(segment)
    else:
        nodes += [move for move in _build_micro_segments(segment) if move.start is not None]
    if nodes or is_video:
        _set_span_to_cover(segment, nodes or [segment])


def _fill_child_times(children: list[SegmentNode], parent: SegmentNode, *, is_top_level: bool) -> None:
    """Infer the missing times of `children`, and sort the list in place.

    A child that still has no time is removed, and its text is added to the annotations of `parent`.
    """
    starts = sorted({child.start for child in children if child.start is not None})
    for child in children:
        if child.start is None:
            child.start = parent.start if child.term == "keyframe" else None
        elif child.end is None and child.term not in _MARKER_TERMS and child.term != "keyframe":
            if child.term is None and not is_top_level and not child.decompositions:
                child.term = "keyframe"  # a time point inside a segment
            else:  # extend it to the start of the next child
                next_index = bisect_right(starts, child.start)
                end = starts[next_index] if next_index < len(starts) else parent.end
                child.end = max(child.start, end or child.start)
        _fill_missing_times(child)
        if child.start is None:
            parent.annotations += child.list_texts()
    children[:] = sorted((child for child in children if child.start is not None), key=_get_start)


def _extract_structure_lists(segment: SegmentNode, unassigned_nodes: list[SegmentNode]) -> list[list[SegmentNode]]:
    """Return the lists of scenes or shots in `segment`.

    Its keyframes, micro-segments, transitions and stretches are appended to `unassigned_nodes`.
    """
    node_lists = []
    for decomposition in segment.decompositions:
        structure_nodes: list[SegmentNode] = []
        for child in decomposition:
            if child.term in _MARKER_TERMS or child.term in ("keyframe", "microsegment"):
                unassigned_nodes.append(child)
            else:
                structure_nodes.append(child)
        if structure_nodes:
            node_lists.append(structure_nodes)
    return node_lists


def _build_table_of_contents(
    parent: SegmentNode,
    node_lists: list[list[SegmentNode]],
    unassigned_nodes: list[SegmentNode],
    parallel_lists: list[list[SegmentNode]],
) -> list[SegmentNode]:
    """Choose one of `node_lists` as the table of contents, and convert each of its nodes to a group or a shot.

    A flat list of scenes is merged with a flat list of shots. Any other list is appended to `parallel_lists`.
    """
    if not node_lists:
        return []
    main_list = max(
        node_lists,
        key=lambda nodes: any(descendant.term == "shot" for node in nodes for descendant in node.iter_nodes()),
    )
    for node in main_list:
        unassigned_children: list[SegmentNode] = []
        child_lists = [] if node.term == "shot" else _extract_structure_lists(node, unassigned_children)
        if child_lists:
            unassigned_nodes += unassigned_children + _build_micro_segments(node)
            node.decompositions = [_build_table_of_contents(node, child_lists, unassigned_nodes, parallel_lists)]
            node.term = "group"
        else:
            _convert_to_shot(node, unassigned_nodes)
    for other_list in node_lists:
        if other_list is main_list:
            continue
        if all(node.term == "scene" for node in other_list) and all(node.term == "shot" for node in main_list):
            main_list = _assign_shots_to_scenes(main_list, other_list)
        else:
            parallel_lists.append([node for root_node in other_list for node in root_node.iter_nodes()])
    return main_list


def _assign_shots_to_scenes(shots: list[SegmentNode], scenes: list[SegmentNode]) -> list[SegmentNode]:
    """Make each of `shots` a child of the scene that contains its midpoint, and return `scenes`."""
    scene_starts = [_get_start(scene) for scene in scenes]
    for scene in scenes:
        scene.term, scene.decompositions = "group", [[]]
    for shot in shots:
        midpoint = _get_start(shot) + get_node_span(shot).duration / 2
        scenes[max(bisect_right(scene_starts, midpoint) - 1, 0)].decompositions[0].append(shot)
    for scene in scenes:
        if scene.decompositions[0]:
            _set_span_to_cover(scene, scene.decompositions[0])
    return scenes


def _set_span_to_cover(parent: SegmentNode, nodes: list[SegmentNode]) -> None:
    spans = list(map(get_node_span, nodes))
    parent.start, parent.end = min(span.start for span in spans), max(span.end_exclusive for span in spans)


def _group_shots_into_scenes(top_level_nodes: list[SegmentNode]) -> list[SegmentNode]:
    """Return `top_level_nodes` with each run of consecutive ungrouped shots wrapped in a new scene."""
    scenes: list[SegmentNode] = []
    created_scenes: list[SegmentNode] = []
    for node in top_level_nodes:
        if node.term != "shot":
            scenes.append(node)
        elif scenes and created_scenes and scenes[-1] is created_scenes[-1]:
            created_scenes[-1].decompositions[0].append(node)
        else:
            created_scenes.append(SegmentNode(term="scene", decompositions=[[node]]))
            scenes.append(created_scenes[-1])
    for created_scene in created_scenes:
        _set_span_to_cover(created_scene, created_scene.decompositions[0])
    return scenes


def _convert_to_shot(shot: SegmentNode, unassigned_nodes: list[SegmentNode]) -> None:
    """Make `shot` a shot in place. Its decompositions become [micro-segments, keyframes].

    Its transitions and stretches are appended to `unassigned_nodes`.
    """
    nodes = [node for decomposition in shot.decompositions for node in decomposition] + _build_micro_segments(shot)
    shot.term, shot.decompositions = "shot", [[], []]
    for node in nodes:
        if node.term in _MARKER_TERMS:
            unassigned_nodes.append(node)
        else:
            node.term = "keyframe" if node.term == "keyframe" else "microsegment"
            _add_to_shot(node, shot)
    if not shot.decompositions[1] and any(kind in shot.descriptors for kind in KEYFRAME_DESCRIPTORS):
        _add_to_shot(SegmentNode(None, "keyframe", shot.start, descriptors=shot.descriptors), shot)


def _add_to_shot(node: SegmentNode, shot: SegmentNode) -> None:
    """Add a keyframe or micro-segment to `shot`, clamped to its span. For any other `node`, add only its text."""
    if node.term not in ("keyframe", "microsegment"):
        shot.annotations += node.list_texts()
        return
    children = [child for decomposition in node.decompositions for child in decomposition]
    node.decompositions = []
    split_nodes = _build_micro_segments(node) if len(node.motions) > 1 else [node]
    if split_nodes[0] is not node:
        split_nodes[0].id, split_nodes[0].annotations = node.id, node.list_texts()
    shot_span = get_node_span(shot)
    for split_node in split_nodes if node.term == "microsegment" else [node]:
        span = get_node_span(split_node)
        split_node.start = min(max(span.start, shot_span.start), shot_span.end_exclusive)
        split_node.end = min(max(span.end_exclusive, split_node.start), shot_span.end_exclusive)
        shot.decompositions[node.term == "keyframe"].append(split_node)
    for child in children:
        for descendant in [child] if child.term == "keyframe" else child.iter_nodes():
            is_keyframe = descendant.term == "keyframe"
            _add_to_shot(descendant if is_keyframe else SegmentNode(annotations=descendant.list_texts()), shot)


def _build_micro_segments(segment: SegmentNode) -> list[SegmentNode]:
    """Return a micro-segment node for each part of the `CameraMotion` descriptor of `segment`."""
    micro_segments = []
    for interval, moves in segment.motions:
        start, end = interval or (segment.start, segment.end)
        micro_segments.append(
            SegmentNode(None, "microsegment", start, segment.end if end is None else end, motions=[(None, moves)])
        )
    return micro_segments
