"""Train the transition networks on generated examples. Requires PyTorch, which mp7gen itself does not.

Network n is trained without fold n of the footage. mp7gen takes their median; `training.validate` scores each on its
held-out fold.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from mp7gen.analysis.transitions import network
from mp7gen.common.arrays import find_true_runs
from training.source_clips import FOLD_COUNT, UNCLEAR, UNKNOWN_KIND
from training.torch_network import TemporalNetwork

CROP_FRAMES, BATCH_SIZE = 320, 12
FEATURE_DROPOUT = 0.05
# Chosen on one fold's generated examples. Without it, longer training only makes errors more confident.
CHANNEL_DROPOUT = 0.2
CUT_WEIGHT = 10  # Cuts are single frames, so gradual transitions would otherwise dominate the loss.


def build_targets(cut: np.ndarray, kind: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the target and the loss weight of each output for each frame, both of shape (frames, 7)."""
    targets, loss_weights = np.zeros((2, len(cut), 7), np.float32)
    targets[:, network.CUT_OUTPUT], targets[:, network.GRADUAL_OUTPUT] = cut, kind > 0
    loss_weights[:, :3] = (kind != UNCLEAR)[:, None] * [CUT_WEIGHT, 1, 0.5]
    for first, end in find_true_runs(kind > 0):
        quarter = (end - first) // 4
        targets[first + quarter : end - quarter, network.MIDDLE_OUTPUT] = 1
        loss_weights[first:end, 1:3] *= np.clip(16 / (end - first), 0.6, 2.5)
        if kind[first] != UNKNOWN_KIND:
            targets[first:end, network.KIND_OUTPUTS.start + kind[first] - 1] = 1
            loss_weights[first:end, network.KIND_OUTPUTS] = 0.25
    return targets, loss_weights


def train_network(example_paths: list[Path], step_count: int, seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    archives = [np.load(path) for path in example_paths]
    features, cut, kind = (np.concatenate([arrays[name] for arrays in archives]) for name in ("cues", "cut", "kind"))
    sample = features[::7].astype(np.float32)
    mean, std = (values.astype(np.float16) for values in (sample.mean(axis=0), sample.std(axis=0)))
    inputs = torch.from_numpy((features.astype(np.float32) - mean) / std)
    targets, loss_weights = map(torch.from_numpy, build_targets(cut, kind))
    model = TemporalNetwork(features.shape[1], 7, network.DILATIONS, CHANNEL_DROPOUT)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=step_count, pct_start=0.1)
    for _ in range(step_count):
        frame_indices = torch.randint(len(inputs) - CROP_FRAMES, (BATCH_SIZE, 1)) + torch.arange(CROP_FRAMES)
        # Feature levels differ in other footage, so perturb them to stop the network relying on exact values.
        augmented = inputs[frame_indices] * (1 + 0.1 * torch.randn(BATCH_SIZE, 1, features.shape[1]))
        augmented += 0.15 * torch.randn(BATCH_SIZE, 1, features.shape[1])
        augmented *= (torch.rand(BATCH_SIZE, 1, features.shape[1]) > FEATURE_DROPOUT) / (1 - FEATURE_DROPOUT)
        augmented[..., -1] = inputs[frame_indices, -1]  # The frame interval is always exact.
        optimiser.zero_grad()
        log_loss(model(augmented), targets[frame_indices], loss_weights[frame_indices]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimiser.step()
        schedule.step()
    return {
        "mean": mean,
        "spread": std,
        **{k: v.detach().contiguous().half().numpy() for k, v in model.export_weights().items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, help="the directory that training.generate wrote")
    parser.add_argument("weights", type=Path)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--seed", type=int, default=3)
    args = parser.parse_args()
    torch.set_num_threads(1)
    paths = sorted(args.examples.glob("*.npz"))
    members = [
        train_network([path for path in paths if f"fold-{fold}-" not in path.name], args.steps, args.seed)
        for fold in range(FOLD_COUNT)
    ]
    np.savez(args.weights, **{name: np.stack([member[name] for member in members]) for name in members[0]})


if __name__ == "__main__":
    main()
