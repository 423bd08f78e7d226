"""Test motion estimation on images that are shifted by known amounts."""

import cv2
import numpy as np
import pytest

from mp7gen.analysis.features import motion_estimation
from mp7gen.analysis.features.image_stacks import ImagePyramid
from mp7gen.common.frames import FRAME_HEIGHT, FRAME_WIDTH, downsample_by_two

GEOMETRY = motion_estimation.PixelGeometry(1 / FRAME_WIDTH, 1 / FRAME_WIDTH)


def make_texture(seed):
    """Return an image with detail at every scale, like a real one."""
    rng = np.random.default_rng(seed)
    layers = (cv2.GaussianBlur(rng.normal(size=(200, 300)), (0, 0), blur) * blur for blur in (1, 2, 4, 8, 16))
    return np.clip(128 + 50 * sum(layers), 16, 235).astype(np.uint8)


def crop_frame(image, x_offset):
    return image[60 : 60 + FRAME_HEIGHT, 60 + x_offset : 60 + x_offset + FRAME_WIDTH].copy()


def estimate_translation(before, after):
    """Return the translation in pixels from `before` to `after`, and the inlier fraction."""
    luma = np.stack([before, after])
    tracks = motion_estimation.track_grid(
        ImagePyramid.from_planes(luma, downsample_by_two(luma), downsample_by_two(luma)), GEOMETRY
    )
    global_motion = motion_estimation.fit_global_motion(tracks.flow, tracks.is_tracked, GEOMETRY.point_positions)
    return complex(global_motion.translation[0]) * FRAME_WIDTH, float(global_motion.inlier_fraction[0])


@pytest.mark.parametrize("shift_pixels", [0, 1, 2, 3, 6, 10, 16])
@pytest.mark.parametrize("seed", range(3))
def test_a_pan_is_tracked_up_to_an_eighth_of_the_width_per_frame(seed, shift_pixels):
    translation, inlier_fraction = estimate_translation(
        crop_frame(make_texture(seed), 0), crop_frame(make_texture(seed), shift_pixels)
    )
    assert translation == pytest.approx(-shift_pixels, abs=0.15)
    assert inlier_fraction > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_a_fast_subject_does_not_bias_the_global_motion(seed):
    before, after = crop_frame(make_texture(seed), 0), crop_frame(make_texture(seed), 1)
    before[20:, 30:80] = after[20:, 38:88] = make_texture(seed + 10)[:60, :50]
    translation, inlier_fraction = estimate_translation(before, after)
    assert translation == pytest.approx(-1, abs=0.15)
    assert inlier_fraction > 0.45
