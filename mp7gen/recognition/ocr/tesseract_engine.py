"""Read single lines of text with the `tesseract` program, which has data for scripts that the bundled network lacks."""

import os
import re
import shutil
import subprocess
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean

import cv2
import numpy as np

from mp7gen.common.frames import Bytes
from mp7gen.errors import ModelError
from mp7gen.recognition.ocr.scripts import SCRIPT_BY_LANGUAGE

LINE_HEIGHT_PIXELS, BORDER_PIXELS = 56, 12
ARABIC_LINE_HEIGHT_PIXELS = 36  # At 56 pixels, Tesseract found no line in 4 of 11 rendered Arabic captions.
BACKGROUND_KERNEL_PIXELS = 15  # wider than a bold stroke at that line height
TIMEOUT_SECONDS = 120
PAGES_PER_LINE = 3
_SETTINGS = "tessedit_create_tsv=1", "tessedit_create_txt=1", "tessedit_do_invert=0"
# Tesseract splits these into a word per character unless it keeps the original spaces, which breaks right-to-left text.
_SPLIT_DATA_NAMES = "kor", "tha", "lao", "khm", "mya"
_LINE_MODE = "7"
_ARABIC_DATA_NAMES = frozenset(SCRIPT_BY_LANGUAGE["ar"].data_name_by_language.values())
_TSV_COLUMN_COUNT = 12


def _run_tesseract(arguments: Sequence[str], input_bytes: bytes = b"") -> str:
    # Tesseract's threads only slow down images this small.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        process = subprocess.run(
            ["tesseract", *arguments], input=input_bytes, capture_output=True, env=environment, timeout=TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ModelError(f"tesseract cannot be run ({error})") from error
    if process.returncode > 0:
        cause = " ".join(process.stderr.decode(errors="replace").split())[:200]
        raise ModelError(f"tesseract {' '.join(arguments)} failed ({cause})")
    # It is killed by a floating-point exception on some images without text, which then count as unread.
    return process.stdout.decode(errors="replace")


def list_installed_data() -> frozenset[str]:
    """Return the names of Tesseract's installed language data, such as "rus". It is empty without Tesseract."""
    program_path = shutil.which("tesseract")
    return _query_installed_data(program_path, os.environ.get("TESSDATA_PREFIX")) if program_path else frozenset()


@cache
def _query_installed_data(*_cache_key: str | None) -> frozenset[str]:
    return frozenset(_run_tesseract(["--list-langs"]).splitlines()[1:])


def compute_data_digest(data_names: Iterable[str]) -> str:
    return f"{zlib.crc32(' '.join(sorted(data_names)).encode()):08x}"


def _build_pages(line_image: Bytes, height: int) -> list[Bytes]:
    """Return `PAGES_PER_LINE` versions of an RGB line, in one of which the text should be black on white.

    They show the light strokes, the dark strokes, and the lightest pixels, which suit outlined letters.
    """
    scale = height / len(line_image)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    grey = cv2.resize(cv2.cvtColor(line_image, cv2.COLOR_RGB2GRAY), None, None, scale, scale, interpolation)
    kernel = np.ones((BACKGROUND_KERNEL_PIXELS,) * 2, np.uint8)
    light_strokes, dark_strokes = (cv2.morphologyEx(grey, op, kernel) for op in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    pages = []
    for strokes, background_level in (light_strokes, 0.25), (dark_strokes, 0.25), (grey, 0.65):
        levels = np.asarray(strokes, np.float32)
        levels /= max(float(np.percentile(levels, 98)), 1)
        page = np.interp(levels, [background_level, 0.9], [255, 0]).astype(np.uint8)
        pages.append(np.pad(page, BORDER_PIXELS, constant_values=255))
    return pages


def read_lines(line_images: Sequence[Bytes], data_names: Sequence[str]) -> list[tuple[str, float]]:
    """Return each line's text in logical order, and Tesseract's confidence from 0 to 1. It starts one process."""
    height = ARABIC_LINE_HEIGHT_PIXELS if data_names[0] in _ARABIC_DATA_NAMES else LINE_HEIGHT_PIXELS
    pages = [page for line_image in line_images for page in _build_pages(line_image, height)]
    settings = *_SETTINGS, f"preserve_interword_spaces={data_names[0] in _SPLIT_DATA_NAMES:d}"
    options = [argument for setting in settings for argument in ("-c", setting)]
    arguments = (
        "stdin",
        "stdout",
        "-l",
        "+".join(data_names),
        "--psm",
        _LINE_MODE,
        *options,
    )
    output = _run_tesseract(arguments, cv2.imencodemulti(".tiff", pages)[1].tobytes())
    readings = _parse_output(output, len(pages))
    return [
        max(readings[index : index + PAGES_PER_LINE], key=_score_reading)
        for index in range(0, len(pages), PAGES_PER_LINE)
    ]


def _parse_output(output: str, page_count: int) -> list[tuple[str, float]]:
    """Return each page's text and confidence. A page's TSV rows are followed by its plain text.

    Only the rows have confidences, and only the plain text has the right spaces in Thai and Korean.
    """
    texts, page_index = [""] * page_count, 0
    character_confidences: list[list[float]] = [[] for _ in texts]
    for row in output.splitlines()[1:]:
        fields = row.split("\t")
        if len(fields) == _TSV_COLUMN_COUNT:
            page_index = int(fields[1]) - 1
            character_confidences[page_index] += [float(fields[-2]) / 100] * len(fields[-1].strip())
        else:
            texts[page_index] += f" {row}"
    return [
        (_clean_text(text), fmean(confidences or [0]))
        for text, confidences in zip(texts, character_confidences, strict=True)
    ]


def _clean_text(text: str) -> str:
    """Remove direction marks and the joiners that Tesseract adds to Indic words, and normalise the spaces."""
    text = re.sub(r"[\u200e\u200f]|(?<=[\u0900-\u0cff])[\u200c\u200d]", "", text)
    return unicodedata.normalize("NFC", " ".join(text.split())).replace("\u0e4d\u0e32", "\u0e33")  # Thai SARA AM


def _score_reading(reading: tuple[str, float]) -> float:
    """Prefer a confident reading, but not of a mere fragment."""
    return float(len(reading[0]) ** 0.5 * reading[1] ** 4)
