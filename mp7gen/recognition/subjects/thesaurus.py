"""A thesaurus: the terms that subjects are chosen from, and the general one that mp7gen includes."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

GENERAL_THESAURUS_NAME = "general"
_GENERAL_VOCABULARY_PATH = Path(__file__).with_name("general_vocabulary.txt")


class Term(NamedTuple):
    """One term of a thesaurus."""

    label: str  # the keyword that is written
    description: str  # the English text that the model compares with an image
    uri: str | None = None
    broader_label: str | None = None
    language: str | None = None  # of `label`

    @property
    def prompt(self) -> str:
        """The sentence whose embedding represents the term."""
        return f"a photo of {self.description.replace(' (', ', ').replace(')', '')}."


@dataclass(frozen=True)
class Thesaurus:
    """A list of terms. `rivals` compete with the terms for each image, and are never written."""

    terms: tuple[Term, ...]
    rivals: tuple[Term, ...] = ()
    is_general: bool = False
    warnings: tuple[str, ...] = field(default=(), compare=False)  # about the entries of its file that are not used

    @cached_property
    def digest(self) -> str:
        """A hash of the terms, which starts with "general-" for the general vocabulary."""
        digest = hashlib.sha256(json.dumps([self.terms, self.rivals]).encode()).hexdigest()[:16]
        return f"{GENERAL_THESAURUS_NAME}-{digest}" if self.is_general else digest

    @property
    def prompts(self) -> tuple[str, ...]:
        return tuple(term.prompt for term in (*self.terms, *self.rivals))


@cache
def load_general_thesaurus() -> Thesaurus:
    """Return the general vocabulary, whose file documents its format."""
    terms: list[Term] = []
    rivals: list[Term] = []
    for line in _GENERAL_VOCABULARY_PATH.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            description, _, broader_label = line.removeprefix("! ").partition(" > ")
            term = Term(re.sub(r" \(.*", "", description), description, None, broader_label or None, "en")
            (rivals if line.startswith("!") else terms).append(term)
    return Thesaurus(tuple(terms), tuple(rivals), is_general=True)
