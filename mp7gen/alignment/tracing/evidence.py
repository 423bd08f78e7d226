"""Decide whether an aligned range of the query is the same footage as its source, or only resembles it.

The thresholds lie between the altered copies in the queries of benchmarks/yardstick, seed 1, and the most similar
unrelated images in three hours of real footage.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.alignment.tracing.alignment import Alignment
from mp7gen.common.arrays import AnyFloats, Booleans
from mp7gen.fingerprint.index_keys import (
    compute_corner_response,
    compute_cosine_similarity,
    compute_density,
    normalize_vectors,
)
from mp7gen.fingerprint.sketch import CELL_COUNT

GRAPHIC_FLATNESS, COUNTDOWN_FLATNESS = 0.72, 0.5  # minimum flatness of titles and test cards, and of countdowns
# Fractions of a range's samples above which the whole range is graphic, periodic or frozen.
_GRAPHIC_FRACTION, _PERIODIC_FRACTION, _FROZEN_FRACTION = 0.7, 0.5, 0.6
_RETIMED_LOG_SPEED = 0.25  # the absolute log speed above which a copy counts as retimed
_SAME_SHOT_SIMILARITY = 0.7  # similarity across a range's end above which the query's shot continues

# Minimum similarities of the sketches, of their corner responses, and of their motion.
_MIN_SIMILARITY, _MIN_CORNER_SIMILARITY = 0.66, 0.38
_CONTINUATION_SIMILARITY, _CONTINUATION_CORNER_SIMILARITY, _CONTINUATION_MOTION_SIMILARITY = 0.75, 0.5, 0.2
_STATIC_SIMILARITY, _STATIC_CORNER_SIMILARITY = 0.86, 0.62  # where no matching motion supports them
_HIGH_QUERY_MOTION, _HIGH_MOTION_SIMILARITY = 0.08, 0.42  # a query with more motion needs this motion similarity
# Each of these pairs a count of changed cells with a motion similarity.
_LOW_MOTION_CELLS, _LOW_MOTION_SIMILARITY = 12, 0.22  # a lower similarity contradicts a match
# A higher similarity supports a match. The margin shrinks as the count of changed cells grows.
_MOVING_CELLS, _MOVING_SIMILARITY, _MOVING_MARGIN = 25, 0.45, 1.5
_PARTIAL_SHOT_CELLS, _PARTIAL_SHOT_SIMILARITY = 20, 0.6  # required for a range that is only part of a shot
_GRAPHIC_CELLS, _GRAPHIC_SIMILARITY = 150, 0.35
# Roughly the standard deviations by which a match must exceed chance. Natural images with matching motion need fewer,
# because unrelated footage rarely moves in the same way.
_MIN_SIGNIFICANCE, _MIN_SIGNIFICANCE_MOVING = 7.5, 5.8
# A portrait crop has a third of the corners, so a still image needs fewer if it is this similar with no cells masked.
# Unrelated stills of that similarity reached a significance of 4.6 in benchmarks/upright_stills.py, seed 1.
_CLEAN_STILL_SIMILARITY, _MIN_SIGNIFICANCE_CLEAN_STILL = 0.86, 6.5

_PERIODICITY_SAMPLES = 10  # the samples needed to detect a countdown
_SWEEP_MARGIN = 0.35  # a sweeping hand's motion is this much more similar after 1 s than after 0.5 s
# The fraction of cells that a new digit changes, and the change between digits relative to that.
_MIN_DIGIT_CHANGE, _MAX_BETWEEN_DIGITS_RATIO = 0.02, 0.1


@dataclass(frozen=True, slots=True)
class Evidence:
    """Measurements of an aligned range. Similarities are cosines: near 0.9 for a clean copy, near 0 if unrelated."""

    unmasked_similarity: float  # of the sketches
    masked_similarity: float  # the same, without the cells that captions and logos occlude
    corner_similarity: float  # horizons, blobs and lines of text do not share corners by chance
    corner_count: float  # in the source, counting similar sketches once
    motion_similarity: float  # of the sketch differences over half a second
    changed_cell_count: int  # the source's non-zero cells in those differences
    query_motion: float  # the median density of the query's differences, relative to that of its sketches
    is_graphic: bool  # mostly flat, as titles and test cards are
    is_periodic: bool  # the motion repeats each second
    is_countdown: bool  # periodic and fairly flat
    is_frozen: bool  # the source's samples do not change at all
    is_retimed: bool  # the speed clearly differs from 1
    is_reversed: bool
    is_still: bool  # the query is a single image
    is_complete_shot: bool  # it lasts a second, and the query shows something else before and after it

    @property
    def is_plausible(self) -> bool:
        """Whether nothing contradicts the match. The same set on another day has similar images but other motion."""
        if self.query_motion > _HIGH_QUERY_MOTION:
            min_motion_similarity = _HIGH_MOTION_SIMILARITY
        elif self.changed_cell_count >= _LOW_MOTION_CELLS and not self.is_frozen:
            min_motion_similarity = _LOW_MOTION_SIMILARITY
        else:
            min_motion_similarity = -1.0
        return self.masked_similarity >= _MIN_SIMILARITY and self.motion_similarity >= min_motion_similarity

    @property
    def is_plausible_continuation(self) -> bool:
        """Whether the range passes the looser test for one that continues an adjacent window's match."""
        return self.is_plausible or (
            self.masked_similarity >= _CONTINUATION_SIMILARITY
            and self.corner_similarity >= _CONTINUATION_CORNER_SIMILARITY
            and self.motion_similarity >= _CONTINUATION_MOTION_SIMILARITY
        )

    @property
    def has_matching_motion(self) -> bool:
        if self.changed_cell_count < _MOVING_CELLS:
            return False
        return bool(
            self.motion_similarity
            >= _MOVING_SIMILARITY + _MOVING_MARGIN / self.changed_cell_count**0.5 * (1 + self.is_retimed)
        )

    @property
    def static_significance(self) -> float:
        """Roughly the standard deviations by which the similarity of the corners exceeds chance."""
        return math.atanh(min(max(self.corner_similarity, 0), 0.95)) * math.sqrt(self.corner_count)

    @property
    def is_convincing(self) -> bool:
        """Whether the range is sufficient for a match on its own."""
        significance = self.static_significance
        if self.has_matching_motion:
            significance += min(self.changed_cell_count, 1000) ** 0.5 * (self.motion_similarity - 0.5) / 3
        elif (
            self.is_retimed
            or self.is_reversed
            or self.masked_similarity < _STATIC_SIMILARITY
            or self.corner_similarity < _STATIC_CORNER_SIMILARITY
        ):
            return False
        elif not self.is_complete_shot and (
            self.changed_cell_count < _PARTIAL_SHOT_CELLS or self.motion_similarity < _PARTIAL_SHOT_SIMILARITY
        ):
            return False  # different footage can show the same pose briefly
        elif self.is_graphic and (
            self.changed_cell_count < _GRAPHIC_CELLS or self.motion_similarity < _GRAPHIC_SIMILARITY
        ):
            return False  # a sketch is too coarse to distinguish the words of titles
        min_significance = (
            _MIN_SIGNIFICANCE_MOVING if self.has_matching_motion and not self.is_graphic else _MIN_SIGNIFICANCE
        )
        if self.is_still and self.unmasked_similarity >= _CLEAN_STILL_SIMILARITY:
            min_significance = _MIN_SIGNIFICANCE_CLEAN_STILL
        return (
            self.is_plausible
            and self.corner_similarity >= _MIN_CORNER_SIMILARITY
            and significance >= min_significance
            and not self.is_countdown
        )

    @property
    def is_generic(self) -> bool:
        """Whether the range is of a kind that unrelated videos share: a title, a card or a countdown."""
        return self.is_graphic or self.is_periodic or self.is_frozen

    @property
    def score(self) -> float:
        """The match score that users see, from 0 to 1."""
        return float(np.clip((self.unmasked_similarity + self.masked_similarity) / 2 / 0.97, 0, 1))


