"""Turn the measurements of each step into time ranges of speech, music, silence and tone.

The thresholds were not fitted. They were checked on generated programmes, and against the spectrograms of films.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.analysis.audio.class_features import STEP_SAMPLES, STEP_SECONDS
from mp7gen.analysis.audio_levels import SAMPLE_RATE
from mp7gen.common.arrays import Array, Booleans, find_true_runs
from mp7gen.model import AudioClass, Span


class Hysteresis(NamedTuple):
    """How a class's probabilities become ranges."""

    low: float  # A range extends while the probability is above this.
    high: float  # It needs `min_seconds` in all above this.
    min_seconds: float
    max_pause_seconds: float  # Ranges this close are joined.


SPEECH_HYSTERESIS = Hysteresis(low=0.4, high=0.75, min_seconds=0.25, max_pause_seconds=1.5)
MUSIC_HYSTERESIS = Hysteresis(low=0.4, high=0.8, min_seconds=2.0, max_pause_seconds=1.5)

MIN_SILENCE_SECONDS = 1.0
SILENCE_DB = -56
# Steady noise is also silence if it is far below the programme's loud parts, as an optical soundtrack's hiss is.
MAX_NOISE_DB, NOISE_BELOW_PROGRAMME_DB, PROGRAMME_PERCENTILE = -40, 20, 90
STEADY_STEPS, MAX_STEADY_RANGE_DB = 7, 4.0
INAUDIBLE_DB = -70  # Below this level, nothing is speech or music.
MAX_CLICK_STEPS = 1  # A click does not interrupt silence.
# The classes are found in a mono mix below 4 kHz. Audio that is louder than this in full is not silence.
MAX_SILENCE_LUFS = -36

MIN_TONE_SECONDS = 1.0
MIN_TONE_PURITY = 0.93  # 11 dB above noise and distortion.
MIN_TONE_DB = -50
MIN_TONE_BIN = 10  # 78 Hz, which is above mains hum.
MAX_TONE_LEVEL_CHANGE_DB = 0.15  # The median change per step. Played notes decay or waver by more.
MAX_TONE_PAUSE_SECONDS = 0.7  # A line-up tone is interrupted to identify the channels.

StepRange = tuple[int, int]


def find_class_ranges(
    steps_by_first_index: Mapping[int, Array], loudness_seconds: Array, loudness_powers: Array, end_seconds: float = 0
) -> list[tuple[Span, AudioClass]]:
    """Return the ranges of all classes in time order. Only speech and music can overlap.

    `steps_by_first_index` is from `AudioClassifier.collect_steps`, and the time before, between and after its runs, up
    to `end_seconds`, is silence. The other arguments are from `LoudnessMeter.compute_step_powers`.
    """
    levels_db = np.concatenate([[], *(steps["level_db"] for steps in steps_by_first_index.values())])
    audible_levels_db = levels_db[levels_db > INAUDIBLE_DB]
    programme_db = np.percentile(audible_levels_db, PROGRAMME_PERCENTILE) if len(audible_levels_db) else INAUDIBLE_DB
    max_noise_db = min(float(programme_db) - NOISE_BELOW_PROGRAMME_DB, MAX_NOISE_DB)
    ranges_by_class: dict[AudioClass, list[StepRange]] = {audio_class: [] for audio_class in AudioClass}
    previous_end = 0
    for first_index, steps in steps_by_first_index.items():
        seconds = (first_index + np.arange(len(steps)) + 0.5) * STEP_SECONDS
        powers = np.interp(seconds, loudness_seconds, loudness_powers) if len(loudness_seconds) else 0 * seconds
        is_quiet = _find_quiet_steps(steps["level_db"], max_noise_db) & (powers < 10 ** (MAX_SILENCE_LUFS / 10))
        ranges_by_class[AudioClass.SILENCE].append((previous_end, first_index))
        for audio_class, ranges in _iter_class_ranges(steps, is_quiet):
            ranges_by_class[audio_class] += [(first_index + start, first_index + end) for start, end in ranges]
        previous_end = first_index + len(steps)
    if previous_end:
        ranges_by_class[AudioClass.SILENCE].append((previous_end, max(ceil(end_seconds / STEP_SECONDS), previous_end)))
    silences = _join_ranges(ranges_by_class[AudioClass.SILENCE], 0)
    ranges_by_class[AudioClass.SILENCE] = [
        (start, end) for start, end in silences if (end - start) * STEP_SECONDS >= MIN_SILENCE_SECONDS
    ]
    step_duration = Fraction(STEP_SAMPLES, SAMPLE_RATE)
    return sorted(
        (Span(start * step_duration, end * step_duration), audio_class)
        for audio_class, ranges in ranges_by_class.items()
        for start, end in ranges
    )


