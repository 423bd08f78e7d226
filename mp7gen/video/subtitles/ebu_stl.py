"""Parse EBU STL files (EBU Tech 3264): a header of 1,024 bytes, then text and timing blocks of 128 bytes."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from mp7gen.model import Cue, Media, Span, Track
from mp7gen.timecode import Timecode
from mp7gen.video.subtitles.markup import normalize_text
from mp7gen.video.subtitles.track_timing import (
    SubtitleFormatError,
    align_timecoded_cues,
    build_subtitle_track,
    format_unreadable_times,
)

SIGNATURE_PATTERN = re.compile(rb"...STL(\d\d)\.01", re.DOTALL)

_HEADER_BYTES, _BLOCK_BYTES = 1024, 128
_LAST_BLOCK_NUMBER, _FIRST_USER_DATA_BLOCK_NUMBER = 0xFF, 0xF0
_ENCODING_BY_TABLE = {b"01": "iso8859_5", b"02": "iso8859_6", b"03": "iso8859_7", b"04": "iso8859_8"}
# ISO 6937 from 0xA0. The row from 0xC0 has diacritics, which precede their letter.
_ISO_6937_UPPER_HALF = (
    " ¡¢£$¥#§¤‘“«←↑→↓°±²³×µ¶·÷’”»¼½¾¿"  # noqa: RUF001
    "\ufffd\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0308\u030a\u0327\u0332\u030b\u0328\u030c"
    "―¹®©™♪¬¦\ufffd\ufffd\ufffd\ufffd⅛⅜⅝⅞ΩÆĐªĦ\ufffdĲĿŁØŒºÞŦŊŉĸæđðħıĳŀłøœßþŧŋ\u00ad"  # noqa: RUF001
)
_ISO_6937_TABLE = dict(enumerate(_ISO_6937_UPPER_HALF, 0xA0))
# The header's language codes count up from 0x01 for Europe, and down from 0x7F for other languages.
_EUROPEAN_LANGUAGES = """sq br ca hr cy cs da de en es eo et eu fo fr fy ga gd gl is it se la lv lb lt hu mt nl no oc pl
    pt ro rm sr sk sl fi sv tr nl-BE wa"""
_OTHER_LANGUAGES = """am ar hy as az bm be bn bg my zh cv prs ff ka el gu gn ha he hi id ja kn kk km ko lo mk mg ms
    ro-MD mr nd ne or pap fa pa ps qu ru rue sh sn si so srn sw tg ta tt te th uk ur uz vi zu"""
_LANGUAGE_BY_CODE = {
    **{b"%02X" % (0x01 + index): tag for index, tag in enumerate(_EUROPEAN_LANGUAGES.split())},
    **{b"%02X" % (0x7F - index): tag for index, tag in enumerate(_OTHER_LANGUAGES.split())},
}


def _decode_text_field(data: bytes, character_table: bytes) -> str:
    # A teletext control code is displayed as a space. An open subtitle's style code and the padding are not.
    data = re.sub(rb"[\x80-\x9f]", b"", re.sub(rb"[\x00-\x1f]", b" ", data).replace(b"\x8a", b"\n"))
    if encoding := _ENCODING_BY_TABLE.get(character_table):
        return normalize_text(data.decode(encoding, "replace"))
    text = re.sub(rb"([\xc1-\xcf])(.)", rb"\2\1", data).decode("latin-1").translate(_ISO_6937_TABLE)
    text = text.replace(" \u0301", "\u00b4")  # the spacing acute accent, which is often typed as an apostrophe
    return normalize_text(unicodedata.normalize("NFC", text.replace("g\u0301", "ģ")))  # its cedilla is drawn above


def _choose_timecode(nominal_rate: int, media: Media) -> Timecode:
    """Return the file's timecode. The header cannot express 29.97 fps or drop frame, so the video decides."""
    video_rate = media.frame_rate or Fraction(nominal_rate)
    rate = Fraction(nominal_rate * 1000, 1001) if video_rate.denominator == 1001 else Fraction(nominal_rate)
    if nominal_rate % 25 == 0:
        return Timecode(Fraction(nominal_rate))
    is_drop_frame = Timecode.of(media).drop_frame if media.start_timecode and media.frame_rate else rate.denominator > 1
    return Timecode(rate, drop_frame=is_drop_frame and nominal_rate % 30 == 0)


def _convert_timecode(fields: bytes, timecode: Timecode) -> Fraction | None:
    """Convert the hours, minutes, seconds and frames in `fields` to seconds, or return None if they are invalid."""
    hours, minutes, seconds, frames = fields
    if hours > 23 or max(minutes, seconds) > 59 or frames > timecode.nominal_rate:
        return None
    label = f"{hours:02}:{minutes:02}:{seconds:02}{';' if timecode.drop_frame else ':'}{frames:02}"
    return Timecode.from_string(label, timecode.rate).first_frame_number / timecode.rate


def _iter_subtitles(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the first block and the whole text field of each subtitle, without comments and user data."""
    blocks: list[bytes] = []
    for offset in range(_HEADER_BYTES, len(data) - _BLOCK_BYTES + 1, _BLOCK_BYTES):
        block = data[offset : offset + _BLOCK_BYTES]
        if block[15] == 1 or _FIRST_USER_DATA_BLOCK_NUMBER <= block[3] < _LAST_BLOCK_NUMBER:
            continue
        if blocks and (blocks[-1][3] == _LAST_BLOCK_NUMBER or blocks[-1][:3] != block[:3]):
            yield blocks[0], b"".join(part[16:] for part in blocks)
            blocks = []
        blocks.append(block)
    if blocks:
        yield blocks[0], b"".join(part[16:] for part in blocks)


def parse_ebu_stl(data: bytes, media: Media, span: Span) -> list[Track]:
    """Return the track in `data`, on the clock of the video that has `media` and the time range `span`."""
    signature = SIGNATURE_PATTERN.match(data)
    if not signature or not int(signature[1]) or len(data) < _HEADER_BYTES:
        raise SubtitleFormatError("its EBU STL header is incomplete")
    timecode, cues, unreadable_count = _choose_timecode(int(signature[1]), media), [], 0
    for block, text_field in _iter_subtitles(data):
        if text := _decode_text_field(text_field, data[12:14]):
            start, end = _convert_timecode(block[5:9], timecode), _convert_timecode(block[9:13], timecode)
            if start is None or end is None or end < start:
                unreadable_count += 1
            else:
                cues.append(Cue("", Span(start, end), text))
    start_digits = data[256:264]
    start_fields = bytes(int(start_digits[index : index + 2]) for index in (0, 2, 4, 6) if start_digits.isdigit())
    programme_start = _convert_timecode(start_fields, timecode) if start_fields else None
    cues = align_timecoded_cues(cues, timecode, programme_start, media, span)
    is_truncated = len(data[len(data) - len(data) % _BLOCK_BYTES :].strip(b"\x00\x1a\r\n ")) > 0
    problem = "{source} is truncated" if is_truncated else format_unreadable_times(unreadable_count)
    return [build_subtitle_track(cues, _LANGUAGE_BY_CODE.get(data[14:16].upper()), problem)]
