"""Generate the training examples for the transition network, and write one file for each fold."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from training import source_clips, synthetic_programmes


def generate_fold_examples(
    footage_directory: Path, fold: int, programme_count: int, seed: int
) -> dict[str, np.ndarray]:
    clips = [
        source_clips.load_clip(video)
        for video in source_clips.list_videos(footage_directory)
        if source_clips.get_fold(video) == fold
    ]
    feature_arrays, cuts, kinds = [], [], []
    for programme_index in range(programme_count):
        features, labels = synthetic_programmes.generate_example(
            clips, np.random.default_rng([seed, fold, programme_index])
        )
        # Programmes are concatenated, so exclude the frames where two meet from the loss.
        labels.kind[:1] = labels.kind[-1:] = source_clips.UNCLEAR
        feature_arrays.append(features.astype(np.float16))
        cuts.append(labels.cut)
        kinds.append(labels.kind)
    return {"cues": np.concatenate(feature_arrays), "cut": np.concatenate(cuts), "kind": np.concatenate(kinds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--programmes", type=int, default=600, help="the number of programmes per fold")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folds", type=int, nargs="+", default=range(source_clips.FOLD_COUNT))
    args = parser.parse_args()
    cv2.setNumThreads(1)
    args.out.mkdir(parents=True, exist_ok=True)
    for fold in args.folds:
        np.savez(
            args.out / f"fold-{fold}-seed-{args.seed}.npz",
            **generate_fold_examples(args.footage, fold, args.programmes, args.seed),
        )


if __name__ == "__main__":
    main()
