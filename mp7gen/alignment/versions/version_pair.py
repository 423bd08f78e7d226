"""Make two versions' sketches comparable despite differences in bars, crop, logos and speed."""

import numpy as np

from mp7gen.alignment.cut_snapping import CutList
from mp7gen.alignment.tracing.fingerprint_windows import (
    get_display_aspect,
    get_window_starts,
    parse_fingerprint,
    reconstruct_window,
)
from mp7gen.alignment.tracing.query_tracing import trace_query
from mp7gen.alignment.tracing.query_window import WINDOW_SECONDS
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.alignment.tracing.view_geometry import (
    Box,
    SourceView,
    build_resampling_matrix,
    compute_visible_mask,
    get_box_corners,
    get_box_inside_bars,
    map_unit_points,
    normalize_points,
)
from mp7gen.alignment.versions.sketch_table import SketchTable
from mp7gen.alignment.versions.time_ranges import TimeRange
from mp7gen.common.arrays import AnyFloats, Booleans, Integers
from mp7gen.common.index_arrays import iter_index_groups
from mp7gen.fingerprint.binary_format import SAMPLE_RATE, iter_batches
from mp7gen.fingerprint.index_keys import FULL_PATCH, compute_informative_mask, compute_keys
from mp7gen.fingerprint.sketch import CELL_COUNT, SURROUND_SIGMA, build_blur_matrix
from mp7gen.model import Description

# Tuned on benchmarks/compare_versions.py, seed 1.
_FRAMING_WINDOW_COUNT = 8  # windows of B that are traced to estimate its crop
# The thorough trace is skipped if the fast one matches more than this per window, and finds no crop.
_MIN_UNCROPPED_SECONDS = 4
_MAX_WINDOW_VOTES = WINDOW_SECONDS + 2  # one for each matched second, which is rounded up in each part
_SAME_FRAMING_PIXELS = 2.5  # images whose corners are this close need no resampling
_NEIGHBOUR_COUNT, _MIN_KEY_SIMILARITY = 3, 0.62  # for the index hits that propose offsets
_STRONG_HIT_SIMILARITY, _MIN_STRONG_HITS = 0.8, 100  # for the hits that are used to detect a logo
_MAX_STRONG_HITS = 50_000  # this only bounds the time
_HIT_GROUP_SAMPLES = 64  # the hits in this range of A are refined together
_OCCLUDED_SIMILARITY_RATIO = 0.6  # an occluded cell's similarity is below this fraction of the median cell's
_MAX_OCCLUDED_SURROUND = 0.05  # the fraction of a usable cell's surroundings that may be occluded
_REFINE_RADIUS_SAMPLES = 3 * SAMPLE_RATE  # searched on each side of a hit for a more similar sample
# The similarity by which a hit must exceed the samples a second or more away, to determine its offset.
_MIN_SHARPNESS = 0.03
_SPEED_INTERVAL_SAMPLES = np.array([3, 6, 10, 15, 22, 30]) * SAMPLE_RATE  # between the two hits that vote on a speed
_MAX_SPEED_HITS = 1000
_PRIOR_VOTES = 20  # for speed 1; they decide when there are few hits
# The fraction of all votes that a speed other than 1 needs. A trailer's short excerpts give no speed that many.
_MIN_VOTE_FRACTION = 0.08
_PAL_SPEEDS = 25 / 24, 24 / 25, 25025 / 24000, 24000 / 25025  # 24 fps film to PAL television, and back
_PAL_SPEED_PENALTY, _OTHER_SPEED_PENALTY = 1.05, 1.15  # the votes for these speeds are divided by these factors
_CANDIDATE_SPEEDS = np.r_[1, _PAL_SPEEDS, np.exp(np.arange(-0.7, 0.7, 0.002))]


