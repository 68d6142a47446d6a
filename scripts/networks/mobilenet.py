"""MobileNetV4-Conv-Small (Qin et al. 2024), with timm's ImageNet weights (Apache-2.0), as an encoder to fine-tune."""

import timm
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

_NAME = "mobilenetv4_conv_small.e2400_r224_in1k"
# The encoder's stages give features of this typical size, and the layers after it expect about 1.
_FEATURE_SCALE = 3


class _Scaled(nn.Module):
    """A weight times a fixed factor for each output channel."""

    def __init__(self, factors: Tensor) -> None:
        super().__init__()
        self.register_buffer("factors", factors[:, None, None, None])

    def forward(self, weight: Tensor) -> Tensor:
        return weight * self.factors


def _folded(convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> nn.Sequential:
    """The convolution with its frozen batch normalisation folded in, which is quicker and suits small batches."""
    factors = (norm.weight / (norm.running_var + norm.eps).sqrt()).detach()
    convolution.bias = nn.Parameter((norm.bias - norm.running_mean * factors).detach())
    parametrize.register_parametrization(convolution, "weight", _Scaled(factors))
    # The gradient of a depthwise kernel is slow to compute on a CPU, and those kernels need little change.
    convolution.requires_grad_(convolution.groups == 1)
    return nn.Sequential(convolution, norm.act)


class MobileNetEncoder(nn.Module):
    """Takes RGB from -1 to 1. Returns the feature maps at an eighth, a sixteenth and a thirty-second of its size."""

    WIDTHS = (64, 96, 128)

    def __init__(self, is_pretrained: bool) -> None:
        super().__init__()
        model = timm.create_model(_NAME, pretrained=is_pretrained)
        mean, deviation = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
        self.register_buffer("gain", 0.5 / deviation)
        self.register_buffer("offset", (0.5 - mean) / deviation)
        self.stem, self.stages = _folded(model.conv_stem, model.bn1), model.blocks[:4]
        for block in list(self.stages.modules()):
            for name in ("bn", "bn1"):
                if isinstance(norm := getattr(block, name, None), nn.BatchNorm2d):
                    block.conv = _folded(block.conv, norm)
                    setattr(block, name, nn.Identity())

    def forward(self, image: Tensor) -> list[Tensor]:
        x = self.stem(image * self.gain + self.offset)
        return [(x := stage(x)) / _FEATURE_SCALE for stage in self.stages][1:]
