"""Quantize the segmentation and layout networks to 8 bits, which cuts their running time by a third or more."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from leafkey.arrays import Floats
from leafkey.reading.segmentation.network_input import centred, with_contrast
from scripts.networks.composer import SceneComposer
from scripts.networks.examples import layout_example
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.specimen import Specimen

_EXAMPLE_COUNT, _SCENE_SHAPE = 120, (256, 384)
# These act on pooled features, so they cost almost nothing, and thresholds are sensitive to their output.
_POOLED_NODES = ("summarise", "recall", "outdoors", "whole", "Reduce", "Div", "Concat", "Flatten")
# The layout network's last layer, whose logits place points to within a fraction of a cell.
_UNQUANTIZED_NODES = (*_POOLED_NODES, "maps.1")


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, inputs: Iterator[dict[str, Floats]]) -> None:
        self._inputs = inputs

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def calibration_inputs(network: str, specimens: Sequence[Specimen]) -> Iterator[dict[str, Floats]]:
    sampler, rng = LeafSampler(specimens), np.random.default_rng(0)
    composer = SceneComposer(sampler)
    for _ in range(_EXAMPLE_COUNT):
        if network == "layout":
            yield {"planes": layout_example(sampler, rng)["planes"][None] / np.float32(127)}
        else:
            yield {"picture": centred(with_contrast(composer(rng, _SCENE_SHAPE).image))[None]}


def save_quantized(model: onnx.ModelProto, path: Path, inputs: Iterator[dict[str, Floats]]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, float_path := Path(folder) / "whole.onnx")
        quantization.quantize_static(
            float_path,
            path,
            _Examples(inputs),
            per_channel=True,
            # Full 8-bit weights overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[
                node.name for node in model.graph.node if any(part in node.name for part in _UNQUANTIZED_NODES)
            ],
            extra_options={"CalibMovingAverage": True},
        )
