"""Recognise manually deleted subtitles after a newer reader has changed their text, and so their digests."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate

from mp7gen.model import Track
from mp7gen.model.baseline import compute_cue_digest
from mp7gen.model.subtitle_versions import has_current_reader


def find_reread_deleted_cues(old: Track, new: Track) -> Iterator[str]:
    """Yield the digests of the cues of `new` that were deleted from `old`, if only the reader has changed.

    `old.digests` is in time order, so a deleted cue was between its surviving neighbours, where `old` now has no cue.
    """
    if has_current_reader(old) or not has_current_reader(new) or old.source_digest != new.source_digest:
        return
    start_by_digest = {compute_cue_digest(cue): cue.span.start for cue in old.cues}
    new_digests = [*map(compute_cue_digest, new.cues)]
    known_digests = {*start_by_digest, *new_digests}
    new_starts = [cue.span.start for cue in new.cues]
    old_spans = sorted(cue.span for cue in old.cues)
    old_starts = [span.start for span in old_spans]
    latest_ends = [Fraction(0), *accumulate((span.end_exclusive for span in old_spans), max)]
    old_digests = set(old.digests)
    manual_starts = sorted(start for digest, start in start_by_digest.items() if digest not in old_digests)
    gap_start: Fraction | float = 0
    missing_count = 0
    for digest in (*old.digests, None):
        if digest is not None and digest not in start_by_digest:
            missing_count += digest not in known_digests
            continue
        gap_end = math.inf if digest is None else start_by_digest[digest]
        # A corrected cue's digest is missing too.
        if missing_count > bisect_left(manual_starts, gap_end) - bisect_left(manual_starts, gap_start):
            for index in range(bisect_left(new_starts, gap_start), bisect_left(new_starts, gap_end)):
                span = new.cues[index].span
                if latest_ends[bisect_left(old_starts, span.end_exclusive)] <= span.start:
                    yield new_digests[index]
        gap_start, missing_count = gap_end, 0
