"""Find the videos and descriptions among the files and directories passed to ingest."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from mp7gen.errors import FileAccessError, Mp7genError, NotAVideoError
from mp7gen.filesystem import sidecars
from mp7gen.filesystem.network_shares import record_named_share
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.filesystem.read_scope import is_in_read_scope, is_link_out_of_scope, require_read_scope
from mp7gen.filesystem.suffixes import (
    AUDIO_SUFFIXES,
    DESCRIPTION_SUFFIXES,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    parse_suffixes,
)
from mp7gen.store.source_signature import compute_source_signature
from mp7gen.timecode import format_frame_rate, snap_to_ntsc_rate
from mp7gen.video.sources import dvd
from mp7gen.video.sources.image_sequence import read_header_rate
from mp7gen.video.sources.media_source import MediaSource
from mp7gen.video.sources.scan_sound import find_scan_sound
from mp7gen.video.sources.source_resolution import (
    DirectoryIndex,
    build_file_entry,
    find_file_sources,
    find_sources_in_entries,
    strip_title_number,
)

_MEDIA_SUFFIXES = VIDEO_SUFFIXES + AUDIO_SUFFIXES
# These files accompany a video, so they are not reported as skipped.
_COMPANION_SUFFIXES = parse_suffixes("bdm bdmv bup clpi cpi ifo mpl mpls") + tuple(
    suffix for suffix in sidecars.SUPPORTED_SUFFIXES if suffix != ".xml"
)
# These are never opened: FFmpeg would treat some text files, and a JPEG with an embedded preview, as video.
_NON_VIDEO_SUFFIXES = frozenset(
    IMAGE_SUFFIXES
    + parse_suffixes("""
    ale ass bak csv cue db doc docx edl framemd5 htm html ini json log m3u m3u8 md md5 mhl nfo old otio pdf rtf scc sha1
    sha256 stl sub thm tsv txt xls xlsx xmp yaml yml zip
