"""Basic file access: paths in error messages, size-limited reads, text decoding and the test for write access."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from mp7gen.errors import FileAccessError, LimitError, MissingFileError

StrPath = str | os.PathLike[str]

IS_WINDOWS = os.name == "nt"


def format_path(path: StrPath) -> str:
    """Return `path` as one line of text, with control characters and undecodable bytes escaped."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


@contextmanager
def translate_os_errors(path: StrPath) -> Iterator[None]:
    """Re-raise any `OSError` but `BrokenPipeError` as a `FileAccessError` whose message names `path`."""
    try:
        yield
    except FileAccessError, BrokenPipeError:
        raise
    except OSError as error:
        if isinstance(error, FileNotFoundError):  # Windows has three different messages for this error
            raise MissingFileError(f"{format_path(path)}: {os.strerror(errno.ENOENT)}") from error
        raise FileAccessError(f"{format_path(path)}: {error.strerror or error}") from error


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode `data` with `encoding`. By default, detect UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    # `json.detect_encoding` is undocumented, but no documented codec detects these. A test pins its behaviour.
    return data.decode(encoding or json.detect_encoding(data))


def read_bytes_with_limit(path: StrPath, max_bytes: int, content_label: str) -> bytes:
    """Read a whole file. Raise `LimitError`, naming `content_label`, if it is larger than `max_bytes`."""
    with translate_os_errors(path), Path(path).open("rb") as file:
        data = b"".join(islice(iter(lambda: file.read(2**20), b""), max_bytes // 2**20 + 1))
    if len(data) > max_bytes:
        raise LimitError(f"{format_path(path)}: larger than the limit of {max_bytes // 2**20} MiB for {content_label}")
    return data


def resolve_symlinks(path: StrPath) -> Path:
    """Return the absolute path without symbolic links. Unlike `Path.resolve`, this never raises on a link loop."""
    return Path(os.path.realpath(path))


def can_write(path: Path) -> bool:
    """Return whether the file at `path` can be modified or, for a directory, whether a file can be created in it.

    On Windows this attempts the operation, because `os.access` ignores ACLs.
    """
    if not IS_WINDOWS:
        return os.access(path, os.W_OK)
    try:
        if path.is_dir():
            probe_path = path / f".mp7gen-{os.urandom(8).hex()}.trial"
            probe_path.touch(exist_ok=False)
            with suppress(OSError):
                probe_path.unlink()
        else:
            path.open("r+b").close()
    except FileNotFoundError:  # deleted concurrently
        return True
    except OSError:
        return False
    return True