def measure_evidence(alignment: Alignment, start: float, end: float) -> Evidence | None:
    """Return the evidence for `alignment` from `start` to `end` in query seconds.

    Returns None if the source has no informative sample in that range.
    """
    in_range = (alignment.query_times >= start) & (alignment.query_times < end)
    query_sketches = alignment.query_sketches[in_range]
    source_sketches = alignment.source_sketches[in_range]
    is_informative = alignment.informative_mask[in_range]
    is_periodic = detect_periodic_motion(source_sketches)
    is_countdown = is_periodic & (alignment.flatness[in_range] >= COUNTDOWN_FLATNESS)
    is_other_content = is_informative & ~is_countdown
    # ignore a countdown if there is any other content
    is_informative = is_other_content if is_other_content.any() else is_informative
    weights = np.sqrt(compute_density(source_sketches)) * is_informative
    if not weights.any():
        return None
    query_corners, source_corners = (
        compute_corner_response(sketches[is_informative], alignment.visible_masks[in_range][is_informative])
        for sketches in (query_sketches, source_sketches)
    )
    motion_similarity, changed_cell_count, query_motion = 0.0, 0, 0.0
    lag = min(2, len(query_sketches) - 1)
    if lag and (is_pair_informative := is_informative[lag:] & is_informative[:-lag]).any():
        visible_masks = alignment.visible_masks[in_range]
        query_differences, source_differences = (
            ((sketches[lag:] - sketches[:-lag]) * (visible_masks[lag:] & visible_masks[:-lag]))[is_pair_informative]
            for sketches in (query_sketches, source_sketches)
        )
        # Normalize each difference: a cut would dominate, and adds no information to the sketches on its two sides.
        max_density = np.maximum(compute_density(source_differences), compute_density(query_differences))
        scale = 1 / np.sqrt(max_density + 0.1)[:, None]
        motion_similarity = float(
            compute_cosine_similarity((query_differences * scale).ravel(), (source_differences * scale).ravel())
        )
        changed_cell_count = int(np.count_nonzero(source_differences))
        query_motion = float(
            np.median(compute_density(query_differences)) / (compute_density(query_sketches).mean() + 1e-6)
        )
    return Evidence(
        unmasked_similarity=float(np.average(alignment.unmasked_similarity[in_range], weights=weights)),
        masked_similarity=float(
            np.average(compute_cosine_similarity(query_sketches, source_sketches), weights=weights)
        ),
        corner_similarity=float(compute_cosine_similarity(query_corners.ravel(), source_corners.ravel())),
        corner_count=float(
            CELL_COUNT * compute_density(source_corners).mean() * compute_effective_rank(source_corners) ** 0.5
        ),
        motion_similarity=motion_similarity,
        changed_cell_count=changed_cell_count,
        query_motion=query_motion,
        is_graphic=bool(
            np.average(alignment.flatness[in_range] >= GRAPHIC_FLATNESS, weights=weights) > _GRAPHIC_FRACTION
        ),
        is_periodic=bool(np.average(is_periodic, weights=weights) > _PERIODIC_FRACTION),
        is_countdown=not is_other_content.any(),
        is_frozen=bool(
            is_informative.sum() >= 4
            and np.mean(compute_density(np.diff(source_sketches[is_informative], axis=0)) == 0) > _FROZEN_FRACTION
        ),
        is_retimed=abs(math.log(abs(alignment.transform.time_map.speed))) > _RETIMED_LOG_SPEED,
        is_reversed=alignment.transform.time_map.speed < 0,
        is_still=len(alignment.frame_gains) == 1,
        is_complete_shot=_is_complete_shot(alignment, start, end),
    )


