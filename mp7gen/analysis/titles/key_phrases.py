"""Extract the phrases of a transcript that best distinguish one scene, by TF-IDF. Every phrase is a quotation."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from mp7gen.analysis.titles.function_words import FunctionWords, select_function_words
from mp7gen.model import Cue, Track
from mp7gen.model.word_times import UNSPACED_CHARACTERS

MAX_TITLE_WORDS, MAX_TITLE_CHARACTERS = 12, 60
_MAX_UNSPACED_CHARACTERS = 24
_MIN_CUE_CONFIDENCE = 0.75  # Below this, Whisper's lines are often misheard.
_UNLISTED_PREFIX_WORDS = 7  # of a long clause, in a language without a list of function words
_MAX_SENTENCE_GAP_SECONDS = 1
_STEM_LENGTH = 5  # Truncation conflates inflections in any language.
# The factors below were chosen by reading the titles of the four films in docs/titles.md.
_SPLIT_CLAUSE_FACTOR = 0.8  # for each end of a phrase that is at a conjunction instead of punctuation
_FRAGMENT_FACTOR = 0.4  # for each end that is at neither
_NEGATION_FACTOR = 0.7  # What did not happen seldom describes a scene.
_PREFERRED_WORD_COUNT = 8  # A shorter phrase gains nothing by its brevity.
_LENGTH_EXPONENT = 0.5
_FREQUENCY_EXPONENT = 0.8

_UNSPACED_RUN_PATTERN = re.compile(f"[{UNSPACED_CHARACTERS}]+")
# Sound descriptions and speaker labels in subtitles, such as "[music]" and "ANNA:".
_NON_SPEECH_PATTERN = re.compile(r"\[[^][]*\]|\([^()]*\)|\uff08[^\uff08\uff09]*\uff09|^[- >]*[A-Z][A-Z .]{1,30}:", re.M)
_ABBREVIATION_GUARD = r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Sr|Jr|Nr|Mt))(?<!\b(?:Mrs|Sra|Mme))(?<!\bProf)"
_CLAUSE_END_PATTERN = re.compile(
    "(?![a-zA-Z])(?:"  # for speed: no alternative starts with a letter
    rf"(?:(?=\.){_ABBREVIATION_GUARD}\.|[,;:!?])[\"'\u2019\u201d»]?(?:\s|$)|(?:^|\s)[-\u2013]+\s?|>>|\.\.\."
    "|[\u2014…♪♫¿¡。、\uff0c\uff01\uff1f\uff1b\uff1a\u060c\u061b\u061f।॥]"
    rf"|(?<=[{UNSPACED_CHARACTERS}])\s(?=[{UNSPACED_CHARACTERS}]))"
)
_QUOTATION_MARK_PATTERN = re.compile('["\u201c\u201d\u201e«»「」『』]')


def normalize_word(word: str) -> str:
    """Return `word` in lower case, with only its letters, marks, digits and inner apostrophes."""
    word = word.lower().replace("\u2019", "'")
    if word.isalnum():
        return word
    return "".join(char for char in word if char == "'" or unicodedata.category(char)[0] in "LMN").strip("'")


def capitalize_title(text: str) -> str:
    """Return `text` with an upper-case first letter, unless its first word has mixed case, as in "iPhone"."""
    return text[0].title() + text[1:] if text.partition(" ")[0].islower() else text


class _Word(NamedTuple):
    text: str
    terms: tuple[str, ...]  # empty for a function word
    is_conjunction: bool
    is_negation: bool


class KeyPhraseExtractor:
    """Ranks phrases by the statistics of one whole `track`, so that a scene's result is independent of other scenes."""

    def __init__(self, track: Track) -> None:
        self._track = track
        self._word_by_text: dict[str, _Word] = {}

    @cached_property
    def _function_words(self) -> FunctionWords:
        words = [normalize_word(word) for cue in self._track.cues for word in cue.text.split()]
        return select_function_words(self._track.language, words)

    @cached_property
    def _cue_count_by_term(self) -> Counter[str]:
        return Counter(term for cue in self._track.cues for term in set(self.list_terms(cue.text)))

    def _parse_word(self, text: str) -> _Word:
        if word := self._word_by_text.get(text):
            return word
        key, function_words = normalize_word(text), self._function_words
        parts = key.split("'")
        is_negation = key.endswith("n't") or parts[0] in function_words.negations
        if runs := _UNSPACED_RUN_PATTERN.findall(key):
            terms = [run[index : index + 2] for run in runs for index in range(len(run) - 1)]
        else:
            content_parts = (part for part in parts if len(part) > 2 - (len(parts) == 1) and not is_negation)
            terms = [
                part[:_STEM_LENGTH].removesuffix("s") for part in content_parts if part not in function_words.all_words
            ]
        word = self._word_by_text[text] = _Word(text, tuple(terms), key in function_words.conjunctions, is_negation)
        return word

    def list_terms(self, text: str) -> list[str]:
        """Return the stems of the content words in `text`, and the character bigrams of unspaced scripts."""
        return [term for word in text.split() for term in self._parse_word(word).terms]

    def is_spoken(self, term: str) -> bool:
        return term in self._cue_count_by_term

    def rank_phrases(self, cues: Sequence[Cue], min_term_count: int) -> list[str]:
        """Return the phrases in `cues` with at least `min_term_count` different terms, the most distinctive first."""
        clauses = list(_iter_clauses(cues))
        phrases = []
        for clause, confidence in clauses:
            for words, factor in self._iter_phrases(list(map(self._parse_word, clause.split()))):
                text = _truncate_unspaced(" ".join(word.text for word in words))
                terms = dict.fromkeys(self.list_terms(text))
                if len(terms) >= min_term_count and len(text) <= MAX_TITLE_CHARACTERS:
                    length = max(len(words), len(terms), _PREFERRED_WORD_COUNT)
                    phrases.append((text, terms, length, factor, confidence))
        if not phrases:
            return []
        term_counts = Counter(term for clause, _ in clauses for term in self.list_terms(clause))
        weight_by_term = {
            term: count**_FREQUENCY_EXPONENT * self._compute_specificity(term, count)
            for term, count in term_counts.items()
        }
        scored_phrases = []
        for text, terms, length, factor, confidence in phrases:
            score = sum(weight_by_term.get(term, 0) for term in terms) / length**_LENGTH_EXPONENT
            scored_phrases.append((score * factor * confidence, capitalize_title(text)))
        return [text for _, text in sorted(scored_phrases, key=lambda pair: -pair[0])]

    def _compute_specificity(self, term: str, count_in_scene: int) -> float:
        """Return the inverse frequency of `term` among the cues of the other scenes."""
        other_count = max(self._cue_count_by_term[term] - count_in_scene, 0)
        return math.log(1 + len(self._track.cues) / (2 + other_count))

    def _iter_phrases(self, words: list[_Word]) -> Iterator[tuple[list[_Word], float]]:
        """Yield the runs of a clause's `words` that could be a title, each with a factor for how complete it is."""
        has_grammar = bool(self._function_words.negations)
        is_too_long = len(words) > MAX_TITLE_WORDS or sum(len(word.text) + 1 for word in words) > MAX_TITLE_CHARACTERS
        if not has_grammar and is_too_long and len(words) > 1:  # Any omitted word might be a negation.
            for end in range(1, min(len(words), _UNLISTED_PREFIX_WORDS + 1)):
                yield [*words[:end], _Word("…", (), False, False)], _FRAGMENT_FACTOR
            return
        is_negated = False
        for start, first_word in enumerate(words):
            if first_word.is_conjunction:
                is_negated &= first_word.text.lower() in ("or", "and")
                continue
            if all(word.is_conjunction for word in words[max(start - 2, 0) : start]) and start <= 2:
                start_factor = 1.0
            elif is_negated or not has_grammar:
                continue
            elif words[start - 1].is_conjunction:
                start_factor = _SPLIT_CLAUSE_FACTOR
            else:
                start_factor = _FRAGMENT_FACTOR if first_word.terms and not words[start - 1].terms else 0
            is_negated |= first_word.is_negation
            for end in range(start + 1, min(start + MAX_TITLE_WORDS, len(words)) + 1) if start_factor else ():
                phrase = words[start:end]
                if end == len(words):
                    end_factor = 1.0
                elif not has_grammar or not phrase[-1].terms or words[end].terms or _is_negated_later(words, end):
                    continue
                else:
                    end_factor = _SPLIT_CLAUSE_FACTOR if words[end].is_conjunction else _FRAGMENT_FACTOR
                negation_factor = _NEGATION_FACTOR if any(word.is_negation for word in phrase) else 1
                yield phrase, start_factor * end_factor * negation_factor


