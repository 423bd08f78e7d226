"""Attribute each second of a programme's picture or sound to one of the stored copies of its footage."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from mp7gen.alignment.audio.audio_search import align_audio
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.versions.time_ranges import TimeRange, find_gaps, measure_union_seconds
from mp7gen.dates import span_of
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.store.catalog_row import CatalogRow

# Matches of consecutive shots overlap, and those of two copies differ in extent, by less than this.
_END_ERROR_SECONDS = 0.75
_EQUAL_COVERAGE_FRACTION = 0.9  # a copy that covers this fraction of the best copy's seconds is as complete
# Of the larger of two regions. The deepest crop that `match` finds has 0.36, and an inset has less than 0.3.
_SAME_REGION_FRACTION = 0.33
_AUDIO_CONTEXT_SECONDS, _MAX_AUDIO_PROBE_SECONDS = 5.0, 30.0
_MAX_AUDIO_OFFSET_SECONDS = 1.5  # Each excerpt starts at a whole block of its fingerprint.

IsSameFootage = Callable[[Overlap, Overlap], bool]


class Attribution(NamedTuple):
    """A range that is counted for one source, and the same range in the other copies."""

    overlap: Overlap
    alternatives: list[Overlap]


def rank_sources(overlaps: Sequence[Overlap], rows_by_id: Mapping[int, CatalogRow]) -> list[int]:
    """Return the ids of the sources of `overlaps`, in the order in which they are preferred as the origin of footage.

    The criteria are a rights statement, the earliest date, the coverage of the programme, and the resolution.
    """
    ranges_by_id: dict[int, list[TimeRange]] = defaultdict(list)
    for overlap in overlaps:
        ranges_by_id[overlap.source_id].append((overlap.query_start, overlap.query_end))
    coverage_by_id = {source_id: measure_union_seconds(ranges) for source_id, ranges in ranges_by_id.items()}
    ids_by_record: dict[tuple[bool, date], list[int]] = defaultdict(list)
    for source_id in sorted(coverage_by_id, key=lambda source_id: rows_by_id[source_id].name):
        metadata = rows_by_id[source_id].metadata
        date_span = span_of(metadata.date)
        ids_by_record[not metadata.rights, date_span[1] if date_span else date.max].append(source_id)
    ranked_ids = []
    for _, source_ids in sorted(ids_by_record.items()):
        while source_ids:
            min_coverage = _EQUAL_COVERAGE_FRACTION * max(coverage_by_id[source_id] for source_id in source_ids)
            complete_ids = [source_id for source_id in source_ids if coverage_by_id[source_id] >= min_coverage]
            ranked_ids.append(max(complete_ids, key=lambda source_id: rows_by_id[source_id].media.height or 0))
            source_ids.remove(ranked_ids[-1])
    return ranked_ids


def attribute_overlaps(
    overlaps: Sequence[Overlap], ranked_ids: Sequence[int], is_same_footage: IsSameFootage
) -> list[Attribution]:
    """Return the parts of `overlaps` that no preferred copy covers. Different footage may be simultaneous."""
    rank_by_id = {source_id: rank for rank, source_id in enumerate(ranked_ids)}
    attributions: list[Attribution] = []
    for overlap in sorted(overlaps, key=lambda overlap: (rank_by_id[overlap.source_id], overlap.query_start)):
        attributed_ranges, min_remainder_seconds = [], 0.0
        for attribution in attributions:
            start, end = _intersect_query_ranges(overlap, attribution.overlap)
            if start >= end:
                continue
            min_duration = min(other.query_end - other.query_start for other in (overlap, attribution.overlap))
            is_adjacent = end - start < min(_END_ERROR_SECONDS, min_duration / 2)
            if is_adjacent or overlap.source_id == attribution.overlap.source_id:
                attributed_ranges.append((start, end))
            elif is_same_footage(attribution.overlap, overlap):
                attributed_ranges.append((start, end))
                attribution.alternatives.append(overlap.trim_to_query_range(start, end))
                min_remainder_seconds = _END_ERROR_SECONDS
        attributions += [
            Attribution(overlap.trim_to_query_range(start, end), [])
            for start, end in find_gaps(attributed_ranges, overlap.query_start, overlap.query_end)
            if end - start >= min_remainder_seconds
        ]
    return attributions


def _intersect_query_ranges(first: Overlap, second: Overlap) -> TimeRange:
    return max(first.query_start, second.query_start), min(first.query_end, second.query_end)


def is_same_picture(first: Overlap, second: Overlap) -> bool:
    """Return whether two simultaneous overlaps fill the same region of the frame, unlike an inset or a split screen."""
    lefts, tops, rights, bottoms = zip(first.region, second.region, strict=True)
    common_area = max(min(rights) - max(lefts), 0) * max(min(bottoms) - max(tops), 0)
    max_area = max((right - left) * (bottom - top) for left, top, right, bottom in (first.region, second.region))
    return common_area >= _SAME_REGION_FRACTION * max_area


def is_same_sound(get_audio: Callable[[int], AudioFingerprint | None], first: Overlap, second: Overlap) -> bool:
    """Return whether the sources of two simultaneous overlaps match each other, unlike speech and music under it."""
    start, end = _intersect_query_ranges(first, second)
    margin_seconds = min(_AUDIO_CONTEXT_SECONDS, (_MAX_AUDIO_PROBE_SECONDS - (end - start)) / 2)
    excerpts, lead_seconds = [], []
    for overlap in (first, second):
        if (audio := get_audio(overlap.source_id)) is None:
            return True
        excerpt_start = max(overlap.to_source_time(start - margin_seconds), 0)
        excerpts.append(audio.copy_range(excerpt_start, overlap.to_source_time(end + margin_seconds)))
        lead_seconds.append(overlap.to_source_time((start + end) / 2) - excerpt_start)
    return any(
        abs(common.to_overlap().to_source_time(lead_seconds[0]) - lead_seconds[1]) < _MAX_AUDIO_OFFSET_SECONDS
        or common.query_start < lead_seconds[0] < common.query_end  # Music that repeats aligns at several offsets.
        for common in align_audio(excerpts[0], excerpts[1])
    )
