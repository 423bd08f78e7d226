"""The only function that writes description files. It never overwrites a change that its caller has not read."""

import logging
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.locks import lock_description
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors

if TYPE_CHECKING:
    from filelock import BaseFileLock

logger = logging.getLogger(__name__)

NO_CONTENT = b""  # The `expected_xml` of a file that must be missing or empty.


def compare_and_swap(
    path: StrPath, expected_xml: bytes | None, new_xml: bytes, *, held_lock: BaseFileLock | None = None
) -> bool:
    """Atomically replace the file at `path` with `new_xml` if it contains `expected_xml`. Return whether it did.

    If `expected_xml` is None, any content is replaced. The comparison and the write happen under `lock_description`.
    A caller that already holds a store's lock must pass it as `held_lock`, or this would deadlock.
    """
    with ExitStack() as stack:
        if expected_xml:
            stack.enter_context(lock_description(path, held_lock))
        elif os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
            expected_xml = None  # A pipe or a device has no content, and could block while holding the lock.
        else:
            with suppress(OSError):  # An unwritable lock file must not prevent writing a new description.
                stack.enter_context(lock_description(path, held_lock))
        if expected_xml is not None and not _has_content(path, expected_xml):
            logger.info("%s: not written, because it has changed since it was read", format_path(path))
            return False
        write_atomically(path, new_xml)
        logger.debug("%s: wrote %d bytes", format_path(path), len(new_xml))
        return True


def _has_content(path: StrPath, expected_xml: bytes) -> bool:
    with translate_os_errors(path):
        try:
            with Path(path).open("rb") as file:
                return file.read(len(expected_xml) + 1) == expected_xml
        except FileNotFoundError:
            return expected_xml == NO_CONTENT
