"""Quantize the segmentation network to 8 bits, which cuts its running time by a third."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from leafkey.arrays import Floats
from leafkey.reading.segmentation.network_input import centred, with_contrast
from scripts.networks.composer import SceneComposer
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.specimen import Specimen

_SCENE_COUNT, _SHAPE = 120, (256, 384)
# These act on pooled features, so they cost almost nothing, and the outdoors threshold is sensitive to their output.
_UNQUANTIZED_NODES = ("summarise", "recall", "outdoors", "Reduce", "Div", "Concat", "Flatten")


class _CalibrationScenes(quantization.CalibrationDataReader):
    def __init__(self, specimens: Sequence[Specimen]) -> None:
        composer, rng = SceneComposer(LeafSampler(specimens)), np.random.default_rng(0)
        self._images = (composer(rng, _SHAPE).image for _ in range(_SCENE_COUNT))

    def get_next(self) -> dict[str, Floats] | None:
        image = next(self._images, None)
        return None if image is None else {"picture": centred(with_contrast(image))[None]}


def save_quantized(model: onnx.ModelProto, path: Path, specimens: Sequence[Specimen]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, float_path := Path(folder) / "whole.onnx")
        quantization.quantize_static(
            float_path,
            path,
            _CalibrationScenes(specimens),
            per_channel=True,
            # Full 8-bit weights overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[
                node.name for node in model.graph.node if any(part in node.name for part in _UNQUANTIZED_NODES)
            ],
            extra_options={"CalibMovingAverage": True},
        )
