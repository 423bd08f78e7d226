"""Trace a programme's picture and sound separately, and total the seconds of each source."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache, partial
from pathlib import Path

from mp7gen.alignment.cut_snapping import snap_overlap
from mp7gen.alignment.tracing.overlaps import Overlap, to_seconds_range
from mp7gen.alignment.versions.time_ranges import measure_union_seconds, merge_ranges
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks
from mp7gen.identify.matching.catalog_adapter import build_match
from mp7gen.identify.matching.query_reading import TracedQuery, load_query, read_query
from mp7gen.identify.matching.store_search import StoreSearch
from mp7gen.identify.results import MatchedBy, Recording
from mp7gen.identify.usage.attribution import attribute_overlaps, is_same_picture, is_same_sound, rank_sources
from mp7gen.identify.usage.copy_propagation import propagate_to_copies
from mp7gen.identify.usage.sound_snapping import snap_sounds
from mp7gen.identify.usage.usage_results import Channel, ChannelSummary, Usage, Use, UsedSource
from mp7gen.model import Description, Span
from mp7gen.parallel.threads import limit_blas_threads
from mp7gen.publication import is_restricted
from mp7gen.store.audio_index import format_missing_audio_warning, load_audio_fingerprint
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.fingerprint_index import format_missing_fingerprint_warning

_MIN_PROGRAMME_SECONDS = 0.5
# A stored recording is the programme itself if it has the same duration, and this fraction of it at the same times.
_SAME_PROGRAMME_FRACTION, _SAME_PROGRAMME_SECONDS = 0.85, 0.5


@limit_blas_threads()
def usage(
    programme: StrPath | Description,
    store: StrPath,
    *,
    exclude: StrPath | Iterable[StrPath] = (),
    progress: ProgressCallback | None = None,
) -> Usage:
    """Return the stored sources that the video, audio recording or description `programme` uses.

    `exclude` names stored recordings that are not sources, such as other versions of the programme, by identifier, by
    video path or by description path. `progress` is as in `match`.
    """
    names = [exclude] if isinstance(exclude, str) or not isinstance(exclude, Iterable) else list(exclude)
    return run_with_catalog(store, lambda catalog: build_usage(catalog, programme, names, progress))


def build_usage(
    catalog: Catalog, programme: StrPath | Description, exclude: Sequence[StrPath], progress: ProgressCallback | None
) -> Usage:
    """Return the result of `usage` for an open `catalog`."""
    excluded_ids = _find_excluded_ids(catalog, exclude)
    name, programme = load_query(programme)
    query, pictures, sounds, rows_by_id = _trace_programme(catalog, name, programme, excluded_ids, progress)
    main_overlaps = sounds if query.media.is_audio_only else pictures
    if copy_ids := {row.id for row in rows_by_id.values() if _is_programme(row, query.span, main_overlaps)}:
        # A copy matches every frame, so the first search tried no rare views and dropped sources with lower scores.
        excluded_ids |= copy_ids
        query, pictures, sounds, rows_by_id = _trace_programme(catalog, name, programme, excluded_ids, progress)
    uses_by_id = _build_uses(catalog, query, pictures, sounds, rows_by_id)
    sources = [_build_source(rows_by_id[source_id], uses) for source_id, uses in uses_by_id.items()]
    channels = [Channel.PICTURE] * (not query.media.is_audio_only) + [Channel.SOUND] * query.media.has_audio
    start, end = (round(seconds, 3) for seconds in to_seconds_range(query.span))
    warnings = [
        *(problem.message for problem in catalog.problems),
        None if query.media.is_audio_only else format_missing_fingerprint_warning(catalog),
        format_missing_audio_warning(catalog) if query.audio and len(query.audio.packed_peaks) else None,
    ]
    if query.media.has_audio and query.audio is None:
        warnings.append(f"{format_path(name)}: the programme's sound has no fingerprint, and was not searched")
    return Usage(
        programme=name,
        seconds=round(end - start, 3),
        sources=tuple(sorted(sources, key=lambda source: (-source.seconds, source.video))),
        channels=tuple(_summarize_channel(channel, sources, start, end) for channel in channels),
        excluded=tuple(row.video_display_name for row in map(catalog.get_row, sorted(excluded_ids)) if row),
        lost=tuple(map(to_seconds_range, query.lost)),
        unsearched=tuple(filter(None, warnings)),
        recording=Recording(query.media, query.span),
    )


def _trace_programme(
    catalog: Catalog,
    name: str,
    programme: StrPath | Description,
    excluded_ids: Set[int],
    progress: ProgressCallback | None,
) -> tuple[TracedQuery, list[Overlap], list[Overlap], dict[int, CatalogRow]]:
    """Return the query, its picture overlaps, its sound overlaps and their sources, which are not in `excluded_ids`."""
    search = StoreSearch(catalog, excluded_ids)
    query = read_query(name, programme, search.corpus, progress)
    if query.span.duration < _MIN_PROGRAMME_SECONDS:
        raise OptionError(f"{format_path(name)}: too short for a usage report; look up a still image with `match`")
    found_pictures, found_audio, rows_by_id, cuts_by_id = search.find_sources(query)
    pictures = [
        snap_overlap(overlap, query.cuts, cuts_by_id[overlap.source_id])
        for overlap in propagate_to_copies(found_pictures, rows_by_id, search.corpus)
    ]
    sounds = [item.to_overlap() for item in found_audio]
    return query, pictures, snap_sounds(sounds, pictures), rows_by_id


def _find_excluded_ids(catalog: Catalog, names: Sequence[StrPath]) -> set[int]:
    """Return the ids of the stored recordings with one of `names`. Raise `OptionError` for an unknown name."""
    rows, excluded_ids = catalog.get_rows() if names else [], set()
    for name in names:
        path = resolve_symlinks(name)
        named_ids = {
            row.id
            for row in rows
            if str(name) in (row.metadata.identifier, row.name)
            or any(
                row_path and row_path.name == Path(name).name and resolve_symlinks(row_path) == path
                for row_path in (row.path, row.video_path)
            )
        }
        if not named_ids:
            raise OptionError(f"exclude: no stored recording has the identifier or path {format_path(name)}")
        excluded_ids |= named_ids
    return excluded_ids


def _is_programme(row: CatalogRow, span: Span, overlaps: Sequence[Overlap]) -> bool:
    """Return whether `row` is a copy of the whole programme, which would otherwise hide all its sources."""
    offset = float(row.span.start - span.start)
    synchronous_ranges = [
        (overlap.query_start, overlap.query_end)
        for overlap in overlaps
        if overlap.source_id == row.id and abs(overlap.start - overlap.query_start - offset) < _SAME_PROGRAMME_SECONDS
    ]
    has_same_duration = abs(row.span.duration - span.duration) < _SAME_PROGRAMME_SECONDS
    return has_same_duration and measure_union_seconds(synchronous_ranges) >= _SAME_PROGRAMME_FRACTION * span.duration


def _build_uses(
    catalog: Catalog,
    query: TracedQuery,
    pictures: list[Overlap],
    sounds: list[Overlap],
    rows_by_id: dict[int, CatalogRow],
) -> dict[int, list[Use]]:
    """Return the uses of each source. One ranking serves both channels, so that they prefer the same copy."""
    ranked_ids = rank_sources(pictures + sounds, rows_by_id)
    get_audio = lru_cache(16)(partial(load_audio_fingerprint, catalog))
    uses_by_id: dict[int, list[Use]] = defaultdict(list)
    for channel, matched_by, attributions in (
        (Channel.PICTURE, MatchedBy.VIDEO, attribute_overlaps(pictures, ranked_ids, is_same_picture)),
        (Channel.SOUND, MatchedBy.AUDIO, attribute_overlaps(sounds, ranked_ids, partial(is_same_sound, get_audio))),
    ):
        for overlap, alternatives in attributions:
            match, *other_matches = (
                build_match(item, rows_by_id[item.source_id], query.media, query.span, matched_by=matched_by)
                for item in (overlap, *alternatives)
            )
            if match.query_start < match.query_end:
                uses_by_id[overlap.source_id].append(Use(channel, match, tuple(other_matches)))
    return uses_by_id


def _build_source(row: CatalogRow, uses: list[Use]) -> UsedSource:
    picture_seconds, sound_seconds = (
        round(sum((use.seconds for use in uses if use.channel is channel), 0.0), 3) for channel in Channel
    )
    return UsedSource(
        video=row.video_display_name,
        description=row.path,
        identifier=row.metadata.identifier,
        title=row.metadata.title,
        rights=row.metadata.rights,
        restricted=is_restricted(row.metadata),
        picture_seconds=picture_seconds,
        sound_seconds=sound_seconds,
        seconds=round(measure_union_seconds((use.match.query_start, use.match.query_end) for use in uses), 3),
        uses=tuple(sorted(uses, key=lambda use: (use.match.query_start, use.channel))),
    )


def _summarize_channel(channel: Channel, sources: Sequence[UsedSource], start: float, end: float) -> ChannelSummary:
    uses = [use for source in sources for use in source.uses if use.channel is channel]
    identified_ranges = merge_ranges((use.match.query_start, use.match.query_end) for use in uses)
    boundaries = [start, *(seconds for time_range in identified_ranges for seconds in time_range), end]
    gaps = tuple((low, high) for low, high in zip(boundaries[::2], boundaries[1::2], strict=True) if low < high)
    source_seconds, identified_seconds = (
        sum((use.seconds for use in uses), 0.0),
        measure_union_seconds(identified_ranges),
    )
    return ChannelSummary(
        channel,
        source_seconds=round(source_seconds, 3),
        simultaneous_seconds=abs(round(source_seconds - identified_seconds, 3)),
        unidentified_seconds=round(measure_union_seconds(gaps), 3),
        unidentified=gaps,
    )
