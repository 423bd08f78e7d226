"""Collect the cues of a WebVTT track in MP4 (ISO/IEC 14496-30), which FFmpeg presents as unidentified data."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from mp7gen.model import Cue, Span
from mp7gen.video import container_headers as headers
from mp7gen.video.subtitles.markup import Utterance, parse_tagged_payload
from mp7gen.video.subtitles.rolling_captions import remove_rolling_repeats
from mp7gen.video.subtitles.track_timing import shift_cues

_BOX_HEADER_BYTES = 8


def _iter_box_contents(data: bytes, box_type: bytes) -> Iterator[bytes]:
    """Yield the content of each box of `box_type` in `data`. Stop at the first box with an invalid size."""
    offset = 0
    while _BOX_HEADER_BYTES <= (size := int.from_bytes(data[offset : offset + 4])) <= len(data) - offset:
        if data[offset + 4 : offset + _BOX_HEADER_BYTES] == box_type:
            yield data[offset + _BOX_HEADER_BYTES : offset + size]
        offset += size


class WebVttCollector:
    """Has the interface of `CueCollector`, and ignores packets that are not WebVTT. Times are relative to `origin`."""

    def __init__(self, origin: Fraction) -> None:
        self.packet_count = self.unreadable_count = 0
        self._origin = origin
        self._cues: list[Cue] = []
        self._previous_indices: dict[Utterance, int] = {}

    def add_packet(self, packet: Any) -> None:
        data, time_base = bytes(packet), headers.to_fraction(packet.time_base)
        if packet.pts is None or not time_base or data[4:_BOX_HEADER_BYTES] not in (b"vttc", b"vtta"):
            return
        self.packet_count += 1
        span = Span(packet.pts * time_base, (packet.pts + (packet.duration or 0)) * time_base)
        payloads = [text for cue in _iter_box_contents(data, b"vttc") for text in _iter_box_contents(cue, b"payl")]
        try:
            utterances = [utterance for payload in payloads for utterance in parse_tagged_payload(payload.decode())]
        except UnicodeDecodeError:
            payloads, utterances = [], []
        self.unreadable_count += data[4:_BOX_HEADER_BYTES] == b"vttc" and not payloads
        indices = {}
        for utterance in dict.fromkeys(utterances):
            # Samples do not overlap, so a cue is repeated in each sample during which it is displayed.
            index = self._previous_indices.get(utterance)
            if index is not None and (cue := self._cues[index]).span.end_exclusive == span.start:
                self._cues[index] = replace(cue, span=Span(cue.span.start, span.end_exclusive))
            else:
                index = len(self._cues)
                self._cues.append(Cue("", span, utterance.text, speaker=utterance.speaker))
            indices[utterance] = index
        self._previous_indices = indices

    def build_cues(self) -> tuple[Cue, ...]:
        return tuple(remove_rolling_repeats(shift_cues(self._cues, self._origin)))
