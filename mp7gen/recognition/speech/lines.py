"""Split timed words into lines of a transcript."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from mp7gen.recognition.speech.word_alignment import Word

MAX_LINE_SECONDS, MAX_LINE_CHARACTERS = 7.0, 84  # as for subtitles: two rows of 42 characters
MAX_PAUSE_SECONDS = 1.0  # within a line
_SENTENCE_END = re.compile(r"[.?!\u3002\uff01\uff1f\u061f\u0964][\"'\u201d]?$")
_ABBREVIATION = re.compile(r" (Mr|Mrs|Ms|Dr|St|Prof|[A-Z])\.")


def split_into_lines(words: list[Word]) -> Iterator[list[Word]]:
    """Split `words` into sentences and at long pauses, and split long sentences further."""
    sentence: list[Word] = []
    for word, next_word in zip_longest(words, words[1:]):
        sentence.append(word)
        ends_sentence = _SENTENCE_END.search(word.text) and not _ABBREVIATION.fullmatch(word.text)
        if next_word is None or ends_sentence or next_word.start - word.end > MAX_PAUSE_SECONDS:
            yield from _split_long_line(sentence)
            sentence = []


def _split_long_line(words: list[Word]) -> Iterator[list[Word]]:
    """Halve `words` until each part is short enough: at a comma near the middle if possible, and not in a name."""
    character_count, seconds = sum(len(word.text) for word in words), words[-1].end - words[0].start
    if len(words) < 4 or (character_count <= MAX_LINE_CHARACTERS and seconds <= MAX_LINE_SECONDS):
        yield words
        return

    def compute_split_cost(index: int) -> float:
        before, after = (word.text.strip() for word in words[index - 1 : index + 1])
        penalty = -1 if before.endswith(",") else before[:1].isupper() and not after[:1].islower()
        return abs(index / len(words) - 0.5) + 0.25 * penalty

    split_index = min(range(2, len(words) - 1), key=compute_split_cost)
    yield from _split_long_line(words[:split_index])
    yield from _split_long_line(words[split_index:])
