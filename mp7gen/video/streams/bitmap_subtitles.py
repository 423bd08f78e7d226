"""Decode DVB, DVD and Blu-ray subtitles, which are pictures of text, into timed RGB images."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

import av
import cv2
import numpy as np

from mp7gen.common.frames import Bytes
from mp7gen.model.unread_streams import BITMAP_SUBTITLE_CODECS
from mp7gen.video import container_headers as headers
from mp7gen.video.packet_reader import PacketReader
from mp7gen.video.streams.dvd_subpictures import open_unlisted_streams

_UNTIL_NEXT_DISPLAY_MS = 0, 0xFFFFFFFF  # FFmpeg's end times for a subtitle that only the next one removes
_SEGMENT_HEADER_BYTES, _CLUT_SEGMENT_TYPE, _CLUT_ENTRY_BYTES = 6, 0x12, 6  # ETSI EN 300 743


class SubtitleRegion(NamedTuple):
    """One rectangle of a subtitle, drawn on black, with its position on the screen in pixels."""

    top: int
    left: int
    rgb: Bytes


class SubtitleDisplay(NamedTuple):
    """What a stream shows from `start` until `end`, or until its next display if that is earlier. Times are seconds."""

    start: Fraction
    end: Fraction | None
    regions: list[SubtitleRegion]  # empty if the screen is cleared


def _iter_palettes(dvb_segments: bytes) -> Iterator[Bytes]:
    """Yield each colour table in the output of FFmpeg's DVB encoder, as 256 rows of Y, Cr, Cb and transparency."""
    offset = 0
    while offset < len(dvb_segments):
        body_start = offset + _SEGMENT_HEADER_BYTES
        body_end = body_start + int.from_bytes(dvb_segments[body_start - 2 : body_start])
        if dvb_segments[offset + 1] == _CLUT_SEGMENT_TYPE:
            entries = np.frombuffer(dvb_segments[body_start + 2 : body_end], np.uint8).reshape(-1, _CLUT_ENTRY_BYTES)
            palette = np.full((256, 4), 255, np.uint8)
            palette[entries[:, 0]] = entries[:, 2:]
            yield palette
        offset = body_end


def _draw_region(rect: Any, palette: Bytes) -> SubtitleRegion:
    indices = np.frombuffer(rect.planes[0], np.uint8).reshape(rect.height, rect.width)
    colours = cv2.cvtColor(np.ascontiguousarray(palette[None, :, :3]), cv2.COLOR_YCrCb2RGB)[0].astype(np.float32)
    opacities = 1 - palette[:, 3:] / 255
    visible_colours = (colours * opacities)[np.unique(indices)]
    if visible_colours.max() < 64:  # Dark letters without an outline would be invisible on black.
        colours = 255 - colours
    return SubtitleRegion(rect.y, rect.x, (colours * opacities).astype(np.uint8)[indices])


class BitmapSubtitleDecoder:
    """Passes each display of one stream to `listener`. `name` is the stream's, such as "stream 2"."""

    def __init__(self, name: str, stream: Any, origin: Fraction) -> None:
        self.name, self.language, self.corrupt_count = name, headers.get_language(stream), 0
        self.listener: Callable[[SubtitleDisplay], None] = lambda _: None
        self.pending_packets: Iterator[Any] = iter(())  # those that the video's demuxer does not deliver
        self._decoder, self._origin, self._decoded_seconds = stream.codec_context, origin, -inf
        # PyAV does not expose a subtitle's palette, so it is read from a DVB encoding of the subtitle.
        self._palette_encoder: Any = av.CodecContext.create("dvbsub", "w")
        self._palette_encoder.time_base = Fraction(1, 1000)

    def decode_pending_packets(self, until_seconds: float = inf) -> None:
        """Decode `pending_packets` up to the first display after `until_seconds`."""
        while self._decoded_seconds <= until_seconds and (packet := next(self.pending_packets, None)) is not None:
            self.decode_packet(packet)

    def decode_packet(self, packet: Any) -> None:
        time_base = headers.to_fraction(packet.time_base)
        try:
            subtitle = self._decoder.decode2(packet)
            if subtitle is None or packet.pts is None or not time_base:
                return
            regions = self._draw_regions(subtitle)
        except av.FFmpegError, ValueError:
            self.corrupt_count += 1
            return
        packet_start = packet.pts * time_base - self._origin
        self._decoded_seconds, end = float(packet_start), None
        if packet.duration:
            end = packet_start + packet.duration * time_base
        elif subtitle.end_display_time not in _UNTIL_NEXT_DISPLAY_MS:
            end = packet_start + Fraction(subtitle.end_display_time, 1000)
        self.listener(SubtitleDisplay(packet_start + Fraction(subtitle.start_display_time, 1000), end, regions))

    def _draw_regions(self, subtitle: Any) -> list[SubtitleRegion]:
        if not any(rect.width and rect.height for rect in subtitle):
            return []
        palettes = _iter_palettes(bytes(self._palette_encoder.encode_subtitle(subtitle)))
        return [
            _draw_region(rect, palette)
            for rect, palette in zip(subtitle, palettes, strict=True)
            if rect.width and rect.height
        ]


def create_bitmap_subtitle_decoders(demuxer: PacketReader) -> list[BitmapSubtitleDecoder]:
    """Return a decoder for each bitmap subtitle stream, subscribed to the packets of `demuxer`."""
    decoders, origin = [], headers.get_playback_origin(demuxer.container)
    for stream in demuxer.container.streams.subtitles:
        if stream.codec_context and stream.codec_context.codec.canonical_name in BITMAP_SUBTITLE_CODECS:
            decoders.append(decoder := BitmapSubtitleDecoder(f"stream {stream.index}", stream, origin))
            demuxer.listeners[stream.index] = decoder.decode_packet
    for name, container in open_unlisted_streams(demuxer).items():
        for stream in container.streams.subtitles:
            decoders.append(decoder := BitmapSubtitleDecoder(name, stream, origin))
            decoder.pending_packets = (packet for packet in container.demux(stream) if packet.size)
    return decoders
