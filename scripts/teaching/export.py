"""Write a trained network into the package.

python -m scripts.teaching.export sheet|layout|margin CHECKPOINT

The margin networks that left species out go to results/, for `benchmarks.margins`.
"""

import io
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from leafkey.reading.framing import SIDE_PX
from leafkey.reading.ripples import PLANES, POINTS
from leafkey.reading.segmentation import contrast
from scripts.teaching.examples import MARGIN_FOLDS
from scripts.teaching.networks import LayoutNetwork, MarginNetwork, SheetNetwork

TARGET, RESULTS = Path(__file__).parents[2] / "src/leafkey/networks", Path("results")


def write(network, path, name, shape, free):
    """Weights are stored in 16 bits, and widened when the graph is opened."""
    file = io.BytesIO()
    axes = {name: {axis: f"axis{axis}" for axis in free}}
    torch.onnx.export(network.eval(), (torch.zeros(shape),), file, input_names=[name], dynamic_axes=axes, dynamo=False)
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1:
            model.graph.node.insert(
                0, helper.make_node("Cast", [f"{tensor.name}16"], [tensor.name], to=TensorProto.FLOAT)
            )
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{tensor.name}16")
            )
    path.write_bytes(model.SerializeToString())


def shipped_weights(name):
    tensors = onnx.load(TARGET / f"{name}.onnx").graph.initializer
    return {one.name.removesuffix("16"): torch.tensor(numpy_helper.to_array(one)).float() for one in tensors}


def main(name, checkpoint):
    margins = torch.nn.ModuleList(MarginNetwork() for _ in range(MARGIN_FOLDS + 1))
    network = {"sheet": SheetNetwork(), "layout": LayoutNetwork(), "margin": margins}[name]
    network.load_state_dict(torch.load(checkpoint, "cpu"))
    if name == "sheet":
        write(network, TARGET / "sheet.onnx", "picture", (1, contrast.PLANES, 192, 256), (2, 3))
    elif name == "layout":
        write(network, TARGET / "layout.onnx", "planes", (2, 3, SIDE_PX, SIDE_PX), (0,))
    else:
        RESULTS.mkdir(exist_ok=True)
        paths = [*(RESULTS / f"margin-without-{fold}.onnx" for fold in range(MARGIN_FOLDS)), TARGET / "margin.onnx"]
        for one, path in zip(margins, paths, strict=True):
            write(one, path, "planes", (2, PLANES, POINTS), (0,))


if __name__ == "__main__":
    main(*sys.argv[1:])
