"""Load the weights of an exported network back into its PyTorch module, to train it further."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn


def load_exported(network: nn.Module, path: Path) -> None:
    """Set every trainable weight. Frozen ones keep their pretrained values, which were never rounded to 8 bits."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}

    def values(name: str) -> torch.Tensor:
        if name in stored:
            return torch.tensor(stored[name])
        # Quantization is symmetric, with one scale for each output channel.
        scales = stored[f"{name}_scale" if name.endswith("weight") else f"{name}_quantized_scale"]
        return torch.tensor((stored[f"{name}_quantized"].T * scales).T.astype(np.float32))

    buffers = dict(network.named_buffers())
    with torch.no_grad():
        for name, parameter in network.named_parameters():
            if not parameter.requires_grad:
                continue
            # The encoder's convolutions are exported with their normalisation factors multiplied in.
            layer, is_scaled, _ = name.partition(".parametrizations.")
            if is_scaled:
                parameter.copy_(values(f"{layer}.weight") / buffers[f"{layer}.parametrizations.weight.0.factors"].cpu())
            else:
                parameter.copy_(values(name))
