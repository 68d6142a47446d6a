"""Write the weightless ONNX graphs of the published networks to src/leafkey/networks/.

    python -m scripts.export_networks

Needs torch, transformers, onnx and onnxscript, which leafkey itself does not. Each weight is left as a named
placeholder that `leafkey.networks.runtime` fills from the publisher's own file.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import TensorProto, numpy_helper
from safetensors.numpy import load_file
from torch import Tensor
from transformers import Sam2Config, Sam2Model

from leafkey.arrays import Floats
from leafkey.networks.sam import SIDE_PX
from scripts.transformer_graphs import dinov2_blocks, imagenet21k_blocks, placeholder, with_quantized_layers

TARGET = Path(__file__).parent.parent / "src/leafkey/networks"
SAM = "facebook/sam2.1-hiera-tiny"


class SamPart(torch.nn.Module):
    def __init__(self, sam: Sam2Model) -> None:
        super().__init__()
        self.sam = sam


class SamEncoder(SamPart):
    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.sam.get_image_embeddings(pixels))


class SamDecoder(SamPart):
    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor, point: Tensor) -> tuple[Tensor, Tensor]:
        result = self.sam(image_embeddings=[fine, middle, coarse], input_points=point, multimask_output=True)
        return result.pred_masks, result.iou_scores


def without_weights(part: SamPart, inputs: Mapping[str, Tensor], checkpoint: Mapping[str, Floats]) -> onnx.ModelProto:
    names = list(inputs)
    model = torch.onnx.export(
        part.eval(), tuple(inputs.values()), input_names=names, dynamo=True, optimize=False
    ).model_proto
    renamed = {}
    for tensor in model.graph.initializer:
        name = tensor.name.removeprefix("sam.")
        if name in checkpoint:
            assert np.array_equal(numpy_helper.to_array(tensor), checkpoint[name])
            renamed[tensor.name] = name
            tensor.CopyFrom(placeholder(name, list(tensor.dims)))
        else:
            print("kept in the graph:", tensor.name, list(tensor.dims))
    used = set()
    for node in model.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        used.update(node.input)
        # The metadata holds stack traces with local paths.
        del node.metadata_props[:]
    for holder in (model, model.graph, *model.graph.input, *model.graph.output):
        del holder.metadata_props[:]
    del model.graph.value_info[:]
    for tensor in [tensor for tensor in model.graph.initializer if tensor.name not in used]:
        model.graph.initializer.remove(tensor)
    return model


def save(model: onnx.ModelProto, name: str) -> None:
    (TARGET / f"{name}.onnx").write_bytes(model.SerializeToString())
    needed = [tensor.name for tensor in model.graph.initializer if tensor.data_location == TensorProto.EXTERNAL]
    (TARGET / f"{name}.weights.txt").write_text("\n".join(needed) + "\n")


def sam_parts(side: int) -> dict[str, onnx.ModelProto]:
    """SAM's encoder and decoder for images of `side` pixels, rather than the 1024 that it was trained on."""
    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    sam = Sam2Model.from_pretrained(SAM, config=config, attn_implementation="eager").eval()
    checkpoint = load_file(hf_hub_download(SAM, "model.safetensors"))
    prompt = {
        "fine": torch.zeros(1, 32, side // 4, side // 4),
        "middle": torch.zeros(1, 64, side // 8, side // 8),
        "coarse": torch.zeros(1, 256, side // 16, side // 16),
        "point": torch.zeros(1, 1, 1, 2),
    }
    encoder = without_weights(SamEncoder(sam), {"pixels": torch.zeros(1, 3, side, side)}, checkpoint)
    return {
        "sam_encoder": with_quantized_layers(encoder),
        "sam_decoder": without_weights(SamDecoder(sam), prompt, checkpoint),
    }


def main() -> None:
    for name, model in {"dinov2": dinov2_blocks(), "imagenet21k": imagenet21k_blocks(), **sam_parts(SIDE_PX)}.items():
        save(model, name)


if __name__ == "__main__":
    main()
