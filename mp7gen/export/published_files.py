"""Name and withdraw the files of a store's publishing export."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mp7gen.export.export_format import ExportFormat
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.output_receipts import RECEIPT_DIRECTORY_NAME, create_receipt_directory
from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.publication import compute_name_digest, get_base_name, is_restricted, publish_name
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.store_paths import compute_digest
from mp7gen.store.withdrawals import WithdrawalIndex

_EXPORT_NAMES_PATH = Path(RECEIPT_DIRECTORY_NAME, "export-names")


def assign_video_names(rows: Sequence[CatalogRow]) -> list[str | None]:
    """Return a public file name for the video of each of `rows`, or None if it is not a local file.

    Two memory cards may each have a 00000.MTS. A digest distinguishes them, since their directories are private.
    """
    name_counts = Counter(get_base_name(path.name) for path in {row.video_path for row in rows} if path)

    def assign_name(row: CatalogRow, name: Path) -> str:
        is_unique = name_counts[name.name] == 1
        return name.name if is_unique else f"{name.stem}-{compute_name_digest(row.name)}{name.suffix}"

    return [assign_name(row, Path(get_base_name(row.video_path.name))) if row.video_path else None for row in rows]


def _get_video_keys(checksums: Iterable[str | None], uri: str | None) -> set[str]:
    """Return digests that identify a video after its description is renamed: of its checksums, or else of its URI."""
    return {compute_digest(os.fsencode(key)).hex() for key in [*filter(None, checksums)] or filter(None, [uri])}


def _read_export_names(output_directory: Path) -> dict[str, list[str]]:
    """Return the video keys by public name that `record_export_names` wrote, or none if the record is unreadable."""
    try:
        return dict(json.loads((output_directory / _EXPORT_NAMES_PATH).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def record_export_names(published_rows: Sequence[CatalogRow], output_directory: Path) -> None:
    """Record the video behind each public name in `output_directory`. Forget the names that have no export left."""
    keys_by_name = {
        publish_name(row.name): sorted(_get_video_keys([row.media.sha256], row.media.uri)) for row in published_rows
    }
    for name, keys in _read_export_names(output_directory).items():
        if name not in keys_by_name and _find_exports(output_directory, name):
            keys_by_name[name] = keys
    path = output_directory / _EXPORT_NAMES_PATH
    with translate_os_errors(path):
        create_receipt_directory(output_directory)
    write_atomically(path, json.dumps(keys_by_name, sort_keys=True).encode())


def _find_exports(output_directory: Path, name: str) -> list[tuple[Path, ExportFormat]]:
    """Return the existing exports of the description `name` in every publishing format."""
    return [
        (path, export_format)
        for export_format in EXPORT_FORMATS.values()
        if not export_format.is_working_format
        and os.path.isfile(path := output_directory / Path(name).with_suffix(export_format.suffix))  # noqa: PTH113
    ]


def find_hidden_exports(
    store: Path, rows: Sequence[CatalogRow], output_directory: Path
) -> list[tuple[Path, ExportFormat]]:
    """Return the exports in `output_directory` of the restricted ones of `rows`, and of withdrawn videos."""
    names: set[str] = set()
    keys: set[str] = set()
    keys_by_published_name = {}
    for withdrawal in WithdrawalIndex(store).refresh().withdrawals:
        names.add(withdrawal.name)
        keys |= _get_video_keys(withdrawal.checksums, withdrawal.uri)
    for row in rows:
        row_keys = _get_video_keys([row.media.sha256], row.media.uri)
        if is_restricted(row.metadata):
            names.add(row.name)
            keys |= row_keys
        else:
            keys_by_published_name[publish_name(row.name)] = row_keys
    # mp7gen 0.3.0 used the name in the store.
    names = (names | set(map(publish_name, names))) - keys_by_published_name.keys()
    for name, recorded_keys in _read_export_names(output_directory).items():
        if (keys - keys_by_published_name.get(name, set())).intersection(recorded_keys):
            names.add(get_base_name(name))
    return [export for name in sorted(names) for export in _find_exports(output_directory, name)]


def delete_export(path: Path, export_format: ExportFormat, *, overwrite: bool) -> None:
    """Delete the export at `path` with its companion files.

    Raise an error if it is a file that an export may not replace.
    """
    with translate_os_errors(path):
        companion_paths = export_format.list_companion_files(path)
        output_guard.delete_outputs([path, *companion_paths], overwrite=overwrite)
    for directory in {companion_path.parent for companion_path in companion_paths}:
        with suppress(OSError):  # It has other files.
            directory.rmdir()
