"""Run a residual temporal convolution network in NumPy. The transition detector and the audio classifier use it."""

from collections.abc import Sequence

import numpy as np

from mp7gen.common.arrays import Floats

Weights = dict[str, Floats]


def run_temporal_network(features: Floats, weights: Weights, dilations: Sequence[int]) -> Floats:
    """Map `features`, shape (steps, columns), to a probability for each step and output."""
    state = ((features - weights["mean"]) / weights["spread"]) @ weights["first"] + weights["first_bias"]
    step_count = len(features)
    for layer, dilation in enumerate(dilations):
        activations = np.zeros((step_count + 2 * dilation, state.shape[1]), np.float32)
        np.maximum(state, 0, out=activations[dilation:-dilation])
        for tap, matrix in enumerate(weights["layers"][layer]):
            state += activations[tap * dilation : tap * dilation + step_count] @ matrix
        state += weights["layer_biases"][layer]
    logits = np.maximum(state, 0) @ weights["last"] + weights["last_bias"]
    probabilities: Floats = 0.5 + 0.5 * np.tanh(logits / 2)
    return probabilities
