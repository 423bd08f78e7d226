"""Measure how much content two frames share, by searching for patches of one anywhere in the other.

The motion estimator follows small steps between adjacent frames. This search is too slow for every frame, but it spans
a whole transition or a third of a second of hand-held motion. The constants were chosen on the candidate boundaries of
the real films, where other sizes did about as well.
"""

import cv2
import numpy as np

from mp7gen.analysis.features.frame_features import BAR_LUMA_TOLERANCE, MAX_BLACK_LUMA
from mp7gen.common.arrays import Floats
from mp7gen.common.frames import Bytes

IMAGE_WIDTH, IMAGE_HEIGHT, PATCH_SIZE = 64, 40, 16
_PATCH_ORIGINS = [(x, y) for y in (0, 12, 24) for x in (0, 12, 24, 36, 48)]
DETAIL_SIGMA = 3  # In pixels. Coarser shading is removed, as it depends on the lighting and matches anywhere.
MIN_PATCH_STD = 0.7  # In grey levels. A flatter patch holds only noise.
CHANCE_CORRELATION = 0.3  # A patch almost always finds a match this good in an unrelated frame.
DISPLACEMENT_TOLERANCE = 4.3  # In pixels. Allows for some zoom, roll and parallax.
# Logos, tickers and side panels outlast a transition. They are the areas outside these rows and columns that change by
# less than this many grey levels.
OVERLAY_FREE_AREA, MAX_OVERLAY_CHANGE = (slice(8, 28), slice(20, 44)), 4
# A row or column is part of a black bar if less than this fraction of it is lit in either frame.
MAX_BAR_LIT_FRACTION, MIN_CROP_PIXELS = 0.05, 30


def _crop_shared_bars(first: Bytes, second: Bytes) -> list[Floats]:
    """Return both frames without the black bars that they share, at IMAGE_WIDTH by IMAGE_HEIGHT."""
    max_luma = np.maximum(first, second)
    is_lit = max_luma > min(int(max_luma.min()) + BAR_LUMA_TOLERANCE, MAX_BLACK_LUMA)
    rows, columns = (np.flatnonzero(is_lit.mean(axis=axis) > MAX_BAR_LIT_FRACTION) for axis in (1, 0))
    frames = [first, second]
    if min(len(rows), len(columns)) > MIN_CROP_PIXELS:
        frames = [frame[rows[0] + 1 : rows[-1], columns[0] + 1 : columns[-1]] for frame in frames]
    size = IMAGE_WIDTH, IMAGE_HEIGHT
    return [cv2.resize(frame, size, interpolation=cv2.INTER_AREA).astype(np.float32) for frame in frames]


def _compute_content_mask(first: Floats, second: Floats) -> Floats:
    """Return 0 for the pixels in or next to a static overlay, and 1 for the others."""
    is_static = abs(first - second) < MAX_OVERLAY_CHANGE
    is_static[OVERLAY_FREE_AREA] = False
    # The erosion removes pixels that are equal by chance.
    overlay_centres = cv2.erode(is_static.astype(np.uint8), np.ones((3, 3), np.uint8))
    return (cv2.dilate(overlay_centres, np.ones((5, 5), np.uint8)) == 0).astype(np.float32)


def _extract_detail(image: Floats, mask: Floats) -> Floats:
    """Return `image` minus its local mean. Pixels where `mask` is 0 become 0, and do not affect the others."""
    local_sums, local_weights = (cv2.GaussianBlur(values, (0, 0), DETAIL_SIGMA) for values in (image * mask, mask))
    return np.asarray((image - local_sums / (local_weights + 1e-4)) * mask, np.float32)


def _match_patches(source: Floats, target: Floats, mask: Floats) -> float:
    """Return the summed correlation, above chance, of the patches of `source` that move together into `target`."""
    strengths, displacements = np.zeros(len(_PATCH_ORIGINS)), np.zeros(len(_PATCH_ORIGINS), complex)
    for index, (x, y) in enumerate(_PATCH_ORIGINS):
        area = slice(y, y + PATCH_SIZE), slice(x, x + PATCH_SIZE)
        if source[area].std() >= MIN_PATCH_STD:
            correlations = cv2.matchTemplate(target, source[area], cv2.TM_CCOEFF_NORMED)
            _, correlation, _, (match_x, match_y) = cv2.minMaxLoc(correlations)
            strengths[index] = max(correlation - CHANCE_CORRELATION, 0) * mask[area].mean()
            displacements[index] = complex(match_x - x, match_y - y)
    moves_together = abs(displacements[:, None] - displacements) <= DISPLACEMENT_TOLERANCE
    return float((moves_together @ strengths).max())


def compute_match_strength(first: Bytes, second: Bytes) -> float:
    """Return how well the luma frames `first` and `second` match, averaged over both directions.

    It is about 0.4 for unrelated frames, 2 if they share a subject, and at most 10.5.
    """
    images = _crop_shared_bars(first, second)
    mask = _compute_content_mask(*images)
    first_detail, second_detail = (_extract_detail(image, mask) for image in images)
    return (_match_patches(first_detail, second_detail, mask) + _match_patches(second_detail, first_detail, mask)) / 2
