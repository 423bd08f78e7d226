"""Test building shots from frame features and given boundaries."""

from mp7gen.analysis.features.frame_features import extract_features
from mp7gen.analysis.shot_builder import build_shots
from mp7gen.analysis.transitions.shot_boundary import ShotBoundary
from mp7gen.model import TransitionKind
from tests import synthetic_video
from tests.analysis.frame_helpers import ASPECT_RATIO, compute_features, make_batch, make_span


def test_frames_from_the_middle_of_a_video_are_described_as_one_shot():
    frames = make_batch(synthetic_video.make_three_shots())[35:55]
    (detected,) = build_shots(((part, []) for part in extract_features([frames], ASPECT_RATIO)), make_span, 0.05)
    assert (detected.shot.span, synthetic_video.get_motion_names(detected.shot)) == (make_span(35, 55), ["pan-right"])


def test_a_given_boundary_splits_continuous_footage(monkeypatch):
    # Measures every frame, so that rows equal frame indices.
    monkeypatch.setattr("mp7gen.analysis.features.frame_subsampling.LOW_MOTION_BLOCK_CHANGE", 0)
    features = compute_features(synthetic_video.make_shot_frames(1, 50, pan=2))
    windows = [(features, [ShotBoundary(20, 20, TransitionKind.CUT, 1)])]
    assert [detected.shot.span for detected in build_shots(windows, make_span, 0.05)] == [
        make_span(0, 20),
        make_span(20, 50),
    ]


def test_motion_detail_controls_whether_a_short_move_is_a_micro_segment():
    pan = synthetic_video.make_shot_frames(1, 20, pan=3)
    features = compute_features(pan[:1] * 80 + pan + pan[-1:] * 80)
    fine_moves, coarse_moves = (
        synthetic_video.get_motion_names(next(build_shots([(features, [])], make_span, detail)).shot)
        for detail in (0.05, 0.5)
    )
    assert (fine_moves, coarse_moves) == (["fixed", "pan-right", "fixed"], ["fixed"])
