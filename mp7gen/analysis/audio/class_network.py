"""Run the network that scores each step as speech and as music. `training/audio_fit.py` fits it."""

from functools import cache
from pathlib import Path

import numpy as np

from mp7gen.analysis.temporal_network import Weights, run_temporal_network
from mp7gen.common.arrays import Floats

DILATIONS = (1, 2, 4, 8, 12, 1)
RECEPTIVE_RADIUS = sum(DILATIONS)  # A score depends on the features of this many steps on either side.
WEIGHTS_PATH = Path(__file__).with_name("class_weights.npz")


@cache
def load_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as arrays:
        return {name: values.astype(np.float32) for name, values in arrays.items()}


def compute_probabilities(features: Floats) -> Floats:
    """Map `features`, shape (steps, columns), to the probabilities of speech and of music, shape (steps, 2)."""
    return run_temporal_network(features, load_weights(), DILATIONS)
