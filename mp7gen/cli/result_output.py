"""The output options that `match`, `duplicates` and `usage` share."""

from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli.terminal import print_bytes
from mp7gen.errors import OptionError
from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, OutputType, check_output, write_output
from mp7gen.filesystem.paths import format_path, resolve_symlinks

CsvOption = Annotated[bool, typer.Option("--csv", description="Print CSV.")]
MatchFormatOption = Annotated[
    str | None,
    typer.Option(
        metavar="text|json|csv|edl", description="The output format. By default, the extension of --output selects it."
    ),
]

# These suffixes promise a format that `--output` does not write.
_ADVICE_BY_SUFFIX = {
    ".xlsx": "write a .csv file, which a spreadsheet opens",
    ".xls": "write a .csv file, which a spreadsheet opens",
    ".ods": "write a .csv file, which a spreadsheet opens",
    ".html": "see --help for the formats",
    ".pdf": "see --help for the formats",
    ".otio": "see --help for the formats",
}


def check_result_outputs(output: Path | None, file_type: OutputType, report: Path | None, *, overwrite: bool) -> None:
    """Raise an error unless `output` and `report` can be written. Call this before long-running work."""
    if output and (advice := _ADVICE_BY_SUFFIX.get(output.suffix.lower())):
        raise OptionError(f"{format_path(output)}: --output cannot write {output.suffix} files; {advice}")
    if output and report and resolve_symlinks(output) == resolve_symlinks(report):
        raise OptionError(f"{format_path(output)}: --output and --report must be different files")
    check_output(output, file_type, overwrite=overwrite)
    check_output(report, HTML_PAGE_OUTPUT, overwrite=overwrite)


def emit_result(data: bytes, output: Path | None, file_type: OutputType, *, overwrite: bool) -> None:
    """Write `data` to `output`, or to standard output if it is None."""
    if output:
        write_output(output, data, file_type, overwrite=overwrite)
    else:
        print_bytes(data)
