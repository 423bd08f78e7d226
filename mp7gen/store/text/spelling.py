"""Decide which words are variants of each other. Variants share a key, or differ by one edit."""

import re
import string
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from mp7gen.store.text.tokenizer import normalize_text

_STEMMER_CODE_BY_LANGUAGE = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr"}
_STEMMER_LOCK = threading.Lock()  # A PyStemmer object is not thread-safe.
_CYRILLIC_LETTERS = "".join(map(chr, range(0x430, 0x460)))
_GREEK_LETTERS = "".join(map(chr, range(0x3B1, 0x3CA)))
# Cyrillic and Greek letters, in lower case, whose capitals look like Latin ones.
_LATIN_BY_HOMOGLYPH = str.maketrans(
    "\u0430\u0432\u0435\u043a\u043c\u043d\u043e\u0440\u0441\u0442\u0443\u0445\u0455\u0456\u0458"
    "\u03b1\u03b2\u03b5\u03b6\u03b7\u03b9\u03ba\u03bc\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7",
    "abekmhopctyxsijabezhikmnoptyx",
)
_LETTER_BY_DIGIT_TABLES = str.maketrans("0158", "olsb"), str.maketrans("0158", "oisb")
_HAN_PATTERN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_VOWELS = frozenset("aeiouy")

# Shorter words have too many neighbours that are other words, such as bail, ball and bill.
_MIN_NAME_LENGTH = 4
_MIN_EDITED_NAME_LENGTH = 5
_MIN_RESPELLED_WORD_LENGTH = 6  # The length of "colour".
_MIN_EDITED_WORD_LENGTH = 9
_MAX_EDITED_LENGTH = 40
_MAX_NAME_EDITS_PER_LETTER = 0.34  # Admits Maguire and McGuire, and Smith and Smyth, but not Mary and Moore.


@cache
def _load_stemmer(language: str) -> Any:
    """Return the Snowball stemmer for the ISO 639 code `language`, or None if there is none."""
    import Stemmer

    try:
        return Stemmer.Stemmer(_STEMMER_CODE_BY_LANGUAGE.get(language, language))
    except KeyError:
        return None


@cache
def _load_chinese_converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def compute_stem_keys(word: str, spelling: str, language: str) -> set[str]:
    """Return the stem keys of the normalised `word`, and of its `spelling`, whose accents a stemmer may need."""
    stemmer = _load_stemmer(language)
    if stemmer is None or len(word) < 3 or word[0].isdigit():
        return set()
    with _STEMMER_LOCK:
        stems = stemmer.stemWords([word, unicodedata.normalize("NFC", spelling.lower())])
    return {f"{language}:{stem if stem.isascii() else normalize_text(stem)}" for stem in stems}


def compute_shapes(word: str) -> set[str]:
    """Return `word` in simplified Chinese, or with Latin letters for the letters and digits that look like them."""
    if _HAN_PATTERN.match(word):
        return {_load_chinese_converter().convert(word)}
    if len(word) < 3:
        return {word}
    latin_word = word.translate(_LATIN_BY_HOMOGLYPH)
    digit_count = sum(map(str.isdigit, word))
    if 0 < 2 * digit_count < len(word):  # A word that is mostly digits is a number or an identifier.
        return {latin_word.translate(table) for table in _LETTER_BY_DIGIT_TABLES}
    return {latin_word}


def compute_sound_key(word: str) -> str | None:
    """Return the Metaphone code of a word in Latin letters, without repeated sounds."""
    if not (word.isascii() and word.isalpha() and len(word) >= _MIN_NAME_LENGTH):
        return None
    import jellyfish

    code = re.sub(r"(.)\1+", r"\1", jellyfish.metaphone(word))
    return "~" + re.sub("^[AEIOU]", "A", code)


def compute_spelling_keys(word: str) -> set[str]:
    """Return the keys of `word` that do not depend on its language: its other shapes, and its sound."""
    return {f"={shape}" for shape in compute_shapes(word) - {word}} | set(filter(None, [compute_sound_key(word)]))


def iter_single_edits(word: str) -> Iterator[str]:
    """Yield the strings that differ from `word` by one deletion, transposition, substitution or insertion."""
    if not (word.isalpha() and _MIN_NAME_LENGTH <= len(word) <= _MAX_EDITED_LENGTH):
        return
    alphabets = string.ascii_lowercase, _CYRILLIC_LETTERS, _GREEK_LETTERS
    alphabet = next((letters for letters in alphabets if word[0] in letters), set(word))
    for index in range(len(word) + 1):
        head, tail = word[:index], word[index:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail[1:]
            yield head + letter + tail


def _count_edits(word: str, other_word: str) -> int:
    import jellyfish

    return jellyfish.damerau_levenshtein_distance(word, other_word)


def _is_homophone(word: str, other_word: str) -> bool:
    sound_key = compute_sound_key(word)
    return sound_key is not None and sound_key == compute_sound_key(other_word)


def is_respelled_word(word: str, other_word: str) -> bool:
    """Return whether two ordinary words are probably the same, as colour and color are, and better and butter not."""
    length = max(len(word), len(other_word))
    if length < _MIN_RESPELLED_WORD_LENGTH or _count_edits(word, other_word) > 1:
        return False
    if length >= _MIN_EDITED_WORD_LENGTH:
        return True
    if len(word) == len(other_word):
        changed_pairs = [set(pair) for pair in zip(word, other_word, strict=True) if pair[0] != pair[1]]
        if all(pair <= _VOWELS for pair in changed_pairs):
            return False
    return _is_homophone(word, other_word)


def is_respelled_name(word: str, other_word: str) -> bool:
    """Return whether two words may be one name, of which a recogniser or a cataloguer has guessed the spelling."""
    edit_count, length = _count_edits(word, other_word), max(len(word), len(other_word))
    if edit_count == 1 and length >= _MIN_EDITED_NAME_LENGTH:
        return True
    return edit_count <= _MAX_NAME_EDITS_PER_LETTER * length and _is_homophone(word, other_word)


def is_name_heard_as_word(name: str, word: str) -> bool:
    """Return whether `word`, a possible respelling of `name`, is close enough to count without a capital."""
    return len(name) >= _MIN_EDITED_NAME_LENGTH and _is_homophone(name, word)
