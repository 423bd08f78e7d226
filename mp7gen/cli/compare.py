"""The `mp7gen compare` command."""

from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.errors import OptionError
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import format_path, resolve_symlinks


def run_command(
    a: Annotated[Path, shared_options.make_path_argument("A")],
    b: Annotated[Path, shared_options.make_path_argument("B")],
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object for each passage.")] = False,
    edl: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="FILE.edl", description="Also write an EDL that rebuilds B's cut from A."
        ),
    ] = None,
    report: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="PAGE.html", description="Also write an HTML page with both timelines and the changed shots."
        ),
    ] = None,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """List the differences between two versions of a video or an audio recording.

    A and B are media files or descriptions. The output lists the passages that are the same in both, and those that B
    removes, adds or moves, and says where the sound differs. The exit status is 1 if A and B have nothing in common.

    \b
    Example:
      mp7gen compare master.mov broadcast.mp4 --report changes.html
    """
    from mp7gen.export.formats.edl import FORMAT as EDL_FORMAT
    from mp7gen.export.results.comparison_output import (
        format_comparison_json,
        format_comparison_text,
        render_comparison_edl,
    )
    from mp7gen.identify.comparison import compare
    from mp7gen.timecode import format_clock_time

    output_guard.check_output(edl, EDL_FORMAT.file_type, overwrite=overwrite)
    output_guard.check_output(report, output_guard.HTML_PAGE_OUTPUT, overwrite=overwrite)
    if edl and report and resolve_symlinks(edl) == resolve_symlinks(report):
        raise OptionError(f"{format_path(edl)}: --edl and --report must be different files")
    with show_progress_bar("Describing", "{:.0f}x real time") as progress:
        comparison = compare(a, b, progress=progress)
    print_bytes((format_comparison_json if json else format_comparison_text)(comparison).encode())
    if edl:
        output_guard.write_output(edl, render_comparison_edl(comparison), EDL_FORMAT.file_type, overwrite=overwrite)
    if report:
        from mp7gen.report.page_writers import write_comparison_report

        for warning in write_comparison_report(comparison, report, overwrite=overwrite):
            print_error(warning)
    lost_spans = [(version.name, span) for version in (comparison.a, comparison.b) for span in version.outline.lost]
    for name, span in lost_spans:
        time_range = f"{format_clock_time(span.start)} to {format_clock_time(span.end_exclusive)}"
        print_error(f"{format_path(name)}: unreadable from {time_range}, which may be reported as a change")
    if lost_spans:
        raise SystemExit(ExitStatus.PARTIAL)
    raise SystemExit(ExitStatus.SUCCESS if comparison.in_common else ExitStatus.NEGATIVE_RESULT)
