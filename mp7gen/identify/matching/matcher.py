"""Implement `match`: find the stored videos that a clip, a sound, a still image or a description comes from."""

import logging
from dataclasses import replace
from enum import StrEnum
from functools import cached_property, partial
from typing import TYPE_CHECKING

from mp7gen.alignment.audio.modalities import combine_overlaps
from mp7gen.alignment.cut_snapping import snap_overlap
from mp7gen.alignment.tracing.overlaps import EXTERNAL_QUERY_ID, Overlap, to_seconds_range
from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.log_support import log_duration
from mp7gen.errors import DescriptionError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.identify.matching.catalog_adapter import build_match
from mp7gen.identify.matching.query_reading import TracedQuery, load_query, read_query
from mp7gen.identify.matching.store_search import StoreSearch
from mp7gen.identify.matching.widely_shared import WidelySharedDetector, WidelySharedSoundDetector
from mp7gen.identify.results import Answer, Candidates, Match, MatchedBy, Measure, Method, Verdict
from mp7gen.model import Description, Media, Span
from mp7gen.parallel.threads import limit_blas_threads
from mp7gen.store.audio_index import format_missing_audio_warning, load_audio_fingerprint
from mp7gen.store.catalog import Catalog, run_with_catalog

if TYPE_CHECKING:
    from mp7gen.identify.cauchy import KeyframeSequence

logger = logging.getLogger(__name__)

_MIN_AUDIBLE_SECONDS = 2.0  # Less sound is too little to identify.
# Of matches of one range, a true copy comes before a dub, and both before a film that only has the same music.
_RANK_WEIGHTS = {MatchedBy.BOTH: 1.5, MatchedBy.VIDEO: 1.0, MatchedBy.AUDIO: 0.5}


@limit_blas_threads()
def match(
    query: StrPath | Description,
    store: StrPath,
    *,
    method: str = Method.FINGERPRINT,
    measure: str | None = None,
    over: str | None = None,
    progress: ProgressCallback | None = None,
) -> Answer:
    """Find the stored recordings and times that `query` comes from: a video, a sound, a still image or a description.

    The stored videos may be offline. With `method="cauchy"`, `measure` is "cauchy", "euclidean" or "divergence", and
    `over` is "windows" or "shots". `progress` is called with the query's processed seconds and its declared duration.
    """
    return run_with_catalog(store, lambda catalog: Matcher(catalog, method, measure, over).match_query(query, progress))


