"""Replace a file so that a reader, or a crash, sees either all of the old content or all of the new."""

import os
import shutil
import stat
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from mp7gen.filesystem.paths import IS_WINDOWS, StrPath, resolve_symlinks, translate_os_errors


def write_atomically(path: StrPath, data: bytes, *, copy_of: Path | None = None) -> None:
    """Replace the file at `path` with `data`. If that fails, the file is unchanged.

    The file keeps its permissions. If it is a copy of the file `copy_of`, it gets that file's permissions instead.
    """
    with translate_os_errors(path):
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(Path(path).stat().st_mode):  # a device or a pipe must not be replaced
                Path(path).write_bytes(data)
                return
        target_path = resolve_symlinks(path)
        temporary_path = target_path.with_name(f".mp7gen-{os.urandom(8).hex()}.part")
        try:
            template_path = copy_of or target_path
            # On Windows the only mode is read-only, which would prevent deleting the temporary file.
            has_template = template_path.exists() and not IS_WINDOWS
            # A user who opened the file while its mode was wider could read whatever is written later.
            opener = partial(os.open, mode=0o600 if has_template else 0o666)
            with open(temporary_path, "xb", opener=opener) as file:
                if has_template:
                    _copy_permissions(template_path, temporary_path)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            replace_file(temporary_path, target_path)
        finally:
            temporary_path.unlink(missing_ok=True)


def _copy_permissions(source_path: Path, target_path: Path) -> None:
    """Copy the mode and the ACL, and the group and owner if this user may set them."""
    source_stat = source_path.stat()
    with suppress(OSError):
        os.chown(target_path, -1, source_stat.st_gid)
        os.chown(target_path, source_stat.st_uid, -1)
    with suppress(PermissionError):  # Some network file systems have fixed modes.
        shutil.copystat(source_path, target_path)
        os.utime(target_path)


def replace_file(source_path: Path, target_path: Path) -> None:
    """Rename `source_path` to `target_path`, retrying on Windows.

    There, the rename fails while another process, such as a search or a virus scanner, has either file open.
    """
    for delay_seconds in (0.01, 0.03, 0.1, 0.3, 1, 2) if IS_WINDOWS else ():
        with suppress(PermissionError):
            source_path.replace(target_path)
            return
        time.sleep(delay_seconds)
    source_path.replace(target_path)
