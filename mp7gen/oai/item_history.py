"""Read and write the history of a repository: each item that it has published, and when that item last changed.

The history cannot be derived from the descriptions, so it is not kept with the caches. It has only published data.
"""

import json
import os
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from mp7gen.errors import StoreError
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.locks import create_file_lock, hold_lock
from mp7gen.filesystem.paths import can_write, format_path, translate_os_errors
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.store import store_paths

HISTORY_DIRECTORY_NAME = "oai-history"
_FORMAT_VERSION = 1
_MAX_DATESTAMP = 253_402_300_799  # The end of the year 9999.


class Item(NamedTuple):
    datestamp: int  # Seconds since the Unix epoch.
    content_digest: str | None  # None if the item is deleted.
    set_names: dict[str, str]  # By `setSpec`. A deleted item is in every set that it has been in.
    former_set_names: dict[str, str]

    @property
    def is_deleted(self) -> bool:
        return self.content_digest is None


class FileState(NamedTuple):
    """The state of a description file when it was last read. An empty value matches no file."""

    stat_signature: str = ""
    file_digest: str = ""


@dataclass
class ItemHistory:
    renderer_digest: str = ""  # `files` is valid only for this result of `compute_renderer_digest`.
    set_field: str = ""
    items: dict[str, Item] = field(default_factory=dict)  # By local identifier. An item is never removed.
    files: dict[str, FileState] = field(default_factory=dict)  # By a digest of the name, which may be private.
    # The keys of `files` whose records have not been rendered yet. Their items were derived from the catalog.
    pending_keys: set[str] = field(default_factory=set)


class HistoryFile:
    """One history on disk, with the time of its latest scan. Call the other methods within `hold_lock`."""

    def __init__(self, path: Path) -> None:
        self.path, self._scan_time_path = path, path.with_suffix(".scan-time")
        self._cached_signature, self._cached_history = "", ItemHistory()

    def hold_lock(self) -> AbstractContextManager[None]:
        return hold_lock(create_file_lock(self.path.with_suffix(".lock")))

    def read_history(self) -> ItemHistory:
        """Return the history, which the caller must not modify. It is parsed again only if the file has changed."""
        if not self.path.exists():
            return ItemHistory()
        with translate_os_errors(self.path):
            stat_signature = store_paths.compute_stat_signature(self.path.stat())
            if not stat_signature or stat_signature != self._cached_signature:
                self._cached_history = _parse_history(self.path.read_bytes(), self.path)
                self._cached_signature = stat_signature
        return self._cached_history

    def write_history(self, history: ItemHistory) -> None:
        write_atomically(self.path, json.dumps({"version": _FORMAT_VERSION, **vars(history)}, default=sorted).encode())

    def read_scan_time(self) -> int | None:
        """Return the time of the latest scan, which is the latest `responseDate`, or None if it is unknown."""
        with suppress(OSError, ValueError):
            return int(self._scan_time_path.read_bytes()[:11])
        return None

    def write_scan_time(self, scan_time: int) -> None:
        write_atomically(self._scan_time_path, b"%d\n" % scan_time)


def _list_history_directories(store: Path) -> tuple[Path, Path]:
    """Return the directory in `store`, and the one that replaces it if `store` is not writable."""
    state_root = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return store / HISTORY_DIRECTORY_NAME, state_root / "mp7gen" / store_paths.compute_digest(os.fsencode(store)).hex()


def locate_history_file(store: Path, options: RepositoryOptions) -> HistoryFile:
    """Return the history for `options`. Options that publish different records never share one."""
    store_directory, state_directory = _list_history_directories(store)
    is_writable = can_write(store_directory if store_directory.is_dir() else store)
    has_default_records = options.record_settings == RepositoryOptions().record_settings
    suffix = "" if has_default_records else f"_{store_paths.compute_digest(options.record_settings).hex()[:10]}"
    return HistoryFile((store_directory if is_writable else state_directory) / f"{options.namespace}{suffix}.json")


def merge_later_histories(
    history_file: HistoryFile, store: Path, options: RepositoryOptions
) -> tuple[ItemHistory, int | None]:
    """Return the history in `history_file` and its scan time, updated from the namespace's later histories.

    This server may replace one that had other options or permissions, whose records the harvesters still have.
    """
    history, previous_scan_time = history_file.read_history(), history_file.read_scan_time()
    other_files = [
        HistoryFile(path)
        for directory in _list_history_directories(store)
        for path in directory.glob("*.json")
        if path.stem.partition("_")[0] == options.namespace and path != history_file.path
    ]
    timed_files = sorted(((file.read_scan_time() or 0, file) for file in other_files), key=itemgetter(0))
    scan_time = previous_scan_time
    for other_scan_time, file in timed_files:
        if other_scan_time >= (previous_scan_time or 0):
            history, scan_time = _merge_items(history, file.read_history(), options.set_field), other_scan_time
    return history, scan_time


def copy_items(history: ItemHistory, set_field: str) -> dict[str, Item]:
    """Return the items of `history`, without their sets unless those are of `set_field`. Others may be private."""
    if history.set_field == set_field:
        return dict(history.items)
    return {identifier: item._replace(set_names={}, former_set_names={}) for identifier, item in history.items.items()}


def _merge_items(history: ItemHistory, later_history: ItemHistory, set_field: str) -> ItemHistory:
    """Return `history` with the items of `later_history`, and without `files`, so that every file is read again."""
    items = copy_items(history, set_field)
    for identifier, later_item in copy_items(later_history, set_field).items():
        item = items.get(identifier, later_item)
        datestamp = max(item.datestamp, later_item.datestamp)
        set_names = item.former_set_names | item.set_names | later_item.former_set_names | later_item.set_names
        if later_item.is_deleted:
            items[identifier] = Item(datestamp, None, set_names, {})
        else:
            items[identifier] = Item(datestamp, later_item.content_digest, {}, set_names)
    return ItemHistory("", set_field, items)


def _parse_history(data: bytes, path: Path) -> ItemHistory:
    with suppress(ValueError, TypeError, RecursionError):
        match json.loads(data):
            case {
                "version": version,
                "renderer_digest": str(renderer_digest),
                "set_field": str(set_field),
                "items": dict(items),
                "files": dict(files),
                "pending_keys": list(pending_keys),
            } if version == _FORMAT_VERSION:
                parsed_items = {identifier: _parse_item(values) for identifier, values in items.items()}
                file_states = {key: FileState(*values) for key, values in files.items()}
                return ItemHistory(renderer_digest, set_field, parsed_items, file_states, set(pending_keys))
    raise StoreError(
        f"{format_path(path)}: not an OAI-PMH history of version {_FORMAT_VERSION}; restore it from a backup, "
        "or delete it and ask the harvesters for a full harvest"
    )


def _parse_item(values: object) -> Item:
    match values:
        case [int(datestamp), str() | None as content_digest, dict(set_names), dict(former_set_names)] if (
            0 <= datestamp <= _MAX_DATESTAMP
        ):
            return Item(datestamp, content_digest, set_names, former_set_names)
    raise ValueError(f"invalid item {values!r}")
