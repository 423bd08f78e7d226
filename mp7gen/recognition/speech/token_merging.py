"""Shorten the encoder's sequence by averaging neighbouring tokens that are similar.

Whisper has 50 tokens per second, far more than speech has phonemes, and its cost is proportional to their number.
The method follows Bolya et al., "Token merging: your ViT but faster", 2023, restricted to neighbours so that each
token still has a time.
"""

from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Booleans, Floats, Integers

# The depths between which the sequence shrinks, as fractions of the encoder, and the fraction of tokens that remains.
# Chosen on Common Voice sentences with whisper-base.
FIRST_DEPTH, LAST_DEPTH, FINAL_FRACTION = 0.1, 0.5, 0.6
MAX_LAYER_COUNT = 6  # Deeper encoders keep every token: with merging, whisper-large-v3-turbo decoded only repetitions.
EMPTY_WINDOW_FACTOR = 0.4  # A window that is mostly padding needs fewer tokens.


class AudioTokens(NamedTuple):
    """The encoder's sequence. Each token represents one or more consecutive steps of 20 ms."""

    states: Floats  # (tokens, width)
    step_counts: Integers


def _average_groups(tokens: AudioTokens, starts_group: Booleans) -> AudioTokens:
    """Replace each group of consecutive tokens by their mean. `starts_group` is True for a group's first token."""
    indices = np.flatnonzero(starts_group)
    step_counts = np.add.reduceat(tokens.step_counts, indices)
    sums = np.add.reduceat(tokens.states * tokens.step_counts[:, None].astype(np.float32), indices)
    return AudioTokens(sums / step_counts[:, None].astype(np.float32), step_counts)


def merge_similar_tokens(tokens: AudioTokens, target_count: int) -> AudioTokens:
    """Merge the most similar pairs of neighbours until `target_count` tokens remain, or no pair is left."""
    merge_count = len(tokens.states) - target_count
    if merge_count <= 0:
        return tokens
    centred = tokens.states - tokens.states.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    similarities = np.einsum("ij,ij->i", centred[:-1], centred[1:])
    starts_group, is_paired = np.ones(len(centred), bool), [False] * len(centred)
    for index in np.argsort(-similarities, kind="stable").tolist():
        if merge_count and not is_paired[index] and not is_paired[index + 1]:
            is_paired[index] = is_paired[index + 1] = True
            starts_group[index + 1] = False
            merge_count -= 1
    return _average_groups(tokens, starts_group)


def compute_token_fraction(layer_index: int, layer_count: int, audio_fraction: float) -> float:
    """Return the fraction of the tokens that an encoder layer gets, if audio fills `audio_fraction` of the window."""
    if layer_count > MAX_LAYER_COUNT:
        return 1.0
    final_fraction = FINAL_FRACTION * float(np.interp(audio_fraction, [0, 2 / 3], [EMPTY_WINDOW_FACTOR, 1]))
    return float(np.interp(layer_index / layer_count, [FIRST_DEPTH, LAST_DEPTH], [1, final_fraction]))
