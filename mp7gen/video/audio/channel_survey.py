"""Accumulate measurements of every audio channel over a file, and derive each channel's role from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Array, Booleans, Floats
from mp7gen.model.audio_channels import ChannelRole
from mp7gen.video.audio.block_alignment import AudioWindow
from mp7gen.video.audio.signal_classes import SignalClass, SignalMeasurements, measure_signals

CORRELATION_STRIDE = 17  # Subsampling preserves correlation. A prime does not lock to a tone's period.
# The edges of a line-up tone classify as programme in a few frames. This many are two seconds of sound.
MIN_PROGRAMME_FRAMES_BESIDE_TONE = 4
MIN_LFE_POWER_FRACTION = 0.95
# A window is like speech if this fraction of its frames is 7 dB below its mean power. Chosen on radio excerpts, where
# 95% of music is below 0.14, and 95% of speech over quieter music is above 0.17.
MIN_PAUSE_FRACTION, MAX_PAUSE_POWER_RATIO = 0.16, 0.2
# A copy may have passed through a lossy codec or an analogue tape. A dub differs wherever there is dialogue.
MIN_COPY_CORRELATION, MIN_COPY_WINDOW_CORRELATION, MIN_COPY_WINDOW_FRACTION = 0.98, 0.9, 0.98
MIN_ORIGINAL_POWER_RATIO = 0.25  # A channel that is 6 dB below its duplicate, such as crosstalk, is the copy.


class ChannelKey(NamedTuple):
    """A channel of a stream, during the time that the stream has `channel_count` channels."""

    stream_index: int
    channel_count: int
    channel_index: int


@dataclass(frozen=True, slots=True)
class SurveyedChannel:
    key: ChannelKey
    position: str  # as declared
    role: ChannelRole
    original: int | None  # the index in `SurveyResult.channels` of the channel that it copies
    is_full_range: bool  # It has programme sound, and not only the low frequencies of an LFE channel.


@dataclass(frozen=True, slots=True)
class SurveyResult:
    """The channels of each stream's predominant format, and their measurements in each window."""

    channels: list[SurveyedChannel]
    covariances: Floats  # (windows, channels, channels), of the waveforms
    envelope_correlations: Floats  # (windows, channels, channels)
    has_programme: Booleans  # (windows, channels)
    is_speech_like: Booleans  # (windows, channels)


class _WindowRecord(NamedTuple):
    keys: tuple[ChannelKey, ...]
    covariances: Floats
    envelope_correlations: Floats
    class_counts: Array
    has_pauses: Booleans


def normalize_covariances(covariances: Array) -> Array:
    """Convert covariance matrices in the last two axes to correlations, which are 0 for a constant signal."""
    deviations = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1)) + 1e-12
    correlations: Array = covariances / deviations[..., :, None] / deviations[..., None, :]
    return correlations


