"""Find the sound that one stored recording shares with others, and compare the sound under their shared pictures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioCorpus, AudioOverlap
from mp7gen.alignment.audio.sound_comparison import compare_sound, extend_beyond_pictures
from mp7gen.alignment.audio.sparse_search import SparseQuery, search_recordings
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.versions.time_ranges import find_gaps
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.identify.duplicates.overlap_search import ScanQuery, get_duration_sort_key
from mp7gen.identify.matching.widely_shared import COPY_COVERAGE_FRACTION
from mp7gen.store.catalog_row import CatalogRow

# Unless it is a whole recording, shorter sound is a stock effect, or what outlasts some shared pictures.
_MIN_SOUND_SECONDS = 3.5


class SharedPart(NamedTuple):
    """Pictures or sound that two recordings share. `same_seconds` is None if the sound could not be compared."""

    overlap: Overlap
    has_same_pictures: bool
    same_seconds: float | None = None
    different_seconds: float = 0.0

    @classmethod
    def from_fields(cls, fields: Sequence[Any]) -> SharedPart:
        """Return the part that was serialized as nested lists."""
        return cls(Overlap(*fields[0]), *fields[1:])


def _get_query_sort_key(row: CatalogRow) -> tuple[bool, Fraction, str]:
    """Return a key that is lower for the query of a pair: an audio recording, or else the shorter of the two."""
    return not row.media.is_audio_only, *get_duration_sort_key(row)


def iter_shared_parts(
    queries: Sequence[ScanQuery],
    rows_by_id: Mapping[int, CatalogRow],
    video_results: Iterable[list[Overlap]],
    corpus: AudioCorpus,
) -> Iterator[list[SharedPart]]:
    """Yield each query's overlaps in `video_results` with their sound compared, and the other sound that it shares."""
    audio_queries = {
        row.id: SparseQuery(fingerprint, source_ids)
        for row, source_ids in queries
        if (fingerprint := corpus.get_fingerprint(row.id))
    }
    audio_results = search_recordings(list(audio_queries.values()), corpus)
    for (row, _), video_overlaps in zip(queries, video_results, strict=True):
        overlaps_by_id: dict[int, tuple[list[Overlap], list[AudioOverlap]]] = defaultdict(lambda: ([], []))
        for overlap in video_overlaps:
            overlaps_by_id[overlap.source_id if overlap.query_id == row.id else overlap.query_id][0].append(overlap)
        for audio in next(audio_results) if row.id in audio_queries else ():
            overlaps_by_id[audio.source_id][1].append(audio)
        yield [
            part
            for other_id, overlaps in overlaps_by_id.items()
            for part in _iter_pair_parts(row, rows_by_id[other_id], *overlaps, corpus)
        ]


def _iter_pair_parts(
    row: CatalogRow,
    other: CatalogRow,
    video_overlaps: list[Overlap],
    audio_overlaps: list[AudioOverlap],
    corpus: AudioCorpus,
) -> Iterator[SharedPart]:
    """Yield the parts of one pair. The query is `row` in `audio_overlaps`, and the shorter one in `video_overlaps`."""
    query, source = corpus.get_fingerprint(row.id), corpus.get_fingerprint(other.id)
    if query is None or source is None:
        yield from (SharedPart(overlap, has_same_pictures=True) for overlap in video_overlaps)
        return
    if get_duration_sort_key(row) > get_duration_sort_key(other):
        # `row` was added later. Align the sound as a first run would, with the shorter recording as the query.
        row, other, query, source = other, row, source, query
        audio_overlaps = _realign_overlaps(query, [audio.swap_roles(other.id) for audio in audio_overlaps], corpus)
    for overlap in video_overlaps:
        passage = extend_beyond_pictures(overlap, query, source, row.span, other.span)
        sound = compare_sound(query, source, passage, audio_overlaps)
        yield SharedPart(overlap, True, sound.same_seconds, sound.different_seconds)
    is_query = _get_query_sort_key(row) < _get_query_sort_key(other)
    shorter_seconds = min(query.measure_audible_seconds(), source.measure_audible_seconds())
    min_seconds = min(_MIN_SOUND_SECONDS, COPY_COVERAGE_FRACTION * shorter_seconds)
    for audio in audio_overlaps:
        for passage in _subtract_pictures(audio.to_overlap(row.id), video_overlaps, min_seconds):
            sound = compare_sound(query, source, passage, [audio])
            overlap = passage if is_query else passage.swap_roles()
            yield SharedPart(overlap, False, sound.same_seconds, sound.different_seconds)


def _realign_overlaps(query: AudioFingerprint, overlaps: list[AudioOverlap], corpus: AudioCorpus) -> list[AudioOverlap]:
    """Search `query` in the ranges of `overlaps`, which have one source and were found in the opposite direction.

    The search is not symmetric, so any of `overlaps` that it misses is kept.
    """
    if not overlaps:
        return []
    time_ranges = [(audio.query_start, audio.query_end) for audio in overlaps]
    (results,) = search_recordings([SparseQuery(query, np.array([overlaps[0].source_id]), time_ranges)], corpus)
    for audio in overlaps:
        gaps = find_gaps(((item.query_start, item.query_end) for item in results), audio.query_start, audio.query_end)
        if 2 * sum(end - start for start, end in gaps) > audio.query_end - audio.query_start:
            results = [item for item in results if not _is_within(item, audio)] + [audio]
    return results


def _is_within(inner: AudioOverlap, outer: AudioOverlap) -> bool:
    """Return whether the middle of `inner` is in the query range of `outer`."""
    return outer.query_start < (inner.query_start + inner.query_end) / 2 < outer.query_end


def _subtract_pictures(audio: Overlap, video_overlaps: list[Overlap], min_seconds: float) -> Iterator[Overlap]:
    """Yield the parts of `audio` that lie outside the query's ranges of `video_overlaps`."""
    video_ranges = ((video.query_start, video.query_end) for video in video_overlaps)
    for start, end in find_gaps(video_ranges, audio.query_start, audio.query_end):
        if end - start >= min_seconds:
            source_start, source_end = audio.to_source_time(start), audio.to_source_time(end)
            yield audio._replace(query_start=start, query_end=end, start=source_start, end=source_end)
