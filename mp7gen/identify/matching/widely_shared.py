"""Distinguish widely shared footage, such as an ident or a stock shot, from a video that is stored several times."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioCorpus, align_audio
from mp7gen.alignment.tracing.overlaps import EXTERNAL_QUERY_ID, Overlap
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.binary_format import SAMPLE_DTYPE, SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import compute_cosine_similarity
from mp7gen.model import Span
from mp7gen.store.catalog_row import CatalogRow

COPY_COVERAGE_FRACTION = 0.85  # footage that covers this much of a video counts as all of it
_MIN_DISTINCT_VIDEOS = 4  # footage is widely shared if this many videos contain it and differ around it
_MAX_IDENT_SECONDS = 30.0  # Longer footage that covers nearly all of a video is that video, whatever its leader.
# The ends of two matches of the same footage differ by about a sample each, and by more where it fades.
_END_TOLERANCE_SECONDS, _END_TOLERANCE_FRACTION = 0.6, 0.08
_CONTEXT_SECONDS = 10  # on each side of the footage
_CONTEXT_SAMPLES = _CONTEXT_SECONDS * SAMPLE_RATE
_MIN_AUDIBLE_SECONDS = 3.0
_SAME_CONTEXT_SIMILARITY = 0.6  # between mean sketches; tuned on three hours of real footage


def is_whole_video(footage_seconds: float, video_seconds: float) -> bool:
    """Return whether `footage_seconds` of a video that lasts `video_seconds` leave it no other content."""
    return video_seconds - footage_seconds <= _END_TOLERANCE_SECONDS or (
        footage_seconds > _MAX_IDENT_SECONDS and footage_seconds >= COPY_COVERAGE_FRACTION * video_seconds
    )


class _ContextDetector[Side](ABC):
    """Decide which overlaps are widely shared in one store, by comparing the context on each side of them."""

    def __init__(self) -> None:
        self._context_cache: dict[tuple[int, int, int], list[Side]] = {}

    def classify_overlaps(
        self, overlaps: Sequence[Overlap], rows_by_id: Mapping[int, CatalogRow], query_span: Span
    ) -> list[bool]:
        """Return whether each of one query's `overlaps` is widely shared. `rows_by_id` must contain their sources."""
        starts, ends = np.array([[overlap.query_start, overlap.query_end] for overlap in overlaps]).reshape(-1, 2).T
        result_cache: dict[tuple[int, int], bool] = {}

        def is_widely_shared(overlap: Overlap) -> bool:
            start, end = overlap.query_start, overlap.query_end
            source_durations = overlap.end - overlap.start, float(rows_by_id[overlap.source_id].span.duration)
            if is_whole_video(end - start, float(query_span.duration)) and is_whole_video(*source_durations):
                return False
            if (key := (round(2 * start), round(2 * end))) not in result_cache:
                tolerance = min(max(_END_TOLERANCE_SECONDS, _END_TOLERANCE_FRACTION * (end - start)), (end - start) / 2)
                covers_range = np.minimum(ends, end) - np.maximum(starts, start) >= end - start - tolerance
                covering_overlaps = [overlaps[index] for index in np.flatnonzero(covers_range).tolist()]
                ranges_by_video = {
                    other.source_id: sorted(map(other.to_source_time, (start, end))) for other in covering_overlaps
                }
                result_cache[key] = self._has_distinct_contexts(
                    ranges_by_video
                    | ({} if overlap.query_id == EXTERNAL_QUERY_ID else {overlap.query_id: [start, end]})
                )
            return result_cache[key]

        return list(map(is_widely_shared, overlaps))

    def _has_distinct_contexts(self, ranges_by_video: dict[int, list[float]]) -> bool:
        """Return whether enough videos differ around their ranges to rule out copies or excerpts of one video."""
        if len(ranges_by_video) < _MIN_DISTINCT_VIDEOS:
            return False
        contexts = [self._get_context(video_id, start, end) for video_id, (start, end) in ranges_by_video.items()]
        distinct_contexts: list[list[Side]] = []
        for context in sorted(contexts, key=lambda sides: -sum(map(self._measure_side, sides))):
            if not any(all(map(self._is_compatible, context, other, strict=True)) for other in distinct_contexts):
                distinct_contexts.append(context)
            if len(distinct_contexts) == _MIN_DISTINCT_VIDEOS:
                return True
        return False

    def _get_context(self, video_id: int, start: float, end: float) -> list[Side]:
        key = video_id, round(start), round(end)
        if key not in self._context_cache:
            self._context_cache[key] = self._read_context(video_id, start, end)
        return self._context_cache[key]

    @abstractmethod
    def _read_context(self, video_id: int, start: float, end: float) -> list[Side]:
        """Return what precedes `start` and what follows `end`."""

    @abstractmethod
    def _measure_side(self, side: Side) -> float:
        """Return the length of `side`. Longer contexts are compared first."""

    @abstractmethod
    def _is_compatible(self, first: Side, second: Side) -> bool:
        """Return whether two sides could come from one recording."""


