"""Track a text line between frames by template matching on its strokes, which is far cheaper than recognition."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mp7gen.common.frames import Bytes
from mp7gen.recognition.ocr.ocr_model import TextBox

TEMPLATE_HEIGHT_PIXELS = 24  # taller lines are scaled down to this
_STROKE_KERNEL = np.ones((7, 7), np.uint8)  # wider than a stroke at that height
SEARCH_RADIUS_FRACTION = 0.12  # of the frame height: how far text may scroll between two sampled frames
MIN_CONTRAST_RATIO = 0.3  # a region with less contrast, relative to the template, does not match
# Caps a match far from the predicted position, because in small print all lines look similar.
MAX_SIMILARITY_AFTER_JUMP = 0.6
STROKE_LEVEL_FRACTION = 0.5  # of the template's contrast, from which a pixel is a stroke or has changed
STATIONARY_SIMILARITY = 0.8  # from this similarity at the predicted position, no wider search is made


def _crop_and_scale(grey: Bytes, box: TextBox, scale: float) -> Bytes:
    size = round(box.width * scale), round(box.height * scale)
    return np.asarray(cv2.resize(box.crop_image(grey), size, interpolation=cv2.INTER_AREA), np.uint8)


class StrokeTemplate:
    """The light or dark strokes of a text line, isolated from the background by a top-hat or black-hat filter."""

    def __init__(self, grey: Bytes, box: TextBox) -> None:
        self._scale = min(TEMPLATE_HEIGHT_PIXELS / box.height, 1)
        line_image = _crop_and_scale(grey, box, self._scale)
        background_level = np.median(np.concatenate([line_image[:2], line_image[-2:]]))
        darkest, lightest = np.percentile(line_image, [3, 97])
        self._morphology_operation = (
            cv2.MORPH_TOPHAT if lightest - background_level >= background_level - darkest else cv2.MORPH_BLACKHAT
        )
        self._template = self._extract_strokes(line_image)
        self._text_level = float(lightest if self._morphology_operation == cv2.MORPH_TOPHAT else darkest)
        self._stroke_level = STROKE_LEVEL_FRACTION * float(np.percentile(self._template, 97))
        self._stroke_pixels_per_column = self._find_stroke_pixels(line_image).sum() / line_image.shape[1]
        template = self._template.astype(np.float64)
        rows, columns = template.shape
        self._contrast = float(template.std())
        self._section_starts = np.linspace(0, columns, max(round(1.5 * columns / rows), 1), endpoint=False, dtype=int)
        self._section_sizes = self._sum_sections(np.ones_like(template))
        self._section_means = self._sum_sections(template) / self._section_sizes
        # These are sums of squared deviations, which are not divided by the sections' sizes.
        self._section_variances = self._sum_sections(template**2) - self._section_sizes * self._section_means**2
        self._is_stroke_section = self._section_variances > self._section_sizes * (0.6 * self._contrast) ** 2

    def _extract_strokes(self, image: Bytes) -> Bytes:
        strokes = cv2.morphologyEx(image, self._morphology_operation, _STROKE_KERNEL)
        return np.asarray(cv2.blur(strokes, (2, 2)), np.uint8)

    def find_best_match(self, grey: Bytes, box: TextBox) -> tuple[float, TextBox]:
        """Return the similarity (at most 1) and the box of the best match for this template near `box` in `grey`."""
        local_match = self._match_within_radius(grey, box, 3)
        if local_match[0] >= STATIONARY_SIMILARITY:
            return local_match
        search_radius = round(SEARCH_RADIUS_FRACTION * len(grey) * self._scale) + 3
        similarity, matched_box = self._match_within_radius(grey, box, search_radius)
        if similarity <= max(local_match[0], 0.5):
            return local_match
        has_jumped = max(abs(matched_box.x - box.x), abs(matched_box.y - box.y)) > box.height / 2
        return min(similarity, MAX_SIMILARITY_AFTER_JUMP) if has_jumped else similarity, matched_box

    def measure_change(self, old_grey: Bytes, old_box: TextBox, grey: Bytes, box: TextBox) -> float:
        """Return the largest fraction of a character's strokes that was added or removed, in the line or beside it.

        Correlation barely drops when a 6 becomes an 8, and not at all when a character is appended. Only pixels with
        the text's own level count, so that motion behind the text does not.
        """
        old_image, image = (
            _crop_and_scale(frame, line_box._replace(width=box.width + box.height, height=box.height), self._scale)
            for frame, line_box in ((old_grey, old_box), (grey, box))
        )
        differences = cv2.absdiff(old_image, image) > self._stroke_level
        if not differences.any():
            return 0.0
        is_stroke = self._find_stroke_pixels(old_image) | self._find_stroke_pixels(image)
        character_width = max(len(image) // 2, 1)
        changed_counts = np.convolve((differences & is_stroke).sum(axis=0), np.ones(character_width))
        return float(changed_counts.max() / max(character_width * self._stroke_pixels_per_column, 1))

    def _find_stroke_pixels(self, image: Bytes) -> NDArray[np.bool]:
        strokes = cv2.morphologyEx(image, self._morphology_operation, _STROKE_KERNEL)
        sign = 1 if self._morphology_operation == cv2.MORPH_TOPHAT else -1
        has_text_level = sign * (self._text_level - image) < 0.6 * self._stroke_level
        return np.asarray(has_text_level & (strokes > self._stroke_level))

    def _match_within_radius(self, grey: Bytes, box: TextBox, radius: int) -> tuple[float, TextBox]:
        rows, columns = self._template.shape
        search_box = box._replace(width=(columns + 2 * radius) / self._scale, height=(rows + 2 * radius) / self._scale)
        search_strokes = self._extract_strokes(_crop_and_scale(grey, search_box, self._scale))
        similarities = cv2.matchTemplate(search_strokes, self._template, cv2.TM_CCOEFF_NORMED)
        _, line_similarity, _, (left, top) = cv2.minMaxLoc(similarities)
        matched_strokes = search_strokes[top : top + rows, left : left + columns]
        if matched_strokes.std() <= MIN_CONTRAST_RATIO * self._contrast:
            return 0.0, box
        shift = complex(left - radius, top - radius) * np.exp(1j * np.radians(box.angle)) / self._scale
        # One changed word barely lowers the whole line's similarity, so the worst section limits the result.
        similarity = min(line_similarity, self._compute_min_section_similarity(matched_strokes) + 0.15)
        return similarity, box._replace(x=box.x + shift.real, y=box.y + shift.imag)

    def _compute_min_section_similarity(self, matched_strokes: Bytes) -> float:
        """Split the line into side-by-side sections, and return the lowest similarity of those with strokes."""
        matched = matched_strokes.astype(np.float64)
        matched_sums, square_sums, product_sums = map(
            self._sum_sections, (matched, matched**2, matched * self._template)
        )
        covariances = product_sums - matched_sums * self._section_means
        variances = (square_sums - matched_sums**2 / self._section_sizes) * self._section_variances
        similarities = covariances / np.sqrt(np.maximum(variances, 1))
        return float(similarities[self._is_stroke_section].min(initial=1))

    def _sum_sections(self, image: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.add.reduceat(image.sum(axis=0), self._section_starts)
