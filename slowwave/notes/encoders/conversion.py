"""Converts the multilingual model's published weights into a table of tokens and a quantised ONNX graph.

The model is a plain BERT encoder, so its graph is written out here, which saves installing PyTorch to export it. The
fused operators are ONNX Runtime's own: https://onnxruntime.ai/docs/reference/operators/ContribOperators.html

usage: python -m slowwave.notes.encoders.conversion WEIGHTS NEW_FOLDER
"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_LAYERS, _HEADS, _WIDTH, _EPSILON = 12, 12, 384, 1e-12
_ROWS_AT_ONCE = 10_000
# Weights take seven bits, since with eight a processor without VNNI overflows when it adds two products.
_LARGEST_WEIGHT = 63
_FUSED = "com.microsoft"


class _Graph:
    """Collects nodes and their weights. Each method adds a step and returns the name of its output."""

    def __init__(self, weights: Any) -> None:
        self._weight = weights.get_tensor
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def serialized(self) -> bytes:
        """Return the whole encoder, which turns the vectors of one text's tokens into their vectors in context."""
        state = self._placed("tokens")
        for number in range(_LAYERS):
            state = self._layer(state, f"encoder.layer.{number}")
        ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, "length", _WIDTH])] for n in ("tokens", state)]
        graph = helper.make_graph(self._nodes, "encoder", ends[0], ends[1], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _placed(self, tokens: str) -> str:
        """Add each token's position to it."""
        positions = self._weight("embeddings.position_embeddings.weight")
        positions = positions + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", tokens, start=1, end=2)
        placed = self._node("Add", tokens, self._node("Slice", positions, np.array([0], np.int64), length))
        return self._node("LayerNormalization", placed, *self._norm("embeddings"), epsilon=_EPSILON)

    def _layer(self, state: str, name: str) -> str:
        asked = [self._linear(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *asked, domain=_FUSED, num_heads=_HEADS)
        state = self._added(state, attended, f"{name}.attention.output")
        widened = self._node("Gelu", self._linear(state, f"{name}.intermediate.dense"), domain=_FUSED)
        return self._added(state, widened, f"{name}.output")

    def _added(self, state: str, change: str, name: str) -> str:
        total = self._node("Add", state, self._linear(change, f"{name}.dense"))
        return self._node("LayerNormalization", total, *self._norm(name), epsilon=_EPSILON)

    def _linear(self, state: str, name: str) -> str:
        """Multiply by a matrix of whole numbers, with a scale for each column."""
        matrix = self._weight(f"{name}.weight").T
        scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
        whole, bias = np.round(matrix / scales).astype(np.int8), self._weight(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", state, whole, scales, "", bias, domain=_FUSED)

    def _norm(self, name: str) -> list[NDArray[Any]]:
        return [self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"step{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def convert(source: Path, folder: Path) -> None:
    folder.mkdir()
    with (
        safe_open(source, "numpy") as weights,
        (folder / "tokens.float16").open("wb") as table,
        (folder / "layers.onnx").open("wb") as graph,
    ):
        tokens = weights.get_slice("embeddings.word_embeddings.weight")
        count = tokens.get_shape()[0]
        for start in range(0, count, _ROWS_AT_ONCE):
            table.write(tokens[start : min(start + _ROWS_AT_ONCE, count)].astype(np.float16).tobytes())
        graph.write(_Graph(weights).serialized())
        for file in (table, graph):
            file.flush()
            os.fsync(file.fileno())


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
