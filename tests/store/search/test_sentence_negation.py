"""Test the separation of negated subjects from a sentence."""

import random

import pytest

from mp7gen.store.search.sentence_negation import split_negations


@pytest.mark.parametrize(
    ("sentence", "shown", "subjects"),
    [
        ("animals but not birds", "animals", ["birds"]),
        ("Without birds.", "", ["birds"]),
        ("all except birds", "", ["birds"]),
        ("anything but birds", "", ["birds"]),
        ("animals that aren\u2019t birds", "animals", ["birds"]),
        ("animals except for birds in a cage", "animals", ["birds in a cage"]),
        ("animals, not birds, cats or dogs", "animals", ["birds", "cats", "dogs"]),
        ("no birds and no cats", "", ["birds", "cats"]),
        ("a street with no cars at night", "a street at night", ["cars"]),
        ("a beach, no people, sunset", "a beach, sunset", ["people"]),
        ("a man without a hat riding a horse", "a man riding a horse", ["a hat"]),
        ("trains but not black and white", "trains", ["black and white"]),
        ('animals -birds -"polar bears"', "animals", ["birds", "polar bears"]),
    ],
)
def test_negated_subjects_are_separated(sentence, shown, subjects):
    assert split_negations(sentence) == (shown, subjects)


@pytest.mark.parametrize(
    "sentence",
    [
        "a  well-known knot ,  at -5 degrees - outside",
        "a poster that says “do not feed the birds”",
        "a no entry sign",
        "a no parking zone",
        "a banner saying no war",
        "soldiers cross no man's land",
        "No 10 Downing Street",
        "a girl tries not to cry",
        "a man shaking his head no",
    ],
)
def test_a_sentence_without_a_negation_is_unchanged(sentence):
    assert split_negations(sentence) == (sentence, [])


def test_any_sentence_with_a_word_keeps_a_part_to_search_for():
    generator, words = random.Random(0), ["not", "no", "without", "but", "or", ",", ";", '"', "-", "-cat", "dog", "in"]
    for _ in range(500):
        shown, subjects = split_negations(" ".join(["dog", *generator.choices(words, k=generator.randrange(7))]))
        assert shown.startswith("dog")
        assert all(any(map(str.isalnum, subject)) for subject in subjects)
