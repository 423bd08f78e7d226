"""Remove the lines that rolling captions repeat from one cue to the next."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from mp7gen.model import Cue, Span

# Rolling cues follow each other directly. Subtitlers leave two frames (67 ms or more) between separate cues.
_MAX_GAP_SECONDS = Fraction(1, 20)
# Video sites hold the finished line in a cue of 10 ms. Nobody can read a cue of this length, so it is no new line.
_MAX_HOLD_SECONDS = Fraction(1, 20)
_MIN_SCROLL_COUNT = 2
_MAX_ROW_COUNT = 4  # of CEA-608 roll-up, from which such files are converted


def _count_carried_words(previous: Cue, cue: Cue) -> int:
    """Count the leading words of `cue` that are the last lines of `previous`, still on screen.

    The last of these lines may have gained words.
    """
    if cue.span.start - previous.span.end_exclusive > _MAX_GAP_SECONDS or cue.span.start == previous.span.start:
        return 0
    previous_lines, lines = previous.text.split("\n"), cue.text.split("\n")
    # The last line of a readable cue is new, even if it equals the line above it.
    max_line_count = len(lines) - (cue.span.duration > _MAX_HOLD_SECONDS)
    candidates = [
        (line_count, "\n".join(previous_lines[-line_count:]), "\n".join(lines[:line_count]))
        for line_count in range(min(len(previous_lines), len(lines), _MAX_ROW_COUNT), 0, -1)
    ]
    scrolled_texts = [old for line_count, old, new in candidates if line_count <= max_line_count and new == old]
    grown_texts = [old for _, old, new in candidates if new.startswith(f"{old} ")]
    return len([*scrolled_texts, *grown_texts, ""][0].split())


def _remove_leading_words(text: str, word_count: int) -> str:
    return "".join(text.split(maxsplit=word_count)[word_count:])


def _is_rolling(cues: Sequence[Cue]) -> bool:
    """Return whether a third or more of `cues` continue the previous cue, which is too many for coincidence."""
    scroll_count = sum(bool(_count_carried_words(*pair)) for pair in pairwise(cues))
    return scroll_count >= max(_MIN_SCROLL_COUNT, len(cues) / 3)


def remove_rolling_repeats(cues: Sequence[Cue]) -> list[Cue]:
    """Return `cues`, which are in time order, with each word once. Captions that do not roll are unchanged."""
    if not _is_rolling(cues):
        return list(cues)
    result = [cues[0]]
    for previous, cue in pairwise(cues):
        word_count = _count_carried_words(previous, cue)
        new_text = _remove_leading_words(cue.text, word_count)
        extended_span = Span(result[-1].span.start, max(result[-1].span.end_exclusive, cue.span.end_exclusive))
        if not new_text:
            result[-1] = replace(result[-1], span=extended_span)
        elif word_count and cue.text.removesuffix(new_text).endswith(" "):  # the line has grown
            result[-1] = replace(result[-1], span=extended_span, text=f"{result[-1].text} {new_text}")
        else:
            result.append(replace(cue, text=new_text))
    return result
