"""Compute the four visual descriptors that a keyframe has."""

from mp7gen.common.frames import Bytes
from mp7gen.descriptors.color_layout import compute_color_layouts
from mp7gen.descriptors.dominant_color import compute_dominant_colors
from mp7gen.descriptors.edge_histogram import compute_edge_histograms
from mp7gen.descriptors.scalable_color import compute_hsv_histograms, encode_scalable_colors
from mp7gen.model import ColorLayout, DominantColor, ScalableColor

KeyframeDescriptors = tuple[ScalableColor, ColorLayout, tuple[int, ...], DominantColor]


def describe_images(rgb: Bytes) -> list[KeyframeDescriptors]:
    """Return the ScalableColor, ColorLayout, EdgeHistogram and DominantColor of each image in `rgb`.

    `rgb` has shape (images, rows, columns, 3).
    """
    colours = encode_scalable_colors(compute_hsv_histograms(rgb))
    layouts = compute_color_layouts(rgb)
    edges = compute_edge_histograms(rgb)
    dominant_colours = compute_dominant_colors(rgb)
    return list(zip(colours, layouts, edges, dominant_colours, strict=True))


def describe_image(rgb: Bytes) -> KeyframeDescriptors:
    return describe_images(rgb[None])[0]
