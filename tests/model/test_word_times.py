"""Word times follow a cue through changes of its text and span, in the model and in the XML."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

from mp7gen.model import Cue, Span, Word
from mp7gen.model.word_times import align_words, get_text_span, map_cue, retime_cue


def build_span(start: float, end: float) -> Span:
    return Span(Fraction(str(start)), Fraction(str(end)))


WORDS = Word("the", 0, 200), Word("web", 300, 600), Word("space", 1000, 1400), Word("telescope", 1400, 2000)
CUE = Cue("cue", build_span(10, 12), "the web space telescope", words=WORDS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Webb space telescope.", [(0, 200), (300, 600), (1000, 1400), (1400, 2000)]),
        ("the telescope", [(0, 200), (1400, 2000)]),
        ("the web deep space telescope", [(0, 200), (300, 600), (600, 1000), (1000, 1400), (1400, 2000)]),
        ("the James Webbs space telescope", [(0, 200), (300, 450), (450, 600), (1000, 1400), (1400, 2000)]),
    ],
)
def test_correction_keeps_times_of_unchanged_words(text, expected):
    words = align_words(replace(CUE, text=text)).words
    assert [word.text for word in words] == text.split()
    assert [word[1:] for word in words] == expected


def test_correction_in_a_script_without_spaces():
    words = Word("今日", 0, 400), Word("は", 400, 500), Word("雨", 900, 1200), Word("です", 1200, 2000)
    corrected = align_words(replace(CUE, text="今日は晴れです", words=words))
    assert corrected.words == (*words[:2], Word("晴", 900, 1050), Word("れ", 1050, 1200), words[3])


def test_text_span_uses_word_times_or_interpolates():
    assert get_text_span(CUE, 4, 13) == get_text_span(CUE, 3, 14) == build_span(10.3, 11.4)
    assert get_text_span(replace(CUE, text="abcd", words=()), 1, 3) == build_span(10.5, 11.5)


@pytest.mark.parametrize(
    ("span", "expected"), [((9, 14), (10.3, 10.6)), ((10.5, 12.5), (10.8, 11.1)), ((20, 24), (20.6, 21.2))]
)
def test_retiming_keeps_shifts_or_scales_words(span, expected):
    assert get_text_span(retime_cue(CUE, build_span(*span)), 4, 7) == build_span(*expected)


def test_words_follow_a_version_that_lacks_the_start_of_the_cue():
    mapped = map_cue(CUE, build_span(0, 1), lambda span: span.shift_by(Fraction(-11)) if span.start >= 11 else None)
    assert [word[1:] for word in mapped.words] == [(0, 0), (0, 0), (0, 400), (400, 1000)]


def test_aligned_words_always_spell_the_text_in_order():
    generator, cue = random.Random(1), CUE
    for _ in range(300):
        index = generator.randrange(len(cue.text))
        insertion = "".join(generator.choices(["a", "bc", " ", "\n", "語", "。", "-"], k=generator.randrange(4)))
        cue = align_words(replace(cue, text=f"{cue.text[:index]}{insertion}{cue.text[index + 2 :]}".strip() or "a"))
        times = [time for word in cue.words for time in word[1:]]
        assert "".join(word.text for word in cue.words) == "".join(cue.text.split())
        assert [0, *times, 2000] == sorted([0, *times, 2000])
        assert align_words(cue) is cue
