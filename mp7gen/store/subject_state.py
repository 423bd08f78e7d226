"""A store's thesaurus, and whether a stored description's subjects agree with it."""

from pathlib import Path

from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.recognition.subjects.subject_settings import (
    build_subject_settings,
    find_embedding_track,
    find_subject_track,
    uses_custom_thesaurus,
)
from mp7gen.recognition.subjects.thesaurus import Thesaurus, load_general_thesaurus
from mp7gen.recognition.subjects.thesaurus_reader import encode_thesaurus, load_thesaurus
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow

THESAURUS_FILE_NAME = "mp7gen-thesaurus.csv"


def load_store_thesaurus(store: Path) -> Thesaurus | None:
    """Return the thesaurus that `ingest` last saved in `store`, or None if it has none."""
    path = store / THESAURUS_FILE_NAME
    return load_thesaurus(path) if path.exists() else None


def save_store_thesaurus(store: Path, thesaurus: Thesaurus) -> None:
    """Make `thesaurus` the one that later runs of `ingest` use for `store`."""
    path = store / THESAURUS_FILE_NAME
    with translate_os_errors(path):
        if thesaurus.is_general:
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, encode_thesaurus(thesaurus))


def has_outdated_subjects(catalog: Catalog, row: CatalogRow, thesaurus: Thesaurus | None) -> bool:
    """Return whether `row` has embeddings, but no subjects for its current shots from `thesaurus`.

    If `thesaurus` is None, the general vocabulary is expected, but subjects from another thesaurus are accepted.
    """
    embedding_track, subject_track = find_embedding_track(row.tracks), find_subject_track(row.tracks)
    if embedding_track is None or not catalog.has_embeddings(row.id, embedding_track.weights):
        return False
    if subject_track is None:
        return True
    if thesaurus is None and uses_custom_thesaurus(subject_track):
        return False
    shot_start_seconds = catalog.get_shot_start_seconds(row.id)
    settings = build_subject_settings(embedding_track, thesaurus or load_general_thesaurus(), shot_start_seconds)
    return dict(subject_track.settings) != dict(settings)
