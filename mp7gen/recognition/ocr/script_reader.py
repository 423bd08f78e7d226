"""Read each line with the recognizer for its script, and withhold a reading that is probably of another script."""

import re
from collections.abc import Sequence

from mp7gen.common.frames import Bytes
from mp7gen.recognition.ocr import tesseract_engine
from mp7gen.recognition.ocr.ocr_model import LineReading, OcrModel, TextBox
from mp7gen.recognition.ocr.scripts import SCRIPT_BY_LANGUAGE, SCRIPTS, get_data_name, has_vietnamese_spelling
from mp7gen.recognition.ocr.unread_text import UnreadText, measure_contrast
from mp7gen.timecode import format_clock_time

# Chosen on captions rendered in nine scripts, and on 500 frames of real footage.
MIN_LEGIBLE_CONFIDENCE, MIN_PLAIN_CONFIDENCE = 0.75, 0.9  # of the network
MAX_UNREAD_FRACTION, MAX_UNREAD_FRACTION_BESIDE_LATIN = 0.25, 0.5
MIN_TESSERACT_CONFIDENCE, GOOD_TESSERACT_CONFIDENCE, CERTAIN_TESSERACT_CONFIDENCE = 0.7, 0.9, 0.95
MIN_MIXED_LINE_CONFIDENCE = 0.4  # below this without English data, a line is not worth reading again with it
MIN_TESSERACT_HEIGHT_PIXELS, MIN_TESSERACT_CONTRAST_LEVELS = 12, 40
_GREEK_IN_LATIN_WORD = re.compile(r"[A-Za-z][\u0391-\u03c9]|[\u0391-\u03c9][A-Za-z]{2}|[\u0391-\u03c9]{2}")
_UNREAD = "", 0.0


