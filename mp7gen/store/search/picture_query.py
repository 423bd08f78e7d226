"""The arguments of a ranked search: a sentence, the subjects to push down, and example images."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from mp7gen.errors import LimitError, OptionError
from mp7gen.filesystem.paths import StrPath
from mp7gen.store.search.sentence_negation import split_negations

MAX_TERM_COUNT = 16  # Of examples, and of negated subjects. Each needs a run of the model.


@dataclass(frozen=True)
class PictureQuery:
    """`sentence` has no negation, and may be empty. Each of `examples` is an image's path or "DESCRIPTION#ID"."""

    sentence: str
    negated_subjects: tuple[str, ...]
    examples: tuple[str, ...]

    @property
    def has_text(self) -> bool:
        return bool(self.sentence or self.negated_subjects)


def parse_picture_query(
    shows: str | None, not_shows: str | Iterable[str] | None, like: StrPath | Iterable[StrPath] | None
) -> PictureQuery | None:
    """Return the query for these arguments of `search`, or None if they ask for no ranking."""
    subjects = [not_shows] if isinstance(not_shows, str) else list(not_shows or ())
    paths = [like] if isinstance(like, str | os.PathLike) else list(like or ())
    if shows is None and not subjects and not paths:
        return None
    for name, text in (("shows", shows), *(("not_shows", subject) for subject in subjects)):
        if text is not None and not any(map(str.isalnum, text)):
            raise OptionError(f"{name}: the sentence {text!r} has no words")
    sentence, sentence_subjects = split_negations(shows or "")
    negated_subjects = tuple(dict.fromkeys([*sentence_subjects, *subjects]))
    examples = tuple(dict.fromkeys(os.fspath(path) for path in paths))
    for name, terms in (("examples", examples), ("negated subjects", negated_subjects)):
        if len(terms) > MAX_TERM_COUNT:
            raise LimitError(f"a search can have at most {MAX_TERM_COUNT} {name}, got {len(terms)}")
    return PictureQuery(sentence, negated_subjects, examples)
