"""Test each step of Llach and Salembier's mDFD segmentation, and its use with and without the network."""

import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.analysis.transitions import network, watershed
from mp7gen.analysis.transitions.boundary_verification import verify_boundaries
from mp7gen.analysis.transitions.shot_boundary import BoundarySignals
from tests import synthetic_video
from tests.analysis.frame_helpers import to_uint8


def make_noise_curve(frame_count=200):
    return np.random.default_rng(0).uniform(1, 2, frame_count)


def test_closing_fills_only_narrow_valleys():
    assert watershed.apply_closing(np.array([5, 0, 0, 5, 1, 1, 1, 5]), 3).tolist() == [5, 5, 5, 5, 1, 1, 1, 5]


def test_the_contrast_filter_removes_only_low_peaks():
    curve = np.array([1.0, 3, 1, 1, 9, 1])
    assert watershed.apply_positive_contrast_filter(curve, 3).tolist() == [1, 1, 1, 1, 6, 1]


def test_markers_are_the_floors_of_deep_valleys():
    assert watershed.find_markers(np.array([1.0, 1, 9, 8, 9, 2, 2, 3]), 2) == [(0, 2), (5, 8)]


def test_the_watershed_finds_narrow_and_wide_peaks_in_noise():
    curve = make_noise_curve()
    curve[50] = 40
    curve[120:141] += 11 - abs(np.arange(-10, 11))
    assert watershed.find_candidates(curve) == [50, 130]


def test_a_peak_barely_above_the_contrast_is_not_a_candidate():
    contrast, curve = watershed.CANDIDATE_PARAMETERS[1], np.ones(30)
    curve[[10, 20]] += 1.05 * contrast, 1.2 * contrast
    assert watershed.find_candidates(curve) == [20]


def test_closing_merges_an_intermittent_transition_into_one_boundary():
    curve = make_noise_curve()
    curve[100:103] = curve[105:108] = curve[110:113] = 40
    assert len(list(watershed.find_wide_peaks(curve))) == 1


def test_a_narrow_peak_is_found_within_motion():
    curve = make_noise_curve()
    curve[80:120] += 15
    curve[100] = 50
    assert [frame for frame, _ in watershed.find_narrow_peaks(curve)] == [100]


def test_a_low_scoring_cut_is_accepted_only_at_a_watershed_candidate():
    curve, scores = np.float32(make_noise_curve()), np.zeros((200, 7), np.float32)
    curve[50] = 8
    scores[[50, 100, 150], network.CUT_OUTPUT] = 0.7, 0.7, 0.95
    signals = BoundarySignals(
        np.zeros((200, 1), np.float32),
        curve,
        np.full(200, 0.04),
        np.zeros((200, 160), np.float32),
        np.zeros((200, 80, 128), np.uint8),
    )
    assert [boundary.frame for boundary in verify_boundaries(scores, signals)] == [50, 150]


def test_the_watershed_alone_needs_no_network(tmp_path, monkeypatch):
    monkeypatch.delattr(network, "compute_scores")
    outgoing, incoming = synthetic_video.make_three_shots(), synthetic_video.make_shot_frames(7, 36)
    dissolve_images = [cv2.addWeighted(outgoing[-1], 1 - step / 6, incoming[0], step / 6, 0) for step in range(1, 6)]
    outgoing[15] = to_uint8(outgoing[15] * 1.5 + 60)  # a flash
    path = synthetic_video.write_video(tmp_path / "film.mp4", outgoing + dissolve_images + incoming)
    description = mp7gen.describe(path, settings=mp7gen.Settings(shots="watershed"))
    assert synthetic_video.get_cut_frames(description) == [30, 60, pytest.approx(92, abs=1)]
    assert [transition.kind for transition in description.transitions] == ["gradual"]
