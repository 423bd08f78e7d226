"""Search for one query window: query the index through many views, then align and verify the best seeds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mp7gen.alignment.tracing.aligned_runs import AlignedRun, MatchedPart, find_aligned_runs
from mp7gen.alignment.tracing.aligner import Aligner
from mp7gen.alignment.tracing.alignment import Alignment, SourceTransform
from mp7gen.alignment.tracing.evidence import (
    COUNTDOWN_FLATNESS,
    GRAPHIC_FLATNESS,
    detect_periodic_motion,
    measure_evidence,
)
from mp7gen.alignment.tracing.panning_aligner import PanningAligner
from mp7gen.alignment.tracing.query_window import FULL_FRAME_CELL_SIZE, QueryWindow
from mp7gen.alignment.tracing.seeds import COPY_SIMILARITY, FingerprintCorpus, Seed, find_seeds, find_similar_videos
from mp7gen.alignment.tracing.time_fitting import LinearTimeMap
from mp7gen.alignment.tracing.view_candidates import ViewCandidates
from mp7gen.alignment.tracing.view_geometry import SourceView, compute_cell_size
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, Fingerprint
from mp7gen.fingerprint.index_keys import (
    CENTRE_PATCH,
    FULL_PATCH,
    STRIP_PATCH,
    Patch,
    compute_corner_response,
    compute_density,
    compute_informative_mask,
)
from mp7gen.fingerprint.sketch import CELL_COUNT

# Tuned on the queries of benchmarks/yardstick, seed 1, and on three hours of real footage.
_MIN_SEED_SIMILARITY = {FULL_PATCH: 0.62, CENTRE_PATCH: 0.7, STRIP_PATCH: 0.68}  # Cosine similarity between keys.
_MIN_SEED_SIMILARITY_FAST = 0.72  # for a search that is not `thorough`
_STRONG_SEED_SIMILARITY = 0.88
_MAX_FAILED_SEEDS = 12  # per second of a short window; fewer in a long one
_MAX_FAILED_SEEDS_PER_VIDEO = 3  # for a video that resembles a source that was found
# Unmatched durations that trigger a search of more frames, and then of the rarer views.
_DENSE_SEARCH_SECONDS, _RARE_VIEW_SEARCH_SECONDS = 0.4, 0.75
# Seeds this close in both the query and the source are duplicates.
_SAME_SEED_QUERY_SECONDS, _SAME_SEED_SOURCE_SECONDS = 0.8, 1.5
_SAME_CROP_PIXELS = 6  # views whose corners are this close are the same crop
# A seed is tried where the gain is this far below the video's typical gain. The threshold is clamped to the range.
_MAX_GAIN_DROP, _SUFFICIENT_GAIN_RANGE = 0.06, (0.3, 0.42)
_MIN_CORNER_COUNT = 20  # in a distinctive frame
_MOVING_CORNER_FRACTION = 0.05  # the fraction of its corners that change in a moving frame
_DISTINCTIVE_FRACTION = 0.15  # the fraction of a window's informative frames that must be distinctive
# The (x, y) blurs, in pixels, that are tried on a still image.
_MOTION_BLUR_SIGMAS = (2.5, 0.3), (0.3, 2.0), (5.0, 0.3), (2.5, 2.0)
# The rejected alignments of a still image that are retried with blur. Tuned on benchmarks/upright_stills.py, seed 1.
_MAX_RETRIED_ALIGNMENTS, _MIN_RETRIED_SIGNIFICANCE = 2, 3.5


class WindowSearch:
    """Find the runs of frames that one query window shares with stored videos."""

    def __init__(self, window: QueryWindow, corpus: FingerprintCorpus) -> None:
        self._window, self._corpus, self._view_candidates = window, corpus, ViewCandidates(window)
        self._alignments_by_video: dict[int, list[Alignment]] = defaultdict(list)
        self._runs_by_video: dict[int, list[AlignedRun]] = defaultdict(list)
        self._tried_time_maps: dict[int, list[LinearTimeMap]] = defaultdict(list)
        self._rejected_stills: list[tuple[float, Alignment]] = []  # each with its significance
        uncropped_view = self._view_candidates.uncropped_view
        self._sketches = window.compute_sketches_at_one_scale(
            uncropped_view.corners[None], uncropped_view.visible_mask, np.arange(len(window))
        )[0]
        self.informative_mask = compute_informative_mask(self._sketches)
        self.is_distinctive = self._has_distinctive_content()

    def find_runs(self, previous_parts: Iterable[MatchedPart] = (), *, thorough: bool = True) -> list[AlignedRun]:
        """Return the window's aligned runs in all videos.

        `previous_parts`, from the preceding window, are continued first. `thorough` also tries the rarer views.
        """
        window, all_frames = self._window, np.arange(len(self._window))
        pivot_frame = min(window.rate, len(window) - 1)
        for part in previous_parts:
            self._accept_alignment(
                extend_into_window(window, self._corpus, part.video_id, part.end_transform, pivot_frame)
            )
        # A sparse first search matches most windows. Denser searches cover only the frames that remain unmatched.
        likely_views = self._view_candidates.list_likely_views()
        min_similarity = None if thorough else _MIN_SEED_SIMILARITY_FAST
        self._search_views(
            likely_views, _sample_evenly(all_frames, max(6, len(window) // window.rate)), min_similarity=min_similarity
        )
        if len(window) > 6 and len(unmatched_frames := self._find_unmatched_frames(_DENSE_SEARCH_SECONDS)):
            self._search_views(
                likely_views,
                _sample_evenly(unmatched_frames, max(16, 4 * len(unmatched_frames) // window.rate)),
                min_similarity=min_similarity,
            )
        if thorough:
            self._search_rare_views(likely_views)
        self._find_further_sources()
        return self._list_runs()

    def _search_rare_views(self, likely_views: list[SourceView]) -> None:
        window, view_candidates = self._window, self._view_candidates
        # Each group of views, its index, and the minimum count and the rate of the frames that are looked up.
        for list_views, patch, min_frame_count, frames_per_second in (
            (view_candidates.list_portrait_views, STRIP_PATCH, 16, 4),
            (view_candidates.list_reframed_views, FULL_PATCH, 12, 3),
            (view_candidates.list_screenshot_views, FULL_PATCH, 1, 1),
            (view_candidates.list_deep_crop_views, CENTRE_PATCH, 12, 3),
            (view_candidates.list_unlikely_views, FULL_PATCH, 8, 1),
        ):
            unmatched_frames = self._find_unmatched_frames(_RARE_VIEW_SEARCH_SECONDS)
            if len(unmatched_frames) and (views := list_views()):
                self._tried_time_maps.clear()
                frame_count = max(min_frame_count, frames_per_second * len(unmatched_frames) // window.rate)
                self._search_views(views, _sample_evenly(unmatched_frames, frame_count), patch)
        if len(window) == 1:
            self._search_blurred_still(likely_views)

    def _search_blurred_still(self, likely_views: list[SourceView]) -> None:
        """Search again with motion blur, which a stored sample of fast action has and a still image lacks."""
        window = self._window

        def blur_unmatched_still(sigmas: AnyFloats) -> bool:
            """Blur the window for another search, and return True, unless it has a match."""
            if not self.informative_mask[0] or self._compute_matched_mask()[0]:
                return False
            self._window = window.blur_frames(*sigmas.tolist())
            self._tried_time_maps.clear()
            return True

        for sigmas in np.array(_MOTION_BLUR_SIGMAS):
            if blur_unmatched_still(sigmas):
                self._search_views(likely_views, np.arange(1))
        # A crop or an inset scales the source's blur, so each of the best rejected views gets its own.
        ranked_stills = sorted(self._rejected_stills, key=lambda item: -item[0])
        for significance, alignment in ranked_stills[:_MAX_RETRIED_ALIGNMENTS]:
            view = alignment.transform.view
            for sigmas in np.array(_MOTION_BLUR_SIGMAS) * compute_cell_size(view.corners) / FULL_FRAME_CELL_SIZE:
                if significance >= _MIN_RETRIED_SIGNIFICANCE and blur_unmatched_still(sigmas):
                    self._try_seed(Seed(alignment.video_id, int(alignment.sample_indices[0]), 0, view, similarity=1))

    def _search_views(
        self,
        views: list[SourceView],
        frame_indices: Integers,
        patch: Patch = FULL_PATCH,
        min_similarity: float | None = None,
    ) -> None:
        """Align the index's seeds in order, and skip a second of the window once too many of its seeds have failed."""
        window = self._window
        failures_by_second: Counter[int] = Counter()
        max_failed_seeds = max(3, _MAX_FAILED_SEEDS * window.rate // max(len(window), window.rate))
        matched_mask = self._compute_matched_mask()
        for seed in find_seeds(
            window, views, frame_indices, self._corpus, patch, min_similarity or _MIN_SEED_SIMILARITY[patch]
        ):
            second = seed.frame_index // window.rate
            # If a matched frame has a second source, that source is among the frame's best seeds.
            failure_limit = max_failed_seeds // 3 if matched_mask[seed.frame_index] else max_failed_seeds
            if failures_by_second[second] >= failure_limit:
                continue
            if matched_mask[seed.frame_index] and seed.similarity < COPY_SIMILARITY:
                continue
            is_accepted = self._try_seed(seed)
            if is_accepted:
                matched_mask = self._compute_matched_mask()
            elif is_accepted is not None:
                failures_by_second[second] += 1

    def _try_seed(self, seed: Seed, speed: float = 1) -> bool | None:
        """Return whether `seed` gives an accepted alignment, or None if it is redundant or has no fingerprint."""
        fingerprint = self._corpus.get_fingerprint(seed.video_id)
        if fingerprint is None:
            return None
        query_seconds = float(self._window.times[seed.frame_index])
        source_seconds = fingerprint.start + (seed.sample_index + 0.5) / SAMPLE_RATE
        time_map = LinearTimeMap(query_seconds, source_seconds, speed)
        if self._is_redundant(seed, time_map):
            return None
        self._tried_time_maps[seed.video_id].append(time_map)
        bar_width, bar_height = fingerprint[seed.sample_index : seed.sample_index + 1].unpack_bars()[0].tolist()
        initial_transform = SourceTransform(seed.view, (bar_width, bar_height), time_map)
        aligner = _create_aligner(
            self._window, seed.video_id, fingerprint, initial_transform, self._compute_best_gains(seed.video_id)
        )
        alignments = aligner.iter_seed_alignments(is_strong_seed=seed.similarity >= _STRONG_SEED_SIMILARITY)
        return any(map(self._accept_alignment, alignments))

    def _find_further_sources(self) -> None:
        """Try every video that resembles a matched source, because nearer neighbours may have displaced its hits."""
        expanded_runs: list[AlignedRun] = []
        self._tried_time_maps.clear()
        while run := next(
            (run for run in self._list_runs() if run.is_convincing and not _is_covered_by(run, expanded_runs)), None
        ):
            expanded_runs.append(run)
            self._try_similar_videos(run)

    def _try_similar_videos(self, run: AlignedRun) -> None:
        alignment, transform, margin_seconds = run.alignment, run.alignment.transform, 0.5 / SAMPLE_RATE
        source = self._corpus.get_fingerprint(alignment.video_id)
        if source is None:
            return
        # Probe with the source's samples and the mean of each adjacent pair, because another copy's samples may fall
        # between them.
        rows = np.flatnonzero(
            (alignment.query_times >= run.start - margin_seconds) & (alignment.query_times <= run.end + margin_seconds)
        )
        earlier_rows, later_rows = rows.repeat(2)[:-1], rows.repeat(2)[1:]
        sketches = source.unpack_sketches(alignment.sample_indices)
        frame_indices = self._window.get_frame_indices(
            (alignment.query_times[earlier_rows] + alignment.query_times[later_rows]) / 2
        )
        other_videos = replace(
            self._corpus,
            is_eligible=lambda video_id: self._corpus.is_eligible(video_id) and video_id != alignment.video_id,
        )
        for similar_video in find_similar_videos(
            (sketches[earlier_rows] + sketches[later_rows]) / 2, (earlier_rows + later_rows) / 2, other_videos
        ):
            failure_count = 0
            for probe_index, sample_index, is_mirrored in zip(
                similar_video.probe_indices,
                similar_video.sample_indices.tolist(),
                similar_video.is_mirrored,
                strict=True,
            ):
                view = transform.view.shift_horizontally(alignment.pan_columns[earlier_rows[probe_index]])
                seed = Seed(
                    video_id=similar_video.video_id,
                    sample_index=sample_index,
                    frame_index=int(frame_indices[probe_index]),
                    view=view.mirror_horizontally() if is_mirrored else view,
                    similarity=1,
                )
                is_accepted = self._try_seed(seed, transform.time_map.speed)
                failure_count += is_accepted is False
                if is_accepted or failure_count == _MAX_FAILED_SEEDS_PER_VIDEO:
                    break

    def _list_runs(self) -> list[AlignedRun]:
        return [run for runs in self._runs_by_video.values() for run in runs]

    def _has_distinctive_content(self) -> bool:
        """Return whether the window shows more than black, colour bars, plain shapes, a still title or a countdown."""
        frame_indices = np.arange(0, len(self._window), self._window.rate // SAMPLE_RATE)
        left, top, right, bottom = map(int, self._view_candidates.uncropped_view.region)
        flatness = self._window.measure_flatness(frame_indices, (left, top, right, bottom))
        corner_response = compute_corner_response(self._sketches[frame_indices])
        is_countdown = detect_periodic_motion(self._sketches[frame_indices]) & (flatness >= COUNTDOWN_FLATNESS)
        min_corner_count = _MIN_CORNER_COUNT * (2 if len(self._window) == 1 else 1)
        has_structure = (
            self.informative_mask[frame_indices]
            & (CELL_COUNT * compute_density(corner_response) > min_corner_count)
            & ~is_countdown
        )
        is_moving = np.r_[
            False,
            compute_density(np.diff(corner_response, axis=0))
            > _MOVING_CORNER_FRACTION * compute_density(corner_response[1:]),
        ]
        is_moving &= np.roll(is_moving, 1) & np.roll(is_moving, -1)  # the change must last longer than a cut
        return bool(
            (has_structure & ((flatness < GRAPHIC_FLATNESS) | is_moving)).sum()
            > _DISTINCTIVE_FRACTION * self.informative_mask[frame_indices].sum()
        )

    def _find_unmatched_frames(self, min_seconds: float) -> Integers:
        """Return the indices of the informative frames that no convincing run covers.

        The result is empty if they last less than both `min_seconds` and half of the window.
        """
        unmatched_frames = np.flatnonzero(self.informative_mask & ~self._compute_matched_mask())
        min_frame_count = min(min_seconds * self._window.rate, 0.5 * len(self._window))
        return unmatched_frames if len(unmatched_frames) >= min_frame_count else unmatched_frames[:0]

    def _compute_matched_mask(self) -> Booleans:
        matched_mask = np.zeros(len(self._window), bool)
        for runs in self._runs_by_video.values():
            for run in runs:
                matched_mask |= (self._window.times > run.start) & (self._window.times < run.end) & run.is_convincing
        return matched_mask

    def _is_redundant(self, seed: Seed, time_map: LinearTimeMap) -> bool:
        """Return whether `seed` repeats one that was tried, or its video already matches well at its frame."""
        for tried_map in self._tried_time_maps[seed.video_id]:
            if (
                abs(tried_map.query_seconds - time_map.query_seconds) < _SAME_SEED_QUERY_SECONDS
                and abs(tried_map(time_map.query_seconds) - time_map.source_seconds) < _SAME_SEED_SOURCE_SECONDS
            ):
                return True
        for run in self._runs_by_video[seed.video_id]:
            offset_error = abs(run.alignment.transform.time_map(time_map.query_seconds) - time_map.source_seconds)
            if run.start - 0.1 < time_map.query_seconds < run.end + 0.1 and offset_error < 1:
                return True
        if not self._alignments_by_video[seed.video_id]:
            return False
        gains = self._compute_best_gains(seed.video_id)
        # A drop in gain may be a jump cut within one camera set-up.
        sufficient_gain = np.clip(np.percentile(gains, 80) - _MAX_GAIN_DROP, *_SUFFICIENT_GAIN_RANGE)
        return bool(gains[max(0, seed.frame_index - 3) : seed.frame_index + 4].mean() > sufficient_gain)

    def _compute_best_gains(self, video_id: int) -> AnyFloats:
        """Return the maximum gain of the video's alignments at each frame, and at least 0."""
        gains = [alignment.frame_gains for alignment in self._alignments_by_video[video_id]]
        return np.asarray(np.max([np.zeros(len(self._window)), *gains], axis=0))

    def _accept_alignment(self, alignment: Alignment | None) -> bool:
        """Record `alignment` if it is the video's best for some run, and return whether it was recorded.

        The run must be convincing, unless `alignment` is a continuation.
        """
        if alignment is None:
            return False
        runs = list(find_aligned_runs([*self._alignments_by_video[alignment.video_id], alignment], self._window))
        if not any(run.alignment is alignment and (alignment.is_continuation or run.is_convincing) for run in runs):
            if len(self._window) == 1 and (evidence := measure_evidence(alignment, -np.inf, np.inf)):
                self._rejected_stills.append((evidence.static_significance, alignment))
            return False
        self._alignments_by_video[alignment.video_id].append(alignment)
        self._runs_by_video[alignment.video_id] = runs
        return True


def extend_into_window(
    window: QueryWindow, corpus: FingerprintCorpus, video_id: int, transform: SourceTransform, pivot_frame: int
) -> Alignment | None:
    """Return the alignment that continues an adjacent window's `transform` into `window`, through `pivot_frame`."""
    fingerprint = corpus.get_fingerprint(video_id)
    if not fingerprint:
        return None
    aligner = _create_aligner(window, video_id, fingerprint, transform, competing_gains=np.zeros(len(window)))
    return aligner.extend_alignment(pivot_frame)


def _create_aligner(
    window: QueryWindow,
    video_id: int,
    fingerprint: Fingerprint,
    initial_transform: SourceTransform,
    competing_gains: AnyFloats,
) -> Aligner:
    aligner_class = PanningAligner if initial_transform.view.is_narrow else Aligner
    return aligner_class(window, video_id, fingerprint, initial_transform, competing_gains)


def _is_covered_by(run: AlignedRun, other_runs: list[AlignedRun]) -> bool:
    """Return whether one of `other_runs` covers the time range of `run` with the same crop."""
    corners = run.alignment.transform.view.corners
    return any(
        other.start < run.start + _DENSE_SEARCH_SECONDS
        and other.end > run.end - _DENSE_SEARCH_SECONDS
        and np.abs(other.alignment.transform.view.corners - corners).max() < _SAME_CROP_PIXELS
        for other in other_runs
    )


def _sample_evenly(frame_indices: Integers, max_count: int) -> Integers:
    if len(frame_indices) <= max_count:
        return frame_indices
    return frame_indices[np.unique(((np.arange(max_count) + 0.5) * len(frame_indices) / max_count).astype(int))]