def _is_negated_later(words: list[_Word], index: int) -> bool:
    """Return whether a negation follows from `index` on, before the next conjunction, as it may in German."""
    for word in words[index : index + MAX_TITLE_WORDS]:
        if word.is_negation or word.is_conjunction:
            return word.is_negation
    return False


def _truncate_unspaced(text: str) -> str:
    is_too_long = sum(map(len, _UNSPACED_RUN_PATTERN.findall(text))) > _MAX_UNSPACED_CHARACTERS
    if not is_too_long:
        return text
    end = _MAX_UNSPACED_CHARACTERS
    while end > 1 and unicodedata.category(text[end])[0] == "M":  # Keep a letter together with its marks.
        end -= 1
    return text[:end] + "…"


def _iter_clauses(cues: Sequence[Cue]) -> Iterator[tuple[str, float]]:
    """Yield each clause of `cues` with its recognition confidence. A clause may continue in the next cue."""
    passages: list[tuple[list[str], float]] = []
    previous: Cue | None = None
    for cue in cues:
        confidence = 1.0 if cue.confidence is None else cue.confidence
        text = " ".join(_NON_SPEECH_PATTERN.sub(" ", cue.text).split())
        if confidence < _MIN_CUE_CONFIDENCE or not text:
            previous = None
            continue
        is_continuation = (
            previous is not None
            and cue.span.start - previous.span.end_exclusive <= _MAX_SENTENCE_GAP_SECONDS
            and previous.speaker == cue.speaker
            and previous.text[-1].isalnum()
            and not text[0].isupper()
        )
        earlier_texts, earlier_confidence = passages.pop() if is_continuation else ([], 1.0)
        earlier_texts.append(text)
        passages.append((earlier_texts, min(confidence, earlier_confidence)))
        previous = cue
    for texts, confidence in passages:
        for clause in _CLAUSE_END_PATTERN.split(" ".join(texts)):
            if clause := _QUOTATION_MARK_PATTERN.sub("", clause).strip():
                yield clause, confidence
