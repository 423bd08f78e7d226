"""Collect the cues of a TTML stream, in which each packet is a whole document (ISO/IEC 14496-30)."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from mp7gen.model import Cue, Span
from mp7gen.video import container_headers as headers
from mp7gen.video.subtitles.track_timing import SubtitleFormatError, shift_cues
from mp7gen.video.subtitles.ttml import TtmlDocument


class TtmlCollector:
    """Has the interface of `CueCollector`. Cue times are relative to `origin`."""

    def __init__(self, origin: Fraction) -> None:
        self.packet_count = self.unreadable_count = 0
        self._origin = origin
        self._cues: list[Cue] = []
        self._previous_index_by_text: dict[str, int] = {}

    def add_packet(self, packet: Any) -> None:
        time_base = headers.to_fraction(packet.time_base)
        if packet.pts is None or not time_base or not packet.size:
            return
        self.packet_count += 1
        packet_start, duration = packet.pts * time_base, (packet.duration or 0) * time_base
        try:
            document = TtmlDocument(bytes(packet), packet_start + duration)
        except SubtitleFormatError:
            self.unreadable_count += 1
            return
        cues = [cue for language_cues in document.cues_by_language.values() for cue in language_cues]
        self.unreadable_count += document.unreadable_count + (document.has_images and not cues)
        if packet_start > 0 and all(cue.span.end_exclusive <= packet_start for cue in cues):
            cues = shift_cues(cues, -packet_start)  # Smooth Streaming counts from the start of the packet.
        index_by_text = {}
        for cue in cues:
            # A cue that crosses the start of a packet is repeated in it.
            index = self._previous_index_by_text.get(cue.text)
            if index is not None and cue.span.start <= packet_start <= self._cues[index].span.end_exclusive:
                self._cues[index] = replace(cue, span=Span(self._cues[index].span.start, cue.span.end_exclusive))
            else:
                index = len(self._cues)
                self._cues.append(cue)
            index_by_text[cue.text] = index
        self._previous_index_by_text = index_by_text

    def build_cues(self) -> tuple[Cue, ...]:
        return tuple(sorted(shift_cues(self._cues, self._origin), key=lambda cue: cue.span.start))
