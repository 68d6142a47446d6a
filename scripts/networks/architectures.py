"""The architectures of the segmentation, layout and margin networks.

Strided kernels have even sizes, so that output cells stay centred when the input is flipped. Submodule names are the
keys of the shipped weights, so renaming one stops those from loading.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from leafkey.reading.margin_input import PLANES
from leafkey.reading.segmentation import network_input
from leafkey.terms import LeafType, Margin


def conv_relu(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: Tensor) -> Tensor:
        return x + self.inner(x)


class UNet(nn.Module):
    """Returns a feature map at half resolution, and a global feature vector of length `summary`."""

    def __init__(self, planes: int, widths: Sequence[int], depths: Sequence[int], summary: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                conv_relu(before, width, 4 if before == planes else 2, 2),
                *(Residual(conv_relu(width, width)) for _ in range(depth)),
            )
            for before, width, depth in zip((planes, *widths), widths, depths, strict=False)
        )
        self.summarise = nn.Sequential(
            nn.Conv2d(2 * widths[-1], summary, 1), nn.ReLU(), nn.Conv2d(summary, summary, 1), nn.ReLU()
        )
        self.recall = nn.Conv2d(summary, widths[-1], 1)
        self.narrow = nn.ModuleList(conv_relu(wide, width, 1) for width, wide in pairwise(widths))
        self.up = nn.ModuleList(Residual(conv_relu(width, width)) for width in widths[:-1])

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        levels = []
        for stage in self.down:
            levels.append(x := stage(x))
        summary = self.summarise(torch.cat([x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True) / 3], 1))
        x = x + self.recall(summary)
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=False))):
            x = up(level + functional.interpolate(narrow(x), scale_factor=2))
        return x, summary.flatten(1)


class SegmentationNetwork(nn.Module):
    """Returns logits per pixel (leaf, other object, seam between leaves, occluded leaf) and one for outdoors."""

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(network_input.PLANES, (16, 24, 48, 64, 96, 96), (1, 1, 2, 2, 2, 2), 96)
        self.pixels = nn.Sequential(nn.Conv2d(16, 16, 1), nn.PixelShuffle(2))
        self.outdoors = nn.Linear(96, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features, summary = self.body(image)
        return self.pixels(features), self.outdoors(summary)


class LayoutNetwork(nn.Module):
    """Locates the parts of one leaf, and classifies it.

    Returns seven logit maps (base, apex, midvein, petiole, undamaged blade, leaflet centres and leaflet tips), and a
    vector with a logit for each leaf type and a last one for an input of several leaves.
    """

    def __init__(self) -> None:
        super().__init__()
        self.body = UNet(3, (16, 32, 64, 96, 128), (1, 2, 2, 3, 3), 192)
        self.maps = nn.Sequential(conv_relu(16, 24, 1), nn.Conv2d(24, 7, 1))
        self.whole = nn.Sequential(nn.Dropout(0.2), nn.Linear(192, len(LeafType) + 1))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features, summary = self.body(planes)
        return self.maps(features), self.whole(summary)


class MarginNetwork(nn.Module):
    """A 1-D convolutional network along the outline. Returns a logit for each margin term."""

    def __init__(self) -> None:
        super().__init__()

        def conv_bn_relu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
            convolution = nn.Conv1d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
            return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())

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
        means = []
        for stage in self.stages:
            planes = stage(planes)
            means.append(planes.mean(2))
        return self.head(torch.cat(means, 1))
