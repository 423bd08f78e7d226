"""Marks: the entries of a `subjects` track's digests that let a deleted keyword stay deleted when shots change.

A cue's digest hashes its time together with its text, so it says nothing about a shot with other boundaries. A mark
has the time in clear, and only a hash of the keyword, so that a deleted word does not remain in the file.
"""

import hashlib
import re
from fractions import Fraction
from typing import NamedTuple

from mp7gen.model import Cue, Span, Track

_MARK_PATTERN = re.compile(r"([0-9]{1,12})-([0-9]{1,12})-([0-9a-f]{6})")


class SubjectMark(NamedTuple):
    """A keyword at a time."""

    span: Span
    label_digest: str

    def format_digest(self) -> str:
        return f"{round(self.span.start * 1000)}-{round(self.span.end_exclusive * 1000)}-{self.label_digest}"


def build_mark(cue: Cue) -> SubjectMark:
    label = " ".join(cue.text.casefold().split())
    return SubjectMark(cue.span, hashlib.sha256(label.encode(errors="replace")).hexdigest()[:6])


def is_mark(digest: str) -> bool:
    return _MARK_PATTERN.fullmatch(digest) is not None


def find_deleted_marks(track: Track) -> list[SubjectMark]:
    """Return the keywords that the model assigned, and that a person then deleted, changed or retimed."""
    current_digests = {build_mark(cue).format_digest() for cue in track.cues}
    matches = (_MARK_PATTERN.fullmatch(digest) for digest in track.digests if digest not in current_digests)
    return [
        SubjectMark(Span(Fraction(int(match[1]), 1000), Fraction(int(match[2]), 1000)), match[3])
        for match in matches
        if match
    ]


def has_major_overlap(first: Span, second: Span) -> bool:
    """Return whether the spans share at least half of the shorter one."""
    overlap = first.compute_overlap(second)
    return overlap > 0 and 2 * overlap >= min(first.duration, second.duration)
