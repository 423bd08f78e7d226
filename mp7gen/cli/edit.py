"""The `mp7gen edit` command."""

from typing import Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.editing.edit_actions import EDIT_ACTIONS
from mp7gen.editing.file_operations import edit
from mp7gen.filesystem.paths import format_path


def run_command(
    file: shared_options.FileArgument,
    action: Annotated[str, typer.Argument(metavar="ACTION", autocompletion=lambda: list(EDIT_ACTIONS))],
    values: Annotated[list[str] | None, typer.Argument(metavar="VALUE...", show_default=False)] = None,
    video: shared_options.VideoOption = None,
    rate: Annotated[
        str | None,
        typer.Option(
            metavar="FPS", description="The frame rate of the EDL for `apply`, if it differs from the video's."
        ),
    ] = None,
    encoding: shared_options.EncodingOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", description="For `apply`: let the list win a conflict with a newer edit.")
    ] = False,
) -> None:
    """Correct or annotate a description.

    TIME is a number of seconds, a clock time or a source timecode. SEGMENT is an id that `mp7gen show` prints.

    \b
    Actions:
      split TIME                         start a new shot at TIME
      join SEGMENT [LAST]                merge a shot or scene with the previous one, or merge SEGMENT through LAST
      move SEGMENT TIME                  move the start of a shot or scene to TIME
      scene SEGMENT|TIME                 start a new scene
      scene-detail N                     divide the video into fewer (below 1) or more (above 1) scenes
      transition SEGMENT KIND [SECONDS]  set how a shot starts: cut, dissolve, fade, wipe or gradual
      confirm SEGMENT                    mark the boundary that starts SEGMENT as correct
      title SEGMENT TEXT                 set the title of a segment, or of `video`
      note SEGMENT TEXT                  add an annotation
      unnote SEGMENT TEXT                remove an annotation
      text CUE TEXT                      correct a subtitle, transcript line or on-screen text
      add-cue TRACK START END TEXT       add a cue to a track, given by its id, kind or language
      retime CUE START END               set the start and end of a cue
      split-cue CUE TIME|WORDS [first|last]  split a cue at TIME, or before WORDS
      join-cue CUE [LAST]                merge a cue with the previous one, or merge CUE through LAST
      speaker CUE NAME [LAST]            name the speaker of a cue, or of CUE through LAST
      set FIELD VALUE                    correct a field of the catalogue record, or clear it with ''
      set-value FIELD OLD NEW            replace one value of a field; an empty OLD adds, and an empty NEW removes
      add-subject SHOT TEXT              add a subject keyword to a shot
      remove-subject SHOT TEXT           remove a subject keyword from a shot
      apply LIST                         import the edits in a shot list, an EDL or an OTIO file
      reset                              restore the detected shots and scenes; titles and annotations are kept

    \b
    Examples:
      mp7gen edit reel.xml split 10:00:12:05
      mp7gen edit reel.xml title scene-2 'The harbour'
      mp7gen edit reel.xml set keywords 'boats; fishing'
    """
    result_messages: list[str] = []
    conflicts: list[str] = []
    with show_progress_bar(format_path(file.name), "{:.0f}x real time") as progress:
        edit(
            file,
            action,
            *values or (),
            video=video,
            rate=rate,
            encoding=encoding,
            overwrite=overwrite,
            progress=progress,
            notify=result_messages.append,
            on_conflict=conflicts.append,
        )
    print_bytes(f"{format_path(file)}: {format_path(result_messages[0])}\n".encode())
    for conflict in conflicts:
        print_error(conflict)
    if conflicts:
        raise SystemExit(ExitStatus.PARTIAL)
