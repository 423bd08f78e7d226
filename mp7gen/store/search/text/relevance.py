"""Score passages and segments by Okapi BM25, in which a hit plays the part of the document."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from mp7gen.store.search.text.block_batch import BlockBatch
from mp7gen.store.search.text.phrase_matching import Matches
from mp7gen.store.search.text.query_evaluation import QueryEvaluation
from mp7gen.store.search.text.query_parser import Phrase, iter_sought_phrases
from mp7gen.store.text.text_block import MODEL_SUBJECT_SOURCE

Scores = NDArray[np.float64]

# The constants of FTS5's bm25().
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75
# What a model's subject counts as, relative to a word that was written or spoken. BM25 favours short texts, and at this
# value a subject scores about as much as one occurrence in a text of 50 words.
_MODEL_SUBJECT_COUNT = 0.03
_COUNT_DECIMALS = 6  # Rounding removes the error of cumulative sums, so that equal counts tie.


def compute_match_counts(batch: BlockBatch, matches: Matches) -> Scores:
    """Return what each of `matches` adds to its term frequency: 1, or less for a subject that a model assigned."""
    percentages = batch.units["source"][batch.find_units(matches.first)].astype(np.int64) - MODEL_SUBJECT_SOURCE
    is_model_subject = (percentages >= 0) & (percentages <= 100)
    counts: Scores = np.where(is_model_subject, _MODEL_SUBJECT_COUNT * percentages.clip(1) / 100, 1.0)
    return counts


def _accumulate_counts(counts: Scores) -> Scores:
    return np.cumulative_sum(counts, include_initial=True)


def _compute_bm25(weights_and_counts: Iterable[tuple[float, Scores]], relative_lengths: Scores) -> Scores:
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_lengths)
    scores = np.zeros(len(relative_lengths))
    for weight, counts in weights_and_counts:
        scores += weight * (_SATURATION + 1) * counts / (counts + damping)
    return scores


class RelevanceModel:
    """The statistics of a query's phrases in the descriptions that have its words."""

    def __init__(self, evaluations: Sequence[QueryEvaluation]) -> None:
        unit_count = sum(len(item.batch.units) for item in evaluations)
        self._mean_unit_length = sum(len(item.batch.tokens) for item in evaluations) / max(unit_count, 1)
        self.weight_by_phrase: dict[Phrase, float] = {}
        for phrase in iter_sought_phrases(evaluations[0].query.root) if evaluations else ():
            count = sum(len(item.occurrences[phrase, False]) for item in evaluations)
            self.weight_by_phrase[phrase] = float(np.log1p(unit_count / max(count, 1)))

    def score_passages(self, evaluation: QueryEvaluation, passages: Matches) -> Scores:
        """Return the score of the texts that each of `passages` touches."""
        batch = evaluation.batch
        starts = batch.unit_offsets[batch.find_units(passages.first)]
        ends = batch.unit_offsets[batch.find_units(passages.last) + 1]
        weights_and_counts = []
        for phrase, weight in self.weight_by_phrase.items():
            matches = evaluation.occurrences[phrase, False]
            totals = _accumulate_counts(compute_match_counts(batch, matches))
            counts = totals[matches.first.searchsorted(ends)] - totals[matches.first.searchsorted(starts)]
            weights_and_counts.append((weight, counts.round(_COUNT_DECIMALS)))
        return _compute_bm25(weights_and_counts, (ends - starts) / self._mean_unit_length)

    def score_segments(
        self, matches_by_phrase: dict[Phrase, tuple[Scores, Scores]], spans: Scores, relative_lengths: Scores
    ) -> Scores:
        """Return the score of each of `spans`, which are of one level, from the spans and counts of the matches."""
        weights_and_counts = []
        for phrase, (match_spans, match_counts) in matches_by_phrase.items():
            start_order, end_order = match_spans.argsort(axis=0).T
            started_indices = match_spans[start_order, 0].searchsorted(spans[:, 1])
            ended_indices = match_spans[end_order, 1].searchsorted(spans[:, 0], "right")
            counts = _accumulate_counts(match_counts[start_order])[started_indices]
            counts -= _accumulate_counts(match_counts[end_order])[ended_indices]
            weights_and_counts.append((self.weight_by_phrase[phrase], counts.round(_COUNT_DECIMALS).clip(0)))
        return _compute_bm25(weights_and_counts, relative_lengths)
