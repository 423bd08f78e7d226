"""Give listeners a file's programme sound on the video's timeline, and find what each audio channel carries.

One mono, stereo or compressed stream is mixed as it is decoded, in the same pass as the frames. In any other file the
right channels are known only at the end. That pass then only surveys them, and `flush` reads the chosen ones again.
If one stereo stream proves to have two languages, it is read again only for `add_other_mix_listeners`.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.model import SoundStream
from mp7gen.model.audio_channels import MAIN_MIX, ChannelRole
from mp7gen.model.audio_summary import format_mix_channels
from mp7gen.video import container_headers as headers
from mp7gen.video.audio.audio_source import (
    AudioSource,
    check_selection,
    create_analysis_clock,
    get_common_rate,
    read_stream_header,
)
from mp7gen.video.audio.block_alignment import AudioWindow, BlockAligner
from mp7gen.video.audio.channel_survey import ChannelKey, ChannelSurvey, classify_channel
from mp7gen.video.audio.mix_feed import DEFAULT_FILTER_TAPS, AudioListener, ChannelListener, MixFeed
from mp7gen.video.audio.mix_planning import plan_mixes
from mp7gen.video.audio.mixing import MixPlan, list_mix_streams, mix_window
from mp7gen.video.audio.stream_decoder import BLOCK_SECONDS, UNKNOWN_POSITION, AudioBlock, StreamDecoder
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.sources.scan_sound import find_scan_sound, is_same_duration

# This much AAC takes about as long to decode and analyse as the picture analysis continues after the last frame.
MAX_DEFERRED_PACKETS, MAX_DEFERRED_BYTES = 1_500, 16 << 20


def _compare_durations(sound_seconds: float, scan: PacketReader, file_names: list[str]) -> str | None:
    """Return a notice if a scan's sound files do not last as long as its pictures."""
    picture_seconds = (scan.container.duration or 0) / 1e6
    if is_same_duration(picture_seconds, sound_seconds):
        return None
    hint = "; check --rate" if scan.image_sequence and scan.image_sequence.is_rate_assumed else ""
    return f"{', '.join(file_names)}: the sound lasts {sound_seconds:.1f} s, and the scan {picture_seconds:.1f} s{hint}"


