"""Time `clips` against PySceneDetect's `split-video` on the same shots, with x264 at CRF 22 and `veryfast`, and AAC.

    python benchmarks/clips.py WORK VIDEO...

It needs the `ffmpeg` and `scenedetect` programs. Both tools are given the shots, so shot detection is not timed. The
lower bound is the time of one `ffmpeg` process that encodes the whole video into one file with the same settings.
"""

import argparse
import shutil
from pathlib import Path

from processes import measure_mp7gen, measure_process
from timings import measure_python_call, print_table_header, print_table_row

import mp7gen


def measure_clips(video: Path, work_directory: Path) -> None:
    xml = work_directory / f"{video.name}.xml"
    shot_list = work_directory / "shots.csv"
    output_directory = work_directory / "clips"
    measure_mp7gen("describe", video, "-o", xml)
    description = mp7gen.read(xml)
    starts = (
        round((shot.span.start - description.span.start) * description.media.frame_rate) for shot in description.shots
    )
    shot_list.write_text("Start Frame\n" + "".join(f"{frame + 1}\n" for frame in starts))
    shutil.rmtree(output_directory, ignore_errors=True)
    mp7gen_run = measure_mp7gen("clips", xml, "-o", output_directory / "mp7gen")
    python_seconds = measure_python_call(f"write_clips({str(xml)!r}, {str(output_directory / 'mp7gen')!r})")
    split_arguments = "load-scenes", "-i", shot_list, "split-video", "-q", "-o", output_directory / "peer"
    scenedetect_run = measure_process("scenedetect", "-q", "-i", video, *split_arguments)
    encoding_options = "-c:v", "libx264", "-preset", "veryfast", "-crf", 22, "-c:a", "aac"
    ffmpeg_run = measure_process(
        "ffmpeg", "-v", "error", "-i", video, *encoding_options, output_directory / "whole.mp4"
    )
    files = [list((output_directory / tool).glob("*.mp4")) for tool in ("mp7gen", "peer")]
    sizes = (f"{len(paths)}, {sum(path.stat().st_size for path in paths) / 1e6:.1f} MB" for paths in files)
    print_table_row(
        video.name,
        mp7gen_run.seconds,
        python_seconds,
        scenedetect_run.seconds,
        scenedetect_run.seconds / mp7gen_run.seconds,
        ffmpeg_run.seconds,
        f"{mp7gen_run.cpu_utilization:.0%}",
        *sizes,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print_table_header(
        "Input",
        "`clips`",
        "Python call",
        "`split-video`",
        "Speed-up",
        "Lower bound",
        "CPU utilization",
        "mp7gen files",
        "PySceneDetect files",
    )
    for video in args.videos:
        measure_clips(video, args.work)


if __name__ == "__main__":
    main()
