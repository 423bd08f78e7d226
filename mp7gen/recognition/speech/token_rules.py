"""Restrict the decoder's next token: Whisper's grammar of timestamps, and no repetition loops.

The text comes in segments, each between a start and an end timestamp. The timestamps are not used as times, but they
keep the decoder from losing its position in the audio.
"""

from collections.abc import Iterator

import numpy as np

from mp7gen.common.arrays import Floats

MAX_INITIAL_STEPS = 50  # A window starts with speech. Limiting later gaps too made the decoder repeat itself.
MIN_SEGMENT_STEPS = 15  # No segment starts closer than this to the end of the audio.
MAX_REPETITIONS, MAX_REPEATED_TOKENS = 3, 9  # A phrase may repeat within either limit. Beyond both it is a loop.


def _find_loop_tokens(tokens: list[int]) -> Iterator[int]:
    """Yield each token that would continue a repetition loop at the end of `tokens`."""
    for period in range(1, len(tokens) // 2 + 1):
        if tokens[-1] == tokens[-1 - period]:
            count = 2 if period >= MAX_REPEATED_TOKENS else max(MAX_REPETITIONS, -(-MAX_REPEATED_TOKENS // period))
            if tokens[-period * count :] == tokens[-period:] * count:
                yield tokens[-period]


class TokenRules:
    """The rules for one window of `step_count` steps. Text tokens are below `end_token`."""

    def __init__(self, end_token: int, first_timestamp: int, step_count: int) -> None:
        self._end_token, self._first_timestamp = end_token, first_timestamp
        self._last_start_timestamp = first_timestamp + max(step_count - MIN_SEGMENT_STEPS, 0)

    def restrict_tokens(self, tokens: tuple[int, ...], log_probabilities: Floats) -> None:
        """Set the `log_probabilities` of the tokens that cannot follow `tokens` to -inf, in place.

        Of the allowed timestamps, only the most probable remains, with the probability of them all.
        """
        end_token = self._end_token
        timestamps = [token for token in tokens if token > end_token]
        first, stop = (timestamps or [self._first_timestamp])[-1], len(log_probabilities)
        if len(timestamps) % 2 == 0:  # between segments
            log_probabilities[: end_token if tokens else end_token + 1] = -np.inf
            stop = min(stop if tokens else first + MAX_INITIAL_STEPS, self._last_start_timestamp) + 1
        elif tokens[-1] > end_token:  # at the start of a segment
            log_probabilities[end_token], stop = -np.inf, first
        else:
            first += 1
            log_probabilities[list(_find_loop_tokens([token for token in tokens if token < end_token]))] = -np.inf
        allowed = log_probabilities[first:stop].copy()
        log_probabilities[end_token + 1 :] = -np.inf
        if len(allowed):
            log_probabilities[first + allowed.argmax()] = np.logaddexp.reduce(allowed)
