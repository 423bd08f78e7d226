"""Test the rounding of spans to milliseconds."""

import random
from fractions import Fraction

from mp7gen.model import Span


def test_duration_in_milliseconds_is_rounded_to_the_nearest_and_ties_to_even():
    assert [Span(Fraction(1), 1 + Fraction(count, 2000)).duration_ms for count in (-3, -1, 1, 3, 5)] == [-2, 0, 0, 2, 2]
    rng = random.Random(0)
    for _ in range(500):
        start, end = (Fraction(rng.randrange(10**6), rng.choice([1, 25, 2000, 30000])) for _ in range(2))
        assert Span(start, end).duration_ms == round((end - start) * 1000)
