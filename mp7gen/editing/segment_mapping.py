"""Map the segments of an old description to those of a new one, to preserve ids, titles and annotations."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from mp7gen.model import Cluster, Description, Group, Shot, Span
from mp7gen.model.segments import (
    Segment,
    SegmentLevel,
    get_title_and_annotations,
    group_segments_by_level,
    iter_segments,
    map_segments,
)
from mp7gen.timecode import format_clock_time

# Maps a span of the old video to the new video. Returns None if that footage was removed.
SpanMapper = Callable[[Span], Span | None]
VIDEO_SEGMENT_ID = "video"
EARLIER_VERSION_MARKER = "of an earlier version"
_MIN_SPAN_SECONDS = 1e-6  # Duration assigned to a zero-length segment, so that its IoU is defined.


class IdAllocator:
    """Allocates segment ids that were never used, so that a link to a deleted segment cannot resolve to another one."""

    def __init__(self, *descriptions: Description) -> None:
        self._descriptions = descriptions
        self._max_number_by_prefix: defaultdict[str, int] | None = None

    def _iter_used_ids(self) -> Iterator[str]:
        for description in self._descriptions:
            yield from (segment.id for segment in (*iter_segments(description), *description.tracks))
            yield from (cluster.id for cluster in iter_clusters(description.index))
            if baseline := description.baseline:
                yield from (boundary.id for boundary in baseline.shots + baseline.scenes if boundary.id)
            yield from (segment_id for original in description.originals for segment_id in original.id_mapping)

    def allocate_id(self, prefix: str) -> str:
        """Return the next unused id of the form `<prefix>-<number>`."""
        if self._max_number_by_prefix is None:
            self._max_number_by_prefix = defaultdict(int)
            for segment_id in self._iter_used_ids():
                if id_match := re.fullmatch(r"(.*)-([0-9]{1,18})", segment_id):
                    used_prefix, number = id_match[1], int(id_match[2])
                    self._max_number_by_prefix[used_prefix] = max(self._max_number_by_prefix[used_prefix], number)
        self._max_number_by_prefix[prefix] += 1
        return f"{prefix}-{self._max_number_by_prefix[prefix]}"


def iter_clusters(clusters: Iterable[Cluster]) -> Iterator[Cluster]:
    """Yield `clusters` and all their descendants, depth first."""
    for cluster in clusters:
        yield cluster
        yield from iter_clusters(cluster.clusters)


class _SegmentTimeIndex:
    """Finds the segment that best overlaps a time span."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        timed_segments = (
            ((float(segment.span.start), float(segment.span.end_exclusive)), segment) for segment in segments
        )
        self._sorted_segments = sorted(timed_segments, key=lambda pair: pair[0][0])
        self._starts = [start for (start, _), _ in self._sorted_segments]
        self._running_max_ends = list(accumulate((end for (_, end), _ in self._sorted_segments), max))

    def find_best_overlap(self, span: Span) -> tuple[float, Segment] | None:
        """Return (temporal IoU, segment) for the segment that best overlaps `span`, or None if none overlaps."""
        start = float(span.start)
        end = max(float(span.end_exclusive), start + _MIN_SPAN_SECONDS)
        best_match = None
        candidate_range = slice(bisect_left(self._running_max_ends, start), bisect_right(self._starts, end))
        for (segment_start, segment_end), segment in self._sorted_segments[candidate_range]:
            segment_end = max(segment_end, segment_start + _MIN_SPAN_SECONDS)
            intersection = min(segment_end, end) - max(segment_start, start)
            union = max(segment_end, end) - min(segment_start, start)
            iou = intersection / union
            if iou > (best_match[0] if best_match else 0):
                best_match = iou, segment
        return best_match


def preserve_segment_ids(old: Description, new: Description, map_span: SpanMapper) -> Description:
    """Return `new` with the ids of the matching segments of `old`.

    An old segment matches the new segment of its level that best overlaps it after `map_span`, if they have the same
    start or a temporal IoU of at least 0.5. An unmatched new segment gets an unused id if `old` has used its id.
    """
    id_mapping: dict[str, str] = {}
    new_levels = group_segments_by_level(new)
    for level, segments in group_segments_by_level(old).items():
        time_index, candidates = _SegmentTimeIndex(new_levels[level]), []
        for segment in segments:
            if (span := map_span(segment.span)) and (best_match := time_index.find_best_overlap(span)):
                iou, new_segment = best_match
                has_same_start = new_segment.span.start == span.start
                if has_same_start or iou >= 0.5:
                    candidates.append((has_same_start, iou, new_segment.id == segment.id, new_segment.id, segment.id))
        # Of several candidates for one new segment, the last in sorted order wins.
        id_mapping |= {new_id: old_id for *_, new_id, old_id in sorted(candidates)}
    id_allocator, old_ids = IdAllocator(old, new), {segment.id for segment in iter_segments(old)}
    old_ids |= {
        boundary.id for boundary in (old.baseline.shots + old.baseline.scenes if old.baseline else ()) if boundary.id
    }
    for segment in iter_segments(new):  # A shot precedes its parts, whose ids have the shot's id as a prefix.
        if segment.id not in id_mapping:
            parent_id, separator, id_suffix = segment.id.rpartition(".")
            mapped_parent_id = id_mapping.get(parent_id, parent_id)
            if segment.id in old_ids or mapped_parent_id != parent_id:
                prefix = mapped_parent_id + separator + id_suffix.rstrip("0123456789").rstrip("-")
                id_mapping[segment.id] = id_allocator.allocate_id(prefix)
    return rename_segments(new, {new_id: target_id for new_id, target_id in id_mapping.items() if new_id != target_id})


