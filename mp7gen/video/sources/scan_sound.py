"""Find the sound files that belong to a film scan, by their names, their location and their duration."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mp7gen.errors import Mp7genError
from mp7gen.filesystem.read_scope import is_in_read_scope, is_link_out_of_scope
from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, IMAGE_SEQUENCE_SUFFIXES
from mp7gen.video.sources.image_sequence import ImageSequence
from mp7gen.video.sources.media_source import MediaSource, MediaSourceKind
from mp7gen.video.sources.source_resolution import build_single_file_source

SOUND_FILM_RATES = 23.976, 24, 25, 29.97  # Tried for a scan whose headers have no frame rate.
MAX_DURATION_ERROR_SECONDS, MAX_DURATION_ERROR_FRACTION = 1.0, 0.01  # Both are allowed, for leader and run-out.
_LOSSLESS_SUFFIXES = ".wav", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff"
_SOUND_DIRECTORY_PATTERN = re.compile(r"(.*[ _.-])?(audio|sound|wav)s?", re.IGNORECASE)
_PICTURE_DIRECTORY_PATTERN = re.compile(r"dpx|tiff?|exr|j2[ck]|jp2|(frame|image|picture|scan)s?|\d+x\d+", re.IGNORECASE)
_SURROUND_LABELS = "l", "r", "c", "lfe", "ls", "rs"
_CHANNEL_LABEL_PATTERN = re.compile(r"(.*?) ?\b(l|r|c|lfe|ls|rs|left|right|(?:a|ch|channel|track) ?\d{1,2})")


@dataclass(frozen=True, slots=True)
class ScanSound:
    """A scan's sound files in channel order, by their paths relative to its directory, or why it has none."""

    file_by_name: Mapping[str, MediaSource] = field(default_factory=dict)
    problem: str | None = None


def _normalize_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def _get_frame_prefix(path: Path) -> str:
    """Return a frame's name without its number and suffix."""
    return _normalize_name(path.stem.rstrip("0123456789"))


def _list_directory(directory: Path) -> list[os.DirEntry[str]]:
    if not is_in_read_scope(directory):
        return []
    try:
        with os.scandir(directory) as entries:
            return [entry for entry in entries if not (entry.name.startswith(".") or is_link_out_of_scope(entry))]
    except OSError:
        return []


def _iter_sound_files(directory: Path, entries: list[os.DirEntry[str]]) -> Iterator[Path]:
    """Yield the sound files among `entries`, and those in subdirectories with a name such as "audio"."""
    for entry in entries:
        if entry.name.lower().endswith(AUDIO_SUFFIXES):
            if entry.is_file():
                yield directory / entry.name
        elif _SOUND_DIRECTORY_PATTERN.fullmatch(entry.name) and entry.is_dir():
            names = (child.name for child in _list_directory(directory / entry.name) if child.is_file())
            yield from (directory / entry.name / name for name in names if name.lower().endswith(AUDIO_SUFFIXES))


def _read_duration(path: Path) -> float | None:
    """Return the duration of the sound file at `path` in seconds, or None if it is unreadable."""
    import av

    from mp7gen.video import container_headers as headers

    try:
        # FFmpeg is given a file object, so that it cannot interpret the name as a URL.
        with path.open("rb") as file, av.open(file, "r", **headers.build_open_options()) as container:
            return (container.duration or 0) / av.time_base if container.streams.audio else None
    except OSError, av.FFmpegError:
        return None


def _list_scan_durations(scan: MediaSource) -> list[float]:
    frame_count = scan.frame_numbers[-1] + 1 - scan.frame_numbers[0]
    try:
        sequence = ImageSequence.from_source(scan, None)
    except Mp7genError:
        return []
    return [frame_count / rate for rate in (SOUND_FILM_RATES if sequence.is_rate_assumed else [float(sequence.rate)])]


def is_same_duration(first_seconds: float, second_seconds: float) -> bool:
    tolerance_seconds = MAX_DURATION_ERROR_SECONDS + MAX_DURATION_ERROR_FRACTION * first_seconds
    return abs(first_seconds - second_seconds) <= tolerance_seconds


