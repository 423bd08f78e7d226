"""Test Kim's keyframe selection on synthetic histograms."""

import numpy as np
import pytest

from mp7gen.analysis.keyframe_selection import KeyframeSelector
from mp7gen.descriptors.yuv_histograms import compute_cauchy_distance

FLAT_HISTOGRAMS = np.full((3, 32), 320, np.float32)
ALTERNATING_SIGNS = np.resize(np.float32([1, -1]), (3, 32))


def select_keyframes(histograms):
    return KeyframeSelector(FLAT_HISTOGRAMS, 0).select_keyframes(
        np.float32(histograms), np.arange(len(histograms)) / 25
    )


def test_cauchy_distance_matches_equation_5():
    assert compute_cauchy_distance(FLAT_HISTOGRAMS, FLAT_HISTOGRAMS + 32 * ALTERNATING_SIGNS) == pytest.approx(
        96 * np.log(2)
    )


def test_accumulated_distance_alone_adds_no_keyframe():
    assert select_keyframes([FLAT_HISTOGRAMS + 20 * ALTERNATING_SIGNS * (frame % 2) for frame in range(300)]) == []


def test_direct_distance_alone_adds_no_keyframe():
    assert select_keyframes([FLAT_HISTOGRAMS + 0.5 * ALTERNATING_SIGNS * frame for frame in range(300)]) == []


def test_a_persistent_change_is_a_keyframe_and_a_flash_is_not():
    changed_histograms = FLAT_HISTOGRAMS + 100 * ALTERNATING_SIGNS
    assert select_keyframes(
        [FLAT_HISTOGRAMS] * 50 + [changed_histograms] * 2 + [FLAT_HISTOGRAMS] * 148 + [changed_histograms] * 50
    ) == [203]
