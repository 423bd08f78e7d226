"""One line of on-screen text: where and when it was seen, and how it was read."""

import unicodedata
from collections import deque
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from mp7gen.recognition.ocr.line_motion import LineMotion
from mp7gen.recognition.ocr.ocr_frame import OcrFrame
from mp7gen.recognition.ocr.ocr_model import TextBox
from mp7gen.recognition.ocr.stroke_template import StrokeTemplate

MAX_RECORDED_BOX_COUNT = 24
MAX_TEXT_VARIANTS = 8  # distinct recognised texts stored per line
CERTAIN_CONFIDENCE = 0.97  # of one recognition
MIN_TEXT_SIMILARITY = 0.75  # the fraction of characters that two recognitions of one line must share
_LOOK_ALIKES = str.maketrans("0il", "o11")


class StrokeChange(NamedTuple):
    """The strongest change in a fixed line's strokes since its text was last verified."""

    strength: float
    old_text: str
    old_frame: OcrFrame  # the last frame before the change
    old_box: TextBox
    old_end_seconds: float


def fold_to_alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def fold_look_alikes(text: str) -> str:
    """Remove the differences that the recogniser often gets wrong: accents, 0 or O, and 1, I or l."""
    return fold_to_alphanumeric(unicodedata.normalize("NFKD", text)).translate(_LOOK_ALIKES)


def are_similar(text: str, other: str) -> bool:
    """Return whether the two texts could be recognitions of one line."""
    return SequenceMatcher(None, fold_to_alphanumeric(text), fold_to_alphanumeric(other)).ratio() >= MIN_TEXT_SIMILARITY


@dataclass(eq=False)
class TrackedLine:
    """One line of on-screen text, tracked across frames. Times are in seconds."""

    box: TextBox  # the latest position
    template: StrokeTemplate | None  # None once tracking has ended
    start: float
    last_seen_seconds: float
    end: float | None = None  # None while the line is visible
    sighting_count: int = 1
    mismatch_count: int = 0
    similarity: float = 0  # the template similarity when last seen
    velocity: complex = 0  # pixels per second: real is rightwards, imaginary is downwards
    confidences_by_text: dict[str, list[float]] = field(default_factory=dict)
    boxes_by_time: dict[float, TextBox] = field(default_factory=dict)  # only for the first seconds
    motion: LineMotion = field(default_factory=LineMotion)
    change: StrokeChange | None = None
    recent_changes: deque[float] = field(default_factory=lambda: deque(maxlen=8))  # their strengths
    false_alarm_count: int = 0  # changes after which the text was the same
    predecessor: TrackedLine | None = None  # the line that this one replaced at the same position

    @property
    def text(self) -> str:
        """The most confident recognised text, preferring one that recurs, and a whole line over a part of it."""

        def compute_support(text: str) -> float:
            parts = (
                [other for other in self.confidences_by_text if other in text]
                if max(self.confidences_by_text[text]) >= CERTAIN_CONFIDENCE
                else [text]
            )
            return sum(len(part) * confidence**8 for part in parts for confidence in self.confidences_by_text[part][:3])

        return max(self.confidences_by_text, key=compute_support)

    @property
    def confidence(self) -> float:
        return max(self.confidences_by_text[self.text])

    @property
    def recognition_count(self) -> int:
        return sum(map(len, self.confidences_by_text.values())) + self.mismatch_count

    def add_recognition(self, text: str, confidence: float) -> None:
        """Record a recognition result. Only the most confident are kept, as a station logo may be visible for hours."""
        self.confidences_by_text[text] = sorted([*self.confidences_by_text.get(text, ()), confidence], reverse=True)[:4]
        if len(self.confidences_by_text) > MAX_TEXT_VARIANTS:
            weakest_text = min(self.confidences_by_text, key=lambda text: sum(self.confidences_by_text[text]))
            del self.confidences_by_text[weakest_text]

    def add_recognitions(self, confidences_by_text: dict[str, list[float]]) -> None:
        for text, confidences in confidences_by_text.items():
            for confidence in confidences:
                self.add_recognition(text, confidence)

    def count_recognitions(self, text: str) -> int:
        """Return how often the line was read as `text`, ignoring case, spaces and punctuation."""
        folded_text = fold_to_alphanumeric(text)
        return sum(
            len(confidences)
            for variant, confidences in self.confidences_by_text.items()
            if fold_to_alphanumeric(variant) == folded_text
        )

    def is_same_text(self, text: str, confidence: float) -> bool:
        """Return whether `text`, recognised with `confidence`, is probably this line rather than a different one."""
        current, candidate = fold_to_alphanumeric(self.text), fold_to_alphanumeric(text)
        if len(candidate) >= 3 and len(current) >= 3 and (current in candidate or candidate in current):
            return True  # the line is partly occluded, or is being revealed
        if min(confidence, self.confidence) >= CERTAIN_CONFIDENCE and len(self.confidences_by_text[self.text]) > 1:
            matcher = SequenceMatcher(None, current, candidate)
            changes = [
                current[a:b] + candidate[c:d] for opcode, a, b, c, d in matcher.get_opcodes() if opcode != "equal"
            ]
            if any(len(change) > 2 or change.isdigit() for change in changes):
                return False  # "Reel 1" and then "Reel 2"
        return are_similar(self.text, text)

    def predict_box(self, seconds: float) -> TextBox:
        shift = self.velocity * (seconds - self.last_seen_seconds)
        return self.box._replace(x=self.box.x + shift.real, y=self.box.y + shift.imag)

    def get_box_at(self, seconds: float) -> TextBox:
        """Return the recorded box that is nearest in time to `seconds`."""
        return self.boxes_by_time[min(self.boxes_by_time, key=lambda time: abs(time - seconds))]

    def add_sighting(self, frame: OcrFrame, box: TextBox) -> None:
        """Update the position, velocity and time range for a sighting at `box`. Frames may be out of order."""
        if frame.seconds != self.last_seen_seconds and box.width == self.box.width:
            self.velocity = complex(box.x - self.box.x, box.y - self.box.y) / (frame.seconds - self.last_seen_seconds)
        self.sighting_count += frame.seconds not in (self.last_seen_seconds, *self.boxes_by_time)
        if frame.seconds >= self.last_seen_seconds:
            self.box, self.last_seen_seconds, self.end = box, frame.seconds, None
        self.start = min(self.start, frame.interval_start_seconds)
        if len(self.boxes_by_time) < MAX_RECORDED_BOX_COUNT:
            self.boxes_by_time[frame.seconds] = box
