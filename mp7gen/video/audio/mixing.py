"""Apply a mix plan to windows of audio, and downmix the result to stereo or mono."""

from collections.abc import Iterable

import numpy as np

from mp7gen.common.arrays import Array, Floats
from mp7gen.model import SoundStream
from mp7gen.model.audio_channels import AudioChannel, ChannelRole
from mp7gen.video.audio.block_alignment import AudioWindow
from mp7gen.video.audio.stream_decoder import UNKNOWN_POSITION, AudioBlock

type MixPlan = dict[int, tuple[AudioChannel, ...]]  # Each stream's channels, by stream index.

MINUS_3_DB = 0.5**0.5
# Stereo below the first correlation would cancel in mono. It is treated as inverted until it rises above the second.
INVERTED_CORRELATION, UPRIGHT_CORRELATION = -0.5, 0.1
POLARITY_STRIDE = 17
_LEFT_POSITIONS = frozenset({"BL", "SL", "WL", "SDL", "SSL", "TFL", "TBL", "TSL", "BFL"})
_RIGHT_POSITIONS = frozenset({"BR", "SR", "WR", "SDR", "SSR", "TFR", "TBR", "TSR", "BFR"})
_STEREO_GAINS = (
    dict.fromkeys(("FL", "FLC", "DL"), (1.0, 0.0))
    | dict.fromkeys(("FR", "FRC", "DR"), (0.0, 1.0))
    | dict.fromkeys(_LEFT_POSITIONS, (MINUS_3_DB, 0.0))
    | dict.fromkeys(_RIGHT_POSITIONS, (0.0, MINUS_3_DB))
    | dict.fromkeys(("LFE", "LFE2"), (0.0, 0.0))
)


def get_stereo_gains(position: str) -> tuple[float, float]:
    """Return the left and right gains of ITU-R BS.775's downmix. Any other position is in the centre."""
    return _STEREO_GAINS.get(position, (MINUS_3_DB, MINUS_3_DB))


def get_mono_gain(position: str) -> float:
    return MINUS_3_DB * sum(get_stereo_gains(position))


def get_stored_plan(audio_streams: Iterable[SoundStream]) -> MixPlan:
    """Return the plan that a description records. It is empty if the description has no channel roles."""
    return {audio_stream.stream: audio_stream.roles for audio_stream in audio_streams if audio_stream.roles}


def list_mix_streams(plan: MixPlan, mix_number: int) -> list[int]:
    return sorted(index for index, channels in plan.items() if any(channel.mix == mix_number for channel in channels))


def mix_window(window: AudioWindow, plan: MixPlan, mix_number: int) -> AudioBlock | None:
    """Return one channel for each position of a mix, or None if `window` has none of its streams.

    While a stream has another number of channels than in `plan`, its declared layout applies.
    """
    samples_by_position: dict[str, Array] = {}
    for block in window:
        channels = plan.get(block.stream_index, ())
        if not any(channel.mix == mix_number for channel in channels):
            continue
        if len(channels) != len(block.positions):
            channels = tuple(AudioChannel(ChannelRole.PROGRAMME, None, mix_number, name) for name in block.positions)
        for channel, samples in zip(channels, block.samples, strict=True):
            if channel.mix == mix_number:
                position = channel.position if channel.position and channel.position != UNKNOWN_POSITION else "FC"
                upright = -samples if channel.role is ChannelRole.INVERTED_COPY else samples
                previous = samples_by_position.get(position)
                samples_by_position[position] = upright if previous is None else previous + upright
    if not samples_by_position:
        return None
    return window[0]._replace(positions=tuple(samples_by_position), samples=np.stack([*samples_by_position.values()]))


def downmix_to_stereo(block: AudioBlock) -> Floats:
    gains = np.array([get_stereo_gains(position) for position in block.positions], np.float32)
    stereo: Floats = gains.T @ block.samples
    return stereo


class MonoDownmixer:
    """Downmixes consecutive blocks. The right channel is inverted wherever it would cancel the left one."""

    def __init__(self) -> None:
        self._is_inverted = False

    def downmix_block(self, block: AudioBlock) -> Floats:
        if block.positions == ("FC",):
            mono: Floats = block.samples[0]
            return mono
        gains = np.array([get_mono_gain(position) for position in block.positions], np.float32)
        if "FL" in block.positions and "FR" in block.positions:
            left_index, right_index = block.positions.index("FL"), block.positions.index("FR")
            left, right = block.samples[[left_index, right_index], ::POLARITY_STRIDE]
            left, right = left - left.mean(), right - right.mean()
            correlation = float(left @ right) / (float(left @ left) * float(right @ right) + 1e-20) ** 0.5
            self._is_inverted = correlation < (UPRIGHT_CORRELATION if self._is_inverted else INVERTED_CORRELATION)
            gains[right_index] *= -1 if self._is_inverted else 1
        mixed: Floats = gains @ block.samples
        return mixed
