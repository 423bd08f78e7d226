"""Carry a picture overlap that was found in only one stored copy over to the other copies of its footage.

A short or heavily altered shot can pass verification in one copy and fail in another, which would split one film's
seconds between its copies. Two stored copies are much more similar to each other than to the programme.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import permutations

from mp7gen.alignment.tracing.fingerprint_windows import get_display_aspect, get_window_starts, reconstruct_window
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.query_tracing import trace_query
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.fingerprint.binary_format import SAMPLE_RATE
from mp7gen.identify.usage.attribution import is_same_picture
from mp7gen.store.catalog_row import CatalogRow

_CONTEXT_SECONDS = 4.0  # of the source on each side of a use, because a use can be too short to trace alone
_END_TOLERANCE_SECONDS = 1 / SAMPLE_RATE


def propagate_to_copies(
    pictures: Sequence[Overlap], rows_by_id: Mapping[int, CatalogRow], corpus: FingerprintCorpus
) -> list[Overlap]:
    """Return `pictures`, and each of them in the other copies of its source that have the footage.

    Two sources count as copies if they match the same part of the programme anywhere.
    """
    copy_ids_by_source: dict[int, set[int]] = defaultdict(set)
    matched_ids_by_index: dict[int, set[int]] = defaultdict(set)
    for (index, picture), (_, other) in permutations(enumerate(pictures), 2):
        common_seconds = min(picture.query_end, other.query_end) - max(picture.query_start, other.query_start)
        if common_seconds > (picture.query_end - picture.query_start) / 2 and is_same_picture(picture, other):
            copy_ids_by_source[picture.source_id].add(other.source_id)
            matched_ids_by_index[index].add(other.source_id)
    all_pictures = list(pictures)
    for index, picture in enumerate(pictures):
        if missing_ids := copy_ids_by_source[picture.source_id] - matched_ids_by_index[index] - {picture.source_id}:
            all_pictures += _iter_copy_overlaps(picture, rows_by_id[picture.source_id], missing_ids, corpus)
    return all_pictures


def _iter_copy_overlaps(
    picture: Overlap, source: CatalogRow, copy_ids: Set[int], corpus: FingerprintCorpus
) -> Iterator[Overlap]:
    """Yield `picture` in each of `copy_ids` that has its whole source range, in the same direction and orientation."""
    if (fingerprint := corpus.get_fingerprint(source.id)) is None:
        return
    first_sample, end_sample = (
        max(0, int((seconds - fingerprint.start) * SAMPLE_RATE))
        for seconds in (picture.start - _CONTEXT_SECONDS, picture.end + _CONTEXT_SECONDS)
    )
    excerpt, aspect = fingerprint[first_sample:end_sample], get_display_aspect(source.media)
    windows = (reconstruct_window(excerpt, start, aspect) for start in get_window_starts(excerpt))
    trace_result = trace_query(windows, replace(corpus, is_eligible=copy_ids.__contains__), thorough=False)
    for link in map(Overlap.from_part, trace_result.parts):
        uncovered_seconds = max(link.query_start - picture.start, picture.end - link.query_end)
        if uncovered_seconds <= _END_TOLERANCE_SECONDS and not (link.reversed or link.mirrored or link.turned):
            yield picture._replace(
                source_id=link.source_id,
                start=link.to_source_time(picture.start),
                end=link.to_source_time(picture.end),
                speed=picture.speed * link.speed,
            )
