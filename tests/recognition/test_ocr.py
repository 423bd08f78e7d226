"""Tests of OCR with the real models, on text that appears, changes, scrolls and disappears."""

import cv2
import numpy as np
import pytest

from mp7gen.recognition.ocr.line_tracking import TextLineTracker
from mp7gen.recognition.ocr.ocr_model import LineReading, TextBox, load_ocr_model

pytestmark = pytest.mark.models

BACKGROUND_IMAGE = cv2.resize(np.random.default_rng(0).integers(40, 150, (12, 40, 3), np.uint8), (800, 144))


def recognize_captions(duration_seconds, get_lines_at, background_level=None):
    """Render and recognise text. `get_lines_at(seconds)` returns (text, x, y) for each visible line.

    The background is uniform at `background_level`, or a panning `BACKGROUND_IMAGE` if that is None.
    """
    tracker = TextLineTracker(load_ocr_model("rapidocr", 1))
    for time in np.arange(0, duration_seconds, 0.25).tolist():
        if background_level is None:
            frame = BACKGROUND_IMAGE[:, round(40 * time) :][:, :256].copy()
            text_colour = (255, 255, 255)
        else:
            frame = np.full((144, 256, 3), background_level, np.uint8)
            text_colour = (20, 20, 20)
        for text, x, y in get_lines_at(time):
            cv2.putText(frame, text, (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX, 0.55, text_colour, 1, cv2.LINE_AA)
        tracker.process_frame(time, frame)
    return tracker.build_segments(duration_seconds)


@pytest.mark.parametrize("background_level", [None, 235])
def test_changing_one_digit_starts_a_new_caption(background_level):
    def get_lines_at(time):
        year = 1952 if time > 3.1 else 1951
        return [(f"Harbour Street {year}", 20, 120)] if 0.4 < time < 5.4 else []

    captions = recognize_captions(6, get_lines_at, background_level)
    assert [caption.text for caption in captions] == ["Harbour Street 1951", "Harbour Street 1952"]
    assert [time for caption in captions for time in caption[:2]] == pytest.approx([0.4, 3.1, 3.1, 5.4], abs=0.3)


def test_number_is_reread_at_its_natural_width(monkeypatch):
    model, widths = load_ocr_model("rapidocr", 1), []
    monkeypatch.setattr(model, "_recognize_at_width", lambda _, width: widths.append(width) or LineReading("", 0, 0))
    for expected_text in "11:16", "Title":
        model.read_line(BACKGROUND_IMAGE, TextBox(100, 72, 120, 48, 0), expected_text)
    assert widths == [120, 90]


def test_scrolling_credit_lines_are_recognised_once():
    names = ["Directed by", "Anna Lindberg", "Music", "Tomas Okafor", "Camera", "Anna Lindberg"]
    captions = recognize_captions(
        8, lambda time: [(name, 60, 160 + 30 * row - 42 * time) for row, name in enumerate(names)]
    )
    assert [line for caption in captions for line in caption.text.splitlines()] == names


def test_background_and_burnt_in_timecode_give_no_captions():
    assert recognize_captions(3, lambda time: [(f"10:00:{int(time):02}:{int(time % 1 * 25):02}", 70, 30)]) == []
