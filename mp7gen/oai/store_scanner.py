"""Compare a store with its history, and give a new datestamp to each item whose published records have changed.

The invariant is that a change which a response did not include gets a datestamp no earlier than that `responseDate`.

Rendering a large store's records takes minutes. A scan then takes access and sets from the catalog, and leaves the
files pending for a `BackgroundReader`. A change that it finds gets the time of a later scan, which keeps the invariant.
"""

import logging
import os
import time
from collections.abc import Hashable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError
from mp7gen.oai.background_reader import BackgroundReader, ReadResult
from mp7gen.oai.catalog_entries import read_catalog_entries
from mp7gen.oai.item_content import (
    ItemContent,
    build_local_identifier,
    build_provisional_content,
    compute_renderer_digest,
    extend_provisional_digest,
    has_same_records,
    read_item_content,
)
from mp7gen.oai.item_history import FileState, Item, ItemHistory, copy_items, locate_history_file, merge_later_histories
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.parallel.worker_pool import run_file_jobs
from mp7gen.parallel.worker_process import Job
from mp7gen.store import store_paths
from mp7gen.store.withdrawals import WithdrawalIndex

logger = logging.getLogger(__name__)

MAX_SCAN_BYTES = 32 << 20  # Of descriptions that one scan renders, which takes a few seconds.
_SCAN_LIFETIME_SECONDS = 60


class DescriptionFile(NamedTuple):
    local_identifier: str
    key: str  # In `ItemHistory.files`.
    name: str  # Relative to the store.
    file_stat: os.stat_result
    stat_signature: str
    is_withdrawn: bool = False


class StoreScan(NamedTuple):
    """The items of a repository at `scan_time`."""

    scan_time: int
    history: ItemHistory
    file_by_identifier: dict[str, DescriptionFile]


