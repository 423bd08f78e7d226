"""Convert between file system paths and the `MediaUri` values by which descriptions refer to videos."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from mp7gen.filesystem.network_shares import is_allowed_path
from mp7gen.filesystem.paths import IS_WINDOWS, StrPath, resolve_symlinks


def build_media_uri(video: StrPath, *, description: StrPath | None = None) -> str:
    """Return the `MediaUri` of the path `video`: relative to the file `description` if given, otherwise as typed.

    On Windows, a path that must include its drive or network share becomes a `file:` URI.
    """
    path = Path(video)
    if description is not None:
        path = resolve_symlinks(path.parent) / path.name
        with suppress(ValueError):  # raised if the two paths are on different drives
            path = Path(os.path.relpath(path, resolve_symlinks(description).parent))
    if path.drive:
        return Path(os.path.abspath(path).replace("\\\\?\\UNC", "\\", 1).removeprefix("\\\\?\\")).as_uri()  # noqa: PTH100
    # A leading "//" would make the first directory parse as a host.
    return re.sub("^//", "/", quote(os.fsencode(path.as_posix())))


def _parse_local_path(uri: str) -> str | None:
    """Return the file system path in `uri`, or None if `uri` is malformed or remote."""
    if IS_WINDOWS and re.match(r"[A-Za-z]:[/\\]|\\\\", uri):  # other tools write a plain path instead of a URI
        return uri
    try:
        uri_parts = urlsplit(uri)
        decoded_path = os.fsdecode(unquote_to_bytes(uri_parts.path))
    except ValueError:
        return None
    if uri_parts.scheme not in ("", "file") or not decoded_path:
        return None
    if uri_parts.netloc in ("", "localhost"):
        return re.sub("^/([A-Za-z])[:|]", r"\1:", decoded_path) if IS_WINDOWS else decoded_path
    if not IS_WINDOWS:
        return None
    if re.fullmatch("[A-Za-z]:", uri_parts.netloc):
        return uri_parts.netloc + decoded_path
    return f"//{unquote(uri_parts.netloc)}{decoded_path}"


def parse_uri_path(uri: str) -> Path | None:
    """Return the path in `uri`, or None if it is remote. To access a description's video, use `resolve_media_uri`."""
    return None if (local_path := _parse_local_path(uri)) is None else Path(local_path)


def resolve_media_uri(uri: str, *, description: StrPath | None = None) -> Path | None:
    """Return the path that a `MediaUri` names, or None if it is remote or on a share that the user has not named.

    A relative `uri` is resolved against the directory of the file `description`, if given.
    """
    path = parse_uri_path(uri)
    if path is None or not is_allowed_path(path, description):
        return None
    if description is None:
        return path
    if path.is_absolute():  # `realpath` costs a system call for each directory.
        return Path(os.path.normpath(path))
    return Path(os.path.normpath(os.path.join(os.path.realpath(description), os.pardir, path)))  # noqa: PTH118
