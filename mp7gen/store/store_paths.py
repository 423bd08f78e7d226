"""List and name a store's description files, and locate its backup and cache directories."""

import atexit
import hashlib
import logging
import os
import re
import stat
import time
import unicodedata
from collections.abc import Collection, Container, Iterator
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from itertools import chain, count
from pathlib import Path

from mp7gen.errors import MissingFileError, StoreError
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.cache_directory import get_cache_directory
from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME
from mp7gen.filesystem.paths import IS_WINDOWS, can_write, format_path, resolve_symlinks, translate_os_errors
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES

logger = logging.getLogger(__name__)

SUPERSEDED_DIRECTORY_NAME = "superseded"

_MAX_NAME_BYTES = 180  # Leaves room for suffixes within the usual limit of 255 bytes.
# These names do not identify a disc or a card.
_GENERIC_DISC_DIRECTORY_NAMES = {"VIDEO_TS", "STREAM", "BDMV", "AVCHD", "PRIVATE"}
_COARSE_TIMESTAMP_RESOLUTION_NS = 2_000_000_000  # FAT's, which is the coarsest.
_FINE_TIMESTAMP_RESOLUTION_NS = 20_000_000
_PERMISSION_BITS = (stat.S_IRGRP, stat.S_IWGRP, stat.S_IRWXG), (stat.S_IROTH, stat.S_IWOTH, stat.S_IRWXO)


def require_store(store: Path) -> None:
    if not store.exists():
        raise MissingFileError(f"{format_path(store)}: no such store")
    if not store.is_dir():
        raise StoreError(f"{format_path(store)}: a store must be a directory, but this is a file")


def compute_stat_signature(file_stat: os.stat_result) -> str:
    """Return a string of the size and timestamps in `file_stat`, which changes whenever the file does.

    It is empty if the file changed so recently that a second change could get the same timestamp.
    """
    # On Windows, ctime is the creation time.
    change_time_ns = file_stat.st_mtime_ns if IS_WINDOWS else file_stat.st_ctime_ns
    resolution_ns = _FINE_TIMESTAMP_RESOLUTION_NS if change_time_ns % 10_000_000 else _COARSE_TIMESTAMP_RESOLUTION_NS
    if abs(time.time_ns() - change_time_ns) < resolution_ns:
        return ""
    return f"{file_stat.st_size} {file_stat.st_mtime_ns} {file_stat.st_ctime_ns}"


def read_stat_signature(path: Path) -> str:
    """Return `compute_stat_signature` for the file at `path`. It is also empty if the file cannot be accessed."""
    try:
        return compute_stat_signature(path.stat())
    except OSError:
        return ""


@lru_cache(maxsize=1)  # An edit needs the digest of its result for the revision, the record and the next refresh.
def compute_digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def iter_description_files(store: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result | OSError]]:
    """Yield the name of each description file relative to `store`, with its `stat` result or the error.

    `prefix` is the subdirectory to scan, with a trailing slash. Hidden files are skipped.
    """
    with (nullcontext if prefix else translate_os_errors)(store), os.scandir(store / prefix) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name != "lost+found":
                        yield from iter_description_files(store, f"{prefix}{entry.name}/")
                elif entry.name.lower().endswith(DESCRIPTION_SUFFIXES) and entry.is_file():
                    yield prefix + entry.name, entry.stat()
            except FileNotFoundError:  # Deleted since it was listed.
                continue
            except OSError as error:  # For example a symlink loop or an unreadable directory.
                yield prefix + entry.name, error


def normalize_file_name(name: str) -> str:
    """Return `name` in NFC and case-folded, since a store may be copied to a file system that ignores both."""
    return unicodedata.normalize("NFC", name).casefold()


def _sanitize_file_name(name: str, max_bytes: int) -> str:
    """Return `name` made valid on every common file system, and truncated to `max_bytes` of UTF-8."""
    text = os.fsencode(name).decode(errors="replace")
    text = re.sub(r'^\.|[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u2028\u2029\ufffd]', "_", text)
    text = re.sub(r"(?i)^(?=(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$))", "_", text)  # Windows' reserved device names.
    return os.fsdecode(text.encode()[:max_bytes].decode(errors="ignore").encode())


def build_default_name(source: Path) -> str:
    """Return the file name that the description of `source` gets if there is no collision."""
    base_name = source.stem if source.suffix.lower() in DESCRIPTION_SUFFIXES else source.name
    return f"{_sanitize_file_name(base_name, _MAX_NAME_BYTES)}.xml"


