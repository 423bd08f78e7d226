"""Group the members of an undirected graph."""

from collections import defaultdict
from collections.abc import Hashable, Iterable


def find_connected_components[Member: Hashable](edges: Iterable[tuple[Member, Member]]) -> dict[Member, Member]:
    """Map each member of the undirected `edges` to a representative of its connected component."""
    neighbours = defaultdict(list)
    for left, right in edges:
        neighbours[left].append(right)
        neighbours[right].append(left)
    root_by_member: dict[Member, Member] = {}
    for root in neighbours:
        stack = [root]
        while stack:
            if (member := stack.pop()) not in root_by_member:
                root_by_member[member] = root
                stack += neighbours[member]
    return root_by_member
