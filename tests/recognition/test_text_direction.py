"""Tests of the conversion from display order to reading order."""

import random

import pytest

from mp7gen.recognition.ocr.text_direction import convert_to_logical_order, join_row

YEAR, CITY, IN = "בשנת", "חיפה", "في"


@pytest.mark.parametrize(
    ("visual_text", "expected_text"),
    [
        ("Harbour Street (1951)", "Harbour Street (1951)"),
        (CITY[::-1], CITY),
        (f"{CITY[::-1]} 1967 {YEAR[::-1]}", f"{YEAR} 1967 {CITY}"),
        (f"20:45 {IN[::-1]}", f"{IN} 20:45"),
        (f"١٩٧٥ {IN[::-1]}", f"{IN} ١٩٧٥"),
        (f"34 12 {YEAR[::-1]}", f"{YEAR} 12 34"),
        (f".({CITY[::-1]}) {YEAR[::-1]}", f"{YEAR} ({CITY})."),
        (f"{CITY[::-1]} BBC Radio 4 {YEAR[::-1]}", f"{YEAR} BBC Radio 4 {CITY}"),
        (f"Welcome to the city of {CITY[::-1]} today", f"Welcome to the city of {CITY} today"),
    ],
)
def test_line_is_converted_to_logical_order(visual_text, expected_text):
    assert convert_to_logical_order(visual_text) == expected_text


def test_conversion_keeps_every_character():
    rng = random.Random(1)
    for _ in range(500):
        text = "".join(rng.choices(f"{CITY}ab12 .:-", k=rng.randrange(12)))
        assert sorted(convert_to_logical_order(text)) == sorted(text)


@pytest.mark.parametrize(
    ("texts", "expected_text"),
    [
        (["Camera", "Anna"], "Camera Anna"),
        ([CITY, "1967", YEAR], f"{YEAR} 1967 {CITY}"),
        ([CITY, "BBC", "News", YEAR], f"{YEAR} BBC News {CITY}"),
        (["Welcome to the harbour of", CITY, YEAR], f"Welcome to the harbour of {YEAR} {CITY}"),
    ],
)
def test_boxes_of_a_row_are_joined_in_reading_order(texts, expected_text):
    assert join_row(texts) == expected_text
