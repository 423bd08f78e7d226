"""Combine the network's scores and the watershed's candidates into shot boundaries.

The thresholds were chosen on the real clips, each scored by the network that was trained without it, and on the shipped
networks' scores for generated slides and dissolves.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from mp7gen.analysis.transitions import continuity, network, watershed
from mp7gen.analysis.transitions.shot_boundary import (
    MAX_UNRELATED_CORRELATION,
    MIN_SHOT_SECONDS,
    BoundarySignals,
    ShotBoundary,
    classify_fade,
    suppress_close_boundaries,
)
from mp7gen.common.arrays import Floats, find_true_runs
from mp7gen.model import TransitionKind

# The score that a cut needs if the watershed proposed it as a candidate, and if it did not.
MIN_CANDIDATE_CUT_SCORE, MIN_NON_CANDIDATE_CUT_SCORE = 0.4, 0.75
# Gradual transitions need a higher score, as they are far more common in the training data than in real footage.
MIN_GRADUAL_SCORE = 0.75
# Motion lowers a transition's score, so a weak one is accepted if its two sides share no content. It extends over the
# frames above WEAK_EXTENT_SCORE. A subject that passes the lens imitates a wipe, but usually for fewer frames.
MIN_WEAK_SCORE, WEAK_EXTENT_SCORE, MIN_WEAK_DISSOLVE_FRAMES, MIN_WEAK_WIPE_FRAMES = 0.55, 0.2, 6, 12
# A gradual transition between frames with a higher correlation is a lighting change, unless it reaches this score.
SAME_VIEW_CORRELATION, MIN_SAME_VIEW_GRADUAL_SCORE = 0.7, 0.99
GRADUAL_EXTENT_SCORE = 0.4  # A gradual transition extends over the frames that score more.
# Hysteresis: a transition's middle is a run above the first value that exceeds the second.
MIDDLE_THRESHOLDS = 0.25, 0.6
# An mDFD peak above HARD_CUT_RATIO times its neighbours plus HARD_CUT_MARGIN is a cut if the frames are unrelated.
HARD_CUT_RATIO, HARD_CUT_MARGIN, HARD_CUT_SCORE = 3, 8, 0.6
# So is an mDFD that no real shot reached, even at one frame per second, after an interval too long for a flash.
MAX_MOTION_MDFD, MAX_FLASH_SECONDS = 200, 0.25


def _build_gradual_boundary(scores: Floats, first: int, end: int) -> ShotBoundary:
    gradual_scores = scores[first:end, network.GRADUAL_OUTPUT]
    kind = network.GRADUAL_KINDS[int(np.argmax(gradual_scores @ scores[first:end, network.KIND_OUTPUTS]))]
    upper_half_scores = np.sort(gradual_scores)[(end - first) // 2 :]
    return ShotBoundary(first, end, kind, confidence=float(upper_half_scores.mean()))


def _iter_gradual_boundaries(scores: Floats) -> Iterator[ShotBoundary]:
    gradual_scores, middle_scores = scores[:, network.GRADUAL_OUTPUT], scores[:, network.MIDDLE_OUTPUT]
    for first, end in find_true_runs(gradual_scores > GRADUAL_EXTENT_SCORE):
        # Transitions may be adjacent, with no frame between them, but each has its own middle.
        runs = ((a + first, b + first) for a, b in find_true_runs(middle_scores[first:end] > MIDDLE_THRESHOLDS[0]))
        middle_runs = [(a, b) for a, b in runs if middle_scores[a:b].max() > MIDDLE_THRESHOLDS[1]]
        split_frames = [b + int(np.argmin(gradual_scores[b:a])) for (_, b), (a, _) in itertools.pairwise(middle_runs)]
        for start, stop in itertools.pairwise([first, *split_frames, end]):
            yield _build_gradual_boundary(scores, start, stop)


def _iter_weak_boundaries(scores: Floats, boundaries: list[ShotBoundary]) -> Iterator[ShotBoundary]:
    """Yield the gradual boundaries with low and uneven `scores` that contain none of `boundaries`."""
    gradual_scores = scores[:, network.GRADUAL_OUTPUT]
    for first, end in find_true_runs(gradual_scores > WEAK_EXTENT_SCORE):
        if not any(first <= boundary.frame <= end for boundary in boundaries):
            rows = first + np.flatnonzero(gradual_scores[first:end] >= gradual_scores[first:end].max() / 2)
            candidate = _build_gradual_boundary(scores, int(rows[0]), int(rows[-1]) + 1)
            min_frames = MIN_WEAK_DISSOLVE_FRAMES if candidate.kind is TransitionKind.DISSOLVE else MIN_WEAK_WIPE_FRAMES
            if candidate.confidence >= MIN_WEAK_SCORE and candidate.end - candidate.first >= min_frames:
                yield candidate


def _is_valid_gradual(boundary: ShotBoundary, cut_frames: list[int], signals: BoundarySignals) -> bool:
    if boundary.kind is TransitionKind.FADE:
        return boundary.confidence >= MIN_GRADUAL_SCORE
    if signals.compute_correlation(boundary.first - 1, boundary.end) > SAME_VIEW_CORRELATION:
        return boundary.confidence >= MIN_SAME_VIEW_GRADUAL_SCORE
    return not continuity.is_continuous_through_gradual(boundary, cut_frames, signals)


def _find_gradual_boundaries(scores: Floats, cuts: list[ShotBoundary], signals: BoundarySignals) -> list[ShotBoundary]:
    candidates = [boundary for boundary in _iter_gradual_boundaries(scores) if boundary.confidence >= MIN_GRADUAL_SCORE]
    weak_boundaries = _iter_weak_boundaries(scores, cuts + candidates)
    classified = (classify_fade(boundary, signals) for boundary in sorted([*candidates, *weak_boundaries]))
    cut_frames = [cut.frame for cut in cuts]
    valid_boundaries = [boundary for boundary in classified if _is_valid_gradual(boundary, cut_frames, signals)]
    return continuity.separate_adjoining_graduals(valid_boundaries, signals)


def _find_hard_cuts(signals: BoundarySignals) -> list[int]:
    """Return the frames that change too abruptly for motion. They are cuts regardless of the network's score."""
    mdfd = signals.mdfd
    neighbour_max = np.maximum.reduce([mdfd[:-4], mdfd[1:-3], mdfd[3:-1], mdfd[4:]])
    is_hard_cut = (mdfd > MAX_MOTION_MDFD) & (signals.intervals > MAX_FLASH_SECONDS)
    is_hard_cut[2:-2] |= mdfd[2:-2] > HARD_CUT_MARGIN + HARD_CUT_RATIO * neighbour_max
    return [
        frame
        for frame in np.flatnonzero(is_hard_cut).tolist()
        if signals.compute_correlation(frame - 1, frame) < MAX_UNRELATED_CORRELATION
    ]


