"""Keep the word times of a cue consistent with its text and span, and look up the time of a part of its text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from mp7gen.model.cue_text import CJK_CHARACTERS
from mp7gen.model.time_span import Span
from mp7gen.model.tracks import Cue, Word

# Scripts that are written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, CJK and full-width forms.
UNSPACED_CHARACTERS = f"\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff{CJK_CHARACTERS}"
_TOKEN_PATTERN = re.compile(rf"[{UNSPACED_CHARACTERS}]|[^\s{UNSPACED_CHARACTERS}]+")


class _Token(NamedTuple):
    """The unit of comparison between two texts: a word, or one character of a script without spaces."""

    word: Word
    word_index: int  # of the word that contains it


def build_words(cue_span: Span, timed_texts: Iterable[tuple[float, float, str]]) -> tuple[Word, ...]:
    """Return the `Cue.words` for (start, end, text) triples, whose times are in seconds from the start of the media."""
    origin = float(cue_span.start)
    words = (
        Word(text.strip(), round((start - origin) * 1000), round((end - origin) * 1000))
        for start, end, text in timed_texts
    )
    return _clamp_words(words, cue_span)


def align_words(cue: Cue) -> Cue:
    """Return `cue` with words that spell its text, in order and inside its span. A cue without words is unchanged.

    A word that the text still has keeps its times. New words share the time of the words that they replace, or else
    the pause in which they were inserted.
    """
    if not cue.words or _is_aligned(cue):
        return cue
    words = _clamp_words(cue.words, cue.span)
    if _find_word_offsets(cue.text, words) is None:
        words = tuple(_iter_aligned_words(words, cue.text, cue.span.duration_ms))
    return cue if words == cue.words else replace(cue, words=words)


def _is_aligned(cue: Cue) -> bool:
    """Quickly detect the usual case: the words are the text's space-separated parts, in order and inside the span."""
    previous_end_ms = 0
    for _, start_ms, end_ms in cue.words:
        if not previous_end_ms <= start_ms <= end_ms:
            return False
        previous_end_ms = end_ms
    return previous_end_ms <= cue.span.duration_ms and [word[0] for word in cue.words] == cue.text.split()


def retime_cue(cue: Cue, span: Span) -> Cue:
    """Return `cue` at `span`.

    The words keep their times in the media if the cue's duration changes and `span` still contains the middle of each.
    Otherwise they are shifted and scaled with the cue.
    """
    old_duration_ms, new_duration_ms = cue.span.duration_ms, span.duration_ms
    if old_duration_ms == new_duration_ms:
        return replace(cue, span=span)
    words = shift_words(cue.words, cue.span.start - span.start)
    if not all(0 <= word.start_ms + word.end_ms <= 2 * new_duration_ms for word in words):
        scale = new_duration_ms / max(old_duration_ms, 1)
        words = tuple(Word(text, round(start * scale), round(end * scale)) for text, start, end in cue.words)
    return replace(cue, span=span, words=_clamp_words(words, span))


def map_cue(cue: Cue, span: Span, map_span: Callable[[Span], Span | None]) -> Cue:
    """Return `cue` at `span`, its time in another version of the media. `map_span` maps any span to that version."""
    if not cue.words or span.duration_ms == cue.span.duration_ms:
        return replace(cue, span=span)
    timed_texts, previous_end = [], span.start
    for word in cue.words:
        word_span = _build_span(cue, word.start_ms, max(word.end_ms, word.start_ms + 1))
        mapped = map_span(word_span)
        if not mapped or mapped.compute_overlap(span) < 0:  # The word is on removed or moved footage.
            mapped = Span(previous_end, previous_end)
        timed_texts.append((float(mapped.start), float(mapped.end_exclusive), word.text))
        previous_end = mapped.end_exclusive
    return replace(cue, span=span, words=build_words(span, timed_texts))


def shift_words(words: Iterable[Word], seconds: Fraction) -> tuple[Word, ...]:
    shift_ms = round(seconds * 1000)
    return tuple(Word(text, start + shift_ms, end + shift_ms) for text, start, end in words)


