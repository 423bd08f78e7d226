"""Decide which Windows network shares a description may refer to.

Windows sends the user's credentials to any server whose path is opened, even by a test for existence. A description
may come from anyone, so its path is followed only to a share that the user has named.
"""

import hashlib
import ntpath
import os
import re
from contextlib import suppress
from pathlib import Path

from mp7gen.filesystem.cache_directory import get_cache_directory
from mp7gen.filesystem.paths import IS_WINDOWS, StrPath

SHARES_VARIABLE = "MP7GEN_SHARES"


def get_share(path: StrPath) -> str | None:
    r"""Return the `\\server\share` of the Windows `path` in lower case, or None if it is on a drive or relative.

    A device path, which can also reach a server, counts as a share.
    """
    text = ntpath.normcase(os.fspath(path))
    if re.match(r"\\\\\?\\[a-z]:", text):
        return None
    text = re.sub(r"^\\\\\?\\unc\\", r"\\\\", text)
    if text.startswith(("\\??\\", "\\\\?\\", "\\\\.\\")):
        return text
    return ntpath.splitdrive(text)[0] if text.startswith("\\\\") else None


def _get_marker_path(share: str) -> Path:
    return get_cache_directory("shares") / hashlib.sha256(share.encode(errors="replace")).hexdigest()[:32]


def record_named_share(path: StrPath) -> None:
    """Allow descriptions to refer to the share of `path`, which the user gave. A mapped drive names its share."""
    if IS_WINDOWS and (share := get_share(os.path.realpath(path))):
        with suppress(OSError, RuntimeError):  # The share is then refused, with a message that says how to allow it.
            marker_path = _get_marker_path(share)
            marker_path.parent.mkdir(parents=True, exist_ok=True)
            marker_path.touch()


def is_allowed_path(path: StrPath, description_path: StrPath | None) -> bool:
    """Return whether the description at `description_path` may refer to `path`, without accessing `path`."""
    if not IS_WINDOWS or (share := get_share(path)) is None:
        return True
    named_paths = [*os.environ.get(SHARES_VARIABLE, "").split(";"), os.path.realpath(description_path or os.curdir)]
    if share in map(get_share, named_paths):
        return True
    try:
        return _get_marker_path(share).exists()
    except RuntimeError:  # The user has no home directory.
        return False
