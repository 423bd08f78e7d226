"""The `mp7gen match` command."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.output_format import choose_output_format
from mp7gen.cli.result_output import CsvOption, MatchFormatOption, check_result_outputs, emit_result
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_catalog_progress, show_progress_bar
from mp7gen.errors import Mp7genError, StoreError
from mp7gen.filesystem.paths import format_path

if TYPE_CHECKING:
    from mp7gen.store.catalog import Catalog


def run_command(
    queries: Annotated[list[str], typer.Argument(metavar="QUERY...", show_default=False)],
    store: shared_options.StoreOption,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object for each query.")] = False,
    csv: CsvOption = False,
    to: MatchFormatOption = None,
    output: shared_options.OutputOption = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="fingerprint|cauchy",
            description="Match by image structure and sound, or by Kim's colour histograms.",
        ),
    ] = "fingerprint",
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="cauchy|euclidean|divergence",
            description="With --method cauchy: the distance between keyframes. [default: cauchy]",
        ),
    ] = None,
    over: Annotated[
        str | None,
        typer.Option(
            metavar="windows|shots",
            description="With --method cauchy: the stored segments to compare. [default: windows]",
        ),
    ] = None,
    report: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="PAGE.html", description="Also write an HTML page with each match's frames side by side."
        ),
    ] = None,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Find which stored recording a clip came from, by its pictures and its sound, and at what time.

    The exit status is 0 if every query has a match, and 1 if any query has none.

    \b
    Example:
      mp7gen match clip.mp4 --store archive
    """
    from mp7gen.export.results.result_files import MATCH_FORMATS, render_answers
    from mp7gen.identify.matching.matcher import Matcher
    from mp7gen.identify.results import Answer, UnreadableQuery
    from mp7gen.store.catalog import run_with_catalog
    from mp7gen.store.fingerprint_index import format_missing_fingerprint_warning
    from mp7gen.timecode import format_clock_time

    output_format = choose_output_format(MATCH_FORMATS, to, json, csv, output)
    check_result_outputs(output, MATCH_FORMATS[output_format], report, overwrite=overwrite)
    is_streamed = output is None and output_format in ("text", "json")
    answers: list[Answer | UnreadableQuery] = []

    def add_answer(answer: Answer | UnreadableQuery) -> None:
        answers.append(answer)
        if is_streamed:
            print_bytes(render_answers([answer], output_format))

    def match_remaining_queries(catalog: Catalog) -> list[str]:
        """Match and print the queries that have no answer yet. Return the errors of unreadable descriptions."""
        matcher = Matcher(catalog, method, measure, over)
        # This function is called again if the catalog is corrupt, so skip the queries already answered.
        for query in queries[len(answers) :]:
            try:
                with show_progress_bar(format_path(query), "{:.0f}x") as progress:
                    answer = matcher.match_query(query, progress)
            except StoreError:
                raise
            except Mp7genError as error:
                print_error(str(error))
                add_answer(UnreadableQuery(query, str(error)))
                continue
            add_answer(answer)
            for start, end in answer.lost:
                print_error(
                    f"{format_path(query)}: unreadable from {format_clock_time(start)} to {format_clock_time(end)}"
                )
        has_unmatched_query = any(isinstance(answer, Answer) and not answer.matches for answer in answers)
        if has_unmatched_query and method == "fingerprint" and (warning := format_missing_fingerprint_warning(catalog)):
            print_error(warning)
        if not catalog.get_description_ids():
            print_error(f"{format_path(store)}: the store is empty; add videos with `mp7gen ingest`")
        return [problem.message for problem in catalog.problems]

    with show_catalog_progress() as on_catalog_progress:
        problems = run_with_catalog(store, match_remaining_queries, progress=on_catalog_progress)
    successful_answers = [answer for answer in answers if isinstance(answer, Answer)]
    if not is_streamed and successful_answers:
        emit_result(render_answers(answers, output_format), output, MATCH_FORMATS[output_format], overwrite=overwrite)
    for problem in dict.fromkeys(chain(problems, *(answer.unsearched for answer in successful_answers))):
        print_error(f"not searched: {problem}")
    if report:
        from mp7gen.report.page_writers import write_match_report

        write_match_report(answers, report, overwrite=overwrite)
    if not successful_answers:
        raise SystemExit(ExitStatus.FAILED)
    if problems or len(successful_answers) < len(answers) or any(answer.lost for answer in successful_answers):
        raise SystemExit(ExitStatus.PARTIAL)
    raise SystemExit(
        ExitStatus.SUCCESS if all(answer.matches for answer in successful_answers) else ExitStatus.NEGATIVE_RESULT
    )
