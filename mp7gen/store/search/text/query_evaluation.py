"""Evaluate a query's tree on a batch of text blocks, as passages of text or as a mask of segments."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.search.text.block_batch import BlockBatch
from mp7gen.store.search.text.phrase_matching import (
    NO_MATCHES,
    Matches,
    PhraseMatcher,
    Tier,
    concatenate_matches,
    merge_matches,
)
from mp7gen.store.search.text.query_parser import AllOf, AnyOf, Node, Phrase, Query, count_terms, iter_sought_phrases
from mp7gen.store.search.text.term_lookup import TermLookup
from mp7gen.store.segment_columns import Mask, compute_containment_mask, compute_overlap_mask
from mp7gen.store.text.text_block import SENTENCE_END_FLAG

MAX_INTERVENING_WORDS = 10  # The default distance of NEAR in FTS5.
_TOUCH_SECONDS = 1e-5  # More than the length that `compute_overlap_mask` gives to an instant.

# Converts matches to a mask of the segments that have one of at most the given tier.
type Projection = Callable[[Matches, int], Mask]


def iter_phrases(node: Node, is_excluded: bool = False) -> Iterator[tuple[Phrase, bool]]:
    """Yield (phrase, whether it is under a negation) for every phrase that the evaluation of `node` needs."""
    if isinstance(node, Phrase):
        yield node, is_excluded
    elif isinstance(node, AnyOf):
        for option in node.options:
            yield from iter_phrases(option, is_excluded)
    else:
        for operand in filter(None, (*node.required, node.phrase)):
            yield from iter_phrases(operand, is_excluded)
        for operand in node.excluded:
            yield from iter_phrases(operand, True)


def compute_min_tier(query: Query) -> Tier:
    """Return the lowest tier that a match of `query` can have."""
    if isinstance(query.root, AnyOf):
        return Tier.EXACT
    if query.is_sentence:
        return Tier.SENTENCE
    return Tier.PHRASE if isinstance(query.root, AllOf) and query.root.phrase else Tier.EXACT


class QueryEvaluation:
    """The matches of one query in one batch. Only the constructor reads the catalog."""

    def __init__(self, query: Query, batch: BlockBatch, lookup: TermLookup) -> None:
        self.batch, self.query = batch, query
        phrases = dict.fromkeys(iter_phrases(query.root))
        matcher = PhraseMatcher(batch, lookup, phrases)
        self.occurrences = {item: matcher.find_matches(*item) for item in phrases}
        self._matches_by_node: dict[tuple[Node, bool], Matches] = {}
        self._nearby_by_node: dict[tuple[AllOf, bool], Matches] = {}

    def get_spans(self, matches: Matches) -> NDArray[np.float64]:
        """Return the shifted spans of the units that have `matches`."""
        first_units = self.batch.find_units(matches.first)
        return self.batch.get_shifted_spans(first_units, self.batch.find_last_units(first_units, matches.last))

    @cached_property
    def passages(self) -> Matches:
        """The matches of the whole query."""
        return self._find_matches(self.query.root, False)

    @cached_property
    def sought_occurrences(self) -> Matches:
        """The occurrences of the words that the query asks for, including two words that the text has as one."""
        sought_phrases = set(iter_sought_phrases(self.query.root))
        parts = []
        for (phrase, is_excluded), matches in self.occurrences.items():
            if not is_excluded:
                is_compound = matches.last - matches.first + 1 < len(phrase.terms)
                parts.append(matches if phrase in sought_phrases else matches[is_compound])
        return merge_matches(parts)

    @cached_property
    def whole_units(self) -> Matches:
        """A match for each text in scope."""
        units, offsets = np.flatnonzero(self.batch.is_unit_in_scope), self.batch.unit_offsets
        last = offsets[units + 1] - 1
        return Matches.create(offsets[units], last - (self.batch.get_word_ids(last) == 0), Tier.EXACT)

    def _find_phrase(self, phrase: Phrase, is_excluded: bool, exact_tier: Tier) -> Matches:
        matches = self.occurrences[phrase, is_excluded]
        if exact_tier is Tier.EXACT and not self.query.is_sentence:
            return matches
        exact_tiers = np.full(len(matches), int(exact_tier))
        if self.query.is_sentence:
            boundary_flags = self.batch.tokens[matches.first - 1] & self.batch.tokens[matches.last]
            exact_tiers[boundary_flags & SENTENCE_END_FLAG != 0] = Tier.SENTENCE
        return Matches(matches.first, matches.last, np.where(matches.tiers > Tier.EXACT, matches.tiers, exact_tiers))

    def _find_matches(self, node: Node, is_excluded: bool) -> Matches:
        if (node, is_excluded) in self._matches_by_node:
            return self._matches_by_node[node, is_excluded]
        if isinstance(node, Phrase):
            matches = self._find_phrase(node, is_excluded, Tier.EXACT)
        elif isinstance(node, AnyOf):
            matches = merge_matches([self._find_matches(option, is_excluded) for option in node.options])
            matches = matches.demote_to(Tier.EXACT)
        else:
            operands = [self._find_matches(operand, is_excluded) for operand in dict.fromkeys(node.required)]
            if len(node.required) > 1:
                matches = merge_matches([self._find_nearby(node, is_excluded), *self._iter_contained(operands)])
            else:
                matches = operands[0] if operands else self.whole_units
            if node.excluded and len(matches):
                excluded = merge_matches([self._find_matches(operand, True) for operand in node.excluded])
                matches = matches[~compute_overlap_mask(self.get_spans(excluded), self.get_spans(matches))]
        self._matches_by_node[node, is_excluded] = matches
        return matches

    def _iter_contained(self, operands: list[Matches]) -> Iterator[Matches]:
        """Yield the matches of any operand whose text lies, in time, within a text that matches each other operand."""
        if not all(operands):
            return
        operands, tiers = sorted(operands, key=len), _list_tiers(operands)
        spans_per_operand = [self.get_spans(operands[0])]
        # If no text of the rarest operand touches a text of each other one, the common operands need no spans.
        touching_spans = spans_per_operand[0] + (-_TOUCH_SECONDS, _TOUCH_SECONDS)
        for operand in operands[1:]:
            spans_per_operand.append(self.get_spans(operand))
            touching_spans = touching_spans[compute_overlap_mask(spans_per_operand[-1], touching_spans)]
            if not len(touching_spans):
                return
        # A contained text and those that contain it all touch one of the remaining `touching_spans`.
        for index, operand_spans in enumerate(spans_per_operand):
            indices = np.flatnonzero(compute_overlap_mask(touching_spans, operand_spans))
            operands[index], spans_per_operand[index] = operands[index][indices], operand_spans.take(indices, axis=0)
        candidates, spans = concatenate_matches(operands), np.concatenate(spans_per_operand)
        for tier in reversed(tiers):  # Each tier's matches are a subset of those of the one before.
            indices = np.flatnonzero(candidates.tiers <= tier)
            candidates, spans = candidates[indices], spans.take(indices, axis=0)
            for operand, operand_spans in zip(operands, spans_per_operand, strict=True):
                reference_spans = operand_spans.compress(operand.tiers <= tier, axis=0)
                indices = np.flatnonzero(compute_containment_mask(reference_spans, spans))
                if not len(indices):
                    return
                candidates, spans = candidates[indices], spans.take(indices, axis=0)
            yield candidates[candidates.first.argsort(kind="stable")].demote_to(tier)

    def _find_nearby(self, node: AllOf, is_excluded: bool) -> Matches:
        """Return the shortest passages that have all the required operands close together, in any order."""
        if (node, is_excluded) not in self._nearby_by_node:
            operands = [self._find_matches(operand, is_excluded) for operand in dict.fromkeys(node.required)]
            parts = [self._find_phrase(node.phrase, is_excluded, Tier.PHRASE)] if node.phrase else []
            max_length = count_terms(node) + MAX_INTERVENING_WORDS
            for tier in reversed(_list_tiers(operands)) if all(operands) else ():
                parts.append(self._find_windows([operand.limit_tier(tier) for operand in operands], max_length, tier))
                if not len(parts[-1]):  # Fewer variants cannot give more windows.
                    break
            self._nearby_by_node[node, is_excluded] = merge_matches(parts)
        return self._nearby_by_node[node, is_excluded]

    def _find_windows(self, operands: list[Matches], max_length: int, tier: int) -> Matches:
        if not all(operands):
            return NO_MATCHES
        last = first = np.concatenate([operand.first for operand in operands])
        for operand in sorted(operands, key=len):
            # Element i is the earliest end among the matches from i on.
            earliest_ends = np.append(np.minimum.accumulate(operand.last[::-1])[::-1], np.iinfo(np.intp).max)
            last = np.maximum(last, earliest_ends[operand.first.searchsorted(first)])
            indices = np.flatnonzero(last - first < max_length)
            if not len(indices):
                return NO_MATCHES
            first, last = first[indices], last[indices]
        windows = Matches.create(first, last, tier)[first.argsort(kind="stable")]
        windows = windows[np.append(windows.last[1:] != windows.last[:-1], True)]
        return windows[self.batch.find_runs(windows.first) == self.batch.find_runs(windows.last)]

    def compute_mask(self, project: Projection, max_tier: int, *, ignores_negation: bool = False) -> Mask:
        """Return a mask of the segments that satisfy the query with matches of at most `max_tier`."""

        def evaluate_node(node: Node, tier: int, is_excluded: bool) -> Mask:
            if isinstance(node, Phrase):
                return project(self._find_matches(node, is_excluded), tier)
            mask = project(NO_MATCHES, tier)
            if isinstance(node, AnyOf):
                for option in node.options if tier >= Tier.EXACT else ():
                    mask = mask | evaluate_node(option, tier, is_excluded)
                return mask
            if tier >= Tier.EXACT or len(node.required) == 1:
                mask = ~mask
                for operand in node.required:
                    mask &= evaluate_node(operand, tier, is_excluded)
            if len(node.required) > 1:
                mask |= project(self._find_nearby(node, is_excluded), tier)
            for operand in () if ignores_negation else node.excluded:
                mask &= ~evaluate_node(operand, Tier.VARIANT, True)
            return mask

        return evaluate_node(self.query.root, max_tier, False)


def _list_tiers(operands: list[Matches]) -> list[int]:
    """Return the tiers at which combining `operands` can give new matches."""
    has_variants = any(operand.tiers.max() > Tier.EXACT for operand in operands)
    return [int(Tier.EXACT), int(Tier.VARIANT)] if has_variants else [int(Tier.EXACT)]
