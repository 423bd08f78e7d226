"""Test the rules that override or combine the network's scores."""

import numpy as np
import pytest

from mp7gen.analysis.transitions import network
from mp7gen.analysis.transitions.boundary_verification import verify_boundaries
from mp7gen.analysis.transitions.shot_boundary import BoundarySignals

OLD_IMAGE, NEW_IMAGE = np.random.default_rng(0).normal(0, 30, (2, 160))


def detect_cut_frames(images, *, interval_seconds=0.04, scores=None):
    images = np.float32(images)
    mdfd = abs(np.diff(images, axis=0, prepend=images[:1])).mean(axis=1)
    intervals, luma = np.full(len(mdfd), interval_seconds), np.zeros((len(mdfd), 80, 128), np.uint8)
    signals = BoundarySignals(np.zeros((len(mdfd), 1), np.float32), mdfd, intervals, images, luma)
    return [
        boundary.frame
        for boundary in verify_boundaries(np.zeros((len(mdfd), 7)) if scores is None else scores, signals)
    ]


@pytest.mark.parametrize(
    ("images", "expected"),
    [
        pytest.param([OLD_IMAGE] * 9 + [NEW_IMAGE] * 9, [9], id="a cut"),
        pytest.param(
            [OLD_IMAGE] * 9 + [(OLD_IMAGE + NEW_IMAGE) / 2] + [NEW_IMAGE] * 9, [10], id="a cut between two fields"
        ),
        pytest.param([OLD_IMAGE] * 9 + [2 * OLD_IMAGE] * 9, [], id="a lighting change"),
        pytest.param([0 * OLD_IMAGE] * 9 + [OLD_IMAGE] + [0 * OLD_IMAGE] * 9, [], id="a flash in the dark"),
    ],
)
def test_hard_cuts_are_detected_with_zero_network_scores(images, expected):
    assert detect_cut_frames(images) == expected


def test_one_frame_stills_are_cuts_if_the_mdfd_exceeds_any_motion():
    assert detect_cut_frames([OLD_IMAGE, NEW_IMAGE] * 2, interval_seconds=1) == []
    assert detect_cut_frames([9 * OLD_IMAGE, 9 * NEW_IMAGE] * 2, interval_seconds=1) == [1, 2, 3]


def test_cut_and_one_frame_gradual_scores_are_added():
    images, scores = [OLD_IMAGE] * 9 + [OLD_IMAGE + NEW_IMAGE / 4] * 9, np.zeros((18, 7))
    scores[9, network.CUT_OUTPUT] = 0.3
    assert detect_cut_frames(images, scores=scores) == []
    scores[9, network.GRADUAL_OUTPUT] = 0.3
    assert detect_cut_frames(images, scores=scores) == [9]
