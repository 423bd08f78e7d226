"""Open a media source's audio streams for a separate reading: those in its container, or a film scan's sound files."""

import heapq
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import format_path, translate_os_errors
from mp7gen.model import SoundStream
from mp7gen.video import container_headers as headers
from mp7gen.video.audio.block_alignment import AudioWindow, BlockAligner
from mp7gen.video.audio.scan_sync import compute_sound_offset
from mp7gen.video.audio.stream_decoder import BLOCK_SECONDS, AudioBlock, AudioClock, StreamDecoder, get_positions
from mp7gen.video.demuxer import BROADCAST_FORMATS
from mp7gen.video.packet_reader import MAX_CONSECUTIVE_ERRORS
from mp7gen.video.sources.container_opening import open_container
from mp7gen.video.sources.hashed_file import HashedFile
from mp7gen.video.sources.media_source import MediaSource, MediaSourceKind
from mp7gen.video.sources.scan_sound import find_scan_sound

_COMMENTARY_DISPOSITIONS = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
_COMMENTARY_TITLE_PATTERN = re.compile(r"commentary|audio.?descri", re.IGNORECASE)
_DEFAULT_SAMPLE_RATE = 48000
_MAX_SAMPLE_RATE = 192_000  # A corrupt header must not make the other streams be resampled to any rate.

type ClockFactory = Callable[[InputContainer], AudioClock]


@dataclass(frozen=True, slots=True)
class StreamHeader:
    """What a file declares about a decodable audio stream."""

    index: int
    positions: tuple[str, ...]
    sample_rate: int
    language: str | None = None
    is_default: bool = False
    is_commentary: bool = False
    is_lossless: bool = False  # As in a master, whose channels are tape tracks whatever layout it declares.
    has_picture: bool = False  # The stream's file has video, and not only cover art.


def read_stream_header(stream: Any, stream_index: int) -> StreamHeader:
    title = stream.metadata.get("title", "")
    codec = stream.cctx.codec
    return StreamHeader(
        index=stream_index,
        positions=get_positions(stream.cctx.layout),
        sample_rate=stream.cctx.sample_rate,
        language=headers.get_language(stream),
        is_default=bool(stream.disposition & Disposition.default),
        is_commentary=bool(stream.disposition & _COMMENTARY_DISPOSITIONS or _COMMENTARY_TITLE_PATTERN.search(title)),
        is_lossless=(codec.lossless and not codec.lossy) or codec.name == "s302m",
        has_picture=any(not video.disposition & Disposition.attached_pic for video in stream.container.streams.video),
    )


def get_common_rate(stream_headers: Iterable[StreamHeader]) -> int:
    highest_rate = max((header.sample_rate for header in stream_headers), default=0)
    return min(highest_rate, _MAX_SAMPLE_RATE) or _DEFAULT_SAMPLE_RATE


def check_selection(selection: str | None, stream_headers: Iterable[StreamHeader], source: MediaSource) -> None:
    """Raise `OptionError` if `selection` names a stream or a channel that `source` lacks."""
    count_by_stream = {header.index: len(header.positions) for header in stream_headers}
    for item in selection.split(",") if selection else ():
        stream_index, _, channel_number = item.partition(":")
        if (channel_count := count_by_stream.get(int(stream_index))) is None:
            available = ", ".join(map(str, count_by_stream)) or "it has none"
            problem = f"must name decodable audio streams ({available})"
        elif int(channel_number or 0) > channel_count:
            problem = f"must name a channel from 1 to {channel_count} of stream {stream_index}"
        else:
            continue
        raise OptionError(f"{format_path(source)}: audio-streams {problem}, got {item}")


def create_analysis_clock(container: InputContainer) -> AudioClock:
    is_broadcast = container.format.name in BROADCAST_FORMATS
    return AudioClock(float(headers.get_playback_origin(container)), allow_discontinuities=is_broadcast)


