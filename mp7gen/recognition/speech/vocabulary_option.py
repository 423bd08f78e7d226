"""Parse the `vocabulary` option: terms separated by commas, and text files of terms."""

import os
import re
import unicodedata
from collections.abc import Iterable

from mp7gen.errors import LimitError, OptionError
from mp7gen.filesystem.paths import StrPath, decode_text, format_path, read_bytes_with_limit

type Vocabulary = StrPath | Iterable[StrPath]

MAX_FILE_BYTES = 1 << 20
MAX_TERM_COUNT = 10_000
_FILE_SUFFIXES = ".txt", ".csv", ".tsv", ".lst"


def _read_terms_file(path: StrPath) -> str:
    data = read_bytes_with_limit(path, MAX_FILE_BYTES, "a vocabulary")
    try:
        text = decode_text(data)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise OptionError(f"{format_path(path)}: a vocabulary must be UTF-8 or UTF-16 text")
    return text


def parse_vocabulary(vocabulary: Vocabulary | None) -> tuple[str, ...]:
    """Return the distinct terms of `vocabulary`. A value is a file if it names one or has a text file's suffix."""
    terms: list[str] = []
    for value in [vocabulary] if isinstance(vocabulary, str | os.PathLike) else vocabulary or ():
        is_text = isinstance(value, str) and not (value.lower().endswith(_FILE_SUFFIXES) or os.path.isfile(value))  # noqa: PTH113
        text = unicodedata.normalize("NFC", str(value) if is_text else _read_terms_file(value))
        terms += filter(None, (" ".join(term.split()) for term in re.split(r"[,;\t\r\n]", text)))
    if len(terms) > MAX_TERM_COUNT:
        raise LimitError(f"vocabulary has {len(terms):,} terms; the limit is {MAX_TERM_COUNT:,}")
    return tuple(dict.fromkeys(terms))
