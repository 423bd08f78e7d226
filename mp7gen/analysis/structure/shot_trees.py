"""Build the shot index and the groups within each scene. Both merge shots, and differ in which shots are linked."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from mp7gen.analysis.structure.scene_detection import MAX_SHOTS_BETWEEN_RECURRENCES
from mp7gen.analysis.structure.shot_merging import MergeNode, merge_shots, restructure_tree
from mp7gen.analysis.structure.shot_models import ShotModelSet
from mp7gen.common.arrays import Array, Floats
from mp7gen.model import Cluster, Group, Shot, Span

# For shots of one camera setup. Chosen on generated programmes, and checked by inspection on real dialogues.
SAME_SETUP_THRESHOLDS = {"dmin": 1.03, "dmax": 1.45}
STRUCTURING_THRESHOLD = 0.3  # The paper's 1.0, scaled to distances that are about a third of the paper's.
MAX_TREE_DEPTH = 4  # Levels below a scene or a top-level cluster: as many as a user will expand.
MAX_GROUP_FRACTION = 0.7  # A group with a larger fraction of its parent's shots is redundant.

# The index links each shot to its nearest neighbours, which are searched within blocks, over several partitions into
# blocks. That finds 98% of the recurring setups in a video of 2,000 shots.
NEIGHBOUR_COUNT, MAX_BLOCK_SIZE, PARTITION_COUNT = 12, 1024, 4


def _partition_into_blocks(vectors: Floats, shot_indices: Array, partition_index: int) -> Iterator[Array]:
    """Yield blocks of at most MAX_BLOCK_SIZE similar shots.

    `shot_indices` is halved recursively along the line from an anchor shot, chosen by `partition_index`, to the least
    similar shot.
    """
    if len(shot_indices) <= MAX_BLOCK_SIZE:
        yield shot_indices
        return
    rows = vectors[shot_indices]
    anchor = rows[len(rows) * (2 * partition_index + 1) // (2 * PARTITION_COUNT)]
    order = np.argsort(rows @ (anchor - rows[np.argmin(rows @ anchor)]), kind="stable")
    for half in np.array_split(order, 2):
        yield from _partition_into_blocks(vectors, np.sort(shot_indices[half]), partition_index)


def _find_candidate_links(vectors: Floats) -> Array:
    """Link each shot to its nearest neighbours and the next few shots, as all pairs are too many for a day of video."""
    shot_indices = np.arange(len(vectors))
    pairs = [
        np.stack([shot_indices[:-offset], shot_indices[offset:]], axis=1)
        for offset in range(1, MAX_SHOTS_BETWEEN_RECURRENCES + 2)
    ]
    for partition_index in range(1 if len(shot_indices) <= MAX_BLOCK_SIZE else PARTITION_COUNT):
        for block in _partition_into_blocks(vectors, shot_indices, partition_index):
            rows = vectors[block]
            nearest = np.argsort(np.vecdot(rows, rows) - 2 * rows @ rows.T, axis=1)[:, : NEIGHBOUR_COUNT + 1]
            pairs.append(np.stack([np.repeat(block, nearest.shape[1]), block[nearest].ravel()], axis=1))
    first, second = np.sort(np.concatenate(pairs), axis=1).T
    pair_codes = np.sort((first * len(shot_indices) + second)[first != second])
    return np.stack(np.divmod(pair_codes[np.diff(pair_codes, prepend=-1) > 0], len(shot_indices)), axis=1)


def _link_adjacent_shots(first: int, end: int) -> Array:
    return np.stack([np.arange(first, end - 1), np.arange(first + 1, end)], axis=1)


def _remove_redundant_groups(node: MergeNode) -> MergeNode:
    """Remove each group that is no tighter than its parent, has nearly all its shots, or is two dissimilar shots."""
    children: list[MergeNode] = []
    parent_shot_count = len(list(node.iter_leaves()))
    for child in map(_remove_redundant_groups, node.children):
        child_shot_count = len(list(child.iter_leaves()))
        is_redundant = (
            child.max_distance >= node.max_distance
            or child_shot_count > MAX_GROUP_FRACTION * parent_shot_count
            or (child_shot_count == 2 and child.min_distance > SAME_SETUP_THRESHOLDS["dmin"])
        )
        children += child.children if is_redundant and child.children else [child]
    return MergeNode(node.label, tuple(children), node.min_distance, node.max_distance)


def find_camera_setups(models: ShotModelSet) -> list[MergeNode]:
    """Return a binary tree of shots for each camera setup, wherever its shots are in the video."""
    links = _find_candidate_links(models.compute_vectors())
    return merge_shots(range(len(models)), links, models.compute_distances, **SAME_SETUP_THRESHOLDS)


def _structure_tree(binary_tree: MergeNode) -> MergeNode:
    return restructure_tree(binary_tree, STRUCTURING_THRESHOLD, max_depth=MAX_TREE_DEPTH)


def build_shot_trees(
    shots: list[Shot], models: ShotModelSet, camera_setups: list[MergeNode], scene_ranges: list[tuple[int, int]]
) -> tuple[tuple[Group, ...], tuple[Cluster, ...]]:
    """Return the table of contents and the index. `scene_ranges` holds the (first, end) shot indices of each scene."""
    group_numbers, cluster_numbers = count(1), count(1)

    def build_group(group_id: str, node: MergeNode) -> Group:
        children = tuple(
            build_group(f"group-{next(group_numbers)}", child) if child.children else shots[child.label]
            for child in node.children or (node,)
        )
        return Group(group_id, Span(children[0].span.start, children[-1].span.end_exclusive), children)

    def build_cluster(node: MergeNode) -> Cluster:
        cluster_id, children = f"cluster-{next(cluster_numbers)}", node.children or (node,)
        shot_ids = tuple(shots[label].id for label in sorted(child.label for child in children if not child.children))
        return Cluster(cluster_id, shot_ids, tuple(build_cluster(child) for child in children if child.children))

    scenes = []
    for scene_number, (first, end) in enumerate(scene_ranges, 1):
        links = _link_adjacent_shots(first, end)
        (tree,) = merge_shots(range(first, end), links, models.compute_distances, dmin=np.inf, dmax=np.inf)
        scenes.append(build_group(f"scene-{scene_number}", _remove_redundant_groups(_structure_tree(tree))))
    return tuple(scenes), tuple(build_cluster(_structure_tree(tree)) for tree in camera_setups)
