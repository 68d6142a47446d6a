"""Build weightless graphs for ONNX Runtime Web, with arithmetic written as expressions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from scripts.transformer_graphs import GraphBuilder


@dataclass(frozen=True)
class Value:
    """The output of a node. Each operator adds a further node."""

    graph: "WebGraph"
    name: str

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other)

    def __neg__(self) -> "Value":
        return self.op("Neg")

    def __getitem__(self, indices: Any) -> "Value":
        return self.op("Gather", indices)

    def floats(self) -> "Value":
        return self.op("Cast", to=TensorProto.FLOAT)

    def integers(self) -> "Value":
        return self.op("Cast", to=TensorProto.INT64)

    def reduced(self, how: str) -> "Value":
        """Over all axes. `how` is such as "Max" or "Mean"."""
        return self.op(f"Reduce{how}", keepdims=0)


class WebGraph(GraphBuilder):
    """Each published tensor is external data under its own name. Float matrices are stored in 16 bits."""

    def __init__(self, unquantized: Sequence[str] = ()) -> None:
        super().__init__(unquantized)
        self._inputs: list[onnx.ValueInfoProto] = []

    def weight(self, name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        is_half = kind == TensorProto.FLOAT and len(shape) > 1
        super().weight(name, *shape, kind=TensorProto.FLOAT16 if is_half else kind)
        self._weights[-1].external_data[0].value = name
        return Value(self, name).floats().name if is_half else name

    def published(self, name: str, *shape: int) -> Value:
        return Value(self, self.weight(name, *shape))

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> Value:
        """An input of any size."""
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return Value(self, name)

    def matrix(self, name: str) -> Value:
        return self.input(name, 2, TensorProto.FLOAT16).floats()

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Inputs are values, numbers or arrays. None leaves an optional input out."""
        names = ["" if one is None else self._value(one).name for one in inputs]
        return Value(self, self.node(kind, names, f"{kind}{len(self._nodes)}", **attributes))

    def _value(self, given: Any) -> Value:
        if isinstance(given, Value):
            return given
        array = np.asarray(given)
        return self.op("Constant", value=numpy_helper.from_array(array.astype("f4") if array.dtype == "f8" else array))

    def finished(self, name: str, **outputs: Value) -> onnx.ModelProto:
        for output, value in outputs.items():
            self.node("Identity", [value.name], output)
        model = self._model(name, self._inputs, list(map(helper.make_empty_tensor_value_info, outputs)))
        return onnx.shape_inference.infer_shapes(model, strict_mode=True)


class WebGpuGraph(WebGraph):
    """WebGPU has no integer matrix product, so the same weights are turned into floats as each layer runs."""

    def quantized_product(self, x: str, integers: str, steps: str, bias: str, name: str) -> str:
        matrix = Value(self, integers).op("DequantizeLinear", Value(self, steps), axis=1)
        return (Value(self, x) @ matrix + Value(self, bias)).name
