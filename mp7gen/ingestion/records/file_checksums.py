"""Compute the MD5 and SHA-1 of stored videos, which archives' records have and descriptions do not."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from mp7gen.errors import Mp7genError
from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.filesystem.read_scope import require_read_scope
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.json_cache import read_cache_file, write_cache_file

logger = logging.getLogger(__name__)

_CACHE_VERSION = "1"


def compute_file_checksums(
    store: Path, notify: Callable[[str], None], rows: Iterable[CatalogRow]
) -> list[tuple[CatalogRow, list[str]]]:
    """Return each of `rows` whose video is a local file, with its MD5 and SHA-1. Call `notify` if one is unreadable.

    The results are cached by the file's SHA-256, so each video is read once.
    """
    results = []
    for row in rows:
        sha256, path = (row.media.sha256 or "").lower(), row.video_path
        checksums = read_cache_file(_build_cache_path(store, sha256), _CACHE_VERSION) if sha256 else None
        if checksums is None and path and os.path.isfile(path):  # noqa: PTH113 - it cannot raise `PermissionError`
            try:
                require_read_scope(path)
                file_sha256, *checksums = _hash_file(path)
                cache_path = _build_cache_path(store, file_sha256)
                with translate_os_errors(cache_path):
                    cache_path.parent.mkdir(parents=True, exist_ok=True)
                write_cache_file(cache_path, _CACHE_VERSION, checksums)
            except Mp7genError as error:
                notify(f"{error}; its MD5 and SHA-1 are not compared")
                continue
            if sha256 and sha256 != file_sha256:
                notify(f"{format_path(path)}: it is not the file that was described; its checksums are not compared")
                continue
        if checksums:
            results.append((row, checksums))
    return results


def _build_cache_path(store: Path, sha256: str) -> Path:
    # A description's SHA-256 may be any text, so it is not used as a file name directly.
    return store / CACHE_DIRECTORY_NAME / "checksums" / hashlib.sha256(sha256.encode()).hexdigest()


def _hash_file(path: Path) -> list[str]:
    logger.info("%s: computing its MD5 and SHA-1", format_path(path))
    digests = [hashlib.new(algorithm, usedforsecurity=False) for algorithm in ("sha256", "md5", "sha1")]
    with translate_os_errors(path), path.open("rb") as file:
        while block := file.read(1 << 20):
            for digest in digests:
                digest.update(block)
    return [digest.hexdigest() for digest in digests]
