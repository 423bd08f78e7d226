"""Connect the store-independent tracing to a catalog: open its corpus, and convert an `Overlap` to a `Match`."""

from functools import cache, lru_cache, partial

from mp7gen.alignment.cut_snapping import CutList
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.identify.results import Match, MatchedBy, Recording
from mp7gen.model import Media, Span
from mp7gen.publication import is_restricted
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.fingerprint_index import load_fingerprint, open_index
from mp7gen.timecode import format_source_timecode


def open_corpus(catalog: Catalog) -> FingerprintCorpus:
    """Return the corpus of all fingerprints in `catalog`."""
    return FingerprintCorpus(cache(partial(open_index, catalog)), lru_cache(32)(partial(load_fingerprint, catalog)))


def load_cut_list(catalog: Catalog, row: CatalogRow) -> CutList:
    return CutList(row.span, row.media.frame_rate, catalog.get_shot_start_seconds(row.id))


def build_match(
    overlap: Overlap,
    source: CatalogRow,
    media: Media,
    span: Span,
    *,
    widely_shared: bool = False,
    matched_by: MatchedBy = MatchedBy.VIDEO,
) -> Match:
    """Return a `Match` with timecodes, and times clamped to the two videos. `media` and `span` are the query's."""
    if matched_by is MatchedBy.AUDIO:  # It ends on a coarse grid. Trim both ranges, so that they still correspond.
        source_excess_seconds = (overlap.end - source.span.end_exclusive) / overlap.speed
        trimmed_end = overlap.query_end - max(overlap.query_end - span.end_exclusive, source_excess_seconds, 0)
        overlap = overlap._replace(query_end=trimmed_end, end=overlap.to_source_time(trimmed_end))
    query_start, query_end = (_clamp_to_span(seconds, span) for seconds in (overlap.query_start, overlap.query_end))
    start, end = (_clamp_to_span(seconds, source.span) for seconds in (overlap.start, overlap.end))
    return Match(
        video=source.video_display_name,
        description=source.path,
        score=round(overlap.score, 3),
        query_start=query_start,
        query_end=query_end,
        start=start,
        end=end,
        mirrored=overlap.mirrored,
        speed=round(overlap.speed, 3),
        start_timecode=format_source_timecode(source.media, start, source.span.start),
        end_timecode=format_source_timecode(source.media, end, source.span.start, is_end=end > start),
        query_start_timecode=format_source_timecode(media, query_start, span.start),
        query_end_timecode=format_source_timecode(media, query_end, span.start, is_end=query_end > query_start),
        reversed=overlap.reversed,
        turned=overlap.turned,
        widely_shared=widely_shared,
        matched_by=matched_by,
        identifier=source.metadata.identifier,
        title=source.metadata.title,
        rights=source.metadata.rights,
        restricted=is_restricted(source.metadata),
        recording=Recording(source.media, source.span),
    )


def _clamp_to_span(seconds: float, span: Span) -> float:
    """Clamp `seconds` to `span`, and round it to the millisecond."""
    return round(min(max(float(seconds), float(span.start)), float(span.end_exclusive)), 3)
