"""Withdraw a video from a store, and undo a withdrawal."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mp7gen.editing.merge.manual_edits import IMPORTS_SETTING
from mp7gen.errors import DescriptionError, MissingFileError, OptionError, StoreError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.store import store_paths
from mp7gen.store.catalog import Catalog, run_with_catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.withdrawals import Withdrawal, WithdrawalIndex, create_withdrawal


def remove(
    description: StrPath, store: StrPath, *, undo: bool = False, notify: Callable[[str], None] | None = None
) -> list[Withdrawal]:
    """Withdraw a video from `store`, so that no command finds it and `ingest` does not add it again.

    `description` is the description's name in the store, its path, or its video's path. Return the withdrawals: more
    than one only if several descriptions have that video's path. The video file is not changed.

    undo: restore the withdrawn description unchanged.
    notify: called with each one-line status message.
    """
    store = Path(store)
    store_paths.require_store(store)
    if not store_paths.can_write_cache(store):
        raise StoreError(f"{format_path(store)}: the store is read-only")
    messages: list[str] = []

    def update_store(catalog: Catalog) -> list[Withdrawal]:
        with catalog.hold_lock():
            catalog.refresh_tables()
            update = _restore_descriptions if undo else _withdraw_descriptions
            return update(catalog, _Selector(description, store), messages.append)

    withdrawals = run_with_catalog(store, update_store, for_writing=True)
    # Update the catalog now, because a user who cannot write to the store starts from a copy of it.
    run_with_catalog(store, lambda _: None)
    if notify:  # It is called outside the lock, so that it may write to the store.
        for message in messages:
            notify(message)
    return withdrawals


class _Selector:
    """Match the `description` argument of `remove` with stored and withdrawn descriptions."""

    def __init__(self, description: StrPath, store: Path) -> None:
        self.text, self._store = format_path(description), store
        self._path = Path(description)

    def select_items[Item](
        self, items: list[Item], get_name_and_video: Callable[[Item], tuple[str, StrPath | None]]
    ) -> list[Item]:
        """Return the `items` that match best: by name or description path, by video path, or by name without `.xml`."""
        entries = [(item, *get_name_and_video(item)) for item in items]
        name, real_path = self._path.as_posix(), os.path.realpath(self._path)
        description_path = Path(os.path.realpath(self._path.parent), self._path.name)
        real_store = Path(os.path.realpath(self._store))

        def is_video_match(video_path: StrPath | None) -> bool:
            return video_path is not None and os.path.realpath(video_path) == real_path

        return (
            [item for item, item_name, _ in entries if real_store / item_name == description_path]
            or [item for item, item_name, _ in entries if item_name == name]
            or [item for item, _, video_path in entries if is_video_match(video_path)]
            # An existing file that no description refers to is another video, even if it has the same name.
            or [item for item, item_name, _ in entries if item_name == f"{name}.xml" and not os.path.lexists(name)]
        )

    def select_rows(self, catalog: Catalog) -> list[CatalogRow]:
        return self.select_items(catalog.get_rows(), lambda row: (row.name, row.video_path))

    def select_withdrawals(self, index: WithdrawalIndex) -> list[Withdrawal]:
        return self.select_items(index.withdrawals, lambda withdrawal: (withdrawal.name, withdrawal.real_video_path))


def find_earlier_withdrawal(index: WithdrawalIndex, row: CatalogRow, file_digest: bytes | None) -> Withdrawal | None:
    """Return the withdrawal of `row` if its file is back in the store, as it is after restoring an older backup."""
    withdrawals = index.find_by_checksum(row.media.sha256 or (file_digest or b"").hex())
    return next((withdrawal for withdrawal in withdrawals if withdrawal.name == row.name), None)


def _withdraw_descriptions(catalog: Catalog, selector: _Selector, notify: Callable[[str], None]) -> list[Withdrawal]:
    index, rows = WithdrawalIndex(catalog.store).refresh(), selector.select_rows(catalog)
    if not rows:
        if withdrawals := selector.select_withdrawals(index):
            notify(f"{selector.text}: already withdrawn on {withdrawals[0].time.date()}")
            return withdrawals
        for problem in selector.select_items(
            catalog.problems, lambda problem: (problem.path.relative_to(catalog.store).as_posix(), None)
        ):
            raise DescriptionError(f"{problem.message}; repair or delete this file")
        raise MissingFileError(f"{selector.text}: no description or video of that name in {format_path(catalog.store)}")
    withdrawals = [_withdraw_row(catalog, index, row) for row in rows]
    withdrawn_names = {row.name for row in rows}
    for row, withdrawal in zip(rows, withdrawals, strict=True):
        notify(f"{format_path(row.path)}: withdrawn, and kept as {format_path(withdrawal.description_path)}")
        for copy_row in catalog.get_rows_by_video_hash(row.media.sha256 or ""):
            if copy_row.name not in withdrawn_names:
                notify(f"{format_path(copy_row.path)}: describes an identical file, and stays until it is removed too")
    return withdrawals


def _withdraw_row(catalog: Catalog, index: WithdrawalIndex, row: CatalogRow) -> Withdrawal:
    """Write the record of `row`, and then move its file. `status` reports an interruption between the two."""
    xml = read_xml_bytes(row.path)
    digest = store_paths.compute_digest(xml)
    withdrawal = find_earlier_withdrawal(index, row, digest)
    if withdrawal is None:
        checksums = row.media.sha256, digest.hex(), *dict(row.settings).get(IMPORTS_SETTING, "").split()
        withdrawal = replace(
            create_withdrawal(catalog.store, row.name, row.metadata.identifier),
            uri=row.media.uri,
            file_size=row.media.file_size,
            checksums=tuple(filter(None, checksums)),
        )
        withdrawal.write_record()
    with translate_os_errors(row.path):
        if os.path.lexists(withdrawal.description_path):
            # The file that was withdrawn first has the later corrections.
            store_paths.save_superseded_copy(catalog.store, row.name, xml)
            row.path.unlink()
        else:
            withdrawal.move_description()
    return withdrawal


def _restore_descriptions(catalog: Catalog, selector: _Selector, notify: Callable[[str], None]) -> list[Withdrawal]:
    index = WithdrawalIndex(catalog.store).refresh()
    withdrawals = selector.select_withdrawals(index)
    if not withdrawals:
        for problem in index.problems:
            raise StoreError(problem.message)
        raise OptionError(f"{selector.text}: not withdrawn from {format_path(catalog.store)}")
    for withdrawal in withdrawals:
        path = catalog.store / withdrawal.name
        withdrawal.restore_description()
        outcome = "restored" if os.path.lexists(path) else "was deleted, so `ingest` will describe its video again"
        notify(f"{format_path(path)}: {outcome}")
    return withdrawals