class StoreScanner:
    """Keeps the history of one repository current. Threads and processes may scan the same store concurrently."""

    def __init__(self, store: Path, options: RepositoryOptions) -> None:
        self._store, self._options = store, options
        self._history_file = locate_history_file(store, options)
        self._latest_scan: StoreScan | None = None
        self._withdrawal_index = WithdrawalIndex(store)
        self._error_signatures: dict[str, str] = {}  # The stat signature of each file that could not be read, by key.
        self.background_reader = BackgroundReader(self._scan_for_pending_jobs)

    def scan_store(self, progress: ProgressCallback | None = None) -> StoreScan:
        """Update the history and return it. If nothing has changed, this costs one `stat` call for each file."""
        store_paths.require_store(self._store)
        with self._history_file.hold_lock():
            stored_history, stored_scan_time = self._history_file.read_history(), self._history_file.read_scan_time()
            previous_history, previous_scan_time = (
                (stored_history, stored_scan_time)
                if self._latest_scan
                else merge_later_histories(self._history_file, self._store, self._options)
            )
            scan_time = max(int(time.time()), previous_scan_time or 0)  # The clock may have been set back.
            is_first_scan = previous_scan_time is None and not previous_history.renderer_digest
            file_by_identifier = {file.local_identifier: file for file in self._iter_files(previous_history)}
            history = self._copy_valid_history(previous_history, file_by_identifier)
            for file, content in self._iter_new_contents(history, previous_history, file_by_identifier, progress):
                # The file's change time is more exact than `scan_time`, but only if it explains the change. It does
                # not after a change of options, or if the file arrived in a directory that was renamed.
                change_time = min(scan_time, int(max(file.file_stat.st_ctime, file.file_stat.st_mtime)))
                is_new_content = content.file_digest != previous_history.files.get(file.key, FileState()).file_digest
                is_exact = is_first_scan or (is_new_content and change_time >= (previous_scan_time or scan_time))
                _update_item(history, file, content, change_time if is_exact else scan_time, self._options)
            for identifier in history.items.keys() - file_by_identifier.keys():
                history.items[identifier] = _delete_item(history.items[identifier], scan_time)
            if history != stored_history:
                self._history_file.write_history(history)
            if scan_time != stored_scan_time:
                self._history_file.write_scan_time(scan_time)
            self._latest_scan = StoreScan(scan_time, history, file_by_identifier)
            if history.pending_keys:
                self.background_reader.start_thread()
            return self._latest_scan

    def _scan_for_pending_jobs(self) -> dict[Hashable, Job]:
        """Scan the store, and return the jobs that read the next pending files, by (key, stat signature)."""
        scan, job_by_key, byte_count = self.scan_store(), dict[Hashable, Job](), 0
        for file in scan.file_by_identifier.values():
            if file.key in scan.history.pending_keys and byte_count <= 4 * MAX_SCAN_BYTES:
                job_by_key[file.key, file.stat_signature] = self._build_job(file, None)
                byte_count += file.file_stat.st_size
        return job_by_key

    def _build_job(self, file: DescriptionFile, known_file_digest: str | None) -> Job:
        return Job(read_item_content, str(self._store / file.name), (known_file_digest, self._options))

    def get_recent_scan(self) -> StoreScan | None:
        """Return this scanner's latest scan, unless it has expired or another process has made a later one."""
        scan = self._latest_scan
        if scan and time.time() - scan.scan_time < _SCAN_LIFETIME_SECONDS:
            return scan if scan.scan_time == self._history_file.read_scan_time() else None
        return None

    def invalidate_item(self, file: DescriptionFile) -> None:
        """Make the next scan move the datestamp of `file`, even if it has its previous content again by then."""
        with self._history_file.hold_lock():
            history = self._history_file.read_history()
            if item := history.items.get(file.local_identifier):
                items = history.items | {file.local_identifier: item._replace(content_digest="")}
                files = history.files | {file.key: FileState()}
                self._history_file.write_history(replace(history, items=items, files=files))

    def _iter_files(self, history: ItemHistory) -> Iterator[DescriptionFile]:
        """Yield the withdrawn descriptions that `history` lacks, and then the stored ones."""
        for withdrawal in self._withdrawal_index.refresh().withdrawals:
            identifier = build_local_identifier(withdrawal.name)
            if identifier not in history.items:
                name = withdrawal.description_path.relative_to(self._store).as_posix()
                with suppress(OSError):  # Without its description, the video is not known to have been publishable.
                    yield _build_file(identifier, name, withdrawal.description_path.stat())._replace(is_withdrawn=True)
        for name, stat_or_error in store_paths.iter_description_files(self._store):
            if not isinstance(stat_or_error, OSError):
                yield _build_file(build_local_identifier(name), name, stat_or_error)

    def _copy_valid_history(self, history: ItemHistory, file_by_identifier: dict[str, DescriptionFile]) -> ItemHistory:
        """Copy `history`, without the missing files and without what other options or another release produced."""
        renderer_digest, items = compute_renderer_digest(self._options), copy_items(history, self._options.set_field)
        valid_files = file_by_identifier.values() if renderer_digest == history.renderer_digest else ()
        files = {file.key: history.files[file.key] for file in valid_files if file.key in history.files}
        return ItemHistory(renderer_digest, self._options.set_field, items, files, history.pending_keys & files.keys())

    def _has_changed(self, history: ItemHistory, file: DescriptionFile) -> bool:
        state, item = history.files.get(file.key), history.items.get(file.local_identifier)
        known_signature = state.stat_signature if state else self._error_signatures.get(file.key)
        # Another server may have published a file that this one could not read.
        is_published_elsewhere = not state and item is not None and not item.is_deleted
        return not file.stat_signature or file.stat_signature != known_signature or is_published_elsewhere

    def _iter_new_contents(
        self,
        history: ItemHistory,
        previous_history: ItemHistory,
        file_by_identifier: dict[str, DescriptionFile],
        progress: ProgressCallback | None,
    ) -> Iterator[tuple[DescriptionFile, ItemContent]]:
        """Yield each file that has changed or was read in the background, with its content. Update `history.files`."""
        changed_files = []
        for file in file_by_identifier.values():
            if self._has_changed(history, file):
                changed_files.append(file)
            elif file.key in history.pending_keys and (
                result := self.background_reader.pop_result((file.key, file.stat_signature))
            ):
                yield file, self._record_result(history, file, result)
        is_over_limit = sum(file.file_stat.st_size for file in changed_files) > MAX_SCAN_BYTES
        entry_by_name = read_catalog_entries(self._store, [file.name for file in changed_files if is_over_limit])
        file_by_job = {}
        for file in changed_files:
            known_file_digest = history.files.get(file.key, FileState()).file_digest
            if entry := entry_by_name.get(file.name):
                history.files[file.key] = FileState(file.stat_signature, entry.file_digest)
                if entry.file_digest != known_file_digest:
                    content = build_provisional_content(entry, self._options)
                    yield file, _defer_rendering(history, previous_history, file, content)
            else:
                file_by_job[self._build_job(file, known_file_digest)] = file
        with closing(run_file_jobs(list(file_by_job), cost_per_byte=3)) as results:
            for completed_count, (job, job_result) in enumerate(results, 1):
                file = file_by_job[job]
                if job_result:
                    yield file, self._record_result(history, file, job_result)
                else:
                    history.files[file.key] = history.files[file.key]._replace(stat_signature=file.stat_signature)
                if progress:
                    progress(completed_count, len(file_by_job))

    def _record_result(self, history: ItemHistory, file: DescriptionFile, result: ReadResult) -> ItemContent:
        """Record in `history` that `file` has been read, and return what it publishes."""
        history.pending_keys.discard(file.key)
        if isinstance(result, Mp7genError):  # It may describe a restricted video.
            logger.warning("not offered to harvesters: %s", result)
            history.files.pop(file.key, None)
            self._error_signatures[file.key] = "" if isinstance(result, OSError) else file.stat_signature
            return ItemContent("", None, {})
        history.files[file.key] = FileState(file.stat_signature, result.file_digest)
        return result


