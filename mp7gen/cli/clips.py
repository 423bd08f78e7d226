"""The `mp7gen clips` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.filesystem.paths import format_path


def run_command(
    file: shared_options.FileArgument,
    output: Annotated[
        Path, shared_options.make_path_option("--output", "-o", metavar="DIR", description="The output directory.")
    ],
    level: Annotated[
        Literal["shot", "scene"], typer.Option(description="Write one clip per shot or per scene.")
    ] = "shot",
    segment: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", description="Write only this segment, such as shot-12. Repeatable."),
    ] = None,
    handles: Annotated[
        float, typer.Option(ge=0, metavar="SECONDS", description="Extra time at each end of a clip.")
    ] = 0,
    video: shared_options.VideoOption = None,
    audio_streams: shared_options.AudioStreamsOption = None,
    size: Annotated[int | None, typer.Option(ge=2, metavar="PIXELS", description="Maximum width and height.")] = None,
    crf: Annotated[
        int, typer.Option(ge=0, le=51, metavar="N", description="x264's constant rate factor; lower is higher quality.")
    ] = 22,
    preset: Annotated[
        str, typer.Option(metavar="NAME", description="x264's speed preset, from ultrafast to veryslow.")
    ] = "veryfast",
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Save shots or scenes as H.264 clips with audio, and print their paths.

    \b
    Examples:
      mp7gen clips video.xml -o clips
      mp7gen clips video.xml -o clips --segment shot-12 --handles 1
    """
    clip_options: dict[str, Any] = {"level": level, "segments": segment or (), "handles": handles, "video": video}
    with shared_options.suggest_video_option(file, video):
        are_all_clips_written = write_clips_with_progress(
            file,
            output,
            **clip_options,
            audio_streams=audio_streams,
            longest_side=size,
            crf=crf,
            preset=preset,
            overwrite=overwrite,
        )
    raise SystemExit(ExitStatus.SUCCESS if are_all_clips_written else ExitStatus.PARTIAL)


def write_clips_with_progress(
    source: Any, output_directory: Path, *, print_paths: bool = True, **clip_options: Any
) -> bool:
    """Write the clips of `source`, and print the reason for any that fail. Return whether all were written."""
    from mp7gen.export.clips import write_clips

    with show_progress_bar("Cutting", "{:.0f}x real time") as progress:
        clips = write_clips(source, output_directory, progress=progress, **clip_options)
    if print_paths:
        print_bytes("".join(f"{format_path(clip.path)}\n" for clip in clips if clip.path).encode())
    for description_path, notice in dict.fromkeys((clip.description, text) for clip in clips for text in clip.notices):
        print_error(f"{format_path(description_path or output_directory)}: {notice}")
    count_by_error = Counter(clip.problem for clip in clips if clip.problem)
    for error_message, clip_count in count_by_error.items():
        print_error(f"{clip_count} clip{'s' * (clip_count > 1)} not cut: {error_message}")
    return not count_by_error
