"""Run one text query on a catalog. FTS5 finds the descriptions that have its words, and their blocks are scanned."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.text.block_batch import BlockBatch, TextScope, iter_batches
from mp7gen.store.search.text.description_matches import DescriptionMatches, Passage
from mp7gen.store.search.text.passage_table import PassageTable, build_passage_table
from mp7gen.store.search.text.phrase_matching import Matches, Tier
from mp7gen.store.search.text.query_evaluation import QueryEvaluation
from mp7gen.store.search.text.query_parser import Query
from mp7gen.store.search.text.relevance import RelevanceModel, Scores
from mp7gen.store.search.text.segment_matches import SegmentMatcher, Spans
from mp7gen.store.search.text.term_lookup import TermLookup
from mp7gen.store.segment_columns import Mask

_MAX_CACHED_DESCRIPTIONS = 1024


def _project_to_descriptions(batch: BlockBatch, matches: Matches, max_tier: int) -> Mask:
    has_match: Mask = np.diff(matches.limit_tier(max_tier).first.searchsorted(batch.description_offsets)) > 0
    return has_match


class TextSearch:
    """The matches of `query` in those of `description_ids` that may have any. Create it within a read transaction.

    `previous` is a search for the same query and scope in other descriptions, whose vocabulary lookups are reused.
    """

    def __init__(
        self,
        catalog: Catalog,
        query: Query,
        scope: TextScope,
        description_ids: Iterable[int],
        previous: TextSearch | None = None,
    ) -> None:
        self._catalog = catalog
        self._matches_by_id: dict[int, DescriptionMatches] = {}
        self._passage_tables: dict[QueryEvaluation, PassageTable] = {}
        self._tiers_by_level: dict[SegmentLevel, dict[int, NDArray[np.uint8]]] = defaultdict(dict)
        self._scores_by_level: dict[SegmentLevel, dict[int, Scores]] = defaultdict(dict)
        lookup = previous._lookup if previous else None
        if lookup is None or not lookup.is_current(catalog.text):
            lookup = TermLookup(catalog.text, matches_substrings=scope.is_library)
        self._lookup: TermLookup = lookup
        candidate_ids = lookup.find_candidate_ids(query.root, scope.block_kinds, set(description_ids))
        self._evaluations = [
            QueryEvaluation(query, batch, lookup) for batch in iter_batches(catalog.text, candidate_ids, scope)
        ]
        self._location_by_id = {
            description_id: (evaluation, index)
            for evaluation in self._evaluations
            for index, description_id in enumerate(evaluation.batch.description_ids)
        }

    @cached_property
    def relevance_model(self) -> RelevanceModel:
        return RelevanceModel(self._evaluations)

    def get_matches(self, description_id: int) -> DescriptionMatches:
        if description_id not in self._matches_by_id:
            if len(self._matches_by_id) == _MAX_CACHED_DESCRIPTIONS:
                self._matches_by_id.clear()
            self._matches_by_id[description_id] = DescriptionMatches(
                self._catalog, *self._location_by_id[description_id]
            )
        return self._matches_by_id[description_id]

    def get_segment_tiers(self, description_id: int, level: SegmentLevel) -> NDArray[np.uint8]:
        """Return the `Tier` of each segment of `level`, which is `NONE` unless the segment satisfies the query."""
        tiers_by_id = self._tiers_by_level[level]
        if description_id not in tiers_by_id:
            tiers_by_id |= SegmentMatcher(self._catalog, self._location_by_id[description_id][0], level).compute_tiers()
        return tiers_by_id[description_id]

    def get_segment_scores(self, description_id: int, level: SegmentLevel) -> Scores:
        """Return the relevance of each segment of `level`."""
        scores_by_id = self._scores_by_level[level]
        if description_id not in scores_by_id:
            matcher = SegmentMatcher(self._catalog, self._location_by_id[description_id][0], level)
            scores_by_id |= matcher.compute_scores(self.relevance_model)
            self._tiers_by_level[level] |= matcher.compute_tiers()  # The matcher has already read the word times.
        return scores_by_id[description_id]

    def find_video_tiers(self, *, ignores_negation: bool = False) -> dict[int, int]:
        """Return the best tier of each description that satisfies the query as a whole."""
        tier_by_id: dict[int, int] = {}
        for evaluation in self._evaluations:
            project = partial(_project_to_descriptions, evaluation.batch)
            for tier in range(Tier.NONE):
                for index in np.flatnonzero(evaluation.compute_mask(project, tier, ignores_negation=ignores_negation)):
                    tier_by_id.setdefault(evaluation.batch.description_ids[index], tier)
        return tier_by_id

    def find_passage_tiers(self) -> dict[int, int]:
        """Return the best tier of each description that has a passage."""
        tier_by_id: dict[int, int] = {}
        for evaluation in self._evaluations:
            for tier in range(Tier.NONE):
                for index in np.flatnonzero(_project_to_descriptions(evaluation.batch, evaluation.passages, tier)):
                    tier_by_id.setdefault(evaluation.batch.description_ids[index], tier)
        return tier_by_id

    def list_passages(self, description_id: int) -> list[Passage]:
        """Return the passages of a description. They have scores only after a call of `score_passages`."""
        return self.get_matches(description_id).list_passages(self._get_passage_table(description_id))

    def get_passage_spans(self, description_id: int) -> Spans:
        """Return the start and end of each of `list_passages`, in any order, shape (n, 2)."""
        return self.get_matches(description_id).get_passage_spans(self._get_passage_table(description_id))

    def _get_passage_table(self, description_id: int) -> PassageTable:
        evaluation, _ = self._location_by_id[description_id]
        if evaluation not in self._passage_tables:
            self._passage_tables[evaluation] = build_passage_table(evaluation, None)
        return self._passage_tables[evaluation]

    def score_passages(self, max_count: int | None) -> dict[int, float]:
        """Score all passages, discard any that rank below the best `max_count`, and return each description's best."""
        tables = {item: build_passage_table(item, self.relevance_model) for item in self._evaluations}
        if max_count and sum(len(table.scores) for table in tables.values()) > max_count:
            tiers = np.concatenate([table.matches.tiers for table in tables.values()])
            scores = np.concatenate([table.scores for table in tables.values()])
            max_tier = int(np.bincount(tiers).cumsum().searchsorted(max_count))
            index = max_count - 1 - np.count_nonzero(tiers < max_tier)
            min_score = -np.partition(-scores[tiers == max_tier], index)[index]
            tables = {evaluation: table.select_best(max_tier, min_score) for evaluation, table in tables.items()}
        self._passage_tables = tables
        score_by_id: dict[int, float] = {}
        for evaluation, table in tables.items():
            batch = evaluation.batch
            max_scores = np.zeros(len(batch.description_ids))
            np.maximum.at(max_scores, batch.find_descriptions(table.matches.first), table.scores)
            score_by_id.update(zip(batch.description_ids, max_scores.tolist(), strict=True))
        return score_by_id

    def find_ids_with_text(self) -> set[int]:
        """Return the searched descriptions that have any text in scope."""
        ids: set[int] = set()
        for batch in (evaluation.batch for evaluation in self._evaluations):
            has_text = np.logical_or.reduceat(batch.is_unit_in_scope, batch.find_units(batch.description_offsets[:-1]))
            ids.update(batch.description_ids[index] for index in np.flatnonzero(has_text))
        return ids
