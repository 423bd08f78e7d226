"""Convert the texts of a description to blocks: arrays of tokens in reading order, which queries scan.

A unit is one text, such as a cue, an annotation or a field's value. A run is a sequence of units that a phrase may
cross. Each run ends with a separator token, whose word id is 0.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from mp7gen import fields
from mp7gen.common.languages import get_bibliographic_code, get_language_name
from mp7gen.common.result_cache import ResultCache
from mp7gen.filesystem.uris import parse_uri_path
from mp7gen.model import Cue, Description, Metadata, Span, Track, TrackKind
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.segments import SegmentLevel, get_title_and_annotations, group_segments_by_level
from mp7gen.model.tracks import TextType
from mp7gen.model.word_times import TextTimeline
from mp7gen.store.segment_keys import encode_segment_key
from mp7gen.store.text.spelling import compute_stem_keys
from mp7gen.store.text.tokenizer import tokenize_text

# A stored token is its word id, shifted left by `FLAG_BITS`, and these flags.
FLAG_BITS = 4
HYPHEN_FLAG = 1  # A hyphen follows the word.
SENTENCE_END_FLAG = 2
NAME_FLAG = 4  # The word has a capital that the start of a sentence does not explain.
CAPITAL_FLAG = 8  # The word starts with a capital, for any reason.

# `key` is a segment key with description id 0. `length` counts tokens, including a separator. Times are in seconds.
UNIT_DTYPE = np.dtype(
    [("key", "<u4"), ("length", "<u4"), ("source", "<u4"), ("language", "<u4"), ("start", "<f8"), ("end", "<f8")]
)
ANNOTATION_SOURCE = 0
FILE_NAME_SOURCE = 1  # Only the library's filter searches it.
# The source of a subject that a model assigned is this number plus its confidence in per cent.
MODEL_SUBJECT_SOURCE = 1 << 30
UNKNOWN_TIME_MS = -1
MAX_RUN_PAUSE_SECONDS = 15  # Longer than a pause within a sentence, or than a typical shot between two intertitles.
SENTENCE_END_PATTERN = re.compile("[.?!\u2026\u3002\uff01\uff1f\u061f\u0964]")

_HYPHENS = ("-", "\u2010", "\u2011", "\u00ac", "\u2e17")
_ABBREVIATED_TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mme", "Sr", "Sra"})
_UNKNOWN_TIMES = UNKNOWN_TIME_MS, UNKNOWN_TIME_MS
_CYRILLIC_PATTERN = re.compile("[\u0430-\u044f\u0410-\u042f]{3}")


class BlockKind(IntEnum):
    """Each description has one block of each kind, so that a renamed video needs only a new `RECORD` block."""

    RECORD = 0  # The catalogue record and the file name.
    SEGMENTS = 1


def encode_track_source(kind: TrackKind) -> int:
    return 2 + list(TrackKind).index(kind)


def encode_field_source(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) | 1 << 31


def encode_language(language: str) -> int:
    return zlib.crc32(language.encode(errors="replace"))


@dataclass(slots=True)
class TextBlock:
    """The tokens of some texts. Word ids are local to the block: the catalog replaces them on insertion."""

    default_language: str | None = None
    id_by_word: dict[str, int] = field(default_factory=dict)
    tokens: list[int] = field(default_factory=list)
    times_ms: list[tuple[int, int]] = field(default_factory=list)  # Of each token, from the start of its cue.
    units: list[tuple[int, int, int, int, float, float]] = field(default_factory=list)  # As in `UNIT_DTYPE`.
    # The texts that are not a cue's whole summary in the catalog, by the index of their first token.
    text_by_position: dict[int, str] = field(default_factory=dict)
    spellings: set[tuple[str, str, str]] = field(default_factory=set)  # (word, original spelling, language)

    def copy(self) -> TextBlock:
        """Return a block that can be extended without changing this one."""
        return TextBlock(*(copy(getattr(self, name)) for name in self.__dataclass_fields__))

    def add_unit(self, key: int, span: Span, source: int, text: str, language: str | None, cue: Cue | None) -> None:
        """Append `text` to the current run. `cue` is given if `text` is the text of that cue."""
        tokens = tokenize_text(text)
        if not tokens:
            return
        language = language or self.default_language or ("ru" if _CYRILLIC_PATTERN.search(text) else "en")
        language = language.partition("-")[0].lower()
        if cue is None or cue.speaker or cue.annotations:
            self.text_by_position[len(self.tokens)] = text
        is_sentence_start = cue is not None and (not self.tokens or bool(self.tokens[-1] & SENTENCE_END_FLAG))
        next_indices = [*(token.start_index for token in tokens[1:]), len(text)]
        for (word, start_index, end_index), next_index in zip(tokens, next_indices, strict=True):
            spelling, punctuation = text[start_index:end_index], text[end_index:next_index]
            flags = NAME_FLAG if spelling[0].isupper() and not is_sentence_start and not spelling.isupper() else 0
            flags |= CAPITAL_FLAG * spelling[0].isupper()
            may_end_sentence = punctuation != " " and spelling not in _ABBREVIATED_TITLES
            is_sentence_start = may_end_sentence and bool(SENTENCE_END_PATTERN.search(punctuation))
            flags |= SENTENCE_END_FLAG * is_sentence_start
            flags |= HYPHEN_FLAG * (punctuation.rstrip() in _HYPHENS or spelling.endswith("\u00ad"))
            self.tokens.append(self.id_by_word.setdefault(word, len(self.id_by_word) + 1) << FLAG_BITS | flags)
            self.spellings.add((word, spelling, language))
        if cue and cue.words:
            timeline = TextTimeline(cue)
            words, offsets = timeline.words, timeline.word_offsets
            self.times_ms += (words[max(bisect_right(offsets, token.start_index) - 1, 0)][1:] for token in tokens)
        else:
            self.times_ms += [_UNKNOWN_TIMES] * len(tokens)
        seconds = float(span.start), float(span.end_exclusive)
        self.units.append((key, len(tokens), source, encode_language(language), *seconds))

    def end_run(self) -> None:
        if self.tokens and self.tokens[-1] >> FLAG_BITS:
            self.tokens.append(SENTENCE_END_FLAG)
            self.times_ms.append(_UNKNOWN_TIMES)
            key, length, source, language, start, end = self.units[-1]
            self.units[-1] = key, length + 1, source, language, start, end

    def add_isolated_text(self, key: int, span: Span, source: int, text: str) -> None:
        """Append `text` as a run of its own."""
        self.add_unit(key, span, source, text, None, None)
        self.end_run()

    def pack(self) -> PackedBlock:
        stem_keys = {
            (key, self.id_by_word[word])
            for word, spelling, language in self.spellings
            for key in compute_stem_keys(word, spelling, language)
        }
        has_times = any(times is not _UNKNOWN_TIMES for times in self.times_ms)
        return PackedBlock(
            list(self.id_by_word),
            np.array(self.tokens, "<u4").tobytes(),
            np.array(self.units, UNIT_DTYPE).tobytes(),
            np.array(self.times_ms if has_times else [], "<i8").clip(max=2**31 - 1).astype("<i4").tobytes(),
            self.text_by_position,
            sorted(stem_keys),
        )


@dataclass(frozen=True, slots=True)
class PackedBlock:
    """A finished `TextBlock`. The word with the local id 1 is `words[0]`."""

    words: list[str]
    tokens: bytes
    units: bytes
    times_ms: bytes  # Empty if no word has a time.
    text_by_position: dict[int, str]
    stem_keys: list[tuple[str, int]]  # (key, local word id)


def iter_field_texts(metadata: Metadata) -> Iterator[tuple[str, str]]:
    """Yield (name as used by `--field`, text) for each metadata value.

    A language has its tag, its name and its three-letter code. Every creator is also listed under `creator`.
    """
    for name, value in fields.iter_field_values(metadata):
        texts: list[str | None] = [value]
        if name == "language" and value in metadata.languages:
            texts += get_language_name(value), get_bibliographic_code(value)
        yield from ((fields.resolve_field_name(name), text) for text in texts if text)
    yield from (("creator", creator.name) for creator in metadata.creators)


def build_record_block(metadata: Metadata, uri: str | None, span: Span) -> PackedBlock:
    """Return the `RECORD` block of a video. The stem of its file name stands in for a missing title."""
    block, key = TextBlock(next(iter(metadata.languages), None)), encode_segment_key(0, SegmentLevel.VIDEO)
    for name, text in dict.fromkeys(iter_field_texts(metadata)):
        block.add_isolated_text(key, span, encode_field_source(name), text)
    path = parse_uri_path(uri or "")
    for text in (*metadata.annotations, path.stem if path and not metadata.title else ""):
        block.add_isolated_text(key, span, ANNOTATION_SOURCE, text)
    block.add_isolated_text(key, span, FILE_NAME_SOURCE, path.name if path else (uri or "").rpartition("/")[2])
    return block.pack()


def _build_track_block(tracks: tuple[Track, ...], default_language: str | None) -> TextBlock:
    block, next_key = TextBlock(default_language), encode_segment_key(0, SegmentLevel.CUE)
    for track in tracks:
        keyed_cues = sorted(enumerate(track.cues, next_key), key=lambda item: float(item[1].span.start))
        next_key += len(track.cues)
        source, previous_end = encode_track_source(track.kind), 0.0
        if track.kind is not TrackKind.AUDIO:  # An audio class is not a text.
            is_prose = track.kind not in (TrackKind.PICTURES, TrackKind.SUBJECTS, TrackKind.RECORDINGS)
            has_model_subjects = track.kind is TrackKind.SUBJECTS and track.model is not None
            manual_ids = find_edited_cue_ids(track) if has_model_subjects else set()
            # Signs go last, so that they do not interrupt a sentence that spans two captions.
            for key, cue in sorted(keyed_cues, key=lambda item: item[1].text_type is TextType.SCENE):
                pause_seconds = float(cue.span.start) - previous_end
                if not is_prose or cue.text_type is TextType.SCENE or pause_seconds > MAX_RUN_PAUSE_SECONDS:
                    block.end_run()
                cue_source = source
                if has_model_subjects and cue.id not in manual_ids:
                    cue_source = MODEL_SUBJECT_SOURCE + round(100 * min(max(cue.confidence or 0, 0), 1))
                block.add_unit(key, cue.span, cue_source, cue.text, cue.language or track.language, cue)
                previous_end = float(cue.span.end_exclusive)
            block.end_run()
        for key, cue in keyed_cues:
            for text in (*cue.annotations, cue.speaker or ""):
                block.add_isolated_text(key, cue.span, source, text)
    return block


def build_segment_block(description: Description, cache: ResultCache) -> PackedBlock:
    """Return the `SEGMENTS` block of `description`: its cues, and the titles and annotations of its segments."""
    default_language = next(iter(description.metadata.languages), None)
    block = cache.call_function(_build_track_block, description.tracks, default_language).copy()
    annotated_texts = [
        (encode_segment_key(0, level, segment_index), segment.span, text)
        for level, segments in group_segments_by_level(description).items()
        if level is not SegmentLevel.CUE
        for segment_index, segment in enumerate(segments)
        for text in get_title_and_annotations(segment)
    ]
    # Index a track's text on its cues only, even if another tool's shots are the same segments.
    texts = {text for _, _, text in annotated_texts}
    cue_texts = {(cue.span, cue.text) for track in description.tracks for cue in track.cues if cue.text in texts}
    for key, span, text in annotated_texts:
        if (span, text) not in cue_texts:
            block.add_isolated_text(key, span, ANNOTATION_SOURCE, text)
    return block.pack()
