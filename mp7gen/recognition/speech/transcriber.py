"""Transcribe an audio stream into timed lines, and discard those that are probably not speech."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import fmean

from mp7gen.common.arrays import Floats
from mp7gen.parallel.threads import limit_blas_threads
from mp7gen.recognition.base import RecognizedSegment, RecognizedWord
from mp7gen.recognition.speech.beam_search import search_tokens
from mp7gen.recognition.speech.language_detection import choose_languages, classify_utterances
from mp7gen.recognition.speech.lines import split_into_lines
from mp7gen.recognition.speech.utterances import Utterance, UtteranceSegmenter
from mp7gen.recognition.speech.vad import VoiceDetector
from mp7gen.recognition.speech.vocabulary import build_term_trie
from mp7gen.recognition.speech.whisper import EncodedAudio, WhisperModel
from mp7gen.recognition.speech.window import Window, count_utterances_to_pack
from mp7gen.recognition.speech.word_alignment import Word, build_words

# The least mean probability of a line's words. Laughter, grunts and cries scored 0.1 to 0.5, but so does a real
# sentence with unfamiliar names. The lower limit is therefore for a long line that the VAD is certain of.
MIN_LINE_CONFIDENCE, MIN_SENTENCE_CONFIDENCE, MIN_SENTENCE_WORDS = 0.5, 0.3, 6
MIN_UNCLEAR_CONFIDENCE = 0.65  # whisper-large-v3-turbo gave 0.51 to "Thank you." for a noise in Big Buck Bunny.
MAX_NO_SPEECH_PROBABILITY = 0.6  # Whisper's default threshold
MAX_TOKENS_PER_SECOND, MAX_TOKENS = 16, 440  # Faster than speech in any script, and the decoder's limit.
MIN_SKIPPED_SECONDS = 1.8  # This much speech without a word is transcribed again, by itself.
# A last word is an invented continuation if it starts this close to the end of the audio, or a little earlier and the
# model doubts it.
MIN_LAST_WORD_SECONDS, MIN_DOUBTFUL_LAST_WORD_SECONDS, MIN_LAST_WORD_PROBABILITY = 0.1, 0.25, 0.5
_NON_SPEECH = re.compile(r"\s*([\[(*\u266a].*|\W*)")  # "[Music]", or text with no word


class Transcriber:
    """Transcribes one audio stream.

    `language` is a code such as "de", or None to detect it for each utterance. `vocabulary` has names and terms whose
    spelling is preferred.
    """

    def __init__(self, model: WhisperModel, language: str | None, vocabulary: Iterable[str] = ()) -> None:
        if language:
            model.check_language(language)
        self._model, self._given_language = model, language
        self._terms = build_term_trie(vocabulary, model.tokens.encode_text)
        self._segmenter = UtteranceSegmenter(VoiceDetector().compute_speech_probabilities)
        self._pending_utterances: list[Utterance] = []
        self._language_index: int | None = None  # of the latest utterance
        self._lines: list[RecognizedSegment] = []

    def process_audio(self, start_seconds: float, samples: Floats) -> None:
        self._pending_utterances += self._segmenter.add_samples(start_seconds, samples)
        self._transcribe_pending_utterances(is_final=False)

    def build_result(self) -> list[RecognizedSegment]:
        """Transcribe the buffered audio, and return all lines."""
        self._pending_utterances += self._segmenter.flush_buffer()
        self._transcribe_pending_utterances(is_final=True)
        return self._lines

    def _transcribe_pending_utterances(self, *, is_final: bool) -> None:
        pending = self._pending_utterances
        while count := count_utterances_to_pack(pending) or (len(pending) if is_final else 0):
            with limit_blas_threads():  # The number of threads would change the spectrogram's rounding.
                lines = self._transcribe_window(Window(pending[:count]), is_retry=False)
            self._lines += sorted(lines, key=lambda line: line.start)
            del pending[:count]

    def _transcribe_window(self, window: Window, *, is_retry: bool) -> list[RecognizedSegment]:
        """Return the lines of `window`. Whisper decodes one language at a time, so each is encoded again by itself."""
        audio = self._model.encode_audio(window.samples)
        probabilities, no_speech_probabilities = classify_utterances(self._model, audio, window)
        if no_speech_probabilities.min() > MAX_NO_SPEECH_PROBABILITY:
            return []
        if self._given_language:
            return self._decode_window(window, audio, self._given_language, is_retry)
        durations = [utterance.end - utterance.start for utterance in window.utterances]
        language_indices = choose_languages(probabilities, durations, self._language_index)
        lines = []
        for index, pairs in groupby(zip(language_indices, window.utterances, strict=True), lambda pair: pair[0]):
            utterances, self._language_index = [utterance for _, utterance in pairs], index
            if len(utterances) == len(window.utterances):
                return self._decode_window(window, audio, self._model.languages[index], is_retry)
            part = Window(utterances)
            part_audio = self._model.encode_audio(part.samples)
            lines += self._decode_window(part, part_audio, self._model.languages[index], is_retry)
        self._language_index = language_indices[-1]
        return lines

    def _decode_window(
        self, window: Window, audio: EncodedAudio, language: str, is_retry: bool
    ) -> list[RecognizedSegment]:
        """Return the lines of `window`. Unless `is_retry`, also transcribe any speech that the decoder skipped."""
        max_length = min(20 + round(MAX_TOKENS_PER_SECOND * window.seconds), MAX_TOKENS)
        hypothesis = search_tokens(self._model, audio, language, self._terms, max_length)
        words = build_words(self._model, audio, hypothesis, language)
        words = remove_hallucinated_ending(words, window.seconds)
        lines = list(build_lines(window, words, language))
        if words and not is_retry:
            for skipped_utterances in find_skipped_speech(window, words):
                lines += self._transcribe_window(Window(skipped_utterances), is_retry=True)
        return lines


def remove_hallucinated_ending(words: list[Word], audio_seconds: float) -> list[Word]:
    """Return `words` without those with which the decoder continued a sentence past the end of the audio."""
    word_count = len(words)
    for word in reversed(words):
        is_doubtful = word.probability < MIN_LAST_WORD_PROBABILITY
        if audio_seconds - word.start >= (MIN_DOUBTFUL_LAST_WORD_SECONDS if is_doubtful else MIN_LAST_WORD_SECONDS):
            break
        word_count -= 1
    return words[:word_count]


def find_skipped_speech(window: Window, words: list[Word]) -> Iterator[list[Utterance]]:
    """Yield the clear speech in each long interval of `window` that has none of `words`."""
    bounds = [(0.0, 0.0), *((word.start, word.end) for word in words), (window.seconds, window.seconds)]
    for (_, start), (end, _) in pairwise(bounds):
        if end - start >= MIN_SKIPPED_SECONDS:
            utterances = [utterance for utterance in window.slice_utterances(start, end) if utterance.is_clear]
            if sum(utterance.end - utterance.start for utterance in utterances) >= MIN_SKIPPED_SECONDS:
                yield utterances


def build_lines(window: Window, words: list[Word], language: str) -> Iterator[RecognizedSegment]:
    """Yield the lines of `words`, in media time, except those that are probably not speech."""
    timed_words = [window.shift_to_media_time(word) for word in words]
    clear_spans = [(utterance.start, utterance.end) for utterance in window.utterances if utterance.is_clear]
    for line in split_into_lines(timed_words):
        text, confidence = "".join(word.text for word in line), fmean(word.probability for word in line)
        start, end = line[0].start, line[-1].end
        is_clear = any(clear_start < end and start < clear_end for clear_start, clear_end in clear_spans)
        min_confidence = MIN_SENTENCE_CONFIDENCE if len(line) >= MIN_SENTENCE_WORDS else MIN_LINE_CONFIDENCE
        if not is_clear:
            min_confidence = MIN_UNCLEAR_CONFIDENCE
        if confidence >= min_confidence and end > start and not _NON_SPEECH.fullmatch(text):
            line_words = tuple(RecognizedWord(word.start, word.end, word.text.strip()) for word in line)
            yield RecognizedSegment(start, end, text.strip(), confidence, language, line_words)