""")
)
_SYSTEM_DIRECTORY_NAMES = ("@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")


@dataclass(frozen=True, slots=True)
class SourceFile:
    """One video or description to ingest. A video may consist of several files."""

    path: Path  # As the user gave it.
    real_path: str  # Absolute, with symlinks resolved.
    size_bytes: int
    stat_signature: str
    is_explicit: bool  # True if it was passed as an argument, and False if it was found in a directory.
    media_source: MediaSource = field(compare=False)  # It has an absolute path, which workers need.

    @property
    def is_description(self) -> bool:
        return self.path.suffix.lower() in DESCRIPTION_SUFFIXES

    @property
    def is_video_expected(self) -> bool:
        # Any other file that contains no video is skipped, and not reported as failed.
        is_disc_title = strip_title_number(self.path) != self.path
        return self.is_explicit or is_disc_title or self.path.suffix.lower() in _MEDIA_SUFFIXES


def find_sources(
    paths: Iterable[StrPath],
    store: Path,
    on_error: Callable[[Path, Mp7genError], None],
    on_skip: Callable[[Path], None],
) -> list[SourceFile]:
    """Return the videos and descriptions in `paths`, deduplicated by real path, except descriptions in `store`.

    The sound file of a film scan that is among them is not a source of its own.
    """
    scanner = _SourceScanner(store, on_error, on_skip)
    for path in map(Path, paths):
        record_named_share(path)
        if is_in_read_scope(path) and os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises PermissionError
            scanner.scan_directory(path, {os.path.realpath(path)})
        else:
            scanner.add_explicit_path(path)
    sources = scanner.source_by_real_path.values()
    scan_sound_paths = {
        os.path.realpath(sound_file)
        for source in sources
        for sound_file in find_scan_sound(source.media_source).file_by_name.values()
    }
    return [source for source in sources if source.real_path not in scan_sound_paths]


class _SourceScanner:
    """Collect `SourceFile` objects from explicit paths and directory trees."""

    def __init__(
        self, store: Path, on_error: Callable[[Path, Mp7genError], None], on_skip: Callable[[Path], None]
    ) -> None:
        self.source_by_real_path: dict[str, SourceFile] = {}
        self._store_prefix = os.path.join(os.path.realpath(store), "")  # noqa: PTH118 - for the final separator
        self._on_error, self._on_skip = on_error, on_skip
        self._listing_by_directory: dict[Path, DirectoryIndex] = {}

    def _add_source(
        self, media_source: MediaSource, stat_by_file: Mapping[str, os.stat_result], *, is_explicit: bool
    ) -> None:
        path, real_path = media_source.path, os.path.realpath(media_source)
        if real_path not in self.source_by_real_path:
            absolute_source = replace(media_source, path=path.absolute())
            source = SourceFile(
                path,
                real_path,
                media_source.size,
                compute_source_signature(media_source, stat_by_file),
                is_explicit,
                absolute_source,
            )
            if not (source.is_description and real_path.startswith(self._store_prefix)):
                self.source_by_real_path[real_path] = source

    def add_explicit_path(self, path: Path) -> None:
        try:
            require_read_scope(strip_title_number(path))
            with translate_os_errors(path):
                if not stat.S_ISREG(strip_title_number(path).stat().st_mode):
                    raise FileAccessError(f"{format_path(path)}: not a regular file")
            listing = self._listing_by_directory.setdefault(path.parent, DirectoryIndex(path.parent))
            for media_source in find_file_sources(path, listing):
                self._add_source(media_source, {}, is_explicit=True)
        except FileAccessError as error:
            self._on_error(path, error)

    def scan_directory(self, directory: Path, visited_directories: set[str]) -> None:
        """Add the sources in `directory` recursively. `visited_directories` prevents symlink loops."""
        try:
            with translate_os_errors(directory):
                paths = sorted(directory.iterdir())
        except FileAccessError as error:
            self._on_error(directory, error)
            return
        stat_by_path = {path: file_stat for path in paths if (file_stat := self._try_stat(path))}
        entry_by_path = {
            path: build_file_entry(path, file_stat)
            for path, file_stat in stat_by_path.items()
            if stat.S_ISREG(file_stat.st_mode)
        }
        stat_by_file = {entry.extents[0].file: stat_by_path[path] for path, entry in entry_by_path.items()}
        sources_by_first_file, joined_files = defaultdict(list), set()
        for media_source in find_sources_in_entries(directory, list(entry_by_path.values())):
            sources_by_first_file[strip_title_number(media_source)].append(media_source)
            joined_files.update(media_source.files)
        is_inside_store = os.path.join(os.path.realpath(directory), "").startswith(self._store_prefix)  # noqa: PTH118
        for path, file_stat in stat_by_path.items():
            for media_source in sources_by_first_file.get(path, ()):
                self._add_source(media_source, stat_by_file, is_explicit=False)
            if stat.S_ISDIR(file_stat.st_mode):
                if (
                    path.name[0] != "."
                    and path.name not in _SYSTEM_DIRECTORY_NAMES
                    and os.path.realpath(path) not in visited_directories
                ):
                    visited_directories.add(os.path.realpath(path))
                    self.scan_directory(path, visited_directories)
            elif (
                path in entry_by_path
                and entry_by_path[path].extents[0].file not in joined_files
                and path not in sources_by_first_file
            ):
                suffix = path.suffix.lower()
                if suffix in _COMPANION_SUFFIXES:
                    continue
                if suffix not in _NON_VIDEO_SUFFIXES and not (joined_files and dvd.MENU_PATTERN.fullmatch(path.name)):
                    self._add_source(MediaSource(path, entry_by_path[path].extents), stat_by_file, is_explicit=False)
                elif not is_inside_store:
                    self._on_skip(path)

    def _try_stat(self, path: Path) -> os.stat_result | None:
        """Return the `stat` result of `path`, or None if it is ignored or inaccessible. Report inaccessible videos.

        A link that leaves the read scope is reported too.
        """
        # "._" files are macOS AppleDouble metadata, and ".mp7gen-" files are temporary.
        if path.name.startswith(("._", ".mp7gen-")):
            return None
        is_outside = is_link_out_of_scope(path)
        try:
            if is_outside:
                require_read_scope(path)
            with translate_os_errors(path):
                return path.stat()
        except FileAccessError as error:
            if is_outside or path.suffix.lower() in _MEDIA_SUFFIXES:
                self._on_error(path, error)
            return None


def iter_rate_warnings(sources: Iterable[SourceFile], rate: Fraction | None) -> Iterator[str]:
    """Yield a warning for each scan whose headers state a frame rate that overrides `rate`."""
    if rate is None:
        return
    for source in sources:
        with suppress(NotAVideoError):  # The source's outcome reports it.
            header_rate = read_header_rate(source.media_source)
            if header_rate and header_rate != snap_to_ntsc_rate(rate):
                header_text = format_frame_rate(header_rate)
                yield f"{format_path(source.path)}: --rate is ignored, because the headers state {header_text} fps"
