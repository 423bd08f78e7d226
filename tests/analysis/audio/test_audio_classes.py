"""Test the audio classes on synthetic signals whose classes are known."""

import numpy as np
import pytest

from mp7gen.analysis.audio import classifier
from mp7gen.analysis.audio.block_feed import BLOCK_SAMPLES, BlockFeed
from mp7gen.analysis.audio.class_ranges import find_class_ranges
from tests.audio_signals import (
    PROGRAMME_RANGES,
    SAMPLE_RATE,
    load_speech,
    make_music,
    make_noise,
    make_programme,
    make_sine,
)


def measure_blocks(timed_blocks):
    audio_classifier = classifier.AudioClassifier()
    feed = BlockFeed(audio_classifier.add_block)
    for start_seconds, samples in timed_blocks:
        feed.add_samples(start_seconds, samples)
    feed.flush()
    return audio_classifier.collect_steps()


def classify_blocks(*timed_blocks):
    ranges = find_class_ranges(measure_blocks(timed_blocks), np.zeros(0), np.zeros(0))
    return [(name, float(span.start), float(span.end_exclusive)) for span, name in ranges]


def classify_samples(*parts):
    return classify_blocks((0, np.concatenate(parts)))


def approximate_ranges(*ranges, tolerance_seconds=0.7):
    return [(name, *(pytest.approx(time, abs=tolerance_seconds) for time in times)) for name, *times in ranges]


@pytest.mark.parametrize(("gain_db", "hiss_db"), [(0, -200), (0, -48), (-24, -90)], ids=["clean", "hiss", "quiet"])
def test_each_class_is_found_and_speech_overlaps_music(gain_db, hiss_db):
    samples = make_programme() * np.float32(10 ** (gain_db / 20)) + make_noise(27, hiss_db)
    assert classify_samples(samples) == approximate_ranges(*PROGRAMME_RANGES)


@pytest.mark.parametrize("level_db", [-20, -45])
def test_noise_without_a_louder_programme_has_no_class(level_db):
    assert classify_samples(make_noise(10, level_db)) == []


def test_mains_hum_is_not_a_tone_or_music():
    assert classify_samples(make_sine(10, 50, -25) + make_sine(10, 150, -45) + make_noise(10, -60)) == []


def test_a_decaying_note_is_not_a_tone():
    note = make_sine(3, 440) * np.exp(-np.arange(3 * SAMPLE_RATE, dtype=np.float32) / SAMPLE_RATE)
    assert "tone" not in [name for name, *_ in classify_samples(note)]


def test_an_interrupted_line_up_tone_is_one_range():
    parts = [make_sine(2.75), np.zeros(SAMPLE_RATE // 4, np.float32)] * 3
    assert classify_samples(*parts) == approximate_ranges(("tone", 0, 8.75), tolerance_seconds=0.2)


def test_a_short_pause_is_speech_and_a_long_pause_is_silence():
    ranges = classify_samples(load_speech(), make_noise(1, -70), load_speech(), make_noise(3, -70), load_speech())
    assert ranges == approximate_ranges(("speech", 0, 13), ("silence", 13, 16), ("speech", 16, 22))


def test_a_gap_in_the_timestamps_is_silence_and_is_not_allocated():
    ranges = classify_blocks((-1, make_sine(4)), (1e7, make_sine(3)))
    assert ranges == approximate_ranges(("tone", 0, 3), ("silence", 3, 1e7), ("tone", 1e7, 1e7 + 3))


@pytest.mark.parametrize("sample_count", [0, 1, 1023, 1024, 2048, 7 * 1024])
def test_audio_shorter_than_a_second_of_silence_has_no_class(sample_count):
    assert classify_samples(np.zeros(sample_count, np.float32)) == []


def test_measurements_do_not_depend_on_block_sizes_or_windows():
    samples = np.resize(np.concatenate([load_speech(), make_music(5)]), 5 * BLOCK_SAMPLES + 3000)
    rng = np.random.default_rng(0)
    starts = [0, *np.sort(rng.integers(len(samples), size=200)).tolist()]
    steps = measure_blocks(zip(np.divide(starts, SAMPLE_RATE), np.split(samples, starts[1:]), strict=True))[0]
    assert steps.tobytes() == measure_blocks([(0, samples)])[0].tobytes()
    expected_steps = classifier.measure_steps(samples)
    for name in steps.dtype.names:
        np.testing.assert_allclose(steps[name], expected_steps[name], atol=1e-3)