def _is_complete_shot(alignment: Alignment, start: float, end: float) -> bool:
    """Return whether the range lasts a second, and the query's image changes at both of its ends."""
    row_indices = np.flatnonzero((alignment.query_times >= start) & (alignment.query_times < end))
    if len(row_indices) < min(4, len(alignment.query_times)):
        return False
    boundary_pairs = (row_indices[0], row_indices[0] - 3), (row_indices[-1], row_indices[-1] + 3)
    return not any(
        compute_cosine_similarity(alignment.query_sketches[inner_index], alignment.query_sketches[outer_index])
        > _SAME_SHOT_SIMILARITY
        for inner_index, outer_index in boundary_pairs
        if 0 <= outer_index < len(alignment.query_sketches)
    )


def compute_effective_rank(rows: AnyFloats) -> float:
    """Return the effective rank of `rows`: approximately the number of dissimilar rows."""
    directions = normalize_vectors(rows)
    return float((directions**2).sum() ** 2 / max(((directions @ directions.T) ** 2).sum(), 1.0))


def detect_periodic_motion(sketches: AnyFloats) -> Booleans:
    """Return which consecutive `sketches` show a hand that sweeps, or a digit that changes, once per second."""
    if len(sketches) < _PERIODICITY_SAMPLES:
        return np.zeros(len(sketches), bool)
    differences = np.diff(sketches, axis=0)
    one_second_similarity, half_second_similarity = (
        sliding_window_view(
            compute_cosine_similarity(differences[lag:], differences[:-lag]), _PERIODICITY_SAMPLES - 1 - lag
        ).mean(axis=1)
        for lag in (4, 2)
    )
    is_sweeping = one_second_similarity > np.maximum(half_second_similarity, 0) + _SWEEP_MARGIN
    change_windows = sliding_window_view(compute_density(differences), _PERIODICITY_SAMPLES - 1)
    first_second, next_second = change_windows[:, :4], change_windows[:, 4:8]
    peak_changes = np.minimum(first_second, next_second).max(axis=1)
    is_counting = (peak_changes > _MIN_DIGIT_CHANGE) & (
        np.sort(np.maximum(first_second, next_second), axis=1)[:, 1] < _MAX_BETWEEN_DIGITS_RATIO * peak_changes
    )
    return np.asarray(np.convolve(is_sweeping | is_counting, np.ones(_PERIODICITY_SAMPLES)) > 0)
