"""Weigh a candidate boundary's score against the evidence that one shot continues through it.

The weights come from logistic regressions: for gradual transitions, on the candidates in the real films and clips and
in splices of their shots; for cuts, on copies of that footage at 2 to 5 frames per second.
"""

import math
from dataclasses import replace

import numpy as np

from mp7gen.analysis.transitions.patch_matching import compute_match_strength
from mp7gen.analysis.transitions.shot_boundary import EXTENT_TOLERANCE_FRAMES, BoundarySignals, ShotBoundary
from mp7gen.model import TransitionKind

MATCH_NOISE_FLOOR, MDFD_NOISE_FLOOR = 0.2, 2
# The log-odds that a score must reach are the bias, plus each weight times the logarithm of its measure.
GRADUAL_BIAS, GRADUAL_MATCH_WEIGHT = 1.3, 2.85
CUT_BIAS, CUT_MATCH_WEIGHT, CUT_MOTION_WEIGHT = -1.08, 2.31, 0.6
# This score always suffices, because a jump cut or a dissolve may join two shots of the same view.
CERTAIN_SCORE = 0.975
LOW_RATE_INTERVAL_SECONDS = 0.15  # Over a longer interval, motion can outrun the motion estimator.
# An image that lasts longer is a slide or a still, recorded only on change. The weights were not fitted on those.
MAX_CAMERA_INTERVAL_SECONDS = 1.5
MOTION_RADIUS_FRAMES = 4
MAX_STILL_MDFD = 0.5  # In grey levels. A slide or a still changes by less between its frames.
MAX_UNRELATED_MATCH_STRENGTH = 0.9  # About nine tenths of the real boundaries are below this.


def _compute_log_match(signals: BoundarySignals, first_frame: int, second_frame: int) -> float:
    return math.log(compute_match_strength(signals.luma[first_frame], signals.luma[second_frame]) + MATCH_NOISE_FLOOR)


def _compute_log_odds(score: float) -> float:
    return math.log(score / (1 - score))


def is_continuous_through_gradual(boundary: ShotBoundary, cut_frames: list[int], signals: BoundarySignals) -> bool:
    """Return whether the frames on either side of the gradual `boundary` share too much content for its score."""
    if boundary.confidence >= CERTAIN_SCORE:
        return False
    margin = 2 + (boundary.end - boundary.first) // 4  # The detected extent often omits the faint ends.
    before = max([0, boundary.first - margin, *(frame for frame in cut_frames if frame < boundary.first)])
    stop = min([len(signals.luma), boundary.end + margin, *(frame for frame in cut_frames if frame > boundary.end)])
    min_log_odds = GRADUAL_BIAS + GRADUAL_MATCH_WEIGHT * _compute_log_match(signals, before, stop - 1)
    return _compute_log_odds(boundary.confidence) < min_log_odds


def is_continuous_through_cut(cut: ShotBoundary, signals: BoundarySignals) -> bool:
    """Return whether `cut` is only a large step of the camera or the subject, at a few images per second."""
    frame = cut.frame
    is_low_rate = LOW_RATE_INTERVAL_SECONDS <= signals.intervals[frame] <= MAX_CAMERA_INTERVAL_SECONDS
    if frame == 0 or cut.confidence >= CERTAIN_SCORE or not is_low_rate:
        return False
    if np.delete(signals.mdfd[frame - 1 : frame + 2], 1).max() < MAX_STILL_MDFD:
        return False  # Nothing moves, and consecutive slides share their template.
    nearby_mdfd = signals.mdfd[max(frame - MOTION_RADIUS_FRAMES, 1) : frame + MOTION_RADIUS_FRAMES + 1]
    min_log_odds = (
        CUT_BIAS
        + CUT_MATCH_WEIGHT * _compute_log_match(signals, frame - 1, frame)
        + CUT_MOTION_WEIGHT * math.log(float(np.median(nearby_mdfd)) + MDFD_NOISE_FLOOR)
    )
    return _compute_log_odds(cut.confidence) < min_log_odds


def _has_shot_between(first: ShotBoundary, second: ShotBoundary, signals: BoundarySignals) -> bool:
    """Return whether two adjoining gradual boundaries are separate transitions, and not the halves of one."""
    if first.kind is second.kind is TransitionKind.FADE:
        return False
    if min(first.end - first.first, second.end - second.first) <= EXTENT_TOLERANCE_FRAMES:
        return False
    middle = signals.luma[second.first]
    outer_frames = signals.luma[max(first.first - 1, 0)], signals.luma[min(second.end, len(signals.luma) - 1)]
    return all(compute_match_strength(middle, frame) < MAX_UNRELATED_MATCH_STRENGTH for frame in outer_frames)


def separate_adjoining_graduals(boundaries: list[ShotBoundary], signals: BoundarySignals) -> list[ShotBoundary]:
    """Shorten those of the sorted gradual `boundaries` that adjoin, to leave two frames for the shot between them."""
    separated = list(boundaries)
    for index in range(len(separated) - 1):
        first, second = separated[index : index + 2]
        if second.first - first.end < 2 and _has_shot_between(first, second, signals):
            separated[index : index + 2] = replace(first, end=first.end - 1), replace(second, first=second.first + 1)
    return separated
