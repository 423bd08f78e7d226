"""Locate the user's cache directory, which holds converted models and the caches of read-only or served stores."""

import os
from pathlib import Path

from mp7gen.filesystem.paths import IS_WINDOWS


def get_cache_directory(name: str) -> Path:
    """Return the subdirectory `name` of mp7gen's cache, without creating it.

    The cache is under `$XDG_CACHE_HOME`, or else `%LOCALAPPDATA%` on Windows, or else `~/.cache`. Raises
    `RuntimeError` if that is needed and the user has no home directory.
    """
    if cache_root := os.environ.get("XDG_CACHE_HOME"):
        return Path(cache_root, "mp7gen", name)
    if IS_WINDOWS and (cache_root := os.environ.get("LOCALAPPDATA")):
        return Path(cache_root, "mp7gen", name)
    return Path("~", ".cache", "mp7gen", name).expanduser()
