"""Propose where the source's image may lie in a query's frame: inside bars, inset, on a screen, or cropped."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np

from mp7gen.alignment.tracing.inset_detection import find_inset_outlines
from mp7gen.alignment.tracing.query_window import QueryWindow
from mp7gen.alignment.tracing.view_geometry import (
    FRAME_BOX,
    UNIT_SQUARE,
    Box,
    SourceView,
    compute_visible_mask,
    get_box_corners,
    get_box_inside_bars,
    make_crop_view,
    map_unit_points,
)
from mp7gen.common.arrays import AnyFloats
from mp7gen.fingerprint.binary_format import FRAME_HEIGHT, FRAME_WIDTH
from mp7gen.fingerprint.fingerprinter import find_bars
from mp7gen.fingerprint.sketch import build_blur_matrix

# Tuned on the queries of benchmarks/yardstick, seed 1.
_SAME_VIEW_PIXELS = 2.5  # outlines closer than this count as one view
_ABOVE_CAPTION_FRACTION = 0.7  # the fraction of the height that a caption leaves visible
_OVERLAY_MIN_MEAN, _OVERLAY_MAX_STD = 0.85, 0.08  # bounds on a logo cell's values over time
_UNOCCLUDED_FRACTION_RANGE = 0.55, 0.97  # the fraction of the image that overlays may leave visible

# The fractions of the source's (width, height) that a copy retains. Above 1, the stored video is the cropped one.
COMMON_CROPS = ((1, 1), (0.87, 0.87), (0.87, 1), (0.75, 1), (1, 0.87), (1, 0.75), (0.76, 0.76), (1.12, 1.12))
_RARE_CROPS = ((0.66, 0.66), (0.65, 1), (0.56, 1), (1, 0.62), (0.75, 0.87), (0.87, 0.75), (1.33, 1), (1, 1.33),
               (1.15, 1), (1, 1.15), (1.28, 1.28), (1.45, 1.45))  # fmt: skip
_DEEP_CROPS = ((0.66, 0.66), (0.74, 0.74), (0.6, 0.6))
_COMMON_ASPECTS = 16 / 9, 4 / 3, 2.39, 1.5, 1, 9 / 16  # width / height
_WIDE_ASPECTS = 16 / 9, 1.36, 2.3
_SIMILAR_ASPECT_RATIO = 0.85  # aspects within this ratio are covered by COMMON_CROPS
_STRIP_SHIFTS = 0, -0.6, 0.6, -1.2, 1.2  # in columns; they reach halfway to the next indexed strip
_MAX_SCREENSHOT_ASPECT = 0.8
_SCREENSHOT_STEP_FRACTION = 0.06  # of the source's height: less than one row of cells
_CROP_SHIFT_STEP = 0.07  # the step between crop positions, as a fraction of the image


class ViewCandidates:
    """Generate the views through which one query window is looked up, in groups of decreasing probability."""

    def __init__(self, window: QueryWindow) -> None:
        self._window, self._content_boxes = window, _find_content_boxes(window)
        self.uncropped_view = make_crop_view(self._content_boxes[0], (1, 1))
        left, top, right, bottom = self._content_boxes[0]
        self._content_aspect = window.aspect * (right - left) / FRAME_WIDTH * FRAME_HEIGHT / (bottom - top)

    def list_likely_views(self) -> list[SourceView]:
        """Return the common crops inside the bars, detected insets and screens, and views that exclude overlays."""
        views = [
            make_crop_view(box, crop_fractions) for box in self._content_boxes[:2] for crop_fractions in COMMON_CROPS
        ]
        outlines = [get_box_corners(box) for box in (*self._content_boxes[2:], FRAME_BOX)]
        if self._window.fingerprint is None:
            outlines += find_inset_outlines(self._window.frames[:: max(1, len(self._window) // 16)])
        for corners in outlines:
            if all(np.abs(corners - view.corners).max() > _SAME_VIEW_PIXELS for view in views):
                views.append(_make_uncropped_view(corners))
        return [
            *views,
            _mask_caption_area(self.uncropped_view),
            *_mask_static_overlays(self._window, self.uncropped_view),
        ]

    def list_reframed_views(self) -> list[SourceView]:
        """Return views of a rotated image, and of one centred on any background in a frame of another aspect ratio."""
        rotated_views = [
            replace(self.uncropped_view, corners=np.roll(self.uncropped_view.corners, quarter_turns, axis=0))
            for quarter_turns in (1, 2, 3)
        ]
        ratios = [aspect / self._window.aspect for aspect in _COMMON_ASPECTS]
        size_fractions = [
            (min(ratio, 1), min(1 / ratio, 1))
            for ratio in ratios
            if not _SIMILAR_ASPECT_RATIO < ratio < 1 / _SIMILAR_ASPECT_RATIO
        ]
        return rotated_views + [
            _make_uncropped_view(map_unit_points(get_box_corners(FRAME_BOX), (UNIT_SQUARE - 0.5) * size_fraction + 0.5))
            for size_fraction in size_fractions
        ]

    def list_portrait_views(self) -> list[SourceView]:
        """Return views of a portrait query as a crop at or near the centre of a wide source. A wide query has none."""
        width_fractions = [self._content_aspect / aspect for aspect in _WIDE_ASPECTS]
        centred_views = [
            make_crop_view(self._content_boxes[0], (width_fraction, 1)) for width_fraction in width_fractions
        ]
        return [
            view.shift_horizontally(columns) for view in centred_views if view.is_narrow for columns in _STRIP_SHIFTS
        ]

    def list_screenshot_views(self) -> list[SourceView]:
        """Return views of a wide source at full width and at any height in a portrait still, as on a phone's screen."""
        if len(self._window) > 1 or self._window.aspect > _MAX_SCREENSHOT_ASPECT:
            return []
        heights = [FRAME_HEIGHT * self._window.aspect / aspect for aspect in _WIDE_ASPECTS]
        return [
            _make_uncropped_view(get_box_corners((0, top, FRAME_WIDTH, top + height)))
            for height in heights
            for top in np.arange(0, FRAME_HEIGHT - height, _SCREENSHOT_STEP_FRACTION * height).tolist()
        ]

    def list_deep_crop_views(self) -> list[SourceView]:
        """Return deep centre crops, with and without a caption or overlay."""
        views = [make_crop_view(self._content_boxes[0], crop_fractions) for crop_fractions in _DEEP_CROPS]
        return views + [_mask_caption_area(view) for view in views] + self._list_overlay_masked_views(views)

    def list_unlikely_views(self) -> list[SourceView]:
        """Return rare crops, off-centre crops, and common crops with a caption or overlay."""
        common_views = [make_crop_view(self._content_boxes[0], crop_fractions) for crop_fractions in COMMON_CROPS[1:]]
        views = [_mask_caption_area(view) for view in common_views] + self._list_overlay_masked_views(common_views)
        for crop_fractions in (*COMMON_CROPS, *_RARE_CROPS):
            for shift in product(*map(_list_crop_shifts, crop_fractions)):
                if crop_fractions in _RARE_CROPS or any(shift):
                    views.append(make_crop_view(self._content_boxes[0], crop_fractions, shift))
        return views

    def _list_overlay_masked_views(self, views: list[SourceView]) -> list[SourceView]:
        return [masked_view for view in views for masked_view in _mask_static_overlays(self._window, view)]


