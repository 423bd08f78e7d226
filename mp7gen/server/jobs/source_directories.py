"""List and resolve paths inside the directories of `serve --ingest-from`."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mp7gen.errors import MissingFileError, OptionError
from mp7gen.filesystem import suffixes
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks, translate_os_errors
from mp7gen.filesystem.read_scope import OUT_OF_SCOPE_CAUSE, is_inside_directories
from mp7gen.server.served_summary import decode_video_key, encode_video_key, make_natural_sort_key
from mp7gen.video.sources.source_resolution import strip_title_number

EntryKind = Literal["directory", "media", "xml", "table"]
TABLE_SUFFIXES = suffixes.parse_suffixes("csv ods tsv xls xlsb xlsm xlsx")
_SUFFIXES_BY_KIND: dict[EntryKind, tuple[str, ...]] = {
    "media": suffixes.VIDEO_SUFFIXES + suffixes.AUDIO_SUFFIXES + suffixes.DISC_IMAGE_SUFFIXES,
    "xml": suffixes.DESCRIPTION_SUFFIXES,
    "table": (*TABLE_SUFFIXES, ".txt"),
}


class ForbiddenPathError(OptionError):
    """A client named a path that is not in an allowed directory."""


@dataclass(frozen=True)
class SourceEntry:
    """A file or a directory. Other requests accept its `path`, in which bytes are escaped as in a video's key."""

    name: str
    path: str
    kind: EntryKind


@dataclass(frozen=True)
class SourceListing:
    """One page of a directory's entries, or the allowed directories themselves."""

    ancestors: list[SourceEntry]  # From the allowed directory down to the listed one.
    entries: list[SourceEntry]
    total: int
    other_file_count: int = 0  # Files of other types, such as subtitles and the frames of a scan.
    outside_link_count: int = 0


def _build_entry(path: Path, kind: EntryKind) -> SourceEntry:
    return SourceEntry(format_path(path.name or path), encode_video_key(os.fspath(path)), kind)


def _find_entry_kind(entry: os.DirEntry[str]) -> EntryKind | None:
    with suppress(OSError):  # A link loop.
        if entry.is_dir():
            return "directory"
        if entry.is_file():
            return next((kind for kind, ends in _SUFFIXES_BY_KIND.items() if entry.name.lower().endswith(ends)), None)
    return None


class SourceDirectories:
    """The directories from which clients may ingest."""

    def __init__(self, directories: Iterable[StrPath]) -> None:
        self.roots = list(dict.fromkeys(map(resolve_symlinks, directories)))

    def contains_path(self, path: Path) -> bool:
        # Compare the text first: on Windows, resolving a network path would send the user's credentials to its host.
        is_textually_inside = ".." not in path.parts and any(map(path.is_relative_to, self.roots))
        return is_textually_inside and is_inside_directories(strip_title_number(path), self.roots)

    def resolve_path(self, key: str) -> Path:
        """Return the existing path for a client's `key`. The error for a forbidden path does not say if it exists."""
        path = Path(decode_video_key(key))
        if "\0" in os.fspath(path) or not self.contains_path(path):
            raise ForbiddenPathError(f"{format_path(path)}: {OUT_OF_SCOPE_CAUSE}")
        if not os.path.exists(strip_title_number(path)):  # noqa: PTH110 - it cannot raise `PermissionError`
            raise MissingFileError(f"{format_path(path)}: no such file or directory")
        return path

    def find_path_key(self, path: Path) -> str | None:
        """Return the key with which a client can ingest `path`, a stored video's file, or None if it may not."""
        candidates = Path(os.path.normpath(path)), resolve_symlinks(path)
        return next((encode_video_key(os.fspath(item)) for item in candidates if self.contains_path(item)), None)

    def format_relative_paths(self, text: str) -> str:
        """Shorten each path in `text`, so that it starts with the name of its allowed directory."""
        for root in self.roots:
            if root.parent != root.parent.parent:
                text = text.replace(format_path(root), format_path(root.name))
        return text

    def list_directory(self, key: str | None, name_filter: str, page_slice: slice) -> SourceListing:
        """List the directory `key`, or the allowed directories. Only names that contain `name_filter` are listed."""
        if not key:
            # Two allowed directories may have the same name, so show their whole paths.
            roots = [SourceEntry(format_path(root), encode_video_key(str(root)), "directory") for root in self.roots]
            return SourceListing([], roots[page_slice], len(roots))
        directory = self.resolve_path(key)
        if not directory.is_dir():
            raise OptionError(f"{format_path(directory)}: not a directory")
        kind_by_name: dict[str, EntryKind] = {}
        other_file_count = outside_link_count = 0
        with translate_os_errors(directory), os.scandir(directory) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if (entry.is_symlink() or entry.is_junction()) and not is_inside_directories(entry, self.roots):
                    outside_link_count += 1
                elif not (kind := _find_entry_kind(entry)):
                    other_file_count += 1
                elif name_filter.casefold() in entry.name.casefold():
                    kind_by_name[entry.name] = kind
        names = sorted(
            kind_by_name, key=lambda name: (kind_by_name[name] != "directory", make_natural_sort_key(format_path(name)))
        )
        ancestors = [path for path in (*reversed(directory.parents), directory) if self.contains_path(path)]
        return SourceListing(
            [_build_entry(path, "directory") for path in ancestors],
            [_build_entry(directory / name, kind_by_name[name]) for name in names[page_slice]],
            len(names),
            other_file_count,
            outside_link_count,
        )
