"""Implement `duplicates`: find copies, excerpts and shared footage among the stored videos.

Each video is scanned once, against those scanned before it. The overlaps are saved in the store's cache directory, so a
later run scans only the new videos.
"""

import logging
import time
from collections import defaultdict
from contextlib import closing
from functools import lru_cache, partial
from itertools import combinations

from mp7gen.alignment.audio.audio_search import AudioCorpus
from mp7gen.alignment.tracing.overlaps import Overlap, to_seconds_range
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import FileAccessError
from mp7gen.filesystem.paths import StrPath
from mp7gen.identify.duplicates.batch_scan import scan_videos
from mp7gen.identify.duplicates.overlap_search import get_content_key, get_duration_sort_key
from mp7gen.identify.duplicates.pair_building import FlaggedPart, build_duplicate
from mp7gen.identify.duplicates.sound_search import SharedPart
from mp7gen.identify.matching.catalog_adapter import load_cut_list, open_corpus
from mp7gen.identify.matching.widely_shared import WidelySharedDetector, WidelySharedSoundDetector
from mp7gen.identify.results import Duplicate, Relation
from mp7gen.parallel.threads import limit_blas_threads
from mp7gen.store import fingerprint_index
from mp7gen.store.audio_index import AUDIO_INDEX_SPEC, load_audio_fingerprint
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.json_cache import read_cache_file, write_cache_file

logger = logging.getLogger(__name__)

_CACHE_FILENAME = "duplicates.json"
# Increment the first number whenever the result for a pair of videos may change.
_CACHE_VERSION = f"5 {fingerprint_index.VERSION} {AUDIO_INDEX_SPEC.version}"
_SAVE_INTERVAL_SECONDS = 60  # the most work that a killed run loses

RowsById = dict[int, CatalogRow]
_Detector = WidelySharedDetector | WidelySharedSoundDetector


def duplicates(store: StrPath, *, progress: ProgressCallback | None = None) -> list[Duplicate]:
    """Return each pair of stored videos with footage or sound in common, copies first.

    `progress` is called with the scanned and the total seconds of the videos that are not yet cached.
    """
    return run_with_catalog(store, lambda catalog: find_duplicates(catalog, progress))


@limit_blas_threads()
def find_duplicates(catalog: Catalog, progress: ProgressCallback | None = None) -> list[Duplicate]:
    """Return the result of `duplicates` for an open `catalog`."""
    rows_by_id = {row.id: row for row in catalog.get_rows()}
    corpus = open_corpus(catalog)
    get_audio = lru_cache(64)(partial(load_audio_fingerprint, catalog))
    get_cuts = lru_cache(64)(lambda row_id: load_cut_list(catalog, rows_by_id[row_id]))
    parts = _collect_parts(catalog, rows_by_id, corpus, progress) + _find_identical_files(rows_by_id)
    parts_by_pair: dict[tuple[int, int], list[FlaggedPart]] = defaultdict(list)
    detectors: dict[bool, _Detector] = {
        True: WidelySharedDetector(corpus),
        False: WidelySharedSoundDetector(AudioCorpus((), get_audio)),
    }
    for has_same_pictures, detector in detectors.items():
        selected_parts = [part for part in parts if part.has_same_pictures == has_same_pictures]
        flags = _classify_widely_shared([part.overlap for part in selected_parts], rows_by_id, detector)
        for part, is_widely_shared in zip(selected_parts, flags, strict=True):
            parts_by_pair[part.overlap.query_id, part.overlap.source_id].append((part, is_widely_shared))
    pairs = [
        build_duplicate(rows_by_id[query_id], rows_by_id[source_id], flagged_parts, get_audio, get_cuts)
        for (query_id, source_id), flagged_parts in sorted(parts_by_pair.items())
    ]
    relations = list(Relation)
    return sorted(pairs, key=lambda pair: (relations.index(pair.relation), -pair.seconds, pair.video, pair.other_video))


def _collect_parts(
    catalog: Catalog, rows_by_id: RowsById, corpus: FingerprintCorpus, progress: ProgressCallback | None
) -> list[SharedPart]:
    """Return the cached parts and those of the videos that are not yet scanned, and update the cache."""
    path = catalog.cache_directory / _CACHE_FILENAME
    cached_videos, cached_parts = read_cache_file(path, _CACHE_VERSION) or ([], [])
    scanned_rows = {
        description_id: rows_by_id[description_id]
        for description_id, name in cached_videos
        if description_id in rows_by_id and rows_by_id[description_id].name == name
    }
    parts = [
        part
        for part in map(SharedPart.from_fields, cached_parts)
        if part.overlap.query_id in scanned_rows and part.overlap.source_id in scanned_rows
    ]

    def save_cache() -> float:
        """Write the cache, and return the monotonic time afterwards."""
        try:
            write_cache_file(path, _CACHE_VERSION, [[(row.id, row.name) for row in scanned_rows.values()], parts])
        except FileAccessError as error:  # The result is valid without a cache.
            logger.info("cannot save the duplicates cache: %s", error)
        return time.monotonic()

    new_rows = sorted(
        (row for row in rows_by_id.values() if row.id not in scanned_rows), key=get_duration_sort_key, reverse=True
    )
    total_seconds = float(sum(row.span.duration for row in new_rows))
    scanned_seconds = 0.0
    last_save_time = time.monotonic()
    logger.info("scanning %d videos for duplicates; %d more are cached", len(new_rows), len(scanned_rows))
    with closing(scan_videos(catalog, corpus, list(scanned_rows.values()), new_rows)) as scan_results:
        for row, new_parts in scan_results:
            parts += new_parts
            scanned_rows[row.id] = row
            if row is new_rows[-1] or time.monotonic() > last_save_time + _SAVE_INTERVAL_SECONDS:
                last_save_time = save_cache()
            scanned_seconds += float(row.span.duration)
            if progress:
                progress(scanned_seconds, total_seconds)
    return parts


def _find_identical_files(rows_by_id: RowsById) -> list[SharedPart]:
    """Return a whole part for each pair of descriptions of the same file, even if it has no informative frames."""
    rows_by_content = defaultdict(list)
    for row in sorted(rows_by_id.values(), key=get_duration_sort_key):
        rows_by_content[get_content_key(row)].append(row)
    return [
        SharedPart(
            Overlap(row.id, other.id, 1.0, *to_seconds_range(row.span), *to_seconds_range(other.span)),
            has_same_pictures=not row.media.is_audio_only,
        )
        for identical_rows in rows_by_content.values()
        for row, other in combinations(identical_rows, 2)
    ]


def _classify_widely_shared(overlaps: list[Overlap], rows_by_id: RowsById, detector: _Detector) -> list[bool]:
    """Return whether each of `overlaps` is widely shared, with either of its videos as the query."""
    overlaps_by_video = defaultdict(list)
    for index, overlap in enumerate(overlaps):
        overlaps_by_video[overlap.query_id].append((index, overlap))
        overlaps_by_video[overlap.source_id].append((index, overlap.swap_roles()))
    flags = [False] * len(overlaps)
    for video_id, indexed_overlaps in overlaps_by_video.items():
        video_flags = detector.classify_overlaps(
            [overlap for _, overlap in indexed_overlaps], rows_by_id, rows_by_id[video_id].span
        )
        for (index, _), is_widely_shared in zip(indexed_overlaps, video_flags, strict=True):
            flags[index] |= is_widely_shared
    return flags
