"""Read a Matroska (RFC 9559) file's crop and nested chapters, and detect whether its writer finished."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from mp7gen.video.containers.container_metadata import ContainerMetadata, Crop
from mp7gen.video.sources.hashed_file import HashedFile

_SEGMENT, _TRACKS, _TRACK, _VIDEO, _VOID = 0x18538067, 0x1654AE6B, 0xAE, 0xE0, 0xEC
_WIDTH, _HEIGHT, _BOTTOM, _TOP, _LEFT, _RIGHT = 0xB0, 0xBA, 0x54AA, 0x54BB, 0x54CC, 0x54DD
_CHAPTERS, _EDITION, _CHAPTER, _CHAPTER_DISPLAY, _CHAPTER_NAME = 0x1043A770, 0x45B9, 0xB6, 0x80, 0x85
_CHAPTER_START, _CHAPTER_HIDDEN, _CHAPTER_ENABLED = 0x91, 0x98, 0x4598
_MAX_CHILD_ELEMENTS = 64  # Per parent element in the headers.


class _Element(NamedTuple):
    """An EBML element's id and the byte range of its content."""

    element_id: int  # 0 if there is no valid element.
    start: int
    end: int | None  # None for an unknown size, as in a live stream.


def _iter_elements(file: HashedFile, start: int, end: int | None) -> Iterator[_Element]:
    """Yield the elements from offset `start` to `end`. An element of unknown size is followed by its children."""
    while start < min(end or file.size, file.size):
        header = file.read_at(start, 16).ljust(18, b"\0")
        id_length = 9 - header[0].bit_length()
        size_length = 9 - header[id_length].bit_length()
        if id_length > 4 or size_length > 8:
            yield _Element(0, start, None)
            return
        unknown_size = (1 << 7 * size_length) - 1
        size = int.from_bytes(header[id_length : id_length + size_length]) & unknown_size
        start += id_length + size_length
        yield _Element(int.from_bytes(header[:id_length]), start, None if size == unknown_size else start + size)
        start += 0 if size == unknown_size else size


def _iter_children(file: HashedFile, parent: _Element) -> Iterator[_Element]:
    return islice(_iter_elements(file, parent.start, parent.end), _MAX_CHILD_ELEMENTS)


def _find_elements(file: HashedFile, *path: int) -> list[_Element]:
    """Follow the element ids in `path`, taking the first match at each level, but every track and video element."""
    elements = [_Element(0, 0, None)]
    for element_id in path:
        matches = (
            child for parent in elements for child in _iter_children(file, parent) if child.element_id == element_id
        )
        elements = list(islice(matches, None if element_id in (_TRACK, _VIDEO) else 1))
    return elements


def _read_integers(file: HashedFile, parent: _Element) -> dict[int, int]:
    """Map the id of each child of `parent` to its content, read as an unsigned integer."""
    return {
        element_id: int.from_bytes(file.read_at(start, min(end - start, 8)))
        for element_id, start, end in _iter_children(file, parent)
        if end
    }


def _iter_descendants(file: HashedFile, parent: _Element, *path: int) -> Iterator[_Element]:
    """Yield every element of known size that the ids in `path` lead to from `parent`."""
    for child in _iter_elements(file, parent.start, parent.end):
        if child.element_id == path[0] and child.end is not None and child.end <= (parent.end or child.end):
            yield from _iter_descendants(file, child, *path[1:]) if path[1:] else (child,)


def _read_chapter_name(file: HashedFile, chapter: _Element) -> str:
    _, start, end = next(_iter_descendants(file, chapter, _CHAPTER_DISPLAY, _CHAPTER_NAME), _Element(0, 0, 0))
    return file.read_at(start, min(end or 0, file.size) - start).decode(errors="surrogateescape") if end else ""


def iter_nested_chapters(file: HashedFile) -> Iterator[tuple[Fraction, str]]:
    """Yield the start in seconds and the name of the first edition's nested chapters, each parent before its children.

    FFmpeg reads only the top level. Hidden and disabled chapters are omitted.
    """
    for segment in _find_elements(file, _SEGMENT):
        for edition in islice(_iter_descendants(file, segment, _CHAPTERS, _EDITION), 1):
            pending = deque((chapter, False) for chapter in _iter_descendants(file, edition, _CHAPTER))
            while pending:
                chapter, is_nested = pending.popleft()
                values = _read_integers(file, chapter)
                if not values.get(_CHAPTER_ENABLED, 1):
                    continue
                pending.extend((child, True) for child in _iter_descendants(file, chapter, _CHAPTER))
                if is_nested and _CHAPTER_START in values and not values.get(_CHAPTER_HIDDEN):
                    yield Fraction(values[_CHAPTER_START], 10**9), _read_chapter_name(file, chapter)


def read_metadata(file: HashedFile, size: tuple[int, int]) -> ContainerMetadata:
    """Return the metadata of the first video track whose stored size is `size`."""
    for video in _find_elements(file, _SEGMENT, _TRACKS, _TRACK, _VIDEO):
        values = _read_integers(file, video)
        if (values.get(_WIDTH), values.get(_HEIGHT)) == size:
            left, top, right, bottom = (values.get(element_id, 0) for element_id in (_LEFT, _TOP, _RIGHT, _BOTTOM))
            return ContainerMetadata(size, Crop(left, top, size[0] - left - right, size[1] - top - bottom))
    return ContainerMetadata()


def read_declared_size(file: HashedFile) -> int:
    """Return the minimum file size that the header declares, in bytes, or 0."""
    return next((segment.end or 0 for segment in _find_elements(file, _SEGMENT)), 0)


def is_unfinished(file: HashedFile) -> bool:
    """Return whether a file that declares no size is incomplete.

    A live stream is complete if it ends at an element boundary. A leading Void element shows that the writer reserved
    space for a seek index and never wrote it.
    """
    segment = next(iter(_find_elements(file, _SEGMENT)), None)
    if segment is None or segment.end not in (None, segment.start):
        return False
    elements = _iter_elements(file, segment.start, None)
    if next(elements, segment).element_id == _VOID:
        return True
    return any(not element_id or (end or start) > file.size for element_id, start, end in elements)
