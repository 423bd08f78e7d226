"""Build SigLIP's image and text encoders as ONNX graphs from the published weights, so that PyTorch is not needed.

Zhai et al., "Sigmoid loss for language image pre-training", 2023. Fixed-resolution SigLIP 2 has the same layers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import ModelProto

from mp7gen.common.arrays import Array
from mp7gen.recognition.onnx_graph import GraphBuilder


class _GraphBuilder(GraphBuilder):
    """Adds SigLIP's layers to an ONNX graph."""

    def __init__(self, read_tensor: Callable[[str], Array], config: dict[str, Any], is_quantised: bool) -> None:
        super().__init__(read_tensor, is_quantised=is_quantised, layer_norm_epsilon=config["layer_norm_eps"])
        self.config = config

    def add_attention(self, queries: str | Array, keys: str, values: str) -> str:
        head_count = self.config["num_attention_heads"]
        return self.add_node("MultiHeadAttention", queries, keys, values, num_heads=head_count, domain="com.microsoft")

    def add_mlp(self, tokens: str, name: str) -> str:
        hidden = self.add_node("FastGelu", self.add_named_linear(tokens, f"{name}.fc1"), domain="com.microsoft")
        return self.add_named_linear(hidden, f"{name}.fc2")

    def add_transformer_layers(self, tokens: str) -> str:
        tokens = self.add_node("Add", tokens, self.read_tensor("embeddings.position_embedding.weight"))
        for layer_index in range(self.config["num_hidden_layers"]):
            layer_name = f"encoder.layers.{layer_index}"
            normalized = self.add_layer_norm(tokens, f"{layer_name}.layer_norm1")
            projections = (self.add_named_linear(normalized, f"{layer_name}.self_attn.{part}_proj") for part in "qkv")
            attended = self.add_named_linear(self.add_attention(*projections), f"{layer_name}.self_attn.out_proj")
            tokens = self.add_node("Add", tokens, attended)
            normalized = self.add_layer_norm(tokens, f"{layer_name}.layer_norm2")
            tokens = self.add_node("Add", tokens, self.add_mlp(normalized, f"{layer_name}.mlp"))
        return tokens


def build_image_encoder(
    read_tensor: Callable[[str], Array], config: dict[str, Any], *, is_quantised: bool
) -> ModelProto:
    """Build the graph that embeds one image. Its input has shape (1, patches, rows x columns x RGB), in [-1, 1]."""
    builder = _GraphBuilder(lambda name: read_tensor(f"vision_model.{name}"), config, is_quantised)
    kernels, bias = builder.read_weight_and_bias("embeddings.patch_embedding")
    kernels = kernels.transpose(0, 2, 3, 1).reshape(len(kernels), -1)
    tokens = builder.add_transformer_layers(builder.add_float_linear("input", kernels, bias))
    tokens = builder.add_layer_norm(tokens, "post_layernorm")
    weights, biases = (
        np.split(builder.read_tensor(f"head.attention.in_proj_{part}"), 3) for part in ("weight", "bias")
    )
    probe = builder.read_tensor("head.probe") @ weights[0].T + biases[0]
    pooled = builder.add_attention(probe, *(builder.add_linear(tokens, weights[part], biases[part]) for part in (1, 2)))
    pooled = builder.add_float_linear(pooled, *builder.read_weight_and_bias("head.attention.out_proj"))
    normalized = builder.add_layer_norm(pooled, "head.layernorm")
    embedding = builder.add_node("Add", pooled, builder.add_mlp(normalized, "head.mlp"))
    patch_count = (builder.config["image_size"] // builder.config["patch_size"]) ** 2
    return builder.build_model({"input": [1, patch_count, kernels.shape[1]]}, [embedding])


def build_text_encoder(
    read_tensor: Callable[[str], Array], config: dict[str, Any], *, is_quantised: bool
) -> ModelProto:
    """Build the graph that embeds one sentence from its token embeddings, (1, tokens, width), padded to full length."""
    builder = _GraphBuilder(lambda name: read_tensor(f"text_model.{name}"), config, is_quantised)
    last_token = builder.add_node("Gather", builder.add_transformer_layers("input"), np.array(-1), axis=1)
    normalized = builder.add_layer_norm(last_token, "final_layer_norm")
    embedding = builder.add_float_linear(normalized, *builder.read_weight_and_bias("head"))
    input_shape = [1, builder.config["max_position_embeddings"], builder.config["hidden_size"]]
    return builder.build_model({"input": input_shape}, [embedding])
