"""Export a trained network to ONNX, in src/leafkey/networks/.

    python -m scripts.networks.export margin|discolouration CHECKPOINT
    python -m scripts.networks.export segmentation|layout CHECKPOINT SPECIMENS

SPECIMENS is used to calibrate the quantization. The margin network's cross-validation folds go to results/, for
`scripts.networks.calibrate` and the benchmarks.
"""

import io
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn
from torch.nn.utils import parametrize

from leafkey.reading import discolouration_input
from leafkey.reading.layout_input import SIDE_PX
from leafkey.reading.margin_input import HALF_POINTS, PLANES
from leafkey.reading.segmentation import network_input
from scripts.common import RESULTS
from scripts.networks.architectures import DiscolourationNetwork, LayoutNetwork, MarginNetwork, SegmentationNetwork
from scripts.networks.margin_folds import MARGIN_FOLDS
from scripts.networks.quantize import calibration_inputs, save_quantized
from scripts.networks.specimen import load_specimens

TARGET = Path(__file__).parents[2] / "src/leafkey/networks"
# The name and shape of each one's input, and the axes that may vary.
_QUANTIZED_INPUTS = {
    "segmentation": ("picture", (1, network_input.PLANES, 192, 256), (2, 3)),
    "layout": ("planes", (1, 3, SIDE_PX, SIDE_PX), ()),
}


def to_onnx(network: nn.Module, name: str, shape: tuple[int, ...], dynamic_axes: Sequence[int]) -> onnx.ModelProto:
    file = io.BytesIO()
    axes = {name: {axis: f"axis{axis}" for axis in dynamic_axes}}
    torch.onnx.export(network.eval(), (torch.zeros(shape),), file, input_names=[name], dynamic_axes=axes, dynamo=False)
    return onnx.load_from_string(file.getvalue())


def save_float16(model: onnx.ModelProto, path: Path) -> None:
    """Store the weights as float16, which halves the file. They are cast to float32 on loading."""
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) > 1:
            model.graph.node.insert(
                0, helper.make_node("Cast", [f"{tensor.name}16"], [tensor.name], to=TensorProto.FLOAT)
            )
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{tensor.name}16")
            )
    path.write_bytes(model.SerializeToString())


def main(name: str, checkpoint: str, specimens: str | None = None) -> None:
    margins = torch.nn.ModuleList(MarginNetwork() for _ in range(MARGIN_FOLDS + 1))
    network = {
        "segmentation": SegmentationNetwork(),
        "layout": LayoutNetwork(),
        "margin": margins,
        "discolouration": DiscolourationNetwork(),
    }[name]
    network.load_state_dict(torch.load(checkpoint, "cpu")["network"])
    for module in list(network.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")
    if name in _QUANTIZED_INPUTS:
        if specimens is None:
            sys.exit("Give the specimens file too: quantization is calibrated on examples made from it.")
        inputs = calibration_inputs(name, load_specimens(Path(specimens)))
        save_quantized(to_onnx(network, *_QUANTIZED_INPUTS[name]), TARGET / f"{name}.onnx", inputs)
    elif name == "discolouration":
        model = to_onnx(network, "planes", (1, discolouration_input.PLANES, 96, 128), (2, 3))
        save_float16(model, TARGET / "discolouration.onnx")
    else:
        RESULTS.mkdir(exist_ok=True)
        paths = [*(RESULTS / f"margin-without-{fold}.onnx" for fold in range(MARGIN_FOLDS)), TARGET / "margin.onnx"]
        for one, path in zip(margins, paths, strict=True):
            save_float16(to_onnx(one, "planes", (2, PLANES, HALF_POINTS), (0,)), path)


if __name__ == "__main__":
    main(*sys.argv[1:])
