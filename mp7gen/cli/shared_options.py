"""The arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mp7gen.errors import MissingFileError
from mp7gen.filesystem.paths import format_path


# `readable=False` turns off Typer's path check, so that the command reports file errors itself.
def make_path_argument(metavar: str) -> Any:
    return typer.Argument(metavar=metavar, readable=False, show_default=False)


def make_path_option(*names: str, metavar: str, description: str) -> Any:
    return typer.Option(*names, metavar=metavar, description=description, readable=False, show_default=False)


FileArgument = Annotated[Path, make_path_argument("FILE")]
StoreOption = Annotated[
    Path, make_path_option("--store", metavar="DIR", description="The store: a directory of descriptions.")
]
OutputOption = Annotated[
    Path | None,
    make_path_option("--output", "-o", metavar="FILE", description="Write to FILE instead of standard output."),
]
HitReportOption = Annotated[
    Path | None, make_path_option(metavar="PAGE.html", description="Also write a page that shows the hits.")
]
HitClipsOption = Annotated[
    Path | None, make_path_option(metavar="DIR", description="Also save each hit as a video clip in this directory.")
]
HandlesOption = Annotated[
    float, typer.Option(ge=0, metavar="SECONDS", description="Extra footage to include at each end of a clip.")
]
OverwriteOption = Annotated[
    bool,
    typer.Option("--overwrite", description="Also replace files that mp7gen did not write, or that were changed."),
]
VideoOption = Annotated[
    Path | None,
    make_path_option(
        "--video", metavar="FILE", description="The video or a viewing copy, instead of the path in the description."
    ),
]
PublishFieldOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", description="Publish this private catalogue column. The option can be repeated."),
]
IncludeRestrictedOption = Annotated[
    bool, typer.Option("--include-restricted", description="Publish this one video even if it is restricted.")
]
MotionDetailOption = Annotated[
    float,
    typer.Option(
        metavar="N",
        description="How much camera motion may vary in a micro-segment: 0 keeps every change, 1 merges the most.",
    ),
]
SceneDetailOption = Annotated[
    float,
    typer.Option(
        metavar="N",
        description="How finely to divide a video: 0.5 gives fewer scenes, and 2 gives more. "
        "It is the reverse of --motion-detail.",
    ),
]
SceneGapOption = Annotated[
    float,
    typer.Option(
        metavar="SECONDS",
        description="If a camera set-up recurs within this time, the shots in between join one scene.",
    ),
]
StreamOption = Annotated[
    int | None, typer.Option(metavar="N", description="The index of the video stream in the container, from 0.")
]
AudioStreamsOption = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        description="The audio streams to mix, such as 3,4, or channels of one, such as 1:7,1:8.  "
        "[default: the programme]",
    ),
]
RateOption = Annotated[
    str | None,
    typer.Option(
        metavar="FPS", description="The frame rate of an image sequence whose headers specify none.  [default: 24]"
    ),
]


def parse_rate_option(text: str | None) -> Fraction | None:
    from mp7gen.timecode import parse_frame_rate

    return None if text is None else parse_frame_rate(text)


ShotsOption = Annotated[
    Literal["network", "watershed"],
    typer.Option(description="The shot detector. network verifies the boundaries that watershed proposes."),
]


EncodingOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", description="The character encoding of a CSV file that is not Unicode, such as cp1252."
    ),
]


def _list_pass_names() -> list[str]:
    from mp7gen.recognition.registry import PASS_SPECS

    return [*PASS_SPECS, "all"]


RecogniseOption = Annotated[
    list[str] | None,
    typer.Option(
        "--recognise",
        "--recognize",
        autocompletion=_list_pass_names,
        metavar="PASSES",
        description="Recognition passes to run: pictures, speech, writing or all. Needs the recognise extra.",
    ),
]
LanguageOption = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        description="The language of the speech and the on-screen text, such as de. By default it is detected.",
    ),
]
ThesaurusOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        description="The terms from which each shot's subjects are chosen: a list, a table, SKOS, or 'general'.",
    ),
]
VocabularyOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TERMS|FILE",
        description="Names that guide the spelling of speech: a comma-separated list, or a file.",
    ),
]
PicturesModelOption = Annotated[
    str | None, typer.Option(metavar="NAME|DIR", description="A SigLIP model on Hugging Face, or its directory.")
]
SpeechModelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|DIR", description="A Whisper model, such as openai/whisper-small, or its directory."),
]
WritingModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|DIR", description="A RapidOCR detector and recogniser, such as for another writing system."
    ),
]
EveryFrameOption = Annotated[
    bool,
    typer.Option(
        "--every-frame/--skip-frames",
        description="Skipping frames with little change is faster, but misses corruption in them.  "
        "[default: every-frame]",
        show_default=False,
    ),
]


@contextmanager
def suggest_video_option(description_path: Path, video: Path | None) -> Iterator[None]:
    """Add a hint about `--video` to a `MissingFileError`, if the description exists and `video` was not given."""
    try:
        yield
    except MissingFileError as error:
        if video is not None or not description_path.exists():
            raise
        raise MissingFileError(f"{format_path(description_path)}: {error}; name it with --video") from error