def _make_uncropped_view(corners: AnyFloats) -> SourceView:
    """Return the view of a source image that is entirely visible inside `corners`."""
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return SourceView(corners, (left, top, right, bottom))


def _mask_caption_area(view: SourceView) -> SourceView:
    _, top, _, bottom = view.region
    area_above_caption = -np.inf, -np.inf, np.inf, top + _ABOVE_CAPTION_FRACTION * (bottom - top)
    return replace(view, unoccluded_mask=compute_visible_mask(view.corners, area_above_caption))


def _mask_static_overlays(window: QueryWindow, view: SourceView) -> list[SourceView]:
    """Return a list of `view` with the cells masked that stay constant while the others change.

    The list is empty if the unmasked fraction is outside `_UNOCCLUDED_FRACTION_RANGE`.
    """
    sketches = window.compute_sketches_at_one_scale(
        view.corners[None], view.visible_mask, np.arange(0, len(window), max(1, len(window) // 16))
    )[0]
    is_static = (np.abs(sketches.mean(axis=0)) > _OVERLAY_MIN_MEAN) & (sketches.std(axis=0) < _OVERLAY_MAX_STD)
    unoccluded_mask = is_static @ build_blur_matrix(0.8, sketches.dtype) < 0.45
    return (
        [replace(view, unoccluded_mask=unoccluded_mask)]
        if _UNOCCLUDED_FRACTION_RANGE[0] < unoccluded_mask.mean() < _UNOCCLUDED_FRACTION_RANGE[1]
        else []
    )


def _list_crop_shifts(crop_fraction: float) -> list[float]:
    """Return the off-centre shifts to try along an axis of which `crop_fraction` is retained."""
    max_shift = abs(1 - crop_fraction) / 2
    step_count = round(max_shift / _CROP_SHIFT_STEP) if crop_fraction < 1 else int(max_shift > 0.1)
    return [max_shift * step / max(step_count, 1) for step in range(-step_count, step_count + 1)]


def _find_content_boxes(window: QueryWindow) -> list[Box]:
    """Return up to four boxes inside the window's black bars, the most frequent first."""
    if window.fingerprint is not None:
        bars = window.fingerprint.unpack_bars()
    else:
        frames = window.frames[:: max(1, window.rate // 4)].astype(np.uint8)
        # Two passes, so that dark frames at the start get the bars that are detected later.
        bars = find_bars(frames, tuple(find_bars(frames, (0, 0))[-1]))
    return [get_box_inside_bars(bar_sizes) for bar_sizes, _ in Counter(map(tuple, bars.tolist())).most_common(4)]
