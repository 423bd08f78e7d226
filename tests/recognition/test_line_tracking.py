"""Tests of how text lines are tracked, divided, joined and classified, with a fake OCR model."""

import math

import numpy as np
import pytest

from mp7gen.model import TextType
from mp7gen.recognition.ocr.ocr_model import TextBox
from mp7gen.recognition.ocr.running_clocks import ClockFinder
from mp7gen.recognition.ocr.tickers import _split_items
from mp7gen.recognition.ocr.unread_text import UnreadText
from tests.recognition.fake_ocr import CELL_WIDTH, HEIGHT, WIDTH, FakeOcrModel, recognize_video


def list_texts(segments):
    return [segment.text for segment in segments]


def compute_steady_pan_offset(seconds):
    return 40 * seconds


def compute_uneven_pan_offset(seconds):
    return 12 * seconds + 4 * seconds**2


@pytest.mark.parametrize("is_centred", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        ("Harbour works 1956", "Harbour works 1958", "Harbour works 1956"),
        ("She was there", "He was there", "She was there"),
        ("The voyage, part I", "The voyage, part II", "The voyage, part III"),
        ("Departure 10:15", "Departure 10:45", "Departure 11:45"),
    ],
)
def test_captions_that_differ_in_one_character_are_separate(texts, is_centred):
    def get_lines_at(seconds):
        text = texts[int(seconds / 2.2)]
        return [(text, (WIDTH - CELL_WIDTH * len(text)) / 2 if is_centred else 30, 140)]

    segments = recognize_video(6.5, get_lines_at, compute_steady_pan_offset)
    assert list_texts(segments) == list(texts)
    assert [time for segment in segments for time in segment[:2]] == pytest.approx(
        [0, 2.2, 2.2, 4.4, 4.4, 6.5], abs=0.2
    )


def test_similar_caption_after_a_gap_has_its_own_extent():
    segments = recognize_video(
        5, lambda t: [] if 2 <= t < 2.5 else [(f"Harbour works 195{6 if t < 2 else 8}", 30, 140)]
    )
    assert [segment[:3] for segment in segments] == [(0, 1.875, "Harbour works 1956"), (2.375, 5, "Harbour works 1958")]


def test_headline_that_slides_out_over_a_longer_line_is_kept():
    def get_lines_at(seconds):
        if seconds < 4:
            return [("Talks continue", 30, 110), ("Trade talks will continue", 30, 128)]
        return [("Talks continue", 30, 110 + 24 * (seconds - 3.75))] if seconds < 4.75 else []

    segments = recognize_video(6, get_lines_at)
    assert sorted("\n".join(list_texts(segments)).splitlines()) == ["Talks continue", "Trade talks will continue"]


def test_word_is_not_merged_with_a_later_line_on_another_row():
    segments = recognize_video(4, lambda t: [("Animation", 30, 40) if t < 2 else ("Harbour Animation Studio", 30, 140)])
    assert [segment[:3] for segment in segments] == [(0, 1.875, "Animation"), (1.875, 4, "Harbour Animation Studio")]


def test_misreadings_do_not_divide_a_caption():
    model = FakeOcrModel(lambda text, call_index: text if call_index % 3 else text.replace("6", "8"))
    # A mark flickers beside the caption, so that it is read again.
    segments = recognize_video(
        10, lambda t: [("Harbour works 1956" + "." * (int(t / 2.5) % 2), 30, 140)], compute_steady_pan_offset, model
    )
    assert model.recognition_count > 4
    assert [(*segment[:2], segment.text.rstrip(".")) for segment in segments] == [(0, 10, "Harbour works 1956")]


def test_unchanged_caption_is_read_only_twice():
    model = FakeOcrModel()
    assert list_texts(recognize_video(6, lambda t: [("Harbour works", 30, 140)], compute_steady_pan_offset, model)) == [
        "Harbour works"
    ]
    assert model.recognition_count == 2


def test_ticker_items_are_read_once_in_whole_words():
    items = ["Storm closes the northern ferry routes", "Council approves the new harbour bridge", "Rain expected later"]
    segments = recognize_video(9.5, lambda t: [(" +++ ".join(items), WIDTH - 110 * t, 160)], compute_steady_pan_offset)
    assert list_texts(segments) == [*items[:2], "Rain"]  # The video ends within "expected".
    # The first item is 380 pixels wide, and the second starts 430 pixels after it.
    assert segments[0][:2] == pytest.approx((0, 700 / 110), abs=0.5)
    assert segments[1].start == pytest.approx(430 / 110, abs=0.5)
    assert {segment.text_type for segment in segments} == {TextType.SUPERIMPOSED}


def test_ticker_is_not_split_within_a_word():
    text = "C++ team wins//See https://a.example +++ Rain"
    assert [text[start:end] for start, end in _split_items(text)] == ["C++ team wins", "See https://a.example", "Rain"]


