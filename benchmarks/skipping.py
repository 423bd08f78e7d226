"""Score shots, camera motion and `match` with every frame and with `--skip-frames`, on re-encoded footage.

    python benchmarks/skipping.py ../shared/footage SETS WORK

SETS holds the yardstick's `camera` and `queries` sets. Shots are scored on held-out footage, as in `training.validate`.
"""

import argparse
import contextlib
import io
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import mp7gen

sys.path.insert(0, str(Path(__file__).parent.parent))
sys.path.insert(0, str(Path(__file__).parent / "yardstick"))
import score
from media import get_ground_truth_path, list_videos

from training.source_clips import get_fold
from training.validate import describe_held_out

# Upscale videos whose frames are too small for frame skipping to apply.
UPSCALE_FILTER = "scale='trunc(iw*max(1,max(512/max(iw,ih),320/min(iw,ih)))/2+0.99)*2':-2"
ENCODINGS = {
    "master": "-c:v mjpeg -q:v 3 -pix_fmt yuvj420p -f matroska",
    "broadcast": "-c:v mpeg2video -q:v 4 -bf 2 -g 12 -f mpegts",
}


def transcode_videos(directory: Path, output_directory: Path, encoding: str) -> Path:
    """Transcode the labelled videos in `directory`. Keep their names, which determine the cross-validation fold."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for video in list_videos(directory):
        if get_ground_truth_path(video).exists() and not get_ground_truth_path(output_directory / video.name).exists():
            options = "-an", "-vf", UPSCALE_FILTER, *ENCODINGS[encoding].split()
            subprocess.run(
                ["ffmpeg", "-nostdin", "-y", "-v", "fatal", "-i", video, *options, output_directory / video.name],
                check=True,
            )
            shutil.copyfile(get_ground_truth_path(video), get_ground_truth_path(output_directory / video.name))
    return output_directory


def write_retargeted_ground_truth(query_directory: Path, video_directory: Path, output_directory: Path) -> Path:
    """Write a `truth.json` with the same queries, whose stored videos are those in `video_directory`."""
    ground_truth = json.loads((query_directory / "truth.json").read_text())
    ground_truth["store"] = [str(video_directory / Path(path).name) for path in ground_truth["store"]]
    ground_truth["queries"] = [
        query | {"query": str(query_directory.resolve() / query["query"])} for query in ground_truth["queries"]
    ]
    (output_directory / "truth.json").write_text(json.dumps(ground_truth))
    return output_directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("footage", "sets", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--encodings", nargs="+", choices=ENCODINGS, default=ENCODINGS)
    parser.add_argument("--only-skipping", action="store_true")
    arguments = parser.parse_args()
    for encoding in arguments.encodings:
        work_directory = arguments.work / encoding
        sources = *(arguments.footage / name for name in ("edited", "films", "jump-cuts")), arguments.sets / "camera"
        *edited, camera = (transcode_videos(source, work_directory / source.name, encoding) for source in sources)
        queries = write_retargeted_ground_truth(arguments.sets / "queries", edited[0], work_directory)
        for every_frame in (False,) if arguments.only_skipping else (True, False):
            settings = mp7gen.Settings(every_frame=every_frame)
            score.run_describe = lambda video, settings=settings: describe_held_out(video, settings, get_fold(video))
            jobs = {directory.name: partial(score.score_shots, directory, "mp7gen") for directory in edited}
            jobs["camera"] = partial(score.score_camera_motion, camera, "mp7gen")
            jobs["match"] = partial(score.score_matching, queries, "mp7gen", [] if every_frame else ["--skip-frames"])
            for name, job in jobs.items():
                with contextlib.redirect_stdout(io.StringIO()):
                    metrics = job()
                print(encoding, "every frame" if every_frame else "skipping", name, json.dumps(metrics), flush=True)


if __name__ == "__main__":
    main()
