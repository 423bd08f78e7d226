"""Parse a text query into a tree. docs/query-language.md describes the syntax."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, NoReturn

from mp7gen.errors import LimitError, OptionError
from mp7gen.store.text.text_block import SENTENCE_END_PATTERN
from mp7gen.store.text.tokenizer import tokenize_text

MAX_QUERY_LENGTH = 2000
MAX_NESTING_DEPTH = 16

_QUOTES = '"\u201c\u201d\u201e\u201f\u00ab\u00bb\u300c\u300d\uff02'
_LEXEME_PATTERN = re.compile(
    rf"""
    (?P<minus>(?<![^\s(])[-\u2013\u2212](?=[\w({_QUOTES}]))  # A word processor makes it an en dash.
    | (?P<parenthesis>[()])
    | (?<![0-9])[{_QUOTES}](?P<phrase>[^{_QUOTES}]*)[{_QUOTES}](?P<star>\*?)
    # After a comma or a colon, a quote opens reported speech.
    | (?P<unclosed>(?<![^\s(\u2013\u2212-])(?<![,:]\s)[{_QUOTES}](?=\S))
    | (?P<word>(?:[^\s(){_QUOTES}]|(?<=[0-9])[{_QUOTES}])+)  # After a digit, a quote is an inch mark.
    """,
    re.VERBOSE,
)
_INITIAL_PATTERN = re.compile(r"\b\w\.$")  # As in "U.K.", whose full stop does not end a sentence.
_ERROR_CONTEXT_LENGTH = 24


@dataclass(frozen=True, slots=True)
class Term:
    """One token of a query."""

    word: str  # Normalised.
    spelling: str  # As typed.
    is_quoted: bool = False
    is_prefix: bool = False

    @property
    def is_name(self) -> bool:
        """Whether the term may be a name whose spelling the user has guessed."""
        return not self.is_quoted and self.spelling[0].isupper()


@dataclass(frozen=True, slots=True)
class Phrase:
    """Adjacent terms, in order. A single word is a phrase too."""

    terms: tuple[Term, ...]
    is_whole_text: bool = False  # Nothing may precede or follow the terms in their text.


@dataclass(frozen=True, slots=True)
class AllOf:
    """A conjunction. Without `required` operands, it matches every text that has no `excluded` one."""

    required: tuple[Node, ...]
    excluded: tuple[Node, ...] = ()

    @property
    def phrase(self) -> Phrase | None:
        """The required operands as one phrase, if there are several and none is a group."""
        phrases = [node for node in self.required if isinstance(node, Phrase)]
        is_phrase = len(phrases) == len(self.required) > 1
        return Phrase(tuple(term for phrase in phrases for term in phrase.terms)) if is_phrase else None


@dataclass(frozen=True, slots=True)
class AnyOf:
    options: tuple[Node, ...]


type Node = Phrase | AllOf | AnyOf


class Query(NamedTuple):
    root: Node
    is_sentence: bool = False  # It ends as a sentence does.


class _Lexeme(NamedTuple):
    symbol: str  # An operator, a parenthesis, or "" for a phrase.
    position: int
    phrase: Phrase | None = None


def count_terms(node: Node) -> int:
    """Return the largest number of terms that one match of `node` needs."""
    if isinstance(node, Phrase):
        return len(node.terms)
    return sum(map(count_terms, node.required)) if isinstance(node, AllOf) else max(map(count_terms, node.options))


def iter_sought_phrases(node: Node) -> Iterator[Phrase]:
    """Yield the words and phrases of `node` that are not under a negation."""
    if isinstance(node, Phrase):
        yield node
    else:
        for operand in node.required if isinstance(node, AllOf) else node.options:
            yield from iter_sought_phrases(operand)


def _ends_as_sentence(text: str) -> bool:
    return bool(SENTENCE_END_PATTERN.match(text.rstrip().rstrip(f" {_QUOTES}")[-1:]))


def _is_upper_case(text: str) -> bool:
    """Return whether `text`, apart from its operators, has capitals and no lower-case letters."""
    return re.sub(r"\b(AND|OR|NOT)\b", "", text).isupper()


def _build_phrase(text: str, *, is_quoted: bool) -> Phrase | None:
    terms = tuple(
        Term(word, text[start:end], is_quoted, is_prefix=text[end : end + 1] == "*")
        for word, start, end in tokenize_text(text)
    )
    return Phrase(terms) if terms else None


class _Parser:
    """A recursive-descent parser: `OR` joins conjunctions, and a conjunction is a sequence of operands."""

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        self._lexemes = [*self._iter_lexemes(), _Lexeme("end", len(text))][::-1]

    def _raise_syntax_error(self, problem: str, position: int) -> NoReturn:
        start, end = max(position - _ERROR_CONTEXT_LENGTH, 0), position + _ERROR_CONTEXT_LENGTH
        excerpt = f"{self._text[start:position]}>>>{self._text[position:end]}"
        printable_excerpt = "".join(character if character.isprintable() else " " for character in excerpt)
        raise OptionError(f"{self._name}: {problem} at character {position + 1}: {printable_excerpt}")

    def _is_exclusion(self, match: re.Match[str]) -> bool:
        """Return whether `match` is an operator that excludes the next operand, and not a part of a pasted text."""
        before, after = self._text[: match.start()].rstrip(), self._text[match.end() :].lstrip()
        is_sentence = _ends_as_sentence(self._text)
        if match["minus"]:  # In a sentence, it may be the sign of a number, or mark a change of speaker in a subtitle.
            starts_sentence = not before or (_ends_as_sentence(before) and not _INITIAL_PATTERN.search(before))
            return not (is_sentence and (starts_sentence or after[0].isdigit()))
        # "DO NOT ENTER" is a caption.
        return match["word"] == "NOT" and bool(after) and not is_sentence and not _is_upper_case(self._text)

    def _iter_lexemes(self) -> Iterator[_Lexeme]:
        minus = None
        for match in _LEXEME_PATTERN.finditer(self._text):
            previous_minus, minus = minus, None
            if not previous_minus and (match["minus"] or match["word"] == "NOT") and self._is_exclusion(match):
                minus = _Lexeme("-", match.start())
                continue
            if match["unclosed"]:
                self._raise_syntax_error("unclosed quote", match.start())
            if match["parenthesis"] or (match["word"] in ("OR", "AND") and not previous_minus):
                lexeme = _Lexeme(match[0], match.start())
            else:
                text = match["word"] or f"{match['phrase'] or ''}{match['star'] or ''}"
                lexeme = _Lexeme("", match.start(), _build_phrase(text, is_quoted=not match["word"]))
            if lexeme.symbol or lexeme.phrase:  # Punctuation on its own is ignored, with a minus before it.
                yield from filter(None, (previous_minus, lexeme))

    def parse_root(self) -> Node:
        if len(self._lexemes) == 1:
            raise OptionError(f"the search text {self._text!r} has no words")
        root = self._parse_disjunction(0)
        if self._lexemes[-1].symbol == ")":
            self._raise_syntax_error("unmatched )", self._lexemes[-1].position)
        return root

    def _parse_disjunction(self, depth: int) -> Node:
        options = [self._parse_conjunction(depth)]
        while self._lexemes[-1].symbol == "OR":
            self._lexemes.pop()
            options.append(self._parse_conjunction(depth))
        return options[0] if len(options) == 1 else AnyOf(tuple(options))

    def _parse_conjunction(self, depth: int) -> Node:
        required: list[Node] = []
        excluded: list[Node] = []
        while not (required or excluded) or self._lexemes[-1].symbol not in ("OR", ")", "end"):
            if self._lexemes[-1].symbol == "AND" and (required or excluded) and len(self._lexemes) > 2:
                self._lexemes.pop()
            if self._lexemes[-1].symbol == "-":
                self._lexemes.pop()
                excluded.append(self._parse_operand(depth))
            elif isinstance(operand := self._parse_operand(depth), AllOf):
                required += operand.required
                excluded += operand.excluded
            else:
                required.append(operand)
        return required[0] if len(required) == 1 and not excluded else AllOf(tuple(required), tuple(excluded))

    def _parse_operand(self, depth: int) -> Node:
        symbol, position, phrase = self._lexemes.pop()
        if symbol == "AND":  # It is not between two operands, so it is a word.
            return Phrase((Term("and", symbol),))
        if phrase:
            return phrase
        if symbol != "(":
            self._raise_syntax_error("a word is missing", position)
        if depth == MAX_NESTING_DEPTH:
            raise LimitError(f"{self._name}: parentheses may be nested at most {MAX_NESTING_DEPTH} deep")
        node = self._parse_disjunction(depth + 1)
        if self._lexemes.pop().symbol != ")":
            self._raise_syntax_error("unclosed (", position)
        return node


def _check_length(texts: Sequence[str], name: str) -> None:
    if (length := sum(map(len, texts))) > MAX_QUERY_LENGTH:
        raise LimitError(f"{name} may have at most {MAX_QUERY_LENGTH:,} characters, got {length:,}")


def parse_query(texts: Sequence[str], name: str, *, exact_values: Sequence[str] = ()) -> Query:
    """Return the query that matches any of `texts`, or a whole text that is one of `exact_values`.

    `name` is the parameter that error messages name.
    """
    _check_length([*texts, *exact_values], name)
    options = [_Parser(text, name).parse_root() for text in texts]
    for value in exact_values:
        if (phrase := _build_phrase(value, is_quoted=True)) is None:
            raise OptionError(f"the search text {value!r} has no words")
        options.append(replace(phrase, is_whole_text=True))
    if len(options) > 1:
        return Query(AnyOf(tuple(options)))
    return Query(options[0], _ends_as_sentence("".join(texts)))
