"""Training for the small scorers that ship in the package. Needs onnx, which leafkey itself does not."""

from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from leafkey.training.perceptron import MOST_DEVIATIONS

TARGET = Path(__file__).parents[2] / "src/leafkey/networks"


def save(fitted, name):
    """Write what `fit_perceptron` gives as the graph of a `Perceptron`."""
    scaler, net = fitted[0], fitted[-1]
    tensors = {"centre": scaler.mean_, "spread": scaler.scale_, "low": -MOST_DEVIATIONS, "high": MOST_DEVIATIONS}
    steps = [("Sub", "centre"), ("Div", "spread"), ("Clip", "low", "high")]
    for depth, (weights, bias) in enumerate(zip(net.coefs_, net.intercepts_, strict=True)):
        tensors |= {f"weights{depth}": weights, f"bias{depth}": bias}
        steps += [("Gemm", f"weights{depth}", f"bias{depth}"), ("Relu",)]
    names = ["features", *map(str, range(len(steps) - 1))]
    graph = helper.make_graph(
        [helper.make_node(kind, [names[n], *inputs], [names[n + 1]]) for n, (kind, *inputs) in enumerate(steps[:-1])],
        name,
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["rows", len(scaler.mean_)])],
        [helper.make_tensor_value_info(names[-1], TensorProto.FLOAT, ["rows", len(net.intercepts_[-1])])],
        [numpy_helper.from_array(np.asarray(value, np.float32), key) for key, value in tensors.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    helper.set_model_props(model, {"labels": " ".join(map(str, net.classes_))})
    (TARGET / f"{name}.onnx").write_bytes(model.SerializeToString())
