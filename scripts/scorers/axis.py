"""The network that maps where a leaf's base and apex are. Needs torch and onnx, which leafkey itself does not."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from leafkey.reading.axis_map import SIDE_PX
from scripts.scorers import TARGET
from scripts.scorers.axis_examples import Taught, example
from scripts.scorers.base import drawn_blades

STEPS, BATCH, DRAWN_SHARE = 8000, 40, 0.12


def layer(inputs, outputs, stride=1, kernel=3):
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.layer = layer(width, width)

    def forward(self, x):
        return x + self.layer(x)


class AxisNetwork(nn.Module):
    """A small U-Net. Its halving kernels are even, so that cells stay centred when the picture is flipped."""

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(layer(2, 16, 2, 4), layer(16, 32, 2, 4), Residual(32))
        self.middle = nn.Sequential(layer(32, 64, 2, 2), Residual(64))
        self.coarse = nn.Sequential(layer(64, 80, 2, 2), Residual(80), Residual(80), Residual(80), layer(80, 64, 1, 1))
        self.whole = layer(64, 64, 1, 1)
        self.joined = layer(64, 32)
        self.head = nn.Sequential(layer(32, 16), nn.Conv2d(16, 2, 1))

    def forward(self, planes):
        fine = self.fine(planes)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = coarse + self.whole(coarse.mean((2, 3), keepdim=True))
        joined = self.joined(middle + functional.interpolate(coarse, scale_factor=2))
        return self.head(fine + functional.interpolate(joined, scale_factor=2))


def train(cells):
    """`cells` holds a list of readings for each species in each source."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    groups = [group for cell in cells if (group := [leaf for one in cell if (leaf := Taught.real(one))])]
    # A species whose petiole was seldom found may have had its tips taken for petioles.
    odds = np.array([min(len(group), 12) for group in groups], float)
    odds = np.append(odds / odds.sum() * (1 - DRAWN_SHARE), DRAWN_SHARE)
    groups.append([Taught.drawn(blade) for blade in drawn_blades(2000, rng)])
    print(f"axis: {sum(map(len, groups))} leaves")

    network = AxisNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), 4e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, (step + 1) / 100) * (1 - step / STEPS))
    losses = []
    for step in range(STEPS):
        leaves = [groups[n][rng.integers(len(groups[n]))] for n in rng.choice(len(groups), BATCH, p=odds)]
        examples = [example(leaf, leaves[n - 1], rng) for n, leaf in enumerate(leaves)]
        seen, on_outline, truth = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            maps = network(seen.contiguous(memory_format=torch.channels_last))
        beliefs = maps.float().masked_fill(~on_outline[:, None], -1e3).flatten(2).log_softmax(2)
        base_loss, apex_loss = -(truth.flatten(2) * beliefs).sum(2).mean(0)
        optimiser.zero_grad()
        (base_loss + 0.5 * apex_loss).backward()
        optimiser.step()
        schedule.step()
        losses.append((base_loss.item(), apex_loss.item()))
        if step % 250 == 0:
            print(step, np.mean(losses[-250:], axis=0).round(3), flush=True)
    export(network)


def export(network):
    blank = torch.zeros(4, 2, SIDE_PX, SIDE_PX)
    path = TARGET / "axis.onnx"
    torch.onnx.export(network.eval(), (blank,), path, input_names=["planes"], dynamo=False)
