"""Parse the caption sidecars SCC (Scenarist) and MCC (MacCaption), which list caption bytes by timecode."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import inf
from typing import NamedTuple

from mp7gen.model import Media, Span, Track
from mp7gen.timecode import Timecode
from mp7gen.video.captions.ancillary_data import parse_caption_packet
from mp7gen.video.captions.caption_services import PAIR_SECONDS, CcDataDecoder, merge_duplicate_services
from mp7gen.video.captions.video_user_data import FIELD_MARKERS
from mp7gen.video.subtitles.track_timing import align_timecoded_cues, build_subtitle_track

SIGNATURE = (
    r"(?i)Scenarist_SCC|File Format\s*=\s*MacCaption_MCC|[\d:;.]{11}\s+[\da-f]{4}\s"  # The header may be missing.
)
_NTSC_RATE = Fraction(30000, 1001)
_LINE_PATTERN = re.compile(r"(\d\d:[0-5]\d:[0-5]\d)([:;.,])(\d\d)(?:\.\d(?:,\d+)?)?\s+(\S.*)", re.ASCII)
_HEADER_PATTERN = re.compile(r"Scenarist_SCC|//|[A-Za-z ]+=", re.IGNORECASE)
_MCC_RATE_PATTERN = re.compile(r"^\s*Time Code Rate\s*=\s*(24|25|30|50|60)(DF)?", re.MULTILINE)
_MCC_ABBREVIATIONS = str.maketrans(
    {
        **{letter: "FA0000" * repeat_count for repeat_count, letter in enumerate("GHIJKLMNO", 1)},
        **{"P": "FB8080", "Q": "FC8080", "R": "FD8080", "S": "9669", "T": "6101", "U": "E1000000", "Z": "00"},
    }
)


class _Line(NamedTuple):
    seconds: float  # Since the timecode 00:00:00:00.
    is_drop_frame: bool
    data: bytes


def parse_caption_file(text: str, media: Media, span: Span) -> list[Track]:
    """Return a track for each service in the SCC or MCC file `text`. `span` is the video's time range."""
    rate, is_mcc, is_drop_frame = _NTSC_RATE, "maccaption_mcc" in text[:100].lower(), False
    if is_mcc and (rate_match := _MCC_RATE_PATTERN.search(text)):
        is_drop_frame, nominal_rate = bool(rate_match[2]), int(rate_match[1])
        # The header does not tell 24 from 23.976 frames a second, but the video does.
        is_ntsc = is_drop_frame or (nominal_rate % 25 and (media.frame_rate or _NTSC_RATE).denominator == 1001)
        rate = Fraction(nominal_rate * 1000, 1001 if is_ntsc else 1000)
    parsed_lines = list(_parse_lines(text, rate, is_mcc=is_mcc, is_drop_frame=is_drop_frame))
    lines = sorted(filter(None, parsed_lines), key=lambda line: line.seconds)
    invalid_count = len(parsed_lines) - len(lines)
    problem = f"{invalid_count} lines of {{source}} cannot be read" if invalid_count else None
    services = merge_duplicate_services(_decode_lines(lines, is_mcc=is_mcc).build_services("", inf))
    if not services:
        return [build_subtitle_track((), problem=problem or ("{source} has no readable captions" if lines else None))]
    services[0].problem = problem
    timecode = Timecode(rate, lines[-1].is_drop_frame)
    if media.start_timecode and media.frame_rate:
        # A start of 01:00:00:00 is the file's 01:00:00;00, although drop frame reaches that 3.6 seconds sooner.
        start = Timecode.of(media).convert_rate(rate, drop_frame=timecode.drop_frame)
        media = replace(media, frame_rate=rate, start_timecode=start.at(0), timecode_jumps=())
    return [
        replace(track, cues=tuple(align_timecoded_cues(track.cues, timecode, None, media, span)))
        for track in (service.build_track() for service in services)
    ]


def _decode_lines(lines: list[_Line], *, is_mcc: bool) -> CcDataDecoder:
    # Some programs write no parity bits, and a text file has no transmission errors.
    decoder, next_seconds = CcDataDecoder(check_parity=False), 0.0
    for line in lines:
        if is_mcc:
            cc_data, codes = parse_caption_packet(line.data)
            decoder.set_language_codes(codes)
            decoder.add_triplets(line.seconds, cc_data)
            continue
        next_seconds = max(next_seconds, line.seconds)
        for offset in range(0, len(line.data), 2):
            decoder.add_triplets(next_seconds, FIELD_MARKERS[0] + line.data[offset : offset + 2])
            next_seconds += PAIR_SECONDS
    return decoder


def _parse_lines(text: str, rate: Fraction, *, is_mcc: bool, is_drop_frame: bool) -> Iterator[_Line | None]:
    """Yield each data line of `text`, or None if it is invalid."""
    for line in map(str.strip, text.replace("\x1a", "").splitlines()):
        if not line or _HEADER_PATTERN.match(line):
            continue
        if not (line_match := _LINE_PATTERN.fullmatch(line)):
            yield None
            continue
        clock, separator, frames, hex_text = line_match.groups()
        try:
            data = bytes.fromhex(hex_text.translate(_MCC_ABBREVIATIONS) if is_mcc else hex_text)
        except ValueError:
            yield None
            continue
        drops_frames = is_drop_frame or separator != ":"
        yield _Line(_to_seconds(clock, int(frames), rate, drops_frames), drops_frames, data)


def _to_seconds(clock: str, frames: int, rate: Fraction, is_drop_frame: bool) -> float:
    timecode = Timecode.from_string(f"{clock}{';' if is_drop_frame else ':'}00", rate)
    return (timecode.first_frame_number + frames) * rate.denominator / rate.numerator
