"""Tests of the speech pass's logic, with a scripted decoder in place of a model."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from mp7gen.model import Creator, Metadata
from mp7gen.recognition.speech.beam_search import search_tokens
from mp7gen.recognition.speech.catalogue_names import list_catalogue_names
from mp7gen.recognition.speech.language_detection import choose_languages
from mp7gen.recognition.speech.mel_spectrogram import SAMPLE_RATE
from mp7gen.recognition.speech.token_merging import AudioTokens, merge_similar_tokens
from mp7gen.recognition.speech.token_rules import TokenRules
from mp7gen.recognition.speech.transcriber import build_lines, find_skipped_speech, remove_hallucinated_ending
from mp7gen.recognition.speech.utterances import (
    Utterance,
    UtteranceSegmenter,
    fade_out_samples,
    trim_incomplete_syllable,
)
from mp7gen.recognition.speech.vad import VAD_FRAME_SAMPLES
from mp7gen.recognition.speech.vocabulary import build_term_trie
from mp7gen.recognition.speech.whisper import DecoderOutput, EncodedAudio
from mp7gen.recognition.speech.window import Window, count_utterances_to_pack
from mp7gen.recognition.speech.word_alignment import Word, align_tokens


def find_utterances(runs, start=0.0, block_samples=2 * SAMPLE_RATE):
    """Segment audio built from `runs` of (seconds, speech probability), with each sample as its own probability."""
    audio = np.concatenate([np.full(round(seconds * SAMPLE_RATE), probability, "f4") for seconds, probability in runs])
    segmenter = UtteranceSegmenter(lambda chunk: chunk[::VAD_FRAME_SAMPLES])
    utterances = []
    for offset in range(0, len(audio), block_samples):
        utterances += segmenter.add_samples(start + offset / SAMPLE_RATE, audio[offset : offset + block_samples])
    return [*utterances, *segmenter.flush_buffer()]


def make_utterance(start, end, is_clear=True):
    return Utterance(start, np.zeros(round((end - start) * SAMPLE_RATE), "f4"), is_clear)


def get_spans(items):
    return [(round(item.start, 1), round(item.end, 1)) for item in items]


@pytest.mark.parametrize("block_samples", [1234, 2 * SAMPLE_RATE, 100 * SAMPLE_RATE])
def test_utterance_includes_its_short_pauses(block_samples):
    runs = (4, 0), (2, 1), (0.3, 0), (1, 0.4), (4.7, 0), (3, 0.4), (4, 0), (1, 0.8)
    utterances = find_utterances(runs, 10, block_samples)
    assert get_spans(utterances) == [(13.8, 17.5), (28.8, 30.0)]
    assert [utterance.is_clear for utterance in utterances] == [True, False]


def test_long_speech_is_split_at_pauses_without_gaps():
    spans = get_spans(find_utterances([(22, 1), (0.3, 0), (70, 1)]))
    assert 22 <= spans[0][1] <= 22.3
    assert spans[-1][1] == 92.3
    assert all(previous_end == next_start for (_, previous_end), (next_start, _) in pairwise(spans))
    assert max(end - start for start, end in spans) <= 28


def test_window_ends_at_the_longest_late_pause():
    utterances = [make_utterance(*span) for span in [(0, 5), (20, 40), (42, 43), (43.5, 45), (45.5, 50)]]
    assert count_utterances_to_pack(utterances[:4]) == 0
    assert count_utterances_to_pack(utterances) == 2


def test_lines_are_in_media_time_and_low_confidence_needs_a_long_clear_sentence():
    window = Window([make_utterance(2, 5), make_utterance(12, 16, is_clear=False)])
    words = [
        (0.2, 1, " Dr.", 0.9), (1, 2, " Weiss.", 0.9), *[(2, 2.4, " ja", 0.4)] * 5, (2.4, 2.8, " ja.", 0.4),
        (3.3, 4, " Guten", 0.8), (4, 5, " Tag.", 0.8), (5, 6, " Ha.", 0.4), (6, 7, " [Musik]", 0.9),
    ]  # fmt: skip
    lines = list(build_lines(window, [Word(*word) for word in words], "de"))
    assert [line.text for line in lines] == ["Dr. Weiss.", "ja ja ja ja ja ja.", "Guten Tag."]
    assert get_spans(lines) == [(2.2, 4), (4, 4.8), (12.2, 13.9)]
    assert get_spans(lines[2].words) == [(12.2, 12.9), (12.9, 13.9)]


def test_words_past_the_end_of_the_audio_are_removed():
    words = [Word(9.4, 9.7, " the", 0.3), Word(9.7, 9.8, " case", 0.9), Word(9.8, 10, " of", 0.3)]
    assert remove_hallucinated_ending([*words, Word(10.1, 10.2, " murder", 0.9)], 10) == words[:2]


def test_speech_without_words_is_found():
    window = Window([make_utterance(0, 4), make_utterance(10, 14), make_utterance(20, 24, is_clear=False)])
    (skipped,) = find_skipped_speech(window, [Word(0.5, 3, " one", 1), Word(3, 5.1, " two", 1)])
    assert get_spans(skipped) == [(11, 14)]


@pytest.mark.parametrize(("middle_seconds", "expected_indices"), [(1, [0, 0, 0]), (5, [0, 1, 0])])
def test_only_a_long_utterance_changes_the_language(middle_seconds, expected_indices):
    probabilities = np.array([[1, 0], [0, 1], [1, 0]], "f4")
    assert choose_languages(probabilities, [5, middle_seconds, 5], None) == expected_indices


def test_uncertain_utterance_keeps_the_previous_language():
    assert choose_languages(np.array([[0.7, 0.3]], "f4"), [5], 1) == [1]


def test_merging_averages_similar_neighbours_and_keeps_times():
    states = np.array([[1, 0], [0, 1], [0, 1.3], [-1, 0]], "f4")
    tokens = merge_similar_tokens(AudioTokens(states, np.array([1, 2, 1, 1])), 3)
    assert tokens.step_counts.tolist() == [1, 3, 1]
    assert tokens.states[1] == pytest.approx([0, 1.1])


def test_tokens_are_aligned_with_their_attention():
    weights = np.zeros((3, 1, 100), "f4")
    for token_index, (start, stop) in enumerate(pairwise([0, 20, 70, 100])):
        weights[token_index, 0, start:stop] = 1
    assert align_tokens(weights).tolist() == pytest.approx([0, 20, 70], abs=1)


class ScriptedModel:
    """A decoder whose tokens are characters. `script` maps the text so far to the next token's probabilities."""

    tokens = SimpleNamespace(end=ord("~"), first_timestamp=127, suppressed=[], build_prompt=lambda _: [0])

    def __init__(self, script):
        self._script = script

    def run_decoder(self, audio, audio_bias, tokens, caches=None):
        histories = np.hstack([caches[0], tokens]) if caches else tokens
        log_probabilities = np.full((len(tokens), 130), -12, "f4")
        for row, history in zip(log_probabilities, histories, strict=True):
            row[ord("~") + 1] = 0 if len(history) == 1 else -np.inf  # the initial timestamp
            for character, probability in self._script("".join(map(chr, history[2:]))).items():
                row[ord(character)] = np.log(probability)
        return DecoderOutput(log_probabilities, np.zeros((len(tokens), 1, 1), "f4"), [histories])


