"""Find and read the subtitle sidecars of a video or audio recording, such as `film.en.srt` for `film.mp4`."""

import hashlib
import logging
import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mp7gen.errors import Mp7genError
from mp7gen.filesystem.checksum_note import has_valid_checksum_note
from mp7gen.filesystem.output_receipts import find_receipt
from mp7gen.filesystem.paths import StrPath, format_path, read_bytes_with_limit
from mp7gen.filesystem.read_scope import OUT_OF_SCOPE_CAUSE, is_in_read_scope
from mp7gen.filesystem.sidecar_names import SidecarIndex, SidecarName, fold_name
from mp7gen.filesystem.suffixes import parse_suffixes

logger = logging.getLogger(__name__)

MAX_SIDECAR_BYTES = 32 * 2**20
# The `vtt` export ends with this comment, because WebVTT has no other way to tell chapters from subtitles.
CHAPTERS_NOTE = "NOTE These are chapters exported by mp7gen, and not subtitles."
SUPPORTED_SUFFIXES = parse_suffixes("ass dfxp itt mcc scc srt ssa stl ttml vtt xml")
_UNSUPPORTED_SUFFIXES = parse_suffixes("890 cap lrc mks pac sami sbv smi sub sup usf")
_TTML_ROOT_PATTERN = re.compile(rb"<(\w+:)?tt\s[^>]*www\.w3\.org/(ns/ttml|2006/\d\d/ttaf1)")
_TTML_HEAD_BYTES = 8192
_MTIME_RESOLUTION_SECONDS = 3  # within this time, a directory can change again and keep its mtime


class Sidecar(NamedTuple):
    """A subtitle file next to a video. If it cannot be read, `data` is empty and `error_message` says why."""

    path: Path
    name_suffix: str  # the file name after the video's stem, such as ".en.srt"; unchanged if both files are renamed
    data: bytes
    error_message: str | None = None

    @property
    def digest(self) -> str:
        return hashlib.blake2b(self.data, digest_size=8).hexdigest()


class UnreadSidecar(NamedTuple):
    """A subtitle file next to a video that is not read, and what the user can do about it."""

    problem: str
    remedy: str


@lru_cache(maxsize=8)
def _index_subtitle_files(directory: Path, cache_key: object) -> SidecarIndex:
    """Index `directory`. The result is cached, because it may hold many videos: a new `cache_key` invalidates it."""
    file_names = sorted(os.listdir(directory))  # noqa: PTH208
    suffixes = SUPPORTED_SUFFIXES + _UNSUPPORTED_SUFFIXES
    return SidecarIndex(file_names, [name for name in file_names if name.lower().endswith(suffixes)])


def _is_subtitle_file(path: Path) -> bool:
    """Return whether `path` is a regular file. With the suffix `.xml`, which EBU-TT uses, it must also be TTML."""
    if not is_in_read_scope(path):  # It is listed unopened, so that `find_unread_sidecars` names it.
        return path.suffix.lower() != ".xml"
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    if path.suffix.lower() != ".xml":
        return True
    try:
        with path.open("rb") as file:
            return bool(_TTML_ROOT_PATTERN.search(file.read(_TTML_HEAD_BYTES).replace(b"\0", b"")))  # or UTF-16
    except OSError as error:
        logger.debug("%s: cannot tell whether it is TTML: %s", format_path(path), error)
        return False


def _list_subtitle_names(path: Path) -> list[SidecarName]:
    """Return the subtitle files of the video `path`, except mp7gen's own exports, which nobody has changed."""
    if not is_in_read_scope(path.parent):
        return []
    try:
        directory_mtime = path.parent.stat().st_mtime
        index = _index_subtitle_files(
            path.parent.absolute(),
            directory_mtime if time.time() - directory_mtime > _MTIME_RESOLUTION_SECONDS else object(),
        )
    except OSError as error:  # a directory can allow access to its files and still deny listing
        logger.debug("%s: cannot list its subtitle files: %s", format_path(path), error)
        return []
    return [
        name
        for name in index.find_names(path.stem, path.name)
        if _is_subtitle_file(subtitle_path := path.with_name(name.file_name))
        and not (is_in_read_scope(subtitle_path) and find_receipt(subtitle_path))
    ]


def _is_supported(name: SidecarName) -> bool:
    return name.file_name.lower().endswith(SUPPORTED_SUFFIXES)


def find_unread_sidecars(video_path: StrPath) -> list[UnreadSidecar]:
    """Return the subtitle files of `video_path` that are not read, except those that have a converted copy."""
    path, unread_sidecars = Path(video_path), []
    names = _list_subtitle_names(path)
    converted_stems = {fold_name(Path(name.file_name).stem) for name in names if _is_supported(name)}
    for name in names:
        stem, label = Path(name.file_name).stem, format_path(name.file_name)
        if not is_in_read_scope(path.with_name(name.file_name)):
            unread_sidecars.append(
                UnreadSidecar(f"{label} is not read: {OUT_OF_SCOPE_CAUSE}", "replace it with a copy")
            )
        elif fold_name(stem) not in converted_stems:
            problem = f"{label} is in a subtitle format that mp7gen does not read"
            unread_sidecars.append(UnreadSidecar(problem, f"convert it to {format_path(stem)}.srt"))
        elif _is_supported(name) and not name.is_recognised:
            problem = f"{label} is not read, because its name may belong to another video"
            new_name = format_path(f"{path.stem}.LANGUAGE{Path(name.file_name).suffix}")
            unread_sidecars.append(UnreadSidecar(problem, f"rename it to {new_name}"))
    return unread_sidecars


def read_sidecars(video_path: StrPath) -> list[Sidecar]:
    """Read the subtitle files that belong to `video_path`, except those that mp7gen exported."""
    path, sidecars = Path(video_path), []
    for name in _list_subtitle_names(path):
        if not (name.is_recognised and _is_supported(name) and is_in_read_scope(path.with_name(name.file_name))):
            continue
        sidecar = Sidecar(path.with_name(name.file_name), name.name_suffix, b"")
        try:
            sidecar = sidecar._replace(data=read_bytes_with_limit(sidecar.path, MAX_SIDECAR_BYTES, "subtitles"))
        except Mp7genError as error:
            sidecar = sidecar._replace(error_message=str(error).rpartition(": ")[2])
        if CHAPTERS_NOTE.encode() not in sidecar.data and not has_valid_checksum_note(sidecar.data):
            sidecars.append(sidecar)
    return sidecars
