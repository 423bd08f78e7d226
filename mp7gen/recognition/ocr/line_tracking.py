"""Track lines of on-screen text over time.

Text detection runs about once a second, and each detected line is then tracked by template matching. Text recognition
runs when a line is new, once more to confirm it, when the template match is ambiguous, and after its strokes change.
"""

from collections import deque
from math import inf

import cv2

from mp7gen.common.frames import Bytes
from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.ocr.caption_grouping import build_captions
from mp7gen.recognition.ocr.line_motion import MAX_FIXED_TRAVEL
from mp7gen.recognition.ocr.ocr_frame import OcrFrame, build_frame
from mp7gen.recognition.ocr.ocr_model import LineReader, TextBox
from mp7gen.recognition.ocr.running_clocks import ClockFinder, remove_clock_values
from mp7gen.recognition.ocr.stroke_template import MAX_SIMILARITY_AFTER_JUMP, STATIONARY_SIMILARITY, StrokeTemplate
from mp7gen.recognition.ocr.tickers import TickerFinder, measure_crawl_velocity
from mp7gen.recognition.ocr.tracked_line import (
    CERTAIN_CONFIDENCE,
    StrokeChange,
    TrackedLine,
    are_similar,
    fold_look_alikes,
    fold_to_alphanumeric,
)

DETECTION_INTERVAL_SECONDS = 0.95
DETECTION_SIDE_PIXELS, SMALL_TEXT_DETECTION_SIDE_PIXELS = 640, 1024  # The longer side of the detector's input.
SMALL_TEXT_HEIGHT_PIXELS = 13  # in a frame scaled to DETECTION_SIDE_PIXELS
MIN_LINE_HEIGHT_PIXELS = 9  # in the sampled frame, including the margin; a smaller line is illegible
HISTORY_FRAME_COUNT = 12  # sampled frames through which a new line is tracked backwards
MAX_ABSENCE_SECONDS = 1.3
# Detection is skipped unless a pixel of the 96x54 thumbnail changes by this many 8-bit levels.
MIN_THUMBNAIL_CHANGE = 16
# A line is present from the first template similarity, and absent below the second. Between them, text recognition
# decides.
PRESENT_SIMILARITY, ABSENT_SIMILARITY = 0.72, 0.25
ABSENT_SIGN_SIMILARITY = 0.45  # A moving sign that is lost is detected again, and its cues are merged.
MAX_SIMILARITY_DROP = 0.15  # between consecutive frames; one changed character can cause a drop this large
MAX_RECHECKS_PER_FRAME = 4  # limits the recognition runs for ambiguous matches
LEGIBLE_CONFIDENCE = 0.75  # of one recognition
MIN_STROKE_CHANGE = 0.05  # as a fraction of one character's strokes; a 6 that becomes an 8 gives about 0.15
MAX_COUNTED_FALSE_ALARMS = 3  # Each raises that threshold for its line, so that a flickering logo is seldom reread.
# A fixed line whose strokes are unchanged is present even if a new background lowers its similarity this far.
MAX_UNCHANGED_STROKE_CHANGE, MIN_UNCHANGED_SIMILARITY = 0.15, 0.4
MIN_REPLACEMENT_CONFIDENCE = 0.9  # of both texts, for one to replace the other


def _contains_box(box: TextBox, other: TextBox, tolerance: float = 0.5) -> bool:
    """Return whether the boxes are on the same row, and `other` extends under `tolerance` line heights beyond `box`."""
    return (
        abs(box.y - other.y) < box.height / 2
        and abs(box.x - other.x) + (other.width - box.width) / 2 < tolerance * box.height
    )


def _has_same_extent(box: TextBox, other: TextBox) -> bool:
    """Return whether the boxes are on the same row, and differ by no more than a short word."""
    max_difference = max(1.5 * box.height, 0.15 * box.width)
    return (
        abs(box.y - other.y) < box.height / 3
        and abs(box.x - other.x) + abs(box.width - other.width) / 2 < max_difference
    )


def _is_other_fixed_line(line: TrackedLine, box: TextBox, text: str) -> bool:
    """Return whether `text` only contains or is a part of the fixed `line`, and is on another row, as in credits."""
    is_other_row = abs(box.y - line.box.y) > max(box.height, line.box.height)
    return is_other_row and line.motion.is_fixed and not are_similar(line.text, text)


