"""Test frame selection and Llach and Salembier's mDFD curve."""

from dataclasses import replace

import numpy as np
import pytest

from mp7gen.analysis.features import frame_subsampling
from mp7gen.analysis.features.frame_features import FrameFeatures, extract_features
from mp7gen.analysis.features.frame_subsampling import select_frames
from tests import synthetic_video
from tests.analysis.frame_helpers import ASPECT_RATIO, compute_features, make_batch, to_uint8

PAN_IMAGES = synthetic_video.make_shot_frames(1, 40, pan=3)


def list_selected_frames(images, frame_rate=25, batch_size=128):
    frames = make_batch(images, frame_rate)
    selected_batches = select_frames(frames[first : first + batch_size] for first in range(0, len(frames), batch_size))
    return [frame_index for selected_batch in selected_batches for frame_index in selected_batch.frame_indices.tolist()]


@pytest.mark.parametrize("batch_size", [1, 17, 500])
@pytest.mark.parametrize("repeat_count", [2, 12, 25])
def test_a_repeated_image_is_selected_once_despite_noise_at_any_batch_size(repeat_count, batch_size):
    rng = np.random.default_rng(0)
    images = [
        to_uint8(image + rng.normal(0, 2, image.shape)) for image in PAN_IMAGES[:14:2] for _ in range(repeat_count)
    ]
    assert list_selected_frames(images, batch_size=batch_size) == [
        *range(0, 7 * repeat_count, repeat_count),
        7 * repeat_count - 1,
    ]


@pytest.mark.parametrize(
    "images",
    [
        pytest.param(PAN_IMAGES[:10] + [PAN_IMAGES[10]] * 15 + PAN_IMAGES[11:20], id="a pause"),
        pytest.param([PAN_IMAGES[0]] * 40 + [PAN_IMAGES[30]] * 40, id="stills"),
        pytest.param(
            [image for seed in range(3) for image in synthetic_video.make_shot_frames(seed, 20, pan=0.3)],
            id="slow moves",
        ),
        pytest.param(PAN_IMAGES[:1], id="one frame"),
    ],
)
def test_pauses_stills_and_slow_motion_are_not_dropped_as_repeats(images, monkeypatch):
    monkeypatch.setattr(frame_subsampling, "LOW_MOTION_BLOCK_CHANGE", 0)
    assert list_selected_frames(images) == list(range(len(images)))


@pytest.mark.parametrize(
    ("block_change_threshold", "expected_count"), [(0, 31), (frame_subsampling.LOW_MOTION_BLOCK_CHANGE, 20)]
)
def test_a_high_frame_rate_is_subsampled_but_keeps_the_frame_of_a_cut(
    monkeypatch, block_change_threshold, expected_count
):
    monkeypatch.setattr(frame_subsampling, "LOW_MOTION_BLOCK_CHANGE", block_change_threshold)
    frame_indices = list_selected_frames(
        synthetic_video.make_shot_frames(1, 123, pan=0.2) + synthetic_video.make_shot_frames(2, 117, pan=0.2),
        frame_rate=240,
    )
    assert (len(frame_indices), 123 in frame_indices) == (pytest.approx(expected_count, abs=1), True)


@pytest.mark.parametrize("cut_frame", [40, 41])
def test_low_motion_footage_is_subsampled_except_around_a_faint_jump_cut(cut_frame):
    images = [image.copy() for image in synthetic_video.make_shot_frames(1, 80, pan=0.3)]
    for image in images[cut_frame:]:
        image[40:72, 100:132] = image[40:72, 100:132] * 0.8
    frame_indices = list_selected_frames(images)
    assert (len(frame_indices) < 46, max(np.diff(frame_indices))) == (True, 2)
    assert set(range(cut_frame - 2, cut_frame + 3)) <= set(frame_indices)


def test_quick_motion_and_black_keep_every_frame():
    for images in synthetic_video.make_shot_frames(1, 20, pan=12), [PAN_IMAGES[0] * 0] * 60:
        assert list_selected_frames(images) == list(range(len(images)))


def test_the_mdfd_weights_chroma_three_times_as_much_as_luma():
    still = make_batch([PAN_IMAGES[0]] * 2, frame_rate=0.5)
    step = np.uint8([0, 4])
    brighter = replace(still, luma=still.luma + step[:, None, None])
    tinted = replace(still, chroma=still.chroma + step[:, None, None, None])
    mdfd_values = [
        FrameFeatures.concatenate_batches(list(extract_features([frames], ASPECT_RATIO))).mdfd[1]
        for frames in (brighter, tinted)
    ]
    assert mdfd_values == pytest.approx([4, 4 * 3 + 4 * 3], abs=0.7)


def test_the_mdfd_is_taken_after_motion_compensation():
    features = compute_features(synthetic_video.make_shot_frames(1, 8, pan=8))
    assert features.mdfd[1:].max() < abs(np.diff(features.luma.astype(int), axis=0)).mean() / 5


def test_the_mask_excludes_a_subject_from_the_mdfd():
    changed_image = PAN_IMAGES[0].copy()
    changed_image[32:128, 96:192] = 255  # Under a quarter of the frame.
    assert compute_features([PAN_IMAGES[0], changed_image]).mdfd[1] < 0.5
