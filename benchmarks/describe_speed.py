"""Time `describe`, with and without frame skipping, against PySceneDetect and plain decoding.

    python benchmarks/describe_speed.py ../shared/footage WORK [--long] [--only NAME...]

It needs the `ffmpeg` and `scenedetect` programs, makes its inputs in WORK once, and prints a Markdown table. The tools
run in interleaved rounds, and each ratio is the median of the ratios within a round.
"""

import argparse
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from processes import MP7GEN_COMMAND, measure_process
from timings import (
    SOURCE_VIDEO,
    make_looped_video,
    make_with_ffmpeg,
    measure_python_call,
    print_table_header,
    print_table_row,
)
from yardstick import speed

GRAIN_FILTER = "noise=alls=3:allf=t"
BENCHMARKS_DIRECTORY = Path(__file__).parent


class InputSpec(NamedTuple):
    """How to make one input video."""

    seconds: int
    long_seconds: int | None  # the looped duration for --long
    ffmpeg_options: str = ""  # if empty, `yardstick.speed` makes the input
    source: str = SOURCE_VIDEO


INPUTS = {
    "film-h264.mp4": InputSpec(
        72,
        720,
        f"-ss 30 -vf scale=1280:534,{GRAIN_FILTER} -c:v libx264 -preset veryfast -b:v 3M",
        "films/agent-327.mp4",
    ),
    "1080p-h264.mp4": InputSpec(60, 600),
    "576i-mpeg2.ts": InputSpec(105, 600),
    "360p-h264.mp4": InputSpec(105, 600),
    "1080p-prores.mov": InputSpec(20, 60, f"-an -vf scale=1920:1080,{GRAIN_FILTER} -c:v prores -profile:v 3"),
    "576p-ffv1-intra.mkv": InputSpec(
        20, 60, f"-an -vf scale=720:576,{GRAIN_FILTER} -c:v ffv1 -level 3 -g 1 -pix_fmt yuv422p10le"
    ),
    "576i.dv": InputSpec(60, 600, f"-an -vf scale=720:576,{GRAIN_FILTER} -r 25 -pix_fmt yuv420p"),
    "j2k.mxf": InputSpec(
        4,
        None,
        f"-an -vf scale=1920:1080,{GRAIN_FILTER} -r 25 -pix_fmt yuv422p10le -c:v libopenjpeg -compression_level 8",
    ),
    "dpx": InputSpec(10, None, f"-an -vf scale=2048:1080,{GRAIN_FILTER} -r 24 -pix_fmt gbrp10le"),
    "4k-hevc.mp4": InputSpec(
        6,
        None,
        f"-an -vf scale=3840:2160,{GRAIN_FILTER} -c:v libx265 -preset ultrafast -b:v 25M -x265-params log-level=0",
    ),
    "3-seconds.mp4": InputSpec(3, None, "-an -c:v libx264"),
}


def to_ffmpeg_path(video: Path) -> Path:
    """Return `video`, or FFmpeg's numbered-file pattern if it is a directory of DPX frames."""
    return video if video.suffix else video / "%06d.dpx"


def ensure_input_file(footage: Path, video: Path) -> Path:
    seconds, _, options, source = INPUTS[video.name]
    if not video.exists() and options:
        make_with_ffmpeg(to_ffmpeg_path(video), "-i", footage / source, "-t", seconds, *options.split())
    elif not video.exists():
        speed.make_input(footage, video)
    return video


def measure_describe(video: Path, seconds: int, round_count: int, *, include_python_call: bool) -> None:
    ffmpeg_path = to_ffmpeg_path(video)
    bare_decoding_command = sys.executable, BENCHMARKS_DIRECTORY / "bare_decoding.py", video
    command_by_tool = {
        "peer": ("scenedetect", "-q", "--backend", "opencv", "-i", ffmpeg_path, "detect-adaptive"),
        "every frame": (*MP7GEN_COMMAND, "describe", video),
        "skipping": (*MP7GEN_COMMAND, "describe", video, "--skip-frames"),
        # The HEVC input has only one key frame.
        "bare": (*bare_decoding_command, "--undivided") if "hevc" in video.name else bare_decoding_command,
        "plain": ("ffmpeg", "-v", "error", "-i", ffmpeg_path, "-an", "-f", "null", "-"),
    }
    rounds = [
        {tool: measure_process(*arguments) for tool, arguments in command_by_tool.items()} for _ in range(round_count)
    ]

    def format_cell(tool: str) -> str:
        median_seconds = f"{median(runs_by_tool[tool].seconds for runs_by_tool in rounds):.1f}"
        ratio = median(runs_by_tool["peer"].seconds / runs_by_tool[tool].seconds for runs_by_tool in rounds)
        return median_seconds if tool == "peer" else f"{median_seconds} ({ratio:.2f})"

    ratio_to_ffmpeg = median(
        runs_by_tool["every frame"].seconds / runs_by_tool["plain"].seconds for runs_by_tool in rounds
    )
    python_seconds = f"{measure_python_call(f'describe({str(video)!r})'):.1f}" if include_python_call else ""
    describe_run = rounds[0]["every frame"]
    print_table_row(
        f"{video.name}, {seconds} s",
        *map(format_cell, command_by_tool),
        ratio_to_ffmpeg,
        python_seconds,
        f"{describe_run.cpu_utilization:.0%}",
        f"{describe_run.peak_megabytes:.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--only", nargs="+", choices=INPUTS, default=INPUTS, metavar="NAME")
    arguments = parser.parse_args()
    tools = "PySceneDetect", "`describe`", "`--skip-frames`", "Bare decoding", "`ffmpeg -f null`"
    print_table_header("Input", *tools, "`describe` over `ffmpeg`", "Python call", "CPU utilization", "Peak MB")
    for name in arguments.only:
        video, (seconds, long_seconds, *_) = ensure_input_file(arguments.footage, arguments.work / name), INPUTS[name]
        if not arguments.long:
            measure_describe(video, seconds, arguments.runs, include_python_call=True)
        elif long_seconds:
            looped_video = make_looped_video(video, long_seconds)
            measure_describe(looped_video, long_seconds, arguments.runs, include_python_call=False)
            looped_video.unlink()


if __name__ == "__main__":
    main()
