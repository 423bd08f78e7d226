"""Read the catalogue records of descriptions from the store's catalog, which avoids parsing their files."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from mp7gen.model import Description
from mp7gen.store.catalog import Catalog, run_with_catalog


class CatalogEntry(NamedTuple):
    """A description, private fields included, and the digest of its file."""

    file_digest: str
    description: Description


def read_catalog_entries(store: Path, names: Collection[str]) -> dict[str, CatalogEntry]:
    """Return the current entry of each of `names` that is a readable description in `store`.

    Its description has only the media, the span and the metadata.
    """

    def read_entries(catalog: Catalog) -> dict[str, CatalogEntry]:
        with catalog.read_transaction():
            return {
                name: CatalogEntry(
                    (catalog.get_file_digest(name) or b"").hex(),
                    Description(row.media, row.span, metadata=row.metadata),
                )
                for name in names
                for row in catalog.get_rows_by_name(name)
            }

    return run_with_catalog(store, read_entries) if names else {}