def _remove_clock(line: TrackedLine) -> bool:
    """Remove the clock's values from the texts of `line`, and return whether any text remains."""
    variants, line.confidences_by_text = line.confidences_by_text, {}
    for text, confidences in variants.items():
        line.add_recognitions({remove_clock_values(text): confidences})
    if line.change:
        line.change = line.change._replace(old_text=remove_clock_values(line.change.old_text))
    return len(fold_to_alphanumeric(line.text)) > 1


class TextLineTracker:
    """Detects, tracks and recognises the text lines in the sampled frames of one video."""

    def __init__(self, model: LineReader) -> None:
        self._model = model
        self._recent_frames: deque[OcrFrame] = deque(maxlen=HISTORY_FRAME_COUNT)
        self._active_lines: list[TrackedLine] = []
        self._finished_lines: list[TrackedLine] = []
        self._last_detection: tuple[float, Bytes] | None = None  # its time and the frame's thumbnail
        self._clocks, self._tickers = ClockFinder(), TickerFinder()

    def process_frame(self, seconds: float, rgb: Bytes) -> None:
        frame = build_frame(seconds, rgb, self._recent_frames[-1] if self._recent_frames else None)
        remaining_rechecks = MAX_RECHECKS_PER_FRAME
        for line in sorted(self._active_lines, key=lambda line: -line.box.width):
            remaining_rechecks -= self._track_line(line, frame, can_recheck=remaining_rechecks > 0 and line.end is None)
            if line.last_seen_seconds < seconds and line.end is None:
                line.end = frame.interval_start_seconds
        if self._should_detect(frame):
            self._detect_new_lines(frame)
        for line in [line for line in self._active_lines if seconds - line.last_seen_seconds > MAX_ABSENCE_SECONDS]:
            self._finish_line(line)
        self._recent_frames.append(frame)

    def build_segments(self, end_seconds: float) -> list[RecognizedSegment]:
        """Return the text of a video that ends at `end_seconds`, in order of start time."""
        tickers = self._tickers.get_tickers()
        lines = []
        for line in (*self._finished_lines, *self._active_lines):
            end = line.end or end_seconds
            if not line.motion.is_mostly_still and any(t.covers(line.box, line.start, end) for t in tickers):
                continue
            if not self._clocks.has_clock(line.box, line.start, end) or _remove_clock(line):
                lines.append(line)
        ticker_segments = [segment for ticker in tickers for segment in ticker.build_segments()]
        return sorted([*build_captions(lines, end_seconds), *ticker_segments], key=lambda segment: segment.start)

    def _finish_line(self, line: TrackedLine) -> None:
        self._active_lines.remove(line)
        line.template = line.change = None
        if line.sighting_count > 1:
            self._finished_lines.append(line)

    def _recognize(self, frame: OcrFrame, box: TextBox, expected_text: str | None = None) -> tuple[str, float]:
        """Return the text in `box`, without the value of a running clock, and its confidence."""
        text, confidence = self._model.recognize_line(frame.rgb, box, expected_text)
        if confidence >= LEGIBLE_CONFIDENCE and self._clocks.add_reading(frame.seconds, box, text):
            for line in self._active_lines:
                if _has_same_extent(box, line.box):
                    _remove_clock(line)
            return remove_clock_values(text), confidence
        return text, confidence

    def _track_line(self, line: TrackedLine, frame: OcrFrame, *, can_recheck: bool) -> bool:
        """Look for `line` in `frame`, and record a sighting if it is there.

        Return whether the template match was ambiguous and was rechecked by text recognition.
        """
        assert line.template
        similarity, box = line.template.find_best_match(frame.grey, line.predict_box(frame.seconds))
        is_forwards = frame.seconds > line.last_seen_seconds
        is_present = similarity >= PRESENT_SIMILARITY
        is_confirmed_moving = not line.motion.is_fixed and line.end is None and line.recognition_count > 1
        if is_forwards and line.motion.is_fixed and (similarity > ABSENT_SIMILARITY or line.end is None):
            has_same_strokes = self._record_stroke_change(line, frame, box) < MAX_UNCHANGED_STROKE_CHANGE
            has_stayed = line.end is None and abs(box.x - line.box.x) + abs(box.y - line.box.y) < 2
            is_present |= has_same_strokes and has_stayed and similarity > MIN_UNCHANGED_SIMILARITY
        elif is_confirmed_moving and MAX_SIMILARITY_AFTER_JUMP < similarity < STATIONARY_SIMILARITY:
            # Motion blur and perspective lower the similarity of a moving line, whose text seldom changes.
            is_present = True
            line.template = StrokeTemplate(frame.grey, box) if is_forwards else line.template
        # Nothing watches the strokes of earlier frames, where a drop may be a similar caption.
        has_dropped = not is_forwards and line.motion.is_fixed and similarity < line.similarity - MAX_SIMILARITY_DROP
        is_confirmed_sign = is_confirmed_moving and line.motion.horizontal_travel > MAX_FIXED_TRAVEL
        min_similarity = ABSENT_SIGN_SIMILARITY if is_confirmed_sign else ABSENT_SIMILARITY
        needs_recheck = can_recheck and similarity > min_similarity and (not is_present or has_dropped)
        if needs_recheck or (is_present and line.recognition_count < 2):
            text, confidence = self._recognize(frame, box, line.text)
            if confidence >= LEGIBLE_CONFIDENCE and line.is_same_text(text, confidence):
                line.add_recognition(text, confidence)
                is_present = is_present or 2 * len(text) > len(line.text)
                if needs_recheck and is_forwards and fold_to_alphanumeric(text) == fold_to_alphanumeric(line.text):
                    line.template = StrokeTemplate(frame.grey, box)
            else:
                is_present = is_present and confidence < CERTAIN_CONFIDENCE
                line.mismatch_count += 1
        if is_present:
            line.similarity = similarity
            neighbour = line.box if is_forwards else line.get_box_at(frame.seconds)
            line.motion.add_step(
                frame, box, complex(box.x - neighbour.x, box.y - neighbour.y), is_backwards=not is_forwards
            )
            line.add_sighting(frame, box)
        return needs_recheck

    def _record_stroke_change(self, line: TrackedLine, frame: OcrFrame, box: TextBox) -> float:
        """Return the change in strokes since the last sighting. After a sudden one, detection rereads `line`."""
        assert line.template
        old_frame = next((old for old in reversed(self._recent_frames) if old.seconds <= line.last_seen_seconds), frame)
        strength = line.template.measure_change(old_frame.grey, line.box, frame.grey, box)
        if strength and box != line.box:  # The match itself may have slipped, after an earlier change of text.
            strength = min(strength, line.template.measure_change(old_frame.grey, line.box, frame.grey, line.box))
        noise = sorted([0, 0, 0, *line.recent_changes])[-3]
        line.recent_changes.append(strength)
        min_strength = MIN_STROKE_CHANGE * (1 + min(line.false_alarm_count, MAX_COUNTED_FALSE_ALARMS))
        if strength > max(min_strength, 2 * noise, line.change.strength if line.change else 0):
            old_text = line.change.old_text if line.change else line.text
            line.change = StrokeChange(
                strength, old_text, old_frame, line.box, line.end or frame.interval_start_seconds
            )
        return strength

    def _should_detect(self, frame: OcrFrame) -> bool:
        """Return whether enough time has passed and `frame` has changed. If so, record it as the last detection."""
        if self._last_detection and frame.seconds - self._last_detection[0] < DETECTION_INTERVAL_SECONDS:
            return False
        # The first frame is compared with a uniform image.
        previous = self._last_detection[1] if self._last_detection else 0 * frame.thumbnail + frame.thumbnail[0, 0]
        has_changed_line = any(line.change for line in self._active_lines)
        if not has_changed_line and cv2.absdiff(frame.thumbnail, previous).max() < MIN_THUMBNAIL_CHANGE:
            return False
        self._last_detection = frame.seconds, frame.thumbnail
        return True

    def _detect_new_lines(self, frame: OcrFrame) -> None:
        longer_side = max(frame.grey.shape)
        boxes = self._model.detect_lines(frame.rgb, min(DETECTION_SIDE_PIXELS, 2 * longer_side))
        small_boxes = [
            box
            for box in self._filter_untracked_boxes(boxes, frame)
            if box.height * DETECTION_SIDE_PIXELS / longer_side < SMALL_TEXT_HEIGHT_PIXELS
        ]
        if len(small_boxes) > 1 and longer_side >= DETECTION_SIDE_PIXELS:
            boxes = self._model.detect_lines(frame.rgb, SMALL_TEXT_DETECTION_SIDE_PIXELS)
        untracked_boxes = self._filter_untracked_boxes(boxes, frame)
        for box in boxes:
            if not box.height / 3 < box.y < len(frame.grey) - box.height / 3:
                continue  # partly outside the frame, as it scrolls in or out
            if box.height < MIN_LINE_HEIGHT_PIXELS:
                continue
            if self._clocks.is_bare_clock(frame.seconds, box):
                continue
            velocity = measure_crawl_velocity([*self._recent_frames, frame][-3:], box)
            if box not in untracked_boxes and not velocity:
                continue
            text, confidence = self._recognize(frame, box)
            if confidence < LEGIBLE_CONFIDENCE or len(fold_to_alphanumeric(text)) < 2:
                continue
            if velocity and self._tickers.add_reading(frame.seconds, box, text, confidence, velocity).is_confirmed:
                for line in list(self._active_lines):
                    if abs(line.box.y - box.y) < box.height / 2 and not line.motion.is_mostly_still:
                        line.end = line.end or frame.seconds
                        self._finish_line(line)
            else:
                self._record_detection(frame, box, text, confidence)
        for line in self._active_lines:
            if line.change and line.end is None:
                line.change, line.false_alarm_count = None, line.false_alarm_count + 1

    def _filter_untracked_boxes(self, boxes: list[TextBox], frame: OcrFrame) -> list[TextBox]:
        """Return the `boxes` that no reliably recognised line covers in `frame`."""
        tracked_boxes = [
            line.box
            for line in self._active_lines
            if line.last_seen_seconds == frame.seconds
            and not line.change
            and (line.confidence >= CERTAIN_CONFIDENCE or line.recognition_count > 3)
        ]
        return [box for box in boxes if not any(_contains_box(other, box) for other in tracked_boxes)]

    def _end_replaced_line(self, frame: OcrFrame, box: TextBox, text: str, confidence: float) -> TrackedLine | None:
        """End and return the line at `box` whose strokes have changed, if `text` is not a misreading of it."""
        folded_text = fold_to_alphanumeric(text)
        for line in self._active_lines:
            change = line.change
            if (
                not change
                or change.old_frame is frame
                or not _has_same_extent(box, line.box)
                or fold_to_alphanumeric(change.old_text) == folded_text
            ):
                continue
            if min(confidence, line.confidence) < MIN_REPLACEMENT_CONFIDENCE:
                continue
            variants = {v: c for v, c in line.confidences_by_text.items() if fold_to_alphanumeric(v) != folded_text}
            if not variants:
                continue
            if are_similar(change.old_text, text):
                # The box has a large effect on a misreading, so the old text must be reproducible with the new box.
                old_box = box if _contains_box(box, change.old_box, 0.1) else change.old_box
                old_text, _ = self._recognize(change.old_frame, old_box, text)
                if fold_look_alikes(old_text) != fold_look_alikes(change.old_text):
                    continue
            line.confidences_by_text = variants
            line.end, line.last_seen_seconds = change.old_end_seconds, change.old_frame.seconds
            self._finish_line(line)
            return line
        return None

    def _record_detection(self, frame: OcrFrame, box: TextBox, text: str, confidence: float) -> None:
        """Add a detection to the nearest active line with the same text, or start a new line and track it backwards."""
        predecessor = self._end_replaced_line(frame, box, text, confidence)
        matching_lines = [
            line
            for line in self._active_lines
            if (line.last_seen_seconds < frame.seconds or _contains_box(box, line.box) or _contains_box(line.box, box))
            and line.is_same_text(text, confidence)
            and not _is_other_fixed_line(line, box, text)
        ]
        line = min(matching_lines, key=lambda line: abs(line.box.x - box.x) + abs(line.box.y - box.y), default=None)
        if line is None:
            self._active_lines.append(line := TrackedLine(box, None, frame.interval_start_seconds, frame.seconds))
            line.predecessor = predecessor
        elif line.last_seen_seconds < frame.seconds and abs(box.width - line.box.width) < box.height:
            shift = complex(box.x - line.box.x, box.y - line.box.y)
            line.motion.add_step(frame, box, shift if abs(shift) > box.height / 4 else 0, is_backwards=False)
        line.add_recognition(text, confidence)
        line.template = StrokeTemplate(frame.grey, box)
        line.add_sighting(frame, box)
        if not matching_lines:
            # The line cannot predate other text in the same position, however similar the two look.
            replaced_times = (
                other.last_seen_seconds
                for other in (*self._active_lines, *filter(None, [predecessor]))
                if other is predecessor or (other is not line and _contains_box(box, other.box))
            )
            earliest_seconds = max((seconds for seconds in replaced_times if seconds < frame.seconds), default=-inf)
            for earlier_frame in reversed(self._recent_frames):
                if earlier_frame.seconds <= earliest_seconds:
                    break
                self._track_line(line, earlier_frame, can_recheck=True)
                if earlier_frame.seconds not in line.boxes_by_time:
                    break
