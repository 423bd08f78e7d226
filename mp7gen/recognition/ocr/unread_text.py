"""Collect the lines that look like text and were not read, to report them and to identify their script."""

import random
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from mp7gen.common.frames import Bytes
from mp7gen.recognition.ocr import tesseract_engine
from mp7gen.recognition.ocr.ocr_model import TextBox
from mp7gen.recognition.ocr.scripts import SCRIPT_BY_LANGUAGE, get_data_name

# Fences, crowds and blurred signs are detected as text too. These limits were chosen on 500 frames of real footage.
MIN_HEIGHT_PIXELS, MIN_ASPECT_RATIO, MIN_CONTRAST_LEVELS = 16, 2.5, 80
# Chosen on 482 real frames. It keeps 67 of 68 captions that were rendered on them in nine scripts. Scenery scores
# up to about this value, and most blurred or multi-line text less.
MIN_TEXT_PROBABILITY = 0.9
STILL_SECONDS, MIN_STILL_CORRELATION = 0.45, 0.9
MIN_MOVING_TEXT_CONTRAST_LEVELS, MIN_MOVING_TEXT_SIGHTINGS = 150, 10
MAX_REDETECTION_SECONDS, MAX_BOX_SHIFT = 1.5, 0.25  # The shift is in line heights.
MAX_SAMPLE_COUNT = 12
MIN_SAMPLE_CONFIDENCE, MIN_SAMPLE_LETTERS = 0.85, 4
MIN_VIETNAMESE_SAMPLE_LETTERS = 2  # most of its letters are plain Latin


class _Sighting(NamedTuple):
    seconds: float
    box: TextBox
    image: Bytes


def measure_contrast(line_image: Bytes) -> float:
    darkest, lightest = np.percentile(cv2.cvtColor(line_image, cv2.COLOR_RGB2GRAY), [3, 97])
    return float(lightest - darkest)


def _is_redetection(earlier: _Sighting, seconds: float, box: TextBox) -> bool:
    """Return whether `box` is at the position that `earlier` had in the previous detection."""
    shift = max(abs(box.x - earlier.box.x), abs(box.y - earlier.box.y), abs(box.width - earlier.box.width) / 2)
    return STILL_SECONDS <= seconds - earlier.seconds <= MAX_REDETECTION_SECONDS and shift <= MAX_BOX_SHIFT * box.height


class UnreadText:
    """The unread lines of one video or subtitle stream. Memory does not grow with their number."""

    def __init__(self) -> None:
        self._pending_sightings: list[_Sighting] = []
        # Lines of high contrast whose image changed. A caption's does if the picture behind it moves.
        self._changed_sightings: deque[_Sighting] = deque(maxlen=MAX_SAMPLE_COUNT)
        self._still_count, self._moving_count, self._first_still_seconds, self._first_moving_seconds = 0, 0, 0.0, 0.0
        self._samples: list[Bytes] = []
        self._sighting_count, self._random = 0, random.Random(0)

    @property
    def sighting_count(self) -> int:
        """How often a line was unread and was almost certainly text."""
        return self._still_count + self._moving_count * (self._moving_count >= MIN_MOVING_TEXT_SIGHTINGS)

    @property
    def first_seconds(self) -> float:
        return self._first_still_seconds if self._still_count else self._first_moving_seconds

    @property
    def has_samples(self) -> bool:
        """Whether any unread line looked like text, even if only for a moment."""
        return bool(self._samples or self._still_count)

    def add_certain_text(self, seconds: float) -> None:
        self._first_still_seconds = min(self._first_still_seconds, seconds) if self._still_count else seconds
        self._still_count += 1

    def add_line(self, seconds: float, box: TextBox, line_image: Bytes) -> None:
        """Record an unread detection. It counts as text if the detector is sure, and its image or box stands still."""
        is_large = box.height >= MIN_HEIGHT_PIXELS and box.width >= MIN_ASPECT_RATIO * box.height
        if not is_large or measure_contrast(line_image) < MIN_CONTRAST_LEVELS:
            return
        self._add_sample(line_image)
        if box.text_probability < MIN_TEXT_PROBABILITY:
            return
        if earlier := next((other for other in self._changed_sightings if _is_redetection(other, seconds, box)), None):
            self.add_certain_text(earlier.seconds)
        self._pending_sightings = [
            *self._pending_sightings[-4 * MAX_SAMPLE_COUNT :],
            _Sighting(seconds, box, line_image),
        ]

    def _add_sample(self, line_image: Bytes) -> None:
        self._sighting_count += 1
        if len(self._samples) < MAX_SAMPLE_COUNT:  # Reservoir sampling
            self._samples.append(line_image)
        elif (index := self._random.randrange(self._sighting_count)) < MAX_SAMPLE_COUNT:
            self._samples[index] = line_image

    def process_frame(self, seconds: float, rgb: Bytes) -> None:
        while self._pending_sightings and seconds - self._pending_sightings[0].seconds >= STILL_SECONDS:
            sighting = self._pending_sightings.pop(0)
            correlation = cv2.matchTemplate(sighting.box.crop_image(rgb), sighting.image, cv2.TM_CCOEFF_NORMED).max()
            if correlation >= MIN_STILL_CORRELATION:
                self.add_certain_text(sighting.seconds)
            elif measure_contrast(sighting.image) >= MIN_MOVING_TEXT_CONTRAST_LEVELS:
                self._first_moving_seconds = self._first_moving_seconds if self._moving_count else sighting.seconds
                self._moving_count += 1
                self._changed_sightings.append(sighting)

    def identify_languages(self, candidate_languages: Iterable[str]) -> list[str]:
        """Return those of `candidate_languages` in which Tesseract reads a sample line best, and confidently."""
        best_by_sample: dict[int, tuple[float, str]] = {}
        for language in candidate_languages if self._samples else ():
            script = SCRIPT_BY_LANGUAGE[language]
            min_letter_count = MIN_VIETNAMESE_SAMPLE_LETTERS if language == "vi" else MIN_SAMPLE_LETTERS
            readings = tesseract_engine.read_lines(self._samples, [get_data_name(language)])
            for index, (text, confidence) in enumerate(readings):
                if confidence >= MIN_SAMPLE_CONFIDENCE and script.count_distinctive_letters(text) >= min_letter_count:
                    best_by_sample[index] = max(best_by_sample.get(index, (0, "")), (confidence, language))
        return list(dict.fromkeys(language for _, (_, language) in sorted(best_by_sample.items())))