class AudioSource(ExitStack):
    """The audio streams of `media_source`. Those of a scan's sound files are numbered from 1, after its pictures."""

    def __init__(self, media_source: MediaSource) -> None:
        super().__init__()
        self._media_source = media_source
        self._containers: list[tuple[InputContainer, dict[int, Any]]] = []  # With their streams by index.
        self._sound_files: list[tuple[str, MediaSource, list[SoundStream]]] = []
        self._offset_by_container: dict[InputContainer, float] = {}  # Where each sound file starts in the scan.
        with ExitStack() as failure_cleanup:
            failure_cleanup.callback(self.close)
            if media_source.kind is MediaSourceKind.FRAMES:
                for name, sound_file in find_scan_sound(media_source).file_by_name.items():
                    self._open_sound_file(name, sound_file)
            else:
                container = self._open_container(media_source)
                streams = {stream.index: stream for stream in container.streams.audio if stream.cctx}
                self._containers.append((container, streams))
            failure_cleanup.pop_all()
        self.stream_headers = [
            read_stream_header(stream, index) for _, streams in self._containers for index, stream in streams.items()
        ]

    def _open_container(self, source: MediaSource) -> InputContainer:
        file = HashedFile(source)
        self.callback(file.close)
        return self.enter_context(open_container(source, file))

    def _open_sound_file(self, name: str, sound_file: MediaSource) -> None:
        container = self._open_container(sound_file)
        self._offset_by_container[container] = compute_sound_offset(self._media_source, container)
        first_index = 1 + sum(len(described) for _, _, described in self._sound_files)
        streams = {index: stream for index, stream in enumerate(container.streams.audio, first_index) if stream.cctx}
        self._containers.append((container, streams))
        numbered = enumerate(headers.describe_audio_streams(container), first_index)
        self._sound_files.append((name, sound_file, [replace(stream, stream=index) for index, stream in numbered]))

    def describe_sound_files(self) -> tuple[SoundStream, ...]:
        """Return the streams of a scan's sound files, each with its file's name and SHA-256."""
        described: list[SoundStream] = []
        for name, sound_file, streams in self._sound_files:
            sha256 = sound_file.compute_sha256()
            described += [replace(stream, file=name, sha256=sha256) for stream in streams]
        return tuple(described)

    @property
    def duration_seconds(self) -> float:
        """The duration that the headers declare, or 0."""
        return max(((container.duration or 0) / av.time_base for container, _ in self._containers), default=0)

    @property
    def is_offset_by_timecode(self) -> bool:
        """Whether a scan's sound starts before or after its first frame."""
        return any(self._offset_by_container.values())

    def seek(self, seconds: float) -> bool:
        """Move to before `seconds` on the timeline, and return whether that succeeded."""
        with suppress(av.FFmpegError):
            for container, _ in self._containers:
                file_seconds = max(seconds - self._offset_by_container.get(container, 0), 0)
                container.seek(int((file_seconds + headers.get_playback_origin(container)) * av.time_base))
            return True
        return False

    def discard_other_streams(self, stream_indices: Collection[int]) -> None:
        """Let the demuxers skip the bytes of all other streams. Do not call `seek` afterwards."""
        for container, streams in self._containers:
            kept_indices = {stream.index for index, stream in streams.items() if index in stream_indices}
            for stream in container.streams:
                if stream.index not in kept_indices:
                    stream.discard = Discard.all

    def iter_windows(
        self,
        stream_indices: Collection[int],
        sample_rate: int,
        *,
        window_seconds: float = BLOCK_SECONDS,
        create_clock: ClockFactory = create_analysis_clock,
    ) -> Iterator[AudioWindow]:
        """Decode the streams in `stream_indices` from the current position, and yield their aligned windows."""
        windows: deque[AudioWindow] = deque()
        aligner = BlockAligner(stream_indices, sample_rate, window_seconds, windows.append)
        block_iterators = [
            self._iter_blocks(container, selected_streams, sample_rate, window_seconds, create_clock)
            for container, streams in self._containers
            if (selected_streams := {index: stream for index, stream in streams.items() if index in stream_indices})
        ]
        for block in heapq.merge(*block_iterators, key=lambda block: block.start_seconds):
            aligner.add_block(block)
            while windows:
                yield windows.popleft()
        aligner.flush()
        yield from windows

    def _iter_blocks(
        self,
        container: InputContainer,
        streams: dict[int, Any],
        sample_rate: int,
        block_seconds: float,
        create_clock: ClockFactory,
    ) -> Iterator[AudioBlock]:
        blocks: deque[AudioBlock] = deque()
        decoder_by_container_index = {}
        for index, stream in streams.items():
            stream.cctx.flush_buffers()
            clock = create_clock(container)
            clock.add_offset(self._offset_by_container.get(container, 0))
            decoder_by_container_index[stream.index] = StreamDecoder(
                stream,
                index,
                clock,
                blocks.append,
                output_rate=sample_rate,
                block_seconds=block_seconds,
            )
        for packet in self._iter_packets(container, list(streams.values())):
            decoder_by_container_index[packet.stream_index].decode_packet(packet)
            while blocks:
                yield blocks.popleft()
        for decoder in decoder_by_container_index.values():
            decoder.flush()
        yield from blocks

    def _iter_packets(self, container: InputContainer, streams: list[Any]) -> Iterator[Any]:
        """Yield the packets of `streams`, continuing after demuxer errors."""
        error_count = 0
        while error_count < MAX_CONSECUTIVE_ERRORS:
            with translate_os_errors(self._media_source):
                try:
                    for packet in container.demux(streams):
                        if packet.size:
                            error_count = 0
                            yield packet
                    return
                except av.FFmpegError:
                    error_count += 1
