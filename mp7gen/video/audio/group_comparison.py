"""Decide how two groups of programme channels relate: as one programme, as stems of it, or as alternatives."""

import numpy as np

from mp7gen.common.arrays import Array, Booleans
from mp7gen.model.audio_channels import ChannelRole
from mp7gen.video.audio.channel_survey import SurveyResult, normalize_covariances
from mp7gen.video.audio.mixing import get_mono_gain, get_stereo_gains

# Maps indices in `SurveyResult.channels` to positions: a mono channel, a stereo pair or a surround set.
type ChannelGroup = dict[int, str]

MIN_SAME_CORRELATION, MIN_SAME_WINDOW_FRACTION = 0.9, 0.95
# Unrelated recordings have a median correlation of about 0.02. Dubs correlate where only music and effects are heard.
MIN_SHARED_MEDIAN_CORRELATION, MIN_SHARED_UPPER_QUARTILE_CORRELATION = 0.1, 0.5
MIN_SPEECH_LIKE_FRACTION = 0.5
# Envelopes correlate negatively if speakers take turns, and strongly if two microphones pick up one speaker.
SIMULTANEOUS_ENVELOPE_CORRELATIONS = -0.2, 0.6
# Two languages keep their balance. In an interview it swings with each turn, whatever leaks between the microphones.
MAX_BALANCE_SWING_DB, MIN_BALANCED_FRACTION = 8.0, 0.75


def find_active_windows(survey: SurveyResult, group: ChannelGroup) -> Booleans:
    return np.asarray(survey.has_programme[:, list(group)].any(axis=1))


def _find_loudest_channel(survey: SurveyResult, group: ChannelGroup) -> int:
    def compute_power(index: int) -> float:
        return float(survey.covariances[survey.has_programme[:, index], index, index].sum())

    return max((index for index in group if group[index] != "LFE"), key=compute_power, default=min(group))


def is_speech_like(survey: SurveyResult, group: ChannelGroup) -> bool:
    """Return whether the loudest channel of `group` has the short pauses of speech in most of its active windows."""
    index = _find_loudest_channel(survey, group)
    speech_count, active_count = survey.is_speech_like[:, index].sum(), survey.has_programme[:, index].sum()
    return bool(speech_count > MIN_SPEECH_LIKE_FRACTION * active_count)


def _build_mono_weights(survey: SurveyResult, group: ChannelGroup) -> Array:
    weights = np.zeros(len(survey.channels))
    for index, position in group.items():
        is_inverted = survey.channels[index].role is ChannelRole.INVERTED_COPY
        weights[index] = -get_mono_gain(position) if is_inverted else get_mono_gain(position)
    return weights


class GroupComparison:
    """Compares the mono downmixes of two groups, in the windows where either has programme sound."""

    def __init__(self, survey: SurveyResult, first: ChannelGroup, second: ChannelGroup) -> None:
        self._survey, self._groups = survey, (first, second)
        first_active, second_active = find_active_windows(survey, first), find_active_windows(survey, second)
        self._windows = first_active | second_active
        self._first_active, self._both_active = (
            first_active[self._windows],
            (first_active & second_active)[self._windows],
        )
        weights = np.stack([_build_mono_weights(survey, group) for group in self._groups]).astype(np.float32)
        covariances = (weights @ survey.covariances @ weights.T)[self._windows].astype(float)
        self._first_powers, self._second_powers = abs(covariances[:, 0, 0]) + 1e-12, abs(covariances[:, 1, 1]) + 1e-12
        self._cross_powers = abs(covariances[:, 0, 1]) + 1e-15
        self._correlations = self._cross_powers / np.sqrt(self._first_powers * self._second_powers)

    def _compute_side_correlations(self) -> Array:
        """Correlate the groups' left minus right signals, which lack the dialogue that distinguishes two dubs."""
        weights = np.zeros((2, len(self._survey.channels)), np.float32)
        for row, group in zip(weights, self._groups, strict=True):
            for index, position in group.items():
                if self._survey.channels[index].role is not ChannelRole.PROGRAMME:  # A copy has no side signal.
                    return np.zeros(self._correlations.shape)
                row[index] = np.subtract(*get_stereo_gains(position))
        covariances = (weights @ self._survey.covariances @ weights.T)[self._windows]
        return abs(normalize_covariances(abs(covariances))[:, 0, 1])

    @property
    def is_same_programme(self) -> bool:
        """Whether they sound alike throughout, as a surround mix and its stereo version do."""
        is_alike = self._correlations > MIN_SAME_CORRELATION
        return bool(is_alike.size and is_alike.mean() >= MIN_SAME_WINDOW_FRACTION)

    @property
    def has_shared_sound(self) -> bool:
        if not self._both_active.any():
            return False
        correlations = np.maximum(self._correlations, self._compute_side_correlations())
        median, upper_quartile = np.quantile(correlations[self._both_active], [0.5, 0.75])
        return bool(median > MIN_SHARED_MEDIAN_CORRELATION or upper_quartile > MIN_SHARED_UPPER_QUARTILE_CORRELATION)

    @property
    def is_first_part_of_second(self) -> bool:
        """Whether the second is the first plus more sound, as a full mix is its music and effects plus dialogue.

        The first then has a steady gain within the second, while the reverse gain varies with the added sound.
        """
        both = self._both_active
        if not self.has_shared_sound or self.is_same_programme or both.sum() < 0.9 * self._first_active.sum():
            return False
        log_gains = np.log(self._cross_powers[both] / self._first_powers[both])
        reverse_log_gains = np.log(self._cross_powers[both] / self._second_powers[both])
        is_unity_gain = abs(log_gains).mean() < min(0.2, 0.5 * abs(reverse_log_gains).mean())
        return bool(is_unity_gain or (both.sum() >= 5 and log_gains.std() < 0.4 * reverse_log_gains.std()))

    @property
    def has_competing_speech(self) -> bool:
        """Whether both have different speech at the same times, as two languages do."""
        if not self._both_active.any() or not all(is_speech_like(self._survey, group) for group in self._groups):
            return False
        first_index, second_index = (_find_loudest_channel(self._survey, group) for group in self._groups)
        envelope_correlations = self._survey.envelope_correlations[self._windows, first_index, second_index]
        lowest, highest = SIMULTANEOUS_ENVELOPE_CORRELATIONS
        balances_db = 10 * np.log10(self._first_powers / self._second_powers)
        is_balanced = abs(balances_db - np.median(balances_db[self._both_active])) < MAX_BALANCE_SWING_DB
        is_simultaneous = lowest < np.median(envelope_correlations[self._both_active]) < highest
        return bool(is_simultaneous and is_balanced.mean() >= MIN_BALANCED_FRACTION)
