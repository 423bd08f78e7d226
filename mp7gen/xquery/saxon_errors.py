"""Convert Saxon's error reports to one line with the position."""

import re
from urllib.parse import unquote

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.xquery.query_rewriting import RewrittenQuery
from mp7gen.xquery.query_source import QuerySource, mask_text

# For a syntax error on the first line, Saxon gives only the character.
_POSITION_PATTERN = re.compile(r"(?:on line (\d+)(?: at)? column|at char(?= \d+ of)) (\d+)(?: of (\S+?):?(?=\s|$))?")
_MAX_CAUSE_LENGTH = 400


def translate_saxon_error(report: str, source: QuerySource, query: RewrittenQuery | None = None) -> OptionError:
    """Return the error for the first problem in `report`. `query` is the text that Saxon compiled."""
    # The cause is indented below a heading, and may be followed by a stack trace or by further errors.
    cause_match = re.search(r"\n((?:  (?!\s|at ).*\n?)+)", report)
    cause = " ".join((cause_match[1] if cause_match else report).split())[:_MAX_CAUSE_LENGTH]
    if re.search("has been (prohibited|disallowed)", cause):
        cause += "; a query can read only local files"
    elif "context item is absent" in cause and not source.is_stylesheet:
        cause += "; start the path with collection()"
    location = source.name
    if position := _POSITION_PATTERN.search(report):
        line, column = int(position[1] or 1), int(position[2])
        file_name = unquote(position[3] or "").rpartition("/")[2]
        if file_name and file_name != unquote(source.uri).rpartition("/")[2]:
            location = file_name
        elif query:
            line, column = query.find_original_position(line, column)
        location += f":{line}:{column}"
    elif unknown_function := re.search(r"XPST0017.*?[}:]([\w.-]+)\(\)", cause):  # Saxon gives no position for it.
        call_pattern = rf"(?<![\w$-])(?:[\w-]+:)?{re.escape(unknown_function[1])}\s*[(#]"
        if call := re.search(call_pattern, mask_text(source.text)):
            lines = source.text[: call.start()].split("\n")
            location += f":{len(lines)}:{len(lines[-1]) + 1}"
    return OptionError(format_path(f"{location}: {cause}"))
