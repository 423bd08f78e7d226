"""Collect the cues of one subtitle stream from FFmpeg's packets."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import av

from mp7gen.model import Cue, Span
from mp7gen.video import container_headers as headers
from mp7gen.video.subtitles.markup import Utterance, parse_ass_event, parse_tagged_payload
from mp7gen.video.subtitles.rolling_captions import remove_rolling_repeats

# An animated ASS sign has one event per frame. This is longer than a frame, and too short to read.
_MAX_ANIMATION_STEP_SECONDS = Fraction(1, 8)


def _parse_packet(packet: Any, codec_name: str) -> list[Utterance]:
    """Return the text of `packet`. FFmpeg's decoders drop unknown tags such as `<inaudible>`, so they come last."""
    data = bytes(packet)
    match codec_name:
        case "subrip" | "srt" | "webvtt" | "text":
            return parse_tagged_payload(data.decode())
        case "mov_text":  # a 16-bit length, the text, and style boxes
            data = data[2 : 2 + int.from_bytes(data[:2])]
            return parse_tagged_payload(data.decode("utf-16" if data.startswith(b"\xfe\xff") else "utf-8"))
        case "ass" | "ssa":
            return parse_ass_event(data.decode())
    events = (subtitle.ass.decode() for subtitle in packet.decode() if hasattr(subtitle, "ass"))
    return [utterance for event in events for utterance in parse_ass_event(event)]


def _join_animation_steps(cues: list[Cue]) -> list[Cue]:
    """Join each run of very short cues with the same text."""
    result: list[Cue] = []
    index_by_text: dict[str, int] = {}
    for cue in cues:
        index = index_by_text.get(cue.text)
        is_step = cue.span.duration <= _MAX_ANIMATION_STEP_SECONDS
        if is_step and index is not None and cue.span.start <= (span := result[index].span).end_exclusive:
            end = max(span.end_exclusive, cue.span.end_exclusive)
            result[index] = replace(result[index], span=Span(span.start, end))
        else:
            index_by_text[cue.text] = len(result)
            result.append(cue)
    return result


class CueCollector:
    """Collects the cues of a stream whose codec is `codec_name`. Their times are relative to `origin`."""

    def __init__(self, codec_name: str, origin: Fraction = Fraction(0)) -> None:
        self.packet_count = self.unreadable_count = 0
        self._codec_name, self._origin = codec_name, origin
        self._timed_utterances: list[tuple[Fraction, Fraction, list[Utterance]]] = []

    def add_packet(self, packet: Any) -> None:
        time_base = headers.to_fraction(packet.time_base)
        if packet.pts is None or not time_base or not packet.size:
            return
        self.packet_count += 1
        try:
            utterances = _parse_packet(packet, self._codec_name)
        except av.FFmpegError, UnicodeDecodeError:
            self.unreadable_count += 1
            return
        if utterances:
            start, duration = packet.pts * time_base - self._origin, (packet.duration or 0) * time_base
            self._timed_utterances.append((start, duration, utterances))

    def build_cues(self) -> tuple[Cue, ...]:
        """Return the cues in time order. A cue without a duration ends where the next one starts."""
        entries = sorted(self._timed_utterances, key=lambda entry: entry[0])
        cues: list[Cue] = []
        next_starts = [start for start, _, _ in entries[1:] + entries[-1:]]
        for (start, duration, utterances), next_start in zip(entries, next_starts, strict=True):
            if (end := start + duration if duration > 0 else next_start) >= 0:
                span = Span(max(start, Fraction(0)), end)
                cues += [Cue("", span, text, speaker=speaker) for text, speaker in utterances]
        if self._codec_name in ("ass", "ssa"):
            cues = _join_animation_steps(list(dict.fromkeys(cues)))  # a line is repeated for each of its layers
        return tuple(remove_rolling_repeats(cues))
