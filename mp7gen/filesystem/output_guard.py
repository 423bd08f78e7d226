"""Overwrite protection: an output replaces only a file that mp7gen wrote and that nobody has changed since."""

import hashlib
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from mp7gen.errors import FileAccessError, MissingFileError, OptionError
from mp7gen.filesystem import output_receipts
from mp7gen.filesystem.atomic_write import replace_file, write_atomically
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks, translate_os_errors
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, DESCRIPTION_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES

_SIGNATURE_READ_BYTES = 8192
_RESERVED_SUFFIXES_BY_TYPE = {
    "a video": VIDEO_SUFFIXES,
    "audio": AUDIO_SUFFIXES,
    "an image": IMAGE_SUFFIXES,
    "XML": DESCRIPTION_SUFFIXES,
}


@dataclass(frozen=True, slots=True)
class OutputType:
    """A type of output file."""

    name: str
    _: KW_ONLY
    allowed_suffixes: tuple[str, ...] = ()  # the suffixes in `_RESERVED_SUFFIXES_BY_TYPE` that this type may use


HTML_PAGE_OUTPUT = OutputType("an HTML page")
JPEG_OUTPUT = OutputType("a JPEG image", allowed_suffixes=(".jpg", ".jpeg"))
PNG_OUTPUT = OutputType("a PNG image", allowed_suffixes=(".png",))
_DESCRIPTION_OUTPUT = OutputType("an MPEG-7 description", allowed_suffixes=DESCRIPTION_SUFFIXES)
_DESCRIPTION_SIGNATURE_PATTERN = rb"\s*(?:<[?!].*?>\s*)*+<(\w+:)?Mpeg7\b"


def check_output_path(path: StrPath, output_type: OutputType) -> int:
    """Raise an error unless `path` can name a file of `output_type`. Return the size of the file there, or 0."""
    with translate_os_errors(path):
        try:
            file_stat = Path(path).stat()
        except FileNotFoundError, NotADirectoryError:
            file_stat = None
            if not resolve_symlinks(path).parent.is_dir():
                raise MissingFileError(f"{format_path(path)}: the parent directory does not exist") from None
    if file_stat and stat.S_ISDIR(file_stat.st_mode):
        raise FileAccessError(f"{format_path(path)}: is a directory")
    suffix = Path(path).suffix.lower()
    for type_label, reserved_suffixes in _RESERVED_SUFFIXES_BY_TYPE.items():
        if suffix in reserved_suffixes and suffix not in output_type.allowed_suffixes:
            raise OptionError(
                f"{format_path(path)}: the suffix {suffix} is for {type_label}, but the output is {output_type.name}"
            )
    return file_stat.st_size if file_stat and stat.S_ISREG(file_stat.st_mode) else 0


def check_output(path: StrPath | None, output_type: OutputType, *, overwrite: bool = False) -> None:
    """Raise an error unless a file of `output_type` may be written to `path`. Call this before long-running work."""
    if path is not None and check_output_path(path, output_type) and not overwrite:
        with translate_os_errors(path):
            if not output_receipts.find_receipt(resolve_symlinks(path)):
                raise _build_overwrite_error(path)


def _build_overwrite_error(path: StrPath) -> OptionError:
    return OptionError(
        f"{format_path(path)}: the output would replace a file that was changed, or that mp7gen has no record of "
        "writing; choose another path, or pass --overwrite"
    )


def write_output(path: StrPath, data: bytes, output_type: OutputType, *, overwrite: bool = False) -> None:
    """Write `data` to `path` atomically. Without `overwrite`, raise `OptionError` if that would destroy other data."""
    existing_size, target_path = check_output_path(path, output_type), resolve_symlinks(path)
    with translate_os_errors(path):
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe
            write_atomically(path, data)
            return
        old_receipt_path = output_receipts.find_receipt(target_path)
        if existing_size and not (old_receipt_path or overwrite):
            if existing_size == len(data) and target_path.read_bytes() == data:
                return  # It gets no receipt, because a person may have written the same bytes.
            raise _build_overwrite_error(path)
        with output_receipts.record_replacement(target_path, hashlib.sha256(data).digest(), old_receipt_path):
            write_atomically(path, data)


def move_output(temporary_path: Path, path: Path, output_type: OutputType, *, overwrite: bool = False) -> None:
    """Rename a finished output that is too large for memory to `path`, under the rule of `write_output`."""
    existing_size = check_output_path(path, output_type)
    with translate_os_errors(path):
        old_receipt_path = output_receipts.find_receipt(path)
        if existing_size and not (old_receipt_path or overwrite):
            raise _build_overwrite_error(path)
        digest = output_receipts.compute_file_digest(temporary_path)
        with output_receipts.record_replacement(path, digest, old_receipt_path):
            replace_file(temporary_path, path)


def delete_outputs(paths: Sequence[Path], *, overwrite: bool = False) -> None:
    """Delete the files at `paths` with their receipts. Delete none, and raise `OptionError`, if one is protected."""
    receipt_paths = [output_receipts.find_receipt(path) for path in paths]
    for path, receipt_path in zip(paths, receipt_paths, strict=True):
        if not (receipt_path or overwrite):
            raise OptionError(f"{format_path(path)}: it was changed, or mp7gen has no record of writing it")
    for path, receipt_path in zip(paths, receipt_paths, strict=True):
        path.unlink()
        if receipt_path:
            with suppress(OSError):  # The directory may have other receipts.
                receipt_path.unlink()
                receipt_path.parent.rmdir()


def check_update_target(path: StrPath, output_type: OutputType, signature_pattern: bytes) -> None:
    """Raise an error unless `path` is new, or is a file whose start matches the regular expression `signature_pattern`.

    This is for a file whose content is kept: a log is appended to, and a description is merged.
    """
    if not check_output_path(path, output_type):
        return
    with translate_os_errors(path), Path(path).open("rb") as file:
        leading_bytes = file.read(_SIGNATURE_READ_BYTES)
    # Removing the byte-order mark and the zero bytes lets an ASCII pattern match UTF-16 text.
    text = re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)", b"", leading_bytes).replace(b"\0", b"")
    if not re.match(signature_pattern, text, re.DOTALL):
        raise OptionError(
            f"{format_path(path)}: the output would replace a file that is not {output_type.name}; "
            "choose another path, or delete the file first"
        )


def check_description_target(path: StrPath | None) -> None:
    """Raise an error unless `path` is None, is new, or holds an MPEG-7 description."""
    if path is not None:
        check_update_target(path, _DESCRIPTION_OUTPUT, _DESCRIPTION_SIGNATURE_PATTERN)
