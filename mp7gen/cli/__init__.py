"""The command-line entry point. Each command is a thin layer over the Python API."""

import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from mp7gen.cli.command_logging import LogFileOption, LoggedCommand, VerboseOption
from mp7gen.cli.terminal import ExitStatus, configure_utf8_output, print_error
from mp7gen.errors import Mp7genError
from mp7gen.version import __version__

# Each command is the function `run_command` in the module `mp7gen.cli.<name>`.
COMMANDS = (
    "describe",
    "show",
    "validate",
    "edit",
    "report",
    "ingest",
    "status",
    "remove",
    "match",
    "duplicates",
    "compare",
    "usage",
    "search",
    "query",
    "export",
    "keyframes",
    "clips",
    "serve",
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"mp7gen {__version__}")
        raise typer.Exit


def _handle_global_options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, description="Show the version and exit.")
    ] = False,
    verbose: VerboseOption = False,  # `LoggedCommand` reads these two options from the context.
    log_file: LogFileOption = None,
) -> None:
    """Describe video in standard MPEG-7, search the descriptions, and find where a clip came from."""
    if context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
        raise typer.Exit(ExitStatus.FAILED)


def _format_manual_epilog() -> str:
    from mp7gen.mpeg7.schema import SCHEMA_DIRECTORY

    # The README is beside the schemas, in a clone and in a wheel. `\b` keeps Typer from wrapping the path.
    return f"\b\nManual: {SCHEMA_DIRECTORY.with_name('README.md')}"


def build_application(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    """Build the Typer application, importing only the modules of `commands`."""
    app = typer.Typer(
        epilog=_format_manual_epilog() if commands is COMMANDS else None,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback(invoke_without_command=True)(_handle_global_options)
    for name in commands:
        run_command = import_module(f"mp7gen.cli.{name}").run_command
        # Without `summary`, the list of commands truncates each summary to one line.
        summary = (run_command.__doc__ or "").partition("\n")[0]
        app.command(name, cls=LoggedCommand, summary=summary)(run_command)
    return app


def _find_command_name(arguments: Iterable[str]) -> str | None:
    """Return the command that `arguments` run, skipping any logging options before it. Return None if there is none."""
    remaining_arguments = iter(arguments)
    for argument in remaining_arguments:
        if argument == "--log-file":
            next(remaining_arguments, None)
        elif argument != "--verbose" and not argument.startswith("--log-file="):
            return argument if argument in COMMANDS else None
    return None


def main() -> None:
    """Run the command in `sys.argv` and exit with its status. Errors are printed as one line."""
    configure_utf8_output()
    # No command has matrices large enough to justify the cost of starting BLAS threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and descriptions create many objects and few reference cycles, so collect garbage less often.
    gc.set_threshold(100_000)
    command_name = _find_command_name(sys.argv[1:])
    try:
        app = build_application([command_name] if command_name else COMMANDS)  # Import only the command that will run.
        sys.exit(app(prog_name="mp7gen", standalone_mode=False))
    except typer.TyperException as error:
        cause = error.format_message()
        help_command = f"mp7gen {command_name} --help" if command_name else "mp7gen --help"
        print_error(f"{cause}{'' if cause.endswith(('.', '?')) else '.'} See `{help_command}`.")
    except typer.Abort:
        sys.exit(ExitStatus.INTERRUPTED)
    except (Mp7genError, OSError) as error:
        print_error(str(error))
    finally:
        gc.freeze()  # skips the garbage collector's full traversal at exit
    sys.exit(ExitStatus.FAILED)
