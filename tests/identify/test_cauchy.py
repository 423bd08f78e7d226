"""Test `match(method="cauchy")`, which compares keyframe histograms by a directed Hausdorff distance."""

import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.errors import DescriptionError
from mp7gen.identify import cauchy
from mp7gen.identify.results import Measure, Verdict
from mp7gen.model import HISTOGRAM_TOTAL, Description, Group, Keyframe, Media, Shot, Span


def make_histograms(seed):
    rng = np.random.default_rng(seed)
    return rng.multinomial(HISTOGRAM_TOTAL, rng.dirichlet(np.full(32, 0.5), 3))


def make_description(name, histograms_by_shot):
    """Return a description with a keyframe every two seconds, one for each entry in `histograms_by_shot`."""
    shots = []
    time = Fraction(0)
    for shot_index, shot_histograms in enumerate(histograms_by_shot):
        keyframes = tuple(
            Keyframe(
                f"k{shot_index}-{index}",
                Span(time + 2 * index, time + 2 * index + 1),
                histograms=counts.astype("<u2").tobytes(),
            )
            for index, counts in enumerate(shot_histograms)
        )
        shots.append(Shot(f"shot-{shot_index}", Span(time, time + 2 * len(shot_histograms)), keyframes=keyframes))
        time += 2 * len(shot_histograms)
    return Description(Media(name), Span(Fraction(0), time), (Group("scene", Span(Fraction(0), time), tuple(shots)),))


def make_seeded_description(name, *seeds_by_shot):
    """Return a description with one shot for each list of seeds. Keyframes with the same seed are identical."""
    return make_description(name, [[make_histograms(seed) for seed in seeds] for seeds in seeds_by_shot])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    mp7gen.write(make_seeded_description("a", [1, 2], [3], [4, 5, 6]), store / "a.xml")
    mp7gen.write(make_seeded_description("b", [7], [8, 9]), store / "b.xml")
    return store


def summarize_matches(answer):
    """Return (video name, query_start, start, end) for each match."""
    return sorted((Path(match.video).name, match.query_start, match.start, match.end) for match in answer.matches)


def test_distance_functions_equal_their_formulas():
    first, second = np.zeros((2, 3, 32), np.float32)
    first[0, :2], second[0, :2] = (96, 32), (32, 96)
    assert cauchy.DISTANCE_FUNCTIONS[Measure.CAUCHY](first, second) == approx(2 * math.log(1 + 2**2))
    assert cauchy.compute_euclidean_distance(first, second) == approx(64 * 2**0.5 / HISTOGRAM_TOTAL)
    assert cauchy.compute_symmetric_divergence(first, second) == approx(2 * 64 * math.log(97 / 33) / HISTOGRAM_TOTAL)


def test_the_hausdorff_distance_is_directed():
    def compute_distance(query, stored):
        query, stored = (np.reshape(values, (-1, 1, 1)) * HISTOGRAM_TOTAL for values in (query, stored))
        starts, ends = np.array([0]), np.array([len(stored)])
        return cauchy.compute_hausdorff_distances(query, stored, starts, ends, Measure.EUCLIDEAN, np.inf).tolist()

    assert compute_distance([1, 5], [0, 3, 20]) == [2]
    assert compute_distance([0, 3, 20], [1, 5]) == [15]


@pytest.mark.parametrize("measure", list(Measure))
def test_a_window_may_cross_shots(store, measure):
    query = make_seeded_description("query", [2], [3], [4])
    answer = mp7gen.match(query, store, method="cauchy", measure=measure)
    assert summarize_matches(answer) == [("a", 0, 2, 8)]
    assert (answer.matches[0].distance, answer.matches[0].score) == (0, 1)


def test_distant_keyframes_do_not_match_as_one_window(store):
    query = make_seeded_description("query", [1, 6])
    assert mp7gen.match(query, store, method="cauchy").verdict is Verdict.NO_MATCH


def test_shot_mode_matches_each_shot_of_a_montage_separately(store):
    query = make_seeded_description("query", [9], [20], [5])
    answer = mp7gen.match(query, store, method="cauchy", over="shots")
    assert summarize_matches(answer) == [("a", 4, 6, 12), ("b", 0, 2, 6)]


def test_blank_keyframes_have_too_little_detail(store):
    single_colour_histograms = np.eye(32, dtype=int)[[2, 16, 16]] * HISTOGRAM_TOTAL
    query = make_description("query", [[single_colour_histograms]])
    assert mp7gen.match(query, store, method="cauchy").verdict is Verdict.TOO_LITTLE_DETAIL


def test_description_without_histograms_is_rejected(store):
    query = replace(make_seeded_description("query", [1]), scenes=())
    with pytest.raises(DescriptionError, match="no keyframe histograms"):
        mp7gen.match(query, store, method="cauchy")


@pytest.mark.parametrize(
    ("distances", "expected_count"),
    [([], 0), ([90], 1), ([125], 0), ([90, 100, 115], 0), ([80, 85, 130], 2), ([10, 40, 42, 43, 44, 45, 50], 6)],
)
def test_match_needs_small_distance_or_passes_ratio_test(distances, expected_count):
    assert cauchy.count_matches(distances, Measure.CAUCHY) == expected_count
