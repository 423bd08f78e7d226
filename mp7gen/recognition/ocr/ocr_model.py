"""Run PaddleOCR's text detection and text recognition networks, as published by RapidOCR."""

import re
import unicodedata
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.common.frames import Bytes
from mp7gen.errors import ModelError
from mp7gen.filesystem.paths import format_path
from mp7gen.recognition.model_files import (
    ModelFiles,
    require_recognition_libraries,
    resolve_model_files,
    translate_model_errors,
)
from mp7gen.recognition.ocr import BUNDLED_OCR_MODEL
from mp7gen.recognition.ocr.text_direction import convert_to_logical_order

REQUIRED_FILE_PATTERNS = "*det*.onnx", "*rec*.onnx"
# PaddleOCR's defaults: thresholds for a text pixel and for a whole box, and the factor by which a detected region is
# expanded.
MIN_PIXEL_PROBABILITY, MIN_BOX_PROBABILITY, UNCLIP_RATIO = 0.3, 0.5, 1.6
LINE_HEIGHT_PIXELS, MAX_LINE_WIDTH_PIXELS = 48, 3200  # the recognizer's input size
# The recognizer was trained on closely set print, and misses the spaces in wide lettering. So a line is compressed
# horizontally to this pitch, and a space before a capital or a digit needs only a low probability. Chosen on generated
# captions, seed 1.
CHARACTER_PITCH_PIXELS, MIN_WIDTH_SCALE, MIN_SPACE_PROBABILITY = 18, 0.65, 0.1
MAX_ANGLE_DEGREES = 30
# The recognizer emits blanks for letters that its alphabet lacks. One output step is a sixth of the line height, and
# Latin captions leave at most 5 steps between characters.
MIN_GAP_STEPS = 9
DROPPED_LETTER_PITCH_RATIO = 1.5  # the distance between two characters, over the line's median


class TextBox(NamedTuple):
    """The rotated bounding box of a text line: its centre and size in pixels, and its angle in degrees."""

    x: float
    y: float
    width: float
    height: float
    angle: float
    text_probability: float = 1.0  # the detector's mean probability over the pixels that it takes for text

    def crop_image(self, image: Bytes) -> Bytes:
        """Return this box's region of `image`, rotated to be horizontal. Pixels outside `image` repeat its edge."""
        size = max(round(self.width), 1), max(round(self.height), 1)
        matrix = np.asarray(cv2.getRotationMatrix2D((self.x, self.y), self.angle, 1), np.float64)
        matrix[:, 2] += (size[0] - 1) / 2 - self.x, (size[1] - 1) / 2 - self.y
        return np.asarray(cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)


class LineReading(NamedTuple):
    """The result of recognising one line."""

    text: str  # in logical order
    confidence: float  # the mean probability of the characters
    unread_fraction: float = 0  # of the line's width, in long gaps between characters
    has_dropped_letter: bool = False  # whether there is room for a further letter; also true of many intact lines


class LineReader(Protocol):
    """What line tracking needs: an `OcrModel`, or a `ScriptReader` that wraps one."""

    def detect_lines(self, rgb: Bytes, longer_side: int) -> list[TextBox]: ...

    def recognize_line(self, rgb: Bytes, box: TextBox, expected_text: str | None = None) -> tuple[str, float]: ...


def resolve_ocr_files(name: str) -> ModelFiles:
    """Return the files of the model `name`: those in the rapidocr package, in a directory or on Hugging Face."""
    if name != BUNDLED_OCR_MODEL:
        return resolve_model_files(name, REQUIRED_FILE_PATTERNS)
    require_recognition_libraries()
    # Do not import rapidocr: that takes a second, and it may download fonts and models.
    package = find_spec("rapidocr")
    assert package and package.origin
    bundled_directory = Path(package.origin).with_name("models")
    return ModelFiles(name, resolve_model_files(str(bundled_directory), REQUIRED_FILE_PATTERNS).directory)


def _to_input_tensor(rgb: Bytes) -> Floats:
    """Convert an RGB image to BGR planes in [-1, 1], shape (1, 3, height, width)."""
    return np.ascontiguousarray(rgb.transpose(2, 0, 1)[None, ::-1], np.float32) / np.float32(127.5) - 1


