"""Compare the descriptors with the output of two ports of ISO's reference software."""

import json

import cv2
import pytest

from mp7gen.descriptors.color_layout import compute_color_layouts
from mp7gen.descriptors.edge_histogram import compute_edge_histograms
from mp7gen.descriptors.scalable_color import compute_hsv_histograms, encode_scalable_colors


@pytest.fixture(scope="module")
def reference(shared_directory):
    directory = shared_directory / "mpeg7" / "descriptor-values"
    expected = json.loads((directory / "expected.json").read_text())
    images = {name: cv2.imread(str(directory / "images" / name))[..., ::-1] for name in expected["images"]}
    assert len(images) == 12
    return images, expected


@pytest.mark.parametrize("port", ["mpeg7fex", "libmpeg7"])
def test_every_value_equals_the_reference(reference, port):
    images, expected = reference
    for name, rgb in images.items():
        expected_values = expected["images"][name][port]
        for discarded_bitplanes, coefficients in expected_values["ScalableColor"].items():
            actual = encode_scalable_colors(
                compute_hsv_histograms(rgb[None]), coefficient_count=256, bitplanes_discarded=int(discarded_bitplanes)
            )[0]
            assert list(actual.coefficients) == coefficients, (name, discarded_bitplanes)
        (layout,) = compute_color_layouts(rgb[None], luma_count=64, chroma_count=64)
        actual_layout = {"Y": list(layout.y), "Cb": list(layout.cb), "Cr": list(layout.cr)}
        assert actual_layout == expected_values["ColorLayout"], name
        assert list(compute_edge_histograms(rgb[None])[0]) == expected_values["EdgeHistogram"], name
