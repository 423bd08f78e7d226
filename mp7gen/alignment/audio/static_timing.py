"""Place a match within a static shot by its sound, since its pictures fit every time in that shot."""

from collections.abc import Callable, Sequence

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioOverlap
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import compute_cosine_similarity

_MIN_COVERAGE = 0.75  # The fraction of a picture overlap that an audio overlap must span.
_MIN_SHIFT_SECONDS = 0.25
# Between the source's pictures at the two times. Any visible motion gives less, so sound that is out of sync stays so.
_MIN_SIMILARITY = 0.95


def retime_static_overlap(
    video: Overlap, audio_overlaps: Sequence[AudioOverlap], get_fingerprint: Callable[[int], Fingerprint | None]
) -> Overlap:
    """Return `video` moved to the source times of its sound, if the source has the same pictures there."""
    duration = video.query_end - video.query_start
    for audio in (overlap.to_overlap() for overlap in audio_overlaps if overlap.source_id == video.source_id):
        common_seconds = min(video.query_end, audio.query_end) - max(video.query_start, audio.query_start)
        if common_seconds <= _MIN_COVERAGE * duration:
            continue
        start, end = audio.to_source_time(video.query_start), audio.to_source_time(video.query_end)
        retimed = video._replace(start=start, end=end, speed=audio.speed, reversed=False)
        is_shifted = video.reversed or max(abs(start - video.start), abs(end - video.end)) > _MIN_SHIFT_SECONDS
        if is_shifted and (source := get_fingerprint(video.source_id)) and _has_same_pictures(source, video, retimed):
            return retimed
    return video


def _has_same_pictures(source: Fingerprint, first: Overlap, second: Overlap) -> bool:
    query_times = np.arange(first.query_start + 0.5 / SAMPLE_RATE, first.query_end, 1 / SAMPLE_RATE).tolist()
    sketches = []
    for overlap in (first, second):
        source_times = np.array([overlap.to_source_time(seconds) for seconds in query_times])
        sample_indices = ((source_times - source.start) * SAMPLE_RATE).astype(int)
        sketches.append(source.unpack_sketches(sample_indices.clip(0, len(source) - 1)))
    return bool(query_times) and bool(compute_cosine_similarity(*sketches).mean() >= _MIN_SIMILARITY)
