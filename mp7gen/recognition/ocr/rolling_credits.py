"""Find the lines that roll up or down the screen at a constant speed, and put them in reading order.

Detection may find a rolling line late, so the order comes from the lines' positions on the roll.
"""

from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from mp7gen.model import TextType
from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.ocr.text_direction import join_row
from mp7gen.recognition.ocr.tracked_line import TrackedLine

MIN_BOX_COUNT = 4
MIN_TRAVEL, MAX_POSITION_ERROR = 1.0, 0.2  # in line heights
MAX_SPEED_ERROR = 0.3  # relative
MAX_ROLL_GAP_SECONDS = 1


class RollingLine(NamedTuple):
    line: TrackedLine
    velocity: float  # pixels per second, downwards
    seconds: float  # a time at which the line is at `y`
    y: float


def fit_roll(line: TrackedLine) -> RollingLine | None:
    """Return the constant vertical motion of `line`, or None if it moves in any other way."""
    times = sorted(line.boxes_by_time)
    if len(times) < MIN_BOX_COUNT or 2 * line.motion.sloped_count > line.motion.step_count:
        return None
    boxes, half = [line.boxes_by_time[time] for time in times], len(times) // 2
    height, y_travel = median(box.height for box in boxes), boxes[-1].y - boxes[0].y
    x_steps = [abs(a.x - b.x) for a, b in pairwise(boxes) if a.width == b.width]
    if abs(y_travel) < MIN_TRAVEL * height or median(x_steps or [0]) > 0.5 + 0.02 * height:
        return None
    velocity = median((boxes[i + half].y - boxes[i].y) / (times[i + half] - times[i]) for i in range(half))
    ys = [box.y - velocity * (time - times[half]) for time, box in zip(times, boxes, strict=True)]
    y = median(ys)
    inlier_count = sum(abs(other - y) < MAX_POSITION_ERROR * height for other in ys)
    is_rolling = inlier_count >= 0.8 * len(ys) and 2 * abs(velocity) * (times[-1] - times[0]) > abs(y_travel)
    return RollingLine(line, velocity, times[half], y) if is_rolling else None


def build_credits(lines: list[RollingLine], video_end_seconds: float) -> list[RecognizedSegment]:
    """Return a segment for each row of each roll, in the order in which the rows enter the screen."""
    rolls: list[list[RollingLine]] = []
    roll_end = 0.0
    for rolling in sorted(lines, key=lambda rolling: rolling.line.start):
        is_continuation = rolls and rolling.line.start <= roll_end + MAX_ROLL_GAP_SECONDS
        if not (is_continuation and abs(rolling.velocity / rolls[-1][-1].velocity - 1) < MAX_SPEED_ERROR):
            rolls.append([])
        rolls[-1].append(rolling)
        roll_end = max(roll_end, rolling.line.end or video_end_seconds)
    return [segment for roll in rolls for segment in _build_rows(roll, video_end_seconds)]


def _build_rows(roll: list[RollingLine], video_end_seconds: float) -> list[RecognizedSegment]:
    velocity, middle_y = median(rolling.velocity for rolling in roll), median(rolling.y for rolling in roll)
    crossing_by_line = {rolling.line: rolling.seconds + (middle_y - rolling.y) / velocity for rolling in roll}
    rows: list[list[TrackedLine]] = []
    for line in sorted(crossing_by_line, key=crossing_by_line.__getitem__):
        if not rows or (crossing_by_line[line] - crossing_by_line[rows[-1][0]]) * abs(velocity) > line.box.height / 2:
            rows.append([])
        rows[-1].append(line)
    segments: list[RecognizedSegment] = []
    for row in reversed(rows):
        start, end = min(line.start for line in row), max(line.end or video_end_seconds for line in row)
        text = join_row([line.text for line in _remove_duplicates(row)])
        confidence = fmean(line.confidence for line in row)
        if segments and segments[-1].start <= start:
            # Cues are ordered by time, so rows that are not in time order must share a cue.
            later = segments.pop()
            text = f"{text}\n{later.text}" if velocity < 0 else f"{later.text}\n{text}"
            start, end, confidence = later.start, max(end, later.end), min(confidence, later.confidence)
        segments.append(RecognizedSegment(start, end, text, confidence, text_type=TextType.SUPERIMPOSED))
    return segments[::-1]


def _remove_duplicates(row: list[TrackedLine]) -> list[TrackedLine]:
    """Return `row` from left to right. A line that was lost and found again is there twice, so overlaps are removed."""
    kept_lines: list[TrackedLine] = []
    for line in sorted(row, key=lambda line: -line.box.width * line.confidence**8):
        if all(abs(line.box.x - kept.box.x) > max(line.box.width, kept.box.width) / 2 for kept in kept_lines):
            kept_lines.append(line)
    return sorted(kept_lines, key=lambda line: line.box.x)
