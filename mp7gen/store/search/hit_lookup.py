"""Build hits from segment ids and time spans that a client has kept from an earlier search."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from mp7gen.model import Span
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.search.hit_builder import HitBuilder
from mp7gen.store.search.search_results import Hit
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, decode_level


class HitReference(NamedTuple):
    """The values that identify a hit. A micro-segment shares its id with every camera move that starts with it."""

    row: CatalogRow
    segment_id: str
    span: Span
    summary: str | None = None


def look_up_hits(catalog: Catalog, references: list[HitReference]) -> list[Hit]:
    """Return a hit for each of `references`, with its span.

    The rows may be out of date. A segment that no longer exists gives a hit of level `shot`, without a summary.
    """
    hit_builder, hits = HitBuilder(catalog, None), []
    with catalog.read_transaction():
        keys_by_name = {
            row.name: catalog.get_keys_by_segment_id(row.id)
            for name in {reference.row.name for reference in references}
            for row in catalog.get_rows_by_name(name)
        }
        for reference in references:
            key = keys_by_name.get(reference.row.name, {}).get(reference.segment_id)
            if key is None:
                hits.append(_build_hit_without_segment(reference.row, reference.segment_id, reference.span))
                continue
            keys = [key]
            if decode_level(key) is SegmentLevel.MICRO_SEGMENT:
                keys += catalog.find_move_keys(key >> DESCRIPTION_ID_SHIFT, reference.segment_id)
            best_hit = min(hit_builder.build_hits(keys), key=partial(_compute_mismatch, reference))
            hits.append(replace(best_hit, span=reference.span))
    return hits


def _compute_mismatch(reference: HitReference, hit: Hit) -> tuple[bool, Fraction]:
    return hit.summary != reference.summary, abs(hit.span.end_exclusive - reference.span.end_exclusive)


def _build_hit_without_segment(row: CatalogRow, segment_id: str, span: Span) -> Hit:
    return Hit(
        video=row.video_display_name,
        video_path=row.video_path,
        description=row.path,
        segment=segment_id,
        level=SegmentLevel.SHOT,
        span=span,
        media=row.media,
        video_span=row.span,
        title=row.metadata.title,
        metadata=row.metadata,
    )
