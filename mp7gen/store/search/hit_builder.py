"""Build `Hit` objects from segment keys."""

import math
from collections.abc import Iterable, Iterator

from mp7gen.model import Span, TrackKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.database import CorruptCatalogError
from mp7gen.store.record_builder import MODEL_OUTPUT_FLAG, encode_flags
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.filters.text_filters import TextFilter
from mp7gen.store.search.search_results import Hit, MatchedCue
from mp7gen.store.search.text.description_matches import MarkedUnit, Passage
from mp7gen.store.search.text.excerpts import Excerpt, merge_marks
from mp7gen.store.search.text.phrase_matching import Tier
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, INDEX_BITS, decode_level, decode_segment_index

MAX_MATCHES_PER_HIT = 20

_MAX_CACHED_DESCRIPTIONS = 256
_CONFIDENCE_BLOB_BY_LEVEL = {SegmentLevel.SHOT: "confidences", SegmentLevel.CUE: "cue confidences"}
_TRACK_KIND_BY_FLAG = {encode_flags([kind]): kind for kind in TrackKind}


class HitBuilder:
    """Load hits from the catalog, caching the rows and the arrays of recent descriptions."""

    def __init__(self, catalog: Catalog, filter_set: FilterSet | None) -> None:
        self._catalog, self._filter_set = catalog, filter_set
        self._descriptions: dict[int, tuple[CatalogRow, SegmentColumns]] = {}
        self._tiers: tuple[int, list[int]] = -1, []  # Of the most recent description and level.

    def build_hits(self, keys: Iterable[int | Passage]) -> Iterator[Hit]:
        """Yield a hit for each of `keys`. Call it within the `read_transaction` in which the keys were found."""
        for item in keys:
            passage, key = (item, item.key) if isinstance(item, Passage) else (None, item)
            row = self._load_description(key >> DESCRIPTION_ID_SHIFT)
            segment_id, span, summary = self._catalog.get_segment(key)
            level = decode_level(key)
            confidence, origin = self._get_confidence_and_origin(key)
            is_variant = (passage.tier if passage else self._get_tier(key)) == Tier.VARIANT
            units, omitted_match_count = self._find_marked_units(key, span, passage, is_variant)
            excerpts, cues = self._build_excerpts(row, units, {key: (span, summary)})
            if passage and passage.matches:
                span = passage.matches.get_passage_span(passage, span)
            yield Hit(
                video=row.video_display_name,
                video_path=row.video_path,
                description=row.path,
                segment=segment_id,
                level=SegmentLevel.MICRO_SEGMENT if level is SegmentLevel.MOVE else level,
                span=span,
                media=row.media,
                video_span=row.span,
                title=row.metadata.title,
                summary=summary,
                confidence=confidence,
                set_by=origin,
                metadata=row.metadata,
                words=cues,
                score=round(passage.score, 4) if passage and self._filter_set and self._filter_set.is_scored else None,
                excerpts=excerpts,
                is_variant=is_variant,
                omitted_match_count=omitted_match_count,
            )

    def _load_description(self, description_id: int) -> CatalogRow:
        """Return the row of `description_id`, and make `_columns` refer to the same description."""
        if description_id not in self._descriptions:
            if (row := self._catalog.get_row(description_id)) is None:
                raise CorruptCatalogError(f"description {description_id} is missing from the catalog")
            if len(self._descriptions) == _MAX_CACHED_DESCRIPTIONS:
                self._descriptions.clear()
            self._descriptions[description_id] = row, SegmentColumns(self._catalog, description_id)
        row, self._columns = self._descriptions[description_id]
        return row

    def _get_tier(self, key: int) -> int:
        if not self._filter_set or not self._filter_set.indexed_filters:
            return Tier.EXACT
        if self._tiers[0] != key >> INDEX_BITS:
            self._tiers = key >> INDEX_BITS, self._filter_set.compute_tiers(self._columns, decode_level(key)).tolist()
        return self._tiers[1][decode_segment_index(key)]

    def _find_marked_units(
        self, key: int, span: Span, passage: Passage | None, is_variant: bool
    ) -> tuple[list[MarkedUnit], int]:
        """Return the texts that have the words of the hit on `key`, and the number of matches that are omitted."""
        units, omitted_count = [], 0
        is_matched_cue = decode_level(key) is SegmentLevel.CUE
        for indexed_filter in self._filter_set.indexed_filters if self._filter_set else ():
            # A field's value is the same for all the hits in a video, so it is shown only to explain a variant.
            for text_search in (
                indexed_filter.text_searches if is_variant or isinstance(indexed_filter, TextFilter) else ()
            ):
                matches = text_search.get_matches(key >> DESCRIPTION_ID_SHIFT)
                matched_units = matches.find_units_in_passage(passage) if passage and is_matched_cue else []
                if not matched_units or (is_variant and not any(unit.has_variant for unit in matched_units)):
                    seconds = float(span.start), float(span.end_exclusive)
                    other_units, other_count = matches.find_units_during(seconds, MAX_MATCHES_PER_HIT)
                    # Cues of other tracks may overlap a cue that has the words itself.
                    if is_matched_cue and not is_variant:
                        other_units = [unit for unit in other_units if unit.key == key] or other_units
                    matched_units, omitted_count = matched_units + other_units, omitted_count + other_count
                units += matched_units
        return sorted(units, key=lambda unit: unit[:2]), omitted_count

    def _build_excerpts(
        self, row: CatalogRow, units: list[MarkedUnit], known_segments: dict[int, tuple[Span, str]]
    ) -> tuple[tuple[Excerpt, ...], tuple[MatchedCue, ...]]:
        """Return an excerpt for each distinct text of `units`, and the cues among them."""
        excerpts: dict[tuple[int, str], Excerpt] = {}
        for unit in units:
            is_cue = decode_level(unit.key) is SegmentLevel.CUE
            if is_cue and unit.key not in known_segments:
                known_segments[unit.key] = self._catalog.get_segment(unit.key)[1:]
            excerpt = unit.matches.build_excerpt(unit, known_segments[unit.key][1] if is_cue else None)
            if previous := excerpts.get((unit.key, excerpt.text)):
                excerpt = Excerpt(excerpt.text, merge_marks(excerpt.text, previous.marks + excerpt.marks), is_cue)
            excerpts[unit.key, excerpt.text] = excerpt
        cues = (
            self._build_matched_cue(row, key, known_segments[key][0], excerpt)
            for (key, _), excerpt in excerpts.items()
            if excerpt.is_cue
        )
        return tuple(excerpts.values()), tuple(cues)

    def _get_confidence_and_origin(self, key: int) -> tuple[float | None, str | None]:
        """Return (confidence, "person" or "machine") for a shot's start or a cue's text, or (None, None)."""
        blob_name = _CONFIDENCE_BLOB_BY_LEVEL.get(decode_level(key))
        if blob_name is None:
            return None, None
        confidences, segment_index = self._columns.get_array(blob_name, "<f4"), decode_segment_index(key)
        confidence = float(confidences[segment_index]) if segment_index < len(confidences) else math.nan
        if math.isnan(confidence):
            return None, None
        return (1.0, "person") if math.isinf(confidence) else (round(confidence, 4), "machine")

    def _build_matched_cue(self, row: CatalogRow, key: int, span: Span, excerpt: Excerpt) -> MatchedCue:
        flags = int(self._columns.get_segments(SegmentLevel.CUE)["flags"][decode_segment_index(key)])
        kind = _TRACK_KIND_BY_FLAG[flags & ~MODEL_OUTPUT_FLAG]
        model_names = (track.model for track in row.tracks if track.kind is kind and flags & MODEL_OUTPUT_FLAG)
        confidence, _ = self._get_confidence_and_origin(key)
        return MatchedCue(excerpt.text, span, kind, next(filter(None, model_names), None), confidence, excerpt.marks)
