"""Test camera motion classification, motion activity and micro-segments."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.analysis.camera.camera_motion import MOTIONS, classify_motions, smooth_velocities
from mp7gen.analysis.camera.microsegments import compute_inhomogeneity, partition_shot
from tests import synthetic_video
from tests.analysis.frame_helpers import add_actor

MOVES = {
    "fixed": {},
    "pan-left": {"pan": -1},
    "pan-right": {"pan": 0.4},
    "tilt-up": {"tilt": -1},
    "tilt-down": {"tilt": 3},
    "zoom-in": {"zoom": 0.004},
    "zoom-out": {"zoom": -0.01},
    "roll-clockwise": {"roll": 0.3},
    "roll-anticlockwise": {"roll": -0.6},
    "pan-right tilt-up": {"pan": 2, "tilt": -1},
    "roll-clockwise zoom-in": {"zoom": 0.005, "roll": 0.4},
}


@pytest.mark.parametrize("motion_name", MOVES)
def test_motion_is_classified_despite_an_actor_a_caption_and_shake(tmp_path, motion_name):
    images = add_actor(
        synthetic_video.make_shot_frames(2, 50, shake=0.4, **MOVES[motion_name]), 60 * np.sin(np.arange(50) / 15)
    )
    for image in images:
        cv2.putText(image, "FROM THE ARCHIVE 1954", (10, 150), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)
    (shot,) = synthetic_video.describe_frames(tmp_path, images).shots
    assert synthetic_video.get_motion_names(shot) == [motion_name]


def test_parallax_is_not_a_roll_or_zoom(tmp_path):
    """As in a view from a train, the near ground at the bottom of the frame moves faster than the hills at the top."""
    image, size = synthetic_video.make_textured_image(2), (synthetic_video.WIDTH, synthetic_video.HEIGHT)
    warps = (np.float32([[1, -frame / 100, -frame], [0, 1, 0]]) for frame in range(60))
    (shot,) = synthetic_video.describe_frames(tmp_path, [cv2.warpAffine(image, warp, size) for warp in warps]).shots
    assert synthetic_video.get_motion_names(shot) == ["pan-right"]


def test_a_move_has_its_start_and_speed(tmp_path):
    pan = synthetic_video.make_shot_frames(2, 50, pan=2.56)
    (shot,) = synthetic_video.describe_frames(tmp_path, [pan[0]] * 50 + pan).shots
    assert synthetic_video.get_motion_names(shot) == ["fixed", "pan-right"]
    assert shot.micro_segments[1].span.start == pytest.approx(2, abs=0.13)
    assert shot.micro_segments[1].main_moves[0].speed == pytest.approx(0.25, rel=0.1)


def test_a_very_slow_zoom_is_detected_over_a_long_distance(tmp_path):
    (shot,) = synthetic_video.describe_frames(tmp_path, synthetic_video.make_shot_frames(2, 250, zoom=0.012 / 25)).shots
    assert synthetic_video.get_motion_names(shot) == ["zoom-in"]


@pytest.mark.parametrize(
    ("move_frames", "gap_frames", "gap_inlier_fraction", "later_speed", "is_filled"),
    [
        pytest.param(50, 35, 0.1, 0.3, True, id="a passing subject"),
        pytest.param(50, 35, 1, 0.3, False, id="a pause"),
        pytest.param(50, 35, 0.1, -0.3, False, id="a reversal"),
        pytest.param(50, 75, 0.1, 0.3, False, id="a long gap"),
        pytest.param(15, 45, 0.1, 0.3, False, id="short moves"),
    ],
)
def test_a_move_continues_through_a_short_untracked_gap(
    move_frames, gap_frames, gap_inlier_fraction, later_speed, is_filled
):
    frame_counts = [move_frames, gap_frames, move_frames]
    velocities, durations = np.zeros((sum(frame_counts), 7), np.float32), np.full(sum(frame_counts), 0.04)
    velocities[:, 0] = np.repeat([0.3, 0, later_speed], frame_counts)
    velocities[:, -1] = np.repeat([1, gap_inlier_fraction, 1], frame_counts)
    speeds, is_tracked = smooth_velocities(velocities, durations)
    is_panning = classify_motions(speeds, is_tracked, durations)[:, MOTIONS.index("pan-right")]
    assert (is_panning[0], is_panning[len(durations) // 2]) == (True, is_filled)
    if is_filled:
        assert speeds[:, 0] == pytest.approx(0.3)


def test_activity_measures_non_uniform_motion(tmp_path):
    moving_images = add_actor(synthetic_video.make_shot_frames(3, 40, pan=-4), 70 * np.sin(np.arange(40) / 5))
    static_shot, moving_shot = synthetic_video.describe_frames(
        tmp_path, synthetic_video.make_shot_frames(2, 40) + moving_images
    ).shots
    assert (static_shot.activity.intensity, static_shot.activity.dominant_direction) == (1, None)
    assert (moving_shot.activity.intensity > 1, moving_shot.activity.dominant_direction) == (True, 0)


def test_inhomogeneity_matches_equation_2():
    assert compute_inhomogeneity(np.array([1, 0.75, 0.25, 0]), 1) == 0.5


def test_a_higher_threshold_gives_fewer_micro_segments():
    motion_flags = np.eye(3, dtype=bool)[[0] * 100 + [1] * 15 + [0] * 50 + [2] * 85]
    assert partition_shot(motion_flags, np.full(250, 0.04), 0) == [(0, 100), (100, 115), (115, 165), (165, 250)]
    assert partition_shot(motion_flags, np.full(250, 0.04), 0.15) == [(0, 165), (165, 250)]
    assert partition_shot(motion_flags, np.full(250, 0.04), 1) == [(0, 250)]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 40)), min_size=1), st.floats(0, 1))
def test_micro_segments_tile_and_only_merge_as_the_threshold_rises(runs, threshold):
    motion_flags = (np.repeat(*zip(*runs, strict=True))[:, None] >> np.arange(3) & 1).astype(bool)
    fine_segments, coarse_segments = (
        partition_shot(motion_flags, np.full(len(motion_flags), 0.04), value) for value in (0, threshold)
    )
    assert (coarse_segments[0][0], coarse_segments[-1][1]) == (0, len(motion_flags))
    assert all(earlier[1] == later[0] for earlier, later in pairwise(coarse_segments))
    assert {first for first, _ in coarse_segments} <= {first for first, _ in fine_segments}
