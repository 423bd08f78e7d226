"""A text in which a query matched, with the positions of the matched words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_CONTEXT_LENGTH = 60  # Characters on each side of the matched words.


class Mark(NamedTuple):
    """The matched characters `text[start_index:end_index]`."""

    start_index: int
    end_index: int
    is_variant: bool = False


def merge_marks(text: str, marks: Iterable[Mark]) -> tuple[Mark, ...]:
    """Return `marks` in order, with overlapping ones merged, and likewise those of one kind that only spaces divide."""
    merged: list[Mark] = []
    for mark in sorted(marks):
        previous = merged[-1] if merged else None
        if previous and (
            mark.start_index < previous.end_index
            or (mark.is_variant == previous.is_variant and not text[previous.end_index : mark.start_index].strip())
        ):
            end_index = max(previous.end_index, mark.end_index)
            merged[-1] = Mark(previous.start_index, end_index, previous.is_variant or mark.is_variant)
        else:
            merged.append(mark)
    return tuple(merged)


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A whole cue, annotation or field value, with its matched words."""

    text: str
    marks: tuple[Mark, ...] = ()  # In order, and without overlaps.
    is_cue: bool = False

    def iter_parts(self) -> Iterator[tuple[str, Mark | None]]:
        """Yield (piece of the text, its mark if it matched). A long unmatched piece is shortened with an ellipsis."""
        if not self.marks:
            yield self.text, None
            return
        index = 0
        for mark in self.marks:
            yield _shorten_context(self.text[index : mark.start_index], keeps_start=index > 0, keeps_end=True), None
            yield self.text[mark.start_index : mark.end_index], mark
            index = mark.end_index
        yield _shorten_context(self.text[index:], keeps_start=True, keeps_end=False), None

    def format_context(self, opening: str = "[", closing: str = "]") -> str:
        """Return the matched words between `opening` and `closing`, with the words around them."""
        return "".join(f"{opening}{part}{closing}" if mark else part for part, mark in self.iter_parts())


def _shorten_context(text: str, *, keeps_start: bool, keeps_end: bool) -> str:
    if len(text) <= 2 * _CONTEXT_LENGTH:
        return text
    start, end = text[:_CONTEXT_LENGTH], text[-_CONTEXT_LENGTH:]
    start, end = start.rpartition(" ")[0] or start, end.partition(" ")[2] or end
    return " ".join([start] * keeps_start + ["…"] + [end] * keeps_end)
