"""Test scene detection on synthetic shot models."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import mp7gen
from mp7gen.analysis.audio_levels import SAMPLE_RATE, AudioLevels
from mp7gen.analysis.structure.scene_detection import collect_scene_evidence
from mp7gen.analysis.structure.scene_features import measure_source_change
from mp7gen.analysis.structure.scene_inference import compute_boundary_confidences, select_scene_ranges
from mp7gen.analysis.structure.shot_models import ShotModelSet
from mp7gen.analysis.structure.shot_trees import find_camera_setups
from mp7gen.model import Shot, Span, TransitionKind
from tests import synthetic_video
from tests.analysis.structure.synthetic_shot_models import make_shot_model
from tests.video.synthetic_audio import generate_tone, write_video_with_audio

SHOT_SECONDS = 4


def detect_scene_starts(shot_models, *, fade_indices=(), samples=None, max_gap_seconds=30):
    shots = [
        Shot(str(n), Span(Fraction(SHOT_SECONDS * n), Fraction(SHOT_SECONDS * (n + 1))))
        for n in range(len(shot_models))
    ]
    start_transition_kinds = [
        TransitionKind.FADE if n in fade_indices else TransitionKind.CUT for n in range(len(shot_models))
    ]
    models, audio_levels = ShotModelSet(shot_models), AudioLevels()
    if samples is not None:
        audio_levels.add_samples(0, samples)
    evidence = collect_scene_evidence(
        shots,
        start_transition_kinds,
        models,
        find_camera_setups(models),
        [],
        audio_levels,
        max_gap_seconds=max_gap_seconds,
    )
    confidences = compute_boundary_confidences(SHOT_SECONDS * np.arange(len(shots) + 1.0), evidence.compute_scores())
    ranges = select_scene_ranges(confidences, 1)
    assert [end for _, end in ranges] == [*(first for first, _ in ranges[1:]), len(shot_models)]
    return [first for first, _ in ranges]


def make_location_shots(shot_counts, **options):
    """Return the shot models of consecutive locations, with `shot_counts` distinct camera setups in each."""
    return [
        make_shot_model(location, setup, **options)
        for location, shot_count in enumerate(shot_counts)
        for setup in range(shot_count)
    ]


@pytest.mark.parametrize("is_greyscale", [False, True])
def test_each_location_is_a_scene_without_a_recurring_setup(is_greyscale):
    assert detect_scene_starts(make_location_shots([8, 15, 6, 12], is_greyscale=is_greyscale)) == [0, 8, 23, 29]


def test_an_insert_shot_is_not_a_scene():
    shot_models = make_location_shots([12, 12])
    shot_models[5] = make_shot_model(9)
    assert detect_scene_starts(shot_models) == [0, 12]


def test_most_short_clips_of_a_compilation_are_scenes():
    shot_counts = [3, 2, 3, 3, 2, 4, 2, 3]
    scene_starts = detect_scene_starts(make_location_shots(shot_counts))
    assert set(scene_starts) <= set(np.cumsum([0, *shot_counts]).tolist())
    assert len(scene_starts) >= 6


@pytest.mark.parametrize(
    ("shot_count", "cut_stride", "distance", "is_greyscale", "expected"),
    [
        pytest.param(32, 2, 1.7, False, 1, id="compilation"),
        pytest.param(32, 2, 1.4, True, 1, id="greyscale compilation"),
        pytest.param(32, 2, 1.4, False, 0, id="related shots"),
        pytest.param(32, 32, 1.7, False, 0, id="one unrelated cut in a film"),
        pytest.param(3, 1, 1.7, False, 4 / 11, id="three shots"),
    ],
)
def test_source_change_needs_many_unrelated_cuts(shot_count, cut_stride, distance, is_greyscale, expected):
    distances = np.full((1, 1, shot_count), 1.0)
    distances[..., 0], distances[..., 1::cut_stride] = np.inf, distance
    source_changes = measure_source_change(distances, is_greyscale=is_greyscale)
    assert source_changes[1::cut_stride] == pytest.approx(expected)
    assert not source_changes[distances[0, 0] != distance].any()


def test_a_dialogue_is_one_scene_and_a_returning_presenter_another():
    assert detect_scene_starts(
        [make_shot_model(location) for location in (0, 1, 2, 1, 2, 3, 4, 3, 4, 0)], max_gap_seconds=20
    ) == [0, 1, 5, 9]


def test_max_gap_limits_how_late_a_setup_may_recur():
    # Location 1 recurs after 16 s.
    shot_models = [make_shot_model(location) for location in (0, 1, 0, 1, 0, 1, 2, 3, 2, 3, 1, 3, 2)]
    assert detect_scene_starts(shot_models, max_gap_seconds=16) == [0]
    assert detect_scene_starts(shot_models, max_gap_seconds=15) == [0, 6]


def test_an_isolated_fade_ends_a_scene_and_a_montage_of_fades_does_not():
    shot_models = make_location_shots([14])
    assert detect_scene_starts(shot_models) == [0]
    assert detect_scene_starts(shot_models, fade_indices=[6]) == [0, 6]
    assert detect_scene_starts(shot_models, fade_indices=range(3, 11)) == [0]


@pytest.mark.slow
@pytest.mark.parametrize("shot_index", [140, 163])
@pytest.mark.parametrize("event", ["pause", "change"])
def test_audio_locates_a_boundary_without_visual_evidence(event, shot_index):
    samples, event_sample = generate_tone(300 * SHOT_SECONDS, rate=SAMPLE_RATE), shot_index * SHOT_SECONDS * SAMPLE_RATE
    if event == "pause":
        samples[event_sample - SAMPLE_RATE // 2 : event_sample + SAMPLE_RATE // 2] = 0
    else:
        samples[event_sample:] = generate_tone(300 * SHOT_SECONDS, 1500, SAMPLE_RATE)[event_sample:]
    shot_models = make_location_shots([300])
    assert shot_index in set(detect_scene_starts(shot_models, samples=samples)) - set(detect_scene_starts(shot_models))


def test_describe_passes_audio_to_scene_detection(tmp_path, monkeypatch):
    results = []
    monkeypatch.setattr(
        AudioLevels,
        "measure_levels_and_changes",
        lambda *args, measure=AudioLevels.measure_levels_and_changes: results.append(measure(*args)) or results[-1],
    )
    samples = np.concatenate([generate_tone(2), generate_tone(2, 1500)])
    images = synthetic_video.make_shot_frames(1, 50, pan=1) + synthetic_video.make_shot_frames(2, 50, pan=1)
    mp7gen.describe(write_video_with_audio(tmp_path / "a.mov", [(0, samples)], images=images))
    ((_, changes),) = results
    assert changes[1] > 3


@pytest.mark.slow
def test_scenes_of_a_long_video_are_found_to_its_end():
    shot_counts = np.random.default_rng(0).integers(6, 16, 150)
    expected, actual = {0, *np.cumsum(shot_counts)[:-1].tolist()}, detect_scene_starts(make_location_shots(shot_counts))
    assert len(expected ^ set(actual)) < 0.1 * len(expected)
    assert all(earlier < later for earlier, later in pairwise(actual))


def test_the_sample_video_has_the_expected_scenes(samples_directory):
    scenes = mp7gen.describe(samples_directory / "tour.mp4").scenes
    assert [len(list(scene.shots())) for scene in scenes] == [1, 4, 1, 4, 1]
