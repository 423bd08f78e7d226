"""Build ONNX graphs of transformer layers from published weights, so that PyTorch is not needed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from mp7gen.common.arrays import Array

# Without VNNI, x86 adds pairs of products in 16 bits, which signed weights of more than 7 bits would overflow.
MAX_QUANTISED_WEIGHT = 63


class GraphBuilder:
    """Builds an ONNX graph. Each `add_` method appends nodes and returns the name of their output tensor.

    A `tokens` argument names a tensor with one row per token: shape (batch size, token count, width).
    """

    def __init__(self, read_tensor: Callable[[str], Array], *, is_quantised: bool, layer_norm_epsilon: float) -> None:
        self.read_tensor, self._is_quantised, self._layer_norm_epsilon = read_tensor, is_quantised, layer_norm_epsilon
        self._model = helper.make_model(
            helper.make_graph([], "transformer", [], []),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        )

    def add_node(self, op_type: str, *inputs: str | Array, **attributes: Any) -> str:
        """Append one operator. Each input is a tensor name, or an array, which is stored as a constant."""
        graph, input_names = self._model.graph, []
        for node_input in inputs:
            if not isinstance(node_input, str):
                graph.initializer.append(numpy_helper.from_array(node_input, f"constant{len(graph.initializer)}"))
            input_names.append(node_input if isinstance(node_input, str) else graph.initializer[-1].name)
        output_name = f"{op_type}{len(graph.node)}"
        graph.node.append(helper.make_node(op_type, input_names, [output_name], **attributes))
        return output_name

    def read_weight_and_bias(self, name: str) -> tuple[Array, Array]:
        return self.read_tensor(f"{name}.weight"), self.read_tensor(f"{name}.bias")

    def add_float_linear(self, tokens: str, weights: Array, bias: Array) -> str:
        return self.add_node("Add", self.add_node("MatMul", tokens, weights.T), bias)

    def quantise_weights(self, weights: Array) -> tuple[Array, ...]:
        """Return the inputs of `DynamicQuantizeMatMul` that represent `weights`, with one scale per output."""
        scales = np.abs(weights).max(axis=1).clip(1e-12) / MAX_QUANTISED_WEIGHT
        return np.rint(weights.T / scales).astype(np.int8), scales

    def add_linear(self, tokens: str, weights: Array, bias: Array) -> str:
        """Append a linear layer, with integer weights if the graph is quantised."""
        if not self._is_quantised:
            return self.add_float_linear(tokens, weights, bias)
        # A few tokens have far larger values than the rest. Scaling each token separately reduces the error in a
        # SigLIP embedding from 2% to 0.3%.
        max_magnitudes = self.add_node("ReduceMax", self.add_node("Abs", tokens), axes=[-1])
        token_scales = self.add_node("Max", max_magnitudes, np.array(1e-6, np.float32))
        product = self.add_node(
            "DynamicQuantizeMatMul",
            self.add_node("Div", tokens, token_scales),
            *self.quantise_weights(weights),
            domain="com.microsoft",
        )
        return self.add_node("Add", self.add_node("Mul", product, token_scales), bias)

    def add_named_linear(self, tokens: str, name: str) -> str:
        return self.add_linear(tokens, *self.read_weight_and_bias(name))

    def add_layer_norm(self, tokens: str, name: str) -> str:
        weight, bias = self.read_weight_and_bias(name)
        return self.add_node("LayerNormalization", tokens, weight, bias, epsilon=self._layer_norm_epsilon)

    def build_model(self, input_shapes: Mapping[str, Sequence[int | None]], output_names: Sequence[str]) -> ModelProto:
        """Declare the float inputs and outputs, and return the model. None in a shape is a variable dimension."""
        graph = self._model.graph
        for name, shape in input_shapes.items():
            graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in output_names)
        return self._model
