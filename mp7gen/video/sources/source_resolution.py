"""Resolve paths to media sources. Only files in one directory are joined, and no path is read from a file's content."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from mp7gen.errors import MissingFileError, NotAVideoError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks, translate_os_errors
from mp7gen.filesystem.read_scope import is_link_out_of_scope
from mp7gen.filesystem.suffixes import DISC_IMAGE_SUFFIXES, IMAGE_SEQUENCE_SUFFIXES, VIDEO_SUFFIXES
from mp7gen.video.sources import dvd, file_series
from mp7gen.video.sources.disc_images import list_files_by_directory
from mp7gen.video.sources.media_source import (
    Extent,
    FileEntry,
    MediaSource,
    MediaSourceKind,
    concatenate_extents,
    slice_extents,
)
from mp7gen.video.sources.spanned_takes import find_spanned_takes, has_continuous_pts

MAX_SEQUENCE_GAP_FRAMES = 10_000  # A larger jump in frame numbers starts another reel.
# Cameras start a new file just below 2 or 4 GiB.
FULL_FILE_SIZES = range(1_850_000_000, 1 << 31), range(3_600_000_000, 1 << 32)
_TITLE_PATTERN = re.compile(r"(.+\.(?:iso|img|udf|vob))#[0-9]{1,4}", re.IGNORECASE | re.DOTALL)


def build_file_entry(path: Path, file_stat: os.stat_result) -> FileEntry:
    return FileEntry(path.name, (Extent(str(path.absolute()), 0, file_stat.st_size),))


def find_sources_in_entries(directory: Path, entries: Sequence[FileEntry]) -> Iterator[MediaSource]:
    """Yield the image sequences, disc titles and spanned takes that `entries` form.

    Ordinary files are not yielded.
    """
    for entry in entries:
        if entry.name.lower().endswith(DISC_IMAGE_SUFFIXES):
            yield from _find_disc_image_titles(directory / entry.name, entry)
    yield from _find_multi_file_sources(directory, entries, in_disc_image=False)


def _find_multi_file_sources(
    directory: Path, entries: Sequence[FileEntry], *, in_disc_image: bool
) -> Iterator[MediaSource]:
    for series_key, members in file_series.group_by_series(entry for entry in entries if entry.size).items():
        members = members if in_disc_image or len(members) < 2 else _exclude_external_links(directory, members)
        if title_set := dvd.TITLE_SET_PATTERN.fullmatch(series_key):
            ifo_names = [f"{title_set[1]}_0.{suffix}".upper() for suffix in ("IFO", "BUP")]
            ifo_entries = [entry for name in ifo_names for entry in entries if entry.name.upper() == name]
            yield from dvd.find_titles(directory, members, ifo_entries)
        elif series_key.endswith(file_series.STREAM_SUFFIXES):
            for take in find_spanned_takes(members, has_continuous_pts):
                yield MediaSource(directory / take[0].name, concatenate_extents(take))
        elif in_disc_image:
            continue
        elif series_key.endswith(IMAGE_SEQUENCE_SUFFIXES):
            yield from _find_image_sequences(directory, members)
        else:
            is_gopro = series_key.startswith(file_series.GOPRO_KEY_PREFIX)
            for take in find_spanned_takes(members, partial(_is_next_chapter, is_linked_by_name=is_gopro)):
                yield MediaSource(directory / take[0].name, concatenate_extents(take), MediaSourceKind.CHAPTERS)


def _exclude_external_links(directory: Path, members: file_series.NumberedEntries) -> file_series.NumberedEntries:
    """Return `members` without symbolic links that point outside `directory`, unless all of them do."""
    real_directory, files = resolve_symlinks(directory), (entry.extents[0].file for _, entry in members)
    internal_flags = [not os.path.islink(file) or real_directory in resolve_symlinks(file).parents for file in files]  # noqa: PTH114
    return [member for member, is_internal in zip(members, internal_flags, strict=True) if is_internal] or members


def _find_image_sequences(directory: Path, members: file_series.NumberedEntries) -> Iterator[MediaSource]:
    """Yield each run of `members` in which at least half of the frame numbers are consecutive."""
    for run in file_series.split_at_gaps(members, MAX_SEQUENCE_GAP_FRAMES):
        frame_numbers = tuple(number for number, _ in run)
        consecutive_count = sum(later == earlier + 1 for earlier, later in pairwise(frame_numbers))
        if 2 * consecutive_count >= len(frame_numbers):
            extents = concatenate_extents(entry for _, entry in run)
            yield MediaSource(directory / run[0][1].name, extents, MediaSourceKind.FRAMES, frame_numbers)


def _is_next_chapter(previous_entry: FileEntry, next_entry: FileEntry, *, is_linked_by_name: bool) -> bool:
    # Timecode may continue between takes, so it is evidence only if the previous file reached the size limit.
    if not (is_linked_by_name or any(previous_entry.size in sizes for sizes in FULL_FILE_SIZES)):
        return False
    from mp7gen.video.sources.camera_chapters import is_continuation

    return is_continuation(previous_entry, next_entry, is_linked_by_name=is_linked_by_name)


def _find_disc_image_titles(path: Path, image: FileEntry) -> Iterator[MediaSource]:
    all_titles = []
    for directory, entries in sorted(list_files_by_directory(image).items()):
        titles = list(_find_multi_file_sources(Path(), entries, in_disc_image=True))
        used_extents = {extent for title in titles for extent in title.extents}
        titles += [
            MediaSource(Path(entry.name), entry.extents)
            for entry in entries
            if entry.name.lower().endswith(VIDEO_SUFFIXES) and directory.name.upper() != "VIDEO_TS"
            if entry.size
            and entry.extents[0] not in used_extents
            and not dvd.TITLE_SET_PATTERN.fullmatch(_get_series_key(entry.name))
        ]
        all_titles += sorted(titles, key=lambda title: title.path.name.partition("#")[0])
    for title_number, title in enumerate(all_titles, 1):
        clipped_extents = (slice_extents(image.extents, start, start + length) for _, start, length in title.extents)
        extents = tuple(extent for extents in clipped_extents for extent in extents)
        name = f"{path.name}#{title_number}" if len(all_titles) > 1 else path.name
        source = MediaSource(path.with_name(name), extents or (image.extents[0]._replace(length=0),))
        yield replace(source, is_truncated=title.is_truncated or source.size < title.size)


def _get_series_key(name: str) -> str:
    """Return the key of the numbered series that `name` belongs to, or an empty string."""
    return (file_series.parse_series_name(name) or ("",))[0]


def _build_file_entries(directory: Path, file_names: Iterable[str]) -> list[FileEntry]:
    entries = []
    for name in sorted(file_names):
        try:
            file_stat = (directory / name).stat()
        except OSError:
            continue
        if stat.S_ISREG(file_stat.st_mode) and not is_link_out_of_scope(directory / name):
            entries.append(build_file_entry(directory / name, file_stat))
    return entries


def _list_directory(directory: Path) -> list[str]:
    try:
        return os.listdir(directory)  # noqa: PTH208
    except OSError:  # A directory may be traversable but not readable.
        return []


def strip_title_number(path: StrPath) -> Path:
    """Return the file that a media source's `path` refers to: `disc.iso` for `disc.iso#2`."""
    path = Path(path)
    title_match = _TITLE_PATTERN.fullmatch(path.name)
    return path.with_name(title_match[1]) if title_match and not os.path.lexists(path) else path