class AudioReader:
    """Decodes the audio of `demuxer`'s file, and delivers its main mix to each listener.

    Add listeners before the demuxer's first packet is read, and call `flush` after its last. They are called in time
    order, first on the thread that reads the file and then on the one that calls `flush`.

    `selection` chooses the main mix by hand, as `Settings.audio_streams` does. `progress` is called while the audio is
    read again, only to show that work continues.
    """

    def __init__(
        self, demuxer: PacketReader, selection: str | None = None, progress: ProgressCallback | None = None
    ) -> None:
        self.selection = selection
        self._demuxer, self._progress = demuxer, progress
        self._described_streams = headers.describe_audio_streams(demuxer.container)
        streams = [stream for stream in demuxer.container.streams.audio if stream.cctx]
        self._headers = [read_stream_header(stream, stream.index) for stream in streams]
        scan_sound = find_scan_sound(demuxer.media_source)
        self.sound_notice = scan_sound.problem
        self._has_sound_files = bool(scan_sound.file_by_name)
        if self._has_sound_files:
            with AudioSource(demuxer.media_source) as source:
                self._headers = source.stream_headers
                if not source.is_offset_by_timecode:
                    self.sound_notice = _compare_durations(source.duration_seconds, demuxer, [*scan_sound.file_by_name])
        check_selection(selection, self._headers, demuxer.media_source)
        self.has_audio = bool(self._headers)

        self._survey = ChannelSurvey()
        self._plan: MixPlan = {}
        self._feed = MixFeed()
        self._other_mix_requests: list[tuple[int, Callable[[str], AudioListener], Callable[[], AudioListener]]] = []
        self._can_defer, self._deferred_bytes = True, 0
        self._deferred_packets: deque[Any] = deque()
        self._sample_rate = get_common_rate(self._headers)
        self._aligner: BlockAligner | None = None
        if self._needs_second_reading():
            stream_indices = [header.index for header in self._headers]
            self._aligner = BlockAligner(stream_indices, self._sample_rate, BLOCK_SECONDS, self._survey.add_window)
        self._decoders = {
            stream.index: StreamDecoder(
                stream,
                stream.index,
                create_analysis_clock(demuxer.container),
                self._aligner.add_block if self._aligner else self._deliver_only_stream,
                output_rate=self._sample_rate if self._aligner else None,
            )
            for stream in streams
        }

    def _needs_second_reading(self) -> bool:
        if self.selection or self._has_sound_files or len(self._headers) > 1:
            return True
        return any(
            len(header.positions) > 2 and (header.is_lossless or UNKNOWN_POSITION in header.positions)
            for header in self._headers
        )

    def add_listener(
        self,
        sample_rate: int,
        listener: AudioListener,
        *,
        filter_taps: int = DEFAULT_FILTER_TAPS,
        can_defer: bool = False,
    ) -> None:
        """Register `listener` to receive the main mix in mono at `sample_rate`. Without audio, it is not called.

        With fewer `filter_taps` than the default, resampling is faster but aliases more. If every listener sets
        `can_defer`, the last minutes are decoded in `flush`, after the video decoders have finished.
        """
        self._feed.add_listener(sample_rate, listener, filter_taps)
        self._subscribe(can_defer=can_defer)

    def add_channel_listener(self, listener: ChannelListener, *, can_defer: bool = False) -> None:
        """Register `listener` to receive the main mix's channels at their own rate. It must not modify them.

        Positions have FFmpeg's names, such as "FL", "FC" and "LFE". The rate and positions may change between blocks.
        """
        self._feed.channel_listeners.append(listener)
        self._subscribe(can_defer=can_defer)

    def add_other_mix_listeners(
        self,
        sample_rate: int,
        create_listener: Callable[[str], AudioListener],
        restart_main_listener: Callable[[], AudioListener],
    ) -> None:
        """Have `flush` create a mono listener for each mix but the main one, such as another language.

        `create_listener` is called with the mix's channels, in the notation of `selection`. If the main mix's listeners
        have received two languages together, the listener from `restart_main_listener` receives the main one alone.
        """
        self._other_mix_requests.append((sample_rate, create_listener, restart_main_listener))

    def _subscribe(self, *, can_defer: bool) -> None:
        self._can_defer &= can_defer
        self._demuxer.listeners.update(dict.fromkeys(self._decoders, self._enqueue_packet))

    def flush(self) -> None:
        """Decode the deferred packets, and deliver all remaining samples."""
        if not (self.has_audio and self._feed.has_listeners):
            return
        while self._deferred_packets:
            self._decode_oldest_packet()
        for decoder in self._decoders.values():
            decoder.flush()
        if self._has_sound_files:
            for window in self._read_again([header.index for header in self._headers]):
                self._survey.add_window(window)
        if self._aligner:
            self._aligner.flush()
        self._plan = plan_mixes(self._survey, self._headers, self.selection)
        if self._aligner:
            self._deliver_planned_mixes(self._feed)
        self._feed.flush()
        if not self._aligner and self._other_mix_requests and list_mix_streams(self._plan, MAIN_MIX + 1):
            main_feed = MixFeed()
            for sample_rate, _, restart_main_listener in self._other_mix_requests:
                main_feed.add_listener(sample_rate, restart_main_listener())
            self._deliver_planned_mixes(main_feed)

    @property
    def failed_spans(self) -> list[tuple[float, float]]:
        """The (start, end) seconds of each packet of the main mix that could not be decoded. Read it after `flush`."""
        stream_indices = list_mix_streams(self._plan, MAIN_MIX) or self._decoders
        decoders = (decoder for index, decoder in self._decoders.items() if index in stream_indices)
        return sorted(span for decoder in decoders for span in decoder.failed_spans)

    def describe_streams(self) -> tuple[SoundStream, ...]:
        """Return every audio stream with its channels' roles. Call it after `flush`."""
        described_streams = self._described_streams
        if self._has_sound_files:
            with AudioSource(self._demuxer.media_source) as source:
                described_streams = source.describe_sound_files()
        return tuple(replace(stream, roles=self._plan.get(stream.stream, ())) for stream in described_streams)

    def _enqueue_packet(self, packet: Any) -> None:
        self._deferred_packets.append(packet)
        self._deferred_bytes += packet.size
        while (
            len(self._deferred_packets) > MAX_DEFERRED_PACKETS * self._can_defer
            or self._deferred_bytes > MAX_DEFERRED_BYTES
        ):
            self._decode_oldest_packet()

    def _decode_oldest_packet(self) -> None:
        packet = self._deferred_packets.popleft()
        self._deferred_bytes -= packet.size
        self._decoders[packet.stream_index].decode_packet(packet)

    def _deliver_only_stream(self, block: AudioBlock) -> None:
        """Survey `block`, and deliver it with any timecode, data or continuous tone beside the programme muted."""
        measured = self._survey.add_window([block])
        keys = [ChannelKey(block.stream_index, len(block.positions), index) for index in range(len(block.positions))]
        roles_so_far = [self._survey.get_role_so_far(key) for key in keys]
        roles = (
            [*map(classify_channel, measured.class_counts, measured.class_powers, strict=True)]
            if measured
            else roles_so_far
        )
        for index, role in enumerate(roles):
            is_isolated_tone = role is roles_so_far[index] is ChannelRole.TONE and ChannelRole.PROGRAMME in roles
            if is_isolated_tone or role in (ChannelRole.TIMECODE, ChannelRole.DATA):
                block.samples[index] = 0
        self._feed.add_block(block)

    def _read_again(self, stream_indices: list[int]) -> Iterator[AudioWindow]:
        with AudioSource(self._demuxer.media_source) as source:
            source.discard_other_streams(stream_indices)
            for window in source.iter_windows(stream_indices, self._sample_rate):
                if self._progress:
                    self._progress(source.duration_seconds, source.duration_seconds or None)
                yield window

    def _deliver_planned_mixes(self, main_feed: MixFeed) -> None:
        feed_by_mix = {MAIN_MIX: main_feed}
        mix_numbers = {channel.mix for channels in self._plan.values() for channel in channels if channel.mix}
        for mix_number in sorted(mix_numbers - {MAIN_MIX}):
            for sample_rate, create_listener, _ in self._other_mix_requests:
                listener = create_listener(format_mix_channels(self._plan, mix_number))
                feed_by_mix.setdefault(mix_number, MixFeed()).add_listener(sample_rate, listener)
        stream_indices = [index for mix_number in feed_by_mix for index in list_mix_streams(self._plan, mix_number)]
        for window in self._read_again(stream_indices or list(self._plan)[:1]):
            for mix_number, feed in feed_by_mix.items():
                if block := mix_window(window, self._plan, mix_number):
                    feed.add_block(block)
            if not stream_indices:  # A file with only timecode or data is heard as silence of its duration.
                main_feed.add_block(window[0]._replace(positions=("FC",), samples=np.zeros_like(window[0].samples[:1])))
        for feed in feed_by_mix.values():
            feed.flush()
