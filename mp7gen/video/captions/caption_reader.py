"""Collect the broadcast captions of all the streams of a file while its packets are read."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from mp7gen.filesystem.paths import StrPath
from mp7gen.model.caption_results import CaptionResults
from mp7gen.video import container_headers as headers
from mp7gen.video.captions import ancillary_data, transport_stream
from mp7gen.video.captions.caption_services import CaptionService, CcDataDecoder, merge_duplicate_services
from mp7gen.video.captions.display_order import VideoCaptionStream
from mp7gen.video.captions.teletext import TeletextDecoder, iter_dvb_packets
from mp7gen.video.demuxer import BROADCAST_FORMATS, Demuxer
from mp7gen.video.frame_timeline import MAX_PAUSE_SECONDS
from mp7gen.video.packet_reader import PacketReader

_TELETEXT_FRAME_SECONDS = 0.04


class CaptionReader:
    """Listens to the packets of `demuxer`. Call `build_results` after the last one."""

    def __init__(self, demuxer: PacketReader) -> None:
        self._demuxer = demuxer
        self._cc_decoders: dict[int, CcDataDecoder] = {}  # By stream index.
        self._teletext_decoders: dict[int, TeletextDecoder] = {}
        self._track_end_seconds: dict[int, float] = {}  # A QuickTime track displays nothing after its last sample.
        self._video: VideoCaptionStream | None = None
        self._is_broadcast = demuxer.format in BROADCAST_FORMATS
        has_origin = demuxer.container.start_time is not None or not self._is_broadcast
        self._offset_seconds = -float(headers.get_playback_origin(demuxer.container)) if has_origin else None
        self._last_packet_seconds = 0.0
        if isinstance(demuxer, Demuxer):
            self._video = VideoCaptionStream(demuxer, partial(self._add_cc_data, demuxer.stream))
            demuxer.listeners[demuxer.stream.index] = self._video.add_packet
        for stream in (*demuxer.container.streams.subtitles, *demuxer.container.streams.data):
            if parse_packet := self._select_parser(stream):
                demuxer.listeners[stream.index] = partial(self._add_packet, parse_packet, stream)

    @property
    def read_seconds(self) -> float:
        return self._video.end_seconds if self._video else self._last_packet_seconds

    def _select_parser(self, stream: Any) -> Callable[[Any, float, bytes], None] | None:
        if stream.name == "dvb_teletext":
            self._get_teletext_decoder(stream)
            return self._parse_dvb_teletext
        if stream.type == "subtitle" and stream.cctx and stream.cctx.codec.canonical_name == "eia_608":
            self._add_cc_data(stream, 0, b"")
            return self._add_cc_data
        if stream.name == "ttml":  # It has no decoder either, but it is a text stream.
            return None
        if stream.name == "smpte_436m_anc":
            return self._parse_st436_frame
        # FFmpeg does not identify QuickTime's c708 tracks.
        is_unidentified = stream.type == "subtitle" and not stream.cctx and self._demuxer.container_format == "mov"
        return self._parse_c708_sample if is_unidentified else None

    def _add_packet(self, parse_packet: Callable[[Any, float, bytes], None], stream: Any, packet: Any) -> None:
        seconds = self._compute_packet_seconds(packet)
        self._last_packet_seconds = max(self._last_packet_seconds, seconds)
        if packet.duration and self._demuxer.container_format == "mov":
            self._track_end_seconds[stream.index] = seconds + packet.duration * float(packet.time_base)
        parse_packet(stream, seconds, bytes(packet))

    def _compute_packet_seconds(self, packet: Any) -> float:
        time_base = packet.time_base
        has_time = packet.pts is not None and time_base
        clock_seconds = packet.pts * time_base.numerator / time_base.denominator if has_time else None
        if self._video and self._is_broadcast:
            return self._video.to_timeline_seconds(clock_seconds)
        if clock_seconds is None and self._demuxer.format == "mpegts" and packet.pos is not None:
            # FFmpeg discards teletext timestamps if the file lacks the programme's clock reference.
            clock_seconds = transport_stream.parse_pes_seconds(self._demuxer.file.read_at(packet.pos, 192))
        if clock_seconds is None:
            return self._last_packet_seconds + _TELETEXT_FRAME_SECONDS
        if self._offset_seconds is None or (
            self._is_broadcast and clock_seconds + self._offset_seconds < self._last_packet_seconds - MAX_PAUSE_SECONDS
        ):
            self._offset_seconds = self._last_packet_seconds - clock_seconds
        return float(clock_seconds + self._offset_seconds)

    @cached_property
    def _file_start(self) -> bytes:
        return self._demuxer.file.read_at(0, transport_stream.SEARCH_BYTES) if self._demuxer.format == "mpegts" else b""

    def _add_cc_data(self, stream: Any, seconds: float, cc_data: bytes, codes: dict[int, str] | None = None) -> None:
        """Decode `cc_data`. `codes` are the language codes that its wrapper gives."""
        if (decoder := self._cc_decoders.get(stream.index)) is None:
            decoder = self._cc_decoders[stream.index] = CcDataDecoder()
            if stream.type != "video" and (language := headers.get_language(stream)):
                decoder.set_languages({"CC1": language, "service 1": language})
            decoder.set_languages(
                transport_stream.list_service_languages(transport_stream.find_descriptors(self._file_start, stream.id))
            )
        if codes:
            decoder.set_language_codes(codes)
        decoder.add_triplets(seconds, cc_data)

    def _get_teletext_decoder(self, stream: Any) -> TeletextDecoder:
        if stream.index not in self._teletext_decoders:
            pages = transport_stream.list_subtitle_pages(transport_stream.find_descriptors(self._file_start, stream.id))
            self._teletext_decoders[stream.index] = TeletextDecoder(
                pages, None if pages else headers.get_language(stream)
            )
        return self._teletext_decoders[stream.index]

    def _parse_dvb_teletext(self, stream: Any, seconds: float, payload: bytes) -> None:
        decoder = self._get_teletext_decoder(stream)
        for packet in iter_dvb_packets(payload):
            decoder.add_packet(seconds, packet)

    def _parse_c708_sample(self, stream: Any, seconds: float, sample: bytes) -> None:
        if sample[4:8] == b"ccdp":
            self._add_cc_data(stream, seconds, *ancillary_data.parse_cdp(sample[8:]))

    def _parse_st436_frame(self, stream: Any, seconds: float, frame: bytes) -> None:
        for packet in ancillary_data.iter_st436_packets(frame):
            self._add_cc_data(stream, seconds, *ancillary_data.parse_caption_packet(packet))
            for teletext_packet in ancillary_data.iter_op47_packets(packet):
                self._get_teletext_decoder(stream).add_packet(seconds, teletext_packet)

    def build_results(self, end_seconds: float) -> CaptionResults:
        """Return the tracks. A caption that is never erased ends by `end_seconds`, the end of the file."""
        if self._video:
            self._video.flush()
        services = merge_duplicate_services(self._build_services(self._cc_decoders, end_seconds))
        services += self._build_services(self._teletext_decoders, end_seconds)
        read_indices = frozenset({*self._cc_decoders, *self._teletext_decoders})
        return CaptionResults(tuple(service.build_track() for service in services), read_indices)

    def _build_services(
        self, decoders: dict[int, CcDataDecoder] | dict[int, TeletextDecoder], end_seconds: float
    ) -> list[CaptionService]:
        return [
            service
            for index in sorted(decoders)
            for service in decoders[index].build_services(
                f"stream {index}", min(end_seconds, self._track_end_seconds.get(index, end_seconds))
            )
        ]


def has_teletext_without_pictures(path: StrPath) -> bool:
    """Return whether the file at `path` has teletext and declares audio, and no picture was found in its video."""
    with PacketReader(path) as reader:
        streams = reader.container.streams
        return (
            any(stream.name == "dvb_teletext" for stream in streams.subtitles)
            and bool(streams.audio)
            and not any(stream.cctx and stream.cctx.width for stream in streams.video)
        )
