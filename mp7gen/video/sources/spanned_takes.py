"""Detect camera takes that span several numbered files. Except for GoPro's, file names alone never join two files."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from mp7gen.video.sources.file_series import NumberedEntries, split_at_gaps
from mp7gen.video.sources.media_source import FileEntry

# Matches a video PES header whose flags announce a PTS, with or without a DTS, and captures the PTS.
_VIDEO_PES_PATTERN = re.compile(rb"\x00\x00\x01[\xe0\xfd]..[\x80-\xbf][\x80-\xff].([\x21-\x3f].{4})", re.DOTALL)
_PTS_TICKS_PER_SECOND, _PTS_MODULUS = 90_000, 1 << 33
# Timestamps across a join differ by a few reordered frames. Stopping and restarting a camera takes longer.
_MAX_JOIN_GAP_SECONDS = 0.3
_PROBED_PTS_COUNT = 5
_PROBE_SIZES_BYTES = 1 << 18, 1 << 22


def find_spanned_takes(
    members: NumberedEntries, is_continuation: Callable[[FileEntry, FileEntry], bool]
) -> Iterator[list[FileEntry]]:
    """Yield each run of two or more consecutive `members` in which every adjacent pair satisfies `is_continuation`."""
    for run in split_at_gaps(members):
        takes = [[run[0][1]]]
        for (_, previous_entry), (_, next_entry) in pairwise(run):
            if is_continuation(previous_entry, next_entry):
                takes[-1].append(next_entry)
            else:
                takes.append([next_entry])
        yield from (take for take in takes if len(take) > 1)


def has_continuous_pts(previous_entry: FileEntry, next_entry: FileEntry) -> bool:
    """Return whether the MPEG video timestamps of `next_entry` start where those of `previous_entry` end."""
    last_pts = _read_edge_pts(previous_entry, at_end=True)
    first_pts = _read_edge_pts(next_entry, at_end=False)
    if not (last_pts and first_pts):
        return False
    # Shift the timestamps to the middle of their range, in case the clock wraps around at the join.
    previous_ticks, next_ticks = (
        [(pts - last_pts[-1] + _PTS_MODULUS // 2) % _PTS_MODULUS for pts in timestamps]
        for timestamps in (last_pts, first_pts)
    )
    return (
        not set(previous_ticks) & set(next_ticks)
        and max(next_ticks) > max(previous_ticks)
        and abs(min(next_ticks) - max(previous_ticks)) <= _MAX_JOIN_GAP_SECONDS * _PTS_TICKS_PER_SECOND
    )


def _read_edge_pts(entry: FileEntry, *, at_end: bool) -> list[int]:
    """Return the PTS of the first few video packets of `entry`, or of the last few if `at_end`."""
    for length in _PROBE_SIZES_BYTES:
        pts_fields = _VIDEO_PES_PATTERN.findall(entry.read_range(entry.size - length if at_end else 0, length))
        if len(pts_fields) >= _PROBED_PTS_COUNT:
            break
    packed_values = map(int.from_bytes, pts_fields[-_PROBED_PTS_COUNT:] if at_end else pts_fields[:_PROBED_PTS_COUNT])
    return [(bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF for bits in packed_values]
