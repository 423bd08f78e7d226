"""Select the names in a catalogue record, to guide the spelling of a transcript."""

import re

from mp7gen.model import Metadata

MIN_NAME_CHARACTERS = 3
_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:[-'\u2019][^\W\d_]+)*")
_SENTENCE_SEPARATOR_PATTERN = re.compile(r"[.?!:\n]")


def _find_capitalised_words(text: str) -> list[str]:
    """Return the words of `text` that start with a capital, or are in a script without case."""
    words = [word.title() if word.isupper() and len(word) > 4 else word for word in _WORD_PATTERN.findall(text)]
    return [word for word in words if len(word) >= MIN_NAME_CHARACTERS and not word[0].islower()]


def list_catalogue_names(metadata: Metadata) -> list[str]:
    """Return the names in the credits, places, keywords, title and summary of `metadata`.

    Other columns are private, so their values must not reach a transcript.
    """
    texts = [*(creator.name for creator in metadata.creators), *metadata.places, *metadata.keywords, metadata.title]
    for sentence in _SENTENCE_SEPARATOR_PATTERN.split(metadata.summary or ""):
        # The first word of a sentence has a capital even if it is not a name.
        texts += [word for word in sentence.split()[1:] if word[0].isupper()]
    return list(dict.fromkeys(word for text in texts for word in _find_capitalised_words(text or "")))
