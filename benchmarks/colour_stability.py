"""Measure how well `search --colour` agrees between videos and their re-encoded copies.

    python benchmarks/colour_stability.py WORK_DIRECTORY VIDEO...

Every second of each video becomes one shot, so that both copies have the same shots and keyframes. The stores in
WORK_DIRECTORY are reused if they exist. The copies need the `ffmpeg` command.
"""

import argparse
import subprocess
from fractions import Fraction
from pathlib import Path

import mp7gen
from mp7gen.descriptors.image_descriptors import describe_images
from mp7gen.model import Description, Group, Keyframe, Media, Shot, Span
from mp7gen.store.colour_names import COLOUR_NAMES
from mp7gen.video.video_reader import VideoReader

HEX_VALUES = "#1e90ff", "#87ceeb", "#228b22", "#8b4513", "#d2b48c", "#404060", "#c03020", "#808080"
ENCODER_OPTIONS = {
    "original": "-c:v ffv1",
    "low bit rate": "-c:v libx264 -preset veryfast -crf 36",
    "smaller and brighter": "-vf scale=240:-2,eq=brightness=0.012 -c:v mjpeg -q:v 5",
}


def write_description(video_path: Path) -> None:
    """Describe each frame of `video_path` as a shot, and save the description beside it."""
    shots: list[Shot] = []
    with VideoReader(video_path) as video:
        for batch in video.decode_batches():
            for descriptors in describe_images(batch.to_rgb()):
                span = Span(Fraction(len(shots)), Fraction(len(shots) + 1))
                keyframe = Keyframe(f"keyframe-{len(shots)}", Span(span.start, span.start), *descriptors)
                shots.append(Shot(f"shot-{len(shots)}", span, keyframes=(keyframe,)))
    span = Span(Fraction(0), Fraction(len(shots)))
    description = Description(Media(video_path.name), span, (Group("scene-1", span, tuple(shots)),))
    video_path.with_suffix(".xml").write_bytes(mp7gen.to_xml(description))


def build_stores(directory: Path, video_paths: list[Path]) -> None:
    for video_path in video_paths:
        file_name = f"{video_path.stem}.mkv"
        for name, options in ENCODER_OPTIONS.items():
            if not (output_path := directory / name / file_name).with_suffix(".xml").exists():
                output_path.parent.mkdir(parents=True, exist_ok=True)
                inputs: list[str | Path] = ["-i", directory / "original" / file_name]
                if name == "original":
                    inputs = ["-i", video_path, "-an", "-vf", "fps=1,scale=320:-2"]
                subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *options.split(), output_path], check=True)
                write_description(output_path)


def find_hits(store: Path, colours: tuple[str, ...]) -> set[tuple[str, str, str]]:
    return {
        (colour, hit.description.name, hit.segment) for colour in colours for hit in mp7gen.search(store, colour=colour)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("videos", type=Path, nargs="+")
    arguments = parser.parse_args()
    build_stores(arguments.directory, arguments.videos)
    for label, colours in (("names", COLOUR_NAMES), ("hex values", HEX_VALUES)):
        original_hits = find_hits(arguments.directory / "original", colours)
        for name in list(ENCODER_OPTIONS)[1:]:
            copy_hits = find_hits(arguments.directory / name, colours)
            all_count = len(original_hits | copy_hits)
            agreement = len(original_hits & copy_hits) / all_count if all_count else 1
            print(f"{label}, {name}: {agreement:.3f} of {all_count} hits are in both")


if __name__ == "__main__":
    main()
