"""Convert Whisper's published weights to ONNX graphs.

Radford et al., "Robust speech recognition via large-scale weak supervision", 2022. Each encoder layer is a graph of
its own, so that `token_merging` can shorten the sequence between layers.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from mp7gen.common.arrays import Array
from mp7gen.recognition.model_files import ModelFiles
from mp7gen.recognition.onnx_graph import GraphBuilder

HEAD_WIDTH = 64  # in every Whisper model


class _WhisperGraphBuilder(GraphBuilder):
    """Adds Whisper's layers to an ONNX graph."""

    def __init__(self, read_tensor: Callable[[str], Array], width: int, is_quantised: bool) -> None:
        super().__init__(lambda name: read_tensor(f"model.{name}"), is_quantised=is_quantised, layer_norm_epsilon=1e-5)
        self.width, self.head_count = width, width // HEAD_WIDTH

    def quantise_weights(self, weights: Array) -> tuple[Array, ...]:
        """Quantise to unsigned weights, which can use all 8 bits without overflow."""
        scales = np.abs(weights).max(axis=1).clip(1e-12) / 127
        return np.rint(weights.T / scales + 128).astype(np.uint8), scales, np.array(128, np.uint8)

    def add_projection(self, tokens: str, name: str, scale: float = 1.0) -> str:
        """Append a query, key or value projection. Key projections have no bias."""
        bias = np.zeros(self.width, np.float32) if name.endswith("k_proj") else self.read_tensor(f"{name}.bias")
        return self.add_linear(tokens, self.read_tensor(f"{name}.weight") * scale, bias * scale)

    def add_head_split(self, tokens: str, permutation: list[int]) -> str:
        """Reshape `tokens` to (batch, token, head, head width), and transpose those axes by `permutation`."""
        heads = self.add_node("Reshape", tokens, np.array([0, 0, self.head_count, HEAD_WIDTH]))
        return self.add_node("Transpose", heads, perm=permutation)

    def add_attention_output(self, tokens: str, attended: str, name: str) -> str:
        return self.add_node("Add", tokens, self.add_named_linear(attended, f"{name}.out_proj"))

    def add_gelu(self, tokens: str) -> str:
        return self.add_node("Gelu", tokens, domain="com.microsoft")

    def add_mlp(self, tokens: str, layer_name: str) -> str:
        normalized = self.add_layer_norm(tokens, f"{layer_name}.final_layer_norm")
        hidden = self.add_gelu(self.add_named_linear(normalized, f"{layer_name}.fc1"))
        return self.add_node("Add", tokens, self.add_named_linear(hidden, f"{layer_name}.fc2"))

    def add_causal_attention(self, tokens: str, layer_index: int) -> tuple[str, str, str]:
        """Append a decoder layer's self-attention. Return its output, and the extended key and value caches."""
        name = f"decoder.layers.{layer_index}.self_attn"
        normalized = self.add_layer_norm(tokens, f"{name}_layer_norm")
        queries, keys, values = (
            self.add_head_split(self.add_projection(normalized, f"{name}.{part}_proj", scale), [0, 2, 1, 3])
            for part, scale in (("q", HEAD_WIDTH**-0.5), ("k", 1.0), ("v", 1.0))
        )
        keys = self.add_node("Concat", f"cache{2 * layer_index}", keys, axis=2)
        values = self.add_node("Concat", f"cache{2 * layer_index + 1}", values, axis=2)
        scores = self.add_node("FusedMatMul", queries, keys, transB=1, domain="com.microsoft")
        weights = self.add_node("Softmax", self.add_node("Add", scores, "causal_mask"))
        attended = self.add_node("Transpose", self.add_node("MatMul", weights, values), perm=[0, 2, 1, 3])
        attended = self.add_node("Reshape", attended, np.array([0, 0, self.width]))
        return self.add_attention_output(tokens, attended, name), keys, values

    def add_cross_attention(self, tokens: str, layer_index: int) -> tuple[str, str]:
        """Append a decoder layer's attention to the audio. Return its output and its weights (head, row, audio token).

        The batch is flattened to rows of one matrix, so that all hypotheses share one copy of the keys and values.
        """
        name = f"decoder.layers.{layer_index}.encoder_attn"
        normalized = self.add_layer_norm(tokens, f"{name}_layer_norm")
        queries = self.add_projection(normalized, f"{name}.q_proj", HEAD_WIDTH**-0.5)
        queries = self.add_node("Reshape", queries, np.array([-1, self.head_count, HEAD_WIDTH]))
        scores = self.add_node("MatMul", self.add_node("Transpose", queries, perm=[1, 0, 2]), f"audio{2 * layer_index}")
        weights = self.add_node("Softmax", self.add_node("Add", scores, "audio_bias"))
        attended = self.add_node("MatMul", weights, f"audio{2 * layer_index + 1}")
        attended = self.add_node("Transpose", attended, perm=[1, 0, 2])
        attended = self.add_node("Reshape", attended, self.add_node("Shape", tokens))
        return self.add_attention_output(tokens, attended, name), weights


