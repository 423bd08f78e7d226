"""The `mp7gen keyframes` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_error
from mp7gen.filesystem.paths import format_path


def run_command(
    file: shared_options.FileArgument,
    output: Annotated[
        Path,
        shared_options.make_path_option("--output", "-o", metavar="DIR", description="The output directory."),
    ],
    video: shared_options.VideoOption = None,
    format: Annotated[Literal["jpg", "png"], typer.Option(description="The image format.")] = "jpg",
    size: Annotated[int | None, typer.Option(ge=1, metavar="PIXELS", description="Maximum width and height.")] = None,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Save the keyframes as image files and print their paths.

    \b
    Example:
      mp7gen keyframes video.xml -o keyframes
    """
    from mp7gen.export.keyframe_images import write_keyframes
    from mp7gen.timecode import format_clock_time

    with shared_options.suggest_video_option(file, video):
        keyframes = write_keyframes(file, output, video=video, format=format, longest_side=size, overwrite=overwrite)
    for keyframe in keyframes:
        if keyframe.path:
            print(format_path(keyframe.path))
    if missing_times := [keyframe.seconds for keyframe in keyframes if not keyframe.path]:
        count, first_time = len(missing_times), format_clock_time(min(missing_times))
        print_error(f"{format_path(file)}: the video ends before {count} of the keyframes, the first at {first_time}")
        raise SystemExit(ExitStatus.PARTIAL)
