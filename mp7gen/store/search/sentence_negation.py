"""Split an English sentence into what a picture must show and what it must not.

The embedding model ignores negation: "without birds" is close to pictures of birds.
"""

import re
from typing import NamedTuple

_TOKEN = re.compile(r'-?["“„][^"“”]*["”“]|[,;]|[^\s,;]+')  # A quoted phrase is one token, so it never negates.
_NEGATIVE_VERB = re.compile(r"(is|are|was|were|do|does|did|has|have)n['\u2019]t")
_NEGATIONS = {"not", "no", "without", "except", "excluding", "neither"}
_TWO_WORD_NEGATIONS = {("other", "than"), ("apart", "from"), ("except", "for"), ("anything", "but")}
# These negate a noun phrase only, as in "a beach without people at sunset". The others negate the rest of the clause.
_NOUN_NEGATIONS = {"no", "without"}
_PREPOSITIONS = {"at", "in", "on", "under", "over", "near", "by", "beside", "behind", "during", "from", "through"}
_DETERMINERS = {"a", "an", "the", "any", "his", "her", "their", "its"}
# Words that only introduce a negation, as in "animals that are not birds". They are removed with it.
_LINKING_WORDS = {",", ";", "but", "and", "with", "that", "which", "who", "is", "are", "has", "have", "do", "does"}
_EMPTY_SUBJECTS = {"anything", "everything", "something", "all"}
_ARTICLES = {"a", "an", "the"}
_WRITING_VERBS = {"saying", "says", "reading", "reads"}


class SentenceParts(NamedTuple):
    """What a picture must show (empty if the sentence only negates), and the subjects that it must not show."""

    shown: str
    negated_subjects: list[str]


def _count_negation_words(words: list[str], index: int) -> int:
    """Return the number of words in the negation that starts at `index`, or 0 if none does."""
    word, following_words = words[index], words[index + 1 : index + 3]
    if not following_words or following_words[0] in {",", ";"}:
        return 0
    if (word, following_words[0]) in _TWO_WORD_NEGATIONS:
        return 2
    if word == "not" and following_words[0] in {"only", "just", "to"}:
        return 0
    if word == "no" and (following_words[0][0].isdigit() or following_words[-1] in {"sign", "signs"}):
        return 0  # As in "No 10 Downing Street" and "a no entry sign".
    previous_word = words[index - 1] if index else ""
    if word == "no" and (previous_word in _ARTICLES | _WRITING_VERBS or re.fullmatch("man.s", following_words[0])):
        return 0  # As in "a no parking zone", "a banner saying no war" and "no man's land".
    return int(word in _NEGATIONS or _NEGATIVE_VERB.fullmatch(word) is not None)


def _is_minus_term(word: str) -> bool:
    return re.match(r'-(?:["“„]|[^\W\d])', word) is not None


def _find_scope_end(words: list[str], start: int, *, is_noun_phrase: bool) -> int:
    """Return the exclusive end of the negated words that begin at `start`."""
    for index in range(start + 1, len(words)):
        word, following_words = words[index], words[index + 1 :]
        if word in {";", "but", "while", "with"} and (is_noun_phrase or word != "with"):
            return index
        if _count_negation_words(words, index) or _is_minus_term(word):
            return index
        if word == "," and {"or", "nor", "and"}.isdisjoint(following_words[:5]):  # The comma is not part of a list.
            return index
        # A participle with an object belongs to the main subject, as in "a man without a hat riding a horse".
        has_object = not _DETERMINERS.isdisjoint(following_words[:1])
        is_participle = word.endswith("ing") and has_object and words[index - 1] not in _DETERMINERS
        if is_noun_phrase and (word in _PREPOSITIONS or is_participle):
            return index
    return len(words)


def _strip_linking_words(tokens: list[str]) -> list[str]:
    end = len(tokens)
    while end and tokens[end - 1].lower() in _LINKING_WORDS:
        end -= 1
    return tokens[:end]


def split_negations(sentence: str) -> SentenceParts:
    """Separate the negated subjects from `sentence`. A sentence without any is returned unchanged."""
    tokens = _TOKEN.findall(sentence)
    words = [token.lower() for token in tokens]
    shown_tokens: list[str] = []
    subjects: list[str] = []
    index = 0
    while index < len(tokens):
        if _is_minus_term(words[index]):
            subjects.append(tokens[index][1:])
            index += 1
        elif word_count := _count_negation_words(words, index):
            end = _find_scope_end(words, index + word_count, is_noun_phrase=words[index] in _NOUN_NEGATIONS)
            scope = " ".join(_strip_linking_words(tokens[index + word_count : end]))
            subjects += re.split(r"(?i) (?:,(?: and| n?or)?|n?or) ", scope)
            shown_tokens, index = _strip_linking_words(shown_tokens), end
        else:
            shown_tokens.append(tokens[index])
            index += 1
    subjects = [subject.strip(' "“”„.!?') for subject in subjects if any(map(str.isalnum, subject))]
    if not subjects:
        return SentenceParts(sentence, [])
    shown = re.sub(r" (?=[,;])", "", " ".join(_strip_linking_words(shown_tokens))).lstrip(",; ")
    has_subject = any(map(str.isalnum, shown)) and shown.lower() not in _EMPTY_SUBJECTS
    return SentenceParts(shown if has_subject else "", subjects)
