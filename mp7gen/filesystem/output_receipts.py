"""Record which files mp7gen wrote, so that it can tell them from files that a person wrote or changed.

A receipt is an empty file in a hidden directory next to the output. Its name is a hash of the output's name and
content. Receipts therefore move with a copied directory, do not depend on a user's cache, need no lock, and leave the
output's format alone.
"""

import hashlib
import logging
import os
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mp7gen.filesystem.paths import format_path

logger = logging.getLogger(__name__)

RECEIPT_DIRECTORY_NAME = ".mp7gen-outputs"


def compute_file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _get_receipt_path(path: Path, digest: bytes) -> Path:
    # macOS and Windows ignore case, and a copy to macOS can decompose accents.
    name = unicodedata.normalize("NFC", path.name).casefold().encode(errors="backslashreplace")
    return path.parent / RECEIPT_DIRECTORY_NAME / hashlib.sha256(digest + name).hexdigest()[:32]


def find_receipt(path: Path) -> Path | None:
    """Return the receipt for the current content of the file at `path`, or None if it has none."""
    if not (os.path.isfile(path) and os.path.isdir(path.parent / RECEIPT_DIRECTORY_NAME)):  # noqa: PTH112, PTH113
        return None
    receipt_path = _get_receipt_path(path, compute_file_digest(path))
    return receipt_path if os.path.lexists(receipt_path) else None


def create_receipt_directory(output_directory: Path) -> None:
    directory = output_directory / RECEIPT_DIRECTORY_NAME
    with suppress(FileExistsError):
        directory.mkdir(parents=True)
        with suppress(OSError):  # Whoever may write outputs in a shared directory may also write receipts.
            directory.chmod(stat.S_IMODE(directory.parent.stat().st_mode))


def _create_receipt(receipt_path: Path) -> None:
    create_receipt_directory(receipt_path.parent.parent)
    with suppress(FileExistsError):
        receipt_path.touch(exist_ok=False)


@contextmanager
def record_replacement(path: Path, digest: bytes, old_receipt_path: Path | None) -> Iterator[None]:
    """Record that the body of the context writes content with the SHA-256 `digest` to `path`.

    The old and the new receipt both exist while the body runs, so a crash leaves the file with a valid one.
    """
    receipt_path = _get_receipt_path(path, digest)
    try:
        _create_receipt(receipt_path)
    except OSError as error:
        logger.warning("%s: no receipt, so replacing it will need --overwrite: %s", format_path(path), error)
    obsolete_path: Path | None = receipt_path
    try:
        yield
        obsolete_path = old_receipt_path
    finally:
        if obsolete_path and receipt_path != old_receipt_path:
            with suppress(OSError):
                obsolete_path.unlink()
