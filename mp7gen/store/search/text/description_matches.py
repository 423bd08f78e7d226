"""The matches of a query in one description: their segments, times and excerpts."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mp7gen.model import Span
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.text.excerpts import Excerpt, Mark, merge_marks
from mp7gen.store.search.text.passage_table import PassageTable
from mp7gen.store.search.text.phrase_matching import Matches, Tier
from mp7gen.store.search.text.query_evaluation import QueryEvaluation
from mp7gen.store.search.text.segment_matches import Spans, compute_word_spans
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, decode_level
from mp7gen.store.text.text_block import UNKNOWN_TIME_MS
from mp7gen.store.text.tokenizer import find_token_offsets


class Passage(NamedTuple):
    """A hit of a search without a level. `key` is the segment in which it starts, and the times are of whole texts."""

    key: int
    start_seconds: float
    end_seconds: float
    tier: int = Tier.SENTENCE
    score: float = 0
    matches: DescriptionMatches | None = None  # None unless words were matched. The positions are in its batch.
    first: int = 0
    last: int = 0


class MarkedUnit(NamedTuple):
    """A text that has matches. Each is (first token, last token, is a variant), and may exceed the text."""

    start_seconds: float
    key: int
    position: int
    token_ranges: list[tuple[int, int, bool]]
    matches: DescriptionMatches

    @property
    def has_variant(self) -> bool:
        return any(is_variant for _, _, is_variant in self.token_ranges)


class DescriptionMatches:
    """One description's part of a `QueryEvaluation`."""

    def __init__(self, catalog: Catalog, evaluation: QueryEvaluation, description_index: int) -> None:
        self._catalog, self._evaluation, self._batch = catalog, evaluation, evaluation.batch
        self._base_key = self._batch.description_ids[description_index] << DESCRIPTION_ID_SHIFT
        self._start, self._end = self._batch.description_offsets[description_index : description_index + 2].tolist()

    def _load_block_details(self, position: int) -> tuple[int, bytes, bytes]:
        """Return the first position, the word times and the JSON texts of the block that has `position`."""
        index = int(self._batch.block_offsets.searchsorted(position, "right")) - 1
        return int(self._batch.block_offsets[index]), *self._catalog.text.get_block_details(
            self._batch.block_ids[index]
        )

    @cached_property
    def _last_block(self) -> tuple[int, NDArray[np.int32], dict[str, str]]:
        """The details of the description's last block. Only that one can have cues."""
        offset, times, texts = self._load_block_details(self._end - 1)
        return offset, np.frombuffer(times, "<i4").reshape(-1, 2), json.loads(texts)

    def _get_stored_text(self, position: int) -> str | None:
        offset, _, text_by_position = self._last_block
        if position < offset:
            offset, _, texts = self._load_block_details(position)
            text_by_position = json.loads(texts)
        return text_by_position.get(str(position - offset))

    def _select_passages(self, table: PassageTable) -> slice:
        return slice(*table.matches.first.searchsorted((self._start, self._end)).tolist())

    def get_passage_spans(self, table: PassageTable) -> Spans:
        return table.spans[self._select_passages(table)]

    def list_passages(self, table: PassageTable) -> list[Passage]:
        """Return this description's part of `table`, sorted by tier and then by position."""
        selection = self._select_passages(table)
        indices = selection.start + table.matches.tiers[selection].argsort(kind="stable")
        matches, keys = table.matches[indices], self._batch.units["key"][table.first_units[indices]]
        columns = keys, *table.spans[indices].T, matches.tiers, table.scores[indices], matches.first, matches.last
        return [
            Passage(self._base_key + key, start_seconds, end_seconds, tier, score, self, first, last)
            for key, start_seconds, end_seconds, tier, score, first, last in zip(
                *(column.tolist() for column in columns), strict=True
            )
        ]

    def get_passage_span(self, passage: Passage, first_span: Span) -> Span:
        """Return the time of the words of `passage`, whose first segment has `first_span`."""
        if decode_level(passage.key) is not SegmentLevel.CUE:
            return first_span
        last_key = self._base_key + int(self._batch.units["key"][self._find_unit(passage.last)])
        last_span = first_span if last_key == passage.key else self._catalog.get_segment(last_key)[1]
        start, end = first_span.start, last_span.end_exclusive
        offset, times_ms, _ = self._last_block
        if len(times_ms):
            start_ms, end_ms = int(times_ms[passage.first - offset, 0]), int(times_ms[passage.last - offset, 1])
            start += Fraction(max(start_ms, 0), 1000)
            end = end if end_ms == UNKNOWN_TIME_MS else last_span.start + Fraction(end_ms, 1000)
        return Span(start, end) if start < end else first_span

    def _find_unit(self, position: int) -> int:
        return bisect_right(self._batch.unit_offsets.data, position) - 1  # Faster than NumPy for one value.

    @cached_property
    def _occurrences(self) -> Matches:
        return self._evaluation.sought_occurrences.select_range(self._start, self._end)

    @cached_property
    def _occurrence_spans(self) -> Spans:
        offset, times_ms, _ = self._last_block
        return compute_word_spans(self._batch, self._occurrences, times_ms, offset)

    @cached_property
    def _occurrence_positions(self) -> list[int]:
        return list(self._occurrences.first.tolist())

    def find_units_in_passage(self, passage: Passage) -> list[MarkedUnit]:
        """Return the texts that `passage` touches and that have matches, or none if it is another query's."""
        if passage.matches is None or passage.matches._evaluation is not self._evaluation:
            return []
        positions = self._occurrence_positions
        selection = slice(bisect_left(positions, passage.first), bisect_right(positions, passage.last))
        return self._group_by_unit(self._occurrences[selection])

    def find_units_during(self, span: tuple[float, float], max_count: int) -> tuple[list[MarkedUnit], int]:
        """Return the texts of the first `max_count` matches that overlap `span`, and the number of other matches."""
        starts, ends = self._occurrence_spans.T
        indices = np.flatnonzero((starts < max(span[1], span[0] + 1e-6)) & (np.maximum(ends, starts + 1e-6) > span[0]))
        return self._group_by_unit(self._occurrences[indices[:max_count]]), max(len(indices) - max_count, 0)

    def _group_by_unit(self, matches: Matches) -> list[MarkedUnit]:
        ranges_by_unit, offsets = defaultdict(list), self._batch.unit_offsets
        for first, last, tier in zip(
            matches.first.tolist(), matches.last.tolist(), matches.tiers.tolist(), strict=True
        ):
            unit = self._find_unit(first)
            while (offset := int(offsets[unit])) <= last:
                ranges_by_unit[unit].append((first - offset, last - offset, tier == Tier.VARIANT))
                unit += 1
        marked_units = []
        for unit, token_ranges in ranges_by_unit.items():
            key, _, _, _, start_seconds, _ = self._batch.units.item(unit)
            marked_units.append(MarkedUnit(start_seconds, self._base_key + key, int(offsets[unit]), token_ranges, self))
        return marked_units

    def build_excerpt(self, unit: MarkedUnit, cue_summary: str | None) -> Excerpt:
        """Return the excerpt of `unit`. If it belongs to a cue, the excerpt's text is `cue_summary`."""
        text = self._get_stored_text(unit.position) or cue_summary or ""
        shown_text, token_offsets = cue_summary or text, find_token_offsets(text)
        shift = max(shown_text.find(text), 0)
        marks = (
            Mark(shift + selected[0][0], shift + selected[-1][1], is_variant)
            for first, last, is_variant in unit.token_ranges
            if (selected := token_offsets[max(first, 0) : last + 1])
        )
        return Excerpt(shown_text, merge_marks(shown_text, marks), is_cue=cue_summary is not None)

    def list_variants(self) -> list[str]:
        """Return the variant spellings that matched, in a scope that has no cues."""
        variants = self._occurrences[self._occurrences.tiers == Tier.VARIANT]
        excerpts = (self.build_excerpt(unit, None) for unit in self._group_by_unit(variants))
        return [part for excerpt in excerpts for part, mark in excerpt.iter_parts() if mark]
