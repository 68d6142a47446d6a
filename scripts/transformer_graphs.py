"""Build weightless ONNX graphs of vision transformers, node by node. This needs onnx, but not PyTorch."""

from collections.abc import Collection, Sequence
from typing import Any

import onnx
from onnx import TensorProto, helper

WIDTH, HEADS, DEPTH = 768, 12, 12
_DINOV2_OUTPUT_DEPTHS = (8, 12)
# These layers have outlier activations, so 8-bit quantization would round the other inputs to zero.
_DINOV2_UNQUANTIZED = ("encoder.layer.8.mlp.fc2", "encoder.layer.11.mlp.fc2")


def placeholder(name: str, shape: Sequence[int], kind: int = TensorProto.FLOAT) -> TensorProto:
    tensor = TensorProto(name=name, dims=shape, data_type=kind, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="bound-at-load-time")
    return tensor


class GraphBuilder:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, unquantized: Collection[str] = ()) -> None:
        self._unquantized = unquantized
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[TensorProto] = []

    def node(self, kind: str, inputs: Sequence[str], output: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def weight(self, name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        self._weights.append(placeholder(name, shape, kind))
        return name

    def linear(self, x: str, name: str, inputs: int, outputs: int) -> str:
        if name not in self._unquantized:
            integers = self.weight(f"{name}.integers", inputs, outputs, kind=TensorProto.INT8)
            steps, bias = (self.weight(f"{name}.{part}", outputs) for part in ("steps", "bias"))
            return self.quantized_product(x, integers, steps, bias, name)
        matrix = self.node("Transpose", [self.weight(f"{name}.weight", outputs, inputs)], f"{name}.matrix")
        product = self.node("MatMul", [x, matrix], f"{name}.product")
        return self.node("Add", [product, self.weight(f"{name}.bias", outputs)], name)

    def quantized_product(self, x: str, integers: str, steps: str, bias: str, name: str) -> str:
        return self.node("DynamicQuantizeMatMul", [x, integers, steps, "", bias], name, domain="com.microsoft")

    def layer_norm(self, x: str, name: str) -> str:
        parameters = [self.weight(f"{name}.{part}", WIDTH) for part in ("weight", "bias")]
        return self.node("LayerNormalization", [x, *parameters], name, epsilon=1e-6)

    def attention(self, heads: Sequence[str], block: str) -> str:
        return self.node("MultiHeadAttention", heads, f"{block}.attended", domain="com.microsoft", num_heads=HEADS)

    def split_in_three(self, x: str) -> list[str]:
        outputs = [f"{x}.{part}" for part in ("query", "key", "value")]
        self._nodes.append(helper.make_node("Split", [x], outputs, axis=-1, num_outputs=3))
        return outputs

    def mlp(self, x: str, block: str) -> str:
        hidden = self.linear(self.layer_norm(x, f"{block}.norm2"), f"{block}.mlp.fc1", WIDTH, 4 * WIDTH)
        hidden = self.node("Gelu", [hidden], f"{block}.gelu", domain="com.microsoft")
        return self.linear(hidden, f"{block}.mlp.fc2", 4 * WIDTH, WIDTH)

    def model(self, name: str, outputs: Sequence[str]) -> onnx.ModelProto:
        """Its input is `tokens`. That and each output hold any number of tokens."""

        def tokens(name: str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "count", WIDTH])

        return self._model(name, [tokens("tokens")], list(map(tokens, outputs)))

    def _model(
        self, name: str, inputs: Sequence[onnx.ValueInfoProto], outputs: Sequence[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, name, inputs, outputs, self._weights)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def dinov2_blocks(builder: type[GraphBuilder] = GraphBuilder) -> onnx.ModelProto:
    """DINOv2's transformer blocks, over any number of tokens, so that background patches can be left out."""
    graph, x = builder(_DINOV2_UNQUANTIZED), "tokens"
    for depth in range(DEPTH):
        block = f"encoder.layer.{depth}"
        h = graph.layer_norm(x, f"{block}.norm1")
        parts = (f"{block}.attention.attention.{part}" for part in ("query", "key", "value"))
        h = graph.attention([graph.linear(h, part, WIDTH, WIDTH) for part in parts], block)
        h = graph.linear(h, f"{block}.attention.output.dense", WIDTH, WIDTH)
        h = graph.node("Mul", [h, graph.weight(f"{block}.layer_scale1.lambda1", WIDTH)], f"{block}.scaled1")
        x = graph.node("Add", [x, h], f"{block}.mixed")
        h = graph.mlp(x, block)
        h = graph.node("Mul", [h, graph.weight(f"{block}.layer_scale2.lambda1", WIDTH)], f"{block}.scaled2")
        x = graph.node("Add", [x, h], f"depth{depth + 1}")
    last = [graph.weight(f"layernorm.{part}", WIDTH) for part in ("weight", "bias")]
    outputs = [
        graph.node("LayerNormalization", [f"depth{depth}", *last], f"after{depth}", epsilon=1e-6)
        for depth in _DINOV2_OUTPUT_DEPTHS
    ]
    return graph.model("dinov2", outputs)


def imagenet21k_blocks(builder: type[GraphBuilder] = GraphBuilder) -> onnx.ModelProto:
    """The transformer blocks of timm's ViT-B/16."""
    graph, x = builder(), "tokens"
    for depth in range(DEPTH):
        block = f"blocks.{depth}"
        h = graph.linear(graph.layer_norm(x, f"{block}.norm1"), f"{block}.attn.qkv", WIDTH, 3 * WIDTH)
        h = graph.linear(graph.attention(graph.split_in_three(h), block), f"{block}.attn.proj", WIDTH, WIDTH)
        x = graph.node("Add", [x, h], f"{block}.mixed")
        x = graph.node("Add", [x, graph.mlp(x, block)], f"depth{depth + 1}")
    return graph.model("imagenet21k", [graph.layer_norm(x, "norm")])


def with_quantized_layers(model: onnx.ModelProto) -> onnx.ModelProto:
    """An exported graph with each linear layer (a Transpose, a MatMul and an Add) as one 8-bit product."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    user_of = {name: node for node in graph.node for name in node.input}
    for transpose in [node for node in graph.node if node.op_type == "Transpose" and node.input[0] in weights]:
        product = user_of[transpose.output[0]]
        if product.op_type != "MatMul":
            continue
        total, matrix = user_of[product.output[0]], weights[transpose.input[0]]
        layer, (outputs, inputs) = matrix.name.removesuffix(".weight"), matrix.dims
        integers, steps = (
            placeholder(f"{layer}.integers", (inputs, outputs), TensorProto.INT8),
            placeholder(f"{layer}.steps", (outputs,)),
        )
        operands = [product.input[0], integers.name, steps.name, "", f"{layer}.bias"]
        total.CopyFrom(helper.make_node("DynamicQuantizeMatMul", operands, list(total.output), domain="com.microsoft"))
        graph.node.remove(transpose)
        graph.node.remove(product)
        graph.initializer.remove(matrix)
        graph.initializer.extend([integers, steps])
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model
