"""The architectures of the segmentation, layout, margin and discolouration networks.

Strided kernels have even sizes, so that output cells stay centred when the input is flipped.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafkey.reading import discolouration_input
from leafkey.reading.margin_input import PLANES
from leafkey.reading.segmentation import network_input
from leafkey.terms import LeafType, Margin
from scripts.networks.mobilenet import MobileNetEncoder


def conv_relu(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: Tensor) -> Tensor:
        return x + self.inner(x)


def _encoder_stages(planes: int, widths: Sequence[int], depths: Sequence[int]) -> nn.ModuleList:
    """Each stage halves the resolution."""
    return nn.ModuleList(
        nn.Sequential(
            conv_relu(before, width, 4 if before == planes else 2, 2),
            *(Residual(conv_relu(width, width)) for _ in range(depth)),
        )
        for before, width, depth in zip((planes, *widths), widths, depths, strict=False)
    )


def _feature_maps(stages: nn.ModuleList, x: Tensor) -> list[Tensor]:
    return [x := stage(x) for stage in stages]


class Decoder(nn.Module):
    """The upward half of a U-Net. Returns a feature map for each level, finest first, and a global feature vector."""

    def __init__(self, widths: Sequence[int], summary: int) -> None:
        super().__init__()
        self.summarise = nn.Sequential(conv_relu(2 * widths[-1], summary, 1), conv_relu(summary, summary, 1))
        self.recall = nn.Conv2d(summary, widths[-1], 1)
        self.narrow = nn.ModuleList(conv_relu(wide, width, 1) for width, wide in pairwise(widths))
        self.up = nn.ModuleList(Residual(conv_relu(width, width)) for width in widths[:-1])

    def forward(self, levels: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        x = levels[-1]
        summary = self.summarise(torch.cat([x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True) / 3], 1))
        features = [x + self.recall(summary)]
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=False))):
            features.insert(0, up(level + functional.interpolate(narrow(features[0]), scale_factor=2)))
        return features, summary.flatten(1)


class SegmentationNetwork(nn.Module):
    """A U-Net whose three deepest levels are a pretrained encoder that sees the image at half its size.

    Returns logits for each pixel (leaf, other object, seam between leaves, occluded leaf), for each cell of 8 pixels
    (on the sheet, part of a shoot), and one for outdoors.
    """

    def __init__(self, is_pretrained: bool = False) -> None:
        super().__init__()
        widths = (16, 24, 48, 64, 80, 96)
        self.down = _encoder_stages(network_input.PLANES, widths[:3], (0, 1, 1))
        self.pretrained = MobileNetEncoder(is_pretrained)
        self.adapt = nn.ModuleList(
            nn.Conv2d(*pair, 1) for pair in zip(MobileNetEncoder.WIDTHS, widths[3:], strict=True)
        )
        self.from_details = conv_relu(widths[2], widths[3], 2, 2)
        self.decoder = Decoder(widths, 96)
        self.pixels = nn.Sequential(nn.Conv2d(16, 16, 1), nn.PixelShuffle(2))
        self.cells = nn.Conv2d(widths[2], 2, 1)
        self.outdoors = nn.Linear(96, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        levels = _feature_maps(self.down, image)
        deep = self.pretrained(functional.avg_pool2d(image, 2)[:, :3])
        deep = [adapt(one) for adapt, one in zip(self.adapt, deep, strict=True)]
        deep[0] = deep[0] + self.from_details(levels[-1])
        features, summary = self.decoder(levels + deep)
        return self.pixels(features[0]), self.cells(features[2]), self.outdoors(summary)


class LayoutNetwork(nn.Module):
    """Locates the parts of one leaf, and classifies it.

    Returns seven logit maps (base, apex, midvein, petiole, undamaged blade, leaflet centres and leaflet tips), and a
    vector with a logit for each leaf type then one for an input of several leaves, and one for a shoot.
    """

    def __init__(self) -> None:
        super().__init__()
        widths = (16, 32, 64, 96, 128)
        self.down, self.decoder = _encoder_stages(3, widths, (1, 2, 2, 3, 3)), Decoder(widths, 192)
        self.maps = nn.Sequential(conv_relu(16, 24, 1), nn.Conv2d(24, 7, 1))
        self.whole = nn.Sequential(nn.Dropout(0.2), nn.Linear(192, len(LeafType) + 2))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features, summary = self.decoder(_feature_maps(self.down, planes))
        return self.maps(features[0]), self.whole(summary)


class MarginNetwork(nn.Module):
    """A 1-D convolutional network along the outline. Returns a logit for each margin term."""

    def __init__(self) -> None:
        super().__init__()

        def conv_bn_relu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
            # A 2-D convolution of one row has quicker kernels than a 1-D one.
            convolution = nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, (kernel - 1) // 2), bias=False)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())

        widths = (PLANES, 32, 48, 64)
        self.stages = nn.ModuleList(
            nn.Sequential(
                conv_bn_relu(before, width, 8, 4 if before > PLANES else 2), Residual(conv_bn_relu(width, width, 5))
            )
            for before, width in pairwise(widths)
        )
        self.head = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(sum(widths[1:]), 96), nn.ReLU(), nn.Dropout(0.2), nn.Linear(96, len(Margin))
        )

    def forward(self, planes: Tensor) -> Tensor:
        means, planes = [], planes[:, :, None]
        for stage in self.stages:
            planes = stage(planes)
            means.append(planes.mean((2, 3)))
        return self.head(torch.cat(means, 1))


class DiscolourationNetwork(nn.Module):
    """A very small U-Net, since it runs on every leaf. Returns a logit for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        widths = (16, 32, 32)
        self.down, self.decoder = _encoder_stages(discolouration_input.PLANES, widths, (0, 1, 2)), Decoder(widths, 32)
        self.pixels = nn.Sequential(nn.Conv2d(16, 4, 1), nn.PixelShuffle(2))

    def forward(self, planes: Tensor) -> Tensor:
        features, _ = self.decoder(_feature_maps(self.down, planes))
        return self.pixels(features[0])
