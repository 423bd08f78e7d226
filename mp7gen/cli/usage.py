"""The `mp7gen usage` command."""

from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.output_format import choose_output_format
from mp7gen.cli.result_output import CsvOption, check_result_outputs, emit_result
from mp7gen.cli.terminal import ExitStatus, print_error, show_catalog_progress, show_progress_bar
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import format_path


def run_command(
    programme: Annotated[Path, shared_options.make_path_argument("PROGRAMME")],
    store: shared_options.StoreOption,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            description="A stored recording that is not a source, by identifier or path. Can be repeated.",
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object.")] = False,
    csv: CsvOption = False,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="text|json|csv", description="The output format. By default, the extension of --output selects it."
        ),
    ] = None,
    output: shared_options.OutputOption = None,
    report: Annotated[
        Path | None, shared_options.make_path_option(metavar="PAGE.html", description="Also write a printable page.")
    ] = None,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """List the stored sources that a finished programme uses, with their rights, timecodes and seconds.

    Picture and sound are counted separately, and what is not identified is listed too. The exit status is 1 if no
    source is found.

    \b
    Example:
      mp7gen usage programme.mov --store archive -o usage.csv --report usage.html
    """
    from mp7gen.export.results.result_files import USAGE_FORMATS, render_usage
    from mp7gen.identify.usage.usage_builder import build_usage
    from mp7gen.identify.usage.usage_results import Usage
    from mp7gen.store.catalog import Catalog, run_with_catalog
    from mp7gen.timecode import format_clock_time

    to = choose_output_format(USAGE_FORMATS, to, json, csv, output)
    if output and output.suffix.lower() == ".edl":
        raise OptionError(f"{format_path(output)}: usage cannot write an EDL; `mp7gen match` lists the sources as one")
    check_result_outputs(output, USAGE_FORMATS[to], report, overwrite=overwrite)

    def trace_programme(catalog: Catalog) -> tuple[Usage, bool]:
        """Return the usage, and whether a stored description is unreadable."""
        if not catalog.get_description_ids():
            print_error(f"{format_path(store)}: the store is empty; add videos with `mp7gen ingest`")
        with show_progress_bar(format_path(programme), "{:.0f}x") as progress:
            return build_usage(catalog, programme, exclude or [], progress), bool(catalog.problems)

    with show_catalog_progress() as on_catalog_progress:
        usage, has_problems = run_with_catalog(store, trace_programme, progress=on_catalog_progress)
    emit_result(render_usage(usage, to), output, USAGE_FORMATS[to], overwrite=overwrite)
    if report:
        from mp7gen.report.usage_page import write_usage_report

        write_usage_report(usage, report, overwrite=overwrite)
    for name in usage.excluded:
        print_error(f"not counted as a source: {name}")
    for message in usage.unsearched:
        print_error(f"not searched: {message}")
    for start, end in usage.lost:
        print_error(f"{format_path(programme)}: unreadable from {format_clock_time(start)} to {format_clock_time(end)}")
    if has_problems or usage.lost:
        raise SystemExit(ExitStatus.PARTIAL)
    raise SystemExit(ExitStatus.SUCCESS if usage.sources else ExitStatus.NEGATIVE_RESULT)
