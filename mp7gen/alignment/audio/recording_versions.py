"""Align two versions of a recording by their sound, with the precise ends that a list of changes needs."""

from bisect import bisect_left, bisect_right

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioOverlap
from mp7gen.alignment.audio.peak_agreement import measure_agreement
from mp7gen.alignment.versions.time_ranges import Correspondence, TimeRange
from mp7gen.fingerprint.audio.peak_format import FRAME_SECONDS, AudioFingerprint

_END_SEARCH_SECONDS = 1.5  # On each side of an overlap's end, which lies on a grid of 0.256 s.
_MAX_UNEXPLAINED_SECONDS = 1.0  # Less unmatched sound than this, in both versions, is a fade or the click of a splice.
_SAME_OFFSET_SECONDS = 0.05  # A cut that is shorter is not resolved.


def build_correspondences(
    a: AudioFingerprint, b: AudioFingerprint, overlaps: list[AudioOverlap], a_end: float, b_end: float
) -> list[Correspondence]:
    """Return the passages that the versions share, in the order of `b`. `overlaps` is `align_audio(b, a)`."""
    passages: list[Correspondence] = []
    for overlap in overlaps:
        passage = _refine_ends(a, b, overlap)
        previous_end = passages[-1].b_range[1] if passages else 0.0
        start_excess = max(previous_end - passage.b_range[0], -passage.a_range[0] / passage.speed, 0.0)
        end_excess = max(passage.b_range[1] - b_end, (passage.a_range[1] - a_end) / passage.speed, 0.0)
        if start_excess + end_excess < passage.b_range[1] - passage.b_range[0]:
            passages.append(_extend_passage(passage, -start_excess, -end_excess))
    return _close_gaps(passages, a, b, a_end, b_end)


def _extend_passage(passage: Correspondence, start_seconds: float, end_seconds: float) -> Correspondence:
    """Return `passage` with its start earlier and its end later, by durations in B."""
    (a_start, a_end), (b_start, b_end) = passage.a_range, passage.b_range
    return passage._replace(
        a_range=(a_start - start_seconds * passage.speed, a_end + end_seconds * passage.speed),
        b_range=(b_start - start_seconds, b_end + end_seconds),
    )


def _refine_ends(a: AudioFingerprint, b: AudioFingerprint, overlap: AudioOverlap) -> Correspondence:
    """Return `overlap` with each end at the last peak up to which the versions mostly agree."""
    inner_seconds = min(_END_SEARCH_SECONDS, (overlap.query_end - overlap.query_start) / 2)
    extensions = []
    for seconds, step in ((overlap.query_start, -1), (overlap.query_end, 1)):
        start, end = sorted((seconds - step * inner_seconds, seconds + step * _END_SEARCH_SECONDS))
        agreement = measure_agreement(b, a, overlap, start, end)
        sums = np.where(agreement.is_found[::step], 1, -1).cumsum()
        has_agreement = sums.max(initial=0) > 0
        last_seconds = float(agreement.query_seconds[::step][sums.argmax()]) if has_agreement else seconds
        extensions.append(step * (last_seconds - seconds) + FRAME_SECONDS / 2)
    passage = Correspondence((overlap.start, overlap.end), (overlap.query_start, overlap.query_end), overlap.speed)
    return _extend_passage(passage, *extensions)


def _close_gaps(
    passages: list[Correspondence], a: AudioFingerprint, b: AudioFingerprint, a_end: float, b_end: float
) -> list[Correspondence]:
    """Extend the passages over the silence that both versions have next to them, because silence is never aligned."""
    passages = list(passages)
    a_starts = sorted([*(passage.a_range[0] for passage in passages), a_end])
    for index, passage in enumerate(passages):
        b_limit = passages[index + 1].b_range[0] if index + 1 < len(passages) else b_end
        a_limit = a_starts[bisect_right(a_starts, passage.a_range[1] - _get_overlap_tolerance(passage))]
        seconds = min(b_limit - passage.b_range[1], (a_limit - passage.a_range[1]) / passage.speed)
        passages[index] = _extend_over_silence(passage, 0.0, seconds, a, b)
    a_ends = sorted([0.0, *(passage.a_range[1] for passage in passages)])
    for index, passage in enumerate(passages):
        b_limit = passages[index - 1].b_range[1] if index else 0.0
        a_limit = a_ends[bisect_left(a_ends, passage.a_range[0] + _get_overlap_tolerance(passage)) - 1]
        seconds = min(passage.b_range[0] - b_limit, (passage.a_range[0] - a_limit) / passage.speed)
        passages[index] = _extend_over_silence(passage, seconds, 0.0, a, b)
    return _merge_continuous(passages)


def _get_overlap_tolerance(passage: Correspondence) -> float:
    """Return how far `passage` may overlap another in A by error. A longer overlap is sound that B uses twice."""
    return min(_MAX_UNEXPLAINED_SECONDS, (passage.a_range[1] - passage.a_range[0]) / 2)


def _extend_over_silence(
    passage: Correspondence, start_seconds: float, end_seconds: float, a: AudioFingerprint, b: AudioFingerprint
) -> Correspondence:
    """Return the extended `passage`, or `passage` itself if either version has sound in the extension."""
    extended = _extend_passage(passage, start_seconds, end_seconds)

    def measure_added_sound(fingerprint: AudioFingerprint, inner: TimeRange, outer: TimeRange) -> float:
        return fingerprint.measure_audible_seconds(*outer) - fingerprint.measure_audible_seconds(*inner)

    a_seconds = measure_added_sound(a, passage.a_range, extended.a_range)
    b_seconds = measure_added_sound(b, passage.b_range, extended.b_range)
    return extended if max(a_seconds, b_seconds) < _MAX_UNEXPLAINED_SECONDS else passage


def _merge_continuous(passages: list[Correspondence]) -> list[Correspondence]:
    merged = passages[:1]
    for passage in passages[1:]:
        previous = merged[-1]
        gaps = passage.a_range[0] - previous.a_range[1], passage.b_range[0] - previous.b_range[1]
        if max(map(abs, gaps)) < _SAME_OFFSET_SECONDS and passage.speed == previous.speed:
            merged[-1] = previous._replace(
                a_range=(previous.a_range[0], passage.a_range[1]), b_range=(previous.b_range[0], passage.b_range[1])
            )
        else:
            merged.append(passage)
    return merged