def decode_text(script, vocabulary=()):
    terms = build_term_trie(vocabulary, lambda text: [*text.strip().encode()])
    hypothesis = search_tokens(ScriptedModel(script), EncodedAudio({}, np.ones(1, int), 1), "en", terms, 40)
    return "".join(map(chr, hypothesis.tokens[1:-1]))


def test_search_finds_a_better_sequence_than_greedy_decoding():
    script = {"": {"a": 0.6, "b": 0.4}, "a": {"x": 0.3, "y": 0.3}, "b": {"z": 0.9}}
    assert decode_text(lambda text: script.get(text, {"~": 1})) == "bz"


@pytest.mark.parametrize(
    ("tokens", "expected_tokens"),
    [((), [4]), ((4,), [0, 1]), ((4, 0), [0, 1, 2, 5]), ((4, 0, 6), [2, 6]), ((4, 0, 12), [2])],
)
def test_timestamps_come_in_increasing_pairs_within_the_audio(tokens, expected_tokens):
    log_probabilities = np.zeros(30, "f4")
    TokenRules(end_token=2, first_timestamp=4, step_count=20).restrict_tokens(tokens, log_probabilities)
    assert np.flatnonzero(np.isfinite(log_probabilities)).tolist() == expected_tokens


def test_search_leaves_a_repetition_loop():
    assert decode_text(lambda text: {"abc"[len(text) % 3]: 0.999, "~": 0.001}) == "abcabcabc"


@pytest.mark.parametrize(("vocabulary", "expected_text"), [([], "Cal"), (["Kal"], "Kal"), (["Kxy", "Zoe"], "Cal")])
def test_vocabulary_decides_between_spellings_and_invents_nothing(vocabulary, expected_text):
    steps = [{"C": 0.95, "K": 0.05}, {"a": 1}, {"l": 1}]
    assert decode_text(lambda text: steps[len(text)] if len(text) < 3 else {"~": 1}, vocabulary) == expected_text


def test_catalogue_names_exclude_private_columns_and_ordinary_words():
    metadata = Metadata(
        summary="Boats leave Stornoway. They return.",
        creators=(Creator("GRIERSON, John", "director"),),
        keywords=("fishing",),
        places=("Le Havre",),
        fields=(("donor", "Ann Roe"),),
    )
    assert list_catalogue_names(metadata) == ["Grierson", "John", "Havre", "Stornoway"]


@pytest.mark.parametrize(("syllable_samples", "expected_length"), [(1280, 3520), (4800, 8320), (0, 3520)])
def test_only_a_syllable_that_has_just_begun_is_trimmed(syllable_samples, expected_length):
    samples = np.repeat(np.float32([0.5, 0.01, 0.5]), [3200, 320, syllable_samples])
    assert len(trim_incomplete_syllable(samples)) == expected_length


def test_only_the_end_is_faded():
    assert fade_out_samples(np.ones(1600, np.float32))[[0, 800, 1200, -1]] == pytest.approx([1, 1, 0.5, 0], abs=0.01)
