"""Deliver one mix to its listeners: as channels at their own rate, and as mono at each listener's rate."""

from collections.abc import Callable
from contextlib import suppress

import av

from mp7gen.common.arrays import Floats
from mp7gen.video.audio.mixing import MonoDownmixer
from mp7gen.video.audio.stream_decoder import DECODE_ERRORS, AudioBlock

DEFAULT_FILTER_TAPS = 32  # FFmpeg's default.
MAX_GAP_SECONDS = 0.001  # Blocks that are closer are consecutive.

AudioListener = Callable[[float, Floats], None]  # Called with a block's start in seconds, and its samples.
# Called with a block's start in seconds, its sample rate, each channel's position, and samples of shape (channels, n).
ChannelListener = Callable[[float, int, tuple[str, ...], Floats], None]


class _MonoResampler:
    """Resamples continuous runs of mono audio to `output_rate`, for its `listeners`."""

    def __init__(self, output_rate: int, filter_taps: int) -> None:
        self.listeners: list[AudioListener] = []
        self._output_rate, self._options = output_rate, {"filter_size": str(filter_taps)}
        self._resampler: av.AudioResampler | None = None
        self._start_seconds, self._sample_count = 0.0, 0

    def add_frame(self, start_seconds: float, frame: av.AudioFrame) -> None:
        if self._resampler is None:
            self._resampler = av.AudioResampler("flt", "mono", self._output_rate, options=self._options)
            self._start_seconds, self._sample_count = start_seconds, 0
        self._resample_frame(frame)

    def end_run(self) -> None:
        self._resample_frame(None)
        self._resampler = None

    def _resample_frame(self, frame: av.AudioFrame | None) -> None:
        outputs = []
        if self._resampler:
            with suppress(*DECODE_ERRORS):  # A corrupt header can declare an impossible rate.
                outputs = self._resampler.resample(frame)
        for output in outputs:
            start_seconds = self._start_seconds + self._sample_count / self._output_rate
            self._sample_count += output.samples
            for listener in self.listeners:
                listener(start_seconds, output.to_ndarray()[0].astype("float32"))


class MixFeed:
    """Calls listeners with the blocks of one mix, in time order. Call `flush` after the last block."""

    def __init__(self) -> None:
        self.channel_listeners: list[ChannelListener] = []
        self._resamplers: dict[tuple[int, int], _MonoResampler] = {}
        self._downmixer = MonoDownmixer()
        self._sample_rate, self._end_seconds = 0, 0.0

    @property
    def has_listeners(self) -> bool:
        return bool(self.channel_listeners or self._resamplers)

    def add_listener(self, sample_rate: int, listener: AudioListener, filter_taps: int = DEFAULT_FILTER_TAPS) -> None:
        key = sample_rate, filter_taps  # Listeners with the same key share one resampler.
        self._resamplers.setdefault(key, _MonoResampler(*key)).listeners.append(listener)

    def add_block(self, block: AudioBlock) -> None:
        for listener in self.channel_listeners:
            listener(block.start_seconds, block.sample_rate, block.positions, block.samples)
        if not self._resamplers:
            return
        if block.sample_rate != self._sample_rate or abs(block.start_seconds - self._end_seconds) > MAX_GAP_SECONDS:
            self.flush()
        self._sample_rate, self._end_seconds = block.sample_rate, block.end_seconds
        frame = av.AudioFrame.from_ndarray(self._downmixer.downmix_block(block)[None], format="flt", layout="mono")
        frame.sample_rate = block.sample_rate
        for resampler in self._resamplers.values():
            resampler.add_frame(block.start_seconds, frame)

    def flush(self) -> None:
        for resampler in self._resamplers.values():
            resampler.end_run()
