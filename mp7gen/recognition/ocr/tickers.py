"""Read tickers: text that crawls sideways at a constant speed, so that no frame shows all of it.

Each detection reads the visible part. The parts are spliced in the middle of their overlap, which discards the
truncated words at their ends.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from statistics import fmean, median
from typing import NamedTuple

import cv2

from mp7gen.model import TextType
from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.ocr.ocr_frame import OcrFrame
from mp7gen.recognition.ocr.ocr_model import TextBox

MIN_SPEED, MAX_SPEED = 0.02, 1.0  # frame widths per second
MAX_SPEED_ERROR = 0.12  # relative
MIN_STRIP_SIMILARITY = 0.7
MIN_MOVING_DIFFERENCE = 8  # mean 8-bit levels between two frames; less is a still line, which needs no search
MIN_READING_COUNT = 3  # frames; a caption that slides in is read fewer times
MAX_READING_GAP_SECONDS = 3.5
MIN_OVERLAP_CHARACTERS = 3
MAX_ITEM_CHARACTERS = 160  # a longer item is divided between two words
# The recogniser may drop the spaces around a separator, so "https://" and "C++" are excluded explicitly.
_ITEM_PATTERN = re.compile(r"(?:(?!(?<!:)(?<!\bC)[+*/]{2})[^\n|•●■◆►])+")
_SEPARATOR_CHARACTERS = " +*/"


class _Reading(NamedTuple):
    seconds: float
    box: TextBox
    text: str
    confidence: float
    velocity: float  # pixels per second, rightwards


class _Character(NamedTuple):
    text: str
    seconds: float  # when it passes the middle of the ticker
    confidence: float


def _match_strip(frame: OcrFrame, earlier: OcrFrame, box: TextBox) -> tuple[float, float, float]:
    """Search `earlier` horizontally for the region `box` of `frame`.

    Return the region's velocity, the similarity at that velocity, and the similarity at zero velocity.
    """
    elapsed_seconds = frame.seconds - earlier.seconds
    radius = round(MAX_SPEED * frame.grey.shape[1] * elapsed_seconds)
    strip = box.crop_image(frame.grey)
    if strip.std() < 4:
        return 0, 0, 0
    search_strip = box._replace(width=round(box.width) + 2 * radius).crop_image(earlier.grey)
    similarities = cv2.matchTemplate(search_strip, strip, cv2.TM_CCOEFF_NORMED)[0]
    index = int(similarities.argmax())
    return (radius - index) / elapsed_seconds, float(similarities[index]), float(similarities[radius])


def measure_crawl_velocity(frames: Sequence[OcrFrame], box: TextBox) -> float | None:
    """Return the velocity of the text at `box` in the last of three consecutive `frames`, or None if it is no ticker.

    A sign in a pan also moves steadily, but the picture above and below moves with it.
    """
    if len(frames) < 3 or abs(box.angle) > 2 or not frames[0].seconds < frames[1].seconds < frames[2].seconds:
        return None
    # The ends of the line may have been outside the earlier frames.
    middle = box._replace(width=round(max(box.width / 2, min(box.width, 2 * box.height))), angle=0)
    if cv2.absdiff(middle.crop_image(frames[2].grey), middle.crop_image(frames[1].grey)).mean() < MIN_MOVING_DIFFERENCE:
        return None
    velocity, similarity, _ = _match_strip(frames[2], frames[1], middle)
    if abs(velocity) < MIN_SPEED * frames[2].grey.shape[1] or similarity < MIN_STRIP_SIMILARITY:
        return None
    previous_box = middle._replace(x=middle.x - velocity * (frames[2].seconds - frames[1].seconds))
    previous_velocity, _, _ = _match_strip(frames[1], frames[0], previous_box)
    if not _is_same_velocity(velocity, previous_velocity):
        return None
    for row_offset in (-2.5, -1.5, 1.5, 2.5):
        neighbour = middle._replace(y=middle.y + row_offset * middle.height)
        if 0 < neighbour.y < len(frames[2].grey):
            other_velocity, similarity, still_similarity = _match_strip(frames[2], frames[1], neighbour)
            if not _is_same_velocity(velocity, other_velocity) and still_similarity > MIN_STRIP_SIMILARITY:
                break
            if _is_same_velocity(velocity, other_velocity) and similarity > MIN_STRIP_SIMILARITY:
                return None
    return (velocity + previous_velocity) / 2


def _is_same_velocity(velocity: float, other: float) -> bool:
    return abs(velocity - other) <= MAX_SPEED_ERROR * abs(velocity) + 4  # one pixel per sampled frame


def _estimate_width(character: str) -> float:
    """Return the width of `character` in a proportional font, relative to an average lowercase letter."""
    if unicodedata.east_asian_width(character) in "WF":
        return 1.8
    return 0.5 if character in " ijlrtfI.,:;'!" else 1.25 if character.isupper() or character in "mw" else 1


def _splice(characters: list[_Character], new: list[_Character], tolerance_seconds: float) -> None:
    """Extend `characters` with `new`, which overlaps its end. Estimated times may be off by `tolerance_seconds`."""
    start = len(characters)
    while start and characters[start - 1].seconds > new[0].seconds - tolerance_seconds:
        start -= 1
    old_end_seconds = characters[-1].seconds
    old_text = [character.text for character in characters[start:]]
    new_text = [character.text for character in new if character.seconds < old_end_seconds + tolerance_seconds]
    match = SequenceMatcher(None, old_text, new_text, autojunk=False).find_longest_match()
    if match.size >= MIN_OVERLAP_CHARACTERS:
        if new[-1].seconds > old_end_seconds - tolerance_seconds / 2:
            characters[start + match.a + match.size // 2 :] = new[match.b + match.size // 2 :]
    elif new[0].seconds > old_end_seconds - tolerance_seconds / 4:
        characters += [new[0]._replace(text="\n" if start == len(characters) else " "), *new]
    else:  # One of the two was misread.
        characters += [character for character in new if character.seconds > old_end_seconds]


@dataclass(eq=False)
class Ticker:
    """The readings of one row of crawling text, in time order."""

    readings: list[_Reading] = field(default_factory=list)

    @property
    def is_confirmed(self) -> bool:
        first_times = {reading.seconds for reading in self.readings[: 8 * MIN_READING_COUNT]}
        return len(first_times) >= MIN_READING_COUNT

    def covers(self, box: TextBox, start: float, end: float) -> bool:
        """Return whether `box` is on this ticker's row at some time from `start` to `end` seconds."""
        first, last = self.readings[0], self.readings[-1]
        is_same_row = abs(box.y - last.box.y) < last.box.height / 2
        return is_same_row and start <= last.seconds + MAX_READING_GAP_SECONDS and first.seconds - 1 <= end

    def build_segments(self) -> Iterator[RecognizedSegment]:
        """Yield a segment for each item, from when its first character enters until its last one leaves."""
        velocity = median(reading.velocity for reading in self.readings)
        left = min(reading.box.x - reading.box.width / 2 for reading in self.readings)
        right = max(reading.box.x + reading.box.width / 2 for reading in self.readings)
        half_crossing_seconds = (right - left) / 2 / abs(velocity)
        characters = self._splice_readings(velocity, (left + right) / 2, half_crossing_seconds)
        text = "".join(character.text for character in characters)
        earliest, latest = self.readings[0].seconds - 1, self.readings[-1].seconds + 1
        for start_index, end_index in _split_items(text):
            item = characters[start_index:end_index]
            times = item[0].seconds, item[-1].seconds
            start = max(min(times) - half_crossing_seconds, earliest)
            end = min(max(times) + half_crossing_seconds, latest)
            confidence = fmean(character.confidence for character in item)
            yield RecognizedSegment(
                start, end, text[start_index:end_index], confidence, text_type=TextType.SUPERIMPOSED
            )

    def _splice_readings(self, velocity: float, middle_x: float, half_crossing_seconds: float) -> list[_Character]:
        """Return the ticker's characters in reading order, without a truncated first or last word."""
        bidi_classes = [unicodedata.bidirectional(c) for reading in self.readings[:20] for c in reading.text]
        direction = -1 if bidi_classes.count("R") + bidi_classes.count("AL") > bidi_classes.count("L") else 1
        # Text that moves in its reading direction shows its end first, so it is spliced with time reversed.
        time_sign = -1 if direction * velocity > 0 else 1
        height_seconds = median(reading.box.height for reading in self.readings) / abs(velocity)
        characters: list[_Character] = []
        readings = sorted(self.readings, key=lambda reading: (time_sign * reading.seconds, direction * reading.box.x))
        for _, frame_readings in groupby(readings, key=lambda reading: reading.seconds):
            row: list[_Character] = []
            for seconds, box, text, confidence, _ in frame_readings:
                ends = list(accumulate(map(_estimate_width, text), initial=0.0))
                xs = (box.x + direction * box.width * ((a + b) / 2 / ends[-1] - 0.5) for a, b in pairwise(ends))
                times = [time_sign * (seconds + (middle_x - x) / velocity) for x in xs]
                if row:
                    is_gap = times[0] - row[-1].seconds > 1.5 * height_seconds
                    row.append(_Character("\n" if is_gap else " ", times[0], confidence))
                row += (_Character(*pair, confidence) for pair in zip(text, times, strict=True))
            if characters:
                _splice(characters, row, 3 * height_seconds)
            else:
                characters = row
        edge_seconds = half_crossing_seconds - height_seconds
        if characters[-1].seconds - time_sign * readings[-1].seconds > edge_seconds:
            _remove_last_word(characters)
        if characters and time_sign * readings[0].seconds - characters[0].seconds > edge_seconds:
            characters.reverse()
            _remove_last_word(characters)
            characters.reverse()
        return [character._replace(seconds=time_sign * character.seconds) for character in characters]


