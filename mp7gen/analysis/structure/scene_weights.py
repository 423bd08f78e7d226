"""The weight of each kind of evidence in the score of a scene boundary, which is on the scale of log odds."""

from collections.abc import Mapping

import numpy as np

from mp7gen.common.arrays import Array

# Fitted by `benchmarks/scene_weights.py`, on three films with people's scenes and on compilations of real clips.
FITTED_WEIGHTS = {
    "bias": -4.1,
    "setup": 1.8,
    "colour": 0.4,
    "texture": 1.3,
    "audio": 1.4,
    "pace": 0.8,
    "continued_speech": -0.7,
}
# Not fitted, because the labelled films have too few examples. All but the first follow film convention.
FIXED_WEIGHTS = {
    "source_change": 4.0,  # Cancels the bias. Chosen on compilations of real clips; more splits fast-cut trailers.
    "transition": 3.5,  # An isolated fade is nearly enough on its own.
    "embedding": 0.3,  # Low, because it mostly repeats "setup".
    "continued_cards": -4.0,
    "continued_titles": -2.0,
    "title_card": 2.0,
    "continued_sentence": -1.0,
}


def compute_scores(features: Mapping[str, Array], weights: Mapping[str, float] = FITTED_WEIGHTS) -> Array:
    """Return the weighted sum of `features`, each of which has one value per shot."""
    all_weights = {**FIXED_WEIGHTS, **weights}
    scores: Array = np.sum([all_weights[name] * values for name, values in features.items()], axis=0)
    return scores
