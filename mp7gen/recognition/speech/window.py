"""Pack utterances into Whisper's 30-second window, and convert between window time and media time."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from mp7gen.recognition.speech.mel_spectrogram import SAMPLE_RATE, WINDOW_SECONDS
from mp7gen.recognition.speech.utterances import Utterance
from mp7gen.recognition.speech.vad import amplify_quiet_audio
from mp7gen.recognition.speech.word_alignment import Word

SEPARATOR_SAMPLES = SAMPLE_RATE // 10  # silence between the utterances of a window
MAX_WINDOW_SAMPLES = (WINDOW_SECONDS - 1) * SAMPLE_RATE  # The padding shows the decoder where the speech ends.
MIN_WINDOW_FILL = 0.85


def count_utterances_to_pack(utterances: list[Utterance]) -> int:
    """Return how many of `utterances` make the next window, or 0 if they all fit and more may follow.

    The window ends at the longest pause near its end, which is the most likely end of a sentence.
    """
    offsets = list(accumulate(len(utterance.samples) + SEPARATOR_SAMPLES for utterance in utterances))
    max_count = bisect_right(offsets, MAX_WINDOW_SAMPLES)
    if max_count == len(utterances):
        return 0
    min_count = min(bisect_right(offsets, MIN_WINDOW_FILL * MAX_WINDOW_SAMPLES) + 1, max_count)
    return max(range(max_count, min_count - 1, -1), key=lambda n: utterances[n].start - utterances[n - 1].end)


class Window:
    """The concatenated audio of some utterances."""

    def __init__(self, utterances: list[Utterance]) -> None:
        self.utterances = utterances
        parts = [np.pad(amplify_quiet_audio(utterance.samples), (0, SEPARATOR_SAMPLES)) for utterance in utterances]
        self.samples = np.concatenate(parts)[:-SEPARATOR_SAMPLES]
        self.seconds = len(self.samples) / SAMPLE_RATE
        # The start of each utterance in window time, followed by the end of the last separator.
        self.offsets = [0.0, *accumulate(len(part) / SAMPLE_RATE for part in parts)]

    def find_utterance_index(self, word: Word) -> int:
        """Return the index of the utterance that contains `word`, whose times are in window time.

        A word's interval may include the pause before it, or the one after it if it has punctuation.
        """
        middle = (word.start + word.end) / 2
        seconds = max(middle, word.end - 0.15) if word.text[-1:].isalnum() else middle
        return min(bisect_right(self.offsets, seconds), len(self.utterances)) - 1

    def shift_to_media_time(self, word: Word) -> Word:
        """Convert the times of `word` from window time to media time, clamped to its utterance."""
        index = self.find_utterance_index(word)
        utterance, offset = self.utterances[index], self.offsets[index]
        start, end = (min(utterance.start + max(time - offset, 0), utterance.end) for time in (word.start, word.end))
        return word._replace(start=start, end=end)

    def slice_utterances(self, start_seconds: float, end_seconds: float) -> Iterator[Utterance]:
        """Yield the part of each utterance that lies between two window times."""
        for utterance, offset in zip(self.utterances, self.offsets, strict=False):
            first, stop = (max(round((time - offset) * SAMPLE_RATE), 0) for time in (start_seconds, end_seconds))
            if len(samples := utterance.samples[first:stop]):
                yield utterance._replace(start=utterance.start + first / SAMPLE_RATE, samples=samples)