class PreparedVersion(CutList):
    """One version's cut times and sketches. `sketches` cover `content_box`, the area inside its most common bars."""

    def __init__(self, description: Description, name: str) -> None:
        cut_times = (float(shot.span.start) for shot in description.shots[1:])
        super().__init__(description.span, description.media.frame_rate, cut_times)
        self.fingerprint, self.aspect = parse_fingerprint(description, name), get_display_aspect(description.media)
        self.sketches, self.flatness = SketchTable(self.fingerprint), self.fingerprint.unpack_flatness()
        distinct_bars, bar_indices, counts = np.unique(
            self.fingerprint.unpack_bars(), axis=0, return_inverse=True, return_counts=True
        )
        self.content_box: Box = get_box_inside_bars(
            distinct_bars[counts.argmax()].tolist() if len(distinct_bars) else (0, 0)
        )
        # Detected bars vary in dark scenes, and with the grade, so resample every sketch to one box.
        for index, bars in enumerate(distinct_bars.tolist()):
            if np.abs(np.subtract(get_box_inside_bars(bars), self.content_box)).max() > 1:
                matrix = build_resampling_matrix(get_box_corners(self.content_box), get_box_inside_bars(bars))
                self.sketches.resample_cells(np.flatnonzero(bar_indices.ravel() == index), matrix)

    def get_weighted_samples(self, time_range: TimeRange) -> tuple[Integers, AnyFloats]:
        """Return the indices and weights of the samples in `time_range`.

        A sample that spans an end of the range also shows other footage, so its weight is low.
        """
        start_position, end_position = self.to_sample_positions(np.array(time_range))
        sample_indices = np.arange(max(int(start_position), 0), min(int(np.ceil(end_position)), len(self.sketches)))
        covered_fractions = np.minimum(sample_indices + 1, end_position) - np.maximum(sample_indices, start_position)
        return sample_indices, covered_fractions**4

    def to_sample_positions(self, seconds: AnyFloats | float) -> AnyFloats:
        """Convert `seconds` to fractional sample positions, measured from the start of the first sample."""
        return np.asarray((seconds - self.fingerprint.start) * SAMPLE_RATE)


