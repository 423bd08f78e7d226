"""Tests of OCR in other scripts, with the real network and Tesseract."""

import re

import cv2
import numpy as np
import pytest

import mp7gen
from mp7gen.model.unread_text import list_unread_text_notices
from mp7gen.recognition.ocr import tesseract_engine
from mp7gen.recognition.ocr.ocr_model import TextBox, load_ocr_model
from mp7gen.recognition.ocr.script_reader import ScriptReader
from tests.synthetic_video import write_video

pytestmark = [pytest.mark.models, pytest.mark.tools]

FONT_PATH = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
MOSCOW, NEWS = "МОСКВА", "Новости дня"  # noqa: RUF001


@pytest.fixture
def set_installed_data(monkeypatch):
    def set_names(*names):
        monkeypatch.setattr(tesseract_engine, "list_installed_data", lambda: frozenset(names))

    return set_names


def render_line(text, width=420):
    """Return an image of `text`, and its box."""
    image = np.full((64, width, 3), 50, np.uint8)
    (right, _), image = cv2.putText(image, text, (14, 42), (255, 255, 255), cv2.FontFace(FONT_PATH), 24)
    return image, TextBox((14 + right) / 2, 33, right - 2, 38, 0)


def write_caption_video(path, *texts):
    return write_video(path, [render_line(text, 256)[0] for text in texts for _ in range(5)], rate=4)


def get_texts(description):
    return [cue.text for track in description.tracks if track.kind == "writing" for cue in track.cues]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ru", MOSCOW),
        ("ru", "Directed by Anna"),
        ("el", "Ειδήσεις από την Αθήνα"),
        ("vi", "Thành phố Hà Nội"),
        ("he", "חדשות הערב"),
        ("ar", "يوسف شاهين"),
        ("pl", "Łódź i Gdańsk"),
    ],
)
def test_line_is_read_in_its_language(language, text):
    reader = ScriptReader(load_ocr_model("rapidocr", 1), [] if language == "pl" else [language])
    assert reader.recognize_line(*render_line(text))[0] == text


@pytest.mark.parametrize(
    ("languages", "text"), [(["ru"], MOSCOW), ([], f"{NEWS} 1984"), ([], "ΕΛΛΗΝΙΚΗ ΣΧΟΛΗ"), ([], "Thành phố Hà Nội")]
)
def test_line_is_withheld_without_the_data(set_installed_data, languages, text):
    set_installed_data()
    reader = ScriptReader(load_ocr_model("rapidocr", 1), languages)
    assert reader.recognize_line(*render_line(text)) == ("", 0)
    assert reader.unread_text.has_samples


def test_unread_script_is_reported_and_then_identified(tmp_path, set_installed_data):
    video_path, store = write_caption_video(tmp_path / "news.mp4", NEWS, MOSCOW), tmp_path / "store"
    store.mkdir()
    set_installed_data()
    description = mp7gen.describe(video_path, recognise="writing", threads=1)
    assert get_texts(description) == []
    [notice] = list_unread_text_notices(description.tracks)
    assert re.fullmatch(r"on-screen text could not be read, first at [0:.]+; .*Tesseract.*", notice)
    mp7gen.write(description, store / "news.mp4.xml")
    assert [finding.check for finding in mp7gen.status(store).findings] == ["unread"]

    set_installed_data("rus", "heb")
    description = mp7gen.describe(video_path, recognise="writing", threads=1)
    assert (get_texts(description), list_unread_text_notices(description.tracks)) == ([NEWS, MOSCOW], [])


def test_catalogue_gives_the_language(tmp_path):
    video_path = write_caption_video(tmp_path / "film.mp4", MOSCOW)
    (sheet_path := tmp_path / "catalogue.csv").write_text("file,language\nfilm.mp4,Russian\n")
    mp7gen.ingest([video_path], tmp_path / "store", metadata=sheet_path, recognise="writing", jobs=1)
    assert get_texts(mp7gen.read(tmp_path / "store" / "film.mp4.xml")) == [MOSCOW]
