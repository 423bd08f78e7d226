"""Detect whether a video's files have changed since they were ingested, without reading them."""

import os
from collections.abc import Mapping
from pathlib import Path

from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.store import store_paths
from mp7gen.store.catalog import Catalog
from mp7gen.video.sources.media_source import MediaSource


def compute_source_signature(
    media_source: MediaSource, stat_by_file: Mapping[str, os.stat_result] | None = None
) -> str:
    """Return one stat signature for all the files of `media_source`. `stat_by_file` holds any known `stat` results."""
    with translate_os_errors(media_source):
        signatures = [
            store_paths.compute_stat_signature((stat_by_file or {}).get(file) or Path(file).stat())
            for file in media_source.files
        ]
    if not all(signatures) or len(media_source.extents) == 1:
        return min(signatures)
    return store_paths.compute_digest(repr((signatures, media_source.frame_numbers, media_source.size)).encode()).hex()


def has_recorded_hash(catalog: Catalog, media_source: MediaSource, sha256: str) -> bool:
    """Return whether ingest computed `sha256` for `media_source`, and its files are unchanged since."""
    stat_signature = compute_source_signature(media_source)
    record = catalog.get_source_record(os.path.realpath(media_source))
    return record is not None and record.is_current(stat_signature) and record.video_sha256 == sha256