class VersionPair:
    """Two versions, whose sketches the constructor modifies to cover the same part of the image.

    Sample position `p` in B corresponds to `speed * p + offset` in A, where each passage has its own offset. The index
    hits say that B's samples `hit_b_samples` resemble A at `compute_hit_offsets`, with the confidence `hit_weights`.
    """

    def __init__(self, a: PreparedVersion, b: PreparedVersion) -> None:
        self.a, self.b = a, b
        self.corpus = FingerprintCorpus.from_videos([0], lambda _: a.fingerprint)
        corners = self._estimate_framing()
        view = SourceView(corners, b.content_box)
        self.orientation = view.is_mirrored, view.rotation_degrees
        self.visible_mask = np.ones(CELL_COUNT, bool)  # the cells that both versions show
        self.other_take_mask = np.zeros(len(b.sketches), bool)  # B's samples whose shot is another take of A's
        if np.abs(corners - get_box_corners(b.content_box)).max() > _SAME_FRAMING_PIXELS:
            b.sketches.resample_cells(np.arange(len(b.sketches)), build_resampling_matrix(corners, b.content_box))
            self.visible_mask = compute_visible_mask(corners, b.content_box)
        informative_indices, keys = _compute_informative_keys(b.sketches)
        neighbours = self.corpus.get_index(FULL_PATCH).find_nearest(keys, _NEIGHBOUR_COUNT, _MIN_KEY_SIMILARITY)
        del keys
        order = np.argsort(neighbours.key_index, kind="stable")
        b_samples, a_samples = informative_indices[neighbours.key_index[order]], neighbours.sample_index[order]
        strong_hits = np.flatnonzero(neighbours.similarity[order] > _STRONG_HIT_SIMILARITY)
        if len(strong_hits) >= _MIN_STRONG_HITS:
            strong_hits = strong_hits[:: 1 + len(strong_hits) // _MAX_STRONG_HITS]
            self.visible_mask &= _find_unoccluded_cells(
                _compute_cell_similarity(a.sketches, b.sketches, a_samples[strong_hits], b_samples[strong_hits]),
                self.visible_mask,
            )
        a.sketches.mask_cells(self.visible_mask)
        b.sketches.mask_cells(self.visible_mask)
        self.visible_fraction = float(self.visible_mask.mean())
        a_samples, similarity, sharpness = _refine_hits(b.sketches, a.sketches, b_samples, a_samples)
        self.speed = _estimate_speed(b_samples, a_samples, sharpness)
        self.hit_b_samples, self._hit_a_samples = b_samples, a_samples
        self.hit_weights = (similarity - 0.4).clip(0) ** 3 * (sharpness + _MIN_SHARPNESS)

    def compute_times(self, b_position: AnyFloats | float, offset: AnyFloats | float) -> AnyFloats:
        """Return the times in A and in B, in seconds, of the sample position `b_position` at `offset`."""
        a_seconds, b_seconds = (self.speed * b_position + offset) / SAMPLE_RATE, b_position / SAMPLE_RATE
        return np.array([self.a.fingerprint.start + a_seconds, self.b.fingerprint.start + b_seconds])

    def compute_hit_offsets(self, hits: slice) -> AnyFloats:
        return np.asarray(self._hit_a_samples[hits] + 0.5 - self.speed * (self.hit_b_samples[hits] + 0.5))

    def _estimate_framing(self) -> AnyFloats:
        """Return the (4, 2) corners of A's image in B's frame."""
        uncropped_corners, starts = get_box_corners(self.b.content_box), get_window_starts(self.b.fingerprint)
        sampled_starts = starts[:: max(1, len(starts) // _FRAMING_WINDOW_COUNT)]
        view_corners = np.empty((0, 4, 2))
        for traced_count, first_sample in enumerate(sampled_starts, 1):
            view_corners = np.concatenate([view_corners, self._trace_view_corners(first_sample, thorough=False)])
            uncropped_count = (np.abs(view_corners - uncropped_corners) <= _SAME_FRAMING_PIXELS).all(axis=(1, 2)).sum()
            if 2 * uncropped_count > len(view_corners) + _MAX_WINDOW_VOTES * (len(sampled_starts) - traced_count) and (
                len(view_corners) > _MIN_UNCROPPED_SECONDS * len(sampled_starts)
            ):
                return uncropped_corners  # The remaining windows cannot change the median.
        if (
            len(view_corners) <= _MIN_UNCROPPED_SECONDS * len(sampled_starts)
            or np.abs(np.median(view_corners, axis=0) - uncropped_corners).max() > _SAME_FRAMING_PIXELS
        ):
            view_corners = np.concatenate(
                [view_corners[:0], *(self._trace_view_corners(start, thorough=True) for start in sampled_starts)]
            )
        if not len(view_corners):
            return uncropped_corners
        # Take the median of the views near the medoid, which have the most common mirroring and rotation.
        medoid = view_corners[np.abs(view_corners[:, None] - view_corners).sum(axis=(1, 2, 3)).argmin()]
        return np.asarray(np.median(view_corners[np.abs(view_corners - medoid).max(axis=(1, 2)) < 20], axis=0))

    def _trace_view_corners(self, first_sample: int, *, thorough: bool) -> AnyFloats:
        """Trace B's window at `first_sample`, and return the corners of A's image once for each verified second."""
        corners = []
        window = reconstruct_window(self.b.fingerprint, first_sample, self.b.aspect)
        for part in trace_query([window], self.corpus, thorough=thorough).parts:
            relative_corners = normalize_points(
                get_box_corners(self.a.content_box), get_box_inside_bars(part.start_transform.bars)
            )
            part_corners = map_unit_points(part.start_transform.view.corners, relative_corners)
            corners += [part_corners] * round(part.verified_seconds + 0.5)
        return np.array(corners).reshape(-1, 4, 2)

    def interpolate_a_sketches(self, b_samples: Integers, offsets: AnyFloats | float) -> AnyFloats:
        """Return A's sketches, interpolated at `b_samples` under `offsets`, which broadcasts against them."""
        a_positions = self.speed * (b_samples + 0.5) + offsets - 0.5
        lower_indices, fractions = np.floor(a_positions).astype(int), (a_positions % 1).astype(np.float32)[..., None]
        first, second = (self.a.sketches[lower_indices + step] for step in (0, 1))
        second -= first
        second *= fractions
        return np.asarray(np.add(first, second, out=first))


def _compute_informative_keys(sketches: SketchTable) -> tuple[Integers, AnyFloats]:
    """Return the indices and the index keys of the informative samples."""
    masks, keys = [], []
    for batch in iter_batches(len(sketches)):
        batch_sketches = sketches[batch]
        masks.append(compute_informative_mask(batch_sketches))
        keys.append(compute_keys(batch_sketches[masks[-1]]))
    return np.flatnonzero(np.concatenate(masks)), np.concatenate(keys)


def _refine_hits(
    b_sketches: SketchTable, a_sketches: SketchTable, b_samples: Integers, a_samples: Integers
) -> tuple[Integers, AnyFloats, AnyFloats]:
    """For each of `b_samples`, find the most similar sample of A near its hit in `a_samples`.

    Returns the sample indices, their similarities and their sharpness: the margin over the samples a second or more
    away. This is needed because the index holds few samples of static footage.
    """
    best_samples = np.empty_like(a_samples)
    best_similarity, sharpness = np.empty((2, len(a_samples)), np.float32)
    shifts = np.arange(-_REFINE_RADIUS_SAMPLES, _REFINE_RADIUS_SAMPLES + 1)
    is_distant = np.abs(shifts - shifts[:, None]) >= SAMPLE_RATE
    # Hits that are close in A share most of their surroundings, which one matrix product covers.
    for _, group in iter_index_groups(a_samples // _HIT_GROUP_SAMPLES):
        for hits in (group[batch] for batch in iter_batches(len(group))):
            nearby_samples = np.minimum(np.maximum(a_samples[hits, None] + shifts, 0), len(a_sketches) - 1)
            first_sample, rows, sketches = nearby_samples.min(), np.arange(len(hits)), b_sketches[b_samples[hits]]
            all_products = sketches @ a_sketches[first_sample : nearby_samples.max() + 1].T
            products = all_products.take(nearby_samples + (rows * all_products.shape[1] - first_sample)[:, None])
            a_energy = a_sketches.energy_coefficients[0].take(nearby_samples)
            similarity = products / np.sqrt((a_energy + 1e-6) * (np.vecdot(sketches, sketches)[:, None] + 1e-6))
            best_columns = similarity.argmax(axis=1)
            best_samples[hits] = nearby_samples[rows, best_columns]
            best_similarity[hits] = similarity[rows, best_columns]
            sharpness[hits] = best_similarity[hits] - (similarity * is_distant[best_columns]).max(axis=1)
    return best_samples, best_similarity, sharpness


def _estimate_speed(b_samples: Integers, a_samples: Integers, sharpness: AnyFloats) -> float:
    """Return the speed at which sharp hits a few seconds apart most often have the same offset."""
    sharp_hits = np.flatnonzero(sharpness > _MIN_SHARPNESS)
    sharp_hits = sharp_hits[np.unique(b_samples[sharp_hits], return_index=True)[1]]
    b_samples, a_samples = b_samples[sharp_hits], a_samples[sharp_hits]
    first_hits = np.arange(0, len(b_samples), 1 + len(b_samples) // _MAX_SPEED_HITS)
    second_hits = np.searchsorted(b_samples, b_samples[first_hits, None] + _SPEED_INTERVAL_SAMPLES).clip(
        max=len(b_samples) - 1
    )
    b_intervals, a_intervals = (
        (samples[second_hits] - samples[first_hits, None]).ravel() for samples in (b_samples, a_samples)
    )
    weights = np.sqrt(b_intervals.clip(max=_SPEED_INTERVAL_SAMPLES[-1]))
    votes = np.array(
        [(1 - np.abs(a_intervals - speed * b_intervals) / 1.5).clip(0) @ weights for speed in _CANDIDATE_SPEEDS]
    )
    votes[0] = max(votes[0] + _PRIOR_VOTES, _MIN_VOTE_FRACTION * weights.sum())
    votes[1 : 1 + len(_PAL_SPEEDS)] /= _PAL_SPEED_PENALTY
    votes[1 + len(_PAL_SPEEDS) :] /= _OTHER_SPEED_PENALTY
    return float(_CANDIDATE_SPEEDS[votes.argmax()])


def _compute_cell_similarity(
    a_sketches: SketchTable, b_sketches: SketchTable, a_samples: Integers, b_samples: Integers
) -> AnyFloats:
    """Return each cell's cosine similarity over the pairs of `a_samples` and `b_samples`."""
    sums = np.zeros((3, CELL_COUNT), np.float32)
    for batch in iter_batches(len(a_samples)):
        a, b = a_sketches[a_samples[batch]], b_sketches[b_samples[batch]]
        sums += [np.einsum("nc,nc->c", *factors) for factors in ((a, b), (a, a), (b, b))]
    return np.asarray(sums[0] / np.sqrt((sums[1] + 1e-6) * (sums[2] + 1e-6)))


def _find_unoccluded_cells(cell_similarity: AnyFloats, visible_mask: Booleans) -> Booleans:
    """Return the mask of the cells that correlate, as those under a logo or a burnt-in timecode do not."""
    is_occluded = visible_mask & (
        cell_similarity < _OCCLUDED_SIMILARITY_RATIO * np.median(cell_similarity[visible_mask])
    )
    # On a uniform image, a logo also changes the surrounding cells.
    return (
        np.asarray(is_occluded @ build_blur_matrix(SURROUND_SIGMA, cell_similarity.dtype) < _MAX_OCCLUDED_SURROUND)
        & ~is_occluded
    )
