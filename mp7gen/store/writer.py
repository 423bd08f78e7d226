"""Write a description into a store: `compare_and_swap`, plus the backup and the catalog update.

The XML is written before the catalog. If the process is killed in between, the next refresh corrects the catalog.
"""

from collections.abc import Callable
from pathlib import Path

from mp7gen.common.result_cache import ResultCache
from mp7gen.errors import Mp7genError
from mp7gen.filesystem.compare_and_swap import compare_and_swap
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Description
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.store import store_paths, stored_xml
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.record_builder import CatalogRecord, build_record

_RECORD_CACHE = ResultCache()  # Successive edits are usually of one description.


class ConflictError(Mp7genError):
    """A description was not written, because it has changed since it was read."""


def write_description(
    catalog: Catalog, name: str, old_xml: bytes, new_xml: bytes, record: CatalogRecord, *, keep_backup: bool = False
) -> Path | None:
    """Replace `old_xml` with `new_xml` in the store's file `name`, and put `record` in the catalog.

    For a new file, `old_xml` is `NO_CONTENT`. If `keep_backup` is set, copy `old_xml` to the `superseded` directory
    first and return the copy's path. Raises `ConflictError` if the file does not contain `old_xml`.
    """
    with catalog.hold_lock():
        backup_path = store_paths.save_superseded_copy(catalog.store, name, old_xml) if keep_backup else None
        _write_file_and_catalog(catalog, name, old_xml, new_xml, lambda: catalog.put_record(name, record))
    return backup_path


def save_description(
    store: Path, name: str, old_xml: bytes, new_xml: bytes, description: Description, *, digest: bytes | None = None
) -> None:
    """Open the catalog of `store` and call `write_description`.

    `description` is the result of parsing `new_xml`, and `digest` is its digest, if the caller has computed it.
    """
    record, is_retry = build_record(description, new_xml, _RECORD_CACHE, digest), False

    def write_unless_written(catalog: Catalog) -> None:
        nonlocal is_retry  # This runs again after a corrupt catalog is rebuilt, possibly with the file already written.
        if is_retry and read_xml_bytes(store / name) == new_xml:
            return
        is_retry = True
        write_description(catalog, name, old_xml, new_xml, record)

    run_with_catalog(store, write_unless_written)


def patch_media_uri(catalog: Catalog, row: CatalogRow, old_xml: bytes, uri: str) -> bool:
    """Set the `MediaUri` in `old_xml`, the content of `row`'s file, to `uri` without parsing or reindexing the file.

    Return False and write nothing if `row` is stale, or if the old URI cannot be found in the bytes.
    """
    new_xml = stored_xml.replace_media_uri_in_xml(old_xml, row.media.uri or "", uri)
    with catalog.hold_lock():
        if new_xml is None or store_paths.compute_digest(old_xml) != catalog.get_file_digest(row.name):
            return False
        digest = store_paths.compute_digest(new_xml)
        _write_file_and_catalog(catalog, row.name, old_xml, new_xml, lambda: catalog.update_media_uri(row, uri, digest))
    return True


def _write_file_and_catalog(
    catalog: Catalog, name: str, old_xml: bytes, new_xml: bytes, update_catalog: Callable[[], None]
) -> None:
    path = catalog.store / name
    if not compare_and_swap(path, old_xml, new_xml, held_lock=catalog.lock):
        raise ConflictError(f"{format_path(path)}: not written, because another program changed it after it was read")
    with catalog.write_transaction():
        update_catalog()
