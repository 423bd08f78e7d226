"""Confine the source files that a process reads to a set of directories.

The server's ingest jobs set a scope. It is kept in the environment, so that their worker processes inherit it.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from mp7gen.errors import FileAccessError
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks

_SCOPE_VARIABLE = "_MP7GEN_READ_SCOPE"
OUT_OF_SCOPE_CAUSE = "it is outside the directories that the server may read, or is a link that leaves them"


def is_inside_directories(path: StrPath, real_directories: Iterable[StrPath]) -> bool:
    """Return whether `path`, with its symbolic links resolved, is in one of `real_directories` or is one of them."""
    return any(map(resolve_symlinks(path).is_relative_to, real_directories))


def set_read_scope(real_directories: Iterable[StrPath]) -> None:
    """Confine this process and its future children to `real_directories`, which must have no symbolic links."""
    os.environ[_SCOPE_VARIABLE] = json.dumps([os.fspath(directory) for directory in real_directories])


def is_in_read_scope(path: StrPath) -> bool:
    """Return whether this process may read or list the source `path`. Without a scope, it may read any."""
    scope = os.environ.get(_SCOPE_VARIABLE)
    return scope is None or is_inside_directories(path, json.loads(scope))


def is_link_out_of_scope(path: StrPath) -> bool:
    """Return whether `path` is a link that leaves the scope. This is quick enough for each frame of a scan."""
    if _SCOPE_VARIABLE not in os.environ:
        return False
    return (Path(path).is_symlink() or Path(path).is_junction()) and not is_in_read_scope(path)


def require_read_scope(path: StrPath) -> None:
    if not is_in_read_scope(path):
        raise FileAccessError(f"{format_path(path)}: not read: {OUT_OF_SCOPE_CAUSE}")
