"""The `mp7gen query` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.output_format import choose_output_format
from mp7gen.cli.result_output import CsvOption
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_catalog_progress
from mp7gen.errors import OptionError
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import format_path, resolve_symlinks
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES

if TYPE_CHECKING:
    from mp7gen.xquery.store_query import QueryResult

_TIMELINE_FORMATS = ("otio", "edl")


def run_command(
    expression: Annotated[str, typer.Argument(metavar="EXPRESSION|FILE")],
    store: shared_options.StoreOption,
    var: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", description="Set an external variable or a stylesheet's parameter."),
    ] = None,
    hits: Annotated[
        bool, typer.Option("--hits", description="List the selected segments as `search` lists its hits.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON value per line.")] = False,
    csv: CsvOption = False,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="text|xml|json|csv|otio|edl",
            description="The output format. By default, the extension of --output selects it.",
        ),
    ] = None,
    output: shared_options.OutputOption = None,
    output_directory: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="DIR", description="Write a stylesheet's output for each description to a file in this directory."
        ),
    ] = None,
    report: shared_options.HitReportOption = None,
    clips: shared_options.HitClipsOption = None,
    handles: shared_options.HandlesOption = 0,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Run XQuery 3.1 or XSLT 3.0 over a store.

    Give an XQuery expression, a query file (.xq) or a stylesheet (.xsl). collection() is the store's descriptions. The
    prefix mpeg7: is bound to MPEG-7, and mp7gen: to a library of functions for times, shots and cues.

    \b
    Examples:
      mp7gen query 'count(mp7gen:get-shots(collection()))' --store archive
      mp7gen query shot-length-by-decade.xq --store archive -o decades.csv
      mp7gen query pans-with-words.xq --var words=harbour --store archive --clips pans/
      mp7gen query shot-list.xsl --store archive --output-directory lists/
    """
    from mp7gen.export.results.hit_output import HIT_FORMATS, render_hits
    from mp7gen.xquery.result_values import RESULT_FILE_TYPE, VALUE_FORMATS
    from mp7gen.xquery.store_query import query

    formats = (*VALUE_FORMATS, *_TIMELINE_FORMATS)
    output_format = choose_output_format(formats, to, json, csv, output)
    hits = hits or bool(report or clips) or output_format in _TIMELINE_FORMATS
    if hits and output_format == "xml":
        raise OptionError("hits cannot be written as xml; use text, json, csv, otio or edl")
    if (
        output
        and output.suffix.lower() in DESCRIPTION_SUFFIXES
        and resolve_symlinks(output).is_relative_to(resolve_symlinks(store))
    ):
        raise OptionError(f"{format_path(output)}: --output must be outside the store, or it is read as a description")
    file_type = HIT_FORMATS[output_format] if output_format in _TIMELINE_FORMATS else RESULT_FILE_TYPE
    output_guard.check_output(output, file_type, overwrite=overwrite)
    output_guard.check_output(report, output_guard.HTML_PAGE_OUTPUT, overwrite=overwrite)
    with show_catalog_progress() as progress:
        result = query(
            expression,
            store,
            variables=_parse_variables(var or []),
            hits=hits,
            output_directory=output_directory,
            overwrite=overwrite,
            progress=progress,
        )
    title = " ".join(expression.split())
    if hits:
        data = b"".join(render_hits(result, "table" if output_format == "text" else output_format, name=title))
    else:
        data = _render_result(result, output_format, is_format_explicit=bool(to or json or csv))
    if output is None:
        print_bytes(data)
    elif result:
        output_guard.write_output(output, data, file_type, overwrite=overwrite)
    if report:
        from mp7gen.report.page_writers import write_search_report

        write_search_report(result, report, question=title, overwrite=overwrite)
    are_all_clips_written = True
    if clips and result:
        from mp7gen.cli.clips import write_clips_with_progress

        are_all_clips_written = write_clips_with_progress(
            result, clips, handles=handles, print_paths=False, overwrite=overwrite
        )
    for message in (*(f"not queried: {problem.message}" for problem in result.problems), *result.notices):
        print_error(message)
    if not result:
        print_error(f"no results{', so nothing is written' if output else ''}")
    if result.problems or not are_all_clips_written:
        raise SystemExit(ExitStatus.PARTIAL)
    raise SystemExit(ExitStatus.SUCCESS if result else ExitStatus.NEGATIVE_RESULT)


def _parse_variables(assignments: list[str]) -> dict[str, str]:
    variables = {}
    for assignment in assignments:
        name, separator, value = assignment.removeprefix("$").partition("=")
        if not separator or name in variables:
            raise OptionError(f"--var must be NAME=VALUE, once for each name, got {assignment!r}")
        variables[name] = value
    return variables


def _render_result(result: QueryResult, output_format: str, *, is_format_explicit: bool) -> bytes:
    from mp7gen.xquery.result_values import render_items

    if result and isinstance(result[0], Path):
        return "".join(f"{format_path(path)}\n" for path in result).encode()
    if result and isinstance(result[0], bytes):
        if is_format_explicit and output_format in ("json", "csv"):
            raise OptionError(f"the output method of the stylesheet or query sets the format, not {output_format}")
        # With several outputs, each ends in a line break so that the next starts on its own line.
        return b"".join(data + b"\n" * (len(result) > 1 and data[-1:] not in b"\n") for data in result)
    return render_items(result, output_format)
