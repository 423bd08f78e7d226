"""Time `mp7gen describe` against PySceneDetect (cuts only) and plain decoding. The last line printed is JSON."""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

SOURCE_CLIPS = ("film-montage.mp4", "football-broadcast.mp4", "gt-natgeo-promo.mp4")
# name: (seconds of each source clip, video filter, encoder options). The added grain makes decoding as costly as for
# camera footage.
INPUTS = {
    "1080p-h264.mp4": (20, "fps=25,scale=1920:1080,noise=alls=3:allf=t", "-c:v libx264 -preset veryfast -b:v 6M"),
    "576i-mpeg2.ts": (
        35,
        "fps=50,scale=720:576,noise=alls=5:allf=t,interlace",
        "-c:v mpeg2video -flags +ildct+ilme -bf 2 -b:v 8M",
    ),
    "360p-h264.mp4": (35, "fps=25,scale=640:360", "-c:v libx264 -preset fast -crf 23"),
}
COMMANDS = {
    "mp7gen": "mp7gen describe {}",
    "scenedetect": "scenedetect -q -i {} detect-adaptive",
    "decode": "ffmpeg -v error -i {} -an -f null -",
}


def make_input(footage: Path, video: Path) -> None:
    seconds, video_filter, encoder_options = INPUTS[video.name]
    input_arguments = [
        argument for clip in SOURCE_CLIPS for argument in ("-t", str(seconds), "-i", footage / "edited" / clip)
    ]
    graph = "".join(f"[{n}:v]{video_filter},setsar=1[v{n}];" for n in range(3)) + "[v0][v1][v2]concat=n=3"
    video.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["ffmpeg", "-v", "error", *input_arguments, "-filter_complex", graph, *encoder_options.split(), video],
        check=True,
    )


def measure_wall_seconds(command: str, video: Path) -> float:
    start = time.perf_counter()
    arguments = [str(video) if argument == "{}" else argument for argument in command.split()]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path, help="the directory in which the generated inputs are cached")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    available_commands = {name: command for name, command in COMMANDS.items() if shutil.which(command.split()[0])}
    for name in COMMANDS.keys() - available_commands.keys():
        print(f"NOT TIMED: {name} is not on the PATH")
    metrics = {}
    for name in INPUTS:
        if not (video := args.out / name).exists():
            make_input(args.footage, video)
        runs = [
            {tool: measure_wall_seconds(command, video) for tool, command in available_commands.items()}
            for _ in range(args.runs)
        ]
        print(name, {tool: round(statistics.median(run[tool] for run in runs), 2) for tool in available_commands})
        for peer in available_commands.keys() - {"mp7gen"} if "mp7gen" in available_commands else ():
            metrics[f"{name} vs {peer}"] = round(statistics.median(run[peer] / run["mp7gen"] for run in runs), 2)
    print(json.dumps(metrics, sort_keys=True))


if __name__ == "__main__":
    main()
