"""Find a DVD's titles. Its IFO files supply only chapter times, and sector ranges within their own VOB files."""

import re
import struct
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

from mp7gen.video.sources.disc_images import SECTOR_BYTES
from mp7gen.video.sources.file_series import NumberedEntries, split_at_gaps
from mp7gen.video.sources.media_source import FileEntry, MediaSource, concatenate_extents, slice_extents

# Matches a series key from `parse_series_name`.
TITLE_SET_PATTERN = re.compile(r"(VTS_[0-9]{2})_/\.vob", re.IGNORECASE)
MENU_PATTERN = re.compile(r"(VIDEO_TS|VTS_[0-9]{2}_0)\.VOB", re.IGNORECASE)
_MAX_IFO_BYTES = 4 << 20
_NTSC_RATE_CODE = 3
_ALTERNATE_ANGLE_MODE = 2  # The cell block mode of camera angles after the first: 2, or 3 for the last.

Cells = tuple[tuple[int, int], ...]  # Each cell is (first sector, exclusive end sector).


def find_titles(directory: Path, vobs: NumberedEntries, ifo_entries: Sequence[FileEntry]) -> Iterator[MediaSource]:
    """Yield the titles of one title set.

    `ifo_entries` are its IFO file and the backup. Without them it is one title.
    """
    for run in split_at_gaps([(number, entry) for number, entry in vobs if number]):
        path, extents = directory / run[0][1].name, concatenate_extents(entry for _, entry in run)
        sector_count = sum(extent.length for extent in extents) // SECTOR_BYTES
        chapters_by_title = next(filter(None, map(_parse_ifo_titles, ifo_entries)), {}) if run[0][0] == 1 else {}
        listed_titles = list(chapters_by_title)
        titles = [
            cells
            for cells in deduplicate_titles(listed_titles)
            if min(first_sector for first_sector, _ in cells) < sector_count
        ]
        is_set_truncated = any(end_sector > sector_count for cells in listed_titles for _, end_sector in cells)
        if len(titles) < 2:
            # The whole set is read, so the chapter times apply only if the title plays it in order.
            chapter_starts = chapters_by_title[titles[0]] if titles and _is_sequential(titles[0]) else ()
            yield MediaSource(path, extents, is_truncated=is_set_truncated, chapter_starts=chapter_starts)
            continue
        for number, cells in enumerate(titles, 1):
            title_extents = (
                extent
                for first_sector, end_sector in cells
                for extent in slice_extents(extents, first_sector * SECTOR_BYTES, end_sector * SECTOR_BYTES)
            )
            is_title_truncated = any(end_sector > sector_count for _, end_sector in cells) or (
                is_set_truncated and number == len(titles)
            )
            title_path = path.with_name(f"{path.name}#{number}")
            yield MediaSource(
                title_path,
                tuple(title_extents),
                is_truncated=is_title_truncated,
                chapter_starts=chapters_by_title[cells],
            )


def _is_sequential(cells: Cells) -> bool:
    return cells[0][0] == 0 and all(earlier[1] == later[0] for earlier, later in pairwise(cells))


def _parse_playback_time(data: bytes) -> Fraction:
    """Return the seconds in four BCD bytes: hours, minutes, seconds, and frames with the rate in the top two bits."""
    hours, minutes, seconds, frames = (10 * (byte >> 4) + (byte & 0xF) for byte in (*data[:3], data[3] & 0x3F))
    whole_seconds = 3600 * hours + 60 * minutes + seconds
    if data[3] >> 6 == _NTSC_RATE_CODE:  # Non-drop-frame timecode.
        return (30 * whole_seconds + frames) * Fraction(1001, 30000)
    return whole_seconds + Fraction(frames, 25)


def _parse_ifo_titles(ifo_entry: FileEntry) -> dict[Cells, tuple[Fraction, ...]]:
    """Map the cells of each title in an IFO file to its chapters' start times. It is empty if the file is corrupt."""
    ifo = ifo_entry.read_range(0, _MAX_IFO_BYTES)
    if not ifo.startswith(b"DVDVIDEO-VTS"):
        return {}
    # Maps each cell of a title to its duration, and to whether it starts a program, which is a chapter.
    cells_by_title: dict[int, dict[tuple[int, int], tuple[Fraction, bool]]] = {}
    try:
        chain_table_offset = struct.unpack_from(">I", ifo, 0xCC)[0] * SECTOR_BYTES
        for chain_index in range(min(struct.unpack_from(">H", ifo, chain_table_offset)[0], 999)):
            title, offset = struct.unpack_from(">B3xI", ifo, chain_table_offset + 8 + 8 * chain_index)
            chain_offset = chain_table_offset + offset
            program_count, cell_count, map_offset, playback_table_offset = struct.unpack_from(
                ">2xBB226xHH", ifo, chain_offset
            )
            entry_cell_numbers = ifo[chain_offset + map_offset : chain_offset + map_offset + program_count]
            for cell_index in range(cell_count):
                cell_offset = chain_offset + playback_table_offset + 24 * cell_index
                flags, duration, first_sector, last_sector = struct.unpack_from(">B3x4sI8xI", ifo, cell_offset)
                if last_sector < first_sector:
                    return {}
                if flags >> 6 < _ALTERNATE_ANGLE_MODE:
                    timing = _parse_playback_time(duration), cell_index + 1 in entry_cell_numbers
                    cells_by_title.setdefault(title & 0x7F, {}).setdefault((first_sector, last_sector + 1), timing)
    except struct.error:
        return {}
    chapters_by_title: dict[Cells, tuple[Fraction, ...]] = {}
    for _, timing_by_cell in sorted(cells_by_title.items()):
        starts = accumulate((seconds for seconds, _ in timing_by_cell.values()), initial=Fraction(0))
        chapter_starts = [
            start for start, (_, is_entry) in zip(starts, timing_by_cell.values(), strict=False) if is_entry
        ]
        # Every title has a first program, so one alone is not a chapter list.
        chapters_by_title.setdefault(tuple(timing_by_cell), tuple(chapter_starts) if len(chapter_starts) > 1 else ())
    return chapters_by_title


def deduplicate_titles(listed_titles: list[Cells]) -> list[Cells]:
    """Remove titles that only replay other titles' cells: first "play all" titles, and then excerpts."""
    titles = list(dict.fromkeys(listed_titles))
    for cells in sorted(titles, key=len, reverse=True):
        contained_titles = [other for other in titles if other is not cells and set(other) <= set(cells)]
        if set(cells) <= {cell for other in contained_titles for cell in other}:
            titles.remove(cells)
    return [cells for cells in titles if not any(set(cells) < set(other_cells) for other_cells in titles)]