def find_unused_name(source: Path, store: Path, used_names: Container[str]) -> str:
    """Return an unused file name for the description of `source`. `used_names` holds normalised names.

    Try the default name, then append the source's directory name, then that and a number.
    """
    parent_name = next(
        parent.name for parent in source.absolute().parents if parent.name.upper() not in _GENERIC_DISC_DIRECTORY_NAMES
    )
    stem, directory_name = build_default_name(source).removesuffix(".xml"), _sanitize_file_name(parent_name, 30)
    suffixes = chain(["", f" ({directory_name})"], (f" ({directory_name} {number})" for number in count(2)))
    names = (f"{stem}{suffix}.xml" for suffix in suffixes)
    return next(
        name for name in names if normalize_file_name(name) not in used_names and not os.path.lexists(store / name)
    )


def build_backup_stem(name: str) -> str:
    """Return the start of the file name for a copy of the description `name`."""
    return _sanitize_file_name(Path(name).stem, _MAX_NAME_BYTES)


def save_superseded_copy(store: Path, name: str, xml: bytes) -> Path:
    """Back up `xml`, the content of the description `name`, before a rewrite, and return the backup's path.

    The suffix `.xml.old` excludes the backup from the catalog.
    """
    stem = build_backup_stem(name)
    backup_path = store / SUPERSEDED_DIRECTORY_NAME / f"{stem}.{compute_digest(xml).hex()[:8]}.xml.old"
    with translate_os_errors(backup_path.parent):
        backup_path.parent.mkdir(exist_ok=True)
    write_atomically(backup_path, xml, copy_of=store / name)
    _apply_directory_restrictions(backup_path, [store / directory for directory in Path(name).parents[:-1]])
    return backup_path


def _apply_directory_restrictions(path: Path, directories: list[Path]) -> None:
    """Remove the access to `path` of the group and of other users, if they cannot enter one of `directories`."""
    with translate_os_errors(path):
        for directory in directories:
            for search_bit, access_bits in (stat.S_IXGRP, stat.S_IRWXG), (stat.S_IXOTH, stat.S_IRWXO):
                if not directory.stat().st_mode & search_bit:
                    path.chmod(path.stat().st_mode & ~access_bits)


def restrict_cache_directory(cache_directory: Path, file_stats: Collection[os.stat_result]) -> None:
    """Close `cache_directory` to other users if they cannot read one of the descriptions that it will index.

    They then build their own catalog. Those who may write to the store keep their access, because they need its lock.
    """
    with suppress(OSError):  # Only the owner may change the mode.
        for read_bit, write_bit, access_bits in _PERMISSION_BITS:
            mode = cache_directory.stat().st_mode
            if mode & access_bits and not mode & write_bit and any(not file.st_mode & read_bit for file in file_stats):
                cache_directory.chmod(mode & ~access_bits)


def remove_temporary_files(store: Path) -> None:
    """Remove the temporary files left by a killed writer. Hold the store's lock, so that no other ingest is writing."""
    for temporary_path in [*store.glob(".mp7gen-*.part"), *(store / SUPERSEDED_DIRECTORY_NAME).glob(".mp7gen-*.part")]:
        with translate_os_errors(temporary_path):
            temporary_path.unlink(missing_ok=True)


def can_write_cache(store: Path) -> bool:
    cache_directory = store / CACHE_DIRECTORY_NAME
    # On Windows, the lock and journal files cannot be opened while another process has them open.
    catalog_paths = cache_directory.glob("catalog.sqlite" if IS_WINDOWS else "catalog.*")
    return all(map(can_write, [cache_directory, *catalog_paths] if cache_directory.is_dir() else [store]))


@cache
def _get_temporary_cache_root() -> Path:
    """Return the path of a directory that is deleted when this process exits. It is not created here."""
    import shutil
    import tempfile

    try:
        temporary_directory = tempfile.gettempdir()
    except FileNotFoundError:  # `gettempdir` test-writes to each candidate directory, which fails on a full disk.
        temporary_directory = os.curdir
    cache_root = Path(temporary_directory, f"mp7gen-{os.urandom(8).hex()}").absolute()
    atexit.register(shutil.rmtree, cache_root, ignore_errors=True)
    return cache_root


def make_temporary_cache_path() -> Path:
    """Return a new path for a cache directory that is deleted when this process exits."""
    return _get_temporary_cache_root() / os.urandom(8).hex()


def get_user_cache_directory(store: Path) -> Path:
    """Create and return the per-user directory for the catalog of a read-only `store`.

    If it cannot be created, return a temporary path.
    """
    path_digest = compute_digest(os.fsencode(resolve_symlinks(store))).hex()
    try:
        cache_directory = get_cache_directory(path_digest)
        cache_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:  # A service account may have no home directory.
        logger.debug("using a temporary cache directory: %s", error)
        return _get_temporary_cache_root() / path_digest
    return cache_directory
