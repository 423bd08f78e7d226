"""Read the chapter list of a container or a DVD title as a track."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av

from mp7gen.model import Cue, Span, Track, TrackKind, TrackSetting
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.chapters import is_placeholder_name
from mp7gen.version import TOOL_NAME
from mp7gen.video.container_headers import to_fraction
from mp7gen.video.containers.matroska import iter_nested_chapters
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.sources.media_source import MediaSource, MediaSourceKind

# Of chapters that start closer than this to each other or to the end, only the last has any content.
_MIN_CHAPTER_SECONDS = Fraction(1, 10)


def _clean_name(name: str) -> str:
    """Return `name` on one line, without control characters. Bytes that are not UTF-8 are read as Windows-1252."""
    data = name.encode(errors="surrogateescape")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return " ".join("".join(char if char.isprintable() or char in "\u200c\u200d" else " " for char in text).split())


def _iter_chapter_marks(reader: PacketReader, span: Span) -> Iterator[tuple[Fraction, str]]:
    """Yield the start and the name of each chapter. A name may be empty."""
    yield from ((span.start + seconds, "") for seconds in reader.media_source.chapter_starts)
    start_seconds = Fraction(reader.container.start_time or 0, av.time_base)
    chapters = reader.container.chapters()
    for chapter in chapters:
        if time_base := to_fraction(chapter["time_base"]):
            names = (value for key, value in chapter.get("metadata", {}).items() if key.lower() == "title")
            yield round(chapter["start"] * time_base - start_seconds, 3), _clean_name(next(names, ""))
    if chapters and reader.container_format == "matroska":
        for seconds, name in iter_nested_chapters(reader.file):
            yield round(seconds - start_seconds, 3), _clean_name(name)


def _merge_simultaneous_marks(marks: Iterable[tuple[Fraction, str]]) -> list[tuple[Fraction, str]]:
    """Return `marks` by time. A chapter and its first nested one share a start, so their names are joined."""
    names_by_time: defaultdict[Fraction, list[str]] = defaultdict(list)
    for time, name in marks:
        names_by_time[time].append(name)
    return [
        (time, ": ".join(dict.fromkeys(name for name in names if not is_placeholder_name(name))) or names[-1])
        for time, names in sorted(names_by_time.items())
    ]


def read_chapter_tracks(reader: PacketReader, span: Span) -> tuple[Track, ...]:
    """Return the chapters that start within `span` as one track, or no track if there are none.

    Each chapter lasts until the next one, because many files have no end times, or wrong ones.
    """
    cues: list[tuple[Span, str]] = []
    end = span.end_exclusive
    for time, name in reversed(_merge_simultaneous_marks(_iter_chapter_marks(reader, span))):
        start = max(time, span.start)
        if end - start >= _MIN_CHAPTER_SECONDS:
            cues.append((Span(start, end), name))
            end = start
    numbered_cues = tuple(
        Cue(f"{TrackKind.CHAPTERS}.cue-{number}", cue_span, name or f"Chapter {number}")
        for number, (cue_span, name) in enumerate(reversed(cues), 1)
    )
    settings = ((TrackSetting.SOURCE, "container"),)
    track = Track(TrackKind.CHAPTERS.value, TrackKind.CHAPTERS, numbered_cues, tool=TOOL_NAME, settings=settings)
    return (record_cue_digests(track),) if cues else ()


def read_file_chapters(source: MediaSource, span: Span) -> tuple[Track, ...]:
    """Return `read_chapter_tracks` for `source`, of which only the header is read."""
    if source.kind is MediaSourceKind.FRAMES:
        return ()
    with PacketReader(source) as reader:
        return read_chapter_tracks(reader, span)
