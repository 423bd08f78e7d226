"""Find the occurrences of phrases in a batch of text blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.search.text.block_batch import BlockBatch, Indices
from mp7gen.store.search.text.query_parser import Phrase
from mp7gen.store.search.text.term_lookup import (
    CAPITAL_BIT,
    EXACT_BIT,
    NAME_BIT,
    STEM_BIT,
    VARIANT_BIT,
    TermLookup,
    TermWords,
)
from mp7gen.store.text.text_block import CAPITAL_FLAG, FLAG_BITS, HYPHEN_FLAG, NAME_FLAG


class Tier(IntEnum):
    """How closely a match follows its query. Hits are listed in this order."""

    SENTENCE = 0  # The query is a whole sentence of the text.
    PHRASE = 1  # The words are adjacent and in the query's order.
    EXACT = 2
    VARIANT = 3
    NONE = 4


@dataclass(frozen=True, slots=True, eq=False)
class Matches:
    """Inclusive ranges of token positions, and the `Tier` of each."""

    first: Indices
    last: Indices
    tiers: Indices

    @classmethod
    def create(cls, first: Indices, last: Indices, tier: int) -> Self:
        return cls(first, last, np.full(len(first), int(tier), np.intp))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, selection: NDArray[Any] | slice) -> Matches:
        if isinstance(selection, np.ndarray) and selection.dtype == bool:
            selection = selection.nonzero()[0]  # Faster than applying the mask three times.
        return Matches(self.first[selection], self.last[selection], self.tiers[selection])

    def limit_tier(self, max_tier: int) -> Matches:
        return self if max_tier >= Tier.VARIANT else self[self.tiers <= int(max_tier)]

    def demote_to(self, tier: int) -> Matches:
        return Matches(self.first, self.last, np.maximum(self.tiers, int(tier)))

    def select_range(self, start_position: int, end_position: int) -> Matches:
        """Return those of these sorted matches that start in a half-open range of positions."""
        return self[slice(*self.first.searchsorted((start_position, end_position)))]


NO_MATCHES = Matches.create(np.zeros(0, np.intp), np.zeros(0, np.intp), Tier.EXACT)


def concatenate_matches(parts: Sequence[Matches]) -> Matches:
    first, last = np.concatenate([part.first for part in parts]), np.concatenate([part.last for part in parts])
    return Matches(first, last, np.concatenate([part.tiers for part in parts]))


def merge_matches(parts: Sequence[Matches]) -> Matches:
    """Return the union of `parts`, each of which is sorted by first position, sorted likewise."""
    parts = [part for part in parts if len(part)]
    if len(parts) <= 1:
        return parts[0] if parts else NO_MATCHES
    matches = concatenate_matches(parts)
    return matches[matches.first.argsort(kind="stable")]


class PhraseMatcher:
    """Match phrases term by term. A hyphenated word takes two tokens, and a compound word two terms."""

    def __init__(self, batch: BlockBatch, lookup: TermLookup, phrases: Iterable[tuple[Phrase, bool]]) -> None:
        """Scan `batch` once for the first words of all `phrases`, each of which is (phrase, is_excluded)."""
        self._batch, self._lookup = batch, lookup
        is_start = np.logical_or.reduce([lookup.get_start_mask(*item) for item in phrases])
        self._start_positions = np.flatnonzero(is_start.take(batch.tokens >> FLAG_BITS))
        self._start_word_ids = batch.get_word_ids(self._start_positions)

    def find_matches(self, phrase: Phrase, is_excluded: bool) -> Matches:
        batch, terms = self._batch, phrase.terms
        words_per_term = [self._lookup.get_term_words(term, is_excluded) for term in terms]
        compound_ids = [
            list(self._lookup.get_compound(term, terms[index + 1]).values()) if index + 1 < len(terms) else []
            for index, term in enumerate(terms)
        ]
        starts = self._start_positions.compress(
            self._lookup.get_start_mask(phrase, is_excluded).take(self._start_word_ids)
        )
        # Element i has the partial matches that have consumed i terms.
        states: list[list[Matches]] = [[] for _ in range(len(terms) + 1)]
        states[0].append(Matches.create(starts, starts - 1, Tier.EXACT))
        for index, term_words in enumerate(words_per_term):
            if len(matches := merge_matches(states[index])):
                word_ids = batch.get_word_ids(matches.last + 1)
                states[index + 1] += self._consume_term(matches, word_ids, term_words)
                if index and terms[index - 1].is_name and terms[index].is_name and not is_excluded:
                    # A recogniser may hear a syllable of a name as a word, and a name may have a middle initial.
                    gapped = matches[word_ids != 0]
                    gapped = Matches.create(gapped.first, gapped.last + 1, Tier.VARIANT)
                    states[index + 1] += self._consume_term(gapped, batch.get_word_ids(gapped.last + 1), term_words)
                for compound_id in compound_ids[index]:
                    compounds = matches[word_ids == compound_id]
                    states[index + 2].append(Matches.create(compounds.first, compounds.last + 1, Tier.VARIANT))
        matches = merge_matches(states[-1])
        if phrase.is_whole_text:
            matches = matches[(batch.get_word_ids(matches.last + 1) == 0) & self._is_run_start(matches.first)]
        return (
            matches
            if batch.is_unit_in_scope.all()
            else matches[batch.is_unit_in_scope[batch.find_units(matches.first)]]
        )

    def _is_run_start(self, positions: Indices) -> NDArray[np.bool_]:
        return np.asarray(self._batch.tokens[positions - 1] >> FLAG_BITS == 0)  # Position -1 is a separator too.

    def _consume_term(self, matches: Matches, word_ids: NDArray[np.uint32], term_words: TermWords) -> list[Matches]:
        """Return the `matches` that the term continues, extended by it. `word_ids` are the words that follow them."""
        batch, relations = self._batch, term_words.relations.take(word_ids)
        indices = np.flatnonzero(relations)
        related, relations = matches[indices], relations[indices]
        positions = related.last + 1
        is_accepted = relations & (EXACT_BIT | VARIANT_BIT) != 0
        if not is_accepted.all():
            is_accepted |= (relations & NAME_BIT != 0) & (batch.tokens[positions] & NAME_FLAG != 0)
            is_accepted |= (relations & CAPITAL_BIT != 0) & (batch.tokens[positions] & CAPITAL_FLAG != 0)
            stem_indices = np.flatnonzero(~is_accepted & (relations & STEM_BIT != 0))
            languages = batch.units["language"][batch.find_units(positions[stem_indices])]
            for language in set(languages.tolist()):
                selected = stem_indices[languages == language]
                stem_ids = term_words.stem_ids_by_language.get(language, [])
                is_accepted[selected] = np.isin(word_ids[indices[selected]], stem_ids)
        tiers = np.where(relations & EXACT_BIT, related.tiers, int(Tier.VARIANT))
        results = [Matches(related.first, positions, tiers)[is_accepted]]
        for first_id, second_id, needs_hyphen in term_words.splits:
            if len(heads := matches[np.flatnonzero(word_ids == first_id)]):
                heads = heads[batch.get_word_ids(heads.last + 2) == second_id]
                has_hyphen = batch.tokens[heads.last + 1] & HYPHEN_FLAG != 0
                pairs = Matches(heads.first, heads.last + 2, np.where(has_hyphen, heads.tiers, int(Tier.VARIANT)))
                results.append(pairs[has_hyphen] if needs_hyphen else pairs)
        return results