def build_single_file_source(path: StrPath) -> MediaSource:
    """Return the file at `path` as a media source, ignoring any related files in its directory."""
    with translate_os_errors(path):
        file_stat = Path(path).stat()
    if not stat.S_ISREG(file_stat.st_mode):
        cause = "not a video: it is a directory" if stat.S_ISDIR(file_stat.st_mode) else "not a regular file"
        raise NotAVideoError(f"{format_path(path)}: {cause}")
    return MediaSource(Path(path), build_file_entry(Path(path), file_stat).extents)


class DirectoryIndex:
    """Finds and caches the media sources that files in one directory belong to.

    It reads only files of the same series.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sources_by_series: dict[str, dict[Path, list[MediaSource]]] = {}

    @cached_property
    def _names_by_series(self) -> dict[str, list[str]]:
        """The directory's file names by series key.

        Other files, such as a DVD's IFO and BUP, are keyed by their suffix.
        """
        names_by_series = defaultdict(list)
        for name in _list_directory(self._path):
            names_by_series[_get_series_key(name) or name[-4:].upper()].append(name)
        return names_by_series

    def find_sources(self, name: str) -> list[MediaSource]:
        """Return the media sources that the file or disc title `name` belongs to.

        The list is empty for an ordinary file.
        """
        file_name = strip_title_number(self._path / name).name
        series_key = _get_series_key(file_name)
        if not series_key and not file_name.lower().endswith(DISC_IMAGE_SUFFIXES):
            return []
        if (key := series_key or file_name) not in self._sources_by_series:
            names = self._names_by_series[series_key] if series_key else [file_name]
            if dvd.TITLE_SET_PATTERN.fullmatch(series_key):
                names = names + self._names_by_series[".IFO"] + self._names_by_series[".BUP"]
            entries = _build_file_entries(self._path, names)
            sources_by_name = self._sources_by_series[key] = defaultdict(list)
            for source in find_sources_in_entries(self._path, entries):
                for alias in {source.path.name, strip_title_number(source).name, *map(os.path.basename, source.files)}:
                    sources_by_name[Path(alias)].append(source)  # A `Path` key is case-insensitive on Windows.
        return self._sources_by_series[key].get(Path(name), [])


def find_directory_sources(path: Path) -> list[MediaSource]:
    """Return the image sequences, titles and takes in `path` or its VIDEO_TS, or nothing if it has any other video."""
    directory = next((path / name for name in _list_directory(path) if name.upper() == "VIDEO_TS"), path)
    entries = _build_file_entries(directory, _list_directory(directory))
    sources = list(find_sources_in_entries(directory, entries))
    used_names = {os.path.basename(file) for source in sources for file in source.files}  # noqa: PTH119
    other_names = (
        entry.name for entry in entries if entry.name not in used_names and not dvd.MENU_PATTERN.fullmatch(entry.name)
    )
    return [] if any(name.lower().endswith(VIDEO_SUFFIXES) and name[0] != "." for name in other_names) else sources


def find_file_sources(path: Path, directory_index: DirectoryIndex) -> list[MediaSource]:
    """Return the media sources that the file or disc title at `path` belongs to.

    An ordinary file is its own source.
    """
    single_file = build_single_file_source(strip_title_number(path))
    sources = directory_index.find_sources(path.name)
    if not sources and single_file.path != path:
        raise MissingFileError(f"{format_path(path)}: the disc has no title with this number")
    return sources or [single_file]


def resolve_media_source(path: StrPath) -> MediaSource:
    """Return the whole media source that `path` names. Raise `OptionError` if it names several.

    `path` may be a file, one file of several, a disc title, or the directory of an image sequence or a disc.
    """
    if isinstance(path, MediaSource):
        return path
    path = Path(path)
    if os.path.isdir(path):  # noqa: PTH112
        sources = find_directory_sources(path) or [build_single_file_source(path)]
    else:
        sources = find_file_sources(path, DirectoryIndex(path.parent))
    if len(sources) > 1:
        raise OptionError(
            f"{format_path(path)}: it contains {len(sources)} videos; use `mp7gen ingest`, or specify one of them, "
            f"from {format_path(sources[0])} to {format_path(sources[-1])}"
        )
    return sources[0]


def resolve_source_by_size(path: StrPath, file_size: int | None) -> MediaSource:
    """Return the file at `path` alone if it has `file_size` bytes, or else the result of `resolve_media_source`.

    A file of the described size was described by itself, even if related files have since been added next to it.
    """
    if os.path.isfile(path) and (single_file := build_single_file_source(path)).size == file_size:  # noqa: PTH113
        return single_file
    return resolve_media_source(path)