def _sort_channel_files(paths: list[Path]) -> list[Path] | None:
    """Return `paths` in channel order if their names differ only in a label such as "L" or "ch2", or else None."""
    matches = [_CHANNEL_LABEL_PATTERN.fullmatch(_normalize_name(path.stem)) for path in paths]
    labels = [match[2] for match in matches if match]
    if len(set(labels)) < len(paths) or len({match[1] for match in matches if match}) > 1:
        return None
    ranks = [
        _SURROUND_LABELS.index(label)
        if label in _SURROUND_LABELS
        else int(re.sub(r"\D", "", label) or label == "right")
        for label in labels
    ]
    return [path for _, path in sorted(zip(ranks, paths, strict=True))]


def find_scan_sound(scan: MediaSource) -> ScanSound:
    """Return the sound files of `scan`, which are in its directory, in the parent, or in their "audio" directories.

    A file belongs to the scan if it has the name of the frames or of their directory. A file whose name only starts
    with that, or that shares a directory with no other scan, must also have the scan's duration.
    """
    if scan.kind is not MediaSourceKind.FRAMES:
        return ScanSound()
    first_frame = Path(os.path.normpath(scan.extents[0].file))
    directory = first_frame.parent
    entries, parent_entries = _list_directory(directory), _list_directory(directory.parent)
    inner_files = sorted(_iter_sound_files(directory, entries))
    outer_files = sorted(set(_iter_sound_files(directory.parent, parent_entries)) - set(inner_files))
    if not (inner_files or outer_files):
        return ScanSound()

    prefix = _get_frame_prefix(first_frame)
    image_names = (entry.name for entry in entries if entry.name.lower().endswith(IMAGE_SEQUENCE_SUFFIXES))
    is_only_scan = sum(1 for _ in image_names) < len(scan.extents) + 2  # A single other image is no scan.
    names = {prefix}
    nearby_files = []
    if is_only_scan:
        names.add(_normalize_name(directory.name))
        nearby_files += inner_files
        if _PICTURE_DIRECTORY_PATTERN.fullmatch(directory.name):  # As in reel1/dpx and reel1/audio.
            names.add(_normalize_name(directory.parent.name))
            nearby_files += outer_files
    stems = {path: _normalize_name(path.stem) for path in inner_files + outer_files}
    named_files = [path for path, stem in stems.items() if stem and stem in names]
    prefixed_files = [
        path
        for path, stem in stems.items()
        # "reel 2.wav" is another reel than "reel".
        if any(re.match(rf"{re.escape(name)} (?!\d+\b)", stem) for name in names if name)
    ]
    return _choose_sound_files(scan, directory, named_files, prefixed_files, nearby_files)


def _choose_sound_files(
    scan: MediaSource, directory: Path, named_files: list[Path], prefixed_files: list[Path], nearby_files: list[Path]
) -> ScanSound:
    candidates = list(dict.fromkeys(named_files + prefixed_files + nearby_files))
    if not candidates:
        return ScanSound()
    durations, scan_durations = {path: _read_duration(path) for path in candidates}, _list_scan_durations(scan)

    def has_scan_duration(path: Path) -> bool:
        duration = durations[path]
        return duration is not None and any(is_same_duration(expected, duration) for expected in scan_durations)

    def format_names(paths: list[Path]) -> list[str]:
        return [Path(os.path.relpath(path, directory)).as_posix() for path in paths]

    paths = (
        [path for path in named_files if durations[path] is not None]
        or [*filter(has_scan_duration, prefixed_files)]
        or [*filter(has_scan_duration, nearby_files)]
    )
    if not paths:
        names = ", ".join(format_names(candidates))
        return ScanSound(problem=f"{names}: not used as the scan's sound: unreadable, or of another duration")
    paths = [path for path in paths if path.suffix.lower() in _LOSSLESS_SUFFIXES] or paths
    if (ordered_paths := paths if len(paths) == 1 else _sort_channel_files(paths)) is None:
        names = ", ".join(format_names(paths))
        return ScanSound(problem=f"{names}: each may be the scan's sound; give only one the name of its frames")
    return ScanSound(dict(zip(format_names(ordered_paths), map(build_single_file_source, ordered_paths), strict=True)))
