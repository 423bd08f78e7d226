"""The `mp7gen show` command."""

from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import print_bytes


def run_command(
    file: shared_options.FileArgument,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object, with times in seconds.")] = False,
) -> None:
    """Print a description's scenes and shots as a tree.

    The tree includes timecodes, transitions and camera motion.

    \b
    Example:
      mp7gen show reel.xml
    """
    from mp7gen.export.results.outline_json import render_outline_json
    from mp7gen.export.results.outline_text import render_outline_text
    from mp7gen.mpeg7.read.description_reader import read

    description = read(file)
    print_bytes(render_outline_json(description) if json else render_outline_text(description))
