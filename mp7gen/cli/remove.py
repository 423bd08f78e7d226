"""The `mp7gen remove` command."""

from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import print_bytes


def run_command(
    description: Annotated[Path, shared_options.make_path_argument("DESCRIPTION")],
    store: shared_options.StoreOption,
    undo: Annotated[bool, typer.Option("--undo", description="Restore a withdrawn video.")] = False,
) -> None:
    """Withdraw a video from a store, or restore it.

    DESCRIPTION is the description's name in the store, or the video's path. No search, match, export or page has a
    withdrawn video, and `ingest` does not add it again. No file is deleted.

    \b
    Examples:
      mp7gen remove films/reel.mov --store archive
      mp7gen remove reel.mov.xml --store archive --undo
    """
    from mp7gen.maintenance.removal import remove

    remove(description, store, undo=undo, notify=lambda message: print_bytes(f"{message}\n".encode()))
