"""The `mp7gen report` command."""

from pathlib import Path
from typing import Annotated

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import print_error
from mp7gen.filesystem.paths import format_path


def run_command(
    file: shared_options.FileArgument,
    output: Annotated[
        Path, shared_options.make_path_option("--output", "-o", metavar="PAGE.html", description="The output file.")
    ],
    video: shared_options.VideoOption = None,
    publish_field: shared_options.PublishFieldOption = None,
    include_restricted: shared_options.IncludeRestrictedOption = False,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Write a description as one HTML page that works offline.

    The page has a timeline, a storyboard of the scenes, an index of similar shots and a video player.

    \b
    Example:
      mp7gen report video.xml -o video.html
    """
    from mp7gen.report.page_writers import write_report

    warnings = write_report(
        file,
        output,
        video=video,
        publish_field=publish_field or (),
        include_restricted=include_restricted,
        overwrite=overwrite,
    )
    for warning in warnings:
        print_error(f"{format_path(file)}: {warning}")