def _compute_covariances(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    covariances: Floats = np.vecdot(centred[:, None], centred[None]) / rows.shape[1]
    return covariances


def classify_channel(class_counts: Array, class_powers: Array) -> ChannelRole:
    """Return the role that a channel's totals for each `SignalClass` imply, without regard to other channels."""
    # Compared by power, because timecode leaks into the pauses of a neighbouring track.
    if class_powers[SignalClass.DATA] > class_powers[SignalClass.PROGRAMME]:
        return ChannelRole.DATA
    if class_powers[SignalClass.TIMECODE] > class_powers[SignalClass.PROGRAMME]:
        return ChannelRole.TIMECODE
    if class_counts[SignalClass.PROGRAMME] < min(class_counts[SignalClass.TONE], MIN_PROGRAMME_FRAMES_BESIDE_TONE):
        return ChannelRole.TONE
    return ChannelRole.PROGRAMME if class_counts[SignalClass.PROGRAMME] else ChannelRole.SILENCE


class ChannelSurvey:
    """Measures windows of audio. It keeps two numbers per pair of channels and window."""

    def __init__(self) -> None:
        self._records: list[_WindowRecord] = []
        self._positions: dict[tuple[int, int], tuple[str, ...]] = {}  # By (stream index, channel count), as below.
        self._seconds: dict[tuple[int, int], float] = defaultdict(float)
        # Each row has a channel's class counts, its class powers and its low-frequency power.
        self._totals: dict[tuple[int, int], Array] = {}

    def add_window(self, window: AudioWindow) -> SignalMeasurements | None:
        """Measure `window`, and return the measurements of its blocks' channels, or None if it is too short."""
        keys = []
        for block in window:
            audio_format = block.stream_index, len(block.positions)
            self._positions[audio_format] = block.positions
            self._seconds[audio_format] += block.end_seconds - block.start_seconds
            self._totals.setdefault(audio_format, np.zeros((len(block.positions), 2 * len(SignalClass) + 1)))
            keys += [ChannelKey(*audio_format, index) for index in range(len(block.positions))]
        samples = window[0].samples if len(window) == 1 else np.concatenate([block.samples for block in window])
        if (measured := measure_signals(samples, window[0].sample_rate)) is None:
            return None
        rows = np.column_stack([measured.class_counts, measured.class_powers, measured.low_frequency_powers])
        for block in window:
            self._totals[block.stream_index, len(block.positions)] += rows[: len(block.positions)]
            rows = rows[len(block.positions) :]
        powers = measured.frame_powers
        is_pause = powers < MAX_PAUSE_POWER_RATIO * powers.mean(axis=1, keepdims=True)
        record = _WindowRecord(
            tuple(keys),
            _compute_covariances(samples[:, ::CORRELATION_STRIDE]),
            normalize_covariances(_compute_covariances(np.sqrt(powers))),
            measured.class_counts,
            is_pause.mean(axis=1) > MIN_PAUSE_FRACTION,
        )
        self._records.append(record)
        return measured

    def get_role_so_far(self, key: ChannelKey) -> ChannelRole:
        totals = self._totals[key.stream_index, key.channel_count][key.channel_index]
        return classify_channel(totals[: len(SignalClass)], totals[len(SignalClass) :])

    def build_result(self, stream_order: Sequence[int]) -> SurveyResult:
        """Return the channels of the streams in `stream_order`. Of identical channels, the first is the original."""
        keys = [key for stream_index in stream_order for key in self._list_predominant_keys(stream_index)]
        index_by_key = {key: index for index, key in enumerate(keys)}
        shape = len(self._records), len(keys)
        covariances, envelope_correlations = np.zeros((2, *shape, len(keys)), np.float32)
        class_counts, has_pauses = np.zeros((*shape, len(SignalClass)), np.int16), np.zeros(shape, bool)
        for window_index, record in enumerate(self._records):
            rows = [row for row, key in enumerate(record.keys) if key in index_by_key]
            targets = [index_by_key[record.keys[row]] for row in rows]
            source_cells, target_cells = np.ix_(rows, rows), np.ix_(targets, targets)
            covariances[window_index][target_cells] = record.covariances[source_cells]
            envelope_correlations[window_index][target_cells] = record.envelope_correlations[source_cells]
            class_counts[window_index, targets] = record.class_counts[rows]
            has_pauses[window_index, targets] = record.has_pauses[rows]
        # The same tone on all channels must not make them look alike, so a window with any tone counts only as a
        # last resort.
        has_any_programme = class_counts[:, :, SignalClass.PROGRAMME] > 0
        has_programme = has_any_programme & (class_counts[:, :, SignalClass.TONE] == 0)
        has_programme |= has_any_programme & ~has_programme.any(axis=0)

        roles = [self.get_role_so_far(key) for key in keys]
        programme_indices = [index for index, role in enumerate(roles) if role is ChannelRole.PROGRAMME]
        originals = _find_originals(programme_indices, covariances, has_programme)
        channels = []
        for index, key in enumerate(keys):
            original, role = originals.get(index, (None, roles[index]))
            totals = self._totals[key.stream_index, key.channel_count][key.channel_index]
            is_low = totals[-1] > MIN_LFE_POWER_FRACTION * totals[len(SignalClass) + SignalClass.PROGRAMME]
            position = self._positions[key.stream_index, key.channel_count][key.channel_index]
            channels.append(SurveyedChannel(key, position, role, original, role.has_programme and not is_low))
        return SurveyResult(channels, covariances, envelope_correlations, has_programme, has_programme & has_pauses)

    def _list_predominant_keys(self, stream_index: int) -> list[ChannelKey]:
        """Return the channels of the stream's longest format, preferring those that have programme sound."""
        rank_by_count = {
            channel_count: (bool(totals[:, SignalClass.PROGRAMME].any()), self._seconds[index, channel_count])
            for (index, channel_count), totals in self._totals.items()
            if index == stream_index
        }
        channel_count = max(rank_by_count, key=rank_by_count.__getitem__, default=0)
        return [ChannelKey(stream_index, channel_count, index) for index in range(channel_count)]


def _find_originals(
    indices: list[int], covariances: Floats, has_programme: Booleans
) -> dict[int, tuple[int | None, ChannelRole]]:
    """Map each of the channel `indices` that is a copy to its original, and to its role."""
    powers = (np.diagonal(covariances, axis1=1, axis2=2) * has_programme).sum(axis=0)

    def get_polarity(first: int, second: int) -> int:
        """Return 1 or -1 if the channels are copies, and 0 otherwise."""
        pair = [first, second]
        pair_covariances = covariances[:, pair][:, :, pair][has_programme[:, pair].any(axis=1)]
        correlation = normalize_covariances(pair_covariances.sum(axis=0))[0, 1]
        if abs(correlation) < MIN_COPY_CORRELATION:
            return 0
        polarity = 1 if correlation > 0 else -1
        is_alike = polarity * normalize_covariances(pair_covariances)[:, 0, 1] > MIN_COPY_WINDOW_CORRELATION
        return polarity if is_alike.mean() >= MIN_COPY_WINDOW_FRACTION else 0

    originals: dict[int, tuple[int | None, ChannelRole]] = {}
    while indices:
        polarities = {indices[0]: 1} | {other: get_polarity(indices[0], other) for other in indices[1:]}
        members = [index for index in indices if polarities[index]]
        original = next(index for index in members if powers[index] >= MIN_ORIGINAL_POWER_RATIO * powers[members].max())
        for index in members:
            if index != original:
                is_inverted = polarities[index] != polarities[original]
                originals[index] = original, ChannelRole.INVERTED_COPY if is_inverted else ChannelRole.COPY
        indices = [index for index in indices if not polarities[index]]
    return originals
