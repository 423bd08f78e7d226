"""Rewrite the text of a query: import the library, encode the results, and stream the collection."""

import re
from dataclasses import dataclass
from pathlib import Path

from mp7gen.xquery.query_source import LIBRARY_IMPORT_PATTERN, LIBRARY_NAMESPACE, LIBRARY_PATH, mask_text

ENCODER_PATH = Path(__file__).with_name("result_encoder.xqm")
_ENCODER_NAMESPACE = "urn:x-mp7gen:results"
_FUNCTION_NAMESPACE = "http://www.w3.org/2005/xpath-functions"
_VERSION_PATTERN = re.compile(r"\s*xquery\s+(?:version|encoding)\b[^;]*;")
_DECLARATION_PATTERN = re.compile(r"\s*(?:declare|import)\s+[%\w]")
_COLLECTION_CALL_PATTERN = re.compile(r"(?<![\w$-])collection\s*\(\s*\)")


@dataclass(frozen=True, slots=True)
class RewrittenQuery:
    """A query's text with insertions, which are (offset, text) pairs and never add a line before its last one."""

    original_text: str
    insertions: tuple[tuple[int, str], ...]

    def build_text(self) -> str:
        text = self.original_text
        for offset, insertion in sorted(self.insertions, key=lambda pair: pair[0])[::-1]:  # Ties keep their order.
            text = text[:offset] + insertion + text[offset:]
        return text

    def find_original_position(self, line: int, column: int) -> tuple[int, int]:
        """Convert a line and a column of the rewritten text, both from 1, to those of the original."""
        lines = self.original_text.split("\n")
        if line > len(lines):
            return len(lines), len(lines[-1]) + 1
        line_offset = sum(len(text) + 1 for text in lines[: line - 1])
        for offset, insertion in sorted(self.insertions, key=lambda pair: pair[0]):
            if line_offset <= offset < line_offset + column:
                column = max(column - len(insertion), offset - line_offset + 1)
        return line, min(column, len(lines[line - 1]) + 1)


def declares_output_method(text: str) -> bool:
    return bool(re.search(r"\bdeclare\s+option\s+\S*[:}]method\b", mask_text(text)))


def can_stream_collection(text: str) -> bool:
    """Return whether the query evaluates `collection()` only once, so that Saxon need not keep its documents."""
    code = mask_text(text, keep_strings=True)
    calls = list(_COLLECTION_CALL_PATTERN.finditer(code))
    if len(calls) != 1 or not _COLLECTION_CALL_PATTERN.search(mask_text(text)):
        return False
    # A function that contains the call could be called many times.
    return not re.search(r"\}\s*;", code[calls[0].end() :]) and not re.search(
        r"\bfunction\s*\(", code[: calls[0].end()]
    )


def list_body_offsets(text: str) -> list[int]:
    """Return the offsets at which the query's body may start. Only Saxon's parser can tell which one is right."""
    offsets = [0, *(semicolon.end() for semicolon in re.finditer(r";(?<!&lt;)(?<!&gt;)(?<!&amp;)", text))]
    code = mask_text(text, keep_strings=True)
    return [
        offset
        for offset in offsets
        if not (_DECLARATION_PATTERN.match(code, offset) or _VERSION_PATTERN.match(code, offset))
    ]


def rewrite_query(
    text: str, *, is_streaming: bool, body_offset: int | None = None, encoder: str = ""
) -> RewrittenQuery:
    """Add the library's import to `text`. With `body_offset`, also pass each result to the function `encoder`."""
    code = mask_text(text, keep_strings=True)
    version = _VERSION_PATTERN.match(code)
    prolog_offset = version.end() if version else 0
    insertions = []
    if not LIBRARY_IMPORT_PATTERN.search(code):
        insertions.append((prolog_offset, f'import module "{LIBRARY_NAMESPACE}" at "{LIBRARY_PATH.as_uri()}"; '))
    if body_offset is not None:
        # With `!` instead of `for-each`, Saxon would skip a body such as `if (...) then error() else ()`.
        # `ordered` only delimits the body: parentheses alone would accept `1), (2`.
        insertions += [
            (prolog_offset, f'import module "{_ENCODER_NAMESPACE}" at "{ENCODER_PATH.as_uri()}"; '),
            (body_offset, f"Q{{{_FUNCTION_NAMESPACE}}}for-each(ordered {{"),
            (len(text), f"\n}}, Q{{{_ENCODER_NAMESPACE}}}{encoder}#1)"),
        ]
    call = _COLLECTION_CALL_PATTERN.search(mask_text(text))
    # To sort the nodes of `collection()/a`, Saxon keeps every document. `collection()!./a` has the same order.
    if is_streaming and call and text.startswith("/", call.end()) and not re.search(r"\b(position|last)\s*\(", code):
        insertions.append((call.end(), "!."))
    return RewrittenQuery(text, tuple(insertions))
