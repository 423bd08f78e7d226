"""Render the results of `match`, `duplicates` and `usage` in a format chosen by name, and write them to a file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mp7gen.errors import OptionError
from mp7gen.export.formats import edl
from mp7gen.export.results import provenance_output, usage_output
from mp7gen.export.results.duplicate_output import format_duplicate_json, format_duplicates_text
from mp7gen.export.results.match_output import format_answer_json, format_answer_text, format_failure_json
from mp7gen.filesystem.output_guard import OutputType, write_output
from mp7gen.filesystem.paths import StrPath
from mp7gen.identify.results import Answer, Duplicate, UnreadableQuery
from mp7gen.identify.usage.usage_results import Usage

USAGE_FORMATS = dict.fromkeys(("text", "json", "csv"), OutputType("a list of sources"))
MATCH_FORMATS = USAGE_FORMATS | {"edl": edl.FORMAT.file_type}


def write_results(
    results: Usage | Answer | Iterable[Answer] | Iterable[Duplicate],
    path: StrPath,
    *,
    to: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write the result of `usage` or `duplicates`, or one or more answers of `match`, to `path`.

    `to` is "text", "json", "csv" or, except for `usage`, "edl". By default, the suffix of `path` selects it.
    """
    formats = USAGE_FORMATS if isinstance(results, Usage) else MATCH_FORMATS
    suffix = Path(path).suffix.lower().replace("jsonl", "json")[1:]
    to = to or (suffix if suffix in MATCH_FORMATS else "text")
    if to not in formats:
        raise OptionError(f"the output format must be one of {', '.join(formats)}, got {to!r}")
    if isinstance(results, Usage):
        data = render_usage(results, to)
    else:
        items: list[Answer | Duplicate] = [results] if isinstance(results, Answer) else list(results)
        answers = [item for item in items if isinstance(item, Answer)]
        pairs = [item for item in items if isinstance(item, Duplicate)]
        data = render_answers(answers, to) if answers else render_duplicates(pairs, to)
    write_output(path, data, formats[to], overwrite=overwrite)


def render_answers(answers: Sequence[Answer | UnreadableQuery], to: str) -> bytes:
    readable_answers = [answer for answer in answers if isinstance(answer, Answer)]
    if to == "csv":
        failed_queries = [answer.query for answer in answers if isinstance(answer, UnreadableQuery)]
        return provenance_output.render_matches_csv(readable_answers, failed_queries)
    if to == "edl":
        return provenance_output.render_matches_edl(readable_answers)
    if to == "json":
        return "".join(
            format_answer_json(answer) if isinstance(answer, Answer) else format_failure_json(*answer)
            for answer in answers
        ).encode()
    return "".join(map(format_answer_text, readable_answers)).encode()


def render_duplicates(pairs: Sequence[Duplicate], to: str) -> bytes:
    if to == "csv":
        return provenance_output.render_duplicates_csv(pairs)
    if to == "edl":
        return provenance_output.render_duplicates_edl(pairs)
    return ("".join(map(format_duplicate_json, pairs)) if to == "json" else format_duplicates_text(pairs)).encode()


def render_usage(usage: Usage, to: str) -> bytes:
    if to == "csv":
        return usage_output.render_usage_csv(usage)
    return (usage_output.format_usage_json if to == "json" else usage_output.format_usage_text)(usage).encode()
