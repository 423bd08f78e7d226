"""Look up the stored words that the terms of a query accept, and the descriptions that have them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.search.text.query_parser import AnyOf, Node, Phrase, Term
from mp7gen.store.text import spelling
from mp7gen.store.text.text_block import encode_language
from mp7gen.store.text.text_tables import TextTables

# The bits of `TermWords.relations`.
EXACT_BIT = 1
VARIANT_BIT = 2
NAME_BIT = 4  # A variant only where the text has it as a name.
STEM_BIT = 8  # A variant only in some languages.
CAPITAL_BIT = 16  # A variant only where the text has it with a capital.

_MIN_COMPOUND_PART_LENGTH = 3  # "there" is not a variant of "the re".
_MAX_COMPOUND_LENGTH = 64


@dataclass
class TermWords:
    """The stored words that one term accepts."""

    relations: NDArray[np.uint8]  # Indexed by word id.
    stem_ids_by_language: dict[int, list[int]] = field(default_factory=dict)
    # (first id, second id, whether it needs a hyphen) for each pair of words that spells the term.
    splits: list[tuple[int, int, bool]] = field(default_factory=list)
    expressions: set[str] = field(default_factory=set)  # FTS5 queries. A block that has the term matches one of them.

    def add_words(self, id_by_word: dict[str, int], bit: int) -> None:
        self.relations[list(id_by_word.values())] |= bit
        self.expressions.update(f'"{word}"' for word in id_by_word)


class TermLookup:
    """The vocabulary lookups of one query, cached. Use it within a read transaction, and only while `is_current`.

    If `matches_substrings` is true, an unquoted term is exact in any word that contains it.
    """

    def __init__(self, tables: TextTables, *, matches_substrings: bool = False) -> None:
        self._tables, self._matches_substrings = tables, matches_substrings
        self._data_version = tables.get_data_version()
        self.id_count = tables.get_max_word_id() + 1
        self._words_by_term: dict[tuple[Term, bool], TermWords] = {}
        self._start_masks: dict[tuple[Phrase, bool], NDArray[np.bool_]] = {}
        self._compound_by_terms: dict[tuple[Term, Term], dict[str, int]] = {}
        self._find_description_ids = cache(tables.find_description_ids)

    def is_current(self, tables: TextTables) -> bool:
        """Return whether `tables` has the same content as when this lookup was created."""
        return tables.get_data_version() == self._data_version

    @cached_property
    def _languages(self) -> list[str]:
        return self._tables.get_stem_languages()

    def get_term_words(self, term: Term, is_excluded: bool) -> TermWords:
        """Return the words that `term` accepts. An excluded term has no guessed spellings, which would hide hits."""
        if (term, is_excluded) not in self._words_by_term:
            term_words = self._words_by_term[term, is_excluded] = TermWords(np.zeros(self.id_count, np.uint8))
            if self._matches_substrings and not term.is_quoted and not term.is_prefix and not is_excluded:
                term_words.relations[self._tables.find_ids_by_substring(term.word)] = EXACT_BIT
            if term.is_prefix:
                term_words.relations[self._tables.find_ids_by_prefix(term.word)] = EXACT_BIT
                term_words.expressions.add(f'"{term.word}"*')
            else:
                term_words.add_words(self._tables.get_word_ids([term.word]), EXACT_BIT)
                self._add_splits(term_words, term)
                if not term.is_quoted:
                    self._add_stems_and_shapes(term_words, term)
                    if not is_excluded:
                        self._add_respellings(term_words, term)
        return self._words_by_term[term, is_excluded]

    def _add_splits(self, term_words: TermWords, term: Term) -> None:
        if not term.word.isalpha() or len(term.word) > _MAX_COMPOUND_LENGTH:
            return
        pairs = [(term.word[:index], term.word[index:]) for index in range(1, len(term.word))]
        id_by_word = self._tables.get_word_ids(part for pair in pairs for part in pair)
        for head, tail in pairs:
            if head in id_by_word and tail in id_by_word:
                needs_hyphen = term.is_quoted or min(len(head), len(tail)) < _MIN_COMPOUND_PART_LENGTH
                term_words.splits.append((id_by_word[head], id_by_word[tail], needs_hyphen))
                term_words.expressions.add(f'("{head}" AND "{tail}")')

    def _add_stems_and_shapes(self, term_words: TermWords, term: Term) -> None:
        for language in self._languages:
            id_by_word = self._tables.find_words_by_keys(spelling.compute_stem_keys(term.word, term.spelling, language))
            id_by_word.pop(term.word, None)
            term_words.add_words(id_by_word, STEM_BIT)
            term_words.stem_ids_by_language[encode_language(language)] = list(id_by_word.values())
        shapes = spelling.compute_shapes(term.word)
        term_words.add_words(self._tables.get_word_ids(shapes), VARIANT_BIT)
        term_words.add_words(self._tables.find_words_by_keys(f"={shape}" for shape in shapes), VARIANT_BIT)

    def _add_respellings(self, term_words: TermWords, term: Term) -> None:
        id_by_word = self._tables.get_word_ids(spelling.iter_single_edits(term.word))
        id_by_word |= self._tables.find_words_by_keys(filter(None, [spelling.compute_sound_key(term.word)]))
        for word, word_id in id_by_word.items():
            if spelling.is_respelled_word(term.word, word):
                term_words.add_words({word: word_id}, VARIANT_BIT)
            elif spelling.is_respelled_name(term.word, word):
                capitalised_bit = VARIANT_BIT if spelling.is_name_heard_as_word(term.word, word) else CAPITAL_BIT
                term_words.add_words({word: word_id}, capitalised_bit if term.is_name else NAME_BIT)

    def get_compound(self, term: Term, next_term: Term) -> dict[str, int]:
        """Return the stored word that two unquoted terms spell together, with its id, or an empty dictionary."""
        if (term, next_term) not in self._compound_by_terms:
            word = term.word + next_term.word
            is_compound = word.isalpha() and len(word) > _MIN_COMPOUND_PART_LENGTH and len(next_term.word) > 1
            is_allowed = is_compound and not term.is_quoted and not next_term.is_quoted
            self._compound_by_terms[term, next_term] = self._tables.get_word_ids([word] if is_allowed else [])
        return self._compound_by_terms[term, next_term]

    def get_start_mask(self, phrase: Phrase, is_excluded: bool) -> NDArray[np.bool_]:
        """Return a mask, indexed by word id, of the words with which a match of `phrase` can start."""
        if (phrase, is_excluded) not in self._start_masks:
            term_words = self.get_term_words(phrase.terms[0], is_excluded)
            compound_ids = self.get_compound(*phrase.terms[:2]).values() if phrase.terms[1:] else ()
            mask = self._start_masks[phrase, is_excluded] = term_words.relations != 0
            mask[[*compound_ids, *(first_id for first_id, _, _ in term_words.splits)]] = True
        return self._start_masks[phrase, is_excluded]

    def find_candidate_ids(self, node: Node, block_kinds: Sequence[int], all_ids: set[int]) -> set[int]:
        """Return those of the description ids `all_ids` that have the words that `node` needs, in any order."""
        if self._matches_substrings:
            return all_ids
        if isinstance(node, AnyOf):
            return set[int]().union(*(self.find_candidate_ids(option, block_kinds, all_ids) for option in node.options))
        if isinstance(node, Phrase):
            options_per_term = [set(self.get_term_words(term, False).expressions) for term in node.terms]
            for index, pair in enumerate(pairwise(node.terms)):
                for options in options_per_term[index : index + 2]:
                    options.update(f'"{word}"' for word in self.get_compound(*pair))
            if not all(options_per_term):
                return set()
            expression = " AND ".join({f"({' OR '.join(sorted(options))})" for options in options_per_term})
            return self._find_description_ids(expression, tuple(block_kinds)) & all_ids
        ids = all_ids.intersection(*(self.find_candidate_ids(item, block_kinds, all_ids) for item in node.required))
        return ids | self.find_candidate_ids(node.phrase, block_kinds, all_ids) if node.phrase else ids
