"""Test scene probabilities against an enumeration of all divisions, and the confidences that follow from them."""

from itertools import pairwise, product

import numpy as np
import pytest

from mp7gen.analysis.structure import scene_inference
from mp7gen.analysis.structure.scene_inference import compute_boundary_confidences, select_scene_ranges


@pytest.mark.parametrize("max_candidates", [3, 256])
@pytest.mark.parametrize("seed", range(3))
def test_scene_probabilities_equal_those_of_an_enumeration(seed, max_candidates, monkeypatch):
    monkeypatch.setattr(scene_inference, "MAX_CANDIDATES_PER_SCENE", max_candidates)
    rng = np.random.default_rng(seed)
    edge_seconds, scores = np.append(0, rng.uniform(1, 20, 7).cumsum()), rng.normal(0, 2, 7)
    expected, total_weight = np.zeros((7, min(7, max_candidates))), 0
    for flags in product([False, True], repeat=6):
        edges = np.flatnonzero([True, *flags, True])
        if np.diff(edges).max() <= max_candidates:
            length_scores = scene_inference.compute_length_scores(np.diff(edge_seconds[edges]), edge_seconds[-1])
            weight = np.exp(length_scores.sum() + scores[edges[1:-1]].sum())
            expected[edges[:-1], np.diff(edges) - 1] += weight
            total_weight += weight
    assert scene_inference.compute_scene_probabilities(edge_seconds, scores) == pytest.approx(expected / total_weight)


@pytest.mark.parametrize("seed", range(5))
def test_divisions_are_nested_and_obey_the_constraints(seed):
    rng = np.random.default_rng(seed)
    edge_seconds = np.append(0, rng.exponential(4, 400).cumsum())
    scores = np.choose(rng.choice(3, 400, p=[0.78, 0.2, 0.02]), [rng.normal(-4, 2, 400), -np.inf, np.inf])
    confidences = compute_boundary_confidences(edge_seconds, scores)
    starts = [{first for first, _ in select_scene_ranges(confidences, detail)} for detail in (0, 0.3, 1, 3, 1e6)]
    assert all(fewer < more for fewer, more in pairwise(starts))
    assert starts[0] >= {0, *np.flatnonzero(scores == np.inf)}
    assert starts[-1] & set(np.flatnonzero(scores == -np.inf)) <= {0}


@pytest.mark.parametrize("period", [4, 10, 50])
def test_the_evidence_decides_the_number_of_scenes(period):
    scores = np.where(np.arange(150) % period, -9.0, 5.0)
    confidences = compute_boundary_confidences(4 * np.arange(151.0), scores)
    assert [first for first, _ in select_scene_ranges(confidences, 1)] == list(range(0, 150, period))


def test_two_alternative_cuts_give_one_boundary():
    scores = np.full(20, -9.0)
    scores[10:12] = 0.5
    assert len(select_scene_ranges(compute_boundary_confidences(4 * np.arange(21.0), scores), 1)) == 2
