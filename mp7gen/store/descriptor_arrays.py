"""Pack keyframes' MPEG-7 descriptors into arrays, and compute exact and approximate distances between them.

A sketch is a few bytes selected from a keyframe's descriptors, for a fast approximate ranking.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.descriptors import color_layout, edge_histogram, scalable_color
from mp7gen.model import ColorLayout, Keyframe
from mp7gen.store.database import CorruptCatalogError

# `has` flags which of the three descriptors are present, since another tool's keyframe may lack any of them.
DESCRIPTOR_DTYPE = np.dtype([("has", "?", 3), ("colour", "<i2", 64), ("layout", "u1", 48), ("edges", "u1", 80)])

# (field, distance function, median distance between unrelated keyframes of real footage)
_METRICS = (
    ("colour", scalable_color.compute_distances, 680.0),
    ("layout", color_layout.compute_distances, 68.0),
    ("edges", edge_histogram.compute_distances, 13.5),
)

# The components of each descriptor that vary most, and weights that scale them as the exact distance does.
_COLOUR_INDICES = [0, 1, 2, 3, 4, 6, 8, 10]
_LAYOUT_INDICES = [0, 1, 2, 3, 5, 9, 10, 28, 30, 38, 40]
_EDGE_INDICES = list(range(80, 85))
_SKETCH_WEIGHTS = 0.5, 2.5, 50.0
DESCRIPTOR_INDEX_BY_SKETCH_BYTE = np.repeat([0, 1, 2], [len(_COLOUR_INDICES), len(_LAYOUT_INDICES), len(_EDGE_INDICES)])


def pack_descriptors(keyframes: Sequence[Keyframe]) -> NDArray[Any]:
    """Return one `DESCRIPTOR_DTYPE` row for each keyframe."""
    rows = np.zeros(len(keyframes), DESCRIPTOR_DTYPE)
    colours = [keyframe.scalable_color for keyframe in keyframes]
    layouts = [keyframe.color_layout for keyframe in keyframes]
    edges = [keyframe.edge_histogram for keyframe in keyframes]
    has_colour, has_layout, has_edges = rows["has"].T
    has_colour[:], has_layout[:], has_edges[:] = (list(map(bool, values)) for values in (colours, layouts, edges))
    rows["colour"][has_colour] = scalable_color.to_vectors(list(filter(None, colours)))
    rows["layout"][has_layout] = color_layout.to_vectors(list(filter(None, layouts)))
    rows["edges"][has_edges] = edge_histogram.to_vectors(list(filter(None, edges)))
    return rows


def parse_descriptor_blobs(blobs: Sequence[Any]) -> NDArray[Any]:
    """Return one `DESCRIPTOR_DTYPE` row for each of the catalog's `blobs`, or raise `CorruptCatalogError`."""
    if any(not isinstance(blob, bytes) or len(blob) != DESCRIPTOR_DTYPE.itemsize for blob in blobs):
        raise CorruptCatalogError("a keyframe is missing from the catalog")
    rows = np.frombuffer(b"".join(blobs), DESCRIPTOR_DTYPE)
    if rows["edges"].max(initial=0) > 7:  # An edge histogram bin has 3 bits.
        raise CorruptCatalogError("a keyframe is corrupt in the catalog")
    return rows


def unpack_color_layouts(rows: NDArray[Any]) -> list[ColorLayout | None]:
    """Return the ColorLayout of each of the `DESCRIPTOR_DTYPE` `rows`, or None for a row that has none."""
    cb_start = color_layout.LUMA_COEFFICIENTS
    cr_start = cb_start + color_layout.CHROMA_COEFFICIENTS
    return [
        ColorLayout(codes[:cb_start], codes[cb_start:cr_start], codes[cr_start:]) if has_layout else None
        for codes, (_, has_layout, _) in zip(map(tuple, rows["layout"].tolist()), rows["has"].tolist(), strict=True)
    ]


def compute_distances(query: Any, rows: NDArray[Any]) -> NDArray[np.float64]:
    """Return the distance from the `DESCRIPTOR_DTYPE` row `query` to each of `rows`.

    It is 0 for identical images and about 1 for unrelated ones. A descriptor that a row lacks counts as 1.
    """
    normalized_distances = [
        np.where(rows["has"][:, descriptor_index], distance_function(query[name], rows[name]) / median_distance, 1)
        for descriptor_index, (name, distance_function, median_distance) in enumerate(_METRICS)
        if query["has"][descriptor_index]
    ]
    mean_distances: NDArray[np.float64] = np.mean(normalized_distances, axis=0, dtype=np.float64)
    return mean_distances


def compute_sketches(rows: NDArray[Any]) -> NDArray[np.uint8]:
    """Return the sketches of `rows`, shape (bytes, n). Their L1 distance ranks much as `compute_distances` does."""
    colour = rows["colour"][:, _COLOUR_INDICES] * _SKETCH_WEIGHTS[0] + 128
    layout = rows["layout"][:, _LAYOUT_INDICES] * _SKETCH_WEIGHTS[1]
    edges = edge_histogram.compute_pooled_bins(rows["edges"])[:, _EDGE_INDICES] * _SKETCH_WEIGHTS[2]
    return np.ascontiguousarray(np.hstack([colour, layout, edges]).round().clip(0, 255).T, np.uint8)


def compute_sketch_distances(query_sketch: NDArray[np.uint8], stored_sketches: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """Return the L1 distance from `query_sketch`, shape (bytes, 1), to each of `stored_sketches`, shape (bytes, n).

    The arithmetic stays in 8 bits until the sum, which makes it fast.
    """
    repeated_query = query_sketch.repeat(stored_sketches.shape[1], axis=1)
    differences = np.maximum(stored_sketches, repeated_query)
    differences -= np.minimum(stored_sketches, repeated_query, out=repeated_query)
    distances: NDArray[np.uint16] = differences.sum(axis=0, dtype=np.uint16)
    return distances
