"""Detect the language of each utterance of a window, from one run of the encoder."""

from itertools import pairwise

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.recognition.speech.whisper import STEP_SECONDS, EncodedAudio, WhisperModel
from mp7gen.recognition.speech.window import Window

# Whisper often confuses related languages in a short utterance. With these values, an isolated utterance changes the
# language only if it is long and the surrounding language has a probability below 0.0015.
LANGUAGE_CHANGE_COST = 3.0  # in nats
MIN_PROBABILITY = 1e-3
FULL_WEIGHT_SECONDS = 3.0  # A shorter utterance counts proportionally less.


def classify_utterances(model: WhisperModel, audio: EncodedAudio, window: Window) -> tuple[Floats, Floats]:
    """Return the probabilities of `model.languages` for each utterance, and each one's probability of no speech.

    For each utterance, the decoder attends only to that utterance and to the padding.
    """
    end_seconds = np.cumsum(audio.step_counts) * STEP_SECONDS
    is_padding = end_seconds > window.seconds
    is_visible = np.array([(start < end_seconds) & (end_seconds <= end) for start, end in pairwise(window.offsets)])
    bias = np.where(is_visible | is_padding, audio.attention_bias, np.float32(-np.inf))
    log_probabilities = model.run_decoder(audio, bias, np.full((len(bias), 1), model.tokens.start)).log_probabilities
    probabilities = np.exp(log_probabilities[:, list(model.tokens.id_by_language.values()) or [0]]) + 1e-30
    return probabilities / probabilities.sum(axis=1, keepdims=True), np.exp(
        log_probabilities[:, model.tokens.no_speech]
    )


def choose_languages(probabilities: Floats, durations: list[float], previous_index: int | None) -> list[int]:
    """Return the index of each utterance's language, by Viterbi decoding with a cost for each change.

    `previous_index` is the language before the first utterance, if any.
    """
    weights = np.minimum(np.array(durations) / FULL_WEIGHT_SECONDS, 1)
    utterance_costs = -np.log(probabilities + MIN_PROBABILITY) * weights[:, None]
    costs = np.full(probabilities.shape[1], LANGUAGE_CHANGE_COST)
    if previous_index is not None:
        costs[previous_index] = 0
    cost_history = []
    for row in utterance_costs:
        costs = np.minimum(costs, costs.min() + LANGUAGE_CHANGE_COST) + row
        cost_history.append(costs)
    indices = [int(costs.argmin())]
    for costs in reversed(cost_history[:-1]):
        is_unchanged = costs[indices[-1]] <= costs.min() + LANGUAGE_CHANGE_COST
        indices.append(indices[-1] if is_unchanged else int(costs.argmin()))
    return indices[::-1]
