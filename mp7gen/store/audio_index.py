"""The cached index of a store's audio fingerprints."""

import logging
from functools import lru_cache, partial

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioCorpus
from mp7gen.common.arrays import Integers
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.fingerprint.audio.key_table import KeyTable, build_key_table
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.audio.triplet_keys import extract_stored_keys
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_schema import AUDIO_FINGERPRINT_BLOB_NAME
from mp7gen.store.index_files import IndexSpec, list_ids_without_keys, map_index_files

logger = logging.getLogger(__name__)


def load_audio_fingerprint(catalog: Catalog, description_id: int) -> AudioFingerprint | None:
    """Return a description's audio fingerprint, or None if it was removed or has none that this release can read."""
    if (data := catalog.get_blob(description_id, AUDIO_FINGERPRINT_BLOB_NAME)) is None:
        return None
    try:
        return AudioFingerprint.from_bytes(data)
    except DescriptionError as error:
        logger.debug("description %d has no usable audio fingerprint: %s", description_id, error)
        return None


def _extract_keys(fingerprint: AudioFingerprint | None) -> tuple[Integers, Integers]:
    return extract_stored_keys(fingerprint) if fingerprint else (np.zeros(0, np.uint32), np.zeros(0, np.uint32))


# Increment the version when the keys or the table's layout change. A file holds about 200 hours.
AUDIO_INDEX_SPEC = IndexSpec("audio", "1", ".keys", 24_000_000, load_audio_fingerprint, _extract_keys, build_key_table)


def open_audio_corpus(catalog: Catalog) -> AudioCorpus:
    """Return the corpus of all audio fingerprints in `catalog`, after synchronising its index if necessary."""
    tables = list(map(KeyTable, map_index_files(catalog, AUDIO_INDEX_SPEC)))
    return AudioCorpus(tables, lru_cache(64)(partial(load_audio_fingerprint, catalog)))


def format_missing_audio_warning(catalog: Catalog) -> str | None:
    """Return a warning about recordings whose sound cannot be matched, or None if there are none."""
    rows = [
        row
        for description_id in sorted(list_ids_without_keys(catalog, AUDIO_INDEX_SPEC))
        if catalog.get_blob(description_id, AUDIO_FINGERPRINT_BLOB_NAME) is not None
        and load_audio_fingerprint(catalog, description_id) is None
        and (row := catalog.get_row(description_id))
    ]
    if not rows:
        return None
    count_suffix = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    return (
        f"the sound of {format_path(rows[0].path)}{count_suffix}: no audio fingerprint that this release can read; "
        "`mp7gen ingest` adds one"
    )
