"""The `mp7gen export` command."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.errors import OptionError
from mp7gen.export.description_export import NoTranscriptError, parse_export_options, render_parsed_export, write_export
from mp7gen.export.registry import EXPORT_FORMATS, find_export_format
from mp7gen.filesystem.paths import format_path


def run_command(
    file: Annotated[Path | None, shared_options.make_path_argument("FILE|STORE")] = None,
    store: Annotated[
        Path | None, shared_options.make_path_option("--store", metavar="DIR", description="Export a whole store.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="FORMAT", description=f"{', '.join(EXPORT_FORMATS)}. Default: chosen by the output's suffix."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        shared_options.make_path_option(
            "--output", "-o", metavar="FILE", description="The output file. For a store: a .csv file or a directory."
        ),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(
            metavar="shot|scene|video",
            description="What to list. Default: shots, or scenes for chapters. video applies only to a store's CSV.",
        ),
    ] = None,
    rate: Annotated[
        str | None,
        typer.Option(
            metavar="FPS", description="For otio, edl and csv: the timecodes' frame rate. Default: the video's."
        ),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            description="The transcript's track, by its id, kind or language. With it, vtt is captions, not chapters.",
        ),
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", description="For iiif: the URL of the directory that will hold the manifest."),
    ] = None,
    video_url: Annotated[
        str | None,
        typer.Option(metavar="URL", description="For iiif: the video's URL. Default: its name under --base-url."),
    ] = None,
    video: Annotated[
        Path | None,
        shared_options.make_path_option(
            "--video", metavar="FILE", description="For html and iiif: the video or a viewing copy, for the pictures."
        ),
    ] = None,
    publish_field: shared_options.PublishFieldOption = None,
    include_restricted: shared_options.IncludeRestrictedOption = False,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Export a timeline, shot list, chapters, transcript, captions, catalogue record or publishable copy.

    \b
    Examples:
      mp7gen export reel.xml --to edl -o reel.edl
      mp7gen export reel.xml --to html -o shots.html
      mp7gen export reel.xml -o site/reel.json --base-url https://example.org/site/
      mp7gen export --store archive --to pbcore -o records/
    """
    if (source := file or store) is None or (file and store):
        raise OptionError("pass exactly one description file or store to export")
    export_format = find_export_format(to, output)
    options: dict[str, Any] = {"level": level, "rate": rate, "track": track, "base_url": base_url}
    options["publish_field"] = publish_field or ()
    file_options: dict[str, Any] = options | {"video_url": video_url, "include_restricted": include_restricted}
    file_options["video"] = video
    problems: list[str] = []
    printed_data = b""
    if store or source.is_dir():
        if video_url:
            raise OptionError("--video-url applies only to one description; a store's video URLs start with --base-url")
        if include_restricted or video:
            option = "--video" if video else "--include-restricted"
            raise OptionError(f"{option} applies only to one description, not to a store")
        problems, warnings = _export_whole_store(source, output, export_format.name, options | {"overwrite": overwrite})
    elif output is None:
        parsed_options = parse_export_options(export_format, **file_options)
        printed_data, warnings = render_parsed_export(source, export_format, parsed_options)
        if not printed_data:
            _exit_without_transcript(source, track)
        print_bytes(printed_data)
    else:
        try:
            warnings = write_export(source, output, export_format.name, overwrite=overwrite, **file_options)
        except NoTranscriptError:
            _exit_without_transcript(source, track)
    warnings += export_format.list_command_warnings(base_url, printed_data)
    for message in (*warnings, *(f"not exported: {problem}" for problem in problems)):
        print_error(message)
    raise SystemExit(ExitStatus.PARTIAL if problems else ExitStatus.SUCCESS)


def _exit_without_transcript(file: Path, track: str | None) -> NoReturn:
    cause = f"--track {track} selects no cues" if track else "the description has no transcript"
    print_error(f"{format_path(file)}: {cause}, so nothing was exported")
    raise SystemExit(ExitStatus.NEGATIVE_RESULT)


def _export_whole_store(
    store: Path, output: Path | None, format_name: str, options: dict[str, Any]
) -> tuple[list[str], list[str]]:
    """Export every description in `store`. Return the errors of those that were not exported, and the warnings."""
    from mp7gen.export.store_export import export_store

    with show_progress_bar("Exporting", "{:.1f} videos/s") as progress:
        result = export_store(store, output, format_name, progress=progress, **options)
    if result.table is not None:
        print_bytes(result.table)
    elif output and output.is_dir():
        print_bytes(f"{format_path(output)}: {len(result.files)} written\n".encode())
    return result.problems, result.notices
