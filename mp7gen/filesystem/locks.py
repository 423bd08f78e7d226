"""File locks that stop two processes from rewriting the same description concurrently."""

import errno
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mp7gen.common.log_support import log_duration
from mp7gen.errors import StoreError
from mp7gen.filesystem.paths import IS_WINDOWS, StrPath, can_write, format_path, resolve_symlinks, translate_os_errors

if TYPE_CHECKING:
    from filelock import BaseFileLock

logger = logging.getLogger(__name__)

CACHE_DIRECTORY_NAME = ".mp7gen"  # the directory in a store that holds its lock and its catalog
LOCK_FILE_NAME = "catalog.lock"
LOCK_TIMEOUT_SECONDS = 600
_POLL_INTERVAL_SECONDS = 0.01  # A search that overlaps an edit waits for the lock.


def create_file_lock(path: Path) -> BaseFileLock:
    from filelock import FileLock

    return FileLock(path, timeout=LOCK_TIMEOUT_SECONDS, poll_interval=_POLL_INTERVAL_SECONDS)


def _acquire_lock(lock: BaseFileLock, directory: Path) -> None:
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        # On Windows, a denied permission raises the same error as a lock that is already held.
        if IS_WINDOWS and not can_write(directory):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES)) from None
        with log_duration(logger, "%s: waiting for another holder of this lock", format_path(lock.lock_file)):
            lock.acquire()


@contextmanager
def hold_lock(lock: BaseFileLock) -> Iterator[None]:
    """Acquire `lock` for the duration of the context.

    The lock is reentrant, and is released if the process is killed. Raises `StoreError` after `LOCK_TIMEOUT_SECONDS`.
    """
    directory = Path(lock.lock_file).parent
    with translate_os_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            _acquire_lock(lock, directory)
        except TimeoutError as error:
            raise StoreError(
                f"{format_path(lock.lock_file)}: timed out after {LOCK_TIMEOUT_SECONDS} s waiting for this lock"
            ) from error
    try:
        yield
    finally:
        lock.release()


def find_enclosing_store(description_path: StrPath) -> Path | None:
    """Return the nearest ancestor of `description_path` that has a store's cache directory, or None."""
    return next(
        (
            directory
            for directory in resolve_symlinks(description_path).parents
            if os.path.isdir(directory / CACHE_DIRECTORY_NAME)  # noqa: PTH112
        ),
        None,
    )


def lock_description(description_path: StrPath, held_lock: BaseFileLock | None = None) -> AbstractContextManager[None]:
    """Hold the lock of the store that contains `description_path`, or a per-user lock if it is outside any store.

    A lock is reentrant only through the same object, so `held_lock` is used if it has the same lock file.
    """
    if store := find_enclosing_store(description_path):
        lock_path = store / CACHE_DIRECTORY_NAME / LOCK_FILE_NAME
    else:
        lock_path = Path(tempfile.gettempdir(), f"mp7gen-{_get_user_id()}.lock")
    if held_lock and resolve_symlinks(held_lock.lock_file) == resolve_symlinks(lock_path):
        return hold_lock(held_lock)
    return hold_lock(create_file_lock(lock_path))


def _get_user_id() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0  # on Windows, the temporary directory is already per user
