"""Find each audio stream's predominant channel count and sample rate. Broadcasts switch between stereo and 5.1."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import av
from av.container import InputContainer

from mp7gen.model import SoundStream
from mp7gen.video import container_headers as headers

# In a broadcast, every packet of these codecs declares its own format.
SELF_DESCRIBING_CODECS = {"aac", "aac_latm", "ac3", "eac3", "mp2", "mp3"}
PROBE_INTERVAL_PACKETS = 32  # About one second.


class AudioFormatProbe:
    """Counts the audio formats in a sample of the packets if `can_change`, or else reports the headers' values."""

    def __init__(self, container: InputContainer, *, can_change: bool) -> None:
        self._initial_streams = headers.describe_audio_streams(container)
        self._decoders: dict[int, Any] = {
            audio_stream.stream: av.CodecContext.create(audio_stream.codec, "r")
            for audio_stream in self._initial_streams
            if can_change and audio_stream.codec in SELF_DESCRIBING_CODECS
        }
        self._packet_counts: Counter[int] = Counter()
        self._format_counts: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)

    def add_packet(self, packet: Any) -> None:
        if decoder := self._decoders.get(stream_index := packet.stream_index):
            self._packet_counts[stream_index] += 1
            if self._packet_counts[stream_index] % PROBE_INTERVAL_PACKETS == 1:
                with suppress(av.FFmpegError):
                    self._format_counts[stream_index].update(
                        (len(frame.layout.channels), frame.sample_rate) for frame in decoder.decode(packet)
                    )

    def describe_streams(self) -> tuple[SoundStream, ...]:
        audio_streams = []
        for audio_stream in self._initial_streams:
            if counts := self._format_counts.get(audio_stream.stream):
                (channels, sample_rate), _ = counts.most_common(1)[0]
                audio_stream = replace(audio_stream, channels=channels, sample_rate=sample_rate)
            audio_streams.append(audio_stream)
        return tuple(audio_streams)