def _find_quiet_steps(levels_db: Array, max_noise_db: float) -> Booleans:
    is_quiet: Booleans = levels_db < SILENCE_DB
    if len(levels_db) >= STEADY_STEPS:
        windows = sliding_window_view(levels_db, STEADY_STEPS)
        starts_noise = (np.ptp(windows, axis=1) < MAX_STEADY_RANGE_DB) & (windows.max(axis=1) < max_noise_db)
        is_quiet |= np.convolve(starts_noise, np.ones(STEADY_STEPS)) > 0
    return is_quiet


def _iter_class_ranges(steps: Array, is_quiet: Booleans) -> Iterator[tuple[AudioClass, list[StepRange]]]:
    """Yield each class with its ranges in `steps`. Tone takes precedence, and silence is what remains."""
    tones = _find_tones(steps)
    yield AudioClass.TONE, tones
    is_tone = _build_mask(tones, len(steps))
    is_eligible, is_classified = (steps["level_db"] > INAUDIBLE_DB) & ~is_tone, is_tone.copy()
    for audio_class, hysteresis in ((AudioClass.SPEECH, SPEECH_HYSTERESIS), (AudioClass.MUSIC, MUSIC_HYSTERESIS)):
        ranges = _apply_hysteresis(steps[audio_class.value] * is_eligible, hysteresis)
        mask = _build_mask(ranges, len(steps)) & ~is_tone
        yield audio_class, find_true_runs(mask)
        is_classified |= mask
    is_silent = _build_mask(_join_ranges(find_true_runs(is_quiet), MAX_CLICK_STEPS), len(steps))
    yield AudioClass.SILENCE, find_true_runs(is_silent & ~is_classified)


def _apply_hysteresis(probabilities: Array, hysteresis: Hysteresis) -> list[StepRange]:
    ranges = [
        (start, end)
        for start, end in find_true_runs(probabilities > hysteresis.low)
        if probabilities[start:end].max() > hysteresis.high
    ]
    return [
        (start, end)
        for start, end in _join_ranges(ranges, hysteresis.max_pause_seconds / STEP_SECONDS)
        if np.count_nonzero(probabilities[start:end] > hysteresis.high) * STEP_SECONDS >= hysteresis.min_seconds
    ]


def _find_tones(steps: Array) -> list[StepRange]:
    """Return the ranges with a single sine wave of steady frequency and level."""
    is_pure = (steps["purity"] > MIN_TONE_PURITY) & (steps["level_db"] > MIN_TONE_DB)
    is_pure &= steps["peak_bin"] >= MIN_TONE_BIN
    is_continued = is_pure[:-1] & is_pure[1:] & (np.abs(np.diff(steps["peak_bin"])) <= 1)
    level_changes_db = np.abs(np.diff(steps["level_db"]))
    ranges = [
        (start, end + 1)
        for start, end in find_true_runs(is_continued)
        # A step at either end of the tone is impure if the tone fills only a part of it.
        if (end - start + 2) * STEP_SECONDS >= MIN_TONE_SECONDS
        and np.median(level_changes_db[start:end]) < MAX_TONE_LEVEL_CHANGE_DB
    ]
    return _join_ranges(ranges, MAX_TONE_PAUSE_SECONDS / STEP_SECONDS)


def _join_ranges(ranges: list[StepRange], max_gap_steps: float) -> list[StepRange]:
    joined_ranges: list[StepRange] = []
    for start, end in ranges:
        if joined_ranges and start - joined_ranges[-1][1] <= max_gap_steps:
            start = joined_ranges.pop()[0]
        joined_ranges.append((start, end))
    return joined_ranges


def _build_mask(ranges: list[StepRange], step_count: int) -> Booleans:
    mask = np.zeros(step_count, bool)
    for start, end in ranges:
        mask[start:end] = True
    return mask
