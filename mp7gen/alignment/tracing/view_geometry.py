"""Describe where a source video's image lies in a query's frame.

Points are (x, y) pixels of a FRAME_WIDTH by FRAME_HEIGHT frame.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mp7gen.common.arrays import AnyFloats, Booleans
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH
from mp7gen.fingerprint.sketch import (
    CELL_COUNT,
    GRID_COLUMNS,
    GRID_ROWS,
    MARGIN_FRACTION,
    compute_cell_centres,
    compute_gaussian_weights,
)

Box = tuple[float, float, float, float]  # left, top, right, bottom

FRAME_BOX: Box = (0, 0, FRAME_WIDTH, FRAME_HEIGHT)
UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
# Maps a quadrilateral's corners to the vectors from a cell to its right neighbour and to its lower neighbour.
_CELL_STEP_WEIGHTS = (UNIT_SQUARE - 0.5).T * (1 - 2 * MARGIN_FRACTION) / [[GRID_COLUMNS], [GRID_ROWS]]
_VISIBILITY_MARGIN = 0.42  # in cells: how far inside the region a visible cell's centre must be
_NARROW_WIDTH_FRACTION = 0.5  # a view that shows less of the source's width is a portrait crop


def get_box_corners(box: Box) -> AnyFloats:
    """Return the (4, 2) corners of `box`, clockwise from the top left."""
    return np.asarray(box[:2] + UNIT_SQUARE * (box[2] - box[0], box[3] - box[1]))


def get_box_inside_bars(bars: Iterable[int]) -> Box:
    bar_width, bar_height = bars
    return bar_width, bar_height, FRAME_WIDTH - bar_width, FRAME_HEIGHT - bar_height


def _compute_bilinear_weights(points: AnyFloats) -> AnyFloats:
    """Return the (n, 4) bilinear weights of a quadrilateral's corners at (n, 2) `points` of the unit square."""
    x, y = points.T
    return np.stack([(1 - x) * (1 - y), x * (1 - y), x * y, (1 - x) * y], axis=1)


CELL_CENTRE_WEIGHTS = _compute_bilinear_weights(
    np.stack(np.meshgrid(compute_cell_centres(GRID_COLUMNS), compute_cell_centres(GRID_ROWS)), axis=-1).reshape(
        CELL_COUNT, 2
    )
)


def map_unit_points(corners: AnyFloats, points: AnyFloats) -> AnyFloats:
    """Map (n, 2) `points` of the unit square into each of the quadrilaterals with (..., 4, 2) `corners`."""
    return np.asarray(_compute_bilinear_weights(points) @ corners)


def normalize_points(points: AnyFloats, box: Box) -> AnyFloats:
    """Return (n, 2) `points` in coordinates that run from 0 to 1 across `box`."""
    return np.asarray((points - box[:2]) / (box[2] - box[0], box[3] - box[1]))


def compute_cell_steps(corners: AnyFloats) -> AnyFloats:
    """Return the (..., 2, 2) vectors from a cell to the next cell in its row, and to the next in its column."""
    return np.asarray(_CELL_STEP_WEIGHTS @ corners)


def compute_cell_size(corners: AnyFloats) -> AnyFloats:
    """Return the (..., 2) horizontal and vertical extent of a cell in the frame, in pixels."""
    return np.asarray(np.abs(compute_cell_steps(corners)).max(axis=-2))


def compute_visible_mask(corners: AnyFloats, region: Box) -> Booleans:
    """Return the (CELL_COUNT,) mask of the quadrilateral's cells that are inside `region` by a margin."""
    x, y = (CELL_CENTRE_WEIGHTS @ corners).T
    margin_x, margin_y = (_VISIBILITY_MARGIN * compute_cell_size(corners)).tolist()
    left, top, right, bottom = region
    return np.asarray(
        (x >= left + margin_x) & (x <= right - margin_x) & (y >= top + margin_y) & (y <= bottom - margin_y)
    )


@dataclass(frozen=True, eq=False)
class SourceView:
    """The position of the source's image in the query's frame. In a cropped copy, `corners` lie outside the frame."""

    corners: AnyFloats  # the source's top left, top right, bottom right and bottom left
    region: Box  # the part of the query's frame that shows the source
    # the cells that no caption or logo covers
    unoccluded_mask: Booleans = field(default_factory=lambda: np.ones(CELL_COUNT, bool))

    @cached_property
    def visible_mask(self) -> Booleans:
        """The (CELL_COUNT,) mask of the cells that are inside `region` and not occluded."""
        return compute_visible_mask(self.corners, self.region) & self.unoccluded_mask

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(compute_cell_steps(self.corners)) < 0)

    @property
    def rotation_degrees(self) -> int:
        """The clockwise rotation of the source's image: 0, 90, 180 or 270."""
        step_x, step_y = compute_cell_steps(self.corners)[1]
        return round(float(np.arctan2(-step_x, step_y)) / (np.pi / 2)) % 4 * 90

    @property
    def is_narrow(self) -> bool:
        """Whether the query shows less than half of the source's width, as a portrait crop does."""
        return bool(
            self.region[2] - self.region[0] < _NARROW_WIDTH_FRACTION * abs(self.corners[1, 0] - self.corners[0, 0])
        )

    def mirror_horizontally(self) -> SourceView:
        """Return this view with the source flipped left to right."""
        return SourceView(
            self.corners[[1, 0, 3, 2]],
            self.region,
            self.unoccluded_mask.reshape(GRID_ROWS, GRID_COLUMNS)[:, ::-1].ravel(),
        )

    def shift_horizontally(self, columns: float) -> SourceView:
        """Return the view in which the query shows the area that lies `columns` cells further right in the source."""
        return replace(self, corners=self.corners - columns * compute_cell_steps(self.corners)[0])


def make_crop_view(box: Box, crop_fractions: tuple[float, float], shift: tuple[float, ...] = (0, 0)) -> SourceView:
    """Return the view in which `box` shows a crop of the source.

    `crop_fractions` is the retained fraction of the source's (width, height). `shift` moves the crop off centre, in the
    same units.
    """
    return SourceView(map_unit_points(get_box_corners(box), (UNIT_SQUARE - 0.5 + shift) / crop_fractions + 0.5), box)


def build_resampling_matrix(corners: AnyFloats, box: Box) -> AnyFloats:
    """Return the matrix that maps sketches of the image in `box` to sketches of the quadrilateral `corners`.

    Cells outside `box` become 0.
    """
    x, y = (
        (normalize_points(CELL_CENTRE_WEIGHTS @ corners, box) - MARGIN_FRACTION)
        / (1 - 2 * MARGIN_FRACTION)
        * (GRID_COLUMNS, GRID_ROWS)
    ).T
    weights = (
        compute_gaussian_weights(y, 0.35, GRID_ROWS)[:, :, None]
        * compute_gaussian_weights(x, 0.35, GRID_COLUMNS)[:, None]
    )
    matrix = weights.reshape(CELL_COUNT, CELL_COUNT).T * compute_visible_mask(corners, box)
    return np.where(matrix < 1e-6, 0, matrix).astype(np.float32)
