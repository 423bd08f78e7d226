"""The writing systems that the bundled recognizer cannot read, with their languages and Tesseract's names for them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from mp7gen.common.languages import parse_language_tag


@dataclass(frozen=True)
class Script:
    """A writing system. Vietnamese counts as one, because most Latin recognizers lack its vowels."""

    name: str
    letter_pattern: str  # a regular expression for one letter
    test_letter: str  # a recognizer reads the script if its alphabet has this letter
    # "tag:name" pairs, from a language to Tesseract's data. The first stands for the script if no language is known.
    language_pairs: str
    latin_homoglyphs: str = ""  # the Latin letters that look like letters of this script
    native_homoglyphs: str = ""  # those letters, in the same order
    misread_letters: str = ""  # further letters that the bundled recognizer outputs for this script

    @property
    def data_name_by_language(self) -> dict[str, str]:
        return {pair.split(":")[0]: pair.split(":")[1] for pair in self.language_pairs.split()}

    def count_distinctive_letters(self, text: str) -> int:
        """Count the letters of this script in `text` that cannot be mistaken for Latin ones."""
        return sum(letter not in self.native_homoglyphs for letter in re.findall(self.letter_pattern, text))

    def is_lookalike(self, text: str) -> bool:
        """Return whether `text` has letters, and each may be a misreading of a letter of this script."""
        letters = set(filter(str.isalpha, text))
        return bool(letters) and letters <= set(self.latin_homoglyphs + self.misread_letters)


SCRIPTS = (
    Script(
        "Cyrillic",
        "[\u0400-\u052f]",
        "ж",
        "ru:rus uk:ukr be:bel bg:bul sr:srp mk:mkd kk:kaz ky:kir mn:mon tg:tgk tt:tat",
        "ABCEHKMOPTXaceopxy",
        "АВСЕНКМОРТХасеорху",  # noqa: RUF001
        "INRYΓΠΦ",
    ),
    Script("Greek", "[\u0386-\u03ce\u1f00-\u1fff]", "ή", "el:ell", "ABEHIKMNOPTXYZov", "ΑΒΕΗΙΚΜΝΟΡΤΧΥΖον"),  # noqa: RUF001
    Script("Vietnamese", "[\u1ea0-\u1ef9]", "ộ", "vi:vie"),
    Script("Arabic", "[\u0620-\u064a\u066e-\u06d3]", "ب", "ar:ara fa:fas ur:urd ps:pus sd:snd ug:uig"),
    Script("Hebrew", "[\u05d0-\u05f2]", "ש", "he:heb yi:yid"),
    Script("Korean", "[\uac00-\ud7a3]", "한", "ko:kor"),
    Script("Thai", "[\u0e01-\u0e4e]", "ก", "th:tha"),
    Script("Devanagari", "[\u0900-\u0963]", "क", "hi:hin mr:mar ne:nep sa:san"),
    Script("Bengali", "[\u0980-\u09e3]", "ক", "bn:ben as:asm"),
    Script("Gurmukhi", "[\u0a01-\u0a5e]", "ਕ", "pa:pan"),
    Script("Gujarati", "[\u0a81-\u0ae3]", "ક", "gu:guj"),
    Script("Odia", "[\u0b01-\u0b63]", "କ", "or:ori"),
    Script("Tamil", "[\u0b82-\u0bd7]", "க", "ta:tam"),
    Script("Telugu", "[\u0c00-\u0c63]", "క", "te:tel"),
    Script("Kannada", "[\u0c80-\u0ce3]", "ಕ", "kn:kan"),
    Script("Malayalam", "[\u0d00-\u0d63]", "ക", "ml:mal"),
    Script("Sinhala", "[\u0d81-\u0ddf]", "ක", "si:sin"),
    Script("Lao", "[\u0e81-\u0ecd]", "ກ", "lo:lao"),
    Script("Burmese", "[\u1000-\u103f]", "က", "my:mya"),
    Script("Khmer", "[\u1780-\u17d3]", "ក", "km:khm"),
    Script("Georgian", "[\u10d0-\u10ff]", "ქ", "ka:kat"),
    Script("Armenian", "[\u0531-\u0587]", "ա", "hy:hye"),  # noqa: RUF001
    Script("Ethiopic", "[\u1200-\u135a]", "አ", "am:amh ti:tir"),
)
SCRIPT_BY_LANGUAGE = {language: script for script in SCRIPTS for language in script.data_name_by_language}


def get_data_name(language: str) -> str:
    """Return the name of Tesseract's data for `language`, which must be in `SCRIPT_BY_LANGUAGE`."""
    return SCRIPT_BY_LANGUAGE[language].data_name_by_language[language]


_VIETNAMESE_SYLLABLE = re.compile(r"(ngh?|[cgknpt]h|tr|qu|[b-dđghk-npr-tvx])?[aeiouyà-ýăĩũơư]{0,3}(ch|n[gh]|[cmnpt])?")


def has_vietnamese_spelling(text: str) -> bool:
    """Return whether `text` has diacritics and consists of Vietnamese syllables, which may lack their vowels."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    syllable_count = sum(_VIETNAMESE_SYLLABLE.fullmatch(word) is not None for word in words)
    has_diacritics = re.search("[àáâãèéêìíòóôõùúýăđĩũơư]", text.lower()) is not None
    return has_diacritics and syllable_count >= max(2, 0.8 * len(words))


def select_script_languages(tags: Iterable[str | None]) -> tuple[str, ...]:
    """Return the two-letter codes of those language `tags` that are in `SCRIPT_BY_LANGUAGE`, without repeats."""
    full_tags = (parse_language_tag(tag) or "" for tag in tags if tag)
    codes = (tag.partition("-")[0] for tag in full_tags if "-latn" not in tag.lower())
    return tuple(dict.fromkeys(code for code in codes if code in SCRIPT_BY_LANGUAGE))
