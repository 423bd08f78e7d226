"""Reduce the matches of a query in a batch to one passage for each segment in which a match starts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.search.text.block_batch import BlockBatch, Indices
from mp7gen.store.search.text.phrase_matching import Matches, Tier
from mp7gen.store.search.text.query_evaluation import QueryEvaluation
from mp7gen.store.search.text.relevance import RelevanceModel, Scores
from mp7gen.store.segment_columns import Mask
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT


class PassageTable(NamedTuple):
    """Parallel arrays with one element for each passage, sorted by position."""

    matches: Matches
    first_units: Indices
    scores: Scores
    spans: NDArray[np.float64]  # The start and end in seconds of the texts that it touches, shape (n, 2).

    def select_best(self, max_tier: int, min_score: float) -> PassageTable:
        """Return the passages whose tier is below `max_tier`, and those of that tier with at least `min_score`."""
        tiers = self.matches.tiers
        indices = np.flatnonzero((tiers < max_tier) | ((tiers == max_tier) & (self.scores >= min_score)))
        return PassageTable(self.matches[indices], self.first_units[indices], self.scores[indices], self.spans[indices])


def _compute_shadow_mask(batch: BlockBatch, matches: Matches, first_units: Indices) -> Mask:
    """Return a mask of the `matches` that start in a unit that an unshadowed match of a lower tier touches."""
    is_shadowed, unit_count = np.zeros(len(matches), bool), len(batch.units)
    for tier in range(matches.tiers.min(), matches.tiers.max()):
        indices = np.flatnonzero((matches.tiers == tier) & ~is_shadowed)
        depth_changes = np.bincount(first_units[indices], minlength=unit_count + 1)
        depth_changes -= np.bincount(batch.find_units(matches.last[indices]) + 1, minlength=unit_count + 1)
        is_shadowed |= (matches.tiers > tier) & (depth_changes.cumsum()[first_units] > 0)
    return is_shadowed


def build_passage_table(evaluation: QueryEvaluation, model: RelevanceModel | None) -> PassageTable:
    """Return the passages of `evaluation`, which are scored if there is a `model`."""
    matches, batch = evaluation.passages, evaluation.batch
    first_units = batch.find_units(matches.first)
    if not len(matches):
        return PassageTable(matches, first_units, np.zeros(0), np.zeros((0, 2)))
    indices = np.flatnonzero(~_compute_shadow_mask(batch, matches, first_units))
    matches, first_units = matches[indices], first_units[indices]
    # The remaining matches that start in one unit have one tier. They become one passage.
    group_starts = np.flatnonzero(np.diff(first_units, prepend=-1))
    scores = model.score_passages(evaluation, matches) if model else np.zeros(len(matches))
    scores, first_units = np.maximum.reduceat(scores, group_starts), first_units[group_starts]
    last = np.maximum.reduceat(matches.last, group_starts)
    matches = Matches(matches.first[group_starts], last, matches.tiers[group_starts])
    # A segment may have several units, such as a title and an annotation. It keeps the first of the lowest tier.
    keys = batch.find_descriptions(matches.first) << DESCRIPTION_ID_SHIFT | batch.units["key"][first_units]
    order = (keys * int(Tier.NONE) + matches.tiers).argsort(kind="stable")
    indices = np.sort(order[np.diff(keys[order], prepend=-1) != 0])
    matches, first_units = matches[indices], first_units[indices]
    spans = batch.get_spans(first_units, batch.find_last_units(first_units, matches.last))
    return PassageTable(matches, first_units, scores[indices], spans)
