"""Find the time of each word from the decoder's cross-attention, by dynamic time warping."""

from itertools import groupby, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from mp7gen.common.arrays import Floats, Integers
from mp7gen.recognition.speech.beam_search import Hypothesis
from mp7gen.recognition.speech.whisper import STEP_SECONDS, EncodedAudio, WhisperModel

SMOOTHING_STEPS = 5
OVERRUN_STEPS = 25  # Tokens may align with this much of the padding, which shows that they were not spoken.
# A token's interval includes adjacent pauses. It is cut to this many steps around the peak of its attention.
MAX_STEPS_BEFORE_PEAK, MAX_STEPS_AFTER_PEAK = 15, 20
# A token is misaligned if its attention in its own interval is below this fraction of its maximum. A run of such words
# repeats or anticipates another part of the window.
MIN_ATTENTION_FRACTION, MIN_MISALIGNED_WORDS = 0.25, 3


class Word(NamedTuple):
    """A transcribed word, with its times in seconds and the mean probability of its tokens."""

    start: float
    end: float
    text: str  # includes the leading space
    probability: float


def align_tokens(weights: Floats) -> Integers:
    """Return the first step of each token, given attention `weights` of shape (token, head, step)."""
    standardised = (weights - weights.mean(axis=0)) / (weights.std(axis=0) + 1e-9)
    scores = cv2.blur(np.ascontiguousarray(standardised.mean(axis=1)), (SMOOTHING_STEPS, 1))
    cumulative_scores = np.pad(np.cumsum(scores, axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    # totals[step] is the best score of the tokens so far, if the last of them ends before `step`.
    totals, entry_scores = cumulative_scores[0], []
    for token_scores in cumulative_scores[1:]:
        entry_scores.append(totals - token_scores)
        totals = token_scores + np.maximum.accumulate(entry_scores[-1])
    start_steps = [scores.shape[1]]
    for token_entry_scores in reversed(entry_scores):
        start_steps.append(int(token_entry_scores[: start_steps[-1] + 1].argmax()))
    return np.array([0, *start_steps[:0:-1]])


def build_words(model: WhisperModel, audio: EncodedAudio, hypothesis: Hypothesis, language: str) -> list[Word]:
    """Return the words of `hypothesis` that align with the audio, with times from the start of `audio`."""
    indices = [index for index, token in enumerate(hypothesis.tokens) if token < model.tokens.end]
    tokens = [hypothesis.tokens[index] for index in indices]
    probabilities = np.exp(hypothesis.log_probabilities)[indices]
    # The token after the last word gives that word's end.
    token_weights = np.array(hypothesis.alignment_weights)[[*indices, indices[-1] + 1]]
    token_weights /= audio.step_counts
    weights = np.repeat(token_weights, audio.step_counts, axis=2)[:, :, : audio.audio_step_count + OVERRUN_STEPS]
    start_steps, mean_weights = align_tokens(weights).clip(max=weights.shape[2] - 1).tolist(), weights.mean(axis=1)
    peak_steps = [
        start + int(mean_weights[index, start : stop + 1].argmax())
        for index, (start, stop) in enumerate(pairwise(start_steps))
    ]
    peak_weights = mean_weights[np.arange(len(tokens)), peak_steps]
    is_aligned = peak_weights >= MIN_ATTENTION_FRACTION * mean_weights[:-1, : audio.audio_step_count].max(axis=1)
    words = []
    for first, stop in pairwise(model.tokens.find_word_boundaries(tokens, language)):
        last = stop - 1
        while last > first and not model.tokens.decode_tokens([tokens[last]]).strip(" .,;:?!\"'"):
            last -= 1  # Punctuation aligns with the pause that follows.
        start_step = max(start_steps[first], peak_steps[first] - MAX_STEPS_BEFORE_PEAK)
        end_step = min(start_steps[stop], peak_steps[last] + MAX_STEPS_AFTER_PEAK)
        probability = float(probabilities[first:stop].mean())
        text = model.tokens.decode_tokens(tokens[first:stop])
        word = Word(start_step * STEP_SECONDS, end_step * STEP_SECONDS, text, probability)
        words.append((bool(is_aligned[first : last + 1].any()), word))
    runs = ((is_run_aligned, [*run]) for is_run_aligned, run in groupby(words, lambda pair: pair[0]))
    return [
        word for is_run_aligned, run in runs if is_run_aligned or len(run) < MIN_MISALIGNED_WORDS for _, word in run
    ]
