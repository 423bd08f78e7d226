"""Score the whole pipeline on held-out clips, each with the shipped network that was trained without its fold."""

import argparse
import json
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from lxml import etree

import mp7gen
from mp7gen.analysis.transitions import network
from training import source_clips

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks" / "yardstick"))
import make_edits
import score


def make_held_out_edits(footage_directory: Path, output_directory: Path, seed: int) -> dict[Path, int]:
    """Generate the benchmark's `edits` set, each programme from one fold's single shots. Return each video's fold."""
    fold_by_video = {}
    (output_directory / "edits").mkdir(parents=True, exist_ok=True)
    for fold in range(source_clips.FOLD_COUNT):
        fold_directory = output_directory / f"fold-{fold}"
        if not fold_directory.exists():
            (fold_directory / "single").mkdir(parents=True)
            for video in source_clips.list_videos(footage_directory):
                if video.parent.name == "single" and source_clips.get_fold(video) == fold:
                    (fold_directory / "single" / video.name).symlink_to(video.resolve())
            make_edits.make_edit_set(fold_directory, fold_directory / "edits", np.random.default_rng([seed, fold]))
            for path in (fold_directory / "edits").iterdir():
                path.rename(output_directory / "edits" / f"{fold}-{path.name}")
        fold_by_video |= dict.fromkeys((output_directory / "edits").glob(f"{fold}-*"), fold)
    return fold_by_video


def describe_held_out(video_path: Path, settings: mp7gen.Settings, fold: int) -> etree._Element:
    """Return the XML description of `video_path`, using only the network that was trained without `fold`."""
    weights = {name: values[fold : fold + 1] for name, values in network.load_weights().items()}
    with patch.object(network, "load_weights", return_value=weights):
        # With more threads, a subprocess would analyse the video, and it would use all three networks.
        return etree.fromstring(mp7gen.to_xml(mp7gen.describe(video_path, settings=settings, threads=1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--skip-frames", action="store_true")
    args = parser.parse_args()
    fold_by_generated_video: dict[Path, int] = {}
    settings = mp7gen.Settings(every_frame=not args.skip_frames)

    @cache
    def describe(video: Path) -> etree._Element:
        return describe_held_out(video, settings, fold_by_generated_video.get(video, source_clips.get_fold(video)))

    score.run_describe = describe
    for name in ("films", "edited", "jump-cuts"):
        print(name, json.dumps(score.score_shots(args.footage / name, "mp7gen")))
    print("scenes", json.dumps(score.score_scenes(args.footage / "films", "mp7gen")))
    work_directory = args.work / f"seed-{args.seed}"
    fold_by_generated_video |= make_held_out_edits(args.footage, work_directory, args.seed)
    print("edits", json.dumps(score.score_shots(work_directory / "edits", "mp7gen")))


if __name__ == "__main__":
    main()
