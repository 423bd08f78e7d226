"""Train the audio classifier: python -m training.audio_fit EXAMPLES.npz... Requires PyTorch, as `training.fit` does."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from mp7gen.analysis.audio import class_network
from training.audio_mixtures import UNCLEAR
from training.torch_network import TemporalNetwork

BATCH_SIZE = 24
FEATURE_NOISE = 0.15  # In standard deviations. It keeps the network from recognising individual recordings.
CHANNEL_DROPOUT = 0.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--output", type=Path, default=class_network.WEIGHTS_PATH)
    args = parser.parse_args()
    torch.manual_seed(0)
    features, labels = (
        torch.from_numpy(np.concatenate([np.load(path)[name] for path in args.examples]))
        for name in ("features", "labels")
    )
    sample = features[::10].flatten(0, 1).float()
    # Rounded now as they are stored.
    mean, spread = sample.mean(dim=0).half().float(), sample.std(dim=0).half().float()
    network = TemporalNetwork(features.shape[2], 2, class_network.DILATIONS, CHANNEL_DROPOUT)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=args.steps, pct_start=0.1)
    noise, losses = FEATURE_NOISE * torch.randn(20 * BATCH_SIZE, *features.shape[1:]), []
    for step in range(1, args.steps + 1):
        indices = torch.randint(len(features), (BATCH_SIZE,))
        batch = (features[indices].float() - mean) / spread + noise[torch.randint(len(noise), (BATCH_SIZE,))]
        targets = labels[indices].float()
        loss = log_loss(network(batch), targets.clamp(min=0), weight=(targets != UNCLEAR).float())
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    weights = network.export_weights() | {"mean": mean, "spread": spread}
    np.savez_compressed(args.output, **{name: array.detach().half().numpy() for name, array in weights.items()})


if __name__ == "__main__":
    main()
