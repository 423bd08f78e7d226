"""A text renderer and a matching OCR model that needs no network: a glyph's blue level is its character code."""

from functools import cache
from itertools import groupby

import cv2
import numpy as np

from mp7gen.recognition.ocr.line_tracking import TextLineTracker
from mp7gen.recognition.ocr.ocr_model import TextBox

WIDTH, HEIGHT, CELL_WIDTH, CELL_HEIGHT = 320, 180, 10, 14
TEXTURE = cv2.resize(np.random.default_rng(0).integers(20, 140, (16, 90), np.uint8), (1080, HEIGHT))


@cache
def render_text(text):
    """Return the RGB image of `text`. The green level alternates between neighbouring characters."""
    image = np.zeros((CELL_HEIGHT, CELL_WIDTH * len(text), 3), np.uint8)
    for index, character in enumerate(text):
        mask = np.zeros((CELL_HEIGHT, CELL_WIDTH), np.uint8)
        cv2.putText(mask, character, (0, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255)
        image[:, CELL_WIDTH * index :][:, :CELL_WIDTH][mask > 80] = 255, 254 + index % 2, ord(character)
    return image


def render_frame(lines, pan_x):
    """Draw each (text, left, top) of `lines` on `TEXTURE`, which is shifted left by `pan_x` pixels."""
    frame = cv2.cvtColor(TEXTURE[:, round(pan_x) :][:, :WIDTH], cv2.COLOR_GRAY2RGB)
    for text, left, top in lines:
        layer = cv2.warpAffine(
            render_text(text), np.float32([[1, 0, round(left)], [0, 1, round(top)]]), (WIDTH, HEIGHT)
        )
        frame[layer[..., 0] == 255] = layer[layer[..., 0] == 255]
    return frame


class FakeOcrModel:
    """`misread(text, call_index)` may alter each recognised text."""

    def __init__(self, misread=None):
        self._misread, self.recognition_count = misread, 0

    def detect_lines(self, rgb, longer_side):
        mask = cv2.dilate((rgb[..., 0] == 255).astype(np.uint8), np.ones((1, 25), np.uint8))
        boxes = []
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
            columns = left + np.flatnonzero((rgb[top : top + height, left : left + width, 0] == 255).any(axis=0))
            x, text_width = float(columns[0] + columns[-1]) / 2, float(columns[-1] - columns[0])
            boxes.append(TextBox(x, top + height / 2, text_width + 10, height + 8, 0))
        return boxes

    def recognize_line(self, rgb, box, expected_text=None):
        top, left = max(round(box.y - box.height / 2), 0), max(round(box.x - box.width / 2), 0)
        region = rgb[top : max(round(box.y + box.height / 2), top + 1), left : max(round(box.x + box.width / 2), 0)]
        columns = np.where(region[..., :1] == 255, region, 0).max(axis=0, initial=0)[:, 1:].tolist()
        runs = [(code, len(list(run))) for (_, code), run in groupby(columns)]
        text = "".join(chr(code) if code else " " * (length >= CELL_WIDTH) for code, length in runs).strip()
        self.recognition_count += 1
        return (self._misread(text, self.recognition_count) if self._misread else text), 0.99 if text else 0.0


def recognize_video(duration_seconds, get_lines_at, get_pan_at=lambda seconds: 0, model=None):
    """Return the segments of a video whose frames show `get_lines_at(seconds)`."""
    tracker = TextLineTracker(model or FakeOcrModel())
    for seconds in np.arange(0, duration_seconds, 0.25).tolist():
        tracker.process_frame(seconds, render_frame(get_lines_at(seconds), get_pan_at(seconds)))
    return tracker.build_segments(duration_seconds)
