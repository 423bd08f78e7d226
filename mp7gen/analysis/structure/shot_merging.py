"""Llach and Salembier's shot merging and tree structuring (section 4)."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mp7gen.common.arrays import Array

# Large nodes are compared through a sample of their shots, and the distances of a node with many links are computed
# lazily. Both limits only bound the run time for a day of video.
MAX_SAMPLED_SHOTS = 12
MAX_EAGER_LINKS = 4

DistanceFunction = Callable[[Array, Array], Array]  # Takes two arrays of shot indices that broadcast together.


@dataclass(frozen=True, slots=True, eq=False)
class MergeNode:
    """A shot, whose `label` is its index, or a merge of `children` with the extreme distances between their shots."""

    label: int
    children: tuple[MergeNode, ...] = ()
    min_distance: float = 0.0
    max_distance: float = 0.0

    def iter_leaves(self) -> Iterator[int]:
        """Yield the index of each shot under this node, from left to right."""
        stack = [self]  # Not recursive, since a binary tree can be thousands of levels deep.
        while stack:
            node = stack.pop()
            if node.children:
                stack += reversed(node.children)
            else:
                yield node.label


def merge_shots(
    shot_indices: Iterable[int], links: Array, compute_distances: DistanceFunction, *, dmin: float, dmax: float
) -> list[MergeNode]:
    """Merge linked shots into a forest of binary trees, ordered by their first shots.

    `links` has shape (n, 2), and lists the pairs of shots that may merge. The link with the smallest minimum distance
    merges first, until that distance exceeds `dmin`. A link whose maximum distance exceeds `dmax` is discarded.
    """
    nodes = {shot: MergeNode(shot) for shot in shot_indices}
    members = {shot: [shot] for shot in nodes}
    root_by_shot = {shot: shot for shot in nodes}
    first_shot_by_root = dict(root_by_shot)
    neighbours: dict[int, set[int]] = {shot: set() for shot in nodes}
    link_distances = compute_distances(links[:, 0], links[:, 1])
    queue = sorted(zip(link_distances.tolist(), *links.T.tolist(), strict=True))
    for _, a, b in queue:
        neighbours[a].add(b)
        neighbours[b].add(a)
    label = max(nodes, default=0)
    distance_range_cache: dict[frozenset[int], tuple[float, float]] = {}  # Keyed by the labels of two nodes.

    def compute_distance_range(a: int, b: int) -> tuple[float, float]:
        """Return the minimum and maximum distance between the sampled shots of the nodes at `a` and `b`."""
        if (labels := frozenset((nodes[a].label, nodes[b].label))) not in distance_range_cache:
            first, second = (np.array(members[root][:: -(-len(members[root]) // MAX_SAMPLED_SHOTS)]) for root in (a, b))
            distances = compute_distances(first[:, None], second[None])
            distance_range_cache[labels] = float(distances.min()), float(distances.max())
        return distance_range_cache[labels]

    while queue and queue[0][0] <= dmin:
        min_distance, a, b = heapq.heappop(queue)
        a, b = sorted((root_by_shot[a], root_by_shot[b]), key=lambda root: (-len(members[root]), root))
        if b not in neighbours[a]:
            continue
        neighbours[a].remove(b)
        neighbours[b].remove(a)
        max_distance = min_distance if len(members[a]) == 1 else max(min_distance, compute_distance_range(a, b)[1])
        if max_distance > dmax:
            continue
        label += 1
        pair = (nodes[a], nodes.pop(b))[:: 1 if first_shot_by_root[a] < first_shot_by_root[b] else -1]
        first_shot_by_root[a] = min(first_shot_by_root[a], first_shot_by_root[b])
        nodes[a] = MergeNode(label, pair, min_distance, max_distance)
        root_by_shot.update(dict.fromkeys(members[b], a))
        members[a] += members.pop(b)
        for other in neighbours.pop(b):
            neighbours[other].remove(b)
            neighbours[other].add(a)
            neighbours[a].add(other)
        if len(neighbours[a]) <= MAX_EAGER_LINKS:
            for other in sorted(neighbours[a]):
                heapq.heappush(queue, (compute_distance_range(a, other)[0], a, other))
    return [nodes[root] for root in sorted(nodes, key=first_shot_by_root.__getitem__)]


def restructure_tree(root: MergeNode, threshold: float, *, max_depth: int = 100) -> MergeNode:
    """Remove each inner node whose two distances are both within `threshold` of its parent's in the binary tree.

    Levels below `max_depth` are flattened. The paper prints the rule inverted; this form turns its figure 4 into its
    figure 5.
    """
    children: list[MergeNode] = []
    stack = [(child, root) for child in reversed(root.children)]
    while stack:
        node, parent = stack.pop()
        is_similar = (
            abs(node.min_distance - parent.min_distance) < threshold
            and abs(node.max_distance - parent.max_distance) < threshold
        )
        if node.children and (is_similar or max_depth <= 1):
            stack += [(child, node) for child in reversed(node.children)]
        else:
            children.append(restructure_tree(node, threshold, max_depth=max_depth - 1))
    return MergeNode(root.label, tuple(children), root.min_distance, root.max_distance)
