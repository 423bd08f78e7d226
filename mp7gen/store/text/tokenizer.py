"""Split text into normalised tokens that know their position in the original text."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# Accents, and the optional vowel points of Hebrew and Arabic. Other scripts' marks change the letter, so they are kept.
_ACCENT_PATTERN = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u00ad]")
# Letters that have no Unicode decomposition.
_LETTER_REPLACEMENTS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
# Thai, Lao, kana and Chinese are written without spaces: each character is a token, and a query is a phrase of them.
_UNSPACED_SCRIPT_PATTERN = re.compile("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff])")
_ASCII_TOKEN_PATTERN = re.compile("[0-9A-Za-z]+")
_CLASS_TOKEN_PATTERN = re.compile("um*|w[wm]*")


class Token(NamedTuple):
    """A normalised word. `text[start_index:end_index]` is its original spelling."""

    word: str
    start_index: int
    end_index: int


def normalize_text(text: str) -> str:
    """Return `text` as lower-case words without accents or punctuation, separated by single spaces."""
    decomposed_text = unicodedata.normalize("NFKD", text).casefold()
    unaccented_text = _ACCENT_PATTERN.sub("", decomposed_text).translate(_LETTER_REPLACEMENTS)
    composed_text = unicodedata.normalize("NFC", unaccented_text)
    # Keep only letters, marks and numbers.
    characters = (char if unicodedata.category(char)[0] in "LMN" else " " for char in composed_text)
    return " ".join(_UNSPACED_SCRIPT_PATTERN.sub(r" \1 ", "".join(characters)).split())


class _CharacterClasses(dict[int, str]):
    """A `str.translate` table to `w` (letter or digit), `u` (unspaced script), `m` (mark) or a space."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        if character == "\u00ad" or unicodedata.category(unicodedata.normalize("NFKD", character)[0])[0] == "M":
            character_class = "m"
        elif unicodedata.category(character)[0] not in "LN":
            character_class = " "
        else:
            character_class = "u" if _UNSPACED_SCRIPT_PATTERN.match(normalize_text(character)) else "w"
        self[code_point] = character_class
        return character_class


_CHARACTER_CLASSES = _CharacterClasses()


@lru_cache(maxsize=1 << 16)
def _normalize_word(spelling: str) -> list[str]:
    return normalize_text(spelling).split()


def tokenize_text(text: str) -> list[Token]:
    """Return the tokens of `text`. A character such as `½` gives several tokens with the same position."""
    return [
        Token(word, *match.span())
        for match in _CLASS_TOKEN_PATTERN.finditer(text.translate(_CHARACTER_CLASSES))
        for word in _normalize_word(text[match.start() : match.end()])
    ]


def find_token_offsets(text: str) -> list[tuple[int, int]]:
    """Return the start and end index of each token of `text`. ASCII text needs no normalisation for this."""
    if text.isascii():
        return list(map(re.Match.span, _ASCII_TOKEN_PATTERN.finditer(text)))
    return [(start_index, end_index) for _, start_index, end_index in tokenize_text(text)]