def rename_segments(description: Description, id_mapping: Mapping[str, str]) -> Description:
    """Return `description` with `id_mapping` applied to its segments, index, baseline and source documents."""
    if not id_mapping:
        return description

    def replace_id(item: Any) -> Any:
        return replace(item, id=id_mapping[item.id]) if item.id in id_mapping else item

    def rename_cluster_shots(cluster: Cluster) -> Cluster:
        shot_ids = tuple(id_mapping.get(shot_id, shot_id) for shot_id in cluster.shot_ids)
        return Cluster(cluster.id, shot_ids, tuple(map(rename_cluster_shots, cluster.clusters)))

    if baseline := description.baseline:
        baseline = replace(
            baseline, shots=(*map(replace_id, baseline.shots),), scenes=(*map(replace_id, baseline.scenes),)
        )
    description = replace(description, index=tuple(map(rename_cluster_shots, description.index)), baseline=baseline)
    return _remap_original_ids(map_segments(description, replace_id), id_mapping)


def _remap_original_ids(description: Description, id_mapping: Mapping[str, str]) -> Description:
    """Return `description` with `id_mapping` composed onto the id mapping of each of its source documents."""
    originals = []
    for original in description.originals:
        composed_mapping = {
            document_id: id_mapping.get(current_id, current_id)
            for document_id, current_id in original.id_mapping.items()
        }
        originals.append(original._replace(id_mapping={**id_mapping, **composed_mapping}))
    return replace(description, originals=tuple(originals))


def transfer_annotations(
    old: Description, new: Description, map_span: SpanMapper, *, include_surviving: bool = False
) -> Description:
    """Return `new` with the titles and annotations of the segments that only `old` has.

    Each goes to the segment with the highest temporal IoU after `map_span`, or to the video's metadata if none
    overlaps. XML content of `old` that the model does not represent goes to the same segment.

    Set `include_surviving` if `new` was not derived from `old`. The text of the segments that both have is then
    transferred too, and an old title takes precedence over a new one.
    """
    new_ids = {segment.id for segment in iter_segments(new)}
    new_by_level = group_segments_by_level(new)
    new_by_level[SegmentLevel.SCENE] = new_by_level[SegmentLevel.GROUP] = [
        *new_by_level[SegmentLevel.SCENE],
        *new_by_level[SegmentLevel.GROUP],
    ]
    time_index_by_level: dict[SegmentLevel, _SegmentTimeIndex] = {}

    def find_target_segment(level: SegmentLevel, segment: Segment) -> str:
        """Return the id of the best-overlapping segment at `level`, or else of such a shot, or else of the video."""
        span = map_span(segment.span)
        if not span:
            return VIDEO_SEGMENT_ID
        for target_level in (level, SegmentLevel.SHOT):
            if target_level not in time_index_by_level:
                time_index_by_level[target_level] = _SegmentTimeIndex(new_by_level[target_level])
            if best_match := time_index_by_level[target_level].find_best_overlap(span):
                return best_match[1].id
        return VIDEO_SEGMENT_ID

    id_mapping: dict[str, str] = {}
    sources_by_target: defaultdict[str, list[Segment]] = defaultdict(list)
    for level, segments in group_segments_by_level(old).items():
        for segment in segments:
            if segment.id not in new_ids:
                id_mapping[segment.id] = find_target_segment(level, segment)
                sources_by_target[id_mapping[segment.id]] += [segment] if get_title_and_annotations(segment) else []
            elif include_surviving and get_title_and_annotations(segment):
                sources_by_target[segment.id].insert(0, segment)

    def merge_source_text(segment: Any) -> Any:
        if not (source_segments := sources_by_target.get(segment.id)):
            return segment
        by_precedence = [*source_segments, segment] if include_surviving else [segment, *source_segments]
        texts = [text for source in by_precedence for text in get_title_and_annotations(source)]
        if not isinstance(segment, Group | Shot):
            return replace(segment, annotations=deduplicate_texts(*texts))
        title = next(
            (source.title for source in by_precedence if isinstance(source, Group | Shot) and source.title), None
        )
        return replace(segment, title=title, annotations=deduplicate_texts(*(text for text in texts if text != title)))

    orphaned_annotations = (
        f"{format_earlier_version_prefix(segment.span)}: {text}"
        for segment in sources_by_target.pop(VIDEO_SEGMENT_ID, ())
        for text in get_title_and_annotations(segment)
    )
    metadata = replace(new.metadata, annotations=deduplicate_texts(*new.metadata.annotations, *orphaned_annotations))
    originals = _remap_original_ids(old, id_mapping).originals + (new.originals if include_surviving else ())
    return replace(
        map_segments(new, merge_source_text) if any(sources_by_target.values()) else new,
        metadata=metadata,
        originals=originals,
    )


def format_earlier_version_prefix(span: Span) -> str:
    """Return the prefix for an annotation whose footage, at `span`, is no longer in the video."""
    return f"At {format_clock_time(span.start)} to {format_clock_time(span.end_exclusive)} {EARLIER_VERSION_MARKER}"


def deduplicate_texts(*texts: str | None) -> tuple[str, ...]:
    """Return the non-empty `texts` in order, without duplicates."""
    return tuple(dict.fromkeys(text for text in texts if text))
