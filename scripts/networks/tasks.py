"""The recipe of each network: its examples, losses, learning rate and number of steps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leafkey.reading.margin_input import HALF_POINTS
from leafkey.reading.segmentation.network_input import centred, with_contrast
from scripts.networks.architectures import DiscolourationNetwork, LayoutNetwork, MarginNetwork, SegmentationNetwork
from scripts.networks.composer import SceneComposer
from scripts.networks.discolouration_examples import DiscolourationSampler
from scripts.networks.example_stream import ExampleGenerator, ExampleKind, TrainingExample
from scripts.networks.examples import CELLS, layout_example
from scripts.networks.hard_scenes import HardSceneComposer, misleading_references
from scripts.networks.leaf_sampler import SECOND_STAGE_SHAPES, LeafSampler
from scripts.networks.margin_examples import MarginSampler
from scripts.networks.margin_folds import MARGIN_FOLDS
from scripts.networks.specimen import Specimen

Batch: TypeAlias = dict[str, Tensor]
"""Training examples, stacked along the first axis."""

bce = partial(functional.binary_cross_entropy_with_logits, reduction="none")


def compiled(losses: Callable[..., Batch]) -> Callable[..., Batch]:
    """Compiling fuses the many passes over each pixel, which otherwise take a third of a step on a CPU."""
    return cast(Callable[..., Batch], torch.compile(losses))


def _weighted_mean(losses: Tensor, weights: Tensor) -> Tensor:
    return (losses * weights).sum() / (weights.sum() + 1)


def _partial_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The negative log of the total probability of the allowed classes, with label smoothing for wrong labels."""
    log_probabilities = logits.float().log_softmax(1)
    return -0.97 * log_probabilities.masked_fill(allowed == 0, -1e4).logsumexp(1) - 0.03 * log_probabilities.mean(1)


def _coin_flip() -> bool:
    return bool(torch.rand(()) < 0.5)


class Task(ABC):
    """The recipe of one network: all that `train` needs to know about it."""

    steps: int
    learning_rate: float
    weight_decay: float
    kinds: tuple[ExampleKind, ...]
    schedule: tuple[int, ...] = (0,)
    rounds_kept: int
    """These three are as in `ExampleStream`."""

    @abstractmethod
    def new_network(self) -> nn.Module:
        """The network before training."""

    @abstractmethod
    def new_generators(self) -> Sequence[ExampleGenerator]:
        """One for each of `kinds`."""

    @abstractmethod
    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        """The weighted terms of the loss, by name."""


class SegmentationTask(Task):
    SHAPES = ((192, 256), (256, 384), (384, 512))
    steps, learning_rate, weight_decay = 15000, 8e-3, 0.02
    kinds = (ExampleKind(12, 80), ExampleKind(6, 24), ExampleKind(4, 14))
    schedule, rounds_kept = (0, 1, 0, 2), 50
    misleads = False
    """Whether the contrast channels are sometimes computed from a wrong background colour."""

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = LeafSampler(specimens)

    def new_network(self) -> nn.Module:
        return SegmentationNetwork(is_pretrained=True)

    def new_generators(self) -> Sequence[ExampleGenerator]:
        composer = self._new_composer()

        def generate(shape: tuple[int, ...], rng: np.random.Generator) -> TrainingExample:
            scene = composer(rng, shape)
            image = with_contrast(scene.image, misleading_references(scene, rng) if self.misleads else ())
            return {"image": image, "labels": scene.label_map(), "coarse": scene.coarse_labels()}

        return [partial(generate, shape) for shape in self.SHAPES]

    def _new_composer(self) -> SceneComposer:
        return SceneComposer(self.sampler)

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        axes = [axis for axis in (-1, -2) if _coin_flip()]
        image, labels, coarse = (batch[key].flip(axes) for key in ("image", "labels", "coarse"))
        if _coin_flip():
            image, labels, coarse = image.mT, labels.mT.contiguous(), coarse.mT
        maps, coarse_maps, outdoors = network(centred(image.contiguous(memory_format=torch.channels_last)))
        return self._losses_of(maps.contiguous(), coarse_maps.contiguous(), outdoors, labels, coarse.contiguous())

    @staticmethod
    @compiled
    def _losses_of(maps: Tensor, coarse_maps: Tensor, outdoors: Tensor, labels: Tensor, coarse: Tensor) -> Batch:
        leaf, is_object, seam, beneath, thin, maybe_object, unknown, edge = (
            ((labels >> bit) & 1).float() for bit in range(8)
        )
        maps, known, near = maps.float().unbind(1), 1 - unknown, torch.maximum(leaf, edge)
        weights = known * (1 + 3 * edge + 5 * thin + 8 * seam * (1 - leaf) + 2 * is_object)
        leaf_probability = maps[0].sigmoid() * known
        # Dice per image gives a tiny leaf, or a false positive beside it, as much weight as a large one.
        dice = (2 * (leaf_probability * leaf).sum((1, 2)) + 30) / ((leaf_probability + leaf).sum((1, 2)) + 30)
        seams = maps[2].sigmoid() * near
        # A gap of a pixel or two in a stalk splits a leaf in two, so such gaps get a loss of their own.
        gaps = functional.softplus(1 - functional.max_pool2d(maps[0][:, None], 3, 1, 1)[:, 0])
        sheet, shoots, leaves = (coarse / 255).unbind(1)
        sheet_logits, shoot_logits = coarse_maps.float().unbind(1)
        is_outdoors = (sheet.amax((1, 2)) == 0).float()
        # In a real photo, only the leaf itself is known to be on the sheet.
        is_composed = maybe_object.mean((1, 2), keepdim=True) < 0.2
        return {
            "stalks": 0.06 * _weighted_mean(gaps, thin * known),
            "leaf": 3 * _weighted_mean(bce(maps[0], leaf), weights),
            "dice": (1 - dice).mean(),
            "object": 2 * _weighted_mean(bce(maps[1], is_object), known * (1 - maybe_object) * (1 + is_object)),
            "seam": 3 * _weighted_mean(bce(maps[2], seam), near * (1 + 5 * seam)),
            "seam dice": 0.6 * (1 - (2 * (seams * seam).sum() + 1) / ((seams + seam).sum() + 1)),
            "beneath": 0.2 * _weighted_mean(bce(maps[3], beneath), leaf),
            "sheet": 0.4 * _weighted_mean(bce(sheet_logits, sheet), is_composed + 2 * leaves),
            "shoot": 0.4 * _weighted_mean(bce(shoot_logits, shoots / (leaves + 1e-6)), leaves.sqrt()),
            "outdoors": 0.3 * bce(outdoors[:, 0].float(), 0.005 + 0.99 * is_outdoors).mean(),
        }


