"""The `mp7gen duplicates` command."""

from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.output_format import choose_output_format
from mp7gen.cli.result_output import CsvOption, MatchFormatOption, check_result_outputs, emit_result
from mp7gen.cli.terminal import ExitStatus, print_error, show_catalog_progress, show_progress_bar


def run_command(
    store: shared_options.StoreOption,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object for each pair of videos.")] = False,
    csv: CsvOption = False,
    to: MatchFormatOption = None,
    output: shared_options.OutputOption = None,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """List stored videos and audio recordings that are copies, or that share footage or sound.

    The table groups the copies of one video together, and says if their sound differs. A second run examines only new
    videos. The exit status is 1 if no duplicates are found.

    \b
    Example:
      mp7gen duplicates --store archive
    """
    from mp7gen.export.results.result_files import MATCH_FORMATS, render_duplicates
    from mp7gen.identify.duplicates.duplicate_finder import find_duplicates
    from mp7gen.identify.results import Duplicate
    from mp7gen.store.audio_index import format_missing_audio_warning
    from mp7gen.store.catalog import Catalog, FileProblem, run_with_catalog
    from mp7gen.store.fingerprint_index import format_missing_fingerprint_warning

    to = choose_output_format(MATCH_FORMATS, to, json, csv, output)
    check_result_outputs(output, MATCH_FORMATS[to], None, overwrite=overwrite)

    def find_duplicate_pairs(catalog: Catalog) -> tuple[list[Duplicate], list[FileProblem]]:
        with show_progress_bar("Comparing", "{:.0f}x") as progress:
            duplicate_pairs = find_duplicates(catalog, progress)
        if warning := format_missing_fingerprint_warning(catalog):
            print_error(warning)
        if warning := format_missing_audio_warning(catalog):
            print_error(f"not compared: {warning}")
        return duplicate_pairs, catalog.problems

    with show_catalog_progress() as on_catalog_progress:
        pairs, problems = run_with_catalog(store, find_duplicate_pairs, progress=on_catalog_progress)
    emit_result(render_duplicates(pairs, to), output, MATCH_FORMATS[to], overwrite=overwrite)
    for problem in problems:
        print_error(f"not compared: {problem.message}")
    if not pairs:
        print_error("no copies or shared footage")
    raise SystemExit(ExitStatus.PARTIAL if problems else ExitStatus.SUCCESS if pairs else ExitStatus.NEGATIVE_RESULT)
