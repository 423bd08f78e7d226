"""The `mp7gen validate` command."""

from pathlib import Path
from typing import Annotated

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error
from mp7gen.errors import Mp7genError
from mp7gen.filesystem.paths import format_path

_MAX_PRINTED_VIOLATIONS = 100


def run_command(
    files: Annotated[list[Path], shared_options.make_path_argument("FILE...")],
    schema: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="XSD", description="A local schema file to use instead of mp7gen's, such as ISO's."
        ),
    ] = None,
) -> None:
    """Check descriptions against the MPEG-7 schema and mp7gen's rules.

    Segments must have no gaps or overlaps, and every reference must resolve. Each violation is printed on one line,
    with its file, line number, element and cause. The exit status is 1 if a file is invalid.

    \b
    Examples:
      mp7gen validate reel.xml
      mp7gen validate --schema mpeg7-v2.xsd store/*.xml
    """
    from mp7gen.mpeg7.validate.validator import Validator

    validator = Validator(schema)
    status = ExitStatus.SUCCESS
    for file in files:
        try:
            violations = validator.find_violations(file)
        except Mp7genError as error:
            print_error(str(error))
            status = ExitStatus.FAILED
            continue
        lines = [f"{file}:{violation}" for violation in violations[:_MAX_PRINTED_VIOLATIONS]] or [f"{file}: valid"]
        if len(violations) > _MAX_PRINTED_VIOLATIONS:
            lines.append(f"{file}: and {len(violations) - _MAX_PRINTED_VIOLATIONS:,} more")
        print_bytes("".join(f"{format_path(line)}\n" for line in lines).encode())
        if violations:
            status = max(status, ExitStatus.NEGATIVE_RESULT)
    raise SystemExit(status)