class SegmentationSecondStage(SegmentationTask):
    """Goes on with harder scenes, in which a difference from the background's colour does not give a leaf away."""

    steps, learning_rate, misleads = 18000, 5e-3, True

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = LeafSampler(specimens, SECOND_STAGE_SHAPES)

    def _new_composer(self) -> SceneComposer:
        return HardSceneComposer(self.sampler)


class SegmentationThirdStage(SegmentationSecondStage):
    """Ends without the strongest augmentation, which leaves the network taking a blank board for a pale leaf."""

    steps, learning_rate, misleads = 2000, 1e-3, False

    def _new_composer(self) -> SceneComposer:
        return HardSceneComposer(self.sampler, pale_share=0.03)


class LayoutTask(Task):
    steps, learning_rate, weight_decay = 15000, 8e-3, 0.02
    kinds, rounds_kept = (ExampleKind(32, 320),), 60

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = LeafSampler(specimens)

    def new_network(self) -> nn.Module:
        return LayoutNetwork()

    def new_generators(self) -> Sequence[ExampleGenerator]:
        return [partial(layout_example, self.sampler)]

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        planes, labels, points = batch["planes"].float() / 127, batch["maps"].float() / 255, batch["points"]
        for axis in (0, 1):
            if _coin_flip():
                planes, labels = planes.flip(-1 - axis), labels.flip(-1 - axis)
                points[..., axis] = CELLS - 1 - points[..., axis]
        draws = torch.rand(3, len(planes), 1, 1, device=planes.device)
        planes[:, 1] *= torch.where(draws[0] < 0.35, -1, 1) * (0.7 + 0.5 * draws[1]) * (draws[2] > 0.1)
        maps, class_logits = network(planes.contiguous(memory_format=torch.channels_last))
        # The visible blade is easy, so the pixels outside the silhouette get more weight.
        is_background = functional.max_pool2d(planes[:, :1], 4, 2, 1)[:, 0] < 0.5
        return self._losses_of(maps.contiguous(), class_logits, batch | {"maps": labels}, is_background)

    @staticmethod
    @compiled
    def _losses_of(maps: Tensor, class_logits: Tensor, batch: Batch, is_background: Tensor) -> Batch:
        maps, labels, points = maps.float(), batch["maps"], batch["points"]
        base, apex, has_leaflets, is_one = batch["weights"].T
        steps = torch.arange(CELLS, device=maps.device)
        across, down = (torch.exp(-((steps - points[..., axis, None]) ** 2) / (2 * 0.8**2)) for axis in (0, 1))
        ends = (down[:, :2, :, None] * across[:, :2, None]).flatten(2)
        log_probabilities = maps[:, :2].flatten(2).log_softmax(2)
        # Some labels have base and apex swapped. A floor on the probability limits their gradient.
        log_probabilities = torch.logaddexp(
            log_probabilities, log_probabilities.new_full((), math.log(0.002 / CELLS**2))
        )
        errors = -(ends / ends.sum(2, keepdim=True) * log_probabilities).sum(2)
        heatmaps = torch.stack([(down[:, n::2].transpose(1, 2) @ across[:, n::2]) for n in (0, 1)], 1)
        heatmaps = (heatmaps - (down[:, :2, :, None] * across[:, :2, None])).clamp(0, 1)
        vein, petiole = (bce(maps[:, 2 + n], labels[:, n]).mean((1, 2)) for n in range(2))
        blade = (bce(maps[:, 4], labels[:, 2]) * (1 + 2 * is_background)).mean((1, 2))
        leaflets = (bce(maps[:, 5:], heatmaps) * (1 + 3 * heatmaps)).mean((1, 2, 3))
        types = batch["types"]
        return {
            "base": _weighted_mean(errors[:, 0], base),
            "apex": 0.7 * _weighted_mean(errors[:, 1], apex),
            "midvein": 30 * _weighted_mean(vein, apex),
            "petiole": 60 * _weighted_mean(petiole, base),
            "blade": 55 * _weighted_mean(blade, is_one),
            "leaflets": 140 * _weighted_mean(leaflets, has_leaflets),
            "type": 1.5 * _weighted_mean(_partial_label_loss(class_logits[:, :-2], types), types.amax(1)),
            "several": 2 * bce(class_logits[:, -2].float(), batch["not_one_leaf"][:, 0]).mean(),
            "shoot": 2 * bce(class_logits[:, -1].float(), batch["not_one_leaf"][:, 1]).mean(),
        }


