"""Cached nearest-neighbour indexes of a store's video fingerprints, one for each patch of the frame, in FAISS files."""

import logging

import faiss

from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.index_keys import FULL_PATCH, PATCHES, Patch
from mp7gen.fingerprint.neighbour_index import FingerprintIndex, build_faiss_index, extract_keys
from mp7gen.store.audio_index import AUDIO_INDEX_SPEC
from mp7gen.store.catalog import Catalog
from mp7gen.store.index_files import IndexSpec, list_ids_without_keys, map_index_files, update_index

logger = logging.getLogger(__name__)

VERSION = 3  # An index with any other version is rebuilt. Increment it when keys, landmarks or the manifest change.

_MAX_KEYS_PER_FILE = 8_000_000


def load_fingerprint(catalog: Catalog, description_id: int) -> Fingerprint | None:
    """Return a description's fingerprint, or None if it was removed or has none that this release can read."""
    try:
        return Fingerprint.from_bytes(catalog.get_fingerprint_blob(description_id) or b"")
    except DescriptionError as error:
        logger.debug("description %d has no usable fingerprint: %s", description_id, error)
        return None


def format_missing_fingerprint_warning(catalog: Catalog) -> str | None:
    """Return a warning about videos that cannot be matched, such as other tools', or None if there are none."""
    rows = [
        row
        for description_id in sorted(list_ids_without_keys(catalog, _make_spec(FULL_PATCH)))
        if load_fingerprint(catalog, description_id) is None
        and (row := catalog.get_row(description_id))
        and not row.media.is_audio_only
    ]
    if not rows:
        return None
    count_suffix = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    return f"{format_path(rows[0].path)}{count_suffix}: not compared: no fingerprint that this release can read"


def update_indexes(catalog: Catalog) -> None:
    """Synchronise the index of every patch, and the audio index, with `catalog`."""
    for spec in (*map(_make_spec, PATCHES), AUDIO_INDEX_SPEC):
        update_index(catalog, spec)


def open_index(catalog: Catalog, patch: Patch = FULL_PATCH) -> FingerprintIndex:
    """Open the index of `patch`, after synchronising it with `catalog` if necessary."""
    return FingerprintIndex(map_index_files(catalog, _make_spec(patch)), patch)


def _make_spec(patch: Patch) -> IndexSpec:
    return IndexSpec(
        name=patch.name,
        version=f"{VERSION} {faiss.__version__}",
        suffix=".faiss",
        max_keys_per_file=_MAX_KEYS_PER_FILE,
        load_fingerprint=load_fingerprint,
        extract_keys=lambda fingerprint: extract_keys(fingerprint, patch),
        build_file=lambda batch: build_faiss_index(batch, patch),
    )
