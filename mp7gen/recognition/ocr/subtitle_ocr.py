"""Read a stream of bitmap subtitles into a subtitle track, with the stream's own times."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from fractions import Fraction
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import find_true_runs
from mp7gen.common.frames import Bytes
from mp7gen.model import Cue, Span
from mp7gen.recognition.ocr.ocr_model import TextBox
from mp7gen.recognition.ocr.script_reader import ScriptReader
from mp7gen.video.streams.bitmap_subtitles import SubtitleDisplay, SubtitleRegion

MIN_EDGE_LEVELS = 48  # the difference, within two pixels, that is the edge of a letter
MAX_BOX_EDGE_PIXELS = 8  # in one row; the two sides of a background box give fewer than letters do
MIN_ROW_HEIGHT_FRACTION = 0.45  # of the tallest band; a lower one is a row of accents
MIN_CONFIDENCE = 0.6
MAX_CONTINUATION_GAP_SECONDS = Fraction(1, 10)
MIN_PREFIX_SIMILARITY, MAX_SHIFT_PIXELS = 0.85, 2


class SubtitleLine(NamedTuple):
    text: str
    confidence: float
    left: int  # screen columns, in pixels
    right: int


@dataclass
class _OpenCue:
    start: Fraction
    end: Fraction | None
    lines: list[SubtitleLine]


def _find_line_images(region: SubtitleRegion) -> Iterator[tuple[int, int, Bytes]]:
    """Yield the left and right screen columns and the image of each row of text, from the top."""
    pixels = np.pad(region.rgb, ((0, 0), (2, 2), (0, 0))).astype(np.int16)
    is_edge = np.abs(pixels[:, 2:] - pixels[:, :-2]).max(axis=2) >= MIN_EDGE_LEVELS
    edge_counts = is_edge.sum(axis=1)
    has_box = np.mean(region.rgb.max(axis=2) >= MIN_EDGE_LEVELS) > 0.6
    bands = find_true_runs(edge_counts > (MAX_BOX_EDGE_PIXELS if has_box else 0))
    if not bands:
        return
    min_height = MIN_ROW_HEIGHT_FRACTION * max(bottom - top for top, bottom in bands)
    rows = [[top, bottom] for top, bottom in bands if bottom - top >= min_height]
    for top, bottom in bands:
        nearest = min(rows, key=lambda row: max(row[0] - bottom, top - row[1]))
        nearest[:] = min(nearest[0], top), max(nearest[1], bottom)
    for top, bottom in rows:
        columns = np.flatnonzero(is_edge[top:bottom].any(axis=0))
        left, right = max(int(columns[0]) - 1, 0), int(columns[-1])
        image, margin = region.rgb[top:bottom, left:right], max((bottom - top) // 4, 3)
        background = np.median(image, axis=(0, 1)) if has_box else 0
        padded = np.full((image.shape[0] + 2 * margin, image.shape[1] + 4 * margin, 3), background, np.uint8)
        padded[margin:-margin, 2 * margin : -2 * margin] = image
        yield region.left + left, region.left + right, padded


def _is_continuation(old: SubtitleLine, new: SubtitleLine) -> bool:
    """Return whether `new` is `old` with more words, as in live subtitles, where one end of a line stays put."""
    has_same_left, has_same_right = (
        abs(a - b) <= MAX_SHIFT_PIXELS for a, b in ((old.left, new.left), (old.right, new.right))
    )
    if has_same_left and has_same_right:
        return old.text == new.text
    if not (has_same_left or has_same_right) or new.right - new.left < old.right - old.left:
        return False
    if len(new.text) <= len(old.text):  # "Chapter 1" and then "Chapter 2", which is only wider
        return False
    parts = new.text[: len(old.text)], new.text[-len(old.text) :]
    return any(SequenceMatcher(None, old.text, part).ratio() >= MIN_PREFIX_SIMILARITY for part in parts)


def _count_repeated_lines(old_lines: list[SubtitleLine], new_lines: list[SubtitleLine]) -> int:
    """Return how many of `new_lines`, from the top, repeat or extend the last of `old_lines`."""
    for count in range(min(len(old_lines), len(new_lines)), 0, -1):
        if all(map(_is_continuation, old_lines[-count:], new_lines, strict=False)):
            return count
    return 0


class SubtitleStreamOcr:
    """Recognises the displays of one stream, in order. Lines that are repeated or scroll up are stored once."""

    def __init__(self, reader: ScriptReader) -> None:
        self.reader = reader
        self._cues: list[_OpenCue] = []
        self._visible_lines: list[SubtitleLine] = []
        self._reading_by_image: dict[bytes, tuple[str, float]] = {}  # of the previous display only

    def process_display(self, display: SubtitleDisplay) -> None:
        lines = self._read_lines(display)
        previous = self._cues[-1] if self._cues else None
        repeated_count = 0
        if previous and self._visible_lines and display.start >= previous.start:
            if previous.end is None or display.start - previous.end <= MAX_CONTINUATION_GAP_SECONDS:
                repeated_count = _count_repeated_lines(self._visible_lines, lines)
            if repeated_count:
                previous.lines[-1] = lines[repeated_count - 1]
            if lines and repeated_count == len(lines):
                previous.end = display.end
            elif previous.end is None or previous.end > display.start:
                previous.end = display.start
        if lines[repeated_count:]:
            self._cues.append(_OpenCue(display.start, display.end, lines[repeated_count:]))
        self._visible_lines = lines

    def _read_lines(self, display: SubtitleDisplay) -> list[SubtitleLine]:
        lines, previous_readings, self._reading_by_image = [], self._reading_by_image, {}
        self.reader.current_seconds = max(float(display.start), 0)
        for region in sorted(display.regions, key=lambda region: (region.top, region.left)):
            for left, right, image in _find_line_images(region):
                height, width = image.shape[:2]
                key, box = image.tobytes(), TextBox((width - 1) / 2, (height - 1) / 2, width, height, 0)
                reading = previous_readings.get(key) or self.reader.recognize_line(image, box)
                text, confidence = self._reading_by_image[key] = reading
                if text and confidence >= MIN_CONFIDENCE:
                    lines.append(SubtitleLine(text, confidence, left, right))
                elif key not in previous_readings:
                    self.reader.unread_text.add_certain_text(self.reader.current_seconds)
        return lines

    def build_cues(self, track_id: str, video_span: Span) -> tuple[Cue, ...]:
        """Return the cues that are not before the video. One that is never removed ends with `video_span`."""
        cues: list[Cue] = []
        for cue in sorted(self._cues, key=lambda cue: cue.start):
            start, end = max(cue.start, Fraction(0)), video_span.end_exclusive if cue.end is None else cue.end
            end = min(end, video_span.end_exclusive) if start < video_span.end_exclusive else end
            lines = [line for line in cue.lines if not self.reader.is_probable_lookalike(line.text)]
            if start < end and lines:
                text, confidence = "\n".join(line.text for line in lines), fmean(line.confidence for line in lines)
                cues.append(Cue(f"{track_id}.cue-{len(cues) + 1}", Span(start, end), text, round(confidence, 2)))
        return tuple(cues)
