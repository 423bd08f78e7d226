"""Convert the payload of a SubRip, WebVTT or ASS cue to plain text. Only known markup is removed."""

import html
import html.entities
import re
from typing import NamedTuple

_TAG_NAMES = "b|i|u|s|c|p|v|br|em|strong|font|span|lang|ruby|rb|rt|rp"
_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]+)"""
# `<inaudible>` and `<i mean it>` do not match: a tag has a known name, and its attributes have values.
_TAG_PATTERN = re.compile(
    rf"</?(?:{_TAG_NAMES})(?:\.[^\s<>]*)?(?:{_ATTRIBUTE})*+\s*/?>|<lang[ .][^<>]*>|<(?:\d+:)?\d\d:\d\d[.,]\d+>", re.I
)
_RUBY_TEXT_PATTERN = re.compile(r"<(r[tp])(?:\.[^\s<>]*)?>[^\n]*?(?:</\1>|(?=</ruby>)|$)", re.I | re.M)
_VOICE_PATTERN = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]++([^<>]*)>|</v>")
_CHARACTER_REFERENCE_PATTERN = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|([A-Za-z][A-Za-z0-9]{1,31}));")
# Converters leave ASS and MicroDVD codes in SubRip. `{laughs}` is text.
_FOREIGN_OVERRIDE_PATTERN = re.compile(r"\{(?:\\[a-z1-4]|[YyCcFfSsPp]:)[^{}]*\}")
_FOREIGN_ESCAPE_PATTERN = re.compile(r"\b[A-Za-z]:\\\S*|\\[Nh]")  # the first alternative skips a Windows path
_ASS_TOKEN_PATTERN = re.compile(r"(\\[Nnh{}]|\{[^{}]*\})")
_ASS_DRAWING_SCALE_PATTERN = re.compile(r"\\p\s*(\d+)")
_TEXT_BY_ASS_ESCAPE = {r"\N": "\n", r"\n": " ", r"\h": " ", r"\{": "{", r"\}": "}"}
_INVISIBLE_PATTERN = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_CONTROL_PATTERN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


class Utterance(NamedTuple):
    """The plain text of one speaker in a cue."""

    text: str
    speaker: str | None = None


def normalize_text(text: str) -> str:
    """Remove control characters, direction marks, empty lines and repeated spaces from `text`."""
    text = _CONTROL_PATTERN.sub(" ", _INVISIBLE_PATTERN.sub("", text))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def decode_character_references(text: str) -> str:
    def decode_reference(reference: re.Match[str]) -> str:
        # `html.unescape` alone would decode the prefix of `&notes;`.
        return (
            html.entities.html5.get(f"{reference[1]};", reference[0]) if reference[1] else html.unescape(reference[0])
        )

    return _CHARACTER_REFERENCE_PATTERN.sub(decode_reference, text)


def _strip_tags(payload: str) -> str:
    text = _FOREIGN_OVERRIDE_PATTERN.sub("", _RUBY_TEXT_PATTERN.sub("", payload))
    text = _TAG_PATTERN.sub(lambda tag: "\n" if tag[0][1:3].lower() == "br" else "", text)
    text = _FOREIGN_ESCAPE_PATTERN.sub(lambda escape: _TEXT_BY_ASS_ESCAPE.get(escape[0], escape[0]), text)
    return normalize_text(decode_character_references(text))


def parse_tagged_payload(payload: str) -> list[Utterance]:
    """Return the text of each voice in a SubRip or WebVTT `payload`. Files of each format use the other's markup."""
    parts = [None, *_VOICE_PATTERN.split(payload)]
    utterances: list[Utterance] = []
    for voice, tagged_text in zip(parts[::2], parts[1::2], strict=True):
        speaker = " ".join(_strip_tags(voice or "").split()) or None
        if not (text := _strip_tags(tagged_text or "")).strip("-\u2013\u2014 ") and len(parts) > 2:
            continue  # a dialogue dash before a voice tag
        if utterances and utterances[-1].speaker == speaker:
            text = f"{utterances.pop().text}\n{text}"
        if text:
            utterances.append(Utterance(text, speaker))
    return utterances


def parse_ass_event(event: str) -> list[Utterance]:
    """Return the text of an ASS `event` as FFmpeg and Matroska store it, without overrides, comments and drawings.

    Its fields are ReadOrder, Layer, Style, Name, MarginL, MarginR, MarginV, Effect and Text.
    """
    fields = event.split(",", 8)
    parts, is_drawing = [], False
    for token_index, token in enumerate(_ASS_TOKEN_PATTERN.split(fields[-1])):
        if token_index % 2 and token.startswith("{"):
            if scales := _ASS_DRAWING_SCALE_PATTERN.findall(token):
                is_drawing = bool(scales[-1].strip("0"))
        elif not is_drawing:
            parts.append(_TEXT_BY_ASS_ESCAPE.get(token, token))
    text = normalize_text(decode_character_references(_TAG_PATTERN.sub("", "".join(parts))))
    speaker = normalize_text(fields[3]) if len(fields) == 9 else ""
    return [Utterance(text, speaker or None)] if text else []