def _build_convolutions(builder: _WhisperGraphBuilder) -> onnx.ModelProto:
    """Build the graph from a spectrogram (1, bands, frames) to the first audio tokens."""
    features = "input"
    for name, stride in ("conv1", 1), ("conv2", 2):
        weight, bias = builder.read_weight_and_bias(f"encoder.{name}")
        features = builder.add_gelu(builder.add_node("Conv", features, weight, bias, pads=[1, 1], strides=[stride]))
    tokens = builder.add_node("Transpose", features, perm=[0, 2, 1])
    tokens = builder.add_node("Add", tokens, builder.read_tensor("encoder.embed_positions.weight"))
    return builder.build_model({"input": [1, None, None]}, [tokens])


def _build_encoder_layer(builder: _WhisperGraphBuilder, layer_index: int) -> onnx.ModelProto:
    layer_name = f"encoder.layers.{layer_index}"
    normalized = builder.add_layer_norm("input", f"{layer_name}.self_attn_layer_norm")
    projections = (builder.add_projection(normalized, f"{layer_name}.self_attn.{part}_proj") for part in "qkv")
    attended = builder.add_node(
        "MultiHeadAttention", *projections, num_heads=builder.head_count, domain="com.microsoft"
    )
    tokens = builder.add_attention_output("input", attended, f"{layer_name}.self_attn")
    return builder.build_model({"input": [1, None, builder.width]}, [builder.add_mlp(tokens, layer_name)])


def _build_audio_projections(builder: _WhisperGraphBuilder, decoder_layer_count: int) -> onnx.ModelProto:
    """Build the graph from the last encoder layer's tokens to each decoder layer's transposed keys and its values."""
    normalized = builder.add_layer_norm("input", "encoder.layer_norm")
    outputs = []
    for layer_index in range(decoder_layer_count):
        for part, permutation in ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3]):
            projection = builder.add_projection(normalized, f"decoder.layers.{layer_index}.encoder_attn.{part}_proj")
            outputs.append(builder.add_node("Squeeze", builder.add_head_split(projection, permutation), np.array([0])))
    return builder.build_model({"input": [1, None, builder.width]}, outputs)


def _build_decoder(
    builder: _WhisperGraphBuilder, layer_count: int, alignment_heads: list[list[int]]
) -> onnx.ModelProto:
    """Build the graph from text embeddings to the last position's logits, the alignment weights, and the caches."""
    tokens, caches, alignment_weights = "input", [], []
    for layer_index in range(layer_count):
        tokens, *layer_caches = builder.add_causal_attention(tokens, layer_index)
        caches += layer_caches
        tokens, weights = builder.add_cross_attention(tokens, layer_index)
        if heads := [head for layer, head in alignment_heads if layer == layer_index]:
            alignment_weights.append(builder.add_node("Gather", weights, np.array(heads)))
        tokens = builder.add_mlp(tokens, f"decoder.layers.{layer_index}")
    last_tokens = builder.add_layer_norm(builder.add_node("Gather", tokens, np.array(-1), axis=1), "decoder.layer_norm")
    embeddings = builder.read_tensor("decoder.embed_tokens.weight")
    logits = builder.add_linear(last_tokens, embeddings, np.zeros(1, np.float32))
    input_shapes: dict[str, list[int | None]] = {
        "input": [None, None, builder.width],
        "causal_mask": [None, None],
        "audio_bias": [None, None],
    }
    for index in range(2 * layer_count):
        input_shapes[f"cache{index}"] = [None, builder.head_count, None, HEAD_WIDTH]
        input_shapes[f"audio{index}"] = [builder.head_count, None, None]
    return builder.build_model(input_shapes, [logits, builder.add_node("Concat", *alignment_weights, axis=0), *caches])


def _build_graphs(
    create_builder: Callable[[], _WhisperGraphBuilder], config: dict[str, Any], alignment_heads: list[list[int]]
) -> Iterator[tuple[str, onnx.ModelProto]]:
    yield "convolutions", _build_convolutions(create_builder())
    for layer_index in range(config["encoder_layers"]):
        yield f"encoder-{layer_index}", _build_encoder_layer(create_builder(), layer_index)
    yield "projections", _build_audio_projections(create_builder(), config["decoder_layers"])
    yield "decoder", _build_decoder(create_builder(), config["decoder_layers"], alignment_heads)


def convert_whisper_model(
    model_files: ModelFiles, alignment_heads: list[list[int]], is_quantised: bool, output_directory: Path
) -> None:
    """Write the graphs, the text embeddings and the digest of the original weights to `output_directory`."""
    config, read_tensor = model_files.read_json("config.json"), model_files.make_tensor_reader()
    for name, graph in _build_graphs(
        lambda: _WhisperGraphBuilder(read_tensor, config["d_model"], is_quantised), config, alignment_heads
    ):
        # The decoder is one graph, whose weights may exceed the 2 GB limit of an ONNX file.
        onnx.save(
            graph, output_directory / f"{name}.onnx", save_as_external_data=name == "decoder", location="model.bin"
        )
    for name in "embed_tokens", "embed_positions":
        np.save(output_directory / f"{name}.npy", read_tensor(f"model.decoder.{name}.weight").astype(np.float16))
    (output_directory / "digest").write_text(model_files.compute_digest())