class WidelySharedDetector(_ContextDetector[Fingerprint]):
    """Decide which footage is widely shared. A side's samples are ordered with the nearest first."""

    def __init__(self, corpus: FingerprintCorpus) -> None:
        super().__init__()
        self._corpus = corpus

    def _read_context(self, video_id: int, start: float, end: float) -> list[Fingerprint]:
        fingerprint = self._corpus.get_fingerprint(video_id) or Fingerprint(0, np.empty(0, SAMPLE_DTYPE))
        first_sample, end_sample = (
            max(0, round((seconds - fingerprint.start) * SAMPLE_RATE)) for seconds in (start, end)
        )
        sides = (
            fingerprint.samples[max(0, first_sample - _CONTEXT_SAMPLES) : first_sample][::-1],
            fingerprint.samples[end_sample:][:_CONTEXT_SAMPLES],
        )
        return [Fingerprint(0, samples.copy()) for samples in sides]

    def _measure_side(self, side: Fingerprint) -> float:
        return len(side)

    def _is_compatible(self, first: Fingerprint, second: Fingerprint) -> bool:
        """Return whether two sides are similar over their common length. A black or very short one matches any."""
        sample_count = min(len(first), len(second))
        if sample_count <= _END_TOLERANCE_SECONDS * SAMPLE_RATE:
            return True
        first_mean, second_mean = (
            fingerprint[:sample_count].unpack_sketches().mean(axis=0) for fingerprint in (first, second)
        )
        return not (first_mean.any() and second_mean.any()) or bool(
            compute_cosine_similarity(first_mean, second_mean) > _SAME_CONTEXT_SIMILARITY
        )


class WidelySharedSoundDetector(_ContextDetector[AudioFingerprint]):
    """Decide which sound is widely shared, such as a signature tune or library music."""

    def __init__(self, corpus: AudioCorpus) -> None:
        super().__init__()
        self._corpus = corpus

    def _read_context(self, video_id: int, start: float, end: float) -> list[AudioFingerprint]:
        fingerprint = self._corpus.get_fingerprint(video_id)
        assert fingerprint, "an audio overlap's recordings have audio fingerprints"
        return [
            fingerprint.copy_range(start - _CONTEXT_SECONDS, start),
            fingerprint.copy_range(end, end + _CONTEXT_SECONDS),
        ]

    def _measure_side(self, side: AudioFingerprint) -> float:
        return side.measure_audible_seconds()

    def _is_compatible(self, first: AudioFingerprint, second: AudioFingerprint) -> bool:
        """Return whether two sides share any sound. One that is too short to be aligned matches any."""
        return min(map(self._measure_side, (first, second))) < _MIN_AUDIBLE_SECONDS or bool(align_audio(first, second))