@pytest.mark.parametrize(("speed", "expected_count"), [(0, 1), (40, 0)])
def test_unread_line_over_a_changing_picture_counts_if_its_box_is_fixed(speed, expected_count):
    unread_text, rng = UnreadText(), np.random.default_rng(0)
    for seconds in 0, 0.5, 1:
        rgb = np.repeat(rng.integers(0, 256, (HEIGHT, WIDTH, 1), np.uint8), 3, axis=2)
        unread_text.process_frame(seconds, rgb)
        if seconds != 0.5:
            box = TextBox(120 + speed * seconds, 90, 161, 31, 0)
            unread_text.add_line(seconds, box, box.crop_image(rgb))
    assert unread_text.sighting_count == expected_count


@pytest.mark.parametrize(("text_probability", "expected_count"), [(0.95, 1), (0.8, 0)])
def test_still_unread_line_counts_only_if_the_detector_is_sure(text_probability, expected_count):
    rgb = np.repeat(np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 1), np.uint8), 3, axis=2)
    unread_text, box = UnreadText(), TextBox(120, 90, 161, 31, 0, text_probability)
    unread_text.add_line(0, box, box.crop_image(rgb))
    unread_text.process_frame(0.5, rgb)
    assert unread_text.sighting_count == expected_count
    assert unread_text.has_samples  # Tesseract still tries to identify its script.


@pytest.mark.parametrize(
    ("get_text_at", "expected_texts"),
    [
        (lambda t: f"51:{36 + int(t)}", []),
        (lambda t: f"2:{30 - int(t)}", []),
        (lambda t: f"10:00:{int(t):02}:{int(t % 1 * 25):02}", []),
        (lambda t: f"{10400 + int(25 * t):06}", []),
        (lambda t: f"ARS 1-2 MU 51:{36 + int(t)}", ["ARS 1-2 MU"]),
        (lambda t: "22:07" if t < 3 else "22:08", []),
        (lambda t: "Doors open 19:30", ["Doors open 19:30"]),
        (lambda t: "Recorded 12.05.98", ["Recorded 12.05.98"]),
        (lambda t: "John 3:16" if t < 3 else "John 3:17", ["John 3:16", "John 3:17"]),
    ],
)
def test_only_running_clocks_are_omitted(get_text_at, expected_texts):
    segments = recognize_video(6, lambda t: [(get_text_at(t), 30, 20)], compute_steady_pan_offset)
    assert list_texts(segments) == expected_texts
    assert not segments or (segments[0].start, segments[-1].end) == (0, 6)


def test_clock_is_limited_to_its_position_and_time():
    clocks, box = ClockFinder(), TextBox(50, 20, 60, 20, 0)
    assert [clocks.add_reading(seconds, box, f"51:{seconds:02}") for seconds in range(3)] == [False, True, True]
    assert not clocks.add_reading(3, box._replace(y=100), "19:30")
    assert not clocks.add_reading(100, box, "19:30")
    assert [clocks.has_clock(box, start, start + 5) for start in (0, 100)] == [True, False]


@pytest.mark.parametrize("speed", [25, 47, 70])
def test_rolling_credits_keep_their_order(speed):
    rows = [("Camera", "Zoe Marlow"), ("Editor", "Peter Quill"), ("Sound", "Ann Okafor"), ("Design", "Zoe Marlow")]

    def get_lines_at(seconds):
        tops = (HEIGHT + 20 * index - speed * seconds for index in range(len(rows)))
        return [line for row, top in zip(rows, tops, strict=True) for line in ((row[0], 40, top), (row[1], 160, top))]

    segments = recognize_video(200 / speed, get_lines_at)
    assert "\n".join(list_texts(segments)).splitlines() == list(map(" ".join, rows))
    assert [segment.start for segment in segments] == sorted({segment.start for segment in segments})
    assert {segment.text_type for segment in segments} == {TextType.SUPERIMPOSED}


@pytest.mark.parametrize("get_pan_at", [compute_steady_pan_offset, compute_uneven_pan_offset])
def test_signs_move_with_the_picture_and_repetitions_are_one_cue(get_pan_at):
    def get_lines_at(seconds):
        x = 200 - get_pan_at(seconds)
        return [("Bakery", x, 40), ("Bakery", x + 20, 90), ("Market day", 30, 150)]

    segments = recognize_video(4, get_lines_at, get_pan_at)
    expected_types = [("Bakery", TextType.SCENE), ("Market day", TextType.SUPERIMPOSED)]
    assert sorted((segment.text, segment.text_type) for segment in segments) == expected_types


@pytest.mark.parametrize(
    "get_position_at",
    [
        pytest.param(lambda t: (30, 100), id="still"),
        pytest.param(lambda t: (min(30 + 20 * t, 45), 100), id="slides-in"),
        pytest.param(lambda t: (30, 100 + 30 * math.exp(-t)), id="rises"),
    ],
)
def test_title_over_a_still_picture_is_superimposed(get_position_at):
    segments = recognize_video(4, lambda t: [("Market day", *get_position_at(t))])
    assert [(*segment[:3], segment.text_type) for segment in segments] == [(0, 4, "Market day", TextType.SUPERIMPOSED)]