class LayoutSecondStage(LayoutTask):
    """Goes on with more real leaves, and with the rarer forms of compound leaf."""

    steps, learning_rate = 18000, 5e-3

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = LeafSampler(specimens, SECOND_STAGE_SHAPES)


class MarginTask(Task):
    """Trains one network on all species, and one for each cross-validation fold without that fold's species."""

    steps, learning_rate, weight_decay = 2500, 1.5e-2, 0.05
    kinds, rounds_kept = (ExampleKind(64, 500),), 50

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = MarginSampler(specimens)

    def new_network(self) -> nn.Module:
        return nn.ModuleList(MarginNetwork() for _ in range(MARGIN_FOLDS + 1))

    def new_generators(self) -> Sequence[ExampleGenerator]:
        return [self.sampler]

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        # Reversing the outline puts the blade's other side first.
        planes = batch["planes"].flip(2) if _coin_flip() else batch["planes"]
        planes, losses = planes[..., :HALF_POINTS].float(), {}
        for fold, one in enumerate(network):
            is_training = batch["fold"] != fold
            logits, terms = one(planes[is_training]).float(), batch["terms"][is_training]
            # The binary loss weighs more, since the best answer is the term that is most likely to be allowed.
            losses[f"fold {fold}"] = (0.4 * _partial_label_loss(logits, terms) + bce(logits, terms).sum(1)).mean()
        return losses


class DiscolourationTask(Task):
    SHAPES = ((96, 128), (48, 64))
    steps, learning_rate, weight_decay = 3500, 8e-3, 0.02
    kinds = (ExampleKind(16, 130), ExampleKind(32, 60))
    schedule, rounds_kept = (0, 0, 0, 1), 60

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.sampler = DiscolourationSampler(specimens)

    def new_network(self) -> nn.Module:
        return DiscolourationNetwork()

    def new_generators(self) -> Sequence[ExampleGenerator]:
        return [partial(self.sampler, shape) for shape in self.SHAPES]

    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        axes = [axis for axis in (-1, -2) if _coin_flip()]
        planes, discoloured = (batch[key].flip(axes).float() for key in ("planes", "discoloured"))
        logits, tissue = network(planes.contiguous(memory_format=torch.channels_last))[:, 0].float(), planes[:, -1]
        excess = ((logits.sigmoid() - discoloured) * tissue).sum((1, 2)) / (tissue.sum((1, 2)) + 1)
        return {"pixels": 5 * _weighted_mean(bce(logits, discoloured), tissue), "share": 3 * excess.abs().mean()}


STAGES: dict[str, Sequence[Callable[[Sequence[Specimen]], Task]]] = {
    "segmentation": (SegmentationTask, SegmentationSecondStage, SegmentationThirdStage),
    "layout": (LayoutTask, LayoutSecondStage),
    "margin": (MarginTask,),
    "discolouration": (DiscolourationTask,),
}
