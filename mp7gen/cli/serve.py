"""The `mp7gen serve` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import print_bytes, print_error, show_catalog_progress


def run_command(
    store: shared_options.StoreOption,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", description="The port. By default 8477 or the next free one; 0 selects any free port."
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            description="The address to listen on. With 0.0.0.0, other computers can connect if they have the token.",
        ),
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            metavar="SECRET",
            envvar="MP7GEN_TOKEN",
            description="The access token that clients must send. By default, one is generated at each start.",
        ),
    ] = None,
    no_token: Annotated[
        bool,
        typer.Option("--no-token", description="Admit every client. It needs --read-only, or a loopback --host."),
    ] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", description="Reject edits, and hide restricted videos and private columns.")
    ] = False,
    publish_field: shared_options.PublishFieldOption = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", description="The URL at which a reverse proxy publishes the server.")
    ] = None,
    oai_name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", description="The name of the OAI-PMH repository at /oai.  [default: Archive]"),
    ] = None,
    oai_email: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", description="The address of the OAI-PMH repository's administrator."),
    ] = None,
    oai_namespace: Annotated[
        str | None, typer.Option(metavar="DOMAIN", description="The domain name in OAI-PMH identifiers.")
    ] = None,
    oai_set_field: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", description="The catalogue field whose values are OAI-PMH sets.  [default: genre]"
        ),
    ] = None,
    videos: Annotated[
        list[Path] | None,
        shared_options.make_path_option(
            metavar="DIR",
            description="Play stored videos in this directory without verification. --ingest-from adds videos.",
        ),
    ] = None,
    ingest_from: Annotated[
        list[Path] | None,
        shared_options.make_path_option(
            metavar="DIR", description="Let the browser add videos and catalogues from this directory."
        ),
    ] = None,
    cache_size: Annotated[
        float,
        typer.Option(metavar="GIGABYTES", description="The maximum size of the cached viewing copies and images."),
    ] = 5,
    pictures_model: shared_options.PicturesModelOption = None,
    speech_model: shared_options.SpeechModelOption = None,
    writing_model: shared_options.WritingModelOption = None,
    browser: Annotated[
        bool | None,
        typer.Option(
            "--browser/--no-browser",
            description="Open a web browser.  [default: only if run in a terminal on a desktop]",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Search, play and edit a store's videos in a web browser.

    The server prints its URL, and runs until you press Ctrl-C.

    \b
    Examples:
      mp7gen serve --store archive
      mp7gen serve --store archive --ingest-from films
      mp7gen serve --store archive --host 0.0.0.0 --read-only
    """
    from mp7gen.server.http_server import serve

    has_desktop = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())

    def on_ready(url: str) -> None:
        print_bytes(f"{url}\n".encode())
        if sys.stderr.isatty():
            print_error("serving until Ctrl-C")

    with show_catalog_progress() as progress:
        serve(
            store,
            host=host,
            port=port,
            token=token,
            no_token=no_token,
            browser=sys.stdout.isatty() and has_desktop if browser is None else browser,
            read_only=read_only,
            publish_field=publish_field or (),
            base_url=base_url,
            oai_name=oai_name,
            oai_email=oai_email,
            oai_namespace=oai_namespace,
            oai_set_field=oai_set_field,
            videos=videos or (),
            ingest_from=ingest_from or (),
            cache_size=cache_size,
            pictures_model=pictures_model,
            speech_model=speech_model,
            writing_model=writing_model,
            ready=on_ready,
            progress=progress,
        )
