"""Time the basic commands and their Python calls, on a small input and on one ten times its size.

    python benchmarks/timings.py ../shared/footage WORK

It needs the `ffmpeg` program, makes its inputs in WORK once, and prints a Markdown table.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from processes import measure_mp7gen, measure_process
from yardstick import speed

SOURCE_VIDEO = "edited/football-broadcast.mp4"
SCALES = 1, 10
VIDEO_SECONDS, STORED_VIDEO_COUNT, INGESTED_CLIP_COUNT = 180, 4, 20  # At scale 1.
# name: (command line, Python call). {store}, {xml} and {videos} each have a small and a large version.
CASES = {
    "validate": ("validate {xml}", "validate('{xml}')"),
    "show": ("show {xml}", "read('{xml}')"),
    "export": ("export {xml} --to otio", "export_as('{xml}', 'otio')"),
    "keyframes": ("keyframes {xml} -o {output}", "write_keyframes('{xml}', '{output}')"),
    "report": ("report {xml} -o {output}", "write_report('{xml}', '{output}')"),
    "ingest": ("ingest {videos} --store {output}", "ingest(['{videos}'], '{output}')"),
    "rebuild the catalog": ("search --store {uncached} --motion pan", "search('{uncached}', motion='pan')"),
    "search": ("search --store {store} --motion pan", "search('{store}', motion='pan')"),
    "match": ("match {clip} --store {store}", "match('{clip}', '{store}')"),
}
# The function is looked up, and so imported, before timing starts.
TIMING_SCRIPT_TEMPLATE = (
    "import mp7gen, time; f = mp7gen.{name}; t = time.perf_counter(); f({rest}; print(time.perf_counter() - t)"
)


def measure_python_call(expression: str) -> float:
    """Return the seconds that `mp7gen.<expression>` takes in a new Python process."""
    name, rest = expression.split("(", 1)
    return float(measure_process(sys.executable, "-c", TIMING_SCRIPT_TEMPLATE.format(name=name, rest=rest)).output)


def make_with_ffmpeg(path: Path, *options: object) -> Path:
    """Return `path`, after creating it with the `ffmpeg` `options` if it does not exist."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, options), path], check=True)
    return path


def make_looped_video(video: Path, seconds: int) -> Path:
    """Repeat `video` to last `seconds`. The audio is looped separately, as it may be shorter."""
    looped_input = "-stream_loop", -1, "-i", video
    output_options = "-map", "0:v", "-map", "1:a?", "-t", seconds, "-c", "copy"
    return make_with_ffmpeg(video.with_stem(f"{video.stem}-{seconds}s"), *looped_input, *looped_input, *output_options)


def print_table_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_table_header(*headings: str) -> None:
    print()
    print_table_row(*headings)
    print_table_row(*["---"] * len(headings))


def make_distinct_copies(video: Path, directory: Path, count: int) -> Path:
    """Fill `directory` with `count` copies of `video` that differ only in a trailing MP4 `free` box."""
    directory.mkdir(exist_ok=True)
    for index in range(count):
        if not (path := directory / f"{index}.mp4").exists():
            path.write_bytes(video.read_bytes() + b"\0\0\0\x0cfree" + index.to_bytes(4))
    return directory


def measure_commands(footage: Path, work_directory: Path, case_names: Iterable[str]) -> None:
    base_video = work_directory / "360p-h264.mp4"
    clip = make_with_ffmpeg(work_directory / "clip.mp4", "-ss", 10, "-t", 5, "-i", footage / SOURCE_VIDEO, "-an")
    footage_videos = (
        path for name in ("edited", "single") for path in (footage / name).iterdir() if path.suffix != ".json"
    )
    ordered_videos = sorted(footage_videos, key=lambda path: (path != footage / SOURCE_VIDEO, path.name))
    inputs_by_scale, describe_runs = [], []
    for scale in SCALES:
        video = make_looped_video(base_video, VIDEO_SECONDS * scale)
        describe_runs.append(measure_mp7gen("describe", video, "-o", xml := video.with_suffix(".xml")))
        measure_mp7gen(
            "ingest",
            *ordered_videos[: STORED_VIDEO_COUNT * scale],
            "--store",
            store := work_directory / f"store-{scale}",
        )
        inputs_by_scale.append(
            {
                "xml": xml,
                "store": store,
                "videos": make_distinct_copies(clip, work_directory / f"clips-{scale}", INGESTED_CLIP_COUNT * scale),
            }
        )

    def prepare_and_format(template: str, input_paths: dict) -> str:
        """Reset the scratch directory, and substitute the paths into `template`."""
        shutil.rmtree(scratch := work_directory / "scratch", ignore_errors=True)
        shutil.copytree(input_paths["store"], scratch / "uncached", ignore=shutil.ignore_patterns(".*"))
        return template.format(**input_paths, clip=clip, output=scratch / "output", uncached=scratch / "uncached")

    print_table_header(
        "Command", "Small", "Ten times", "Ratio", "Python call, small", "Ten times", "CPU utilization", "Peak MB"
    )
    call_seconds = [
        measure_python_call(f"describe('{input_paths['xml'].with_suffix('.mp4')}')") for input_paths in inputs_by_scale
    ]
    results = {"describe": (describe_runs, call_seconds)}
    for name in case_names:
        command_template, call_template = CASES[name]
        results[name] = (
            [
                measure_mp7gen(*prepare_and_format(command_template, input_paths).split())
                for input_paths in inputs_by_scale
            ],
            [measure_python_call(prepare_and_format(call_template, input_paths)) for input_paths in inputs_by_scale],
        )
    for name, ((small, large), call_seconds) in results.items():
        memory = f"{small.peak_megabytes:.0f}, {large.peak_megabytes:.0f}"
        print_table_row(
            name,
            small.seconds,
            large.seconds,
            large.seconds / small.seconds,
            *call_seconds,
            f"{large.cpu_utilization:.0%}",
            memory,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, metavar="NAME")
    args = parser.parse_args()
    if not (args.work / "360p-h264.mp4").exists():
        speed.make_input(args.footage, args.work / "360p-h264.mp4")
    measure_commands(args.footage, args.work, args.only)


if __name__ == "__main__":
    main()
