"""Parse SubRip, WebVTT and ASS files. FFmpeg splits them into timed packets."""

import io
import re
from contextlib import suppress

import av

from mp7gen.common.languages import parse_content_language
from mp7gen.model import Media, Span, Track
from mp7gen.video.subtitles.cue_collector import CueCollector
from mp7gen.video.subtitles.track_timing import (
    SubtitleFormatError,
    build_clock_timed_track,
    format_unreadable_times,
)

_TIMED_BLOCK_PATTERN = re.compile(r"(?m)^[\d:., \t]+-->.*\n.*\w.*")
_TIMING_LINE_PATTERN = re.compile(r"(?m)^[ \t]*((?:\d+:)?\d+:\d+)[.,](\d+)[ \t]*-->[ \t]*((?:\d+:)?\d+:\d+)[.,](\d+)")
_LANGUAGE_HEADER_PATTERN = re.compile(r"(?m)^Language: *(\S+)")
_ASS_EVENT_PATTERN = re.compile(r"(?m)^Dialogue:[^,\n]*,([^,\n]*),([^,\n]*),.*")


def _demux_text(text: str, format_name: str) -> CueCollector:
    collector = CueCollector(format_name)
    with suppress(av.FFmpegError), av.open(io.BytesIO(f"{text}\n\n".encode()), "r", format=format_name) as container:
        for packet in container.demux():
            collector.add_packet(packet)
    return collector


def _build_tracks(
    collector: CueCollector, expected_count: int, language: str | None, media: Media, span: Span
) -> list[Track]:
    cues = collector.build_cues()
    problem = format_unreadable_times(expected_count - collector.packet_count)
    return [build_clock_timed_track(cues, language, problem, media, span)]


def _count_timed_blocks(text: str) -> int:
    return len(set(_TIMED_BLOCK_PATTERN.findall(text)))  # FFmpeg drops exact duplicates


def parse_subrip(text: str, media: Media, span: Span) -> list[Track]:
    collector, expected_count = _demux_text(text, "srt"), _count_timed_blocks(text)
    if text and not (collector.packet_count or expected_count):
        raise SubtitleFormatError("it is neither SubRip, WebVTT, ASS, TTML nor EBU STL")
    return _build_tracks(collector, expected_count, None, media, span)


def parse_webvtt(text: str, media: Media, span: Span) -> list[Track]:
    language_match = _LANGUAGE_HEADER_PATTERN.search(text.partition("\n\n")[0])
    # FFmpeg stops at the first block that it cannot parse, so it gets only the valid cues, each from its timing line.
    blocks = re.split(r"\n\n+", _TIMING_LINE_PATTERN.sub(r"\n\n\1.\2 --> \3.\4", text))
    cue_blocks = filter(_TIMING_LINE_PATTERN.match, blocks)
    collector = _demux_text("\n\n".join(["WEBVTT", *cue_blocks]), "webvtt")
    language = parse_content_language(language_match and language_match[1])
    return _build_tracks(collector, _count_timed_blocks(text), language, media, span)


def parse_ass(text: str, media: Media, span: Span) -> list[Track]:
    text = re.sub(r"(?m)^[ \t]+", "", text)
    # An event without a duration is never displayed.
    expected_count = len({event[0] for event in _ASS_EVENT_PATTERN.finditer(text) if event[1] != event[2]})
    return _build_tracks(_demux_text(text, "ass"), expected_count, None, media, span)