class ScriptReader:
    """Detects and recognises the lines of one video or subtitle stream.

    `languages` are keys of `SCRIPT_BY_LANGUAGE`. Tesseract reads those whose script `model` lacks, and `model` reads
    all other text. If `is_mostly_latin`, a line that is valid in both scripts, such as "TAKE", is read as Latin.
    """

    def __init__(self, model: OcrModel, languages: Sequence[str] = (), *, is_mostly_latin: bool = False) -> None:
        self.languages = tuple(languages)
        self.unread_text = UnreadText()
        self.current_seconds = 0.0  # the time of the image that is being read
        self._model = model
        self._foreign_scripts = [script for script in SCRIPTS if not model.has_letter(script.test_letter)]
        self._foreign_script_names = {script.name for script in self._foreign_scripts}
        foreign_languages = [code for code in languages if SCRIPT_BY_LANGUAGE[code] in self._foreign_scripts]
        self.installed_data = tesseract_engine.list_installed_data()
        self.tesseract_languages = [code for code in foreign_languages if get_data_name(code) in self.installed_data]
        self.missing_languages = [code for code in foreign_languages if code not in self.tesseract_languages]
        self._expected_scripts = [] if is_mostly_latin else [SCRIPT_BY_LANGUAGE[code] for code in foreign_languages]
        self._plain_count = 0

    @property
    def is_mostly_latin(self) -> bool:
        """Whether more lines so far were plainly in the network's own scripts than were unread."""
        return self._plain_count >= self.unread_text.sighting_count

    def detect_lines(self, rgb: Bytes, longer_side: int) -> list[TextBox]:
        return self._model.detect_lines(rgb, longer_side)

    def recognize_line(self, rgb: Bytes, box: TextBox, expected_text: str | None = None) -> tuple[str, float]:
        """Return the text in `box`, in logical order, and a confidence from 0 to 1. Unreadable text gives ("", 0).

        `expected_text` is an earlier reading of a tracked line, or None for a new detection.
        """
        if expected_text and (languages := self._find_languages_of(expected_text)):
            return self._read_with_tesseract(box.crop_image(rgb), languages) or _UNREAD
        if expected_text:
            return self._model.recognize_line(rgb, box, expected_text)
        reading = self._model.read_line(rgb, box)
        is_misread = self._is_misread(reading)
        has_plain_word = not is_misread and self._has_plain_word(reading)
        max_unread_fraction = MAX_UNREAD_FRACTION_BESIDE_LATIN if has_plain_word else MAX_UNREAD_FRACTION
        is_lookalike = any(script.is_lookalike(reading.text) for script in self._expected_scripts)
        has_gaps = reading.unread_fraction > max_unread_fraction
        is_doubtful = is_misread or is_lookalike or has_gaps or reading.confidence < MIN_LEGIBLE_CONFIDENCE
        line_image = box.crop_image(rgb)
        # A Vietnamese line or one with a foreign word in it may look complete to the network.
        is_complete = has_plain_word and not reading.unread_fraction and "vi" not in self.tesseract_languages
        if not is_complete and (result := self._read_with_tesseract(line_image, self.tesseract_languages)):
            scripts = [SCRIPT_BY_LANGUAGE[code] for code in self._find_languages_of(result[0])]
            is_distinctive = any(script.count_distinctive_letters(result[0]) for script in scripts)
            if is_lookalike or (is_distinctive and (is_doubtful or result[1] >= reading.confidence - 0.05)):
                return result
        self._plain_count += has_plain_word
        if is_lookalike and self.tesseract_languages and not (is_misread or has_gaps):
            return reading.text, reading.confidence  # Latin after all, since Tesseract reads none of the script in it.
        if is_doubtful:
            self.unread_text.add_line(self.current_seconds, box, line_image)
        is_withheld = is_misread or is_lookalike or (has_gaps and not has_plain_word)
        return _UNREAD if is_withheld else (reading.text, reading.confidence)

    def _is_misread(self, reading: LineReading) -> bool:
        """Return whether the network has read Greek or Vietnamese, of which it has only some letters."""
        if "Greek" in self._foreign_script_names and _GREEK_IN_LATIN_WORD.search(reading.text):
            return True
        is_vietnamese = "Vietnamese" in self._foreign_script_names and has_vietnamese_spelling(reading.text)
        return is_vietnamese and reading.has_dropped_letter

    def _has_plain_word(self, reading: LineReading) -> bool:
        """Return whether `reading` is confident, and has a word that no other script would be misread as."""
        return reading.confidence >= MIN_PLAIN_CONFIDENCE and any(
            not any(script.is_lookalike(word) for script in self._foreign_scripts)
            for word in re.findall(r"[^\W\d_]{2,}", reading.text)
        )

    def _find_languages_of(self, text: str) -> list[str]:
        return [code for code in self.tesseract_languages if re.search(SCRIPT_BY_LANGUAGE[code].letter_pattern, text)]

    def _read_with_tesseract(self, line_image: Bytes, languages: Sequence[str]) -> tuple[str, float] | None:
        """Return the best reading in one of `languages`, with a confidence on the network's scale, or None."""
        is_too_small = len(line_image) < MIN_TESSERACT_HEIGHT_PIXELS
        if not languages or is_too_small or measure_contrast(line_image) < MIN_TESSERACT_CONTRAST_LEVELS:
            return None
        readings = (self._read_in_language(line_image, language) for language in languages)
        text, confidence = max(readings, key=lambda reading: reading[1])
        if confidence < MIN_TESSERACT_CONFIDENCE or not self._find_languages_of(text):
            return None
        return text, min(1 - 0.6 * (CERTAIN_TESSERACT_CONFIDENCE - confidence), 0.99)

    def _read_in_language(self, line_image: Bytes, language: str) -> tuple[str, float]:
        data_name, script_name = get_data_name(language), SCRIPT_BY_LANGUAGE[language].name
        [reading] = tesseract_engine.read_lines([line_image], [data_name])
        # English data reads a Latin word in the line, but is slower and turns some native words into Latin ones.
        can_add_english = script_name != "Vietnamese" and "eng" in self.installed_data
        if can_add_english and MIN_MIXED_LINE_CONFIDENCE <= reading[1] < GOOD_TESSERACT_CONFIDENCE:
            [mixed_reading] = tesseract_engine.read_lines([line_image], [data_name, "eng"])
            if mixed_reading[1] >= max(reading[1] + 0.03, GOOD_TESSERACT_CONFIDENCE - 0.05):
                return mixed_reading
        return reading

    def is_probable_lookalike(self, text: str) -> bool:
        """Return whether the finished line `text` may be Cyrillic or Greek, in a video whose text is mostly unread."""
        is_unread_majority = not (self.is_mostly_latin or self.tesseract_languages)
        return is_unread_majority and any(script.is_lookalike(text) for script in self._foreign_scripts)

    def format_unread_notice(self, subject: str) -> str | None:
        """Return a message that says where `subject`, such as "on-screen text", was unread and what to do, or None."""
        if self.missing_languages and self.unread_text.has_samples:
            script_name = SCRIPT_BY_LANGUAGE[self.missing_languages[0]].name
            data_names = ", ".join(map(get_data_name, self.missing_languages))
            return f"{subject} in the {script_name} script was not read; install Tesseract with its {data_names} data"
        if not self.unread_text.sighting_count:
            return None
        return (
            f"{subject} could not be read, first at {format_clock_time(self.unread_text.first_seconds)}; "
            "it is blurred, ornamental or in another script; "
            "for another script, install Tesseract with the data for its language, and pass --language"
        )

    def identify_languages(self) -> list[str]:
        """Return a language for each script of the unread lines that none of `languages` has, if Tesseract reads it."""
        known_scripts = [SCRIPT_BY_LANGUAGE[code] for code in self.languages]
        candidates = (
            next((code for code, name in script.data_name_by_language.items() if name in self.installed_data), None)
            for script in self._foreign_scripts
            if script not in known_scripts
        )
        return self.unread_text.identify_languages(filter(None, candidates))
