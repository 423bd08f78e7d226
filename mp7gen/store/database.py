"""Open and lock the SQLite file of a store's catalog, and delete it when it is corrupt."""

import errno
import logging
import os
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mp7gen.errors import Mp7genError, StoreError
from mp7gen.filesystem import locks
from mp7gen.filesystem.paths import IS_WINDOWS, StrPath, format_path, translate_os_errors
from mp7gen.store import store_paths
from mp7gen.store.published_store import PublishedStore

if TYPE_CHECKING:
    from filelock import BaseFileLock

logger = logging.getLogger(__name__)

# Keep SQLite's default rollback journal: a write-ahead log does not work on the network drives that archives use.
_CREATE_DATABASE_SQL = "PRAGMA page_size = 16384; BEGIN;"
_BUSY_TIMEOUT_SECONDS = 600
# A full disk, a busy lock and an I/O error are not corruption: rebuilding would not fix them.
_CORRUPTION_ERROR_CODES = "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_READONLY_DBMOVED", "SQLITE_CONSTRAINT"
_CORRUPTION_MESSAGE_PREFIXES = (
    "Could not decode",
    "unsupported file format",
    "invalid fts5 file",
    "vtable construct",
    "no such table",
)


type SqlRow = tuple[object, ...]


class CorruptCatalogError(StoreError):
    """The catalog is corrupt, or was deleted while in use. Opening it again rebuilds it."""


def _is_corruption_error(error: BaseException | None) -> bool:
    if not isinstance(error, sqlite3.DatabaseError):
        return isinstance(error, CorruptCatalogError)
    error_name = getattr(error, "sqlite_errorname", "")
    return error_name.startswith(_CORRUPTION_ERROR_CODES) or str(error).startswith(_CORRUPTION_MESSAGE_PREFIXES)