class TextTimeline:
    """The times of the characters of one cue. Use it in place of `get_text_span` for many lookups in a cue."""

    def __init__(self, cue: Cue) -> None:
        self._cue = align_words(cue)
        self.words = self._cue.words or (Word(cue.text, 0, cue.span.duration_ms),)
        self.word_offsets = _find_word_offsets(cue.text, self._cue.words) or [0]

    def get_span(self, start_index: int, end_index: int) -> Span:
        """Return the time of `cue.text[start_index:end_index]`, interpolated by characters within a word."""
        if not self._cue.words:
            span, length = self._cue.span, max(len(self._cue.text), 1)
            start, end = (Fraction(min(max(index, 0), length), length) for index in (start_index, end_index))
            return Span(span.start + start * span.duration, span.start + max(start, end) * span.duration)
        text = self._cue.text[start_index:end_index]
        start_index += len(text) - len(text.lstrip())
        start_ms = self._interpolate_ms(start_index, start_index)
        end_index = start_index + len(text.strip())
        return _build_span(self._cue, start_ms, max(start_ms, self._interpolate_ms(end_index, end_index - 1)))

    def _interpolate_ms(self, index: int, character_index: int) -> int:
        """Return the time of the position `index`, within the word that has the character at `character_index`."""
        word_index = max(bisect_right(self.word_offsets, character_index) - 1, 0)
        text, start_ms, end_ms = self.words[word_index]
        position = min(max(index - self.word_offsets[word_index], 0), len(text))
        return start_ms + (end_ms - start_ms) * position // len(text)


def get_text_span(cue: Cue, start_index: int, end_index: int) -> Span:
    """Return the time of `cue.text[start_index:end_index]`. Without word times, all characters last equally long."""
    return TextTimeline(cue).get_span(start_index, end_index)


def _build_span(cue: Cue, start_ms: int, end_ms: int) -> Span:
    start, end = (min(cue.span.start + Fraction(ms, 1000), cue.span.end_exclusive) for ms in (start_ms, end_ms))
    return Span(start, end)


def _clamp_words(words: Iterable[Word], span: Span) -> tuple[Word, ...]:
    """Return the non-empty `words`, with times that never decrease and lie within `span`."""
    clamped, end_ms, duration_ms = [], 0, span.duration_ms
    for word in words:
        if word.text:
            start_ms = min(max(word.start_ms, end_ms), duration_ms)
            end_ms = min(max(word.end_ms, start_ms), duration_ms)
            clamped.append(Word(word.text, start_ms, end_ms))
    return tuple(clamped)


def _find_word_offsets(text: str, words: Sequence[Word]) -> list[int] | None:
    """Return the index in `text` of each of `words`, or None unless they spell `text` and contain no whitespace."""
    offsets, index = [], 0
    for word in words:
        while text[index : index + 1].isspace():
            index += 1
        if not text.startswith(word.text, index) or word.text.split() != [word.text]:
            return None
        offsets.append(index)
        index += len(word.text)
    return None if text[index:].strip() else offsets


def _distribute_time(texts: Sequence[str], start_ms: int, end_ms: int) -> Iterator[Word]:
    """Yield a word for each of `texts`. They share the given time in proportion to their lengths."""
    total_length, length, duration_ms = sum(map(len, texts)), 0, end_ms - start_ms
    for text in texts:
        word_start_ms = start_ms + duration_ms * length // total_length
        length += len(text)
        yield Word(text, word_start_ms, start_ms + duration_ms * length // total_length)


def _get_comparison_key(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text


def _iter_aligned_words(words: Sequence[Word], text: str, duration_ms: int) -> Iterator[Word]:
    """Yield the words of `text`, with times from `words`, which belong to an earlier version of the text."""
    tokens = [
        _Token(part, word_index)
        for word_index, word in enumerate(words)
        for part in _distribute_time(_TOKEN_PATTERN.findall(word.text), word.start_ms, word.end_ms)
    ]
    matches = list(_TOKEN_PATTERN.finditer(text))
    matcher = SequenceMatcher(
        a=[_get_comparison_key(token.word.text) for token in tokens],
        b=[_get_comparison_key(match[0]) for match in matches],
    )
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_tokens, new_matches = tokens[old_start:old_end], matches[new_start:new_end]
        if operation == "equal":
            for _, group in groupby(zip(old_tokens, new_matches, strict=True), lambda pair: pair[0].word_index):
                pairs = list(group)
                parts = text[pairs[0][1].start() : pairs[-1][1].end()].split()
                yield from _distribute_time(parts, pairs[0][0].word.start_ms, pairs[-1][0].word.end_ms)
        elif len(old_tokens) == len(new_matches):
            yield from (old.word._replace(text=new[0]) for old, new in zip(old_tokens, new_matches, strict=True))
        else:
            if old_tokens:
                start_ms, end_ms = old_tokens[0].word.start_ms, old_tokens[-1].word.end_ms
            else:
                start_ms = tokens[old_start - 1].word.end_ms if old_start else 0
                end_ms = tokens[old_start].word.start_ms if old_start < len(tokens) else duration_ms
            yield from _distribute_time([match[0] for match in new_matches], start_ms, end_ms)
