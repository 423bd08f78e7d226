"""The PyTorch form of the network that `mp7gen.analysis.temporal_network` runs."""

from collections.abc import Sequence

import torch
from torch import nn

CHANNEL_COUNT = 64


class TemporalNetwork(nn.Module):
    """Maps features of shape (crops, steps, `feature_count`) to logits of shape (crops, steps, `output_count`)."""

    def __init__(self, feature_count: int, output_count: int, dilations: Sequence[int], channel_dropout: float) -> None:
        super().__init__()
        self.channel_dropout = channel_dropout
        self.input_layer = nn.Linear(feature_count, CHANNEL_COUNT)
        self.output_layer = nn.Linear(CHANNEL_COUNT, output_count)
        # Convolutions run a fifth faster on one-row images in channels-last format.
        self.layers = nn.ModuleList(
            nn.Conv2d(CHANNEL_COUNT, CHANNEL_COUNT, (1, 3), padding=(0, dilation), dilation=(1, dilation))
            for dilation in dilations
        ).to(memory_format=torch.channels_last)
        nn.init.constant_(self.output_layer.bias, -2)

    def _drop_channels(self, state: torch.Tensor) -> torch.Tensor:
        """Apply channel dropout to each crop. It has no evaluation mode, since inference runs in NumPy."""
        keep_mask = torch.rand(len(state), 1, 1, CHANNEL_COUNT) > self.channel_dropout
        return state * (keep_mask / (1 - self.channel_dropout)).permute(0, 3, 1, 2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        state = self.input_layer(features)[:, None].permute(0, 3, 1, 2)
        for layer in self.layers:
            state = state + layer(self._drop_channels(state.relu()))
        return self.output_layer(self._drop_channels(state.relu())[:, :, 0].transpose(1, 2))

    def export_weights(self) -> dict[str, torch.Tensor]:
        return {
            "first": self.input_layer.weight.T,
            "first_bias": self.input_layer.bias,
            "layers": torch.stack([layer.weight[:, :, 0].permute(2, 1, 0) for layer in self.layers]),
            "layer_biases": torch.stack([layer.bias for layer in self.layers]),
            "last": self.output_layer.weight.T,
            "last_bias": self.output_layer.bias,
        }
