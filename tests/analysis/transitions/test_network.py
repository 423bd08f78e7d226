"""Test the incremental scoring of the transition network."""

import numpy as np
import pytest

from mp7gen.analysis.transitions import network


@pytest.mark.parametrize("overlap", [2 * network.RECEPTIVE_RADIUS, 512])
def test_overlapping_windows_score_as_the_whole_video_does(overlap):
    weights = network.load_weights()
    noise = np.random.default_rng(1).standard_normal((1600, weights["mean"].shape[-1]), np.float32)
    features = weights["mean"][0] + weights["spread"][0] * noise
    scorer = network.WindowScorer()
    scorer.score_window(features[:900])
    scorer.keep_overlap(overlap)
    expected = network.compute_scores(features, weights)
    assert expected.max() > 0.5
    assert scorer.score_window(features[900 - overlap :]) == pytest.approx(expected[900 - overlap :], abs=1e-4)