def _is_disk_full_error(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", None))
    # When a quota is exceeded, SQLite reports only a failed write.
    return getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_CANTOPEN")


def _connect_read_only(path: Path) -> sqlite3.Connection:
    # SQLite rejects a URI with a host, so move the host of a Windows UNC path into the URI's path.
    return sqlite3.connect(f"{re.sub('^file://(?!/)', 'file:////', path.absolute().as_uri())}?mode=ro", uri=True)


class CacheDatabase(ABC):
    """A context manager for an SQLite cache of a store, which is recreated if it is corrupt or outdated.

    Other cache files may be kept in `cache_directory`. They are deleted whenever the database is.
    """

    VERSION: int  # A database with any other version is recreated.
    SCHEMA_SQL: str
    connection: sqlite3.Connection

    def __init__(self, store: StrPath, *, for_writing: bool = False) -> None:
        """Locate the cache of `store`. Unless `for_writing` is set, a full disk selects an in-memory database."""
        self.store = store if isinstance(store, PublishedStore) else Path(store)
        self._for_writing, self._is_in_memory = for_writing, False
        self.warning: str | None = None  # Set if the database had to be opened in memory.
        store_paths.require_store(self.store)
        self.is_store_read_only = False
        self.cache_directory = self.store / locks.CACHE_DIRECTORY_NAME
        if isinstance(store, PublishedStore):  # It must never start from a copy of the store's own catalog or indexes.
            self.cache_directory = store.create_cache_directory()
        elif not store_paths.can_write_cache(self.store):
            self.is_store_read_only = True
            self.cache_directory = store_paths.get_user_cache_directory(self.store)
        self._database_path = self.cache_directory / "catalog.sqlite"
        self._inode: int | None = None
        if self.is_store_read_only:
            logger.debug("the store is read-only, so its catalog is %s", format_path(self._database_path))

    @abstractmethod
    def refresh_tables(self) -> None:
        """Synchronise the tables with the store's files. Called on opening."""

    @abstractmethod
    def read_retained_rows(self, outdated_connection: sqlite3.Connection) -> list[SqlRow]:
        """Return the rows of a database of another version that cannot be derived from the store's files."""

    @abstractmethod
    def restore_retained_rows(self, rows: list[SqlRow]) -> None:
        """Insert the result of `read_retained_rows` into the new database."""

    def __enter__(self) -> Self:
        try:
            try:
                self._open_database()
            except CorruptCatalogError:
                self._open_database()
        except Mp7genError as error:
            if self._for_writing or not _is_disk_full_error(error.__cause__):
                raise
            self._open_in_memory()
        return self

    def _open_in_memory(self) -> None:
        """Open an in-memory database, starting from a copy of the file if that has the current version."""
        self._is_in_memory, self.cache_directory = True, store_paths.make_temporary_cache_path()
        self.warning = (
            f"{format_path(self._database_path)}: the disk is full, so each command rebuilds the catalog in memory"
        )
        logger.warning("%s", self.warning)
        self.connection = sqlite3.connect(":memory:", isolation_level=None)
        with suppress(sqlite3.Error), closing(_connect_read_only(self._database_path)) as disk_connection:
            if disk_connection.execute("PRAGMA user_version").fetchone()[0] == self.VERSION:
                disk_connection.backup(self.connection)
        if not self.connection.execute("PRAGMA user_version").fetchone()[0]:
            self._create_tables()
        self.refresh_tables()

    def _create_tables(self) -> None:
        self.connection.executescript(
            f"{_CREATE_DATABASE_SQL}{self.SCHEMA_SQL}PRAGMA user_version = {self.VERSION}; COMMIT;"
        )

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        if hasattr(self, "connection"):
            self.connection.close()
        if _is_corruption_error(error):
            logger.warning("%s: corrupt, and will be rebuilt: %s", format_path(self._database_path), error)
            with self.hold_lock():
                # A different inode means that another process has already replaced the file.
                if self._get_current_inode() == self._inode:
                    self._clear_cache_directory()
            raise CorruptCatalogError(
                f"{format_path(self._database_path)}: the catalog is corrupt; the next command rebuilds it"
            ) from error
        if isinstance(error, sqlite3.OperationalError):
            raise StoreError(f"{format_path(self._database_path)}: {error}") from error

    def _open_database(self) -> None:
        """Connect to the database file, recreating it if it is missing or outdated, and refresh the tables."""
        try:
            if not (self._database_path.exists() and self._try_open_connection()):
                with self.hold_lock():
                    if not self._database_path.exists():
                        self._clear_cache_directory()
                        self._copy_read_only_catalog()
                    if not self._try_open_connection():
                        logger.info("%s: missing or outdated; creating it", format_path(self._database_path))
                        self._recreate_database()
            self.refresh_tables()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def _recreate_database(self) -> None:
        """Replace the database and the other cache files with an empty database that has only the retained rows."""
        retained_rows: list[SqlRow] = []
        with suppress(sqlite3.Error), closing(_connect_read_only(self._database_path)) as outdated_connection:
            retained_rows = self.read_retained_rows(outdated_connection)
        self._clear_cache_directory()
        self._open_connection()
        self._create_tables()
        self.restore_retained_rows(retained_rows)

    def _open_connection(self) -> None:
        """Connect to the database file, creating an empty one if there is none."""
        if not self._database_path.exists():
            with translate_os_errors(self._database_path):
                # A file that SQLite creates is not group-writable, which a shared store needs.
                self._database_path.touch()
        self._inode = self._get_current_inode()
        self.connection = sqlite3.connect(self._database_path, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None)

    def _try_open_connection(self) -> bool:
        """Connect to the database. If it is empty or has another version, close the connection and return False."""
        self._open_connection()
        if self.connection.execute("PRAGMA user_version").fetchone()[0] != self.VERSION:
            self.connection.close()
            return False
        return True

    def _get_current_inode(self) -> int | None:
        try:
            return self._database_path.stat().st_ino
        except FileNotFoundError:
            return None

    def _clear_cache_directory(self) -> None:
        """Delete everything in `cache_directory` except the lock file, starting with the database."""
        import shutil

        with translate_os_errors(self.cache_directory):
            for path in sorted(self.cache_directory.iterdir(), key=lambda path: path != self._database_path):
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=IS_WINDOWS)  # Windows cannot delete a memory-mapped file.
                elif path.name != locks.LOCK_FILE_NAME:
                    path.unlink(missing_ok=True)

    def _copy_read_only_catalog(self) -> None:
        """Initialise the per-user catalog from the one in a read-only store, to avoid parsing every file."""
        original_path = self.store / locks.CACHE_DIRECTORY_NAME / self._database_path.name
        if self.is_store_read_only and os.access(original_path, os.R_OK):
            with suppress(sqlite3.Error), closing(_connect_read_only(original_path)) as source_connection:
                if source_connection.execute("PRAGMA quick_check").fetchone()[0] == "ok":
                    with closing(sqlite3.connect(self._database_path)) as target_connection:
                        source_connection.backup(target_connection)

    @cached_property
    def lock(self) -> BaseFileLock:
        return locks.create_file_lock(self.cache_directory / locks.LOCK_FILE_NAME)

    def hold_lock(self) -> AbstractContextManager[None]:
        """Return a context manager that prevents other processes from writing to the store or its cache."""
        return nullcontext() if self._is_in_memory else locks.hold_lock(self.lock)

    @contextmanager
    def write_transaction(self) -> Iterator[None]:
        """Run one write transaction while holding the store's lock."""
        with self.hold_lock():
            if self._get_current_inode() != self._inode and not self._is_in_memory:
                raise CorruptCatalogError(f"{format_path(self._database_path)}: deleted while in use")
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield

    @contextmanager
    def read_transaction(self) -> Iterator[None]:
        """Read a consistent snapshot of the catalog. This blocks writers, so keep it short. It may be nested."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("BEGIN")
        with self.connection:
            yield
