"""Run the ensemble of temporal convolution networks that scores frames as transitions. `training/` trains it."""

from functools import cache
from importlib.resources import files

import numpy as np

from mp7gen.analysis.temporal_network import Weights, run_temporal_network
from mp7gen.common.arrays import Floats
from mp7gen.model import TransitionKind

DILATIONS = (1, 2, 4, 8, 16, 48, 24, 2)
RECEPTIVE_RADIUS = sum(DILATIONS)  # A score depends on this many frames on either side.
# Output columns: the frame follows a cut; is inside a gradual transition; is in its middle half; and one column for
# each of GRADUAL_KINDS.
CUT_OUTPUT, GRADUAL_OUTPUT, MIDDLE_OUTPUT, KIND_OUTPUTS = 0, 1, 2, slice(3, 7)
GRADUAL_KINDS = TransitionKind.DISSOLVE, TransitionKind.FADE, TransitionKind.WIPE, TransitionKind.GRADUAL


@cache
def load_weights() -> Weights:
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as arrays:
        return {name: values.astype(np.float32) for name, values in arrays.items()}


def compute_scores(features: Floats, weights: Weights) -> Floats:
    """Map `features`, shape (frames, columns), to probabilities of shape (frames, 7).

    The result is the median over the networks, which are stacked along the first axis of each array in `weights`.
    """
    members = [dict(zip(weights, arrays, strict=True)) for arrays in zip(*weights.values(), strict=True)]
    # Each network misses different transitions, which would lower a mean.
    scores = [run_temporal_network(features, member, DILATIONS) for member in members]
    median: Floats = np.sort(scores, axis=0)[len(members) // 2]
    return median


class WindowScorer:
    """Score overlapping windows, reusing scores whose whole receptive field was in the previous window."""

    def __init__(self) -> None:
        self._cached_scores = np.empty((0, KIND_OUTPUTS.stop), np.float32)

    def score_window(self, features: Floats) -> Floats:
        start = max(len(self._cached_scores) - RECEPTIVE_RADIUS, 0)
        new_scores = compute_scores(features[start:], load_weights())[len(self._cached_scores) - start :]
        self._cached_scores = np.concatenate([self._cached_scores, new_scores])
        return self._cached_scores

    def keep_overlap(self, overlap_frames: int) -> None:
        """Prepare for a window that starts with the last `overlap_frames` frames of the previous one."""
        self._cached_scores = self._cached_scores[len(self._cached_scores) - overlap_frames : -RECEPTIVE_RADIUS]