class Matcher:
    """Match any number of queries against one open catalog."""

    def __init__(self, catalog: Catalog, method: str, measure: str | None = None, over: str | None = None) -> None:
        self._catalog, self._search = catalog, StoreSearch(catalog)
        self._method = _parse_choice("method", Method, method)
        self._measure = _parse_choice("measure", Measure, measure or Measure.CAUCHY)
        self._candidates = _parse_choice("over", Candidates, over or Candidates.WINDOWS)
        if self._method is not Method.CAUCHY and (measure or over):
            raise OptionError(f"measure and over require method cauchy, got method {self._method}")

    @cached_property
    def _missing_audio_warnings(self) -> tuple[str, ...]:
        return tuple(filter(None, [format_missing_audio_warning(self._catalog)]))

    def match_query(self, query: StrPath | Description, progress: ProgressCallback | None = None) -> Answer:
        name, query = load_query(query)
        with log_duration(logger, "%s: matching by %s", format_path(name), self._method):
            if self._method is Method.CAUCHY:
                answer = self._match_histograms(name, query, progress)
            else:
                traced_query = read_query(name, query, self._search.corpus, progress)
                matches = self._build_matches(traced_query)
                answer = _build_answer(name, matches, traced_query.is_distinctive, traced_query.lost)
                answer = self._add_audio_status(answer, traced_query.audio)
        return replace(
            answer, unsearched=(*(problem.message for problem in self._catalog.problems), *answer.unsearched)
        )

    def _add_audio_status(self, answer: Answer, audio: AudioFingerprint | None) -> Answer:
        """If the query has enough sound, count that as detail, and name the stored sound that was not searched."""
        if audio is None or audio.measure_audible_seconds() < _MIN_AUDIBLE_SECONDS:
            return answer
        verdict = Verdict.MATCH if answer.matches else Verdict.NO_MATCH
        return replace(answer, verdict=verdict, unsearched=self._missing_audio_warnings)

    def _build_matches(self, query: TracedQuery) -> list[Match]:
        """Search for the sound of `query`, and return its matches and those of its pictures, with the best first."""
        audio, span = query.audio, query.span
        video_overlaps, audio_overlaps, rows_by_id, cuts_by_id = self._search.find_sources(query)
        labelled_overlaps = combine_overlaps(
            video_overlaps, audio_overlaps, audio, partial(load_audio_fingerprint, self._catalog)
        )
        widely_shared_flags = WidelySharedDetector(self._search.corpus).classify_overlaps(
            video_overlaps, rows_by_id, span
        )
        if sound_parts := [overlap for overlap, _ in labelled_overlaps[len(video_overlaps) :]]:
            detector = WidelySharedSoundDetector(self._search.audio_corpus)
            widely_shared_flags += detector.classify_overlaps(sound_parts, rows_by_id, span)
        ranked_overlaps = sorted(
            zip(labelled_overlaps, widely_shared_flags, strict=True),
            key=lambda item: (item[1], -_rank_overlap(*item[0])),
        )
        return [
            build_match(
                overlap
                if matched_by is MatchedBy.AUDIO
                else snap_overlap(overlap, query.cuts, cuts_by_id[overlap.source_id]),
                rows_by_id[overlap.source_id],
                query.media,
                span,
                widely_shared=is_widely_shared,
                matched_by=matched_by,
            )
            for (overlap, matched_by), is_widely_shared in ranked_overlaps
        ]

    def _match_histograms(self, name: str, query: StrPath | Description, progress: ProgressCallback | None) -> Answer:
        """Match `query` by Kim's method, reading the keyframes of every stored video."""
        from mp7gen.identify import cauchy

        sequences, media, span, lost_spans = self._load_keyframe_sequences(name, query, progress)
        candidates_by_sequence: list[list[tuple[cauchy.NearestSegment, int]]] = [[] for _ in sequences]
        for description_id in self._catalog.get_description_ids():
            keyframes = self._catalog.get_keyframe_histograms(description_id)
            for sequence, candidates in zip(sequences, candidates_by_sequence, strict=True):
                if segment := cauchy.find_nearest_segment(sequence, keyframes, self._measure, self._candidates):
                    candidates.append((segment, description_id))
        matches = []
        for sequence, candidates in zip(sequences, candidates_by_sequence, strict=True):
            candidates.sort(key=lambda candidate: candidate[0].distance)
            match_count = cauchy.count_matches([segment.distance for segment, _ in candidates], self._measure)
            for segment, description_id in candidates[:match_count]:
                if source := self._catalog.get_row(description_id):
                    score = 1 - segment.distance / cauchy.DISTANCE_THRESHOLDS[self._measure].unrelated_distance
                    overlap = Overlap(
                        query_id=EXTERNAL_QUERY_ID,
                        source_id=description_id,
                        score=score,
                        query_start=sequence.start,
                        query_end=sequence.end,
                        start=segment.start,
                        end=segment.end,
                    )
                    matches.append(
                        replace(build_match(overlap, source, media, span), distance=round(segment.distance, 4))
                    )
        return _build_answer(name, sorted(matches, key=lambda result: -result.score), bool(sequences), lost_spans)

    def _load_keyframe_sequences(
        self, name: str, query: StrPath | Description, progress: ProgressCallback | None
    ) -> tuple[list[KeyframeSequence], Media, Span, list[Span]]:
        """Return the query's keyframe sequences, media, span and unreadable spans. A video is described first."""
        from mp7gen.descriptors.yuv_histograms import compute_yuv_histograms
        from mp7gen.identify import cauchy
        from mp7gen.pipeline import describe
        from mp7gen.video.video_reader import VideoReader

        if not isinstance(query, Description):
            with VideoReader(query) as video:
                if video.is_still:
                    batch = next(video.decode_batches())
                    still_sequence = cauchy.build_keyframe_sequence(
                        0, 0, batch.seconds[:1], compute_yuv_histograms(batch.luma, batch.chroma)[:1]
                    )
                    return [still_sequence] if still_sequence else [], Media(), video.timeline.get_span(0, 1), []
            query = describe(query, progress=progress)
        if not any(keyframe.histograms for shot in query.shots for keyframe in shot.keyframes):
            raise DescriptionError(f"{format_path(name)}: the description has no keyframe histograms; use its video")
        return list(cauchy.iter_keyframe_sequences(query, self._candidates)), query.media, query.span, query.lost


def _rank_overlap(overlap: Overlap, matched_by: MatchedBy) -> float:
    """Return a sort key that grows with the duration and the score. A still image has no duration."""
    duration = max(overlap.query_end - overlap.query_start, 1e-3)
    return duration * overlap.score**2 * _RANK_WEIGHTS[matched_by]


def _build_answer(name: str, matches: list[Match], is_distinctive: bool, lost_spans: list[Span]) -> Answer:
    verdict = Verdict.MATCH if matches else Verdict.NO_MATCH if is_distinctive else Verdict.TOO_LITTLE_DETAIL
    return Answer(name, verdict, tuple(matches), tuple(map(to_seconds_range, lost_spans)))


def _parse_choice[Choice: StrEnum](parameter_name: str, enum_type: type[Choice], value: str) -> Choice:
    try:
        return enum_type(value)
    except ValueError:
        raise OptionError(f"{parameter_name} must be one of {', '.join(enum_type)}, got {value!r}") from None
