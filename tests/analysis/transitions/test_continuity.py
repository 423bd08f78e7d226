"""Test that content shared across a candidate boundary counts against the network's score."""

import cv2
import numpy as np
import pytest

from mp7gen.analysis.transitions import network
from mp7gen.analysis.transitions.boundary_verification import verify_boundaries
from mp7gen.analysis.transitions.patch_matching import compute_match_strength
from mp7gen.analysis.transitions.shot_boundary import BoundarySignals
from tests.analysis.frame_helpers import to_uint8


def make_luma(seed):
    noise = np.random.default_rng(seed).normal(0, 200, (80, 128))
    return to_uint8(cv2.GaussianBlur(noise, (0, 0), 2) + 128)


FIRST, SECOND, THIRD, GRAPHIC = map(make_luma, range(4))
SHIFTED = np.roll(FIRST, (10, 30), axis=(0, 1))


def add_graphic(luma, *areas):
    luma = luma.copy()
    for area in areas:
        luma[area] = GRAPHIC[area]
    return luma


def blend_frames(first, second, frame_count):
    return [cv2.addWeighted(first, 1 - step, second, step, 0) for step in np.linspace(0, 1, frame_count + 2)[1:-1]]


def make_scores(frame_count, *graduals, kind="dissolve"):
    """Return network scores for `graduals`, each a tuple of its first frame, end frame and gradual scores."""
    scores = np.zeros((frame_count, 7))
    scores[:, network.KIND_OUTPUTS.start + network.GRADUAL_KINDS.index(kind)] = 1
    for first, end, gradual_scores in graduals:
        scores[first:end, network.GRADUAL_OUTPUT] = gradual_scores
        scores[first + 3 : end - 3, network.MIDDLE_OUTPUT] = np.min(gradual_scores)
    return scores


def list_extents(frames, scores, *, interval_seconds=0.04, mdfd=5):
    luma, frame_count = np.stack(frames), len(frames)
    rows = np.float32(luma.reshape(frame_count, -1))
    signals = BoundarySignals(
        transition_features=np.zeros((frame_count, 1)),
        mdfd=np.full(frame_count, mdfd),
        intervals=np.full(frame_count, interval_seconds),
        centred_luma=rows - rows.mean(axis=1, keepdims=True),
        luma=frames,
    )
    return [(boundary.first, boundary.end) for boundary in verify_boundaries(scores, signals)]


def test_frames_match_despite_a_large_shift_and_a_lighting_change():
    assert compute_match_strength(FIRST, SHIFTED // 2) > 3


@pytest.mark.parametrize(
    "decorate",
    [
        pytest.param(lambda luma: luma, id="plain"),
        pytest.param(lambda luma: add_graphic(luma, np.s_[60:], np.s_[:14, 100:]), id="ticker and logo"),
        pytest.param(lambda luma: add_graphic(luma, np.s_[:, :36], np.s_[:, -36:]), id="side panels"),
        pytest.param(lambda luma: np.pad(luma[18:-18], ((18, 18), (0, 0)), constant_values=16), id="letterbox"),
        pytest.param(lambda luma: np.full_like(luma, 16), id="black"),
    ],
)
def test_unrelated_frames_do_not_match(decorate):
    assert compute_match_strength(decorate(FIRST), decorate(SECOND)) < 0.6


@pytest.mark.parametrize(
    ("after", "score", "expected"), [(SECOND, 0.85, [(10, 20)]), (SHIFTED, 0.85, []), (SHIFTED, 0.99, [(10, 20)])]
)
def test_a_gradual_between_matching_frames_needs_a_higher_score(after, score, expected):
    frames = [FIRST] * 10 + blend_frames(FIRST, after, 10) + [after] * 10
    assert list_extents(frames, make_scores(30, (10, 20, score))) == expected


@pytest.mark.parametrize(
    ("kind", "frame_count", "expected"), [("dissolve", 10, [(10, 20)]), ("wipe", 10, []), ("wipe", 16, [(10, 26)])]
)
def test_low_and_uneven_scores_suffice_except_for_a_short_wipe(kind, frame_count, expected):
    frames = [FIRST] * 10 + blend_frames(FIRST, SECOND, frame_count) + [SECOND] * 10
    gradual = 10, 10 + frame_count, np.resize([0.7, 0.38], frame_count)
    assert list_extents(frames, make_scores(len(frames), gradual, kind=kind)) == expected


def test_adjoining_dissolves_are_both_kept_unless_they_are_halves_of_one():
    scores = make_scores(40, (10, 20, 0.995), (20, 30, 0.995))
    scores[20, network.GRADUAL_OUTPUT] = 0.9
    two_dissolves = blend_frames(FIRST, SECOND, 10) + blend_frames(SECOND, THIRD, 10)
    assert list_extents([FIRST] * 10 + two_dissolves + [THIRD] * 10, scores) == [(10, 19), (21, 30)]
    assert len(list_extents([FIRST] * 10 + blend_frames(FIRST, THIRD, 20) + [THIRD] * 10, scores)) == 1


@pytest.mark.parametrize(
    ("after", "interval_seconds", "mdfd", "expected"),
    [
        pytest.param(SHIFTED, 0.33, 5, [], id="a step of the camera"),
        pytest.param(SECOND, 0.33, 5, [(5, 5)], id="a cut"),
        pytest.param(SHIFTED, 0.33, 0, [(5, 5)], id="similar slides"),
        pytest.param(SHIFTED, 3, 5, [(5, 5)], id="slides recorded only on change"),
        pytest.param(SHIFTED, 0.04, 5, [(5, 5)], id="a jump cut at the full rate"),
    ],
)
def test_a_low_rate_cut_between_matching_frames_is_motion(after, interval_seconds, mdfd, expected):
    scores = np.zeros((10, 7))
    scores[5, network.CUT_OUTPUT] = 0.8
    assert list_extents([FIRST] * 5 + [after] * 5, scores, interval_seconds=interval_seconds, mdfd=mdfd) == expected
