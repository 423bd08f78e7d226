"""Convert the word times of a cue to and from the settings of the `words` record in the cue's `Header`.

The record repeats the cue's words and span, so that the times can be realigned after a change in a text editor.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from mp7gen.model import Cue, Span, Word
from mp7gen.model.time_span import round_to_ms
from mp7gen.model.word_times import align_words, retime_cue

WORDS_INSTRUMENT_KIND = "words"
_MILLISECONDS = "[0-9]{1,12}"
_SPAN_PATTERN = re.compile(rf"({_MILLISECONDS}) ({_MILLISECONDS})")
_TIMES_PATTERN = re.compile(rf"\S+ {_MILLISECONDS} {_MILLISECONDS}(?: \S+ {_MILLISECONDS} {_MILLISECONDS})*+")


def format_word_settings(cue: Cue) -> list[tuple[str, str]]:
    """Return the settings that store the word times of `cue`, or an empty list if it has none."""
    times = " ".join([f"{text} {start_ms} {end_ms}" for text, start_ms, end_ms in align_words(cue).words])
    return [("span", _format_span(cue.span)), ("times", times)] if times else []


def apply_word_settings(cue: Cue, settings: Iterable[tuple[str, str]]) -> Cue:
    """Return `cue` with the word times in `settings`, aligned with its text and span. Malformed times are ignored."""
    value_by_name = {name: " ".join(value.split()) for name, value in settings}
    times, span_text = value_by_name.get("times", ""), value_by_name.get("span", "")
    if not _TIMES_PATTERN.fullmatch(times):
        return cue
    fields = times.split()
    words = tuple(map(Word._make, zip(fields[::3], map(int, fields[1::3]), map(int, fields[2::3]), strict=True)))
    timed_cue = replace(cue, words=words)
    if span_text != _format_span(cue.span) and (match := _SPAN_PATTERN.fullmatch(span_text)):
        start, duration = (Fraction(int(number), 1000) for number in match.groups())
        timed_cue = retime_cue(replace(timed_cue, span=Span(start, start + duration)), cue.span)
    return align_words(timed_cue)


def _format_span(span: Span) -> str:
    return f"{round_to_ms(*span.start.as_integer_ratio())} {span.duration_ms}"
