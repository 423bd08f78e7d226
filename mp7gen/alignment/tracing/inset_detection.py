"""Detect an inset, a filmed screen or an image over a blurred copy of itself, from the query's frames alone."""

from itertools import combinations, product

import numpy as np

from mp7gen.alignment.tracing.view_geometry import FRAME_BOX, Box, get_box_corners
from mp7gen.common.arrays import AnyFloats, Booleans
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH

# Fraction of the frame's width or height. Tuned on the queries of benchmarks/yardstick, seed 1.
_MIN_INSET_FRACTION = 0.22


def find_inset_outlines(frames: AnyFloats) -> list[AnyFloats]:
    """Return the (4, 2) corners of each likely inset in (n, FRAME_HEIGHT, FRAME_WIDTH) `frames`.

    A false positive only costs search time.
    """
    return _find_region_outlines(frames) + [get_box_corners(box) for box in _find_edge_rectangles(frames)]


def _find_region_outlines(frames: AnyFloats) -> list[AnyFloats]:
    """Return the outlines of the bright region and of the moving region, which need not be axis-aligned."""
    max_levels, motion = frames.max(axis=0), frames.std(axis=0)
    dark_level, bright_level = np.percentile(max_levels, [3, 90])
    masks = [
        max_levels > dark_level + max(6, 0.08 * (bright_level - dark_level)),
        max_levels > dark_level + 0.3 * (bright_level - dark_level),
    ]
    masks.append(motion > max(0.8, 0.15 * np.percentile(motion, 90)))
    return [outline for outline in map(_fit_quadrilateral, masks) if outline is not None]


def _fit_quadrilateral(mask: Booleans) -> AnyFloats | None:
    """Return the corners of lines fitted to the four sides of `mask`, or None if the region is too small."""
    eroded_mask = mask[:-2, :-2] & mask[2:, 2:] & mask[:-2, 2:] & mask[2:, :-2] & mask[1:-1, 1:-1]
    lines = []
    for oriented_mask, is_flipped in product((eroded_mask, eroded_mask.T), (False, True)):
        (positions,) = np.nonzero(oriented_mask.sum(axis=0) > 0.1 * len(oriented_mask))
        if len(positions) < _MIN_INSET_FRACTION * oriented_mask.shape[1]:
            return None
        edge_depths = (oriented_mask[::-1] if is_flipped else oriented_mask)[:, positions].argmax(axis=0)
        half_count = len(positions) // 2
        depth_changes = edge_depths[-half_count:] - edge_depths[:half_count]
        position_changes = positions[-half_count:] - positions[:half_count]
        slope = float(np.clip(np.median(depth_changes / position_changes), -0.25, 0.25))
        offset = float(np.percentile(edge_depths - slope * (positions + 1.5), 35))
        lines.append((len(oriented_mask) + 2 - offset, -slope) if is_flipped else (offset, slope))
    top, bottom, left, right = lines
    corners = []
    for (y, y_slope), (x, x_slope) in ((top, left), (top, right), (bottom, right), (bottom, left)):
        corner_x = (x + x_slope * y) / (1 - x_slope * y_slope)
        corners.append((corner_x, y + y_slope * corner_x))
    outline = np.array(corners)
    size = np.minimum(outline[[1, 3], [0, 1]] - outline[0], outline[2] - outline[[3, 1], [0, 1]])
    return outline if (size > _MIN_INSET_FRACTION * np.array([FRAME_WIDTH, FRAME_HEIGHT])).all() else None


def _find_edge_rectangles(frames: AnyFloats, max_count: int = 4) -> list[Box]:
    """Return up to `max_count` axis-aligned boxes whose sides are edges along their whole length in all `frames`."""
    rows, row_sums = _find_horizontal_edges(frames)
    columns, column_sums = _find_horizontal_edges(frames.transpose(0, 2, 1))
    top, bottom = np.array(
        [pair for pair in combinations(rows, 2) if pair[1] - pair[0] > _MIN_INSET_FRACTION * FRAME_HEIGHT]
    ).T
    left, right = np.array(
        [pair for pair in combinations(columns, 2) if pair[1] - pair[0] > _MIN_INSET_FRACTION * FRAME_WIDTH]
    ).T
    top, bottom = top[:, None], bottom[:, None]
    side_strengths = [(row_sums[row, right] - row_sums[row, left]) / (right - left) for row in (top, bottom)]
    side_strengths += [
        (column_sums[column, bottom] - column_sums[column, top]) / (bottom - top) for column in (left, right)
    ]
    scores = (
        np.min(side_strengths, axis=0)
        + np.mean(side_strengths, axis=0)
        + 0.1 * (bottom - top) * (right - left) / (FRAME_WIDTH * FRAME_HEIGHT)
    )
    boxes: list[Box] = [FRAME_BOX]
    for row_pair_index, column_pair_index in zip(
        *np.unravel_index(np.argsort(-scores, axis=None)[:40], scores.shape), strict=True
    ):
        box = (
            int(left[column_pair_index]),
            int(top[row_pair_index, 0]),
            int(right[column_pair_index]),
            int(bottom[row_pair_index, 0]),
        )
        if len(boxes) <= max_count and np.abs(np.subtract(boxes, box)).max(axis=1).min() > 4:
            boxes.append(box)
    return boxes[1:]


def _find_horizontal_edges(frames: AnyFloats, max_count: int = 8) -> tuple[list[int], AnyFloats]:
    """Return the likeliest rows of a horizontal edge, and the cumulative edge strength along every row.

    The rows include the frame's top and bottom.
    """
    gradients = np.abs(np.diff(frames, axis=1))
    padded_gradients = np.pad(gradients, ((0, 0), (2, 2), (0, 0)), mode="edge")
    neighbour_gradients = np.minimum(padded_gradients[:, :-4], padded_gradients[:, 4:])
    edges = np.clip((gradients - neighbour_gradients) / (gradients + neighbour_gradients + 3), 0, 1).mean(axis=0)
    edges[1:-1] = np.maximum(edges[1:-1], 0.8 * np.maximum(edges[:-2], edges[2:]))
    cumulative_edges = np.pad(np.pad(edges, ((1, 1), (0, 0)), constant_values=0.45).cumsum(axis=1), ((0, 0), (1, 0)))
    span_pixels = edges.shape[1] // 3
    strength = (cumulative_edges[:, span_pixels:] - cumulative_edges[:, :-span_pixels]).max(axis=1)
    peaks = [
        row for row in range(3, len(cumulative_edges) - 3) if strength[row - 1] <= strength[row] > strength[row + 1]
    ]
    strongest_peaks = sorted(peaks, key=lambda row: -strength[row])[:max_count]
    return sorted([0, len(cumulative_edges) - 1, *strongest_peaks]), cumulative_edges
