"""Choose the on-screen text that can title a scene: a title card or a caption, but no logo, sign or dialogue."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mp7gen.analysis.titles.key_phrases import (
    MAX_TITLE_CHARACTERS,
    MAX_TITLE_WORDS,
    KeyPhraseExtractor,
    normalize_word,
)
from mp7gen.model import Cue, Description, Span, StretchKind, TrackKind
from mp7gen.model.time_span import SpanCoverage

_TITLE_CARD_KEYWORD = "title card"  # of the `pictures` pass
_MIN_CONFIDENCE = 0.9
_MIN_SECONDS = 1
_OPENING_SECONDS = 10  # Text that appears this soon after a scene's start introduces the scene.
# Text that lasts longer than this and than half of the video, or that appears more often, is a logo or a watermark.
_MAX_SECONDS, _MAX_APPEARANCES = 60, 3
_MIN_RETURN_GAP_SECONDS = 5  # A shorter gap may be a missed reading within one caption. Set by judgement.
_COPYRIGHT_PATTERN = re.compile(r"(?:©|\(c\)|\bcopy\w?ight\b).*", re.IGNORECASE)
_ADDRESS_PATTERN = re.compile(r"www\.|://|\w\.(?:com|org|net)\b|\d:\d\d:\d\d", re.IGNORECASE)


class WritingTitle(NamedTuple):
    """A candidate title. If `is_heading`, it introduces its scene, and takes precedence over speech."""

    text: str
    is_heading: bool


def _get_text_key(text: str) -> str:
    return "".join(map(normalize_word, text.split()))


def _find_returning_text_keys(cues: Sequence[Cue]) -> set[str]:
    """Return the keys of the texts that appear again in a scene's sorted `cues`, as a sign does."""
    previous_cue_by_key: dict[str, Cue] = {}
    returning_keys = set()
    for cue in cues:
        key = _get_text_key(cue.text)
        if cue.span.start - previous_cue_by_key.get(key, cue).span.end_exclusive >= _MIN_RETURN_GAP_SECONDS:
            returning_keys.add(key)
        previous_cue_by_key[key] = cue
    return returning_keys


def list_caption_cues(description: Description) -> list[Cue]:
    """Return the cues of on-screen text that were read reliably, without signs, logos and rolling credits."""
    tracks = (track for track in description.tracks if track.kind is TrackKind.WRITING)
    cues = [cue for track in tracks for cue in track.transcript_cues]
    credits = SpanCoverage(stretch.span for stretch in description.stretches if stretch.kind is StretchKind.CREDITS)
    appearance_counts = Counter(_get_text_key(cue.text) for cue in cues)
    max_seconds = max(_MAX_SECONDS, float(description.span.duration) / 2)
    return [
        cue
        for cue in cues
        if (cue.confidence is None or cue.confidence >= _MIN_CONFIDENCE)
        and _MIN_SECONDS <= cue.span.duration <= max_seconds
        and appearance_counts[_get_text_key(cue.text)] <= _MAX_APPEARANCES
        and 2 * credits.compute_overlap(cue.span) < cue.span.duration
    ]


class TitleCardSelector:
    """Ranks the on-screen text of the scenes of `description`. `extractor` has its transcript, if there is one."""

    def __init__(self, description: Description, extractor: KeyPhraseExtractor | None) -> None:
        self._extractor = extractor
        self._card_coverage = SpanCoverage(
            cue.span
            for track in description.tracks
            if track.kind is TrackKind.PICTURES
            for cue in track.cues
            if cue.text == _TITLE_CARD_KEYWORD
        )

    def rank_titles(self, scene_span: Span, cues: Sequence[Cue]) -> list[WritingTitle]:
        """Return the candidate titles among a scene's `cues`, the best first."""
        return [title for _, title in sorted(self._score_cues(scene_span, cues), key=lambda pair: -pair[0])]

    def _score_cues(self, scene_span: Span, cues: Sequence[Cue]) -> Iterator[tuple[float, WritingTitle]]:
        returning_keys = _find_returning_text_keys(cues)
        for cue in cues:
            text = " ".join(_COPYRIGHT_PATTERN.sub("", " ".join(cue.text.split())).split()).strip(" ,;:-|")
            word_count, letter_count = len(text.split()), sum(map(str.isalpha, text))
            min_letter_count = 4 if text.isascii() else 2
            if word_count > MAX_TITLE_WORDS or len(text) > MAX_TITLE_CHARACTERS or _ADDRESS_PATTERN.search(text):
                continue
            if letter_count < max(min_letter_count, len(text) / 3):
                continue
            is_card = 2 * self._card_coverage.compute_overlap(cue.span) >= cue.span.duration
            is_repeated = _get_text_key(cue.text) in returning_keys
            is_opening = cue.span.start - scene_span.start <= _OPENING_SECONDS
            # Burnt-in subtitles are sentences, and headings are not.
            is_sentence = text[0].islower() or (word_count > 2 and text[-1] in ".?!…" and not is_card)
            score = 2 * is_card + 2 * is_opening + (word_count > 1) - 3 * is_sentence + self._compute_spoken_ratio(text)
            yield score, WritingTitle(text, is_heading=(is_card or is_opening) and not (is_sentence or is_repeated))

    def _compute_spoken_ratio(self, text: str) -> float:
        """Return the fraction of the terms of `text` that are also spoken. A topic is, but a credit is not."""
        if not self._extractor or not (terms := self._extractor.list_terms(text)):
            return 0
        return sum(map(self._extractor.is_spoken, terms)) / len(terms)