class OcrModel:
    """A text detector and a text recognizer, run by ONNX Runtime."""

    def __init__(self, name: str, thread_count: int | None) -> None:
        model_files = resolve_ocr_files(name)
        with translate_model_errors(name):
            from mp7gen.recognition import onnx_session

            paths = [max(model_files.directory.glob(pattern)) for pattern in REQUIRED_FILE_PATTERNS]
            self._detector, self._recognizer = (onnx_session.create_session(path, thread_count) for path in paths)
            characters = self._recognizer.get_modelmeta().custom_metadata_map.get("character")
            if not characters:
                raise ModelError(f"{format_path(paths[1])}: the model has no `character` metadata, as RapidOCR's do")
            self._alphabet = ["", *characters.removesuffix("\n").split("\n"), " "]
            self.recognizer_name, self.digest = paths[1].stem, model_files.compute_digest()

    def detect_lines(self, rgb: Bytes, longer_side: int) -> list[TextBox]:
        """Return the boxes of the text lines in `rgb`, after scaling it to about `longer_side` pixels."""
        image_size = np.array(rgb.shape[1::-1])
        input_size = np.maximum(np.rint(image_size * longer_side / image_size.max() / 32), 1).astype(int) * 32
        interpolation = cv2.INTER_AREA if longer_side < image_size.max() else cv2.INTER_CUBIC
        resized = cv2.resize(rgb, input_size.tolist(), interpolation=interpolation)
        inputs = {self._detector.get_inputs()[0].name: _to_input_tensor(np.asarray(resized, np.uint8))}
        probabilities = self._detector.run(None, inputs)[0][0, 0]
        text_mask = cv2.dilate((probabilities > MIN_PIXEL_PROBABILITY).astype(np.uint8), np.ones((2, 2), np.uint8))
        boxes = []
        for contour in cv2.findContours(text_mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, rect_width, rect_height = cv2.boundingRect(contour)
            region = probabilities[top : top + rect_height, left : left + rect_width]
            text_pixels = region[region > MIN_PIXEL_PROBABILITY]
            if min(rect_width, rect_height) < 4 or text_pixels.sum() < MIN_BOX_PROBABILITY * cv2.contourArea(contour):
                continue
            (x, y), (width, height), angle = cv2.minAreaRect((contour * (image_size / input_size)).astype(np.float32))
            while abs(angle) > 45:
                width, height, angle = height, width, angle - np.copysign(90, angle)
            margin = UNCLIP_RATIO * width * height / (width + height)
            if abs(angle) <= MAX_ANGLE_DEGREES and width > 1.2 * height > 0:
                angle = angle if abs(angle) > 1 else 0.0
                boxes.append(TextBox(x, y, width + margin, height + margin, angle, float(text_pixels.mean())))
        return boxes

    def has_letter(self, letter: str) -> bool:
        return letter in self._alphabet

    def recognize_line(self, rgb: Bytes, box: TextBox, expected_text: str | None = None) -> tuple[str, float]:
        """Return the text and the confidence that `read_line` finds."""
        reading = self.read_line(rgb, box, expected_text)
        return reading.text, reading.confidence

    def read_line(self, rgb: Bytes, box: TextBox, expected_text: str | None = None) -> LineReading:
        """Recognise the line in `box`. `expected_text` is used only to estimate the character width."""
        line_image, natural_width = box.crop_image(rgb), LINE_HEIGHT_PIXELS * box.width / box.height
        natural_result = None if expected_text else self._recognize_at_width(line_image, natural_width)
        text = natural_result.text if natural_result else expected_text or ""
        column_count = sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in text)
        width = min(max(column_count * CHARACTER_PITCH_PIXELS, MIN_WIDTH_SCALE * natural_width), natural_width)
        if text and not any(map(str.isalpha, text)):  # In a compressed number, a colon can be read as a digit.
            return natural_result or self._recognize_at_width(line_image, natural_width)
        if natural_result and (width > 0.9 * natural_width or len(text) < 4):
            return natural_result
        compressed_result = self._recognize_at_width(line_image, width)
        if natural_result and natural_result.confidence > compressed_result.confidence + 0.05:
            return natural_result
        # Gaps are measured at the natural width.
        return (natural_result or compressed_result)._replace(
            text=compressed_result.text, confidence=compressed_result.confidence
        )

    def _recognize_at_width(self, line_image: Bytes, width: float) -> LineReading:
        size = int(np.clip(width, 16, MAX_LINE_WIDTH_PIXELS)), LINE_HEIGHT_PIXELS
        interpolation = cv2.INTER_AREA if len(line_image) > LINE_HEIGHT_PIXELS else cv2.INTER_CUBIC
        tensor = _to_input_tensor(np.asarray(cv2.resize(line_image, size, interpolation=interpolation), np.uint8))
        padded = np.pad(tensor, [(0, 0)] * 3 + [(0, -size[0] % 32)])
        probabilities = self._recognizer.run(None, {self._recognizer.get_inputs()[0].name: padded})[0][0]
        class_ids = probabilities.argmax(axis=1)
        # Greedy CTC decoding: drop blanks and repeats.
        character_steps = np.flatnonzero((class_ids > 0) & (np.diff(class_ids, prepend=0) != 0))
        if not len(character_steps):
            return LineReading("", 0.0, 1.0)
        characters = [self._alphabet[class_id] for class_id in class_ids[character_steps]]
        # The probability of a space before each character.
        space_probabilities = [0, *np.maximum.reduceat(probabilities[:, -1], character_steps)[:-1]]
        text = "".join(
            " " * (bool(space_probability > MIN_SPACE_PROBABILITY) and not character.islower()) + character
            for character, space_probability in zip(characters, space_probabilities, strict=True)
        )
        confidence = float(probabilities[character_steps, class_ids[character_steps]].mean())
        text = convert_to_logical_order(" ".join(map(_correct_word, text.split())))
        step_count = round(len(class_ids) * size[0] / padded.shape[3])
        is_visible = (class_ids[:step_count] > 0) & (class_ids[:step_count] < len(self._alphabet) - 1)
        gap_steps = np.diff(np.flatnonzero(is_visible), prepend=-1, append=step_count) - 1
        unread_fraction = float(gap_steps[gap_steps >= MIN_GAP_STEPS].sum() / step_count)
        pitches = np.diff(character_steps) if len(character_steps) > 1 else np.ones(1)
        has_dropped_letter = bool(pitches.max() >= DROPPED_LETTER_PITCH_RATIO * np.median(pitches))
        return LineReading(text, confidence, unread_fraction, has_dropped_letter)


def _correct_word(word: str) -> str:
    """Restore a lost space before a year, and replace 0 among capitals with O. The recognizer has no dictionary."""
    word = re.sub(r"(?<=[^\W\d_]{4})(?=(1[89]|20)\d\d\W*$)", " ", word) if word.isascii() else word
    return re.sub(r"\b(?=(?:0*[A-Z]){3})[A-Z0]+\b", lambda regex_match: regex_match[0].replace("0", "O"), word)


@lru_cache(maxsize=1)
def load_ocr_model(name: str, thread_count: int | None = None) -> OcrModel:
    """Return the OCR model `name`. It stays in memory for the next video."""
    return OcrModel(name, thread_count)