def _remove_last_word(characters: list[_Character]) -> None:
    """In a script without spaces, remove only the last character."""
    while characters:
        text = characters.pop().text
        if text.isspace() or unicodedata.east_asian_width(text) == "W":
            return


def _split_items(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end index of each item of `text`."""
    for item in _ITEM_PATTERN.finditer(text):
        start = item.end() - len(item[0].lstrip(_SEPARATOR_CHARACTERS))
        end = item.start() + len(item[0].rstrip(_SEPARATOR_CHARACTERS))
        while end - start > MAX_ITEM_CHARACTERS:
            limit = start + MAX_ITEM_CHARACTERS
            space_index = max(text.rfind(". ", start + 20, limit) + 1, 0) or text.rfind(" ", start + 1, limit)
            yield start, space_index if space_index > 0 else limit
            start = space_index + 1 if space_index > 0 else limit
        if sum(map(str.isalnum, text[start:end])) > 1:
            yield start, end


class TickerFinder:
    """Collects the readings of crawling text in one video."""

    def __init__(self) -> None:
        self._open_tickers: list[Ticker] = []
        self._closed_tickers: list[Ticker] = []

    def add_reading(self, seconds: float, box: TextBox, text: str, confidence: float, velocity: float) -> Ticker:
        """Add a reading to the ticker on its row, or to a new one, and return that ticker."""
        for ticker in [t for t in self._open_tickers if seconds - t.readings[-1].seconds > MAX_READING_GAP_SECONDS]:
            self._open_tickers.remove(ticker)
            if ticker.is_confirmed:
                self._closed_tickers.append(ticker)
        for ticker in self._open_tickers:
            if ticker.covers(box, seconds, seconds) and _is_same_velocity(ticker.readings[-1].velocity, velocity):
                break
        else:
            self._open_tickers.append(ticker := Ticker())
        ticker.readings.append(_Reading(seconds, box, text, confidence, velocity))
        return ticker

    def get_tickers(self) -> list[Ticker]:
        return [*self._closed_tickers, *(ticker for ticker in self._open_tickers if ticker.is_confirmed)]
