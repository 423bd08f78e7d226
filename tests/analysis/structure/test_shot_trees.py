"""Test shot merging, tree structuring, the shot index and the groups within a scene."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.analysis.structure.shot_merging import MergeNode, merge_shots, restructure_tree
from mp7gen.analysis.structure.shot_models import ShotModelSet
from mp7gen.analysis.structure.shot_trees import MAX_BLOCK_SIZE, build_shot_trees, find_camera_setups
from mp7gen.model import Cluster, Group, Shot, Span
from tests.analysis.structure.synthetic_shot_models import make_shot_model

# Llach and Salembier's figure 4: each inner node's children, and its minimum and maximum distance.
FIGURE_4 = {
    31: (30, 21, 2.24, 3.66), 30: (29, 13, 2.28, 3.85), 29: (28, 12, 2.68, 3.61), 28: (1, 27, 1.49, 2.85),
    27: (26, 11, 1.49, 2.44), 26: (2, 25, 1.38, 2.23), 25: (24, 20, 1.51, 2.88), 24: (23, 7, 0.73, 1.93),
    23: (22, 18, 0.62, 1.85), 22: (3, 4, 1.71, 1.71), 18: (5, 6, 0.64, 0.64), 20: (19, 10, 1.53, 2.10),
    19: (8, 9, 1.47, 1.47), 21: (17, 16, 1.67, 1.86), 17: (14, 15, 0.47, 0.47),
}  # fmt: skip


def build_figure_4_tree(label):
    if label not in FIGURE_4:
        return MergeNode(label)
    left, right, min_distance, max_distance = FIGURE_4[label]
    return MergeNode(label, (build_figure_4_tree(left), build_figure_4_tree(right)), min_distance, max_distance)


def to_nested_labels(node):
    return {node.label: [to_nested_labels(child) for child in node.children]} if node.children else node.label


def test_figure_4_becomes_figure_5():
    first_scene = {28: [1, 2, {22: [3, 4]}, {18: [5, 6]}, 7, 8, 9, 10, 11]}
    assert to_nested_labels(restructure_tree(build_figure_4_tree(31), 1.0)) == {
        31: [first_scene, 12, 13, {21: [{17: [14, 15]}, 16]}]
    }


def merge_positions(positions, make_links, **thresholds):
    """Merge shots that are represented by `positions` on a line."""
    positions = np.array(positions, float)
    links = np.array(list(make_links(range(len(positions)))), int).reshape(-1, 2)
    return merge_shots(range(len(positions)), links, lambda a, b: abs(positions[a] - positions[b]), **thresholds)


def link_all_pairs(shots):
    return combinations(shots, 2)


def list_tree_leaves(forest):
    return [sorted(tree.iter_leaves()) for tree in forest]


def test_links_determine_whether_non_adjacent_shots_merge():
    assert list_tree_leaves(merge_positions([0, 1, 50, 0.5], pairwise, dmin=5, dmax=9)) == [[0, 1], [2], [3]]
    assert list_tree_leaves(merge_positions([0, 1, 50, 0.5], link_all_pairs, dmin=5, dmax=9)) == [[0, 1, 3], [2]]


def test_dmax_stops_a_chain_of_merges():
    assert list_tree_leaves(merge_positions([0, 1, 2.5, 4.5], pairwise, dmin=2, dmax=3)) == [[0, 1, 2], [3]]


def test_a_node_has_the_min_and_max_distance_of_all_pairs():
    (tree,) = merge_positions([0, 3, -4], pairwise, dmin=5, dmax=9)
    assert (tree.min_distance, tree.max_distance) == (4, 7)


@given(st.lists(st.floats(0, 10), min_size=1, max_size=12), st.floats(0, 5), st.floats(0, 8), st.floats(0, 3))
def test_trees_keep_every_shot_in_order_and_within_dmax(positions, dmin, dmax, threshold):
    forest = [restructure_tree(tree, threshold) for tree in merge_positions(positions, pairwise, dmin=dmin, dmax=dmax)]
    assert [leaf for tree in forest for leaf in tree.iter_leaves()] == list(range(len(positions)))
    assert all(np.ptp([positions[leaf] for leaf in tree.iter_leaves()]) <= dmax for tree in forest)


def build_scene_and_index(shot_models):
    shots = [Shot(str(n), Span(Fraction(3 * n), Fraction(3 * n + 3))) for n in range(len(shot_models))]
    models = ShotModelSet(shot_models)
    (scene,), index = build_shot_trees(shots, models, find_camera_setups(models), [(0, len(shots))])
    return scene, [sorted(map(int, cluster.iter_shot_ids())) for cluster in index]


def test_the_index_has_one_cluster_per_setup():
    _, index = build_scene_and_index([make_shot_model(location) for location in (0, 1, 2, 1, 2, 3, 4, 3, 4, 0)])
    assert index == [[0, 9], [1, 3], [2, 4], [5, 7], [6, 8]]


def test_structuring_flattens_a_recurring_setup_to_one_level():
    shots = [Shot(str(n), Span(Fraction(n), Fraction(n + 1))) for n in range(5)]
    models = ShotModelSet([make_shot_model(0)] * 5)
    _, (cluster,) = build_shot_trees(shots, models, find_camera_setups(models), [(0, 5)])
    assert cluster == Cluster("cluster-1", ("0", "1", "2", "3", "4"), ())


def test_merging_and_structuring_give_the_levels_inside_a_scene():
    scene, _ = build_scene_and_index([make_shot_model(location) for location in (0, 0, 0, 1, 2, 2, 2)])
    levels = [
        [shot.id for shot in child.children] if isinstance(child, Group) else child.id for child in scene.children
    ]
    assert levels == [["0", "1", "2"], "3", ["4", "5", "6"]]


@pytest.mark.parametrize("field_name", ["image", "histograms", "motion"])
def test_each_field_of_the_shot_model_affects_the_distance(field_name):
    model = make_shot_model(0)
    changed_value = (
        np.roll(getattr(model, field_name), 3, axis=1) if field_name != "motion" else np.eye(2, 7, dtype=np.float32)
    )
    models = ShotModelSet([model, model, replace(model, **{field_name: changed_value})])
    same_distance, changed_distance = models.compute_distances(np.array([0, 0]), np.array([1, 2]))
    assert changed_distance > same_distance + 0.05


@pytest.mark.slow
def test_the_index_finds_distant_recurrences_without_comparing_all_pairs():
    _, index = build_scene_and_index([make_shot_model(location) for location in range(MAX_BLOCK_SIZE)] * 2)
    assert (
        sum(len(cluster) == 2 and cluster[1] - cluster[0] == MAX_BLOCK_SIZE for cluster in index)
        > 0.98 * MAX_BLOCK_SIZE
    )