def _build_file(local_identifier: str, name: str, file_stat: os.stat_result) -> DescriptionFile:
    key = store_paths.compute_digest(os.fsencode(name)).hex()
    return DescriptionFile(local_identifier, key, name, file_stat, store_paths.compute_stat_signature(file_stat))


def _defer_rendering(
    history: ItemHistory, previous_history: ItemHistory, file: DescriptionFile, content: ItemContent
) -> ItemContent:
    """Mark `file` as pending, unless it publishes nothing, and return what to use for its provisional `content`.

    If the file is not known to have changed, as after an upgrade, its item keeps its datestamp.
    """
    if content.content_digest is None:
        history.pending_keys.discard(file.key)
        return content
    history.pending_keys.add(file.key)
    item, state = history.items.get(file.local_identifier), previous_history.files.get(file.key)
    if item is None or (state and state.file_digest != content.file_digest):
        return content
    return content._replace(content_digest=extend_provisional_digest(content.content_digest, item.content_digest))


def _update_item(
    history: ItemHistory, file: DescriptionFile, content: ItemContent, datestamp: int, options: RepositoryOptions
) -> None:
    """Apply the `content` of `file` to its item. A file that has never been publishable gets no item."""
    item = history.items.get(file.local_identifier)
    if content.content_digest is not None:
        if item and has_same_records(item.content_digest, content, options):
            datestamp = item.datestamp
        known_set_names = item.former_set_names | item.set_names if item else {}
        former_set_names = {spec: name for spec, name in known_set_names.items() if spec not in content.set_names}
        item = Item(datestamp, content.content_digest, content.set_names, former_set_names)
    if item:
        is_deleted = file.is_withdrawn or content.content_digest is None
        history.items[file.local_identifier] = _delete_item(item, datestamp) if is_deleted else item


def _delete_item(item: Item, datestamp: int) -> Item:
    """Return `item` as deleted. It rejoins its former sets, because their harvesters still have its record."""
    return item if item.is_deleted else Item(datestamp, None, item.former_set_names | item.set_names, {})