def _find_field_blended_cuts(signals: BoundarySignals) -> list[int]:
    """Return the hard cuts that fall between two fields and so peak on two frames, as the second frame of each."""
    mdfd = signals.mdfd
    neighbour_max = np.maximum.reduce([mdfd[:-5], mdfd[1:-4], mdfd[4:-1], mdfd[5:]])
    peaks = np.flatnonzero(np.minimum(mdfd[2:-3], mdfd[3:-2]) > HARD_CUT_MARGIN + HARD_CUT_RATIO * neighbour_max) + 3
    return [
        frame
        for frame in peaks.tolist()
        if signals.intervals[frame] < MIN_SHOT_SECONDS
        # Excludes a flash.
        and signals.compute_correlation(frame - 2, frame) < MAX_UNRELATED_CORRELATION
        and signals.compute_correlation(frame - 1, frame) > MAX_UNRELATED_CORRELATION
    ]


def _compute_cut_scores(scores: Floats) -> Floats:
    """Return each frame's cut score plus any isolated gradual score, since a one-frame gradual transition is a cut."""
    gradual_scores = np.pad(scores[:, network.GRADUAL_OUTPUT], 1)
    neighbour_max = np.maximum(gradual_scores[:-2], gradual_scores[2:])
    is_below_threshold = gradual_scores[1:-1] < MIN_GRADUAL_SCORE
    single_frame_scores = np.maximum(gradual_scores[1:-1] - neighbour_max, 0) * is_below_threshold
    cut_scores: Floats = np.minimum(scores[:, network.CUT_OUTPUT] + single_frame_scores, 1)
    return cut_scores


def verify_boundaries(scores: Floats, signals: BoundarySignals) -> list[ShotBoundary]:
    """Return the sorted boundaries in `signals`, given `scores` from `network.compute_scores`."""
    cut_scores = _compute_cut_scores(scores)
    hard_cuts = _find_hard_cuts(signals) + _find_field_blended_cuts(signals)
    cut_scores[hard_cuts] = np.maximum(cut_scores[hard_cuts], HARD_CUT_SCORE)
    # At a low frame rate a shot may be a single frame, and the watershed cannot propose both of its ends.
    is_candidate = signals.intervals > 2 * MIN_SHOT_SECONDS
    for frame in watershed.find_candidates(signals.mdfd):
        is_candidate[max(frame - 1, 0) : frame + 2] = True  # A cut between two fields may peak on either frame.
    min_scores = np.where(is_candidate, MIN_CANDIDATE_CUT_SCORE, MIN_NON_CANDIDATE_CUT_SCORE)
    candidates = (
        ShotBoundary(frame, frame, TransitionKind.CUT, float(cut_scores[frame]))
        for frame in np.flatnonzero(cut_scores >= min_scores).tolist()
    )
    cuts = [
        cut for cut in candidates if cut.frame in hard_cuts or not continuity.is_continuous_through_cut(cut, signals)
    ]
    return suppress_close_boundaries(cuts + _find_gradual_boundaries(scores, cuts, signals), signals.intervals)
