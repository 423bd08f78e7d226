"""Combine a query's picture overlaps with its audio overlaps, and say whether video, audio or both agree in each."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mp7gen.alignment.audio.audio_search import AudioOverlap
from mp7gen.alignment.audio.sound_comparison import compare_sound
from mp7gen.alignment.matched_by import MatchedBy
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint

_MAX_SYNC_ERROR_SECONDS = 0.75  # Copies lose lip sync by some frames, and pictures are placed within about 0.25 s.
_MIN_AUDIO_COVERAGE = 0.75  # The sound of a picture overlap agrees if this fraction of its audible duration does.
# A dub keeps the music and effects, so its sound aligns. This much other sound marks it, but a single bleep does not.
_MAX_DIFFERENT_FRACTION = 0.05
_MIN_REMAINDER_SECONDS = 2.0  # Less sound beyond the end of a picture overlap is only a fade or a lost end.


def combine_overlaps(
    video_overlaps: Sequence[Overlap],
    audio_overlaps: Sequence[AudioOverlap],
    query_audio: AudioFingerprint | None,
    get_source_audio: Callable[[int], AudioFingerprint | None],
) -> list[tuple[Overlap, MatchedBy]]:
    """Return each of `video_overlaps` unchanged, followed by the parts of `audio_overlaps` that lie outside them."""
    audio_by_source: dict[int, list[AudioOverlap]] = defaultdict(list)
    for audio in audio_overlaps:
        audio_by_source[audio.source_id].append(audio)
    covered_ranges: dict[AudioOverlap, list[tuple[float, float]]] = defaultdict(list)
    results = []
    for video in video_overlaps:
        common_ranges, matched_by = [], MatchedBy.VIDEO
        for audio in audio_by_source[video.source_id]:
            if common_range := _find_synchronous_range(video, audio.to_overlap()):
                common_ranges.append(common_range)
                covered_ranges[audio].append(common_range)
        is_aligned = query_audio is not None and _is_mostly_covered(video, common_ranges, query_audio)
        if query_audio and is_aligned and (source_audio := get_source_audio(video.source_id)):
            comparison = compare_sound(query_audio, source_audio, video, audio_by_source[video.source_id])
            if comparison.different_seconds <= _MAX_DIFFERENT_FRACTION * (comparison.same_seconds or 0):
                matched_by = MatchedBy.BOTH
        results.append((video, matched_by))
    for audio in audio_overlaps:
        results += [(part, MatchedBy.AUDIO) for part in _subtract_ranges(audio.to_overlap(), covered_ranges[audio])]
    return results


def _find_synchronous_range(video: Overlap, audio: Overlap) -> tuple[float, float] | None:
    """Return the range of the query that both overlaps map to the same source times, or None."""
    start, end = max(video.query_start, audio.query_start), min(video.query_end, audio.query_end)
    errors = (abs(video.to_source_time(seconds) - audio.to_source_time(seconds)) for seconds in (start, end))
    return (start, end) if start < end and max(errors) <= _MAX_SYNC_ERROR_SECONDS else None


def _is_mostly_covered(video: Overlap, ranges: list[tuple[float, float]], query_audio: AudioFingerprint) -> bool:
    covered_seconds = sum(query_audio.measure_audible_seconds(start, end) for start, end in ranges)
    audible_seconds = query_audio.measure_audible_seconds(video.query_start, video.query_end)
    return covered_seconds > 0 and covered_seconds >= _MIN_AUDIO_COVERAGE * audible_seconds


def _subtract_ranges(audio: Overlap, ranges: list[tuple[float, float]]) -> list[Overlap]:
    """Return the parts of `audio` outside `ranges` of the query."""
    if not ranges:
        return [audio]
    parts, start = [], audio.query_start
    for end, next_start in (*sorted(ranges), (audio.query_end, audio.query_end)):
        if end - start >= _MIN_REMAINDER_SECONDS:
            source_start, source_end = audio.to_source_time(start), audio.to_source_time(end)
            parts.append(audio._replace(query_start=start, query_end=end, start=source_start, end=source_end))
        start = max(start, next_start)
    return parts
