"""Test the visual descriptors and their distances on synthetic images."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mp7gen.descriptors import color_layout, edge_histogram, scalable_color
from mp7gen.descriptors.dominant_color import compute_dominant_colors
from mp7gen.descriptors.image_descriptors import describe_image, describe_images
from mp7gen.descriptors.scalable_color import compute_hsv_histograms, encode_group_colour
from mp7gen.model import ColorLayout, ScalableColor

RED, BLUE, GREY = (200, 30, 40), (20, 60, 180), (130, 130, 130)


def make_solid_image(colour, width=128, height=80):
    return np.full((height, width, 3), colour, np.uint8)


def make_split_image(left_colour, right_colour):
    return np.hstack([make_solid_image(left_colour, 64), make_solid_image(right_colour, 64)])


def compute_exact_hsv_bin(red, green, blue):
    value, chroma = max(red, green, blue), max(red, green, blue) - min(red, green, blue)
    if not chroma:
        return 64 * (value // 64)
    if value == red:
        hue_sixths = Fraction(green - blue, chroma) % 6 or 6
    else:
        hue_sixths = 2 + Fraction(blue - red, chroma) if value == green else 4 + Fraction(red - green, chroma)
    return 64 * (value // 64) + 16 * (255 * chroma // value // 64) + 255 * hue_sixths // 6 // 16


def test_pixels_fall_in_the_bins_that_exact_arithmetic_gives():
    rng = np.random.default_rng(1)
    for colours in (rng.integers(256, size=(2047, 3)), 17 * rng.integers(16, size=(2047, 3))):
        expected = np.bincount([compute_exact_hsv_bin(*colour) for colour in colours.tolist()], minlength=256)
        assert compute_hsv_histograms(colours.astype(np.uint8)[None, None]).tolist() == [expected.tolist()]


def test_scalable_color_of_black_is_one_full_bin_minus_the_offsets():
    assert describe_image(make_solid_image(0))[0].coefficients[:5] == (15 - 217, -15 + 71, -15 + 27, 54, -15 + 8)


def test_frames_are_averaged_bin_by_bin():
    histograms = np.zeros((3, 256), np.int64)
    histograms[:, 0] = 1, 30, 404  # the mean is 145, just at level 8
    assert encode_group_colour(histograms).coefficients[0] == 8 - 217


def test_a_solid_image_has_zero_ac_coefficients():
    (layout,) = color_layout.compute_color_layouts(make_solid_image(GREY, 5, 3)[None], luma_count=3, chroma_count=3)
    assert layout == ColorLayout((31, 16, 16), (32, 16, 16), (32, 16, 16))


def test_a_color_layout_reconstructs_its_image():
    y, x = np.mgrid[:80, :128]
    rgb = np.dstack([60 + x, 70 + y, 150 - x // 2]).astype(np.uint8)
    reconstructed = color_layout.to_image(color_layout.compute_color_layouts(rgb[None])[0], 128, 80)
    assert np.abs(reconstructed.astype(int) - rgb).mean() < 4


@pytest.mark.parametrize(
    ("block", "kind"),
    [([[0, 2], [0, 2]], 0), ([[0, 0], [2, 2]], 1), ([[0, 1], [1, 2]], 2), ([[1, 0], [2, 1]], 3), ([[0, 2], [2, 0]], 4)],
)
def test_edges_are_counted_by_kind_and_region(block, kind):
    rgb = make_solid_image(0)
    rgb[20:40, 64:96] = 100 * np.tile(block, (10, 16))[..., None]
    expected = [0] * 80
    expected[5 * 6 + kind] = 7
    assert list(edge_histogram.compute_edge_histograms(rgb[None])[0]) == expected


def test_dominant_colours_are_sorted_by_descending_percentage():
    rgb = make_solid_image(BLUE)
    rgb[:, :32] = RED
    noisy = (rgb + np.random.default_rng(1).normal(0, 4, rgb.shape)).astype(np.uint8)
    (descriptor,) = compute_dominant_colors(noisy[None])
    assert np.allclose(descriptor.colours, [(23, *BLUE), (8, *RED)], atol=1)
    scattered = np.random.default_rng(1).permutation(noisy.reshape(-1, 3)).reshape(rgb.shape)
    assert descriptor.spatial_coherency >= 30 > 22 >= compute_dominant_colors(scattered[None])[0].spatial_coherency


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 1000))
def test_any_image_gives_values_that_iso_allows(width, height, seed):
    rgb = np.random.default_rng(seed).choice(np.array([0, 90, 255], np.uint8), (height, width, 3))
    colour, layout, edges, dominant = describe_image(rgb)
    assert len(colour.coefficients) == 64
    assert all(0 <= plane[0] < 64 and set(plane[1:]) <= set(range(32)) for plane in (layout.y, layout.cb, layout.cr))
    assert len(edges) == 80 and set(edges) <= set(range(8))
    assert 1 <= len(dominant.colours) <= 8 and 1 <= dominant.spatial_coherency <= 31
    assert 27 <= sum(percentage for percentage, *_ in dominant.colours) <= 35


def test_descriptors_do_not_depend_on_other_images_in_the_stack():
    noise = np.random.default_rng(1).integers(256, size=(80, 128, 3), dtype=np.uint8)
    stack = np.stack([make_solid_image(0), noise, make_split_image(RED, BLUE), noise // 3])
    assert describe_images(stack) == [*map(describe_image, stack)]


def test_distances_use_the_iso_weights():
    rows = np.array([scalable_color.to_vector(ScalableColor(values)) for values in ((0, 0), (3, -4))])
    assert scalable_color.compute_distances(rows[0], rows).tolist() == [0, 7]

    layouts = ColorLayout((30, 16, 16, 16), (30,), (30,)), ColorLayout((32, 16, 16, 17), (30, 11), (27,))
    rows = np.array([color_layout.to_vector(layout) for layout in layouts])
    assert color_layout.compute_distances(rows[0], rows).tolist() == [0, 3 + 5 + 6]

    rows = np.array([edge_histogram.to_vector((code,) + (0,) * 79) for code in (0, 7)])
    corner_weight = 1 + 5 / 16 + 3 / 4  # The region itself, the whole image, and its row, column and quadrant.
    assert edge_histogram.compute_distances(rows[0], rows) == pytest.approx(
        [0, (0.530128 - 0.010867) * corner_weight], abs=1e-5
    )


def test_a_descriptor_with_fewer_bit_planes_is_nearest_to_its_source_image():
    histograms = compute_hsv_histograms(
        np.stack([make_split_image(*pair) for pair in ((RED, BLUE), (RED, GREY), (GREY, BLUE))])
    )
    rows = np.array([*map(scalable_color.to_vector, scalable_color.encode_scalable_colors(histograms))])
    for image_index, coarse_descriptor in enumerate(
        scalable_color.encode_scalable_colors(histograms, coefficient_count=32, bitplanes_discarded=2)
    ):
        assert (
            scalable_color.compute_distances(scalable_color.to_vector(coarse_descriptor), rows).argmin() == image_index
        )
